// Why a stage took its time, from the run alone. The first cause that explains it is given.
import { groupBy, memoize } from "@joinlens/engine/base";
import { total } from "@joinlens/engine/cardinality";
import { SIDES, type Side } from "@joinlens/engine/logical";
import { canSplit, type SplitObstacle, STRAGGLER_FACTOR, stragglerBytes } from "@joinlens/engine/runtime";
import type { Settings } from "@joinlens/engine/spark";
import { bytesInMemory, figuresOf, type MeasuredTask, medianOf, type StageFigures, settingsIn } from "./figures";
import { keySpreadOf } from "./hot-keys";
import type { ExchangeOperator, RunOperator } from "./plan";
import type { ExecutedJoin, ExecutedStage, Execution, FailureKind, SparkRun, StageInput } from "./run";
import { type ExecutedStart, mainInput, readersOf, readOf, startOf, stepOf } from "./stage-steps";
import { columnOf, operatorsBeneath } from "./walk";

/** A task that ends sooner holds nothing up. */
const SLOW_SECONDS = 10;
/** Among fewer rows, chance alone makes tasks uneven. */
const FEW_ROWS = 1000;
/** Tasks within this factor of the median count as ordinary. */
const UNEVEN_FACTOR = 2;
/** Where most tasks are empty, one with this share of the stage's rows straggles, however large the others are. */
const LARGE_SHARE = 0.1;
/** As for `row-explosion`: this many times the larger input's rows, and this many in all. */
const EXPLOSION = { factor: 5, rows: 1e7 };
/** A task compares some ten million pairs in a second. */
const MANY_PAIRS = 1e9;
/** A stage is narrow, or waits, where it uses less than one part in this many of the cores, or of its time. */
const IDLE_FACTOR = 4;

/** Why AQE left a join's partition whole. */
export interface Unsplit {
  readonly kind: Exclude<SplitObstacle, "under-target" | "one-mapper" | "not-in-run"> | "already-split";
  /** The side that brings the rows. */
  readonly side: Side;
  /** The step whose partitioning is at stake. */
  readonly step?: ExecutedStart;
}

export interface UnendedHotKey {
  readonly input: StageInput;
  /** At least this many. */
  readonly rows: number;
}

type Cause =
  | { readonly kind: "failed"; readonly failure: FailureKind; readonly hot: UnendedHotKey | undefined }
  /** A task without an end has run far longer than the others took. */
  | { readonly kind: "stuck-task"; readonly seconds: number; readonly hot: UnendedHotKey | undefined }
  | {
      readonly kind: "hot-key" | "null-keys";
      readonly start: ExecutedStart;
      readonly input: StageInput;
      /** The shuffled join that the rows reach, if they reach one. */
      readonly join: ExecutedJoin | undefined;
      readonly unsplit: Unsplit | undefined;
    }
  /** Files, cached partitions or an earlier stage's tasks, which this one reads as they are. */
  | { readonly kind: "uneven-input"; readonly start: ExecutedStart }
  | { readonly kind: "one-task" | "few-tasks"; readonly start: ExecutedStart; readonly coalesced: boolean }
  | { readonly kind: "row-explosion"; readonly join: ExecutedJoin; readonly factor: number }
  | { readonly kind: "nested-loop"; readonly join: ExecutedJoin; readonly pairs: number }
  /** Ordinary tasks spill. */
  | { readonly kind: "spill" }
  /** One task is slow with ordinary rows. `join` gives more rows than it gets, which may all be that task's. */
  | { readonly kind: "slow-task"; readonly join: ExecutedJoin | undefined }
  /** Its tasks ran for a small part of its time. */
  | { readonly kind: "waited" }
  | { readonly kind: "skew-split"; readonly partitions: number | undefined; readonly pieces: number | undefined }
  /** No task stands out. `uneven` tasks differ, but by too little, or in too few rows, to name a cause. */
  | { readonly kind: "even" | "uneven" | "no-tasks" };

export type Diagnosis = Cause & {
  /** It is large or slow enough to be worth curing. Skew in a small stage is not. */
  readonly isTrouble: boolean;
};

interface Subject {
  readonly stage: ExecutedStage;
  readonly figures: StageFigures;
  readonly joins: readonly ExecutedJoin[];
  readonly settings: Settings;
  /** The plan tells, since AQE is off by default in old versions, and never runs for a stream. */
  readonly isAdaptive: boolean;
  readonly cores: number | undefined;
}

/** The largest task is a straggler's size, or was long enough at work to be felt. */
const isHeavy = ({ stage, figures: { largest }, settings }: Subject): boolean =>
  largest.seconds >= SLOW_SECONDS || bytesInMemory(stage, largest) >= stragglerBytes(settings);

/** The clock has the last word: a large task that ended with the others held nothing up. */
function holdsUp(subject: Subject): boolean {
  const { largest, medianSeconds, slowest } = subject.figures;
  const isTimed = slowest.seconds >= SLOW_SECONDS;
  return isHeavy(subject) && (!isTimed || largest.seconds >= Math.max(2 * medianSeconds, slowest.seconds / 2));
}

/** Under a union, a task is held only against those of the same input. */
function peersOf({ operators, tasks }: ExecutedStage, input: StageInput | undefined): readonly number[] {
  if (!input || !operators.some(({ kind }) => kind === "union")) return tasks.rows;
  return tasks.rows.slice(input.rows.findIndex(Boolean), input.rows.findLastIndex(Boolean) + 1);
}

/**
 * Hundreds of even keys in thousands of partitions make no straggler, so empty tasks count only beside a large share. And
 * where a fifth of the tasks are as large, the stage is wide enough, whatever the median is.
 */
function standsOut(largest: number, peers: readonly number[]): boolean {
  const all = total(peers, (rows) => rows);
  const median = medianOf(largest >= LARGE_SHARE * all ? peers : peers.filter(Boolean));
  const meanOfOthers = (all - largest) / (peers.length - 1);
  return peers.length > 1 && largest >= Math.max(FEW_ROWS, STRAGGLER_FACTOR * Math.max(median, meanOfOthers));
}

/** The stage waited for this task alone. Tasks with no rows end at once, and are no measure. */
function isLate({ stage, figures }: Subject, { seconds }: MeasuredTask): boolean {
  const busy = stage.tasks.seconds.filter((_, index) => figures.rows === 0 || stage.tasks.rows[index]);
  return seconds >= Math.max(SLOW_SECONDS, STRAGGLER_FACTOR * medianOf(busy), stage.seconds / 2);
}

/** What lies between a join and the shuffle of one of its sides, or what stands in place of that shuffle. */
function keptPartitioning(top: RunOperator | undefined): ExecutedStart | undefined {
  for (let operator = top; operator; operator = operator.children[0]) {
    if (operator.kind === "exchange")
      return operator.cause === "requirement" ? undefined : { kind: operator.cause, operator, keys: operator.keys };
    const step = readOf(operator) ?? stepOf(operator);
    if (step) return step;
  }
  return undefined;
}

/** A partial aggregate works on any partitioning. So does the first of two, which a plan need not mark as partial. */
function relianceAfter(join: RunOperator, readers: readonly RunOperator[]): ExecutedStart | undefined {
  const later = readers.slice(readers.indexOf(join) + 1).flatMap((reader) => stepOf(reader) ?? []);
  const isPartial = ({ operator }: ExecutedStart, at: number): boolean =>
    operator?.kind === "aggregate" && (operator.isPartial ?? later[at - 1]?.operator?.kind !== "aggregate");
  return later.find((step, at) => step.kind !== "limit" && !isPartial(step, at));
}

function unsplit(subject: Subject, join: ExecutedJoin, input: StageInput): Unsplit | undefined {
  const { stage, figures, settings } = subject;
  const { operator } = join;
  const readers = readersOf(stage, input);
  const [, right] = operator.children;
  const isRight = join.right.input === input || (right !== undefined && readers.includes(right));
  const side = isRight && join.left.input !== input ? "right" : "left";
  if (!subject.isAdaptive) return { kind: "aqe-off", side };
  if (!settings.get("spark.sql.adaptive.skewJoin.enabled")) return { kind: "skew-join-off", side };
  if (!canSplit(operator.type, side)) return { kind: "join-type", side };
  if (operator.skewSplit) return { kind: "already-split", side };
  const before = operator.children.map(keptPartitioning).find(Boolean);
  if (before) {
    const isRepartition = before.kind === "repartition" || before.kind === "rebalance";
    return { kind: isRepartition ? "repartitioned" : "partitioning-reused-before", side, step: before };
  }
  const after = relianceAfter(operator, readers);
  if (after && !settings.get("spark.sql.adaptive.forceOptimizeSkewedJoin"))
    return { kind: "partitioning-reused-after", side, step: after };
  const { largest, median } = figures;
  if (largest.bytes <= settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"))
    return { kind: "under-threshold", side };
  if (largest.bytes <= median.bytes * settings.get("spark.sql.adaptive.skewJoin.skewedPartitionFactor"))
    return { kind: "under-factor", side };
  const partitions = input.operator.kind === "exchange" ? (input.operator.partitions ?? 0) : 0;
  return partitions > settings.get("spark.shuffle.minNumPartitionsToHighlyCompress")
    ? { kind: "averaged-sizes", side }
    : undefined;
}

/** NULLs land in one known partition, unless a filter has dropped them or the key is an expression that hides them. */
function mayShuffleNulls(exchange: ExchangeOperator): boolean {
  const ids = new Set(exchange.keys.flatMap(({ columns }) => columns.map(({ id }) => id)));
  const dropsNulls = (operator: RunOperator): boolean =>
    operator.kind === "filter" &&
    operator.condition.some(
      ({ functions, columns }) => functions[0] === "isnotnull" && columns.some(({ id }) => ids.has(id)),
    );
  return exchange.keys.every(columnOf) && !operatorsBeneath(exchange).some(dropsNulls);
}

function skew(subject: Subject): Diagnosis | undefined {
  const { stage, figures, joins } = subject;
  const { largest, count } = figures;
  const [start, input] = [startOf(stage), mainInput(stage, largest.index)];
  const peers = peersOf(stage, input);
  const isFelt = isLate(subject, largest) && largest.rows > UNEVEN_FACTOR * medianOf(peers.filter(Boolean));
  if (!isFelt && !standsOut(largest.rows, peers)) return undefined;
  const readers = input ? readersOf(stage, input) : [];
  // AQE fills one task with merged partitions, and leaves the remnant to the other.
  if (count === 2 && readers.some((reader) => reader.kind === "shuffle-read" && reader.coalesced)) return undefined;
  const isTrouble = holdsUp(subject);
  const isLocal = readers.some((reader) => reader.kind === "shuffle-read" && reader.local);
  if (input?.operator.kind !== "exchange" || input.operator.keys.length === 0 || isLocal)
    return { kind: "uneven-input", start, isTrouble };
  const reader = readers.find((each) => stepOf(each));
  const join = joins.find(({ operator }) => operator === reader);
  const isNull = keySpreadOf(stage, input)?.hot[0]?.isWhereNullsLand && mayShuffleNulls(input.operator);
  return {
    kind: isNull ? "null-keys" : "hot-key",
    start,
    input,
    join,
    unsplit: join && unsplit(subject, join, input),
    isTrouble,
  };
}

function narrowness(subject: Subject): Diagnosis | undefined {
  const { stage, figures, cores = 0 } = subject;
  const isOne = stage.taskCount === 1;
  const isFew = stage.taskCount * IDLE_FACTOR <= cores && figures.largest.seconds >= SLOW_SECONDS;
  if (!(isOne ? isHeavy(subject) && figures.rows >= FEW_ROWS : isFew)) return undefined;
  const coalesced = stage.operators.some(({ kind }) => kind === "coalesce");
  return { kind: isOne ? "one-task" : "few-tasks", start: startOf(stage), coalesced, isTrouble: true };
}

/** A join that makes far more work than its rows show. */
function multiplying({ joins, figures }: Subject): Diagnosis | undefined {
  const isSlow = figures.slowest.seconds >= SLOW_SECONDS;
  for (const join of joins) {
    const [left = 0, right = 0] = SIDES.map((side) => join[side].rows);
    const { operator, outputRows = 0 } = join;
    if (operator.strategy === "CartesianProduct" || operator.strategy === "BroadcastNestedLoopJoin") {
      const pairs = left * right;
      const multiplies = Math.min(left, right) >= EXPLOSION.factor;
      if (multiplies && pairs >= (isSlow ? EXPLOSION.rows : MANY_PAIRS))
        return { kind: "nested-loop", join, pairs, isTrouble: true };
    } else if (Math.min(left, right) > 0 && outputRows >= EXPLOSION.rows) {
      const factor = outputRows / Math.max(left, right);
      if (factor >= EXPLOSION.factor) return { kind: "row-explosion", join, factor, isTrouble: true };
    }
  }
  return undefined;
}

function spill({ figures }: Subject): Diagnosis | undefined {
  const { count, spillingTasks, medianSeconds } = figures;
  return 2 * spillingTasks > count ? { kind: "spill", isTrouble: medianSeconds >= SLOW_SECONDS } : undefined;
}

function slowTask(subject: Subject): Diagnosis | undefined {
  const { stage, figures, joins } = subject;
  const ordinary = UNEVEN_FACTOR * medianOf(stage.tasks.rows.filter(Boolean));
  if (!isLate(subject, figures.slowest) || figures.slowest.rows > ordinary) return undefined;
  const join = joins.find(
    ({ outputRows = 0, left, right }) => outputRows > (left.rows ?? Infinity) + (right.rows ?? 0),
  );
  return { kind: "slow-task", join, isTrouble: true };
}

/** A task without an end logs no rows, but what the others left of its shuffle shows a hot key. */
function unendedHotKey(stage: ExecutedStage): UnendedHotKey | undefined {
  const largest = figuresOf(stage)?.largest.rows ?? 0;
  const found = stage.inputs.map((input) => ({ input, rows: keySpreadOf(stage, input)?.hot[0]?.rows ?? 0 }));
  return found.find(({ rows }) => rows >= Math.max(FEW_ROWS, UNEVEN_FACTOR * largest));
}

function waiting({ stage, figures, cores = 1 }: Subject): Diagnosis | undefined {
  const needed = Math.max(figures.slowest.seconds, figures.taskSeconds / Math.min(cores, figures.count));
  const waited = stage.status === "succeeded" && stage.seconds >= Math.max(SLOW_SECONDS, IDLE_FACTOR * needed);
  return waited ? { kind: "waited", isTrouble: false } : undefined;
}

function skewSplit({ stage }: Subject): Diagnosis | undefined {
  const split = stage.operators.find((operator) => operator.kind === "shuffle-read" && operator.skewed);
  const { skewedPartitions: partitions, skewedSplits: pieces } = split?.metrics ?? {};
  return split && { kind: "skew-split", partitions, pieces, isTrouble: false };
}

function diagnose(stage: ExecutedStage, execution: Execution, run: SparkRun): Diagnosis {
  if (stage.status === "failed") {
    const failure = stage.failure ?? "other";
    return { kind: "failed", failure, hot: unendedHotKey(stage), isTrouble: failure !== "cancelled" };
  }
  const [figures, running = 0] = [figuresOf(stage), stage.runningSeconds];
  if (!figures) return { kind: "no-tasks", isTrouble: false };
  if (running >= Math.max(SLOW_SECONDS, STRAGGLER_FACTOR * figures.medianSeconds, figures.slowest.seconds))
    return { kind: "stuck-task", seconds: running, hot: unendedHotKey(stage), isTrouble: true };
  const joins = execution.joins.filter((join) => join.stage === stage);
  const isAdaptive = execution.plan?.operators.some(({ name }) => name === "AdaptiveSparkPlan") ?? false;
  const subject = { stage, figures, joins, isAdaptive, settings: settingsIn(run, execution), cores: run.cores };
  const found = [skew, multiplying, narrowness, spill, slowTask, waiting, skewSplit].flatMap(
    (find) => find(subject) ?? [],
  );
  const { largest, median } = figures;
  const isEven = largest.rows <= UNEVEN_FACTOR * median.rows || largest.rows < FEW_ROWS;
  return (
    found.find(({ isTrouble }) => isTrouble) ??
    found.find(({ kind }) => kind === "waited" || kind === "skew-split") ??
    found[0] ?? { kind: isEven ? "even" : "uneven", isTrouble: false }
  );
}

const diagnosesOf = memoize((run: SparkRun) =>
  memoize((execution: Execution) => memoize((stage: ExecutedStage) => diagnose(stage, execution, run))),
);

export const causeOf = (stage: ExecutedStage, execution: Execution, run: SparkRun): Diagnosis =>
  diagnosesOf(run)(execution)(stage);

/** Executions fail together with those that they are nested in, and only the innermost tells why. Joins come first. */
export function failuresOf({ executions }: SparkRun): Execution[] {
  const failed = executions.filter(({ failure }) => failure && failure.kind !== "cancelled");
  return groupBy(failed, ({ id, parent }) => String(parent ?? id))
    .flatMap((nested) => {
      const telling = nested.filter(({ failure }) => failure?.join || failure?.stage);
      return telling.length > 0 ? telling : nested.slice(-1);
    })
    .sort((a, b) => Number(!a.failure?.join) - Number(!b.failure?.join));
}
