import type { Missing } from "../base";
import { SIDES } from "../logical";
import type { JoinPrediction } from "../runtime";
import { isFirm } from "./figures";

export interface UpperBound {
  /** What would tell the filters' shares. It is empty where nothing that the user can state would. */
  readonly settledBy: readonly Missing[];
}

/** Set where a filter whose share is unknown makes a join's figures an upper bound. */
export const upperBoundOf = (prediction: JoinPrediction): UpperBound | undefined =>
  SIDES.some((side) => prediction[side].rows.known && !isFirm(prediction, side)) ? { settledBy: [] } : undefined;
