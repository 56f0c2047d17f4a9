// A stage's tasks as the engine takes them: the rows of each, and the hot keys that they show.
import { memoize } from "@joinlens/engine/base";
import { total } from "@joinlens/engine/cardinality";
import type { ObservedSpread, ObservedTasks } from "@joinlens/engine/catalog";
import { coalescingTarget, STRAGGLER_FACTOR } from "@joinlens/engine/runtime";
import type { Settings } from "@joinlens/engine/spark";
import type { ExecutedStage, StageInput } from "../../runs";
import { ALIKE, figuresOf, medianOf, ranked, sum } from "../../runs/figures";
import { HOT_FACTOR, keySpreadOf } from "../../runs/hot-keys";
import { exchangeBeneath } from "../../runs/joins";

/** A task that is done sooner holds nobody up. */
const LONG_SECONDS = 30;
/** AQE's merged tasks come out up to this many times its target. */
const OVERSHOOT = 1.25;
/** It takes this many tasks with an end to tell what an ordinary one reads. */
const LEAST_FINISHED = 2;
/** The unread rows must be over those of ordinary tasks by this share. */
const CLEAR_EXCESS = 0.25;
const MAX_HOT_KEYS = 100;

/** A limit ends its stage once it has enough rows. One with an order has to see them all. */
const stopsEarly = ({ operators }: ExecutedStage): boolean =>
  operators.some(({ kind, name }) => kind === "limit" && !/TakeOrdered|TopK|WindowGroupLimit/.test(name));

/** Whether its operators have counted all their rows. */
export const isWhole = (stage: ExecutedStage): boolean => stage.status === "succeeded" && !stopsEarly(stage);

/**
 * The stage with a task for each that it was to run. Those with no end share what the others have left of each shuffle:
 * all but one get an ordinary task's rows, and the one that failed or is stuck gets the rest.
 */
export const withAllTasks = memoize((stage: ExecutedStage): ExecutedStage | undefined => {
  const { tasks, inputs, taskCount, runningSeconds = 0 } = stage;
  const open = taskCount - tasks.rows.length;
  const totals = inputs.map(({ operator }) => exchangeBeneath(operator)?.metrics.shuffledRows);
  const hasReadAll = inputs.length > 0 && inputs.every(({ rows }, at) => sum(rows) >= (totals[at] ?? Infinity));
  if ((stopsEarly(stage) && !hasReadAll) || taskCount === 0) return undefined;
  if (open <= 0) return stage;
  const isSplit = stage.operators.some((operator) => operator.kind === "join" && operator.skewSplit);
  if (isSplit || inputs.length === 0 || totals.includes(undefined)) return undefined;
  const expected = (open - 1) * medianOf(tasks.rows);
  const excess = sum(totals as number[]) - sum(tasks.rows) - open * medianOf(tasks.rows);
  // Among many open tasks, a slight error in the ordinary one would add up to a straggler.
  const isHeldUp = stage.status === "failed" || runningSeconds >= STRAGGLER_FACTOR * medianOf(tasks.seconds);
  const isTold = tasks.rows.length >= LEAST_FINISHED && isHeldUp && excess >= CLEAR_EXCESS * expected;
  if (open > 1 && !isTold) return undefined;
  const filled = inputs.map((input, at): StageInput => {
    const unread = Math.max(0, (totals[at] as number) - sum(input.rows));
    const ordinary = Math.min(medianOf(input.rows), unread / open);
    const others = new Array<number>(open - 1).fill(ordinary);
    return { ...input, rows: [...input.rows, unread - (open - 1) * ordinary, ...others] };
  });
  const padded = (amounts: readonly number[], first = 0): number[] => [
    ...amounts,
    first,
    ...new Array<number>(open - 1).fill(medianOf(amounts)),
  ];
  const { bytes, seconds, spillBytes, diskSpillBytes } = tasks;
  return {
    ...stage,
    inputs: filled,
    tasks: {
      rows: Array.from({ length: taskCount }, (_, at) => total(filled, ({ rows }) => rows[at] ?? 0)),
      bytes: padded(bytes),
      seconds: padded(seconds, runningSeconds),
      spillBytes: padded(spillBytes),
      diskSpillBytes: padded(diskSpillBytes),
    },
  };
});

/** Whether the largest task is only as large as AQE makes those that it merges. Beside a remnant, that looks like skew. */
function isMerged(stage: ExecutedStage, settings: Settings): boolean {
  const figures = figuresOf(stage);
  const merges = stage.operators.some((operator) => operator.kind === "shuffle-read" && operator.coalesced);
  if (!figures || !merges || stage.status !== "succeeded") return false;
  if (stage.operators.some(({ kind }) => kind === "coalesce")) return false;
  if (stage.inputs.some((input) => keySpreadOf(stage, input)?.verdict === "hot")) return false;
  return figures.largest.bytes <= OVERSHOOT * (coalescingTarget(figures.bytes, settings) ?? 0);
}

function groupsOf(inputs: readonly (readonly number[])[], all: readonly number[]): ObservedTasks["groups"] {
  const groups: { most: number; count: number; sums: number[] }[] = [];
  for (const at of ranked(all)) {
    const [rows, last] = [inputs.map((input) => input[at] ?? 0), groups.at(-1)];
    // The largest task stands alone, so that its rows are exact.
    if (last && (all[at] as number) >= last.most * (groups.length === 1 ? 1 : 1 - ALIKE)) {
      last.count++;
      last.sums = last.sums.map((sofar, input) => sofar + (rows[input] as number));
    } else groups.push({ most: all[at] as number, count: 1, sums: rows });
  }
  return groups.map(({ count, sums }) => ({ count, rows: sums.map((rows) => rows / count) }));
}

/** `inputs` are the rows by task of each input. A union's stage also has tasks that read none of them. */
export function observedTasks(
  stage: ExecutedStage,
  inputs: readonly (readonly number[])[],
  settings: Settings,
): ObservedTasks | undefined {
  const isShared = stage.operators.some(({ kind }) => kind === "union");
  const rowsAt = (at: number): number => total(inputs, (input) => input[at] ?? 0);
  const places = stage.tasks.rows.map((_, at) => at).filter((at) => !isShared || rowsAt(at) > 0);
  const own = (amounts: readonly number[]): number[] => places.map((at) => amounts[at] ?? 0);
  const [rows, seconds] = [places.map(rowsAt), own(stage.tasks.seconds)];
  if (sum(rows) === 0) return undefined;
  const [usualRows, usualSeconds] = [medianOf(rows), medianOf(seconds)];
  const isLong = (took: number): boolean => took > LONG_SECONDS && took >= STRAGGLER_FACTOR * usualSeconds;
  const isSlow = seconds.some((took, at) => isLong(took) && (rows[at] as number) >= STRAGGLER_FACTOR * usualRows);
  return {
    groups: groupsOf(inputs.map(own), rows),
    largest: isSlow ? "slow" : isMerged(stage, settings) ? "merged" : "by-size",
    isUneven: seconds.some((took) => took >= STRAGGLER_FACTOR * usualSeconds),
    spilled: medianOf(own(stage.tasks.spillBytes)) > 0,
    end: stage.status === "succeeded" ? "finished" : stage.status,
  };
}

/** Where the tasks are too few to be sure of a key, one that stands out is still taken to hold one. */
function outstandingRows(rows: readonly number[], partitions: number): number[] {
  const usual = medianOf(rows);
  const large = rows.filter((own) => own > 0 && own >= HOT_FACTOR * usual).sort((a, b) => b - a);
  const ordinary = (sum(rows) - sum(large)) / Math.max(1, partitions - large.length);
  return large.map((own) => own - Math.min(ordinary, usual));
}

interface SpreadOptions {
  /** Spark lets a NULL key reach this shuffle. */
  readonly keepsNulls: boolean;
  /** The rows that each task holds, where those are not the ones that it reads. */
  readonly held?: readonly number[];
}

/** How an input's rows fell on its keys. `stage` has all its tasks. */
export function observedSpread(
  stage: ExecutedStage,
  input: StageInput,
  settings: Settings,
  { keepsNulls, held }: SpreadOptions,
): ObservedSpread | undefined {
  const { operators, tasks } = stage;
  const exchange = exchangeBeneath(input.operator);
  const partitions = (exchange?.kind === "exchange" && exchange.partitions) || tasks.rows.length;
  const isMixed = operators.some(
    (operator) => operator.kind === "coalesce" || (operator.kind === "shuffle-read" && operator.local),
  );
  if (isMixed || partitions < 2) return undefined;
  const rows = held ?? input.rows;
  const order = ranked(rows);
  const shown = held ? undefined : keySpreadOf(stage, input);
  const isTold = shown !== undefined && shown.verdict !== "unknown";
  const reader = operators.find(
    (operator) => operator.kind === "shuffle-read" && exchangeBeneath(operator) === exchange,
  );
  const { skewedPartitions = 0, skewedSplits = 0 } = reader?.metrics ?? {};
  // The pieces of a split partition are about as large as the largest tasks.
  const splitRows =
    (skewedSplits * medianOf(order.slice(0, skewedSplits).map((at) => rows[at] ?? 0))) / skewedPartitions;
  const guessed = (): number[] => {
    if (skewedPartitions > 0) return new Array<number>(skewedPartitions).fill(splitRows);
    return isMerged(stage, settings) ? [] : outstandingRows(rows, partitions);
  };
  const found = isTold ? shown.hot : guessed().map((own) => ({ rows: own, isWhereNullsLand: false }));
  const hot = found.slice(0, MAX_HOT_KEYS).map((key, rank) => ({
    label: `run.${order[rank]}`,
    rows: key.rows,
    // The tasks that had no end are not in their places.
    isNull: keepsNulls && key.isWhereNullsLand === true && stage.status === "succeeded",
  }));
  const [top = 0] = order;
  const hotRowBytes = hot.length > 0 && !held ? (tasks.bytes[top] ?? 0) / (tasks.rows[top] ?? 1) : 0;
  return { hot, ceiling: Math.max(1, rows[order[hot.length] ?? top] ?? 0), hotRowBytes: hotRowBytes || undefined };
}
