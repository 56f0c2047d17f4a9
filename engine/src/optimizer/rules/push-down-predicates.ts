import type { Origin } from "../../base";
import {
  type Expr,
  type Filter,
  isCall,
  isDeterministic,
  type Join,
  outputOf,
  type Plan,
  type Side,
  splitAt,
  type Union,
} from "../../logical";
import {
  keyOf,
  outputIds,
  pairedUp,
  partition,
  readsOnly,
  sameItems,
  substitute,
  withoutRepeats,
} from "../expressions";
import type { JoinNotes } from "../join-notes";
import { isInnerLike, needsMatch, passesOn } from "../join-types";
import { pushThrough } from "../push-through";
import { filtered, withConditions } from "../rewriting";
import {
  type CopyBudget,
  passThrough,
  type TopDownPass,
  type TopDownStep,
  transformDown,
  withChildren,
} from "../transform";
import { eliminateOuterJoin } from "./eliminate-outer-join";

import { fitsInJoin, reorderJoin } from "./reorder-join";

/** Deterministic conditions on their way down, and the line of the one that was written lowest. */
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

/** An unread condition that names no column may still be the join's own. */
const mayBeAnything = (part: Expr): boolean =>
  part.kind === "opaque" && part.cause === "unknown" && part.args.length === 0;

/** `PushPredicateThroughJoin`. */
function throughJoin(join: Join, pending: Pending | undefined): TopDownStep<Pending> {
  const down: Record<Side, Expr[]> = { left: [], right: [] };
  const goesDown = (part: Expr, takes: typeof needsMatch): boolean => {
    const side = readsOnly(part, outputIds(join.left)) ? "left" : readsOnly(part, outputIds(join.right)) && "right";
    if (!side || !takes(join.type, side) || !isDeterministic(part) || mayBeAnything(part)) return false;
    down[side].push(part);
    return true;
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
  /** Whether it has left work for another round. */
  unsettled = false;
  readonly satisfy = applied;
  private readonly reorder: (plan: Plan) => Plan;

  constructor(
    private readonly notes: JoinNotes,
    private readonly stalls: boolean,
  ) {
    this.reorder = reorderJoin(notes);
  }

  same(a: Pending, b: Pending): boolean {
    return sameItems(withoutRepeats(a.parts).map(keyOf), withoutRepeats(b.parts).map(keyOf));
  }

  step(written: Plan, pending: Pending | undefined): TopDownStep<Pending> {
    const plan = this.reorder(written);
    if (plan.kind === "filter") return this.throughFilter(plan, pending);
    if (plan.kind === "join") {
      const join = pending ? eliminateOuterJoin(plan, pending.parts, pending.origin, this.notes) : plan;
      this.unsettled ||= join !== plan;
      return throughJoin(join, pending);
    }
    if (!pending) return passThrough(plan);
    if (plan.kind === "union") return throughUnion(plan, pending);
    if ("child" in plan && plan.kind !== "cache") return throughUnary(plan, pending);
    return { ...passThrough<Pending>(plan), build: (inputs) => applied(withChildren(plan, inputs), pending) };
  }

  /** `CombineFilters`. Nothing passes a random test, but that test's neighbours do go down. */
  private throughFilter(filter: Filter, pending: Pending | undefined): TopDownStep<Pending> {
    const { child, condition, origin } = filter;
    if (!pending && child.kind === "scan") return { inputs: [], demands: [], build: () => filter };
    if (pending && absorbs(pending, condition))
      return { inputs: [child], demands: [pending], build: ([input]) => input as Plan };
    const parts = splitAt("and", condition);
    const merges = pending !== undefined && isDeterministic(condition);
    const stalls = merges && this.stalls && child.kind !== "scan";
    this.unsettled ||= stalls;
    const [moving, staying] = merges
      ? partition(withoutRepeats(parts.concat(pending.parts)), () => !stalls)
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
 * Moves each condition as far down as it keeps its meaning. On the way it reorders inner joins and narrows outer ones.
 * With `stalls`, two filters that merge go no further, as in Spark's own first round. Other rules then meet them there:
 * a constant propagates, and a correlated scalar subquery becomes a join.
 */
export function pushDownPredicates(
  root: Plan,
  notes: JoinNotes,
  budget: CopyBudget,
  stalls = false,
): { plan: Plan; unsettled: boolean } {
  const pass = new PushDown(notes, stalls);
  return { plan: transformDown(root, pass, budget), unsettled: pass.unsettled };
}
