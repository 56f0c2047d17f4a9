import { code, type Phrase, phrase } from "../../base";
import { type Expr, evaluate, exprText, isDeterministic, literal, mapOperands, operandsOf } from "../../logical";
import { isDatetime, isHashedText, isNumeric, type KnownValue, type Scalar } from "../../spark";
import { gathered } from "../estimate";
import { appliedToHashed } from "./hashed-values";
import { combinations, lazyListing, listingOf, spanOf, valueAt } from "./number-line";
import { plainSalt } from "./salts";
import {
  COUNTLESS,
  isMany,
  isNull,
  type Many,
  many,
  NO_VALUES,
  NULL,
  type One,
  one,
  type Span,
  scalarOf,
  unnamed,
  type Values,
  widthOf,
} from "./values";

/** An expression is worked out for each value of its operands up to this many. */
export const MAX_TRIED_VALUES = 1024;
const MAX_LABEL_LENGTH = 200;

const names = (list: string): ReadonlySet<string> => new Set(list.split(" "));
const TAKES_NULL = names("hash xxhash64 concat_ws struct named_struct array greatest least");
const KEEPS_ORDER = names("+ - * / div negative floor ceil to_date year date_add date_sub");
const KEEPS_APART = names(
  "+ - * negative abs concat concat_ws struct named_struct upper lower trim ltrim rtrim lpad rpad md5 sha1 sha2 hash xxhash64 crc32 date_add date_sub",
);
const CALENDAR = new Map(Object.entries({ quarter: 4, month: 12, day: 31, dayofmonth: 31, dayofweek: 7 }));

const nameOf = (expr: Expr): string => (expr.kind === "call" ? expr.name : expr.kind === "opaque" ? expr.label : "");

function applied(expr: Expr, operands: readonly (KnownValue | undefined)[]): KnownValue | undefined {
  if (operands.includes(undefined)) return undefined;
  if (operands.some(isHashedText)) return appliedToHashed(expr, operands as KnownValue[]);
  let next = 0;
  return evaluate(mapOperands(expr, ({ type }) => literal(operands[next++] as Scalar, type)));
}

function singleValue(expr: Expr, operands: readonly One[]): One {
  const among = operands.find((operand) => operand.among !== undefined)?.among;
  const value = applied(
    expr,
    operands.map((operand) => operand.value),
  );
  if (value !== undefined) return one(value, among);
  const [first] = operands;
  if (expr.kind === "cast" && first && scalarOf(first.value) === undefined) return first;
  return unnamed(`${nameOf(expr)}(${operands.map(({ id }) => id).join()})`.slice(-MAX_LABEL_LENGTH), among);
}

/** The operands that are not a function of the others. */
export function independentOf(parts: readonly Many[]): Many[] {
  if (parts.length < 2) return [...parts];
  const seen = new Set<symbol>();
  return parts
    .toSorted((a, b) => (b.count ?? COUNTLESS) - (a.count ?? COUNTLESS))
    .filter(({ sources }) => {
      const before = seen.size;
      for (const source of sources) seen.add(source);
      return seen.size > before;
    });
}

/** Every combination of the values, where all of them can be listed. */
export function jointListing(
  parts: readonly Values[],
): { length: number; rows(): KnownValue[][] | undefined } | undefined {
  const several = parts.filter(isMany);
  if (independentOf(several).length < several.length) return undefined;
  const listings: { length: number; values(): readonly (KnownValue | undefined)[] | undefined }[] = [];
  for (const part of parts) {
    const listing = isMany(part) ? listingOf(part) : { length: 1, values: () => [part.value] };
    if (!listing || (!isMany(part) && part.value === undefined)) return undefined;
    listings.push(listing);
  }
  return {
    length: listings.reduce((length, listing) => length * listing.length, 1),
    rows() {
      const lists = listings.map((listing) => listing.values());
      return lists.includes(undefined) ? undefined : combinations(lists as KnownValue[][]);
    },
  };
}

function keepsOrder(expr: Expr): boolean {
  if (expr.kind !== "cast") return KEEPS_ORDER.has(nameOf(expr));
  return [isNumeric, isDatetime].some((isOfKind) => isOfKind(expr.type) && isOfKind(expr.child.type));
}

function derivedSpan(expr: Expr, only: Many | undefined, at: (value: Scalar | undefined) => KnownValue | undefined) {
  const last = CALENDAR.get(nameOf(expr));
  if (last) return { min: 1, max: last, whole: true } satisfies Span;
  if (!only?.span || !keepsOrder(expr)) return undefined;
  const ends = [only.span.min, only.span.max].map((end) => scalarOf(at(valueAt(end, only.type))));
  return spanOf(ends, expr.type);
}

function severalValues(expr: Expr, operands: readonly Values[]): Many {
  const several = operands.filter(isMany);
  const only = several.length === 1 ? several[0] : undefined;
  const at = (value: KnownValue | undefined): KnownValue | undefined =>
    applied(
      expr,
      operands.map((operand) => (isMany(operand) ? value : operand.value)),
    );
  const joint = jointListing(operands);
  const listing = joint && lazyListing(joint.length, () => joint.rows()?.map((row) => scalarOf(applied(expr, row))));
  const span = derivedSpan(expr, only, at);
  const counts = independentOf(several).map(({ count }) => count);
  const most = counts.includes(undefined) ? undefined : (counts as number[]).reduce((a, b) => a * b, 1);

  let count = most && Math.min(most, span?.whole ? widthOf(span) : COUNTLESS);
  const assumptions: Phrase[] = [];
  if (expr.kind !== "cast" && !KEEPS_APART.has(nameOf(expr)) && !span) {
    const tried = listing && listing.length <= MAX_TRIED_VALUES ? listing.values() : undefined;
    if (tried) count = new Set(tried).size;
    else if (!plainSalt(expr)) assumptions.push(phrase`${code(exprText(expr))} keeps different values apart`);
  }
  const kept = count === most ? only : undefined;
  return many(expr.type, count, {
    held: kept?.held,
    rowsPerValue: kept?.rowsPerValue,
    copies: kept?.copies,
    drawn: kept?.drawn,
    span,
    listing: count === most || (listing?.length ?? 0) <= MAX_TRIED_VALUES ? listing : undefined,
    excluded: kept ? new Set([...kept.excluded].map((value) => at(value) ?? null)) : NO_VALUES,
    sources: gathered(...several.map(({ sources }) => sources)),
    shapeless: several.some((operand) => operand.shapeless),
    missing: gathered(...several.map(({ missing }) => missing)),
    nullsMissing: several.find((operand) => operand.nullsMissing)?.nullsMissing,
    assumptions: gathered(...several.map((operand) => operand.assumptions), assumptions),
  });
}

/** The values of a function or a cast, given those of its operands. */
export function derivedValues(expr: Expr, operands: readonly Values[]): Values {
  if (expr.kind !== "opaque" && !TAKES_NULL.has(nameOf(expr)) && operands.some(isNull)) return NULL;
  const draws = !isDeterministic(expr) && operandsOf(expr).every(isDeterministic);
  if (draws) return many(expr.type, COUNTLESS);
  return operands.some(isMany) ? severalValues(expr, operands) : singleValue(expr, operands as One[]);
}
