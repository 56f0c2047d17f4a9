import { type Estimate, leastOf } from "../cardinality";
import type { Side } from "../logical";
import type { Choice } from "../physical";
import type { JoinPrediction } from "../runtime";

export const likely = (estimate: Estimate | undefined): number | undefined =>
  estimate?.known ? estimate.likely : undefined;

/** The likely amount, without the rows that a filter of unknown share may drop. A warning compares this with its limit. */
export const least = (estimate: Estimate | undefined): number | undefined =>
  estimate?.known ? leastOf(estimate) : undefined;

export const isUpperBound = (estimate: Estimate | undefined): boolean =>
  estimate?.known === true && estimate.bound !== undefined;

export const largestRows = (prediction: JoinPrediction): number => likely(prediction.tasksAfter?.largest.rows) ?? 0;

/** A filter or an anti join may leave no rows at all, and then there is no basis to call a side too large. */
export function isFirm(prediction: JoinPrediction, side: Side): boolean {
  const { rows } = prediction[side];
  return rows.known && rows.low > 0;
}

export function hasNoNulls(prediction: JoinPrediction, side: Side): boolean {
  const { nullKeys } = prediction[side];
  return nullKeys.known && nullKeys.high === 0 && nullKeys.assumptions.length === 0;
}

/** Compares the real bytes, or else the planner's. The left side wins a tie, or where neither size is known. */
export function largerSide({ left, right }: JoinPrediction): Side {
  const real = [left, right].map(({ rowBytes }) => likely(rowBytes));
  const [first, second] = real.includes(undefined)
    ? [left, right].map(({ plannerBytes }) => plannerBytes.likely)
    : real;
  return second === undefined
    ? first === undefined
      ? "left"
      : "right"
    : first !== undefined && second > first
      ? "right"
      : "left";
}

export const finalChoice = ({ adaptive, planned }: JoinPrediction): Choice | undefined => adaptive ?? planned.choice;

export const isShuffled = (choice: Choice | undefined): boolean =>
  choice?.strategy === "SortMergeJoin" || choice?.strategy === "ShuffledHashJoin";

export const broadcastSide = (choice: Choice | undefined): Side | undefined =>
  choice?.strategy.startsWith("Broadcast") ? choice.buildSide : undefined;

const STRATEGY_NAMES = {
  BroadcastHashJoin: "broadcast hash join",
  ShuffledHashJoin: "shuffled hash join",
  SortMergeJoin: "sort-merge join",
  BroadcastNestedLoopJoin: "nested-loop join",
  CartesianProduct: "cartesian product",
};

export const strategyName = (prediction: JoinPrediction): string | undefined => {
  const choice = finalChoice(prediction);
  return choice && STRATEGY_NAMES[choice.strategy];
};
