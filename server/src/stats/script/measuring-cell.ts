import { groupBy, HOLES } from "@joinlens/engine/base";
import { SETTING_SPECS } from "@joinlens/engine/spark";
import { doubleQuoted } from "../../config/edit/double-quoted";
import template from "./measure.py?raw" with { type: "text" };
import { isSpeltOut, keyOf, tableRead } from "./table-reads";
import type { TableToMeasure } from "./tables-to-measure";

export interface CellOptions {
  /** The share of each large table to read, above 0 and up to 1. */
  readonly sample?: number;
  /** A SQL condition, for the tables that have its columns. */
  readonly where?: string;
  /** How hot values and ranges are given. By default text is hashed, and ranges are rounded. */
  readonly values?: "hashed" | "literal" | "none";
}

type PythonValue = string | number | readonly PythonValue[] | { readonly [name: string]: PythonValue | undefined };

const LINE_WIDTH = 116;

function python(value: PythonValue): string {
  if (typeof value === "string") return doubleQuoted(value);
  if (typeof value === "number") return String(value);
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  const entries = Object.entries(value).flatMap(([name, item]) =>
    item === undefined ? [] : `${python(name)}: ${python(item)}`,
  );
  return `{${entries.join(", ")}}`;
}

/** A filter that names more values than this has its share from the mean. */
const MAX_NAMED_VALUES = 200;

/** For each column that filters test, the hashes of the values that they name. */
function testedColumns({ tests }: TableToMeasure): Record<string, number[]> | undefined {
  const entries = groupBy(tests, ({ name }) => name.toLowerCase()).map((same) => [
    same[0].name,
    [...new Set(same.flatMap(({ hashes }) => hashes))].slice(0, MAX_NAMED_VALUES),
  ]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The shares of a table's further patterns stay unknown. */
const MAX_PATTERNS = 32;

function patternsOf({ tests }: TableToMeasure): PythonValue | undefined {
  const all = tests.flatMap(({ name, pattern }) => (pattern ? { column: name, ...pattern } : []));
  const different = groupBy(all, ({ column, hash }) => `${hash} ${column.toLowerCase()}`).map(([first]) => first);
  return different.length > 0 ? different.slice(0, MAX_PATTERNS) : undefined;
}

function tableEntry(table: TableToMeasure): string {
  const joined = table.keys.flat();
  const keys = [...joined, ...table.grouped];
  const beside = (measured: readonly string[], names: readonly string[]): string[] | undefined => {
    const others = names.filter((name) => !measured.some((other) => other.toLowerCase() === name.toLowerCase()));
    return others.length > 0 ? others : undefined;
  };
  return python({
    key: keyOf(table),
    ...tableRead(table),
    keys: table.keys,
    paired: beside([], table.paired),
    grouped: beside(joined, table.grouped),
    counted: beside(keys, table.counted),
    compared: table.comparedWhole ? "whole" : undefined,
    filtered: beside(keys, table.filtered),
    ranged: beside(keys, table.ranged),
    tested: testedColumns(table),
    patterns: patternsOf(table),
    ordered: beside([], [...new Set(table.tests.flatMap(({ name, isOrdered }) => (isOrdered ? name : [])))]),
  });
}

function filledLines(items: readonly string[]): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const longer = `${lines.at(-1)}, ${item}`;
    if (lines.length > 0 && longer.length < LINE_WIDTH) lines[lines.length - 1] = longer;
    else lines.push(item);
  }
  return lines;
}

const listOfLines = (lines: readonly string[]): string => `[\n${lines.map((line) => `    ${line},\n`).join("")}]`;

/** A self-contained PySpark cell that measures these tables. It is `measure.py` with its constants filled in. */
export function measuringCell(tables: readonly TableToMeasure[], options: CellOptions = {}): string {
  const unnamed = tables.filter((table) => !isSpeltOut(table)).map((table) => keyOf(table).replace(HOLES, "…"));
  const constants: Readonly<Record<string, string>> = {
    SAMPLE: String(options.sample ?? 1),
    WHERE: python(options.where ?? ""),
    VALUES: python(options.values ?? "hashed"),
    TABLES: listOfLines(tables.filter(isSpeltOut).map(tableEntry)),
    LEFT_OUT: python([...new Set(unnamed)]),
    SETTINGS: listOfLines(filledLines(Object.keys(SETTING_SPECS).map(python))),
  };
  return template
    .replaceAll("\r\n", "\n")
    .replace(/^(([A-Z_]+): .*? = )(\S+)/gm, (_, head, name, initial) => head + (constants[name] ?? initial));
}
