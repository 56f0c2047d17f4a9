import { MB } from "../base";
import {
  combined,
  type Estimate,
  evenValuesOf,
  type KeyPair,
  type RelationBytes,
  type Rows,
  total,
} from "../cardinality";
import type { Settings } from "../spark";
import { INTEGER_BYTES, isInteger } from "../spark";
import type { Arrival } from "./arrivals";
import type { World } from "./world";

const RESERVED_BYTES = 300 * MB;
const LARGEST_PAGE = 64 * MB;
const ASSUMED_DRIVER_CORES = 4;

/** What decides the size of a side's hash table, besides its rows. */
export interface HashTable {
  /** `packed` keys are integers that fit in eight bytes together. Without keys the rows are only kept in an array. */
  readonly keys: "packed" | "other" | "none";
  readonly rowWidth: Estimate;
  readonly keyWidth: number;
  readonly rowsPerKey: number;
  /** The length of the run of ids that a single integer key lies in. */
  readonly span: number | undefined;
  readonly page: number;
}

const powerOfTwo = (amount: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, amount)));

/** The unit in which memory is handed out, given the half of the pool that starts as execution memory, for each core. */
export const pageBytes = (forEachCore: number): number =>
  Math.min(LARGEST_PAGE, Math.max(MB, powerOfTwo(forEachCore / 2 / 16)));

export const poolOf = (heap: bigint, settings: Settings): number =>
  Math.max(0, Number(heap) - RESERVED_BYTES) * settings.get("spark.memory.fraction");

export function hashTableOf(
  { keys, width, distribution }: Arrival,
  pairs: readonly KeyPair[],
  { data, settings }: World,
): HashTable {
  const packedBytes = total(keys, ({ type }) => (isInteger(type) ? INTEGER_BYTES[type.kind] : Infinity));
  const isPacked = packedBytes <= 8 && !pairs.some(({ nullSafe }) => nullSafe);
  const { rows, distinct, cells = [] } = distribution;
  const keyWidth = data.widths.row(keys).bytes;
  const [ids, others] = keys.length === 1 ? evenValuesOf(cells) : [];
  const driver = settings.get("spark.driver.memory");
  return {
    keys: keys.length === 0 ? "none" : isPacked ? "packed" : "other",
    rowWidth: width.bytes,
    keyWidth: keyWidth.known ? keyWidth.likely : 0,
    rowsPerKey: rows.known && distinct.known ? Math.max(1, rows.likely / distinct.likely || 1) : 1,
    span: ids?.span && !others ? ids.span.max - ids.span.min + 1 : undefined,
    page: driver === undefined ? LARGEST_PAGE : pageBytes(poolOf(driver, settings) / ASSUMED_DRIVER_CORES),
  };
}

const packedRows = (rows: number, width: number): number => Math.max(MB, powerOfTwo(rows * (width + 8)));

/** Spark's `LongHashedRelation` and `UnsafeHashedRelation`. */
function tableBytes(rows: number, width: number, { keys, keyWidth, rowsPerKey, span, page }: HashTable): number {
  if (keys === "none") return rows * width;
  const distinct = rows / rowsPerKey;
  if (keys === "other")
    return Math.ceil((rows * (width + keyWidth + 16)) / page) * page + 16 * powerOfTwo(1.5 * distinct);
  return packedRows(rows, width) + Math.min(16 * powerOfTwo(2 * distinct), 8 * (span ?? Infinity));
}

export const relationBytes = (rows: Rows, table: HashTable): RelationBytes =>
  combined(rows, table.rowWidth, (count, width) => tableBytes(count, width, table));

/** The most memory that building takes. A packed table doubles its rows' buffer, and holds both copies meanwhile. */
export function buildingPeak(rows: number, table: HashTable): number {
  const width = table.rowWidth.known ? table.rowWidth.likely : 0;
  return tableBytes(rows, width, table) + (table.keys === "packed" ? packedRows(rows, width) / 2 : 0);
}
