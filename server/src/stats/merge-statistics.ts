import type { Config } from "../config/config";
import { isRun, type Statistics } from "./measurement";
import { type Merged, mergeMeasurement } from "./merge/merge";
import { mergeRun } from "./run/merge-run";

/** A measurement replaces what the config has, and a run only adds to it. */
export const mergeStatistics = (config: Config, statistics: Statistics): Merged =>
  isRun(statistics) ? mergeRun(config, statistics) : mergeMeasurement(config, statistics);
