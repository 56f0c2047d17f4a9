import { resolve } from "node:path";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import type { FileReport } from "../service/report";
import {
  ANALYSIS_OPTIONS,
  type AnalyzedPaths,
  analyzePaths,
  couldNotReadAll,
  refuseTest,
  withStages,
} from "./analyze-paths";
import { explainLines } from "./formats/explanation";
import { jsonReport } from "./formats/json";
import { printLines, printProblems } from "./terminal";
import { Failure, oneOf, parseOptions, positiveInteger } from "./usage";

/** The part of a report that starts on one line. */
function onLine(report: FileReport, line: number, cell: number | undefined): FileReport {
  const isOnLine = ({ unit, start }: Span): boolean =>
    positionOf(unit, start).line === line && (cell === undefined || unit.cell === cell);
  const picked = <Place extends { span: Span }>(places: readonly Place[]): Place[] =>
    places.filter(({ span }) => isOnLine(span));
  return {
    ...report,
    joins: picked(report.joins),
    diagnostics: picked(report.diagnostics),
    steps: () => report.stepsWhere(isOnLine),
    stepsWhere: (isWanted) => report.stepsWhere((span) => isOnLine(span) && isWanted(span)),
    actions: () => picked(report.actions()),
  };
}

function narrowed(
  found: AnalyzedPaths,
  paths: readonly string[],
  line: number,
  cell: number | undefined,
): AnalyzedPaths {
  const whole = paths.length === 1 && found.reports.find(({ path }) => path === resolve(paths[0] as string));
  if (!whole) throw new Failure("With --line, name one file.");
  refuseTest(whole);
  const report = onLine(whole, line, cell);
  const isEmpty = [report.joins, report.diagnostics, report.steps(), report.actions()].every(
    ({ length }) => length === 0,
  );
  if (isEmpty && !couldNotReadAll(found)) throw new Failure(`There is no join, step or action on line ${line}.`);
  return { ...found, reports: [report] };
}

export async function runExplain(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, {
    format: { type: "string" },
    line: { type: "string" },
    cell: { type: "string" },
    ...ANALYSIS_OPTIONS,
  });
  const format = oneOf("--format", values.format ?? "text", ["text", "json"]);
  const [line, cell] = [positiveInteger("--line", values.line), positiveInteger("--cell", values.cell)];
  if (line === undefined && cell !== undefined) throw new Failure("--cell needs --line N.");
  const whole = withStages(await analyzePaths(positionals, values));
  if (format === "text" || couldNotReadAll(whole)) printProblems(whole.problems);
  const found = line === undefined ? whole : narrowed(whole, positionals, line, cell);
  printLines(format === "json" ? [jsonReport(found)] : explainLines(found, line !== undefined));
  return couldNotReadAll(found) ? 2 : 0;
}
