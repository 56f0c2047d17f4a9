import { sameName } from "../base";
import { sureShare, total } from "../cardinality";
import { type Catalog, isHotFromRun, type Portion } from "../catalog";
import { type Attribute, otherSide, referencesOf, type Side } from "../logical";
import {
  type JoinPrediction,
  STRAGGLER_FACTOR,
  type StageTasks,
  stragglerBytes,
  type Task,
  type Tasks,
} from "../runtime";
import { keepsUnmatched, keyEqualities, type Salt } from "../salting";
import type { Settings } from "../spark";
import { finalChoice, isShuffled, largestRows, likely } from "./figures";
import { columnAt } from "./join-keys";
import { saltOf } from "./salts";

/** Rows take at most about this many times their compressed size in memory. */
const MOST_COMPRESSION = 10;

/** Where most partitions are empty, a task with this share of its stage's rows straggles, however large the others are. */
const LARGE_SHARE = 0.1;

/**
 * A few large keys leave most partitions empty. AQE runs no task for those, so the median task is one of the large ones.
 * That shows in its size, which is too much for partitions that AQE has merged.
 */
export function hasFewLargeKeys(tasks: Tasks | StageTasks, partitions: number, settings: Settings): boolean {
  const merged = MOST_COMPRESSION * Number(settings.get("spark.sql.adaptive.advisoryPartitionSizeInBytes"));
  const bytes = likely(tasks.median.bytes) ?? 0;
  if (bytes > 0 && (bytes <= merged || tasks.count >= partitions / 2)) return false;
  return (tasks.groups[0]?.rows ?? 0) >= LARGE_SHARE * rowsOfAll(tasks);
}

export const rowsOfAll = ({ groups }: Tasks | StageTasks): number => total(groups, ({ count, rows }) => count * rows);

export interface StragglerSize {
  readonly rows: number;
  readonly bytes: number;
  readonly medianRows: number;
}

export interface Straggler extends StragglerSize {
  readonly task: Task;
  /** The side that brings most of its rows. */
  readonly side: Side;
}

/**
 * AQE's switch to a broadcast comes after the shuffle. The join then runs in that shuffle's partitions, or else in tasks that
 * read whole mappers. Those are too large only where few keys leave few of them.
 */
function runsInUnevenShuffle(prediction: JoinPrediction): boolean {
  const choice = finalChoice(prediction);
  if (isShuffled(choice)) return true;
  const streamed = choice?.buildSide && prediction[otherSide(choice.buildSide)];
  if (!streamed?.shuffle) return false;
  const median = likely(prediction.tasksAfter?.median.rows) ?? 0;
  if (prediction.observed && largestRows(prediction) >= STRAGGLER_FACTOR * median) return true;
  const tasks = prediction.tasksAfter?.count ?? Infinity;
  return prediction.skew.length > 0 || STRAGGLER_FACTOR * tasks <= (streamed.shuffle.mappers ?? 0);
}

/** A large task of a shuffled join that has many times the median's rows, after AQE. */
export function outlier(prediction: JoinPrediction): Straggler | undefined {
  const { tasksAfter, settings, observed } = prediction;
  if (!tasksAfter || !runsInUnevenShuffle(prediction)) return undefined;
  const task = tasksAfter.largest;
  const [rows, bytes, median] = [likely(task.rows), likely(task.bytes), likely(tasksAfter.median.rows)];
  if (rows === undefined || bytes === undefined || median === undefined || bytes < stragglerBytes(settings, observed))
    return undefined;
  const side = task.sideRows.left >= task.sideRows.right ? "left" : "right";
  const slow = { task, rows, bytes, medianRows: median, side } as const;
  if (rows >= STRAGGLER_FACTOR * median) return slow;
  const partitions = prediction[side].shuffle?.partitions ?? tasksAfter.count;
  const standsOut =
    hasFewLargeKeys(tasksAfter, partitions, settings) && rows >= STRAGGLER_FACTOR * meanOfOthers(prediction, slow);
  return standsOut ? { ...slow, medianRows: 0 } : undefined;
}

/** The mean rows of the planned partitions besides the largest task. */
export function meanOfOthers({ left, right, tasksBefore }: JoinPrediction, { rows }: Straggler): number {
  const others = (tasksBefore?.count ?? 1) - 1;
  return others > 0 ? ((likely(left.rows) ?? 0) + (likely(right.rows) ?? 0) - rows) / others : 0;
}

/**
 * The task that holds a shuffled join up. A salt's rows lift the median only once they reach half of the partitions,
 * so by the median alone a smaller task could count where a larger one does not. The mean does not move with the salt.
 */
export function straggler(prediction: JoinPrediction): Straggler | undefined {
  const slow = outlier(prediction);
  return slow && slow.rows < STRAGGLER_FACTOR * meanOfOthers(prediction, slow) && saltOf(prediction) ? undefined : slow;
}

/** The straggler, where the side that fills it is large enough whatever the unknown shares of filters are. */
export function sureStraggler(prediction: JoinPrediction): Straggler | undefined {
  const slow = straggler(prediction);
  const bytes = slow && slow.bytes * sureShare(prediction[slow.side].rows);
  return bytes && bytes >= stragglerBytes(prediction.settings, prediction.observed) ? slow : undefined;
}

/** What the declared statistics say of a salted join's key, salt aside. */
export interface KeyLoad {
  readonly hotRows: number;
  readonly spreadRows: number;
  /** The rows of the copied side as they reach the join, copies included. */
  readonly copiedRows: number;
  /** Whether the hottest key would make a straggler with this many salts on every key. 1 is no salt. */
  straggles(factor: number): boolean;
}

/** Two salts of a key often hash to one partition. */
const COLLISIONS = 2;

/** Whether an open run has shown a hot key in these columns. */
function isHotInRun({ root }: JoinPrediction, columns: readonly Attribute[], catalog: Catalog): boolean {
  const isKey = ({ name }: Attribute): boolean => columns.some((column) => sameName(column.name, name));
  const rows = catalog.contents.observed?.get(root.origin)?.rows ?? [];
  return rows.some(({ keys }) => keys?.spread?.hot.length && keys.columns.every(isKey));
}

/**
 * The load is known only if a key column of the spread side declares its `hot` values. An empty list counts. A hot key
 * of a run does not: its rows may be a lower bound, and it may have been slow at any size.
 */
export function keyLoad(prediction: JoinPrediction, salt: Salt, catalog: Catalog): KeyLoad | undefined {
  const { spread, factor } = salt;
  const [spreadRows, copiedRows] = [spread, otherSide(spread)].map((side) => likely(prediction[side].rows));
  const [bytes, partitions] = [likely(prediction[spread].rowBytes), prediction[spread].shuffle?.partitions];
  const [branch] = salt[spread].branches;
  if (!spreadRows || copiedRows === undefined || !bytes || !partitions || !factor || !branch) return undefined;

  const realKeys = referencesOf(...branch.realKeys);
  if (isHotInRun(prediction, realKeys, catalog)) return undefined;
  const columns = realKeys.flatMap((key) => columnAt(branch.route.sources.get(key.id), key, catalog) ?? []);
  const shufflesNulls =
    keepsUnmatched(prediction, spread) ||
    salt.combined ||
    keyEqualities(prediction.join).some(({ nullSafe }) => nullSafe);
  const bounds = columns.flatMap(({ table, stats }) => {
    const { rows } = table;
    if (!rows || !stats?.hot || (stats.hot.length > 0 && isHotFromRun(table, stats))) return [];
    const nulls = stats.nulls && shufflesNulls ? [stats.nulls] : [];
    const count = (portion: Portion): number => ("rows" in portion ? portion.rows : portion.share * rows);
    const largest = Math.max(
      rows / (stats.distinct ?? rows),
      ...[...stats.hot.map(({ portion }) => portion), ...nulls].map(count),
    );
    // A filter may spare the hot key, and an earlier join multiplies it with the rest.
    return Math.min(spreadRows, largest * Math.max(1, spreadRows / rows));
  });
  if (bounds.length === 0) return undefined;

  const hotRows = Math.min(...bounds);
  const keys = columns.reduce((product, { stats }) => product * (stats?.distinct ?? Infinity), 1);
  const straggles = (salts: number): boolean => {
    const ordinary =
      keys * salts < partitions ? 0 : (spreadRows - hotRows + (copiedRows / factor) * salts) / partitions;
    const largest = ordinary + (hotRows / salts) * Math.min(salts, COLLISIONS);
    return (
      largest >= STRAGGLER_FACTOR * ordinary && (largest * bytes) / spreadRows >= stragglerBytes(prediction.settings)
    );
  };
  return { hotRows, spreadRows, copiedRows, straggles };
}
