import type { Assumption, Missing, Origin, Phrase } from "../base";
import type { RelationBytes, RowBytes, Rows, ShuffleBytes } from "../cardinality/estimate";
import type { FailedBroadcast, ObservedTasks } from "../catalog";
import type { Expr, Join, JoinType, Plan, Repartition, Root, Side } from "../logical";
import type { EquiKeys, HintFate, PlannerBytes } from "../optimizer/results";
import type { Choice, PhysicalPlan, Selection, Stage } from "../physical";
import type { KnownValue, Settings, WrittenSetting } from "../spark";

/** One value of the join's key that holds far more rows than most. */
export interface HotKey {
  /** One for each key as written, after its cast. `undefined` is a value that is not known, or a column that varies. */
  readonly values: readonly (KnownValue | undefined)[];
  readonly rows: number;
  /** Where a column varies, as a salt does: how many keys like this one there are, each with `rows`. */
  readonly variants?: number;
  /** The partition is not known unless the value is. */
  readonly partition: number | undefined;
}

/** What one partition, or one task, gets from one input. */
export interface Load {
  readonly rows: number;
  /** Of those, the rows of hot keys, whose key compresses to nothing. */
  readonly hotRows: number;
  readonly hotKeys: readonly HotKey[];
  /** The partition's load, where AQE has cut this from it. */
  readonly pieceOf?: Load;
}

/** Neighbouring partitions that each get the same load. */
export interface PartitionLoad {
  readonly count: number;
  readonly load: Load;
}

/** Partitions that are alike, so that the cost follows hot keys and not the number of partitions. */
export interface PartitionGroup {
  readonly count: number;
  /** The rows of each partition. */
  readonly rows: number;
  readonly hotKeys: readonly HotKey[];
}

export interface Shuffle {
  readonly partitions: number;
  /** Likely rows by partition id, before AQE. There is no list where rows are unknown or partitions too many. */
  partitionRows(): readonly number[] | undefined;
  readonly mappers: number | undefined;
  readonly bytes: ShuffleBytes;
}

export interface SidePrediction {
  readonly tables: readonly string[];
  /** What the code calls it: its variable, alias or CTE, or else its tables. */
  readonly label: string;
  readonly keys: readonly string[];
  readonly plannerBytes: PlannerBytes;
  /** The rows that are left after the filters that Spark adds. */
  readonly rows: Rows;
  readonly rowBytes: RowBytes;
  /** The hash table, if this whole side were broadcast. */
  readonly relationBytes: RelationBytes;
  /** The compressed rows, which a shuffle writes and a broadcast sends to the driver. */
  readonly compressedBytes: ShuffleBytes;
  readonly distinctKeys: Rows;
  /** Rows with a NULL in a key, before Spark filters them. */
  readonly nullKeys: Rows;
  /** The same for each of `keys`. */
  readonly nullsByKey: readonly Rows[];
  readonly unique: boolean | undefined;
  /** The key with most rows comes first. */
  readonly hotKeys: readonly HotKey[];
  /** How the initial plan moves it, if the strategy is known. */
  readonly moves: "shuffle" | "broadcast" | "reuses-partitioning" | "stays" | undefined;
  readonly shuffle: Shuffle | undefined;
  /** Its rows are those that a run has measured. */
  readonly isMeasured: boolean;
  /** Why a run failed to broadcast it. */
  readonly failedBroadcast: FailedBroadcast["cause"] | undefined;
}

export interface Task {
  readonly rows: Rows;
  readonly bytes: RowBytes;
  readonly sideRows: { readonly [side in Side]: number };
  readonly hotKeys: readonly HotKey[];
  /**
   * The pairs that it compares: for each of its keys, the left rows times the right rows. A semi or anti join stops at a
   * row's first match. The first task to be asked matches up the join's keys again.
   */
  readonly pairs: number | undefined;
  /** The uncompressed bytes that it writes to disk for want of memory, where the executor's memory is declared. */
  readonly spill: number | undefined;
}

/** The join's tasks before or after AQE, both sides together. */
export interface Tasks {
  readonly count: number;
  readonly largest: Task;
  readonly median: Task;
  /** The task that compares most pairs. It is the largest where those are not known. */
  readonly mostPairs: Task;
  /** The group of the largest tasks comes first. */
  readonly groups: readonly PartitionGroup[];
}

export type SplitObstacle =
  | "aqe-off"
  | "skew-join-off"
  | "join-type"
  | "under-threshold"
  | "under-factor"
  | "under-target"
  | "one-mapper"
  | "averaged-sizes"
  | "partitioning-reused-after"
  | "partitioning-reused-before"
  | "repartitioned"
  /** The model would split it, and a real run did not. */
  | "not-in-run";

/** A side whose largest partition stands out, and what AQE does about it. */
export interface Skew {
  readonly side: Side;
  /** The shuffle bytes above which AQE calls a partition skewed. */
  readonly limit: number;
  /** Into how many pieces AQE splits the largest partition. 1 is no split. */
  readonly pieces: number;
  readonly obstacle?: { readonly kind: SplitObstacle; readonly reason: Phrase; readonly origin?: Origin };
}

export interface TaskMemory {
  /** What one task gets, where the executor's memory is declared. */
  readonly available: number;
  readonly ordinaryTasksSpill: boolean;
  /** The largest build partition's hash table, for each side as if it were built. */
  readonly build: { readonly [side in Side]: { readonly bytes: RelationBytes; readonly fits: boolean | undefined } };
}

export interface JoinPrediction {
  readonly origin: Origin;
  readonly root: Root;
  readonly action: Simulation;
  readonly settings: Settings;
  /** The join in `root.plan`, which fixes rewrite. A subquery or a set operation has none. */
  readonly written: Join | undefined;
  /** The join in the optimized plan; for a `removed` one, as it was when it went. */
  readonly join: Join;
  readonly status: "planned" | "removed" | "streaming";
  readonly type: JoinType;
  readonly keys: EquiKeys;
  readonly planned: Selection;
  /** AQE's choice, where AQE is on and the choice can be told. `race` says what Spark itself leaves to timing. */
  readonly adaptive: (Choice & { readonly skewSplit: boolean; readonly race?: Phrase }) | undefined;
  readonly left: SidePrediction;
  readonly right: SidePrediction;
  readonly outputRows: Rows;
  /** The planned shuffle's partitions, where there is a shuffle and its rows are known. */
  readonly tasksBefore: Tasks | undefined;
  /** The tasks that really run: after AQE, or the stream side's own for a broadcast. */
  readonly tasksAfter: Tasks | undefined;
  readonly skew: readonly Skew[];
  readonly memory: TaskMemory | undefined;
  /** Why this strategy, and why AQE does or does not change it or split. */
  readonly reasons: readonly Phrase[];
  readonly assumptions: readonly Assumption[];
  readonly missing: readonly Missing[];
  /** Set where `tasksAfter` are those of a real run. */
  readonly observed: ObservedTasks | undefined;
  /** All that decides its tasks. What a run has shown of them holds while this stays the same. */
  circumstances(): string;
}

/** A step of the code that is no join, and that decides which rows meet in a task, or relies on it. */
export type StepKind =
  | "window"
  | "aggregate"
  | "distinct"
  | "sort"
  | "repartition"
  | "rebalance"
  | "coalesce"
  /** `applyInPandas` and its like. */
  | "map-groups"
  /** A write that is partitioned or bucketed. */
  | "write";

/** What dealt out the rows of some tasks: the step that needs their shuffle, or else their read. */
export interface StageStart {
  readonly kind: Exclude<StepKind, "coalesce" | "write"> | "join" | "limit" | "read" | "cache" | "unknown";
  readonly origin: Origin;
  /** What the rows are hashed or sorted by, in the order of a hot key's values. */
  readonly keys: readonly Expr[];
}

export interface StageTask {
  /** The rows that it reads from files and shuffles, after AQE. A broadcast is not counted. */
  readonly rows: Rows;
  /** The rows that it has to hold. They are more than `rows` where each row read is a list that a mapper has collected. */
  readonly heldRows: Rows;
  readonly bytes: RowBytes;
  /** The key with most rows comes first. */
  readonly hotKeys: readonly HotKey[];
  /** Under a union, the tasks of one stage have different starts. */
  readonly start: StageStart;
  /** The uncompressed bytes that it writes to disk for want of memory, where the executor's memory is declared. */
  readonly spill: number | undefined;
}

/** The tasks that really run. They are ordered by the rows that they hold. */
export interface StageTasks {
  readonly count: number;
  readonly largest: StageTask;
  readonly median: StageTask;
  /** The task that reads most rows. It is `largest`, unless the stage collects lists. */
  readonly longestRead: StageTask;
  /** The group of the largest tasks comes first. */
  readonly groups: readonly PartitionGroup[];
}

/** All that depends on the data is worked out when it is first read. */
export interface StagePrediction extends Stage {
  /** The start of its first input. */
  readonly start: StageStart;
  /** The `coalesce` that cuts down its tasks, for everything in the stage. */
  readonly coalescedBy: Repartition | undefined;
  /** The tasks that this `coalesce` merges. */
  readonly uncoalesced: StageTasks | undefined;
  /** A limit ends it as soon as it has enough rows, so a task may read less than it is given, or not run. */
  readonly stopsEarly: boolean;
  readonly tasks: StageTasks | undefined;
  /** What all its tasks read together. That may be known where their shares are not. */
  readonly rows: Rows;
  /** What AQE and the partial steps before its shuffle do to it. */
  readonly reasons: readonly Phrase[];
  readonly assumptions: readonly Assumption[];
  /** What `tasks` waits on. */
  readonly missing: readonly Missing[];
  /** Set where `tasks` are those of a real run. */
  readonly observed: ObservedTasks | undefined;
  /** All that decides its tasks. What a run has shown of them holds while this stays the same. */
  circumstances(): string;
}

export interface StepPrediction {
  readonly kind: StepKind;
  readonly origin: Origin;
  readonly action: Simulation;
  /** Its operator in the final plan. That has the optimized logical one. */
  readonly operator: PhysicalPlan;
  /** The rows that agree in these must be in one task. A sort orders by them, and a write makes folders of them. */
  readonly keys: readonly Expr[];
  /** It has a shuffle of its own. Otherwise it runs in the tasks of an earlier step. */
  readonly shuffles: boolean;
  /** The rows of its largest key, where it needs all of a key's rows in one task, as a window does. */
  readonly largestGroup: number | undefined;
  /** The bytes of that key, where they have to be in memory all at once, as for `collect_list` and `applyInPandas`. */
  readonly unspilledBytes: number | undefined;
  /** The stage that it runs in. For a `repartition`, that is the one which reads its shuffle. */
  readonly stage: StagePrediction;
}

/** What Spark would do at one action. */
export interface Simulation {
  readonly root: Root;
  readonly settings: Settings;
  /** The plan that the optimizer leaves, under its `Write` if it has one. */
  readonly optimized: Plan;
  /** The plan that Spark makes before the run, as `explain()` shows it. */
  readonly physical: PhysicalPlan;
  /** The plan as AQE leaves it. */
  readonly finalPlan: PhysicalPlan;
  /** The stages of the final plan, each after those that it reads. They are computed when first read. */
  readonly stages: readonly StagePrediction[];
  /** The stage whose task holds most rows, of those whose tasks are known. */
  readonly worstStage: StagePrediction | undefined;
  /** Each comes after those that it reads. A `DISTINCT` aggregate is two steps with one origin. */
  readonly steps: readonly StepPrediction[];
  /** Each join comes after those that it reads. Removed joins come last. */
  readonly joins: readonly JoinPrediction[];
  readonly hints: readonly HintFate[];
  /** The stage that a join runs in. One that is removed, or whose result is cached already, has none. */
  stageOf(join: JoinPrediction): StagePrediction | undefined;
  /** The action with these settings added. It is quick for skew settings, and the same object where they change nothing. */
  under(added: readonly WrittenSetting[]): Simulation;
}
