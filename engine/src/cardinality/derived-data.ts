// What is known of a table whose statistics follow from its writer, beyond the fields of a measured one.
import { type Assumption, memoize } from "../base";
import { type Catalog, type Derivation, derivationOf, type SourceColumn, type TableStats } from "../catalog";
import type { Width } from "./column-widths";
import type { Rows } from "./estimate";

export interface DerivedColumn {
  /** In lower case. The unlisted columns of an open schema have none. */
  readonly name: string | undefined;
  /** What it is computed from. It has none where their values would not tell its own, as for a sum. */
  readonly sources: readonly SourceColumn[];
  readonly width: Width | undefined;
  /** Absent where the config states the column's values. */
  readonly values?: { readonly mayHideHot: boolean; readonly assumptions: readonly Assumption[] };
}

export interface DerivedData extends Derivation {
  readonly rows: Rows;
  /** By lower-case name. */
  readonly uniqueKeys: readonly (readonly string[])[];
  readonly columns: readonly DerivedColumn[];
}

/** It is plain data. */
export interface DerivedTable extends TableStats {
  readonly derivation: DerivedData;
}

export const derivedDataOf = (table: TableStats | undefined): DerivedData | undefined =>
  derivationOf(table) as DerivedData | undefined;

const columnsOf = memoize(({ columns }: DerivedData) => new Map(columns.map((column) => [column.name, column])));

/** `name` is absent for the unlisted columns. */
export const derivedColumn = (data: DerivedData, name: string | undefined): DerivedColumn | undefined =>
  columnsOf(data).get(name?.toLowerCase());

/** The columns behind one, if its table is derived. */
export function sourcesOf({ table, column }: SourceColumn, catalog: Catalog): readonly SourceColumn[] {
  const data = derivedDataOf(catalog.stats(table));
  if (!data) return [{ table, column }];
  const unlisted = (): SourceColumn[] =>
    derivedColumn(data, undefined)?.sources.map((source) => ({ ...source, column: source.column ?? column })) ?? [];
  return derivedColumn(data, column)?.sources ?? unlisted();
}
