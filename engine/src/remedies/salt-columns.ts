import type { Catalog } from "../catalog";
import { type DataType, type Expr, isKnown, type Plan, referencesOf, type VisibleColumn } from "../plan";
import { type TableColumn, tableColumn } from "./join-keys";

/** A column with fewer values would leave some salts far fuller than others. */
const MIN_VALUES = 10_000;

function isHashable(type: DataType): boolean {
  if (type.kind === "array") return isHashable(type.element);
  if (type.kind === "struct") return type.fields.every((field) => isHashable(field.type));
  return isKnown(type) && type.kind !== "map" && type.kind !== "variant";
}

/**
 * The columns of `plan` to hash for a salt: the rest of its table's primary key, or else one column that has more
 * values than the join's keys could give it. None where the statistics show no such column.
 */
export function saltColumns(
  plan: Plan,
  columns: readonly VisibleColumn[],
  keys: readonly Expr[],
  catalog: Catalog,
): VisibleColumn[] {
  const keySources = referencesOf(...keys).flatMap((key) => tableColumn(plan, key, catalog) ?? []);
  const isKey = ({ scan, name }: Pick<TableColumn, "scan" | "name">): boolean =>
    keySources.some((key) => key.scan === scan && key.name === name);
  const candidates = columns.flatMap((column) => {
    const source = isHashable(column.attribute.type) ? tableColumn(plan, column.attribute, catalog) : undefined;
    return source && !isKey(source) ? { column, ...source } : [];
  });
  // After an earlier join, the rows are those of the largest table. Another's columns may be the same in every hot row.
  const [largest] = [...candidates, ...keySources].sort((a, b) => (b.table.rows ?? 0) - (a.table.rows ?? 0));
  if (!largest) return [];
  const own = candidates.filter(({ scan }) => scan === largest.scan);
  const rest = (largest.table.primaryKey ?? [])
    .map((name) => name.toLowerCase())
    .filter((name) => !isKey({ ...largest, name }));
  const identity = rest.flatMap((name) => own.find((candidate) => candidate.name === name)?.column ?? []);
  if (rest.length > 0 && identity.length === rest.length) return identity;

  const keyValues = Math.max(...keySources.map(({ stats }) => stats?.distinct ?? Infinity), 0);
  const varied = own
    .filter(({ stats, table }) => {
      const distinct = stats?.distinct ?? 0;
      const even = !stats?.hot?.length && !Object.values(stats?.nulls ?? {}).some(Boolean);
      return even && distinct >= MIN_VALUES && (distinct > 2 * keyValues || distinct >= (table.rows ?? Infinity));
    })
    .sort((a, b) => (b.stats?.distinct ?? 0) - (a.stats?.distinct ?? 0));
  return varied.slice(0, 1).map(({ column }) => column);
}
