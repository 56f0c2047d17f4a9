import { code, formatBytes, formatRows, type Phrase, phrase } from "../base";
import { type Estimate, sureShare } from "../cardinality";
import type { Side } from "../logical";
import type { JoinPrediction } from "../runtime";
import { broadcastExcess, driverMemory, missedBroadcast } from "./broadcasts";
import { finalChoice, isFirm, isShuffled, largerSide, likely } from "./figures";
import { mostPairsAt, pairStraggler } from "./pairs";
import { straggler } from "./stragglers";

/** The side of a shuffled hash join whose largest partition's table will not fit in a task. */
export function likelyUnfitBuild(prediction: JoinPrediction): Side | undefined {
  const { strategy, buildSide } = finalChoice(prediction) ?? {};
  const build = strategy === "ShuffledHashJoin" && buildSide ? prediction.memory?.build[buildSide] : undefined;
  return build?.fits === false && prediction.observed?.end !== "finished" ? buildSide : undefined;
}

export const likelySpills = (prediction: JoinPrediction): boolean =>
  finalChoice(prediction)?.strategy === "SortMergeJoin" &&
  prediction.memory?.ordinaryTasksSpill === true &&
  prediction.observed?.spilled !== false;

/** Whether so many bytes of a side outgrow a task, whatever the unknown shares of filters are. */
function surelyOutgrows(prediction: JoinPrediction, side: Side, bytes: Estimate | undefined): boolean {
  const share = sureShare(prediction[side].rows);
  const outgrows = share === 1 || share * (likely(bytes) ?? 0) >= (prediction.memory?.available ?? Infinity);
  return outgrows && isFirm(prediction, side);
}

export function unfitBuild(prediction: JoinPrediction): Side | undefined {
  const side = likelyUnfitBuild(prediction);
  return side && surelyOutgrows(prediction, side, prediction.memory?.build[side].bytes) ? side : undefined;
}

export const spills = (prediction: JoinPrediction): boolean =>
  likelySpills(prediction) && surelyOutgrows(prediction, largerSide(prediction), prediction.tasksAfter?.median.bytes);

/** Copies can hide a straggler by raising the median, so the largest task must shrink too. */
const shrinksLargestTask = (before: JoinPrediction, after: JoinPrediction): boolean =>
  (likely(after.tasksAfter?.largest.rows) ?? Infinity) < (likely(before.tasksAfter?.largest.rows) ?? 0) * 0.8;

/** A cure leaves at most this share of the largest task. */
export const CURED_SHARE = 0.5;

const FATAL = [broadcastExcess, unfitBuild];
const SLOW = [straggler, missedBroadcast, spills];

/** A change helps if it ends a trouble, and brings none that is as severe. One that leaves the plan unknown only hides it. */
export function helps(before: JoinPrediction, after: JoinPrediction | undefined): boolean {
  if (!after) return false;
  const has = (prediction: JoinPrediction) => (symptom: (prediction: JoinPrediction) => unknown) =>
    Boolean(symptom(prediction));
  if (FATAL.some(has(after))) return false;
  if (FATAL.some(has(before))) return true;
  if (!finalChoice(after)) return false;
  const worst = SLOW.find(has(before));
  // No fix lessens a hot key's pairs in all, so it is enough to spread them further.
  if (pairStraggler(before)) {
    if (mostPairsAt(after) > CURED_SHARE * mostPairsAt(before)) return false;
    if (worst !== straggler) return SLOW.filter(has(after)).every(has(before));
  }
  if (worst === straggler && isShuffled(finalChoice(after)) && !shrinksLargestTask(before, after)) return false;
  return worst !== undefined && !has(after)(worst) && SLOW.filter(has(after)).every(has(before));
}

export const hasTrouble = (prediction: JoinPrediction): boolean =>
  [...FATAL, ...SLOW, pairStraggler].some((symptom) => symptom(prediction));

const RESULT_SIZE = "spark.driver.maxResultSize";

const lowest = (estimate: Estimate): number => (estimate.known ? estimate.low : 0);

/**
 * Why Spark would fail to run the join. A broadcast must be past a limit with the whole range of its estimate. A limit of
 * the driver counts only where the config or the code states it, since clusters commonly raise the defaults.
 */
export function failureOf(prediction: JoinPrediction): Phrase | undefined {
  const built = unfitBuild(prediction);
  if (built) {
    const bytes = formatBytes(likely(prediction.memory?.build[built].bytes) ?? 0);
    return phrase`a hash table of about ${bytes} from ${code(prediction[built].label)} does not fit in a task's memory`;
  }
  const excess = broadcastExcess(prediction);
  if (!excess) return undefined;
  const { side, limit, amount, allowed, fails } = excess;
  const { label, relationBytes, compressedBytes } = prediction[side];
  const broadcast = phrase`a broadcast of ${code(label)}`;
  if (excess.inRun) return phrase`${broadcast} has failed in the run`;
  if (fails && limit === "rows")
    return phrase`${broadcast}, at ${formatRows(amount)}, is past Spark's limit of ${formatRows(allowed)}`;
  const size = phrase`${broadcast}, at about ${formatBytes(likely(relationBytes) ?? amount)},`;
  if (fails) return phrase`${size} is past Spark's limit of ${formatBytes(allowed)}`;
  const driver = driverMemory(prediction.settings);
  if (driver && lowest(relationBytes) >= driver)
    return phrase`${size} is more than the driver's ${formatBytes(driver)}`;
  const { value, source, uncertain } = prediction.settings.describe(RESULT_SIZE);
  const isPast = source !== "default" && !uncertain && Number(value) > 0 && lowest(compressedBytes) >= Number(value);
  return isPast ? phrase`${size} is past ${code(RESULT_SIZE)}` : undefined;
}

/** Why a change would make a job fail. With `always`, it counts even if the join fails as it is. */
export function newFailure(
  before: JoinPrediction,
  after: JoinPrediction | undefined,
  always = false,
): Phrase | undefined {
  const failure = after && (always || !failureOf(before)) ? failureOf(after) : undefined;
  return failure && phrase`The job would fail: ${failure}.`;
}
