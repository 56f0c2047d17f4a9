// Reads a scan's line: `FileScan parquet db.t[a#1,b#2L] DataFilters: [...], Location: ..., ReadSchema: ...`.
import { parseDataType } from "@joinlens/engine/spark";
import type { RunTable, ScannedColumn, ScanOperator } from "../../runs";
import {
  type Columns,
  columnListIn,
  isStoredName,
  MORE_FIELDS,
  type PrintedColumn,
  shared,
  splitColumns,
} from "./columns";
import type { PrintedNode } from "./printed-node";
import { dataFiltersIn, filtersIn } from "./scan-filters";
import { catalogTable, formatOf, jdbcTable, pathTable } from "./table-names";

type Fields = PrintedNode["fields"];
type Origin = Pick<ScanOperator, "source" | "table">;
type ScanDetails = Omit<ScanOperator, "name" | "children" | "subqueries" | "metrics">;

const FIELD =
  /(?:^|,? )(Batched|Bucketed|Format|Location|ReadSchema|PartitionCount|SelectedBucketsCount|PushedFilers|Pushed[A-Z][a-zA-Z]{1,20}|[A-Z][a-zA-Z]{1,20}Filters): /g;

/** A field that stands twice is once part of a literal, and there is no telling which. */
function fieldsIn(text: string): Fields {
  const fields: Record<string, string | undefined> = {};
  const marks: RegExpMatchArray[] = [];
  for (const mark of text.matchAll(FIELD)) {
    // A list of filters ends in its bracket, or is cut short. Until then, what looks like a field is a literal.
    const isInList =
      marks.at(-1)?.[1]?.endsWith("Filters") && !/(?:\]|\.\.\.),?$/.test(text.slice(mark.index - 4, mark.index));
    if (!isInList) marks.push(mark);
  }
  for (const [at, { 0: mark, 1: key = "", index = 0 }] of marks.entries())
    fields[key] = key in fields ? undefined : text.slice(index + mark.length, marks[at + 1]?.index);
  return fields;
}

/** `InMemoryFileIndex(2 paths)[file:/a, file:/b]`, whose end may be cut off. */
const LOCATION = /^(\w{1,60}) ?(?:\((\d+) paths\))? ?\[([^\]]*)(\]?)/;

function locationIn(text: string | undefined, format: string | undefined): RunTable | undefined {
  const [, index = "", count = "1", paths = "", closed] = LOCATION.exec(text ?? "") ?? [];
  // Delta's index of a snapshot starts with its version.
  const [first = "", ...others] = paths.replace(/^Delta\[version=\d+, /, "").split(/, /);
  const path = closed || others.length > 0 || first.endsWith("...") ? first : `${first}...`;
  // Delta's reads of its own log are no table of the job's.
  if (index === "DeltaLogFileIndex") return undefined;
  const lakehouse = /Delta|Tahoe/.test(index) ? "delta" : index.startsWith("Hoodie") ? "hudi" : undefined;
  const table = pathTable(path, lakehouse ?? format, others.length > 0 || count !== "1");
  return table && !table.isInexact && /^Tahoe(?:Batch|Change|Remove)/.test(index) ? { ...table, isPart: true } : table;
}

const JDBC = /^JDBCRelation\((.*)\)(?: \[numPartitions=\d+\])?$/s;

/** Older versions name an Iceberg or a Hive table only after its columns. */
const NAMED_AFTER = /^ (\S+) (?:\(branch=\S*\) )?\[filters=|^, HiveTableRelation \[?([^\s,]+),/;

/** `head` is what stands before the columns: a format and a table, or a relation. */
function originOf({ name }: PrintedNode, head: string, tail: string, fields: Fields): Origin {
  if (name.base === "Range") return { source: "range", table: undefined };
  if (name.base === "LocalTableScan" || head.startsWith("OneRowRelation")) return { source: "local", table: undefined };
  if (head.startsWith("ExistingRDD") || (name.base === "Scan" && head === ""))
    return { source: "rdd", table: undefined };
  if (head.startsWith("JDBCRelation(")) return { source: "table", table: jdbcTable(JDBC.exec(head)?.[1] ?? "") };

  const [first = "", ...rest] = head.split(" ");
  const named = formatOf(first);
  const [, after = "", hive] = NAMED_AFTER.exec(tail) ?? [];
  const described = hive ? "hive" : after || tail.startsWith(" Iceberg") ? "iceberg" : undefined;
  const format = named ?? formatOf(fields.Format?.replace(/^gpu|^Comet/, "")) ?? described;
  const path = locationIn(fields.Location, format);
  // A V2 scan names its table with no format before it, and any other scan's first word is its format or its class.
  const isV2 = name.base.endsWith("BatchScan");
  const before = isV2 && !named ? head : named || fields.Location ? rest.join(" ") : "";
  const table = catalogTable(head === "" ? (hive ?? after) : before, path?.format ?? format);
  if (table)
    return {
      source: "table",
      table: path && !path.isInexact ? { ...table, location: path.name, ...(path.isPart && { isPart: true }) } : table,
    };
  return { source: path || format ? "table" : "unknown", table: path };
}

interface Schema {
  readonly types: ReadonlyMap<string, string | undefined>;
  readonly isWhole: boolean;
}

const MAX_TYPE = 2000;
const TYPE = /^[\p{L}\p{N}_<>(),: ]+$/u;

/** A struct's fields may be named after expressions too. */
const safeType = (type: string): string | undefined =>
  type.length <= MAX_TYPE && TYPE.test(type) && !/[<,][^:<,]*\((?!\d+(?:,\d+)?\))/.test(type) && parseDataType(type)
    ? shared(type)
    : undefined;

/** Names are printed without quotes, so those that the scan lists are looked for first. */
function schemaIn(text: string | undefined, listed: readonly PrintedColumn[]): Schema {
  const types = new Map<string, string | undefined>();
  if (!text?.startsWith("struct<")) return { types, isWhole: false };
  const marks = /[<>(),]/g;
  let at = "struct<".length;
  while (at < text.length && text[at] !== ">") {
    const expected = listed[types.size]?.printed;
    const colon = expected && text.startsWith(`${expected}:`, at) ? at + expected.length : text.indexOf(":", at);
    if (colon < 0) break;
    marks.lastIndex = colon;
    let depth = 0;
    let end = marks.exec(text);
    for (; end && (depth > 0 || "<(".includes(end[0])); end = marks.exec(text))
      depth += end[0] === "," ? 0 : "<(".includes(end[0]) ? 1 : -1;
    if (!end) break;
    types.set(text.slice(at, colon), safeType(text.slice(colon + 1, end.index)));
    at = end[0] === "," ? end.index + 1 : end.index;
    if (end[0] === ")") break;
  }
  return { types, isWhole: text[at] === ">" };
}

/** Where a scan's columns start. A JDBC query before them may hold any bracket. */
export function columnsStart(text: string): number {
  if (!text.startsWith("JDBCRelation(")) return 0;
  const end = /\) \[numPartitions=\d+\]/.exec(text);
  return end ? end.index + end[0].length : text.length;
}

/** A Hive table's line ends in its partition columns, and then in the filters on them. */
function hiveFields(tail: string): { partitions: string[]; filters: string | undefined } {
  const from = tail.indexOf("Partition Cols: ");
  const { list } = from < 0 ? { list: "" } : columnListIn(tail, from);
  const last = tail.lastIndexOf("], [");
  const filters = last < 0 || from < 0 ? undefined : tail.slice(last + "], ".length);
  return { partitions: splitColumns(list).map(({ printed }) => printed), filters };
}

/** Spark, Delta and Iceberg read these beside a table's own columns. */
const INTERNAL_COLUMN = /^(?:_tmp_metadata_|__delta_internal_|_databricks_internal_|_(?:file|pos|spec_id|partition)$)/;
const FILE_METADATA = /^(?:file_(?:path|name|size|modification_time|block_start|block_length)|row_index)$/;

export function defineScan(node: PrintedNode, columns: Columns): { isOpen: boolean; read: () => ScanDetails } {
  const { text } = node;
  const from = columnsStart(text);
  const open = text.indexOf("[", from);
  const { list, end } = columnListIn(text, from);
  const tail = text.slice(end);
  const fields = { ...fieldsIn(tail), ...node.fields };
  const origin = originOf(node, text.slice(0, open < 0 ? undefined : open).trim(), tail, fields);
  const isStored = origin.source === "table" && (origin.table !== undefined || from === 0);

  const listed = splitColumns(list);
  const defined = listed.map((column) => columns.define(column, isStored ? "stored" : "unseen"));
  const schema = schemaIn(fields.ReadSchema, listed);
  const isShort = MORE_FIELDS.test(list);
  const names = new Set(listed.map(({ printed }) => printed));
  const unlisted =
    isShort && isStored ? [...schema.types.keys()].filter((name) => !names.has(name) && isStoredName(name)) : [];
  const unlistedIds = columns.expectUnlisted(unlisted, listed.at(-1)?.id ?? 0);
  if (isShort) columns.findUnlisted(fields.DataFilters ?? "");
  const hive = origin.table?.format === "hive" ? hiveFields(tail) : undefined;
  const allColumns =
    fields.Relation === undefined ? undefined : splitColumns(fields.Relation).map(({ printed }) => printed);
  const buckets = /^\d+ out of (\d{1,9})/.exec(fields.SelectedBucketsCount ?? "")?.[1];

  const read = (): ScanDetails => {
    const partitionFilters = filtersIn(fields.PartitionFilters ?? hive?.filters, columns);
    const filtered = new Set(partitionFilters.flatMap((filter) => filter.columns));
    const partitions = new Set(hive?.partitions);
    const scanned = defined.map((column, at): ScannedColumn => {
      const printed = listed[at]?.printed ?? "";
      const isMissing = schema.isWhole && fields.Location !== undefined && !schema.types.has(printed);
      if (INTERNAL_COLUMN.test(printed) || (isMissing && FILE_METADATA.test(printed)))
        return { name: undefined, id: column.id, type: undefined, isPartition: false };
      const isPartition = isMissing || filtered.has(column) || partitions.has(printed);
      const { name, id, doubtfulName } = column;
      // A spread object takes several times the memory of one that is spelt out.
      const spelt = { name, id, type: isStored ? schema.types.get(printed) : undefined, isPartition };
      return doubtfulName === undefined ? spelt : { ...spelt, doubtfulName };
    });
    const others = unlisted.map((name): ScannedColumn => {
      const id = unlistedIds.get(name) ?? columns.unknownId();
      return { name: shared(name), id, type: schema.types.get(name), isPartition: false };
    });
    return {
      kind: "scan",
      ...origin,
      columns: [...scanned, ...others],
      ...(isStored && allColumns?.every(isStoredName) && { allColumns }),
      partitionFilters: [...partitionFilters, ...filtersIn(fields.RuntimeFilters, columns)],
      dataFilters: dataFiltersIn(fields, tail, defined, columns),
      ...(buckets && { buckets: Number(buckets) }),
    };
  };
  return { isOpen: isShort || open < 0, read };
}
