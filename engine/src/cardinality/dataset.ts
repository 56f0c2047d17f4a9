import { concatMap, type Missing, type Origin } from "../base";
import { type Expr, mapSame, type Plan, referencesOf } from "../logical";
import type { Thinning } from "./column-widths";
import { type Cell, type ColumnGroup, coarsened, crossProduct, marginal } from "./distribution/cells";
import { plainColumn } from "./distribution/conditions";
import { jointOutcomes, newScope } from "./distribution/outcomes";
import { withNarrowSalts } from "./distribution/salts";
import { settled, unknownValues, type Values } from "./distribution/values";
import { type Rows, unknown } from "./estimate";

export { opaqueGap } from "../logical";

/** No two rows agree in all these columns. With no columns, there is at most one row. */
export interface UniqueKey {
  readonly columns: readonly number[];
  /** The share of its values that filters on other columns have left. */
  readonly coverage: number;
}

/** The rows that really leave an operator. */
export interface Dataset {
  readonly rows: Rows;
  /** The distributions of the live columns, by column id. */
  readonly groups: ReadonlyMap<number, ColumnGroup>;
  /** Why a column has no group. */
  readonly gaps: readonly Missing[];
  readonly uniqueKeys: readonly UniqueKey[];
  /** By column id: the rows that Spark's inferred `IS NOT NULL` has dropped, for each one that it kept. */
  readonly droppedNulls: ReadonlyMap<number, number>;
  /** The columns that a join has made take less room, by id. */
  readonly thinning: ReadonlyMap<number, Thinning>;
}

/** A column is live if the rows of a later operator depend on its values. */
export type IsLive = (id: number) => boolean;

const NO_SHARES: ReadonlyMap<number, never> = new Map<number, never>();

export const datasetOf = (
  rows: Rows,
  groups: readonly ColumnGroup[],
  uniqueKeys: readonly UniqueKey[] = [],
): Dataset => ({
  rows,
  groups: byColumn(groups),
  gaps: rows.known ? [] : rows.missing,
  uniqueKeys,
  droppedNulls: NO_SHARES,
  thinning: NO_SHARES,
});

export const unknownData = (missing: readonly Missing[], uniqueKeys?: readonly UniqueKey[]): Dataset =>
  datasetOf(unknown(missing), [], uniqueKeys);

export const unmodelled = ({ origin }: Plan, what: string): Missing[] => [{ kind: "code", what, origin }];

export function byColumn(groups: Iterable<ColumnGroup>): Map<number, ColumnGroup> {
  const found = new Map<number, ColumnGroup>();
  for (const group of groups) for (const id of group.columns) found.set(id, group);
  return found;
}

export function groupsOf({ groups }: Dataset): ColumnGroup[] {
  const found: ColumnGroup[] = [];
  groups.forEach((group, id) => {
    if (group.columns[0] === id) found.push(group);
  });
  return found;
}

/** Drops the columns that are no longer live. */
export function liveGroups(groups: readonly ColumnGroup[], isLive: IsLive): ColumnGroup[] {
  const live: ColumnGroup[] = [];
  for (const group of groups) {
    if (group.columns.every(isLive)) live.push(group);
    else if (group.columns.some(isLive)) live.push(marginal(group, group.columns.filter(isLive)));
  }
  return live;
}

/** One group that holds every column that the expressions read. */
export function groupOver({ groups, gaps }: Pick<Dataset, "groups" | "gaps">, exprs: readonly Expr[]): ColumnGroup {
  const found: ColumnGroup[] = [];
  for (const { id, type } of referencesOf(...exprs)) {
    const group = groups.get(id) ?? { columns: [id], cells: [{ share: 1, values: [unknownValues(type, gaps)] }] };
    if (!found.includes(group)) found.push(group);
  }
  return crossProduct(found);
}

/** Stands for the value of an expression, beside the real columns, whose ids are positive. */
export const computedId = (index: number): number => -1 - index;

/** `groupOver`, with the value of each expression as a further column, under `ids`. */
export function groupWith(
  data: Pick<Dataset, "groups" | "gaps">,
  written: readonly Expr[],
  origin: Origin,
  ids = written.map((_, index) => computedId(index)),
): ColumnGroup {
  const exprs = mapSame(written, (expr) => withNarrowSalts(expr, data.groups));
  const { columns, cells } = groupOver(data, exprs);
  const places = exprs.map((expr) => (expr.kind === "attribute" ? columns.indexOf(expr.id) : -1));
  if (!places.includes(-1)) {
    const copied = ({ share, values }: Cell): Cell => ({
      share,
      values: values.concat(places.map((at) => values[at] as Values)),
    });
    return { columns: columns.concat(ids), cells: cells.map(copied) };
  }
  const scope = newScope(columns, origin);
  const extended = concatMap(cells, (whole) =>
    jointOutcomes(exprs, whole, scope).map(({ cell, all }) => ({
      share: cell.share,
      values: [...cell.values, ...all],
    })),
  );
  return { columns: [...columns, ...ids], cells: coarsened(extended) };
}

/** Records which values `rows` rows still hold, before a step that repeats those rows. */
export const settledGroup = ({ columns, cells }: ColumnGroup, rows: number): ColumnGroup => ({
  columns,
  cells: cells.map(({ share, values }) => ({ share, values: values.map((it) => settled(it, share * rows)) })),
});

/** The key that makes the expressions unique. */
export function uniqueKeyWithin({ uniqueKeys }: Dataset, exprs: readonly Expr[]): UniqueKey | undefined {
  const ids = exprs.map((expr) => plainColumn(expr)?.id);
  return uniqueKeys.find(({ columns }) => columns.every((id) => ids.includes(id)));
}

export const thinned = (keys: readonly UniqueKey[], share: number): readonly UniqueKey[] =>
  keys.map(({ columns, coverage }) => ({ columns, coverage: coverage * share }));

/** The groups whose columns are not in `group`. */
export const groupsBeside = (data: Dataset, group: ColumnGroup): ColumnGroup[] =>
  groupsOf(data).filter(({ columns }) => !group.columns.includes(columns[0] as number));

export function withLiveColumns(data: Dataset, isLive: IsLive): Dataset {
  const groups = groupsOf(data);
  if (groups.every(({ columns }) => columns.every(isLive))) return data;
  return { ...data, groups: byColumn(liveGroups(groups, isLive)) };
}
