import { total } from "../../cardinality";
import type { Settings } from "../../spark";
import { parallelismOf } from "../context";
import { addedLoads, loadAt, type PartitionRange, scaledLoad } from "../loads";

/** The size up to which AQE packs neighbouring partitions, if it does. */
function targetOf(bytes: number, settings: Settings): number | undefined {
  if (!settings.get("spark.sql.adaptive.enabled") || !settings.get("spark.sql.adaptive.coalescePartitions.enabled"))
    return undefined;
  const advisory = Number(settings.get("spark.sql.adaptive.advisoryPartitionSizeInBytes"));
  const tasks = settings.get("spark.sql.adaptive.coalescePartitions.parallelismFirst") ? parallelismOf(settings) : 1;
  const least = Number(settings.get("spark.sql.adaptive.coalescePartitions.minPartitionSize"));
  return Math.max(1, least, Math.min(advisory, bytes / tasks));
}

/** How many tasks read an even shuffle of `bytes`. */
export function coalescedCount(bytes: number, partitions: number, settings: Settings): number {
  const target = targetOf(bytes, settings);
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

/** Spark's `CoalesceShufflePartitions`. The `pieces` of split partitions are left alone. */
export function coalesced(
  ranges: readonly PartitionRange[],
  pieces: ReadonlySet<PartitionRange>,
  bytesOf: (range: PartitionRange) => number,
  settings: Settings,
): readonly PartitionRange[] {
  const target = targetOf(
    total(ranges, (range) => range.count * bytesOf(range)),
    settings,
  );
  if (!target) return ranges;
  const tasks: PartitionRange[] = [];
  let open: PartitionRange | undefined;
  const close = (): void => {
    if (open) tasks.push(open);
    open = undefined;
  };
  for (const range of ranges) {
    const bytes = bytesOf(range);
    if (bytes === 0) continue;
    if (pieces.has(range) || bytes > target) {
      close();
      tasks.push(range);
      continue;
    }
    let { count } = range;
    if (open) {
      const room = Math.max(0, Math.min(count, Math.floor((target - bytesOf(open)) / bytes)));
      if (room > 0) open = merged(open, packed(range, room, 1));
      count -= room;
      if (count > 0) close();
    }
    if (count === 0) continue;
    const each = Math.min(count, Math.floor(target / bytes));
    const full = Math.ceil(count / each) - 1;
    if (full > 0) tasks.push(packed(range, each, full));
    open = packed(range, count - full * each, 1);
  }
  close();
  return tasks.length > 0 ? tasks : [packed(ranges[0] as PartitionRange, 1, 1)];
}
