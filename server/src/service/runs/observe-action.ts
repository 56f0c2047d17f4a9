// What a run has measured of one action. Its data comes first. The action is then planned on that data, which tells under
// what circumstances each join and stage ran, and so for how long the run's own strategies and tasks hold.
import type { Origin } from "@joinlens/engine/base";
import { bySide, total } from "@joinlens/engine/cardinality";
import type {
  Catalog,
  FailedBroadcast,
  Observations,
  ObservedChoice,
  ObservedJoin,
  ObservedPlanning,
  ObservedStage,
} from "@joinlens/engine/catalog";
import { finalChoice, likely } from "@joinlens/engine/detectors";
import { otherSide, rowsKey, SIDES, type Side } from "@joinlens/engine/logical";
import { isShuffled, isShuffledJoin, planningCircumstances, settingValues } from "@joinlens/engine/physical";
import {
  broadcastCircumstances,
  type JoinPrediction,
  type Simulation,
  type StagePrediction,
  simulate,
  TASK_SETTINGS,
} from "@joinlens/engine/runtime";
import { Settings } from "@joinlens/engine/spark";
import type { ExecutedJoin, ExecutedStage, FailureKind, JoinOperator, RunOperator } from "../../runs";
import { ownTasks } from "../../runs/hot-keys";
import { exchangeBeneath } from "../../runs/joins";
import { counterpart } from "../subject";
import { collectedBy, heldRows, inAllTasks, RowsObserver, startsWithJoin, stepInputOf } from "./observe-rows";
import { observedTasks, withAllTasks } from "./observed-tasks";
import { type PlacedAction, type PlacedJoin, type PlacedStage, ranSide } from "./placed-action";
import type { FirstSights } from "./same-rows";

const BROADCAST_FAILURES: Partial<Record<FailureKind, FailedBroadcast["cause"]>> = {
  "broadcast-too-large": "table-size",
  "broadcast-memory": "memory",
  "broadcast-timeout": "timeout",
  "result-too-large": "result-size",
};

/** Spark's estimate of a side is taken to be within this factor of ours. */
const PLANNER_ERROR = 2n;

const choiceOf = (placed: PlacedJoin, { strategy, buildSide }: JoinOperator): ObservedChoice => ({
  strategy,
  buildSide: buildSide && ranSide(placed, buildSide),
});

/** No model goes from a planned broadcast back to a shuffle, as some vendors' AQE does. */
const plannedOperator = ({ initial, operator }: ExecutedJoin): JoinOperator =>
  !initial || (isShuffled(operator) && !isShuffled(initial)) ? operator : initial;

/** Whether the join has the hints that it ran with. A plan does not show them. */
function hasSameHints(placed: PlacedJoin, sights: FirstSights): boolean {
  const { executed, execution, prediction } = placed;
  const { join, planned, settings } = prediction;
  const hints = SIDES.map((side) => join.hints?.[side]?.strategy).join();
  const { strategy, buildSide } = choiceOf(placed, plannedOperator(executed));
  const isAsHinted = planned.choice?.strategy === strategy && planned.choice.buildSide === buildSide;
  if (planned.cause === "hint" && !isAsHinted) return false;
  const threshold = settings.get("spark.sql.autoBroadcastJoinThreshold");
  const needsHint = buildSide && prediction[buildSide].plannerBytes.low > PLANNER_ERROR * threshold;
  // The hint behind a broadcast that failed is likely to have been taken out since.
  if (execution.failure?.join === executed && needsHint && isShuffled(planned.choice) && !isShuffled(executed.operator))
    return false;
  if (!sights.hints.has(executed)) sights.hints.set(executed, hints);
  return sights.hints.get(executed) === hints;
}

function failedBroadcastOf(placed: PlacedJoin, settings: Settings): FailedBroadcast[] {
  const { executed, execution, prediction } = placed;
  const cause = execution.failure?.join === executed ? BROADCAST_FAILURES[execution.failure.kind] : undefined;
  const { buildSide } = choiceOf(placed, executed.operator);
  return cause && buildSide && !isShuffled(executed.operator)
    ? [{ cause, circumstances: broadcastCircumstances(prediction.join, buildSide, settings) }]
    : [];
}

/** How many of a stage's operators need their rows by key. One more or less changes what AQE may split. */
function hasSameSteps({ operators }: ExecutedStage, stage: StagePrediction | undefined): boolean {
  const ran = operators.filter((operator) =>
    operator.kind === "join" ? isShuffled(operator) : operator.kind === "window" || operator.kind === "map-groups",
  );
  const planned = stage?.operators.filter(
    (operator) => isShuffledJoin(operator) || operator.kind === "Window" || operator.kind === "MapInPython",
  );
  const groups = operators.some((operator) => operator.kind === "aggregate" && operator.isPartial === false);
  const willGroup = stage?.operators.some((operator) => operator.kind === "HashAggregate" && operator.mode === "final");
  return ran.length === planned?.length && groups === willGroup;
}

/** A side's rows by task, where it reads a shuffle of its own. */
function shuffledRows(placed: PlacedJoin, side: Side): readonly number[] | undefined {
  const { executed } = placed;
  const ran = ranSide(placed, side);
  const isShuffle = exchangeBeneath(executed.operator.children[SIDES.indexOf(ran)])?.kind === "exchange";
  return isShuffle ? inAllTasks(executed.stage, executed[ran].input)?.input.rows : undefined;
}

/** A side's rows by task. One that has no input of its own, as after an aggregate, gets what the other side leaves. */
function sideRows(placed: PlacedJoin, stage: ExecutedStage, side: Side, rows: number): readonly number[] {
  const own = shuffledRows(placed, side);
  if (own) return own;
  const other = shuffledRows(placed, otherSide(side));
  const isUnion = stage.operators.some(({ kind }) => kind === "union");
  const [start, end] = isUnion && other ? ownTasks(other) : [0, Infinity];
  const weights = stage.tasks.rows.map((all, at) =>
    at >= start && at < end ? Math.max(0, all - (other?.[at] ?? 0)) : 0,
  );
  const whole = total(weights, (weight) => weight) || 1;
  return weights.map((weight) => (rows * weight) / whole);
}

function piecesOf(placed: PlacedJoin, side: Side): number {
  const { operator, stage } = placed.executed;
  const exchange = exchangeBeneath(operator.children[SIDES.indexOf(ranSide(placed, side))]);
  const reader = (stage ?? placed.execution.plan)?.operators.find(
    (each) => each.kind === "shuffle-read" && each.skewed && exchangeBeneath(each) === exchange,
  );
  const { skewedPartitions = 1, skewedSplits = 2 } = reader?.metrics ?? {};
  return operator.skewSplit && reader ? Math.max(2, Math.round(skewedSplits / (skewedPartitions || 1))) : 1;
}

/** `now` is the join as it is planned on the measured data. */
function observedJoin(placed: PlacedJoin, now: JoinPrediction): ObservedJoin | undefined {
  const { executed, execution, changed } = placed;
  const { operator } = executed;
  const isShuffle = (side: Side): boolean => {
    const exchange = exchangeBeneath(plannedOperator(executed).children[SIDES.indexOf(ranSide(placed, side))]);
    return exchange?.kind === "exchange" && exchange.cause === "requirement";
  };
  const hasRun = executed.stage !== undefined || (execution.status === undefined && execution.isFinal);
  const movesAlike = SIDES.every((side) => isShuffle(side) === (now[side].moves === "shuffle"));
  const isAlone = !isShuffled(operator) || !executed.stage || hasSameSteps(executed.stage, now.action.stageOf(now));
  if (!hasRun || (changed && !(movesAlike && isAlone))) return undefined;

  const choice = choiceOf(placed, operator);
  const streamed = SIDES.filter((side) => isShuffled(choice) || side !== choice.buildSide);
  const stage = executed.stage && withAllTasks(executed.stage);
  const readsShuffle = streamed.some((side) => shuffledRows(placed, side));
  // Under a `coalesce`, a task is several of the join's own. Under a union, only a shuffle tells which are the join's.
  const isMixed = ({ kind }: RunOperator): boolean =>
    kind === "coalesce" || (kind === "union" && !(SIDES.every(isShuffle) && readsShuffle));
  const isCounted = stage && !stage.operators.some(isMixed) && streamed.every((side) => now[side].isMeasured);
  const inputs = isCounted ? streamed.map((side) => sideRows(placed, stage, side, likely(now[side].rows) ?? 0)) : [];
  const tasks = isCounted ? observedTasks(stage, inputs, now.settings) : undefined;
  return {
    circumstances: now.circumstances(),
    choice,
    pieces: bySide((side) => piecesOf(placed, side)),
    tasks: tasks && !isShuffled(choice) && !readsShuffle ? { ...tasks, largest: "inherited" } : tasks,
    broadcastBytes: operator.buildSide && executed[operator.buildSide].broadcastBytes,
  };
}

/** Whether a `repartition` or a `coalesce` still asks for what it did in the run. */
function dealsAlike({ inputs, operators }: ExecutedStage, now: StagePrediction): boolean {
  const ran = inputs.flatMap(({ operator }) => (operator.kind === "exchange" ? operator : []));
  const isAsRan = (input: StagePrediction["inputs"][number]): boolean => {
    const { logical } = input;
    if (input.kind !== "Exchange" || logical.kind !== "repartition" || logical.sharesCte) return true;
    const cause = logical.how === "rebalance" ? "rebalance" : "repartition";
    const count = typeof logical.count === "number" ? logical.count : undefined;
    return ran.some((it) => it.cause === cause && (count === undefined || (it.partitions ?? count) === count));
  };
  const coalesce = operators.findLast((operator) => operator.kind === "coalesce");
  const asked = now.coalescedBy?.count;
  return now.inputs.every(isAsRan) && (asked === "unknown" || asked === coalesce?.partitions);
}

const sameJoin = ({ prediction, action }: PlacedJoin, { joins }: Simulation): JoinPrediction | undefined =>
  counterpart(prediction, action.joins, joins);

/** A stage is known by the join that it starts with, or else by its first step. */
function sameStage({ executed, steps: [step], action }: PlacedStage, joins: readonly PlacedJoin[], now: Simulation) {
  const first = joins.find((join) => join.executed.stage === executed && startsWithJoin(join.executed.operator));
  const join = first && sameJoin(first, now);
  return join ? now.stageOf(join) : step && counterpart(step, action.steps, now.steps)?.stage;
}

function observedStage(placed: PlacedStage, now: StagePrediction | undefined, settings: Settings): ObservedStage[] {
  const stage = withAllTasks(placed.executed);
  if (!now || !stage || !dealsAlike(stage, now)) return [];
  const own = stepInputOf(placed);
  const isByBytes = own !== undefined && collectedBy(own.step).length > 0;
  const rows = isByBytes ? heldRows(placed, own) : stage.tasks.rows;
  const tasks = rows && observedTasks(stage, [rows], settings);
  return tasks ? [{ circumstances: now.circumstances(), tasks: { ...tasks, isByBytes } }] : [];
}

/** `catalog` has the run's tables and settings, and none of its observations. */
export function observeAction(placed: PlacedAction, catalog: Catalog, sights: FirstSights): Observations {
  const { action, executions } = placed;
  const { root } = action;
  const conf = [...new Map(executions.flatMap((execution) => [...execution.conf]))];
  const observing = (observed: Observations): Catalog =>
    catalog.observing(new Map<Origin, Observations>([[root.origin, observed]]));
  const none = { conf, rows: [], reads: [], plannings: [], joins: [], stages: [], failedBroadcasts: [] };
  const settings = observing(none).settingsAt(root);
  // A pasted plan lists no setting, so the code's own are all that is known.
  const ranUnder = executions.some(({ status }) => status !== undefined)
    ? new Settings(catalog.profile, new Map([...catalog.contents.conf, ...conf]))
    : settings;

  const { rows, reads, unchanged } = new RowsObserver(placed, ranUnder, sights);
  const hinted = placed.joins.filter((join) => !join.isBorrowed && hasSameHints(join, sights));
  const plannings = hinted.map((join): ObservedPlanning => {
    const { origin, join: plan } = join.prediction;
    const [circumstances, choice] = [
      planningCircumstances(plan, ranUnder),
      choiceOf(join, plannedOperator(join.executed)),
    ];
    return { origin, circumstances, choice, sides: SIDES.map((side) => rowsKey(plan[side])) };
  });
  const failedBroadcasts = placed.joins
    .filter((join) => unchanged.has(join))
    .flatMap((join) => failedBroadcastOf(join, ranUnder));
  const data = { ...none, rows, reads, plannings, failedBroadcasts };
  if (settingValues(TASK_SETTINGS, settings).join() !== settingValues(TASK_SETTINGS, ranUnder).join()) return data;

  const planned = simulate(root, observing(data));
  const seen = new Map<RunOperator, ObservedJoin>();
  let isAsPlanned = true;
  for (const join of hinted.filter((each) => unchanged.has(each))) {
    const now = sameJoin(join, planned);
    const observed = now && observedJoin(join, now);
    if (!observed) continue;
    seen.set(join.executed.operator, observed);
    isAsPlanned &&= finalChoice(now)?.strategy === observed.choice.strategy;
  }
  const joins = [...seen.values()];
  // Another strategy makes other stages.
  const final = isAsPlanned ? planned : simulate(root, observing({ ...data, joins }));
  const ranAlike = (operator: RunOperator): boolean => !startsWithJoin(operator) || seen.has(operator);
  const stages = placed.stages
    .filter((stage) => unchanged.has(stage) && stage.executed.operators.every(ranAlike))
    .flatMap((stage) => observedStage(stage, sameStage(stage, placed.joins, final), settings));
  return { ...data, joins, stages };
}
