import { type BySide, type Estimate, exact, type KnownEstimate, product, resized, sum, total } from "../../cardinality";
import { SIDES } from "../../logical";
import { sameValue } from "../../spark";
import type { HotKey, PartitionGroup, Task, Tasks } from "../prediction";
import { largestOf, medianOf, type Run, rowsIn } from "./runs";

/** What turns a number of a side's rows into a range of rows and bytes. */
export interface Measure {
  readonly rows: KnownEstimate;
  readonly rowWidth: Estimate;
}

function hotKeysIn({ left, right }: Run): readonly HotKey[] {
  if (left.hotKeys.length + right.hotKeys.length < 2) return left.hotKeys.length > 0 ? left.hotKeys : right.hotKeys;
  const keys = [...new Set([...left.hotKeys, ...right.hotKeys])].sort((a, b) => b.rows - a.rows);
  if (left.hotKeys.length === 0 || right.hotKeys.length === 0) return keys;
  const isNamedOnLeft = (key: HotKey): boolean =>
    left.hotKeys.some((other) => other.values.every((value, at) => sameValue(value, key.values[at])));
  return keys.filter((key) => left.hotKeys.includes(key) || !isNamedOnLeft(key));
}

const NONE = exact(0);

function taskOf(run: Run, measures: BySide<Measure | undefined>): Task {
  let [rows, bytes]: [Task["rows"], Task["bytes"]] = [NONE, NONE];
  for (const side of SIDES) {
    const measure = measures[side];
    if (!measure || run[side].rows === 0) continue;
    const own = resized(measure.rows, run[side].rows);
    rows = sum(rows, own);
    bytes = sum(bytes, product(own, measure.rowWidth));
  }
  return { rows, bytes, sideRows: { left: run.left.rows, right: run.right.rows }, hotKeys: hotKeysIn(run) };
}

function groupsOf(runs: readonly Run[]): PartitionGroup[] {
  const groups: PartitionGroup[] = [];
  for (const run of runs.toSorted((a, b) => rowsIn(b) - rowsIn(a))) {
    const [rows, hotKeys, last] = [rowsIn(run), hotKeysIn(run), groups.at(-1)];
    const isAlike =
      last &&
      last.rows - rows <= rows * 1e-9 &&
      last.hotKeys.length === hotKeys.length &&
      hotKeys.every((key) => last.hotKeys.includes(key));
    if (isAlike) groups[groups.length - 1] = { ...last, count: last.count + run.count };
    else groups.push({ count: run.count, rows, hotKeys });
  }
  return groups;
}

export function tasksOf(runs: readonly Run[], measures: BySide<Measure | undefined>): Tasks {
  let groups: PartitionGroup[] | undefined;
  return {
    count: total(runs, ({ count }) => count),
    largest: taskOf(largestOf(runs, rowsIn), measures),
    median: taskOf(medianOf(runs, rowsIn), measures),
    get groups() {
      groups ??= groupsOf(runs);
      return groups;
    },
  };
}
