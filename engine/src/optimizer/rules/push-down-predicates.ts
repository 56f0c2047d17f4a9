import type { Origin } from "../../base";
import { sameItems } from "../../base";
import {
  type Expr,
  type Filter,
  isBarrier,
  isCall,
  isDeterministic,
  isUnary,
  type Join,
  outputOf,
  type Plan,
  type Side,
  splitAt,
  type Union,
} from "../../logical";
import { keyOf, outputIds, pairedUp, partition, readsOnly, substitute, withoutRepeats } from "../expressions";
import { isInnerLike, isLeftExistence, needsMatch, passesOn } from "../join-types";
import { pushThrough } from "../push-through";
import { filtered, withConditions } from "../rewriting";
import { type OptimizerContext, operatorRule, type Rule } from "../rule";
import { passThrough, stopAt, type TopDownPass, type TopDownStep, transformDown, withChildren } from "../transform";
import { narrowOuterJoin } from "./eliminate-outer-join";
import { fitsInJoin } from "./reorder-join";

/** Deterministic conditions on their way down. `origin` is that of the lowest filter that they come from. */
interface Pending {
  readonly parts: readonly Expr[];
  readonly origin: Origin;
}

const pendingOf = (parts: readonly Expr[], origin: Origin): Pending | undefined =>
  parts.length === 0 ? undefined : { parts, origin };

const applied = (plan: Plan, pending: Pending | undefined): Plan =>
  pending ? filtered(plan, withoutRepeats(pending.parts), pending.origin) : plan;

function throughUnary(plan: Plan & { child: Plan }, { parts, origin }: Pending): TopDownStep<Pending> {
  const down: Expr[] = [];
  const up: Expr[] = [];
  for (const part of parts) {
    const below = pushThrough(plan, part);
    if (!below) up.push(part);
    else if (isCall(below, "and")) down.push(...splitAt("and", below));
    else down.push(below);
  }
  return {
    inputs: [plan.child],
    demands: [pendingOf(down, origin)],
    build: (inputs) => filtered(withChildren(plan, inputs), withoutRepeats(up), origin),
  };
}

function throughUnion(union: Union, { parts, origin }: Pending): TopDownStep<Pending> {
  const demands = union.children.map((child) => {
    const names = pairedUp(union.columns, outputOf(child));
    return pendingOf(
      parts.map((part) => substitute(part, names)),
      origin,
    );
  });
  return passThrough(union, demands);
}

/** A condition that JoinLens cannot read may test both sides, even if it names no column. */
const mayBeAnything = (part: Expr): boolean =>
  part.kind === "opaque" && part.cause === "unknown" && part.args.length === 0;

/** The side that a condition may be tested on, among those that `takes` allows. */
function sideFor(part: Expr, join: Join, takes: typeof needsMatch): Side | undefined {
  const side = readsOnly(part, outputIds(join.left)) ? "left" : readsOnly(part, outputIds(join.right)) && "right";
  return side && takes(join.type, side) && isDeterministic(part) && !mayBeAnything(part) ? side : undefined;
}

function throughJoin(join: Join, pending: Pending | undefined): TopDownStep<Pending> {
  const down: Record<Side, Expr[]> = { left: [], right: [] };
  const goesDown = (part: Expr, takes: typeof needsMatch): boolean => {
    const side = sideFor(part, join, takes);
    if (side) down[side].push(part);
    return side !== undefined;
  };
  const kept: Expr[] = [];
  const up: Expr[] = [];
  for (const part of pending?.parts ?? [])
    if (!goesDown(part, passesOn)) (isInnerLike(join.type) && fitsInJoin(part) ? kept : up).push(part);
  for (const part of splitAt("and", join.condition)) if (!goesDown(part, needsMatch)) kept.push(part);
  const rewritten = withConditions(join, withoutRepeats(kept));
  const origin = pending?.origin ?? join.origin;
  return {
    inputs: [join.left, join.right],
    demands: [pendingOf(down.left, origin), pendingOf(down.right, origin)],
    build: (inputs) => filtered(withChildren(rewritten, inputs), withoutRepeats(up), origin),
  };
}

/** `(x OR y) AND y` is `y`, which Spark sees only where `y` comes down alone. */
function absorbs({ parts }: Pending, condition: Expr): boolean {
  const [only, ...others] = withoutRepeats(parts);
  if (!only || others.length > 0 || !isCall(condition, "or") || !isDeterministic(condition)) return false;
  return splitAt("or", condition).some((part) => keyOf(part) === keyOf(only));
}

class PushDown implements TopDownPass<Pending> {
  readonly satisfy = applied;

  constructor(
    private readonly context: OptimizerContext,
    private readonly stopsAtMerge: boolean,
  ) {}

  same(a: Pending, b: Pending): boolean {
    return sameItems(withoutRepeats(a.parts).map(keyOf), withoutRepeats(b.parts).map(keyOf));
  }

  step(plan: Plan, pending: Pending | undefined): TopDownStep<Pending> {
    if (!pending && !this.context.mayHold(plan, "unplaced-condition")) return stopAt(plan);
    if (plan.kind === "filter") return this.throughFilter(plan, pending);
    if (plan.kind === "join") {
      const join = pending ? narrowOuterJoin(plan, pending.parts, pending.origin, this.context.notes) : plan;
      return throughJoin(join, pending);
    }
    if (!pending) return passThrough(plan);
    if (plan.kind === "union") return throughUnion(plan, pending);
    if (isUnary(plan) && !isBarrier(plan)) return throughUnary(plan, pending);
    return { ...passThrough<Pending>(plan), build: (inputs) => applied(withChildren(plan, inputs), pending) };
  }

  /** Spark's `CombineFilters`. No condition from above passes a random test, but the other parts of its own filter go down. */
  private throughFilter(filter: Filter, pending: Pending | undefined): TopDownStep<Pending> {
    const { child, condition, origin } = filter;
    if (!pending && (child.kind === "scan" || child.kind === "cache")) return stopAt(filter);
    if (pending && absorbs(pending, condition))
      return { inputs: [child], demands: [pending], build: ([input]) => input as Plan };
    const parts = splitAt("and", condition);
    const merges = pending !== undefined && isDeterministic(condition);
    const stops = merges && this.stopsAtMerge && child.kind !== "scan";
    const [moving, staying] = merges
      ? partition(withoutRepeats(parts.concat(pending.parts)), () => !stops)
      : partition(parts, isDeterministic);
    return {
      inputs: [child],
      demands: [pendingOf(moving, origin)],
      build: (inputs) => {
        const result = filtered(inputs[0] as Plan, staying, origin);
        const stayed =
          result.kind === "filter" && result.child === child && sameItems(splitAt("and", result.condition), parts);
        return applied(stayed ? filter : result, merges ? undefined : pending);
      },
    };
  }
}

/**
 * Moves each condition as far down as it keeps its meaning. A condition on both sides of an inner join becomes part of the
 * join's own, and one that drops an outer join's padded rows makes that join inner.
 *
 *     Filter ((a = c) AND (b > 1))          Join Inner, (a = c)
 *     +- Join Inner                   =>    :- Filter (b > 1)
 *        :- Relation t[a,b]                 :  +- Relation t[a,b]
 *        +- Relation u[c]                   +- Relation u[c]
 */
export const pushDownPredicates: Rule = {
  name: "PushDownPredicates",
  needs: ["unplaced-condition"],
  apply: (plan, context) => transformDown(plan, new PushDown(context, false), context.budget),
};

/**
 * As `PushDownPredicates`, but two filters that merge go no further, as in Spark's own first round. Other rules then meet
 * them there: a constant propagates, and a correlated scalar subquery becomes a join.
 *
 *     Filter (a = 1)                  Filter ((a = c) AND (a = 1))
 *     +- Filter (a = c)         =>    +- Join Inner
 *        +- Join Inner
 */
export const pushDownPredicatesUntilMerged: Rule = {
  name: "PushDownPredicatesUntilMerged",
  needs: ["unplaced-condition"],
  apply: (plan, context) => transformDown(plan, new PushDown(context, true), context.budget),
};

/**
 * A join that has just been made from a subquery may have conditions on one side alone. This pushes those down, and
 * leaves the rest of the plan as it is.
 *
 *     Join LeftSemi, ((a = c) AND (c > 1))          Join LeftSemi, (a = c)
 *     :- Relation t[a]                        =>    :- Relation t[a]
 *     +- Relation u[c]                              +- Filter (c > 1)
 *                                                      +- Relation u[c]
 */
export const pushPredicateThroughJoin = operatorRule({
  name: "PushPredicateThroughJoin",
  on: ["join"],
  needs: ["left-existence-join", "unplaced-condition"],
  apply(join, context) {
    const moves =
      isLeftExistence(join.type) && splitAt("and", join.condition).some((part) => sideFor(part, join, needsMatch));
    return moves ? pushDownPredicates.apply(join, context) : join;
  },
});
