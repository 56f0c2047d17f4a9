import type { PatternStats, Portion } from "@joinlens/engine/catalog";
import type { SparkRun } from "../runs";

/** Types and values are as Spark prints them. What is absent was not measured. */
export interface MeasuredColumn {
  readonly name: string;
  readonly type?: string;
  readonly distinct?: number;
  readonly nulls?: Portion;
  readonly min?: string;
  readonly max?: string;
  readonly hot?: readonly { readonly value?: string; readonly hash?: number; readonly share: number }[];
  readonly patterns?: readonly PatternStats[];
  readonly avgLength?: number;
}

export interface MeasuredBucket {
  readonly from: string;
  readonly to: string;
  readonly distinct?: number;
  readonly rows: number;
  readonly files?: number;
}

export interface MeasuredHistogram {
  readonly columns: readonly string[];
  /** There are none where the columns were found to need no histogram, or may not have one. */
  readonly buckets: readonly MeasuredBucket[];
  /** Set where the buckets were too few: the share by which the rows from some value on can be out. */
  readonly error?: number;
}

export interface MeasuredTable {
  /** Its key in the config. */
  readonly key: string;
  readonly rows?: number;
  readonly bytes?: number;
  readonly format?: string;
  readonly files?: number;
  readonly analyzed?: boolean;
  readonly partitionedBy?: readonly string[];
  /** `null` where it is known to have no buckets. */
  readonly bucketedBy?: { readonly columns: readonly string[]; readonly buckets: number } | null;
  /** The sets of columns that were found unique, the smallest first, and those that were found to repeat. */
  readonly unique?: readonly (readonly string[])[];
  readonly repeated?: readonly (readonly string[])[];
  readonly columns: readonly MeasuredColumn[];
  readonly histograms?: readonly MeasuredHistogram[];
  /** `columns` are all of them, in order. */
  readonly wholeSchema: boolean;
  readonly date: string;
  /** How the rows were chosen, where the columns' figures come from reading them. */
  readonly read?: { readonly sample?: number; readonly filter?: string };
}

/** What one paste or scan tells. */
export interface Measurement {
  readonly spark?: { readonly version: string; readonly conf: ReadonlyMap<string, string> };
  readonly tables: readonly MeasuredTable[];
  /** What the user should know, such as a table that could not be read. */
  readonly notes: readonly string[];
}

/** What an import takes. */
export type Statistics = Measurement | SparkRun;

export const isRun = (statistics: Statistics): statistics is SparkRun => "executions" in statistics;

/** Statistics that cannot be used. The message names the cause. */
export class RefusedStatistics extends Error {}

/** The local date, as `2024-06-01`. */
export function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
