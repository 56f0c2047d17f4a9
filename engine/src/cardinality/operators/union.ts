import { concatMap } from "../../base";
import type { Attribute } from "../../logical";
import { type Dataset, datasetOf, groupOver, type IsLive } from "../dataset";
import { type ColumnGroup, coarsened, marginal, merged, normalised } from "../distribution/cells";
import { gathered, type KnownEstimate, sum, total } from "../estimate";

/** The branch that a row comes from ties its columns together. They share a group while that stays this small. */
const MAX_TIED_CELLS = 256;

export interface Branch {
  readonly data: Dataset;
  readonly columns: readonly Attribute[];
}

const rowsOf = ({ data }: Branch): number => (data.rows as KnownEstimate).likely;
const columnsAt = ({ columns }: Branch, places: readonly number[]): Attribute[] =>
  places.map((at) => columns[at] as Attribute);

function cellsAt(branch: Branch, places: readonly number[]): number {
  const groups = new Set(columnsAt(branch, places).map(({ id }) => branch.data.groups.get(id)));
  return [...groups].reduce((count, group) => count * (group?.cells.length ?? 1), 1);
}

export function unionOf(branches: readonly Branch[], columns: readonly Attribute[], isLive: IsLive): Dataset {
  const rows = branches.map(({ data }) => data.rows).reduce(sum);
  if (!rows.known) return datasetOf(rows, []);
  const filled = branches.filter((branch) => rowsOf(branch) > 0);

  const tied: number[][] = [];
  for (const [at, { id }] of columns.entries()) {
    if (!isLive(id)) continue;
    const last = tied.at(-1);
    if (last && filled.every((branch) => cellsAt(branch, [...last, at]) <= MAX_TIED_CELLS)) last.push(at);
    else tied.push([at]);
  }
  const groups = tied.map((places): ColumnGroup => {
    const cells = concatMap(filled, (branch) => {
      const own = columnsAt(branch, places);
      const group = marginal(
        groupOver(branch.data, own),
        own.map(({ id }) => id),
      );
      return group.cells.map(({ share, values }) => ({ share: share * (rowsOf(branch) / rows.likely), values }));
    });
    return { columns: places.map((at) => (columns[at] as Attribute).id), cells: coarsened(merged(normalised(cells))) };
  });

  const droppedNulls = new Map<number, number>();
  for (const at of tied.flat()) {
    const dropped = total(filled, (it) => rowsOf(it) * (it.data.droppedNulls.get(it.columns[at]?.id ?? 0) ?? 0));
    if (dropped > 0) droppedNulls.set((columns[at] as Attribute).id, dropped / rows.likely);
  }
  return { ...datasetOf(rows, groups), gaps: gathered(...branches.map(({ data }) => data.gaps)), droppedNulls };
}
