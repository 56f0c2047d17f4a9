import type { Missing, Origin, Phrase } from "../base";
import type { Field } from "../spark";
import type { Attribute, Call, Expr, NamedExpression, WindowFrame } from "./expr";

export type Side = "left" | "right";
export const SIDES: readonly Side[] = ["left", "right"];
export const otherSide = (side: Side): Side => (side === "left" ? "right" : "left");

export type JoinType =
  "inner" | "cross" | "left_outer" | "right_outer" | "full_outer" | "left_semi" | "left_anti" | "existence";

export type HintStrategy = "broadcast" | "merge" | "shuffle_hash" | "shuffle_replicate_nl";
export type TableAccess = "catalog" | "path" | "jdbc";

interface Operator<Kind extends string> {
  readonly kind: Kind;
  readonly origin: Origin;
}

interface Unary<Kind extends string> extends Operator<Kind> {
  readonly child: Plan;
}

export interface Scan extends Operator<"scan"> {
  /** Its key in the catalog, or its name as the code spells it where the catalog has none. */
  readonly table: string;
  readonly access: TableAccess;
  /** What the code reads it as. */
  readonly format: string | undefined;
  readonly streaming: boolean;
  /** Every column, by the catalog's names. An open schema has one of type `rest` among them. */
  readonly columns: readonly Attribute[];
  /** Set where the name was matched to the catalog by a guess. */
  readonly assumption: Phrase | undefined;
  /** How the code reads it, so that it can be read again to be measured or split. No prediction depends on this. */
  readonly reader?: {
    readonly name: string;
    readonly format?: string;
    readonly options: Readonly<Record<string, string>> | undefined;
    readonly schema: readonly Field[] | undefined;
    /** The code logs in through the name or the options. Those parts are left out. */
    readonly hadCredentials: boolean;
  };
}

export interface LocalData extends Operator<"local"> {
  readonly columns: readonly Attribute[];
  readonly rowCount: number | undefined;
  /** The rows themselves, where the code spells them out. */
  readonly rows: readonly (readonly Expr[])[] | undefined;
  /** Spark knows the size of `VALUES`, of pandas only with Arrow on, and never of a Python list or an RDD. */
  readonly source: "values" | "pandas" | "python";
  /** Ids of the columns that the optimizer has computed, and that Spark lets be NULL whatever they hold. */
  readonly nullable?: ReadonlySet<number>;
}

export interface Range extends Operator<"range"> {
  readonly column: Attribute;
  readonly bounds: { readonly start: bigint; readonly end: bigint; readonly step: bigint } | undefined;
  readonly partitions: number | undefined;
}

/** What a `SELECT` with no `FROM` reads. */
export type OneRow = Operator<"one-row">;

/** A DataFrame that comes from outside (no children), or a step that is not modelled. It reads all its children's columns. */
export interface Opaque extends Operator<"opaque"> {
  /** The variable or the method. */
  readonly label: string;
  /** The function that made it, where the user may declare that it keeps its input's rows. */
  readonly helper?: string;
  /** For one from outside: the variable that can name its table. */
  readonly fullName?: string;
  /** It stands in for an argument of a function that nothing called. */
  readonly isParameter?: boolean;
  readonly children: readonly Plan[];
  readonly columns: readonly Attribute[];
  /** Spark gives it its child's planner bytes, as for `mapInPandas`. */
  readonly keepsPlannerBytes: boolean;
  /** For `applyInPandas` and its like: the columns of each child by which its rows are brought together. */
  readonly groupBy?: readonly (readonly Attribute[])[];
}

/** What would tell the rows of a DataFrame that comes from outside, or of a step that is not modelled. */
export function opaqueGap({ children, label, helper, fullName, origin }: Opaque): Missing {
  if (children.length === 0) return { kind: "binding", variable: label, fullName, origin };
  return helper === undefined ? { kind: "code", what: label, origin } : { kind: "helper", name: helper, origin };
}

export interface Project extends Unary<"project"> {
  readonly columns: readonly NamedExpression[];
  /** Set by the optimizer on one that Spark's plan has too, although it may only give new ids or names. */
  readonly inSparkPlan?: boolean;
}

export interface Filter extends Unary<"filter"> {
  readonly condition: Expr;
  /** Set by the optimizer on a filter that it infers after the operators above have drawn their conclusions. */
  readonly addsNoConstraints?: boolean;
}

export interface Aggregate extends Unary<"aggregate"> {
  readonly groupBy: readonly Expr[];
  /** For rollups and cubes: each set, as indices into `groupBy`. The optimizer replaces them by an `Expand`. */
  readonly groupingSets: readonly (readonly number[])[] | undefined;
  readonly columns: readonly NamedExpression[];
  /** Set by the optimizer on the lower of the two aggregates that run several `DISTINCT` functions. */
  readonly preAggregates?: boolean;
}

/** `distinct` (all columns are keys) and `dropDuplicates`. */
export interface Distinct extends Unary<"distinct"> {
  readonly keys: readonly Attribute[];
  /** The code lists the keys, so a row may have other columns, which are those of any of its duplicates. */
  readonly bySubset?: boolean;
}

export interface WindowColumn extends NamedExpression {
  /** Absent where the code gives none. That is the whole partition, or with an order the range up to the current row. */
  readonly frame?: WindowFrame;
}

/** How a window stands in the source, for the fix that rewrites it. */
export interface WrittenWindow {
  /** The `SELECT`, or the DataFrame's method, that computes it. */
  readonly select: Origin;
  /** The columns which that reads from. */
  readonly input: readonly VisibleColumn[];
  /** Where each of its functions is called. */
  readonly calls: readonly Origin[];
  /** Spark names a column of the result after the text of a window. */
  readonly lacksAlias: boolean;
}

export interface Window extends Unary<"window"> {
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly Expr[];
  /** Added after the child's columns. */
  readonly added: readonly WindowColumn[];
  /** Absent on the windows that the optimizer makes. */
  readonly written?: WrittenWindow;
  /** Set by the optimizer under a filter on a rank: each task keeps only this many first rows of each partition. */
  readonly groupLimit?: number;
}

export interface Generate extends Unary<"generate"> {
  /** `explode`, `posexplode`, `inline`, `stack` and the like, without `_outer`. */
  readonly generator: Call;
  readonly outer: boolean;
  /** Added after the child's columns. */
  readonly added: readonly Attribute[];
  /** Ids of the child's columns that only the generator reads. The optimizer leaves them out of the output. */
  readonly unrequired?: ReadonlySet<number>;
}

/** Repeats each row once for each projection. Only the optimizer makes it. */
export interface Expand extends Unary<"expand"> {
  readonly projections: readonly (readonly Expr[])[];
  /** They line up with each projection. A column that every projection passes on keeps its id. */
  readonly columns: readonly Attribute[];
}

/** Sends the rows to a Python worker, which adds the results of UDFs. Only the optimizer makes it. */
export interface EvalPython extends Unary<"eval-python"> {
  /** Added after the child's columns. */
  readonly added: readonly NamedExpression[];
}

export interface Limit extends Unary<"limit"> {
  /** Absent for a bare `OFFSET`. */
  readonly count: number | "unknown" | undefined;
  readonly offset: number;
  /** Set by the optimizer where Spark applies it to each partition only, and so takes no size from it. */
  readonly local?: boolean;
}

export interface Sort extends Unary<"sort"> {
  readonly by: readonly Expr[];
  readonly global: boolean;
}

export interface Repartition extends Unary<"repartition"> {
  readonly how: "hash" | "round-robin" | "range" | "coalesce" | "rebalance";
  readonly count: number | "unknown" | undefined;
  readonly by: readonly Expr[];
  /** Added by the optimizer over a CTE that is computed once for all its uses. */
  readonly sharesCte?: boolean;
}

export interface Sample extends Unary<"sample"> {
  readonly fraction: number | undefined;
}

/** A name that a hint can match. `cte` also marks the edge that a hint cannot cross from inside. */
export interface Alias extends Unary<"alias"> {
  readonly name: readonly string[];
  readonly of: "table" | "view" | "sql-view" | "cte" | "alias";
}

/** Of several on one side, the outermost wins. */
export interface Hint extends Unary<"hint"> {
  /** Absent where Spark does not know the name. Such a hint does nothing, but shows which join it was meant for. */
  readonly strategy: HintStrategy | undefined;
}

export interface Cache extends Unary<"cache"> {
  readonly how: "cache" | "checkpoint";
  /** An earlier action has filled it. */
  readonly computed: boolean;
  /** A checkpoint that is filled at once, so that no later query computes its child. */
  readonly eager?: boolean;
}

/** Saves its child's rows. It stands only at the top of an optimized plan: see `withWrite`. */
export interface Write extends Unary<"write"> {
  /** Each value of these gets a folder of its own. */
  readonly partitionBy: readonly Expr[];
  readonly bucketBy: { readonly keys: readonly Expr[]; readonly count: number | undefined } | undefined;
}

/** Columns line up by position with each child's output. */
export interface Union extends Operator<"union"> {
  readonly children: readonly Plan[];
  readonly columns: readonly Attribute[];
}

/** The sides' outputs line up by position, and the left one is the result's. */
export interface SetOperation extends Operator<"set-operation"> {
  readonly operation: "intersect" | "except";
  readonly all: boolean;
  readonly left: Plan;
  readonly right: Plan;
}

/** A column as the code can name it. */
export interface VisibleColumn {
  readonly name: string;
  /** The alias, or the table's name in parts. Empty for a computed column. */
  readonly qualifier: readonly string[];
  readonly attribute: Attribute;
}

/** How a join stands in the source, for the fixes that rewrite it. */
export interface WrittenJoin {
  /** In a `lateral` join the right side reads columns of the left. */
  readonly form: "join" | "comma" | "lateral" | "merge";
  readonly type: JoinType;
  /** `how=` cannot be told from the code. `type` is then a stand-in, on which nothing may be predicted or fixed. */
  readonly typeUnknown?: boolean;
  /** It is written in SQL, and not as a DataFrame's method. */
  readonly inSql?: boolean;
  /** The names of `USING` or `on=[...]`. The join then stands under a projection that puts them first. */
  readonly using: readonly string[] | undefined;
  readonly left: readonly VisibleColumn[];
  readonly right: readonly VisibleColumn[];
}

export interface JoinHint {
  readonly strategy: HintStrategy;
  readonly origin: Origin;
}

export interface Join extends Operator<"join"> {
  readonly type: JoinType;
  readonly left: Plan;
  readonly right: Plan;
  readonly condition: Expr | undefined;
  /** Absent on the joins that the optimizer makes from subqueries and set operations. */
  readonly written?: WrittenJoin;
  /** What the code calls each side, where it has a name. A rule that gives the join other rows drops that side's. */
  readonly names?: { readonly [side in Side]?: string };
  /** The column that an existence join adds. */
  readonly exists?: Attribute;
  /** The hints that reached it. The optimizer sets these as it removes the `Hint` operators. */
  readonly hints?: { readonly [side in Side]?: JoinHint };
  /** The target of a `MERGE` that checks for double matches, which is neither broadcast nor replicated. */
  readonly neverCopied?: Side;
  /** Set by the optimizer on `NOT IN`, and on a scalar subquery that must match at most one row. */
  readonly variant?: "null-aware" | "single";
  /** Set by the optimizer where the other side's keys thin out `side` before it moves. */
  readonly runtimeFilter?: { readonly kind: "partition-pruning" | "bloom"; readonly side: Side };
  readonly assumption?: Phrase;
}

/** A logical plan. Plans are immutable and share their inputs, so walk them with a memo. */
export type Plan =
  | Scan
  | LocalData
  | Range
  | OneRow
  | Opaque
  | Project
  | Filter
  | Aggregate
  | Distinct
  | Window
  | Generate
  | Expand
  | EvalPython
  | Limit
  | Sort
  | Repartition
  | Sample
  | Alias
  | Hint
  | Cache
  | Write
  | Union
  | SetOperation
  | Join;
