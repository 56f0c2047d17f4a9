import {
  code,
  formatBytes,
  formatRows,
  formatTimes,
  lineOf,
  listOf,
  type Missing,
  type Phrase,
  phrase,
} from "@joinlens/engine/base";
import type { JoinPrediction, Task, Tasks } from "@joinlens/engine/runtime";
import { finalChoice, JOIN_TYPE_NAMES, STRATEGY_NAMES } from "./names";
import { capitalized } from "./text";

/** Below this many times the median, tasks read as even. */
export const UNEVEN = 1.5;

/** "Sort-merge join (left) on `account_id`." */
export function headingOf(prediction: JoinPrediction): Phrase {
  const planned = prediction.planned.choice?.strategy;
  const final = finalChoice(prediction)?.strategy;
  const type = JOIN_TYPE_NAMES[prediction.type];
  const name = planned ? `${capitalized(STRATEGY_NAMES[planned])} (${type})` : `${capitalized(type)} join`;
  const keys = prediction.left.keys.length > 0 ? phrase` on ${listOf(prediction.left.keys.map(code))}` : [];
  const replanned = planned && final && final !== planned ? `, which AQE turns into a ${STRATEGY_NAMES[final]}` : "";
  return phrase`${name}${keys}${replanned}.`;
}

/** The tasks that the verdict and the histogram describe. */
export const tasksOf = (prediction: JoinPrediction): Tasks | undefined =>
  prediction.tasksAfter ?? prediction.tasksBefore;

export function largestRows(prediction: JoinPrediction | undefined): number | undefined {
  const rows = prediction && tasksOf(prediction)?.largest.rows;
  return rows?.known ? rows.likely : undefined;
}

/** How many times the median's rows the largest task gets. Infinite where most tasks are empty. */
export function timesMedian({ largest, median }: Tasks): number | undefined {
  if (!largest.rows.known || !median.rows.known) return undefined;
  return largest.rows.likely === 0 ? 1 : largest.rows.likely / median.rows.likely;
}

/** "110M rows (~7 GB)". */
function taskSize({ rows, bytes }: Task): string {
  if (!rows.known) return "an unknown number of rows";
  return formatRows(rows.likely) + (bytes.known ? ` (~${formatBytes(bytes.likely)})` : "");
}

function againstMedian(tasks: Tasks, times: number): string {
  const size = taskSize(tasks.largest);
  if (tasks.count === 1) return size;
  if (!Number.isFinite(times)) return `${size}, while the median gets none`;
  return times < 1.05 ? `${size}, the same as the median` : `${size}, ${formatTimes(times)} the median`;
}

export function verdictOf(prediction: JoinPrediction): string {
  if (prediction.status === "removed") return "Spark optimises it away.";
  if (prediction.status === "streaming") return "Streaming joins are not predicted.";
  if (!prediction.planned.choice) return "Its strategy is unknown.";
  const tasks = tasksOf(prediction);
  const times = tasks && timesMedian(tasks);
  if (!tasks || times === undefined) return "The size of its tasks is unknown.";
  const before = prediction.tasksBefore;
  const timesBefore = before && timesMedian(before);
  if (prediction.adaptive?.skewSplit && before && timesBefore !== undefined) {
    const split = `AQE splits the largest partition of ${againstMedian(before, timesBefore)}`;
    return `${split}. The largest task then gets ${againstMedian(tasks, times)}.`;
  }
  if (tasks.count === 1) return `Its only task gets ${againstMedian(tasks, times)}.`;
  const alone = times >= UNEVEN && tasks.groups[0]?.count === 1;
  return `${alone ? "One task" : "The largest task"} gets ${againstMedian(tasks, times)}.`;
}

/** Completes "Waits on …". */
export function missingPhrase(missing: Missing): Phrase {
  if (missing.kind === "binding") return phrase`the table behind ${code(missing.variable)} (${lineOf(missing.origin)})`;
  if (missing.kind === "code")
    return phrase`${code(missing.what)} (${lineOf(missing.origin)}), which cannot be told from the code`;
  if (missing.field === "table") return phrase`the statistics of ${code(missing.table)}`;
  const subject = missing.column === undefined ? missing.table : `${missing.table}.${missing.column}`;
  return phrase`${code(missing.field)} of ${code(subject)}`;
}
