import { type Expr, exprText, isAggregateCall, type Plan } from "../../logical";
import { keyOf, readsColumns, replaceParts } from "../expressions";
import { defined, extended, mapExpressions } from "../rewriting";

/** Computes the grouping expressions in a projection of their own, so that the aggregate groups by columns. */
export function pullOutGroupingExpressions(plan: Plan): Plan {
  if (plan.kind !== "aggregate") return plan;
  const computed = plan.groupBy.filter((expr) => expr.kind !== "attribute" && readsColumns(expr));
  if (computed.length === 0) return plan;
  const columns = new Map(computed.map((expr) => [keyOf(expr), defined(exprText(expr), expr)]));
  const replace = (part: Expr): Expr | undefined =>
    isAggregateCall(part) ? part : columns.get(keyOf(part))?.attribute;
  return mapExpressions({ ...plan, child: extended(plan.child, [...columns.values()]) }, (expr) =>
    replaceParts(expr, replace),
  );
}
