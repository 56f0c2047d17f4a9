import type { Origin, Phrase } from "../base";
import type { Calendar, Scalar } from "../spark";
import { BIGINT, BOOLEAN, type DataType, DOUBLE, INT, STRING, typeText, VOID } from "../spark";
import type { JoinHint, Plan } from "./operators";

/** A column. Its id is unique within any one operator's output, and names play no part after building. */
export interface Attribute {
  readonly kind: "attribute";
  readonly id: number;
  readonly name: string;
  readonly type: DataType;
  /** Set by the optimizer in a filter that asks for later dates than were measured: how far the table has moved on. */
  readonly ahead?: { readonly steps: number; readonly calendar: Calendar; readonly assumption: Phrase };
}

let lastId = 0;

/** A column that is distinct from every other. Nothing may depend on an id's value. */
export const newAttribute = (name: string, type: DataType): Attribute => ({
  kind: "attribute",
  id: ++lastId,
  name,
  type,
});

export interface Literal {
  readonly kind: "literal";
  readonly value: Scalar;
  readonly type: DataType;
  /** The optimizer worked it out, as it does the `4` that a cast makes a `bigint`. */
  readonly folded?: boolean;
  /** Set where it comes from a default, or from a day that the user has not stated. */
  readonly assumption?: Phrase;
  /** It is worked out from the clock, and so is another on another day. */
  readonly fromClock?: boolean;
}

/**
 * An operator or a built-in function, by its lower-case SQL name. The operators are `= <=> < <= > >= and or not
 * + - * / % div negative isnull isnotnull like`, `in` (value, ...list) and `case` (when, then, ..., else?).
 * `!=` is `not(=)`, and `BETWEEN` is two comparisons.
 */
export interface Call {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly Expr[];
  readonly type: DataType;
  readonly distinct?: boolean;
  /** On an `isnotnull` that the optimizer adds by itself. */
  readonly inferred?: boolean;
  /** Set by the optimizer on a test for NULL: the id of its column, if that could be NULL in the plan as written. */
  readonly nullableColumn?: number;
  /** Where the session's settings make it so. */
  readonly neverNull?: boolean;
}

export interface Cast {
  readonly kind: "cast";
  readonly child: Expr;
  readonly type: DataType;
  /** Added by Spark's coercion, not written. */
  readonly implicit: boolean;
}

export interface FieldAccess {
  readonly kind: "field";
  readonly child: Expr;
  readonly name: string;
  readonly type: DataType;
}

/** The rows that a window function sees, as offsets from the current row. An unbounded end is infinite. */
export type WindowFrame =
  { readonly unit: "rows" | "range"; readonly lower: number; readonly upper: number } | { readonly unit: "unknown" };

export const UNKNOWN_FRAME: WindowFrame = { unit: "unknown" };

/** As `rows(-Infinity, 0)`. */
export const frameText = (frame: WindowFrame | undefined): string =>
  frame && frame.unit !== "unknown" ? `${frame.unit}(${frame.lower}, ${frame.upper})` : (frame?.unit ?? "");

/** Lives only while a select is built: in a finished plan it has become a `Window` operator. */
export interface Windowed {
  readonly kind: "windowed";
  readonly call: Expr;
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly Expr[];
  /** Absent where the code gives none. */
  readonly frame: WindowFrame | undefined;
  readonly type: DataType;
  readonly origin: Origin;
}

export interface Subquery {
  readonly kind: "subquery";
  readonly form: "in" | "exists" | "scalar";
  /** The left-hand values of `IN`. */
  readonly values: readonly Expr[];
  /** A projection of exactly the selected columns. */
  readonly plan: Plan;
  /** The enclosing query's columns that `plan` reads. They keep their own ids inside it. */
  readonly correlated: readonly Attribute[];
  readonly type: DataType;
  readonly origin: Origin;
}

/**
 * A subquery that the optimizer has made ready to become a join. Its `values` are those of `IN` and then the outer
 * columns that it reads, so a rule that restates an expression restates those too.
 */
export interface PulledUp extends Subquery {
  /** They stand for the outer columns in `condition`. */
  readonly parameters: readonly Attribute[];
  readonly condition: Expr | undefined;
  readonly hint: JoinHint | undefined;
  /** The subquery as it was written, before its conditions were lifted. */
  readonly written: Plan;
  readonly atMostOneRow: boolean;
}

export const isPulledUp = (expr: Expr): expr is PulledUp => expr.kind === "subquery" && "parameters" in expr;

/** The values of a pulled-up subquery: those that `IN` tests, and those that its parameters stand for. */
export function splitValues({ values, parameters }: PulledUp): { tested: readonly Expr[]; outer: readonly Expr[] } {
  const count = values.length - parameters.length;
  return { tested: values.slice(0, count), outer: values.slice(count) };
}

/** The label of the value that stands for a join's keys where the code does not tell them. */
export const UNKNOWN_KEYS = "unknown keys";

/** A value that cannot be looked into. `args` holds every column that it may read. */
export interface OpaqueExpr {
  readonly kind: "opaque";
  /** `constant` is the same for all rows, like a query parameter. `unknown` may be any expression at all. */
  readonly cause: "python-udf" | "constant" | "unknown";
  readonly label: string;
  readonly args: readonly Expr[];
  readonly type: DataType;
  readonly nondeterministic?: boolean;
  /** It is known to give the same value for the same row: a pure UDF, or a column whose table cannot be told. */
  readonly repeatable?: boolean;
  /** For a random number that Python draws, in a UDF or once for a constant: its bounds, as far as they are known. */
  readonly draws?: { readonly min?: bigint; readonly max?: bigint };
}

export type Expr = Attribute | Literal | Call | Cast | FieldAccess | Windowed | Subquery | OpaqueExpr;

/** A column of an operator's output. It passes through unchanged when `expr` is `attribute` itself. */
export interface NamedExpression {
  readonly attribute: Attribute;
  readonly expr: Expr;
}

export const passed = (attribute: Attribute): NamedExpression => ({ attribute, expr: attribute });
export const isPassed = ({ attribute, expr }: NamedExpression): boolean =>
  expr.kind === "attribute" && expr.id === attribute.id;

function naturalType(value: Scalar): DataType {
  if (value === null) return VOID;
  if (typeof value === "bigint") return BigInt.asIntN(32, value) === value ? INT : BIGINT;
  if (typeof value === "number") return DOUBLE;
  return typeof value === "boolean" ? BOOLEAN : STRING;
}

export const literal = (value: Scalar, type: DataType = naturalType(value)): Literal => ({
  kind: "literal",
  value,
  type,
});

export const isNullLiteral = (expr: Expr | undefined): boolean => expr?.kind === "literal" && expr.value === null;

/** The name of the column that tells an `Expand`'s copies of a row apart. */
export const GROUPING_ID = "spark_grouping_id";

export const isGroupingId = (expr: Expr): boolean => expr.kind === "attribute" && expr.name === GROUPING_ID;

export const predicate = (name: string, ...args: Expr[]): Call => ({ kind: "call", name, args, type: BOOLEAN });

export const isCall = <Name extends string>(expr: Expr, name: Name): expr is Call & { name: Name } =>
  expr.kind === "call" && expr.name === name;

const NO_OPERANDS: readonly Expr[] = [];

export function operandsOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case "call":
    case "opaque":
      return expr.args;
    case "cast":
    case "field":
      return [expr.child];
    case "windowed":
      return [expr.call, ...expr.partitionBy, ...expr.orderBy];
    case "subquery":
      return expr.values;
    default:
      return NO_OPERANDS;
  }
}

/** Maps a list, and returns the same list when no item changes. */
export function mapSame<T>(items: readonly T[], change: (item: T) => T): readonly T[] {
  let changed: T[] | undefined;
  for (let index = 0; index < items.length; index++) {
    const item = change(items[index] as T);
    if (item === items[index]) continue;
    changed ??= items.slice();
    changed[index] = item;
  }
  return changed ?? items;
}

/** Returns the same expression when no operand changes. A subquery's plan is left alone. */
export function mapOperands(expr: Expr, change: (operand: Expr) => Expr): Expr {
  const before = operandsOf(expr);
  const after = mapSame(before, change);
  if (after === before) return expr;
  switch (expr.kind) {
    case "call":
    case "opaque":
      return { ...expr, args: after };
    case "cast":
    case "field":
      return { ...expr, child: after[0] as Expr };
    case "windowed": {
      const orderStart = 1 + expr.partitionBy.length;
      return {
        ...expr,
        call: after[0] as Expr,
        partitionBy: after.slice(1, orderStart),
        orderBy: after.slice(orderStart),
      };
    }
    case "subquery":
      return { ...expr, values: after };
    default:
      return expr;
  }
}

export function someExpr(expr: Expr, test: (part: Expr) => boolean): boolean {
  if (test(expr)) return true;
  const operands = operandsOf(expr);
  for (let index = 0; index < operands.length; index++) if (someExpr(operands[index] as Expr, test)) return true;
  return false;
}

/** The columns that the expressions read, each once, with those that their subqueries read from outside. */
export function referencesOf(...exprs: readonly Expr[]): Attribute[] {
  if (exprs.length === 1 && exprs[0]?.kind === "attribute") return [exprs[0]];
  const found = new Map<number, Attribute>();
  const visit = (expr: Expr): void => {
    if (expr.kind === "attribute") found.set(expr.id, expr);
    if (expr.kind === "subquery") expr.correlated.forEach(visit);
    operandsOf(expr).forEach(visit);
  };
  exprs.forEach(visit);
  return [...found.values()];
}

/** The parts between the top-level `and`s (or `or`s), in the order written. */
export function splitAt(operator: "and" | "or", expr: Expr | undefined): Expr[] {
  if (!expr || !isCall(expr, operator)) return expr ? [expr] : [];
  const parts: Expr[] = [];
  const pending: Expr[] = [expr];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (isCall(next, operator)) pending.push(...next.args.toReversed());
    else parts.push(next);
  }
  return parts;
}

/** A longer run of `and`s is halved, so that thousands of merged filters do not nest thousands deep. */
const MAX_NESTED_ANDS = 32;

export function allOf(parts: readonly Expr[]): Expr | undefined {
  const half = parts.length >> 1;
  const runs =
    parts.length > MAX_NESTED_ANDS ? ([allOf(parts.slice(0, half)), allOf(parts.slice(half))] as Expr[]) : parts;
  return runs.length === 0 ? undefined : runs.reduce((left, right) => predicate("and", left, right));
}

/** Equal for expressions that are written alike over the same columns. */
export function exprKey(expr: Expr): string {
  if (expr.kind === "attribute") return `#${expr.id}`;
  const operands = operandsOf(expr).map(exprKey).join();
  switch (expr.kind) {
    case "literal":
      return `${expr.type.kind}:${expr.value === null ? "null" : JSON.stringify(String(expr.value))}`;
    case "call":
      return `${expr.name}(${expr.distinct ? "distinct " : ""}${operands})`;
    case "cast":
      return `cast(${operands} as ${typeText(expr.type)})`;
    case "field":
      return `${operands}.${expr.name}`;
    case "windowed":
      return `over${expr.partitionBy.length} ${frameText(expr.frame)}(${operands})`;
    case "subquery":
      return `${expr.form}@${expr.origin}(${operands})`;
    case "opaque":
      return `?${expr.label}(${operands})`;
  }
}
