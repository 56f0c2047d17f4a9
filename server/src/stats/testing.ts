import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { readConfig } from "../config/read-config";
import { mergeStatistics } from "./merge-statistics";
import { readPaste } from "./paste/read-paste";

/** Spark 4.1 wrote `spark/`, through test/spark/stats. delta-rs wrote `delta/`, and pyarrow `arrow.parquet`. */
export const fixturePath = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

export const describeOutput = (name: string) => readFileSync(fixturePath(`spark/describe/${name}.txt`), "utf8");

/** The config after a measurement, as text and as read. */
export function merged(text: string, measurement) {
  const result = mergeStatistics(readConfig("joinlens.yaml", text), { notes: [], ...measurement });
  const { contents, problems } = readConfig("joinlens.yaml", result.text);
  return { ...result, ...contents, problems };
}

export const imported = (pasted: string, text = "", table = undefined) =>
  merged(text, readPaste(pasted, { contents: readConfig("joinlens.yaml", text).contents, table }));
