import { type Join, type Plan, SIDES, type Side } from "../../logical";
import { allDeterministic } from "../expressions";
import { isSemiOrAnti } from "../join-types";
import { withChildren } from "../transform";

const MAX_DEPTH = 50;

function takesLimit({ type, condition }: Join, side: Side): boolean {
  if (type === "existence") return false;
  if (condition) return type === `${side}_outer`;
  return side === "left" || !isSemiOrAnti(type);
}

/** The plan once each of its partitions is cut to `count` rows. */
function cutTo(count: number, plan: Plan, depth: number): Plan {
  const cut = (input: Plan): Plan => cutTo(count, input, depth + 1);
  if (depth > MAX_DEPTH) return plan;
  switch (plan.kind) {
    case "limit":
      return typeof plan.count === "number" && count < plan.count && plan.offset === 0 && !plan.local
        ? { ...plan, local: true }
        : plan;
    case "project":
      return allDeterministic(plan.columns) ? withChildren(plan, [cut(plan.child)]) : plan;
    case "union":
      return withChildren(plan, plan.children.map(cut));
    case "join":
      return withChildren(
        plan,
        SIDES.map((side) => (takesLimit(plan, side) ? cut(plan[side]) : plan[side])),
      );
    default:
      return plan;
  }
}

/**
 * A limit, such as that of `show()`, goes into each partition of a join's preserved side. It takes the place of a larger
 * limit there, and with that goes the small size that the side had.
 */
export function limitPushDown(plan: Plan): Plan {
  if (plan.kind !== "limit" || typeof plan.count !== "number") return plan;
  const below = plan.child.kind === "project" ? plan.child.child : plan.child;
  if (below.kind !== "join" && below.kind !== "union") return plan;
  return withChildren(plan, [cutTo(plan.count + plan.offset, plan.child, 0)]);
}
