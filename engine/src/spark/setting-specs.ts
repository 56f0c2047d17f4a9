import {
  bytes,
  count,
  flag,
  longNumber,
  memory,
  ratio,
  seconds,
  type ValueKind,
  wholeNumber,
  word,
} from "./setting-values";

export interface SettingDetails {
  /** Read only when Spark starts. */
  readonly startup?: boolean;
}

export interface SettingSpec<Value = unknown, Default extends string | undefined = string | undefined>
  extends SettingDetails {
  readonly kind: ValueKind<Value>;
  /** Absent where Spark has none, or where its default says nothing of a real cluster, as for memory. */
  readonly default: Default;
  readonly summary: string;
}

const MAX_LONG = String(2n ** 63n - 1n);

const setting = <Value, Default extends string | undefined>(
  kind: ValueKind<Value>,
  initial: Default,
  summary: string,
  details: SettingDetails = {},
): SettingSpec<Value, Default> => ({ kind, default: initial, summary, ...details });

/** The settings that bear on joins, each with its default in the oldest version that has it. Profiles hold the rest. */
export const SETTING_SPECS = {
  "spark.sql.autoBroadcastJoinThreshold": setting(
    bytes,
    "10MB",
    "The largest side that Spark broadcasts unasked. -1 turns that off.",
  ),
  "spark.sql.shuffle.partitions": setting(count, "200", "The number of partitions of a shuffle."),
  "spark.sql.join.preferSortMergeJoin": setting(
    flag,
    "true",
    "When false, Spark may choose a shuffled hash join unasked.",
  ),
  "spark.sql.shuffledHashJoinFactor": setting(
    count,
    "3",
    "How many times smaller a side must be for an unasked shuffled hash join.",
  ),
  "spark.sql.broadcastTimeout": setting(
    seconds,
    "300",
    "How long a broadcast may take with AQE off, computing its side included.",
  ),
  "spark.sql.maxBroadcastTableSize": setting(bytes, "8GB", "The hash table size at which a broadcast fails."),
  "spark.sql.defaultSizeInBytes": setting(
    bytes,
    MAX_LONG,
    "The size that the planner gives a table whose size it does not know.",
  ),
  "spark.sql.sources.fileCompressionFactor": setting(ratio, "1.0", "What the planner multiplies file sizes by."),
  "spark.sql.cbo.enabled": setting(flag, "false", "The cost-based optimizer, which JoinLens does not model."),
  "spark.sql.cbo.joinReorder.enabled": setting(flag, "false", "Lets the cost-based optimizer reorder joins."),
  "spark.sql.statistics.fallBackToHdfs": setting(
    flag,
    "false",
    "Takes the size of an unpartitioned Hive table from its files.",
  ),
  "spark.sql.crossJoin.enabled": setting(
    flag,
    "true",
    "Allows a cartesian product that is not written as a cross join.",
  ),
  "spark.sql.optimizeNullAwareAntiJoin": setting(flag, "true", "Plans a one-column NOT IN as a broadcast hash join."),
  "spark.sql.optimizer.disableHints": setting(flag, "false", "Makes Spark ignore every hint."),
  "spark.sql.caseSensitive": setting(flag, "false", "Whether the letter case of names counts."),
  "spark.sql.ansi.enabled": setting(
    flag,
    "false",
    "Stricter casts, which also change how keys of different types are compared.",
  ),
  "spark.sql.session.timeZone": setting(word, undefined, "The zone in which dates and timestamps are compared."),
  "spark.sql.constraintPropagation.enabled": setting(
    flag,
    "true",
    "Lets Spark infer filters, such as IS NOT NULL on join keys.",
  ),
  "spark.sql.requireAllClusterKeysForCoPartition": setting(
    flag,
    "true",
    "Skips a join's shuffle only if the side is partitioned on all its keys.",
  ),
  "spark.sql.maxSinglePartitionBytes": setting(
    bytes,
    MAX_LONG,
    "The largest single partition that is joined without a shuffle.",
  ),
  "spark.sql.unionOutputPartitioning": setting(
    flag,
    "true",
    "Lets a union keep the partitioning that its inputs share.",
  ),
  "spark.sql.sources.bucketing.enabled": setting(
    flag,
    "true",
    "Lets a join use a table's buckets in place of a shuffle.",
  ),
  "spark.sql.bucketing.coalesceBucketsInJoin.enabled": setting(
    flag,
    "false",
    "Merges buckets so that tables with different counts join without a shuffle.",
  ),
  "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": setting(
    flag,
    "true",
    "Lets AQE change the partitions of a cached plan.",
  ),
  "spark.sql.files.maxPartitionBytes": setting(bytes, "128MB", "The most file bytes that one task reads."),
  "spark.sql.files.maxRecordsPerFile": setting(
    longNumber,
    "0",
    "The most rows that one written file holds. 0 is no limit.",
  ),
  "spark.sql.files.openCostInBytes": setting(
    bytes,
    "4MB",
    "What opening a file counts as when files are packed into tasks.",
  ),
  "spark.sql.execution.arrow.pyspark.enabled": setting(
    flag,
    "false",
    "Converts pandas frames with Arrow, which also gives Spark their size.",
  ),
  "spark.sql.execution.arrow.localRelationThreshold": setting(
    bytes,
    "48MB",
    "The largest pandas frame whose size Spark keeps with Arrow on.",
  ),
  "spark.sql.optimizer.dynamicPartitionPruning.enabled": setting(
    flag,
    "true",
    "Skips the partitions of a table that the other side's keys rule out.",
  ),
  "spark.sql.optimizer.runtime.bloomFilter.enabled": setting(
    flag,
    "true",
    "Filters a large side by the keys of a small, filtered one.",
  ),
  "spark.sql.optimizer.runtime.bloomFilter.creationSideThreshold": setting(
    bytes,
    "10MB",
    "The largest side that a Bloom filter is built from.",
  ),
  "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold": setting(
    bytes,
    "10GB",
    "The smallest scan that a Bloom filter is applied to.",
  ),
  "spark.sql.adaptive.enabled": setting(
    flag,
    "true",
    "Adaptive query execution, which plans again after each shuffle.",
  ),
  "spark.sql.adaptive.autoBroadcastJoinThreshold": setting(
    bytes,
    undefined,
    "The largest shuffled side that AQE turns into a broadcast. Unset, it is the planner's threshold.",
  ),
  "spark.sql.adaptive.nonEmptyPartitionRatioForBroadcastJoin": setting(
    ratio,
    "0.2",
    "AQE broadcasts no side with a smaller share of filled partitions.",
  ),
  "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold": setting(
    bytes,
    "0",
    "AQE switches to a shuffled hash join when no build partition is larger.",
  ),
  "spark.sql.adaptive.localShuffleReader.enabled": setting(
    flag,
    "true",
    "After a switch to a broadcast, reads the other side mapper by mapper.",
  ),
  "spark.sql.adaptive.advisoryPartitionSizeInBytes": setting(
    bytes,
    "64MB",
    "The size that AQE aims for when it merges or splits partitions.",
  ),
  "spark.sql.adaptive.skewJoin.enabled": setting(flag, "true", "Lets AQE split a join's skewed partitions."),
  "spark.sql.adaptive.skewJoin.skewedPartitionFactor": setting(
    ratio,
    "5.0",
    "How many times the median a partition must be to count as skewed.",
  ),
  "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": setting(
    bytes,
    "256MB",
    "How large a partition must be to count as skewed.",
  ),
  "spark.sql.adaptive.forceOptimizeSkewedJoin": setting(
    flag,
    "false",
    "Splits skewed partitions even where that costs another shuffle.",
  ),
  "spark.sql.adaptive.optimizeSkewsInRebalancePartitions.enabled": setting(
    flag,
    "true",
    "Lets AQE split a rebalance's partitions that are over the advisory size.",
  ),
  "spark.sql.optimizer.windowGroupLimitThreshold": setting(
    wholeNumber,
    "1000",
    "A filter on a rank up to this is also applied before the window's shuffle. -1 turns that off.",
  ),
  "spark.sql.adaptive.coalescePartitions.enabled": setting(
    flag,
    "true",
    "Lets AQE merge small neighbouring partitions.",
  ),
  "spark.sql.adaptive.coalescePartitions.parallelismFirst": setting(
    flag,
    "true",
    "Merges less, so that every core has a partition.",
  ),
  "spark.sql.adaptive.coalescePartitions.minPartitionSize": setting(
    bytes,
    "1MB",
    "The smallest partition that merging aims for.",
  ),
  "spark.sql.adaptive.coalescePartitions.initialPartitionNum": setting(
    count,
    undefined,
    "With AQE on, the number of shuffle partitions before merging.",
  ),
  "spark.default.parallelism": setting(count, undefined, "The number of tasks that the cluster runs at once.", {
    startup: true,
  }),
  "spark.driver.memory": setting(memory, undefined, "The driver's heap, which holds a broadcast while it is built.", {
    startup: true,
  }),
  "spark.driver.maxResultSize": setting(
    bytes,
    "1GB",
    "The most compressed bytes that the driver collects, for a broadcast too. 0 is no limit.",
    { startup: true },
  ),
  "spark.executor.memory": setting(memory, undefined, "An executor's heap.", { startup: true }),
  "spark.executor.cores": setting(count, undefined, "The cores of an executor, whose tasks share its memory.", {
    startup: true,
  }),
  "spark.executor.instances": setting(count, undefined, "The number of executors.", { startup: true }),
  "spark.task.cpus": setting(count, "1", "The cores that one task takes.", { startup: true }),
  "spark.memory.fraction": setting(ratio, "0.6", "The share of the heap for execution and cached data.", {
    startup: true,
  }),
  "spark.memory.storageFraction": setting(
    ratio,
    "0.5",
    "The share of that memory from which cached data is not evicted.",
    { startup: true },
  ),
  "spark.shuffle.compress": setting(flag, "true", "Compresses shuffle files.", { startup: true }),
  "spark.shuffle.minNumPartitionsToHighlyCompress": setting(
    count,
    "2000",
    "With more partitions than this, AQE sees only average block sizes.",
    { startup: true },
  ),
  "spark.shuffle.accurateBlockThreshold": setting(bytes, "100MB", "Blocks of this size are never averaged.", {
    startup: true,
  }),
  "spark.shuffle.accurateBlockSkewedFactor": setting(
    ratio,
    "-1",
    "Blocks this many times the median are never averaged. -1 turns that off.",
    { startup: true },
  ),
};

export type SettingKey = keyof typeof SETTING_SPECS;

export type SettingValue<Key extends SettingKey> =
  (typeof SETTING_SPECS)[Key] extends SettingSpec<infer Value, infer Default>
    ? Default extends string
      ? Value
      : Value | undefined
    : never;

export const isSettingKey = (key: string): key is SettingKey => Object.hasOwn(SETTING_SPECS, key);
