import type { Plan } from "../../logical";
import { allDeterministic } from "../expressions";
import { onlyChangesIds } from "../rewriting";

/** Spark does this to every projection. It changes a size only where a subquery or a UDF meets a computed column. */
export function pushProjectionThroughLimit(plan: Plan): Plan {
  if (plan.kind !== "project" || plan.child.kind !== "limit") return plan;
  if (!allDeterministic(plan.columns) || plan.columns.every(({ expr }) => expr.kind === "attribute")) return plan;
  return { ...plan.child, child: { ...plan, child: plan.child.child } };
}

/** On Spark 3.5 a projection passes a limit and stops at its offset. The limit then no longer sees that no rows are left. */
export function pushProjectionToOffset(plan: Plan): Plan {
  if (plan.kind !== "project" || plan.child.kind !== "limit" || plan.child.count === undefined) return plan;
  const limit = plan.child;
  const skipping: Plan = limit.offset > 0 ? { ...limit, count: undefined } : limit.child;
  if (skipping.kind !== "limit" || skipping.count !== undefined) return plan;
  if (onlyChangesIds(plan) || !allDeterministic(plan.columns)) return plan;
  return { ...limit, offset: 0, child: { ...plan, child: skipping } };
}
