// The rows in each partition of a stage's inputs. A stage may have billions of partitions, so neighbours that are alike
// are kept as one range, and the cost follows the hot keys.
import { type Assumption, concatMap, type Origin } from "../base";
import type { Rows } from "../cardinality";
import { total } from "../cardinality";
import type { Placement } from "./placement";
import type { HotKey, Load, PartitionLoad } from "./prediction";

/** Neighbouring partitions, or tasks, that are alike. */
export interface PartitionRange {
  readonly count: number;
  /** What each of them gets from each input. */
  readonly loads: readonly Load[];
}

/** A load with no hot key in it. */
export const evenLoad = (rows: number): Load => ({ rows, hotRows: 0, hotKeys: [] });

export const rowsIn = ({ loads }: PartitionRange): number => total(loads, ({ rows }) => rows);

export const loadAt = ({ loads }: PartitionRange, input: number): Load => loads[input] as Load;

/** One input's own load by partition. */
export const loadsOfInput = (ranges: readonly PartitionRange[], input: number): PartitionLoad[] =>
  ranges.map((range) => ({ count: range.count, load: loadAt(range, input) }));

export const addedLoads = (a: Load, b: Load): Load => ({
  rows: a.rows + b.rows,
  hotRows: a.hotRows + b.hotRows,
  hotKeys: b.hotKeys.length === 0 || a.hotKeys === b.hotKeys ? a.hotKeys : [...new Set([...a.hotKeys, ...b.hotKeys])],
});

export const scaledLoad = (load: Load, factor: number): Load => ({
  ...load,
  rows: load.rows * factor,
  hotRows: load.hotRows * factor,
});

/** Finds the middle item by `size`. Of two, it gives the smaller. */
export function medianOf<Item extends { readonly count: number }>(
  items: readonly Item[],
  size: (item: Item) => number,
): Item {
  if (items.length === 1) return items[0] as Item;
  let before = Math.floor(total(items, ({ count }) => count) / 2);
  const sorted = items.map((item) => ({ item, size: size(item) })).sort((a, b) => b.size - a.size);
  for (const { item } of sorted) {
    before -= item.count;
    if (before < 0) return item;
  }
  return sorted.at(-1)?.item as Item;
}

export const largestOf = <Item>(items: readonly Item[], size: (item: Item) => number): Item =>
  items.reduce((a, b) => (size(b) > size(a) ? b : a));

/** Partitions that get about the same rows. */
interface Level {
  readonly count: number;
  readonly rows: number;
}

/** From this many keys in a partition on, their number is close to normally distributed. */
const MANY_KEYS = 30;
/** Partitions that differ by less than this share count as equal. */
const NO_DIFFERENCE = 0.005;
/** The mean of the top quarter of a normal distribution, in standard deviations. */
const TOP_QUARTER = 1.27;

/** How many partitions get 0, 1, 2, … keys, by the Poisson distribution. */
function byKeyCount(keys: number, partitions: number): Level[] {
  const mean = keys / partitions;
  const levels: Level[] = [];
  let [chance, below, placed] = [Math.exp(-mean), 0, 0];
  for (let each = 0; placed < partitions && each <= MANY_KEYS * 4; each++) {
    below += chance;
    const upTo = each === MANY_KEYS * 4 ? partitions : Math.round(below * partitions);
    const count = (each === 0 ? Math.min(upTo, partitions - 1) : Math.min(upTo, partitions)) - placed;
    if (count > 0) levels.unshift({ count, rows: each });
    placed += Math.max(0, count);
    chance *= mean / (each + 1);
  }
  return levels;
}

function aroundMean(keys: number, partitions: number): Level[] {
  const deviation = Math.sqrt((partitions - 1) / keys);
  // Close to the expected largest of that many normal draws.
  const extreme =
    Math.min(MANY_KEYS ** 0.5, 1.32 * Math.log(partitions) ** 0.5 - 0.5 + 0.04 * Math.log(partitions)) * deviation;
  if (extreme < NO_DIFFERENCE) return [{ count: partitions, rows: 1 }];
  const shoulder = Math.max(0, Math.floor(partitions / 4) - 1);
  const step = Math.min(TOP_QUARTER * deviation, extreme);
  return [
    { count: 1, rows: 1 + extreme },
    { count: shoulder, rows: 1 + step },
    { count: partitions - 2 - 2 * shoulder, rows: 1 },
    { count: shoulder, rows: 1 - step },
    { count: 1, rows: 1 - extreme },
  ].filter(({ count }) => count > 0);
}

/**
 * How keys of equal weight are likely to fill the partitions when their hashes are not worked out, largest first. Few
 * keys fill them unevenly.
 */
export function evenLevels(rows: number, keys: number, partitions: number): Level[] {
  if (rows === 0 || partitions === 1) return [{ count: partitions, rows }];
  const levels = (keys < MANY_KEYS * partitions ? byKeyCount : aroundMean)(Math.max(1, keys), partitions);
  const whole = levels.reduce((sofar, level) => sofar + level.count * level.rows, 0);
  return levels.map((level) => ({ count: level.count, rows: (level.rows / whole) * rows }));
}

interface Levels {
  readonly steps: readonly Level[];
  /** Set where all their rows are those of hot keys. */
  readonly hotKeys: readonly HotKey[] | undefined;
}

/** Keys too few to reach every partition are levelled apart from the others, which would hide their lumps. */
function levelsOf({ spread }: Placement, partitions: number): Levels[] {
  return [true, false].flatMap((few) => {
    const parts = spread.filter(({ keys }) => keys < partitions === few);
    const rows = total(parts, (part) => part.rows);
    // This is the effective number of keys, 1/Σp².
    const keys = 1 / total(parts, (part) => (part.rows / rows) ** 2 / Math.max(1, part.keys));
    const hotKeys = parts.every(({ hot }) => hot) ? concatMap(parts, ({ hot }) => hot ?? []) : undefined;
    return rows > 0 ? [{ steps: evenLevels(rows, keys, partitions), hotKeys }] : [];
  });
}

function rowsAt(levels: readonly Level[], rank: number): number {
  let before = rank;
  for (const { count, rows } of levels) {
    before -= count;
    if (before < 0) return rows;
  }
  return 0;
}

/**
 * Gives every partition, in order of id, for inputs that are partitioned alike. Which partitions the unhashed keys fill
 * most is not known, so their levels start at an id that gives the heaviest placed partition the median.
 */
export function partitionRanges(inputs: readonly Placement[], partitions: number): PartitionRange[] {
  const levels = inputs.map((input) => levelsOf(input, partitions));
  const placed = concatMap(inputs, (input) => [...input.placed]);
  const heaviest = placed.length > 0 ? largestOf(placed, ([, load]) => load.rows)[0] : 0;
  const start = (heaviest + Math.ceil(partitions / 2)) % partitions;

  const edges = new Set([0, partitions]);
  for (const [id] of placed) edges.add(id).add(id + 1);
  for (const { steps } of levels.flat()) {
    let rank = 0;
    for (const { count } of steps.length > 1 ? steps : []) {
      rank += count;
      edges.add((start + rank) % partitions);
    }
  }
  const ids = [...edges].sort((a, b) => a - b);
  return ids.slice(0, -1).map((id, index) => {
    const rank = (id - start + partitions) % partitions;
    const loads = inputs.map((input, at): Load => {
      const own = levels[at] as Levels[];
      const spread = total(own, ({ steps }) => rowsAt(steps, rank));
      const placed = input.placed.get(id);
      const load = placed ? { ...placed, rows: placed.rows + spread } : evenLoad(spread);
      const salted = own.find(({ hotKeys }) => hotKeys);
      const hotRows = salted ? rowsAt(salted.steps, rank) : 0;
      return salted?.hotKeys && hotRows > 0 ? addedLoads(load, { rows: 0, hotRows, hotKeys: salted.hotKeys }) : load;
    });
    return { count: (ids[index + 1] as number) - id, loads };
  });
}

/** How an operator's rows lie over the tasks of its stage. */
export interface Layout {
  readonly tasks: number | undefined;
  /** What `tasks` rests on. */
  readonly assumptions?: readonly Assumption[];
  /** The tasks themselves, where the stage starts with a join whose tasks are known. */
  readonly afterJoin?: { readonly origin: Origin; readonly ranges: readonly PartitionRange[] };
  /** The rows of the shuffle or cache that starts the stage, by which AQE judges its size. */
  readonly shuffledRows?: Rows;
}
