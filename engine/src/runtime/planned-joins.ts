import { type BySide, bySide } from "../cardinality";
import { type Join, type Plan, SIDES } from "../logical";
import { type PlannerBytes, sideBytes } from "../optimizer";
import type { Selection } from "../physical";
import { isShuffled, selectJoin } from "../physical";
import { isClustering, reusesPartitioning } from "./layout/clustering";
import { type Exchanges, exchangesOf, shuffledPartitioning, streamedLayout } from "./layout/exchanges";
import type { Layout, Partitioning, Step } from "./layout/layout";
import { operatorLayout } from "./layout/operator-layout";
import type { World } from "./world";

/** A join in the physical plan that Spark makes before the run. */
export interface PlannedJoin {
  readonly join: Join;
  readonly bytes: BySide<PlannerBytes>;
  readonly selection: Selection;
  readonly exchanges: Exchanges | undefined;
  /** The first later step that relies on its partitioning. */
  reusedBy?: Step;
}

export interface PhysicalPlan {
  readonly joins: ReadonlyMap<Join, PlannedJoin>;
  readonly layouts: ReadonlyMap<Plan, Layout>;
  /** The aggregates and windows that need no shuffle of their own. */
  readonly reusing: ReadonlySet<Plan>;
}

/** Steps that pass a `repartition`'s promise on to the action. */
const KEEPS_PROMISE = new Set(["project", "filter", "sort"]);

function promiseAt(root: Plan, layout: Layout): Step | undefined {
  let top = root;
  while ("child" in top && KEEPS_PROMISE.has(top.kind)) top = top.child;
  return layout.partitioning?.promisedBy === top.origin ? { kind: "repartition", origin: top.origin } : undefined;
}

/** `operators` has each after its inputs, and the root last. */
export function plannedJoins(operators: readonly Plan[], world: World): PhysicalPlan {
  const planned = new Map<Join, PlannedJoin>();
  const layouts = new Map<Plan, Layout>();
  const layoutOf = (plan: Plan): Layout => layouts.get(plan) as Layout;
  const reusing = new Set<Plan>();
  const onReuse = (partitioning: Partitioning | undefined, step: Step): void => {
    for (const join of partitioning?.joins ?? []) (planned.get(join) as PlannedJoin).reusedBy ??= step;
  };

  const joinLayout = (join: Join): Layout => {
    const inputs = bySide((side) => layoutOf(join[side]));
    const bytes = bySide((side) => sideBytes(join, side, world.planning));
    const selection = selectJoin(
      join,
      bySide((side) => ({ bytes: bytes[side] })),
      world.settings,
    );
    const exchanges = isShuffled(selection.choice) ? exchangesOf(join, inputs, world) : undefined;
    planned.set(join, { join, bytes, selection, exchanges, reusedBy: undefined });
    if (!exchanges) return selection.choice ? streamedLayout(join, selection.choice, inputs) : { tasks: undefined };
    for (const side of SIDES)
      if (!exchanges[side].shuffled) onReuse(inputs[side].partitioning, { kind: "join", origin: join.origin });
    return { tasks: exchanges.partitions, partitioning: shuffledPartitioning(join, exchanges, inputs) };
  };

  for (const plan of operators) {
    layouts.set(plan, plan.kind === "join" ? joinLayout(plan) : operatorLayout(plan, layoutOf, world, "planned"));
    if (!isClustering(plan) || !reusesPartitioning(plan, layoutOf(plan.child))) continue;
    reusing.add(plan);
    onReuse(layoutOf(plan.child).partitioning, { kind: plan.kind, origin: plan.origin });
  }
  const root = operators.at(-1) as Plan;
  const promise = promiseAt(root, layoutOf(root));
  if (promise) onReuse(layoutOf(root).partitioning, promise);
  return { joins: planned, layouts, reusing };
}
