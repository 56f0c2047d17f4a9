// Most of a log is its tasks' accumulators. Matching them in place is several times faster than parsing them.
import type { FailureKind } from "../../runs";
import { countOf, type Json, listOf, objectOf, parseObject, textOf } from "../json";
import { taskFailureOf } from "./failure-kinds";

/** What one task added to a SQL metric. */
export interface MetricUpdate {
  readonly id: number;
  readonly name: string;
  readonly amount: number;
}

export interface TaskAttempt {
  readonly stage: number;
  readonly stageAttempt: number;
  readonly id: number | undefined;
  /** Its place among the tasks of the stage's attempt. */
  readonly index: number | undefined;
  /** Logged since Spark 3.3. */
  readonly partition: number | undefined;
  readonly launched: number | undefined;
}

export interface TaskEnd {
  readonly attempt: TaskAttempt;
  readonly finished: number | undefined;
  readonly hasSucceeded: boolean;
  readonly failure: FailureKind | undefined;
  readonly writesShuffle: boolean;
  readonly shuffleRows: number;
  /** Of a cached DataFrame, this counts the batches. */
  readonly inputRows: number;
  readonly bytes: number;
  readonly seconds: number;
  readonly spillBytes: number;
  readonly diskSpillBytes: number;
  readonly updates: readonly MetricUpdate[];
}

// A tool that has written the log again may have put a space after each colon and comma.
const ACCUMULABLES = /"Accumulables": ?\[/;
const SQL_METRIC = /\{"ID": ?(\d{1,15}), ?"Name": ?"([^"\\]*)", ?"Update": ?"(\d{1,15})",[^{}]*\},? ?/y;
const TASK_METRICS = /(?:\{"ID": ?\d+, ?"Name": ?"internal\.[^{}]*\},? ?){1,200}/y;
const EXECUTOR_METRICS = /^\]\}, ?"Task Executor Metrics": ?\{[^{}]*\}/;

/** The event without the accumulators that have Spark's usual form. Those of SQL are added to `updates`. */
function withoutAccumulables(text: string, updates: MetricUpdate[]): string {
  const list = ACCUMULABLES.exec(text);
  if (!list) return text;
  const start = list.index + list[0].length;
  let end = start;
  for (;;) {
    SQL_METRIC.lastIndex = TASK_METRICS.lastIndex = end;
    const match = SQL_METRIC.exec(text);
    if (match) updates.push({ id: Number(match[1]), name: match[2] as string, amount: Number(match[3]) });
    else if (!TASK_METRICS.test(text)) break;
    end = (match ? SQL_METRIC : TASK_METRICS).lastIndex;
  }
  return text.slice(0, start) + text.slice(end).replace(EXECUTOR_METRICS, "]}");
}

/** The SQL metrics among a task's or a stage's accumulators. */
export const amountsIn = (accumulables: unknown, field: "Update" | "Value"): MetricUpdate[] =>
  listOf(accumulables)
    .map(objectOf)
    .flatMap((entry) => {
      const [id, name, amount] = [countOf(entry.ID), textOf(entry.Name) ?? "", countOf(entry[field])];
      return id === undefined || amount === undefined || name.startsWith("internal.") ? [] : { id, name, amount };
    });

export function taskAttemptIn(event: Json): TaskAttempt | undefined {
  const info = objectOf(event["Task Info"]);
  const [stage, partition] = [countOf(event["Stage ID"]), countOf(info["Partition ID"])];
  const index = countOf(info.Index) ?? partition;
  if (stage === undefined) return undefined;
  const stageAttempt = countOf(event["Stage Attempt ID"]) ?? 0;
  return {
    stage,
    stageAttempt,
    id: countOf(info["Task ID"]),
    index,
    partition,
    launched: countOf(info["Launch Time"]),
  };
}

/** Gives nothing for a damaged line. */
export function readTaskEnd(line: Buffer): TaskEnd | undefined {
  const updates: MetricUpdate[] = [];
  // No text of a task is kept, so the fastest decoding will do.
  const event = parseObject(withoutAccumulables(line.toString("latin1"), updates));
  const attempt = event && taskAttemptIn(event);
  if (!attempt) return undefined;
  const info = objectOf(event["Task Info"]);
  for (const update of amountsIn(info.Accumulables, "Update")) updates.push(update);
  const reason = objectOf(event["Task End Reason"]);
  const metrics = objectOf(event["Task Metrics"]);
  const shuffle = objectOf(metrics["Shuffle Read Metrics"]);
  const input = objectOf(metrics["Input Metrics"]);
  const amount = (value: unknown): number => countOf(value) ?? 0;
  const finished = countOf(info["Finish Time"]);
  const lifetime = Math.max(0, (finished ?? 0) - (attempt.launched ?? Infinity));
  return {
    attempt,
    finished,
    hasSucceeded: "Reason" in reason ? reason.Reason === "Success" : !info.Failed && !info.Killed,
    failure: taskFailureOf(reason),
    writesShuffle: event["Task Type"] === "ShuffleMapTask",
    shuffleRows: amount(shuffle["Total Records Read"]),
    inputRows: amount(input["Records Read"]),
    bytes: amount(shuffle["Local Bytes Read"]) + amount(shuffle["Remote Bytes Read"]) + amount(input["Bytes Read"]),
    seconds: (countOf(metrics["Executor Run Time"]) ?? lifetime) / 1000,
    spillBytes: amount(metrics["Memory Bytes Spilled"]),
    diskSpillBytes: amount(metrics["Disk Bytes Spilled"]),
    updates,
  };
}
