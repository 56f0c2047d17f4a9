import {
  type ColumnStats,
  type Histogram,
  portionRows,
  rowsAtLeast,
  rowsIn,
  type TableStats,
} from "@joinlens/engine/catalog";

/** The column's other values keep at least this share of its rows, however hot the hot ones get. */
export const LEAST_OTHERS = 0.01;

function reskewedColumn(column: ColumnStats, rows: number, factor: number): ColumnStats {
  const { hot, nulls, distinct = Infinity } = column;
  if (!hot?.length) return column;
  const hotRows = hot.reduce((sum, { portion }) => sum + portionRows(portion, rows), 0);
  // Where every value is listed, no others can give or take rows.
  if (distinct <= hot.length || hotRows === 0) return column;
  const valued = rows - (nulls ? portionRows(nulls, rows) : 0);
  const times = Math.min(factor, Math.max(1, (valued * (1 - LEAST_OTHERS)) / hotRows));
  const scaled = hot.map(({ value, portion }) => ({ value, portion: { rows: portionRows(portion, rows) * times } }));
  return { ...column, hot: scaled.filter(({ portion }) => portion.rows > valued / distinct) };
}

/** A partition is hot from this many times the rows of the mean one. */
const HOT_PARTITION = 2;

function reskewedHistogram({ columns, buckets }: Histogram, factor: number): Histogram {
  const all = rowsIn(buckets);
  const mean = all / buckets.reduce((sum, { from, to, distinct = Infinity }) => sum + (from === to ? 1 : distinct), 0);
  const hot = buckets.filter(({ from, to, rows }) => from === to && mean > 0 && rows >= HOT_PARTITION * mean);
  if (hot.length === 0) return { columns, buckets };
  const times = Math.min(factor, Math.max(1, (all * (1 - LEAST_OTHERS)) / rowsIn(hot)));
  const scaled = new Map(hot.map((bucket) => [bucket, Math.max(mean, bucket.rows * times)]));
  const others = (all - [...scaled.values()].reduce((a, b) => a + b)) / (all - rowsIn(hot));
  return {
    columns,
    buckets: buckets.map((bucket) => ({ ...bucket, rows: scaled.get(bucket) ?? bucket.rows * others })),
  };
}

/** The table with each hot value at `factor` times its share. One that falls to an ordinary value's share is not hot. */
export function reskewedTable(table: TableStats, factor: number): TableStats {
  const [rows, { columns }] = [rowsAtLeast(table), table];
  if (factor === 1 || !rows) return table;
  return {
    ...table,
    columns: columns.map((column) => reskewedColumn(column, rows, factor)),
    histograms: table.histograms?.map((histogram) => reskewedHistogram(histogram, factor)),
  };
}
