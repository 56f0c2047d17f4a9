import {
  type Aggregate,
  type Distinct,
  type Expr,
  expressionsOf,
  isAggregateCall,
  isDeterministic,
  outputOf,
  type Plan,
  passed,
  someExpr,
} from "../../logical";
import { isUniqueOn } from "../distinct-keys";
import { allDeterministic, columnsRead, withoutRepeats } from "../expressions";
import { maxRows } from "../max-rows";
import { ignoresDuplicates } from "./eliminate-outer-join";

type Grouping = Aggregate | Distinct;

const isGrouping = (plan: Plan): plan is Grouping =>
  plan.kind === "distinct" || (plan.kind === "aggregate" && !plan.groupingSets);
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

/** `RemoveLiteralFromGroupExpressions` and `RemoveRepetitionFromGroupExpressions`, which run before constants propagate. */
export function withPlainKeys(plan: Aggregate): Plan {
  const keys = withoutRepeats(plan.groupBy.filter(({ kind }) => kind !== "literal"));
  return keys.length === 0 || keys.length === plan.groupBy.length ? plan : { ...plan, groupBy: keys };
}

/** The same columns without the grouping, where that does nothing but drop repeated rows. */
export function withoutGrouping(plan: Plan): Plan | undefined {
  if (!isGrouping(plan) || keysOf(plan).length === 0) return undefined;
  const columns = plainColumns(plan);
  return columns.length === outputOf(plan).length
    ? { kind: "project", child: plan.child, columns, origin: plan.origin }
    : undefined;
}

/** Drops a grouping whose input is unique already, and one whose only reader ignores repeated rows. */
export function removeRedundantAggregates(plan: Plan): Plan {
  if (!isGrouping(plan)) return plan;
  const simpler = withoutLower(plan);
  if (simpler) return simpler;
  const ungrouped = withoutGrouping(plan);
  if (ungrouped && (maxRows(plan.child) <= 1 || isUniqueOn(plan.child, keysOf(plan)))) return ungrouped;
  return plan;
}
