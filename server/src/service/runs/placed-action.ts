// The parts of a run that belong to one action of the code.
import { groupBy, memoize } from "@joinlens/engine/base";
import { operatorsOf, otherSide, type Side } from "@joinlens/engine/logical";
import type { JoinPrediction, Simulation } from "@joinlens/engine/runtime";
import type { ExecutedJoin, ExecutedStage, Execution, ScanOperator, SparkRun } from "../../runs";
import { figuresOf } from "../../runs/figures";
import type { Analysis } from "../report";
import type { JoinPlacement, RunPlacement, ScanPlacement, StagePlacement } from "./placement";

interface Part<Executed> {
  readonly execution: Execution;
  readonly executed: Executed;
}

export interface PlacedJoin extends Part<ExecutedJoin>, JoinPlacement {
  /** It ran under another action, so only its data tells of this one. */
  readonly isBorrowed?: boolean;
}

export type PlacedStage = Part<ExecutedStage> & StagePlacement;
export type PlacedScan = Part<ScanOperator> & ScanPlacement;

export interface PlacedAction {
  readonly action: Simulation;
  /** Where the code has run several times, as in a loop, these are of the time with the largest task. */
  readonly joins: readonly PlacedJoin[];
  readonly stages: readonly PlacedStage[];
  readonly scans: readonly PlacedScan[];
  readonly executions: readonly Execution[];
}

/** The side of the run's join that is this side of the code's, and the other way round. */
export const ranSide = ({ swapped }: PlacedJoin, side: Side): Side => (swapped ? otherSide(side) : side);

/** One that has failed or is stuck outweighs any other. */
function weightOf(stage: ExecutedStage | undefined): number {
  if (!stage) return 0;
  return stage.status === "succeeded" ? (figuresOf(stage)?.largest.rows ?? 0) : Number.MAX_VALUE;
}

const joinWeight = ({ execution, executed }: PlacedJoin): number =>
  execution.failure?.join === executed ? Infinity : weightOf(executed.stage);

const heaviest = <Item>(
  items: readonly Item[],
  keyOf: (item: Item) => unknown,
  weigh: (item: Item) => number,
): Item[] => groupBy(items, keyOf).map((alike) => alike.reduce((a, b) => (weigh(b) > weigh(a) ? b : a)));

const scansOf = memoize(({ plan }: Execution) => plan?.operators.filter((operator) => operator.kind === "scan") ?? []);

/** The same join under an action that did not run it, such as one that reads its cache. */
function borrowed(prediction: JoinPrediction, from: PlacedJoin): PlacedJoin {
  const { action } = prediction;
  const isCached = !action.stageOf(prediction);
  return { ...from, action, prediction, changed: from.changed || !isCached, isBorrowed: !isCached };
}

/**
 * A cure can leave a small plan too little of its shape to be placed. A read is then still known by its origin, which
 * outlasts an edit to other lines.
 */
function stillRead(earlier: readonly PlacedScan[], analysis: Analysis, { scans }: RunPlacement): PlacedScan[] {
  return earlier.flatMap((was) => {
    const action = analysis.simulations.find(({ root }) => root.origin === was.action.root.origin);
    const scan =
      action &&
      !scans.has(was.executed) &&
      operatorsOf(action.optimized).find(({ origin }) => origin === was.scan.origin);
    return scan && scan.kind === "scan" && scan.table === was.scan.table
      ? { ...was, analysis, action, scan, changed: true }
      : [];
  });
}

/** Each action of the analysis of which the run tells something. `earlier` are its scans before the last edit. */
export function placedActions(
  analysis: Analysis,
  run: SparkRun,
  placement: RunPlacement,
  earlier: readonly PlacedScan[],
): PlacedAction[] {
  const partsOf = <Executed, Placed extends object>(
    listOf: (execution: Execution) => readonly Executed[],
    placed: ReadonlyMap<Executed, Placed>,
  ) =>
    run.executions.flatMap((execution) =>
      listOf(execution).flatMap((executed) => {
        const place = placed.get(executed);
        const isOwn = place && "analysis" in place && place.analysis === analysis;
        return isOwn ? { ...(place as Extract<Placed, { analysis: Analysis }>), execution, executed } : [];
      }),
    );
  const joins = heaviest<PlacedJoin>(
    partsOf((execution) => execution.joins, placement.joins),
    ({ prediction }) => prediction,
    joinWeight,
  );
  const stages = heaviest<PlacedStage>(
    partsOf((execution) => execution.stages, placement.stages),
    (placed) => placed.stage ?? placed,
    ({ executed }) => weightOf(executed),
  );
  const scans = heaviest<PlacedScan>(
    [...partsOf(scansOf, placement.scans), ...stillRead(earlier, analysis, placement)],
    ({ action, scan }) => `${action.root.origin} ${scan.origin} ${scan.columns[0]?.id}`,
    ({ executed }) => executed.metrics.outputRows ?? 0,
  );

  const [placed, byOrigin] = [
    new Set(joins.map((it) => it.prediction)),
    new Map(joins.map((it) => [it.prediction.origin, it])),
  ];
  const others = analysis.simulations
    .flatMap((action) => action.joins)
    .flatMap((prediction) => {
      const from = prediction.status === "planned" && !placed.has(prediction) && byOrigin.get(prediction.origin);
      return from ? borrowed(prediction, from) : [];
    });
  return groupBy([...joins, ...others, ...stages, ...scans], ({ action }) => action).map((parts) => ({
    action: parts[0].action,
    joins: parts.filter((part) => "prediction" in part),
    stages: parts.filter((part) => "steps" in part),
    scans: parts.filter((part) => "scan" in part),
    executions: [...new Set(parts.flatMap((part) => ("isBorrowed" in part ? [] : part.execution)))],
  }));
}
