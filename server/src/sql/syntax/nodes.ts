import type { JoinType, WindowFrame, WriterSpec, WriteTarget } from "@joinlens/engine/logical";

/** Offsets into the text that was parsed. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

interface Kind<Name extends string> extends Range {
  readonly kind: Name;
}

/** In parts and without backticks. A placeholder in it is spelled `${label}`, however it was written. */
export interface Name extends Kind<"name"> {
  readonly parts: readonly string[];
}

export interface Literal extends Kind<"literal"> {
  readonly form: "null" | "boolean" | "number" | "string" | "interval" | "typed";
  readonly text: string;
  /** The `DATE` of `DATE '2025-01-31'`. */
  readonly prefix?: string;
}

export interface Star extends Kind<"star"> {
  readonly qualifier: readonly string[];
  readonly except: readonly Name[];
}

export interface WindowSpec {
  /** A window of the `WINDOW` clause. */
  readonly named?: string;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly Expression[];
  readonly frame?: WindowFrame;
}

/** The window of a function. */
export interface Over extends WindowSpec {
  /** The function's name, at which the window is reported. */
  readonly callee: Range;
  /** The function with all that belongs to it, such as its `FILTER`. */
  readonly applied: Range;
}

/** A function or an operator, by the engine's lower-case name. `and` and `or` take any number of operands. */
export interface Call extends Kind<"call"> {
  readonly name: string;
  readonly args: readonly Expression[];
  readonly distinct?: boolean;
  readonly over?: Over;
  /** The symbol of a binary operator. */
  readonly operator?: Range;
}

export interface Subquery extends Kind<"subquery"> {
  readonly form: "in" | "exists" | "scalar";
  readonly negated: boolean;
  /** What stands before `IN`. */
  readonly value?: Expression;
  /** `IN` or `EXISTS`, with the `NOT` before it, or the first word of a scalar subquery. */
  readonly keyword: Range;
  readonly query: Query;
}

export type Expression =
  | Name
  | Literal
  | Star
  | Call
  | Subquery
  /** `:name`, or the `?` of that index. */
  | (Kind<"parameter"> & { readonly key: string | number })
  /** A placeholder that stands alone, and so may be any piece of SQL. */
  | (Kind<"hole"> & { readonly label: string })
  | (Kind<"group"> & { readonly inner: Expression })
  | (Kind<"cast"> & { readonly inner: Expression; readonly type: string })
  | (Kind<"field"> & { readonly inner: Expression; readonly name: string })
  | (Kind<"aliased"> & { readonly inner: Expression; readonly names: readonly string[] })
  | (Kind<"lambda"> & { readonly inner: Expression; readonly parameters: readonly string[] })
  /** Missing, or skipped. */
  | Kind<"unknown">;

export interface Alias extends Range {
  readonly name: string;
  readonly columns: readonly string[];
}

/** What `FROM` reads, without its alias. */
export type PrimarySource =
  | (Kind<"table"> & {
      /** A name, or the argument of `IDENTIFIER(…)`. */
      readonly name: Expression;
      readonly streaming: boolean;
      /** dbt's `ref` or `source`, which no CTE hides. */
      readonly model: boolean;
    })
  | (Kind<"derived"> & { readonly query: Query })
  | (Kind<"values"> & { readonly rows: readonly (readonly Expression[])[] })
  | (Kind<"function"> & { readonly call: Call })
  | (Kind<"nested"> & { readonly relation: Relation })
  | Kind<"unknown">;

export interface Primary extends Kind<"primary"> {
  readonly source: PrimarySource;
  readonly lateral?: boolean;
  readonly sample?: { readonly fraction?: number; readonly rows?: number };
  readonly alias?: Alias;
}

export type Criteria =
  | (Kind<"on"> & { readonly condition: Expression })
  | (Kind<"using"> & { readonly names: readonly Name[] })
  | Kind<"natural">
  | Kind<"unknown">;

export interface Join extends Kind<"join"> {
  /** Absent where a placeholder gives the type. */
  readonly type: JoinType | undefined;
  readonly comma: boolean;
  /** From the first word of the type to the end of `JOIN`, or the comma. */
  readonly operator: Range;
  /** Where it is reported: `JOIN`, or the table after the comma. */
  readonly keyword: Range;
  readonly left: Relation;
  readonly right: Primary;
  readonly criteria?: Criteria;
}

export interface LateralView extends Kind<"lateral-view"> {
  readonly input: Relation;
  readonly keyword: Range;
  readonly generator: Expression;
  readonly outer: boolean;
  readonly qualifier: string | undefined;
  readonly names: readonly string[];
}

export interface Pivot extends Kind<"pivot"> {
  readonly input: Relation;
  /** Absent for `UNPIVOT`. */
  readonly spec?: {
    readonly aggregates: readonly Expression[];
    readonly column: Expression;
    readonly values: readonly Expression[];
  };
  readonly alias?: Alias;
}

/** What stands before `|>`. Its tables keep their names. */
export interface Piped extends Kind<"piped"> {
  readonly body: Body;
}

export type Relation = Primary | Join | LateralView | Pivot | Piped;

export interface Hint extends Range {
  readonly name: Range & { readonly text: string };
  readonly parameters: readonly (Name | Literal)[];
}

export interface HintComment extends Range {
  readonly hints: readonly Hint[];
}

export interface Grouping {
  /** `GROUP BY`. */
  readonly keyword: Range;
  readonly keys: readonly Expression[] | "all";
  /** For rollups, cubes and grouping sets: indices into `keys`. */
  readonly sets?: readonly (readonly number[])[];
}

export interface Select extends Kind<"select"> {
  /** Absent unless it is an ordinary `SELECT … FROM …`: in a pipe, for instance. */
  readonly keyword?: Range;
  readonly comments?: readonly HintComment[];
  /** A comment that was meant as a hint. */
  readonly nearHint?: HintComment;
  /** The word `DISTINCT`. */
  readonly distinct?: Range;
  readonly items: readonly Expression[];
  readonly from?: Relation;
  readonly where?: Expression;
  readonly grouping?: Grouping;
  readonly having?: Expression;
  readonly qualify?: Expression;
  readonly windows?: ReadonlyMap<string, WindowSpec>;
}

export interface SetOperation extends Kind<"set-operation"> {
  readonly operation: "union" | "intersect" | "except";
  readonly all: boolean;
  readonly keyword: Range;
  /** Two, or more for a run of like unions. */
  readonly operands: readonly [Body, ...Body[]];
}

export interface Cte {
  readonly name: string;
  readonly columns: readonly string[];
  readonly recursive: boolean;
  readonly query: Query;
}

/** `ORDER BY` or one of its like, with its keys. `CLUSTER BY` is both the `distributeBy` and the `sortBy` of its query. */
export interface KeyClause extends Range {
  readonly keyword: Range;
  readonly keys: readonly Expression[];
}

export interface Query extends Kind<"query"> {
  readonly ctes: readonly Cte[];
  readonly body: Body;
  readonly orderBy?: KeyClause;
  readonly distributeBy?: KeyClause;
  readonly sortBy?: KeyClause;
  readonly limit?: Expression;
  readonly offset?: Expression;
  /** Queries that were found in what the parser skipped. */
  readonly strays: readonly Query[];
}

export type Body = Select | SetOperation | Query;

export interface Merge extends Kind<"merge"> {
  readonly keyword: Range;
  readonly target: Primary;
  readonly source: Primary;
  readonly criteria: Criteria & { readonly kind: "on" };
  readonly matched: "none" | "delete-all" | "other";
  readonly notMatched: boolean;
  readonly notMatchedBySource: boolean;
}

export interface Setting {
  readonly kind: "set";
  readonly key: Range & { readonly text: string };
  readonly value: Range & { readonly text: string };
}

/** What a statement writes to. The name of a `DIRECTORY` is its path. */
export interface Target extends Omit<WriteTarget, "name" | "access"> {
  readonly name: Expression;
}

export type Command =
  /** `none` is a query that the statement holds but does not run, such as a function's body. */
  | {
      readonly kind: "run";
      readonly action: "collect" | "write" | "explain" | "none";
      readonly query: Query;
      readonly writer?: WriterSpec;
      readonly target?: Target;
    }
  /** Declares, empties or fills a table without a query. */
  | { readonly kind: "table"; readonly target: Target; readonly writer?: WriterSpec }
  | {
      readonly kind: "view";
      readonly name: Expression;
      readonly global: boolean;
      /** Set where other files can read it. */
      readonly shared: "view" | "ephemeral" | undefined;
      readonly definition: Primary;
    }
  | { readonly kind: "cache"; readonly name: Expression; readonly lazy: boolean; readonly definition?: Primary }
  | { readonly kind: "uncache" | "drop-view"; readonly name: Expression }
  | { readonly kind: "use"; readonly of: "catalog" | "database"; readonly name: Expression }
  | { readonly kind: "clear-cache" }
  | { readonly kind: "reset"; readonly key: string | undefined }
  /** A widget, or a session variable. */
  | { readonly kind: "variable"; readonly widget: boolean; readonly name: string; readonly value?: Expression }
  | Setting
  | Merge;

export interface Statement extends Range {
  /** Those before `INSERT` or `MERGE`. A query holds its own. */
  readonly ctes: readonly Cte[];
  /** Several for a multi-table insert, or where skipped text holds queries. */
  readonly commands: readonly Command[];
  /** Some of it is half-typed or was not understood. */
  readonly damaged: boolean;
  /** No semicolon parts it from the text before it, so where it starts is a guess. */
  readonly runsOn: boolean;
}

export interface Script {
  readonly statements: readonly Statement[];
  readonly comments: readonly Range[];
  /** Jinja's `{% … %}` tags. */
  readonly directives: readonly Range[];
  /** Some placeholder stands alone, where it may be any piece of SQL. */
  readonly templated: boolean;
}
