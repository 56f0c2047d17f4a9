import { total } from "../../cardinality";
import type { Settings } from "../../spark";
import { parallelismOf } from "../layout/parallelism";
import { added, type Run, scaledLoad } from "../partitions/runs";

/** The size up to which AQE packs neighbouring partitions. Nothing where it does not. */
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

const packed = (run: Run, partitions: number, count: number): Run => ({
  left: scaledLoad(run.left, partitions),
  right: scaledLoad(run.right, partitions),
  count,
});

const joined = (a: Run, b: Run): Run => ({ left: added(a.left, b.left), right: added(a.right, b.right), count: 1 });

/** Spark's `CoalesceShufflePartitions`. The `pieces` of split partitions are left alone. */
export function coalesced(
  runs: readonly Run[],
  pieces: ReadonlySet<Run>,
  bytesOf: (run: Run) => number,
  settings: Settings,
): readonly Run[] {
  const target = targetOf(
    total(runs, (run) => run.count * bytesOf(run)),
    settings,
  );
  if (!target) return runs;
  const tasks: Run[] = [];
  let open: Run | undefined;
  const close = (): void => {
    if (open) tasks.push(open);
    open = undefined;
  };
  for (const run of runs) {
    const bytes = bytesOf(run);
    if (bytes === 0) continue;
    if (pieces.has(run) || bytes > target) {
      close();
      tasks.push(run);
      continue;
    }
    let { count } = run;
    if (open) {
      const room = Math.max(0, Math.min(count, Math.floor((target - bytesOf(open)) / bytes)));
      if (room > 0) open = joined(open, packed(run, room, 1));
      count -= room;
      if (count > 0) close();
    }
    if (count === 0) continue;
    const each = Math.min(count, Math.floor(target / bytes));
    const full = Math.ceil(count / each) - 1;
    if (full > 0) tasks.push(packed(run, each, full));
    open = packed(run, count - full * each, 1);
  }
  close();
  return tasks.length > 0 ? tasks : [packed(runs[0] as Run, 1, 1)];
}
