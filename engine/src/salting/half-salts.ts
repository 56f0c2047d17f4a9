/**
 * Salts that were begun and not finished: a suffix that only one side's key has, and copies that the join's condition
 * never reads.
 */

import {
  type Attribute,
  type Expr,
  followsRows,
  isPassed,
  type Join,
  otherSide,
  outputOf,
  type Plan,
  SIDES,
  type Side,
} from "../logical";
import { SALT_NAME } from "./find-salt";
import { type KeyEquality, keyEqualities } from "./key-equalities";
import { isNumberList, isProduct, lineageOf, type Route } from "./lineage";
import { withoutCasts } from "./probes";
import { type SaltCase, saltCases } from "./salt-cases";
import { countOf } from "./salt-values";
import { saltedKey } from "./salted-key";

export interface LoneSuffix {
  readonly salted: Side;
  readonly key: Attribute;
}

/** A suffix for one key only is a way to scatter a placeholder that matches nothing anyway. */
const isRandomForAll = ({ varies, when }: SaltCase): boolean => varies === "random" && when.length === 0;

function soleRoute(join: Join, equality: KeyEquality, side: Side): Route | undefined {
  const [route, ...more] = lineageOf(join[side], [equality[side]]);
  return more.length === 0 ? route : undefined;
}

/** A key with a random suffix that is compared with a table's bare column of the key's own name. */
export function loneSuffix(join: Join): LoneSuffix | undefined {
  for (const equality of keyEqualities(join)) {
    for (const salted of SIDES) {
      const [own] = soleRoute(join, equality, salted)?.exprs ?? [];
      const found = own && saltedKey(own);
      if (found?.combination?.kind !== "text" || !found.cases.some(isRandomForAll)) continue;
      const other = soleRoute(join, equality, otherSide(salted));
      const key = other && withoutCasts(other.exprs[0] as Expr);
      if (key?.kind !== "attribute" || other?.sources.get(key.id)?.kind !== "scan") continue;
      const names = found.keys.map(withoutCasts).map((part) => part.kind === "attribute" && part.name.toLowerCase());
      if (names.includes(key.name.toLowerCase())) return { salted, key };
    }
  }
  return undefined;
}

/** A side's salt is made within this many steps of its join. */
const MAX_STEPS = 12;

function stepsUnder(plan: Plan): Plan[] {
  const steps = [plan];
  for (let step = plan; followsRows(step) && steps.length < MAX_STEPS; step = step.child) steps.push(step.child);
  return steps;
}

const makesCopies = (step: Plan): boolean =>
  step.kind === "generate" ||
  (step.kind === "join" && isProduct(step) && SIDES.some((side) => isNumberList(step[side])));

function numbersIn(plan: Plan, columns: readonly Attribute[]): (SaltCase & { column: Attribute })[] {
  return columns.flatMap((column) => {
    const [expr] = lineageOf(plan, [column])[0]?.exprs ?? [];
    const [only, ...more] = (expr && saltCases(expr)) ?? [];
    return only && more.length === 0 ? { ...only, column } : [];
  });
}

export interface UnjoinedSalt {
  readonly copied: Side;
  readonly column: Attribute;
  readonly factor: number;
}

/** Finds copies that are named as a salt, or that the other side picks among, in a join with no salt among its keys. */
export function unjoinedSalt(join: Join): UnjoinedSalt | undefined {
  for (const copied of SIDES.filter((side) => stepsUnder(join[side]).some(makesCopies))) {
    const spread = join[otherSide(copied)];
    const computes = stepsUnder(spread).some((step) => step.kind === "project" && !step.columns.every(isPassed));
    const picks = computes ? numbersIn(spread, outputOf(spread)) : [];
    const columns = outputOf(join[copied]).filter(({ name }) => picks.length > 0 || SALT_NAME.test(name));
    for (const { varies, values, column } of numbersIn(join[copied], columns)) {
      const factor = (varies === "copies" && countOf(values)) || 0;
      const isPicked = (pick: (typeof picks)[number]): boolean =>
        countOf(pick.values) === factor &&
        (pick.varies === "random" || (pick.varies === "derived" && pick.column.name === column.name));
      if (factor > 1 && (picks.some(isPicked) || SALT_NAME.test(column.name))) return { copied, column, factor };
    }
  }
  return undefined;
}
