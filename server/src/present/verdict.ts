import {
  code,
  formatBytes,
  formatCount,
  formatRows,
  formatTimes,
  lineOf,
  listOf,
  type Missing,
  type Phrase,
  phrase,
} from "@joinlens/engine/base";
import { finalChoice } from "@joinlens/engine/detectors";
import type { Strategy } from "@joinlens/engine/physical";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { counted } from "./histogram";
import { coalescedStage, heavyPairs, tasksOf } from "./join-tasks";
import { JOIN_TYPE_NAMES, STRATEGY_NAMES } from "./names";
import {
  againstMedian,
  largestTaskBrief,
  largestTaskSentence,
  skewOf,
  spillSentence,
  spreadOf,
  taskSize,
} from "./tasks";
import { capitalized, visible } from "./text";

/** "Sort-merge join (left) on `account_id`." */
export function headingOf(prediction: JoinPrediction): Phrase {
  const planned = prediction.planned.choice?.strategy;
  const final = finalChoice(prediction)?.strategy;
  const type = JOIN_TYPE_NAMES[prediction.type];
  const name = planned ? `${capitalized(STRATEGY_NAMES[planned])} (${type})` : `${capitalized(type)} join`;
  const keys = prediction.left.keys.length > 0 ? phrase` on ${listOf(prediction.left.keys.map(code))}` : [];
  const replanned = planned && final && final !== planned ? `, which AQE turns into a ${STRATEGY_NAMES[final]}` : "";
  return phrase`${name}${keys}${replanned}.`;
}

/** "The busiest task compares 200B pairs of rows, 18K× the median." */
function pairsSentence({ most, median }: { most: number; median: number }): string {
  const against = median > 0 && most >= 2 * median ? `, ${formatTimes(most / median)} the median` : "";
  return `The busiest task compares ${formatCount(most)} pairs of rows${against}.`;
}

function rowsVerdict(prediction: JoinPrediction, hasHeavyPairs: boolean): string {
  const { adaptive, tasksBefore } = prediction;
  const tasks = tasksOf(prediction);
  if (!tasks) return largestTaskSentence(tasks);
  // Tasks that are even in their rows need not be even in their work.
  const size = hasHeavyPairs && !skewOf(tasks) ? taskSize(tasks.largest) : undefined;
  if (adaptive?.skewSplit && tasksBefore)
    return `AQE splits the largest partition of ${againstMedian(tasksBefore)}. The largest task then gets ${size ?? againstMedian(tasks)}.`;
  return size ? `The largest task gets ${size}.` : largestTaskSentence(tasks);
}

export function verdictOf(prediction: JoinPrediction): string {
  if (prediction.status === "removed") return "Spark optimises it away.";
  if (prediction.status === "streaming") return "Streaming joins are not predicted.";
  if (!prediction.planned.choice) return "Its strategy is unknown.";
  const merged = coalescedStage(prediction)?.tasks;
  if (merged)
    return [
      `A later coalesce leaves it ${merged.count === 1 ? "one task" : counted(merged.count, "task")}.`,
      `${merged.count === 1 ? "That" : "The largest"} gets ${againstMedian(spreadOf(merged))}.`,
      ...spillSentence(merged.largest.spill),
    ].join(" ");
  const pairs = heavyPairs(prediction);
  return [
    rowsVerdict(prediction, pairs !== undefined),
    ...spillSentence(prediction.tasksAfter?.largest.spill),
    ...(pairs ? [pairsSentence(pairs)] : []),
  ].join(" ");
}

/** Completes "Waits on …". */
export function missingPhrase(missing: Missing): Phrase {
  if (missing.kind === "binding") return phrase`the table behind ${code(missing.variable)} (${lineOf(missing.origin)})`;
  if (missing.kind === "variable") return phrase`the variable ${code(missing.name)}`;
  if (missing.kind === "helper") return phrase`the rows that ${code(missing.name)} gives (${lineOf(missing.origin)})`;
  if (missing.kind === "code")
    return phrase`${code(missing.what)} (${lineOf(missing.origin)}), which cannot be told from the code`;
  if (missing.field === "table") return phrase`the statistics of ${code(missing.table)}`;
  const subject = missing.column === undefined ? missing.table : `${missing.table}.${missing.column}`;
  return phrase`${code(missing.field)} of ${code(subject)}`;
}

/** What a shuffled hash join's fullest task must hold in memory, beside what it gets. */
export function hashTableOf(prediction: JoinPrediction): Phrase | undefined {
  const { strategy, buildSide } = finalChoice(prediction) ?? {};
  if (strategy !== "ShuffledHashJoin" || !buildSide) return undefined;
  const { memory, tasksAfter } = prediction;
  const name = code(prediction[buildSide].label);
  const build = memory?.build[buildSide];
  if (memory && build?.bytes.known) {
    const fate = build.fits === undefined ? ", so it fits only while the executor's other tasks leave it room" : "";
    return phrase`The largest hash table of ${name} takes about ${formatBytes(build.bytes.likely)} and cannot spill. A task gets ${formatBytes(memory.available)}${fate}.`;
  }
  const { rows, relationBytes } = prediction[buildSide];
  const held = tasksAfter?.largest.sideRows[buildSide];
  if (!held || !rows.known || !relationBytes.known) return undefined;
  const bytes = formatBytes((relationBytes.likely * held) / rows.likely);
  return phrase`The largest task's hash table takes about ${bytes} for ${formatRows(held)} of ${name}, and cannot spill. Declare ${code("spark.executor.memory")} to see whether it fits.`;
}

export const SHORT_STRATEGY_NAMES: Readonly<Record<Strategy, string>> = {
  BroadcastHashJoin: "broadcast",
  ShuffledHashJoin: "shuffled hash",
  SortMergeJoin: "sort-merge",
  BroadcastNestedLoopJoin: "nested loop",
  CartesianProduct: "cartesian product",
};

/** "events ⋈ accounts". */
export const joinLabel = ({ left, right }: JoinPrediction): string => visible(`${left.label} ⋈ ${right.label}`);

/** "sort-merge · largest task 110M rows, 24×". There is none where the strategy is unknown. */
export function briefOf(prediction: JoinPrediction): string | undefined {
  if (prediction.status === "removed") return "optimised away";
  const choice = prediction.status === "planned" ? finalChoice(prediction) : undefined;
  if (!choice) return undefined;
  const byAqe = choice.strategy === prediction.planned.choice?.strategy ? "" : " by AQE";
  const split = prediction.adaptive?.skewSplit ? ", split by AQE" : byAqe;
  const name = SHORT_STRATEGY_NAMES[choice.strategy] + (coalescedStage(prediction) ? `${byAqe}, coalesced` : split);
  const largest = largestTaskBrief(tasksOf(prediction));
  const pairs = heavyPairs(prediction);
  return [name, largest, pairs && `up to ${formatCount(pairs.most)} pairs`].filter(Boolean).join(" · ");
}
