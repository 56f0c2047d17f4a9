import type { Program } from "../../fixes/program";
import { CONF, HOT_TEXT } from "../../fixes/tables";
import { callSpark, type SparkJoin, type SparkVersion } from "../harness";

/** `JOINLENS_SEED` draws other data. */
const SEED = Number(process.env.JOINLENS_SEED ?? 1);

/** The tables stand for ones that are far too large to be broadcast unasked. */
const SPARK_CONF = {
  "spark.sql.adaptive.skewJoin.enabled": CONF["spark.sql.adaptive.skewJoin.enabled"],
  "spark.sql.autoBroadcastJoinThreshold": "-1",
  "spark.sql.shuffle.partitions": "8",
};

/** Neither changes the rows or the planned strategy, and both save time. */
const NO_AQE = { "spark.sql.adaptive.enabled": "false" };
const TWO_PARTITIONS = { "spark.sql.shuffle.partitions": "2" };

export interface Job extends Pick<Program, "file" | "source" | "conf"> {
  /**
   * What to read besides the rows of each action: the planned joins, those with the rows of each partition, or the
   * joins that AQE ended with. With `nothing`, the job performs its own actions.
   */
  readonly reads?: "rows" | "plan" | "partitions" | "final-plan" | "nothing";
  /** The files that it can import, by name. They see `spark` too. */
  readonly modules?: Readonly<Record<string, string>>;
  /** Temporary views that exist before it starts, each with its query. */
  readonly views?: Readonly<Record<string, string>>;
}

export interface Outcome {
  readonly error?: string;
  /** One for each action. */
  readonly results?: readonly { columns: string[]; count: number; digest: string; joins: SparkJoin[] }[];
}

/** Runs each distinct job once, and returns what gives a job's outcome. */
export async function runAll(version: SparkVersion, jobs: readonly Job[], connect = false) {
  const requestOf = ({ file, source, conf, reads = "rows", modules = {}, views = {} }: Job) => {
    const speed = reads === "final-plan" ? {} : { ...NO_AQE, ...(reads === "partitions" ? {} : TWO_PARTITIONS) };
    return JSON.stringify({
      language: file.endsWith(".sql") ? "sql" : "python",
      source,
      conf: { ...SPARK_CONF, ...speed, ...conf },
      reads,
      modules,
      views,
    });
  };
  const requests = [...new Set(jobs.map(requestOf))];
  const outcomes = await callSpark<Outcome[]>(version, new URL("fix_proof.py", import.meta.url), "run_all", {
    seed: SEED,
    hotText: HOT_TEXT,
    connect,
    jobs: requests.map((request) => JSON.parse(request)),
  });
  return (job: Job): Outcome => outcomes[requests.indexOf(requestOf(job))];
}

/** The columns and the multiset of rows of each action. A job that fails has none to compare. */
export function rowsOf({ error, results }: Outcome) {
  if (error !== undefined || !results?.some(({ count }) => count > 0))
    throw new Error(error ?? "The job gave no rows.");
  return results.map(({ columns, count, digest }) => ({ columns, count, digest }));
}

export const joinsOf = ({ results = [] }: Outcome): SparkJoin[] => results.flatMap(({ joins }) => joins);

/** The rows of the largest partition on one side of any join. */
export const largestPartition = (outcome: Outcome, side: "left" | "right"): number =>
  Math.max(...joinsOf(outcome).flatMap((join) => join[side].partitionRows ?? []));
