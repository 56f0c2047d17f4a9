import { sameItems } from "../base";
import { isShuffledJoin } from "../physical";
import type { SettingKey, Settings, WrittenSetting } from "../spark";
import type { Reliance } from "./adaptive/skew-obstacles";
import { splitting } from "./adaptive/skew-splitting";
import type { PartitionRange } from "./loads";
import type { Load, Skew } from "./prediction";
import type { JoinRun } from "./run-join";

// Tells cheaply that other skew settings would leave a join as it ran. A fix that proposes them must check every action
// of the session, and most of a simulation's time goes into work on which they have no bearing.

const SKEW_SETTINGS: ReadonlySet<string> = new Set<SettingKey>([
  "spark.sql.adaptive.skewJoin.skewedPartitionFactor",
  "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes",
  "spark.sql.adaptive.forceOptimizeSkewedJoin",
]);

/** The setting bears on a plan only through `splitting`. */
export const isSkewSetting = ({ key }: WrittenSetting): boolean => SKEW_SETTINGS.has(key);

const sameLoad = (a: Load, b: Load): boolean => a.rows === b.rows && a.hotRows === b.hotRows;
const sameRange = (a: PartitionRange, b: PartitionRange): boolean =>
  a.count === b.count && sameItems(a.loads, b.loads, sameLoad);

/** A join that is held back also holds back the others of its stage. */
const isHeldBack = ({ obstacle }: Skew): boolean => obstacle?.kind === "partitioning-reused-after";
const sameSkew = (a: Skew, b: Skew): boolean =>
  a.side === b.side && a.pieces === b.pieces && isHeldBack(a) === isHeldBack(b);

/** Whether AQE would give the join the same tasks under `settings`, which differ only in skew settings. */
export function splitsAlike(run: JoinRun, reliance: Reliance | undefined, settings: Settings): boolean {
  if (!run.ready.shuffled || !isShuffledJoin(run.operator)) return true;
  const { splits, skew, ranges = [] } = splitting(run.ready, reliance, settings);
  return (
    splits === run.splits &&
    sameItems(skew, run.skew, sameSkew) &&
    sameItems(ranges, run.tasks?.ranges ?? [], sameRange)
  );
}
