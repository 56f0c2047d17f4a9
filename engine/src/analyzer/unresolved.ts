// The unresolved plan: what a front end says of one step of the code, with names in place of columns. It is immutable
// data, apart from the frames that it reads, which compare by identity.
import type { Origin, Phrase } from "../base";
import type { TableSchema } from "../catalog";
import type {
  Alias,
  Attribute,
  Join,
  JoinType,
  Limit,
  Literal,
  LocalData,
  Opaque,
  OpaqueExpr,
  Range,
  Repartition,
  Scan,
  SetOperation,
  TableAccess,
  WindowFrame,
  WrittenJoin,
} from "../logical";
import type { DataType, Field } from "../spark";
import type { Frame } from "./frame";

/** An expression as a front end reads it, before its names are resolved. Operators are named as in `Call`. */
type ExprOver<Subquery> =
  | Literal
  /** `a.b.c`. With `frame` it is `df["k"]`, which remembers its DataFrame. */
  | { readonly kind: "name"; readonly parts: readonly string[]; readonly frame?: Frame }
  | {
      readonly kind: "star";
      readonly qualifier?: readonly string[];
      readonly frame?: Frame;
      readonly except?: readonly string[];
    }
  /** Columns that the code picks in a way that cannot be followed, as in `select(*unknown)` or a pivot. */
  | { readonly kind: "unknown-columns" }
  /** `!=`, `if` and Spark's synonyms for a function are understood too. */
  | {
      readonly kind: "call";
      readonly name: string;
      readonly args: readonly ExprOver<Subquery>[];
      readonly distinct?: boolean;
    }
  | { readonly kind: "cast"; readonly child: ExprOver<Subquery>; readonly type: DataType }
  | { readonly kind: "field"; readonly child: ExprOver<Subquery>; readonly name: string }
  /** Several names are for a generator's columns. */
  | { readonly kind: "alias"; readonly child: ExprOver<Subquery>; readonly names: readonly string[] }
  /** Sort directions move no row to another task, so they are left out. */
  | {
      readonly kind: "windowed";
      readonly call: ExprOver<Subquery>;
      readonly partitionBy: readonly ExprOver<Subquery>[];
      readonly orderBy: readonly ExprOver<Subquery>[];
      readonly frame?: WindowFrame;
      readonly origin: Origin;
    }
  | { readonly kind: "lambda"; readonly parameters: readonly string[]; readonly body: ExprOver<Subquery> }
  | {
      readonly kind: "subquery";
      readonly form: "in" | "exists" | "scalar";
      readonly values: readonly ExprOver<Subquery>[];
      readonly query: Subquery;
      readonly origin: Origin;
    }
  /** Without `args`, an `unknown` may read any column. */
  | (Omit<OpaqueExpr, "args" | "type"> & { readonly args?: readonly ExprOver<Subquery>[]; readonly type?: DataType });

/** A subquery's function is called once, while the enclosing query's columns are in scope. */
export type UnresolvedExpr = ExprOver<() => Frame>;

export interface BuiltSubquery {
  readonly frame: Frame;
  /** The enclosing query's columns that it reads. */
  readonly correlated: readonly Attribute[];
}

/** An expression whose subqueries have been built. */
export type BoundExpr = ExprOver<BuiltSubquery>;

export const unresolvedAttribute = (...parts: string[]): ExprOver<never> => ({ kind: "name", parts });
export const unresolvedFunction = (name: string, ...args: UnresolvedExpr[]): UnresolvedExpr => ({
  kind: "call",
  name,
  args,
});
export const unresolvedAlias = (child: UnresolvedExpr, ...names: string[]): UnresolvedExpr => ({
  kind: "alias",
  child,
  names,
});
export const unknownExpr = (label: string): UnresolvedExpr => ({ kind: "opaque", cause: "unknown", label });

export interface ReadOptions {
  readonly format?: string;
  readonly streaming?: boolean;
  /** A schema that the code gives its reader. It is whole, whatever the config lists. */
  readonly schema?: readonly Field[];
  /** The reader's options whose values are known, such as `header`. */
  readonly options?: Readonly<Record<string, string>>;
  /** Set where the name itself is a guess, such as a widget's default. */
  readonly assumption?: Phrase;
}

export interface LocalOptions<Cell = UnresolvedExpr> {
  readonly source: LocalData["source"];
  /** Absent where not even the names are known. An `unknown` type is taken from the rows. */
  readonly fields: readonly Field[] | undefined;
  readonly rows?: readonly (readonly Cell[])[];
  /** For rows that can be counted but not read. */
  readonly rowCount?: number;
}

export interface OpaqueOptions extends Pick<Opaque, "helper" | "fullName" | "isParameter"> {
  /** The variable that holds it, or the method that made it. */
  readonly label: string;
  /** None for a DataFrame that comes from outside, such as a parameter. */
  readonly inputs?: readonly Frame[];
  readonly schema?: readonly Field[];
  readonly keepsPlannerBytes?: boolean;
  /** With it, the step gives the rows of its one input, perhaps with more columns. Later joins state this assumption. */
  readonly keepsRows?: Phrase;
  /** The keys by which each input's rows are brought together for it. */
  readonly groupBy?: readonly (readonly UnresolvedExpr[])[];
}

/** Everything of a `SELECT` after its `FROM` and `WHERE`. A DataFrame's `select` and `agg` use the first fields. */
export interface Query<Item = UnresolvedExpr> {
  readonly items: readonly Item[];
  /** `all` groups by the items that hold no aggregate. An empty list is an aggregate of the whole input. */
  readonly groupBy?: readonly Item[] | "all";
  /** Indices into `groupBy`. */
  readonly groupingSets?: readonly (readonly number[])[];
  readonly having?: Item;
  readonly qualify?: Item;
  /** Sorts the result, also by what is not selected. After `DISTINCT` or a union, use `sort`. */
  readonly orderBy?: readonly Item[];
  /** Where `orderBy` is written. */
  readonly sortOrigin?: Origin;
  readonly inSql?: boolean;
}

export interface GeneratorOptions {
  /** The names of its columns, if the code gives any. */
  readonly names?: readonly string[];
  readonly qualifier?: string;
  readonly outer?: boolean;
}

/** A name in parts, or a partition count. A name with its own origin can be pointed at, and removed, by itself. */
export type HintParameter = { readonly name: readonly string[]; readonly origin?: Origin } | number;

export interface UnionOptions {
  readonly byName?: boolean;
  readonly allowMissingColumns?: boolean;
}

export type JoinOn<Condition = UnresolvedExpr> =
  | { readonly kind: "condition"; readonly condition: Condition }
  | { readonly kind: "using"; readonly names: readonly string[] }
  | { readonly kind: "natural" }
  /** An equi-join, most likely, on keys that cannot all be told. `names` are the ones that can. */
  | { readonly kind: "unknown"; readonly names?: readonly string[] };

export interface JoinOptions<Condition = UnresolvedExpr> extends Pick<Join, "names" | "neverCopied" | "assumption"> {
  readonly type: JoinType;
  readonly typeUnknown?: boolean;
  readonly on?: JoinOn<Condition>;
  readonly form?: WrittenJoin["form"];
  readonly inSql?: boolean;
}

interface Arguments {
  relation: {
    reader: NonNullable<Scan["reader"]>;
    access: TableAccess;
    /** What the catalog has under that name. */
    table: TableSchema | undefined;
    /** The code has shown the table to have more columns than those. */
    isPartial: boolean;
    streaming: boolean;
    assumption: Phrase | undefined;
    /** The name that qualifies the columns of a catalog's table. */
    alias: readonly string[] | undefined;
  };
  range: Pick<Range, "bounds" | "partitions">;
  "one-row": unknown;
  local: { input: Frame; options: LocalOptions<BoundExpr> };
  opaque: { options: Omit<OpaqueOptions, "groupBy">; groupBy: readonly (readonly BoundExpr[])[] | undefined };
  select: { input: Frame; query: Query<BoundExpr> };
  "with-columns": { input: Frame; columns: readonly (readonly [name: string, expr: BoundExpr])[] };
  "drop-columns": { input: Frame; names: readonly string[]; exprs: readonly BoundExpr[] };
  "rename-columns": { input: Frame; renames: readonly (readonly [from: string, to: string])[] };
  "name-columns": { input: Frame; names: readonly string[] };
  mention: { input: Frame; exprs: readonly BoundExpr[] };
  "whole-row": { input: Frame };
  generate: { input: Frame; generator: BoundExpr; options: GeneratorOptions };
  filter: { input: Frame; condition: BoundExpr };
  distinct: { input: Frame; keys: readonly BoundExpr[] | undefined };
  limit: { input: Frame } & Pick<Limit, "count" | "offset">;
  sort: { input: Frame; by: readonly BoundExpr[]; global: boolean };
  repartition: { input: Frame; by: readonly BoundExpr[] } & Pick<Repartition, "how" | "count">;
  sample: { input: Frame; fraction: number | undefined };
  checkpoint: { input: Frame; eager: boolean };
  alias: { input: Frame } & Pick<Alias, "name" | "of">;
  reference: { input: Frame } & Pick<Alias, "name" | "of">;
  hint: { input: Frame; name: string; parameters: readonly HintParameter[] };
  union: { inputs: readonly [Frame, ...Frame[]]; options: UnionOptions };
  "set-operation": { left: Frame; right: Frame } & Pick<SetOperation, "operation" | "all">;
  /** The columns that a join's condition can name. A subquery in the condition needs them before the join is emitted. */
  "join-sides": { left: Frame; right: Frame };
  join: { sides: Frame; options: JoinOptions<BoundExpr> };
}

export type Unresolved<Kind extends keyof Arguments> = Readonly<{ kind: Kind; origin: Origin } & Arguments[Kind]>;

export type UnresolvedOperator = { [Kind in keyof Arguments]: Unresolved<Kind> }[keyof Arguments];
