// What a task's sorts, buffers and hash tables take of its memory, and what follows where that is not enough.
import { type BySide, bySide, isLowerBound, resized } from "../cardinality";
import type { Expr, Side } from "../logical";
import { childAt } from "../physical";
import { isDatetime, isNumeric, type Settings } from "../spark";
import { type HashTable, packedRows, relationBytes } from "./hash-tables";
import { sideLoad } from "./join-inputs";
import { largestOf, medianOf, type PartitionRange, rowsIn } from "./loads";
import { pageBytes, poolOf, powerOfTwo } from "./pages";
import type { TaskMemory } from "./prediction";
import type { JoinRun } from "./run-join";

/** What some operators of a task hold while they give their rows. */
export interface Usage {
  readonly held: number;
  /** The most that they took while they were filled. */
  readonly peak: number;
  /** The bytes of the rows that they can move to disk, to make room for another. */
  readonly spillable: number;
}

export const NOTHING_HELD: Usage = { held: 0, peak: 0, spillable: 0 };

/** A sort stores each row's length before it. A hash map stores two lengths, and a link after the row. */
const SORTED_ROW_BYTES = 4;
const MAPPED_ROW_BYTES = 16;
/** A row or a key has 16 bytes in an array. A sort needs room beside them to work in, and a hash map stays half empty. */
const RADIX_SORT_ENTRY = 32;
const SORT_ENTRY = 24;
const MAP_ENTRY = 32;

/** Spark sorts by radix where eight bytes tell the whole order. */
function sortsByRadix([key, another]: readonly Expr[]): boolean {
  if (!key || another) return false;
  const { type } = key;
  return type.kind === "decimal"
    ? type.precision <= 18
    : isNumeric(type) || isDatetime(type) || type.kind === "boolean";
}

/** An array doubles when it is full, and holds both copies meanwhile. `beside` is what else a share of the rows takes. */
function doubling(bytes: number, beside: (share: number) => number): Omit<Usage, "spillable"> {
  const array = powerOfTwo(bytes);
  const held = array + beside(1);
  return { held, peak: Math.max(held, 1.5 * array + beside(Math.min(1, array / 2 / (bytes || 1)))) };
}

/** One task's share of an executor's memory when every core is busy. Its operators take from it one after another. */
export class TaskPool {
  private readonly page: number;
  private spilledBytes = 0;

  private constructor(
    readonly executorBytes: number,
    readonly available: number,
  ) {
    this.page = pageBytes(available);
  }

  /** There is none unless the executor's memory is declared. */
  static of(settings: Settings): TaskPool | undefined {
    const heap = settings.get("spark.executor.memory");
    if (heap === undefined) return undefined;
    const pool = poolOf(heap, settings);
    const tasks = Math.floor((settings.get("spark.executor.cores") ?? 1) / settings.get("spark.task.cpus"));
    return new TaskPool(pool, pool / Math.max(1, tasks));
  }

  /** The bytes of the rows that have gone to disk, before compression. A size that is not known is NaN, and hides this. */
  get spilled(): number | undefined {
    return Number.isNaN(this.spilledBytes) ? undefined : this.spilledBytes;
  }

  private paged(rows: number, width: number, entries: number): Omit<Usage, "spillable"> {
    return doubling(entries, (share) => Math.ceil((rows * share * width) / this.page) * this.page);
  }

  /** Those beneath make room first. If that is not enough, it writes its own rows. It gives what is held after that. */
  private admit(beneath: Usage, own: Usage): readonly [beneath: Usage, own: Usage] {
    if (beneath.held + own.peak <= this.available) return [beneath, own];
    this.spilledBytes += beneath.spillable;
    const left = beneath.spillable > 0 ? NOTHING_HELD : beneath;
    if (left.held + own.peak <= this.available) return [left, own];
    this.spilledBytes += own.spillable;
    return [left, own.spillable > 0 ? NOTHING_HELD : own];
  }

  /** An operator that reads all its input before it gives a row, after which those beneath hold nothing. */
  private blocking(beneath: Usage, own: Usage): Usage {
    return this.admit(beneath, own)[1];
  }

  /** An operator that is filled while others still hold rows, as a sort-merge join's right side is after its left. */
  beside(beneath: Usage, own: Usage): Usage {
    const [a, b] = this.admit(beneath, own);
    return { held: a.held + b.held, peak: a.held + b.peak, spillable: a.spillable + b.spillable };
  }

  private sorted(rows: number, width: number, entry: number): Usage {
    return { ...this.paged(rows, width + SORTED_ROW_BYTES, rows * entry), spillable: rows * width };
  }

  sort(beneath: Usage, rows: number, width: number, keys: readonly Expr[]): Usage {
    return this.blocking(beneath, this.sorted(rows, width, sortsByRadix(keys) ? RADIX_SORT_ENTRY : SORT_ENTRY));
  }

  /** A window copies the rows of one key into a sorter that never sorts. */
  buffer(beneath: Usage, rows: number, width: number): Usage {
    return this.beside(beneath, this.sorted(rows, width, SORT_ENTRY));
  }

  /** An aggregate frees each page as soon as it has given its rows, so the next operator can have it. */
  aggregate(beneath: Usage, groups: number, width: number): Usage {
    const map = this.paged(groups, width + MAPPED_ROW_BYTES, groups * MAP_ENTRY);
    return { ...NOTHING_HELD, peak: this.blocking(beneath, { ...map, spillable: groups * width }).peak };
  }

  /** A join's hash table cannot spill. A packed one keeps its rows in one buffer, which doubles as its array does. */
  table(rows: number, { keys, rowWidth, keyWidth, rowsPerKey }: HashTable): Usage {
    const width = rowWidth.known ? rowWidth.likely : NaN;
    const entries = (rows / rowsPerKey) * MAP_ENTRY;
    if (keys !== "packed") return { ...this.paged(rows, keyWidth + width + MAPPED_ROW_BYTES, entries), spillable: 0 };
    const array = doubling(entries, (share) => packedRows(rows * share, width));
    const buffer = doubling(rows * (width + 8), (share) => powerOfTwo(entries * share));
    return { held: array.held, peak: Math.max(array.peak, buffer.peak), spillable: 0 };
  }
}

/** What one of a join's tasks writes to disk for the join itself. Only a sort-merge join sorts. */
export function joinSpill(range: PartitionRange, { operator, ready }: JoinRun, settings: Settings): number | undefined {
  const pool = TaskPool.of(settings);
  if (!pool || operator.kind !== "SortMergeJoin") return pool?.spilled;
  const { left, right } = bySide((side) => {
    const { width, keys } = ready.inputs[side];
    if (childAt(operator, side).kind !== "Sort") return NOTHING_HELD;
    return pool.sort(NOTHING_HELD, sideLoad(range, side).rows, width.bytes.known ? width.bytes.likely : NaN, keys);
  });
  pool.beside(left, right);
  return pool.spilled;
}

/** `ranges` are the tasks of a shuffled join. */
export function taskMemory(
  ranges: readonly PartitionRange[],
  run: JoinRun,
  tables: BySide<HashTable>,
  settings: Settings,
): TaskMemory | undefined {
  const pool = TaskPool.of(settings);
  if (!pool) return undefined;
  const { executorBytes, available } = pool;
  const buildOf = (side: Side): TaskMemory["build"][Side] => {
    const { rows } = run.ready.inputs[side].distribution;
    const table = { ...tables[side], page: pageBytes(available), span: undefined };
    const rowsOf = (range: PartitionRange): number => sideLoad(range, side).rows;
    const [largest, median] = [rowsOf(largestOf(ranges, rowsOf)), rowsOf(medianOf(ranges, rowsOf))];
    const bytes = relationBytes(rows.known ? resized(rows, largest) : rows, table);
    if (!bytes.known) return { bytes, fits: undefined };
    // A straggler that is left running alone may take the whole pool.
    const { peak } = pool.table(largest, table);
    const fails = peak > executorBytes || pool.table(median, table).peak > available;
    return { bytes, fits: fails ? false : (peak <= available && !isLowerBound(rows)) || undefined };
  };
  let build: TaskMemory["build"] | undefined;
  return {
    available,
    ordinaryTasksSpill: !!joinSpill(medianOf(ranges, rowsIn), run, settings),
    get build() {
      build ??= bySide(buildOf);
      return build;
    },
  };
}
