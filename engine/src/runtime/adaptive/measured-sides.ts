import { type BySide, bySide, product, type RowBytes } from "../../cardinality";
import { type Join, otherSide, type Side } from "../../logical";
import type { Settings } from "../../spark";
import { shuffleBytesOf } from "../arrivals";
import { filledPartitions } from "../partitions/placement";
import type { RunningJoin, ShuffledJoin } from "../shuffled-join";

/** What AQE has learnt of a side once the stage beneath it has run. */
export interface MeasuredSide {
  /** Of its own shuffle, else of the one that starts its stage. Absent where there is neither. */
  readonly bytes: RowBytes | undefined;
  /** The side whose mostly empty partitions speak against broadcasting this one. */
  readonly sparse: Side | undefined;
  /** Each of its partitions is small enough for a shuffled hash join. */
  readonly smallPartitions: boolean;
}

/** For these, `DynamicJoinSelection` looks for empty partitions on the side that is kept, not the one that is built. */
const looksAtKeptSide = ({ type }: Join): boolean =>
  type === "left_outer" || type === "right_outer" || type === "left_anti";

function isSparse({ exchanges, placements }: ShuffledJoin, side: Side, settings: Settings): boolean {
  const placement = exchanges[side].shuffled ? placements[side] : undefined;
  const filled = placement ? Math.round(filledPartitions(placement, exchanges.partitions)) : 0;
  const least = settings.get("spark.sql.adaptive.nonEmptyPartitionRatioForBroadcastJoin");
  return filled > 0 && filled / exchanges.partitions < least;
}

function sparseFor(shuffled: ShuffledJoin, side: Side, settings: Settings): Side | undefined {
  const isOwnSparse = isSparse(shuffled, side, settings);
  if (!looksAtKeptSide(shuffled.join)) return isOwnSparse ? side : undefined;
  return !isOwnSparse && isSparse(shuffled, otherSide(side), settings) ? otherSide(side) : undefined;
}

function hasSmallPartitions({ runs, arrivals }: ShuffledJoin, side: Side, settings: Settings): boolean {
  const most = settings.get("spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold");
  if (most < settings.get("spark.sql.adaptive.advisoryPartitionSizeInBytes") || !arrivals[side].rowBytes.known)
    return false;
  return runs?.every((run) => shuffleBytesOf(run[side], arrivals[side]) <= most) ?? false;
}

export const measuredSides = (
  { arrivals, layouts }: RunningJoin,
  shuffled: ShuffledJoin | undefined,
  settings: Settings,
): BySide<MeasuredSide> =>
  bySide((side) => {
    const { rowBytes, width } = arrivals[side];
    const { shuffledRows } = layouts[side];
    if (!shuffled?.exchanges[side].shuffled)
      return { bytes: shuffledRows && product(shuffledRows, width.bytes), sparse: undefined, smallPartitions: false };
    return {
      bytes: rowBytes,
      sparse: sparseFor(shuffled, side, settings),
      smallPartitions: hasSmallPartitions(shuffled, side, settings),
    };
  });
