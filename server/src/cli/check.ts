import { total } from "@joinlens/engine/cardinality";
import { SEVERITIES } from "@joinlens/engine/rules";
import { visible } from "../present";
import { counted } from "../present/text";
import type { Diagnostic } from "../service/report";
import {
  ANALYSIS_OPTIONS,
  type AnalyzedPaths,
  analyzePaths,
  couldNotReadAll,
  otherDatabaseLines,
  withStages,
} from "./analyze-paths";
import { withoutAccepted, writeBaseline } from "./baseline";
import { githubLines } from "./formats/github";
import { jsonReport } from "./formats/json";
import { sarifReport } from "./formats/sarif";
import { checkLines } from "./formats/text";
import { printLines, printNotes, printProblems } from "./terminal";
import { oneOf, parseOptions } from "./usage";

const FORMATS = {
  text: checkLines,
  json: (found: AnalyzedPaths): string[] => [jsonReport(found)],
  sarif: (found: AnalyzedPaths): string[] => [sarifReport(found)],
  github: githubLines,
};

const findingCount = ({ reports }: AnalyzedPaths): number => total(reports, ({ diagnostics }) => diagnostics.length);

/** The summary stands for the `missing-stats` hints. Those stay that the config raises, or that stand for a warning. */
function withoutWaitingHints(found: AnalyzedPaths): AnalyzedPaths {
  const stays = ({ finding, severity }: Diagnostic): boolean =>
    finding.rule !== "missing-stats" || severity !== "hint" || finding.withholdsWarning === true;
  return {
    ...found,
    reports: found.reports.map((report) => ({ ...report, diagnostics: report.diagnostics.filter(stays) })),
  };
}

export async function runCheck(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, {
    format: { type: "string" },
    "fail-on": { type: "string" },
    hints: { type: "boolean" },
    ...ANALYSIS_OPTIONS,
    baseline: { type: "string" },
    "write-baseline": { type: "string" },
  });
  const format = oneOf("--format", values.format ?? "text", Object.keys(FORMATS) as (keyof typeof FORMATS)[]);
  const failOn = SEVERITIES.indexOf(oneOf("--fail-on", values["fail-on"] ?? "warning", SEVERITIES));
  const analyzed = await analyzePaths(positionals, values);
  const whole = format === "json" ? withStages(analyzed) : analyzed;
  if (format === "text" || couldNotReadAll(whole)) printProblems(whole.problems);
  if (format === "sarif" || format === "github" || values["write-baseline"] !== undefined)
    printNotes(otherDatabaseLines(whole));

  const { baseline, "write-baseline": newBaseline } = values;
  if (newBaseline !== undefined) {
    printLines([
      `${visible(newBaseline)} now accepts ${counted(await writeBaseline(whole.reports, newBaseline), "finding")}.`,
    ]);
    return couldNotReadAll(whole) ? 2 : 0;
  }
  const found = baseline === undefined ? whole : { ...whole, reports: withoutAccepted(whole.reports, baseline) };
  // A hint that fails the run must be seen.
  const listsHints = values.hints || failOn === SEVERITIES.indexOf("hint") || format === "json";
  const shown = listsHints ? found : withoutWaitingHints(found);
  printLines(FORMATS[format](shown, findingCount(found) - findingCount(shown)));
  if (couldNotReadAll(found)) return 2;
  return found.reports.some(({ diagnostics }) =>
    diagnostics.some(({ severity }) => SEVERITIES.indexOf(severity) >= failOn),
  )
    ? 1
    : 0;
}
