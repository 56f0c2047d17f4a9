import { expressionsOf, isAggregateCall, isDeterministic, mapChildren, type Plan } from "../../logical";
import { isFloating } from "../../spark";
import { partsOf } from "../expressions";
import { operatorRule } from "../rule";
import { derived, withChildren } from "../transform";

/** Whether a sort beneath the operator matters only for the order of its output. */
const keepsOrderOnly = (plan: Plan): plan is Plan & { child: Plan } =>
  (plan.kind === "project" || plan.kind === "filter" || plan.kind === "repartition" || plan.kind === "sort") &&
  expressionsOf(plan).every(isDeterministic);

const unsorted = derived<Plan>(
  (plan, of) => {
    if (!keepsOrderOnly(plan)) return plan;
    return plan.kind === "sort" ? of(plan.child) : withChildren(plan, [of(plan.child)]);
  },
  (plan) => (keepsOrderOnly(plan) ? [plan.child] : []),
);

function ignoresOrder(plan: Plan): boolean {
  if (plan.kind === "distinct") return true;
  if (plan.kind !== "aggregate") return plan.kind === "join" || (plan.kind === "sort" && plan.global);
  return partsOf(expressionsOf(plan), isAggregateCall).every((call) => {
    if (call.kind !== "call") return false;
    const exactSum = (call.name === "sum" || call.name === "avg") && !call.args.some(({ type }) => isFloating(type));
    return exactSum || call.name === "min" || call.name === "max" || call.name === "count";
  });
}

/**
 * Drops a sort where the next step loses the order anyway. The columns that only the sort reads can then be pruned.
 *
 *     Join Inner                  Join Inner
 *     :- Sort [b], true     =>    :- Relation t[a,b]
 *     :  +- Relation t[a,b]
 */
export const eliminateSorts = operatorRule({
  name: "EliminateSorts",
  on: ["join", "aggregate", "distinct", "sort"],
  needs: ["sort"],
  apply: (plan) => (ignoresOrder(plan) ? mapChildren(plan, unsorted) : plan),
});
