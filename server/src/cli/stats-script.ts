import { parseShare, Unreadable } from "../config/amounts";
import { visible } from "../present/text";
import { measuringCell } from "../stats/script/measuring-cell";
import { tablesToMeasure } from "../stats/script/tables-to-measure";
import { ANALYSIS_OPTIONS, analyzePaths, couldNotReadAll } from "./analyze-paths";
import { printProblems } from "./terminal";
import { Failure, parseOptions } from "./usage";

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

export async function runScript(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, OPTIONS);
  if (values.values && values["no-values"]) throw new Failure("Give --values or --no-values, not both.");
  const shown = values.values ? "literal" : values["no-values"] ? "none" : "hashed";
  const options = { sample: sampleShare(values.sample), where: values.where, values: shown } as const;
  const found = await analyzePaths(positionals, values);
  printProblems(found.problems);
  const { tables, unbound } = tablesToMeasure(found.reports.flatMap((report) => report.analysis ?? []));
  for (const variable of unbound.map(visible)) {
    process.stderr.write(
      `\`${variable}\` is tied to no table. To measure it, name its table in a comment: # joinlens: ${variable} = db.table\n`,
    );
  }
  const exitCode = couldNotReadAll(found) ? 2 : 0;
  if (tables.length === 0)
    throw new Failure("These files join or shuffle no table that can be measured.", exitCode || 1);
  process.stdout.write(measuringCell(tables, options));
  return exitCode;
}
