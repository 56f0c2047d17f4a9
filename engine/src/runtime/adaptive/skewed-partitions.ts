import { total } from "../../cardinality";
import type { Side } from "../../logical";
import type { Settings } from "../../spark";
import { shuffleBytesOf } from "../arrivals";
import type { Load } from "../partitions/placement";
import { medianOf, NO_LOAD, type Run, scaledLoad } from "../partitions/runs";
import { hotMappers, type ShuffledJoin } from "../shuffled-join";

/** A mapper reports each block rounded up to a power of 1.1. */
const ROUNDED_UP = 1.05;
/** Neighbouring pieces are merged while together under this many times the target. */
export const MERGED_PIECES = 1.2;
const SMALL_PIECE = 0.2;

export interface Pieces {
  readonly count: number;
  /** Of each. */
  readonly load: Load;
}

export const whole = (load: Load): [Pieces] => [{ count: 1, load }];

/** One side's partitions as `OptimizeSkewedJoin` sees them, in shuffle bytes. */
export interface SkewTest {
  readonly median: number;
  readonly limit: number;
  readonly target: number;
  bytesOf(run: Run): number;
  /** Its blocks are reported as averages, which hides its size. */
  isAveraged(run: Run): boolean;
  /** The pieces that its size would have it split into. The first are those of its hot keys. */
  piecesOf(run: Run): readonly [Pieces, ...Pieces[]];
}

/** Spark walks the mappers' blocks, which are taken to be equal, and never cuts one. */
function pieceCount(bytes: number, mappers: number | undefined, target: number): number {
  if (bytes < target * MERGED_PIECES) return 1;
  if (mappers === undefined) return Math.max(2, Math.round(bytes / target));
  const block = bytes / mappers;
  const fitting = Math.max(1, Math.floor(target / block));
  const each = fitting === 1 && 2 * block < target * MERGED_PIECES ? 2 : fitting;
  const last = (mappers % each) * block;
  const joinsLast = last > 0 && (last < target * SMALL_PIECE || last + each * block < target * MERGED_PIECES);
  return Math.max(1, Math.ceil(mappers / each) - Number(joinsLast));
}

export function skewTestOf(shuffled: ShuffledJoin, runs: readonly Run[], side: Side, settings: Settings): SkewTest {
  const { partitions } = shuffled.exchanges;
  const { count: mappers, gatheredBy } = hotMappers(shuffled, side);
  const allMappers = shuffled.layouts[side].tasks ?? Infinity;
  const bytesOf = (run: Run): number => shuffleBytesOf(run[side], shuffled.arrivals[side]) * ROUNDED_UP;
  const median = bytesOf(medianOf(runs, bytesOf));
  const factor = settings.get("spark.sql.adaptive.skewJoin.skewedPartitionFactor");
  const limit = Math.max(
    Number(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes")),
    factor * median,
  );
  const ordinary = runs.filter((run) => bytesOf(run) <= limit);
  const mean = total(ordinary, (run) => run.count * bytesOf(run)) / (total(ordinary, ({ count }) => count) || 1);
  const target = Math.max(Number(settings.get("spark.sql.adaptive.advisoryPartitionSizeInBytes")), mean, 1);

  const accurateFactor = settings.get("spark.shuffle.accurateBlockSkewedFactor");
  const isAveraged = (run: Run): boolean =>
    partitions > settings.get("spark.shuffle.minNumPartitionsToHighlyCompress") &&
    bytesOf(run) / (mappers ?? Infinity) < settings.get("spark.shuffle.accurateBlockThreshold") &&
    !(accurateFactor > 0 && bytesOf(run) > accurateFactor * median);
  const cut = (load: Load, count: number): Pieces => ({ count, load: scaledLoad(load, 1 / count) });
  const piecesOf = (run: Run): [Pieces, ...Pieces[]] => {
    const [load, bytes] = [run[side], bytesOf(run)];
    if (bytes <= limit || isAveraged(run)) return whole(load);
    // The hot rows may come from few mappers, and the partition's other rows from all the rest.
    const rest = { ...NO_LOAD, rows: (load.rows - load.hotRows) * Math.max(0, 1 - (mappers ?? 0) / allMappers) };
    const restBytes = bytesOf({ ...run, [side]: rest });
    const isApart =
      gatheredBy !== undefined &&
      load.hotRows > 0 &&
      restBytes > target * SMALL_PIECE * 2 &&
      bytes >= target * MERGED_PIECES;
    if (!isApart) return [cut(load, pieceCount(bytes, mappers, target))];
    const hot = cut({ ...load, rows: load.rows - rest.rows }, pieceCount(bytes - restBytes, mappers, target));
    return [hot, cut(rest, Math.max(1, Math.round(restBytes / target)))];
  };
  return { median, limit, target, bytesOf, isAveraged, piecesOf };
}
