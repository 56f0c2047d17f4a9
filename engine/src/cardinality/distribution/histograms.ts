/**
 * A column with a histogram is described twice. Filters read its fine rows: each partition, or each bucket. Joins and
 * steps read the usual few cells, which sum up what the filters have left. So 2,000 partitions cost a join nothing.
 */

import { concatMap } from "../../base";
import { type Point, rowsIn, type Series } from "../../catalog";
import { calendarSpan, type DataType, isDatetime, type Scalar } from "../../spark";
import { total } from "../estimate";
import { type Cell, type ColumnGroup, coarsened, crossProduct, merged, normalised } from "./cells";
import {
  FEW_VALUES,
  intervalOf,
  isUniform,
  mergedValues,
  singleValue,
  type UniformValues,
  uniformValues,
} from "./values";

/** Among many values, one keeps a cell of its own if it has this many times the mean's rows. */
const STANDS_OUT = 1.5;

export interface FineColumn {
  readonly name: string;
  readonly type: DataType;
  /** Its index in a point's values. */
  readonly place: number;
  readonly source: symbol;
}

/** The rows of a group, as the table's statistics count them. */
export interface FineRows {
  readonly table: string;
  /** One for each of the group's columns. */
  readonly columns: readonly FineColumn[];
  /** The whole table's, where the histogram can be spelt out. */
  readonly series: Series | undefined;
  /** Those of the series that are left. */
  readonly points: readonly Point[];
  /** The NULLs, the hot values, and the buckets that are not spelt out. Their shares are numbers of rows. */
  readonly others: readonly Cell[];
}

interface Counted {
  readonly value: Scalar;
  rows: number;
  presence: number;
}

function countedValues(points: readonly Point[], place: number): Counted[] {
  const byValue = new Map<Scalar, Counted>();
  for (const { values, rows, presence } of points) {
    const value = values[place] as Scalar;
    const counted = byValue.get(value) ?? { value, rows: 0, presence: 0 };
    byValue.set(value, counted);
    counted.rows += rows;
    counted.presence = Math.min(1, counted.presence + presence);
  }
  return [...byValue.values()];
}

/** The cells of one column. Their shares are numbers of rows. */
function columnCells(points: readonly Point[], { name, type, place, source }: FineColumn): Cell[] {
  const all = countedValues(points, place);
  const count = Math.max(1, Math.round(total(all, ({ presence }) => presence)));
  const least = all.length <= FEW_VALUES ? 0 : (STANDS_OUT * rowsIn(all)) / count;
  const named = all
    .filter(({ rows, presence }) => presence > 0.999 && rows >= least)
    .sort((a, b) => b.rows - a.rows)
    .slice(0, FEW_VALUES);
  const cells: Cell[] = named.map(({ value, rows }) => ({ share: rows, values: [singleValue(value, count)] }));
  const excluded = new Set(named.map(({ value }) => value));
  const rest = all.filter(({ value }) => !excluded.has(value));
  if (rest.length === 0) return cells;
  const values = rest.map(({ value }) => value);
  // The parts of a date do not come in order.
  const ordered = place === 0 ? values : values.toSorted((a, b) => Number(a) - Number(b));
  const [first, last] = [ordered[0], ordered.at(-1)];
  const others = Math.max(1, count - named.length);
  const even = uniformValues(type, others, {
    rowsPerValue: Math.max(1, rowsIn(rest) / others),
    interval: intervalOf([first, last], type),
    span: isDatetime(type) ? undefined : calendarSpan(name, type, first, last),
    enumeration: { length: values.length, values: () => values },
    excluded,
    sources: [source],
  });
  return [...cells, { share: rowsIn(rest), values: [even] }];
}

function pointCells({ points, columns }: FineRows): readonly Cell[] {
  const [only, another] = columns;
  if (points.length === 0) return [];
  if (only && !another) return columnCells(points, only);
  const counts = columns.map(({ place }) => countedValues(points, place).length);
  if (points.length <= FEW_VALUES)
    return points.map(({ rows, values }) => ({
      share: rows,
      values: columns.map(({ place }, at) => singleValue(values[place] as Scalar, counts[at])),
    }));
  const groups = columns.map((column, at) => ({ columns: [at], cells: normalised(columnCells(points, column)) }));
  const rows = rowsIn(points);
  return crossProduct(groups).cells.map(({ share, values }) => ({ share: share * rows, values }));
}

/** The buckets of a histogram become one even cell. */
function pooledBuckets(cells: readonly Cell[]): readonly Cell[] {
  const buckets = cells.filter(({ values }) => values.length === 1 && values.every(isUniform));
  if (buckets.length < 2) return cells;
  const values = concatMap(buckets, (cell) => cell.values as UniformValues[]).reduce(mergedValues);
  const pooled = { share: total(buckets, ({ share }) => share), values: [values] };
  return [...cells.filter((cell) => !buckets.includes(cell)), pooled];
}

/** The group with a cell for each line of its histogram, for a condition that reads other columns too. */
export function refinedGroup({ columns, cells, fine }: ColumnGroup): ColumnGroup {
  if (!fine || columns.length > 1) return { columns, cells };
  const lines = new Map<object, Point[]>();
  for (const point of fine.points) {
    const line = lines.get(point.run ?? point) ?? [];
    lines.set(point.run ?? point, line);
    line.push(point);
  }
  const counted = concatMap([...lines.values()], (points) => pointCells({ ...fine, points }));
  return { columns, cells: coarsened(normalised([...fine.others, ...counted])) };
}

export const groupOfFineRows = (ids: readonly number[], fine: FineRows): ColumnGroup => ({
  columns: ids,
  cells: coarsened(merged(normalised([...pooledBuckets(fine.others), ...pointCells(fine)]))),
  fine,
});
