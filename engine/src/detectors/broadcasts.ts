import { GB, MB } from "../base";
import { isLowerBound } from "../cardinality";
import { otherSide, SIDES, type Side } from "../logical";
import { canBuild } from "../physical";
import type { JoinPrediction, SidePrediction } from "../runtime";
import type { Settings } from "../spark";
import { INTEGER_BYTES, isInteger } from "../spark";
import { broadcastSide, finalChoice, isFirm, isShuffled, isUpperBound, least, likely } from "./figures";

const EASY_BROADCAST_BYTES = 256 * MB;
export const EASY_SHARE_OF_DRIVER = 8;
const LARGE_SIDE_BYTES = GB;

export function driverMemory(settings: Settings): number | undefined {
  const { value, uncertain } = settings.describe("spark.driver.memory");
  return value === undefined || uncertain ? undefined : Number(value);
}

/** After an anti join, a side likely has no rows but may have them all. Only the upper bound is then a safe basis. */
export function fitsEasily(prediction: JoinPrediction, side: Side): boolean {
  const { relationBytes, rows, failedBroadcast } = prediction[side];
  if (!relationBytes.known || !rows.known || isLowerBound(rows) || failedBroadcast) return false;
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

/** The same, where the other side is large whatever the unknown shares of filters are. */
export function surelyMissedBroadcast(prediction: JoinPrediction): Side | undefined {
  const side = missedBroadcast(prediction);
  return side && (least(prediction[otherSide(side)].rowBytes) ?? 0) >= LARGE_SIDE_BYTES ? side : undefined;
}

export interface BroadcastExcess {
  readonly side: Side;
  readonly limit: "table-size" | "rows" | "driver" | "result-size";
  readonly amount: number;
  readonly allowed: number;
  /** The whole range of the estimate is past one of Spark's own limits. */
  readonly fails: boolean;
  /** How a real run failed to broadcast the side. The other fields then tell only its likely size. */
  readonly inRun?: SidePrediction["failedBroadcast"];
}

function excessBy(amountOf: typeof likely, prediction: JoinPrediction, side: Side): BroadcastExcess | undefined {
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
    return (amountOf(estimate) ?? 0) >= allowed
      ? { side, limit, amount, allowed, fails: hard && estimate.known && estimate.low >= allowed }
      : [];
  });
  return passed.find(({ fails }) => fails) ?? passed[0];
}

/** The limit that a broadcast of the side would exceed. One that is sure to fail the job comes first. */
export function broadcastExcess(
  prediction: JoinPrediction,
  side = broadcastSide(finalChoice(prediction)),
): BroadcastExcess | undefined {
  if (!side) return undefined;
  const { failedBroadcast: inRun, relationBytes } = prediction[side];
  if (inRun) return { side, limit: "table-size", amount: likely(relationBytes) ?? 0, allowed: 0, fails: true, inRun };
  const hasSucceeded = prediction.observed && side === broadcastSide(finalChoice(prediction));
  return isFirm(prediction, side) && !hasSucceeded ? excessBy(least, prediction, side) : undefined;
}

/** The same where the broadcast side is only an upper bound. */
export function likelyBroadcastExcess(prediction: JoinPrediction): BroadcastExcess | undefined {
  const side = broadcastSide(finalChoice(prediction));
  return side && isUpperBound(prediction[side].rows) ? excessBy(likely, prediction, side) : undefined;
}
