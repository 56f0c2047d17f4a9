import { code, concatMap, formatBytes, type Phrase, phrase } from "../../base";
import { bySide } from "../../cardinality";
import { SIDES, type Side } from "../../logical";
import type { Settings } from "../../spark";
import { shuffleBytesOf } from "../arrivals";
import type { Step } from "../layout/layout";
import { largestOf, medianOf, type Run, rowsIn } from "../partitions/runs";
import type { Skew } from "../prediction";
import type { ShuffledJoin } from "../shuffled-join";
import { coalesced } from "./coalescing";
import { skewTestOf, whole } from "./skewed-partitions";
import { reusedAfter, sizeObstacle, standingObstacle, stepName } from "./split-obstacles";

/** A side's partition stands out from this many times the median task's rows. */
const STANDS_OUT = 2;
/** Below this many rows it is chance that decides a partition's size. */
const FEW_ROWS = 1000;

export interface Splitting {
  readonly skew: readonly Skew[];
  /** Absent where it turns on a size that is not known. */
  readonly splits: boolean | undefined;
  /** The tasks that run. */
  readonly runs: readonly Run[] | undefined;
  readonly reasons: readonly Phrase[];
}

export const standsOut = (runs: readonly Run[], side: Side): boolean =>
  largestOf(runs, (run) => run[side].rows)[side].rows >=
  Math.max(FEW_ROWS, STANDS_OUT * rowsIn(medianOf(runs, rowsIn)));

/** Without the keys' distribution, only a side that cannot be split, or is too small as a whole, is sure not to be. */
function unplacedSplitting(shuffled: ShuffledJoin, after: Step | undefined, settings: Settings): Splitting {
  const threshold = settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes");
  const isSafe = (side: Side): boolean => {
    const { rowBytes } = shuffled.arrivals[side];
    return !!standingObstacle(shuffled, side, settings) || (rowBytes.known && rowBytes.likely <= threshold);
  };
  return {
    skew: [],
    splits: reusedAfter(after, settings) || SIDES.every(isSafe) ? false : undefined,
    runs: undefined,
    reasons: [],
  };
}

/** Spark's `OptimizeSkewedJoin`, then its coalescing. `after` is the step that relies on the join's partitioning. */
export function splitting(shuffled: ShuffledJoin, after: Step | undefined, settings: Settings): Splitting {
  const { runs, arrivals, exchanges } = shuffled;
  if (!runs) return unplacedSplitting(shuffled, after, settings);
  const tests = bySide((side) => skewTestOf(shuffled, runs, side, settings));
  const standing = bySide((side) => standingObstacle(shuffled, side, settings));
  const blocked = reusedAfter(after, settings);
  const piecesOf = (run: Run, side: Side) => (standing[side] || blocked ? whole(run[side]) : tests[side].piecesOf(run));

  const largest = bySide((side) => largestOf(runs, (run) => run[side].rows));
  const skewed = SIDES.filter((side) => standsOut(runs, side) || piecesOf(largest[side], side)[0].count > 1);
  if (skewed.some((side) => !standing[side] && !blocked && !arrivals[side].rowBytes.known))
    return { skew: [], splits: undefined, runs: undefined, reasons: [] };
  const skew = skewed.map((side): Skew => {
    const [run, test] = [largest[side], tests[side]];
    const isLargeEnough = test.piecesOf(run)[0].count > 1 || !arrivals[side].rowBytes.known;
    const obstacle = standing[side] ?? (isLargeEnough ? blocked : sizeObstacle(shuffled, side, run, test, settings));
    return { side, limit: test.limit, pieces: piecesOf(run, side)[0].count, obstacle };
  });

  const pieces = new Set<Run>();
  const split = concatMap(runs, (run) => {
    const pairs = piecesOf(run, "left").flatMap((left) =>
      piecesOf(run, "right").map((right) => ({
        left: left.load,
        right: right.load,
        count: run.count * left.count * right.count,
      })),
    );
    if (pairs.length === 1 && pairs[0]?.count === run.count) return run;
    for (const pair of pairs) pieces.add(pair);
    return pairs;
  });
  const canCoalesce = SIDES.every(
    (side) =>
      arrivals[side].rowBytes.known &&
      exchanges[side].step?.kind !== "buckets" &&
      exchanges[side].step?.kind !== "repartition",
  );
  const bytesOf = (run: Run): number =>
    shuffleBytesOf(run.left, arrivals.left) + shuffleBytesOf(run.right, arrivals.right);
  const reasons = skew.map(({ side, pieces: count, obstacle, limit }) => {
    const size = formatBytes(tests[side].bytesOf(largest[side]));
    const price = after ? phrase`, at the price of another shuffle for ${stepName(after)}` : [];
    return (
      obstacle?.reason ??
      phrase`AQE splits the largest partition of ${code(arrivals[side].label)} into ${count} pieces, as its shuffle of about ${size} is over ${formatBytes(limit)}${price}`
    );
  });
  return {
    skew,
    splits: pieces.size > 0,
    runs: canCoalesce ? coalesced(split, pieces, bytesOf, settings) : split,
    reasons,
  };
}
