import { MB } from "@joinlens/engine/base";
import { UnreadableRun } from "../../runs";
import { ExecutionLog, type Size } from "./execution-log";
import type { StageLog } from "./stage-log";

/** The weight is that of some million tasks of a usual job. The plans' limits also bound the time that reading them takes. */
export const LIMITS: Size = { executions: 5000, planBytes: 40 * MB, operators: 100_000, weight: 192 * MB };

/** Each leaves its id behind. */
const MAX_DROPPED = 200_000;

const MEASURES = Object.keys(LIMITS) as (keyof Size)[];

/** The executions and stages of a log. Past a limit, as on a shared cluster, those that failed or were slowest stay. */
export class KeptExecutions {
  /** How many have been left out. */
  dropped = 0;
  /** In the order of their first events. */
  private readonly logs = new Set<ExecutionLog>();
  /** One that was left out has no log. */
  private readonly byId = new Map<number, ExecutionLog | undefined>();
  readonly stages = new Map<number, StageLog>();

  constructor(private readonly limits: Size) {}

  get isEmpty(): boolean {
    return this.logs.size === 0;
  }

  execution(id: number | undefined): ExecutionLog | undefined {
    if (id !== undefined && this.byId.has(id)) return this.byId.get(id);
    const log = new ExecutionLog(id);
    this.logs.add(log);
    if (id !== undefined) this.byId.set(id, log);
    return log;
  }

  addStage(stage: StageLog, execution: ExecutionLog): void {
    execution.stages.push(stage);
    this.stages.set(stage.id, stage);
  }

  trim(now: number): void {
    const ranked = [...this.logs]
      .map((log) => ({ log, hasFailed: log.hasFailed, seconds: secondsOf(log, now) }))
      .sort((a, b) => Number(b.hasFailed) - Number(a.hasFailed) || b.seconds - a.seconds);
    const left = { ...this.limits };
    for (const { log } of ranked) {
      const { size } = log;
      if (size.weight > this.limits.weight)
        throw new UnreadableRun("One of its queries has more tasks than JoinLens can hold: about a million.");
      if (MEASURES.some((measure) => size[measure] > left[measure])) this.drop(log);
      else for (const measure of MEASURES) left[measure] -= size[measure];
    }
  }

  /** Keeps nothing, so that the caller can free each in turn. */
  takeAll(): ExecutionLog[] {
    const logs = [...this.logs];
    for (const held of [this.logs, this.byId, this.stages]) held.clear();
    return logs;
  }

  private drop(log: ExecutionLog): void {
    if (++this.dropped > MAX_DROPPED)
      throw new UnreadableRun(`It holds more than the limit of ${MAX_DROPPED.toLocaleString("en-US")} queries.`);
    this.logs.delete(log);
    if (log.id !== undefined) this.byId.set(log.id, undefined);
    for (const { id } of log.stages) this.stages.delete(id);
  }
}

/** One that is still running may yet turn out the slowest. */
function secondsOf(log: ExecutionLog, now: number): number {
  const isRunning = log.id === undefined ? log.stages.some(({ status }) => status === "unfinished") : !log.end;
  if (isRunning) return Number.MAX_VALUE;
  return log.secondsUntil(now) ?? log.stages.reduce((sum, stage) => sum + stage.secondsUntil(now), 0);
}
