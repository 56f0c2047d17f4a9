// A derived table as one script reads it.
import type { Origin, PhrasePart } from "../base";
import { exact } from "../cardinality";
import type { DerivedColumn, DerivedTable } from "../cardinality/derived-data";
import { type ColumnStats, columnStats, isHotFromRun, rowsAtLeast, storedSchema, type TableStats } from "../catalog";
import type { DerivedRead, TableDefinition } from "../logical";
import { isKnown } from "../spark";

const definedOf = <Fields extends object>(fields: Fields | undefined): Partial<Fields> =>
  Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== undefined)) as Partial<Fields>;

/** A column with this share of distinct values gains new ones as its table grows. */
const NEARLY_UNIQUE = 0.9;

/** Its hot values and NULLs are shares already. */
function resizedColumn(column: ColumnStats, from: number, to: number): ColumnStats {
  const { distinct } = column;
  if (distinct === undefined || from === to) return column;
  if (distinct < from * NEARLY_UNIQUE) return { ...column, distinct: Math.min(distinct, to) };
  return { ...column, distinct: Math.round((distinct * to) / from), max: undefined };
}

function withStated(column: DerivedColumn, stated: ColumnStats | undefined): DerivedColumn {
  const statesValues = stated?.distinct !== undefined || stated?.hot !== undefined;
  return {
    ...column,
    width: stated?.avgLength === undefined ? column.width : undefined,
    values: statesValues ? undefined : column.values,
  };
}

/** A run's hot keys have no values, so they give way to those that the writer tells. */
function withoutPoorerHotKeys(stated: TableStats, derived: TableStats): TableStats {
  const isTold = (own: ColumnStats | undefined, { hot = [] }: ColumnStats): boolean =>
    !!own?.hot?.length || (hot.length === 0 && own?.distinct !== undefined);
  const isPoorer = (column: ColumnStats): boolean =>
    isHotFromRun(stated, column) && isTold(columnStats(derived, column.name), column);
  return { ...stated, columns: stated.columns.map((it) => (isPoorer(it) ? { ...it, hot: undefined } : it)) };
}

/**
 * The table under the key by which a script reads it. Each field that the config's entry states wins over the derived
 * one.
 */
export function asRead(
  table: DerivedTable,
  definition: TableDefinition,
  { key, isPath = false }: DerivedRead,
  entry: TableStats | undefined,
): TableStats | DerivedTable {
  const { derivation } = table;
  if (entry && rowsAtLeast(entry) !== undefined && !table.rows) return { ...entry, key };
  const stated = entry && withoutPoorerHotKeys(entry, table);
  const [derivedRows = 0, rows = table.rows] = [table.rows, stated?.rows];
  const growth = stated?.rows === undefined ? 1 : stated.rows / derivedRows;
  const schema = storedSchema(definition, isPath, stated);
  const columns = schema.columns.map(({ name, type }): ColumnStats => {
    const own = resizedColumn(columnStats(table, name) ?? { name }, derivedRows, rows ?? 0);
    const read = isKnown(type) ? { ...own, type } : { ...own, type: undefined };
    return { ...read, ...definedOf(columnStats(stated, name)) };
  });
  return {
    ...table,
    files: table.files && Math.ceil(table.files * growth),
    bytes: table.bytes && BigInt(Math.ceil(Number(table.bytes) * growth)),
    ...definedOf(stated),
    key,
    columns,
    partial: schema.partial,
    derivation: {
      ...derivation,
      rows: stated?.rows === undefined ? derivation.rows : exact(stated.rows),
      size: stated?.bytes === undefined ? derivation.size : undefined,
      columns: derivation.columns.map((column) => withStated(column, columnStats(stated, column.name ?? "*"))),
    },
  };
}

/**
 * A copy for another analysis, in which this one's origins mean nothing. `line` words a line that a sentence names, and
 * `origin` is where whatever is missing will be asked for.
 */
export function relocated<Data>(data: Data, origin: Origin, line?: (at: Origin) => PhrasePart): Data {
  const copy = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (line && !Array.isArray(value) && "at" in value) return line(value.at as Origin);
    const entries = Object.entries(value).map(([name, field]) => [name, name === "origin" ? origin : copy(field)]);
    // An assumption is an array with a field.
    return Object.assign(Array.isArray(value) ? [] : {}, Object.fromEntries(entries));
  };
  return copy(data) as Data;
}
