import { resolve } from "node:path";
import type { Phrase } from "@joinlens/engine/base";
import type { FixId, Refusal } from "@joinlens/engine/fixes";
import { DEFINITIONS, FIX_IDS, isStepFixId, rewritesStep } from "@joinlens/engine/fixes";
import { createTwoFilesPatch } from "diff";
import { applyEdits } from "../documents/apply-edits";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import { phraseLine } from "../present";
import type { Analysis, Diagnostic, FileReport, FixWithEdits } from "../service/report";
import type { Service } from "../service/service";
import type { SubjectReport } from "../service/subject";
import { placeKey } from "../sites/sites";
import { causeOf, readBytes } from "../workspace/disk";
import { encodeLike, isUtf16 } from "../workspace/encoding";
import { updateFile } from "../workspace/update-file";
import { ANALYSIS_OPTIONS, analyzePaths, couldNotReadAll, refuseTest } from "./analyze-paths";
import { readLog } from "./read-log";
import { printNotes, printProblems, shownPath, shownPlace } from "./terminal";
import { Failure, oneOf, parseOptions, positiveInteger } from "./usage";

export interface FixRequest {
  readonly id: FixId;
  readonly line: number;
  readonly column: number | undefined;
  readonly cell: number | undefined;
  readonly saltFactor: number | undefined;
}

export interface Attempt {
  readonly span: Span;
  readonly analysis: Analysis;
  readonly result: FixWithEdits | Refusal;
  /** A diagnostic there offers it. */
  readonly asked: boolean;
}

/** The joins, or the steps of one kind, that a fix is for. */
function subjectsFor(report: FileReport, id: FixId): readonly SubjectReport[] {
  if (!isStepFixId(id)) return report.joins;
  return report.steps().filter(({ plans }) => plans.some(({ step }) => rewritesStep(id, step)));
}

/** The fix's subjects and the diagnostics on the line. A column keeps the last that starts at or before it. */
function placesOn(report: FileReport, { id, line, column, cell }: FixRequest): Span[] {
  const isOnLine = ({ span: { unit, start } }: { span: Span }): boolean =>
    positionOf(unit, start).line === line && (cell === undefined || unit.cell === cell);
  // A join and a step may share a line, and a column after both still means the one that the fix is for.
  const mayAsk = ({ finding }: Diagnostic): boolean =>
    (finding.step !== undefined) === isStepFixId(id) || finding.fixes().offered.some(({ fix }) => fix.id === id);
  const items = [...subjectsFor(report, id).filter(isOnLine), ...report.diagnostics.filter(isOnLine).filter(mayAsk)];
  const onLine = [...new Map(items.map(({ span }) => [placeKey(span), span])).values()].sort(
    (a, b) => a.start - b.start,
  );
  if (column === undefined) return onLine;
  const nearest = onLine.findLast(({ unit, start }) => positionOf(unit, start).column <= column) ?? onLine[0];
  const columnOf = ({ unit, start }: Span): number => positionOf(unit, start).column;
  return onLine.filter((span) => nearest && columnOf(span) === columnOf(nearest));
}

function attemptAt(
  span: Span,
  report: FileReport,
  service: Service,
  { id, saltFactor }: FixRequest,
): Attempt | undefined {
  const isHere = (item: { span: Span }): boolean => placeKey(item.span) === placeKey(span);
  const subject = subjectsFor(report, id).find(isHere);
  for (const diagnostic of report.diagnostics.filter(isHere)) {
    const { offered, refused } = service.fixesFor(diagnostic);
    const fix = offered.find((candidate) => candidate.id === id);
    if (fix && subject && saltFactor !== undefined) {
      return {
        span,
        analysis: subject.plans[0].analysis,
        result: service.fixAt(subject, id, { saltFactor }),
        asked: true,
      };
    }
    const result = fix ?? (subject ? undefined : refused.find((candidate) => candidate.id === id));
    if (result) return { span, analysis: diagnostic.analysis, result, asked: fix !== undefined };
  }
  return (
    subject && {
      span,
      analysis: subject.plans[0].analysis,
      result: service.fixAt(subject, id, { saltFactor }),
      asked: false,
    }
  );
}

/** The fix that the request means, or the refusal of it. Where it could mean several, it fails and lists them. */
function findFix(report: FileReport, service: Service, request: FixRequest): Attempt {
  const places = placesOn(report, request);
  if (places.length === 0) {
    const lines = [
      ...new Set(subjectsFor(report, request.id).map(({ span }) => positionOf(span.unit, span.start).line)),
    ];
    const near = lines.sort((a, b) => Math.abs(a - request.line) - Math.abs(b - request.line))[0];
    const kind = isStepFixId(request.id) ? DEFINITIONS[request.id].step : "join";
    const help = near === undefined || request.cell !== undefined ? "" : ` The nearest ${kind} is on line ${near}.`;
    throw new Failure(`There is no ${kind} or diagnostic on line ${request.line}.${help}`, 1);
  }
  const attempts = places.flatMap((span) => attemptAt(span, report, service, request) ?? []);
  const legal = attempts.filter(({ result }) => "edits" in result);
  const asked = legal.filter((attempt) => attempt.asked);
  const candidates = asked.length > 0 ? asked : legal;
  if (candidates.length > 1) {
    const choices = candidates.map(({ span }) => shownPlace(span)).join(", ");
    throw new Failure(`${request.id} applies in several places: ${choices}. Choose one with --column or --cell.`, 1);
  }
  const attempt = candidates[0] ?? attempts[0];
  if (!attempt) throw new Failure(`${request.id} does not apply to the diagnostic on line ${request.line}.`, 1);
  return attempt;
}

/**
 * The file's users may bring the tables that its own code lacks, so they are analysed too, unless a diagnostic of the
 * file itself offers the fix. Either way the service holds the edit against them.
 */
function findFixWithUsers(alone: FileReport, service: Service, request: FixRequest): Attempt {
  const own = placesOn(alone, request).length > 0 ? findFix(alone, service, request) : undefined;
  if (own?.asked) return own;
  service.reportAll(service.usersOf(alone.path));
  const attempt = findFix(service.report(alone.path), service, request);
  const simulated = "edits" in attempt.result ? attempt.result.simulated : undefined;
  const isBetter = attempt.asked || simulated?.after?.planned.choice || simulated?.action?.worstStage;
  return own && !isBetter && ("edits" in own.result || "refused" in attempt.result) ? own : attempt;
}

/** The diff is of the saved bytes, so that the patch applies. Patch tools take no UTF-16, so that is shown as text. */
function patchOf(path: string, saved: Buffer, before: string, after: string): Buffer {
  const name = shownPath(path);
  const patch = (old: string, next: string): string =>
    createTwoFilesPatch(`a/${name}`, `b/${name}`, old, next).replace(/^=+\n/, "");
  if (isUtf16(saved)) return Buffer.from(patch(before, after));
  return Buffer.from(patch(saved.toString("latin1"), encodeLike(saved, after).toString("latin1")), "latin1");
}

/** Saves the fixed file, or prints it or its diff. Every byte outside the edit stays as it was saved. */
async function outputFix(
  path: string,
  before: string,
  after: string,
  { write, diff }: { write?: boolean; diff?: boolean },
): Promise<void> {
  try {
    if (write) {
      await updateFile(path, (present) => {
        if (present !== before) throw new Error("it changed while the fix was made");
        return { text: after };
      });
    } else {
      const saved = readBytes(path) ?? Buffer.alloc(0);
      process.stdout.write(diff ? patchOf(path, saved, before, after) : encodeLike(saved, after));
    }
  } catch (error) {
    throw new Failure(
      `Cannot ${write ? "write" : "fix"} ${shownPath(path)}: ${causeOf(error)}. The file is as it was.`,
    );
  }
}

const OPTIONS = {
  line: { type: "string" },
  column: { type: "string" },
  cell: { type: "string" },
  apply: { type: "string" },
  salt: { type: "string" },
  from: { type: "string", multiple: true },
  log: { type: "string" },
  ...ANALYSIS_OPTIONS,
  write: { type: "boolean" },
  diff: { type: "boolean" },
} as const;

function requestOf(values: Partial<Record<"line" | "column" | "cell" | "apply" | "salt", string>>): FixRequest {
  const line = positiveInteger("--line", values.line);
  if (line === undefined || values.apply === undefined) throw new Failure("fix needs --line N and --apply FIX.");
  const saltFactor = positiveInteger("--salt", values.salt);
  if (saltFactor === 1) throw new Failure("--salt must be at least 2: one salt spreads nothing.");
  const [column, cell] = [positiveInteger("--column", values.column), positiveInteger("--cell", values.cell)];
  return { id: oneOf("--apply", values.apply, FIX_IDS), line, column, cell, saltFactor };
}

export async function runFix(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, OPTIONS);
  const [file, ...extra] = positionals;
  if (file === undefined || extra.length > 0) throw new Failure("fix takes exactly one file.");
  if (values.write && values.diff) throw new Failure("Choose either --write or --diff.");
  const request = requestOf(values);

  const run = values.log === undefined ? undefined : await readLog(values.log);
  const found = await analyzePaths([file, ...(values.from ?? [])], { ...values, run });
  printProblems(found.problems);
  if (couldNotReadAll(found)) return 2;
  const report = found.reports.find(({ path }) => path === resolve(file));
  if (report) refuseTest(report);
  if (!report?.document || !("text" in report.document.source))
    throw new Failure(`${file} is a folder. fix takes a file.`);

  const ran = found.service.runReport();
  if (ran && ![...ran.joins, ...ran.stages].some(({ place }) => place))
    printNotes(["Nothing of that run was found in this code, so the fix does not rest on its tasks."]);

  const { span, analysis, result } = findFixWithUsers(report, found.service, request);
  const say = (phrase: Phrase): string => phraseLine(phrase, analysis.sites, span.unit);
  if ("refused" in result)
    throw new Failure(`${request.id} does not apply at ${shownPlace(span)}. ${say(result.refused)}`, 1);
  const elsewhere = result.edits.find(({ unit }) => unit.path !== report.path);
  if (elsewhere)
    throw new Failure(`${request.id} would edit another file, at ${shownPlace(elsewhere)}. Apply it in the editor.`, 1);

  await outputFix(report.path, report.document.source.text, applyEdits(report.document, result.edits), values);
  const { title, outcome, caveat, keeps } = result.simulated;
  // Only the title says that a fix changes the result.
  if (values.write || keeps === "nothing")
    process.stderr.write(`${shownPlace(span)}: ${say(title)}: ${say(outcome)}.\n`);
  if (caveat) process.stderr.write(`${say(caveat)}\n`);
  return 0;
}
