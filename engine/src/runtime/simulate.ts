import { lazy, phrase } from "../base";
import { filledCacheBytes } from "../cardinality";
import type { Catalog } from "../catalog";
import { concernsJoins, type Join, operatorsOf, operatorsOfAction, type Plan, type Root, withWrite } from "../logical";
import { optimize, type Planning, type RuleChange } from "../optimizer";
import { isJoinOperator } from "../physical";
import { Execution } from "./execution";
import { joinPrediction, notRun } from "./join-prediction";
import { largestOf } from "./loads";
import type { JoinPrediction, Simulation } from "./prediction";
import { isSkewSetting } from "./skew-settings";
import { mostHeldRows, stagePredictions, stepPredictions } from "./stage-prediction";

const isJoin = (plan: Plan): plan is Join => plan.kind === "join";

type Optimized = ReturnType<typeof optimize> & { readonly operators: readonly Plan[] };

/** `twin` is a run of the same plan that differs only in skew settings. */
function simulationOf(root: Root, planning: Planning, optimized: () => Optimized, twin?: Execution): Simulation {
  const { catalog, settings } = planning;
  const executed = lazy(() => new Execution(optimized().operators, planning, twin));
  const finalPlan = () => executed().finalPlanOf(optimized().plan);
  const stages = lazy(() => stagePredictions(finalPlan(), executed()));
  const steps = lazy(() => stepPredictions(action, executed()));
  const stagesByJoin = lazy(
    () =>
      new Map(
        stages().flatMap((stage) =>
          stage.operators.filter(isJoinOperator).map(({ logical }) => [logical, stage] as const),
        ),
      ),
  );
  const joins: JoinPrediction[] = [];
  const operatorsAsWritten = operatorsOfAction(root.plan);
  const hasJoins = operatorsAsWritten.some(concernsJoins);
  const action: Simulation = {
    root,
    settings,
    joins,
    hints: hasJoins ? optimized().hints : [],
    get optimized() {
      return optimized().plan;
    },
    get physical() {
      return executed().initial.root;
    },
    get finalPlan() {
      return finalPlan();
    },
    get stages() {
      return stages();
    },
    get worstStage() {
      const worst = largestOf(stages(), mostHeldRows);
      return worst.tasks && worst;
    },
    get steps() {
      return steps();
    },
    stageOf: ({ join }) => stagesByJoin().get(join),
    under(added) {
      const changed = { ...root, settings: [...root.settings, ...added] };
      if (planning.observed || !added.every(isSkewSetting)) return simulate(changed, catalog);
      const replanning = { ...planning, settings: catalog.settingsAt(changed) };
      const isAlike = !hasJoins || executed().splitsAlikeUnder(replanning.settings);
      return isAlike ? action : simulationOf(changed, replanning, optimized, executed());
    },
  };
  if (!hasJoins) return action;

  const { operators, removedJoins, notes } = optimized();
  const written = new Map(operatorsAsWritten.filter(isJoin).map((join) => [join.written, join]));
  written.delete(undefined);
  const predict = (join: Join, execution: Execution): JoinPrediction => {
    const inCode = { action, written: written.get(join.written), notes: notes.get(join.origin) ?? [] };
    const prediction = joinPrediction(execution.runOf(join), inCode, execution.context);
    const { streaming } = execution.provenanceOf(join);
    return streaming ? notRun(prediction, "streaming", phrase`A streaming join is not predicted`) : prediction;
  };
  for (const join of operators.filter(isJoin)) joins.push(predict(join, executed()));
  for (const { join, reason } of removedJoins)
    joins.push(notRun(predict(join, new Execution(operatorsOf(join), planning)), "removed", reason));
  return action;
}

/** Predicts what Spark does at one action. Its joins are predicted at once, and all else when it is first asked for. */
export function simulate(root: Root, catalog: Catalog, trace?: (change: RuleChange) => void): Simulation {
  const planning: Planning = {
    catalog,
    settings: catalog.settingsAt(root),
    observed: catalog.contents.observed?.get(root.origin),
    filledCacheBytes: (cache) => filledCacheBytes(cache, planning),
  };
  const optimized = lazy((): Optimized => {
    const result = optimize(root.plan, planning, { trace });
    const plan = withWrite(result.plan, root);
    return { ...result, plan, operators: operatorsOf(plan) };
  });
  return simulationOf(root, planning, optimized);
}
