import type { Catalog } from "../../catalog";
import { columnAt, declaredNulls } from "../../detectors";
import { type Attribute, type Expr, evaluate, type Plan, referencesOf } from "../../logical";
import { type Branch, lineageOf } from "../../salting";

/** A number of NULLs, or nothing where it cannot be told whether there are any. */
type Count = number | undefined;

export function total(counts: readonly Count[]): Count {
  const sum = counts.reduce((sofar: number, count) => sofar + (count ?? 0), 0);
  return sum > 0 || !counts.includes(undefined) ? sum : undefined;
}

function nullsAt(source: Plan | undefined, column: Attribute, catalog: Catalog): Count {
  if (source?.kind === "range") return 0;
  if (source?.kind === "local") {
    const index = source.columns.findIndex(({ id }) => id === column.id);
    return source.rows?.filter((row) => evaluate(row[index] ?? column) === null).length;
  }
  if (source?.kind === "aggregate") {
    const grouped = source.columns.find(({ attribute }) => attribute.id === column.id)?.expr;
    const nulls = grouped?.kind === "attribute" ? nullsIn(source.child, grouped, catalog) : undefined;
    return nulls && 1;
  }
  const declared = columnAt(source, column, catalog);
  const [key, ...more] = declared?.table.primaryKey ?? [];
  const isSoleKey = declared && more.length === 0 && key?.toLowerCase() === declared.name;
  return declaredNulls(declared) ?? (isSoleKey ? 0 : undefined);
}

const whenNull = (expr: Expr) => evaluate(expr, () => null);

function nullsOn({ exprs: [expr], filters, sources }: Branch, catalog: Catalog): Count {
  if (!expr || (whenNull(expr) ?? null) !== null) return 0;
  if (filters.some((test) => whenNull(test) === null || whenNull(test) === false)) return 0;
  const columns = referencesOf(expr);
  if (columns.length === 0) return whenNull(expr) === null ? 1 : undefined;
  const counts = columns.map((column) => nullsAt(sources.get(column.id), column, catalog));
  // What a function of several columns, such as `coalesce`, makes of one NULL cannot be told.
  return columns.length === 1 || counts.every((count) => count === 0) ? counts[0] : undefined;
}

/** The NULLs in a column of the plan as written, by its tables' statistics and the filters that would remove them. */
export const nullsIn = (plan: Plan, column: Attribute, catalog: Catalog): Count =>
  total(lineageOf(plan, [column]).map((route) => nullsOn(route, catalog)));
