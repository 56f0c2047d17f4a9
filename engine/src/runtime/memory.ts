import { type BySide, bySide, resized } from "../cardinality";
import type { Side } from "../logical";
import type { Choice } from "../physical";
import type { Settings } from "../spark";
import type { Arrival } from "./arrivals";
import { largestOf, medianOf, type Run } from "./partitions/runs";
import type { TaskMemory } from "./prediction";
import { buildingPeak, type HashTable, pageBytes, poolOf, relationBytes } from "./relation-bytes";

/** What a sort keeps for each row besides the row: its length, a pointer and a prefix of its key. */
const SORT_BYTES = 20;

/** An executor's memory for execution, and one task's share of it when every core is busy. */
function memoryOf(settings: Settings): { pool: number; available: number } | undefined {
  const heap = settings.get("spark.executor.memory");
  if (heap === undefined) return undefined;
  const pool = poolOf(heap, settings);
  const tasks = Math.floor((settings.get("spark.executor.cores") ?? 1) / settings.get("spark.task.cpus"));
  return { pool, available: pool / Math.max(1, tasks) };
}

export function taskMemory(
  runs: readonly Run[],
  choice: Choice,
  arrivals: BySide<Arrival>,
  tables: BySide<HashTable>,
  settings: Settings,
): TaskMemory | undefined {
  const memory = memoryOf(settings);
  if (!memory) return undefined;
  const { pool, available } = memory;
  const sorted = (run: Run, side: Side): number => {
    const { bytes } = arrivals[side].width;
    return bytes.known ? run[side].rows * (bytes.likely + SORT_BYTES) : 0;
  };
  const sortBytes = (run: Run): number => sorted(run, "left") + sorted(run, "right");
  const build = bySide((side) => {
    const { rows } = arrivals[side].distribution;
    const table = { ...tables[side], page: pageBytes(available), span: undefined };
    const rowsOf = (run: Run): number => run[side].rows;
    const [largest, median] = [rowsOf(largestOf(runs, rowsOf)), rowsOf(medianOf(runs, rowsOf))];
    const bytes = relationBytes(rows.known ? resized(rows, largest) : rows, table);
    if (!bytes.known) return { bytes, fits: undefined };
    // A straggler that is left running alone may take the whole pool.
    const fails = buildingPeak(largest, table) > pool || buildingPeak(median, table) > available;
    return { bytes, fits: fails ? false : buildingPeak(largest, table) <= available || undefined };
  });
  const ordinaryTasksSpill = choice.strategy === "SortMergeJoin" && sortBytes(medianOf(runs, sortBytes)) > available;
  return { available, ordinaryTasksSpill, build };
}
