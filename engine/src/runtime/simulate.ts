import { phrase } from "../base";
import { filledCacheBytes } from "../cardinality";
import type { Catalog } from "../catalog";
import { type Join, operatorsOf, operatorsOfAction, type Plan, type Root, withWrite } from "../logical";
import { optimize, type Planning, type RuleChange } from "../optimizer";
import { Execution } from "./execution";
import { joinPrediction, notRun } from "./join-prediction";
import type { JoinPrediction, Simulation, StagePrediction } from "./prediction";
import { isSkewSetting } from "./skew-settings";
import { stagePredictions } from "./stage-prediction";

const isJoin = (plan: Plan): plan is Join => plan.kind === "join";

/** Predicts what Spark does at one action. One with no join is planned and run only when its plans are asked for. */
export function simulate(root: Root, catalog: Catalog, trace?: (change: RuleChange) => void): Simulation {
  const planning: Planning = {
    catalog,
    settings: catalog.settings(root.settings),
    filledCacheBytes: (cache) => filledCacheBytes(cache, planning),
  };
  const { plan: query, removedJoins, notes, hints } = optimize(root.plan, planning, { trace });
  const plan = withWrite(query, root);
  const written = new Map<Join["written"], Join>();
  for (const operator of operatorsOfAction(root.plan))
    if (isJoin(operator) && operator.written) written.set(operator.written, operator);
  const predict = (join: Join, execution: Execution): JoinPrediction => {
    const inCode = { root, written: written.get(join.written), notes: notes.get(join.origin) ?? [] };
    const prediction = joinPrediction(execution.runOf(join), inCode, execution.context);
    const { streaming } = execution.provenanceOf(join);
    return streaming ? notRun(prediction, "streaming", phrase`A streaming join is not predicted`) : prediction;
  };

  const operators = operatorsOf(plan);
  let execution: Execution | undefined;
  let stages: StagePrediction[] | undefined;
  const executed = (): Execution => {
    execution ??= new Execution(operators, planning);
    return execution;
  };
  const removed = removedJoins.map(({ join, reason }) =>
    notRun(predict(join, new Execution(operatorsOf(join), planning)), "removed", reason),
  );
  const predictAll = (run: () => Execution): JoinPrediction[] => [
    ...operators.filter(isJoin).map((join) => predict(join, run())),
    ...removed,
  ];
  const joins = predictAll(executed);
  return {
    root,
    joins,
    hints,
    optimized: plan,
    joinsUnder(added) {
      const changed = { ...root, settings: [...root.settings, ...added] };
      if (!added.every(isSkewSetting)) return simulate(changed, catalog).joins;
      const settings = catalog.settings(changed.settings);
      if (executed().splitsAlikeUnder(settings)) return joins;
      const rerun = new Execution(operators, { ...planning, settings }, executed());
      return predictAll(() => rerun);
    },
    get physical() {
      return executed().initial.root;
    },
    get finalPlan() {
      return executed().finalPlanOf(plan);
    },
    get stages() {
      stages ??= stagePredictions(executed().finalPlanOf(plan), executed());
      return stages;
    },
  };
}
