import type { Portion, TableStats } from "@joinlens/engine/catalog";
import { isNumeric, parseDataType } from "@joinlens/engine/spark";
import { Unreadable } from "../../config/amounts";
import { columnValue } from "../../config/column-values";
import { list, map, quoted, REMOVED, word } from "../../config/edit/patch";
import type { MapNode, YamlNode } from "../../config/yaml-node";
import type { MeasuredColumn, MeasuredTable } from "../measurement";

const SHARE_DIGITS = 5;

const percent = (share: number): YamlNode =>
  word(`${(share * 100).toLocaleString("en-US", { maximumSignificantDigits: SHARE_DIGITS })}%`);

const portion = (part: Portion): YamlNode => ("rows" in part ? word(part.rows) : percent(part.share));

const given = <Value>(value: Value | undefined, write: (value: Value) => YamlNode | undefined): YamlNode | undefined =>
  value === undefined ? undefined : write(value);

const names = (columns: readonly string[]): YamlNode => list(columns.map(word));

function columnPatch(column: MeasuredColumn): MapNode {
  const type = column.type === undefined ? undefined : parseDataType(column.type);
  // A value that the config could not read back, such as an interval, is left out.
  const value = (text: string): YamlNode | undefined => {
    const node =
      type && (isNumeric(type) || type.kind === "boolean" || type.kind === "date") ? word(text) : quoted(text);
    return type && !(columnValue(node, type) instanceof Unreadable) ? node : undefined;
  };
  const hasRange = ![column.min, column.max].includes("NaN");
  const fields = {
    type: type && given(column.type, word),
    distinct: given(column.distinct, word),
    nulls: given(column.nulls, portion),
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
  return map(fields, true);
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

/** What a table's entry gains from a measurement. `old` is the entry so far. */
export function tablePatch(table: MeasuredTable, old: TableStats | undefined): MapNode {
  const { bucketedBy, read, columns } = table;
  const measured = {
    date: word(table.date),
    sample: read && (given(read.sample, percent) ?? REMOVED),
    filter: read && (given(read.filter, quoted) ?? REMOVED),
  };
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
    measured: map(measured, true),
    columns: columns.length > 0 ? map(columns.map((column) => [column.name, columnPatch(column)] as const)) : undefined,
  });
}
