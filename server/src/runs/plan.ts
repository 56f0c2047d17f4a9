// A plan that Spark has printed, cut down to names and numbers. It holds no text of the plan.
import type { JoinType, Side } from "@joinlens/engine/logical";
import type { Strategy } from "@joinlens/engine/physical";

export interface RunColumn {
  /** Absent where Spark may have made the name from an expression or a value, since that can hold a literal. */
  readonly name: string | undefined;
  /**
   * Of a key with no `name`, whose definition the plan does not print. It is most likely a name, but may be a literal
   * that had no alias. So it is only compared with the code's names, and never shown or stored.
   */
  readonly doubtfulName?: string;
  /** The number after `#`. AQE keeps it. It is negative for a scan's column that the plan gives only by name. */
  readonly id: number;
}

/** What is kept of an expression. A bare column has no functions. */
export interface RunExpr {
  /** Each once, in the order of the text. */
  readonly columns: readonly RunColumn[];
  /**
   * Each once, outermost first, and only those that Spark itself has: `cast`, `coalesce`, `isnotnull`, `=`, `>`, `or`,
   * `in`, `not`, `case`, `distinct`, `getfield`, `subquery`. Any other is `unknown`. An aggregate's has no `partial_`.
   */
  readonly functions: readonly string[];
}

export interface DefinedColumn {
  readonly column: RunColumn;
  readonly expr: RunExpr;
}

export interface RunTable {
  /** As a config's key: a catalog name, a JDBC table or a path, with no credential, query or partition value. */
  readonly name: string;
  readonly access: "catalog" | "path" | "jdbc";
  /** In lower case. */
  readonly format: string | undefined;
  /** The folder of a catalog's table. */
  readonly location?: string;
  /**
   * `name` may not be the code's spelling: it is the first of several paths, it has lost partition folders, or it has
   * `*` for a folder that was cut short or is withheld.
   */
  readonly isInexact?: boolean;
  /** The scan read only a part of it: one partition's folder, or the files that Delta chose for a batch or a `MERGE`. */
  readonly isPart?: boolean;
}

export interface ScannedColumn extends RunColumn {
  /** In Spark's DDL. A partition column has none, as it is not in the files. */
  readonly type: string | undefined;
  readonly isPartition: boolean;
}

/** The totals of Spark's SQL metrics, and the figures that a pasted plan prints. What was not recorded is absent. */
export interface OperatorMetrics {
  readonly outputRows?: number;
  readonly filesRead?: number;
  readonly fileBytes?: number;
  readonly partitionsRead?: number;
  readonly shuffledRows?: number;
  /** Of a shuffle, its rows in memory. Of a broadcast, its hash table. */
  readonly dataBytes?: number;
  /** Compressed. */
  readonly shuffleBytes?: number;
  readonly spillBytes?: number;
  readonly skewedPartitions?: number;
  readonly skewedSplits?: number;
  /** What Spark's planner believed, which only the `cost` mode prints. */
  readonly plannerBytes?: number;
}

interface Operator<Kind extends string> {
  readonly kind: Kind;
  /** Spark's or the vendor's name for it, if that is listed: `SortMergeJoin`, `PhotonGroupingAgg`, or else `Unknown`. */
  readonly name: string;
  readonly children: readonly RunOperator[];
  /** The plans of the subqueries in its expressions. */
  readonly subqueries: readonly RunOperator[];
  readonly metrics: OperatorMetrics;
}

export interface ScanOperator extends Operator<"scan"> {
  /** Local data, a range and an RDD have none. */
  readonly table: RunTable | undefined;
  readonly source: "table" | "local" | "range" | "rdd" | "unknown";
  /** Only those that are read. */
  readonly columns: readonly ScannedColumn[];
  /** All the table's columns in order, which only the `extended` and `cost` modes print. */
  readonly allColumns?: readonly string[];
  /**
   * Each list is the operands of an `AND`. Dynamic pruning is a partition filter with `dynamicpruningexpression`.
   * A filter that cannot be read is `unknown`, perhaps with no column.
   */
  readonly partitionFilters: readonly RunExpr[];
  readonly dataFilters: readonly RunExpr[];
  /** Set where the scan uses the table's buckets. */
  readonly buckets?: number;
}

export interface JoinOperator extends Operator<"join"> {
  readonly strategy: Strategy;
  readonly type: JoinType;
  readonly buildSide: Side | undefined;
  /** Equally many on each side. A hash or merge join has none where a literal in them leaves them in doubt. */
  readonly keys: Readonly<Record<Side, readonly RunExpr[]>>;
  /** The operands of the `AND` that is left once the keys are taken out. */
  readonly condition: readonly RunExpr[];
  readonly skewSplit: boolean;
}

export interface ExchangeOperator extends Operator<"exchange"> {
  readonly partitioning: "hash" | "range" | "round-robin" | "single" | "unknown";
  readonly keys: readonly RunExpr[];
  readonly partitions: number | undefined;
  readonly cause: "requirement" | "repartition" | "rebalance";
}

/** A plan is a DAG: an exchange, a subquery or a cache that Spark reuses is one object with several readers. */
export type RunOperator =
  | ScanOperator
  | JoinOperator
  | ExchangeOperator
  /** Also Photon's exchange to the executors. */
  | Operator<"broadcast">
  | (Operator<"shuffle-read"> & { readonly coalesced: boolean; readonly skewed: boolean; readonly local: boolean })
  /** `columns` is its whole output, as far as the plan prints it. */
  | (Operator<"project"> & { readonly columns: readonly DefinedColumn[] })
  | (Operator<"filter"> & { readonly condition: readonly RunExpr[] })
  | (Operator<"aggregate"> & {
      readonly keys: readonly RunExpr[];
      readonly functions: readonly RunExpr[];
      /** An aggregate with no function does not say. */
      readonly isPartial: boolean | undefined;
      /** Its output, which an event log and the simple mode do not print. */
      readonly columns?: readonly DefinedColumn[];
    })
  | (Operator<"window"> & {
      readonly keys: readonly RunExpr[];
      readonly orderBy: readonly RunExpr[];
      readonly columns: readonly DefinedColumn[];
    })
  | (Operator<"sort"> & { readonly keys: readonly RunExpr[]; readonly global: boolean })
  /** `applyInPandas` and its like. */
  | (Operator<"map-groups"> & { readonly keys: readonly RunExpr[] })
  | (Operator<"coalesce"> & { readonly partitions: number | undefined })
  | (Operator<"write"> & { readonly table: RunTable | undefined; readonly partitionBy: readonly RunColumn[] })
  /** Reads a cache. The plan that fills it is its child. */
  | (Operator<"cache"> & { readonly columns: readonly RunColumn[] })
  /** Reads an exchange that ran for another part of the plan. `columns` are its own ids for that exchange's output. */
  | (Operator<"reuse"> & { readonly columns: readonly RunColumn[] })
  | Operator<"union" | "limit" | "generate" | "expand" | "sample" | "python">
  /** AQE has found that its rows are none. What lies beneath it may not have run. */
  | Operator<"empty">
  /** Changes no row: `WholeStageCodegen`, `InputAdapter`, a query stage, `ColumnarToRow` and their like. */
  | Operator<"wrapper">
  | Operator<"other">;

export interface RunPlan {
  /** Each once and after its inputs, so that nothing needs deep recursion, not even a copy to another process. */
  readonly operators: readonly RunOperator[];
  readonly root: RunOperator;
}
