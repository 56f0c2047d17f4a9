import type { ExecutedStage, RunOperator, StageInput } from "../../runs";
import type { PlanInfo } from "../plans/plan-info";
import { countsBatches, type Fragment, idsOf } from "./fragments";
import type { StageLog, StageTasks } from "./stage-log";

/** A union of a thousand tables in a hundred thousand tasks would need a gigabyte, nearly all of it zeros. */
const MOST_INPUT_FIGURES = 2_000_000;

/** A place where a stage's tasks take in rows. */
interface Read {
  readonly operator: RunOperator;
  /** The operator above an exchange, which tells the two sides of a self-join apart. */
  readonly reader: RunOperator | undefined;
  readonly accumulator: number;
}

const isPhotonSource = ({ name }: RunOperator): boolean => name.endsWith("ExchangeSource");

/** Photon counts a shuffle's rows in the source that reads it, some wrappers above the exchange. */
function photonSources({ operators }: Fragment): Map<RunOperator, RunOperator> {
  const sources = new Map<RunOperator, RunOperator>();
  for (const operator of operators.toReversed()) {
    const source = isPhotonSource(operator) ? operator : sources.get(operator);
    if (source) for (const beneath of [operator, ...operator.children]) sources.set(beneath, source);
  }
  return sources;
}

function readsOf(info: PlanInfo, fragment: Fragment): Read[] {
  const sources = photonSources(fragment);
  const shuffles = fragment.reads.map(({ reader, exchange }) => {
    const source = sources.get(reader);
    const own = source && info.accumulators.get(source)?.all;
    const accumulator = idsOf(info, exchange, "recordsRead").findLast((id) => !own || own.includes(id));
    return { operator: exchange, reader, accumulator };
  });
  const leaves = fragment.operators
    .filter(({ kind }) => kind === "scan" || kind === "cache")
    .map((operator) => ({ operator, reader: undefined, accumulator: idsOf(info, operator, "outputRows")[0] }));
  return [...shuffles, ...leaves].filter((read): read is Read => read.accumulator !== undefined);
}

/** Adds in place, as the lists may be a million long. */
function added(sums: number[], terms: readonly number[], sign = 1): number[] {
  for (const [at, rows] of terms.entries()) sums[at] = Math.max(0, (sums[at] ?? 0) + sign * rows);
  return sums;
}

const accumulatorsOf = (reads: readonly Read[], ...kinds: RunOperator["kind"][]): number[] => [
  ...new Set(reads.filter(({ operator }) => kinds.includes(operator.kind)).map(({ accumulator }) => accumulator)),
];

/** Spark's task metrics count a cache's batches, and a broadcast that Databricks sends through a shuffle. */
function rowsOfTasks(tasks: StageTasks, fragments: readonly Fragment[], reads: readonly (readonly Read[])[]): number[] {
  const all = reads.flat();
  const shuffled = fragments.some(({ operators }) => operators.some(isPhotonSource))
    ? tasks.updates(accumulatorsOf(all, "exchange"))
    : added(tasks.figure("shuffleRows"), tasks.updates(accumulatorsOf(all, "broadcast")), -1);
  const caches = accumulatorsOf(all, "cache");
  if (caches.length === 0) return added(shuffled, tasks.figure("inputRows"));
  // A task that computes a partition of the cache then reads it back, and has counted its sources already.
  const sources = reads.filter((_, at) => fragments[at]?.fillsCache).flat();
  const computed = tasks.updates(accumulatorsOf(sources, "scan", "exchange"));
  const cached = tasks.updates(caches).map((rows, at) => (computed[at] ? 0 : rows));
  return added(added(shuffled, cached), tasks.updates(accumulatorsOf(all, "scan")));
}

/** Whether every reader of one exchange gets the same partitions in each task. */
const readsAlike = ({ operators }: Fragment): boolean =>
  operators.every(
    (operator) =>
      operator.kind !== "union" &&
      !(operator.kind === "join" && (operator.skewSplit || operator.strategy === "CartesianProduct")),
  );

/** The readers of a reused exchange add into one metric. Where their shares cannot be told, it is one input of no reader's. */
function inputsOf(log: StageLog, tasks: StageTasks, fragment: Fragment, reads: readonly Read[]): [Read, number[]][] {
  // A nested loop join may read its side in one stage, and give its rows in the next.
  const isInput = ({ operator, accumulator }: Read): boolean =>
    ["exchange", "scan", "cache"].includes(operator.kind) &&
    !countsBatches(operator) &&
    (log.metrics.has(accumulator) ||
      (log.rdd !== undefined &&
        !fragment.stages.some(({ rdd, metrics }) => rdd !== log.rdd && metrics.has(accumulator))));
  const byAccumulator = new Map<number, Read[]>();
  for (const read of reads)
    if (isInput(read)) byAccumulator.set(read.accumulator, [...(byAccumulator.get(read.accumulator) ?? []), read]);
  return [...byAccumulator].flatMap(([accumulator, readers]): [Read, number[]][] => {
    const rows = tasks.updates([accumulator]);
    const shares = readers.length === 1 ? rows : rows.map((all) => all / readers.length);
    if (readers.length === 1 || (readsAlike(fragment) && shares.every(Number.isInteger)))
      return readers.map((read) => [read, shares]);
    return [[{ ...(readers[0] as Read), reader: undefined }, rows]];
  });
}

export interface StageWithReads {
  readonly stage: ExecutedStage;
  /** The entry of its inputs that a join's side leads down to. */
  inputOf(join: RunOperator, side: number): StageInput | undefined;
}

/** `fragments` are those that the stage ran, each after those that it reads. */
export function executedStage(
  log: StageLog,
  now: number,
  info?: PlanInfo,
  fragments: readonly Fragment[] = [],
): StageWithReads {
  const tasks = log.tasks();
  const reads = info ? fragments.map((fragment) => readsOf(info, fragment)) : [];
  const isTold = log.metrics.size > 0 && !log.hasOnlyTotals && reads.flat().length * tasks.count <= MOST_INPUT_FIGURES;
  const inputs = (isTold ? fragments : [])
    .flatMap((fragment, at) => inputsOf(log, tasks, fragment, reads[at] ?? []))
    .map(([read, rows]) => ({ read, input: { operator: read.operator, rows } }));
  const [runningSeconds, failure] = [log.runningSecondsUntil(now), log.failure];
  const stage: ExecutedStage = {
    id: log.id,
    status: log.status,
    seconds: log.secondsUntil(now),
    taskCount: log.taskCount,
    tasks: {
      rows: rowsOfTasks(tasks, log.hasOnlyTotals ? [] : fragments, log.hasOnlyTotals ? [] : reads),
      bytes: tasks.figure("bytes"),
      seconds: tasks.figure("seconds"),
      spillBytes: tasks.figure("spillBytes"),
      diskSpillBytes: tasks.figure("diskSpillBytes"),
    },
    ...(runningSeconds !== undefined && { runningSeconds }),
    ...(failure && { failure }),
    operators: [...new Set(fragments.flatMap(({ operators }) => operators))],
    inputs: inputs.map(({ input }) => input),
  };
  const inputOf = (join: RunOperator, side: number): StageInput | undefined => {
    let [reader, operator] = [join, join.children[side]];
    while (operator?.children.length === 1 && !["exchange", "broadcast", "cache"].includes(operator.kind))
      [reader, operator] = [operator, operator.children[0]];
    const isShuffle = operator?.kind === "exchange";
    return inputs.find(({ read }) => read.operator === operator && (!isShuffle || read.reader === reader))?.input;
  };
  return { stage, inputOf };
}
