import { existsSync } from "node:fs";
import { maskCredentials } from "@joinlens/engine/base";
import type { SparkRun } from "../runs";
import { compareRuns } from "../runs/compare";
import type { RunReport } from "../service/runs/run-report";
import { ANALYSIS_OPTIONS, type AnalysisOptions, analyzePaths } from "./analyze-paths";
import { comparisonLines } from "./formats/run-comparison";
import { runJson } from "./formats/run-json";
import { Page } from "./formats/run-page";
import { runLines } from "./formats/run-text";
import { readLog, STANDARD_INPUT } from "./read-log";
import { type ShownRun, shownRun } from "./shown-run";
import { printLines, printProblems, shellWord } from "./terminal";
import { Failure, oneOf, parseOptions } from "./usage";

const withoutCode = (run: SparkRun): RunReport => ({
  run,
  joins: run.executions.flatMap((execution) =>
    execution.joins.map((executed) => ({ execution, executed, place: undefined, ties: [] })),
  ),
  stages: run.executions.flatMap((execution) =>
    execution.stages.map((executed) => ({ execution, executed, place: undefined })),
  ),
});

async function laidOver(run: SparkRun, paths: readonly string[], options: AnalysisOptions): Promise<ShownRun> {
  if (paths.length === 0) return { report: withoutCode(run), code: undefined };
  const found = await analyzePaths(paths, { ...options, run });
  printProblems(found.problems);
  return shownRun(found.service.runReport() ?? withoutCode(run), found);
}

/** What `fix` needs to see the code as this command did. */
const fixOptions = (log: string, { config, var: variables = [] }: AnalysisOptions): string[] => [
  `--log ${shellWord(log)}`,
  ...(config === undefined ? [] : [`--config ${shellWord(config)}`]),
  ...variables.map((variable) => `--var ${shellWord(maskCredentials(variable))}`),
];

export async function runLog(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, {
    format: { type: "string" },
    against: { type: "string" },
    all: { type: "boolean" },
    ...ANALYSIS_OPTIONS,
  });
  const format = oneOf("--format", values.format ?? "text", ["text", "json"]);
  const [log, ...paths] = positionals;
  const { against, all = false } = values;
  if (log === undefined) throw new Failure("Name an event log, or a file of plan text. See joinlens log --help.");
  if (log === STANDARD_INPUT && against === STANDARD_INPUT)
    throw new Failure("Only one run can come from standard input.");
  // A slip is told before a long read.
  const lacking = paths.find((path) => !existsSync(path));
  if (lacking !== undefined) throw new Failure(`There is no file or folder ${lacking}.`);

  const run = await readLog(log);
  const comparison = against === undefined ? undefined : compareRuns(await readLog(against), run);
  const shown = await laidOver(run, paths, values);
  const page = new Page(all);
  if (format === "json") printLines([runJson(shown, comparison)]);
  else if (!comparison) printLines(runLines(page, shown, fixOptions(log, values)));
  else printLines(comparisonLines(page, comparison, shown.report, { before: against as string, after: log }));
  return 0;
}
