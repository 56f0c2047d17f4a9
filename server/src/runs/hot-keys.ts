// The hot keys that a stage's tasks show. A hot key's rows are its partition's excess over an ordinary partition. Its
// value is never known. Rows are counted and not bytes, since a hot key compresses.
import { HASH_OF_NULLS, partitionOf } from "@joinlens/engine/spark";
import { sum } from "./figures";
import type { ExchangeOperator, RunOperator } from "./plan";
import type { ExecutedStage, StageInput } from "./run";
import { skipWrappers } from "./walk";

export interface HotKey {
  readonly rows: number;
  /** Whether it lies in the partition where NULLs land, if that can be told. Any value does by a chance of 1 in n. */
  readonly isWhereNullsLand: boolean | undefined;
}

export interface KeySpread {
  readonly exchange: ExchangeOperator;
  /** All that were shuffled. */
  readonly rows: number;
  /** It is `unknown` where merged partitions may hide a hot key, or where the keys are too few to tell one. */
  readonly verdict: "hot" | "even" | "unknown";
  /** The largest first. */
  readonly hot: readonly HotKey[];
}

/** A hot partition has at least this many times the rows of an ordinary one. */
export const HOT_FACTOR = 2;
/** Its excess is also this many times what chance gives a partition, which is much where keys are few. */
const CHANCE_FACTOR = 6;
/** The share of partitions that lie less than one standard deviation above the median. */
const ONE_DEVIATION = 0.84;
/** An excess of a few rows is chance, whatever the others hold. */
const LEAST_HOT_ROWS = 50;
/** Keys are seen to be even only where none can have more than this share of the rows. */
const MOST_OF_EVEN_KEY = 0.05;
/** Of the tasks that AQE has merged, the one at this rank is a full one, and neither hot nor a remnant. */
const FULL_TASK = 0.75;
/** With fewer, a large task and a small one cannot be told from a full one and a remnant. */
const LEAST_TASKS = 3;
/** A merge join does not read a partition whose other side is empty. A stage that skips more shows too little. */
const LEAST_READ = 0.9;

/** The amount at a rank from 0 to 1. It rounds down, so a rank below 1 is never the largest of several. */
const quantile = (amounts: readonly number[], rank: number): number =>
  amounts.toSorted((a, b) => a - b)[Math.floor(rank * (amounts.length - 1))] ?? 0;

/** How AQE had the stage read an exchange. */
const readOf = ({ operators }: ExecutedStage, exchange: RunOperator) =>
  operators
    .filter((operator) => operator.kind === "shuffle-read")
    .find(({ children: [child] }) => child && skipWrappers(child) === exchange);

/**
 * The first task of each partition that AQE split, with the number of its splits. Each split reads the other side's
 * whole partition again, so that side's counts repeat.
 */
function splitsOf(own: readonly number[], copies: readonly number[], partitions: number, splits: number) {
  const runs: { start: number; length: number }[] = [];
  for (const [start, count] of copies.entries()) {
    const last = runs.at(-1);
    if (last && copies[start - 1] === count) last.length++;
    else runs.push({ start, length: 1 });
  }
  const longest = runs.toSorted((a, b) => b.length - a.length).slice(0, partitions);
  const isClear = runs.filter(({ length }) => length >= (longest.at(-1)?.length ?? 0)).length === partitions;
  if (isClear && sum(longest.map(({ length }) => length)) === splits) return longest;
  if (partitions > 1) return undefined;
  // A neighbour has the same count by chance.
  const starts = runs.flatMap(({ start, length }) =>
    Array.from({ length: length - splits + 1 }, (_, at) => start + at),
  );
  const rowsFrom = (start: number): number => sum(own.slice(start, start + splits));
  const [start] = starts.sort((a, b) => rowsFrom(b) - rowsFrom(a));
  return start === undefined ? undefined : [{ start, length: splits }];
}

/** Each shuffled input's rows by task, as if AQE had split no partition. */
function unsplitRows(stage: ExecutedStage): Map<StageInput, readonly number[]> | undefined {
  const inputs = stage.inputs.filter(({ operator }) => skipWrappers(operator).kind === "exchange");
  const metricsOf = ({ operator }: StageInput) => readOf(stage, skipWrappers(operator))?.metrics;
  const [split, alsoSplit] = inputs.filter((input) => metricsOf(input)?.skewedPartitions);
  if (!split) return new Map(inputs.map((input) => [input, input.rows]));
  const [copied, third] = inputs.filter((input) => input !== split);
  if (alsoSplit || !copied || third || stage.tasks.rows.length < stage.taskCount) return undefined;
  const { skewedPartitions = 0, skewedSplits = 0 } = metricsOf(split) ?? {};
  const runs = splitsOf(split.rows, copied.rows, skewedPartitions, skewedSplits);
  if (!runs) return undefined;
  const [own, copies] = [[...split.rows], [...copied.rows]];
  for (const { start, length } of runs.toSorted((a, b) => b.start - a.start)) {
    own.splice(start, length, sum(own.slice(start, start + length)));
    copies.splice(start + 1, length - 1);
  }
  return new Map([
    [split, own],
    [copied, copies],
  ]);
}

type Findings = Pick<KeySpread, "verdict" | "hot">;

const CANNOT_TELL: Findings = { verdict: "unknown", hot: [] };
const EVEN: Findings = { verdict: "even", hot: [] };

/** For tasks that each read one partition. `nullsAt` is the task that NULLs go to, if their order is known. */
function inPartitions(rows: readonly number[], nullsAt: number | undefined): Findings {
  const ordinary = quantile(rows, 0.5);
  const chance = CHANCE_FACTOR * (quantile(rows, ONE_DEVIATION) - ordinary);
  const least = Math.max((HOT_FACTOR - 1) * ordinary, chance, LEAST_HOT_ROWS);
  const hot = rows.flatMap((own, at) =>
    own - ordinary >= least
      ? { rows: own - ordinary, isWhereNullsLand: nullsAt === undefined ? undefined : at === nullsAt }
      : [],
  );
  if (hot.length > 0) return { verdict: "hot", hot };
  const most = Math.min((HOT_FACTOR - 1) * ordinary, MOST_OF_EVEN_KEY * sum(rows));
  return rows.every((own) => own - ordinary < most) ? EVEN : CANNOT_TELL;
}

/**
 * Whether merged tasks get their rows in proportion to the other side's. Where that side has a hot key, the task is
 * known only to hold one partition.
 */
function isInProportion(rows: readonly number[], others: readonly number[], partitions: number): boolean {
  const ratios = rows.map((own, at) => own / (others[at] ?? 0));
  // The two sides of a self-join are in proportion however skewed they are.
  if (!ratios.every(Number.isFinite) || ratios.every((ratio) => ratio === 1)) return false;
  const [usual, all] = [quantile(ratios, 0.5), sum(rows)];
  return rows.every((own, at) => {
    const ratio = ratios[at] ?? usual;
    const expected = HOT_FACTOR * ratio < usual ? all / partitions : (own * usual) / ratio;
    return own - expected < MOST_OF_EVEN_KEY * all && ratio < HOT_FACTOR * usual;
  });
}

/**
 * For tasks that AQE has merged from neighbouring partitions. It fills each up to one size, so only a partition that is
 * larger than that stands out. `others` are the same tasks' rows of a join's other side, which tell how many partitions
 * each has read.
 */
function inMergedTasks(rows: readonly number[], others: readonly number[], partitions: number): Findings {
  if (rows.length < LEAST_TASKS) return CANNOT_TELL;
  const both = rows.map((own, at) => own + (others[at] ?? 0));
  const [full, fullOfBoth] = [quantile(rows, FULL_TASK), quantile(both, FULL_TASK)];
  const [usual, usualOfOthers] = [quantile(rows, 0.5), quantile(others, 0.5)];
  const ratios = rows.map((own, at) => own / (others[at] || 1));
  const usualRatio = quantile(ratios, 0.5);
  const isOverfull = (at: number, own: number): boolean =>
    own >= HOT_FACTOR * full && (both[at] ?? 0) >= HOT_FACTOR * fullOfBoth;
  const fillsFromFew = (at: number, own: number): boolean =>
    own >= usual && HOT_FACTOR * (others[at] ?? 0) < usualOfOthers && (ratios[at] ?? 0) >= HOT_FACTOR * usualRatio;
  const isHot = rows.map((own, at) => own >= LEAST_HOT_ROWS && (isOverfull(at, own) || fillsFromFew(at, own)));
  const partitionsByRow = partitions / (sum(others) || Infinity);
  const partitionsIn = (at: number, ruler = others[at] ?? 0): number =>
    ruler <= usualOfOthers ? Math.max(1, Math.round(ruler * partitionsByRow)) : 1;
  const hotPartitions = sum(rows.map((_, at) => (isHot[at] ? partitionsIn(at) : 0)));
  const ordinary = sum(rows.filter((_, at) => !isHot[at])) / Math.max(1, partitions - hotPartitions);
  const nullsAt = partitionOf(HASH_OF_NULLS, partitions);
  const hot: HotKey[] = [];
  let place = 0;
  for (const [at, own] of rows.entries()) {
    const length = isHot[at] ? partitionsIn(at) : own / (ordinary || 1);
    // The place is reckoned from the rows before it, which is only good enough to rule NULLs out.
    const isFarOff = Math.abs(nullsAt - place) > length + 1 + place / 10;
    const excess = Math.round(own - length * ordinary);
    if (isHot[at] && excess >= ordinary) hot.push({ rows: excess, isWhereNullsLand: isFarOff ? false : undefined });
    place += length;
  }
  if (hot.length > 0) return { verdict: "hot", hot };
  return isInProportion(rows, others, partitions) ? EVEN : CANNOT_TELL;
}

/** A union's stage has its other inputs' tasks before or after these. */
export function ownTasks(rows: readonly number[]): [start: number, end: number] {
  return [Math.max(0, rows.findIndex(Boolean)), rows.findLastIndex(Boolean) + 1];
}

/** How the keys of a hash exchange were spread, as far as the stage that read it shows. Any other input has no keys. */
export function keySpreadOf(stage: ExecutedStage, input: StageInput): KeySpread | undefined {
  const exchange = skipWrappers(input.operator);
  if (exchange.kind !== "exchange" || exchange.partitioning !== "hash") return undefined;
  const unsplit = unsplitRows(stage);
  const read = unsplit?.get(input) ?? input.rows;
  const { shuffledRows: rows = sum(read) } = exchange.metrics;
  const spread = ({ verdict, hot }: Findings): KeySpread => ({
    exchange,
    rows,
    verdict,
    hot: hot.toSorted((a, b) => b.rows - a.rows),
  });
  const { partitions } = exchange;
  // A local read takes the rows mapper by mapper, whatever their keys.
  if (!unsplit || !partitions || partitions < 2 || rows === 0 || readOf(stage, exchange)?.local)
    return spread(CANNOT_TELL);

  // All the readers of an exchange add into one count. Only a self-join's read the same partitions in each task.
  const readers = Math.max(1, Math.round(sum(read) / rows));
  const isUnion = stage.operators.some(({ kind }) => kind === "union");
  const isProduct = stage.operators.some((it) => it.kind === "join" && it.strategy === "CartesianProduct");
  if (isProduct || (isUnion && readers > 1)) return spread(CANNOT_TELL);
  const counted = read.map((count) => Math.round(count / readers));
  const unfinished = stage.taskCount - stage.tasks.rows.length;
  const unread = rows - sum(counted);
  if (unfinished > 0 ? unread < 0 : Math.abs(unread) > (1 - LEAST_READ) * rows) return spread(CANNOT_TELL);
  if (unfinished > 0) return spread(amongUnfinished(counted, unfinished, unread, partitions));

  if (!isUnion && counted.length === partitions)
    return spread(inPartitions(counted, partitionOf(HASH_OF_NULLS, partitions)));
  const [start, end] = isUnion ? ownTasks(counted) : [0, counted.length];
  const own = counted.slice(start, end);
  if (own.length === partitions) return spread(inPartitions(own, partitionOf(HASH_OF_NULLS, partitions)));
  const [partner, third] = [...unsplit].filter(([other]) => other !== input);
  return spread(inMergedTasks(own, partner && !third ? partner[1].slice(start, end) : [], partitions));
}

/**
 * A task that failed or is stuck has no counts, but the exchange has its total. The largest of the tasks without an end
 * has at least their mean.
 */
function amongUnfinished(rows: readonly number[], tasks: number, unread: number, partitions: number): Findings {
  if (rows.length < LEAST_TASKS - 1) return CANNOT_TELL;
  const all = [...rows, Math.round(unread / tasks)];
  const { hot } =
    rows.length + tasks === partitions ? inPartitions(all, undefined) : inMergedTasks(all, [], partitions - tasks + 1);
  return hot.length > 0
    ? { verdict: "hot", hot: hot.map(({ rows }) => ({ rows, isWhereNullsLand: undefined })) }
    : CANNOT_TELL;
}
