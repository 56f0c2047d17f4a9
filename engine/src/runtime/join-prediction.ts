// Turns a join's run into the `JoinPrediction` that rules, fixes and reports read.
import { lazy, type Phrase } from "../base";
import {
  assumptionsOf,
  type BySide,
  bySide,
  exact,
  nullRows,
  product,
  ranged,
  resized,
  type ShuffleBytes,
  sum,
  total,
} from "../cardinality";
import { exprText, type Join, SIDES, type Side } from "../logical";
import { equiKeys } from "../optimizer";
import { type CoPartitioning, isShuffled, isShuffledJoin, type PlannedJoin } from "../physical";
import { sameValue } from "../spark";
import type { ActionContext } from "./context";
import { type HashTable, hashTableOf, relationBytes } from "./hash-tables";
import { type JoinInput, placeSide, type ReadyJoin, shuffleBytesOf } from "./join-inputs";
import { assumptionsAt, missingAt, reasonsAt, withoutRepeats } from "./join-remarks";
import { largestOf, medianOf, type PartitionRange, partitionRanges, rowsIn } from "./loads";
import { joinSpill, taskMemory } from "./memory";
import { failedBroadcast, joinCircumstances } from "./observed-tasks";
import { hotKeysOf, THOROUGH } from "./placement";
import type { HotKey, JoinPrediction, PartitionGroup, SidePrediction, Simulation, Task, Tasks } from "./prediction";
import type { JoinRun, JoinTasks } from "./run-join";
import { pairCounter } from "./task-pairs";

/** More partitions than this are not listed one by one. */
const MAX_LISTED_PARTITIONS = 1_000_000;
const MAX_HOT_KEYS = 100;
/** How far the compressed size of a row may be from the likely one. */
const COMPRESSION_SPREAD = 1.7;

function compressedBytesOf(input: JoinInput, hotKeys: readonly HotKey[]): ShuffleBytes {
  const { distribution, width } = input;
  const { rows } = distribution;
  if (!rows.known || !width.bytes.known) return product(rows, width.bytes);
  const hotShare = hotKeys.reduce((sofar, key) => sofar + key.rows * (key.variants ?? 1), 0) / (rows.likely || 1);
  const each = shuffleBytesOf({ rows: 1, hotRows: Math.min(1, hotShare), hotKeys }, input);
  return product(
    rows,
    ranged(
      each / COMPRESSION_SPREAD,
      each,
      Math.min(width.bytes.high, each * COMPRESSION_SPREAD),
      width.bytes.assumptions,
    ),
  );
}

const NONE = exact(0);

/** A task's hot keys, largest first. A key that both sides have is listed once. */
function hotKeysIn({ loads: [first, second] }: PartitionRange): readonly HotKey[] {
  const [left, right] = [first?.hotKeys ?? [], second?.hotKeys ?? []];
  if (left.length + right.length < 2) return left.length > 0 ? left : right;
  const keys = [...new Set([...left, ...right])].sort((a, b) => b.rows - a.rows);
  if (left.length === 0 || right.length === 0) return keys;
  const isNamedOnLeft = (key: HotKey): boolean =>
    left.some((other) => other.values.every((value, at) => sameValue(value, key.values[at])));
  return keys.filter((key) => left.includes(key) || !isNamedOnLeft(key));
}

/** What is worked out of a task only when it is read. */
interface TaskCosts {
  pairs(range: PartitionRange): number | undefined;
  spill(range: PartitionRange): number | undefined;
}

function taskOf(range: PartitionRange, sides: readonly Side[], inputs: BySide<JoinInput>, costs: TaskCosts): Task {
  const sideRows = bySide((side) => range.loads[sides.indexOf(side)]?.rows ?? 0);
  let [rows, bytes]: [Task["rows"], Task["bytes"]] = [NONE, NONE];
  for (const side of sides) {
    const { distribution, width } = inputs[side];
    if (!distribution.rows.known || sideRows[side] === 0) continue;
    const own = resized(distribution.rows, sideRows[side]);
    const ownBytes = product(own, width.bytes);
    [rows, bytes] = rows === NONE ? [own, ownBytes] : [sum(rows, own), sum(bytes, ownBytes)];
  }
  return {
    rows,
    bytes,
    sideRows,
    hotKeys: hotKeysIn(range),
    get pairs() {
      return costs.pairs(range);
    },
    get spill() {
      return costs.spill(range);
    },
  };
}

function groupsOf(ranges: readonly PartitionRange[]): PartitionGroup[] {
  const groups: PartitionGroup[] = [];
  for (const range of ranges.toSorted((a, b) => rowsIn(b) - rowsIn(a))) {
    const [rows, hotKeys, last] = [rowsIn(range), hotKeysIn(range), groups.at(-1)];
    const isAlike =
      last &&
      last.rows - rows <= rows * 1e-9 &&
      last.hotKeys.length === hotKeys.length &&
      hotKeys.every((key) => last.hotKeys.includes(key));
    if (isAlike) groups[groups.length - 1] = { ...last, count: last.count + range.count };
    else groups.push({ count: range.count, rows, hotKeys });
  }
  return groups;
}

function tasksOf(tasks: JoinTasks, run: JoinRun, { settings }: ActionContext): Tasks {
  const { sides, ranges } = tasks;
  const counter = lazy(() => pairCounter(run, tasks, "compared"));
  const costs: TaskCosts = { pairs: (range) => counter()?.(range), spill: (range) => joinSpill(range, run, settings) };
  const taskIn = (range: PartitionRange): Task => taskOf(range, sides, run.ready.inputs, costs);
  let groups: PartitionGroup[] | undefined;
  let mostPairs: Task | undefined;
  const largest = taskIn(largestOf(ranges, rowsIn));
  return {
    count: total(ranges, ({ count }) => count),
    largest,
    median: ranges.length === 1 ? largest : taskIn(medianOf(ranges, rowsIn)),
    get mostPairs() {
      mostPairs ??= taskIn(largestOf(ranges, counter() ?? rowsIn));
      return mostPairs;
    },
    get groups() {
      groups ??= groupsOf(ranges);
      return groups;
    },
  };
}

function listedRows(ready: ReadyJoin, side: Side, coPartitioning: CoPartitioning): number[] | undefined {
  const { partitions } = coPartitioning;
  const placement = partitions <= MAX_LISTED_PARTITIONS ? placeSide(ready, side, coPartitioning, THOROUGH) : undefined;
  const ranges = placement && partitionRanges([placement], partitions);
  return ranges?.flatMap((range) => new Array<number>(range.count).fill(rowsIn(range)));
}

function movesOf({ selection: { choice }, operator }: PlannedJoin, side: Side): SidePrediction["moves"] {
  if (isShuffledJoin(operator)) return operator.coPartitioning[side].shuffled ? "shuffle" : "reuses-partitioning";
  return choice && (choice.buildSide === side ? "broadcast" : "stays");
}

function sidePrediction(run: JoinRun, side: Side, table: HashTable, context: ActionContext): SidePrediction {
  const { planned, ready, observed } = run;
  const broadcastBytes = observed?.choice.buildSide === side ? observed.broadcastBytes : undefined;
  const input = ready.inputs[side];
  const { tables, label, keys, distribution, rowBytes } = input;
  const { rows, cells = [], distinct, unique } = distribution;
  const placement = ready.shuffled ? ready.placements[side] : undefined;
  const hotKeys = placement?.hotKeys ?? [...hotKeysOf(cells).values()].sort((a, b) => b.rows - a.rows);
  const compressedBytes = compressedBytesOf(input, hotKeys);
  const nullsAt = (places: number[]) => nullRows(input.dataset, keys, distribution, places);
  const nullsByKey = keys.map((_, at) => nullsAt([at]));
  const coPartitioning = isShuffledJoin(planned.operator) ? planned.operator.coPartitioning : undefined;
  let listed: { rows: number[] | undefined } | undefined;
  const partitionRows = (): number[] | undefined => {
    listed ??= { rows: coPartitioning && listedRows(ready, side, coPartitioning) };
    return listed.rows;
  };
  return {
    tables,
    label,
    keys: keys.map(exprText),
    plannerBytes: planned.bytes[side],
    rows,
    rowBytes,
    relationBytes: broadcastBytes === undefined ? relationBytes(rows, table) : exact(broadcastBytes),
    compressedBytes,
    distinctKeys: distinct,
    nullKeys: (keys.length === 1 && nullsByKey[0]) || nullsAt(keys.map((_, at) => at)),
    nullsByKey,
    unique,
    hotKeys: hotKeys.slice(0, MAX_HOT_KEYS),
    moves: movesOf(planned, side),
    shuffle: coPartitioning?.[side].shuffled
      ? {
          partitions: coPartitioning.partitions,
          partitionRows,
          mappers: input.layout.tasks,
          bytes: compressedBytes,
        }
      : undefined,
    isMeasured: context.data.observer?.at(ready.join[side])?.isExact ?? false,
    failedBroadcast: failedBroadcast(ready.join, side, context.planning),
  };
}

/** What ties a join to the code. */
interface JoinInCode {
  readonly action: Simulation;
  readonly written: Join | undefined;
  /** What the optimizer did to it. */
  readonly notes: readonly Phrase[];
}

export function joinPrediction(
  run: JoinRun,
  { action, written, notes }: JoinInCode,
  context: ActionContext,
): JoinPrediction {
  const { ready, choice, tasks } = run;
  const { join, inputs, pairs } = ready;
  const { selection } = run.planned;
  const { settings, data, planning } = context;
  const { versionAssumption } = planning.catalog.contents;
  const tables = bySide((side) => hashTableOf(inputs[side], pairs, context));
  const outputRows = data.of(join).rows;
  const observed = run.observed?.tasks;
  let tasksBefore: Tasks | undefined;
  return {
    origin: join.origin,
    root: action.root,
    action,
    settings,
    written,
    join,
    status: "planned",
    type: join.type,
    keys: equiKeys(join),
    planned: selection,
    adaptive: run.adaptive,
    left: sidePrediction(run, "left", tables.left, context),
    right: sidePrediction(run, "right", tables.right, context),
    outputRows,
    get tasksBefore() {
      if (ready.shuffled && ready.ranges) tasksBefore ??= tasksOf({ sides: SIDES, ranges: ready.ranges }, run, context);
      return tasksBefore;
    },
    tasksAfter: tasks && tasksOf(tasks, run, context),
    skew: run.skew,
    memory: choice && isShuffled(choice) && tasks ? taskMemory(tasks.ranges, run, tables, settings) : undefined,
    // Only a hover or a report reads these two.
    get reasons() {
      return reasonsAt(run, notes, settings);
    },
    get assumptions() {
      return withoutRepeats([
        ...(versionAssumption ? [versionAssumption] : []),
        ...selection.assumptions,
        ...assumptionsAt(run, settings),
        ...assumptionsOf(outputRows),
      ]);
    },
    missing: observed ? [] : withoutRepeats([...selection.missing, ...run.missing, ...missingAt(run)]),
    observed,
    circumstances: () => joinCircumstances(ready, run.reliance, settings),
  };
}

/** A join that does not run as a batch join keeps its sides, but has no strategy and no tasks. */
export function notRun(prediction: JoinPrediction, status: JoinPrediction["status"], reason: Phrase): JoinPrediction {
  const still = { moves: undefined, shuffle: undefined };
  return {
    ...prediction,
    status,
    planned: { choice: undefined, cause: "unknown", reasons: [], ignoredHints: [], missing: [], assumptions: [] },
    adaptive: undefined,
    left: { ...prediction.left, ...still },
    right: { ...prediction.right, ...still },
    tasksBefore: undefined,
    tasksAfter: undefined,
    skew: [],
    memory: undefined,
    observed: undefined,
    reasons: [reason],
    assumptions: [],
    missing: [],
  };
}
