// What Spark did, from an event log or a pasted plan. It is plain data that holds only listed settings, names and numbers.
import type { Side } from "@joinlens/engine/logical";
import type { JoinOperator, RunOperator, RunPlan } from "./plan";

/** What the tasks of a stage read from one exchange, scan or cache, in the order of the stage's tasks. */
export interface StageInput {
  readonly operator: RunOperator;
  readonly rows: readonly number[];
}

/** One successful attempt of each partition, in the order of the partitions. The lists are equally long. */
export interface ExecutedTasks {
  /** From files and shuffles together. A broadcast is not counted. */
  readonly rows: readonly number[];
  /** The same as it was stored: compressed. */
  readonly bytes: readonly number[];
  readonly seconds: readonly number[];
  /** Uncompressed, as `spillBytes` of a prediction. */
  readonly spillBytes: readonly number[];
  readonly diskSpillBytes: readonly number[];
}

/** The kind of an error, and never its text. */
export type FailureKind =
  | "broadcast-too-large"
  | "broadcast-memory"
  | "broadcast-timeout"
  | "result-too-large"
  | "hash-table-memory"
  | "out-of-memory"
  | "disk-full"
  | "executor-lost"
  | "fetch-failed"
  | "cancelled"
  | "other";

export type RunStatus = "succeeded" | "failed" | "unfinished";

export interface ExecutedStage {
  /** Spark's. */
  readonly id: number;
  readonly status: RunStatus;
  /** From its submission to its end, or else to the log's last event. */
  readonly seconds: number;
  /** The tasks that it was to run. `tasks` has fewer where it failed or is unfinished. */
  readonly taskCount: number;
  readonly tasks: ExecutedTasks;
  /** The longest that one of the tasks without an end had run. In a log that is still written, that is the stuck task. */
  readonly runningSeconds?: number;
  readonly failure?: FailureKind;
  /** Those of the final plan that run in its tasks, each after its inputs. The exchange that it writes is the last. */
  readonly operators: readonly RunOperator[];
  readonly inputs: readonly StageInput[];
}

export interface ExecutedSide {
  /** The rows that reached the join, without the copies that a skew split reads again. */
  readonly rows: number | undefined;
  /** Those rows in memory, where the side was shuffled. */
  readonly rowBytes: number | undefined;
  /** The hash table, where the side was broadcast. */
  readonly broadcastBytes: number | undefined;
  /** Its entry among the inputs of the join's stage, where it is read there. */
  readonly input: StageInput | undefined;
}

export interface ExecutedJoin extends Readonly<Record<Side, ExecutedSide>> {
  /** In the final plan. */
  readonly operator: JoinOperator;
  /** The same join in the initial plan. */
  readonly initial: JoinOperator | undefined;
  readonly outputRows: number | undefined;
  /** Joins share stages, so a join has no time of its own. One that a later execution computes, as in `foreachBatch`, has none. */
  readonly stage: ExecutedStage | undefined;
}

export interface Failure {
  readonly kind: FailureKind;
  readonly stage: ExecutedStage | undefined;
  /** The join whose broadcast or task failed, where only one can have. */
  readonly join: ExecutedJoin | undefined;
}

/** The call that started an execution, as far as Spark recorded it. */
export interface CallSite {
  /** One of Spark's own actions: `collect`, `parquet`, `saveAsTable`. */
  readonly method: string;
  /** The file's name without its folders, and the line as it was then. */
  readonly file?: string;
  readonly line?: number;
}

/** One SQL execution. Jobs outside any, such as those of RDDs, share one that has no id and no plan. */
export interface Execution {
  readonly id: number | undefined;
  /** The execution that it is nested in, as under `saveAsTable`. */
  readonly parent: number | undefined;
  /** A pasted plan has none. */
  readonly status: RunStatus | undefined;
  readonly seconds: number | undefined;
  readonly call: CallSite | undefined;
  /** The listed settings that the code had set. */
  readonly conf: ReadonlyMap<string, string>;
  /** Before AQE. It is `plan` itself where no other is known. */
  readonly initialPlan: RunPlan | undefined;
  /** The last plan, which has the metrics. */
  readonly plan: RunPlan | undefined;
  /** False for a pasted plan that AQE may still change. */
  readonly isFinal: boolean;
  /** Each after those that it reads. A join is listed once, in the execution that ran it, or that it made fail. */
  readonly joins: readonly ExecutedJoin[];
  /** By id. Those that Spark skipped are left out. */
  readonly stages: readonly ExecutedStage[];
  readonly failure: Failure | undefined;
}

export interface SparkRun {
  readonly source: "event-log" | "plan";
  /** As `3.5.3`, with no vendor's suffix. */
  readonly spark: string | undefined;
  readonly platform: "databricks" | "emr" | "dataproc" | undefined;
  /** The day on which it started, in UTC: `2026-06-01`. */
  readonly date: string | undefined;
  /** The same moment in milliseconds, which tells the earlier of two runs on one day. */
  readonly startedAt?: number;
  readonly seconds: number | undefined;
  /** The log has the application's end. */
  readonly hasEnded: boolean;
  /** The listed settings that the session started with. */
  readonly conf: ReadonlyMap<string, string>;
  /** The most tasks that its executors could run at once. */
  readonly cores: number | undefined;
  /** In the order in which they started. */
  readonly executions: readonly Execution[];
  /** What the user should know of the reading, such as that the log is cut off. They quote nothing from it. */
  readonly notes: readonly string[];
}

/** A file that is no log and no plan, or that passes a limit. The message names the cause, and quotes nothing from it. */
export class UnreadableRun extends Error {}
