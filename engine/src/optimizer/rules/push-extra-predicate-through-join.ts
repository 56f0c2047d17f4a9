import { isCall, isDeterministic, type Plan, SIDES, splitAt } from "../../logical";
import { impliedWithin, outputIds } from "../expressions";
import { needsMatch } from "../join-types";
import { filtered, updated } from "../rewriting";

/** `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` also filters `a` by `x = 1 OR x = 3`. */
export function pushExtraPredicateThroughJoin(plan: Plan): Plan {
  if (plan.kind !== "join") return plan;
  const alternatives = splitAt("and", plan.condition).filter((part) => isCall(part, "or") && isDeterministic(part));
  const [left, right] = SIDES.map((side) => {
    const extra = needsMatch(plan.type, side)
      ? alternatives.flatMap((part) => impliedWithin(part, outputIds(plan[side])) ?? [])
      : [];
    return filtered(plan[side], extra, plan.origin);
  });
  return updated(plan, { left, right });
}
