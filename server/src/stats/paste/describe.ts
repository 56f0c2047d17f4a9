import { parseDataType } from "@joinlens/engine/spark";
import { type MeasuredColumn, type MeasuredTable, RefusedStatistics } from "../measurement";
import { type PrintedTable, SHOW_ALL } from "./printed-tables";

/** What one `DESCRIBE` tells. `name` is the table's, where the output has it. */
export interface Described extends Omit<MeasuredTable, "key" | "date"> {
  readonly name: string | undefined;
}

type Rows = PrintedTable["rows"];

/** These work out a table's size themselves, so the catalog needs none. */
const KEEPS_ITS_SIZE = new Set(["delta", "iceberg", "hudi"]);

/** Nothing for NULL. Refuses a cell that `show()` has shortened. */
function whole(cell: string | undefined): string | undefined {
  if (cell?.endsWith("...")) throw new RefusedStatistics(`The value \`${cell}\` is cut off. ${SHOW_ALL}`);
  return cell === undefined || /^(?:|null)$/i.test(cell) ? undefined : cell;
}

function count(cell: string | undefined): number | undefined {
  const text = whole(cell);
  if (text === undefined || /^\d{1,20}$/.test(text)) return text === undefined ? undefined : Number(text);
  throw new RefusedStatistics(`\`${text}\` stands where DESCRIBE prints a whole number. Copy its output unchanged.`);
}

function byName(rows: Rows): (name: string) => string | undefined {
  const values = new Map(rows.map(([name, value]) => [name, value]));
  return (name) => whole(values.get(name));
}

/** `[a, b]`, ``[`a`, `b`]`` or `["a","b"]`. */
const namesIn = (text: string): string[] =>
  [...text.slice(1, -1).matchAll(/`((?:[^`]|``)*)`|"([^"]*)"|([^,\s][^,]*)/g)].map(
    ([, backticked, quoted, bare]) => backticked?.replaceAll("``", "`") ?? quoted ?? (bare as string).trim(),
  );

/** The rows under a heading, up to the next. */
function section(rows: Rows, from: number): Rows {
  const body = rows.slice(from).filter(([name]) => name !== "# col_name");
  const end = body.findIndex(([name = ""]) => name.startsWith("# "));
  return end < 0 ? body : body.slice(0, end);
}

function describedTable(rows: Rows, closed: boolean): Described {
  const heading = (start: string): number => rows.findIndex(([name]) => name?.startsWith(start));
  const details = heading("# Detailed Table");
  const field = byName(details < 0 ? [] : rows.slice(details));
  const has = (name: string): boolean => details >= 0 && rows.slice(details).some((row) => row[0] === name);
  const isView = /VIEW/.test(field("Type") ?? "");
  const format = field("Provider")?.toLowerCase();
  const statistics = field("Statistics");
  // Without a last border, only the rows that follow the size tell whether it is absent or cut off.
  const isWhole = format && (has("Location") || has("Storage Properties") || statistics?.endsWith(" rows"));
  if (details < 0 || !(closed || isView || isWhole)) {
    const missing = details < 0 ? "`# Detailed Table Information`" : "the table's `Provider` and `Location`";
    const why = closed ? "is of a plain DESCRIBE, without" : "is cut off before";
    throw new RefusedStatistics(`The paste ${why} ${missing}. Copy all that DESCRIBE EXTENDED prints.`);
  }
  const [, bytes, tableRows] = /^(\d+) bytes(?:, (\d+) rows)?$/.exec(statistics ?? "") ?? [];
  if (statistics !== undefined && bytes === undefined)
    throw new RefusedStatistics(`The statistics \`${statistics}\` are not as Spark prints them.`);
  const columns = section(rows, 0).map(([name, type]) => ({ name: whole(name) ?? name ?? "", type: whole(type) }));
  const partitions = heading("# Partition Info");
  const partitionedBy = partitions < 0 ? [] : section(rows, partitions + 1).map(([name = ""]) => name);
  const buckets = count(field("Num Buckets"));
  const needsAnalysis = !KEEPS_ITS_SIZE.has(format ?? "") && (partitionedBy.length > 0 || format === "hive");
  return {
    name: field("Name") ?? [field("Catalog"), field("Database"), field("Table")].filter(Boolean).join("."),
    rows: count(tableRows),
    bytes: count(bytes),
    format,
    analyzed: bytes !== undefined || (needsAnalysis ? false : undefined),
    partitionedBy: isView || heading("# Partitioning") >= 0 ? undefined : partitionedBy,
    bucketedBy: buckets ? { columns: namesIn(field("Bucket Columns") ?? ""), buckets } : null,
    columns,
    wholeSchema: true,
  };
}

function describedColumn(rows: Rows): Described {
  if (!rows.some(([name]) => name === "max_col_len")) {
    throw new RefusedStatistics(
      "The paste is cut off before the column's statistics. Copy all that DESCRIBE EXTENDED prints.",
    );
  }
  const field = byName(rows);
  const [type, nulls] = [field("data_type"), count(field("num_nulls"))];
  const kind = parseDataType(type ?? "")?.kind;
  const hasLength = kind === "string" || kind === "binary";
  const column: MeasuredColumn = {
    name: field("col_name") ?? "",
    type,
    distinct: count(field("distinct_count")),
    nulls: nulls === undefined ? undefined : { rows: nulls },
    min: hasLength ? undefined : field("min"),
    max: hasLength ? undefined : field("max"),
    avgLength: hasLength ? count(field("avg_col_len")) : undefined,
  };
  return { name: undefined, columns: [column], wholeSchema: false };
}

function describedDetail([header = [], values = []]: Rows, closed: boolean): Described {
  // The column after the size shows that its digits are all there.
  if (!header.includes("sizeInBytes") || values.length < header.indexOf("sizeInBytes") + (closed ? 1 : 2))
    throw new RefusedStatistics("The paste is cut off before the table's size. Copy all that DESCRIBE DETAIL prints.");
  const field = byName(header.map((name, index) => [name, values[index] ?? ""]));
  const partitions = field("partitionColumns");
  const isShortened = (name: string): boolean => values[header.indexOf(name)]?.endsWith("...") ?? false;
  return {
    name: isShortened("name")
      ? undefined
      : (field("name") ?? (isShortened("location") ? undefined : field("location"))),
    bytes: count(field("sizeInBytes")),
    files: count(field("numFiles")),
    format: field("format")?.toLowerCase(),
    partitionedBy: partitions === undefined ? undefined : namesIn(partitions),
    columns: [],
    wholeSchema: false,
  };
}

const READERS = { table: describedTable, column: describedColumn, detail: describedDetail };

interface Output {
  readonly kind: keyof typeof READERS;
  readonly rows: Rows[number][];
}

const isType = (cell = ""): boolean => /^(?:array|map|struct)</i.test(cell) || parseDataType(cell) !== undefined;
const isDetailsHeading = ([name]: Rows[number]): boolean => name?.startsWith("# Detailed") ?? false;

/** The details whose values may happen to read as a type, as for a table called `date`. */
const NAMING_DETAILS = /^(?:Catalog|Database|Table|Name|Owner|Comment)$/;

/** The spark-sql shell prints no headers, and nothing between two outputs, so each is told by its first row. */
function outputsIn(rows: Rows): Output[] {
  const outputs: Output[] = [];
  let isOpen = false;
  for (const [index, row] of rows.entries()) {
    const [first = "", second] = row;
    if (first === "col_name" && rows[index + 1]?.[0] === "data_type") {
      outputs.push({ kind: "column", rows: [row] });
      isOpen = true;
    } else if ((first === "format" && second === "id") || (row.includes("numFiles") && row.includes("sizeInBytes"))) {
      outputs.push({ kind: "detail", rows: [row] });
      isOpen = false;
    } else if (first === "col_name" && second === "data_type") {
      outputs.push({ kind: "table", rows: [] });
      isOpen = true;
    } else if (!isOpen && isType(second) && !NAMING_DETAILS.test(first)) {
      outputs.push({ kind: "table", rows: [row] });
      isOpen = true;
    } else if (outputs.length === 0 && /^# (?:Detailed|Partition|col_name)/.test(first)) {
      throw new RefusedStatistics("The table's columns are cut off. Copy all that DESCRIBE EXTENDED prints.");
    } else if (row.some(Boolean)) {
      outputs.at(-1)?.rows.push(row);
      if (isDetailsHeading(row) || first === "histogram") isOpen = false;
    }
  }
  return outputs;
}

/** Nothing for a table that no `DESCRIBE` printed. */
export function readDescribe({ rows, cutOff, closed = false }: PrintedTable): Described[] {
  const outputs = outputsIn(rows);
  if (cutOff && outputs.length > 0) throw new RefusedStatistics(cutOff);
  return outputs.map((output) => READERS[output.kind](output.rows, closed));
}
