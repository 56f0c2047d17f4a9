import type { Plan } from "../../logical";
import { maxRows } from "../max-rows";
import { emptyLike } from "../rewriting";
import { withChildren } from "../transform";
import { withoutGrouping } from "./remove-redundant-aggregates";

/** `LimitPushDown`: one distinct row is any one row. */
function ungrouped(plan: Plan): Plan {
  return plan.kind === "project"
    ? withChildren(plan, [withoutGrouping(plan.child) ?? plan.child])
    : (withoutGrouping(plan) ?? plan);
}

/** A limit that cannot be reached goes, and with it the size that it would have given the plan. */
export function eliminateLimits(plan: Plan): Plan {
  if (plan.kind !== "limit") return plan;
  if (plan.offset > 0) return maxRows(plan.child) <= plan.offset ? emptyLike(plan) : plan;
  if (typeof plan.count === "number" && maxRows(plan.child) <= plan.count) return plan.child;
  return plan.count === 1 ? withChildren(plan, [ungrouped(plan.child)]) : plan;
}
