import {
  type Aggregate,
  type Expr,
  exprKey,
  exprText,
  isAggregateCall,
  literal,
  mapOperands,
  type NamedExpression,
  outputOf,
  referencesOf,
  someExpr,
} from "../../logical";
import { byColumn, computedId, type Dataset, datasetOf, type IsLive, untoldStep } from "../dataset";
import { narrowed } from "../distribution/cells";
import { exact, sum } from "../estimate";
import { deduplicated, keyIdsOf } from "./deduplicate";
import { projected } from "./project";
import { unionOf } from "./union";

/** More grouping sets than this are counted, but their keys' values are not followed. */
const MAX_FOLLOWED_SETS = 64;

export const oneRowData = (): Dataset => datasetOf(exact(1), [], [{ columns: [], coverage: 1 }]);

/** The output columns that are functions of the keys, over the keys' `ids`. Keys outside the set are NULL. */
function keyColumns(plan: Aggregate, set: readonly number[], ids: readonly number[]): NamedExpression[] {
  const places = new Map(plan.groupBy.map((key, index) => [exprKey(key), set.indexOf(index)]));
  const overKeys = (expr: Expr): Expr => {
    const place = places.get(exprKey(expr));
    if (place === undefined) return mapOperands(expr, overKeys);
    const id = ids[place];
    return id === undefined
      ? literal(null, expr.type)
      : { kind: "attribute", id, name: exprText(expr), type: expr.type };
  };
  const known = new Set(ids);
  return plan.columns
    .filter(({ expr }) => !someExpr(expr, isAggregateCall))
    .map(({ attribute, expr }) => ({ attribute, expr: overKeys(expr) }))
    .filter(({ expr }) => referencesOf(expr).every(({ id }) => known.has(id)));
}

function groupedBy(input: Dataset, plan: Aggregate, set: readonly number[], isLive: IsLive): Dataset {
  const keys = set.map((index) => plan.groupBy[index] as Expr);
  const data = keys.length > 0 ? deduplicated(input, keys, plan.origin) : oneRowData();
  // Computed keys move out of the way of the projection's own computed columns.
  const moved = (id: number): number => (id < 0 ? id - plan.columns.length : id);
  const ids = keyIdsOf(keys);
  const group = data.groups.get(computedId(0));
  const grouped = {
    ...data,
    groups: byColumn(group ? [{ columns: ids.map(moved), cells: narrowed(group, ids).cells }] : []),
    uniqueKeys: data.uniqueKeys.map((key) => ({ ...key, columns: key.columns.map(moved) })),
    gaps: data.rows.known ? untoldStep(plan, "an aggregate's values") : data.gaps,
  };
  return projected(grouped, keyColumns(plan, set, ids.map(moved)), plan.origin, isLive);
}

export function aggregatedData(input: Dataset, plan: Aggregate, isLive: IsLive): Dataset {
  const sets = plan.groupingSets ?? [plan.groupBy.map((_, index) => index)];
  const follows = sets.length <= MAX_FOLLOWED_SETS;
  const parts = sets.map((set) => groupedBy(input, plan, set, (id) => follows && isLive(id)));
  if (parts.length === 1) return parts[0] as Dataset;
  const columns = outputOf(plan);
  if (follows)
    return unionOf(
      parts.map((data) => ({ data, columns })),
      columns,
      isLive,
    );
  return { ...datasetOf(parts.map(({ rows }) => rows).reduce(sum), []), gaps: untoldStep(plan, "a cube's keys") };
}
