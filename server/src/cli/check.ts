import { SEVERITIES } from "@joinlens/engine/rules";
import { visible } from "../present";
import { ANALYSIS_OPTIONS, type AnalyzedPaths, analyzePaths, couldNotReadAll, withStages } from "./analyze-paths";
import { withoutAccepted, writeBaseline } from "./baseline";
import { githubLines } from "./formats/github";
import { jsonReport } from "./formats/json";
import { sarifReport } from "./formats/sarif";
import { checkLines } from "./formats/text";
import { counted, printLines, printProblems } from "./terminal";
import { oneOf, parseOptions } from "./usage";

const FORMATS = {
  text: checkLines,
  json: (found: AnalyzedPaths): string[] => [jsonReport(found)],
  sarif: (found: AnalyzedPaths): string[] => [sarifReport(found)],
  github: githubLines,
};

export async function runCheck(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, {
    format: { type: "string" },
    "fail-on": { type: "string" },
    ...ANALYSIS_OPTIONS,
    baseline: { type: "string" },
    "write-baseline": { type: "string" },
  });
  const format = oneOf("--format", values.format ?? "text", Object.keys(FORMATS) as (keyof typeof FORMATS)[]);
  const failOn = SEVERITIES.indexOf(oneOf("--fail-on", values["fail-on"] ?? "warning", SEVERITIES));
  const analyzed = await analyzePaths(positionals, values);
  const whole = format === "json" ? withStages(analyzed) : analyzed;
  if (format === "text" || couldNotReadAll(whole)) printProblems(whole.problems);

  const { baseline, "write-baseline": newBaseline } = values;
  if (newBaseline !== undefined) {
    printLines([
      `${visible(newBaseline)} now accepts ${counted(await writeBaseline(whole.reports, newBaseline), "finding")}.`,
    ]);
    return couldNotReadAll(whole) ? 2 : 0;
  }
  const found = baseline === undefined ? whole : { ...whole, reports: withoutAccepted(whole.reports, baseline) };
  printLines(FORMATS[format](found));
  if (couldNotReadAll(found)) return 2;
  return found.reports.some(({ diagnostics }) =>
    diagnostics.some(({ severity }) => SEVERITIES.indexOf(severity) >= failOn),
  )
    ? 1
    : 0;
}
