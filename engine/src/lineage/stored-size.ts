// The files that a write leaves: how many, and how large. The sizes follow Parquet with Snappy, as Spark writes it.
import { distinctAmong, positionOf, total } from "../cardinality";
import { hasVariableLength, scannedWidth, type Width } from "../cardinality/column-widths";
import { type Catalog, type ColumnStats, portionRows, type TableStats, tableFormat } from "../catalog";
import { newAttribute, operatorsOf, referencesOf, type Scan } from "../logical";
import type { Simulation } from "../runtime";
import { type DataType, REST, UNKNOWN } from "../spark";

export interface StoredColumn {
  readonly stats: ColumnStats;
  readonly width: Width;
}

/** Past this size of its dictionary, a column is stored plainly. */
const MAX_DICTIONARY_BYTES = 1 << 20;
/** A file's footer, and what each column adds to it. */
const FILE_BYTES = 270;
const COLUMN_BYTES = 210;
/** What is left of a number's unused bytes, or of a repeated value. */
const COPY_BYTES = 1.7;
const BYTE_BITS = 8;
/** A number or a date, as text. */
const TEXT_BYTES = 9;

const lengthOf = ({ extra }: Width): number => (extra.known ? extra.likely : 0);

function rawBytes({ stats: { type = UNKNOWN }, width }: StoredColumn): number {
  if (hasVariableLength(type)) return lengthOf(width) + 2;
  if (type.kind === "decimal") return type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
  if (type.kind === "timestamp") return 12;
  return ["bigint", "double", "timestamp_ntz"].includes(type.kind) ? 8 : 4;
}

const isWhole = ({ kind }: DataType): boolean => kind.endsWith("int") || kind === "decimal" || kind === "date";

/** One value that does not repeat, compressed. */
function plainBytes(column: StoredColumn): number {
  const { type = UNKNOWN, min, max, distinct } = column.stats;
  if (hasVariableLength(type)) return Math.max(column.width.compressed - 1, lengthOf(column.width) / 2);
  if (!isWhole(type)) return Math.min(rawBytes(column), 8);
  const values = (positionOf(max, type) ?? Number.NaN) - (positionOf(min, type) ?? 0) || distinct || 2 ** 24;
  return Math.min(rawBytes(column), Math.max(4, Math.log2(values) / BYTE_BITS + COPY_BYTES));
}

function columnarBytes(column: StoredColumn, rows: number, rowsPerFile: number): number {
  const { type, distinct, nulls, hot = [] } = column.stats;
  const present = 1 - (nulls ? portionRows(nulls, rows) / rows : 0);
  if (type?.kind === "boolean") return present / BYTE_BITS;
  const plain = plainBytes(column);
  if (distinct === undefined) return hasVariableLength(type ?? UNKNOWN) ? plain : plain * present;
  const repeated = total(hot, ({ portion }) => portionRows(portion, rows) / rows);
  const others = Math.max(0, present - repeated);
  const entries = Math.max(1, hot.length + distinctAmong(Math.max(0, distinct - hot.length), others * rowsPerFile));
  const indices = (present * Math.ceil(Math.log2(entries))) / BYTE_BITS;
  const plainly = others * plain + repeated * Math.min(plain, COPY_BYTES);
  if (entries * rawBytes(column) > MAX_DICTIONARY_BYTES) return plainly;
  return Math.min(indices + (entries * plain) / rowsPerFile, Math.max(plainly, indices));
}

function rowBytes(table: TableStats, columns: readonly StoredColumn[]): number {
  const { rows = 0, files, format, partitionedBy = [] } = table;
  const stored = columns.filter(
    ({ stats }) => !partitionedBy.some((name) => name.toLowerCase() === stats.name.toLowerCase()),
  );
  if (!tableFormat(format).isText)
    return total(stored, (column) => columnarBytes(column, rows, Math.max(1, rows / (files ?? 1))));
  const namesEach = /^(json|xml)$/i.test(format ?? "");
  return total(stored, ({ stats: { name, type = UNKNOWN }, width }) => {
    const value = hasVariableLength(type) ? lengthOf(width) : TEXT_BYTES;
    return value + (namesEach ? name.length + 4 : 0);
  });
}

const footerBytes = ({ files = 1, format, columns }: TableStats): number =>
  tableFormat(format).isText ? 0 : files * (FILE_BYTES + COLUMN_BYTES * columns.length);

/** How far real files of like data may differ from the model. */
const MAX_CORRECTION = 4;

/** The largest source shows how this data compresses. It counts for as much as the table takes of its row. */
function correction(modelled: number, scans: readonly Scan[], catalog: Catalog): number {
  const sizeOf = ({ table }: Scan): number => Number(catalog.stats(table)?.bytes ?? 0);
  const [scan] = scans.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const source = scan && catalog.stats(scan.table);
  if (!scan || !source?.rows || !source.bytes || scan.access === "jdbc" || tableFormat(scan.format).isText) return 1;
  const unlisted = source.partial || source.columns.length === 0 ? [{ name: "*", type: REST }] : [];
  const columns = [...source.columns, ...unlisted].map((stats: ColumnStats) => ({
    stats,
    width: scannedWidth(newAttribute(stats.name, stats.type ?? UNKNOWN), scan, source),
  }));
  const ofSource = rowBytes(source, columns);
  const ratio = (Number(source.bytes) - footerBytes(source)) / source.rows / ofSource;
  if (!(ratio > 0 && ofSource > 0)) return 1;
  return Math.min(MAX_CORRECTION, Math.max(1 / MAX_CORRECTION, ratio)) ** Math.min(1, modelled / ofSource);
}

/** `table` has its rows, files and layout, and `scans` are those of its query. */
export function storedBytes(
  table: TableStats,
  columns: readonly StoredColumn[],
  scans: readonly Scan[],
  catalog: Catalog,
): bigint {
  const { rows = 0, format } = table;
  const modelled = rows > 0 ? rowBytes(table, columns) : 0;
  const factor = tableFormat(format).isText ? 1 : correction(modelled, scans, catalog);
  return BigInt(Math.max(1, Math.round(rows * modelled * factor + footerBytes(table))));
}

/** Whether each task holds few of the partitions, since the rows were shuffled by them or come from such folders. */
function isClustered({ optimized }: Simulation, catalog: Catalog): boolean {
  if (optimized.kind !== "write") return false;
  const names = referencesOf(...optimized.partitionBy).map(({ name }) => name.toLowerCase());
  const moving = operatorsOf(optimized).findLast(({ kind }) => /^(scan|join|aggregate|window|repartition)$/.test(kind));
  const by =
    moving?.kind === "repartition"
      ? referencesOf(...moving.by).map(({ name }) => name)
      : moving?.kind === "scan"
        ? (catalog.stats(moving.table)?.partitionedBy ?? [])
        : [];
  return by.length > 0 && by.every((name) => names.includes(name.toLowerCase()));
}

/** Each task writes a file for each partition and bucket that it has rows of, and another whenever one is full. */
export function fileCount(
  table: TableStats,
  simulation: Simulation,
  catalog: Catalog,
  rowsPerFile: number | undefined,
): number | undefined {
  const { rows = 0, partitionedBy = [], bucketedBy } = table;
  const tasks = simulation.stages.at(-1)?.tasks?.count;
  const distinctOf = (name: string): number =>
    table.columns.find((column) => column.name.toLowerCase() === name.toLowerCase())?.distinct ?? Number.NaN;
  const folders = partitionedBy.reduce((count, name) => count * distinctOf(name), 1);
  if (!tasks || !(folders > 0)) return undefined;
  const spread = isClustered(simulation, catalog) ? Math.max(tasks, folders) : tasks * folders;
  const opened = Math.max(1, Math.min(rows, spread * (bucketedBy?.buckets ?? 1)));
  // On average the last file of each is half full.
  return Math.round(rowsPerFile ? Math.max(opened, rows / rowsPerFile + opened / 2) : opened);
}
