import { type Phrase, phrase } from "../base";
import { broadcastSide, finalChoice, isShuffled, largestRows, likely } from "../detectors";
import type { JoinPrediction } from "../runtime";
import type { FixId, SimulatedFix } from "./fix";

/** These are there to change how the join runs. The other fixes mend or tidy the code, which is a gain by itself. */
const CHANGES_PLAN: readonly FixId[] = ["broadcast", "shuffle-hash", "merge-hint", "set-conf", "prune-columns"];
export const SPREADING: readonly FixId[] = ["split-null-keys", "salt-hot-keys", "split-hot-keys", "salt"];

function figuresOf(prediction: JoinPrediction): string {
  const { planned, tasksAfter } = prediction;
  const side = broadcastSide(finalChoice(prediction));
  const sizes = [tasksAfter?.count, likely(tasksAfter?.largest.bytes), side && likely(prediction[side].relationBytes)];
  return JSON.stringify([planned.choice, finalChoice(prediction), largestRows(prediction), ...sizes]);
}

/** Why a legal rewrite is known to gain nothing. */
export function whyPointless({ fix: { id }, after }: SimulatedFix, before: JoinPrediction): Phrase | undefined {
  if (!after || !before.planned.choice) return undefined;
  if (SPREADING.includes(id)) {
    if (!isShuffled(before.planned.choice)) return phrase`The join is not shuffled, so there is nothing to spread.`;
    const gainsNothing = largestRows(before) > 0 && largestRows(after) >= largestRows(before);
    return gainsNothing ? phrase`The largest task would be no smaller.` : undefined;
  }
  return CHANGES_PLAN.includes(id) && figuresOf(before) === figuresOf(after)
    ? phrase`The plan and its figures would stay the same.`
    : undefined;
}
