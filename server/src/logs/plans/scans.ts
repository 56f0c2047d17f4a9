// Reads a scan's line: `FileScan parquet db.t[a#1,b#2L] Batched: true, DataFilters: [...], Location: ..., ReadSchema: ...`.
import { parseDataType } from "@joinlens/engine/spark";
import type { RunColumn, RunExpr, RunTable, ScannedColumn, ScanOperator } from "../../runs";
import { type Columns, columnListIn, isStoredName, MORE_FIELDS, type PrintedColumn, splitColumns } from "./columns";
import { Fragment, UNKNOWN_FUNCTION } from "./expressions";
import type { PrintedNode } from "./printed-node";
import { catalogTable, formatOf, jdbcTable, pathTable } from "./table-names";

type Fields = PrintedNode["fields"];
type Origin = Pick<ScanOperator, "source" | "table">;
export type ScanDetails = Omit<ScanOperator, "name" | "children" | "subqueries" | "metrics">;

const FIELD =
  /(?:^|,? )(Batched|Bucketed|Format|Location|ReadSchema|PartitionCount|SelectedBucketsCount|PushedFilers|Pushed[A-Z][a-zA-Z]{1,20}|[A-Z][a-zA-Z]{1,20}Filters): /g;

/** A field that stands twice is once part of a literal, and there is no telling which. */
function fieldsIn(text: string): Fields {
  const fields: Record<string, string | undefined> = {};
  const marks = [...text.matchAll(FIELD)];
  for (const [at, { 0: mark, 1: key = "", index }] of marks.entries())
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
  const isDelta = /Delta(?!Log)|Tahoe/.test(index);
  const table = pathTable(path, isDelta ? "delta" : format, others.length > 0 || count !== "1");
  return table && !table.isInexact && /^Tahoe(?:Batch|Change|Remove)/.test(index) ? { ...table, isPart: true } : table;
}

const JDBC = /^JDBCRelation\((.*)\)(?: \[numPartitions=\d+\])?$/s;

/** `head` is what stands before the columns: a format and a table, or a relation. */
function originOf({ name }: PrintedNode, head: string, tail: string, fields: Fields): Origin {
  if (name.base === "Range") return { source: "range", table: undefined };
  if (name.base === "LocalTableScan" || head.startsWith("OneRowRelation")) return { source: "local", table: undefined };
  if (head.startsWith("ExistingRDD") || (name.base === "Scan" && head === ""))
    return { source: "rdd", table: undefined };
  if (head.startsWith("JDBCRelation(")) return { source: "table", table: jdbcTable(JDBC.exec(head)?.[1] ?? "") };

  const [first = "", ...rest] = head.split(" ");
  const named = formatOf(first);
  const isIceberg = /^ ?(?:\S+ \(branch=|\S+ \[filters=|Iceberg)/.test(tail);
  const format = named ?? formatOf(fields.Format?.replace(/^gpu|^Comet/, "")) ?? (isIceberg ? "iceberg" : undefined);
  const path = locationIn(fields.Location, format);
  // A V2 scan names its table with no format before it, and any other scan's first word is its format or its class.
  const isV2 = name.base.endsWith("BatchScan") || name.base === "HiveTableScan";
  const tableName = isV2 && !named ? head : named || fields.Location ? rest.join(" ") : "";
  const table = catalogTable(tableName, path?.format ?? format);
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
    ? type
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

/** Stands for a filter that cannot be read. */
const SOME_FILTER: RunExpr = { columns: [], functions: [UNKNOWN_FUNCTION] };

function filtersIn(text: string | undefined, columns: Columns): RunExpr[] {
  if (!text?.startsWith("[")) return [];
  const isWhole = text.endsWith("]");
  const items = Fragment.of(text.slice(1, isWhole ? -1 : undefined), columns).items();
  const cut = isWhole ? [] : [{ ...SOME_FILTER, columns: items.pop()?.expr().columns ?? [] }];
  // An item with neither a column nor a function is the rest of a literal.
  const filters = items.flatMap((item) => item.conjuncts());
  return [...filters.filter(({ columns, functions }) => columns.length + functions.length > 0), ...cut];
}

const PUSHED_FUNCTIONS: ReadonlyMap<string | undefined, string> = new Map(
  Object.entries({
    IsNotNull: "isnotnull",
    IsNull: "isnull",
    EqualTo: "=",
    EqualNullSafe: "<=>",
    GreaterThan: ">",
    GreaterThanOrEqual: ">=",
    LessThan: "<",
    LessThanOrEqual: "<=",
    In: "in",
  }),
);

/** A source's own filters have no ids: `*GreaterThan(id,1)` of JDBC, or `id IS NOT NULL` of a V2 source. */
function pushedFilters(list: string, scanned: readonly RunColumn[], columns: Columns): RunExpr[] {
  const byName = new Map(scanned.map((column) => [column.name, column]));
  return Fragment.of(list, columns)
    .items()
    .map(({ text }) => {
      const [, filter, argument] = /^\*?(\w+)\(([^,)]+)[,)]/.exec(text) ?? [];
      const [, operand, test = ""] = /^(\S+) (IS NOT NULL$|IS NULL$|[<>]=? |= |IN )/.exec(text) ?? [];
      const column = byName.get(argument ?? operand ?? "");
      const name = PUSHED_FUNCTIONS.get(filter) ?? test.replaceAll(" ", "").toLowerCase();
      return column && name ? { columns: [column], functions: [name] } : SOME_FILTER;
    });
}

/** Iceberg's `[filters=id IS NOT NULL, groupedBy=]`. */
const SOURCE_FILTERS = /\[filters=(.*?)(?:, (?:groupedBy|runtimeFilters|caseSensitive)=|\](?: RuntimeFilters|$))/s;

function dataFiltersIn(fields: Fields, tail: string, scanned: readonly RunColumn[], columns: Columns): RunExpr[] {
  const own = fields.DataFilters ?? fields.RequiredDataFilters;
  if (own !== undefined) return filtersIn(own, columns);
  if ("DataFilters" in fields) return [SOME_FILTER];
  const from = tail.indexOf("[filters=");
  const pushed =
    fields.PushedFilters?.replace(/^\[|\]$/g, "") ??
    (from < 0 ? "" : (SOURCE_FILTERS.exec(tail.slice(from, from + MAX_FILTERS))?.[1] ?? "?"));
  return pushedFilters(pushed, scanned, columns);
}

const MAX_FILTERS = 5000;

/** Where a scan's columns start. A JDBC query before them may hold any bracket. */
export function columnsStart(text: string): number {
  const jdbc = text.startsWith("JDBCRelation(") ? /\) \[numPartitions=\d+\]/.exec(text) : null;
  return jdbc ? jdbc.index + jdbc[0].length : 0;
}

/** A Hive table's line ends in its partition columns, and then in the filters on them. */
function hiveFields(tail: string): { partitions: string[]; filters: string | undefined } {
  const from = tail.indexOf("Partition Cols: ");
  const { list } = from < 0 ? { list: "" } : columnListIn(tail, from);
  const last = tail.lastIndexOf("], [");
  const filters = last < 0 || from < 0 ? undefined : tail.slice(last + "], ".length);
  return { partitions: splitColumns(list).map(({ printed }) => printed), filters };
}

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
    const partitionFilters = [fields.PartitionFilters ?? hive?.filters, fields.RuntimeFilters].flatMap((filters) =>
      filtersIn(filters, columns),
    );
    const filtered = new Set(partitionFilters.flatMap((filter) => filter.columns));
    const partitions = new Set(hive?.partitions);
    const scanned = defined.map((column, at): ScannedColumn => {
      const printed = listed[at]?.printed ?? "";
      const isMissing = schema.isWhole && fields.Location !== undefined && !schema.types.has(printed);
      const isPartition = isMissing || filtered.has(column) || partitions.has(printed);
      return { ...column, type: isStored ? schema.types.get(printed) : undefined, isPartition };
    });
    const others = unlisted.map((name): ScannedColumn => {
      const id = unlistedIds.get(name) ?? columns.unknownId();
      return { name, id, type: schema.types.get(name), isPartition: false };
    });
    return {
      kind: "scan",
      ...origin,
      columns: [...scanned, ...others],
      ...(isStored && allColumns?.every(isStoredName) && { allColumns }),
      partitionFilters,
      dataFilters: dataFiltersIn(fields, tail, defined, columns),
      ...(buckets && { buckets: Number(buckets) }),
    };
  };
  return { isOpen: isShort || open < 0, read };
}
