import {
  type Aggregate,
  type Distinct,
  type Expr,
  expressionsOf,
  exprText,
  isAggregateCall,
  isDeterministic,
  outputOf,
  type Plan,
  passed,
  someExpr,
} from "../../logical";
import { isUniqueOn } from "../distinct-keys";
import { allDeterministic, columnsRead, keyOf, readsColumns, replaceParts, withoutRepeats } from "../expressions";
import { maxRows } from "../max-rows";
import { defined, extended, mapExpressions } from "../rewriting";
import { operatorRule } from "../rule";
import { simplify } from "./constant-folding";
import { ignoresDuplicates } from "./eliminate-outer-join";

type Grouping = Aggregate | Distinct;

const isGrouping = (plan: Plan): plan is Grouping => plan.kind === "distinct" || plan.kind === "aggregate";
const keysOf = (plan: Grouping): readonly Expr[] => (plan.kind === "distinct" ? plan.keys : plan.groupBy);

/** Its columns that no aggregate function computes. */
const plainColumns = (plan: Grouping) =>
  plan.kind === "distinct"
    ? plan.keys.map(passed)
    : plan.columns.filter(({ expr }) => isDeterministic(expr) && !someExpr(expr, isAggregateCall));

function withoutLower(upper: Grouping): Plan | undefined {
  const between = upper.child.kind === "project" && allDeterministic(upper.child.columns) ? upper.child : undefined;
  const lower = between?.child ?? upper.child;
  if (!isGrouping(lower) || keysOf(lower).length === 0 || !ignoresDuplicates(upper)) return undefined;
  const columns = plainColumns(lower);
  const plain = new Set(columns.map(({ attribute }) => attribute.id));
  const read = between ? expressionsOf(between) : upper.kind === "distinct" ? outputOf(upper) : expressionsOf(upper);
  if (!read.flatMap(columnsRead).every(({ id }) => plain.has(id))) return undefined;
  const child: Plan = { kind: "project", child: lower.child, columns, origin: lower.origin };
  return { ...upper, child: between ? { ...between, child } : child };
}

/** The same columns without the grouping, where that does nothing but drop repeated rows. */
export function withoutGrouping(plan: Plan): Plan | undefined {
  if (!isGrouping(plan) || keysOf(plan).length === 0) return undefined;
  const columns = plainColumns(plan);
  return columns.length === outputOf(plan).length
    ? { kind: "project", child: plan.child, columns, origin: plan.origin }
    : undefined;
}

/**
 * Drops a grouping whose input is unique already, and one whose only reader ignores repeated rows.
 *
 *     Aggregate [a], [a]                  Aggregate [a], [a]
 *     +- Aggregate [a, b], [a, b]   =>    +- Project [a, b]
 */
export const removeRedundantAggregates = operatorRule({
  name: "RemoveRedundantAggregates",
  on: ["aggregate", "distinct"],
  apply(plan) {
    if (!isGrouping(plan)) return plan;
    const simpler = withoutLower(plan);
    if (simpler) return simpler;
    const ungrouped = withoutGrouping(plan);
    return ungrouped && (maxRows(plan.child) <= 1 || isUniqueOn(plan.child, keysOf(plan))) ? ungrouped : plan;
  },
});

/**
 * Drops the grouping keys that are constant and, as Spark's `RemoveRepetitionFromGroupExpressions` does, those that are
 * repeated. It runs before constants propagate, so a key that becomes constant later stays.
 *
 *     Aggregate [a, 1, a], [a]    =>    Aggregate [a], [a]
 */
export const removeLiteralFromGroupExpressions = operatorRule({
  name: "RemoveLiteralFromGroupExpressions",
  on: ["aggregate"],
  needs: ["aggregate"],
  apply(plan) {
    if (plan.groupingSets) return plan;
    const keys = withoutRepeats(plan.groupBy.filter((key) => simplify(key).kind !== "literal"));
    return keys.length === 0 || keys.length === plan.groupBy.length ? plan : { ...plan, groupBy: keys };
  },
});

/**
 * Computes the grouping expressions in a projection of their own, so that the aggregate groups by columns.
 *
 *     Aggregate [(a + 1)], [count(1) AS n]          Aggregate [x], [count(1) AS n]
 *     +- Relation t[a]                        =>    +- Project [a, (a + 1) AS x]
 *                                                      +- Relation t[a]
 */
export const pullOutGroupingExpressions = operatorRule({
  name: "PullOutGroupingExpressions",
  on: ["aggregate"],
  needs: ["aggregate"],
  apply(plan) {
    const computed = plan.groupBy.filter((expr) => expr.kind !== "attribute" && readsColumns(expr));
    if (computed.length === 0) return plan;
    const columns = new Map(computed.map((expr) => [keyOf(expr), defined(exprText(expr), expr)]));
    const replace = (part: Expr): Expr | undefined =>
      isAggregateCall(part) ? part : columns.get(keyOf(part))?.attribute;
    return mapExpressions({ ...plan, child: extended(plan.child, [...columns.values()]) }, (expr) =>
      replaceParts(expr, replace),
    );
  },
});
