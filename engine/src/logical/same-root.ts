import type { Plan } from "./operators";
import type { Root } from "./program";
import { operatorsOf } from "./traverse";

type Fields = Readonly<Record<string, unknown>>;
/** The operators that are known to be equal, so that shared ones are met once. */
type Twins = ReadonlyMap<unknown, unknown>;

function equalItems(a: readonly unknown[], b: unknown, twins: Twins): boolean {
  if (!Array.isArray(b) || a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (!equal(a[index], b[index], twins)) return false;
  return true;
}

function equalFields(a: Fields, b: Fields, twins: Twins): boolean {
  let unmatched = 0;
  for (const field in a) {
    const value = a[field];
    if (value !== b[field] && !equal(value, b[field], twins)) return false;
    if (value !== undefined) unmatched++;
  }
  for (const field in b) if (b[field] !== undefined) unmatched--;
  return unmatched === 0;
}

/** Compares plain data. */
function equal(a: unknown, b: unknown, twins: Twins): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null || a === b) return Object.is(a, b);
  if (Array.isArray(a)) return equalItems(a, b, twins);
  const left = a as Fields;
  const right = b as Fields;
  // Most of a plan is columns.
  if (left.kind === "attribute")
    return (
      right.kind === "attribute" &&
      left.id === right.id &&
      left.name === right.name &&
      equal(left.type, right.type, twins)
    );
  const twin = left.origin !== undefined && twins.get(a);
  if (twin) return twin === b;
  // A map or a set has no fields to compare.
  if (a instanceof Set || a instanceof Map)
    return a.constructor === b.constructor && equalItems([...a], [...(b as typeof a)], twins);
  return equalFields(left, right, twins);
}

/** An earlier root is compared again after every edit. */
const listed = new WeakMap<Root, readonly Plan[]>();
/** The earlier plan that a plan was found equal to. Code that is not evaluated anew gives the same plan again. */
const equalTo = new WeakMap<Plan, Plan>();

/** Whether two roots agree in everything, down to their origins, their column ids and which operators they share. */
export function sameRoot(earlier: Root, root: Root): boolean {
  if (earlier.plan === root.plan || equalTo.get(root.plan) === earlier.plan)
    return equal(earlier, root, new Map([[earlier.plan, root.plan]]));
  const left = listed.get(earlier) ?? operatorsOf(earlier.plan);
  listed.set(earlier, left);
  const right = operatorsOf(root.plan);
  const twins = new Map<Plan, Plan>();
  const same = (plan: Plan, index: number): boolean => {
    if (!equal(plan, right[index], twins)) return false;
    twins.set(plan, right[index] as Plan);
    return true;
  };
  if (left.length !== right.length || !left.every(same)) return false;
  equalTo.set(root.plan, earlier.plan);
  return equal(earlier, root, twins);
}
