import { type Origin, sameItems } from "@joinlens/engine/base";
import type { Observations } from "@joinlens/engine/catalog";
import { check, type Finding, type RuleId } from "@joinlens/engine/rules";
import { type Simulation, simulate } from "@joinlens/engine/runtime";
import type { SparkRun } from "../../runs";
import type { Outcome } from "../analyze";
import type { Analysis } from "../report";
import { counterpart, isStep, type Subject } from "../subject";
import { observeAction } from "./observe-action";
import { type PlacedAction, type PlacedScan, placedActions } from "./placed-action";
import type { RunPlacement } from "./placement";
import { FirstSights } from "./same-rows";

export interface Checking {
  isOn(rule: RuleId): boolean;
  onFault(error: unknown): void;
}

interface MeasuredAction {
  /** What it was worked out from, besides the action itself. */
  readonly inputs: readonly unknown[];
  readonly observed: Observations;
  readonly simulation: Simulation;
}

const inputsOf = ({ joins, stages, scans }: PlacedAction): unknown[] => [
  ...joins.flatMap(({ executed, prediction, changed, swapped }) => [executed, prediction, changed, swapped]),
  ...stages.flatMap(({ executed, stage, steps, changed }) => [executed, stage, ...steps, changed]),
  ...scans.flatMap(({ executed, scan, changed }) => [executed, scan, changed]),
];

const SETTLED_BY_RUN = new Set<RuleId>([
  "skewed-join",
  "null-key-skew",
  "skewed-shuffle",
  "single-task",
  "missing-stats",
]);

/** The joins and steps of a measured action that the run is placed on. */
function subjectsThatRan({ action, joins, stages }: PlacedAction, now: Simulation): Subject[] {
  const own = joins.filter(({ isBorrowed }) => !isBorrowed);
  return [
    ...own.flatMap(({ prediction }) => counterpart(prediction, action.joins, now.joins) ?? []),
    ...stages.flatMap(({ steps }) => steps).flatMap((step) => counterpart(step, action.steps, now.steps) ?? []),
  ];
}

/** Where the run has shown a place's tasks, it speaks for the actions that did not run them, such as an `explain`. */
function withoutOverruled(findings: readonly Finding[], ran: ReadonlySet<Subject>): Finding[] {
  const shown = new Set([...ran].flatMap((it) => ((isStep(it) ? it.stage : it).observed ? it.origin : [])));
  const placed = new Set([...ran].map(({ action }) => action));
  return findings.filter(({ rule, origin, prediction, step }) => {
    const hasRun = prediction ? ran.has(prediction) : !step || placed.has(step.action);
    return hasRun || !SETTLED_BY_RUN.has(rule) || !shown.has(origin);
  });
}

/** Simulates code on the figures of one run, from one edit to the next. */
export class MeasuredOutcomes {
  private readonly sights = new FirstSights();
  private readonly actions = new WeakMap<Simulation, MeasuredAction>();
  /** By entry file. */
  private readonly scans = new Map<string, readonly PlacedScan[]>();

  constructor(private readonly run: SparkRun) {}

  /** The outcome with its actions simulated and checked again, on the figures that the run measured. */
  of(outcome: Outcome, placement: RunPlacement, { isOn, onFault }: Checking): Outcome {
    const { analysis } = outcome;
    if (!analysis) return outcome;
    const measured = new Map<Simulation, MeasuredAction>();
    const actions = placedActions(analysis, this.run, placement, this.scans.get(analysis.entry) ?? []);
    // Half-typed code has no action, and the reads are wanted again once it is whole.
    if (actions.length > 0)
      this.scans.set(
        analysis.entry,
        actions.flatMap(({ scans }) => scans),
      );
    for (const placed of actions) {
      try {
        measured.set(placed.action, this.measure(placed, analysis));
      } catch (error) {
        onFault(error);
      }
    }
    if (measured.size === 0) return outcome;
    const { program, sites } = analysis;
    const observed = new Map<Origin, Observations>([...measured].map(([{ root }, it]) => [root.origin, it.observed]));
    const catalog = analysis.catalog.observing(observed);
    const simulations = analysis.simulations.map((action) => measured.get(action)?.simulation ?? action);
    const findings = check({ program, simulations, catalog, bySource: sites.bySource }, onFault, isOn);
    const ran = actions.flatMap((placed) => {
      const now = measured.get(placed.action)?.simulation;
      return now ? subjectsThatRan(placed, now) : [];
    });
    return {
      ...outcome,
      analysis: { ...analysis, catalog, simulations },
      findings: withoutOverruled(findings, new Set(ran)),
    };
  }

  private measure(placed: PlacedAction, { catalog }: Analysis): MeasuredAction {
    const [known, inputs] = [this.actions.get(placed.action), inputsOf(placed)];
    if (known && sameItems(known.inputs, inputs)) return known;
    const { root } = placed.action;
    const observed = observeAction(placed, catalog, this.sights);
    const measured = {
      inputs,
      observed,
      simulation: simulate(root, catalog.observing(new Map([[root.origin, observed]]))),
    };
    this.actions.set(placed.action, measured);
    return measured;
  }
}
