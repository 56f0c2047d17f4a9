// Spells a histogram out value by value, so that a filter can be tried on each as Spark tries it on each partition. That
// works for any function of the column, and for dates that are text, numbers or several columns.
import { lazy, memoize } from "../base";
import { calendarSpan, type DataType, isInteger, type Scalar, STRING } from "../spark";
import { type Bucket, columnStats, type Histogram, portionRows, type TableStats } from "./table-stats";

/** A histogram that spans more values than this is not spelt out. */
const MAX_POINTS = 50_000;
/** In seconds. Timestamps that all lie a multiple of one of these apart are taken to have no values between. */
const STRIDES = [86_400, 3600, 1800, 900, 300, 60];

/** Numbers the values of a histogram's columns, so that neighbours differ by 1. */
export interface Axis {
  /** Those of the values that it was made from. */
  readonly positions: readonly number[];
  /** One for each column. */
  valuesAt(position: number): Scalar[];
  readonly isDated: boolean;
}

type Column = { readonly name: string; readonly type: DataType };

function dateAxis({ name, type }: Column, values: readonly Scalar[]): Axis | undefined {
  // The first and the last may stand for "never". Text has a histogram only as dates, whatever the column is called.
  const middle = values[values.length >> 1];
  const calendar = calendarSpan(type.kind === "string" ? "date" : name, type, middle, middle)?.calendar;
  const positions = values.flatMap((value) => calendar?.positionOf(value) ?? []);
  if (!calendar || calendar.unit === "part" || positions.length < values.length) return undefined;
  const [first = 0] = positions;
  const strides = calendar.unit === "second" ? STRIDES : [];
  const stride = strides.find((seconds) => positions.every((position) => (position - first) % seconds === 0)) ?? 1;
  return {
    positions: positions.map((position) => (position - first) / stride),
    valuesAt: (position) => [calendar.valueAt(first + position * stride)],
    isDated: true,
  };
}

/** A year, a month, and perhaps a day and an hour. */
function partsAxis(columns: readonly Column[], values: readonly Scalar[]): Axis | undefined {
  const parts = values.map((value) => String(value).split("/"));
  if (parts.some(({ length }) => length !== columns.length)) return undefined;
  const dates = parts.map((fields) => fields.map((field) => field.padStart(2, "0")).join("-"));
  const axis = dateAxis({ name: "", type: STRING }, dates);
  const isPadded = columns.map((_, at) => parts.every((fields) => fields[at]?.length !== 1));
  const typed = (field: string, at: number): Scalar =>
    isInteger(columns[at]?.type ?? STRING) ? BigInt(field) : isPadded[at] ? field : String(Number(field));
  return axis && { ...axis, valuesAt: (position) => String(axis.valuesAt(position)).split("-").map(typed) };
}

/** It gives nothing unless the values are whole numbers, or dates in one spelling. */
export function axisOf(columns: readonly Column[], values: readonly Scalar[]): Axis | undefined {
  const [column, another] = columns;
  if (!column || another) return partsAxis(columns, values);
  const positions = values.map((value) => (typeof value === "bigint" ? Number(value) : Number.NaN));
  const whole: Axis = { positions, valuesAt: (position) => [BigInt(position)], isDated: false };
  return dateAxis(column, values) ?? (positions.every(Number.isSafeInteger) ? whole : undefined);
}

/** One value of a histogram, such as a partition. */
export interface Point {
  /** One for each of the histogram's columns. */
  readonly values: readonly Scalar[];
  readonly rows: number;
  readonly files: number | undefined;
  /** The chance that it exists, which is below 1 in a run with gaps. `rows` and `files` allow for it. */
  readonly presence: number;
  /** Set where its rows are the mean of a run. */
  readonly run: Bucket | undefined;
}

/** A histogram as a list of its values, in ascending order. */
export interface Series {
  readonly points: readonly Point[];
  readonly isDated: boolean;
}

export const rowsIn = (parts: readonly { readonly rows: number }[]): number =>
  parts.reduce((sofar, { rows }) => sofar + rows, 0);

/** The table's rows that a histogram describes: those that are neither NULL nor hot in its columns. */
export function describedRows(table: TableStats, { columns, buckets }: Histogram): number {
  const all = table.rows ?? rowsIn(buckets);
  const stats = columns.map((name) => columnStats(table, name));
  const nulls = Math.max(...stats.map((column) => (column?.nulls ? portionRows(column.nulls, all) : 0)));
  const hot = stats.length === 1 ? (stats[0]?.hot ?? []) : [];
  return Math.max(0, all - nulls - hot.reduce((sofar, { portion }) => sofar + portionRows(portion, all), 0));
}

function spellOut(table: TableStats, histogram: Histogram): Series | undefined {
  const { buckets } = histogram;
  const stats = histogram.columns.map((name) => columnStats(table, name));
  const columns = histogram.columns.map((name, at) => ({ name, type: stats[at]?.type ?? STRING }));
  // A range of numbers or timestamps may hold any values, unless it counts them.
  const isCounted = buckets.every(({ from, to, distinct }) => from === to || distinct !== undefined);
  if (!isCounted && columns.length === 1 && !/^(date|string)$/.test(columns[0]?.type.kind ?? "")) return undefined;
  const axis = axisOf(
    columns,
    buckets.flatMap(({ from, to }) => [from, to]),
  );
  if (!axis) return undefined;
  const startOf = (at: number): number => axis.positions[2 * at] as number;
  const widths = buckets.map((_, at) => (axis.positions[2 * at + 1] as number) - startOf(at) + 1);
  if (widths.reduce((a, b) => a + b, 0) > MAX_POINTS) return undefined;

  const hot = new Set<unknown>(stats.length === 1 ? stats[0]?.hot?.map(({ value }) => value) : []);
  const scale = describedRows(table, histogram) / rowsIn(buckets);
  const points = buckets.flatMap((bucket, at) => {
    const { from, to, distinct = Infinity, rows, files } = bucket;
    const all = Array.from({ length: widths[at] as number }, (_, step) => axis.valuesAt(startOf(at) + step));
    const listed = rows * scale > 0 ? all.filter(([value]) => !hot.has(value)) : [];
    return listed.map(
      (values): Point => ({
        values,
        rows: (rows * scale) / listed.length,
        files: files && files / listed.length,
        presence: Math.min(1, distinct / listed.length),
        run: from === to ? undefined : bucket,
      }),
    );
  });
  return points.length > 0 ? { points, isDated: axis.isDated } : undefined;
}

const seriesByHistogram = memoize(
  (table: TableStats) => new Map(table.histograms?.map((each) => [each, lazy(() => spellOut(table, each))])),
);

/** It gives nothing where the values are too many to list, or may lie anywhere within their buckets. */
export const seriesOf = (table: TableStats, histogram: Histogram): Series | undefined =>
  seriesByHistogram(table).get(histogram)?.();

/** A filter that names a few values of a run with gaps more likely names one that exists than a gap. */
function withOnePresent(stretch: readonly Point[]): readonly Point[] {
  const present = stretch.reduce((sofar, { presence }) => sofar + presence, 0);
  if (present >= 1) return stretch;
  return stretch.map((point) => ({
    ...point,
    rows: point.rows / present,
    files: point.files && point.files / present,
    presence: point.presence / present,
  }));
}

export interface KeptPoints {
  readonly points: readonly Point[];
  /** The rows of the runs that are kept only in part, which rest on those runs' means. */
  readonly estimatedRows: number;
}

/** It gives nothing if the test cannot tell for one of the points. */
export function keptPoints(
  points: readonly Point[],
  test: (values: readonly Scalar[]) => Scalar | undefined,
): KeptPoints | undefined {
  const stretches: Point[][] = [];
  const cutRuns = new Set<Bucket | undefined>();
  let stretch: Point[] | undefined;
  for (const point of points) {
    const holds = test(point.values);
    if (holds === undefined) return undefined;
    if (!holds) {
      cutRuns.add(point.run);
      stretch = undefined;
    } else if (stretch) stretch.push(point);
    else {
      stretch = [point];
      stretches.push(stretch);
    }
  }
  const named = stretches.flatMap(withOnePresent);
  const kept = rowsIn(named) <= rowsIn(points) ? named : stretches.flat();
  return { points: kept, estimatedRows: rowsIn(kept.filter(({ run }) => run && cutRuns.has(run))) };
}
