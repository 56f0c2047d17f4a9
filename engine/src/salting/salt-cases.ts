/**
 * Reads an expression as a salt: which numbers it gives, for which rows, and how it picks among them. `CASE WHEN k = 7
 * THEN floor(rand() * 8) ELSE 0 END` has two cases: random from 0 to 7 where `k = 7`, and the constant 0 elsewhere.
 */

import { type Attribute, type Call, type Expr, isDeterministic, referencesOf } from "../logical";
import { isDatetime, isInteger, isNumeric } from "../spark";
import {
  absolute,
  between,
  exactly,
  listing,
  MAX_LISTED_SALTS,
  onlyValue,
  plus,
  type Rounding,
  remainder,
  rounded,
  type SaltValues,
  scaled,
  times,
  UNKNOWN_VALUES,
} from "./salt-values";

/** With `holds` false, the test is false or NULL, as for the rows that a `CASE` passes on. */
export interface Guard {
  readonly test: Expr;
  readonly holds: boolean;
}

/**
 * `derived` is a function of the row's columns, such as a hash. `random` is drawn for each row, or follows the rows'
 * order. `copies` repeats the row once for each value.
 */
export type Variation = "constant" | "derived" | "random" | "copies";

/** What a salt is for the rows that meet all of `when`. Each value is taken to be as likely as any other. */
export interface SaltCase {
  readonly when: readonly Guard[];
  readonly varies: Variation;
  readonly values: SaltValues;
  /** The columns that a `derived` salt is a function of. */
  readonly by: readonly Attribute[];
}

const MAX_SALT_CASES = 32;
const STRENGTH: readonly Variation[] = ["constant", "derived", "random", "copies"];
const SIGNED_HASHES = new Set(["hash", "xxhash64"]);

type Cases = readonly SaltCase[];

const always = (varies: Variation, values: SaltValues, by: readonly Attribute[] = []): Cases => [
  { when: [], varies, values, by },
];

const mapValues = (cases: Cases, change: (values: SaltValues) => SaltValues): Cases =>
  cases.map((one) => ({ ...one, values: change(one.values) }));

export const asCopies = (cases: Cases): Cases => cases.map((one) => ({ ...one, varies: "copies", by: [] }));

function combine(left: Cases, right: Cases, merge: (a: SaltValues, b: SaltValues) => SaltValues): Cases {
  if (left.length * right.length > MAX_SALT_CASES) return always("derived", between(0, Infinity));
  return left.flatMap((a) =>
    right.map((b) => ({
      when: [...a.when, ...b.when],
      varies: STRENGTH.indexOf(a.varies) > STRENGTH.indexOf(b.varies) ? a.varies : b.varies,
      values: merge(a.values, b.values),
      by: referencesOf(...a.by, ...b.by),
    })),
  );
}

/** A `CASE` without `ELSE` leaves its other rows in no case: their salt is NULL. */
function branches({ args }: Call, read: (result: Expr) => Cases): Cases {
  const cases: SaltCase[] = [];
  const passed: Guard[] = [];
  for (let index = 0; index < args.length; index += 2) {
    const [test, result] = [args[index] as Expr, args[index + 1]];
    const when = result ? [...passed, { test, holds: true }] : passed;
    cases.push(...read(result ?? test).map((one) => ({ ...one, when: [...when, ...one.when] })));
    if (result) passed.push({ test, holds: false });
  }
  return cases;
}

/** Any other number. A plain column is taken to hold ids, which are not negative. */
function unbounded(expr: Expr): Cases {
  const signed = expr.kind === "call" && SIGNED_HASHES.has(expr.name);
  const values = between(signed ? -Infinity : 0, Infinity);
  return isDeterministic(expr) ? always("derived", values, referencesOf(expr)) : always("random", values);
}

function elementCases(array: Expr): Cases {
  if (array.kind === "cast") return elementCases(array.child);
  if (array.kind === "opaque" && array.cause === "constant") return always("copies", UNKNOWN_VALUES);
  if (array.kind !== "call") return unbounded(array);
  if (array.name === "case") return branches(array, elementCases);
  const operands = array.args.map(numberCases);
  const [start, end, step] = operands;
  if (array.name === "sequence" && start && end && !isDatetime(array.args[0]?.type ?? array.type)) {
    const stride = step ? step[0] && onlyValue(step[0].values) : 1;
    return asCopies(combine(start, end, (from, to) => sequenceValues(onlyValue(from), onlyValue(to), stride)));
  }
  if (array.name !== "array" || array.args.length > MAX_LISTED_SALTS) return unbounded(array);
  const elements = operands.map(([one, more]) => (more ? undefined : one));
  if (!elements.every((one) => one?.varies === "constant")) return unbounded(array);
  const numbers = elements.flatMap((one) => (one && onlyValue(one.values)) ?? []);
  return always("copies", numbers.length === elements.length ? listing(numbers) : UNKNOWN_VALUES);
}

/** `sequence` includes both ends, and counts down where the second is the lower. */
function sequenceValues(from: number | undefined, to: number | undefined, step: number | undefined): SaltValues {
  if (step === 1 && (from === undefined || to === undefined)) return between(from, to);
  if (from === undefined || to === undefined || !step) return UNKNOWN_VALUES;
  if (Math.abs(step) === 1) return between(Math.min(from, to), Math.max(from, to));
  const length = Math.floor((to - from) / step) + 1;
  if (length < 1 || length > MAX_LISTED_SALTS) return UNKNOWN_VALUES;
  return listing(Array.from({ length }, (_, index) => from + index * step));
}

function callCases(call: Call): Cases {
  const { name, args } = call;
  const operand = (index: number): Cases => (args[index] ? numberCases(args[index]) : unbounded(call));
  const binary = (merge: (a: SaltValues, b: SaltValues) => SaltValues): Cases => combine(operand(0), operand(1), merge);
  const round = (rounding: Rounding): Cases => mapValues(operand(0), (values) => rounded(values, rounding));
  switch (name) {
    case "rand":
      return always("random", { min: 0, max: 1, whole: false });
    case "uniform":
      return always("random", UNKNOWN_VALUES);
    case "case":
      return branches(call, numberCases);
    case "explode":
      return args[0] ? elementCases(args[0]) : unbounded(call);
    case "+":
      return binary(plus);
    case "-":
      return binary((a, b) => plus(a, scaled(b, -1)));
    case "*":
      return binary(times);
    case "%":
    case "pmod":
      return binary((a, b) => remainder(a, b, name === "pmod"));
    case "negative":
      return mapValues(operand(0), (values) => scaled(values, -1));
    case "abs":
      return mapValues(operand(0), absolute);
    case "floor":
    case "ceil":
      return round(name);
    case "round":
    case "bround":
    case "rint":
      return args[1] && !(args[1].kind === "literal" && Number(args[1].value) === 0) ? unbounded(call) : round("round");
    default:
      return unbounded(call);
  }
}

function numberCases(expr: Expr): Cases {
  switch (expr.kind) {
    case "literal":
      if (expr.value === null) return [];
      return /^-?\d+(\.\d+)?$/.test(String(expr.value))
        ? always("constant", exactly(Number(expr.value)))
        : always("constant", UNKNOWN_VALUES);
    case "cast": {
      const cases = numberCases(expr.child);
      if (isInteger(expr.type)) return mapValues(cases, (values) => rounded(values, "truncate"));
      if (expr.type.kind === "decimal" && expr.type.scale === 0)
        return mapValues(cases, (values) => rounded(values, "round"));
      return isNumeric(expr.type) || expr.type.kind === "string" ? cases : unbounded(expr);
    }
    case "opaque": {
      const [min, max] = [expr.draws?.min, expr.draws?.max].map((end) => (end === undefined ? end : Number(end)));
      const drawn = expr.draws && between(min, max);
      if (expr.cause === "constant") return always("constant", drawn ?? UNKNOWN_VALUES);
      return drawn || expr.nondeterministic ? always("random", drawn ?? UNKNOWN_VALUES) : unbounded(expr);
    }
    case "call":
      return callCases(expr);
    default:
      return unbounded(expr);
  }
}

/**
 * The few numbers that an expression can take, and how it picks among them; nothing where it is not of that kind.
 * `explode(array)` stands for the column that it generates. The cases exclude each other.
 */
export function saltCases(expr: Expr): Cases | undefined {
  const cases = numberCases(expr);
  const bounded = cases.every(({ values }) => values.max !== Infinity && values.min !== -Infinity);
  return bounded && cases.length > 0 && cases.length <= MAX_SALT_CASES ? cases : undefined;
}
