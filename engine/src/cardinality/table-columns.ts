import type { ColumnStats, Portion, TableStats } from "../catalog";

const indexes = new WeakMap<TableStats, ReadonlyMap<string, ColumnStats>>();

/** A table's columns by their names in lower case. */
export function statsByName(table: TableStats): ReadonlyMap<string, ColumnStats> {
  const index = indexes.get(table) ?? new Map(table.columns.map((column) => [column.name.toLowerCase(), column]));
  indexes.set(table, index);
  return index;
}

export const rowsIn = (portion: Portion, tableRows: number): number =>
  "rows" in portion ? portion.rows : portion.share * tableRows;
