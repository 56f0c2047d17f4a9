import { type Expr, exprKey, literal, otherSide, predicate, referencesOf, SIDES } from "../logical";
import type { Salt, SaltSide } from "./find-salt";
import { OTHER, overKey, type Probe, passesAll, probesFor } from "./probes";
import type { SaltFault } from "./salt-fault";
import { countOf, listValues, type SaltValues } from "./salt-values";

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

/** A kind of row whose picked salts have no copy, or more than one. */
export function valueFault(salt: Salt): SaltFault | undefined {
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
