import {
  type Attribute,
  allOf,
  type Expr,
  type Filter,
  isCall,
  type Join,
  type Plan,
  predicate,
  SIDES,
  type Side,
  splitAt,
} from "../../logical";
import {
  assuming,
  type Constraints,
  constraintsOn,
  factAbout,
  inferredNotNull,
  isAmong,
  isCorrelated,
  partnersOf,
} from "../constraints";
import { columnsRead, hasSubquery, keyOf, outputIds, partition, readsOnly, substitute } from "../expressions";
import { isInnerLike, needsMatch } from "../join-types";
import { filtered, updated } from "../rewriting";
import { operatorRule } from "../rule";
import { fitsInJoin } from "./reorder-join";

/** What a column of the joined rows is known to satisfy, but the input's own column not yet. */
function newConditions(input: Plan, column: Attribute, joined: Constraints): Expr[] {
  const own = constraintsOn(input, column);
  const conditions = joined.notNull && !own.notNull ? [inferredNotNull(column)] : [];
  for (const fact of joined.facts) {
    if (own.facts.some((other) => keyOf(other) === keyOf(fact))) continue;
    for (const member of own.members) conditions.push(factAbout(fact, member));
  }
  // Two columns of this side that each equal one of the other side are equal. The earlier one states it.
  const apart = joined.members.find(
    ({ id }, at) => at >= own.members.length && id > column.id && outputIds(input).has(id),
  );
  if (apart) conditions.push(predicate("=", column, apart));
  return conditions;
}

/** A part of the condition that reads one column of the other side, restated in an equal column of this one. */
function restated(
  part: Expr,
  own: ReadonlySet<number>,
  equalsOf: (column: Attribute) => readonly Expr[],
): Expr | undefined {
  const read = columnsRead(part);
  const foreign = read.filter(({ id }) => !own.has(id));
  const column = foreign.length === 1 && read.length > 1 ? foreign[0] : undefined;
  const isOwnOperand = (expr: Expr): boolean =>
    isCall(part, "=") && part.args.some((arg) => keyOf(arg) === keyOf(expr));
  const equal =
    column &&
    equalsOf(column).find((other) => readsOnly(other, own) && (other.kind === "attribute" || !isOwnOperand(other)));
  return equal && fitsInJoin(part) ? substitute(part, new Map([[column.id, equal]])) : undefined;
}

function inferForSide(join: Join, condition: Expr, side: Side): Plan {
  const input = join[side];
  if (!needsMatch(join.type, side)) return input;
  const own = outputIds(input);
  const left = outputIds(join.left);
  const before = (column: Attribute): Constraints =>
    constraintsOn(left.has(column.id) ? join.left : join.right, column);
  const joined = (column: Attribute): Constraints => assuming(column, condition, before);
  const conditions: Expr[] = [];
  for (const column of columnsRead(condition))
    if (own.has(column.id)) conditions.push(...newConditions(input, column, joined(column)));
  for (const part of splitAt("and", condition)) {
    if (isCall(part, "=") && part.args.every(({ kind }) => kind === "attribute")) continue;
    const other = restated(part, own, (column) => [...joined(column).members, ...partnersOf(condition, column)]);
    if (other) conditions.push(other);
  }
  const inferred = filtered(input, conditions, join.origin);
  // Spark works from the top down, so the joins above never learn what a semi join's sides told each other.
  const hidden = join.type === "left_semi" && inferred !== input && inferred.kind === "filter";
  return hidden ? { ...inferred, addsNoConstraints: true } : inferred;
}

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
function inferSubqueryFilters(filter: Filter): Plan {
  const { child, condition, origin } = filter;
  if (child.kind !== "join" || !isInnerLike(child.type) || !hasSubquery(condition)) return filter;
  const written = splitAt("and", condition);
  const parts = written.flatMap((part) => restatements(part, child));
  return parts.every((part, index) => part === written[index]) ? filter : filtered(child, parts, origin);
}

/**
 * Drops NULL keys before a join, and copies what is known of a key to the other side, unless that side is preserved.
 *
 *     Join Inner, (a = c)           Join Inner, (a = c)
 *     :- Filter (a > 5)       =>    :- Filter (a > 5)
 *     +- Relation u[c]              +- Filter (isnotnull(c) AND (c > 5))
 *                                      +- Relation u[c]
 */
export const inferFiltersFromConstraints = operatorRule({
  name: "InferFiltersFromConstraints",
  on: ["filter", "join"],
  apply(plan, { planning }) {
    if (!planning.settings.get("spark.sql.constraintPropagation.enabled")) return plan;
    if (plan.kind === "filter") return inferSubqueryFilters(plan);
    if (!plan.condition || plan.type === "existence" || plan.variant) return plan;
    return updated(plan, {
      left: inferForSide(plan, plan.condition, "left"),
      right: inferForSide(plan, plan.condition, "right"),
    });
  },
});

/**
 * A NULL array gives no rows, so it is dropped before the generator. The joins above then know it too.
 *
 *     Generate explode(xs)          Generate explode(xs)
 *     +- Relation t[xs]       =>    +- Filter isnotnull(xs)
 *                                      +- Relation t[xs]
 */
export const inferFiltersFromGenerate = operatorRule({
  name: "InferFiltersFromGenerate",
  on: ["generate"],
  apply(generate) {
    const [input, ...others] = generate.generator.args;
    if (generate.outer || input?.kind !== "attribute" || others.length > 0) return generate;
    return { ...generate, child: filtered(generate.child, [inferredNotNull(input)], generate.origin) };
  },
});
