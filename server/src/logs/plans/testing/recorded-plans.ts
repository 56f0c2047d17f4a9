// What real Spark printed for the queries of `fixtures/record.py`.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

export const MODES = ["simple", "cost", "formatted", "simple after", "formatted after"] as const;

export type Recorded = Readonly<Record<(typeof MODES)[number] | "codegen" | "show", string>> & {
  /** The last `sparkPlanInfo` of its execution. */
  readonly info: unknown;
};

const recordedBy = (version: string): Readonly<Record<string, Recorded>> =>
  JSON.parse(gunzipSync(readFileSync(new URL(`../fixtures/spark-${version}.json.gz`, import.meta.url))).toString());

export const RECORDED = ["3.5", "4.1"].map((version) => ({ version, cases: recordedBy(version) }));

/** What each planted value holds, as text or as the hexadecimal digits of an encryption key. */
export const PLANTED = /SECRET|\b7012\b|534543524554/i;
