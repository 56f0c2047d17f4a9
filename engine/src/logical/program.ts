import type { Origin } from "../base";
import type { WrittenSetting } from "../spark";
import type { Attribute } from "./expr";
import type { HintStrategy, Plan } from "./operators";
import type { DerivedRead, TableVersion, WriteTarget } from "./write";

/** A column that a write is partitioned or bucketed by. */
export interface WriteColumn {
  /** The code may compute it from something unknown. */
  readonly name: string | undefined;
  /** A partition transform, such as `days`. */
  readonly transform?: string;
}

/** How the code has a write lay out its files. */
export interface WriterSpec {
  readonly partitionBy: readonly WriteColumn[];
  /** The partition columns are the query's last ones, whatever their names, as in `INSERT … PARTITION`. */
  readonly byPosition?: boolean;
  readonly bucketBy?: { readonly columns: readonly WriteColumn[]; readonly count: number | undefined };
}

/** What Spark would plan: an action, or a DataFrame that nothing consumes. */
export interface Root {
  readonly plan: Plan;
  /** `explain` plans without running. `none` is the unconsumed DataFrame. */
  readonly action: "write" | "collect" | "explain" | "none";
  /** A write has this where the code gives it one. */
  readonly writer?: WriterSpec;
  /** Where a write goes, as far as the code tells. No prediction depends on this. */
  readonly target?: Pick<WriteTarget, "name" | "access" | "assumption">;
  /** The code's own settings in force here, oldest first. */
  readonly settings: readonly WrittenSetting[];
  readonly origin: Origin;
}

/** The DataFrames that are cached at some point of a script. */
export type Caches = ReadonlyMap<Plan, { readonly computed: boolean; readonly origin: Origin }>;

/**
 * An action with no join and no shuffle by keys. Its plan is only the DataFrame's own, until the analyzer's `rootOf`
 * is asked to finish it.
 */
export interface OtherAction extends Root {
  /** The columns that it reads. With an open schema it reads all of the plan's. */
  readonly columns: readonly Attribute[] | undefined;
  readonly caches: Caches;
}

/** One join hint, or one parameter of it, as written. */
export interface WrittenHint {
  readonly name: string;
  /** Absent where Spark does not know the name. */
  readonly strategy: HintStrategy | undefined;
  readonly parameter: string | undefined;
  /** It became a `Hint` operator with this origin. */
  readonly matched: boolean;
  /** The DataFrame that it gives is thrown away. */
  readonly discarded?: boolean;
  /** The names that its parameter could have matched, each with the names that it hides. */
  readonly visible: readonly { readonly name: string; readonly hides: readonly string[] }[];
  /** The origins of the joins among those names. */
  readonly joins: readonly Origin[];
  readonly origin: Origin;
}

export interface SharedVariableUse {
  readonly kind: "broadcast-of-dataframe" | "accumulator-decides";
  readonly origin: Origin;
}

/** Something that Spark's analyzer will reject. */
export interface AnalysisFailure {
  /** `one-sided-column` is a join column that one side computes and the other lacks. */
  readonly kind: "nested-generator" | "one-sided-column";
  readonly column: string;
  readonly origin: Origin;
}

/**
 * A DataFrame's read that reaches back to one input, and that a rewrite in between can break: `df["k"]`, `alias.k`,
 * `alias.*`, or a column that a projection has dropped.
 */
export interface QualifiedRead {
  /** What it is read from. A join's condition reads from both sides. */
  readonly from: readonly Plan[];
  /** The DataFrame of `df["k"]`. */
  readonly owner: Plan | undefined;
  /** The name as written, in parts. A star is `*`. */
  readonly parts: readonly string[];
}

/** Where branches of the code give different DataFrames, the plans go on from only one of them. */
export interface Branching {
  readonly taken: Plan;
  readonly others: readonly Plan[];
}

/** A script as plans, with the facts that are not plans. */
export interface Program {
  readonly roots: readonly Root[];
  /** The actions that can have no straggler. A fix must still leave their results alone. */
  readonly otherActions: readonly OtherAction[];
  readonly settings: readonly WrittenSetting[];
  readonly hints: readonly WrittenHint[];
  readonly sharedVariables: readonly SharedVariableUse[];
  readonly failures: readonly AnalysisFailure[];
  readonly qualifiedReads: readonly QualifiedRead[];
  readonly branchings: readonly Branching[];
  /**
   * The roots under a condition that cannot be told, in a loop of unknown length, or in code that nothing reaches.
   * Those with the same `branch` run together.
   */
  readonly conditionalActions: readonly { readonly origin: Origin; readonly branch: unknown }[];
  /** The DataFrames that code reads by partition, as through `rdd`, or that go to code which cannot be followed. */
  readonly escaped: readonly Plan[];
  /** Each table, path and persistent view that it writes, as it leaves them. */
  readonly written: readonly TableVersion[];
  /** The tables that it reads and that are not measured, each after those from which the script itself writes it. */
  readonly derivedReads: readonly DerivedRead[];
}
