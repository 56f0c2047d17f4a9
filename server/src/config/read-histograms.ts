import {
  axisOf,
  type Bucket,
  type ColumnStats,
  columnStats,
  type Histogram,
  type TableStats,
} from "@joinlens/engine/catalog";
import { compareScalars, type DataType, isDatetime, isHashedText, isNumeric, STRING } from "@joinlens/engine/spark";
import { columnValue } from "./column-values";
import type { WrittenBucket, WrittenTable } from "./fields";
import { type Complain, parsed, quote } from "./shapes";

function readBucket(written: WrittenBucket, type: DataType, complain: Complain): Bucket | undefined {
  const { value, distinct, rows, files, at } = written;
  const ends = value
    ? written.from || written.to
      ? []
      : [value]
    : written.from && written.to
      ? [written.from, written.to]
      : [];
  if (ends.length === 0) complain(written.node, "A line of a histogram takes a `value`, or else `from` and `to`.");
  else if (!at.rows) complain(written.node, "A line of a histogram needs its `rows`.");
  const values = ends.map((end) => parsed(end, "value", columnValue(end, type), complain));
  const [from, to] = [values[0], values.at(-1)];
  if (from === undefined || to === undefined || rows === undefined) return undefined;
  return { from, to, distinct: distinct || undefined, rows, files };
}

/** Why the buckets are of no use, and the index of the one at fault. */
function faultIn(buckets: readonly Bucket[], type: DataType, names: readonly string[]): [string, number] | undefined {
  const ends = buckets.flatMap(({ from, to }) => [from, to]);
  const columns = names.map((name) => ({ name, type }));
  const positions = type.kind === "string" ? axisOf(columns, ends)?.positions : ends;
  if (!positions)
    return [`takes dates in one spelling, such as ${names.length > 1 ? "2024/6/28" : "2024-06-28 or 20240628"}`, 0];
  const fall = positions.findIndex((end, at) => at > 0 && compareScalars(end, positions[at - 1] ?? end, type) < 0);
  return fall < 0 ? undefined : ["must be in ascending order, with no overlap", fall >> 1];
}

/** A column that states no range has that of its histogram and its hot values. */
export function withRange(column: ColumnStats, histograms: readonly Histogram[]): ColumnStats {
  const own = histograms.find(({ columns }) => columns.join("/").toLowerCase() === column.name.toLowerCase());
  const { type } = column;
  if (!own || !type || column.min !== undefined || column.max !== undefined) return column;
  const hot = (column.hot ?? []).flatMap(({ value }) => (value === undefined || isHashedText(value) ? [] : value));
  const ends = own.buckets.flatMap(({ from, to }) => [from, to]);
  // Beside dates, other text such as a blank is no end.
  const dated = hot.filter((value) => type.kind !== "string" || axisOf([{ name: "", type }], [value, ...ends]));
  const values = [...dated, ...ends].sort((a, b) => compareScalars(a, b, type));
  return { ...column, min: values[0], max: values.at(-1) };
}

/** A histogram that lacks a line would give its rows to the others, so one with a mistake is left out whole. */
export function readHistograms(
  written: WrittenTable["histograms"],
  table: TableStats,
  complain: Complain,
): Histogram[] | undefined {
  const seen = new Set<string>();
  return written?.flatMap(({ key, value: lines }): Histogram[] => {
    const columns = columnStats(table, key.text) ? [key.text] : key.text.split("/").map((name) => name.trim());
    const untyped = columns.find((name) => !columnStats(table, name)?.type);
    if (untyped !== undefined)
      complain(key, `A histogram needs ${quote(untyped)} among the \`columns\`, with its type.`);
    if (untyped !== undefined || !lines?.length) return [];
    const repeated = columns.find((name) => seen.size === seen.add(name.toLowerCase()).size);
    if (repeated !== undefined) {
      complain(key, `${quote(repeated)} is in two histograms. The first one counts.`);
      return [];
    }
    const type = columns.length > 1 ? STRING : (columnStats(table, key.text)?.type ?? STRING);
    if (type.kind !== "string" && !isNumeric(type) && !isDatetime(type)) {
      complain(key, "Only numbers, dates and timestamps have a histogram. List other values as `hot`.");
      return [];
    }
    const buckets = lines.flatMap((line) => readBucket(line, type, complain) ?? []);
    if (buckets.length < lines.length) return [];
    const [fault, index = 0] = faultIn(buckets, type, columns) ?? [];
    if (fault) complain(lines[index]?.node ?? key, `The histogram of ${quote(key.text)} ${fault}.`);
    return fault || buckets.every(({ rows }) => rows === 0) ? [] : [{ columns, buckets }];
  });
}
