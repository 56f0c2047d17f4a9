import {
  type Assumption,
  code,
  formatBytes,
  formatCount,
  formatRows,
  formatTimes,
  listOf,
  type Phrase,
  phrase,
} from "../../base";
import type { ObservedTasks } from "../../catalog";
import {
  broadcastSide,
  likely,
  type PairStraggler,
  pairStraggler,
  type StageStraggler,
  type StepStraggler,
  type Straggler,
} from "../../detectors";
import { SIDES } from "../../logical";
import { decisiveForJoin, decisiveForStage, type HotKey, type JoinPrediction, type SplitObstacle } from "../../runtime";
import { sameValue } from "../../spark";
import type { Report } from "../rule";
import { nameOf, valueText } from "../wording";

/** The straggler's hottest key has a NULL in it. */
export const isNullKey = ({ task }: Straggler): boolean => task.hotKeys[0]?.values.includes(null) ?? false;

const IN_RUN: Readonly<Record<ObservedTasks["end"], string>> = {
  finished: "went to one task, as measured in the run",
  failed: "went to one task that failed, by the run's measured totals",
  unfinished: "went to one task that had not ended, by the run's measured totals",
};

/** `observed` is set where the task is a real run's. */
export function taskText({ rows, bytes, task }: Straggler | StageStraggler, observed?: ObservedTasks): Phrase {
  if (observed?.isByBytes)
    return phrase`About ${formatRows(rows)} (${formatBytes(bytes)}) went to one task, to judge by its bytes in the run`;
  const bound = task.rows.known && task.rows.bound ? "At most " : "";
  return phrase`${bound}${formatRows(rows)} (${formatBytes(bytes)}) ${observed ? IN_RUN[observed.end] : "go to one task"}`;
}

export function stragglerText(slow: Straggler | StageStraggler, observed: ObservedTasks | undefined): Phrase {
  const { rows, medianRows } = slow;
  const against =
    medianRows >= 1 ? `${formatTimes(rows / medianRows)} the median` : "while most partitions get few or none";
  return phrase`${taskText(slow, observed)}, ${against}`;
}

/** Says which value of the keys fills a task. */
export function hotKeyText(names: readonly string[], [hottest]: readonly HotKey[], observed?: ObservedTasks): Phrase {
  const values = hottest?.values;
  const keys = listOf(names.map(code));
  if (!values && observed) return phrase`as ${names.length > 0 ? keys : "the key"} spread the rows unevenly`;
  if (!values) return phrase`as ${keys} ${names.length > 1 ? "have" : "has"} few values`;
  if (values.includes(null)) return phrase`where ${keys} is NULL`;
  const known = values.filter((value) => value !== undefined);
  if (known.length < values.length) return phrase`for one hot ${keys}`;
  return phrase`where ${keys} ${known.length > 1 ? "are" : "is"} ${listOf(known.map(valueText))}`;
}

const BLAMED: Readonly<Partial<Record<SplitObstacle, string>>> = {
  "partitioning-reused-after": "This step reuses the join's partitioning",
  "partitioning-reused-before": "The join reuses this partitioning",
  repartitioned: "The join reuses this partitioning",
  "one-mapper": "This step gathers the hot rows",
};

function rowsReport(prediction: JoinPrediction, slow: Straggler): Report {
  const skew = prediction.skew.find(({ side }) => side === slow.side);
  const obstacle = skew?.obstacle;
  const late = broadcastSide(prediction.adaptive) ? phrase` AQE switches to a broadcast only after the shuffle.` : [];
  const split = skew && skew.pieces > 1 ? phrase` AQE's ${skew.pieces} pieces are not enough.` : late;
  const key = hotKeyText(prediction[slow.side].keys, slow.task.hotKeys, prediction.observed);
  return {
    message: phrase`${stragglerText(slow, prediction.observed)}, ${key}.${obstacle ? phrase` ${obstacle.reason}.` : split}`,
    related:
      obstacle?.origin === undefined
        ? []
        : [{ origin: obstacle.origin, message: [BLAMED[obstacle.kind] ?? "The setting"] }],
    weight: slow.rows,
  };
}

/** Says how many rows each side has of the key, which is what makes the pairs. */
function meetingText(prediction: JoinPrediction, [key]: readonly HotKey[]): Phrase {
  const [left, right] = SIDES.map((side) =>
    prediction[side].hotKeys.find(({ values }) => key && values.every((value, at) => sameValue(value, key.values[at]))),
  );
  if (!left || !right) return [];
  return phrase`: ${formatRows(left.rows)} of ${nameOf(prediction, "left")} each meet ${formatCount(right.rows)} of ${nameOf(prediction, "right")}, ${formatCount(left.rows * right.rows)} pairs in all`;
}

function pairsReport(prediction: JoinPrediction, { task, pairs, medianPairs }: PairStraggler): Report {
  const against = medianPairs >= 1 ? `, ${formatTimes(pairs / medianPairs)} the median` : "";
  const key = phrase`${hotKeyText(prediction.left.keys, task.hotKeys)}${meetingText(prediction, task.hotKeys)}`;
  return {
    message: phrase`${formatCount(pairs)} pairs of rows are compared in one task${against}, ${key}. To make them fewer, add a column to the equality, or keep fewer rows of that key on one side.`,
    weight: likely(task.rows),
  };
}

/** Ends a message with the one assumption that could change its verdict. */
function assuming(report: Report, [first]: readonly Assumption[]): Report {
  return first ? { ...report, message: phrase`${report.message} This assumes that ${first}.` } : report;
}

/** The straggler, its key, and why AQE leaves it. A task may have too many rows, compare too many pairs, or both. */
export function stragglerReport(prediction: JoinPrediction, slow: Straggler | undefined): Report | undefined {
  const compared = pairStraggler(prediction);
  const ofRows = slow && rowsReport(prediction, slow);
  const report =
    ofRows && compared
      ? {
          ...ofRows,
          message: phrase`${ofRows.message} One task compares ${formatCount(compared.pairs)} pairs of rows.`,
        }
      : (ofRows ?? (compared && pairsReport(prediction, compared)));
  return report && (prediction.observed ? report : assuming(report, decisiveForJoin(prediction)));
}

export const stepReport = ({ step, rows }: StepStraggler, figures: Phrase, advice: Phrase): Report =>
  assuming(
    { message: phrase`${figures} ${advice}`, advice, weight: rows },
    step.stage.observed ? [] : decisiveForStage(step.stage, step.action.settings),
  );
