import { MB, type Origin, type Phrase, phrase } from "@joinlens/engine/base";
import { Catalog } from "@joinlens/engine/catalog";
import { hintObstacle, isSimulated, partitionsKey, simulateFix, THRESHOLD } from "@joinlens/engine/fixes";
import { operatorsOf, type Plan, type Root, transformUpWithSubqueries } from "@joinlens/engine/logical";
import { check, type Finding } from "@joinlens/engine/rules";
import { type JoinPrediction, type Simulation, simulate } from "@joinlens/engine/runtime";
import type { SettingKey } from "@joinlens/engine/spark";
import { Settings } from "@joinlens/engine/spark";
import type { Predicted } from "./report";
import { grownTable } from "./what-if-growth";
import type { Scenario } from "./what-if-scenario";

/** A join as it would run in a scenario. */
export interface ScenarioResult {
  readonly prediction: JoinPrediction;
  readonly simulation: Simulation;
  readonly catalog: Catalog;
  readonly findings: readonly Finding[];
  /** Why a part of the scenario could not be tried, or has no effect. */
  readonly refusals: readonly Phrase[];
}

type Hint = NonNullable<Scenario["hint"]>;

export const HINT_FIXES = { broadcast: "broadcast", merge: "merge-hint", shuffle_hash: "shuffle-hash" } as const;

const ADAPTIVE = "spark.sql.adaptive.enabled";

/** The setting that decides the number of partitions, and its value. Under AQE that may be `initialPartitionNum`. */
export function partitionsSetting({ prediction, analysis }: Predicted, adaptive: boolean | undefined) {
  const { root, origin, settings: written } = prediction;
  const toggle = { key: ADAPTIVE, value: String(adaptive ?? written.get(ADAPTIVE)), phase: "runtime", origin } as const;
  const settings = new Settings(written.profile, analysis.catalog.contents.conf, [...root.settings, toggle]);
  const key = partitionsKey(settings);
  return { key, count: Number(settings.get(key)) };
}

/** The scenario's settings, as Spark spells them. */
export function settingsOf(plan: Predicted, { partitions, threshold, adaptive }: Scenario): Map<SettingKey, string> {
  const settings: [SettingKey, string | number | boolean | undefined][] = [
    [partitionsSetting(plan, adaptive).key, partitions],
    [THRESHOLD, threshold && threshold % MB === 0 ? `${threshold / MB}m` : threshold],
    [ADAPTIVE, adaptive],
  ];
  return new Map(settings.flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])));
}

function catalogFor(plan: Predicted, scenario: Scenario): Catalog {
  const { catalog } = plan.analysis;
  const read = new Set(
    operatorsOf(plan.prediction.root.plan).flatMap((each) => (each.kind === "scan" ? each.table : [])),
  );
  const tables = [...read].flatMap((key) => catalog.stats(key) ?? []);
  return new Catalog({
    ...catalog.contents,
    conf: new Map([...catalog.contents.conf, ...settingsOf(plan, scenario)]),
    tables: tables.map((each) => grownTable(each, scenario.growth ?? 1)),
  });
}

/** Of a join that Spark makes itself, only the subquery can take a hint. A merge hint does the same on either side. */
export const hasPlaceFor = ({ written }: JoinPrediction, { strategy, side }: Hint): boolean =>
  written !== undefined || side === "right" || strategy === "merge";

/** The action's plan with the hint in place of the join's own, even where Spark ignores it or would fail by it. */
function withHint({ prediction, analysis }: Predicted, { strategy, side }: Hint): Plan | undefined {
  const { root, join, written } = prediction;
  if (!written) {
    const simulated = simulateFix(HINT_FIXES[strategy], prediction, analysis.catalog);
    return isSimulated(simulated) ? simulated.after?.root.plan : undefined;
  }
  const replaced = [join.hints?.left?.origin, join.hints?.right?.origin];
  return transformUpWithSubqueries(root.plan, (plan, original) => {
    if (plan.kind === "hint" && replaced.includes(plan.origin)) return plan.child;
    if (original !== written || plan.kind !== "join") return plan;
    return { ...plan, [side]: { kind: "hint", strategy, child: plan[side], origin: plan.origin } };
  });
}

function whyIgnored(prediction: JoinPrediction, { strategy, side }: Hint): Phrase[] {
  const obstacle = hintObstacle(HINT_FIXES[strategy], prediction, side);
  if (obstacle) return [phrase`The hint is ignored. ${obstacle}`];
  return prediction.planned.ignoredHints.map(({ reason }) => phrase`The hint is ignored: ${reason}.`);
}

/** The same join in another simulation of its action. A CTE that is used twice has two of one origin. */
function counterpart({ prediction, analysis }: Predicted, simulation: Simulation): JoinPrediction {
  const alike = ({ joins }: Simulation): JoinPrediction[] => joins.filter(({ origin }) => origin === prediction.origin);
  const before = analysis.simulations.find(({ joins }) => joins.includes(prediction));
  const after = alike(simulation);
  return after[before ? alike(before).indexOf(prediction) : 0] ?? after[0] ?? prediction;
}

/** What every rule says of one join, whatever the config and the comments silence. */
export function findingsOf({ prediction, analysis }: Predicted, simulation: Simulation, catalog: Catalog): Finding[] {
  const program = { ...analysis.program, roots: [simulation.root] };
  const subject = { program, simulations: [simulation], catalog, bySource: analysis.sites.bySource };
  const findings = check(subject, (error) => {
    throw error;
  });
  return findings.filter((each) => each.prediction === prediction);
}

function resultOf(plan: Predicted, root: Root, catalog: Catalog): Omit<ScenarioResult, "refusals"> {
  const simulation = simulate(root, catalog);
  const prediction = counterpart(plan, simulation);
  return { prediction, simulation, catalog, findings: findingsOf({ ...plan, prediction }, simulation, catalog) };
}

/** Simulates a join's action again, in a scenario. */
export function whatIf(plan: Predicted, scenario: Scenario): ScenarioResult {
  const { root } = plan.prediction;
  const { hint, saltFactor } = scenario;
  const tried: ReadonlyMap<string, string> = settingsOf(plan, scenario);
  const hinted = hint && hasPlaceFor(plan.prediction, hint) ? withHint(plan, hint) : undefined;
  const changed = { ...root, settings: root.settings.filter(({ key }) => !tried.has(key)), plan: hinted ?? root.plan };
  const result = resultOf(plan, changed, catalogFor(plan, scenario));
  const refusals = hint && hinted ? whyIgnored(result.prediction, hint) : [];
  if (saltFactor === undefined) return { ...result, refusals };
  const salted = simulateFix("salt", result.prediction, result.catalog, { saltFactor });
  if ("refused" in salted) return { ...result, refusals: [...refusals, salted.refused] };
  return { ...(salted.after ? resultOf(plan, salted.after.root, result.catalog) : result), refusals };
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
