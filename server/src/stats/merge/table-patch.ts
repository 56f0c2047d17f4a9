import {
  type ColumnStats,
  columnStats,
  type PatternStats,
  type Portion,
  SIZE_FIELDS,
  type TableSize,
  type TableStats,
} from "@joinlens/engine/catalog";
import { type DataType, isNumeric, parseDataType, STRING } from "@joinlens/engine/spark";
import { Unreadable } from "../../config/amounts";
import { columnValue } from "../../config/column-values";
import { list, map, quoted, REMOVED, word } from "../../config/edit/patch";
import type { MapNode, YamlNode } from "../../config/yaml-node";
import type { MeasuredColumn, MeasuredHistogram, MeasuredTable } from "../measurement";

const SHARE_DIGITS = 5;

const percent = (share: number): YamlNode =>
  word(`${(share * 100).toLocaleString("en-US", { maximumSignificantDigits: SHARE_DIGITS })}%`);

export const portionNode = (part: Portion): YamlNode => ("rows" in part ? word(part.rows) : percent(part.share));

const given = <Value>(value: Value | undefined, write: (value: Value) => YamlNode | undefined): YamlNode | undefined =>
  value === undefined ? undefined : write(value);

const names = (columns: readonly string[]): YamlNode => list(columns.map(word));

const typeOf = (column: MeasuredColumn | undefined): DataType | undefined =>
  column?.type === undefined ? undefined : parseDataType(column.type);

/** A value that the config could not read back, such as an interval, is left out. */
function valueNode(text: string, type: DataType | undefined): YamlNode | undefined {
  const node = type && (isNumeric(type) || type.kind === "boolean" || type.kind === "date") ? word(text) : quoted(text);
  return type && !(columnValue(node, type) instanceof Unreadable) ? node : undefined;
}

function patternLine({ hash, hot, others }: PatternStats): YamlNode {
  const matched = hot.length > 0 ? list(hot.map(word)) : undefined;
  return map({ hash: word(hash), hot: matched, others: others > 0 ? percent(others) : undefined }, true);
}

/** A histogram takes over from the hot values that the config has. Its patterns hold only with those hot values. */
function columnPatch(column: MeasuredColumn, old: ColumnStats | undefined, hasHistogram: boolean): MapNode {
  const dropsHot = hasHistogram && old?.hot !== undefined;
  const dropsPatterns = old?.patterns !== undefined && (dropsHot || column.hot !== undefined);
  const type = typeOf(column);
  const value = (text: string): YamlNode | undefined => valueNode(text, type);
  const hasRange = ![column.min, column.max].includes("NaN");
  const fields = {
    type: type && given(column.type, word),
    distinct: given(column.distinct, word),
    nulls: given(column.nulls, portionNode),
    min: hasRange ? given(column.min, value) : undefined,
    max: hasRange ? given(column.max, value) : undefined,
    avgLength: given(column.avgLength, word),
    hot: given(column.hot, (values) =>
      list(
        values.map((hot) =>
          map({ value: given(hot.value, value), hash: given(hot.hash, word), share: percent(hot.share) }, true),
        ),
      ),
    ),
  };
  const patterns = column.patterns ? list(column.patterns.map(patternLine)) : dropsPatterns ? REMOVED : undefined;
  return map({ ...fields, hot: fields.hot ?? (dropsHot ? REMOVED : undefined), patterns }, true);
}

function bucketLines({ columns, buckets }: MeasuredHistogram, table: MeasuredTable): YamlNode | undefined {
  const type = columns.length > 1 ? STRING : typeOf(table.columns.find(({ name }) => name === columns[0]));
  const lines = buckets.flatMap((bucket) => {
    const [from, to] = [valueNode(bucket.from, type), valueNode(bucket.to, type)];
    const ends = bucket.from === bucket.to ? { value: from } : { from, to, distinct: given(bucket.distinct, word) };
    return from && to ? map({ ...ends, rows: word(bucket.rows), files: given(bucket.files, word) }, true) : [];
  });
  return lines.length > 0 && lines.length === buckets.length ? list(lines) : undefined;
}

/** Those of the config go where their columns were measured again. */
function histogramsPatch(table: MeasuredTable, old: TableStats | undefined): YamlNode | undefined {
  const { histograms = [] } = table;
  const added = histograms.flatMap((histogram) => {
    const lines = bucketLines(histogram, table);
    return lines ? [[histogram.columns.join("/"), lines] as const] : [];
  });
  const measured = histograms.flatMap(({ columns }) => columns);
  const outdated = (old?.histograms ?? [])
    .filter(({ columns }) => columns.some((name) => includesAll(measured, [name])))
    .map(({ columns }) => columns.join("/"))
    .filter((key) => !added.some(([name]) => name.toLowerCase() === key.toLowerCase()));
  if (added.length === 0 && outdated.length === old?.histograms?.length) return REMOVED;
  const entries = [...added, ...outdated.map((key) => [key, REMOVED] as const)];
  return entries.length > 0 ? map(entries) : undefined;
}

const includesAll = (outer: readonly string[], inner: readonly string[]): boolean =>
  inner.every((name) => outer.some((other) => other.toLowerCase() === name.toLowerCase()));

/** The declared key stays, unless its values were seen to repeat. */
function primaryKeyPatch({ unique = [], repeated = [] }: MeasuredTable, old: TableStats | undefined) {
  const declared = old?.primaryKey;
  if (declared && !repeated.some((columns) => includesAll(columns, declared))) return undefined;
  if (unique[0]) return names(unique[0]);
  return repeated.length > 0 ? REMOVED : undefined;
}

function partialPatch({ wholeSchema, columns }: MeasuredTable, old: TableStats | undefined): YamlNode | undefined {
  if (wholeSchema) return old?.partial ? word(false) : undefined;
  return columns.length > 0 && !old?.columns.length ? word(true) : undefined;
}

/** Whether a measurement gives anew all that the entry states of a column. */
export function renewsAll(column: MeasuredColumn, old: TableStats): boolean {
  const stated = Object.entries(columnStats(old, column.name) ?? {});
  return stated.every(([field, value]) => value === undefined || column[field as keyof MeasuredColumn] !== undefined);
}

type Pair = readonly [string, YamlNode | undefined];

/** Takes the `gone` fields out of a map that has `held`. One that would be left empty goes as a whole. */
function without(held: readonly string[], gone: readonly Pair[]): YamlNode | undefined {
  const own = gone.filter(([name, node]) => node && held.includes(name));
  if (own.length === 0) return undefined;
  return own.filter(([, node]) => node === REMOVED).length === held.length ? REMOVED : map(own, true);
}

const sizesIn = (size: TableSize | MeasuredTable | undefined): string[] =>
  SIZE_FIELDS.filter((field) => size?.[field] !== undefined);

/** A measured figure takes the place of a lower bound, and is no longer one that a later run may replace. */
function marksPatch(table: MeasuredTable, old: TableStats | undefined): Record<string, YamlNode | undefined> {
  const removed = (names: readonly string[]): Pair[] => names.map((name) => [name, REMOVED]);
  const sizes = removed(sizesIn(table));
  const record = old?.fromRun;
  const byColumn = (["hot", "nulls"] as const).flatMap((field): Pair[] => {
    const held = [...(record?.[field]?.keys() ?? [])];
    const measured = table.columns.flatMap((column) => (column[field] ? column.name.toLowerCase() : []));
    return held.length > 0 ? [[field, without(held, removed(measured))]] : [];
  });
  const atLeast = without(sizesIn(old?.atLeast), sizes);
  const held = [...sizesIn(record), ...byColumn.map(([field]) => field)];
  const left = without(held, [...sizes, ...byColumn]);
  // The record also marks the bounds and the order of the columns as a run's.
  const isDone = table.wholeSchema && (held.length === 0 || left === REMOVED) && (!old?.atLeast || atLeast === REMOVED);
  const emptied = left === REMOVED ? map(removed(held), true) : left;
  return { atLeast, fromRun: record && (isDone ? REMOVED : emptied) };
}

/** What a table's entry gains from a measurement. `old` is the entry so far. */
export function tablePatch(table: MeasuredTable, old: TableStats | undefined): MapNode {
  const { bucketedBy, read, columns } = table;
  const measured = {
    date: word(table.date),
    sample: read && (given(read.sample, percent) ?? REMOVED),
    filter: read && (given(read.filter, quoted) ?? REMOVED),
  };
  const inHistograms = (table.histograms ?? []).flatMap((each) => (each.buckets.length > 0 ? each.columns : []));
  const patchOf = (column: MeasuredColumn): MapNode =>
    columnPatch(column, columnStats(old, column.name), inHistograms.includes(column.name));
  const isDefault = table.analyzed && old?.analyzed !== false;
  return map({
    rows: given(table.rows, word),
    bytes: given(table.bytes, (bytes) => word(BigInt(bytes))),
    format: given(table.format, word),
    files: given(table.files, word),
    analyzed: isDefault ? undefined : given(table.analyzed, word),
    partial: partialPatch(table, old),
    partitionedBy: given(table.partitionedBy, (partitions) => (partitions.length > 0 ? names(partitions) : REMOVED)),
    bucketedBy: given(bucketedBy, (buckets) =>
      buckets ? map({ columns: names(buckets.columns), buckets: word(buckets.buckets) }, true) : REMOVED,
    ),
    primaryKey: primaryKeyPatch(table, old),
    ...marksPatch(table, old),
    measured: map(measured, true),
    columns: columns.length > 0 ? map(columns.map((column) => [column.name, patchOf(column)] as const)) : undefined,
    histograms: histogramsPatch(table, old),
  });
}
