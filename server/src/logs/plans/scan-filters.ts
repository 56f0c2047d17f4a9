// Reads a scan's filters. One that is lost would let part of a table pass for all of it, so none is dropped unread.
import type { RunColumn, RunExpr } from "../../runs";
import type { Columns } from "./columns";
import { Fragment, UNKNOWN_FUNCTION } from "./expressions";
import type { PrintedNode } from "./printed-node";

/** Stands for a filter that cannot be read. */
const SOME_FILTER: RunExpr = { columns: [], functions: [UNKNOWN_FUNCTION] };

export function filtersIn(text: string | undefined, columns: Columns): RunExpr[] {
  if (!text?.startsWith("[")) return [];
  const isWhole = text.endsWith("]");
  const items = Fragment.of(text.slice(1, isWhole ? -1 : undefined), columns).items();
  const cut = isWhole ? [] : [{ ...SOME_FILTER, columns: items.pop()?.expr().columns ?? [] }];
  // An item with neither a column nor a function is the rest of a literal.
  const filters = items.flatMap((item) => item.conjuncts());
  return [...filters.filter(({ columns, functions }) => columns.length + functions.length > 0), ...cut];
}

const PUSHED_FUNCTIONS: ReadonlyMap<string | undefined, string> = new Map(
  Object.entries({
    IsNotNull: "isnotnull",
    IsNull: "isnull",
    EqualTo: "=",
    EqualNullSafe: "<=>",
    GreaterThan: ">",
    GreaterThanOrEqual: ">=",
    LessThan: "<",
    LessThanOrEqual: "<=",
    In: "in",
  }),
);

/** A source's own filters have no ids: `*GreaterThan(id,1)` of JDBC, or `id IS NOT NULL` of a V2 source. */
function pushedFilters(list: string, scanned: readonly RunColumn[], columns: Columns): RunExpr[] {
  const byName = new Map(scanned.map((column) => [column.name, column]));
  return Fragment.of(list, columns)
    .items()
    .map(({ text }) => {
      const [, filter, argument] = /^\*?(\w+)\(([^,)]+)[,)]/.exec(text) ?? [];
      const [, operand, test = ""] = /^(\S+) (IS NOT NULL$|IS NULL$|[<>]=? |= |IN )/.exec(text) ?? [];
      const column = byName.get(argument ?? operand ?? "");
      const name = PUSHED_FUNCTIONS.get(filter) ?? test.replaceAll(" ", "").toLowerCase();
      return column && name ? { columns: [column], functions: [name] } : SOME_FILTER;
    });
}

const MAX_FILTERS = 5000;
/** Iceberg's `[filters=id IS NOT NULL, groupedBy=]`. */
const SOURCE_FILTERS = /\[filters=(.*?)(?:, (?:groupedBy|runtimeFilters|caseSensitive)=|\](?: RuntimeFilters|$))/s;

export function dataFiltersIn(
  fields: PrintedNode["fields"],
  tail: string,
  scanned: readonly RunColumn[],
  columns: Columns,
): RunExpr[] {
  const own = fields.DataFilters ?? fields.RequiredDataFilters;
  if (own !== undefined) return filtersIn(own, columns);
  if ("DataFilters" in fields) return [SOME_FILTER];
  const from = tail.indexOf("[filters=");
  const pushed =
    fields.PushedFilters?.replace(/^\[|\]$/g, "") ??
    (from < 0 ? "" : (SOURCE_FILTERS.exec(tail.slice(from, from + MAX_FILTERS))?.[1] ?? "?"));
  return pushedFilters(pushed, scanned, columns);
}
