import { concatMap } from "../../base";
import { isMany, isNull, jointListing, type KeyCell, type KeyPair, total, type Values } from "../../cardinality";
import type { Side } from "../../logical";
import { BOOLEAN, type DataType, type KnownValue, partitionOf, type Scalar, sparkHash, textHash } from "../../spark";
import type { HotKey } from "../prediction";
import { hotKeysOf } from "./hot-keys";

/** How many even keys are hashed one by one. More are spread by their likely fill. */
export interface Effort {
  readonly keys: number;
  /** For the salts of a hot key, whose collisions decide the largest task. */
  readonly hotKeys: number;
}

/** Enough for every keystroke. */
export const QUICK: Effort = { keys: 128, hotKeys: 8192 };
/** For a listing of every partition, which is made only on request. */
export const THOROUGH: Effort = { keys: 131_072, hotKeys: 131_072 };

/** How one side's rows are dealt out. */
export interface Hashing {
  readonly pairs: readonly KeyPair[];
  readonly side: Side;
  /** The pairs' indices, in the order in which they are hashed. */
  readonly order: readonly number[];
  readonly partitions: number;
}

export interface Load {
  readonly rows: number;
  /** Of those, the rows of hot keys, whose key compresses to nothing. */
  readonly hotRows: number;
  readonly hotKeys: readonly HotKey[];
}

export interface Placement {
  /** By partition id. */
  readonly placed: ReadonlyMap<number, Load>;
  /** The keys that were not hashed. */
  readonly spread: readonly { readonly rows: number; readonly keys: number }[];
  /** Largest first. */
  readonly hotKeys: readonly HotKey[];
  /** A key of some weight has been put in a partition that may not be its own. */
  readonly guessed: boolean;
}

function hasher({ pairs, side, order, partitions }: Hashing): (key: readonly KnownValue[]) => number | undefined {
  const ordered = order.map((at) => ({ at, pair: pairs[at] as KeyPair }));
  const types = concatMap(ordered, ({ pair }): DataType[] =>
    pair.nullSafe ? [pair[side].type, BOOLEAN] : [pair[side].type],
  );
  if (ordered.some(({ pair }) => pair.nullSafe && pair.nullSafe.zero === undefined)) return () => undefined;
  return (key) => {
    const hashed: KnownValue[] = [];
    for (const { at, pair } of ordered) {
      const value = key[at] as KnownValue;
      if (pair.nullSafe) hashed.push(value ?? (pair.nullSafe.zero as Scalar), value === null);
      else hashed.push(value);
    }
    const hash = sparkHash(hashed, types);
    return hash === undefined ? undefined : partitionOf(hash, partitions);
  };
}

/** Stands in for the partition of a key that cannot be hashed. It is the same on both sides. */
function somePartition(values: readonly Values[], partitions: number): number {
  const ids = values.map((it) => (isMany(it) ? "" : (textHash(it.value) ?? it.id)));
  return partitionOf(sparkHash([ids.join()], [{ kind: "string" }]) as number, partitions);
}

export function placementOf(cells: readonly KeyCell[], hashing: Hashing, effort: Effort): Placement {
  const partitionFor = hasher(hashing);
  const hot = hotKeysOf(cells);
  const placed = new Map<number, { rows: number; hotRows: number; hotKeys: HotKey[] }>();
  const spread: { rows: number; keys: number }[] = [];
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
    if (!values.some(isMany)) {
      const known = values.map((it) => (isMany(it) ? undefined : it.value));
      const partition = known.includes(undefined) ? undefined : partitionFor(known as KnownValue[]);
      const located = key && { ...key, partition };
      if (located) hotKeys.push(located);
      guessed ||= partition === undefined && key !== undefined;
      put(partition ?? somePartition(values, hashing.partitions), rows, located);
      continue;
    }
    if (key) hotKeys.push(key);
    const budget = key || values.some(isNull) ? "hotKeys" : "keys";
    const listing = jointListing(values);
    // Where most combinations hold no row, their hashes say nothing of the partitions.
    const isListed = listing && listing.length <= left[budget] && keys >= listing.length * 0.5;
    const partitions = isListed ? listing.rows()?.map(partitionFor) : undefined;
    if (!partitions?.length || partitions.includes(undefined)) {
      spread.push({ rows, keys });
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
