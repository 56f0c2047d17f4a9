import { code, listOf, MB, type Origin, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { broadcastExcess, likely, missedBroadcast, spills, straggler, unfitBuild } from "../detectors";
import type { JoinPrediction, SplitObstacle } from "../runtime";
import type { SettingKey, Settings } from "../spark";
import type { Refusal, SimulatedFix } from "./fix";
import { type Fixer, outcomeOf, predictIn, refusal } from "./trial";

export type Changes = Readonly<Partial<Record<SettingKey, string>>>;

export const THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";
/** One obstacle to AQE's split can hide the next. */
const MAX_ROUNDS = 4;
const MAX_PARTITIONS = 100_000;
/** The share of a task's memory that a partition should take, which leaves room for the data to grow. */
const AIMED_MEMORY_SHARE = 0.4;

const megabytes = (bytes: number): string => `${Math.max(1, Math.floor(bytes / MB))}m`;

export function partitionsKey(settings: Settings): SettingKey {
  const initial = "spark.sql.adaptive.coalescePartitions.initialPartitionNum";
  const decides =
    settings.get("spark.sql.adaptive.enabled") && settings.get("spark.sql.adaptive.coalescePartitions.enabled");
  return decides && settings.get(initial) ? initial : "spark.sql.shuffle.partitions";
}

/** 1,234 becomes 2,000. */
function roundedUp(count: number): number {
  const step = 10 ** Math.floor(Math.log10(count));
  return Math.ceil(count / step) * step;
}

function morePartitions(prediction: JoinPrediction, bytes: number | undefined): Changes | undefined {
  const { memory, tasksBefore, settings } = prediction;
  if (!memory || !tasksBefore || !bytes) return undefined;
  const count = roundedUp((tasksBefore.count * bytes) / (AIMED_MEMORY_SHARE * memory.available));
  return count > tasksBefore.count && count <= MAX_PARTITIONS
    ? { [partitionsKey(settings)]: String(count) }
    : undefined;
}

/** AQE merges partitions by their compressed size, so rows that compress well can be merged into too much. */
function lessMerging({ memory, tasksAfter, settings }: JoinPrediction): Changes | undefined {
  const key = "spark.sql.adaptive.advisoryPartitionSizeInBytes";
  const bytes = likely(tasksAfter?.median.bytes);
  return memory && bytes
    ? { [key]: megabytes((Number(settings.get(key)) * AIMED_MEMORY_SHARE * memory.available) / bytes) }
    : undefined;
}

function pastObstacle(obstacle: SplitObstacle, prediction: JoinPrediction, bytes: number): Changes | undefined {
  const { settings } = prediction;
  switch (obstacle) {
    case "aqe-off":
      return { "spark.sql.adaptive.enabled": "true" };
    case "skew-join-off":
      return { "spark.sql.adaptive.skewJoin.enabled": "true" };
    case "partitioning-reused-after":
      return { "spark.sql.adaptive.forceOptimizeSkewedJoin": "true" };
    case "partitioning-reused-before":
      return { "spark.sql.sources.bucketing.enabled": "false" };
    case "averaged-sizes":
      return { [partitionsKey(settings)]: String(settings.get("spark.shuffle.minNumPartitionsToHighlyCompress")) };
    case "under-factor":
      return { "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "2" };
    case "under-threshold":
      return { "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": megabytes(Math.min(64 * MB, bytes / 8)) };
    case "under-target":
      return { "spark.sql.adaptive.advisoryPartitionSizeInBytes": megabytes(Math.min(64 * MB, bytes / 16)) };
    default:
      return undefined;
  }
}

/** The setting that bears on the gravest trouble of a join. */
function nextChange(prediction: JoinPrediction): Changes | undefined {
  const { settings, planned, memory, tasksBefore, skew } = prediction;
  const threshold = settings.get(THRESHOLD);
  if (broadcastExcess(prediction))
    return planned.cause === "size" && threshold > 10 * MB ? { [THRESHOLD]: "10m" } : undefined;
  const built = unfitBuild(prediction);
  if (built && planned.cause !== "hint" && !settings.get("spark.sql.join.preferSortMergeJoin"))
    return { "spark.sql.join.preferSortMergeJoin": "true" };
  if (built) return morePartitions(prediction, 2 * (likely(memory?.build[built].bytes) ?? 0));
  if (threshold < 0 && missedBroadcast(prediction)) return { [THRESHOLD]: "10m" };
  const slow = straggler(prediction);
  const obstacle = slow && (skew.find(({ side }) => side === slow.side) ?? skew[0])?.obstacle;
  if (slow) return obstacle && pastObstacle(obstacle.kind, prediction, slow.bytes);
  return spills(prediction)
    ? (morePartitions(prediction, likely(tasksBefore?.median.bytes)) ?? lessMerging(prediction))
    : undefined;
}

function predictUnder(changes: Changes, prediction: JoinPrediction, catalog: Catalog): JoinPrediction | undefined {
  const { root, origin } = prediction;
  const added = Object.entries(changes).map(([key, value]) => ({ key, value, phase: "runtime", origin }) as const);
  return predictIn({ ...root, settings: [...root.settings, ...added] }, prediction, catalog);
}

export function settingsTitle(settings: readonly { key: string; value: string }[]): Phrase {
  return phrase`Set ${listOf(settings.map(({ key, value }) => phrase`${code(key)} to ${code(value)}`))}`;
}

/** Changes the settings under which a join runs, where the code sets them or else before the join. */
function cureOf(changes: Changes, prediction: JoinPrediction, after: JoinPrediction | undefined): SimulatedFix {
  const setAt = (key: string): Origin | undefined => prediction.settings.describe(key as SettingKey).origin;
  const settings = Object.entries(changes).map(([key, value]) => ({ key, value, setAt: setAt(key) }));
  return {
    fix: { id: "set-conf", at: prediction.origin, settings },
    title: settingsTitle(settings),
    outcome: outcomeOf(prediction, after),
    caveat: phrase`A setting holds for every later query of the session.`,
    keeps: "rows",
    after,
  };
}

export const setConf: Fixer = (prediction, catalog, { settings }): SimulatedFix | Refusal => {
  if (settings) return cureOf(settings, prediction, predictUnder(settings, prediction, catalog));
  let changes: Changes = {};
  let current: JoinPrediction | undefined = prediction;
  for (let round = 0; round < MAX_ROUNDS && current; round++) {
    const next: Changes = { ...changes, ...nextChange(current) };
    if (JSON.stringify(next) === JSON.stringify(changes)) break;
    changes = next;
    current = predictUnder(changes, prediction, catalog);
  }
  if (Object.keys(changes).length === 0) return refusal("set-conf", phrase`No setting would help this join.`);
  return cureOf(changes, prediction, current);
};
