// The text of `log`: what failed, the slowest stages, the joins, and the findings with their cures.
import { formatBytes, formatCount, formatRows, type Phrase, phrase } from "@joinlens/engine/base";
import { total } from "@joinlens/engine/cardinality";
import { positionOf } from "../../documents/mapping";
import { bare, fixLines, fixViews, JOIN_TYPE_NAMES, plain } from "../../present";
import { counted } from "../../present/histogram";
import { causePhrase, FAILURES } from "../../present/run/cause";
import { busySeconds } from "../../present/run/comparison";
import {
  CHANGED,
  type Comparison,
  joinComparisons,
  measuredSpread,
  strategyBrief,
} from "../../present/run/measured-view";
import { formatSeconds, joinName, sideName, stageName, textOf } from "../../present/run/names";
import { skewOf } from "../../present/tasks";
import type { ExecutedJoin, Execution, SparkRun } from "../../runs";
import { causeOf, failuresOf } from "../../runs/causes";
import { likenessOf } from "../../runs/counterparts";
import { figuresOf } from "../../runs/figures";
import type { Diagnostic } from "../../service/report";
import type { ReportedJoin, ReportedStage, RunReport } from "../../service/runs/run-report";
import type { ShownRun } from "../shown-run";
import { shellWord, shownPath, shownPlace } from "../terminal";
import { lineOf, Page } from "./run-page";
import { INDENT, summaryOf } from "./text";

/** Without `--all`. A stage in trouble is listed even where it is not among the slowest, up to as many again. */
const MOST = { failures: 5, stages: 8, joins: 15, findings: 8, cures: 3, ties: 3 };

const PLATFORMS = { databricks: "Databricks", emr: "EMR", dataproc: "Dataproc" };

export interface RunTextOptions {
  readonly all: boolean;
  /** Those that the printed `fix` commands end with. */
  readonly fixOptions: readonly string[];
}

function headline({ run, joins, stages }: RunReport): string {
  const { source, spark, platform, date, cores, executions } = run;
  if (source === "plan") {
    const isFinal = executions.every((execution) => execution.isFinal);
    return `A pasted plan with ${counted(joins.length, "join")}. It has no stages or tasks${isFinal ? "" : ", and AQE may still change it"}.`;
  }
  const name = `Spark${spark ? ` ${spark}` : ""}${platform ? ` on ${PLATFORMS[platform]}` : ""}${date ? `, ${date}` : ""}`;
  const work = `${counted(stages.length, "stage")} and ${counted(joins.length, "join")}`;
  if (stages.length === 0) return `${name}: ${work}.`;
  return `${name}: ${work} in ${formatSeconds(busySeconds(run))}${cores ? `, on ${counted(cores, "core")}` : ""}.`;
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

class RunText extends Page {
  private readonly report: RunReport;
  private readonly run: SparkRun;

  constructor(
    private readonly shown: ShownRun,
    private readonly options: RunTextOptions,
  ) {
    super(options.all);
    this.report = shown.report;
    this.run = shown.report.run;
  }

  lines(): string[] {
    return this.sections([
      [this.paint("bold", headline(this.report)), ...this.run.notes.flatMap((note) => this.sentences(note, ""))],
      this.failureLines(),
      this.stageLines(),
      this.joinLines(),
      this.findingLines(),
      this.closingLines(),
    ]);
  }

  private failureOf(execution: Execution): string[] {
    const { kind = "other", stage, join } = execution.failure ?? {};
    const placed = join
      ? this.report.joins.find(({ executed }) => executed === join)
      : this.report.stages.find(({ executed }) => executed === stage);
    const at = placed?.place ? `${lineOf(placed.place)}: ` : "";
    const culprit = join
      ? phrase`${at}The join ${joinName(join.operator)}.${heldPhrase(join)}`
      : stage && phrase`${at}${stageName(stage, execution)}.`;
    const where = [execution.id === undefined ? [] : `query ${execution.id}`, stage ? `stage ${stage.id}` : []].flat();
    return [
      ...this.sentences(`Failed${where.length > 0 ? ` in ${where.join(", ")}` : ""}: ${FAILURES[kind]}.`, "", "red"),
      ...(culprit ? this.sentences(plain(textOf(culprit)), INDENT) : []),
    ];
  }

  private failureLines(): string[] {
    const own = failuresOf(this.run);
    const listed = this.first(own, MOST.failures);
    return [...listed.flatMap((each) => this.failureOf(each)), ...this.more(own.length - listed.length, "failure")];
  }

  private stageCells([{ execution, executed, place }]: [ReportedStage, ...ReportedStage[]]): string[] {
    const [figures, tasks] = [figuresOf(executed), measuredSpread(executed)];
    const { kind } = causeOf(executed, execution, this.run);
    const isEven = kind === "even" && executed.taskCount > 1;
    return [
      String(executed.id),
      formatSeconds(executed.seconds),
      (executed.status === "succeeded" ? "" : `${figures?.count ?? 0} of `) +
        executed.taskCount.toLocaleString("en-US"),
      figures ? formatCount(figures.median.rows) : "",
      figures ? formatCount(figures.largest.rows) : "",
      isEven ? "even" : ((tasks && skewOf(tasks)) ?? ""),
      figures?.spillBytes ? formatBytes(figures.spillBytes) : "",
      place ? lineOf(place) : "",
      bare(stageName(executed, execution)),
    ];
  }

  private stageRemarks(alike: [ReportedStage, ...ReportedStage[]]): string[] {
    const [{ execution, executed }] = alike;
    const { kind, isTrouble } = causeOf(executed, execution, this.run);
    const seconds = formatSeconds(total(alike, (stage) => stage.executed.seconds));
    const remarks = [
      kind === "even" ? [] : plain(textOf(causePhrase(executed, execution, this.run))),
      alike.length > 1
        ? `The slowest of ${alike.length.toLocaleString("en-US")} like it, which took ${seconds} in all.`
        : [],
    ].flat();
    return this.sentences(remarks.join(" "), INDENT.repeat(4), isTrouble ? "yellow" : "dim");
  }

  /** The turns of a loop would fill the table, so the slowest stands for all. */
  private stageLines(): string[] {
    const { stages } = this.report;
    const cause = ({ executed, execution }: ReportedStage) => causeOf(executed, execution, this.run);
    const groups = this.grouped(
      stages.toSorted((a, b) => b.executed.seconds - a.executed.seconds),
      (stage) =>
        [
          stage.place && lineOf(stage.place),
          likenessOf(stage.executed),
          cause(stage).kind,
          cause(stage).isTrouble,
        ].join(),
    );
    const slowest = this.first(groups, MOST.stages);
    const inTrouble = groups.slice(slowest.length).filter(([stage]) => cause(stage).isTrouble);
    const listed = [...slowest, ...this.first(inTrouble, MOST.stages)];
    const headings = ["Stage", "Time", "Tasks", "Median rows", "Largest", "", "Spill", "Line", ""];
    const rows = listed.map((alike) => this.stageCells(alike));
    const [head = "", ...lines] = this.table(headings, rows, [
      "Stage",
      "Time",
      "Tasks",
      "Median rows",
      "Largest",
      "Spill",
    ]);
    if (listed.length === 0) return [];
    return [
      this.paint("bold", "Slowest stages"),
      head,
      ...listed.flatMap((alike, at) => [lines[at] as string, ...this.stageRemarks(alike)]),
      ...this.more(stages.length - total(listed, ({ length }) => length), "stage"),
    ];
  }

  private joinRows([join, ...repeats]: [ReportedJoin, ...ReportedJoin[]]): string[][] {
    const { executed, place, ties } = join;
    const comparisons = joinComparisons(join);
    const figures = (["left", "right", "outputRows", "largestTask"] as const).map((wanted) =>
      comparisons.find(({ figure }) => figure === wanted),
    );
    const [strategy] = comparisons;
    const count = (rows = ""): string =>
      rows
        .replace(/ rows?$/, "")
        .replace("at least ", "≥")
        .replace("at most ", "≤");
    const flag = (comparison: Comparison | undefined): string => (comparison?.differs ? "! " : "");
    const { type } = executed.operator;
    const unplaced = ties.length > 0 ? "tie" : this.shown.code ? "not found" : "";
    const measured = [
      place ? lineOf(place) : unplaced,
      executed.stage ? String(executed.stage.id) : "",
      strategyBrief(executed),
      ...figures.map((figure) => count(figure?.measured)),
      bare(joinName(executed.operator)) +
        (type === "inner" ? "" : ` (${JOIN_TYPE_NAMES[type]})`) +
        (repeats.length > 0 ? `, ${repeats.length + 1} times` : ""),
    ];
    if (strategy?.predicted === undefined) return [measured];
    const isFromLog = place?.predictedFrom === "log";
    // With no config, a second line would only repeat the first.
    if (isFromLog && !strategy.differs) return [measured.with(2, `${measured[2]} ✓`)];
    const predicted = figures.map((figure) => flag(figure) + count(figure?.predicted));
    return [
      measured,
      [
        `${INDENT}predicted`,
        "",
        flag(strategy) + strategy.predicted,
        ...predicted,
        isFromLog ? "from the log's sizes" : "",
      ],
    ];
  }

  private tieLines({ ties }: ReportedJoin): string[] {
    if (ties.length === 0) return [];
    const places = this.first(ties, MOST.ties).map(shownPlace);
    const more = ties.length > places.length ? ` and ${ties.length - places.length} more` : "";
    return this.sentences(
      `These fit it equally well, so it has no line: ${places.join(", ")}${more}.`,
      INDENT.repeat(2),
      "dim",
    );
  }

  /** A long list keeps the joins that failed, differ or were slowest. They stay in the order in which they ran. */
  private joinLines(): string[] {
    const { joins } = this.report;
    const differs = (join: ReportedJoin): boolean => !!join.place && joinComparisons(join).some((each) => each.differs);
    const urgency = (join: ReportedJoin): number => {
      const { execution, executed } = join;
      if (execution.failure?.join === executed) return 3;
      return executed.stage && causeOf(executed.stage, execution, this.run).isTrouble ? 2 : Number(differs(join));
    };
    const ranked = joins
      .map((join, turn) => ({ join, turn, urgency: urgency(join), seconds: join.executed.stage?.seconds ?? 0 }))
      .sort((a, b) => b.urgency - a.urgency || b.seconds - a.seconds);
    const groups = this.grouped(ranked, ({ join: { place, ties, executed } }) =>
      JSON.stringify([
        place && shownPlace(place.span),
        ties.map(shownPlace),
        joinName(executed.operator),
        executed.operator.type,
        strategyBrief(executed),
      ]),
    );
    const listed = this.first(groups, MOST.joins)
      .sort(([a], [b]) => a.turn - b.turn)
      .map((alike) => alike.map(({ join }) => join) as [ReportedJoin, ...ReportedJoin[]]);
    if (listed.length === 0) return [];
    const blocks = listed.map((alike) => this.joinRows(alike));
    const numeric = ["Stage", "Left rows", "Right", "Out", "Largest task"];
    const headings = ["Line", "Stage", "Strategy", ...numeric.slice(1), ""];
    const [head = "", ...lines] = this.table(headings, blocks.flat(), numeric);
    const cells = blocks.flat(2);
    const legend = [
      ...(cells.some((cell) => cell.endsWith(" ✓")) ? ["✓ As predicted from the sizes and settings in the log."] : []),
      ...(listed.some(([join]) => differs(join))
        ? ["! Another strategy than predicted, or rows that are far off."]
        : []),
    ];
    return [
      this.paint("bold", "Joins"),
      head,
      ...listed.flatMap(([join], at) => {
        const [measured = "", predicted] = lines.splice(0, blocks[at]?.length);
        return [
          measured,
          ...(predicted ? [this.paint(differs(join) ? "yellow" : "dim", predicted)] : []),
          ...this.tieLines(join),
        ];
      }),
      ...this.more(joins.length - total(listed, ({ length }) => length), "join"),
      ...this.sentences(legend.join(" "), INDENT, "dim"),
    ];
  }

  private fixCommand({ span, analysis }: Diagnostic, fix: string): string {
    const { unit, start } = span;
    const { line, column } = positionOf(unit, start);
    return [
      `joinlens fix ${shellWord(shownPath(unit.path))}`,
      ...(unit.cell === undefined ? [] : [`--cell ${unit.cell}`]),
      `--line ${line} --column ${column} --apply ${fix}`,
      ...(analysis.entry === unit.path ? [] : [`--from ${shellWord(shownPath(analysis.entry))}`]),
      ...this.options.fixOptions,
      "--diff",
    ].join(" ");
  }

  private findingLines(): string[] {
    const { code } = this.shown;
    if (!code?.diagnostics.length) return [];
    const listed = this.first(code.diagnostics, MOST.findings);
    const blocks = listed.map((diagnostic) => {
      const cures = fixViews([diagnostic], code.fixes, this.options.all ? Infinity : MOST.cures);
      const [best] = cures;
      return [
        `${this.paint("cyan", shownPlace(diagnostic.span))}: ${summaryOf(diagnostic, this.paint)}`,
        ...fixLines(cures, this.width - INDENT.length).map((line) => INDENT + line),
        ...(best ? [this.paint("dim", INDENT + this.fixCommand(diagnostic, best.fix))] : []),
      ];
    });
    return [
      this.paint("bold", "Findings"),
      ...this.sections(blocks),
      ...this.more(code.diagnostics.length - listed.length, "finding"),
    ];
  }

  private closingLines(): string[] {
    const { joins, stages } = this.report;
    const { code } = this.shown;
    if (joins.length + stages.length === 0) return [];
    if (!code) return ["For lines, predictions and cures, name the job's code after the log."];
    const placed = [...joins, ...stages].flatMap(({ place }) => place ?? []);
    const tied = joins.filter(({ ties }) => ties.length > 0).length;
    if (placed.length + tied === 0) return ["Nothing of this run was found in that code. Is it the job that ran?"];
    const found = joins.filter(({ place }) => place).length;
    const lost = joins.length - found - tied;
    const others = [tied > 0 ? `${tied} tied` : [], lost > 0 ? `${lost} not found in the code` : []].flat();
    const findings = code.diagnostics.length > 0 ? counted(code.diagnostics.length, "finding") : "No findings";
    return [
      ...(placed.some(({ changed }) => changed) ? [`* ${CHANGED}`] : []),
      `${joins.length > 0 ? `${[`${found} of ${counted(joins.length, "join")} placed`, ...others].join(", ")}. ` : ""}${findings}.`,
    ];
  }
}

export const runLines = (shown: ShownRun, options: RunTextOptions): string[] => new RunText(shown, options).lines();
