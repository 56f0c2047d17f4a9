import { UnreadableRun } from "../../runs";
import { ExecutionLog } from "./execution-log";
import type { StageLog } from "./stage-log";

const MEGABYTE = 2 ** 20;

export interface Limits {
  readonly executions: number;
  /** Of the first and last plans, as JSON. It also bounds the time that reading them takes. */
  readonly planBytes: number;
  /** The memory of the tasks' figures: some 600,000 tasks of a usual job. */
  readonly weight: number;
}

export const LIMITS: Limits = { executions: 5000, planBytes: 64 * MEGABYTE, weight: 128 * MEGABYTE };

/** The executions and stages of a log. Past a limit, as on a shared cluster, those that failed or were slowest stay. */
export class KeptExecutions {
  /** How many have been left out. */
  dropped = 0;
  /** In the order of their first events. */
  private readonly logs = new Set<ExecutionLog>();
  /** One that was left out has no log. */
  private readonly byId = new Map<number, ExecutionLog | undefined>();
  private readonly stages = new Map<number, StageLog>();

  constructor(private readonly limits: Limits) {}

  execution(id: number | undefined): ExecutionLog | undefined {
    if (id !== undefined && this.byId.has(id)) return this.byId.get(id);
    const log = new ExecutionLog(id);
    this.logs.add(log);
    if (id !== undefined) this.byId.set(id, log);
    return log;
  }

  stage(id: number): StageLog | undefined {
    return this.stages.get(id);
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
      const { planBytes, weight } = log;
      if (weight > this.limits.weight)
        throw new UnreadableRun("One of its queries has more tasks than JoinLens can hold: about half a million.");
      if (left.executions < 1 || planBytes > left.planBytes || weight > left.weight) {
        this.drop(log);
        continue;
      }
      left.executions--;
      left.planBytes -= planBytes;
      left.weight -= weight;
    }
  }

  /** Hands each over once, so that its memory is freed while the next is read. */
  *drain(): Generator<ExecutionLog> {
    this.byId.clear();
    this.stages.clear();
    for (const log of this.logs) {
      this.logs.delete(log);
      yield log;
    }
  }

  private drop(log: ExecutionLog): void {
    this.dropped++;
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
