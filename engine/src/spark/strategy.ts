/** The ways in which Spark can run a join, under the names of its operators. */
export type Strategy =
  "BroadcastHashJoin" | "ShuffledHashJoin" | "SortMergeJoin" | "BroadcastNestedLoopJoin" | "CartesianProduct";
