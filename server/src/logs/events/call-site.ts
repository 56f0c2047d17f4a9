import type { CallSite } from "../../runs";

/** The methods of Spark that can start an execution. */
const METHODS = new Set(
  `collect collectAsList collectAsArrowToPython collectToPython take takeAsList head first tail show showString count
  isEmpty toPandas toArrow toLocalIterator foreach foreachPartition reduce rdd javaToPython checkpoint localCheckpoint
  cache persist pivot describe summary approxQuantile corr cov crosstab freqItems sql load table
  save saveAsTable insertInto parquet orc csv json text xml jdbc start toTable
  append create replace createOrReplace overwrite overwritePartitions merge execute
  createTempView createOrReplaceTempView createGlobalTempView createOrReplaceGlobalTempView`.split(/\s+/),
);

const CALL = /^(\w{1,40}) at (.{1,1000}):(\d{1,7})$/;
const SOURCE_FILE = /^[\p{L}\p{N}_][\p{L}\p{N}_. -]{0,99}\.(py|scala|java|kt|[Rr])$/u;

/** Reads `collect at /app/job.py:29`. Any other description is the user's own text, and is not kept. */
export function callSiteIn(description: string | undefined): CallSite | undefined {
  const [, method = "", path = "", digits] = CALL.exec(description ?? "") ?? [];
  if (!METHODS.has(method)) return undefined;
  const file = path.split(/[\\/]/).at(-1) ?? "";
  const line = Number(digits);
  // A call that Python makes through Py4J is recorded in the JVM's reflection.
  const isUsers = SOURCE_FILE.test(file) && line > 0 && !/^\w*MethodAccessor\w*\.java$/.test(file);
  return isUsers ? { method, file, line } : { method };
}
