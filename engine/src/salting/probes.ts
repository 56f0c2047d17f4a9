/**
 * Tests of a key divide the rows into a few equivalence classes: one for each value that a test names, one for NULL,
 * and one for all other keys. A probe stands for one class, so checking every probe checks every row. `k IN (7, 8)` and
 * `k <> 7` give the four probes 7, 8, any other key and NULL.
 */

import {
  type Attribute,
  type Expr,
  evaluate,
  exprKey,
  isCall,
  isDeterministic,
  literal,
  mapOperands,
  operandsOf,
  referencesOf,
} from "../logical";
import type { Scalar } from "../spark";
import { substitute } from "./lineage";

/** One kind of row, as far as some tests of its join key can tell rows apart. */
export interface Probe {
  /** The key's value: one that a test names, NULL, or `OTHER` for all the rest. */
  readonly value: Scalar | typeof OTHER;
  /** Whether such a row passes a test. Nothing where that rests on more than the key. */
  passes(test: Expr): boolean | undefined;
}

export const OTHER = Symbol("any other key");

/** What stands for the tested key in the tests of both sides, so that they can be compared. */
const KEY: Attribute = { kind: "attribute", id: -1, name: "key", type: { kind: "unknown" } };
const LOGIC = new Set(["and", "or", "not", "coalesce", "case"]);
const MAX_PROBED_VALUES = 64;

export const withoutCasts = (expr: Expr): Expr => (expr.kind === "cast" ? withoutCasts(expr.child) : expr);

/** Rewrites a test so that it reads the stand-in in place of one side's key column. */
export const overKey = (test: Expr, key: Attribute): Expr =>
  substitute(test, new Map([[key.id, { ...KEY, type: key.type }]]));

/** `test == False` is how some write `NOT`. */
const isLogic = (test: Expr): boolean =>
  test.kind === "call" &&
  (LOGIC.has(test.name) ||
    (test.name === "=" && test.args.every((arg) => arg.kind !== "attribute" && arg.type.kind === "boolean")));

function comparisonsIn(test: Expr): Expr[] {
  if (isLogic(test)) return operandsOf(test).flatMap(comparisonsIn);
  return test.kind === "literal" ? [] : [test];
}

const readsKeyOnly = (test: Expr): boolean => {
  const read = referencesOf(test);
  return read.length === 1 && read[0]?.id === KEY.id && isDeterministic(test);
};

/** The operand without the casts and the `trim` through which a key is read. */
function keyWithin(operand: Expr): Expr {
  const inner = withoutCasts(operand);
  return isCall(inner, "trim") && inner.args.length === 1 ? keyWithin(inner.args[0] as Expr) : inner;
}

/** The values of `key = value` and `key IN (…)`. */
function namedBy(test: Expr): Scalar[] | undefined {
  if (!isCall(test, "=") && !isCall(test, "<=>") && !isCall(test, "in")) return undefined;
  const others = operandsOf(test).filter((operand) => keyWithin(operand).kind !== "attribute");
  const values = others.map((operand) => evaluate(operand)).filter((value) => value !== undefined);
  return values.length === others.length && others.length === test.args.length - 1 ? values : undefined;
}

/** The key values that the tests name. */
export const namedValues = (tests: readonly Expr[]): Exclude<Scalar, null>[] =>
  [
    ...new Set(
      tests
        .flatMap(comparisonsIn)
        .filter(readsKeyOnly)
        .flatMap((test) => namedBy(test) ?? []),
    ),
  ].filter((value) => value !== null);

/** Tests that a list of unknown values, or a range, decides. Each is tried both ways. */
const isUndecided = (test: Expr): boolean =>
  readsKeyOnly(test) && !namedBy(test) && !isCall(test, "isnull") && !isCall(test, "isnotnull");

const OPPOSITES: Readonly<Record<string, string>> = { ">=": "<", ">": "<=" };

/** `k >= 5` asks the same as `k < 5`, with the opposite answer. */
function questionOf(test: Expr): { question: string; negated: boolean } {
  const name = test.kind === "call" ? OPPOSITES[test.name] : undefined;
  return { question: exprKey(name && test.kind === "call" ? { ...test, name } : test), negated: name !== undefined };
}

function decide(comparison: Expr, value: Probe["value"], guesses: ReadonlyMap<string, boolean>): Scalar | undefined {
  if (!readsKeyOnly(comparison)) return evaluate(comparison);
  if (value === null) return evaluate(comparison, () => null);
  if (isCall(comparison, "isnull") || isCall(comparison, "isnotnull")) return comparison.name === "isnotnull";
  const named = namedBy(comparison);
  if (!named) {
    const { question, negated } = questionOf(comparison);
    return guesses.has(question) ? guesses.get(question) !== negated : undefined;
  }
  if (value !== OTHER && named.some((candidate) => String(candidate) === String(value))) return true;
  return named.includes(null) && !isCall(comparison, "<=>") ? null : false;
}

function probe(value: Probe["value"], guesses: ReadonlyMap<string, boolean>): Probe {
  const decided = (test: Expr): Expr => {
    if (isLogic(test)) return mapOperands(test, decided);
    const result = decide(test, value, guesses);
    return result === undefined ? KEY : literal(result, test.type);
  };
  return {
    value,
    passes(test) {
      const result = evaluate(decided(test));
      return result === undefined ? undefined : result === true;
    },
  };
}

/**
 * A row of each kind that the tests, given over the stand-in key, treat differently. A test against values that are
 * not known is tried both ways only if it is the only test of values: two may depend on each other.
 */
export function probesFor(tests: readonly Expr[]): Probe[] {
  const undecided = [
    ...new Set(
      tests
        .flatMap(comparisonsIn)
        .filter(isUndecided)
        .map((test) => questionOf(test).question),
    ),
  ];
  const [only] = undecided;
  const named = namedValues(tests).slice(0, MAX_PROBED_VALUES);
  const guesses =
    only && undecided.length === 1 && named.length === 0
      ? [true, false].map((guess) => new Map([[only, guess]]))
      : [new Map<string, boolean>()];

  return [
    ...named.map((value) => probe(value, new Map())),
    ...guesses.map((guess) => probe(OTHER, guess)),
    probe(null, new Map()),
  ];
}

/** Whether a row passes all the tests. */
export function passesAll(row: Probe, tests: readonly Expr[]): boolean | undefined {
  const results = tests.map((test) => row.passes(test));
  if (results.includes(false)) return false;
  return results.includes(undefined) ? undefined : true;
}
