// Puts a shuffle's keys in partitions. Keys whose values are known go where Spark's own hash sends them. The others are
// only counted here, and `loads.ts` spreads them.
import { concatMap } from "../base";
import {
  evenParts,
  isNull,
  isUniform,
  jointEnumeration,
  type KeyCell,
  type KeyPair,
  rowsOfEachKey,
  total,
  type Values,
} from "../cardinality";
import { BOOLEAN, type DataType, type KnownValue, partitionOf, type Scalar, sparkHash, textHash } from "../spark";
import type { HotKey, Load } from "./prediction";

/** A key is hot if it has at least this many times the rows of an ordinary key. */
const HOT_FACTOR = 2;
/** A key that varies in a column is hot only while each variant has this share of its side's rows. */
const LEAST_VARIANT_SHARE = 1e-5;

const isNamed = ({ values }: KeyCell): boolean => values.some((it) => !isUniform(it));

/** Finds the cells that name a value and whose keys hold far more rows than most. It gives them no partition. */
export function hotKeysOf(cells: readonly KeyCell[]): ReadonlyMap<KeyCell, HotKey> {
  const found = new Map<KeyCell, HotKey>();
  if (!cells.some(isNamed)) return found;
  const even = cells.filter(({ values }) => values.some(isUniform));
  const commonest = even.reduce<KeyCell | undefined>(
    (a, b) => (a && (a.keys ?? Infinity) >= (b.keys ?? Infinity) ? a : b),
    undefined,
  );
  const least = HOT_FACTOR * Math.max(1, commonest ? rowsOfEachKey(commonest) : 0);
  const rows = total(cells, (cell) => cell.rows);
  for (const cell of cells) {
    const each = rowsOfEachKey(cell);
    const varies = cell.values.some(isUniform);
    if (!isNamed(cell) || each < (varies ? Math.max(least, rows * LEAST_VARIANT_SHARE) : least)) continue;
    const values = cell.values.map((it) => (isUniform(it) ? undefined : it.value));
    found.set(cell, {
      values,
      rows: each,
      partition: undefined,
      variants: varies ? Math.round(cell.keys ?? 1) : undefined,
    });
  }
  return found;
}

/** How many even keys are hashed one by one. More are spread by their likely fill. */
export interface Effort {
  readonly keys: number;
  /** The same limit for the salts of a hot key, whose collisions decide the largest task. */
  readonly hotKeys: number;
}

/** This much is cheap enough for every keystroke. */
export const QUICK: Effort = { keys: 128, hotKeys: 8192 };
/** This much is spent on a listing of every partition, which is made only on request. */
export const THOROUGH: Effort = { keys: 131_072, hotKeys: 131_072 };

/** How a shuffle deals out its rows. */
interface Hashing {
  /** The key's columns, as the cells hold them. */
  readonly keys: readonly { readonly type: DataType; readonly nullSafe?: KeyPair["nullSafe"] }[];
  /** The indices of those that are hashed, in hashing order. */
  readonly order: readonly number[];
  readonly partitions: number;
}

export interface Placement {
  /** The keys that were hashed, by partition id. */
  readonly placed: ReadonlyMap<number, Load>;
  /** The keys that were not hashed. `hot` is set for the salts of a key that a run has shown. */
  readonly spread: readonly { readonly rows: number; readonly keys: number; readonly hot?: HotKey }[];
  /** Largest first. */
  readonly hotKeys: readonly HotKey[];
  /** A key of some weight has been put in a partition that may not be its own. */
  readonly guessed: boolean;
}

function hasher({ keys, order, partitions }: Hashing): (key: readonly KnownValue[]) => number | undefined {
  const ordered = order.map((at) => ({ at, column: keys[at] as Hashing["keys"][number] }));
  const types = concatMap(ordered, ({ column }): DataType[] =>
    column.nullSafe ? [column.type, BOOLEAN] : [column.type],
  );
  if (ordered.some(({ column }) => column.nullSafe && column.nullSafe.zero === undefined)) return () => undefined;
  return (key) => {
    const hashed: KnownValue[] = [];
    for (const { at, column } of ordered) {
      const value = key[at] as KnownValue;
      if (column.nullSafe) hashed.push(value ?? (column.nullSafe.zero as Scalar), value === null);
      else hashed.push(value);
    }
    const hash = sparkHash(hashed, types);
    return hash === undefined ? undefined : partitionOf(hash, partitions);
  };
}

/** A prime, so that steps of it visit every partition before they return to one. */
const STRIDE = 1_000_003;

/**
 * Picks a partition for a key that cannot be hashed. Both sides of a join get the same one. Two given keys are unlikely to
 * meet, so those whose ids differ only in a last number, as a column's do, are kept apart.
 */
function somePartition(values: readonly Values[], partitions: number): number {
  const ids = values.map((it) => (isUniform(it) ? "" : (textHash(it.value) ?? it.id)));
  const [, family, turn = 0] = /^(.*?)(?:\.(\d+))?$/s.exec(ids.join()) as RegExpExecArray;
  const first = partitionOf(sparkHash([family as string], [{ kind: "string" }]) as number, partitions);
  return (first + Number(turn) * STRIDE) % partitions;
}

/** The number of equal keys that would fill partitions as unevenly as a cell's own, which is 1/Σp². A long tail has few. */
function effectiveKeys(cell: KeyCell): number {
  const parts = evenParts(cell);
  if (parts.length === 1) return cell.keys ?? Infinity;
  return 1 / total(parts, ({ rows, keys = Infinity }) => (rows / cell.rows) ** 2 / keys);
}

export function placementOf(cells: readonly KeyCell[], hashing: Hashing, effort: Effort): Placement {
  const partitionFor = hasher(hashing);
  const hot = hotKeysOf(cells);
  const placed = new Map<number, { rows: number; hotRows: number; hotKeys: HotKey[] }>();
  const spread: Placement["spread"][number][] = [];
  const hotKeys: HotKey[] = [];
  const left = { ...effort };
  let guessed = false;
  const put = (partition: number, rows: number, key: HotKey | undefined): void => {
    const load = placed.get(partition) ?? { rows: 0, hotRows: 0, hotKeys: [] };
    placed.set(partition, load);
    load.rows += rows;
    if (key) load.hotRows += rows;
    if (key && !load.hotKeys.includes(key)) load.hotKeys.push(key);
  };

  for (const cell of cells.toSorted((a, b) => b.rows - a.rows)) {
    const { values, rows, keys = Infinity } = cell;
    const key = hot.get(cell);
    if (!values.some(isUniform)) {
      const known = values.map((it) => (isUniform(it) ? undefined : it.value));
      const partition = known.includes(undefined) ? undefined : partitionFor(known as KnownValue[]);
      const located = key && { ...key, partition };
      if (located) hotKeys.push(located);
      guessed ||= partition === undefined && key !== undefined;
      put(partition ?? somePartition(values, hashing.partitions), rows, located);
      continue;
    }
    if (key) hotKeys.push(key);
    const budget = key || values.some(isNull) ? "hotKeys" : "keys";
    const listing = jointEnumeration(values);
    // Where most combinations hold no row, their hashes say nothing of the partitions.
    const isListed = listing && listing.length <= left[budget] && keys >= listing.length * 0.5;
    const partitions = isListed ? listing.rows()?.map(partitionFor) : undefined;
    if (!partitions?.length || partitions.includes(undefined)) {
      const isObserved = values.some((it) => !isUniform(it) && it.observed);
      spread.push({ rows, keys: effectiveKeys(cell), hot: isObserved ? key : undefined });
      continue;
    }
    left[budget] -= partitions.length;
    for (const partition of partitions) put(partition as number, rows / partitions.length, key);
  }
  return { placed, spread, hotKeys: hotKeys.sort((a, b) => b.rows - a.rows), guessed };
}

/** How many partitions are likely to hold a row. */
export function filledPartitions({ placed, spread }: Placement, partitions: number): number {
  const keys = total(spread, (part) => Math.min(part.keys, part.rows));
  return placed.size + (partitions - placed.size) * (keys === Infinity ? 1 : 1 - (1 - 1 / partitions) ** keys);
}
