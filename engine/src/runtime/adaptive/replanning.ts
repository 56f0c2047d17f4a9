// AQE selects a join's strategy again when the shuffles beneath it have run, with their real sizes in place of estimates.
import { code, concatMap, formatBytes, type Missing, type Phrase, type PhrasePart, phrase } from "../../base";
import { type BySide, bySide, isLowerBound, missingOf, product, type RowBytes, unknown } from "../../cardinality";
import { type Join, otherSide, SIDES, type Side } from "../../logical";
import { exactBytes } from "../../optimizer";
import { type Choice, canBuild, isShuffled, type PlannedJoin, type SideSize, selectJoin } from "../../physical";
import type { Settings } from "../../spark";
import { type ReadyJoin, type ReadyShuffledJoin, shuffleBytesOf, sideLoad } from "../join-inputs";
import { filledPartitions } from "../placement";

/** What AQE has learnt of a side once the stage beneath it has run. */
interface MeasuredSide {
  /** The size of its own shuffle, or else of the one that starts its stage. It may have neither. */
  readonly bytes: RowBytes | undefined;
  /** The side whose mostly empty partitions speak against broadcasting this one. */
  readonly sparse: Side | undefined;
  /** Each of its partitions is small enough for a shuffled hash join. */
  readonly smallPartitions: boolean;
}

/** For these, `DynamicJoinSelection` looks for empty partitions on the side that is kept, not the one that is built. */
const looksAtKeptSide = ({ type }: Join): boolean =>
  type === "left_outer" || type === "right_outer" || type === "left_anti";

function isSparse({ coPartitioning, placements }: ReadyShuffledJoin, side: Side, settings: Settings): boolean {
  const placement = coPartitioning[side].shuffled ? placements[side] : undefined;
  const filled = placement ? Math.round(filledPartitions(placement, coPartitioning.partitions)) : 0;
  const least = settings.get("spark.sql.adaptive.nonEmptyPartitionRatioForBroadcastJoin");
  return filled > 0 && filled / coPartitioning.partitions < least;
}

function sparseFor(shuffled: ReadyShuffledJoin, side: Side, settings: Settings): Side | undefined {
  const isOwnSparse = isSparse(shuffled, side, settings);
  if (!looksAtKeptSide(shuffled.join)) return isOwnSparse ? side : undefined;
  return !isOwnSparse && isSparse(shuffled, otherSide(side), settings) ? otherSide(side) : undefined;
}

function hasSmallPartitions({ ranges, inputs }: ReadyShuffledJoin, side: Side, settings: Settings): boolean {
  const most = settings.get("spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold");
  if (most < settings.get("spark.sql.adaptive.advisoryPartitionSizeInBytes") || !inputs[side].rowBytes.known)
    return false;
  return ranges?.every((range) => shuffleBytesOf(sideLoad(range, side), inputs[side]) <= most) ?? false;
}

const broadcastThreshold = (settings: Settings): bigint =>
  settings.get("spark.sql.adaptive.autoBroadcastJoinThreshold") ?? settings.get("spark.sql.autoBroadcastJoinThreshold");

function measuredSide(ready: ReadyJoin, side: Side, settings: Settings): MeasuredSide {
  const { rowBytes, width, layout, bounded } = ready.inputs[side];
  // A lower bound shows that a side is too large to broadcast, and never that it is small enough.
  const unlessOpen = (bytes: RowBytes): RowBytes =>
    bytes.known && isLowerBound(bytes) && bytes.likely <= broadcastThreshold(settings) ? unknown(bounded) : bytes;
  const earlier = layout.shuffledRows && unlessOpen(product(layout.shuffledRows, width.bytes));
  // AQE plans again after each stage. If an earlier shuffle shows the side to be small, its own never runs.
  const isSmallEarlier = earlier?.known && earlier.likely <= broadcastThreshold(settings);
  if (ready.shuffled && ready.coPartitioning[side].shuffled && !isSmallEarlier)
    return {
      bytes: unlessOpen(rowBytes),
      sparse: sparseFor(ready, side, settings),
      smallPartitions: !isLowerBound(rowBytes) && hasSmallPartitions(ready, side, settings),
    };
  return { bytes: earlier, sparse: undefined, smallPartitions: false };
}

export interface Replanning {
  /** There is none where it depends on something in `missing`, or where no join is left. */
  readonly choice: Choice | undefined;
  readonly drops?: boolean;
  readonly race?: Phrase;
  readonly reasons: readonly Phrase[];
  readonly missing: readonly Missing[];
}

/** What the new choice rests on. */
interface Measurements {
  readonly join: Join;
  readonly measured: BySide<MeasuredSide>;
  readonly labels: BySide<PhrasePart>;
  readonly threshold: bigint;
  /** The measured sides that may be broadcast. */
  readonly buildable: readonly Side[];
}

const likelyOf = ({ bytes }: MeasuredSide): number => (bytes?.known ? bytes.likely : Infinity);

/** The smaller side's shuffle is taken to finish first. */
const finishesFirst = ({ measured }: Measurements, side: Side): boolean =>
  likelyOf(measured[side]) < likelyOf(measured[otherSide(side)]);

const isSmall = ({ measured, threshold, buildable }: Measurements, side: Side): boolean =>
  buildable.includes(side) && likelyOf(measured[side]) <= threshold;

function isDemoted(measurements: Measurements, side: Side): boolean {
  const { sparse } = measurements.measured[side];
  return (
    sparse !== undefined &&
    measurements.buildable.includes(side) &&
    (sparse === side || finishesFirst(measurements, sparse))
  );
}

const sizeOf = ({ measured, labels }: Measurements, side: Side): Phrase =>
  phrase`${labels[side]} comes to about ${formatBytes(likelyOf(measured[side]))}`;

/** What Spark itself leaves to the order in which the shuffles finish. */
function raceOf(measurements: Measurements, { strategy }: Choice): Phrase | undefined {
  const { join, measured, labels } = measurements;
  if (SIDES.every((side) => isSmall(measurements, side) && !isDemoted(measurements, side)))
    return phrase`Either side is small enough: AQE builds the one whose shuffle finishes first`;
  const waiting = SIDES.find((side) => isSmall(measurements, side) && measured[side].sparse === otherSide(side));
  if (waiting)
    return phrase`AQE broadcasts ${labels[waiting]} only if its shuffle finishes before that of ${labels[otherSide(waiting)]}, whose partitions are mostly empty`;
  const hashesEither =
    strategy === "ShuffledHashJoin" &&
    SIDES.every((side) => measured[side].smallPartitions && canBuild(strategy, join.type, side));
  return hashesEither
    ? phrase`The partitions of either side are small enough: AQE may build the one whose shuffle finishes first`
    : undefined;
}

/** Why a side that is small, or may be, is not broadcast. */
function whyNotBroadcast(measurements: Measurements, side: Side): Phrase[] {
  const { measured, labels, threshold } = measurements;
  const { bytes, sparse } = measured[side];
  if (isSmall(measurements, side))
    return sparse
      ? [
          phrase`AQE does not broadcast, although ${sizeOf(measurements, side)}: most partitions of ${labels[sparse]} are empty`,
        ]
      : [];
  const mayShrink = bytes?.known && bytes.low <= threshold && finishesFirst(measurements, side);
  return mayShrink
    ? [phrase`AQE switches to a broadcast if ${labels[side]} comes to ${formatBytes(threshold)} or less`]
    : [];
}

function reasonsFor(measurements: Measurements, before: Choice, { strategy, buildSide }: Choice): Phrase[] {
  if (strategy.startsWith("Broadcast") && buildSide)
    return [
      phrase`AQE switches to a broadcast, as ${sizeOf(measurements, buildSide)}, within its ${formatBytes(measurements.threshold)} threshold`,
    ];
  const reasons = concatMap(measurements.buildable, (side) => whyNotBroadcast(measurements, side));
  if (strategy === before.strategy) return reasons;
  const switched = buildSide
    ? phrase`AQE switches to a shuffled hash join, as the partitions of ${measurements.labels[buildSide]} are small`
    : phrase`AQE switches to a sort-merge join, as the real sizes do not allow a shuffled hash join`;
  return [...reasons, switched];
}

/** What AQE makes of a join once the shuffles beneath it have run. */
export function replanned(ready: ReadyJoin, planned: PlannedJoin, settings: Settings): Replanning {
  const { join, inputs } = ready;
  const { selection } = planned;
  const before = selection.choice;
  const measured = bySide((side) => measuredSide(ready, side, settings));
  const labels = bySide((side) => code(inputs[side].label));
  const empty = SIDES.find((side) => measured[side].bytes?.known && measured[side].bytes.high === 0);
  if (empty && join.type !== "existence")
    return {
      choice: undefined,
      drops: true,
      reasons: [phrase`AQE drops the join, as ${labels[empty]} is empty`],
      missing: [],
    };
  if (!before || selection.cause === "hint" || (!isShuffled(before) && before.strategy !== "CartesianProduct"))
    return { choice: before, reasons: [], missing: [] };

  const threshold = broadcastThreshold(settings);
  const broadcast = isShuffled(before) ? "BroadcastHashJoin" : "BroadcastNestedLoopJoin";
  const buildable = SIDES.filter(
    (side) => measured[side].bytes && canBuild(broadcast, join.type, side) && join.neverCopied !== side,
  );
  const measurements = { join, measured, labels, threshold, buildable };
  const sizes = bySide((side): SideSize => {
    const { bytes, smallPartitions } = measured[side];
    if (!bytes?.known) return { bytes: planned.bytes[side] };
    return {
      bytes: exactBytes(BigInt(Math.ceil(bytes.likely))),
      measured: true,
      mostlyEmpty: isDemoted(measurements, side),
      smallPartitions,
    };
  });
  const choice = selectJoin(join, sizes, settings).choice ?? before;
  const isOpen = choice.strategy !== broadcast && threshold >= 0n;
  const missing = isOpen
    ? concatMap(buildable, (side) => (measured[side].bytes ? missingOf(measured[side].bytes) : []))
    : [];
  if (missing.length > 0) return { choice: undefined, reasons: [], missing };
  return { choice, race: raceOf(measurements, choice), reasons: reasonsFor(measurements, before, choice), missing };
}
