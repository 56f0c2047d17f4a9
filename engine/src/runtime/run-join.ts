import { lineOf, type Missing, type Phrase, phrase } from "../base";
import { total } from "../cardinality";
import { otherSide, type Side } from "../logical";
import type { Choice } from "../physical";
import { isShuffled } from "../physical";
import type { Settings } from "../spark";
import { coalescedCount } from "./adaptive/coalescing";
import { type Replanning, replanned } from "./adaptive/replanning";
import { splitting, standsOut } from "./adaptive/skew-splitting";
import { stepName } from "./adaptive/split-obstacles";
import { shuffledPartitioning, streamedLayout } from "./layout/exchanges";
import type { Layout } from "./layout/layout";
import { NO_LOAD, type Run, rowsIn } from "./partitions/runs";
import type { PlannedJoin } from "./planned-joins";
import type { JoinPrediction, Skew } from "./prediction";
import type { RunningJoin, ShuffledJoin } from "./shuffled-join";

/** How a join runs in the end. */
export interface Course {
  readonly choice: Choice | undefined;
  readonly adaptive: JoinPrediction["adaptive"];
  readonly runs: readonly Run[] | undefined;
  readonly skew: readonly Skew[];
  readonly layout: Layout;
  readonly reasons: readonly Phrase[];
  readonly missing: readonly Missing[];
}

type Running = Pick<Course, "runs" | "layout" | "skew" | "reasons"> & { readonly splits: boolean | undefined };

/** Tasks are uneven from this many times their mean. */
const UNEVEN = 2;

function partitionedLayout(
  shuffled: ShuffledJoin,
  runs: readonly Run[] | undefined,
  pieces: number,
  settings: Settings,
): Layout {
  const { join, exchanges, layouts, arrivals } = shuffled;
  const partitioning = shuffledPartitioning(join, exchanges, layouts);
  const bytes = total([arrivals.left, arrivals.right], ({ distribution: { rows }, width }) =>
    rows.known ? rows.likely * width.compressed : Infinity,
  );
  return {
    tasks: runs ? total(runs, ({ count }) => count) : coalescedCount(bytes, exchanges.partitions, settings),
    partitioning: partitioning && pieces > 1 ? { ...partitioning, pieces } : partitioning,
    afterJoin: runs && { origin: join.origin, runs },
  };
}

function inPartitions(planned: PlannedJoin, shuffled: ShuffledJoin, settings: Settings): Running {
  const split = splitting(shuffled, planned.reusedBy, settings);
  const pieces = Math.max(split.splits ? 2 : 1, ...split.skew.map((it) => it.pieces));
  return { layout: partitionedLayout(shuffled, split.runs, pieces, settings), ...split };
}

/** The streamed side's own tasks. */
function inPlace(running: RunningJoin, choice: Choice, layouts = running.layouts): Running {
  const layout = streamedLayout(running.join, choice, layouts);
  const none = { layout, skew: [], splits: false, reasons: [], runs: undefined };
  if (!choice.buildSide) return none;
  const streamed = otherSide(choice.buildSide);
  const { rows } = running.arrivals[streamed].distribution;
  const { afterJoin, tasks } = layouts[streamed];
  const groups =
    afterJoin?.runs.map((run) => ({ count: run.count, rows: rowsIn(run) })) ??
    (tasks ? [{ count: tasks, rows: 1 }] : undefined);
  if (!rows.known || !groups) return none;
  const whole = total(groups, (group) => group.count * group.rows) || 1;
  const runs = groups.map(({ count, rows: own }): Run => {
    const load = { ...NO_LOAD, rows: (own / whole) * rows.likely };
    return { left: streamed === "left" ? load : NO_LOAD, right: streamed === "right" ? load : NO_LOAD, count };
  });
  const isUneven = afterJoin && groups.some((group) => group.rows * (tasks ?? 1) > UNEVEN * whole);
  return {
    ...none,
    runs,
    reasons: isUneven ? [phrase`It runs in the uneven tasks of the join on ${lineOf(afterJoin.origin)}`] : [],
  };
}

/** After AQE's switch the streamed side is read mapper by mapper, unless something needs it in its partitions. */
function afterSwitch(planned: PlannedJoin, shuffled: ShuffledJoin, choice: Choice, settings: Settings): Running {
  const streamed = otherSide(choice.buildSide as Side);
  const needs = planned.reusedBy;
  const readsLocally = settings.get("spark.sql.adaptive.localShuffleReader.enabled");
  const { step, shuffled: isOwnShuffle } = shuffled.exchanges[streamed];
  if (!isOwnShuffle || step) return inPlace(shuffled, choice);
  if (readsLocally && !needs)
    return inPlace(shuffled, choice, { ...shuffled.layouts, [streamed]: { tasks: shuffled.layouts[streamed].tasks } });
  const runs = shuffled.runs?.map((run) => ({ ...run, [otherSide(streamed)]: NO_LOAD }));
  const why = needs ? phrase`${stepName(needs)} reuses them` : phrase`the local shuffle reader is off`;
  const reason = phrase`AQE's broadcast join still runs in the shuffle's partitions, which it does not split, as ${why}`;
  const obstacle = { kind: "partitioning-reused-after", reason, origin: needs?.origin } as const;
  const limit = Number(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"));
  const skew = runs && standsOut(runs, streamed) ? [{ side: streamed, limit, pieces: 1, obstacle }] : [];
  return { runs, layout: partitionedLayout(shuffled, runs, 1, settings), skew, splits: false, reasons: [reason] };
}

/** `shuffled` is set where the planned join is a shuffled one. */
export function courseOf(
  planned: PlannedJoin,
  running: RunningJoin,
  shuffled: ShuffledJoin | undefined,
  settings: Settings,
): Course {
  const isAdaptive = settings.get("spark.sql.adaptive.enabled");
  const before = planned.selection.choice;
  const replanning: Replanning = isAdaptive
    ? replanned(planned, running, shuffled, settings)
    : { choice: before, reasons: [], missing: [] };
  const choice = replanning.drops ? undefined : (replanning.choice ?? before);
  if (!choice)
    return {
      choice,
      adaptive: undefined,
      runs: undefined,
      skew: [],
      layout: { tasks: undefined },
      reasons: replanning.reasons,
      missing: [],
    };
  const { splits, reasons, runs, skew, layout } = !shuffled
    ? inPlace(running, choice)
    : isShuffled(choice)
      ? inPartitions(planned, shuffled, settings)
      : afterSwitch(planned, shuffled, choice, settings);
  const isTold = isAdaptive && replanning.choice && splits !== undefined;
  return {
    runs,
    skew,
    layout,
    choice,
    adaptive: isTold ? { skewSplit: splits, race: replanning.race, ...choice } : undefined,
    reasons: [...replanning.reasons, ...reasons],
    missing: replanning.missing,
  };
}
