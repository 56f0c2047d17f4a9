/**
 * Interval arithmetic on the numbers that a salt can take. `rand()` is the fractions from 0 to 1, so `rand() * 8` is
 * those from 0 to 8, and its `floor` is the whole numbers 0 to 7.
 */

/** The numbers that a salt can take. A bound is absent where it rests on something unknown, such as a parameter. */
export interface SaltValues {
  readonly min: number | undefined;
  /** Inclusive for whole numbers. Fractions come as close to it as they like. */
  readonly max: number | undefined;
  readonly whole: boolean;
  /** Every value, repeats included, where they are not simply each whole number from `min` to `max` once. */
  readonly listed?: readonly number[];
  /** Some are negative, although `min` is not known. */
  readonly signed?: boolean;
}

/** Longer runs of values are not gone through one by one. */
export const MAX_LISTED_SALTS = 100_000;

export const between = (min: number | undefined, max: number | undefined): SaltValues => ({ min, max, whole: true });
export const exactly = (value: number): SaltValues => ({ min: value, max: value, whole: Number.isInteger(value) });
export const UNKNOWN_VALUES = between(undefined, undefined);

export function listing(values: readonly number[]): SaltValues {
  const listed = values.toSorted((a, b) => a - b);
  const run = between(listed[0], listed.at(-1));
  return listed.every((value, index) => value === (run.min ?? 0) + index) ? run : { ...run, listed };
}

export const onlyValue = ({ min, max, listed }: SaltValues): number | undefined =>
  min === max && !listed ? min : undefined;

/** How many values there are, repeats included. */
export function countOf({ min, max, whole, listed }: SaltValues): number | undefined {
  if (listed) return listed.length;
  return whole && min !== undefined && max !== undefined && Number.isInteger(max - min) ? max - min + 1 : undefined;
}

export function listValues(values: SaltValues): readonly number[] | undefined {
  const count = countOf(values);
  if (count === undefined || count > MAX_LISTED_SALTS) return undefined;
  return values.listed ?? Array.from({ length: count }, (_, index) => (values.min ?? 0) + index);
}

const mapBound = (bound: number | undefined, change: (bound: number) => number): number | undefined =>
  bound === undefined ? undefined : change(bound) + 0;

export function plus(a: SaltValues, b: SaltValues): SaltValues {
  const [varying, offset] = onlyValue(b) === undefined ? [b, onlyValue(a)] : [a, onlyValue(b)];
  if (varying.listed && offset !== undefined) return listing(varying.listed.map((value) => value + offset));
  const sum = (x: number | undefined, y: number | undefined): number | undefined =>
    y === undefined ? undefined : mapBound(x, (bound) => bound + y);
  return { min: sum(a.min, b.min), max: sum(a.max, b.max), whole: a.whole && b.whole };
}

export function scaled(values: SaltValues, factor: number): SaltValues {
  const only = onlyValue(values);
  if (only !== undefined || factor === 0) return exactly((only ?? 0) * factor + 0);
  const list = values.whole && Number.isInteger(factor) ? listValues(values) : undefined;
  if (list) return listing(list.map((value) => value * factor + 0));
  const [min, max] = (factor > 0 ? [values.min, values.max] : [values.max, values.min]).map((bound) =>
    mapBound(bound, (known) => known * factor),
  );
  if (!values.whole || Math.abs(factor) === 1) return { min, max, whole: values.whole };
  // Whole numbers with gaps, or fractions in steps, which are not the same as every number in between.
  return max === Infinity ? { min, max, whole: true } : UNKNOWN_VALUES;
}

export function times(a: SaltValues, b: SaltValues): SaltValues {
  const [first, second] = [onlyValue(a), onlyValue(b)];
  if (second !== undefined) return scaled(a, second);
  if (first !== undefined) return scaled(b, first);
  // `rand() * n` starts at 0 for any number of salts.
  const fraction = [a, b].find((values) => !values.whole);
  return { min: fraction?.min === 0 ? 0 : undefined, max: undefined, whole: !fraction };
}

export type Rounding = "floor" | "ceil" | "round" | "truncate";

/** Leaves out a result that only the very edge of the range gives, as 0 is for `ceil(rand() * n)`. */
export function rounded(values: SaltValues, rounding: Rounding): SaltValues {
  if (values.whole) return values;
  const round = Math[rounding === "truncate" ? "trunc" : rounding];
  const nudge = values.min === values.max ? 0 : 1e-7;
  return between(
    mapBound(values.min, (min) => round(min + nudge)),
    mapBound(values.max, (max) => round(max - nudge)),
  );
}

export function absolute(values: SaltValues): SaltValues {
  const { min, max, whole } = values;
  if (min !== undefined && min >= 0) return values;
  if (min === undefined || max === undefined) return { min: undefined, max: undefined, whole };
  return { min: Math.max(0, -max), max: Math.max(-min, max), whole };
}

/** Spark's `%` keeps the sign of what it divides, and `pmod` does not. */
export function remainder(values: SaltValues, divisor: SaltValues, positive: boolean): SaltValues {
  const { min, max, whole } = values;
  const modulus = onlyValue(divisor);
  const signed = !positive && min !== undefined && min < 0;
  if (modulus === undefined || modulus <= 0) return { min: signed ? undefined : 0, max: undefined, whole, signed };
  const list = whole ? listValues(values) : undefined;
  if (list) {
    const results = list.map((value) => (positive ? (value % modulus) + modulus : value) % modulus);
    return listing([...new Set(results.map((value) => value + 0))]);
  }
  if (min === undefined || max === undefined) return { min: 0, max: undefined, whole };
  const top = whole ? modulus - 1 : modulus;
  return { min: signed ? -top : 0, max: min >= 0 ? Math.min(top, max) : top, whole };
}
