// What a scan gives of a table whose statistics follow from its writer. They are read like measured ones, and then get
// back what such statistics cannot hold: the range of the rows, the assumptions, and what is really missing.
import { assumed, concatMap, type Missing } from "../../base";
import { type Catalog, columnStats, derivationOf, type SourceColumn } from "../../catalog";
import type { Scan } from "../../logical";
import { byColumn, type Dataset, groupsOf, type IsLive, type UniqueKey, unknownData } from "../dataset";
import { type DerivedColumn, derivedColumn, derivedDataOf, sourcesOf } from "../derived-data";
import type { ColumnGroup } from "../distribution/cells";
import { isUniform, type UniformValues } from "../distribution/values";
import { gathered, resized } from "../estimate";
import { scannedData } from "./sources";

/** A derived column's statistic is asked of the source columns that lack it. If none does, only the table can tell. */
function ofSources(missing: Missing, catalog: Catalog): readonly Missing[] {
  if (missing.kind !== "statistic" || missing.column === undefined) return [missing];
  const { table, column, field } = missing;
  const lacks = (source: SourceColumn): boolean =>
    !Object.entries(columnStats(catalog.stats(source.table), source.column ?? "") ?? {}).some(
      ([name, value]) => name === field && value !== undefined,
    );
  const lacking = derivationOf(catalog.stats(table)) ? sourcesOf({ table, column }, catalog).filter(lacks) : [];
  return lacking.length > 0 ? lacking.map((source) => ({ ...missing, ...source })) : [missing];
}

/** The same rows, with what would settle their bound asked of the sources. */
export function withBoundOfSources(data: Dataset, catalog: Catalog): Dataset {
  const { rows } = data;
  if (!rows.known || !rows.bound) return data;
  const settledBy = concatMap(rows.bound.settledBy, (missing) => ofSources(missing, catalog));
  return { ...data, rows: { ...rows, bound: { ...rows.bound, settledBy } } };
}

function restored(values: UniformValues, column: DerivedColumn | undefined, catalog: Catalog): UniformValues {
  const first = (missing: Missing | undefined): Missing | undefined => missing && ofSources(missing, catalog)[0];
  return {
    ...values,
    unknownShape: values.unknownShape || (values.missing.length > 0 && column?.values?.mayHideHot),
    missing: concatMap(values.missing, (missing) => ofSources(missing, catalog)),
    nullsMissing: first(values.nullsMissing),
    uncounted: first(values.uncounted),
    assumptions: column?.values?.assumptions ?? values.assumptions,
  };
}

/** What a scan of any table gives. */
export function tableData(scan: Scan, catalog: Catalog, isLive: IsLive): Dataset {
  const table = catalog.stats(scan.table);
  const derived = derivedDataOf(table);
  const data = scannedData(scan, table, isLive);
  if (!derived) return data;

  const ids = new Map(scan.columns.map(({ name, id }) => [name.toLowerCase(), id]));
  const uniqueKeys = derived.uniqueKeys.flatMap((names): UniqueKey[] => {
    const columns = names.flatMap((name) => ids.get(name) ?? []);
    return columns.length === names.length ? [{ columns, coverage: 1 }] : [];
  });
  if (!derived.rows.known) return unknownData(derived.rows.missing, uniqueKeys);
  if (!data.rows.known) return data;

  const names = new Map(scan.columns.map(({ name, id }) => [id, name]));
  const groups = groupsOf(data).map((group): ColumnGroup => {
    const columns = group.columns.map((id) => derivedColumn(derived, names.get(id)));
    const cells = group.cells.map((cell) => ({
      ...cell,
      values: cell.values.map((it, at) => (isUniform(it) ? restored(it, columns[at], catalog) : it)),
    }));
    return { ...group, cells };
  });
  const guessed = scan.assumption ? [assumed("guess", scan.assumption)] : [];
  // A what-if may have grown the table.
  const rows = resized(derived.rows, data.rows.likely);
  return {
    ...data,
    rows: { ...rows, assumptions: gathered(rows.assumptions, guessed, [derived.provenance]) },
    groups: byColumn(groups),
    uniqueKeys: [...data.uniqueKeys, ...uniqueKeys],
  };
}
