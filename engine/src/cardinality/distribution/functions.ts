/**
 * The values of a function's result. A single value is computed as Spark would. A uniform set keeps its count under an
 * injective function and its order under a monotonic one, and a small set is computed value by value.
 */

import { type Assumption, assumed, code, phrase } from "../../base";
import { type Expr, evaluate, exprText, isDeterministic, literal, mapOperands, operandsOf } from "../../logical";
import { isDatetime, isHashedText, isNumeric, type KnownValue, type Scalar } from "../../spark";
import { gathered } from "../estimate";
import { appliedToHashed } from "./hashed-values";
import { plainSalt } from "./salts";
import {
  combinations,
  enumerationOf,
  type Interval,
  intervalOf,
  isNull,
  isUniform,
  lazyEnumeration,
  NO_VALUES,
  NULL,
  type SingleValue,
  scalarOf,
  singleValue,
  UNBOUNDED_COUNT,
  type UniformValues,
  uniformValues,
  unknownValue,
  type Values,
  valueAt,
  widthOf,
} from "./values";

/** An expression is computed for each combination of its operands, up to this many. */
export const MAX_TRIED_VALUES = 1024;
const MAX_LABEL_LENGTH = 200;

const names = (list: string): ReadonlySet<string> => new Set(list.split(" "));
const TAKES_NULL = names("hash xxhash64 concat_ws struct named_struct array greatest least");
const MONOTONIC = names(
  "+ - * / div negative floor ceil to_date year date_add dateadd date_sub add_months datediff unix_timestamp",
);
const INJECTIVE = names(
  "+ - * negative abs concat concat_ws struct named_struct upper lower trim ltrim rtrim lpad rpad md5 sha1 sha2 hash xxhash64 crc32 date_add date_sub",
);
const CALENDAR = new Map(
  Object.entries({ quarter: 4, month: 12, day: 31, dayofmonth: 31, dayofweek: 7, weekofyear: 53, dayofyear: 366 }),
);

const nameOf = (expr: Expr): string => (expr.kind === "call" ? expr.name : expr.kind === "opaque" ? expr.label : "");

function applied(expr: Expr, operands: readonly (KnownValue | undefined)[]): KnownValue | undefined {
  if (operands.includes(undefined)) return undefined;
  if (operands.some(isHashedText)) return appliedToHashed(expr, operands as KnownValue[]);
  let next = 0;
  return evaluate(mapOperands(expr, ({ type }) => literal(operands[next++] as Scalar, type)));
}

function derivedSingle(expr: Expr, operands: readonly SingleValue[]): SingleValue {
  const columnCount = operands.find((operand) => operand.columnCount !== undefined)?.columnCount;
  const value = applied(
    expr,
    operands.map((operand) => operand.value),
  );
  if (value !== undefined) return singleValue(value, columnCount);
  const [first] = operands;
  if (expr.kind === "cast" && first && scalarOf(first.value) === undefined) return first;
  const label = `${nameOf(expr)}(${operands.map(({ id }) => id).join()})`.slice(-MAX_LABEL_LENGTH);
  const hidden = operands.some((operand) => operand.hidden || isHashedText(operand.value));
  return hidden ? { ...unknownValue(label, columnCount), hidden } : unknownValue(label, columnCount);
}

/** The operands that are not a function of the others. */
export function independentOf(parts: readonly UniformValues[]): UniformValues[] {
  if (parts.length < 2) return [...parts];
  const seen = new Set<symbol>();
  return parts
    .toSorted((a, b) => (b.count ?? UNBOUNDED_COUNT) - (a.count ?? UNBOUNDED_COUNT))
    .filter(({ sources }) => {
      const before = seen.size;
      for (const source of sources) seen.add(source);
      return seen.size > before;
    });
}

/** Every combination of the values, where all of them can be listed. */
export function jointEnumeration(
  parts: readonly Values[],
): { length: number; rows(): KnownValue[][] | undefined } | undefined {
  const several = parts.filter(isUniform);
  if (independentOf(several).length < several.length) return undefined;
  const enumerations: { length: number; values(): readonly (KnownValue | undefined)[] | undefined }[] = [];
  for (const part of parts) {
    const enumeration = isUniform(part) ? enumerationOf(part) : { length: 1, values: () => [part.value] };
    if (!enumeration || (!isUniform(part) && part.value === undefined)) return undefined;
    enumerations.push(enumeration);
  }
  return {
    length: enumerations.reduce((length, enumeration) => length * enumeration.length, 1),
    rows() {
      const lists = enumerations.map((enumeration) => enumeration.values());
      return lists.includes(undefined) ? undefined : combinations(lists as KnownValue[][]);
    },
  };
}

function isMonotonic(expr: Expr): boolean {
  if (expr.kind !== "cast") return MONOTONIC.has(nameOf(expr));
  return [isNumeric, isDatetime].some((isOfKind) => isOfKind(expr.type) && isOfKind(expr.child.type));
}

function derivedInterval(
  expr: Expr,
  only: UniformValues | undefined,
  at: (value: Scalar | undefined) => KnownValue | undefined,
) {
  const last = CALENDAR.get(nameOf(expr));
  if (last) return { min: 1, max: last, whole: true } satisfies Interval;
  if (!only?.interval || !isMonotonic(expr)) return undefined;
  const ends = [only.interval.min, only.interval.max].map((end) => scalarOf(at(valueAt(end, only.type))));
  return intervalOf(ends, expr.type);
}

function derivedUniform(expr: Expr, operands: readonly Values[]): UniformValues {
  const several = operands.filter(isUniform);
  const only = several.length === 1 ? several[0] : undefined;
  const at = (value: KnownValue | undefined): KnownValue | undefined =>
    applied(
      expr,
      operands.map((operand) => (isUniform(operand) ? value : operand.value)),
    );
  const joint = jointEnumeration(operands);
  const enumeration =
    joint && lazyEnumeration(joint.length, () => joint.rows()?.map((row) => scalarOf(applied(expr, row))));
  const interval = derivedInterval(expr, only, at);
  const counts = independentOf(several).map(({ count }) => count);
  const most = counts.includes(undefined) ? undefined : (counts as number[]).reduce((a, b) => a * b, 1);

  let count = most && Math.min(most, interval?.whole ? widthOf(interval) : UNBOUNDED_COUNT);
  const assumptions: Assumption[] = [];
  if (expr.kind !== "cast" && !INJECTIVE.has(nameOf(expr)) && !interval) {
    const tried = enumeration && enumeration.length <= MAX_TRIED_VALUES ? enumeration.values() : undefined;
    if (tried) count = new Set(tried).size;
    else if (!plainSalt(expr))
      assumptions.push(assumed("keys", phrase`${code(exprText(expr))} keeps different values apart`));
  }
  const kept = count === most ? only : undefined;
  return uniformValues(expr.type, count, {
    heldShare: kept?.heldShare,
    rowsPerValue: kept?.rowsPerValue,
    slicedFrom: kept?.slicedFrom,
    tail: kept?.tail,
    decides: kept?.decides,
    copies: kept?.copies,
    drawn: kept?.drawn,
    interval,
    enumeration: count === most || (enumeration?.length ?? 0) <= MAX_TRIED_VALUES ? enumeration : undefined,
    excluded: kept ? new Set([...kept.excluded].map((value) => at(value) ?? null)) : NO_VALUES,
    sources: gathered(...several.map(({ sources }) => sources)),
    unknownShape: several.some((operand) => operand.unknownShape),
    missing: gathered(...several.map(({ missing }) => missing)),
    nullsMissing: several.find((operand) => operand.nullsMissing)?.nullsMissing,
    assumptions: gathered(...several.map((operand) => operand.assumptions), assumptions),
  });
}

/** The values of a function or a cast, given those of its operands. */
export function derivedValues(expr: Expr, operands: readonly Values[]): Values {
  if (expr.kind !== "opaque" && !TAKES_NULL.has(nameOf(expr)) && operands.some(isNull)) return NULL;
  const draws = !isDeterministic(expr) && operandsOf(expr).every(isDeterministic);
  if (draws) return uniformValues(expr.type, UNBOUNDED_COUNT);
  if (operands.some(isUniform)) return derivedUniform(expr, operands);
  const singles = operands as SingleValue[];
  const [value, guess] = [derivedSingle(expr, singles), singles.find((operand) => operand.guess)?.guess];
  return guess ? { ...value, guess } : value;
}
