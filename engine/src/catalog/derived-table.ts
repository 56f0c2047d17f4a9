// A table whose statistics follow from the code that writes it, and how its readers see it.
import type { Assumption, Missing } from "../base";
import type { TableDefinition, TableVersion } from "../logical";
import { type Field, UNKNOWN } from "../spark";
import type { Catalog } from "./catalog";
import { tableFormat } from "./table-formats";
import { type ColumnStats, columnStats, isHotFromRun, type TableStats } from "./table-stats";

/** A column of a table that is not derived. One without a name stands for those that the config does not list. */
export interface SourceColumn {
  readonly table: string;
  readonly column: string | undefined;
}

/** The size that Spark's planner takes a table to have, as multiples of its estimated `bytes`. */
export interface EstimatedSize {
  readonly low: number;
  readonly likely: number;
  readonly high: number;
  /** It is made from a table whose rows are known only from below. */
  readonly isLowerBound?: boolean;
  readonly assumption: Assumption;
}

/** `cardinality` adds what it needs beyond a measured table's fields. */
export interface Derivation {
  /** Says which code the figures come from. */
  readonly provenance: Assumption;
  /** Absent where the config states the size. */
  readonly size: EstimatedSize | { readonly missing: readonly Missing[] } | undefined;
  /** The keys of the tables that it is made from, however indirectly, and that are not derived themselves. */
  readonly sources: readonly string[];
}

export const derivationOf = (table: TableStats | undefined): Derivation | undefined =>
  (table as { derivation?: Derivation } | undefined)?.derivation;

/** The code that writes a table. `catalog` has the tables that it reads. */
export interface TableWriter {
  readonly version: TableVersion;
  readonly catalog: Catalog;
  /** It is another file's. */
  readonly isElsewhere: boolean;
}

/** An entry with a size and some counted values leaves nothing to the table's writer. A run counts no values. */
export function isMeasured(table: TableStats): boolean {
  const { rows, bytes, measured, primaryKey, columns } = table;
  const isCounted = (column: ColumnStats): boolean =>
    column.distinct !== undefined || (column.hot !== undefined && !isHotFromRun(table, column));
  return rows !== undefined && bytes !== undefined && Boolean(measured || primaryKey || columns.some(isCounted));
}

/** A folder of files with a schema of their own, or a table of the catalog. */
const keepsTypes = (format: string | undefined, isPath: boolean): boolean => !isPath || !tableFormat(format).isText;

/**
 * The columns that a reader of a written table finds. Partition columns come last unless the table lists its own files,
 * and by path their types are inferred from the folders' names. `stated` is the config's entry for it.
 */
export function storedSchema(
  definition: TableDefinition,
  isPath: boolean,
  stated?: TableStats,
): { columns: Field[]; partial: boolean | undefined } {
  const { layout, mayBePartial, namesAssumed } = definition;
  const format = stated?.format ?? definition.format;
  const folders = tableFormat(format).source === "files" ? (layout?.partitionBy ?? []) : [];
  const place = ({ name }: Field): number => folders.findIndex((by) => by.name?.toLowerCase() === name.toLowerCase());
  const typed = (field: Field): Field => {
    const isInferred = !keepsTypes(format, isPath) || (isPath && place(field) >= 0 && field.type.kind !== "date");
    return { name: field.name, type: columnStats(stated, field.name)?.type ?? (isInferred ? UNKNOWN : field.type) };
  };
  const listed = definition.columns.filter(({ type }) => type.kind !== "rest");
  const names = new Set(listed.map(({ name }) => name.toLowerCase()));
  const others = stated?.columns.filter(({ name }) => !names.has(name.toLowerCase())) ?? [];
  const isOpen = listed.length < definition.columns.length || !keepsTypes(format, isPath) || stated?.partial;
  return {
    columns: [
      ...listed.toSorted((a, b) => place(a) - place(b)).map(typed),
      ...others.map(({ name, type = UNKNOWN }) => ({ name, type })),
    ],
    partial: isOpen ? true : mayBePartial || namesAssumed ? undefined : false,
  };
}
