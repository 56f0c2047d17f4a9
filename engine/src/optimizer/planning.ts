import type { Catalog, Observations } from "../catalog";
import type { Cache } from "../logical";
import type { Settings } from "../spark";
import type { PlannerBytes } from "./results";

/** What Spark knows as it plans one action. Sizes are remembered for each such object. */
export interface Planning {
  readonly catalog: Catalog;
  readonly settings: Settings;
  /** What a run has measured of this action. */
  readonly observed?: Observations;
  /** Spark measures a cache once it is filled, which takes the real rows. Without this the plan beneath is used. */
  filledCacheBytes?(cache: Cache): PlannerBytes;
}
