/**
 * The model of a key's distribution. It is an end-biased histogram: each hot value has a cell of its own, and so has
 * NULL, and all other values share one cell in which they are equally frequent. So the cost follows the number of hot
 * values, never that of rows. Columns start out independent, each in a `ColumnGroup` of its own. An expression that
 * reads several multiplies their cells into one group, and its result becomes another column there. That is how a salt
 * that is drawn only for hot keys stays tied to those keys.
 *
 * Take 1,000,000 rows whose `k` has 1,001 distinct values, is 7 in 40% of the rows and NULL in 10%:
 *
 *   share  k                        rows for each value
 *   0.4    7                        400,000
 *   0.1    NULL                     100,000
 *   0.5    1,000 uniform values         500
 *
 * - A filter splits cells and drops parts: `k <> 7` keeps only the last cell, or 500,000 rows.
 * - A join pairs the cells whose keys can be equal. Joined to itself, the table gives 400,000² rows for the hot key and
 *   1,000 × 500² for the others, or 160,250,000,000 in all.
 * - Grouping counts the values in each cell: `GROUP BY k` gives 1 + 1 + 1,000 rows.
 * - The salt `floor(rand() * 8)` is a group with one cell of 8 uniform values. In the key `(k, salt)` the hot cell then
 *   stands for 8 keys of 50,000 rows each.
 */

import { concatMap } from "../../base";
import { UNKNOWN } from "../../spark";
import { total } from "../estimate";
import { independentOf } from "./functions";
import type { FineRows } from "./histograms";
import { byFrequency, hasLongTail } from "./long-tail";
import { distinctIn, isNull, isUniform, mergedValues, type UniformValues, uniformValues, type Values } from "./values";

/** A share of the rows, with what each column of its group holds there. Within a cell the columns are independent. */
export interface Cell {
  readonly share: number;
  readonly values: readonly Values[];
}

/** Columns whose values depend on each other, by id. Columns of different groups are independent. */
export interface ColumnGroup {
  readonly columns: readonly number[];
  /** Their shares add up to 1, or there are none because no row is left. */
  readonly cells: readonly Cell[];
  /** Set while the columns are as a table's histogram describes them, but for filters. */
  readonly fine?: FineRows;
}

/** Past this many cells in a group, the smallest are pooled as uniform. */
export const MAX_CELLS = 1024;
/** Uniform values whose counts differ by more than this factor stay in cells of their own. */
const MAX_COUNT_RATIO = 8;

const NO_COLUMNS: ColumnGroup = { columns: [], cells: [{ share: 1, values: [] }] };

export const shareOf = (cells: readonly Cell[]): number => total(cells, (cell) => cell.share);

export function normalised(cells: readonly Cell[]): Cell[] {
  const whole = shareOf(cells);
  return cells.filter(({ share }) => share > 0).map(({ share, values }) => ({ share: share / whole, values }));
}

/** It is equal for cells that hold the same single values in the same columns. */
export const fingerprintOf = (values: readonly Values[]): string =>
  values.map((it) => (isUniform(it) ? "*" : it.id)).join("\u0000");

function areAlike(a: Values, b: Values): boolean {
  if (a === b || !isUniform(a) || !isUniform(b) || a.count === undefined || b.count === undefined) return true;
  return a.count <= b.count * MAX_COUNT_RATIO && b.count <= a.count * MAX_COUNT_RATIO;
}

/** Joins the cells that hold about the same values. */
export function merged(cells: readonly Cell[]): readonly Cell[] {
  if (cells.length < 2) return cells;
  const byShape = new Map<string, Cell[]>();
  for (const cell of cells) {
    const shape = fingerprintOf(cell.values);
    const others = byShape.get(shape) ?? [];
    byShape.set(shape, others);
    const index = others.findIndex(({ values }) => values.every((it, at) => areAlike(it, cell.values[at] as Values)));
    const other = others[index];
    if (!other) others.push(cell);
    else {
      const values = other.values.map((it, at) => {
        const own = cell.values[at] as Values;
        return isUniform(it) ? mergedValues(it, own as UniformValues) : it.guess ? it : own;
      });
      others[index] = { share: other.share + cell.share, values };
    }
  }
  return [...byShape.values()].flat();
}

function pooled(column: readonly Values[]): Values {
  const present = column.filter((values) => !isNull(values));
  const singles = new Set(concatMap(present, (values) => (isUniform(values) ? [] : values.id)));
  const several = [...new Set(present.filter(isUniform))];
  if (several.length === 0)
    return singles.size > 1 ? uniformValues(UNKNOWN, singles.size) : (present[0] ?? (column[0] as Values));
  const uniform = several.reduce(mergedValues);
  const count = uniform.count === undefined ? undefined : uniform.count + singles.size;
  return singles.size === 0
    ? uniform
    : { ...uniform, count, interval: undefined, span: undefined, enumeration: undefined };
}

/** Keeps the largest cells, and pools the others into one uniform cell. */
export function coarsened(cells: readonly Cell[], most = MAX_CELLS): readonly Cell[] {
  if (cells.length <= most) return cells;
  const sorted = cells.toSorted((a, b) => b.share - a.share);
  const rest = sorted.splice(most - 1);
  const values = (rest[0] as Cell).values.map((_, at) => pooled(rest.map((cell) => cell.values[at] as Values)));
  return [...sorted, { share: shareOf(rest), values }];
}

/** The joint distribution of independent groups. */
export function crossProduct(groups: readonly ColumnGroup[]): ColumnGroup {
  if (groups.length < 2) return groups[0] ?? NO_COLUMNS;
  return groups.reduce((a, b) => {
    const room = (other: ColumnGroup): number =>
      Math.floor(MAX_CELLS / Math.min(other.cells.length, Math.sqrt(MAX_CELLS)));
    const right = coarsened(b.cells, room(a));
    const cells = coarsened(a.cells, room(b)).flatMap((x) =>
      right.map((y) => ({ share: x.share * y.share, values: [...x.values, ...y.values] })),
    );
    return { columns: [...a.columns, ...b.columns], cells };
  });
}

/** The marginal distribution of these columns, in this order. */
export function marginal(group: ColumnGroup, columns: readonly number[]): ColumnGroup {
  if (columns.length === group.columns.length && columns.every((id, at) => id === group.columns[at])) return group;
  const places = columns.map((id) => group.columns.indexOf(id));
  const cells = group.cells.map(({ share, values }) => ({ share, values: places.map((at) => values[at] as Values) }));
  return { columns, cells: merged(cells) };
}

/** The expected number of distinct values in `draws` random draws from `count`. */
export const distinctAmong = (count: number, draws: number): number =>
  count === 0 ? 0 : -count * Math.expm1(-draws / count);

/** Leaves out the columns that a key among them decides. */
function undecided(parts: readonly UniformValues[]): readonly UniformValues[] {
  const keys = parts.filter(({ decides }) => decides?.length);
  const isDecided = ({ sources }: UniformValues): boolean =>
    keys.some(({ decides }) => sources.every((source) => decides?.includes(source)));
  const left = keys.length > 0 ? parts.filter((part) => !isDecided(part)) : parts;
  return left.length > 0 ? left : parts;
}

/** The distinct combinations of the values in `rows` rows, if every column's values are counted. */
export function distinctCombinations(values: readonly Values[], rows: number): number | undefined {
  if (!values.some(hasLongTail)) return evenCombinations(values, rows);
  const counts = byFrequency(values, rows).map((part) => evenCombinations(part.values, part.rows));
  return counts.includes(undefined) ? undefined : total(counts, (count) => count as number);
}

function evenCombinations(values: readonly Values[], rows: number): number | undefined {
  const parts = independentOf(undecided(values.filter(isUniform)));
  if (parts.some(({ count }) => count === undefined)) return undefined;
  const copies = parts.reduce((sofar, part) => sofar * (part.copies ? (part.count as number) : 1), 1);
  const counts = parts.filter((part) => !part.copies).map((part) => distinctIn(part, rows / copies) as number);
  const possible = counts.reduce((a, b) => Math.min(a * b, Number.MAX_VALUE), 1);
  const drawn = counts.length < 2 ? possible : Math.max(...counts, distinctAmong(possible, rows / copies));
  return Math.min(rows, drawn * copies);
}
