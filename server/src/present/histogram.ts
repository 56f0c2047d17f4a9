import { formatBytes, formatCount, formatRows } from "@joinlens/engine/base";
import type { PartitionGroup } from "@joinlens/engine/runtime";
import { hotKeysName, keyName } from "./names";
import type { Spread, TaskSize } from "./tasks";

const MAX_NAMED_BARS = 5;
const BAR_WIDTH = 20;
/** A task gets a bar of its own from this many times the median: sooner if it holds a hot key than by chance. */
const STANDS_OUT = { hot: 1.25, ordinary: 2 };

export const standsOut = ({ rows, hotKeys }: PartitionGroup, median: number): boolean =>
  rows > median * STANDS_OUT[hotKeys.length > 0 ? "hot" : "ordinary"];

/** `count` tasks that are alike. The rows and bytes are those of each. */
export interface Bar {
  readonly label: string;
  readonly count: number;
  readonly rows: number;
  readonly bytes: number | undefined;
  readonly standsOut: boolean;
  /** The tasks differ, and the figures are those of the largest. */
  readonly isLargest?: boolean;
}

function bytesLike(task: TaskSize, rows: number): number | undefined {
  if (!task.rows.known || !task.bytes.known || task.rows.likely === 0) return undefined;
  return (task.bytes.likely / task.rows.likely) * rows;
}

export const counted = (count: number, noun: string): string =>
  `${count < 1e6 ? count.toLocaleString("en-US") : formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** `groups` have the same hottest key, or none, and the largest is first. */
function namedBar(groups: readonly PartitionGroup[], tasks: Spread): Bar {
  const [{ rows }] = groups as [PartitionGroup];
  const count = groups.reduce((sum, group) => sum + group.count, 0);
  const keys = hotKeysName(groups.flatMap(({ hotKeys }) => hotKeys));
  const several = keys ? `${keys}, ${counted(count, "task")}` : counted(count, "task");
  return {
    label: keys && count === 1 ? keys : several,
    count,
    rows,
    bytes: bytesLike(tasks.largest, rows),
    standsOut: true,
    isLargest: groups.some((group) => formatRows(group.rows) !== formatRows(rows)),
  };
}

/** The groups that stand out, with those of one hot key together, since a salt or a split gives a key many. */
function byHottestKey(groups: readonly PartitionGroup[]): PartitionGroup[][] {
  const merged = new Map<string | PartitionGroup, PartitionGroup[]>();
  for (const group of groups) {
    const [hottest] = group.hotKeys.toSorted((a, b) => b.rows - a.rows);
    const key = hottest ? keyName(hottest) : group;
    const alike = merged.get(key) ?? [];
    alike.push(group);
    merged.set(key, alike);
  }
  return [...merged.values()];
}

function restBar(groups: readonly PartitionGroup[], noun: string, tasks: Spread): Bar[] {
  const count = groups.reduce((sum, group) => sum + group.count, 0);
  if (count === 0) return [];
  const rows = groups.reduce((sum, group) => sum + group.rows * group.count, 0) / count;
  const bytes = bytesLike(tasks.median, rows) ?? bytesLike(tasks.largest, rows);
  return [{ label: counted(count, noun), count, rows, bytes, standsOut: false }];
}

/** The tasks that stand out, largest first, then the mean of the others. */
export function histogramOf(tasks: Spread | undefined): Bar[] {
  if (!tasks?.median.rows.known) return [];
  const median = tasks.median.rows.likely;
  const { groups } = tasks;
  const named = byHottestKey(groups.filter((group) => standsOut(group, median))).slice(0, MAX_NAMED_BARS);
  const taken = new Set(named.flat());
  const rest = groups.filter((group) => !taken.has(group));
  const isEmpty = ({ rows }: PartitionGroup): boolean => rows === 0;
  return [
    ...named.map((groups) => namedBar(groups, tasks)),
    ...restBar(
      rest.filter((group) => !isEmpty(group)),
      named.length > 0 ? "other" : "task",
      tasks,
    ),
    ...restBar(rest.filter(isEmpty), "empty task", tasks),
  ];
}

/** The histogram as aligned lines for a fixed-width font. `paint` may colour each bar's blocks. */
export function histogramLines(
  bars: readonly Bar[],
  paint: (blocks: string, bar: Bar) => string = (blocks) => blocks,
): string[] {
  const most = Math.max(...bars.map((bar) => bar.rows), 1);
  const labelWidth = Math.max(...bars.map((bar) => bar.label.length));
  const rowsWidth = Math.max(...bars.map((bar) => formatRows(bar.rows).length));
  return bars.map((bar) => {
    const length = bar.rows === 0 ? 0 : Math.max(1, Math.round((bar.rows / most) * BAR_WIDTH));
    const blocks = paint("█".repeat(length), bar) + " ".repeat(BAR_WIDTH - length);
    const bytes = bar.bytes ? `  ~${formatBytes(bar.bytes)}` : "";
    const each = bar.isLargest ? " at most" : bar.count > 1 && bar.rows > 0 ? " each" : "";
    return `${bar.label.padEnd(labelWidth)}  ${blocks}  ${formatRows(bar.rows).padStart(rowsWidth)}${bytes}${each}`;
  });
}
