/**
 * A salt spreads a hot key over several tasks. One side of the join picks one of n numbers for each row, the other side
 * is copied once for each number, and the join compares the numbers as well as the key. A salt is recognised from the
 * plan, whatever its spelling: each operand of an equality is traced to its sources (`lineage.ts`), read as a set of
 * numbers (`salt-cases.ts`), and then the two sides' sets are compared (`salt-faults.ts`).
 *
 * Take a right side that is copied by `explode(sequence(0, 7))`, and these salts on the left:
 *
 *   left salt           varies   numbers   result
 *   floor(rand() * 8)   random   0 to 7    right: a key of 400,000 rows becomes 8 of 50,000
 *   ceil(rand() * 8)    random   1 to 8    8 has no copy, so 1 of the 8 numbers loses its rows
 *   hash(id) % 8        derived  -7 to 7   % keeps the sign, so 7 of the 15 numbers lose their rows
 *   pmod(hash(k), 8)    derived  0 to 7    no row is lost, but a hot key has one number, and is not spread
 */

import {
  type Expr,
  exprText,
  isGeneratorCall,
  type Join,
  otherSide,
  type Plan,
  referencesOf,
  SIDES,
  type Side,
  someExpr,
} from "../logical";
import { columnsUsedAbove } from "./column-use";
import { type KeyEquality, keyEqualities } from "./key-equalities";
import { type Definition, lineageOf, type Route, sourceName } from "./lineage";
import { withoutCasts } from "./probes";
import { asCopies, type SaltCase, type Variation } from "./salt-cases";
import { countOf } from "./salt-values";
import { type SaltedKey, saltedKey } from "./salted-key";

/** A side's salt on one route of its rows. */
export interface SaltBranch extends SaltedKey {
  readonly route: Route;
  /** The join's real keys, over the columns that they start from: those in the salt's equality, then the others. */
  readonly realKeys: readonly Expr[];
}

export interface SaltSide {
  /** Empty where this side's salt cannot be read, as for a stored column. */
  readonly branches: readonly SaltBranch[];
  readonly cases: readonly SaltCase[];
  readonly varies: Variation | undefined;
  /** The one step that makes the salt, where there is just one. */
  readonly definition: Definition | undefined;
}

export type Salt = { readonly [side in Side]: SaltSide } & {
  readonly equality: KeyEquality;
  /** The side that picks one value for each row, where the other has a copy for each value. */
  readonly spread: Side;
  /** The most values that one key is spread over. */
  readonly factor: number | undefined;
  /** The salt is part of one value with the key. */
  readonly combined: boolean;
};

const STRONGEST_FIRST: readonly Variation[] = ["copies", "random", "derived", "constant"];
const HASHES = new Set(["hash", "xxhash64", "crc32"]);
export const SALT_NAME = /salt|skew/i;

/** The topmost step whose column is the salt itself, and not a key with the salt in it. */
function definitionOf({ route, combination }: SaltBranch): Definition | undefined {
  const makes = ({ expr, step }: Definition): boolean =>
    step.kind !== "project" || (withoutCasts(expr).kind !== "attribute" && saltedKey(expr)?.keys.length === 0);
  const [only, ...more] = route.definitions.filter(makes);
  // `explode` of an array that an earlier column holds, or `floor` of an earlier `rand()`, is still one salt.
  return combination && more.length > 0 && only?.step.kind === "project" ? undefined : only;
}

/** The same rows once for each of several constants, as a loop of unions makes them, are copies too. */
function withUnionsAsCopies(branches: readonly SaltBranch[]): readonly SaltBranch[] {
  const isFixed = ({ cases }: SaltBranch): boolean => cases.every(({ varies }) => varies === "constant");
  const rowsOf = ({ realKeys, route }: SaltBranch): string =>
    String([
      ...referencesOf(...realKeys).map((key) => sourceName(route, key)),
      ...route.filters.map(exprText),
      ...route.narrowing,
    ]);
  const fixed = branches.filter(isFixed).map(rowsOf);
  if (new Set(fixed).size === fixed.length) return branches;
  return branches.map((branch) => (isFixed(branch) ? { ...branch, cases: asCopies(branch.cases) } : branch));
}

function readSide(join: Join, side: Side, equality: KeyEquality, others: readonly KeyEquality[]): SaltSide {
  const routes = lineageOf(join[side], [equality[side], ...others.map((other) => other[side])]);
  const read = routes.flatMap((route) => {
    const [operand, ...keys] = route.exprs;
    const key = saltedKey(operand as Expr);
    return key ? { ...key, route, realKeys: [...key.keys, ...keys] } : [];
  });
  // Where a key is combined with its salt, a union's other branch may hold the bare key.
  const partly = read.length < routes.length;
  const branches = withUnionsAsCopies(
    partly && !read.some((one) => one.combination) ? [] : read.map((one) => ({ ...one, partly: one.partly || partly })),
  );
  const cases = branches.flatMap((branch) => branch.cases);
  const varies = STRONGEST_FIRST.find((variation) => cases.some((one) => one.varies === variation));
  const [own, ...more] = lineageOf(join[side], [equality[side]]);
  const definition = own && more.length === 0 && branches[0] ? definitionOf({ ...branches[0], route: own }) : undefined;
  return { branches, cases, varies, definition };
}

/** This is a cheap first test, since most keys are plain columns, or hold nothing that a salt is made of. */
const mayHoldSalt = (join: Join, side: Side, equality: KeyEquality): boolean =>
  lineageOf(join[side], [equality[side]]).some(({ exprs: [expr] }) => expr && saltedKey(expr));

/**
 * `range(12)` may as well be months, and `id % 7` a weekday. A random number or a hash against copies is a salt. Any
 * other pair is one only if it serves nothing but the join, or if the code itself calls it a salt.
 */
function isMeantAsSalt(sides: Record<Side, SaltSide>, equality: KeyEquality, isUsed: () => boolean): boolean {
  const isLacking = SIDES.some((side) => equality[side].kind === "opaque");
  const columns = referencesOf(equality.test);
  const variations = SIDES.map((side) => sides[side].varies);
  const holds = (test: (part: Expr) => boolean): boolean =>
    SIDES.some((side) => sides[side].branches.some(({ salt }) => someExpr(salt, test)));
  const named = [...columns, ...SIDES.flatMap((side) => sides[side].definition?.attribute ?? [])].some(({ name }) =>
    SALT_NAME.test(name),
  );
  if (variations.includes("random")) return named || isLacking || !variations.includes(undefined) || !isUsed();
  if (holds((part) => part.kind === "opaque" && part.draws !== undefined))
    return named || variations.includes("copies") || !isUsed();
  if (variations.includes(undefined))
    return (named || isLacking) && variations.some((one) => one === "copies" || one === "derived");
  const hashed = holds((part) => part.kind === "call" && HASHES.has(part.name));
  if (!variations.includes("copies")) return named ? variations.includes("derived") : hashed && !isUsed();
  const isLabel = ({ varies, cases }: SaltSide): boolean =>
    cases.some(({ values }) => values.min === undefined && varies !== "copies") ||
    (varies === "constant" && cases.length > 1);
  return named || hashed || (!SIDES.some((side) => isLabel(sides[side])) && !isUsed());
}

function saltIn(root: Plan, join: Join, equality: KeyEquality, others: readonly KeyEquality[]): Salt | undefined {
  if (!SIDES.some((side) => mayHoldSalt(join, side, equality))) return undefined;
  const sides = { left: readSide(join, "left", equality, others), right: readSide(join, "right", equality, others) };
  const branches = SIDES.flatMap((side) => sides[side].branches);
  if (!branches.every(({ realKeys }) => referencesOf(...realKeys).length > 0)) return undefined;
  const columns = referencesOf(equality.test);
  const isUsed = (): boolean => {
    const used = columnsUsedAbove(root, join, "read");
    // A `count()` uses no column at all, which says nothing of this one.
    return used.size === 0 || columns.some(({ id }) => used.has(id));
  };
  const [leftStep, rightStep] = SIDES.map((side) => sides[side].definition?.step);
  // A random column that both sides have from one step, such as a fold, is the same on both.
  if (leftStep && leftStep === rightStep && sides.left.varies === "random") return undefined;
  if (!isMeantAsSalt(sides, equality, isUsed)) return undefined;

  const picks = (side: Side): boolean => sides[otherSide(side)].varies === "copies" || sides[side].varies === "random";
  const spread = SIDES.find(picks) ?? (sides.left.varies ? "left" : "right");
  const counts = (sides[spread].varies ? sides[spread] : sides[otherSide(spread)]).cases.map(({ values }) =>
    countOf(values),
  );
  const factor = counts.includes(undefined) ? undefined : Math.max(...(counts as number[]));
  const combined = branches.some((branch) => branch.combination);
  return { ...sides, equality, spread, factor, combined };
}

/** The salt of a join in `root`. `condition` may be given with what a `WHERE` above the join adds to it. */
export function findSalt(root: Plan, join: Join, condition = join.condition): Salt | undefined {
  const equalities = keyEqualities(join, condition);
  for (const equality of equalities.toReversed()) {
    const others = equalities.filter((other) => other !== equality);
    const salt = saltIn(root, join, equality, others);
    if (salt) return salt;
  }
  return undefined;
}

/** A generator inside another expression, which Spark's analyzer rejects. */
export const nestsGenerator = ({ step, expr }: Definition): boolean =>
  step.kind === "project" && someExpr(expr, isGeneratorCall);
