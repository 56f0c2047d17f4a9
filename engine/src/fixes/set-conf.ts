import { code, listOf, MB, memoize, type Origin, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import {
  broadcastExcess,
  failureOf,
  largestRows,
  likely,
  missedBroadcast,
  spills,
  stepStraggler,
  stepsAtRisk,
  straggler,
  unfitBuild,
  type WorstTask,
} from "../detectors";
import type { JoinPrediction, Simulation, SplitObstacle } from "../runtime";
import type { SettingKey, Settings, WrittenSetting } from "../spark";
import type { FixDefinition, FixOptions, SimulatedFix } from "./fix";
import { outcomeOf, placeText } from "./outcome";
import { predictIn } from "./simulation";

export interface SetConf {
  readonly id: "set-conf";
  /** The join that the settings are for, or the line whose setting is at fault. */
  readonly at: Origin;
  /** Each replaces the key and value that are written at `setAt`, or else is added where the session is set up. */
  readonly settings: readonly { readonly key: string; readonly value: string; readonly setAt?: Origin }[];
}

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

/** The setting that bears on the most severe trouble of a join. */
function nextChange(prediction: JoinPrediction): Changes | undefined {
  const { settings, planned, memory, tasksBefore, skew } = prediction;
  const threshold = settings.get(THRESHOLD);
  if (broadcastExcess(prediction))
    return planned.cause === "size" && threshold > 10 * MB ? { [THRESHOLD]: "10m" } : undefined;
  const built = unfitBuild(prediction);
  if (built && planned.cause !== "hint" && !settings.get("spark.sql.join.preferSortMergeJoin"))
    return { "spark.sql.join.preferSortMergeJoin": "true" };
  if (built) return morePartitions(prediction, 2 * (likely(memory?.build[built].bytes) ?? 0));
  const missed = threshold < 0 ? missedBroadcast(prediction) : undefined;
  // A run may give a side's rows, and not the size that the planner goes by.
  if (missed && prediction[missed].plannerBytes.likely !== undefined) return { [THRESHOLD]: "10m" };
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
function fixOf(changes: Changes, prediction: JoinPrediction, after: JoinPrediction | undefined): SimulatedFix<SetConf> {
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

function simulateSettings(
  prediction: JoinPrediction,
  catalog: Catalog,
  { settings }: FixOptions,
): SimulatedFix<SetConf> | Phrase {
  if (settings) return fixOf(settings, prediction, predictUnder(settings, prediction, catalog));
  let changes: Changes = {};
  let current: JoinPrediction | undefined = prediction;
  for (let round = 0; round < MAX_ROUNDS && current; round++) {
    const next: Changes = { ...changes, ...nextChange(current) };
    if (JSON.stringify(next) === JSON.stringify(changes)) break;
    changes = next;
    current = predictUnder(changes, prediction, catalog);
  }
  if (Object.keys(changes).length === 0) return phrase`No setting would help this join.`;
  return fixOf(changes, prediction, current);
}

const COMMENTS: readonly (readonly [RegExp, string])[] = [
  [/skew/i, "Let AQE split the skewed partitions of joins."],
  [/adaptive\.enabled/, "Let AQE replan joins from their real sizes."],
  [/broadcast/i, "Decides which sides of joins Spark broadcasts."],
  [/partition/i, "Keep each partition of a join within a task's memory."],
];

export const setConf: FixDefinition<SetConf> = {
  action: "change a setting",
  purpose: "plan",
  dependsOnSchemas: false,
  changesReads: false,
  simulate: simulateSettings,
  obstacleInRun: () => undefined,
  columnsNamed: () => [],
  comment: ({ settings }) => COMMENTS.find(([pattern]) => settings.some(({ key }) => pattern.test(key)))?.[1],
};

interface Harm {
  readonly place: WorstTask["place"];
  readonly effect: Phrase;
  readonly fails: boolean;
}

/** A task that grows by less than this is left to the rules, which will report it if it straggles. */
const MUCH_LARGER = 2;

function harmsToJoins(before: Simulation, after: Simulation): Harm[] {
  return after.joins.flatMap((join): Harm[] => {
    const { origin } = join;
    const was = before.joins.filter((other) => other.origin === origin);
    const isNew = (trouble: (prediction: JoinPrediction) => unknown): boolean =>
      Boolean(trouble(join)) && !was.some(trouble);
    const harm = (effect: Phrase, fails = false): Harm[] => [{ place: { kind: "join", origin }, effect, fails }];
    if (isNew(failureOf)) return harm(phrase`fail: ${failureOf(join) as Phrase}`, true);
    if (isNew(spills)) return harm(phrase`spill`);
    const grows = largestRows(join) > MUCH_LARGER * Math.max(...was.map(largestRows));
    return grows && isNew(straggler) ? harm(phrase`straggle`) : [];
  });
}

function harmsToSteps(before: Simulation, after: Simulation, catalog: Catalog): Harm[] {
  return stepsAtRisk(after, catalog).flatMap((step): Harm[] => {
    const slow = stepStraggler(step);
    if (!slow) return [];
    const was = before.steps.filter(({ origin }) => origin === step.origin);
    const rows = Math.max(...was.map(({ stage }) => likely(stage.tasks?.largest.heldRows) ?? Infinity));
    return slow.rows > MUCH_LARGER * rows ? [{ place: step, effect: phrase`straggle`, fails: false }] : [];
  });
}

function harmsOf(added: readonly WrittenSetting[], before: Simulation, catalog: Catalog): Harm[] {
  const after = before.under(added);
  return after === before ? [] : [...harmsToJoins(before, after), ...harmsToSteps(before, after, catalog)];
}

/** The harms to an action, by the text of the settings. */
const knownHarms = memoize((_: Simulation) => new Map<string, readonly Harm[]>());

function harmsIn(simulation: Simulation, { settings, at }: SetConf, catalog: Catalog): readonly Harm[] {
  const isSized =
    simulation.joins.some(({ left, right }) => left.rows.known || right.rows.known) ||
    stepsAtRisk(simulation, catalog).length > 0;
  // A later line that sets the same key shields the action.
  const reaching = settings.filter(
    ({ key, setAt }) => simulation.settings.describe(key as SettingKey).origin === setAt,
  );
  if (!isSized || reaching.length === 0) return [];
  const added = reaching.map(({ key, value }) => ({ key, value, phase: "runtime", origin: at }) as const);
  const text = added.map(({ key, value }) => `${key}=${value}`).join();
  const known = knownHarms(simulation);
  const harms = known.get(text) ?? harmsOf(added, simulation, catalog);
  known.set(text, harms);
  return harms;
}

/** A setting reaches every action of the session, and can hurt another join or a step. Ending a failure outweighs a delay. */
export function harmOfSettings(
  fix: SetConf,
  fixed: JoinPrediction,
  simulations: readonly Simulation[],
  catalog: Catalog,
): Phrase | undefined {
  for (const simulation of simulations) {
    const harm = harmsIn(simulation, fix, catalog).find(
      ({ place, fails }) => place.origin !== fix.at && (fails || !failureOf(fixed)),
    );
    if (harm) return phrase`${settingsTitle(fix.settings)}, and ${placeText(harm.place)} would ${harm.effect}.`;
  }
  return undefined;
}
