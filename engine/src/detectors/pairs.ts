// A task can have an ordinary number of rows and still hold its join up, where each of them meets thousands of the other side's.

import { memoize } from "../base";
import { sureShare } from "../cardinality";
import { SIDES } from "../logical";
import type { JoinPrediction, SidePrediction, Task } from "../runtime";
import { finalChoice, isFirm, isShuffled, likely } from "./figures";

/** Comparing fewer pairs takes a task only seconds. */
const MANY_PAIRS = 1e9;
/** Comparing this many pairs costs more than to read and sort a row. */
const PAIRS_FOR_A_ROW = 100;
/** Pairs vary far more than rows between ordinary tasks, as they grow with the square of a key's rows. */
const PAIRS_FACTOR = 25;

export interface PairStraggler {
  readonly task: Task;
  readonly pairs: number;
  readonly medianPairs: number;
}

const rowsOfLargestKey = ({ hotKeys, rows, distinctKeys }: SidePrediction): number =>
  hotKeys[0]?.rows ?? (likely(rows) ?? 0) / (likely(distinctKeys) ?? Infinity);

/** Counting pairs matches the keys up again, so it is left for the joins that could have too many. */
const repeatsKeys = (prediction: JoinPrediction): boolean =>
  SIDES.some((side) => prediction[side].hotKeys.length > 0) &&
  SIDES.every((side) => rowsOfLargestKey(prediction[side]) >= PAIRS_FOR_A_ROW);

/** The task of a shuffled join that compares vastly more pairs than it has rows, and than an ordinary task does. */
export const likelyPairStraggler = memoize((prediction: JoinPrediction): PairStraggler | undefined => {
  const { tasksAfter, observed } = prediction;
  if (observed?.end === "finished" && !observed.isUneven) return undefined;
  if (!tasksAfter || !isShuffled(finalChoice(prediction)) || !repeatsKeys(prediction)) return undefined;
  const task = tasksAfter.mostPairs;
  const { pairs = 0 } = task;
  if (pairs < Math.max(MANY_PAIRS, PAIRS_FOR_A_ROW * (likely(task.rows) ?? Infinity))) return undefined;
  // The pieces that AQE cuts the hot key into may be most of the tasks.
  const medianPairs = Math.min(...[tasksAfter, prediction.tasksBefore].map((tasks) => tasks?.median.pairs ?? Infinity));
  return pairs >= PAIRS_FACTOR * medianPairs ? { task, pairs, medianPairs } : undefined;
});

/** The same, whatever the unknown shares of filters are. */
export function pairStraggler(prediction: JoinPrediction): PairStraggler | undefined {
  const slow = SIDES.every((side) => isFirm(prediction, side)) ? likelyPairStraggler(prediction) : undefined;
  const share = sureShare(prediction.left.rows) * sureShare(prediction.right.rows);
  return slow && slow.pairs * share >= MANY_PAIRS ? slow : undefined;
}

/** The most pairs that one task compares, in all the joins at this one's place. A split leaves two there. */
export const mostPairsAt = ({ action, origin }: JoinPrediction): number =>
  action.joins
    .filter((join) => join.origin === origin)
    .reduce((most, { tasksAfter }) => Math.max(most, tasksAfter?.mostPairs.pairs ?? 0), 0);
