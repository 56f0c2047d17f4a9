// The lines that end `check` and `explain`: what was found, what was covered, and what to do next.
import { total } from "@joinlens/engine/cardinality";
import { SEVERITIES } from "@joinlens/engine/rules";
import { CONFIG_FILE } from "../../config/config";
import { coverageAdvice, coverageHeadline } from "../../present/coverage";
import { counted, visible } from "../../present/text";
import { writtenStepCount } from "../../service/action-reports";
import { type AnalyzedPaths, otherDatabaseLines } from "../analyze-paths";
import { shellWord } from "../terminal";

/** More paths than this are not repeated in a suggested command. */
const MAX_PATHS = 3;

function totals({ reports, coverage }: AnalyzedPaths, folded: number): string {
  const diagnostics = reports.flatMap((report) => report.diagnostics);
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const { length } = diagnostics.filter((diagnostic) => diagnostic.severity === severity);
    return length > 0 ? counted(length, severity === "info" ? "note" : severity) : [];
  });
  const { joins, predicted } = coverage();
  const steps = joins > 0 ? 0 : total(reports, writtenStepCount);
  const tests = reports.filter(({ isTest }) => isTest).length;
  const subjects = steps > 0 ? counted(steps, "step") : counted(joins, "join");
  const silence = predicted === joins && folded === 0 ? "nothing to report" : "no findings so far";
  const passed = tests > 0 ? ` ${counted(tests, "test file")} passed over.` : "";
  return `${subjects} in ${counted(reports.length - tests, "file")}: ${counts.join(", ") || silence}.${passed}`;
}

/** The coverage with its first advice, and then a line for each other advice. */
function coverageLines({ coverage }: AnalyzedPaths): string[] {
  if (coverage().joins === 0) return [];
  const [first, ...others] = coverageAdvice(coverage()).map(({ text }) => text);
  return [[coverageHeadline(coverage()), first ?? []].flat().join(" "), ...others].map(visible);
}

/** The same on one line, for CI. Nothing where every join is predicted exactly. */
export function coverageNote(found: AnalyzedPaths): string | undefined {
  const { joins, predicted, upperBounds } = found.coverage();
  return predicted < joins || upperBounds.joins > 0 ? coverageLines(found).join(" ") : undefined;
}

/** The commands that give what the advice asks for. */
function commandLines({ coverage, reports, paths }: AnalyzedPaths): string[] {
  const asked = new Set(coverageAdvice(coverage()).map(({ asks }) => asks));
  const hasConfig = reports.some(({ config }) => config);
  const named = paths.length > MAX_PATHS ? "PATH..." : paths.map(shellWord).join(" ");
  const lines: string[] = [];
  if (!hasConfig && (asked.has("variable") || asked.has("table") || asked.has("helper")))
    lines.push(`To start a ${CONFIG_FILE}${asked.has("variable") ? " with the variables" : ""}, run: joinlens init`);
  else if (asked.has("variable"))
    lines.push(`Give variables under \`variables\` in ${CONFIG_FILE}, or as --var NAME=VALUE.`);
  if (asked.has("table")) lines.push(`For a cell that measures the tables, run: joinlens stats script ${named}`);
  return lines;
}

/** `folded` counts the `missing-stats` hints that are left out of the reports. */
export const summaryLines = (found: AnalyzedPaths, folded = 0): string[] => [
  totals(found, folded),
  ...otherDatabaseLines(found),
  ...coverageLines(found),
  ...commandLines(found),
  ...(folded > 0 ? [`To list the ${counted(folded, "place")} where something is missing, add --hints.`] : []),
];
