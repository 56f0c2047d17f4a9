import { GB, MB } from "../base";
import type { Estimate } from "../cardinality";
import { otherSide, SIDES, type Side } from "../logical";
import type { Choice } from "../physical";
import { canBuild } from "../physical";
import type { JoinPrediction, Task } from "../runtime";
import type { Settings } from "../spark";
import { INTEGER_BYTES, isInteger } from "../spark";
import { saltOf } from "./join-keys";

export const STRAGGLER_FACTOR = 5;
const STRAGGLER_BYTES = 256 * MB;
const EASY_BROADCAST_BYTES = 256 * MB;
export const EASY_SHARE_OF_DRIVER = 8;
const LARGE_SIDE_BYTES = GB;

export const likely = (estimate: Estimate | undefined): number | undefined =>
  estimate?.known ? estimate.likely : undefined;

/** A filter of unknown effect may leave no rows at all, and then there is no basis to call a side too large. */
function isFirm(prediction: JoinPrediction, side: Side): boolean {
  const { rows } = prediction[side];
  return rows.known && rows.low > 0;
}

export function hasNoNulls(prediction: JoinPrediction, side: Side): boolean {
  const { nullKeys } = prediction[side];
  return nullKeys.known && nullKeys.high === 0 && nullKeys.assumptions.length === 0;
}

export const finalChoice = ({ adaptive, planned }: JoinPrediction): Choice | undefined => adaptive ?? planned.choice;

export const isShuffled = (choice: Choice | undefined): boolean =>
  choice?.strategy === "SortMergeJoin" || choice?.strategy === "ShuffledHashJoin";

export const broadcastSide = (choice: Choice | undefined): Side | undefined =>
  choice?.strategy.startsWith("Broadcast") ? choice.buildSide : undefined;

export function driverMemory(settings: Settings): number | undefined {
  const { value, uncertain } = settings.describe("spark.driver.memory");
  return value === undefined || uncertain ? undefined : Number(value);
}

export const stragglerBytes = (settings: Settings): number =>
  Math.min(STRAGGLER_BYTES, Number(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes")));

export interface Straggler {
  readonly task: Task;
  readonly rows: number;
  readonly bytes: number;
  readonly medianRows: number;
  /** The side that brings most of its rows. */
  readonly side: Side;
}

/** A large task of a shuffled join that has many times the median's rows, after AQE. */
export function outlier(prediction: JoinPrediction): Straggler | undefined {
  const { tasksAfter, settings } = prediction;
  if (!tasksAfter || !isShuffled(finalChoice(prediction))) return undefined;
  const task = tasksAfter.largest;
  const [rows, bytes, medianRows] = [likely(task.rows), likely(task.bytes), likely(tasksAfter.median.rows)];
  if (rows === undefined || bytes === undefined || medianRows === undefined) return undefined;
  if (rows < STRAGGLER_FACTOR * medianRows || bytes < stragglerBytes(settings)) return undefined;
  return { task, rows, bytes, medianRows, side: task.sideRows.left >= task.sideRows.right ? "left" : "right" };
}

/** The mean rows of the planned partitions besides the largest task. */
export function meanOfOthers({ left, right, tasksBefore }: JoinPrediction, { rows }: Straggler): number {
  const others = (tasksBefore?.count ?? 1) - 1;
  return others > 0 ? ((likely(left.rows) ?? 0) + (likely(right.rows) ?? 0) - rows) / others : 0;
}

/**
 * The task that holds a shuffled join up. A salt's rows lift the median only once they reach half of the partitions,
 * so by the median alone a smaller task could count where a larger one does not. The mean does not move with the salt.
 */
export function straggler(prediction: JoinPrediction): Straggler | undefined {
  const slow = outlier(prediction);
  return slow && slow.rows < STRAGGLER_FACTOR * meanOfOthers(prediction, slow) && saltOf(prediction) ? undefined : slow;
}

/** A side's likely rows can be none while its most are all, as after an anti join. Only the most is then a basis. */
export function fitsEasily(prediction: JoinPrediction, side: Side): boolean {
  const { relationBytes, rows } = prediction[side];
  if (!relationBytes.known || !rows.known) return false;
  const limit = Math.min(EASY_BROADCAST_BYTES, (driverMemory(prediction.settings) ?? Infinity) / EASY_SHARE_OF_DRIVER);
  return (rows.likely * 100 < rows.high && rows.low === 0 ? relationBytes.high : relationBytes.likely) <= limit;
}

export const canBroadcast = ({ type, join }: JoinPrediction, side: Side): boolean =>
  canBuild("BroadcastHashJoin", type, side) && join.neverCopied !== side;

/** The side that would fit easily in a broadcast, while a large one is shuffled to meet it. */
export function missedBroadcast(prediction: JoinPrediction): Side | undefined {
  if (!isShuffled(prediction.planned.choice)) return undefined;
  return SIDES.find((side) => {
    const { moves, rowBytes } = prediction[otherSide(side)];
    const isLarge = moves === "shuffle" && (likely(rowBytes) ?? 0) >= LARGE_SIDE_BYTES;
    return isLarge && canBroadcast(prediction, side) && fitsEasily(prediction, side);
  });
}

export interface BroadcastExcess {
  readonly side: Side;
  readonly limit: "table-size" | "rows" | "driver" | "result-size";
  readonly amount: number;
  readonly allowed: number;
  /** The whole range of the estimate is past one of Spark's own limits. */
  readonly fails: boolean;
}

/** The limit that broadcasting a side passes, the hardest first. */
export function broadcastExcess(
  prediction: JoinPrediction,
  side = broadcastSide(finalChoice(prediction)),
): BroadcastExcess | undefined {
  if (!side || !isFirm(prediction, side)) return undefined;
  const { settings, keys } = prediction;
  const { relationBytes, rows, compressedBytes } = prediction[side];
  const keyBytes = keys[side].reduce(
    (sum, { type }) => sum + (isInteger(type) ? INTEGER_BYTES[type.kind] : Infinity),
    0,
  );
  const tableLimit = Number(settings.get("spark.sql.maxBroadcastTableSize"));
  const rowLimit = settings.profile.limits[keyBytes <= 8 ? "broadcastRowsWithLongKey" : "broadcastRows"];
  const resultSize = settings.describe("spark.driver.maxResultSize");
  const limits = [
    { limit: "table-size", estimate: relationBytes, allowed: tableLimit, hard: true },
    { limit: "rows", estimate: rows, allowed: rowLimit, hard: true },
    { limit: "driver", estimate: relationBytes, allowed: (driverMemory(settings) ?? Infinity) / 2, hard: false },
    {
      limit: "result-size",
      estimate: compressedBytes,
      allowed: resultSize.uncertain ? Infinity : Number(resultSize.value) || Infinity,
      hard: false,
    },
  ] as const;
  const passed = limits.flatMap(({ limit, estimate, allowed, hard }) => {
    const amount = likely(estimate) ?? 0;
    return amount >= allowed
      ? { side, limit, amount, allowed, fails: hard && estimate.known && estimate.low >= allowed }
      : [];
  });
  return passed.find(({ fails }) => fails) ?? passed[0];
}

/** The side of a shuffled hash join whose largest partition's table will not fit in a task. */
export function unfitBuild(prediction: JoinPrediction): Side | undefined {
  const { strategy, buildSide } = finalChoice(prediction) ?? {};
  const build = strategy === "ShuffledHashJoin" && buildSide ? prediction.memory?.build[buildSide] : undefined;
  return buildSide && build?.fits === false && isFirm(prediction, buildSide) ? buildSide : undefined;
}

export const spills = (prediction: JoinPrediction): boolean =>
  finalChoice(prediction)?.strategy === "SortMergeJoin" &&
  prediction.memory?.ordinaryTasksSpill === true &&
  isFirm(prediction, largerSide(prediction));

/** By real bytes, else by the planner's. A tie, or no way to tell, goes to the left. */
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

/** Copies can also hide a straggler, by raising the median. */
const shrinksLargestTask = (before: JoinPrediction, after: JoinPrediction): boolean =>
  (likely(after.tasksAfter?.largest.rows) ?? Infinity) < (likely(before.tasksAfter?.largest.rows) ?? 0) * 0.8;

const FATAL = [broadcastExcess, unfitBuild];
const SLOW = [straggler, missedBroadcast, spills];

/** A change helps if it ends a trouble, and brings none that is as grave. */
export function helps(before: JoinPrediction, after: JoinPrediction | undefined): boolean {
  if (!after) return false;
  const has = (prediction: JoinPrediction) => (symptom: (prediction: JoinPrediction) => unknown) =>
    Boolean(symptom(prediction));
  if (FATAL.some(has(after))) return false;
  if (FATAL.some(has(before))) return true;
  const worst = SLOW.find(has(before));
  if (worst === straggler && isShuffled(finalChoice(after)) && !shrinksLargestTask(before, after)) return false;
  return worst !== undefined && !has(after)(worst) && SLOW.filter(has(after)).every(has(before));
}

export const hasTrouble = (prediction: JoinPrediction): boolean =>
  [...FATAL, ...SLOW].some((symptom) => symptom(prediction));
