import { Catalog, type SettingKey } from "@joinlens/engine/catalog";
import { type JoinPrediction, type Simulation, simulate } from "@joinlens/engine/execution";
import { type Join, operatorsOf, type Plan, type Root, transformUp } from "@joinlens/engine/plan";
import type { Origin, Phrase } from "@joinlens/engine/reasons";
import { cureFor } from "@joinlens/engine/remedies";
import { check, type Finding } from "@joinlens/engine/rules";
import type { Predicted } from "./report";
import { grownTable } from "./what-if-growth";
import type { Scenario } from "./what-if-scenario";

/** A join as it would run in a scenario. */
export interface Trial {
  readonly prediction: JoinPrediction;
  readonly simulation: Simulation;
  readonly catalog: Catalog;
  readonly findings: readonly Finding[];
  /** Why a part of the scenario could not be tried. */
  readonly refusals: readonly Phrase[];
}

const NOT_WRITTEN: Phrase = ["Spark makes this join itself, so it has no side to put a hint on."];

/** The scenario's settings, as Spark spells them. */
export function settingsOf({ partitions, threshold, adaptive }: Scenario): Map<SettingKey, string> {
  const settings: [SettingKey, number | boolean | undefined][] = [
    ["spark.sql.shuffle.partitions", partitions],
    ["spark.sql.autoBroadcastJoinThreshold", threshold],
    ["spark.sql.adaptive.enabled", adaptive],
  ];
  return new Map(settings.flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])));
}

function catalogFor({ prediction, analysis: { catalog } }: Predicted, scenario: Scenario): Catalog {
  const read = new Set(operatorsOf(prediction.root.plan).flatMap((plan) => (plan.kind === "scan" ? plan.table : [])));
  const tables = [...read].flatMap((key) => catalog.stats(key) ?? []);
  const conf = new Map([...catalog.contents.conf, ...settingsOf(scenario)]);
  // It would hide the number of partitions that is being tried.
  if (scenario.partitions) conf.delete("spark.sql.adaptive.coalescePartitions.initialPartitionNum");
  return new Catalog({
    ...catalog.contents,
    conf,
    tables: tables.map((each) => grownTable(each, scenario.growth ?? 1)),
  });
}

function withHint(root: Plan, { join }: JoinPrediction, written: Join, hint: NonNullable<Scenario["hint"]>): Plan {
  const replaced = [join.hints?.left?.origin, join.hints?.right?.origin];
  return transformUp(root, (plan, original) => {
    if (plan.kind === "hint" && replaced.includes(plan.origin)) return plan.child;
    if (original !== written || plan.kind !== "join") return plan;
    const hinted: Plan = { kind: "hint", strategy: hint.strategy, child: plan[hint.side], origin: plan.origin };
    return { ...plan, [hint.side]: hinted };
  });
}

/** The same join in another simulation of its action. A CTE that is used twice has two of one origin. */
function counterpart({ prediction, analysis }: Predicted, simulation: Simulation): JoinPrediction {
  const alike = ({ joins }: Simulation): JoinPrediction[] => joins.filter(({ origin }) => origin === prediction.origin);
  const before = analysis.simulations.find(({ joins }) => joins.includes(prediction));
  const after = alike(simulation);
  return after[before ? alike(before).indexOf(prediction) : 0] ?? after[0] ?? prediction;
}

function trialOf(plan: Predicted, root: Root, catalog: Catalog, refusals: readonly Phrase[]): Trial {
  const simulation = simulate(root, catalog);
  const prediction = counterpart(plan, simulation);
  const program = { ...plan.analysis.program, roots: [root] };
  const findings = check(
    { program, simulations: [simulation], catalog, bySource: plan.analysis.sites.bySource },
    (error) => {
      throw error;
    },
  );
  return {
    prediction,
    simulation,
    catalog,
    refusals,
    findings: findings.filter((each) => each.prediction === prediction),
  };
}

/** Simulates a join's action again, in a scenario. */
export function whatIf(plan: Predicted, scenario: Scenario): Trial {
  const { root, written } = plan.prediction;
  const { hint, saltFactor } = scenario;
  const tried: ReadonlyMap<string, string> = settingsOf(scenario);
  const changed = {
    ...root,
    settings: root.settings.filter(({ key }) => !tried.has(key)),
    plan: hint && written ? withHint(root.plan, plan.prediction, written, hint) : root.plan,
  };
  const trial = trialOf(plan, changed, catalogFor(plan, scenario), hint && !written ? [NOT_WRITTEN] : []);
  if (saltFactor === undefined) return trial;
  const salted = cureFor("salt", trial.prediction, trial.catalog, { saltFactor });
  if ("refused" in salted) return { ...trial, refusals: [...trial.refusals, salted.refused] };
  return salted.after ? trialOf(plan, salted.after.root, trial.catalog, trial.refusals) : trial;
}

/** The joins of these plans as they would run if the code did not write the settings at these origins. */
export function withoutSettings(
  plans: readonly Predicted[],
  origins: ReadonlySet<Origin>,
  key: string,
): JoinPrediction[] {
  const simulations = new Map<Root, Simulation>();
  return plans.map((plan) => {
    const { root } = plan.prediction;
    const settings = root.settings.filter((setting) => setting.key !== key || !origins.has(setting.origin));
    const simulation = simulations.get(root) ?? simulate({ ...root, settings }, plan.analysis.catalog);
    simulations.set(root, simulation);
    return counterpart(plan, simulation);
  });
}
