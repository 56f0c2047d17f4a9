import { type Origin, type Phrase, phrase } from "@joinlens/engine/base";
import type { Fix } from "@joinlens/engine/fixes";
import { childrenOf, type Join, type Plan, SIDES, subqueriesOf } from "@joinlens/engine/logical";
import { placeKey } from "../sites/sites";
import type { FixContext } from "./fix-context";

/** Tells the operators that the same piece of source made, in any call or turn of a loop. */
export const isAtPlaceOf = (
  { sites }: FixContext,
  origin: Origin,
): ((plan: { readonly origin: Origin }) => boolean) => {
  const place = placeKey(sites.get(origin).span);
  return (plan) => placeKey(sites.get(plan.origin).span) === place;
};

type Plans = Pick<FixContext, "sites" | "program">;

const placeIn = ({ sites }: Plans, origin: Origin): string => placeKey(sites.get(origin).span);

function usesOf(stepPlace: string, joinPlace: string, plans: Plans): Origin[] {
  const reachesStep = (root: Plan): boolean => {
    const seen = new Set([root]);
    for (const plan of seen) {
      const place = placeIn(plans, plan.origin);
      if (place === stepPlace) return true;
      if (plan.kind !== "join" || place !== joinPlace) for (const child of childrenOf(plan)) seen.add(child);
      for (const subquery of subqueriesOf(plan)) seen.add(subquery.plan);
    }
    return false;
  };
  const { roots, otherActions } = plans.program;
  return [...roots, ...otherActions].filter(({ plan }) => reachesStep(plan)).map(({ origin }) => origin);
}

/** The actions that use a step's result other than through the join. */
export const otherUsesOf = (step: Origin, join: Join, context: Plans): Origin[] =>
  usesOf(placeIn(context, step), placeIn(context, join.origin), context);

/** The steps that make a salt which the remedy rewrites. */
export const definitionsOf = (fix: Fix): Origin[] =>
  "definitions" in fix ? SIDES.flatMap((side) => fix.definitions[side] ?? []) : [];

/** Says so where another analysis has such an action on a salt that the remedy redefines, and the fix's own has not. */
export function saltReadElsewhere(fix: Fix, own: Plans, other: Plans): Phrase | undefined {
  if (!("definitions" in fix)) return undefined;
  const isRead = definitionsOf(fix).some((step) => {
    const seen = new Set(otherUsesOf(step, fix.join, own).map((use) => placeIn(own, use)));
    const uses = usesOf(placeIn(own, step), placeIn(own, fix.join.origin), other);
    return uses.some((use) => !seen.has(placeIn(other, use)));
  });
  return isRead ? phrase`It reads the salted rows, which would change.` : undefined;
}
