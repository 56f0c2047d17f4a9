import { groupBy, lazy, memoize, type Origin } from "@joinlens/engine/base";
import type { Simulation, StagePrediction } from "@joinlens/engine/runtime";
import type { SparkRun } from "../../runs";
import { placeKey } from "../../sites/sites";
import type { Outcome } from "../analyze";
import type { Analysis, Predicted } from "../report";
import { type Checking, MeasuredOutcomes } from "./measured-outcome";
import { contendersFor, placeRun } from "./place-run";
import type { JoinPlacement, RunPlacement, StagePlacement } from "./placement";
import type { JoinPlace, RunReport, StagePlace } from "./run-report";

/** What an overlay needs of the service. */
export interface OverlaidCode {
  /** A file's outcome with the run's tables and settings. It is the same object until the file has changed. */
  outcomeOf(path: string): Outcome;
  /** A file's analysis as if there were no run. */
  plainAnalysisOf(path: string): Analysis | undefined;
  checkingOf(path: string): Checking;
}

/** Equal for the same origins in two analyses of one text. */
function originsKey({ sites }: Analysis, ...origins: Origin[]): string {
  const chains = origins.map((origin) => {
    const { calls, host, span } = sites.get(origin);
    const caller = host === undefined ? undefined : sites.get(host);
    return [...(caller ? [...caller.calls, caller.span] : calls), span].map(placeKey);
  });
  return JSON.stringify(chains);
}

const planningKey = ({ prediction, analysis }: Predicted): string =>
  originsKey(analysis, prediction.origin, prediction.root.origin);

const actionsByKey = memoize((analysis: Analysis): Map<string, Simulation[]> => {
  const keyOf = ({ root }: Simulation): string => originsKey(analysis, root.origin);
  return new Map(groupBy(analysis.simulations, keyOf).map((actions) => [keyOf(actions[0]), actions]));
});

/** The stage of another analysis that starts at the same place in the same action, if only one does. */
function sameStage(
  { analysis, action, stage }: StagePlacement,
  other: Analysis | undefined,
): StagePrediction | undefined {
  if (!stage || !other) return undefined;
  const [root, start] = [originsKey(analysis, action.root.origin), originsKey(analysis, stage.start.origin)];
  const [same, rival] = (actionsByKey(other).get(root) ?? [])
    .flatMap(({ stages }) => stages)
    .filter((each) => each.start.kind === stage.start.kind && originsKey(other, each.start.origin) === start);
  return rival || !same?.tasks ? undefined : same;
}

function planningsByKey(analysis: Analysis | undefined): Map<string, Predicted[]> {
  const byKey = new Map<string, Predicted[]>();
  for (const prediction of analysis?.simulations.flatMap(({ joins }) => joins) ?? []) {
    const planning = { prediction, analysis: analysis as Analysis };
    const key = planningKey(planning);
    byKey.set(key, [...(byKey.get(key) ?? []), planning]);
  }
  return byKey;
}

/** A run laid over one state of the code. */
class PlacedRun {
  private readonly placement: RunPlacement;
  private readonly measured = new Map<Outcome, Outcome>();
  private readonly plannings = new Map<Analysis | undefined, Map<string, Predicted[]>>();

  constructor(
    private readonly run: SparkRun,
    readonly outcomes: readonly Outcome[],
    private readonly code: OverlaidCode,
    private readonly measuring: MeasuredOutcomes,
  ) {
    this.placement = placeRun(
      run,
      outcomes.flatMap(({ analysis }) => analysis ?? []),
    );
  }

  measuredOf(outcome: Outcome): Outcome {
    if (!outcome.analysis || !this.outcomes.includes(outcome)) return outcome;
    const measured =
      this.measured.get(outcome) ??
      this.measuring.of(outcome, this.placement, this.code.checkingOf(outcome.analysis.entry));
    this.measured.set(outcome, measured);
    return measured;
  }

  readonly report = lazy((): RunReport => {
    const { run, placement } = this;
    const joins = run.executions.flatMap((execution) =>
      execution.joins.map((executed) => {
        const placed = placement.joins.get(executed);
        const rivals = placed && "among" in placed ? placed.among : [];
        const ties = rivals.map(({ analysis, prediction }) => analysis.sites.get(prediction.origin).span);
        const place = placed && "prediction" in placed ? this.joinPlace(placed) : undefined;
        return { execution, executed, place, ties: [...new Map(ties.map((span) => [placeKey(span), span])).values()] };
      }),
    );
    const stages = run.executions.flatMap((execution) =>
      execution.stages.map((executed) => {
        const placed = placement.stages.get(executed);
        return { execution, executed, place: placed && this.stagePlace(placed) };
      }),
    );
    return { run, joins, stages };
  });

  private planningsIn(analysis: Analysis | undefined, key: string): readonly Predicted[] {
    const byKey = this.plannings.get(analysis) ?? planningsByKey(analysis);
    this.plannings.set(analysis, byKey);
    return byKey.get(key) ?? [];
  }

  private stagePlace(placement: StagePlacement): StagePlace {
    const { analysis, origin, steps, changed } = placement;
    const { span, calls } = analysis.sites.get(origin);
    const predicted = sameStage(placement, this.code.plainAnalysisOf(analysis.entry));
    return { span, calls, changed, steps: steps.map((step) => analysis.sites.get(step.origin).span), predicted };
  }

  private joinPlace({ analysis, prediction, swapped, changed }: JoinPlacement): JoinPlace {
    const { span, calls } = analysis.sites.get(prediction.origin);
    const fromLog = { analysis, prediction };
    const key = planningKey(fromLog);
    const turn = this.planningsIn(analysis, key).findIndex((planning) => planning.prediction === prediction);
    const plain = this.planningsIn(this.code.plainAnalysisOf(analysis.entry), key)[turn];
    const place = { span, calls, swapped, changed };
    return plain?.prediction.planned.choice
      ? { ...place, predicted: plain, predictedFrom: "config" }
      : { ...place, predicted: fromLog, predictedFrom: "log" };
  }
}

/** Keeps a run aligned with the code of its entry files as they are edited. */
export class RunOverlay {
  private placed: PlacedRun | undefined;
  private readonly measuring: MeasuredOutcomes;

  constructor(
    readonly run: SparkRun,
    readonly entries: readonly string[],
    private readonly code: OverlaidCode,
  ) {
    this.measuring = new MeasuredOutcomes(run);
  }

  report(): RunReport {
    return this.current().report();
  }

  /** Those of these files that may still be the job, once they are analysed and weighed against each other. */
  contendersAmong(paths: readonly string[]): string[] {
    const analyses = paths.flatMap((path) => this.code.outcomeOf(path).analysis ?? []);
    return contendersFor(this.run, analyses).map(({ entry }) => entry);
  }

  /** The outcome on the run's own figures. */
  measuredOf(outcome: Outcome): Outcome {
    return this.current().measuredOf(outcome);
  }

  /** An edit to one entry can make or break a tie with any other, so all are placed again. */
  private current(): PlacedRun {
    const outcomes = this.entries.map((path) => this.code.outcomeOf(path));
    if (!this.placed?.outcomes.every((outcome, at) => outcome === outcomes[at]))
      this.placed = new PlacedRun(this.run, outcomes, this.code, this.measuring);
    return this.placed;
  }
}
