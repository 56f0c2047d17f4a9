import {
  type Attribute,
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
import { lineageOf } from "./lineage";
import { isNumberList, isProduct } from "./number-lists";
import { type SaltCase, saltCases } from "./salt-cases";
import { countOf } from "./salt-values";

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

/** In a join that has no salt among its keys: copies that are called a salt, or that the other side picks among. */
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
