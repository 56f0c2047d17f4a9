/**
 * What is certainly wrong with a salt. The checks go from how each side varies, through whether every picked number has
 * exactly one copy, to how the salt is combined with the key.
 */

import type { Origin } from "../base";
import {
  type Attribute,
  type Expr,
  exprKey,
  exprText,
  type JoinType,
  literal,
  otherSide,
  type Plan,
  predicate,
  referencesOf,
  SIDES,
  type Side,
  someExpr,
} from "../logical";
import { isDatetime, isFloating } from "../spark";
import { nestsGenerator, type Salt, type SaltBranch, type SaltSide } from "./find-salt";
import { isPreserved } from "./key-equalities";
import { type Definition, lineageOf } from "./lineage";
import { OTHER, overKey, type Probe, passesAll, probesFor, withoutCasts } from "./probes";
import type { SaltCase } from "./salt-cases";
import { countOf, listValues, type SaltValues } from "./salt-values";

export type SaltFault =
  | {
      readonly kind: "nested-generator" | "kept-side-copied" | "fractions" | "written-differently";
      readonly side: Side;
    }
  /** Both sides pick a value by themselves. */
  | { readonly kind: "both-pick" | "both-copied" }
  /** `lost` is the share of the spread values that have no copy, where that can be told. `key` is the rows it concerns. */
  | {
      readonly kind: "values-differ";
      readonly picked: SaltValues;
      readonly copied: SaltValues;
      readonly lost: number | undefined;
      readonly key: Probe["value"] | undefined;
    }
  | { readonly kind: "repeated-copies"; readonly key: Probe["value"] | undefined }
  | { readonly kind: "copies-collapse"; readonly origin: Origin }
  | { readonly kind: "null-salt"; readonly side: Side }
  | { readonly kind: "keys-collide"; readonly how: "text" | "sum" }
  | { readonly kind: "separators-differ"; readonly left: string; readonly right: string }
  /** The rows are right, and a hot key still goes to one task. */
  | { readonly kind: "spreads-nothing"; readonly cause: "constant" | "key" };

const picksFreely = ({ branches }: SaltSide): boolean =>
  branches.some((branch) => branch.cases.some((one) => (countOf(one.values) ?? 2) > 1 && !isOfKey(one, branch)));

function isOfKey({ varies, by }: SaltCase, { realKeys }: SaltBranch): boolean {
  const keys = realKeys.map(withoutCasts);
  const isKey = ({ id }: Attribute): boolean => keys.some((key) => key.kind === "attribute" && key.id === id);
  return varies === "constant" || (varies === "derived" && by.every(isKey));
}

/** A loop whose length is not known is followed once, so the copies that it makes look like one unknown constant. */
const mayBeLoopCounter = ({ branches }: SaltSide): boolean =>
  branches.some(({ salt }) =>
    someExpr(salt, (part) => part.kind === "opaque" && part.cause === "constant" && !part.draws),
  ) && branches.every(({ cases }) => cases.every(({ varies }) => varies === "constant"));

/** The join takes only some of the salts, as where the code joins once for each. */
const isFilteredBySalt = ({ branches }: SaltSide): boolean =>
  branches.some(({ route, salt }) =>
    route.filters.some((test) => someExpr(test, (part) => exprKey(part) === exprKey(withoutCasts(salt)))),
  );

const isMadeBy = (plan: Plan, column: Attribute, definition: Definition | undefined): boolean =>
  lineageOf(plan, [column]).some(({ definitions }) => definitions.some(({ step }) => step === definition?.step));

/** The faults that show in how each side's salt varies, whatever its values. */
function shapeFault(salt: Salt, type: JoinType): SaltFault | undefined {
  const nested = SIDES.find((side) => salt[side].branches.some(({ route }) => route.definitions.some(nestsGenerator)));
  if (nested) return { kind: "nested-generator", side: nested };
  const [spread, other] = [salt[salt.spread], salt[otherSide(salt.spread)]];
  if (spread.varies === "copies") return { kind: "both-copied" };
  if (other.varies === "copies" && spread.varies && isPreserved({ type }, otherSide(salt.spread))) {
    return { kind: "kept-side-copied", side: otherSide(salt.spread) };
  }
  const across = other.varies === "copies" ? other.definition?.across : undefined;
  if (across?.kind === "distinct" && !across.keys.some((key) => isMadeBy(across.child, key, other.definition))) {
    return { kind: "copies-collapse", origin: across.origin };
  }
  if (spread.cases.some(({ values, varies }) => !values.whole && varies === "random")) {
    return { kind: "fractions", side: salt.spread };
  }
  if (!spread.varies || !other.varies || other.varies === "copies") return undefined;
  if (mayBeLoopCounter(other) || isFilteredBySalt(spread)) return undefined;
  if (other.varies === "constant" && spread.cases.some(({ when }) => when.length > 0)) return undefined;
  const drawnOnce = ({ branches }: SaltSide): string | undefined =>
    branches
      .map(({ salt: expr }) => expr)
      .filter((expr) => someExpr(expr, (part) => "draws" in part))
      .map(exprKey)[0];
  const drawsDiffer = drawnOnce(spread) !== undefined && drawnOnce(spread) !== drawnOnce(other);
  // The same function of columns that match anyway gives both sides the same number.
  const alike =
    spread.varies === "derived" &&
    exprText(spread.branches[0]?.salt as Expr) === exprText(other.branches[0]?.salt as Expr);
  return drawsDiffer || ((picksFreely(spread) || picksFreely(other)) && !alike) ? { kind: "both-pick" } : undefined;
}

function idleFault(salt: Salt): SaltFault | undefined {
  const spread = salt[salt.spread];
  if (!spread.varies || picksFreely(spread)) return undefined;
  return {
    kind: "spreads-nothing",
    cause: spread.cases.some(({ varies }) => varies === "derived") ? "key" : "constant",
  };
}

/** The worst thing that is certainly wrong with a salt. `type` is the join's, once Spark has simplified it. */
export const saltFault = (salt: Salt, type: JoinType): SaltFault | undefined =>
  shapeFault(salt, type) ??
  (isFilteredBySalt(salt[salt.spread]) ? undefined : valueFault(salt)) ??
  combinationFault(salt) ??
  idleFault(salt);

/** The key column, by its place among the real keys, that the salt's tests and filters read. */
export function testedKey(salt: Salt): number {
  for (const { route, cases, realKeys } of SIDES.flatMap((side) => salt[side].branches)) {
    const tests = [...cases.flatMap(({ when }) => when.map(({ test }) => test)), ...route.filters];
    const read = new Set(referencesOf(...tests).map(({ id }) => id));
    const index = realKeys.findIndex((key) => referencesOf(key).some(({ id }) => read.has(id)));
    if (index >= 0) return index;
  }
  return 0;
}

interface Tested {
  readonly filters: readonly Expr[];
  readonly cases: readonly { readonly tests: readonly Expr[]; readonly values: SaltValues }[];
}

/** A side's filters and cases, over the stand-in key. */
export function testsOf({ branches }: SaltSide, keyIndex: number): Tested[] {
  return branches.map(({ route, cases, realKeys }) => {
    const [key, ...more] = referencesOf(...realKeys.slice(keyIndex, keyIndex + 1));
    const over = (test: Expr): Expr => (key && more.length === 0 ? overKey(test, key) : test);
    const failing = (test: Expr): Expr => predicate("not", predicate("coalesce", test, literal(false)));
    return {
      filters: route.filters.map(over),
      cases: cases.map(({ when, values }) => ({
        values,
        tests: when.map(({ test, holds }) => over(holds ? test : failing(test))),
      })),
    };
  });
}

/** The values of a kind of row: `absent` where filters keep it out, `null` where it has no salt. */
function valuesFor(row: Probe, side: readonly Tested[]): SaltValues[] | "absent" | "null" | undefined {
  const present = side.map(({ filters }) => passesAll(row, filters));
  if (present.includes(undefined)) return undefined;
  const cases = side.filter((_, index) => present[index]).flatMap((branch) => branch.cases);
  if (!present.includes(true)) return "absent";
  const applies = cases.map(({ tests }) => passesAll(row, tests));
  if (applies.includes(undefined)) return undefined;
  return applies.includes(true) ? cases.filter((_, index) => applies[index]).map(({ values }) => values) : "null";
}

function uncovered(
  picked: SaltValues,
  copies: readonly SaltValues[],
  key: Probe["value"] | undefined,
): SaltFault | undefined {
  const lists = copies.map(listValues);
  const [copied] = copies.toSorted((a, b) => (countOf(b) ?? 0) - (countOf(a) ?? 0));
  const wanted = listValues(picked);
  if (!copied) return undefined;
  if (wanted && !lists.includes(undefined)) {
    const had = new Set(lists.flat());
    const lost = wanted.filter((value) => !had.has(value)).length / wanted.length;
    return lost > 0 ? { kind: "values-differ", picked, copied, lost, key } : undefined;
  }
  const below = copies.every(({ min }) => (picked.min ?? (picked.signed ? -1 : Infinity)) < (min ?? -Infinity));
  return below ? { kind: "values-differ", picked, copied, lost: undefined, key } : undefined;
}

const sameRoutes = ({ branches }: SaltSide): boolean =>
  branches.every(({ route, partly }) => !partly && String(route.narrowing) === String(branches[0]?.route.narrowing));

/** Finds a kind of row whose picked salts have no copy, or more than one. */
function valueFault(salt: Salt): SaltFault | undefined {
  const [spread, copied] = [salt[salt.spread], salt[otherSide(salt.spread)]];
  if (!spread.varies || (copied.varies !== "copies" && copied.varies !== "constant")) return undefined;
  const keyIndex = testedKey(salt);
  const [picking, copying] = [testsOf(spread, keyIndex), testsOf(copied, keyIndex)];
  const tests = [...picking, ...copying].flatMap(({ filters, cases }) => [
    ...filters,
    ...cases.flatMap((one) => one.tests),
  ]);
  const conditional = [...spread.cases, ...copied.cases].some(({ when }) => when.length > 0) || copying.length > 1;
  const nullsMatch =
    salt.equality.nullSafe ||
    spread.branches.some(({ combination }) => combination?.kind === "text" && combination.skipsNulls);

  // NULL matches nothing, and nor does a placeholder that is scattered with no copies to meet it.
  const isPlaceholder = ({ value }: Probe): boolean =>
    copied.varies === "constant" && value !== OTHER && /^(-\d+|)$/.test(String(value));
  const rows = probesFor(tests).filter((row) => row.value !== null && !isPlaceholder(row));

  for (const row of sameRoutes(spread) && sameRoutes(copied) ? rows : []) {
    const [picked, copies] = [valuesFor(row, picking), valuesFor(row, copying)];
    if (!picked || !copies || picked === "absent" || copies === "absent") continue;
    if (picked === "null" || copies === "null") {
      if (nullsMatch) continue;
      return { kind: "null-salt", side: picked === "null" ? salt.spread : otherSide(salt.spread) };
    }
    const key = conditional ? row.value : undefined;
    const all = copies.flatMap((values) => listValues(values) ?? []);
    const sameSource =
      new Set(copied.branches.flatMap(({ realKeys }) => realKeys.map(exprKey))).size ===
      copied.branches[0]?.realKeys.length;
    const fault = picked.map((values) => uncovered(values, copies, key)).find(Boolean);
    if (fault) return fault;
    if (sameSource && new Set(all).size < all.length) return { kind: "repeated-copies", key };
  }
  // Whichever rows the tests pick out, a value that no row is ever copied for is lost.
  const everyCopy = copied.cases.map(({ values }) => values);
  const mayMatch = (guards: readonly Expr[]): boolean =>
    nullsMatch || rows.some((row) => passesAll(row, guards) !== false);
  const picks = picking.flatMap(({ cases }) => cases).filter((one) => mayMatch(one.tests));
  return picks.map(({ values }) => uncovered(values, everyCopy, undefined)).find(Boolean);
}

const digits = (value: number): number => String(value).length;

/** What goes wrong where the key and the salt are made into one value. */
function combinationFault(salt: Salt): SaltFault | undefined {
  const [left, right] = SIDES.map((side) => salt[side].branches.find((branch) => branch.combination));
  const [first, second] = [left?.combination, right?.combination];
  if (!left || !right || !first || !second) return undefined;
  const values = salt[otherSide(salt.spread)].cases.map((one) => one.values);
  if (first.kind === "sum") {
    const collide = values.some((one) => (countOf(one) ?? 2) > (first.stride ?? Infinity));
    return collide ? { kind: "keys-collide", how: "sum" } : undefined;
  }
  if (first.kind !== "text" || second.kind !== "text") return undefined;
  if (first.separator !== second.separator)
    return { kind: "separators-differ", left: first.separator, right: second.separator };
  const floating = SIDES.filter((side) => isFloating(numberIn((side === "left" ? left : right).salt).type));
  if (floating[0] && floating.length === 1) return { kind: "written-differently", side: floating[0] };
  const padded = someExpr(left.salt, (part) => part.kind === "call" && part.name === "lpad");
  const uneven = values.some(({ min, max }) => min !== undefined && max !== undefined && digits(min) !== digits(max));
  const fixedWidth = left.keys.every((key) => isDatetime(withoutCasts(key).type));
  return /^\d*$/.test(first.separator) && uneven && !padded && !fixedWidth
    ? { kind: "keys-collide", how: "text" }
    : undefined;
}

const numberIn = (expr: Expr): Expr =>
  expr.kind === "cast" && expr.type.kind === "string" ? numberIn(expr.child) : expr;
