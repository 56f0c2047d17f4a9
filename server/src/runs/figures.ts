// A stage's tasks in the figures that a prediction has too, so that the two can stand side by side.
import { memoize } from "@joinlens/engine/base";
import { total } from "@joinlens/engine/cardinality";
import type { PartitionGroup } from "@joinlens/engine/runtime";
import { DEFAULT_PROFILE, nearestProfile, Settings } from "@joinlens/engine/spark";
import type { ExecutedStage, Execution, SparkRun, StageInput } from "./run";

/** Tasks within this share of a group's largest belong to the group. */
export const ALIKE = 0.02;

export interface MeasuredTask {
  /** Its place in the stage's lists. */
  readonly index: number;
  readonly rows: number;
  /** As they were stored: compressed. */
  readonly bytes: number;
  readonly seconds: number;
  readonly spillBytes: number;
}

/** Of the tasks that succeeded. */
export interface StageFigures {
  readonly count: number;
  /** These five are of all tasks together. */
  readonly rows: number;
  readonly bytes: number;
  readonly taskSeconds: number;
  readonly spillBytes: number;
  readonly diskSpillBytes: number;
  /** By rows. Of two in the middle, the median is the smaller. */
  readonly largest: MeasuredTask;
  readonly median: MeasuredTask;
  readonly slowest: MeasuredTask;
  readonly medianSeconds: number;
  readonly spillingTasks: number;
}

export const sum = (amounts: readonly number[]): number => total(amounts, (amount) => amount);

/** The indices of the amounts, largest first. */
export const ranked = (amounts: readonly number[]): number[] =>
  amounts.map((_, index) => index).sort((a, b) => (amounts[b] as number) - (amounts[a] as number));

const middle = (ranks: readonly number[]): number => ranks[Math.floor(ranks.length / 2)] as number;

export const medianOf = (amounts: readonly number[]): number => amounts[middle(ranked(amounts))] ?? 0;

/** A stage none of whose tasks succeeded has none. */
export const figuresOf = memoize(({ tasks }: ExecutedStage): StageFigures | undefined => {
  if (tasks.rows.length === 0) return undefined;
  const taskAt = (index = 0): MeasuredTask => ({
    index,
    rows: tasks.rows[index] ?? 0,
    bytes: tasks.bytes[index] ?? 0,
    seconds: tasks.seconds[index] ?? 0,
    spillBytes: tasks.spillBytes[index] ?? 0,
  });
  const [byRows, byTime] = [ranked(tasks.rows), ranked(tasks.seconds)];
  return {
    count: tasks.rows.length,
    rows: sum(tasks.rows),
    bytes: sum(tasks.bytes),
    taskSeconds: sum(tasks.seconds),
    spillBytes: sum(tasks.spillBytes),
    diskSpillBytes: sum(tasks.diskSpillBytes),
    largest: taskAt(byRows[0]),
    median: taskAt(middle(byRows)),
    slowest: taskAt(byTime[0]),
    medianSeconds: taskAt(middle(byTime)).seconds,
    spillingTasks: tasks.spillBytes.filter((bytes) => bytes > 0).length,
  };
});

/** Tasks of nearly the same rows together, each group at its mean. The largest task comes first, and alone. */
export function taskGroups({ tasks }: ExecutedStage): PartitionGroup[] {
  const groups: { most: number; count: number; rows: number }[] = [];
  for (const rows of tasks.rows.toSorted((a, b) => b - a)) {
    const last = groups.at(-1);
    if (last && rows >= last.most * (groups.length === 1 ? 1 : 1 - ALIKE)) {
      last.count++;
      last.rows += rows;
    } else groups.push({ most: rows, count: 1, rows });
  }
  return groups.map(({ count, rows }) => ({ count, rows: rows / count, hotKeys: [] }));
}

/** It read no rows and ended at once, as the listing of a table's files does. */
export const isTrifle = (stage: ExecutedStage): boolean =>
  stage.status === "succeeded" && stage.seconds < 1 && !figuresOf(stage)?.rows;

function rowWidth({ operator: { metrics } }: StageInput): number {
  return metrics.dataBytes && metrics.shuffledRows ? metrics.dataBytes / metrics.shuffledRows : 0;
}

/** What a task's rows take in memory. Only a shuffle records that, so rows from files count as they were stored. */
export const bytesInMemory = ({ inputs }: ExecutedStage, { index, bytes }: MeasuredTask): number =>
  Math.max(
    bytes,
    total(inputs, (input) => rowWidth(input) * (input.rows[index] ?? 0)),
  );

/** The settings under which an execution ran. */
export const settingsIn = (run: SparkRun, execution: Execution): Settings =>
  new Settings(
    run.spark === undefined ? DEFAULT_PROFILE : nearestProfile(run.spark).profile,
    new Map([...run.conf, ...execution.conf]),
  );

/** The time in which queries and RDD jobs ran. A notebook's session mostly idles, so its own length says nothing. */
export function busySeconds({ executions, seconds = Infinity }: SparkRun): number {
  const ids = new Set(executions.map(({ id }) => id));
  const outermost = executions.filter(({ parent }) => parent === undefined || !ids.has(parent));
  const busy = total(outermost, (execution) => execution.seconds ?? total(execution.stages, (stage) => stage.seconds));
  // They may have run side by side.
  return Math.min(busy, seconds);
}
