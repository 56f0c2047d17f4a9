import { readFileSync, writeFileSync } from "node:fs";
import type { SparkVersion } from "../harness";
import type { Batch } from "./batches";

const fileOf = (version: SparkVersion) => new URL(`fixtures/spark-${version}.jsonl`, import.meta.url);

export const recordedBatches = (version: SparkVersion): Batch[] =>
  readFileSync(fileOf(version), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A printed plan holds the paths and ids of one run. */
const withoutPlans = (batch: Batch): Batch => ({
  ...batch,
  jobs: batch.jobs.map((job) => ({ ...job, plan: undefined })),
});

export const record = (version: SparkVersion, batches: readonly Batch[]): void =>
  writeFileSync(fileOf(version), batches.map((batch) => `${JSON.stringify(withoutPlans(batch))}\n`).join(""));
