import { groupBy, variableKey } from "@joinlens/engine/base";
import { isGlobalView } from "@joinlens/engine/catalog";
import { parseShare, Unreadable } from "../config/amounts";
import { CONFIG_FILE } from "../config/config";
import { commentAdvice, namesText } from "../present/coverage";
import { commentNeed, type Need } from "../service/coverage";
import { measuringCell } from "../stats/script/measuring-cell";
import { type TablesToMeasure, tablesToMeasure } from "../stats/script/tables-to-measure";
import {
  ANALYSIS_OPTIONS,
  type AnalyzedPaths,
  analyzePaths,
  couldNotReadAll,
  otherDatabaseLines,
} from "./analyze-paths";
import { printNotes, printProblems } from "./terminal";
import { Failure, parseOptions } from "./usage";

const MAX_NAMED = 10;

const OPTIONS = {
  sample: { type: "string" },
  where: { type: "string" },
  values: { type: "boolean" },
  "no-values": { type: "boolean" },
  ...ANALYSIS_OPTIONS,
} as const;

/** `5%`, or `0.05` as Spark's own `sample` takes it. */
function sampleShare(written: string | undefined): number | undefined {
  if (written === undefined) return undefined;
  const share = written.includes("%") ? parseShare(written) : Number(written);
  if (!(share instanceof Unreadable) && share > 0 && share <= 1) return share;
  throw new Failure(`--sample must be a share above 0 and up to 100%, such as 5% or 0.05, not ${written}.`);
}

/** How to name the tables that the cell lacks. Variables come first, since they need no edit to the code. */
function leftOutNotes(needed: TablesToMeasure, found: AnalyzedPaths): string[] {
  const { joins, waitsOn } = found.coverage();
  const awaited = (kind: Need["kind"]): string[] =>
    waitsOn.filter((need) => need.kind === kind).map(({ name }) => name);
  const variables = groupBy([...awaited("variable"), ...needed.variables], variableKey).map(([name]) => name);
  // The coverage knows which of a helper's parameters its callers fill, but it covers only joins.
  const unbound =
    joins > 0 ? awaited("binding") : needed.unbound.filter((label) => commentNeed(label).kind === "binding");
  const notes: string[] = [];
  if (variables.length > 0) {
    notes.push(
      `Some tables have no name yet, and are left out. Set ${namesText(variables, MAX_NAMED)}.`,
      `Give each as --var NAME=VALUE, or in ${CONFIG_FILE}, where joinlens init lists them.`,
    );
  }
  const [first] = unbound;
  if (first !== undefined) notes.push(`No table is known for ${namesText(unbound, MAX_NAMED)}.`, commentAdvice(first));
  return notes;
}

function globalViewNotes({ tables }: TablesToMeasure): string[] {
  const views = tables.map(({ scan }) => scan.table).filter(isGlobalView);
  if (views.length === 0) return [];
  return [
    `A global temp view exists only in the application that has made it. To measure ${namesText(views)}, run the cell after your set-up code. Elsewhere it skips them.`,
  ];
}

export async function runScript(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, OPTIONS);
  if (values.values && values["no-values"]) throw new Failure("Give --values or --no-values, not both.");
  const shown = values.values ? "literal" : values["no-values"] ? "none" : "hashed";
  const options = { sample: sampleShare(values.sample), where: values.where, values: shown } as const;
  const found = await analyzePaths(positionals, values);
  printProblems(found.problems);
  const needed = tablesToMeasure(found.reports.flatMap((report) => report.analysis ?? []));
  const { tables } = needed;
  printNotes([...otherDatabaseLines(found), ...leftOutNotes(needed, found), ...globalViewNotes(needed)]);
  const exitCode = couldNotReadAll(found) ? 2 : 0;
  if (tables.length === 0)
    throw new Failure("These files join or shuffle no table that can be measured.", exitCode || 1);
  process.stdout.write(measuringCell(tables, options));
  return exitCode;
}
