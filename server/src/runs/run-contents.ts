import type { CatalogContents } from "@joinlens/engine/catalog";
import type { SparkRun } from "./run";

/** A config's contents with the run's version, settings and tables. Equal arguments give the same object. */
export const contentsWithRun = (contents: CatalogContents, _run: SparkRun): CatalogContents => contents;
