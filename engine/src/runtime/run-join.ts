// Runs one join whose inputs are ready: AQE may change its strategy or split its partitions, and that settles its
// operator in the final plan and its tasks.

import { code, lineOf, type Missing, type Phrase, phrase } from "../base";
import { bySide, total } from "../cardinality";
import type { ObservedJoin } from "../catalog";
import { otherSide, SIDES, type Side } from "../logical";
import {
  asHash,
  type BroadcastJoin,
  type Choice,
  childAt,
  ensureRequirements,
  isShuffled,
  isShuffledJoin,
  type JoinOperator,
  keepsStreamedPartitions,
  type PhysicalPlan,
  type PlannedJoin,
  type PlannerContext,
  planJoin,
  type ShuffledJoin,
} from "../physical";
import type { Settings } from "../spark";
import { coalesced, coalescedCount } from "./adaptive/coalescing";
import { type Replanning, replanned } from "./adaptive/replanning";
import { type Reliance, stepName } from "./adaptive/skew-obstacles";
import { splitting, standsOut } from "./adaptive/skew-splitting";
import { ROUNDED_UP } from "./adaptive/skew-test";
import { type ReadyJoin, type ReadyShuffledJoin, shuffleBytesOf, sideLoad } from "./join-inputs";
import { UNKNOWN_LAYOUT } from "./layout";
import type { Layout } from "./loads";
import { evenLoad, loadAt, type PartitionRange, partitionRanges, rowsIn } from "./loads";
import { observedJoin, observedRanges, observedSkew } from "./observed-tasks";
import type { JoinPrediction, Skew } from "./prediction";
import { localReads } from "./shuffle-reads";
import { joinSideInput } from "./stage-inputs";

export interface JoinTasks {
  /** The sides that the tasks read by partition, in the order of each range's loads. A broadcast side is not one. */
  readonly sides: readonly Side[];
  readonly ranges: readonly PartitionRange[];
}

interface FinalJoin {
  /** Its operator in the final plan. */
  readonly operator: JoinOperator;
  readonly layout: Layout;
  readonly tasks: JoinTasks | undefined;
  readonly skew: readonly Skew[];
  /** This is undefined where it depends on a size that is not known. */
  readonly splits: boolean | undefined;
  readonly reasons: readonly Phrase[];
}

/** How a join ran. */
export interface JoinRun extends FinalJoin {
  readonly planned: PlannedJoin;
  readonly ready: ReadyJoin;
  /** The strategy that ran, or the planned one where AQE's is not known. */
  readonly choice: Choice | undefined;
  readonly adaptive: JoinPrediction["adaptive"];
  readonly missing: readonly Missing[];
  /** Set where a real run has shown how it goes. */
  readonly observed: ObservedJoin | undefined;
  /** The later step that relies on its partitioning. */
  readonly reliance: Reliance | undefined;
}

/** Tasks are uneven from this many times their mean. */
const UNEVEN = 2;

const withoutTasks = (operator: JoinOperator, layout: Layout): FinalJoin => ({
  operator,
  layout,
  tasks: undefined,
  skew: [],
  splits: false,
  reasons: [],
});

function partitionedLayout(
  { join, coPartitioning, inputs }: ReadyShuffledJoin,
  ranges: readonly PartitionRange[] | undefined,
  settings: Settings,
): Layout {
  if (ranges) return { tasks: total(ranges, ({ count }) => count), afterJoin: { origin: join.origin, ranges } };
  const bytes = total([inputs.left, inputs.right], ({ distribution: { rows }, width }) =>
    rows.known ? rows.likely * width.compressed : Infinity,
  );
  return { tasks: coalescedCount(bytes, coPartitioning.partitions, settings) };
}

function splitOperator(operator: ShuffledJoin, pieces: number): ShuffledJoin {
  const hash = asHash(operator.partitioning);
  return { ...operator, skewJoin: true, partitioning: hash ? { ...hash, pieces } : operator.partitioning };
}

/** A sort-merge or shuffled hash join runs in the partitions of its shuffles. */
function inPartitions(
  ready: ReadyShuffledJoin,
  operator: ShuffledJoin,
  reliance: Reliance | undefined,
  settings: Settings,
): FinalJoin {
  const { skew, splits, ranges, reasons } = splitting(ready, reliance, settings);
  return {
    operator: splits ? splitOperator(operator, Math.max(2, ...skew.map(({ pieces }) => pieces))) : operator,
    layout: partitionedLayout(ready, ranges, settings),
    tasks: ranges && { sides: SIDES, ranges },
    skew,
    splits,
    reasons,
  };
}

/** A broadcast join runs in the tasks of its streamed side, which `streamedLayout` gives. */
function inStreamedTasks({ inputs }: ReadyJoin, operator: BroadcastJoin, streamedLayout: Layout): FinalJoin {
  const streamed = otherSide(operator.buildSide);
  const { afterJoin, tasks } = streamedLayout;
  const layout = keepsStreamedPartitions(operator) ? { ...streamedLayout, shuffledRows: undefined } : { tasks };
  const { rows } = inputs[streamed].distribution;
  const shares =
    afterJoin?.ranges.map((range) => ({ count: range.count, weight: rowsIn(range) })) ??
    (tasks ? [{ count: tasks, weight: 1 }] : undefined);
  if (!rows.known || !shares) return withoutTasks(operator, layout);
  const whole = total(shares, ({ count, weight }) => count * weight) || 1;
  const ranges = shares.map(({ count, weight }) => ({ count, loads: [evenLoad((weight / whole) * rows.likely)] }));
  const isUneven = afterJoin && shares.some(({ weight }) => weight * (tasks ?? 1) > UNEVEN * whole);
  const reasons = isUneven ? [phrase`It runs in the uneven tasks of the join on ${lineOf(afterJoin.origin)}`] : [];
  return { operator, layout, tasks: { sides: [streamed], ranges }, skew: [], splits: false, reasons };
}

function inLocalReads(ready: ReadyShuffledJoin, operator: BroadcastJoin, settings: Settings): FinalJoin {
  const streamed = otherSide(operator.buildSide);
  const input = joinSideInput(ready, streamed, childAt(operator, streamed));
  const placement = input.placement();
  const partitions = placement && partitionRanges([placement], ready.coPartitioning.partitions);
  const mappers = ready.inputs[streamed].layout.tasks;
  const ranges = localReads(input, partitions, mappers, settings, ready.keepsSmall).ranges?.map(({ count, parts }) => ({
    count,
    loads: parts.map(({ load }) => load),
  }));
  if (!ranges) return withoutTasks(operator, { tasks: mappers });
  return {
    ...withoutTasks(operator, partitionedLayout(ready, ranges, settings)),
    tasks: { sides: [streamed], ranges },
  };
}

/** After AQE's switch to a broadcast, the streamed shuffle is read mapper by mapper, unless a step needs its partitions. */
function afterSwitch(
  ready: ReadyShuffledJoin,
  buildSide: Side,
  reliance: Reliance | undefined,
  context: PlannerContext,
): FinalJoin {
  const { join, inputs, coPartitioning } = ready;
  const { planning } = context;
  const { settings } = planning;
  const streamed = otherSide(buildSide);
  const readsLocally = settings.get("spark.sql.adaptive.localShuffleReader.enabled");
  const hasOwnShuffle = (side: Side): boolean => coPartitioning[side].shuffled && !coPartitioning[side].step;
  const sides = bySide((side): PhysicalPlan => {
    const child = childAt(ready.operator, side);
    const shuffle = child.kind === "Sort" ? child.children[0] : child;
    if (!hasOwnShuffle(side) || shuffle.kind !== "Exchange") return inputs[side].plan;
    if (!readsLocally || (side === streamed && reliance)) return shuffle;
    return ensureRequirements({ kind: "AQEShuffleRead", logical: join, children: [shuffle] }, planning);
  });
  const operator = planJoin(join, { strategy: "BroadcastHashJoin", buildSide }, context, sides) as BroadcastJoin;
  const { layout } = inputs[streamed];
  if (!hasOwnShuffle(streamed)) return inStreamedTasks(ready, operator, layout);
  if (readsLocally && !reliance) return inLocalReads(ready, operator, settings);

  const partitions = ready.ranges?.map((range) => ({ count: range.count, loads: [sideLoad(range, streamed)] }));
  const bytesOf = (range: PartitionRange): number => ROUNDED_UP * shuffleBytesOf(loadAt(range, 0), inputs[streamed]);
  const ranges = partitions && coalesced(partitions, new Set(), bytesOf, settings, ready.keepsSmall);
  const why = reliance ? phrase`${stepName(reliance)} reuses them` : phrase`the local shuffle reader is off`;
  const reason = phrase`AQE's broadcast join still runs in the shuffle's partitions, which it does not split, as ${why}`;
  const obstacle = { kind: "partitioning-reused-after", reason, origin: reliance?.origin } as const;
  const limit = Number(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"));
  return {
    operator: { ...operator, partitioning: ready.operator.partitioning },
    layout: partitionedLayout(ready, ranges, settings),
    tasks: ranges && { sides: [streamed], ranges },
    skew: partitions && standsOut(partitions, 0) ? [{ side: streamed, limit, pieces: 1, obstacle }] : [],
    splits: false,
    reasons: [reason],
  };
}

function finalJoin(
  ready: ReadyJoin,
  planned: Choice | undefined,
  choice: Choice,
  reliance: Reliance | undefined,
  context: PlannerContext,
): FinalJoin {
  const { join, inputs } = ready;
  if (ready.shuffled && !isShuffled(choice)) return afterSwitch(ready, choice.buildSide as Side, reliance, context);
  const isAsPlanned = choice.strategy === planned?.strategy && choice.buildSide === planned.buildSide;
  const operator = isAsPlanned ? ready.operator : planJoin(join, choice, context);
  if (ready.shuffled) return inPartitions(ready, operator as ShuffledJoin, reliance, context.planning.settings);
  if (choice.buildSide)
    return inStreamedTasks(ready, operator as BroadcastJoin, inputs[otherSide(choice.buildSide)].layout);
  // A cartesian product has a task for each pair of partitions.
  const { left, right } = bySide((side) => inputs[side].layout.tasks);
  return withoutTasks(operator, { tasks: left && right && left * right });
}

/** The join with the splits and the tasks of a real run. The model's reasons stay where it agrees with them. */
function asItRan(modelled: FinalJoin, ready: ReadyJoin, seen: ObservedJoin, settings: Settings): FinalJoin {
  const { operator } = modelled;
  const pieces = Math.max(seen.pieces.left, seen.pieces.right);
  const skew = observedSkew(modelled.skew, seen, settings);
  const sides = SIDES.filter((side) => isShuffled(seen.choice) || side !== seen.choice.buildSide);
  const hotKeys = sides.map((side) => (ready.shuffled && ready.placements[side]?.hotKeys) || []);
  const ranges = seen.tasks && observedRanges(seen.tasks, hotKeys);
  const reasons = skew.map(
    ({ side, pieces: count, obstacle }) =>
      obstacle?.reason ?? phrase`AQE split ${code(ready.inputs[side].label)} into ${count} pieces in the run`,
  );
  const isShuffledOne = ready.shuffled && isShuffledJoin(operator);
  const whole = isShuffledOne && { ...operator, skewJoin: undefined, partitioning: ready.operator.partitioning };
  return {
    operator: whole ? (pieces > 1 ? splitOperator(whole, pieces) : whole) : operator,
    layout: ranges && ready.shuffled ? partitionedLayout(ready, ranges, settings) : modelled.layout,
    tasks: ranges ? { sides, ranges } : modelled.tasks,
    skew,
    splits: pieces > 1,
    reasons: whole ? reasons : modelled.reasons,
  };
}

function replanningOf(ready: ReadyJoin, planned: PlannedJoin, seen: ObservedJoin | undefined, settings: Settings) {
  const before = planned.selection.choice;
  const modelled: Replanning = settings.get("spark.sql.adaptive.enabled")
    ? replanned(ready, planned, settings)
    : { choice: before, reasons: [], missing: [] };
  if (!seen) return modelled;
  const { choice } = seen;
  const isAs = (other: Choice | undefined): boolean =>
    other?.strategy === choice.strategy && other.buildSide === choice.buildSide;
  if (isAs(modelled.choice)) return { ...modelled, race: undefined };
  return { choice, reasons: isAs(before) ? [] : [phrase`AQE changed its strategy in the run`], missing: [] };
}

/** `reliance` is the later step, if any, that keeps AQE from changing the join's partitioning. */
export function runJoin(
  ready: ReadyJoin,
  planned: PlannedJoin,
  reliance: Reliance | undefined,
  context: PlannerContext,
): JoinRun {
  const { planning } = context;
  const isAdaptive = planning.settings.get("spark.sql.adaptive.enabled");
  const before = planned.selection.choice;
  const observed = observedJoin(ready, reliance, planning);
  const replanning: Replanning = replanningOf(ready, planned, observed, planning.settings);
  const choice = replanning.drops ? undefined : (replanning.choice ?? before);
  const modelled = choice
    ? finalJoin(ready, before, choice, reliance, context)
    : withoutTasks(replanning.drops ? droppedJoin(ready, context) : ready.operator, UNKNOWN_LAYOUT);
  const final = observed ? asItRan(modelled, ready, observed, planning.settings) : modelled;
  const { operator, layout, tasks, skew, splits } = final;
  const isKnown = isAdaptive && replanning.choice && splits !== undefined;
  return {
    planned,
    ready,
    choice,
    operator,
    layout,
    tasks,
    skew,
    splits,
    adaptive: isKnown && choice ? { skewSplit: splits, race: replanning.race, ...choice } : undefined,
    reasons: [...replanning.reasons, ...final.reasons],
    missing: replanning.missing,
    observed,
    reliance,
  };
}

const droppedJoin = ({ join, inputs }: ReadyJoin, { planning }: PlannerContext): JoinOperator =>
  ensureRequirements(
    { kind: "DroppedJoin", logical: join, children: [inputs.left.plan, inputs.right.plan] },
    planning,
  ) as JoinOperator;
