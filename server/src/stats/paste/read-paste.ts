import { withoutCredentials } from "@joinlens/engine/base";
import { Catalog, type CatalogContents, columnStats, normalName } from "@joinlens/engine/catalog";
import { withoutByteOrderMark } from "../../documents/saved-text";
import { holdsEvents } from "../../logs/files/event-lines";
import { readPastedPlan } from "../../logs/plans/pasted-plan";
import { type SparkRun, UnreadableRun } from "../../runs";
import {
  type MeasuredColumn,
  type MeasuredTable,
  type Measurement,
  RefusedStatistics,
  type Statistics,
  today,
} from "../measurement";
import { withRoundedRanges } from "../rounded-ranges";
import { holdsCellOutput, readCellOutput } from "./cell-output";
import { type Described, readDescribe } from "./describe";
import { printedTables } from "./printed-tables";

/** The output does not say which table it is about. */
export class UnnamedTable extends RefusedStatistics {}

export interface PasteContext {
  /** What the config holds so far. */
  readonly contents: CatalogContents;
  /** The key to give the table that `DESCRIBE` output is about. */
  readonly table?: string;
  /** Keeps the real extremes that `DESCRIBE` printed. */
  readonly exactRanges?: boolean;
}

const STATEMENT = /\bdesc(?:ribe)?\s+(?:table\s+)?(?:extended|formatted|detail)\s+((?:`[^`]*`|[\w.])+)/i;
const COLOUR = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*[A-Za-z]`, "g");

/** The key that the config has for this table, else its name without Spark's default catalog. */
function keyFor(name: string, catalog: Catalog): string {
  const short = name.includes("/") ? name : name.replaceAll("`", "").replace(/^spark_catalog\./, "");
  return catalog.findTable(short, undefined)?.key ?? short;
}

function onlyTableWith({ columns: [column] }: Described, { tables }: CatalogContents): string {
  const [only, ...others] = column ? tables.filter((table) => columnStats(table, column.name)) : [];
  if (only && others.length === 0) return only.key;
  throw new UnnamedTable("This output does not say which table it is about.");
}

const known = <Fields extends object>(fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;

function combined(earlier: MeasuredTable | undefined, later: MeasuredTable): MeasuredTable {
  if (!earlier) return later;
  const columns = new Map<string, MeasuredColumn>();
  for (const column of [...(later.wholeSchema ? later.columns : []), ...earlier.columns, ...later.columns])
    columns.set(column.name.toLowerCase(), { ...columns.get(column.name.toLowerCase()), ...known(column) });
  const wholeSchema = earlier.wholeSchema || later.wholeSchema;
  return { ...earlier, ...known(later), columns: [...columns.values()], wholeSchema };
}

/** Spark's distinct counts are estimates, which may pass the number of rows. */
function withinRows(table: MeasuredTable, rows: number | undefined): MeasuredTable {
  const capped = (column: MeasuredColumn): MeasuredColumn =>
    rows !== undefined && (column.distinct ?? 0) > rows ? { ...column, distinct: rows } : column;
  return { ...table, columns: table.columns.map(capped) };
}

function notesOn({ key, bytes, wholeSchema, columns }: MeasuredTable): string[] {
  if (wholeSchema)
    return bytes === undefined
      ? [`${key}: Spark has stored no size for it. ANALYZE TABLE or the measuring cell finds it.`]
      : [];
  return columns
    .filter(({ distinct }) => distinct === undefined)
    .map(
      ({ name }) => `${key}: Spark has stored no statistics for ${name}. ANALYZE TABLE … FOR COLUMNS computes them.`,
    );
}

function readDescribeOutput(lines: readonly string[], { contents, table, exactRanges }: PasteContext): Measurement {
  const catalog = new Catalog(contents);
  const tables = new Map<string, MeasuredTable>();
  const names = new Set<string>();
  let name: string | undefined;
  const outputs = printedTables(lines).flatMap((printed) => {
    const echoed = printed.above.map((line) => STATEMENT.exec(line)?.[1]).findLast(Boolean);
    return readDescribe(printed).map((described, index) => ({ described, echoed: index === 0 ? echoed : undefined }));
  });
  for (const { described, echoed } of outputs) {
    // A column belongs to the table that was described before it.
    name = described.name || echoed || (described.columns.length > 0 ? name : undefined);
    if (name) names.add(normalName(keyFor(name, catalog)));
    const key = withoutCredentials(table ?? (name ? keyFor(name, catalog) : onlyTableWith(described, contents)));
    tables.set(normalName(key), combined(tables.get(normalName(key)), { ...described, key, date: today() }));
  }
  if (table !== undefined && names.size > 1)
    throw new RefusedStatistics(`The paste describes ${names.size} tables, which cannot share one name.`);
  const measured = [...tables.values()].map((one) => withinRows(one, one.rows ?? catalog.stats(one.key)?.rows));
  const shown = exactRanges ? measured : measured.map((one) => withRoundedRanges(one, catalog.stats(one.key)));
  return { tables: shown, notes: measured.flatMap(notesOn) };
}

function whyUnrecognised(text: string): string {
  if (text.trim() === "") return "There is nothing to import: the input is empty.";
  if (holdsEvents(text)) return "This is an event log. Import its file with `joinlens stats import LOG`.";
  if (text.includes("def measure_all("))
    return "This is the cell itself. Run it on your cluster, and import what it prints.";
  if (/Measuring table \d+ of|joinlens-stats/.test(text))
    return "The cell's output is cut off before its statistics. Let it finish, and copy all that it prints.";
  return "This is not the output of the measuring cell, nor of DESCRIBE EXTENDED or DESCRIBE DETAIL as a grid or with tabs. It is no plan either.";
}

export function unnamedRun(run: SparkRun, table: string | undefined): SparkRun {
  if (table !== undefined) throw new RefusedStatistics("A run names its own tables, and takes no other name.");
  return run;
}

function readPlan(text: string): SparkRun | undefined {
  try {
    return readPastedPlan(text);
  } catch (error) {
    throw error instanceof UnreadableRun ? new RefusedStatistics(error.message) : error;
  }
}

/** Reads statistics as people paste them, or a plan. Throws `RefusedStatistics`. */
export function readPaste(pasted: string, context: PasteContext): Statistics {
  const text = withoutByteOrderMark(pasted).replace(COLOUR, "").replaceAll("\u00A0", " ");
  const lines = text.split(/\r\n?|\n/);
  if (holdsCellOutput(text)) {
    if (context.table !== undefined)
      throw new RefusedStatistics("The cell's output names its own tables, and takes no other name.");
    return readCellOutput(lines);
  }
  const measurement = readDescribeOutput(lines, context);
  if (measurement.tables.length > 0) return measurement;
  const plan = holdsEvents(text) ? undefined : readPlan(text);
  if (!plan) throw new RefusedStatistics(whyUnrecognised(text));
  return unnamedRun(plan, context.table);
}
