import { type Phrase, phrase } from "../base";
import { filledCacheBytes, RealData } from "../cardinality";
import type { Catalog } from "../catalog";
import { childrenOf, type Join, operatorsOf, type Plan, type Root } from "../logical";
import { optimize, type Planning } from "../optimizer";
import { holdBackNeighbours } from "./adaptive/shared-stages";
import type { Layout } from "./layout/layout";
import { operatorLayout } from "./layout/operator-layout";
import { type PhysicalPlan, type PlannedJoin, plannedJoins } from "./planned-joins";
import { predictJoin, type Surroundings } from "./predict-join";
import type { JoinPrediction, Simulation } from "./prediction";
import { sourcesOf } from "./sources";
import type { World } from "./world";

const isJoin = (plan: Plan): plan is Join => plan.kind === "join";

/** A join that does not run as a batch join keeps its sides, but has no strategy and no tasks. */
function notRun(prediction: JoinPrediction, status: JoinPrediction["status"], reason: Phrase): JoinPrediction {
  const still = { moves: undefined, shuffle: undefined };
  return {
    ...prediction,
    status,
    planned: { choice: undefined, cause: "unknown", reasons: [], ignoredHints: [], missing: [], assumptions: [] },
    adaptive: undefined,
    left: { ...prediction.left, ...still },
    right: { ...prediction.right, ...still },
    tasksBefore: undefined,
    tasksAfter: undefined,
    skew: [],
    memory: undefined,
    reasons: [reason],
    assumptions: [],
    missing: [],
  };
}

type Action = Omit<Surroundings, "layoutOf" | "sourceOf">;

/** Runs the stages in order. `operators` has each after its inputs. */
function run(operators: readonly Plan[], physical: PhysicalPlan, world: World, action: Action): JoinPrediction[] {
  const layouts = new Map<Plan, Layout>();
  const layoutOf = (input: Plan): Layout => layouts.get(input) as Layout;
  const isAsPlanned = (input: Plan): boolean => layoutOf(input) === physical.layouts.get(input);
  const around = { layoutOf, sourceOf: sourcesOf(operators, world.catalog), ...action };
  const found: JoinPrediction[] = [];
  for (const operator of operators) {
    if (isJoin(operator)) {
      const { prediction, layout } = predictJoin(physical.joins.get(operator) as PlannedJoin, around, world);
      const { streaming } = around.sourceOf(operator);
      found.push(streaming ? notRun(prediction, "streaming", phrase`A streaming join is not predicted`) : prediction);
      layouts.set(operator, layout);
    } else if (operator.kind !== "cache" && childrenOf(operator).every(isAsPlanned))
      layouts.set(operator, physical.layouts.get(operator) as Layout);
    else layouts.set(operator, operatorLayout(operator, layoutOf, world, "running"));
  }
  return found;
}

/** Of an optimized plan. */
function predictions(plan: Plan, planning: Planning, action: Action): JoinPrediction[] {
  const operators = operatorsOf(plan);
  const upToLastJoin = operators.slice(0, operators.findLastIndex(isJoin) + 1);
  if (upToLastJoin.length === 0) return [];
  const { catalog, settings } = planning;
  const world = { catalog, settings, planning, data: new RealData(operators, catalog) };
  const physical = plannedJoins(operators, world);
  const found = run(upToLastJoin, physical, world, action);
  return holdBackNeighbours(found, physical) ? run(upToLastJoin, physical, world, action) : found;
}

/** What Spark would do with each join of one action. */
export function simulate(root: Root, catalog: Catalog): Simulation {
  const planning: Planning = {
    catalog,
    settings: catalog.settings(root.settings),
    filledCacheBytes: (cache) => filledCacheBytes(cache, planning),
  };
  const { plan, removedJoins, notes, hints } = optimize(root.plan, planning);
  const written = new Map<Join["written"], Join>();
  for (const operator of operatorsOf(root.plan))
    if (isJoin(operator) && operator.written) written.set(operator.written, operator);
  const action = { root, notes, writtenOf: (join: Join) => written.get(join.written) };
  const removed = removedJoins.map(({ join, reason }) =>
    notRun(predictions(join, planning, action).at(-1) as JoinPrediction, "removed", reason),
  );
  return { root, optimized: plan, joins: predictions(plan, planning, action).concat(removed), hints };
}
