import type { FailureKind, RunStatus } from "../../runs";
import { countOf, type Json, listOf, objectOf, parseObject, textOf } from "../json";
import { failureKindOf } from "./failure-kinds";
import { amountsIn, type TaskAttempt, type TaskEnd } from "./task-end";

/** The metrics from which a stage's inputs are told, so that each task's share is kept. One with no name may be such. */
const ROW_METRICS = new Set(["records read", "number of output rows", "output rows", ""]);

const TASK_FIGURES = ["shuffleRows", "inputRows", "bytes", "seconds", "spillBytes", "diskSpillBytes"] as const;
type TaskFigure = (typeof TASK_FIGURES)[number];

/** Roughly the bytes of memory that each takes, by which a long log is kept within its limit. */
const WEIGHTS = { stage: 1500, attempt: 200, task: 100, metric: 150, share: 20 };

interface Attempt {
  submitted: number | undefined;
  /** Gives the partition of a task in a log that names none, if that can be told. */
  readonly partitionAt: (index: number) => number | undefined;
  end?: { readonly time: number | undefined; readonly failure: FailureKind | undefined };
}

const CHUNK = 1024;

/** A list that grows by chunks, since copying a long one as it grows would triple the memory. */
class Numbers {
  length = 0;
  /** Most lists are short, so the first is a plain array. */
  private readonly chunks: (number[] | Float64Array)[] = [[]];

  push(value: number): void {
    const at = Math.floor(this.length / CHUNK);
    this.chunks[at] ??= new Float64Array(CHUNK);
    this.chunks[at][this.length++ % CHUNK] = value;
  }

  at(index: number): number {
    return this.chunks[Math.floor(index / CHUNK)]?.[index % CHUNK] as number;
  }
}

interface Metric {
  total: number;
  /** How many tasks have added to it. */
  tasks: number;
  /** Pairs of a task's turn and its update. */
  readonly shares: Numbers | undefined;
}

export const lastRddOf = (info: Json): number | undefined => countOf(objectOf(listOf(info["RDD Info"])[0])["RDD ID"]);

/** What is kept of one stage while its events arrive: the first successful attempt of each partition. */
export class StageLog {
  /** The RDD that it computes. A stage that computes a lost part of a shuffle again has the first one's. */
  rdd: number | undefined;
  rddPartitions: number | undefined;
  /** The RDDs whose shuffles it reads. */
  parentRdds: readonly number[] = [];
  /** The names of the operators that made its RDDs, starting with the last RDD's. They may hold paths. */
  scopes: readonly string[] = [];
  /** The partitions of the left and right side, where it computes one cartesian product. */
  cartesianPartitions: readonly (number | undefined)[] | undefined;
  writesShuffle = false;
  readsShuffle = false;
  readonly metrics = new Map<number, Metric>();
  /** Its tasks list no accumulators, so `metrics` has the totals of its end, which count earlier stages too. */
  hasOnlyTotals = false;

  private settledWeight = WEIGHTS.stage;
  private firstTaskCount: number | undefined;
  private readonly attempts = new Map<number, Attempt>();
  private last: Attempt | undefined;
  /** Of its tasks. They stand in for the stage's own times in a log that lacks those. */
  private firstLaunch: number | undefined;
  private lastFinish: number | undefined;
  private longestTask = 0;
  /** By partition. */
  private readonly hasSucceeded: boolean[] = [];
  /** Those that have succeeded, in turn, as are `figures`. */
  private readonly partitions = new Numbers();
  private readonly figures = new Numbers();
  /** By task id. */
  private readonly launches = new Map<number, number>();
  /** Of the partitions that have not succeeded. */
  private readonly taskFailures = new Map<number, FailureKind>();

  constructor(readonly id: number) {}

  private describe(info: Json): void {
    const rdds = listOf(info["RDD Info"]).map(objectOf);
    this.rdd = lastRddOf(info);
    this.rddPartitions = countOf(rdds[0]?.["Number of Partitions"]);
    const own = new Set(rdds.map((rdd) => rdd["RDD ID"]));
    this.parentRdds = rdds.flatMap((rdd) =>
      listOf(rdd["Parent IDs"]).flatMap((id) => (own.has(id) ? [] : (countOf(id) ?? []))),
    );
    const [last, ...others] = rdds.map(({ Scope }) => textOf(Scope));
    this.scopes = [last, ...new Set(others)].map((scope) => (scope && textOf(parseObject(scope)?.name)) ?? "");
    const [product, another] = rdds.filter(({ Name }) => textOf(Name)?.endsWith("CartesianRDD"));
    const partitionsOf = (id: unknown) => countOf(rdds.find((rdd) => rdd["RDD ID"] === id)?.["Number of Partitions"]);
    if (product && !another) this.cartesianPartitions = listOf(product["Parent IDs"]).slice(0, 2).map(partitionsOf);
    for (const scope of this.scopes) this.settledWeight += 32 + scope.length;
  }

  submit(info: Json): Attempt {
    const id = countOf(info["Stage Attempt ID"]) ?? 0;
    const taskCount = countOf(info["Number of Tasks"]);
    this.firstTaskCount ??= taskCount;
    if (this.scopes.length === 0 && info["RDD Info"]) this.describe(info);
    let attempt = this.attempts.get(id);
    if (!attempt) {
      this.last = attempt = { submitted: undefined, partitionAt: this.partitionsOfAttempt(taskCount) };
      this.attempts.set(id, attempt);
      this.settledWeight += WEIGHTS.attempt;
    }
    attempt.submitted ??= countOf(info["Submission Time"]);
    return attempt;
  }

  complete(info: Json): void {
    const reason = textOf(info["Failure Reason"]);
    const failure = reason === undefined ? undefined : failureKindOf(reason);
    this.submit(info).end = { time: countOf(info["Completion Time"]) ?? this.lastFinish, failure };
    if (failure || this.metrics.size > 0) return;
    for (const { id, amount } of amountsIn(info.Accumulables, "Value")) this.addMetric(id, false).total = amount;
    this.hasOnlyTotals = this.metrics.size > 0;
  }

  /** Once its query has ended. A stage that does not say how many tasks it has is then taken to have had these. */
  close(): void {
    if (this.firstTaskCount !== undefined || this.launches.size + this.taskFailures.size > 0) return;
    this.firstTaskCount = this.partitions.length;
    (this.last ?? this.submit({})).end ??= { time: this.lastFinish, failure: undefined };
  }

  startTask({ id, launched }: TaskAttempt): void {
    if (id !== undefined && launched !== undefined) this.launches.set(id, launched);
  }

  endTask(task: TaskEnd): void {
    const { id, index = this.partitions.length, stageAttempt, launched } = task.attempt;
    if (launched !== undefined) this.firstLaunch = Math.min(this.firstLaunch ?? launched, launched);
    if (task.finished !== undefined) this.lastFinish = Math.max(this.lastFinish ?? 0, task.finished);
    this.longestTask = Math.max(this.longestTask, task.seconds);
    if (!this.last) this.submit({});
    if (id !== undefined) this.launches.delete(id);
    this.writesShuffle = task.writesShuffle;
    this.readsShuffle ||= task.shuffleRows > 0;
    const attempt = this.attempts.get(stageAttempt);
    const partition = task.attempt.partition ?? (stageAttempt === 0 ? index : attempt?.partitionAt(index));
    if (partition === undefined || this.hasSucceeded[partition]) return;
    if (task.failure) this.taskFailures.set(partition, task.failure);
    if (!task.hasSucceeded) return;
    this.taskFailures.delete(partition);
    const turn = this.partitions.length;
    this.hasSucceeded[partition] = true;
    this.partitions.push(partition);
    for (const figure of TASK_FIGURES) this.figures.push(task[figure]);
    this.settledWeight += WEIGHTS.task;
    for (const { id, name, amount } of task.updates) {
      const metric = this.metrics.get(id) ?? this.addMetric(id, ROW_METRICS.has(name));
      metric.total += amount;
      metric.tasks++;
      if (!metric.shares) continue;
      metric.shares.push(turn);
      metric.shares.push(amount);
      this.settledWeight += WEIGHTS.share;
    }
    // If the stage's own end was dropped, it would seem to run until the log ends.
    if (this.last && this.partitions.length === this.firstTaskCount)
      this.last.end ??= { time: task.finished, failure: undefined };
  }

  get weight(): number {
    return this.settledWeight + WEIGHTS.task * (this.launches.size + this.taskFailures.size);
  }

  get status(): RunStatus {
    const end = this.last?.end;
    if (!end) return "unfinished";
    return end.failure ? "failed" : "succeeded";
  }

  /** Whether its metrics' totals are whole. Spark drops events when it is busy, so its success does not tell. */
  get isWhole(): boolean {
    if (this.hasOnlyTotals) return true;
    // An earlier job may have left a part of the shuffle, which this stage then skips.
    const needed = (this.writesShuffle ? this.rddPartitions : undefined) ?? this.firstTaskCount;
    return needed !== undefined && this.partitions.length >= needed;
  }

  /** Nothing in it tells which operators it ran. Spark writes no such stage, but a tool that strips a log may. */
  get isBare(): boolean {
    return this.metrics.size === 0 && this.rdd === undefined;
  }

  get taskCount(): number {
    return Math.max(this.firstTaskCount ?? 0, this.partitions.length);
  }

  /** Why it failed, or why its tasks are failing if it has not ended. */
  get failure(): FailureKind | undefined {
    if (this.status === "succeeded") return undefined;
    const own = this.last?.end?.failure;
    const ofTasks = [...this.taskFailures.values()];
    return own && own !== "other" ? own : (ofTasks.findLast((kind) => kind !== "other") ?? own);
  }

  get ended(): number | undefined {
    return this.last?.end?.time;
  }

  /** The attempts' own times, without what ran between them. */
  secondsUntil(now: number): number {
    let millis = 0;
    const assumed = this.attempts.size === 1 ? this.firstLaunch : undefined;
    // With no event of its own, nothing tells that it ran on after its last task.
    const until = this.firstTaskCount === undefined ? (this.lastFinish ?? now) : now;
    for (const { submitted = assumed, end } of this.attempts.values())
      if (submitted !== undefined) millis += Math.max(0, (end?.time ?? until) - submitted);
    return millis > 0 ? millis / 1000 : this.longestTask;
  }

  runningSecondsUntil(now: number): number | undefined {
    if (this.status === "succeeded" || this.launches.size === 0) return undefined;
    const first = [...this.launches.values()].reduce((earliest, launch) => Math.min(earliest, launch));
    return Math.max(0, (this.ended ?? now) - first) / 1000;
  }

  /** Reads its tasks' figures, in the order of their partitions. */
  tasks(): StageTasks {
    const order = Int32Array.from({ length: this.partitions.length }, (_, turn) => turn);
    order.sort((a, b) => this.partitions.at(a) - this.partitions.at(b));
    const places = new Int32Array(order.length);
    for (const [place, turn] of order.entries()) places[turn] = place;
    const zeros = (): number[] => new Array<number>(order.length).fill(0);
    return {
      count: order.length,
      figure: (name) => {
        const offset = TASK_FIGURES.indexOf(name);
        return zeros().map((_, place) => this.figures.at((order[place] as number) * TASK_FIGURES.length + offset));
      },
      updates: (ids) => {
        const amounts = zeros();
        for (const shares of ids.flatMap((id) => this.metrics.get(id)?.shares ?? []))
          for (let at = 0; at < shares.length; at += 2)
            (amounts[places[shares.at(at)] as number] as number) += shares.at(at + 1);
        return amounts;
      },
    };
  }

  private addMetric(id: number, hasShares: boolean): Metric {
    const metric = { total: 0, tasks: 0, shares: hasShares ? new Numbers() : undefined };
    this.metrics.set(id, metric);
    this.settledWeight += WEIGHTS.metric;
    return metric;
  }

  /**
   * A later attempt numbers the missing partitions from 0. Where it also runs some whose output was lost, nothing tells
   * which task is which, and the stage's totals stay unknown.
   */
  private partitionsOfAttempt(taskCount: number | undefined): Attempt["partitionAt"] {
    if (taskCount === this.firstTaskCount) return (index) => index;
    if (taskCount === undefined || taskCount + this.partitions.length !== this.firstTaskCount) return () => undefined;
    const done = Float64Array.from({ length: this.partitions.length }, (_, turn) => this.partitions.at(turn)).sort();
    this.settledWeight += 8 * done.length;
    return (index) => {
      let [low, high] = [0, done.length];
      while (low < high) {
        const middle = (low + high) >>> 1;
        // So many partitions are missing before this one.
        if ((done[middle] as number) - middle <= index) low = middle + 1;
        else high = middle;
      }
      return index + low;
    };
  }
}

export interface StageTasks {
  readonly count: number;
  figure(name: TaskFigure): number[];
  /** What each added to these row metrics together. */
  updates(ids: readonly number[]): number[];
}
