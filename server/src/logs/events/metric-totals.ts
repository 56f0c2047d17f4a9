// Spark adds up a metric over every task that ran its operator, even for the second time. These totals count a row once.
import { postOrder } from "@joinlens/engine/base";
import type { RunOperator } from "../../runs";
import type { PlanInfo } from "../plans/plan-info";
import { countsBatches, type Fragment } from "./fragments";
import type { StageLog } from "./stage-log";

/** Tasks leave out a zero. The driver's metrics are unknown until it posts them. */
function isCountedByTasks({ kind }: RunOperator, metric: string): boolean {
  if (metric === "outputRows") return kind !== "broadcast" && kind !== "write";
  if (metric === "dataBytes") return kind === "exchange";
  return metric === "shuffledRows" || metric === "shuffleBytes" || metric === "spillBytes";
}

/** Of the stages that ran a fragment, those that together ran each of its partitions once. */
export function countedStages(stages: readonly StageLog[], { fillsCache }: Fragment): StageLog[] {
  // The stages before the last one's RDD are a sort's sample, or the first pass of a nested loop join.
  const alike = fillsCache ? stages : stages.filter(({ rdd }) => rdd === stages.at(-1)?.rdd);
  // A second stage of an RDD makes up for a shuffle's lost output, or writes a checkpoint. Only `take` goes on where it was.
  const computed = new Set<number | undefined>();
  return alike.filter(({ rdd, rddPartitions, taskCount, writesShuffle }) => {
    if (computed.has(rdd)) return false;
    if (writesShuffle || taskCount === rddPartitions) computed.add(rdd);
    return true;
  });
}

/** A cartesian product computes each side again for every partition of the other. Gives how often, or 0 if unknown. */
function repeatsIn(fragments: readonly Fragment[]): Map<RunOperator, number> {
  const repeats = new Map<RunOperator, number>();
  for (const { operators, stages } of fragments) {
    const stage = stages.at(-1);
    const products = operators.filter(
      (operator) => operator.kind === "join" && operator.strategy === "CartesianProduct",
    );
    if (!stage || products.length === 0) continue;
    // A limit over one partition makes no shuffle, so its input is in the same stage. A cache is filled only once.
    const together = fragments.filter(
      (other) => other.stages.includes(stage) && (other.operators === operators || !other.fillsCache),
    );
    const own = new Set(together.flatMap((fragment) => fragment.operators));
    const [left = 0, right = 0] = stage.cartesianPartitions ?? [];
    const times = stage.taskCount === left * right ? [right, left] : [];
    for (const { children } of products)
      for (const [at, side] of children.entries())
        for (const operator of own.has(side)
          ? postOrder(side, (parent) => parent.children.filter((child) => own.has(child)))
          : [])
          repeats.set(operator, times[at] ?? 0);
  }
  return repeats;
}

function taskTotal(id: number, fragment: Fragment, isZeroLeftOut: boolean): number | undefined {
  const updating = fragment.stages.filter(({ metrics }) => metrics.has(id));
  const stages = countedStages(updating.length > 0 ? updating : fragment.stages, fragment);
  if (stages.length === 0 || !stages.every(({ isWhole, metrics }) => isWhole && metrics.size > 0)) return undefined;
  // Spark describes each stage's RDDs. A log that has been stripped of them may lack any metric too.
  if (updating.length === 0) return isZeroLeftOut && stages.every(({ rdd }) => rdd !== undefined) ? 0 : undefined;
  if (updating.length > 1 && updating.some(({ hasOnlyTotals }) => hasOnlyTotals)) return undefined;
  const sumOf = (field: "total" | "tasks"): number =>
    stages.reduce((sum, { metrics }) => sum + (metrics.get(id)?.[field] ?? 0), 0);
  // Stages that run at the same time may each compute a partition of the cache.
  const mayRepeat = stages.some(({ rdd }) => rdd !== stages[0]?.rdd);
  return mayRepeat && stages.every(({ taskCount }) => taskCount < sumOf("tasks")) ? undefined : sumOf("total");
}

/** By accumulator. A total is absent until all the tasks that add to it have ended. */
export function metricTotals(
  info: PlanInfo,
  fragments: readonly Fragment[],
  driverTotals: ReadonlyMap<number, number>,
): Map<number, number> {
  const totals = new Map<number, number>();
  const repeats = repeatsIn(fragments);
  for (const fragment of fragments) {
    if (fragment.stages.length === 0) continue;
    for (const operator of fragment.operators)
      for (const [metric, ids] of Object.entries(info.accumulators.get(operator)?.byMetric ?? {}))
        for (const id of metric === "shuffledRows" && countsBatches(operator) ? [] : ids) {
          const total = taskTotal(id, fragment, isCountedByTasks(operator, metric));
          const once = total === undefined ? Number.NaN : total / (repeats.get(operator) ?? 1);
          if (Number.isInteger(once)) totals.set(id, once);
        }
  }
  for (const [id, total] of driverTotals) if (!totals.get(id)) totals.set(id, total);
  return totals;
}
