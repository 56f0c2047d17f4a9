import type { ColumnStats, Portion, TableSize, TableStats } from "./table-stats";

/** A column with at least this many distinct values to a row gains new ones as its table grows. */
const NEARLY_UNIQUE = 0.9;

function grownColumn(column: ColumnStats, table: TableStats, factor: number): ColumnStats {
  const grown = (portion: Portion): Portion => ("rows" in portion ? { rows: portion.rows * factor } : portion);
  const { distinct, nulls, hot } = column;
  const mostRepeating = (table.rows ?? Infinity) * NEARLY_UNIQUE;
  const isKey = distinct !== undefined && distinct >= mostRepeating;
  return {
    ...column,
    // Values that repeat must not turn into a key as the table shrinks.
    distinct: distinct && Math.min(distinct, Math.ceil(mostRepeating * factor)),
    // The stated range cannot hold the new values.
    ...(isKey && { distinct: Math.round(distinct * factor), max: undefined }),
    nulls: nulls && grown(nulls),
    hot: hot?.map(({ value, portion }) => ({ value, portion: grown(portion) })),
  };
}

const grownSize = ({ rows, bytes, files }: TableSize, factor: number): TableSize => ({
  rows: rows && Math.round(rows * factor),
  bytes: bytes && BigInt(Math.round(Number(bytes) * factor)),
  files: files && Math.round(files * factor),
});

/** The table at `factor` times its size. Hot keys and NULLs keep their shares, and unique columns stay unique. */
export function grownTable(table: TableStats, factor: number): TableStats {
  if (factor === 1) return table;
  const columns = table.columns.map((column) => grownColumn(column, table, factor));
  const outgrown = columns
    .filter(({ distinct }, at) => distinct !== table.columns[at]?.distinct)
    .map(({ name }) => name);
  return {
    ...table,
    ...grownSize(table, factor),
    atLeast: table.atLeast && grownSize(table.atLeast, factor),
    columns,
    histograms: table.histograms?.filter((histogram) => !histogram.columns.some((name) => outgrown.includes(name))),
  };
}
