// Finds the task that holds a stage up, and the step of the code that is to blame for it.

import { GB, memoize } from "../base";
import { sureShare } from "../cardinality";
import { type Catalog, rowsAtLeast } from "../catalog";
import { aggregationOf, isGroupTotal, movesRows, operatorsOfAction, type Plan } from "../logical";
import type { Exchange } from "../physical";
import {
  type JoinPrediction,
  medianOf,
  type Simulation,
  STRAGGLER_FACTOR,
  type StagePrediction,
  type StageTask,
  type StageTasks,
  type StepPrediction,
  stragglerBytes,
} from "../runtime";
import { likely } from "./figures";
import { hasFewLargeKeys, rowsOfAll, type StragglerSize, straggler, sureStraggler } from "./stragglers";

/** Code that asks for no more tasks than this leaves most of a cluster idle. */
const FEW_TASKS = 8;
/** One of a few tasks is too large from here on, whatever the action's other tasks hold. */
const ALWAYS_TOO_LARGE = GB;

export interface StageStraggler extends StragglerSize {
  readonly task: StageTask;
  /** Its keys fall unevenly, or else the code puts all the stage's rows into a few tasks. */
  readonly cause: "skew" | "coalesce" | "few-partitions";
}

export interface StepStraggler extends StageStraggler {
  readonly step: StepPrediction;
}

/** An ordinary aggregate shrinks each key to a row for each mapper before its shuffle. */
function canGatherRows(plan: Plan): boolean {
  if (plan.kind !== "aggregate") return plan.kind !== "join" && plan.kind !== "distinct" && movesRows(plan);
  const { collector, pandasFunctions } = aggregationOf(plan);
  return collector !== undefined || pandasFunctions.length > 0;
}

const hasKnownRows = (plan: Plan, catalog: Catalog): boolean =>
  plan.kind === "scan" ? rowsAtLeast(catalog.stats(plan.table)) !== undefined : plan.kind === "range" && !!plan.bounds;

const needsSteps = memoize(({ root }: Simulation) =>
  memoize((catalog: Catalog) => {
    const operators = operatorsOfAction(root.plan);
    const isSized =
      catalog.contents.observed?.has(root.origin) || operators.some((plan) => hasKnownRows(plan, catalog));
    return isSized && operators.some(canGatherRows);
  }),
);

/** The action's steps, unless the code as written shows that none can straggle. An edit then does not pay for its stages. */
export const stepsAtRisk = (action: Simulation, catalog: Catalog): readonly StepPrediction[] =>
  needsSteps(action)(catalog) ? action.steps : [];

const medianRowsOf = (tasks: StageTasks | undefined): number => likely(tasks?.median.heldRows) ?? 0;

/** Hundreds of even keys in thousands of partitions make no straggler, so the tasks that get nothing do not count. */
function medianOfBusy({ groups }: StageTasks): number {
  const busy = groups.filter(({ rows }) => rows > 0);
  return medianOf(busy, ({ rows }) => rows).rows;
}

/** The rows of an ordinary task that reads a table, as Spark would deal them out. */
const rowsOfReads = memoize(({ stages }: Simulation): number =>
  stages
    .filter(({ start }) => start.kind === "read" || start.kind === "cache")
    .reduce((most, stage) => Math.max(most, medianRowsOf(stage.coalescedBy ? stage.uncoalesced : stage.tasks)), 0),
);

const shuffleOf = ({ inputs }: StagePrediction, { start }: StageTask): Exchange | undefined =>
  inputs.find((input): input is Exchange => input.kind === "Exchange" && input.logical.origin === start.origin);

/** A limit ends a stage early. A window still reads its whole partition first, though `show` may never run that task. */
function readsAll(stage: StagePrediction, { count }: StageTasks): boolean {
  if (!stage.stopsEarly || stage.observed) return true;
  const has = (wanted: string): boolean => stage.operators.some(({ kind }) => kind === wanted);
  return !stage.coalescedBy && has("Window") && (count === 1 || !has("CollectLimit"));
}

function isSwallowed({ coalescedBy, uncoalesced }: StagePrediction, rows: number): boolean {
  const count = coalescedBy?.count;
  if (typeof count !== "number" || count > FEW_TASKS) return false;
  if (!uncoalesced) return true;
  const grows = uncoalesced.count > count && rows > (likely(uncoalesced.largest.heldRows) ?? 0);
  return grows && (count === 1 || rows >= STRAGGLER_FACTOR * medianRowsOf(uncoalesced));
}

function findStraggler(stage: StagePrediction, action: Simulation): StageStraggler | undefined {
  const { tasks } = stage;
  if (!tasks || !readsAll(stage, tasks)) return undefined;
  const task = tasks.largest;
  const [rows, bytes] = [likely(task.heldRows), likely(task.bytes)];
  if (!rows || bytes === undefined || bytes < stragglerBytes(action.settings, stage.observed)) return undefined;

  const ifTooLarge = (cause: StageStraggler["cause"]): StageStraggler | undefined =>
    bytes >= ALWAYS_TOO_LARGE || rows >= STRAGGLER_FACTOR * rowsOfReads(action)
      ? { task, rows, bytes, medianRows: medianRowsOf(tasks), cause }
      : undefined;
  if (isSwallowed(stage, rows)) return ifTooLarge("coalesce");
  const shuffle = shuffleOf(stage, task);
  const readsBuckets = task.start.kind === "read" && task.start.keys.length > 0;
  if (!shuffle && !readsBuckets) return undefined;

  const partitions = shuffle?.target.count ?? tasks.count;
  const medianRows = hasFewLargeKeys(tasks, partitions, action.settings) ? 0 : medianOfBusy(tasks);
  // Where a fifth of the partitions are as large, the stage is wide enough, whatever the median is.
  const mean = (rowsOfAll(tasks) - rows) / (Math.max(partitions, tasks.count) - 1);
  if (partitions > 1 && rows >= STRAGGLER_FACTOR * Math.max(medianRows, mean))
    return { task, rows, bytes, medianRows, cause: "skew" };
  const asksForFew = shuffle?.logical.kind === "repartition" && shuffle.logical.count !== undefined;
  return partitions <= FEW_TASKS && (asksForFew || task.start.keys.length === 0)
    ? ifTooLarge("few-partitions")
    : undefined;
}

const stragglersOf = memoize((action: Simulation) => memoize((stage: StagePrediction) => findStraggler(stage, action)));

/** A filter or an anti join may leave no rows at all. */
export const isFirmTask = ({ heldRows }: StageTask): boolean => heldRows.known && heldRows.low > 0;

/** The task that holds a stage up, by its likely size. */
export const stageStraggler = (stage: StagePrediction, action: Simulation): StageStraggler | undefined =>
  stragglersOf(action)(stage);

/** The stage's shuffled joins that straggle. Inputs come first. */
export const stragglingJoins = (stage: StagePrediction, action: Simulation): JoinPrediction[] =>
  action.joins.filter((join) => straggler(join) && action.stageOf(join) === stage);

/** Of the steps that need whole groups, only such a window can be rewritten. */
export const givesOnlyTotals = ({ operator: { logical } }: StepPrediction): boolean =>
  logical.kind === "window" && logical.added.every((column) => isGroupTotal(column, logical));

/**
 * A step that needs the hot key's rows together is to blame, even where an earlier one has shuffled them: spreading them
 * there would only move the straggler. Of several, it is the first that cannot be rewritten. Otherwise it is the step that
 * asks for the shuffle, unless a join reuses that.
 */
function blamedStep(stage: StagePrediction, action: Simulation, slow: StageStraggler): StepPrediction | undefined {
  const steps = action.steps.filter((step) => step.stage === stage);
  if (slow.cause === "coalesce") return steps.find(({ operator }) => operator.logical === stage.coalescedBy);
  const shuffler = steps.find(({ shuffles, origin }) => shuffles && origin === slow.task.start.origin);
  if (slow.cause === "few-partitions" && shuffler?.kind !== "window") return shuffler;
  const holders = steps.filter(({ largestGroup = 0 }) => largestGroup > slow.rows / 2);
  const holder = holders.find((step) => !givesOnlyTotals(step)) ?? holders[0];
  return holder ?? (stragglingJoins(stage, action).length > 0 ? undefined : shuffler);
}

const blamesOf = memoize((action: Simulation) =>
  memoize((stage: StagePrediction): StepStraggler | undefined => {
    const slow = stageStraggler(stage, action);
    const step = slow && blamedStep(stage, action, slow);
    return slow && step && { ...slow, step };
  }),
);

/** The stage's straggler, where a step that is no join is to blame. */
export const likelyStepStragglerIn = (stage: StagePrediction, action: Simulation): StepStraggler | undefined =>
  blamesOf(action)(stage);

/** Whether the stage straggles whatever the unknown shares of filters are. A join's other side does not fill its task. */
export function surelyStraggles(stage: StagePrediction, action: Simulation): boolean {
  const slow = stageStraggler(stage, action);
  if (!slow || slow.bytes * sureShare(slow.task.heldRows) < stragglerBytes(action.settings, stage.observed))
    return false;
  return slow.cause !== "skew" || stragglingJoins(stage, action).every(sureStraggler);
}

/** The same, where its size is firm. */
export function stepStragglerIn(stage: StagePrediction, action: Simulation): StepStraggler | undefined {
  const slow = stageStraggler(stage, action);
  return slow && isFirmTask(slow.task) && surelyStraggles(stage, action)
    ? likelyStepStragglerIn(stage, action)
    : undefined;
}

/** The straggler that this step is to blame for. Of a stage's steps, at most one is. */
export function stepStraggler(step: StepPrediction): StepStraggler | undefined {
  const slow = stepStragglerIn(step.stage, step.action);
  return slow?.step === step ? slow : undefined;
}
