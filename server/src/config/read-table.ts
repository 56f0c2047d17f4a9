import { closestTo } from "@joinlens/engine/base";
import {
  type ColumnStats,
  columnStats,
  type HotValue,
  type Portion,
  partitionsOf,
  type RunRecord,
  type TableSize,
  type TableStats,
} from "@joinlens/engine/catalog";
import { type DataType, isHashedText, type KnownValue, textHash, typeText } from "@joinlens/engine/spark";
import { type ColumnValue, columnValue } from "./column-values";
import { FORMATS, type WrittenColumn, type WrittenHot, type WrittenTable } from "./fields";
import { readHistograms, withRange } from "./read-histograms";
import { type Complain, parsed, quote } from "./shapes";
import { type Entry, isNull, type ScalarNode } from "./yaml-node";

/** Shares that were each rounded may add up to a little over the whole. */
const ROUNDING = 0.005;

const grouped = (count: number): string => count.toLocaleString("en-US");

function shareOf(portion: Portion | undefined, rows: number | undefined): number {
  if (!portion) return 0;
  if ("share" in portion) return portion.share;
  return rows === undefined || portion.rows === 0 ? 0 : portion.rows / rows;
}

function namedValue(written: WrittenHot, type: DataType | undefined, complain: Complain): HotValue["value"] {
  const { value, hash, at } = written;
  if (hash !== undefined && at.hash) {
    if (value) complain(at.hash.key, "A hot value takes a `value` or a `hash`, not both. The `value` counts.");
    else if (!type || type.kind === "string") return { hash };
    else complain(at.hash.key, `Only text can be given as a \`hash\`, and the column's type is ${typeText(type)}.`);
  }
  return value && parsed(value, "value", columnValue(value, type), complain);
}

function hotValue(written: WrittenHot, type: DataType | undefined, complain: Complain): HotValue | undefined {
  const { share, rows, at } = written;
  if (at.value && isNull(at.value.value)) {
    complain(at.value.key, "NULL is no hot value: give its rows as the column's `nulls`.");
    return undefined;
  }
  if (!at.share && !at.rows) complain(written.node, "A hot value needs a `share` or a number of `rows`.");
  const value = namedValue(written, type, complain);
  if (rows !== undefined) return { value, portion: { rows } };
  return share === undefined ? undefined : { value, portion: { share } };
}

function hotValues(column: WrittenColumn, complain: Complain): HotValue[] | undefined {
  const seen = new Set<KnownValue>();
  const byHash = column.hot?.some(({ hash }) => hash !== undefined);
  const values = column.hot?.flatMap((written) => {
    const hot = hotValue(written, column.type, complain);
    if (hot?.value === undefined) return hot ?? [];
    const id = (byHash ? textHash(hot.value) : undefined) ?? hot.value;
    if (!seen.has(id) && seen.add(id)) return hot;
    const name = isHashedText(hot.value) ? `with hash ${hot.value.hash}` : quote(String(hot.value));
    complain(written.node, `The hot value ${name} is listed twice. The first one counts.`);
    return [];
  });
  // An empty list would state that the column is even.
  return values?.length === 0 && column.hot?.length !== 0 ? undefined : values;
}

function readColumn(name: string, written: WrittenColumn, rows: number | undefined, complain: Complain): ColumnStats {
  const { type, avgLength, at } = written;
  const impossible = (entry: Entry | undefined, message: string): undefined => {
    if (entry) complain(entry.value.kind === "scalar" ? entry.value : entry.key, `${quote(name)} ${message}.`);
  };
  const bound = (field: string, node: ScalarNode | undefined): ColumnValue | undefined =>
    node && parsed(node, field, columnValue(node, type), complain);
  let { distinct, nulls } = written;
  let [min, max] = [bound("min", written.min), bound("max", written.max)];
  let hot = hotValues(written, complain);

  if (rows !== undefined && distinct !== undefined && distinct > rows)
    distinct = impossible(
      at.distinct,
      `has more distinct values (${grouped(distinct)}) than the table has rows (${grouped(rows)})`,
    );
  if (shareOf(nulls, rows) > 1) nulls = impossible(at.nulls, "has more NULLs than the table has rows");
  const isOrdered = typeof min !== "string" || type?.kind === "date";
  if (min !== undefined && max !== undefined && typeof min === typeof max && isOrdered && min > max)
    min = max = impossible(at.min, "has a `min` above its `max`");
  const taken = (hot ?? []).reduce((sum, { portion }) => sum + shareOf(portion, rows), shareOf(nulls, rows));
  if (taken > 1 + ROUNDING)
    hot = impossible(
      at.hot,
      `has hot values${nulls ? " and NULLs" : ""} that add up to ${Math.round(taken * 100)}% of the rows`,
    );
  if (hot && distinct !== undefined && hot.length > distinct)
    distinct = impossible(at.distinct, `lists more hot values (${hot.length}) than it has distinct values`);
  const patterns = written.patterns?.flatMap(({ hash, hot = [], others = 0, at, node }) => {
    if (!at.hash) complain(node, "A pattern needs the `hash` that the measuring cell gives it.");
    return hash === undefined ? [] : { hash, hot, others };
  });
  return { name, type, distinct, nulls, min, max, hot, patterns, avgLength };
}

function buckets({ bucketedBy, at }: WrittenTable, complain: Complain): TableStats["bucketedBy"] {
  if (!bucketedBy || !at.bucketedBy) return undefined;
  const { columns, buckets } = bucketedBy;
  if (columns?.length && buckets) return { columns, buckets };
  complain(at.bucketedBy.key, "`bucketedBy` needs its `columns`, and a number of `buckets` above 0.");
  return undefined;
}

/** Real formats that are not offered, with those that look like a slip for another. */
const OTHER_FORMATS = "hudi text xml binaryfile paimon kafka bson deltalake jsonl ndjson odbc psv tsv".split(" ");

/** Any connector's name is a format, so only one that is all but a common one is a mistake. */
function checkFormat({ format = "", at }: WrittenTable, complain: Complain): void {
  const name = format.toLowerCase();
  if (!at.format || FORMATS.includes(name) || OTHER_FORMATS.includes(name)) return;
  const meant = closestTo(name, [...FORMATS, "hudi", "text"], name.length < 6 ? 1 : 2);
  if (meant) complain(at.format.value, `There is no format ${quote(format)}. Did you mean \`${meant}\`?`);
}

const withoutDigits = (name: string): string => name.toLowerCase().replace(/\d/g, "");

/** A list that was written by hand may hold only some columns, so there a name must be all but a listed one. */
function checkColumnNames(names: Entry | undefined, table: TableStats, isWhole: boolean, complain: Complain): void {
  const items = names?.value.kind === "list" ? names.value.items : names ? [names.value] : [];
  const written = items.flatMap((item) => (item.kind === "scalar" && !isNull(item) ? item : []));
  const isNamed = (name: string): boolean => written.some(({ text }) => text.toLowerCase() === name.toLowerCase());
  for (const item of written) {
    const name = item.text.trim();
    if (columnStats(table, name)) continue;
    // `line2` is no slip for `line1`.
    const others = table.columns
      .map((column) => column.name)
      .filter((other) => !isNamed(other) && withoutDigits(other) !== withoutDigits(name));
    const meant = closestTo(name, others, isWhole ? undefined : name.length < 5 ? 0 : name.length < 12 ? 1 : 2);
    if (meant || isWhole)
      complain(item, `The table lists no column ${quote(name)}.${meant ? ` Did you mean ${quote(meant)}?` : ""}`);
  }
}

/** What shows that the values of a key repeat. Distinct counts may be estimates, so they must be far off. */
function repetitionIn(key: readonly string[], table: TableStats): string | undefined {
  const { rows } = table;
  const columns = key.map((name) => columnStats(table, name));
  const repeats = ({ portion }: HotValue): boolean =>
    "rows" in portion ? portion.rows > 1 : portion.share * (rows ?? Infinity) >= 1.5;
  if (columns.length === 1 && columns[0]?.hot?.some(repeats)) return "it has a hot value";
  const most = columns.reduce((product, column) => product * ((column?.distinct ?? Infinity) + 1), 1);
  const filled = 1 - columns.reduce((sum, column) => sum + shareOf(column?.nulls, rows), 0);
  if (rows === undefined || most >= (rows * filled) / 2) return undefined;
  return `it has far fewer distinct values than the table has rows (${grouped(rows)})`;
}

/** The table without a primary key that its own figures contradict. */
function checked(table: TableStats, written: WrittenTable, complain: Complain): TableStats {
  const { at, bucketedBy } = written;
  // Only a measurement counts files, and it lists every column.
  const isWhole =
    table.measured !== undefined && table.files !== undefined && !table.partial && table.columns.length > 0;
  checkFormat(written, complain);
  for (const names of [at.primaryKey, at.partitionedBy, bucketedBy?.at.columns])
    checkColumnNames(names, table, isWhole, complain);
  const cause = table.primaryKey && repetitionIn(table.primaryKey, table);
  if (!cause || !at.primaryKey) return table;
  complain(at.primaryKey.value, `${quote(table.primaryKey.join(", "))} is no primary key: ${cause}.`);
  return { ...table, primaryKey: undefined };
}

const sizeOf = ({ rows, bytes, files }: TableSize): TableSize => ({ rows, bytes, files });

function readRunRecord(written: NonNullable<WrittenTable["fromRun"]>): RunRecord {
  const [hot, nulls] = [written.hot, written.nulls].map(
    (entries = []) => new Map(entries.flatMap(({ key, value }) => (value ? [[key.text.toLowerCase(), value]] : []))),
  );
  return { date: written.date, ...sizeOf(written), hot, nulls };
}

/** A table's statistics, without those that contradict the others. */
export function readTable(key: string, written: WrittenTable | undefined, complain: Complain): TableStats {
  if (!written) return { key, columns: [] };
  const { rows, bytes, files, analyzed, partial, partitionedBy, primaryKey, measured, atLeast, fromRun } = written;
  const table = {
    key,
    rows,
    bytes,
    format: written.format?.toLowerCase(),
    files,
    atLeast: atLeast && sizeOf(atLeast),
    fromRun: fromRun && readRunRecord(fromRun),
    // A run names a path in full, which the code need not do. Its bound may be that of a partition's folder.
    aliases: fromRun && key.includes("/") ? [key, ...(bytes === undefined ? [partitionsOf(key)] : [])] : undefined,
    analyzed,
    partial,
    partitionedBy,
    bucketedBy: buckets(written, complain),
    primaryKey: primaryKey?.length ? primaryKey : undefined,
    columns: (written.columns ?? []).map(({ key, value }) =>
      value ? readColumn(key.text, value, rows, complain) : { name: key.text },
    ),
    measured: measured && { date: measured.date, sample: measured.sample },
  };
  const histograms = readHistograms(written.histograms, table, complain);
  const columns = histograms ? table.columns.map((column) => withRange(column, histograms)) : table.columns;
  return checked({ ...table, columns, histograms }, written, complain);
}
