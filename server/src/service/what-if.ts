import { MB, type Origin, type Phrase, phrase } from "@joinlens/engine/base";
import { Catalog, grownTable, type Observations, type TableStats } from "@joinlens/engine/catalog";
import {
  actionAfter,
  hintObstacle,
  isSimulated,
  partitionsKey,
  type SimulatedFix,
  simulateFix,
  THRESHOLD,
} from "@joinlens/engine/fixes";
import { operatorsOfAction, type Plan, type Root, transformUpWithSubqueries } from "@joinlens/engine/logical";
import { check, type Finding } from "@joinlens/engine/rules";
import { type JoinPrediction, type Simulation, simulate } from "@joinlens/engine/runtime";
import type { SettingKey } from "@joinlens/engine/spark";
import type { Analysis, Predicted } from "./report";
import { counterpart, isStep, type Subject, type SubjectPlan, subjectOf } from "./subject";
import { observedInScenario } from "./what-if-observations";
import type { Scenario } from "./what-if-scenario";
import { reskewedTable } from "./what-if-tables";

/** An action as it would run in a scenario. */
export interface ScenarioResult {
  /** A step has none where a fix puts something else in its place. */
  readonly subject: Subject | undefined;
  readonly simulation: Simulation;
  readonly catalog: Catalog;
  /** Those of the whole action. */
  readonly findings: readonly Finding[];
  /** Why a part of the scenario could not be tried, or has no effect. */
  readonly refusals: readonly Phrase[];
}

type Hint = NonNullable<Scenario["hint"]>;

export const HINT_FIXES = { broadcast: "broadcast", merge: "merge-hint", shuffle_hash: "shuffle-hash" } as const;

export const ADAPTIVE = "spark.sql.adaptive.enabled";

/** The setting that decides the number of partitions, and its value. Under AQE that may be `initialPartitionNum`. */
export function partitionsSetting(plan: SubjectPlan, adaptive: boolean | undefined) {
  const { origin, action } = subjectOf(plan);
  const { root, settings: written } = action;
  const toggle = { key: ADAPTIVE, value: String(adaptive ?? written.get(ADAPTIVE)), phase: "runtime", origin } as const;
  const settings = plan.analysis.catalog.settingsAt({ ...root, settings: [...root.settings, toggle] });
  const key = partitionsKey(settings);
  return { key, count: Number(settings.get(key)) };
}

/** The scenario's settings, as Spark spells them. */
export function settingsOf(plan: SubjectPlan, { partitions, threshold, adaptive }: Scenario): Map<SettingKey, string> {
  const settings: [SettingKey, string | number | boolean | undefined][] = [
    [partitionsSetting(plan, adaptive).key, partitions],
    [THRESHOLD, threshold && threshold % MB === 0 ? `${threshold / MB}m` : threshold],
    [ADAPTIVE, adaptive],
  ];
  return new Map(settings.flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])));
}

/** The statistics of the tables that the subject's action reads. */
export function tablesOf(plan: SubjectPlan): TableStats[] {
  const operators = operatorsOfAction(subjectOf(plan).action.root.plan);
  const read = new Set(operators.flatMap((each) => (each.kind === "scan" ? each.table : [])));
  return [...read].flatMap((key) => plan.analysis.catalog.stats(key) ?? []);
}

/** What a run has measured of the subject's action. */
export const observedOf = (plan: SubjectPlan): Observations | undefined =>
  plan.analysis.catalog.contents.observed?.get(subjectOf(plan).action.root.origin);

function catalogFor(plan: SubjectPlan, scenario: Scenario): Catalog {
  const { catalog } = plan.analysis;
  const { growth = 1, hotShare = 1 } = scenario;
  const [observed, tried] = [observedOf(plan), settingsOf(plan, scenario)];
  const { origin } = subjectOf(plan).action.root;
  return new Catalog({
    ...catalog.contents,
    today: catalog.today?.value,
    conf: new Map([...catalog.contents.conf, ...tried]),
    observed: observed && new Map([[origin, observedInScenario(observed, scenario, tried)]]),
    tables: tablesOf(plan).map((table) => grownTable(reskewedTable(table, hotShare), growth)),
  });
}

/** Of a join that Spark makes itself, only the subquery can take a hint. A merge hint does the same on either side. */
export const hasPlaceFor = ({ written }: JoinPrediction, { strategy, side }: Hint): boolean =>
  written !== undefined || side === "right" || strategy === "merge";

/** The action's plan with the hint in place of the join's own, even where Spark ignores it or would fail by it. */
function withHint(prediction: JoinPrediction, { strategy, side }: Hint, catalog: Catalog): Plan | undefined {
  const { root, join, written } = prediction;
  if (!written) {
    const simulated = simulateFix(HINT_FIXES[strategy], prediction, catalog);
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

const joinIn = ({ joins }: Simulation, join: JoinPrediction): JoinPrediction =>
  counterpart(join, join.action.joins, joins) ?? join;

/** What every rule says of an action, whatever the config and the comments silence. */
export function findingsOf(simulation: Simulation, { program, sites }: Analysis, catalog: Catalog): Finding[] {
  const alone = { ...program, roots: [simulation.root] };
  return check({ program: alone, simulations: [simulation], catalog, bySource: sites.bySource }, (error) => {
    throw error;
  });
}

/** Several steps can share a place, as those of a `DISTINCT` aggregate do, and the user sees them as one. */
export const isAbout = ({ prediction, step }: Finding, subject: Subject | undefined): boolean =>
  subject !== undefined && (isStep(subject) ? step?.origin === subject.origin : prediction === subject);

/** The join in a scenario. A hint is tried before a salt, so that the salt meets the hinted strategy. */
function runJoin(join: JoinPrediction, { hint, saltFactor }: Scenario, root: Root, catalog: Catalog) {
  const hinted = hint && hasPlaceFor(join, hint) ? withHint(join, hint, catalog) : undefined;
  const subject = joinIn(simulate({ ...root, plan: hinted ?? root.plan }, catalog), join);
  const refusals = hint && hinted ? whyIgnored(subject, hint) : [];
  const salted = saltFactor === undefined ? undefined : simulateFix("salt", subject, catalog, { saltFactor });
  if (salted && "refused" in salted) return { subject, refusals: [...refusals, salted.refused] };
  return { subject: salted?.after ?? subject, refusals };
}

/** Simulates a subject's action again, in a scenario. `previewed` is the fix that the scenario names. */
export function whatIf(plan: SubjectPlan, scenario: Scenario, previewed?: SimulatedFix): ScenarioResult {
  const written = subjectOf(plan);
  const start = isStep(written) ? written : (previewed?.after ?? written);
  const { root } = (previewed && actionAfter(previewed)) ?? written.action;
  const tried: ReadonlyMap<string, string> = settingsOf(plan, scenario);
  const changed = { ...root, settings: root.settings.filter(({ key }) => !tried.has(key)) };
  const catalog = catalogFor(plan, scenario);
  const joined = isStep(start) ? undefined : runJoin(start, scenario, changed, catalog);
  const simulation = joined?.subject.action ?? simulate(changed, catalog);
  return {
    subject: isStep(start) ? counterpart(start, start.action.steps, simulation.steps) : joined?.subject,
    simulation,
    catalog,
    findings: findingsOf(simulation, plan.analysis, catalog),
    refusals: joined?.refusals ?? [],
  };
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
    return joinIn(simulation, plan.prediction);
  });
}
