// The text of `log`: what failed, the slowest stages, the joins, and the findings with their cures.
import { formatBytes, formatRows, type Phrase, phrase } from "@joinlens/engine/base";
import { positionOf } from "../../documents/mapping";
import { fixLines, fixViews } from "../../present";
import { counted } from "../../present/histogram";
import { FAILURES } from "../../present/run/cause";
import { CHANGED } from "../../present/run/measured-view";
import { formatSeconds, joinName, sentenceOf, sideName, stageName } from "../../present/run/names";
import type { ExecutedJoin, Execution } from "../../runs";
import { failuresOf } from "../../runs/causes";
import { busySeconds } from "../../runs/figures";
import type { Diagnostic } from "../../service/report";
import type { RunReport } from "../../service/runs/run-report";
import type { BudgetedFixes } from "../fix-budget";
import type { ShownRun } from "../shown-run";
import { shellWord, shownPath, shownPlace } from "../terminal";
import { NOT_SIMULATED } from "./explanation";
import { lineOf, type Page, sections } from "./run-page";
import { joinTable, stageTable } from "./run-tables";
import { INDENT, summaryOf } from "./text";

/** Without `--all`. */
const MOST = { failures: 5, findings: 8, cures: 3 };

const PLATFORMS = { databricks: "Databricks", emr: "EMR", dataproc: "Dataproc" };

function headline({ run, joins, stages }: RunReport): string {
  const { source, spark, platform, date, cores, executions } = run;
  if (source === "plan") {
    const open = executions.every(({ isFinal }) => isFinal) ? "" : ", and AQE may still change it";
    return `A pasted plan with ${counted(joins.length, "join")}. It has no stages or tasks${open}.`;
  }
  const name = ["Spark", spark ?? [], platform ? `on ${PLATFORMS[platform]}` : []].flat().join(" ");
  const lead = date ? `${name}, ${date}` : name;
  if (joins.length + stages.length === 0) return `${lead}: no stage has run.`;
  const work = `${counted(stages.length, "stage")} and ${counted(joins.length, "join")}`;
  return `${lead}: ${work} in ${formatSeconds(busySeconds(run))}${cores ? `, on ${counted(cores, "core")}` : ""}.`;
}

/** What the join had to hold, as far as the run came. */
function heldPhrase(join: ExecutedJoin): Phrase {
  const { buildSide, strategy } = join.operator;
  if (!buildSide) return [];
  const { rows, broadcastBytes, rowBytes } = join[buildSide];
  const bytes = broadcastBytes || rowBytes;
  const sizes = [rows ? formatRows(rows) : [], bytes ? formatBytes(bytes) : []].flat().join(", ");
  const verb = strategy.startsWith("Broadcast") ? "broadcasts" : "builds its hash tables from";
  return phrase` It ${verb} ${sideName(join, buildSide)}${sizes && `: at least ${sizes}`}.`;
}

function failureLines(page: Page, execution: Execution, { joins, stages }: RunReport): string[] {
  const { kind = "other", stage, join } = execution.failure ?? {};
  const placed = join
    ? joins.find(({ executed }) => executed === join)
    : stages.find(({ executed }) => executed === stage);
  const culprit = join
    ? phrase`The join ${joinName(join.operator)}.${heldPhrase(join)}`
    : stage && phrase`${stageName(stage, execution)}.`;
  const where = [execution.id === undefined ? [] : `query ${execution.id}`, stage ? `stage ${stage.id}` : []].flat();
  return [
    ...page.sentences(`Failed${where.length > 0 ? ` in ${where.join(", ")}` : ""}: ${FAILURES[kind]}.`, "", "red"),
    ...(culprit
      ? page.sentences((placed?.place ? `${lineOf(placed.place)}: ` : "") + sentenceOf(culprit), INDENT)
      : []),
  ];
}

function fixCommand({ span: { unit, start }, analysis }: Diagnostic, fix: string, options: readonly string[]): string {
  const { line, column } = positionOf(unit, start);
  return [
    `joinlens fix ${shellWord(shownPath(unit.path))}`,
    ...(unit.cell === undefined ? [] : [`--cell ${unit.cell}`]),
    `--line ${line} --column ${column} --apply ${fix}`,
    ...(analysis.entry === unit.path ? [] : [`--from ${shellWord(shownPath(analysis.entry))}`]),
    ...options,
    "--diff",
  ].join(" ");
}

/** The other rules' messages say what to do where no fix can. */
function whyNoCure(diagnostic: Diagnostic, fixes: BudgetedFixes): string | undefined {
  if (!fixes.covers(diagnostic)) return NOT_SIMULATED;
  return diagnostic.finding.rule === "skewed-join"
    ? "No fix keeps the rows and halves the query's largest task."
    : undefined;
}

function findingLines(page: Page, { code }: ShownRun, fixOptions: readonly string[]): string[] {
  if (!code?.diagnostics.length) return [];
  const listed = page.first(code.diagnostics, MOST.findings);
  const blocks = listed.map((diagnostic) => {
    const cures = fixViews([diagnostic], code.fixes, page.limit(MOST.cures));
    const [best] = cures;
    const footer = best ? fixCommand(diagnostic, best.fix, fixOptions) : whyNoCure(diagnostic, code.fixes);
    return [
      `${page.paint("cyan", shownPlace(diagnostic.span))}: ${summaryOf(diagnostic, page.paint)}`,
      ...fixLines(cures, page.width - INDENT.length).map((line) => INDENT + line),
      ...(footer ? [page.paint("dim", INDENT + footer)] : []),
    ];
  });
  return [
    page.paint("bold", "Findings"),
    ...sections(blocks),
    ...page.more(code.diagnostics.length - listed.length, "finding"),
  ];
}

function closingLines({ report: { joins, stages }, code }: ShownRun): string[] {
  if (joins.length + stages.length === 0) return [];
  if (!code) return ["For lines, predictions and cures, name the job's code after the log."];
  const places = [...joins, ...stages].flatMap(({ place }) => place ?? []);
  const tied = joins.filter(({ ties }) => ties.length > 0).length;
  if (places.length + tied === 0) return ["Nothing of this run was found in that code. Is it the job that ran?"];
  const placed = joins.filter(({ place }) => place).length;
  const lost = joins.length - placed - tied;
  const counts = [
    `${placed.toLocaleString("en-US")} of ${counted(joins.length, "join")} placed`,
    ...(tied > 0 ? [`${tied} tied`] : []),
    ...(lost > 0 ? [`${lost} not found in the code`] : []),
  ];
  const findings = code.diagnostics.length > 0 ? counted(code.diagnostics.length, "finding") : "No findings";
  return [
    ...(places.some(({ changed }) => changed) ? [`* ${CHANGED}`] : []),
    joins.length > 0 ? `${counts.join(", ")}. ${findings}.` : `${findings}.`,
  ];
}

/** `fixOptions` are those that the printed `fix` commands end with. */
export function runLines(page: Page, shown: ShownRun, fixOptions: readonly string[]): string[] {
  const { report, code } = shown;
  const failures = failuresOf(report.run);
  const listed = page.first(failures, MOST.failures);
  return sections([
    [page.paint("bold", headline(report)), ...report.run.notes.flatMap((note) => page.sentences(note, ""))],
    [
      ...listed.flatMap((failed) => failureLines(page, failed, report)),
      ...page.more(failures.length - listed.length, "failure"),
    ],
    stageTable(page, report),
    joinTable(page, report, code !== undefined),
    findingLines(page, shown, fixOptions),
    closingLines(shown),
  ]);
}
