import type { Missing, Phrase } from "../../base";
import { type DataType, isHashedText, type KnownValue, type Scalar } from "../../spark";
import { gathered } from "../estimate";

/** One value, which may be NULL. */
export interface One {
  readonly kind: "one";
  /** Absent for a value that is not known, such as a parameter or a hot value of which only the share is declared. */
  readonly value: KnownValue | undefined;
  /** The same for equal values, except where only one of them is hashed. */
  readonly id: string;
  /** How many values its column has. */
  readonly among?: number;
}

/** An interval on the number line. Dates count in days, and timestamps in microseconds. */
export interface Span {
  readonly min: number;
  readonly max: number;
  readonly whole: boolean;
}

/** Values that can be gone through one by one. They may repeat. */
export interface Listing {
  readonly length: number;
  /** Nothing where they turn out not to be computable. */
  values(): readonly Scalar[] | undefined;
}

/** Values that are all as frequent, and none of them NULL. */
export interface Many {
  readonly kind: "many";
  readonly type: DataType;
  /** How many it can take. Filters on other columns do not lower it. */
  readonly count: number | undefined;
  /** The share of `count` that some row held when each of those had `rowsPerValue` rows. */
  readonly held: number;
  readonly rowsPerValue: number;
  readonly span?: Span;
  readonly listing?: Listing;
  /** Values that are not among them, such as the column's hot ones. */
  readonly excluded: ReadonlySet<KnownValue>;
  /** The source columns and random draws that it is a function of. */
  readonly sources: readonly symbol[];
  /** Each row is repeated once for each value. */
  readonly copies?: boolean;
  /** Drawn at random for each row, and so independent of every other column. */
  readonly drawn?: boolean;
  /** Nothing is known of them, not even that they are as frequent. */
  readonly shapeless?: boolean;
  /** Why they are shapeless or uncounted. */
  readonly missing: readonly Missing[];
  /** Set where the column does not state its NULLs, which are then taken to be none. */
  readonly nullsMissing?: Missing;
  readonly assumptions: readonly Phrase[];
}

/** What one column holds in some of the rows. */
export type Values = One | Many;

/** Stands for the count of values that hardly ever repeat, such as those of `rand()`. */
export const COUNTLESS = 2 ** 53;

export const NO_VALUES: ReadonlySet<Scalar> = new Set();

export const one = (value: KnownValue, among?: number): One => ({
  kind: "one",
  value,
  id: value === null ? "null" : isHashedText(value) ? `#${value.hash}` : `=${value}`,
  among,
});

export const unnamed = (label: string, among?: number): One => ({
  kind: "one",
  value: undefined,
  id: `?${label}`,
  among,
});

export const NULL = one(null);

export const isNull = (values: Values): boolean => values.kind === "one" && values.value === null;
/** The value where it is spelt out. */
export const scalarOf = (value: KnownValue | undefined): Scalar | undefined =>
  isHashedText(value) ? undefined : value;
export const isMany = (values: Values): values is Many => values.kind === "many";

/** Every field is there from the start, as V8 is slow to add one to a copy. */
export const many = (type: DataType, count: number | undefined, details: Partial<Many> = {}): Many => ({
  kind: "many",
  type,
  count,
  held: details.held ?? 1,
  rowsPerValue: details.rowsPerValue ?? 1,
  span: details.span,
  listing: details.listing,
  excluded: details.excluded ?? NO_VALUES,
  sources: details.sources ?? [Symbol()],
  copies: details.copies,
  drawn: details.drawn,
  shapeless: details.shapeless,
  missing: details.missing ?? [],
  nullsMissing: details.nullsMissing,
  assumptions: details.assumptions ?? [],
});

export const shapeless = (type: DataType, missing: readonly Missing[]): Many =>
  many(type, undefined, { shapeless: true, missing, nullsMissing: missing[0] });

export const widthOf = ({ min, max, whole }: Span): number => Math.max(0, max - min + Number(whole));

export const commonSpan = (a: Span, b: Span): Span => ({
  min: Math.max(a.min, b.min),
  max: Math.min(a.max, b.max),
  whole: a.whole && b.whole,
});

/** The share of `span` that lies in `other`. */
export function shareWithin(span: Span, other: Span): number {
  const common = { ...commonSpan(span, other), whole: span.whole };
  if (common.min > common.max) return 0;
  return widthOf(span) === 0 ? 1 : widthOf(common) / widthOf(span);
}

/** How many of the values `rows` rows hold. Rows that were dropped at random take a value along only if all its rows go. */
export function distinctIn({ count, held, rowsPerValue }: Many, rows: number): number | undefined {
  if (count === undefined) return undefined;
  const kept = rows / (count * held * rowsPerValue);
  return Math.min(rows, count * held * (kept < 1 ? -Math.expm1(rowsPerValue * Math.log1p(-kept)) : 1));
}

/** Records which values `rows` rows still hold, before a step that repeats those rows. */
export function settled(values: Values, rows: number): Values {
  if (!isMany(values) || !values.count || rows === 0) return values;
  const held = (distinctIn(values, rows) as number) / values.count;
  return held < values.held * 0.999 ? { ...values, held, rowsPerValue: 1 } : values;
}

/** The values of two sets of rows together. Unless their spans lie apart, the fewer are taken to be among the more. */
export function mergedValues(a: Many, b: Many): Many {
  if (a === b) return a;
  const larger = (a.count ?? Infinity) >= (b.count ?? Infinity) ? a : b;
  const span = a.span &&
    b.span && { min: Math.min(a.span.min, b.span.min), max: Math.max(a.span.max, b.span.max), whole: a.span.whole };
  const within = (x: Many, y: Many): number => (x.count ?? 0) * (x.span && y.span ? shareWithin(x.span, y.span) : 1);
  const shared = Math.min(within(a, b), within(b, a));
  const count = a.count === undefined || b.count === undefined ? undefined : a.count + b.count - shared;
  return {
    ...larger,
    count,
    span,
    listing: count === larger.count ? larger.listing : undefined,
    excluded: a.excluded === b.excluded ? a.excluded : new Set([...a.excluded].filter((it) => b.excluded.has(it))),
    shapeless: a.shapeless || b.shapeless,
    missing: gathered(a.missing, b.missing),
    nullsMissing: a.nullsMissing ?? b.nullsMissing,
    assumptions: gathered(a.assumptions, b.assumptions),
  };
}
