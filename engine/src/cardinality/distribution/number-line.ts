import { concatMap } from "../../base";
import {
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
  timestampText,
} from "../../spark";
import { holdsByHash } from "./hashed-values";
import { type Listing, type Many, many, type Span, widthOf } from "./values";

/** A span counts as all its values from this share of them on. */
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

export function spanOf(values: readonly (Scalar | undefined)[], type: DataType): Span | undefined {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    const position = positionOf(value, type);
    if (position === undefined) return undefined;
    [min, max] = [Math.min(min, position), Math.max(max, position)];
  }
  return min <= max ? { min, max, whole: isInteger(type) || type.kind === "date" } : undefined;
}

export function lazyListing(length: number, compute: () => readonly (Scalar | undefined)[] | undefined): Listing {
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
export const listed = (values: readonly Scalar[], type: DataType, details?: Partial<Many>): Many => ({
  ...many(type, new Set(values).size, details),
  span: spanOf(values, type),
  listing: { length: values.length, values: () => values },
});

/** Their own listing, or every value of a span that they all but fill. */
export function listingOf({ listing, span, count, excluded, type }: Many): Listing | undefined {
  if (listing || !span?.whole || count === undefined) return listing;
  if (!Number.isSafeInteger(span.min) || !Number.isSafeInteger(span.max)) return undefined;
  const length = widthOf(span);
  if (count + excluded.size < length * DENSE) return undefined;
  return lazyListing(length, () =>
    Array.from({ length }, (_, index) => valueAt(span.min + index, type)).filter((it) => !excluded.has(it ?? null)),
  );
}

export function mayHold({ excluded, span, type }: Many, value: KnownValue): boolean {
  if (isHashedText(value)) return !holdsByHash(excluded, value);
  if (value === null || excluded.has(value) || (typeof value === "string" && holdsByHash(excluded, value)))
    return false;
  const position = span && positionOf(value, type);
  return !span || position === undefined || (span.min <= position && position <= span.max);
}

/** Every way to pick one item from each list. */
export const combinations = <Item>(lists: readonly (readonly Item[])[]): Item[][] =>
  lists.reduce<Item[][]>((picks, list) => concatMap(picks, (pick) => list.map((item) => [...pick, item])), [[]]);
