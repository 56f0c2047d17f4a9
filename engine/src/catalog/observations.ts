// What a real run has measured of one action, as plain data. It comes in two kinds. Rows and reads describe the data, so
// they hold under any fix that keeps it. Strategies and tasks describe one way to run, so each names the circumstances
// under which it was seen, and the model takes over once those have changed. None of it makes a fix legal.
import type { Origin } from "../base";
import type { Attribute, Side } from "../logical";
import type { Strategy } from "../spark";

/** A key that filled a task. A run tells its rows, and never its value. */
export interface ObservedHotKey {
  /** The same on both sides of a join, where they are hot in the same task. */
  readonly label: string;
  readonly rows: number;
  readonly isNull: boolean;
}

/** How rows fell on the keys of a shuffle. */
export interface ObservedSpread {
  /** Largest first. An empty list says that the tasks were even. */
  readonly hot: readonly ObservedHotKey[];
  /** No other key has more rows than this. */
  readonly ceiling: number;
  /** The compressed bytes of a row of the hottest key. */
  readonly hotRowBytes?: number;
}

export interface ObservedKeys {
  /** Those that the keys are computed from. */
  readonly columns: readonly Attribute[];
  /** The number of the other values that would give the join its output. */
  readonly distinct?: number;
  /** Absent where the rows were not shuffled by these keys. */
  readonly spread?: ObservedSpread;
}

/** The rows of each operator that has this `RowSource`. */
export interface ObservedRows {
  readonly source: string;
  readonly tests: readonly string[];
  readonly rows: number;
  /** The tasks that gave them. */
  readonly tasks?: number;
  /** What one row of these columns took in a shuffle, on average. */
  readonly width?: { readonly columns: readonly Attribute[]; readonly bytes: number; readonly compressed?: number };
  readonly keys?: ObservedKeys;
}

/** What a scan read, under a filter with these tests. */
export interface ObservedRead {
  readonly origin: Origin;
  readonly tests: readonly string[];
  readonly rows: number;
  readonly tasks: number;
  readonly largestRows: number;
}

export interface ObservedChoice {
  readonly strategy: Strategy;
  readonly buildSide: Side | undefined;
}

/** What Spark's planner picked for a join. */
export interface ObservedPlanning {
  readonly origin: Origin;
  /** As `planningCircumstances` gives them. */
  readonly circumstances: string;
  /** The `rowsKey` of each side, which tells apart the copies of one join. */
  readonly sides: readonly string[];
  readonly choice: ObservedChoice;
}

export interface ObservedTasks {
  /** Tasks that are alike, the largest first, with the rows that each gets from each input. */
  readonly groups: readonly { readonly count: number; readonly rows: readonly number[] }[];
  /**
   * Whether the largest task straggles goes by its size, with three exceptions. A `slow` one took many times as long as
   * the median, and counts at any size. A `merged` one is only as large as AQE meant it to be. An `inherited` one is that
   * of an earlier operator in the stage, and the log does not count what reached this one.
   */
  readonly largest: "by-size" | "slow" | "merged" | "inherited";
  /** Some task took many times as long as the median, whatever its rows. */
  readonly isUneven: boolean;
  /** The median task wrote to disk. */
  readonly spilled: boolean;
  /** The log counts no rows that a task holds, so they are dealt out by the tasks' bytes. */
  readonly isByBytes?: boolean;
  /** Where the largest task had no end, its rows are what the others left of the shuffle. */
  readonly end: "finished" | "failed" | "unfinished";
}

/** How a join ran in the end. */
export interface ObservedJoin {
  /** Those of its `JoinPrediction`. */
  readonly circumstances: string;
  readonly choice: ObservedChoice;
  /** The pieces into which AQE cut each side's skewed partitions. 1 is no split. */
  readonly pieces: { readonly [side in Side]: number };
  /** The inputs are the sides that are not broadcast, left first. */
  readonly tasks?: ObservedTasks;
  /** The hash table of the side that was broadcast. */
  readonly broadcastBytes?: number;
}

export interface ObservedStage {
  /** Those of its `StagePrediction`. */
  readonly circumstances: string;
  /** They have one input, which counts the rows that a task holds. */
  readonly tasks: ObservedTasks;
}

export interface FailedBroadcast {
  /** As `broadcastCircumstances` gives them. */
  readonly circumstances: string;
  readonly cause: "table-size" | "memory" | "timeout" | "result-size";
}

export interface Observations {
  /** The run's values of the settings that the code does not show. */
  readonly conf: readonly (readonly [key: string, value: string])[];
  readonly rows: readonly ObservedRows[];
  readonly reads: readonly ObservedRead[];
  readonly plannings: readonly ObservedPlanning[];
  readonly joins: readonly ObservedJoin[];
  readonly stages: readonly ObservedStage[];
  readonly failedBroadcasts: readonly FailedBroadcast[];
}
