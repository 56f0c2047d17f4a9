import type { FailureKind } from "../../runs";
import { type Json, textOf } from "../json";

/** Spark's own words. The first match counts, since an error also quotes its causes and its stack. */
const KINDS: readonly (readonly [FailureKind, RegExp])[] = [
  ["broadcast-too-large", /Cannot broadcast the table (that is larger than|over|with more than) \d/],
  ["broadcast-memory", /Not enough memory to build and broadcast the table/],
  ["broadcast-timeout", /Could not execute broadcast in \d+ secs/],
  ["result-too-large", /is bigger than spark\.driver\.maxResultSize/],
  [
    "hash-table-memory",
    /bytes memory to build hash relation|not enough memory to build (the )?hash map|Can ?not build a HashedRelation/i,
  ],
  ["disk-full", /No space left on device|Disk quota exceeded|There is not enough space on the disk/],
  // A task that cannot fetch names the error of another executor, which may have been anything.
  ["fetch-failed", /FetchFailedException/],
  ["out-of-memory", /OutOfMemory|UNABLE_TO_ACQUIRE_MEMORY|\bMemoryError\b|Photon ran out of memory/],
  ["out-of-memory", /OOMKilled|exceeding (\w+ )?memory limits|\bexit(ed with)? ?(code|status)( is|:)? (137|52)\b/i],
  ["executor-lost", /ExecutorLostFailure/],
  [
    "cancelled",
    /\bJob \d+ cancelled|SPARK_JOB_CANCELLED|Stage cancelled|\bInterruptedException|because SparkContext was shut down/,
  ],
];

export const failureKindOf = (error: string): FailureKind =>
  KINDS.find(([, words]) => words.test(error))?.[0] ?? "other";

/** Why a task ended. One that succeeded, or that Spark itself killed or runs again, has not failed. */
export function taskFailureOf(reason: Json): FailureKind | undefined {
  const words = (...fields: string[]): string => fields.map((field) => textOf(reason[field])).join(" ");
  switch (reason.Reason) {
    case "ExceptionFailure":
      return failureKindOf(words("Class Name", "Description", "Full Stack Trace"));
    case "ExecutorLostFailure":
      return failureKindOf(words("Reason", "Loss Reason"));
    case "FetchFailed":
      return "fetch-failed";
    default:
      return undefined;
  }
}
