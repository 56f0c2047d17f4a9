import type { Origin } from "../base";
import { memoize } from "../base";
import { SIDES } from "../logical";
import type { JoinPrediction } from "../runtime";
import { findSalt, type Salt } from "../salting";
import { fullCondition } from "./join-keys";

/** The salt that the code has put on this join. */
export const saltOf = memoize((prediction: JoinPrediction): Salt | undefined => {
  const { written, root } = prediction;
  return written && findSalt(root.plan, written, fullCondition(prediction, written));
});

const crossJoinsOf = memoize((salt: Salt): Origin[] =>
  SIDES.flatMap((side) => salt[side].branches)
    .flatMap(({ route }) => route.definitions)
    .flatMap(({ step }) => (step.kind === "join" ? step.origin : [])),
);

/** The cross joins that copy a side once for each value of a salt on one of these joins. */
export const saltCrossJoins = memoize((joins: readonly JoinPrediction[]): ReadonlySet<Origin> => {
  const salts = joins.map(saltOf).filter((salt) => salt !== undefined);
  return new Set(salts.flatMap(crossJoinsOf));
});
