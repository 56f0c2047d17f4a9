import { formatRows, formatTimes } from "@joinlens/engine/base";
import type { Strategy } from "@joinlens/engine/physical";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { finalChoice } from "./names";
import { visible } from "./text";
import { tasksOf, timesMedian, UNEVEN } from "./verdict";

const SHORT_NAMES: Readonly<Record<Strategy, string>> = {
  BroadcastHashJoin: "broadcast",
  ShuffledHashJoin: "shuffled hash",
  SortMergeJoin: "sort-merge",
  BroadcastNestedLoopJoin: "nested loop",
  CartesianProduct: "cartesian product",
};

/** "events ⋈ accounts". */
export const joinLabel = ({ left, right }: JoinPrediction): string => visible(`${left.label} ⋈ ${right.label}`);

/** "sort-merge · largest task 110M rows, 24×". Nothing where the strategy is unknown. */
export function briefOf(prediction: JoinPrediction): string | undefined {
  if (prediction.status === "removed") return "optimised away";
  const choice = prediction.status === "planned" ? finalChoice(prediction) : undefined;
  if (!choice) return undefined;
  const byAqe = choice.strategy === prediction.planned.choice?.strategy ? "" : " by AQE";
  const name = SHORT_NAMES[choice.strategy] + (prediction.adaptive?.skewSplit ? ", split by AQE" : byAqe);
  const tasks = tasksOf(prediction);
  if (!tasks?.largest.rows.known) return name;
  const times = timesMedian(tasks) ?? 1;
  const skew = times >= UNEVEN && Number.isFinite(times) ? `, ${formatTimes(times)}` : "";
  return `${name} · largest task ${formatRows(tasks.largest.rows.likely)}${skew}`;
}
