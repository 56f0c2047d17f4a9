import {
  childrenOf,
  type Expr,
  expressionsOf,
  type Join,
  operatorsOf,
  otherSide,
  type Plan,
  type Program,
  type QualifiedRead,
  type Side,
  someExpr,
} from "@joinlens/engine/logical";
import type { FixContext } from "./fix-context";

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

/** The other side was made from this one. */
export function feedsOtherSide(join: Join, side: Side): boolean {
  // A self-join renames the columns of its right side.
  const asWritten = (plan: Plan): Plan => (plan.origin === join.origin && "child" in plan ? plan.child : plan);
  const { kind, origin } = asWritten(join[side]);
  return operatorsOf(asWritten(join[otherSide(side)])).some((plan) => plan.kind === kind && plan.origin === origin);
}
