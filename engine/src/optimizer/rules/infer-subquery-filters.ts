import {
  type Attribute,
  allOf,
  type Expr,
  type Filter,
  type Join,
  type Plan,
  predicate,
  SIDES,
  splitAt,
} from "../../logical";
import { constraintsOn, isAmong, isCorrelated, partnersOf } from "../constraints";
import { columnsRead, hasSubquery, outputIds, partition, readsOnly, substitute } from "../expressions";
import { isInnerLike } from "../join-types";
import { filtered } from "../rewriting";

const anyOf = (parts: readonly Expr[]): Expr => parts.reduce((left, right) => predicate("or", left, right));

/** `subquery OR a.k > 1` gains `subquery OR b.k > 1`, and Spark merges the two before either can go down. */
function merged(test: Expr, join: Join): Expr | undefined {
  const [nested, plain] = partition(splitAt("or", test), hasSubquery);
  const tested = nested.flatMap(columnsRead);
  const copies = plain.flatMap(columnsRead).flatMap((column) => {
    if (isAmong(tested, column)) return [];
    return partnersOf(join.condition, column).map((other) => substitute(anyOf(plain), new Map([[column.id, other]])));
  });
  return copies.length === 0 ? undefined : anyOf([...nested, allOf([anyOf(plain), ...copies]) as Expr]);
}

function restatements(test: Expr, join: Join): Expr[] {
  const onOneSide = (expr: Expr): boolean => SIDES.some((side) => readsOnly(expr, outputIds(join[side])));
  if (!hasSubquery(test) || isCorrelated(test) || onOneSide(test)) return [test];
  const whole = merged(test, join);
  if (whole) return [whole];
  const read = columnsRead(test);
  const restated = (others: (column: Attribute) => readonly Expr[]): Expr[] =>
    read
      .flatMap((column) => others(column).map((other) => substitute(test, new Map([[column.id, other]]))))
      .filter(onOneSide);
  // Spark then drops the written test, if it can derive it again in one step from the join's condition.
  const isNew = (other: Expr): boolean => other.kind === "attribute" && !isAmong(read, other);
  const isImplied = restated((column) => partnersOf(join.condition, column).filter(isNew)).length > 0;
  const pushable = restated((column) => [
    ...constraintsOn(join, column).members,
    ...partnersOf(join.condition, column),
  ]);
  return isImplied ? pushable : [test, ...pushable];
}

/**
 * `(a.x, b.y) IN (…)` reads both sides of a join and stays above it. Where `b.y` equals `a.y`, Spark derives the same
 * test of `(a.x, a.y)`, which goes down one side and becomes a join there.
 */
export function inferSubqueryFilters(filter: Filter): Plan {
  const { child, condition, origin } = filter;
  if (child.kind !== "join" || !isInnerLike(child.type) || !hasSubquery(condition)) return filter;
  const written = splitAt("and", condition);
  const parts = written.flatMap((part) => restatements(part, child));
  return parts.every((part, index) => part === written[index]) ? filter : filtered(child, parts, origin);
}
