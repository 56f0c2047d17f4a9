import { memoize } from "../base";
import {
  type Attribute,
  allOf,
  type Expr,
  exprKey,
  isCall,
  isDeterministic,
  isPassed,
  mapOperands,
  type NamedExpression,
  operandsOf,
  outputOf,
  type Plan,
  referencesOf,
  someExpr,
} from "../logical";
import type { Scalar } from "../spark";

const compoundKey = memoize(exprKey);

export const keyOf = (expr: Expr): string => (expr.kind === "attribute" ? exprKey(expr) : compoundKey(expr));

/** Whether two expressions are written alike. Most that are not differ at the top, which is quicker to see than their keys. */
export const sameExpr = (a: Expr, b: Expr): boolean =>
  a.kind === b.kind && (a.kind !== "call" || isCall(b, a.name)) && keyOf(a) === keyOf(b);

const columnsIn = memoize((expr: Expr): readonly Attribute[] => referencesOf(expr));

export const columnsRead = (expr: Expr): readonly Attribute[] => (expr.kind === "attribute" ? [expr] : columnsIn(expr));

const idsOf = memoize((columns: readonly Attribute[]): ReadonlySet<number> => {
  const ids = new Set<number>();
  for (let index = 0; index < columns.length; index++) ids.add((columns[index] as Attribute).id);
  return ids;
});

export const outputIds = (plan: Plan): ReadonlySet<number> => idsOf(outputOf(plan));

export const readsOnly = (expr: Expr, ids: ReadonlySet<number>): boolean =>
  expr.kind === "attribute" ? ids.has(expr.id) : operandsOf(expr).every((operand) => readsOnly(operand, ids));

export const readsColumns = (expr: Expr): boolean => expr.kind === "attribute" || operandsOf(expr).some(readsColumns);

export const hasSubquery = (expr: Expr): boolean => someExpr(expr, (part) => part.kind === "subquery");

export const isPythonUdf = (expr: Expr): boolean => expr.kind === "opaque" && expr.cause === "python-udf";

export const isInferred = (expr: Expr): boolean => expr.kind === "call" && expr.inferred === true;

export const isLiteral = (expr: Expr | undefined, value: Scalar): boolean =>
  expr?.kind === "literal" && expr.value === value;

export const allDeterministic = (columns: readonly NamedExpression[]): boolean =>
  columns.every(({ expr }) => expr.kind === "attribute" || isDeterministic(expr));

/** The outermost parts that pass the test. */
export function partsOf<Part extends Expr>(exprs: readonly Expr[], test: (part: Expr) => part is Part): Part[];
export function partsOf(exprs: readonly Expr[], test: (part: Expr) => boolean): Expr[];
export function partsOf(exprs: readonly Expr[], test: (part: Expr) => boolean): Expr[] {
  const parts: Expr[] = [];
  const gather = (expr: Expr): void => void (test(expr) ? parts.push(expr) : operandsOf(expr).forEach(gather));
  exprs.forEach(gather);
  return parts;
}

/** Replaces the outermost parts for which `change` gives something. */
export const replaceParts = (expr: Expr, change: (part: Expr) => Expr | undefined): Expr =>
  change(expr) ?? mapOperands(expr, (operand) => replaceParts(operand, change));

/** The number of its parts other than literals, with a shared part counted at each use. */
const sizeOf = (expr: Expr): number =>
  operandsOf(expr).reduce((size, operand) => size + (operand.kind === "literal" ? 0 : sizeOf(operand)), 1);

/** How large an expression may grow by inlining columns. A chain of `withColumn` can double it at each step. */
const MAX_INLINED_SIZE = 32;

export type Definitions = ReadonlyMap<number, Expr>;

export function substitute(expr: Expr, definitions: Definitions): Expr {
  if (expr.kind === "attribute") return definitions.get(expr.id) ?? expr;
  return definitions.size === 0 ? expr : mapOperands(expr, (operand) => substitute(operand, definitions));
}

/** As `substitute`, but gives nothing where the result would be too large. */
export function inlined(expr: Expr, definitions: Definitions): Expr | undefined {
  if (expr.kind === "attribute") return definitions.get(expr.id) ?? expr;
  const result = substitute(expr, definitions);
  return result === expr || sizeOf(result) <= Math.max(MAX_INLINED_SIZE, sizeOf(expr)) ? result : undefined;
}

/** A small condition may take in a definition of any size, since it then grows no further. */
export const inlinedInCondition = (condition: Expr, definitions: Definitions): Expr | undefined =>
  sizeOf(condition) <= MAX_INLINED_SIZE ? substitute(condition, definitions) : inlined(condition, definitions);

/** What the columns that do not simply pass through stand for. */
export const definitionsOf = memoize((columns: readonly NamedExpression[]): Definitions => {
  const definitions = new Map<number, Expr>();
  for (const column of columns) if (!isPassed(column)) definitions.set(column.attribute.id, column.expr);
  return definitions;
});

export const pairedUp = (from: readonly Attribute[], to: readonly Expr[]): Definitions =>
  new Map(from.map(({ id }, index) => [id, to[index] as Expr]));

export function withoutRepeats(exprs: readonly Expr[]): readonly Expr[] {
  if (exprs.length < 2) return exprs;
  if (exprs.length === 2) return sameExpr(exprs[0] as Expr, exprs[1] as Expr) ? exprs.slice(0, 1) : exprs;
  const seen = new Set<string>();
  const kept = exprs.filter((expr) => seen.size < seen.add(keyOf(expr)).size);
  return kept.length === exprs.length ? exprs : kept;
}

export function partition<Item>(items: readonly Item[], test: (item: Item) => boolean): [Item[], Item[]] {
  const [passing, failing]: [Item[], Item[]] = [[], []];
  for (const item of items) (test(item) ? passing : failing).push(item);
  return [passing, failing];
}

/** The strongest condition on those columns alone that follows from `condition`, if any does. */
export function impliedWithin(condition: Expr, ids: ReadonlySet<number>): Expr | undefined {
  if (readsOnly(condition, ids)) return condition;
  if (!isCall(condition, "and") && !isCall(condition, "or")) return undefined;
  const parts = condition.args.flatMap((arg) => impliedWithin(arg, ids) ?? []);
  if (parts.length === condition.args.length) return { ...condition, args: parts };
  return condition.name === "and" ? allOf(parts) : undefined;
}
