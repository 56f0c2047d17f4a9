// Compares two runs of one job, and tells what became of each trouble. Times are noisy, so the verdicts go by rows, and
// those are scaled by how much each run read.
import { groupBy } from "@joinlens/engine/base";
import { total } from "@joinlens/engine/cardinality";
import { causeOf, type Diagnosis, failuresOf } from "./causes";
import { pairedExecutions, pairedJoins, pairedStages } from "./counterparts";
import { figuresOf } from "./figures";
import type { ExecutedJoin, ExecutedStage, Execution, SparkRun } from "./run";
import { startOf, tableNames } from "./stage-steps";

/** As for a simulated cure, the largest task must at least halve. */
const CURED_SHARE = 0.5;
/** With less than this share of the input, Spark plans otherwise, and trouble goes by itself. */
const COMPARABLE_SCALE = 0.1;

export interface ComparedStage {
  readonly execution: Execution;
  readonly executed: ExecutedStage;
  readonly cause: Diagnosis;
}

export type StagePair = Readonly<Record<"before" | "after", ComparedStage | undefined>>;

type JoinPair = Readonly<Record<"before" | "after", ExecutedJoin | undefined>>;

export interface Fate {
  /** `unknown` is where the later run lacks the query, did not finish it, or read far less. */
  readonly kind: "gone" | "smaller" | "moved" | "still-there" | "new" | "unknown";
  /** The stage in trouble. Only a `new` one has none. */
  readonly before: ComparedStage | undefined;
  /** Where the trouble is now, or else the stage that does the same work. */
  readonly after: ComparedStage | undefined;
  /** The later run's execution of the same query. */
  readonly counterpart: Execution | undefined;
  /** How many times the earlier execution's input it read. */
  readonly scale: number;
}

export interface FailureFate {
  readonly kind: "gone" | "still-there" | "new" | "unknown";
  readonly before: Execution | undefined;
  readonly after: Execution | undefined;
}

export interface RunComparison {
  readonly verdict: "cured" | "partly-cured" | "not-cured" | "worse" | "nothing-to-cure" | "unknown";
  readonly before: SparkRun;
  readonly after: SparkRun;
  /** How many times the earlier run's input the later one read, in the queries that both have. */
  readonly scale: number;
  /** Every stage of both runs, once. */
  readonly stages: readonly StagePair[];
  /** What remains comes before what is gone, and then the slowest first. */
  readonly fates: readonly Fate[];
  /** The joins of the queries that both runs have. */
  readonly joins: readonly JoinPair[];
  /** The queries that failed in either run. */
  readonly failures: readonly FailureFate[];
  readonly settings: readonly { key: string; before: string | undefined; after: string | undefined }[];
}

const STRAGGLING = new Set<Diagnosis["kind"]>([
  "hot-key",
  "null-keys",
  "uneven-input",
  "one-task",
  "few-tasks",
  "stuck-task",
]);

/** The rows of a task that failed or is stuck, where its shuffle tells them. */
export const unendedRows = ({ cause }: ComparedStage): number | undefined =>
  "hot" in cause ? cause.hot?.rows : undefined;

export const straggles = (stage: ComparedStage): boolean =>
  STRAGGLING.has(stage.cause.kind) || unendedRows(stage) !== undefined;

/**
 * A hot key counts however small the run is, since a cure is often tried on a sample. A slow task is chance, and a failure
 * is told of its execution.
 */
function isJudged(stage: ComparedStage): boolean {
  const { kind, isTrouble } = stage.cause;
  if (kind === "hot-key" || kind === "null-keys" || unendedRows(stage)) return true;
  return isTrouble && kind !== "slow-task" && kind !== "failed";
}

const isAlike = (before: ComparedStage, after: ComparedStage): boolean =>
  straggles(before) ? straggles(after) : after.cause.kind === before.cause.kind;

const largestRows = (stage: ComparedStage): number =>
  unendedRows(stage) ?? figuresOf(stage.executed)?.largest.rows ?? 0;

/** The tasks that ended tell nothing of one that is stuck. */
export const isSized = (stage: ComparedStage): boolean =>
  stage.cause.kind !== "stuck-task" || unendedRows(stage) !== undefined;

/** A cure may read a table twice, so each table counts once, by its largest read. */
function inputRows({ plan }: Execution): number {
  const scans = plan?.operators.filter(({ kind }) => kind === "scan" || kind === "cache") ?? [];
  return total(
    groupBy(scans, (scan) => tableNames(scan).join()),
    (reads) => reads.reduce((most, { metrics }) => Math.max(most, metrics.outputRows ?? 0), 0),
  );
}

const isWhole = ({ status }: Execution): boolean => status !== "failed" && status !== "unfinished";

/** An execution that did not end has read only a part, which tells nothing of its input. */
function scaleOf(pairs: readonly (readonly [Execution, Execution])[]): number {
  const whole = pairs.filter((pair) => pair.every(isWhole));
  const [before, after] = [total(whole, ([each]) => inputRows(each)), total(whole, ([, each]) => inputRows(each))];
  return before > 0 && after > 0 ? after / before : 1;
}

const keysOf = ({ executed }: ComparedStage): string =>
  startOf(executed)
    .keys.flatMap(({ columns }) => columns.map(({ name }) => name))
    .join();

const stagesOf = (execution: Execution, run: SparkRun): ComparedStage[] =>
  execution.stages.map((executed) => ({ execution, executed, cause: causeOf(executed, execution, run) }));

/** One query in both runs. */
class QueryComparison {
  readonly pairs: StagePair[];
  private readonly joins: Map<ExecutedJoin, ExecutedJoin>;
  private readonly scale: number;
  private readonly later: Map<ExecutedStage | undefined, ComparedStage>;

  constructor(
    private readonly before: Execution,
    private readonly after: Execution,
    runs: Readonly<Record<"before" | "after", SparkRun>>,
  ) {
    const counterparts = pairedStages(before, after);
    const taken = new Set(counterparts.values());
    this.later = new Map(stagesOf(after, runs.after).map((stage) => [stage.executed, stage]));
    this.pairs = [
      ...stagesOf(before, runs.before).map((stage) => ({
        before: stage,
        after: this.later.get(counterparts.get(stage.executed)),
      })),
      ...[...this.later.values()].flatMap((stage) =>
        taken.has(stage.executed) ? [] : { before: undefined, after: stage },
      ),
    ];
    this.joins = pairedJoins(before, after);
    this.scale = scaleOf([[before, after]]);
  }

  /** A query that did not end has not lost the joins that it never came to. */
  joinPairs(): JoinPair[] {
    const taken = new Set(this.joins.values());
    return [
      ...this.before.joins.map((before) => ({ before, after: this.joins.get(before) })),
      ...this.after.joins.flatMap((after) => (taken.has(after) ? [] : { before: undefined, after })),
    ].filter(({ before, after }) => (before || isWhole(this.before)) && (after || isWhole(this.after)));
  }

  fates(): Fate[] {
    const arisen = this.pairs
      .flatMap(({ before, after }) =>
        after && isJudged(after) && !(before && isJudged(before) && isAlike(before, after)) ? after : [],
      )
      .sort((a, b) => largestRows(b) - largestRows(a));
    const judged = this.pairs.flatMap(({ before, after }) =>
      before && isJudged(before) ? { before, ...this.fateOf(before, after, arisen) } : [],
    );
    const told = new Set(judged.flatMap(({ kind, after }) => (kind === "gone" || kind === "unknown" ? [] : after)));
    const fresh = arisen.filter((stage) => stage.cause.isTrouble && !told.has(stage));
    return [...judged, ...fresh.map((after) => ({ kind: "new" as const, before: undefined, after }))].map((fate) => ({
      ...fate,
      counterpart: this.after,
      scale: this.scale,
    }));
  }

  /** `arisen` are the later stages whose trouble is not that of their own counterparts. */
  private fateOf(
    before: ComparedStage,
    same: ComparedStage | undefined,
    arisen: readonly ComparedStage[],
  ): Pick<Fate, "kind" | "after"> {
    if (same && this.keeps(before, same)) return { kind: "still-there", after: same };
    const alike = [same ?? [], arisen].flat().filter((stage) => isJudged(stage) && isAlike(before, stage));
    const moved = alike.find((stage) => stage !== same && this.isAsLarge(before, stage));
    if (moved) return { kind: "moved", after: moved };
    const after = same ?? this.heirOf(before);
    if (!isWhole(this.after) || this.scale < COMPARABLE_SCALE) return { kind: "unknown", after };
    const remains = alike.find(({ cause }) => cause.isTrouble || !before.cause.isTrouble);
    return remains ? { kind: "smaller", after: remains } : { kind: "gone", after };
  }

  /** Where rows are no measure of the trouble, any that is worth curing is as large. */
  private isAsLarge(before: ComparedStage, after: ComparedStage): boolean {
    if (!straggles(before) || !isSized(before) || !isSized(after)) return after.cause.isTrouble;
    return largestRows(after) > CURED_SHARE * this.scale * largestRows(before);
  }

  private keeps(before: ComparedStage, same: ComparedStage): boolean {
    // Fewer partitions lift the median, which hides a hot key and does not cure it.
    const isSpread = same.cause.kind === "skew-split" || startOf(same.executed).kind === "rebalance";
    const isHidden = straggles(before) && !isSpread && keysOf(same) !== "" && keysOf(same) === keysOf(before);
    return (isAlike(before, same) || isHidden) && this.isAsLarge(before, same);
  }

  /** The stage in which a vanished stage's join runs now, as after a broadcast. */
  private heirOf({ executed }: ComparedStage): ComparedStage | undefined {
    const join = this.before.joins.find(({ operator }) => operator === startOf(executed).operator);
    return this.later.get(join && this.joins.get(join)?.stage);
  }
}

function changedSettings(
  before: SparkRun,
  after: SparkRun,
  pairs: Iterable<[Execution, Execution]>,
): RunComparison["settings"] {
  const changes = new Map<string, RunComparison["settings"][number]>();
  for (const [earlier, later] of pairs)
    for (const key of [before, after, earlier, later].flatMap(({ conf }) => [...conf.keys()])) {
      const [was, is] = [earlier.conf.get(key) ?? before.conf.get(key), later.conf.get(key) ?? after.conf.get(key)];
      if (was !== is && !changes.has(key)) changes.set(key, { key, before: was, after: is });
    }
  return [...changes.values()];
}

function failureFates(
  before: SparkRun,
  after: SparkRun,
  counterparts: ReadonlyMap<Execution, Execution>,
): FailureFate[] {
  const failing = new Set(failuresOf(after));
  const earlier = failuresOf(before).map((failed): FailureFate => {
    const now = counterparts.get(failed);
    const kind = now && failing.has(now) ? "still-there" : now?.status === "succeeded" ? "gone" : "unknown";
    return { kind, before: failed, after: now };
  });
  for (const { after: now } of earlier) if (now) failing.delete(now);
  return [
    ...earlier,
    ...[...failing].map((failed): FailureFate => ({ kind: "new", before: undefined, after: failed })),
  ];
}

function verdictOf(fates: readonly Pick<Fate, "kind">[]): RunComparison["verdict"] {
  const has = (...wanted: Fate["kind"][]): boolean => fates.some(({ kind }) => wanted.includes(kind));
  if (fates.length === 0) return "nothing-to-cure";
  if (fates.every(({ kind }) => kind === "gone")) return "cured";
  if (has("gone", "smaller")) return "partly-cured";
  if (has("moved", "still-there")) return "not-cured";
  return has("new") ? "worse" : "unknown";
}

export function compareRuns(before: SparkRun, after: SparkRun): RunComparison {
  const counterparts = pairedExecutions(before.executions, after.executions);
  const taken = new Set(counterparts.values());
  const queries = [...counterparts].map((pair) => new QueryComparison(...pair, { before, after }));
  const dropped = before.executions.flatMap((each) => (counterparts.has(each) ? [] : stagesOf(each, before)));
  const added = after.executions.flatMap((each) => (taken.has(each) ? [] : stagesOf(each, after)));
  const unpaired = { before: undefined, after: undefined, counterpart: undefined, scale: 1 };
  const fates: Fate[] = [
    ...queries.flatMap((query) => query.fates()),
    ...dropped.filter(isJudged).map((stage): Fate => ({ ...unpaired, kind: "unknown", before: stage })),
    ...added
      .filter((stage) => isJudged(stage) && stage.cause.isTrouble)
      .map((stage): Fate => ({ ...unpaired, kind: "new", after: stage })),
  ];
  const secondsOf = (fate: Fate): number => (fate.before ?? fate.after)?.executed.seconds ?? 0;
  const failures = failureFates(before, after, counterparts);
  // An error in the code or the data is not what a cure is for, unless the cure brought it.
  const ofSize = failures.filter((each) => each.before?.failure?.kind !== "other");
  const hasStages = before.source !== "plan" && after.source !== "plan";
  return {
    verdict: hasStages && counterparts.size > 0 ? verdictOf([...fates, ...ofSize]) : "unknown",
    before,
    after,
    scale: scaleOf([...counterparts]),
    stages: [
      ...queries.flatMap(({ pairs }) => pairs),
      ...dropped.map((stage) => ({ before: stage, after: undefined })),
      ...added.map((stage) => ({ before: undefined, after: stage })),
    ],
    fates: fates.sort((a, b) => Number(a.kind === "gone") - Number(b.kind === "gone") || secondsOf(b) - secondsOf(a)),
    joins: queries.flatMap((query) => query.joinPairs()),
    failures,
    settings: changedSettings(before, after, counterparts),
  };
}
