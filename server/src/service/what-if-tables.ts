import {
  type ColumnStats,
  type Histogram,
  type Portion,
  portionRows,
  rowsIn,
  type TableStats,
} from "@joinlens/engine/catalog";

/** A column with at least this many distinct values to a row gains new ones as its table grows. */
const NEARLY_UNIQUE = 0.9;

function grownColumn(column: ColumnStats, table: TableStats, factor: number): ColumnStats {
  const grown = (portion: Portion): Portion => ("rows" in portion ? { rows: portion.rows * factor } : portion);
  const { distinct, nulls, hot } = column;
  const isKey = distinct !== undefined && distinct >= (table.rows ?? Infinity) * NEARLY_UNIQUE;
  return {
    ...column,
    // The stated range cannot hold the new values.
    ...(isKey && { distinct: Math.round(distinct * factor), max: undefined }),
    nulls: nulls && grown(nulls),
    hot: hot?.map(({ value, portion }) => ({ value, portion: grown(portion) })),
  };
}

/** The table at `factor` times its size. Hot keys and NULLs keep their shares, and unique columns stay unique. */
export function grownTable(table: TableStats, factor: number): TableStats {
  if (factor === 1) return table;
  const grown = (amount: number | undefined): number | undefined => amount && Math.round(amount * factor);
  const columns = table.columns.map((column) => grownColumn(column, table, factor));
  const outgrown = columns
    .filter(({ distinct }, at) => distinct !== table.columns[at]?.distinct)
    .map(({ name }) => name);
  return {
    ...table,
    rows: grown(table.rows),
    files: grown(table.files),
    bytes: table.bytes && BigInt(Math.round(Number(table.bytes) * factor)),
    columns,
    histograms: table.histograms?.filter((histogram) => !histogram.columns.some((name) => outgrown.includes(name))),
  };
}

/** The column's other values keep at least this share of its rows, however hot the hot ones get. */
const LEAST_OTHERS = 0.01;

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
  const { rows, columns } = table;
  if (factor === 1 || !rows) return table;
  return {
    ...table,
    columns: columns.map((column) => reskewedColumn(column, rows, factor)),
    histograms: table.histograms?.map((histogram) => reskewedHistogram(histogram, factor)),
  };
}
