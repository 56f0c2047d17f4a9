import { type Aggregate, type Expr, isAggregateCall, type Join, type Plan, someExpr, splitAt } from "../../logical";
import { definitionsOf, isInferred, outputIds, substitute } from "../expressions";
import { isSemiOrAnti } from "../join-types";
import { pushThrough } from "../push-through";

const readsOnlyKeys = (condition: Expr, { columns }: Aggregate): boolean =>
  !someExpr(substitute(condition, definitionsOf(columns)), isAggregateCall);

/** The rollup or cube that all these conditions could pass, with only filters and projections above it. */
function groupingSetsUnder(plan: Plan, conditions: readonly Expr[], join: Join): Aggregate | undefined {
  // A semi join waits for a written filter to go first. A subquery is a filter itself, and passes it.
  if (plan.kind === "filter") {
    const ahead = join.ofFilter ? [] : splitAt("and", plan.condition).filter((part) => !isInferred(part));
    return groupingSetsUnder(plan.child, [...conditions, ...ahead], join);
  }
  if (plan.kind === "join" && isSemiOrAnti(plan.type) && plan.condition)
    return groupingSetsUnder(plan.left, [...conditions, plan.ofFilter ?? plan.condition], join);
  if (plan.kind === "aggregate")
    return plan.groupingSets && conditions.every((part) => readsOnlyKeys(part, plan)) ? plan : undefined;
  if (plan.kind !== "project") return undefined;
  const below = conditions.flatMap((part) => pushThrough(plan, part, outputIds(join.right)) ?? []);
  return below.length === conditions.length ? groupingSetsUnder(plan.child, below, join) : undefined;
}

/**
 * Spark runs a semi join or a subquery on a rollup's keys between the copying of the rows and their grouping, where our
 * plan has one operator for both. This is the rollup that the join could enter.
 */
export function rollupBeneath(join: Join): Aggregate | undefined {
  const condition = join.ofFilter ?? (isSemiOrAnti(join.type) ? join.condition : undefined);
  return condition && groupingSetsUnder(join.left, [condition], join);
}
