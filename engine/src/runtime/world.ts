import type { RealData } from "../cardinality";
import type { Catalog } from "../catalog";
import type { Planning } from "../optimizer";
import type { Settings } from "../spark";

/** What holds throughout one action. */
export interface World {
  readonly catalog: Catalog;
  readonly settings: Settings;
  readonly planning: Planning;
  readonly data: RealData;
}
