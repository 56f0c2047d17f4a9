import { total } from "../../cardinality";
import type { Plan } from "../../logical";
import { type PhysicalPlan, streamedChildren } from "../../physical";
import type { Settings } from "../../spark";
import { parallelismOf } from "../context";
import { addedLoads, loadAt, type PartitionRange, scaledLoad } from "../loads";

/** The size up to which AQE packs neighbouring partitions, if it does. */
export function coalescingTarget(bytes: number, settings: Settings, keepsSmall = false): number | undefined {
  if (!settings.get("spark.sql.adaptive.enabled") || !settings.get("spark.sql.adaptive.coalescePartitions.enabled"))
    return undefined;
  const advisory = Number(settings.get("spark.sql.adaptive.advisoryPartitionSizeInBytes"));
  const tasks = settings.get("spark.sql.adaptive.coalescePartitions.parallelismFirst") ? parallelismOf(settings) : 1;
  const least = Number(settings.get("spark.sql.adaptive.coalescePartitions.minPartitionSize"));
  return Math.max(1, least, keepsSmall ? 0 : Math.min(advisory, bytes / tasks));
}

/** The steps that run beneath a nested loop or a cartesian product, in its stage. `operators` are those of a whole plan. */
export function beneathExplodingJoins(operators: readonly PhysicalPlan[]): ReadonlySet<Plan> {
  const beneath = new Set<PhysicalPlan>();
  for (const operator of operators.toReversed())
    if (beneath.has(operator) || operator.kind === "BroadcastNestedLoopJoin" || operator.kind === "CartesianProduct")
      for (const child of streamedChildren(operator)) beneath.add(child);
  return new Set([...beneath].map(({ logical }) => logical));
}

/** How many tasks read an even shuffle of `bytes`. */
export function coalescedCount(bytes: number, partitions: number, settings: Settings): number {
  const target = coalescingTarget(bytes, settings);
  return target
    ? Math.max(1, Math.ceil(partitions / Math.max(1, Math.floor((target * partitions) / bytes))))
    : partitions;
}

/** Makes `count` tasks that each read `partitions` of a range's partitions. */
const packed = ({ loads }: PartitionRange, partitions: number, count: number): PartitionRange => ({
  count,
  loads: loads.map((load) => scaledLoad(load, partitions)),
});

const merged = (a: PartitionRange, b: PartitionRange): PartitionRange => ({
  count: 1,
  loads: a.loads.map((load, at) => addedLoads(load, loadAt(b, at))),
});

/**
 * Spark's `CoalesceShufflePartitions`. It packs neighbours up to the target size, and a task that is then under the minimum
 * size joins its smaller neighbour. The `pieces` of split partitions are left alone. `keepsSmall` makes the minimum the target.
 */
export function coalesced(
  ranges: readonly PartitionRange[],
  pieces: ReadonlySet<PartitionRange>,
  bytesOf: (range: PartitionRange) => number,
  settings: Settings,
  keepsSmall: boolean,
): readonly PartitionRange[] {
  const target = coalescingTarget(
    total(ranges, (range) => range.count * bytesOf(range)),
    settings,
    keepsSmall,
  );
  if (!target) return ranges;
  const least = Number(settings.get("spark.sql.adaptive.coalescePartitions.minPartitionSize"));
  const tasks: PartitionRange[] = [];
  let open: PartitionRange | undefined;
  /** Ends the open task. If it is too small, it joins the task before it, where that has under `limit` bytes. */
  const close = (limit: number): void => {
    if (!open) return;
    const last = tasks.at(-1);
    if (last && !pieces.has(last) && bytesOf(open) < least && bytesOf(last) < limit) {
      tasks.splice(-1, 1, ...(last.count > 1 ? [{ ...last, count: last.count - 1 }] : []), merged(last, open));
    } else tasks.push(open);
    open = undefined;
  };
  for (const range of ranges) {
    const bytes = bytesOf(range);
    if (bytes === 0) continue;
    if (pieces.has(range)) {
      close(Infinity);
      tasks.push(range);
      continue;
    }
    let { count } = range;
    const fill = (task: PartitionRange, wanted: number): PartitionRange => {
      const taken = Math.max(0, Math.min(count, wanted));
      count -= taken;
      return taken > 0 ? merged(task, packed(range, taken, 1)) : task;
    };
    if (open) {
      open = fill(open, Math.floor((target - bytesOf(open)) / bytes));
      const last = tasks.at(-1);
      const hasSmallerBefore = last && !pieces.has(last) && bytesOf(last) < bytes;
      if (!hasSmallerBefore) open = fill(open, Math.ceil((least - bytesOf(open)) / bytes));
      if (count > 0) close(bytes);
    }
    if (count === 0) continue;
    const each = Math.min(count, Math.max(1, Math.floor(target / bytes), Math.ceil(least / bytes)));
    const full = Math.ceil(count / each) - 1;
    if (full > 0) tasks.push(packed(range, each, full));
    open = packed(range, count - full * each, 1);
  }
  close(Infinity);
  return tasks.length > 0 ? tasks : [packed(ranges[0] as PartitionRange, 1, 1)];
}
