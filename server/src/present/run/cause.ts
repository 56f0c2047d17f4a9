// A stage's cause, and a run's failure, in words.
import { code, formatBytes, formatCount, formatRows, formatTimes, type Phrase, phrase } from "@joinlens/engine/base";
import type { Settings } from "@joinlens/engine/spark";
import type { ExecutedJoin, ExecutedStage, Execution, FailureKind, SparkRun, StageInput } from "../../runs";
import { causeOf, type Diagnosis, type UnendedHotKey, type Unsplit } from "../../runs/causes";
import { figuresOf, type StageFigures, settingsIn } from "../../runs/figures";
import { columnOf, sourceOf } from "../../runs/walk";
import { counted } from "../histogram";
import { JOIN_TYPE_NAMES } from "../names";
import { afterWord, formatSeconds, joinName, keyNames, sourceName, startName, stepWord } from "./names";

type CauseOf<Kind> = Extract<Diagnosis, { kind: Kind }>;

/** Each completes "It failed: …". */
export const FAILURES: Readonly<Record<FailureKind, string>> = {
  "broadcast-too-large": "a broadcast passed Spark's limit on its size",
  "broadcast-memory": "the driver had too little memory to build a broadcast",
  "broadcast-timeout": "a broadcast took longer than its timeout",
  "result-too-large": "the rows sent to the driver passed spark.driver.maxResultSize",
  "hash-table-memory": "a task had too little memory for a join's hash table",
  "out-of-memory": "a task ran out of memory",
  "disk-full": "an executor's disk was full",
  "executor-lost": "an executor was lost",
  "fetch-failed": "a shuffle's files could not be fetched",
  cancelled: "it was cancelled",
  other: "an error occurred, whose text is left out as it may hold data",
};

/** Completes "AQE did not split it: …". */
function obstacle(
  { kind, side, step }: Unsplit,
  join: ExecutedJoin,
  figures: StageFigures,
  settings: Settings,
): Phrase {
  const { type } = join.operator;
  const named = step ? startName(step) : [];
  const size = `its shuffle of ${formatBytes(figures.largest.bytes)}`;
  switch (kind) {
    case "aqe-off":
      return ["it was off for this query"];
    case "skew-join-off":
      return phrase`${code("spark.sql.adaptive.skewJoin.enabled")} was off`;
    case "join-type":
      return type === "full_outer" || type === "existence"
        ? phrase`it splits neither side of ${type === "existence" ? "an existence" : "a full outer"} join`
        : phrase`it never splits the ${side} side of a ${JOIN_TYPE_NAMES[type]} join`;
    case "repartitioned":
      return phrase`a side comes from a ${named}, which AQE leaves as it is`;
    case "partitioning-reused-before":
      return phrase`a side keeps the partitioning of the ${named}, and has no shuffle of its own`;
    case "partitioning-reused-after":
      return phrase`the ${named} reuses the join's partitioning`;
    case "under-threshold":
      return phrase`${size} is under the skew threshold of ${formatBytes(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"))}`;
    case "under-factor":
      return phrase`${size} is not over ${formatTimes(settings.get("spark.sql.adaptive.skewJoin.skewedPartitionFactor"))} the median's`;
    case "already-split":
      return ["it had cut the partition already, and cannot cut what one earlier task wrote"];
    case "averaged-sizes":
      return phrase`with so many partitions it sees only their average size`;
  }
}

/** "`account_id` in `shop.events`". */
function shuffledKey({ operator }: StageInput): Phrase {
  const keys = operator.kind === "exchange" ? operator.keys : [];
  const [names, column] = [keyNames(keys), keys[0] && columnOf(keys[0])];
  const source = (column && sourceOf(operator, column)?.scan) ?? operator;
  return phrase`${names.length > 0 ? names : "the key"} in ${sourceName(source)}`;
}

const unendedPhrase = (hot: UnendedHotKey | undefined): Phrase =>
  hot
    ? phrase` A hot value of ${shuffledKey(hot.input)} puts about ${formatRows(hot.rows)} or more in a task that did not end.`
    : [];

function skewPhrase(cause: CauseOf<"hot-key" | "null-keys">, figures: StageFigures, settings: Settings): Phrase {
  const { kind, start, input, join, unsplit, isTrouble } = cause;
  const what = phrase`a hot value of ${shuffledKey(input)}${kind === "null-keys" ? ", probably NULL," : ""}`;
  if (!isTrouble) return phrase`Harmless skew: ${what} fills one task, which cost little.`;
  const lead = phrase`Skew: ${what} fills one task.`;
  if (!join) return phrase`${lead} The ${stepWord(start)} keeps a key's rows together, so AQE cannot split them.`;
  return phrase`${lead} AQE did not split it${unsplit ? phrase`: ${obstacle(unsplit, join, figures, settings)}` : []}.`;
}

function unevenPhrase({ start, isTrouble }: CauseOf<"uneven-input">): Phrase {
  const inputs =
    start.kind === "read"
      ? phrase`The files of ${sourceName(start.operator)}`
      : start.kind === "cache"
        ? "The cache's partitions"
        : "The partitions that it reads";
  return phrase`${inputs} are uneven in their rows${isTrouble ? ", so one task has far more to read" : ", but that cost little"}.`;
}

function narrowPhrase(cause: CauseOf<"one-task" | "few-tasks">, stage: ExecutedStage, run: SparkRun): Phrase {
  const { start, coalesced, kind } = cause;
  const lead =
    kind === "one-task"
      ? "One task does all the work"
      : `${stage.taskCount} tasks leave most of ${run.cores} cores idle`;
  if (coalesced) return phrase`${lead}: a ${code("coalesce")} narrows the whole stage.`;
  if (start.kind === "read") return phrase`${lead}: ${sourceName(start.operator)} is read in too few pieces.`;
  if (start.kind === "repartition") return phrase`${lead}, after a ${startName(start)}.`;
  const gathers =
    start.keys.length === 0 && (start.kind === "window" || start.kind === "limit" || start.kind === "aggregate");
  if (gathers) return phrase`${lead}: the ${startName(start)} needs all rows in one place.`;
  return start.keys.length > 0
    ? phrase`${lead}: the shuffle${afterWord("by", start.keys)} has too few partitions, or too few keys.`
    : phrase`${lead}.`;
}

function measuredCause(
  cause: Diagnosis,
  stage: ExecutedStage,
  figures: StageFigures,
  execution: Execution,
  run: SparkRun,
): Phrase {
  const { slowest, medianSeconds, spillingTasks, count } = figures;
  switch (cause.kind) {
    case "stuck-task":
      return phrase`A task has run for ${formatSeconds(cause.seconds)} with no end, where the median took ${formatSeconds(medianSeconds)}.${unendedPhrase(cause.hot)}`;
    case "hot-key":
    case "null-keys":
      return skewPhrase(cause, figures, settingsIn(run, execution));
    case "uneven-input":
      return unevenPhrase(cause);
    case "one-task":
    case "few-tasks":
      return narrowPhrase(cause, stage, run);
    case "row-explosion":
      return phrase`The join ${joinName(cause.join.operator)} gives ${formatRows(cause.join.outputRows ?? 0)}, ${formatTimes(cause.factor)} its larger side: the key repeats on both sides.`;
    case "nested-loop":
      return phrase`The join ${joinName(cause.join.operator)} has no key, so it compares up to ${formatCount(cause.pairs)} pairs of rows.`;
    case "spill":
      return count === 1
        ? ["Its task spilled."]
        : phrase`${spillingTasks === count ? "All" : `${spillingTasks.toLocaleString("en-US")} of`} ${counted(count, "task")} spilled: there are too few partitions for the executors' memory.`;
    case "slow-task":
      return phrase`One task took ${formatSeconds(slowest.seconds)} against a median of ${formatSeconds(medianSeconds)}, with an ordinary ${formatRows(slowest.rows)}. ${
        cause.join
          ? phrase`The join ${joinName(cause.join.operator)} multiplies rows, so one key may repeat on both sides.`
          : "That is no skew in its input: look at its executor, or at costly rows."
      }`;
    case "waited":
      return phrase`It mostly waited, probably for cores: its slowest task took ${formatSeconds(slowest.seconds)}.`;
    case "skew-split":
      return cause.partitions && cause.pieces
        ? phrase`AQE split ${counted(cause.partitions, "skewed partition")} into ${counted(cause.pieces, "piece")}.`
        : ["AQE split its skewed partitions."];
    case "uneven":
      return ["The tasks differ, but none straggles."];
    default:
      return count === 1 ? [] : ["The tasks are even."];
  }
}

/** One or two sentences. There is nothing to say of a single small task. */
export function causePhrase(stage: ExecutedStage, execution: Execution, run: SparkRun): Phrase {
  const [cause, figures] = [causeOf(stage, execution, run), figuresOf(stage)];
  if (cause.kind === "failed")
    return phrase`${cause.isTrouble ? `It failed: ${FAILURES[cause.failure]}.` : "It was cancelled."}${unendedPhrase(cause.hot)}`;
  if (figures) return measuredCause(cause, stage, figures, execution, run);
  return [stage.status === "unfinished" ? "None of its tasks has ended in the log." : "The log has none of its tasks."];
}
