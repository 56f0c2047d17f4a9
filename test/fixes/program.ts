import { workspace } from "../../server/src/testing/workspace";
import { configFor, TABLES } from "./tables";

/** `JOINLENS_FIXES=all` tries every combination, where they would otherwise take turns. */
export const EVERY_CASE = process.env.JOINLENS_FIXES === "all";

export interface Program {
  readonly name: string;
  readonly file: string;
  readonly source: string;
  readonly conf?: Readonly<Record<string, string>>;
  /** Added to the usual tables, or in their place. */
  readonly tables?: object;
  /** The fixes that it must refuse. */
  readonly refused?: readonly string[];
}

const HEAD = `from pyspark.sql import functions as F

fact = spark.table("fact")
dim = spark.table("dim")
`;

/** A script that has `F`, `fact` and `dim`, and writes `result`. */
export const python = (body: string) => ({
  file: "job.py",
  source: `${HEAD}${body.replace(/^\n/, "")}\nresult.write.parquet("out")\n`,
});

export const sql = (source: string) => ({ file: "job.sql", source: `${source.replace(/^\n/, "")}\n` });

export const open = ({ file, source, conf, tables }: Omit<Program, "name">, version = "4.1") =>
  workspace({ "joinlens.yaml": configFor(version, conf, tables), [file]: source });

/** The tables at a size that can be broadcast, though not unasked. */
const fitting = (tables?: object) =>
  Object.fromEntries(
    Object.entries({ ...TABLES, ...tables }).map(([name, table]) => [name, { ...table, rows: 2e5, bytes: "30MB" }]),
  );

/** The fix on the join whose line ends in the comment `fix`, else on the last. */
export async function applyFix(program: Omit<Program, "name">, fix: string, version = "4.1") {
  const line = program.source.split("\n").findIndex((text) => /(#|--) fix$/.test(text)) + 1 || undefined;
  const attempt = async (tables?: object) => {
    const files = await open({ ...program, tables }, version);
    return { files, ...files.fix(program.file, fix, { line }) };
  };
  const result = await attempt(program.tables);
  // These programs try how a hint is written, and most join tables that are too large for a broadcast.
  const isMeantToApply = fix === "broadcast" && !program.refused?.includes(fix);
  return isMeantToApply && result.refused?.startsWith("The job would fail") ? attempt(fitting(program.tables)) : result;
}
