import { assumed, code, concatMap, lineOf, listOf, memoize, type Origin, phrase } from "../../base";
import {
  type Aggregate,
  type EndOf,
  type Expand,
  type Expr,
  endedColumns,
  exprKey,
  exprText,
  type Filter,
  isAggregateCall,
  isCall,
  isGroupingId,
  isNullLiteral,
  literal,
  mapOperands,
  type NamedExpression,
  outputOf,
  type Plan,
  referencesOf,
  someExpr,
  splitAt,
  withEnds,
} from "../../logical";
import {
  byColumn,
  computedId,
  type Dataset,
  datasetOf,
  groupsBeside,
  groupWith,
  type IsLive,
  thinned,
  unmodelled,
} from "../dataset";
import { distinctAmong, distinctCombinations, marginal, normalised, shareOf } from "../distribution/cells";
import { plainColumn } from "../distribution/conditions";
import { byFrequency } from "../distribution/long-tail";
import { isNull, isUniform, settled, type UniformValues, type Values } from "../distribution/values";
import { boundedLike, exact, gathered, type KnownEstimate, mapped, type Rows, ranged, sum, total } from "../estimate";
import { distributionIn, keyDistribution } from "../keys";
import type { LengthOf } from "../row-widths";
import { projected } from "./project";
import { unionOf } from "./union";

const MAX_NAMED_KEYS = 3;

/** `kept` counts each key's own rows, which may be fewer than `each`. */
function rowsLeft(
  rows: KnownEstimate,
  distinct: Rows,
  each: number,
  kept: number,
  keys: readonly Expr[],
  origin: Origin,
): KnownEstimate {
  if (distinct.known) {
    const upTo = (end: "likely" | "high"): number => Math.min(rows[end], distinct[end] * each);
    return boundedLike(ranged(distinct.low, Math.min(kept, upTo("likely")), upTo("high"), rows.assumptions), rows);
  }
  const names = keys.slice(0, MAX_NAMED_KEYS).map((key) => code(exprText(key)));
  const named = listOf(keys.length > MAX_NAMED_KEYS ? [...names, "more"] : names);
  const assumption = assumed(
    "share",
    phrase`no two rows have the same ${named} (${lineOf(origin)}), as the statistics do not count the values`,
  );
  return ranged(0, rows.likely, rows.high, gathered(rows.assumptions, [assumption]), rows.bound);
}

/** Up to `each` rows for each value of the keys, which are added as computed columns. */
export function firstRowsOfEach(input: Dataset, keys: readonly Expr[], each: number, origin: Origin): Dataset {
  const { rows } = input;
  if (keys.length === 0)
    return { ...input, rows: rows.known ? mapped(rows, (amount) => Math.min(amount, each)) : ranged(0, each, each) };
  if (!rows.known) return input;
  const group = groupWith(input, keys, origin);
  const { distinct, unique } = distributionIn(input, keys, group);
  // No value of a key is lost, so what a column still holds depends on its rows in all the cells together.
  const rowsWith = new Map<Values, number>();
  for (const { share, values } of group.cells)
    for (const it of new Set(values)) rowsWith.set(it, (rowsWith.get(it) ?? 0) + share * rows.likely);
  // Beside another key, a frequent value still has more rows than a rare one.
  const evened = memoize((it: Values): Values => {
    if (!isUniform(it)) return it;
    const tail = keys.length > 1 ? it.tail : undefined;
    return { ...(settled(it, rowsWith.get(it) as number) as UniformValues), rowsPerValue: 1, tail, assumptions: [] };
  });
  // A hot value is no longer hot: each cell is left with as many rows as it has keys.
  const cells = group.cells.map(({ share, values }) => {
    const kept = total(byFrequency(values.slice(-keys.length), share * rows.likely), (part) =>
      unique ? part.rows : Math.min(part.rows, each * (distinctCombinations(part.values, part.rows) ?? part.rows)),
    );
    return { share: kept, values: values.map(evened) };
  });
  const groups = byColumn([...groupsBeside(input, group), { ...group, cells: normalised(cells) }]);
  return { ...input, rows: rowsLeft(rows, distinct, each, shareOf(cells), keys, origin), groups };
}

/** The ids under which `deduplicated` holds its keys. */
const keyIdsOf = (keys: readonly Expr[]): number[] =>
  keys.map((key, index) => (key.kind === "attribute" ? key.id : computedId(index)));

/** One row for each value of the keys. Other columns keep the values that they had. */
export function deduplicated(input: Dataset, keys: readonly Expr[], origin: Origin): Dataset {
  const data = firstRowsOfEach(input, keys, 1, origin);
  const left = (data.rows.known && data.rows.likely) || 1;
  const share = Math.min(1, left / ((input.rows.known && input.rows.likely) || 1));
  // The rows with a NULL key would have made one group.
  const dropped = [...input.droppedNulls].map(([id, ratio]): [number, number] => [
    id,
    keys.length === 1 && plainColumn(keys[0] as Expr)?.id === id ? 1 / left : ratio,
  ]);
  const uniqueKeys = [{ columns: keyIdsOf(keys), coverage: 1 }, ...thinned(input.uniqueKeys, share)];
  return { ...data, uniqueKeys, droppedNulls: new Map(dropped) };
}

/** More grouping sets than this are counted, but their keys' values are not followed. */
const MAX_FOLLOWED_SETS = 64;

export const oneRowData = (): Dataset => datasetOf(exact(1), [], [{ columns: [], coverage: 1 }]);

/** The columns of which a global aggregate takes the `min` or the `max`. */
export const endsAskedBy = ({ groupBy, columns }: Aggregate): Expr[] =>
  groupBy.length > 0 ? [] : concatMap(columns, ({ expr }) => endedColumns(expr));

/** The first or last value of a column's histogram, which is how a job finds its latest day. */
const endsOf =
  ({ groups }: Dataset): EndOf =>
  ({ id }, end) => {
    const fine = groups.get(id)?.fine;
    if (!fine?.others.every(({ values }) => values.every(isNull))) return undefined;
    const [value, another] = fine.points.at(end === "max" ? -1 : 0)?.values ?? [];
    return another === undefined ? value : undefined;
  };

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
  // A global aggregate gives a row even for no input. A rollup's total does not, as after a filter on one of its keys.
  const isEmpty = plan.groupBy.length > 0 && input.rows.known && input.rows.likely === 0;
  const data = keys.length > 0 || isEmpty ? deduplicated(input, keys, plan.origin) : oneRowData();
  // Computed keys move out of the way of the projection's own computed columns.
  const moved = (id: number): number => (id < 0 ? id - plan.columns.length : id);
  const ids = keyIdsOf(keys);
  const group = data.groups.get(computedId(0));
  const grouped = {
    ...data,
    groups: byColumn(group ? [{ columns: ids.map(moved), cells: marginal(group, ids).cells }] : []),
    uniqueKeys: data.uniqueKeys.map((key) => ({ ...key, columns: key.columns.map(moved) })),
    gaps: data.rows.known ? unmodelled(plan, "an aggregate's values") : data.gaps,
  };
  const columns =
    plan.groupBy.length > 0
      ? plan.columns
      : plan.columns.map((it) => ({ ...it, expr: withEnds(it.expr, endsOf(input)) }));
  return projected(grouped, keyColumns({ ...plan, columns }, set, ids.map(moved)), plan.origin, isLive);
}

/** The rows that one projection of an `Expand` gives. */
export interface Slice {
  readonly data: Dataset;
  /** The ids of the columns that it does not group by: those that it makes NULL, and the grouping id. */
  readonly unset: ReadonlySet<number>;
  /** Set once Spark's inferred `IS NOT NULL` of one of those has dropped it: that key's id, and the rows before. */
  readonly dropped?: { readonly key: number; readonly data: Dataset };
}

export function slicesOf(input: Dataset, { projections, columns, origin }: Expand, isLive: IsLive): Slice[] {
  return projections.map((copy) => ({
    data: projected(
      input,
      columns.map((attribute, at) => ({ attribute, expr: copy[at] as Expr })),
      origin,
      isLive,
    ),
    unset: new Set(
      columns.flatMap((column, at) =>
        isNullLiteral(copy[at]) || (isGroupingId(column) && copy[at]?.kind === "literal") ? column.id : [],
      ),
    ),
  }));
}

/** The rows of all the grouping sets. Each part has the columns of `plan`. */
export function together(parts: readonly Dataset[], plan: Plan, isLive: IsLive): Dataset {
  if (parts.length === 1) return parts[0] as Dataset;
  const columns = outputOf(plan);
  if (parts.length <= MAX_FOLLOWED_SETS)
    return unionOf(
      parts.map((data) => ({ data, columns })),
      columns,
      isLive,
    );
  return { ...datasetOf(parts.map(({ rows }) => rows).reduce(sum), []), gaps: unmodelled(plan, "a cube's keys") };
}

/** The key that a filter's inferred `IS NOT NULL` finds NULL in all of a slice. */
export function droppingKey({ unset }: Slice, { condition }: Filter): number | undefined {
  const tests = splitAt("and", condition).filter((test) => isCall(test, "isnotnull") && test.inferred);
  return referencesOf(...tests).find(({ id }) => unset.has(id))?.id;
}

function groupsOfSlice({ data, unset }: Slice, plan: Aggregate, isLive: IsLive): Dataset[] {
  const own = plan.groupBy.flatMap((key, index) => (key.kind === "attribute" && unset.has(key.id) ? [] : index));
  return (plan.groupingSets ?? [own]).map((set) => groupedBy(data, plan, set, isLive));
}

/** Counts the subtotals that were dropped for their NULL key, as the groups that they would have been. */
function withDroppedTotals(data: Dataset, slices: readonly Slice[], plan: Aggregate): Dataset {
  const kept = data.rows.known ? data.rows.likely : 0;
  if (kept === 0 || !slices.some(({ dropped }) => dropped)) return data;
  const droppedNulls = new Map(data.droppedNulls);
  for (const { dropped, unset } of slices) {
    const column = dropped && plan.columns.find(({ expr }) => plainColumn(expr)?.id === dropped.key)?.attribute;
    if (!dropped || !column) continue;
    const groups = total(
      groupsOfSlice({ data: dropped.data, unset }, plan, () => false),
      ({ rows }) => (rows.known ? rows.likely : 0),
    );
    droppedNulls.set(column.id, (droppedNulls.get(column.id) ?? 0) + groups / kept);
  }
  return { ...data, droppedNulls };
}

/** No group spans two slices, so each is grouped by itself. Their mixture would hide which keys are NULL together. */
export function aggregatedData(slices: readonly Slice[], plan: Aggregate, isLive: IsLive): Dataset {
  const follows = Math.max(slices.length, plan.groupingSets?.length ?? 0) <= MAX_FOLLOWED_SETS;
  const parts = concatMap(slices, (slice) => groupsOfSlice(slice, plan, (id) => follows && isLive(id)));
  return withDroppedTotals(together(parts, plan, isLive), slices, plan);
}

/** A list has a value for each of its group's rows, and a set has each value once. */
export function collectedLength(input: Dataset, output: Dataset, { origin }: Aggregate): LengthOf {
  return (call) => {
    if (!input.rows.known || !output.rows.known) return 1;
    const rows = input.rows.likely / (output.rows.likely || 1);
    const isSet = call.kind === "call" && (call.name === "collect_set" || call.distinct);
    const values = isSet ? keyDistribution(input, call.args.slice(0, 1), origin).distinct : undefined;
    return values?.known ? distinctAmong(values.likely, rows) : rows;
  };
}
