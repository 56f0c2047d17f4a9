import type { Origin } from "../base";
import { type BySide, bySide, type KeyPair } from "../cardinality";
import { type Join, referencesOf, SIDES, type Side } from "../logical";
import type { Arrival } from "./arrivals";
import { type Exchanges, writtenOrder } from "./layout/exchanges";
import type { Layout } from "./layout/layout";
import { type Effort, type Placement, placementOf, QUICK } from "./partitions/placement";
import { type Run, runsOf } from "./partitions/runs";

/** A join at the moment when its inputs are ready. */
export interface RunningJoin {
  readonly join: Join;
  readonly pairs: readonly KeyPair[];
  readonly arrivals: BySide<Arrival>;
  readonly layouts: BySide<Layout>;
}

/** The same, where the sides meet in partitions. */
export interface ShuffledJoin extends RunningJoin {
  readonly exchanges: Exchanges;
  /** Absent for a side whose keys are not known well enough. */
  readonly placements: BySide<Placement | undefined>;
  /** Absent unless both sides are placed. */
  readonly runs: readonly Run[] | undefined;
}

export function placeSide(
  { join, pairs, arrivals }: RunningJoin,
  side: Side,
  exchanges: Exchanges,
  effort: Effort,
): Placement | undefined {
  const { cells, missing } = arrivals[side].distribution;
  const { partitions } = exchanges;
  if (!cells || (missing.length > 0 && partitions > 1)) return undefined;
  return placementOf(cells, { pairs, side, order: writtenOrder(join, exchanges.order), partitions }, effort);
}

export function shuffledJoin(running: RunningJoin, exchanges: Exchanges): ShuffledJoin {
  const placements = bySide((side) => placeSide(running, side, exchanges, QUICK));
  const runs = SIDES.every((side) => placements[side]) ? runsOf(placements, exchanges.partitions) : undefined;
  return { exchanges, placements, runs, ...running };
}

/** How many mappers hold rows of one hot key, and the step that gathered them if that is why they are few. */
export function hotMappers(
  { arrivals, layouts }: RunningJoin,
  side: Side,
): { count: number | undefined; gatheredBy?: Origin } {
  const { partitioning, tasks } = layouts[side];
  const read = new Set(referencesOf(...arrivals[side].keys).map(({ id }) => id));
  const isGathered = partitioning?.keys.every((equals) =>
    equals.some((expr) => referencesOf(expr).every(({ id }) => read.has(id))),
  );
  if (!partitioning || !isGathered || partitioning.by.kind === "buckets") return { count: tasks };
  return { count: partitioning.pieces ?? 1, gatheredBy: partitioning.by.origin };
}
