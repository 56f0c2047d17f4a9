/**
 * What one column holds within a cell (see `cells.ts`): either a single value, or a set of equally frequent ones. A
 * uniform set is described by its size and its interval, so its cost does not grow with the data.
 */

import { type Assumption, concatMap, type Missing } from "../../base";
import {
  type CalendarSpan,
  castScalar,
  type DataType,
  DOUBLE,
  dateText,
  isDatetime,
  isHashedText,
  isInteger,
  isNumeric,
  type KnownValue,
  MICROS_PER_DAY,
  microsOf,
  type Scalar,
  sameValue,
  timestampText,
} from "../../spark";
import { gathered } from "../estimate";
import { holdsByHash } from "./hashed-values";

/** Some rows have been given values that they are only likely to have. */
export interface Guess {
  /** Their share of the rows, which is the most that any value's share can be out by. */
  readonly share: number;
  /** The share of the hottest key among them. */
  readonly largest: number;
  readonly assumption: Assumption;
}

/** The share of some rows that matches a `TextPattern`, by its hash. */
export type PatternShares = ReadonlyMap<number, number>;

/** One value, which may be NULL. */
export interface SingleValue {
  readonly kind: "single";
  /** Absent for a value that is not known, such as a parameter or a hot value of which only the share is declared. */
  readonly value: KnownValue | undefined;
  /** The same for equal values, except where only one of them is hashed. */
  readonly id: string;
  /** The number of distinct values in its column. */
  readonly columnCount?: number;
  readonly guess?: Guess;
  /** It is computed from text that the statistics give only by its hash, so nothing tells what it equals. */
  readonly hidden?: boolean;
  /** A run has shown its rows, and how well they compress. */
  readonly observed?: boolean;
  readonly patterns?: PatternShares;
}

/** An interval on the number line. Dates count in days, and timestamps in microseconds. */
export interface Interval {
  readonly min: number;
  readonly max: number;
  readonly whole: boolean;
}

/** Values that can be listed, which is done only on demand. They may repeat. */
export interface Enumeration {
  readonly length: number;
  /** It gives nothing if one of them cannot be computed. */
  values(): readonly Scalar[] | undefined;
}

/** Where the values that are not hot start. */
export interface LongTail {
  /** The number of hot values above them. */
  readonly rank: number;
  /** The rows of the last of those, as a multiple of the mean beneath it. */
  readonly height: number;
  /** One row, as such a multiple. */
  readonly floor: number;
}

/** Values that are equally frequent, none of them NULL. */
export interface UniformValues {
  readonly kind: "uniform";
  readonly type: DataType;
  /** The size of the domain. Filters on other columns do not lower it, though they may leave some values with no row. */
  readonly count: number | undefined;
  /** The share of the domain that had rows when it was last counted. Each of those values then had `rowsPerValue` rows. */
  readonly heldShare: number;
  readonly rowsPerValue: number;
  /** Set where several cells each hold their own slice of the values: the `heldShare` of them all. */
  readonly slicedFrom?: number;
  /** Set where they are not really even. */
  readonly tail?: LongTail;
  readonly interval?: Interval;
  /** Where they are dates held as text or as integers: the stretch of the calendar that they lie in. */
  readonly span?: CalendarSpan;
  readonly enumeration?: Enumeration;
  readonly patterns?: PatternShares;
  /** Values that are not among them, such as the column's hot ones. */
  readonly excluded: ReadonlySet<KnownValue>;
  /** The source columns and random draws that it is a function of. */
  readonly sources: readonly symbol[];
  /** The source columns that are a function of it, as a dimension's are of its key. */
  readonly decides?: readonly symbol[];
  /** Each row is repeated once for each value. */
  readonly copies?: boolean;
  /** Drawn at random for each row, and so independent of every other column. */
  readonly drawn?: boolean;
  /** Nothing is known of their distribution, so they may hide a hot value. */
  readonly unknownShape?: boolean;
  /** Why their shape or their count is unknown. */
  readonly missing: readonly Missing[];
  /** Set where the column does not state its NULLs, which are then taken to be none. */
  readonly nullsMissing?: Missing;
  /** Set where they are few, and taken as even only because their rows were not counted. */
  readonly uncounted?: Missing;
  readonly assumptions: readonly Assumption[];
}

/** What one column holds in some of the rows. */
export type Values = SingleValue | UniformValues;

/** Stands for the count of values that hardly ever repeat, such as those of `rand()`. */
export const UNBOUNDED_COUNT = 2 ** 53;

/** The measuring cell counts each value of a column that has no more than this. */
export const FEW_VALUES = 25;

export const NO_VALUES: ReadonlySet<Scalar> = new Set();

export const singleValue = (value: KnownValue, columnCount?: number): SingleValue => ({
  kind: "single",
  value,
  id: value === null ? "null" : isHashedText(value) ? `#${value.hash}` : `=${value}`,
  columnCount,
});

export const unknownValue = (label: string, columnCount?: number): SingleValue => ({
  kind: "single",
  value: undefined,
  id: `?${label}`,
  columnCount,
});

export const NULL = singleValue(null);

export const isNull = (values: Values): boolean => values.kind === "single" && values.value === null;
/** The value where it is spelt out. */
export const scalarOf = (value: KnownValue | undefined): Scalar | undefined =>
  isHashedText(value) ? undefined : value;
export const isUniform = (values: Values): values is UniformValues => values.kind === "uniform";

/** Every field is there from the start, as V8 is slow to add one to a copy. */
export const uniformValues = (
  type: DataType,
  count: number | undefined,
  details: Partial<UniformValues> = {},
): UniformValues => ({
  kind: "uniform",
  type,
  count,
  heldShare: details.heldShare ?? 1,
  rowsPerValue: details.rowsPerValue ?? 1,
  slicedFrom: details.slicedFrom,
  tail: details.tail,
  interval: details.interval,
  span: details.span,
  enumeration: details.enumeration,
  patterns: details.patterns,
  excluded: details.excluded ?? NO_VALUES,
  sources: details.sources ?? [Symbol()],
  decides: details.decides,
  copies: details.copies,
  drawn: details.drawn,
  unknownShape: details.unknownShape,
  missing: details.missing ?? [],
  nullsMissing: details.nullsMissing,
  uncounted: details.uncounted,
  assumptions: details.assumptions ?? [],
});

function mergedPatterns(a: UniformValues, b: UniformValues): PatternShares | undefined {
  if (a.patterns === b.patterns || !a.patterns) return a.patterns;
  const weight = a.count && b.count ? a.count / (a.count + b.count) : 0.5;
  return new Map(
    concatMap([...a.patterns], ([hash, own]) => {
      const other = b.patterns?.get(hash);
      return other === undefined ? [] : [[hash, other + weight * (own - other)] as const];
    }),
  );
}

export const unknownValues = (type: DataType, missing: readonly Missing[]): UniformValues =>
  uniformValues(type, undefined, { unknownShape: true, missing, nullsMissing: missing[0] });

export const widthOf = ({ min, max, whole }: Interval): number => Math.max(0, max - min + Number(whole));

export const intersection = (a: Interval, b: Interval): Interval => ({
  min: Math.max(a.min, b.min),
  max: Math.min(a.max, b.max),
  whole: a.whole && b.whole,
});

/** The share of `interval` that lies in `other`. */
export function shareWithin(interval: Interval, other: Interval): number {
  const common = { ...intersection(interval, other), whole: interval.whole };
  if (common.min > common.max) return 0;
  return widthOf(interval) === 0 ? 1 : widthOf(common) / widthOf(interval);
}

/** The distinct values in `rows` rows. If a share p of the rows is left, a value with m rows survives with chance 1 − (1 − p)^m. */
export function distinctIn({ count, heldShare, rowsPerValue }: UniformValues, rows: number): number | undefined {
  if (count === undefined) return undefined;
  const kept = rows / (count * heldShare * rowsPerValue);
  return Math.min(rows, count * heldShare * (kept < 1 ? -Math.expm1(rowsPerValue * Math.log1p(-kept)) : 1));
}

/** Records which values `rows` rows still hold, before a step that repeats those rows. */
export function settled(values: Values, rows: number): Values {
  if (!isUniform(values) || !values.count || rows === 0) return values;
  const heldShare = (distinctIn(values, rows) as number) / values.count;
  return heldShare < values.heldShare * 0.999 ? { ...values, heldShare, rowsPerValue: 1 } : values;
}

/** The values of two sets of rows together. Where their intervals overlap, the smaller set is taken to lie in the larger. */
export function mergedValues(a: UniformValues, b: UniformValues): UniformValues {
  if (a === b) return a;
  const larger = (a.count ?? Infinity) >= (b.count ?? Infinity) ? a : b;
  const interval = a.interval &&
    b.interval && {
      min: Math.min(a.interval.min, b.interval.min),
      max: Math.max(a.interval.max, b.interval.max),
      whole: a.interval.whole,
    };
  const within = (x: UniformValues, y: UniformValues): number =>
    (x.count ?? 0) * (x.interval && y.interval ? shareWithin(x.interval, y.interval) : 1);
  const shared = Math.min(within(a, b), within(b, a));
  const count = a.count === undefined || b.count === undefined ? undefined : a.count + b.count - shared;
  return {
    ...larger,
    count,
    heldShare:
      a.slicedFrom && b.slicedFrom
        ? Math.min(larger.slicedFrom as number, a.heldShare + b.heldShare)
        : larger.heldShare,
    interval,
    span: a.span &&
      b.span && { ...a.span, first: Math.min(a.span.first, b.span.first), last: Math.max(a.span.last, b.span.last) },
    enumeration: count === larger.count ? larger.enumeration : undefined,
    patterns: mergedPatterns(a, b),
    excluded: a.excluded === b.excluded ? a.excluded : new Set([...a.excluded].filter((it) => b.excluded.has(it))),
    unknownShape: a.unknownShape || b.unknownShape,
    missing: gathered(a.missing, b.missing),
    nullsMissing: a.nullsMissing ?? b.nullsMissing,
    assumptions: gathered(a.assumptions, b.assumptions),
  };
}

/** Values that fill this share of their interval are enumerated as the whole interval. */
const DENSE = 0.9;

/** Where a number, date or timestamp lies. */
export function positionOf(value: Scalar | undefined, type: DataType): number | undefined {
  if (value === null || value === undefined) return undefined;
  if (!isDatetime(type)) return isNumeric(type) && Number.isFinite(Number(value)) ? Number(value) : undefined;
  const micros = microsOf(String(value));
  return micros === undefined ? undefined : Number(type.kind === "date" ? micros / MICROS_PER_DAY : micros);
}

export function valueAt(position: number, type: DataType): Scalar | undefined {
  if (isInteger(type)) return BigInt(Math.round(position));
  if (type.kind === "date") return dateText(BigInt(Math.round(position)) * MICROS_PER_DAY);
  return isDatetime(type) ? timestampText(BigInt(Math.round(position))) : castScalar(position, DOUBLE, type);
}

export function intervalOf(values: readonly (Scalar | undefined)[], type: DataType): Interval | undefined {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    const position = positionOf(value, type);
    if (position === undefined) return undefined;
    [min, max] = [Math.min(min, position), Math.max(max, position)];
  }
  return min <= max ? { min, max, whole: isInteger(type) || type.kind === "date" } : undefined;
}

export function lazyEnumeration(
  length: number,
  compute: () => readonly (Scalar | undefined)[] | undefined,
): Enumeration {
  let computed: { values: readonly Scalar[] | undefined } | undefined;
  const known = (values: ReturnType<typeof compute>): readonly Scalar[] | undefined =>
    values?.includes(undefined) ? undefined : (values as readonly Scalar[] | undefined);
  return {
    length,
    values() {
      computed ??= { values: known(compute()) };
      return computed.values;
    },
  };
}

/** Exactly these values. */
export const listed = (values: readonly Scalar[], type: DataType, details?: Partial<UniformValues>): UniformValues => ({
  ...uniformValues(type, new Set(values).size, details),
  interval: intervalOf(values, type),
  enumeration: { length: values.length, values: () => values },
});

/** Their own enumeration, or else that of an interval which they nearly fill. */
export function enumerationOf({
  enumeration,
  interval,
  count,
  excluded,
  type,
}: UniformValues): Enumeration | undefined {
  if (enumeration || !interval?.whole || count === undefined) return enumeration;
  if (!Number.isSafeInteger(interval.min) || !Number.isSafeInteger(interval.max)) return undefined;
  const length = widthOf(interval);
  if (count + excluded.size < length * DENSE) return undefined;
  return lazyEnumeration(length, () =>
    Array.from({ length }, (_, index) => valueAt(interval.min + index, type)).filter((it) => !excluded.has(it ?? null)),
  );
}

export function mayContain({ excluded, interval, type }: UniformValues, value: KnownValue): boolean {
  if (isHashedText(value)) return !holdsByHash(excluded, value);
  if (value === null || excluded.has(value) || (typeof value === "string" && holdsByHash(excluded, value)))
    return false;
  const position = interval && positionOf(value, type);
  return !interval || position === undefined || (interval.min <= position && position <= interval.max);
}

/** Every way to pick one item from each list. */
export const combinations = <Item>(lists: readonly (readonly Item[])[]): Item[][] =>
  lists.reduce<Item[][]>((picks, list) => concatMap(picks, (pick) => list.map((item) => [...pick, item])), [[]]);

/** A column that is no key, and that holds this share of an interval's values, is taken as a random sample of them. */
const MIN_SAMPLED_SHARE = 0.2;

/** How many values each of two columns has, and how many of them both do. */
export interface Overlap {
  readonly left: number;
  readonly right: number;
  readonly shared: number;
}

/** By the containment assumption the smaller set lies in the larger, unless both are `sampled` from the same run of ids. */
function uniformOverlap(a: UniformValues, b: UniformValues, sampled: boolean): Overlap | undefined {
  const [left, right] = [a.count ?? b.count, b.count ?? a.count];
  if (left === undefined || right === undefined) return undefined;
  if (!a.interval || !b.interval) return { left, right, shared: Math.min(left, right) };
  const [x, y] = [left * shareWithin(a.interval, b.interval), right * shareWithin(b.interval, a.interval)];
  const ids = widthOf(intersection(a.interval, b.interval));
  const independent =
    sampled && a.interval.whole && b.interval.whole && Math.min(x, y) >= ids * MIN_SAMPLED_SHARE && ids > 0;
  return { left, right, shared: Math.min(x, y, independent ? (x * y) / ids : Infinity) };
}

/** It gives nothing if neither side's values are counted. */
export function overlapOf(a: Values, b: Values, sampled = false): Overlap | undefined {
  if (isUniform(a) && isUniform(b)) return uniformOverlap(a, b, sampled);
  if (isUniform(a)) {
    const mirrored = overlapOf(b, a);
    return mirrored && { ...mirrored, left: mirrored.right, right: mirrored.left };
  }
  if (isUniform(b)) {
    if (a.value !== undefined && !mayContain(b, a.value)) return { left: 1, right: b.count ?? 1, shared: 0 };
    const right = b.count ?? a.columnCount;
    return right === undefined ? undefined : { left: 1, right, shared: 1 };
  }
  const isByHash = [a, b].some(({ value }) => isHashedText(value));
  const areKnown = (a.value !== undefined && b.value !== undefined) || a.value === null || b.value === null;
  if (areKnown || a.id === b.id)
    return { left: 1, right: 1, shared: Number(isByHash ? sameValue(a.value, b.value) : a.id === b.id) };
  const columnCount = Math.max(a.columnCount ?? 0, b.columnCount ?? 0);
  return columnCount === 0 ? undefined : { left: 1, right: 1, shared: 1 / columnCount };
}

/** The probability that a value drawn from each is the same. */
export function matchProbability(a: Values, b: Values): number | undefined {
  if (a === b) return 1;
  const overlap = overlapOf(a, b);
  return overlap && overlap.shared / overlap.left / overlap.right;
}
