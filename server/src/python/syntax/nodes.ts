import type { MappedText } from "../../documents/mapped-text";

/**
 * Python as plain objects. Offsets are UTF-16 units. They count from the start of the top-level statement, so that an
 * edit elsewhere leaves a statement's tree as it is; `callSyntaxOf` gives trees whose offsets count in the cell.
 */
export interface Range {
  readonly start: number;
  readonly end: number;
}

type NodeOf<Kind extends string, Fields = unknown> = Range & { readonly kind: Kind } & Readonly<Fields>;

export type Name = NodeOf<"name", { id: string }>;
/** `None`, a boolean, an integer or a float. */
export type Constant = NodeOf<"constant", { value: null | boolean | bigint | number }>;

/** The `{value}` of an f-string. `plain` is false where a conversion, a format or `=` changes how it prints. */
export type Interpolation = NodeOf<"interpolation", { value: Expression; plain: boolean }>;
/** One pair of quotes. `prefix` is in lower case, and the text between the holes is left in the source. */
export type StringLiteral = NodeOf<"literal", { prefix: string; quote: string; holes: readonly Interpolation[] }>;
/** Adjacent literals. */
export type Strings = NodeOf<"string", { literals: readonly StringLiteral[] }>;

export type Attribute = NodeOf<"attribute", { object: Expression; name: Name }>;
export type Subscript = NodeOf<"subscript", { object: Expression; index: Expression }>;
export type Slice = NodeOf<"slice", { lower?: Expression; upper?: Expression; step?: Expression }>;
/** `name=value`. */
export type Keyword = NodeOf<"keyword", { name: Name; value: Expression }>;
export type Starred = NodeOf<"starred", { stars: "*" | "**"; value: Expression }>;
export type Argument = Expression | Keyword;
/** `open` is the offset of its `(`. A lone generator argument shares the call's brackets. */
export type Call = NodeOf<"call", { callee: Expression; args: readonly Argument[]; open: number }>;

/** Arithmetic, comparisons (`not in` and `is not` too), `and` and `or`. `a < b < c` is read as `a < b and b < c`. */
export type Binary = NodeOf<"binary", { operator: string; left: Expression; right: Expression }>;
export type Unary = NodeOf<"unary", { operator: string; operand: Expression }>;
export type Conditional = NodeOf<"conditional", { test: Expression; body: Expression; otherwise: Expression }>;
export type Parenthesized = NodeOf<"parenthesized", { value: Expression }>;
export type Sequence = NodeOf<"list" | "tuple" | "set", { items: readonly Expression[] }>;
export type Pair = NodeOf<"pair", { key: Expression; value: Expression }>;
/** Its entries are pairs and `**others`. */
export type Dictionary = NodeOf<"dict", { entries: readonly Expression[] }>;
/** `for target in source`, or `if source` where there is no target. */
export type Clause = NodeOf<"clause", { target?: Expression; source: Expression }>;
export type Comprehension = NodeOf<
  "comprehension",
  { makes: "list" | "set" | "dict" | "generator"; element: Expression; clauses: readonly Clause[] }
>;
/** A bare `*` is a parameter with no name. */
export type Parameter = NodeOf<
  "parameter",
  { name: string; stars?: "*" | "**"; annotation?: Expression; fallback?: Expression }
>;
export type Lambda = NodeOf<"lambda", { parameters: readonly Parameter[]; body: Expression }>;
export type Walrus = NodeOf<"walrus", { target: Name; value: Expression }>;
export type Yield = NodeOf<"yield", { value?: Expression; from: boolean }>;
/** An expression that is broken or not modelled. Its parts are still evaluated. */
export type Other = NodeOf<"other", { parts: readonly Expression[] }>;

export type Expression =
  | Name
  | Constant
  | Strings
  | Attribute
  | Subscript
  | Slice
  | Starred
  | Call
  | Binary
  | Unary
  | Conditional
  | Parenthesized
  | Sequence
  | Pair
  | Dictionary
  | Comprehension
  | Lambda
  | Walrus
  | Yield
  | Other;

export type Block = readonly Statement[];

export type ExpressionStatement = NodeOf<"expression", { value: Expression }>;
/** `a = b = value`, or `a: annotation` with or without a value. */
export type Assign = NodeOf<"assign", { targets: readonly Expression[]; annotation?: Expression; value?: Expression }>;
/** `operator` is without its `=`. */
export type Augmented = NodeOf<"augmented", { operator: string; target: Expression; value: Expression }>;
export type Return = NodeOf<"return", { value?: Expression }>;
export type Jump = NodeOf<"jump", { how: "break" | "continue" | "raise"; value?: Expression }>;
/** An `elif` is the only statement of `otherwise`, and has `chained` set. */
export type If = NodeOf<"if", { test: Expression; body: Block; otherwise: Block; chained: boolean }>;
export type For = NodeOf<"for", { target: Expression; source: Expression; body: Block; otherwise: Block }>;
export type While = NodeOf<"while", { test: Expression; body: Block; otherwise: Block }>;
/** An `except` or a `case`. A `case` has `values` where it matches only those, and `[]` for `_`. */
export type Arm = NodeOf<"arm", { binds: readonly Name[]; values?: readonly Expression[]; body: Block }>;
export type Try = NodeOf<"try", { body: Block; handlers: readonly Arm[]; otherwise: Block; cleanup: Block }>;
export type Match = NodeOf<"match", { subject: Expression; cases: readonly Arm[] }>;
export type WithItem = NodeOf<"with-item", { value: Expression; target?: Expression }>;
export type With = NodeOf<"with", { items: readonly WithItem[]; body: Block }>;
/** A definition starts at its first decorator. */
export type FunctionDefinition = NodeOf<
  "function",
  { name: Name; decorators: readonly Expression[]; parameters: readonly Parameter[]; returns?: Expression; body: Block }
>;
export type ClassDefinition = NodeOf<
  "class",
  { name: Name; decorators: readonly Expression[]; bases: readonly Argument[]; body: Block }
>;
/** `path as alias`. The path of `import *` is `*`. */
export type Imported = NodeOf<"imported", { path: string; alias?: string }>;
/** `from` keeps its leading dots, and is absent from a plain `import`. */
export type Import = NodeOf<"import", { from?: string; names: readonly Imported[] }>;
export type Declaration = NodeOf<"global" | "nonlocal", { names: readonly Name[] }>;
/** `pass`, `assert`, `del`, or what is broken. Its parts are still evaluated. */
export type OtherStatement = NodeOf<"other-statement", { parts: readonly Expression[] }>;

export type Statement =
  | ExpressionStatement
  | Assign
  | Augmented
  | Return
  | Jump
  | If
  | For
  | While
  | Try
  | Match
  | With
  | FunctionDefinition
  | ClassDefinition
  | Import
  | Declaration
  | OtherStatement;

export type Node =
  Expression | Statement | Keyword | StringLiteral | Interpolation | Clause | Parameter | Arm | WithItem | Imported;

/** A cell's top-level statement, and where in the cell its offsets count from. */
export interface TopLevel {
  readonly offset: number;
  readonly statement: Statement;
  /** It is half-typed, and the tree is that of a mended copy. */
  readonly repaired: boolean;
}

export interface ParsedCell {
  readonly code: MappedText;
  readonly statements: readonly TopLevel[];
  readonly comments: readonly Range[];
  readonly holdsParameters?: boolean;
}
