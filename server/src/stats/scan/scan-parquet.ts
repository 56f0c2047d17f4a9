import { existsSync } from "node:fs";
import { join } from "node:path";
import { asyncBufferFromFile, type FileMetaData, parquetMetadataAsync } from "hyparquet";
import { causeOf } from "../../workspace/disk";
import { type MeasuredColumn, type Measurement, RefusedStatistics, today } from "../measurement";
import { ColumnTotals } from "./column-totals";
import { type DataFile, DELTA_LOG, dataFiles } from "./data-files";
import { readDeltaLog } from "./delta-log";
import { largestPartitions, partitionHistograms } from "./partition-rows";
import { type ColumnType, fileColumns } from "./schemas";

/** Most footers fit in this. The library fetches the rest of a longer one. */
const FOOTER_BYTES = 16 * 1024;

async function readFooter(path: string): Promise<{ footer: FileMetaData; columns: ColumnType[]; bytes: number }> {
  const file = await asyncBufferFromFile(path);
  try {
    const footer = await parquetMetadataAsync(file, { initialFetchSize: FOOTER_BYTES });
    return { footer, columns: fileColumns(footer), bytes: file.byteLength };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
    throw new RefusedStatistics(`${path} is not a Parquet file, or is cut off or encrypted.`);
  }
}

/** As Spark infers it from the folders' names. */
function partitionType(values: readonly string[]): string {
  const all = (pattern: RegExp): boolean => values.length > 0 && values.every((value) => pattern.test(value));
  const fit = (bits: number): boolean => values.every((value) => BigInt.asIntN(bits, BigInt(value)) === BigInt(value));
  if (all(/^[+-]?\d+$/)) return fit(32) ? "int" : fit(64) ? "bigint" : "decimal(38,0)";
  if (all(/^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i)) return "double";
  if (all(/^\d{4}-\d\d-\d\d$/)) return "date";
  return all(/^\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d(?:\.\d)?)?$/) ? "timestamp" : "string";
}

function partitionColumns(files: readonly DataFile[]): string[] {
  const namesOf = (file: DataFile | undefined): string[] => [...(file?.partition.keys() ?? [])];
  const other = files.find((file) => namesOf(file).join("/") !== namesOf(files[0]).join("/"));
  if (!other) return namesOf(files[0]);
  throw new RefusedStatistics(
    `${files[0]?.path} and ${other.path} are not partitioned alike, so they are not one table.`,
  );
}

function partitionColumn(name: string, declared: string | undefined, parts: readonly Part[]): MeasuredColumn {
  const values = new Set(parts.flatMap(({ file, rows }) => (rows > 0 ? (file.partition.get(name) ?? []) : [])));
  const totals = new ColumnTotals(name, declared ?? partitionType([...values]));
  for (const { file, rows } of parts) totals.addValue(rows, file.partition.get(name) ?? null);
  return { ...totals.result(), distinct: values.size };
}

interface Part {
  readonly file: DataFile;
  readonly rows: number;
  readonly bytes: number;
}

async function scan(path: string, key: string, onProgress: (done: number, total: number) => void) {
  const delta = existsSync(join(path, DELTA_LOG)) ? await readDeltaLog(path) : undefined;
  const files = delta?.files ?? dataFiles(path);
  if (!delta && files.length === 0) throw new RefusedStatistics(`${path} holds no Parquet file.`);
  const partitionedBy = delta?.partitionedBy ?? partitionColumns(files);
  const totalsOf = (columns: readonly ColumnType[]) =>
    new Map(columns.map(({ name, type }) => [name, new ColumnTotals(name, type)]));
  let schema = delta?.columns;
  let totals = schema && totalsOf(schema);
  const notes = new Set<string>();
  const parts: Part[] = [];
  for (const file of files) {
    onProgress(parts.length, files.length);
    const { footer, columns, bytes } = await readFooter(file.path);
    schema ??= columns;
    totals ??= totalsOf(schema);
    if (!delta && JSON.stringify(columns) !== JSON.stringify(schema))
      notes.add(
        `${key}: its files differ in their columns. Those of the first file count, as in Spark without mergeSchema.`,
      );
    for (const group of footer.row_groups) {
      const plain = group.columns.flatMap(({ meta_data: chunk }) => (chunk?.path_in_schema.length === 1 ? chunk : []));
      const chunks = new Map(plain.map((chunk) => [chunk.path_in_schema[0], chunk]));
      for (const [name, column] of totals) column.addChunk(Number(group.num_rows), chunks.get(name));
    }
    parts.push({ file, rows: Number(footer.num_rows), bytes });
  }
  const columns = new Map([...(totals ?? [])].map(([name, column]) => [name, column.result()]));
  for (const name of partitionedBy) columns.set(name, partitionColumn(name, delta && columns.get(name)?.type, parts));
  const counted = parts.map(({ file, rows }) => ({ partition: file.partition, rows }));
  const partitions = partitionedBy.flatMap((name) => columns.get(name) ?? []);
  const histograms = partitionHistograms(counted, partitions);
  for (const column of partitions)
    if (histograms.some((each) => each.columns.includes(column.name) && each.buckets.length === 0))
      columns.set(column.name, { ...column, hot: largestPartitions(counted, column.name) });
  const table = {
    key,
    rows: parts.reduce((sum, part) => sum + part.rows, 0),
    bytes: parts.reduce((sum, part) => sum + part.bytes, 0),
    format: delta ? "delta" : "parquet",
    files: files.length,
    partitionedBy,
    columns: [...columns.values()],
    histograms,
    wholeSchema: true,
    date: today(),
  };
  return { tables: [table], notes: [...notes] };
}

/** What the footers of a local Parquet file, folder or Delta table say. Throws `RefusedStatistics`. */
export async function scanParquet(
  path: string,
  key: string,
  onProgress: (done: number, total: number) => void = () => {},
): Promise<Measurement> {
  try {
    return await scan(path, key, onProgress);
  } catch (error) {
    const { syscall, path: failed = path } = error as NodeJS.ErrnoException;
    throw syscall ? new RefusedStatistics(`Cannot read ${failed}: ${causeOf(error)}.`) : error;
  }
}
