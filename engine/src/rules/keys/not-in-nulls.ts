import { code, formatRows, phrase } from "../../base";
import type { Catalog } from "../../catalog";
import { columnAt, declaredNulls, hasNoNulls, notInOf } from "../../detectors";
import { simulateFix } from "../../fixes";
import { type Attribute, type Expr, evaluate, outputOf, type Plan, referencesOf } from "../../logical";
import { lineageOf, type Route } from "../../salting";
import type { Rule } from "../rule";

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

function nullsOn({ exprs: [expr], filters, sources }: Route, catalog: Catalog): Count {
  if (!expr || (whenNull(expr) ?? null) !== null) return 0;
  if (filters.some((test) => whenNull(test) === null || whenNull(test) === false)) return 0;
  const columns = referencesOf(expr);
  if (columns.length === 0) return whenNull(expr) === null ? 1 : undefined;
  const counts = columns.map((column) => nullsAt(sources.get(column.id), column, catalog));
  // What a function of several columns, such as `coalesce`, makes of one NULL cannot be told.
  return columns.length === 1 || counts.every((count) => count === 0) ? counts[0] : undefined;
}

/** The NULLs in a column of the plan as written, by its tables' statistics and the filters that would remove them. */
const nullsIn = (plan: Plan, column: Attribute, catalog: Catalog): Count =>
  total(lineageOf(plan, [column]).map((route) => nullsOn(route, catalog)));

export const notInNulls: Rule = {
  id: "not-in-nulls",
  severity: "warning",
  summary: "One NULL in a `NOT IN` subquery empties the result.",
  explanation: `\`x NOT IN (1, NULL)\` is never true, since \`x\` might be that NULL. Fires when the subquery's column is
declared to hold NULLs and no filter removes them. Where nothing says whether it does, it is an info.

\`NOT EXISTS\` passes over those NULLs. It also keeps the outer rows whose own key is NULL, which \`NOT IN\` drops. And it
is an ordinary anti join, where Spark broadcasts a \`NOT IN\` subquery at any size.`,
  example: {
    language: "sql",
    source: `SELECT c.click_id
FROM web.clicks c
WHERE c.page_id NOT IN (SELECT b.page_id FROM web.blocked b)`,
    config: `tables:
  web.blocked:
    rows: 5000
    bytes: 60KB
    columns: { page_id: { type: bigint, distinct: 4990, nulls: 3 }, reason: string }`,
    mended: { fix: "not-exists" },
  },
  fixes: ["not-exists"],
  checkJoin(prediction, catalog) {
    const subquery = notInOf(prediction);
    if (!subquery) return undefined;
    const { plan, correlated } = subquery;
    const nulls = total(outputOf(plan).map((column) => nullsIn(plan, column, catalog)));
    if (nulls === 0 || hasNoNulls(prediction, "right")) return undefined;
    const isWhole = outputOf(plan).length === 1 && correlated.length === 0;
    const effect = phrase`${code("NOT IN")} ${isWhole ? "is never true and the result is empty" : "is not true for rows that match nothing"}`;
    const fixes = () => [simulateFix("not-exists", prediction, catalog)];
    return nulls
      ? {
          message: phrase`${formatRows(nulls)} of the subquery ${nulls === 1 ? "is" : "are"} NULL, so ${effect}.`,
          weight: nulls,
          fixes,
        }
      : { message: phrase`If the subquery gives one NULL, ${effect}.`, severity: "info", fixes };
  },
};
