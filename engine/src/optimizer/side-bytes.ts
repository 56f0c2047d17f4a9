import type { Join, Side } from "../logical";
import type { Planning } from "./planning";
import type { PlannerBytes } from "./results";
import { canBroadcastRight } from "./rules/push-down-left-semi-anti-join";
import { expandedBytes, plannerBytes } from "./size/planner-bytes";
import { rollupBeneath } from "./size/rollup-beneath";

/** The size that Spark's planner sees for one side of a join. */
export function sideBytes(join: Join, side: Side, planning: Planning): PlannerBytes {
  const rollup = side === "left" && rollupBeneath(join);
  return rollup && (join.ofFilter || canBroadcastRight(join, planning))
    ? expandedBytes(rollup, planning)
    : plannerBytes(join[side], planning);
}
