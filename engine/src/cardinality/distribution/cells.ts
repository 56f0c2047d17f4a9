import { concatMap } from "../../base";
import { UNKNOWN } from "../../spark";
import { total } from "../estimate";
import { isMany, isNull, type Many, many, mergedValues, type Values } from "./values";

/** A share of the rows, with what each column of its group holds there. Within a cell the columns are independent. */
export interface Cell {
  readonly share: number;
  readonly values: readonly Values[];
}

/** Columns whose values depend on each other, by id. Columns of different groups are independent. */
export interface Group {
  readonly columns: readonly number[];
  /** Their shares add up to 1, or there are none because no row is left. */
  readonly cells: readonly Cell[];
}

/** Past this many cells in a group, the smallest are taken as even. */
export const MAX_CELLS = 1024;
/** Even values whose counts differ by more than this stay in cells of their own. */
const ALIKE = 8;

const NO_COLUMNS: Group = { columns: [], cells: [{ share: 1, values: [] }] };

export const shareOf = (cells: readonly Cell[]): number => total(cells, (cell) => cell.share);

export function normalised(cells: readonly Cell[]): Cell[] {
  const whole = shareOf(cells);
  return cells.filter(({ share }) => share > 0).map(({ share, values }) => ({ share: share / whole, values }));
}

/** The same for cells that hold the same single values in the same columns. */
export const shapeOf = (values: readonly Values[]): string =>
  values.map((it) => (isMany(it) ? "*" : it.id)).join("\u0000");

function areAlike(a: Values, b: Values): boolean {
  if (a === b || !isMany(a) || !isMany(b) || a.count === undefined || b.count === undefined) return true;
  return a.count <= b.count * ALIKE && b.count <= a.count * ALIKE;
}

/** Joins the cells that hold about the same values. */
export function merged(cells: readonly Cell[]): readonly Cell[] {
  if (cells.length < 2) return cells;
  const byShape = new Map<string, Cell[]>();
  for (const cell of cells) {
    const shape = shapeOf(cell.values);
    const others = byShape.get(shape) ?? [];
    byShape.set(shape, others);
    const index = others.findIndex(({ values }) => values.every((it, at) => areAlike(it, cell.values[at] as Values)));
    const other = others[index];
    if (!other) others.push(cell);
    else {
      const values = other.values.map((it, at) => (isMany(it) ? mergedValues(it, cell.values[at] as Many) : it));
      others[index] = { share: other.share + cell.share, values };
    }
  }
  return [...byShape.values()].flat();
}

function blurred(column: readonly Values[]): Values {
  const present = column.filter((values) => !isNull(values));
  const singles = new Set(concatMap(present, (values) => (isMany(values) ? [] : values.id)));
  const several = [...new Set(present.filter(isMany))];
  if (several.length === 0)
    return singles.size > 1 ? many(UNKNOWN, singles.size) : (present[0] ?? (column[0] as Values));
  const even = several.reduce(mergedValues);
  const count = even.count === undefined ? undefined : even.count + singles.size;
  return singles.size === 0 ? even : { ...even, count, span: undefined, listing: undefined };
}

/** Keeps the largest cells, and takes the others as one even cell. */
export function coarsened(cells: readonly Cell[], most = MAX_CELLS): readonly Cell[] {
  if (cells.length <= most) return cells;
  const sorted = cells.toSorted((a, b) => b.share - a.share);
  const rest = sorted.splice(most - 1);
  const values = (rest[0] as Cell).values.map((_, at) => blurred(rest.map((cell) => cell.values[at] as Values)));
  return [...sorted, { share: shareOf(rest), values }];
}

/** Independent groups as one. */
export function crossed(groups: readonly Group[]): Group {
  if (groups.length < 2) return groups[0] ?? NO_COLUMNS;
  return groups.reduce((a, b) => {
    const room = (other: Group): number => Math.floor(MAX_CELLS / Math.min(other.cells.length, Math.sqrt(MAX_CELLS)));
    const right = coarsened(b.cells, room(a));
    const cells = coarsened(a.cells, room(b)).flatMap((x) =>
      right.map((y) => ({ share: x.share * y.share, values: [...x.values, ...y.values] })),
    );
    return { columns: [...a.columns, ...b.columns], cells };
  });
}

/** The group with only these columns, in this order. */
export function narrowed(group: Group, columns: readonly number[]): Group {
  if (columns.length === group.columns.length && columns.every((id, at) => id === group.columns[at])) return group;
  const places = columns.map((id) => group.columns.indexOf(id));
  const cells = group.cells.map(({ share, values }) => ({ share, values: places.map((at) => values[at] as Values) }));
  return { columns, cells: merged(cells) };
}
