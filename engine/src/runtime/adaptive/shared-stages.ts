import { childrenOf, type Join, otherSide, type Plan, SIDES } from "../../logical";
import type { PhysicalPlan, PlannedJoin } from "../planned-joins";
import type { JoinPrediction } from "../prediction";

const KEEPS_STAGE = new Set(["project", "filter", "generate", "sample", "union"]);

/** The inputs that run in the same stage as an operator. */
function inputsInStage(plan: Plan, { joins, reusing }: PhysicalPlan): readonly Plan[] {
  if (plan.kind !== "join") return KEEPS_STAGE.has(plan.kind) || reusing.has(plan) ? childrenOf(plan) : [];
  const { exchanges, selection } = joins.get(plan) as PlannedJoin;
  if (exchanges) return SIDES.filter((side) => !exchanges[side].shuffled).map((side) => plan[side]);
  return selection.choice?.buildSide ? [plan[otherSide(selection.choice.buildSide)]] : [];
}

function joinsInStage(top: Plan, physical: PhysicalPlan): PlannedJoin[] {
  const stage = new Set([top]);
  for (const plan of stage) for (const input of inputsInStage(plan, physical)) stage.add(input);
  return [...stage].flatMap((plan) => physical.joins.get(plan as Join) ?? []);
}

/**
 * AQE splits all the skewed joins of a stage or none, so one whose partitioning is reused holds back the others under
 * the same union. Marks those, and tells whether there were any.
 */
export function holdBackNeighbours(predictions: readonly JoinPrediction[], physical: PhysicalPlan): boolean {
  const joinsWhere = (test: (prediction: JoinPrediction) => unknown) =>
    new Set(predictions.filter(test).map(({ join }) => join));
  const held = joinsWhere(
    ({ adaptive, skew }) =>
      adaptive?.strategy !== "BroadcastHashJoin" &&
      skew.some(({ obstacle }) => obstacle?.kind === "partitioning-reused-after"),
  );
  const split = joinsWhere(({ adaptive }) => adaptive?.skewSplit);
  if (held.size === 0 || split.size === 0) return false;
  let marked = false;
  for (const union of [...physical.layouts.keys()].filter(({ kind }) => kind === "union")) {
    const stage = joinsInStage(union, physical);
    const cause = stage.find(({ join }) => held.has(join));
    if (!cause?.reusedBy) continue;
    for (const neighbour of stage.filter(({ join }) => split.has(join))) {
      neighbour.reusedBy = { ...cause.reusedBy, ofJoin: cause.join.origin };
      marked = true;
    }
  }
  return marked;
}
