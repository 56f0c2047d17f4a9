import { concatMap, type Missing, type Origin } from "../base";
import { type Expr, mapSame, type Opaque, type Plan, referencesOf } from "../logical";
import { type Cell, coarsened, crossed, type Group, narrowed } from "./distribution/cells";
import { plainColumn } from "./distribution/comparisons";
import { jointOutcomes, newScope } from "./distribution/outcomes";
import { withNarrowSalts } from "./distribution/row-hash";
import { settled, shapeless, type Values } from "./distribution/values";
import { type Rows, unknown } from "./estimate";
import type { Thinning } from "./sizes/width";

/** Columns whose values, together, no two rows share. With none, there is at most one row. */
export interface UniqueKey {
  readonly columns: readonly number[];
  /** The share of its values that filters on other columns have left. */
  readonly coverage: number;
}

/** The rows that really leave an operator. */
export interface Dataset {
  readonly rows: Rows;
  /** By column id, for the columns that something later turns on. */
  readonly groups: ReadonlyMap<number, Group>;
  /** Why a column has no group. */
  readonly gaps: readonly Missing[];
  readonly uniqueKeys: readonly UniqueKey[];
  /** By column id: the rows that Spark's inferred `IS NOT NULL` has dropped, for each one that it kept. */
  readonly droppedNulls: ReadonlyMap<number, number>;
  /** By column id, where a join has made it take less room. */
  readonly thinning: ReadonlyMap<number, Thinning>;
}

/** Whether anything after the operator turns on this column's values. */
export type IsLive = (id: number) => boolean;

const NO_SHARES: ReadonlyMap<number, never> = new Map<number, never>();

export const datasetOf = (rows: Rows, groups: readonly Group[], uniqueKeys: readonly UniqueKey[] = []): Dataset => ({
  rows,
  groups: byColumn(groups),
  gaps: rows.known ? [] : rows.missing,
  uniqueKeys,
  droppedNulls: NO_SHARES,
  thinning: NO_SHARES,
});

export const unknownData = (missing: readonly Missing[], uniqueKeys?: readonly UniqueKey[]): Dataset =>
  datasetOf(unknown(missing), [], uniqueKeys);

export const untoldStep = ({ origin }: Plan, what: string): Missing[] => [{ kind: "code", what, origin }];

/** A DataFrame that comes from outside, or a step that is not modelled. */
export const opaqueGap = ({ children, label, origin }: Opaque): Missing =>
  children.length === 0 ? { kind: "binding", variable: label, origin } : { kind: "code", what: label, origin };

export function byColumn(groups: Iterable<Group>): Map<number, Group> {
  const found = new Map<number, Group>();
  for (const group of groups) for (const id of group.columns) found.set(id, group);
  return found;
}

export function groupsOf({ groups }: Dataset): Group[] {
  const found: Group[] = [];
  groups.forEach((group, id) => {
    if (group.columns[0] === id) found.push(group);
  });
  return found;
}

/** Without the columns that nothing turns on any more. */
export function liveGroups(groups: readonly Group[], isLive: IsLive): Group[] {
  const live: Group[] = [];
  for (const group of groups) {
    if (group.columns.every(isLive)) live.push(group);
    else if (group.columns.some(isLive)) live.push(narrowed(group, group.columns.filter(isLive)));
  }
  return live;
}

/** One group that holds every column that the expressions read. */
export function groupOver({ groups, gaps }: Pick<Dataset, "groups" | "gaps">, exprs: readonly Expr[]): Group {
  const found: Group[] = [];
  for (const { id, type } of referencesOf(...exprs)) {
    const group = groups.get(id) ?? { columns: [id], cells: [{ share: 1, values: [shapeless(type, gaps)] }] };
    if (!found.includes(group)) found.push(group);
  }
  return crossed(found);
}

/** Stands for the value of an expression, beside the real columns, whose ids are positive. */
export const computedId = (index: number): number => -1 - index;

/** `groupOver`, with the value of each expression as a further column, under `ids`. */
export function groupWith(
  data: Pick<Dataset, "groups" | "gaps">,
  written: readonly Expr[],
  origin: Origin,
  ids = written.map((_, index) => computedId(index)),
): Group {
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
export const settledGroup = ({ columns, cells }: Group, rows: number): Group => ({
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

/** The groups that `group` has not taken in. */
export const groupsBeside = (data: Dataset, group: Group): Group[] =>
  groupsOf(data).filter(({ columns }) => !group.columns.includes(columns[0] as number));

export function withLiveColumns(data: Dataset, isLive: IsLive): Dataset {
  const groups = groupsOf(data);
  if (groups.every(({ columns }) => columns.every(isLive))) return data;
  return { ...data, groups: byColumn(liveGroups(groups, isLive)) };
}
