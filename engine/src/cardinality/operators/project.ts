import type { Origin } from "../../base";
import { isPassed, type NamedExpression } from "../../logical";
import { byColumn, computedId, type Dataset, groupWith, type IsLive, withLiveColumns } from "../dataset";
import { type ColumnGroup, marginal } from "../distribution/cells";
import { plainColumn } from "../distribution/conditions";

function projectedGroups(input: Dataset, columns: readonly NamedExpression[], origin: Origin): ColumnGroup[] {
  let { groups } = input;
  const sources = columns.map(({ expr }, index) => {
    if (expr.kind === "attribute") return expr.id;
    const group = groupWith({ groups, gaps: input.gaps }, [expr], origin, [computedId(index)]);
    groups = new Map([...groups, ...byColumn([group])]);
    return computedId(index);
  });
  const outputs = new Map<ColumnGroup, { from: number[]; to: number[] }>();
  for (let index = 0; index < sources.length; index++) {
    const source = sources[index] as number;
    const group = groups.get(source);
    if (!group) continue;
    const ids = outputs.get(group) ?? { from: [], to: [] };
    outputs.set(group, ids);
    ids.from.push(source);
    ids.to.push((columns[index] as NamedExpression).attribute.id);
  }
  return [...outputs].map(([group, { from, to }]) => ({ columns: to, cells: marginal(group, from).cells }));
}

function pruned(input: Dataset, columns: readonly NamedExpression[], isLive: IsLive): Dataset {
  const ids = new Set(columns.map(({ attribute }) => attribute.id));
  const isKept = (id: number): boolean => ids.has(id);
  const uniqueKeys = input.uniqueKeys.filter((key) => key.columns.every(isKept));
  return { ...withLiveColumns(input, (id) => isKept(id) && isLive(id)), uniqueKeys };
}

/** The same rows with other columns. */
export function projected(
  input: Dataset,
  columns: readonly NamedExpression[],
  origin: Origin,
  isLive: IsLive,
): Dataset {
  if (columns.every(isPassed)) return pruned(input, columns, isLive);
  const renamed = new Map<number, number>();
  for (const { attribute, expr } of columns) {
    const plain = plainColumn(expr);
    if (plain && (!renamed.has(plain.id) || isLive(attribute.id))) renamed.set(plain.id, attribute.id);
  }
  const uniqueKeys = input.uniqueKeys
    .filter((key) => key.columns.every((id) => renamed.has(id)))
    .map((key) => ({ ...key, columns: key.columns.map((id) => renamed.get(id) as number) }));
  const carried = <Share>(shares: ReadonlyMap<number, Share>): ReadonlyMap<number, Share> =>
    shares.size === 0
      ? shares
      : new Map([...shares].filter(([id]) => renamed.has(id)).map(([id, share]) => [renamed.get(id) as number, share]));
  const live = input.rows.known ? columns.filter(({ attribute }) => isLive(attribute.id)) : [];
  return {
    ...input,
    groups: byColumn(projectedGroups(input, live, origin)),
    uniqueKeys,
    droppedNulls: carried(input.droppedNulls),
    thinning: carried(input.thinning),
  };
}
