import { maskCredentials, withoutCredentials } from "@joinlens/engine/base";
import {
  type MeasuredColumn,
  type MeasuredHistogram,
  type MeasuredTable,
  type Measurement,
  RefusedStatistics,
} from "../measurement";

const FORMAT_VERSION = 1;
/** A log may put a time before a line, and colour codes or a progress bar around it. */
const RECORD = /joinlens-stats\s+(\{(?:.*\}|.*))/;

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isNumber: Test = (value) => Number.isFinite(value) && (value as number) >= 0;
const isCount: Test = (value) => isNumber(value) && Number.isInteger(value);
const isListOf =
  (test: Test): Test =>
  (value) =>
    Array.isArray(value) && value.every(test);
const has =
  (name: string, test: Test): Test =>
  (value) =>
    test(Object(value)[name]);
const isBucket: Test = (value) =>
  Array.isArray(value) && [isText, isText, isCount, isCount, isCount].every((test, at) => test(value[at]));

/** What each field of a record must be, where it is there. */
const FIELDS: readonly (readonly [Test, ...string[]])[] = [
  [isText, "date", "spark", "setting", "value", "table", "format", "filter", "column", "type", "min", "max", "note"],
  [isCount, "begin", "end", "rows", "bytes", "files", "read", "distinct", "nulls", "allNulls"],
  [isNumber, "sample", "avgLength", "error"],
  [(value) => typeof value === "boolean", "analyzed"],
  [isListOf(isText), "partitionedBy", "histogram"],
  [isListOf(isBucket), "buckets"],
  [isListOf(isListOf(isText)), "unique", "repeated"],
  [isListOf(has("rows", isCount)), "hot"],
  [isListOf(has("value", (value) => isText(value ?? ""))), "hot"],
  [isListOf(has("hash", (hash) => Number.isInteger(hash ?? 0))), "hot"],
  [isListOf(has("hash", Number.isInteger)), "patterns"],
  [isListOf(has("hot", isListOf(Number.isInteger))), "patterns"],
  [isListOf(has("others", (share) => isNumber(share) && (share as number) <= 1)), "patterns"],
  [has("columns", isListOf(isText)), "bucketedBy"],
  [has("buckets", isCount), "bucketedBy"],
];

interface HotRecord {
  readonly value?: string | null;
  readonly hash?: number;
  readonly rows: number;
}

/** One line that `measure.py` prints. Its first field says what it is about. */
interface CellRecord
  extends Partial<Omit<MeasuredTable, "read">>,
    Partial<Omit<MeasuredColumn, "nulls" | "hot">>,
    Partial<Record<"spark" | "setting" | "value" | "table" | "filter" | "column" | "note", string>>,
    Partial<Record<"begin" | "end" | "read" | "sample" | "nulls" | "error", number>> {
  /** A partition column's NULLs in the whole table, where `nulls` are among the rows that were read. */
  readonly allNulls?: number;
  readonly hot?: readonly HotRecord[];
  readonly histogram?: readonly string[];
  readonly buckets?: readonly (readonly [from: string, to: string, distinct: number, rows: number, files: number])[];
}

function parseRecord(json: string, line: number): CellRecord {
  try {
    const record = JSON.parse(json);
    const fits = FIELDS.every(([test, ...names]) => names.every((name) => !(name in record) || test(record[name])));
    if (fits || record.begin > FORMAT_VERSION) return record;
  } catch {
    // Reported below, like a field of the wrong kind.
  }
  throw new RefusedStatistics(
    `Line ${line} of the cell's output is cut off, wrapped or altered. Copy all of it again.`,
  );
}

/** The records of the last run, which must be whole. */
function lastRun(lines: readonly string[]): CellRecord[] {
  const found = lines.flatMap((text, index) => {
    const json = RECORD.exec(text)?.[1];
    return json === undefined ? [] : [{ json, line: index + 1 }];
  });
  const start = found.findLastIndex(({ json }) => json.startsWith('{"begin"'));
  if (start < 0) throw new RefusedStatistics("The start of the cell's output is cut off. Copy all of it again.");
  const records = found.slice(start).map(({ json, line }) => parseRecord(json, line));
  if (records[0]?.begin !== FORMAT_VERSION)
    throw new RefusedStatistics("This is the output of another JoinLens version's cell. Make the cell again.");
  const end = records.findIndex((record) => record.end !== undefined);
  if (end < 0) throw new RefusedStatistics("The end of the cell's output is cut off. Copy all of it again.");
  if (records[end]?.end !== end) {
    throw new RefusedStatistics(
      `The cell printed ${(records[end]?.end ?? 0) + 1} lines of statistics, but ${end + 1} are here. If its output was cut off in the middle, measure fewer files at a time.`,
    );
  }
  return records.slice(0, end);
}

function columnOf(record: CellRecord, { rows, read = 0 }: CellRecord): MeasuredColumn {
  const { type, distinct, allNulls, nulls = allNulls, min, max, avgLength } = record;
  const isExact = nulls === 0 || read === rows || allNulls !== undefined;
  const shareOf = (count: number): number => Math.min(count / Math.max(read, 1), 1);
  return {
    name: record.column ?? "",
    type,
    distinct,
    nulls: nulls === undefined ? undefined : isExact ? { rows: allNulls ?? nulls } : { share: shareOf(nulls) },
    min,
    max,
    avgLength,
    patterns: record.patterns,
    hot: record.hot?.map((hot) => ({ value: hot.value ?? undefined, hash: hot.hash, share: shareOf(hot.rows) })),
  };
}

function histogramOf({ histogram = [], buckets = [], error }: CellRecord, entry: CellRecord): MeasuredHistogram {
  const { rows: all = 0, read = 0, partitionedBy = [] } = entry;
  // Partitions are counted in all rows, and other columns in those that were read.
  const scale = partitionedBy.includes(histogram[0] ?? "") || read === 0 ? 1 : all / read;
  return {
    columns: histogram,
    buckets: buckets.map(([from, to, distinct, rows, files]) => ({
      from,
      to,
      distinct: distinct || undefined,
      rows: Math.round(rows * scale),
      files: files || undefined,
    })),
    error,
  };
}

export const holdsCellOutput = (text: string): boolean => RECORD.test(text);

/** Reads what the measuring cell printed, from among whatever else the lines hold. */
export function readCellOutput(lines: readonly string[]): Measurement {
  const records = lastRun(lines);
  const { date = "", spark: version = "" } = records[0] ?? {};
  const conf = new Map<string, string>();
  const tables: { entry: CellRecord; columns: MeasuredColumn[]; histograms: MeasuredHistogram[] }[] = [];
  for (const record of records) {
    const table = tables.at(-1);
    if (record.setting !== undefined) conf.set(record.setting, record.value ?? "");
    else if (record.table !== undefined) tables.push({ entry: record, columns: [], histograms: [] });
    else if (record.column !== undefined) table?.columns.push(columnOf(record, table.entry));
    else if (record.histogram) table?.histograms.push(histogramOf(record, table.entry));
  }
  const notes = records.flatMap((record) => record.note ?? []).map((note) => maskCredentials(note));
  if (tables.length === 0) throw new RefusedStatistics(["The cell measured no table.", ...notes].join(" "));
  return {
    spark: { version, conf },
    notes,
    tables: tables.map(({ entry, columns, histograms }) => ({
      ...entry,
      key: withoutCredentials(entry.table ?? ""),
      columns,
      histograms,
      wholeSchema: true,
      date,
      read: entry.read === undefined ? undefined : { sample: entry.sample, filter: entry.filter },
    })),
  };
}
