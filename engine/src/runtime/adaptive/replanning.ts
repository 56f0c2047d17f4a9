import { code, concatMap, formatBytes, type Missing, type Phrase, type PhrasePart, phrase } from "../../base";
import { type BySide, bySide, missingOf } from "../../cardinality";
import { type Join, otherSide, SIDES, type Side } from "../../logical";
import { exactBytes } from "../../optimizer";
import type { Choice } from "../../physical";
import { canBuild, isShuffled, type SideSize, selectJoin } from "../../physical";
import type { Settings } from "../../spark";
import type { PlannedJoin } from "../planned-joins";
import type { RunningJoin, ShuffledJoin } from "../shuffled-join";
import { type MeasuredSide, measuredSides } from "./measured-sides";

export interface Replanning {
  /** Absent where it turns on something in `missing`, or where no join is left. */
  readonly choice: Choice | undefined;
  readonly drops?: boolean;
  readonly race?: Phrase;
  readonly reasons: readonly Phrase[];
  readonly missing: readonly Missing[];
}

/** What the new choice rests on. */
interface Grounds {
  readonly join: Join;
  readonly measured: BySide<MeasuredSide>;
  readonly labels: BySide<PhrasePart>;
  readonly threshold: bigint;
  /** The measured sides that may be broadcast. */
  readonly buildable: readonly Side[];
}

const likelyOf = ({ bytes }: MeasuredSide): number => (bytes?.known ? bytes.likely : Infinity);

/** The smaller side's shuffle is taken to finish first. */
const finishesFirst = ({ measured }: Grounds, side: Side): boolean =>
  likelyOf(measured[side]) < likelyOf(measured[otherSide(side)]);

const isSmall = ({ measured, threshold, buildable }: Grounds, side: Side): boolean =>
  buildable.includes(side) && likelyOf(measured[side]) <= threshold;

function isDemoted(grounds: Grounds, side: Side): boolean {
  const { sparse } = grounds.measured[side];
  return (
    sparse !== undefined && grounds.buildable.includes(side) && (sparse === side || finishesFirst(grounds, sparse))
  );
}

const sizeOf = ({ measured, labels }: Grounds, side: Side): Phrase =>
  phrase`${labels[side]} comes to about ${formatBytes(likelyOf(measured[side]))}`;

/** What Spark itself leaves to the order in which the shuffles finish. */
function raceOf(grounds: Grounds, { strategy }: Choice): Phrase | undefined {
  const { join, measured, labels } = grounds;
  if (SIDES.every((side) => isSmall(grounds, side) && !isDemoted(grounds, side)))
    return phrase`Either side is small enough: AQE builds the one whose shuffle finishes first`;
  const waiting = SIDES.find((side) => isSmall(grounds, side) && measured[side].sparse === otherSide(side));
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
function whyNotBroadcast(grounds: Grounds, side: Side): Phrase[] {
  const { measured, labels, threshold } = grounds;
  const { bytes, sparse } = measured[side];
  if (isSmall(grounds, side))
    return sparse
      ? [
          phrase`AQE does not broadcast, although ${sizeOf(grounds, side)}: most partitions of ${labels[sparse]} are empty`,
        ]
      : [];
  const mayShrink = bytes?.known && bytes.low <= threshold && finishesFirst(grounds, side);
  return mayShrink
    ? [phrase`AQE switches to a broadcast if ${labels[side]} comes to ${formatBytes(threshold)} or less`]
    : [];
}

function reasonsFor(grounds: Grounds, before: Choice, { strategy, buildSide }: Choice): Phrase[] {
  if (strategy.startsWith("Broadcast") && buildSide)
    return [
      phrase`AQE switches to a broadcast, as ${sizeOf(grounds, buildSide)}, within its ${formatBytes(grounds.threshold)} threshold`,
    ];
  const reasons = concatMap(grounds.buildable, (side) => whyNotBroadcast(grounds, side));
  if (strategy === before.strategy) return reasons;
  const switched = buildSide
    ? phrase`AQE switches to a shuffled hash join, as the partitions of ${grounds.labels[buildSide]} are small`
    : phrase`AQE switches to a sort-merge join, as the real sizes do not allow a shuffled hash join`;
  return [...reasons, switched];
}

/** What AQE makes of a join once the shuffles beneath it have run. */
export function replanned(
  planned: PlannedJoin,
  running: RunningJoin,
  shuffled: ShuffledJoin | undefined,
  settings: Settings,
): Replanning {
  const { join, selection } = planned;
  const before = selection.choice;
  const measured = measuredSides(running, shuffled, settings);
  const labels = bySide((side) => code(running.arrivals[side].label));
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

  const threshold =
    settings.get("spark.sql.adaptive.autoBroadcastJoinThreshold") ??
    settings.get("spark.sql.autoBroadcastJoinThreshold");
  const broadcast = isShuffled(before) ? "BroadcastHashJoin" : "BroadcastNestedLoopJoin";
  const buildable = SIDES.filter(
    (side) => measured[side].bytes && canBuild(broadcast, join.type, side) && join.neverCopied !== side,
  );
  const grounds = { join, measured, labels, threshold, buildable };
  const sizes = bySide((side): SideSize => {
    const { bytes, smallPartitions } = measured[side];
    if (!bytes?.known) return { bytes: planned.bytes[side] };
    return {
      bytes: exactBytes(BigInt(Math.ceil(bytes.likely))),
      measured: true,
      mostlyEmpty: isDemoted(grounds, side),
      smallPartitions,
    };
  });
  const choice = selectJoin(join, sizes, settings).choice ?? before;
  const isOpen = choice.strategy !== broadcast && threshold >= 0n;
  const missing = isOpen
    ? concatMap(buildable, (side) => (measured[side].bytes ? missingOf(measured[side].bytes) : []))
    : [];
  if (missing.length > 0) return { choice: undefined, reasons: [], missing };
  return { choice, race: raceOf(grounds, choice), reasons: reasonsFor(grounds, before, choice), missing };
}
