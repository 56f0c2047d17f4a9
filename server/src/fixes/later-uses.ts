import { type Origin, type Phrase, phrase } from "@joinlens/engine/base";
import type { Fix } from "@joinlens/engine/fixes";
import {
  childrenOf,
  type Expr,
  expressionsOf,
  isUnary,
  type Join,
  operatorsOf,
  otherSide,
  outputOf,
  type Plan,
  type Program,
  type QualifiedRead,
  SIDES,
  type Side,
  someExpr,
  subqueriesOf,
} from "@joinlens/engine/logical";
import { placeKey } from "../sites/sites";
import type { FixContext } from "./context";

/** Tells whether a plan holds an operator. Plans share their inputs, so all the questions together cost one walk. */
function holding(isIt: (plan: Plan) => boolean): (plan: Plan) => boolean {
  const known = new Map<Plan, boolean>();
  return (root) => {
    const pending = known.has(root) ? [] : [root];
    for (let plan = pending.pop(); plan; plan = pending.pop()) {
      const children = childrenOf(plan);
      const unknown = children.filter((child) => !known.has(child));
      if (unknown.length > 0) pending.push(plan, ...unknown);
      else known.set(plan, isIt(plan) || children.some((child) => known.get(child)));
    }
    return known.get(root) as boolean;
  };
}

/** The `df["k"]` and `alias.k` that are read after a join and reach back through it. */
export function readsThrough(join: Join, { qualifiedReads }: Program): QualifiedRead[] {
  const holdsJoin = holding((plan) => plan.kind === "join" && plan.origin === join.origin);
  const beneath = new Set(operatorsOf(join).map(({ origin }) => origin));
  return qualifiedReads.filter(
    ({ from, owner, parts }) =>
      (owner ? beneath.has(owner.origin) && !holdsJoin(owner) : parts.length > 1) && from.some(holdsJoin),
  );
}

/** The reads by later steps that may reach back through a step, to a DataFrame, an alias or a dropped column before it. */
export function readsPast(step: Origin, { qualifiedReads }: Program): QualifiedRead[] {
  const holdsStep = holding(({ origin }) => origin === step);
  return qualifiedReads.filter(({ from, owner }) => from.some(holdsStep) && !(owner && holdsStep(owner)));
}

/** No step lists the column that a plain name reads. It may be one that a step dropped from an open schema. */
export function isUnlisted({ from, owner, parts: [name, field] }: QualifiedRead): boolean {
  if (owner || field !== undefined) return false;
  const columns = from.flatMap(operatorsOf).flatMap(outputOf);
  return columns.every((column) => column.name.toLowerCase() !== name?.toLowerCase());
}

/** Each run of the join once, however many actions plan it. */
export function runsOf(join: Join, { program, runs = [] }: FixContext): { join: Join; program: Program }[] {
  return [...new Map([{ join, program }, ...runs].map((run) => [run.join.written ?? run.join, run])).values()];
}

/** The reads through the join in every run, each with the join as it stands in that run. */
export const laterReads = (join: Join, context: FixContext): (QualifiedRead & { readonly join: Join })[] =>
  runsOf(join, context).flatMap((run) =>
    readsThrough(run.join, run.program).map((read) => ({ ...read, join: run.join })),
  );

/** The steps after the join whose expressions are not known, and so may read any column by any name. */
export function unknownReadersOf(join: Join, { roots }: Program): Plan[] {
  const holdsJoin = holding((plan) => plan.kind === "join" && plan.origin === join.origin);
  const isUnknown = (expr: Expr): boolean => expr.kind === "opaque" && expr.cause === "unknown" && !expr.repeatable;
  return roots
    .flatMap(({ plan }) => (holdsJoin(plan) ? operatorsOf(plan) : []))
    .filter(
      (plan) => childrenOf(plan).some(holdsJoin) && expressionsOf(plan).some((expr) => someExpr(expr, isUnknown)),
    );
}

const PASSES_COLUMNS = new Set<Plan["kind"]>(["filter", "sort", "limit", "repartition", "cache", "hint"]);

/** Whether a branch that the plans do not follow takes the join's result, and so may read columns that they do not. */
export function isReadInOtherBranch(join: Join, { branchings }: Program): boolean {
  const holdsJoin = holding((plan) => plan.kind === "join" && plan.origin === join.origin);
  const onlySkips = (taken: Plan, other: Plan): boolean =>
    taken === other || (PASSES_COLUMNS.has(taken.kind) && isUnary(taken) && onlySkips(taken.child, other));
  return branchings.some(({ taken, others }) => others.some((other) => holdsJoin(other) && !onlySkips(taken, other)));
}

/** Whether the other side of a self-join is computed from this one. */
export function feedsOtherSide(join: Join, side: Side): boolean {
  // A self-join renames the columns of its right side.
  const asWritten = (plan: Plan): Plan => (plan.origin === join.origin && isUnary(plan) ? plan.child : plan);
  const { kind, origin } = asWritten(join[side]);
  return operatorsOf(asWritten(join[otherSide(side)])).some((plan) => plan.kind === kind && plan.origin === origin);
}

/** Gives a test for the operators that the same piece of source made, in any call or turn of a loop. */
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

/** The steps that make a salt which the fix rewrites. */
export const definitionsOf = (fix: Fix): Origin[] =>
  "definitions" in fix ? SIDES.flatMap((side) => fix.definitions[side] ?? []) : [];

/** Says whether another analysis reads a salt that the fix redefines, in an action that the fix's own analysis lacks. */
export function saltReadElsewhere(fix: Fix, own: Plans, other: Plans): Phrase | undefined {
  if (!("definitions" in fix)) return undefined;
  const isRead = definitionsOf(fix).some((step) => {
    const seen = new Set(otherUsesOf(step, fix.join, own).map((use) => placeIn(own, use)));
    const uses = usesOf(placeIn(own, step), placeIn(own, fix.join.origin), other);
    return uses.some((use) => !seen.has(placeIn(other, use)));
  });
  return isRead ? phrase`It reads the salted rows, which would change.` : undefined;
}
