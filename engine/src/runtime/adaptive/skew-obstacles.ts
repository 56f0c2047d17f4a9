// The reasons for which AQE leaves a skewed partition whole.
import { code, formatBytes, formatTimes, lineOf, type Origin, type Phrase, phrase } from "../../base";
import { type JoinType, SIDES, type Side } from "../../logical";
import type { Step } from "../../physical";
import type { SettingKey, Settings } from "../../spark";
import { hotMappers, type JoinInput, type ReadyShuffledJoin } from "../join-inputs";
import type { Load, Skew, SplitObstacle } from "../prediction";
import { MERGED_PIECES, type SkewTest } from "./skew-test";

type Obstacle = NonNullable<Skew["obstacle"]>;

/** A later step that relies on a partitioning, which a split would break. */
export interface Reliance extends Step {
  /** This is set where the partitioning is that of another join of the same stage. */
  readonly ofJoin?: Origin;
}

const STEP_NAMES: Readonly<Record<Step["kind"], string>> = {
  buckets: "bucketed table",
  repartition: "repartition",
  aggregate: "aggregation",
  distinct: "deduplication",
  window: "window",
  "map-groups": "grouped function",
  join: "join",
  single: "step",
};

/** Names a step, as in "the aggregation on line 14". */
export const stepName = ({ kind, origin }: Step): Phrase => phrase`the ${STEP_NAMES[kind]} on ${lineOf(origin)}`;

const obstacle = (kind: SplitObstacle, cause: Phrase, origin?: Origin): Obstacle => ({
  kind,
  reason: phrase`AQE will not split it: ${cause}`,
  origin,
});

function switchedOff(key: SettingKey, kind: SplitObstacle, settings: Settings): Obstacle | undefined {
  const { value, origin } = settings.describe(key);
  const where = origin === undefined ? [] : phrase` (${lineOf(origin)})`;
  return value ? undefined : obstacle(kind, phrase`${code(key)} is off${where}`, origin);
}

/** The other side's partition is copied for each piece, which would repeat the rows that it keeps unmatched. */
export function canSplit(type: JoinType, side: Side): boolean {
  if (type === "full_outer" || type === "existence") return false;
  return type === "inner" || type === "cross" || side === (type === "right_outer" ? "right" : "left");
}

function joinTypeCause(type: JoinType, side: Side): Phrase {
  if (type === "full_outer") return phrase`it splits neither side of a full outer join`;
  if (type === "existence")
    return phrase`it splits neither side of the join behind a subquery under ${code("OR")} or in a select list`;
  return phrase`it never splits the ${side} side of a ${type.replace("_outer", "").replace("_", " ")} join`;
}

/** What keeps AQE from splitting a side, however large its partitions are. */
export function structuralObstacle(
  { join, coPartitioning, inputs }: ReadyShuffledJoin,
  side: Side,
  settings: Settings,
): Obstacle | undefined {
  const off =
    switchedOff("spark.sql.adaptive.enabled", "aqe-off", settings) ??
    switchedOff("spark.sql.adaptive.skewJoin.enabled", "skew-join-off", settings);
  if (off) return off;
  if (!canSplit(join.type, side)) return obstacle("join-type", joinTypeCause(join.type, side));
  const blamed = SIDES.find((it) => coPartitioning[it].step);
  const step = blamed && coPartitioning[blamed].step;
  if (!blamed || !step) return undefined;
  const label = code(inputs[blamed].label);
  if (step.kind === "repartition")
    return obstacle(
      "repartitioned",
      phrase`${label} is partitioned by ${stepName(step)}, which AQE leaves as it is`,
      step.origin,
    );
  const keeps =
    step.kind === "buckets" ? phrase`is read by its buckets` : phrase`keeps the partitioning of ${stepName(step)}`;
  return obstacle(
    "partitioning-reused-before",
    phrase`both sides must come straight from a shuffle, and ${label} ${keeps}`,
    step.origin,
  );
}

export function reusedAfter(step: Reliance | undefined, settings: Settings): Obstacle | undefined {
  if (!step || settings.get("spark.sql.adaptive.forceOptimizeSkewedJoin")) return undefined;
  const what =
    step.ofJoin === undefined
      ? "this join's partitioning"
      : phrase`the partitioning of the join on ${lineOf(step.ofJoin)}, and a stage is split as a whole`;
  return obstacle("partitioning-reused-after", phrase`${stepName(step)} reuses ${what}`, step.origin);
}

/** Says why a partition is not split at its size. */
export function sizeObstacle(input: JoinInput, load: Load, test: SkewTest, settings: Settings): Obstacle {
  const bytes = test.bytesOf(load);
  const size = phrase`its shuffle of about ${formatBytes(bytes)}`;
  const setAt = (key: SettingKey): Origin | undefined => settings.describe(key).origin;
  const thresholdKey = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes";
  const factorKey = "spark.sql.adaptive.skewJoin.skewedPartitionFactor";
  const advisoryKey = "spark.sql.adaptive.advisoryPartitionSizeInBytes";
  const threshold = settings.get(thresholdKey);
  if (bytes <= threshold)
    return obstacle(
      "under-threshold",
      phrase`${size} is under the skew threshold of ${formatBytes(threshold)}`,
      setAt(thresholdKey),
    );
  if (bytes <= test.limit) {
    const times = phrase`${formatTimes(bytes / test.median)} the median, not over ${formatTimes(settings.get(factorKey))}`;
    return obstacle("under-factor", phrase`${size} is ${times}`, setAt(factorKey));
  }
  if (test.isAveraged(load)) {
    const most = settings.get("spark.shuffle.minNumPartitionsToHighlyCompress");
    const origin =
      setAt("spark.sql.adaptive.coalescePartitions.initialPartitionNum") ?? setAt("spark.sql.shuffle.partitions");
    return obstacle(
      "averaged-sizes",
      phrase`with more than ${most} partitions it sees only their average size`,
      origin,
    );
  }
  const { count, gatheredBy } = hotMappers(input);
  if (count !== 1 || bytes < test.target * MERGED_PIECES)
    return obstacle(
      "under-target",
      phrase`${size} makes only one piece of the ${formatBytes(test.target)} that it aims for`,
      setAt(advisoryKey),
    );
  const why =
    gatheredBy === undefined
      ? phrase`one task reads all of ${code(input.label)}`
      : phrase`${lineOf(gatheredBy)} has gathered these rows in one`;
  return obstacle(
    "one-mapper",
    phrase`it splits only between the tasks that wrote the shuffle, and ${why}`,
    gatheredBy,
  );
}
