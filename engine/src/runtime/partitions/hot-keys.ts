import { isMany, type KeyCell, total } from "../../cardinality";
import type { HotKey } from "../prediction";

/** A key is hot from this many times the rows of an ordinary one. */
const HOT_FACTOR = 2;
/** A key that varies in a column is hot only while each variant has this share of its side's rows. */
const LEAST_VARIANT_SHARE = 1e-5;

const isNamed = ({ values }: KeyCell): boolean => values.some((it) => !isMany(it));
const rowsOfEach = ({ rows, keys = Infinity }: KeyCell): number => rows / Math.max(1, keys);

/** The cells that name a value and whose keys hold far more rows than most. Their partitions are left open. */
export function hotKeysOf(cells: readonly KeyCell[]): ReadonlyMap<KeyCell, HotKey> {
  const found = new Map<KeyCell, HotKey>();
  if (!cells.some(isNamed)) return found;
  const even = cells.filter(({ values }) => values.some(isMany));
  const commonest = even.reduce<KeyCell | undefined>(
    (a, b) => (a && (a.keys ?? Infinity) >= (b.keys ?? Infinity) ? a : b),
    undefined,
  );
  const least = HOT_FACTOR * Math.max(1, commonest ? rowsOfEach(commonest) : 0);
  const rows = total(cells, (cell) => cell.rows);
  for (const cell of cells) {
    const each = rowsOfEach(cell);
    const varies = cell.values.some(isMany);
    if (!isNamed(cell) || each < (varies ? Math.max(least, rows * LEAST_VARIANT_SHARE) : least)) continue;
    const values = cell.values.map((it) => (isMany(it) ? undefined : it.value));
    found.set(cell, {
      values,
      rows: each,
      partition: undefined,
      variants: varies ? Math.round(cell.keys ?? 1) : undefined,
    });
  }
  return found;
}
