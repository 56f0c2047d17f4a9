// What a run measured at a join, a step or a stage, beside what was predicted. The terminal and the editor lay it out.
import { formatBytes, formatRows, phrase } from "@joinlens/engine/base";
import { type Estimate, exact, unknown } from "@joinlens/engine/cardinality";
import { finalChoice, isUpperBound, likely } from "@joinlens/engine/detectors";
import { otherSide, SIDES } from "@joinlens/engine/logical";
import type { JoinPrediction, StagePrediction } from "@joinlens/engine/runtime";
import type { Span } from "../../documents/mapped-text";
import type { ExecutedJoin, ExecutedStage, Execution, SparkRun } from "../../runs";
import { causeOf } from "../../runs/causes";
import { figuresOf, type MeasuredTask, taskGroups } from "../../runs/figures";
import type { ReportedJoin, ReportedStage, RunReport } from "../../service/runs/run-report";
import { placeKey } from "../../sites/sites";
import { type Bar, counted, histogramOf } from "../histogram";
import { JOIN_TYPE_NAMES, STRATEGY_NAMES } from "../names";
import { againstMedian, boundPrefix, largestTaskBrief, type Spread, type TaskSize } from "../tasks";
import { bare, type Text, words } from "../text";
import { SHORT_STRATEGY_NAMES } from "../verdict";
import type { Health } from "../view";
import { causePhrase, FAILURES } from "./cause";
import { formatSeconds, sideName, stageName, textOf } from "./names";

/** A figure is flagged from this many times the other, and only where the larger has this many rows. */
const LARGE_DIFFERENCE = { factor: 5, rows: 10_000 };

export const CHANGED = "The code has changed since the run, and was matched by its shape.";
const FROM_LOG = "The strategy is predicted from the sizes and settings in the log.";

/** One figure as it was measured and as it was predicted. */
export interface Comparison {
  readonly figure: "strategy" | "left" | "right" | "outputRows" | "largestTask" | "medianTask";
  /** "Strategy", "Rows of sales.events", "Rows out", "Largest task" or "Median task". */
  readonly label: string;
  readonly measured: string;
  readonly predicted: string | undefined;
  /** The strategy is another, or the figure is off by a large factor. */
  readonly differs: boolean;
}

export interface MeasuredView {
  /** "Ran as a sort-merge join (left).", or a stage's "Window by `account_id`, write." */
  readonly heading: Text;
  /** "Stage 7 took 41 s in 64 tasks. The largest read 372K rows, 30× the median. It spilled 5 GB." */
  readonly verdict: string;
  /** "sort-merge · largest task 372K rows, 30× · 41 s", for a row of a list. */
  readonly brief: string;
  readonly health: Health;
  /** Of its stage. */
  readonly seconds?: number;
  /** Set where it did not succeed, so that `tasks` are only those that did. */
  readonly outcome?: "failed" | "unfinished";
  readonly causes: readonly Text[];
  /** The tasks of its stage, for a chart. Their bytes are left out, as a log has them only compressed. */
  readonly tasks: Spread | undefined;
  readonly histogram: readonly Bar[];
  readonly comparisons: readonly Comparison[];
  /** The same stage as the config alone predicts it. */
  readonly predicted: StagePrediction | undefined;
  /** The code plans otherwise now than it did in the run. */
  readonly changed: boolean;
  /** How often the place ran, where that is more than once. */
  readonly times?: number;
  /** A sentence for each comparison that differs. */
  readonly flags: readonly Text[];
  /** That the code has changed, what the prediction rests on, and how often the line ran. */
  readonly notes: readonly Text[];
}

export function measuredSpread(stage: ExecutedStage | undefined): Spread | undefined {
  const figures = stage && figuresOf(stage);
  if (!stage || !figures) return undefined;
  const size = ({ rows }: MeasuredTask): TaskSize => ({ rows: exact(rows), bytes: unknown([]) });
  return {
    count: figures.count,
    largest: size(figures.largest),
    median: size(figures.median),
    get groups() {
      return taskGroups(stage);
    },
  };
}

function stageVerdict(stage: ExecutedStage): string {
  const { id, status, seconds, taskCount } = stage;
  const [tasks, spill] = [measuredSpread(stage), figuresOf(stage)?.spillBytes];
  const time = formatSeconds(seconds);
  const ended = `${(tasks?.count ?? 0).toLocaleString("en-US")} of ${counted(taskCount, "task")} done`;
  const lead = {
    succeeded: `Stage ${id} took ${time} in ${counted(taskCount, "task")}.`,
    failed: `Stage ${id} stopped after ${time}, with ${ended}.`,
    unfinished: `Stage ${id} had run for ${time} when the log ends, with ${ended}.`,
  }[status];
  return [
    lead,
    ...(tasks ? [`${taskCount === 1 ? "It" : "The largest"} read ${againstMedian(tasks)}.`] : []),
    ...(spill ? [`The stage spilled ${formatBytes(spill)}.`] : []),
  ].join(" ");
}

function isFarOff(measured: number, predicted: Estimate | undefined): boolean {
  const expected = likely(predicted);
  if (expected === undefined || (isUpperBound(predicted) && expected > measured)) return false;
  const [less, more] = [Math.min(measured, expected), Math.max(measured, expected)];
  return more >= Math.max(LARGE_DIFFERENCE.rows, LARGE_DIFFERENCE.factor * less);
}

function rowsBeside(
  figure: Comparison["figure"],
  label: string,
  measured: number | undefined,
  predicted: Estimate | undefined,
): Comparison[] {
  if (measured === undefined) return [];
  const expected = predicted?.known ? boundPrefix(predicted) + formatRows(predicted.likely) : undefined;
  return [
    { figure, label, measured: formatRows(measured), predicted: expected, differs: isFarOff(measured, predicted) },
  ];
}

/** The figures of a stage that did not end are only a part. */
function tasksBeside(stage: ExecutedStage | undefined, predicted: StagePrediction | undefined): Comparison[] {
  const figures = stage?.status === "succeeded" ? figuresOf(stage) : undefined;
  const tasks = predicted?.stopsEarly ? undefined : predicted?.tasks;
  return [
    ...rowsBeside("largestTask", "Largest task", figures?.largest.rows, tasks?.longestRead.rows),
    // The median follows the number of tasks, and that the cluster's cores, of which a prediction need not know.
    ...rowsBeside("medianTask", "Median task", figures?.median.rows, tasks?.median.rows).map((row) => ({
      ...row,
      differs: false,
    })),
  ];
}

const flagsOf = (comparisons: readonly Comparison[]): Text[] =>
  comparisons
    .filter(({ differs }) => differs)
    .map(({ label, measured, predicted }) => words(`${label}: ${measured}, where the prediction was ${predicted}.`));

type StagePart = Pick<MeasuredView, "verdict" | "health" | "seconds" | "outcome" | "causes" | "tasks" | "histogram">;

function stagePart(stage: ExecutedStage | undefined, execution: Execution, run: SparkRun): StagePart {
  if (!stage) return { verdict: "", health: "unknown", causes: [], tasks: undefined, histogram: [] };
  const [cause, tasks] = [causePhrase(stage, execution, run), measuredSpread(stage)];
  const isWhole = stage.status === "succeeded";
  return {
    verdict: stageVerdict(stage),
    health: causeOf(stage, execution, run).isTrouble ? "trouble" : isWhole ? "healthy" : "unknown",
    seconds: stage.seconds,
    outcome: stage.status === "succeeded" ? undefined : stage.status,
    causes: cause.length > 0 ? [textOf(cause)] : [],
    tasks,
    histogram: histogramOf(tasks),
  };
}

function stageBrief(stage: ExecutedStage | undefined): string[] {
  if (!stage) return [];
  const time = { succeeded: "", failed: "failed after ", unfinished: "unfinished after " }[stage.status];
  return [largestTaskBrief(measuredSpread(stage)) ?? [], time + formatSeconds(stage.seconds)].flat();
}

/** A step is shown by the stage that it ran in. */
export function measuredStageView({ execution, executed, place }: ReportedStage, run: SparkRun): MeasuredView {
  const comparisons = tasksBeside(executed, place?.predicted);
  return {
    ...stagePart(executed, execution, run),
    heading: textOf(phrase`${stageName(executed, execution)}.`),
    brief: stageBrief(executed).join(" · "),
    comparisons,
    predicted: place?.predicted,
    changed: place?.changed ?? false,
    flags: flagsOf(comparisons),
    notes: place?.changed ? [words(CHANGED)] : [],
  };
}

/** "sort-merge, split by AQE", or "broadcast by AQE". */
export function strategyBrief({ operator, initial }: ExecutedJoin): string {
  const byAqe = initial && initial.strategy !== operator.strategy ? " by AQE" : "";
  return SHORT_STRATEGY_NAMES[operator.strategy] + (operator.skewSplit ? ", split by AQE" : byAqe);
}

/** A plan that AQE may still change is held against the plan that Spark starts with. */
function strategyBeside(
  { operator }: ExecutedJoin,
  { isFinal }: Execution,
  prediction: JoinPrediction | undefined,
): Comparison {
  const expected = prediction && (isFinal ? finalChoice(prediction) : prediction.planned.choice)?.strategy;
  const named = (name: string, isSplit: boolean | undefined): string => (isSplit ? `${name}, split by AQE` : name);
  return {
    figure: "strategy",
    label: "Strategy",
    measured: named(SHORT_STRATEGY_NAMES[operator.strategy], operator.skewSplit),
    predicted: expected && named(SHORT_STRATEGY_NAMES[expected], isFinal && prediction?.adaptive?.skewSplit),
    differs: expected !== undefined && expected !== operator.strategy,
  };
}

/** Rows that were worked out from the log's own would only repeat them, so they are no prediction. */
const ownPrediction = ({ place }: ReportedJoin): JoinPrediction | undefined =>
  place?.predictedFrom === "config" ? place.predicted.prediction : undefined;

function predictedStage(join: ReportedJoin): StagePrediction | undefined {
  const prediction = ownPrediction(join);
  return prediction?.action.stageOf(prediction);
}

export function joinComparisons(join: ReportedJoin): Comparison[] {
  const { execution, executed, place } = join;
  const [prediction, own] = [place?.predicted.prediction, ownPrediction(join)];
  const isWhole = execution.status !== "failed" && execution.status !== "unfinished";
  const sides = SIDES.flatMap((side) => {
    const predicted = prediction?.[place?.swapped ? otherSide(side) : side];
    const label = `Rows of ${predicted ? bare([predicted.label]) : bare(sideName(executed, side))}`;
    return rowsBeside(side, label, executed[side].rows, own && predicted?.rows);
  });
  const rows = [...sides, ...rowsBeside("outputRows", "Rows out", executed.outputRows, own?.outputRows)];
  return [
    strategyBeside(executed, execution, prediction),
    ...rows.map((row) => (isWhole ? row : { ...row, measured: `at least ${row.measured}`, differs: false })),
    ...tasksBeside(executed.stage, predictedStage(join)),
  ];
}

function joinHeading({ operator, initial }: ExecutedJoin, { isFinal }: Execution): string {
  const name = `${STRATEGY_NAMES[operator.strategy]} (${JOIN_TYPE_NAMES[operator.type]})`;
  if (!isFinal) return `Planned as a ${name}, which AQE may still change.`;
  const before = initial && initial.strategy !== operator.strategy ? STRATEGY_NAMES[initial.strategy] : undefined;
  return `Ran as a ${name}${before ? `, which AQE made of a ${before}` : ""}${operator.skewSplit ? ", split by AQE" : ""}.`;
}

export function measuredJoinView(join: ReportedJoin, run: SparkRun): MeasuredView {
  const { execution, executed, place } = join;
  const comparisons = joinComparisons(join);
  const part = stagePart(executed.stage, execution, run);
  const failure = execution.failure?.join === executed ? execution.failure : undefined;
  const isPredicted = comparisons.some(({ predicted }) => predicted !== undefined);
  return {
    ...part,
    ...(failure && {
      health: "trouble",
      outcome: "failed",
      causes: [words(`The run failed here: ${FAILURES[failure.kind]}.`)],
    }),
    heading: words(joinHeading(executed, execution)),
    brief: [strategyBrief(executed), ...(failure ? ["failed"] : stageBrief(executed.stage))].join(" · "),
    comparisons,
    predicted: predictedStage(join),
    changed: place?.changed ?? false,
    flags: flagsOf(comparisons),
    notes: [
      ...(place?.changed ? [words(CHANGED)] : []),
      ...(isPredicted && place?.predictedFrom === "log" ? [words(FROM_LOG)] : []),
    ],
  };
}

const HEALTH_ORDER: readonly Health[] = ["healthy", "unknown", "trouble"];

/** Of the times that one place ran, the one in trouble, or else the slowest. */
function worstOf(times: readonly { view: MeasuredView; seconds: number }[]): MeasuredView | undefined {
  const rank = ({ health }: MeasuredView): number => HEALTH_ORDER.indexOf(health);
  const [worst] = times.toSorted((a, b) => rank(b.view) - rank(a.view) || b.seconds - a.seconds);
  if (!worst || times.length === 1) return worst?.view;
  return {
    ...worst.view,
    times: times.length,
    notes: [...worst.view.notes, words(`It ran ${times.length} times. This is the worst.`)],
  };
}

/** What the run measured at a join or a step of the code, if that ran. */
export function measuredAt(span: Span, { run, joins, stages }: RunReport): MeasuredView | undefined {
  const key = placeKey(span);
  const isHere = (other: Span): boolean => placeKey(other) === key;
  const ran = joins.filter(({ place }) => place && isHere(place.span));
  if (ran.length > 0)
    return worstOf(
      ran.map((join) => ({ view: measuredJoinView(join, run), seconds: join.executed.stage?.seconds ?? 0 })),
    );
  return worstOf(
    stages
      .filter(({ place }) => place && [place.span, ...place.steps].some(isHere))
      .map((stage) => ({ view: measuredStageView(stage, run), seconds: stage.executed.seconds })),
  );
}
