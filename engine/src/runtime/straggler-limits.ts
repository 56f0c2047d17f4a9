import { MB } from "../base";
import type { ObservedTasks } from "../catalog";
import type { Settings } from "../spark";

/** A straggler has this many times the median's rows. */
export const STRAGGLER_FACTOR = 5;
const STRAGGLER_BYTES = 256 * MB;

/** A smaller task holds nothing up, however uneven its stage is, unless a run has shown that it does. */
export function stragglerBytes(settings: Settings, observed?: ObservedTasks): number {
  if (observed && observed.largest !== "by-size") return observed.largest === "slow" ? 1 : Infinity;
  return Math.min(STRAGGLER_BYTES, Number(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes")));
}
