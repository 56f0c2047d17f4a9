// Words for the tasks of a join or of a stage.

import { formatBytes, formatRows, formatTimes } from "@joinlens/engine/base";
import { type Estimate, isLowerBound } from "@joinlens/engine/cardinality";
import { isUpperBound } from "@joinlens/engine/detectors";
import type { PartitionGroup, StagePrediction, StageTask, StageTasks, Task } from "@joinlens/engine/runtime";

/** Below this many times the median, tasks read as even. */
const UNEVEN = 1.5;

export type TaskSize = Pick<Task, "rows" | "bytes">;

/** How rows are spread over some tasks. A join's `Tasks` are such. */
export interface Spread {
  readonly count: number;
  readonly largest: TaskSize;
  readonly median: TaskSize;
  readonly groups: readonly PartitionGroup[];
}

/** A stage is judged by the rows that its tasks hold. */
export function spreadOf(tasks: StageTasks): Spread {
  const held = ({ heldRows, bytes }: StageTask): TaskSize => ({ rows: heldRows, bytes });
  return {
    count: tasks.count,
    largest: held(tasks.largest),
    median: held(tasks.median),
    get groups() {
      return tasks.groups;
    },
  };
}

/** How many times the median's rows the largest task gets. Infinite where most tasks are empty. */
function timesMedian({ largest, median }: Spread): number | undefined {
  if (!largest.rows.known || !median.rows.known) return undefined;
  return largest.rows.likely === 0 ? 1 : largest.rows.likely / median.rows.likely;
}

/** Goes before a figure that is a bound: from above for a filter of unknown share, or from below for a table's size. */
export function boundPrefix(estimate: Estimate | undefined): string {
  if (isLowerBound(estimate)) return isUpperBound(estimate) ? "perhaps " : "at least ";
  return isUpperBound(estimate) ? "at most " : "";
}

/** "110M rows (~7 GB)". */
export function taskSize({ rows, bytes }: TaskSize): string {
  if (!rows.known) return "an unknown number of rows";
  return boundPrefix(rows) + formatRows(rows.likely) + (bytes.known ? ` (~${formatBytes(bytes.likely)})` : "");
}

/** "110M rows (~7 GB), 24× the median". */
export function againstMedian(tasks: Spread): string {
  const [size, times] = [taskSize(tasks.largest), timesMedian(tasks)];
  if (tasks.count === 1 || times === undefined) return size;
  if (!Number.isFinite(times)) return `${size}, while the median gets none`;
  return times < 1.05 ? `${size}, the same as the median` : `${size}, ${formatTimes(times)} the median`;
}

/** "One task gets 110M rows (~7 GB), 24× the median." */
export function largestTaskSentence(tasks: Spread | undefined): string {
  const times = tasks && timesMedian(tasks);
  if (!tasks || times === undefined) return "The size of its tasks is unknown.";
  if (tasks.count === 1) return `Its only task gets ${againstMedian(tasks)}.`;
  const alone = times >= UNEVEN && tasks.groups[0]?.count === 1;
  return `${alone ? "One task" : "The largest task"} gets ${againstMedian(tasks)}.`;
}

/** "24×", where the tasks are uneven and the median has rows. */
export function skewOf(tasks: Spread): string | undefined {
  const times = timesMedian(tasks) ?? 1;
  return times >= UNEVEN && Number.isFinite(times) ? formatTimes(times) : undefined;
}

/** "largest task 110M rows, 24×". */
export function largestTaskBrief(tasks: Spread | undefined): string | undefined {
  if (!tasks?.largest.rows.known) return undefined;
  const skew = skewOf(tasks);
  const task = tasks.count === 1 ? "one task of" : "largest task";
  return `${task} ${boundPrefix(tasks.largest.rows)}${formatRows(tasks.largest.rows.likely)}${skew ? `, ${skew}` : ""}`;
}

/** Whether a `coalesce` leaves the stage fewer tasks than it would have had. */
export const narrows = ({ coalescedBy, tasks, uncoalesced }: StagePrediction): boolean =>
  !!coalescedBy && !!tasks && tasks.count < (uncoalesced?.count ?? Infinity);

export const spillSentence = (spill: number | undefined): string[] =>
  spill ? [`It spills about ${formatBytes(spill)}.`] : [];
