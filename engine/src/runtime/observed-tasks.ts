// While a join or a stage would run just as it did in a real run, it has that run's tasks in place of the model's.
import { phrase } from "../base";
import { bySide, exact, total } from "../cardinality";
import type { FailedBroadcast, ObservedJoin, ObservedTasks } from "../catalog";
import { exprText, type Join, outputOf, rowsKey, SIDES, type Side } from "../logical";
import type { Planning } from "../optimizer";
import { isShuffledJoin, type PhysicalPlan, planningCircumstances, type Stage, settingValues } from "../physical";
import { isSettingKey, SETTING_SPECS, type SettingKey, type Settings } from "../spark";
import type { Reliance } from "./adaptive/skew-obstacles";
import type { ReadyJoin } from "./join-inputs";
import { evenLoad, largestOf, medianOf, type PartitionRange } from "./loads";
import type { HotKey, Load, Skew } from "./prediction";
import { keysOf } from "./shuffle-writes";
import type { PartitionedInput, StageInput } from "./stage-inputs";
import { type TaskSet, taskRanges } from "./task-sets";

/** The settings that decide which rows a task gets. */
export const TASK_SETTINGS: readonly SettingKey[] = Object.keys(SETTING_SPECS)
  .filter(isSettingKey)
  .filter((key) => /\.(adaptive|shuffle|bucketing)\.|maxPartitionBytes|autoBroadcast|preferSortMerge/.test(key));

const BROADCAST_SETTINGS: readonly SettingKey[] = [
  "spark.sql.maxBroadcastTableSize",
  "spark.sql.broadcastTimeout",
  "spark.driver.memory",
  "spark.driver.maxResultSize",
];

/** All that decides a join's tasks. */
export function joinCircumstances(ready: ReadyJoin, reliance: Reliance | undefined, settings: Settings): string {
  const { join, inputs } = ready;
  const sides = SIDES.map((side) => [
    rowsKey(join[side]),
    inputs[side].keys.map(exprText),
    ready.shuffled ? ready.coPartitioning[side].shuffled : null,
  ]);
  // A broadcast join runs in the tasks of whatever came before it.
  const before = ready.shuffled ? [] : SIDES.map((side) => inputs[side].layout.afterJoin?.ranges.length);
  const values = settingValues(TASK_SETTINGS, settings);
  return JSON.stringify([join.origin, planningCircumstances(join, settings), sides, before, !!reliance, values]);
}

export const observedJoin = (
  ready: ReadyJoin,
  reliance: Reliance | undefined,
  { observed, settings }: Planning,
): ObservedJoin | undefined => {
  const circumstances = observed?.joins.length ? joinCircumstances(ready, reliance, settings) : undefined;
  return observed?.joins.find((seen) => seen.circumstances === circumstances);
};

/** All that decides whether a side can be broadcast. */
export const broadcastCircumstances = (join: Join, side: Side, settings: Settings): string =>
  JSON.stringify([rowsKey(join[side]), outputOf(join[side]).length, settingValues(BROADCAST_SETTINGS, settings)]);

export const failedBroadcast = (
  join: Join,
  side: Side,
  { observed, settings }: Planning,
): FailedBroadcast["cause"] | undefined =>
  observed?.failedBroadcasts.find(({ circumstances }) => circumstances === broadcastCircumstances(join, side, settings))
    ?.cause;

function inputCircumstances(input: PhysicalPlan): unknown[] {
  const { logical } = input;
  if (input.kind !== "Exchange") return [rowsKey(logical)];
  const how = logical.kind === "repartition" ? [logical.how, logical.count] : [];
  return [logical.kind, logical.origin, how, keysOf(input).map(exprText), rowsKey(input.children[0].logical)];
}

/** All that decides a stage's tasks. */
export function stageCircumstances({ inputs, operators }: Stage, settings: Settings): string {
  const dealing = operators.flatMap((operator): unknown[] => {
    if (operator.kind === "Coalesce") return [operator.logical.count];
    return isShuffledJoin(operator) ? [!!operator.skewJoin] : [];
  });
  const streamed = inputs.filter(({ kind }) => kind !== "BroadcastExchange");
  return JSON.stringify([streamed.map(inputCircumstances), dealing, settingValues(TASK_SETTINGS, settings)]);
}

/** A task holds a hot key if it has this many times the median's rows, or if that key is at least this part of it. */
const STANDS_OUT = 2;

/** One input's loads, each with the hot key that is nearest to it in size. */
function loadsOf(groups: readonly { count: number; rows: number }[], hotKeys: readonly HotKey[]): Load[] {
  const median = medianOf(groups, ({ rows }) => rows).rows;
  return groups.map(({ rows }) => {
    const key = hotKeys.length > 0 && rows > 0 && largestOf(hotKeys, (it) => -Math.abs(Math.log(it.rows / rows)));
    const isHot = key && (rows >= STANDS_OUT * median || (key.rows <= rows && STANDS_OUT * key.rows >= rows));
    return isHot ? { rows, hotRows: Math.min(rows, key.rows), hotKeys: [key] } : evenLoad(rows);
  });
}

/** `hotKeys` are those of each input. */
export function observedRanges({ groups }: ObservedTasks, hotKeys: readonly (readonly HotKey[])[]): PartitionRange[] {
  const loads = hotKeys.map((keys, input) =>
    loadsOf(
      groups.map(({ count, rows }) => ({ count, rows: rows[input] ?? 0 })),
      keys,
    ),
  );
  return groups.map(({ count }, at) => ({ count, loads: loads.map((own) => own[at] as Load) }));
}

/** The model's account of the skew, made to agree with what AQE did. Its obstacles explain why a side was left whole. */
export function observedSkew(modelled: readonly Skew[], { pieces }: ObservedJoin, settings: Settings): Skew[] {
  const bySides = bySide((side) => modelled.find((skew) => skew.side === side));
  const threshold = Number(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"));
  const unexplained = { kind: "not-in-run", reason: phrase`AQE did not split it in the run` } as const;
  return SIDES.flatMap((side): Skew | [] => {
    const { limit = threshold, obstacle = unexplained } = bySides[side] ?? {};
    if (pieces[side] > 1) return { side, limit, pieces: pieces[side] };
    return bySides[side] ? { side, limit, pieces: 1, obstacle } : [];
  });
}

const hotKeysIn = (input: StageInput | PartitionedInput): readonly HotKey[] =>
  ("placement" in input && input.placement()?.hotKeys) || [];

/** The run counts a task's rows as a whole. The input with the hottest key gets all that is over the others' mean. */
export function observedTaskSet(modelled: TaskSet, tasks: ObservedTasks): TaskSet {
  const weightOf = ({ rows }: StageInput): number => (rows.known && rows.likely) || 1;
  if (modelled.inputs.length === 0) return modelled;
  const count = total(tasks.groups, (group) => group.count);
  const meanOfAll = total(tasks.groups, (group) => group.count * (group.rows[0] ?? 0)) / count;
  const means = modelled.inputs.map((input) => (meanOfAll * weightOf(input)) / total(modelled.inputs, weightOf));
  const measured = { cells: undefined, assumptions: [], missing: [] };
  const inputs = modelled.inputs.map((input, at) => ({
    ...input,
    ...measured,
    rows: exact(count * (means[at] as number)),
  }));
  const hotKeys = inputs.map(hotKeysIn);
  const places = inputs.map((_, at) => at);
  const fullest = largestOf(places, (at) => (hotKeys[at]?.[0]?.rows ?? 0) + (means[at] as number));
  const groups = tasks.groups.map(({ count, rows: [all = 0] }) => {
    const shares = means.map((mean, at) => (at === fullest ? 0 : mean * Math.min(1, all / meanOfAll)));
    return { count, rows: shares.with(fullest, all - total(shares, (share) => share)) };
  });
  const ranges = taskRanges(observedRanges({ ...tasks, groups }, hotKeys), inputs);
  return { ranges, inputs, reasons: [phrase`These are the tasks of the run`] };
}
