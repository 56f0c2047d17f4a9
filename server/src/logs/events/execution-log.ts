import { lazy, MB } from "@joinlens/engine/base";
import type { CallSite, FailureKind } from "../../runs";
import { countOf, type Json, listOf, parseObject, textOf } from "../json";
import { failureKindOf } from "./failure-kinds";
import type { StageLog } from "./stage-log";

/** As Spark writes them, and with the spaces that Python's `json` adds. */
const [COMPACT, SPACED] = ["", " "].map((space) => ({
  text: `,${space}"physicalPlanDescription":${space}"`,
  tree: `",${space}"sparkPlanInfo":${space}{`,
  time: `},${space}"time":`,
})) as [Marks, Marks];
type Marks = Readonly<Record<"text" | "tree" | "time", string>>;
const HEAD = /^\{"Event": ?"([\w.]+)", ?"executionId": ?(\d{1,15}),/;
/** Parsing a plan takes some ten times its size in memory. */
const LARGEST_PLAN = 16 * MB;
const DRIVER_UPDATE_WEIGHT = 50;

/** An event with a plan. Most plans are replaced by a later one, so it is parsed only if it is still kept at the end. */
export interface PlanEvent {
  readonly executionId: number;
  readonly time: number | undefined;
  /** The event's JSON, without the plan's text. It is empty for a plan that is too large. */
  readonly bytes: Buffer;
  operatorCount(): number;
}

const NODE = Buffer.from('"nodeName"');

function planEvent(executionId: number, time: number | undefined, bytes: Buffer): PlanEvent {
  const operatorCount = lazy(() => {
    let count = 0;
    for (let at = bytes.indexOf(NODE); at >= 0; at = bytes.indexOf(NODE, at + NODE.length)) count++;
    return count;
  });
  return { executionId, time, bytes, operatorCount };
}

/** Gives nothing for a line that is plainly damaged. One that ends as Spark's do is taken on trust until it is parsed. */
export function readPlanEvent(line: Buffer): PlanEvent | undefined {
  const marks = line.toString("latin1", 0, 10) === '{"Event": ' ? SPACED : COMPACT;
  const text = line.indexOf(marks.text);
  const tree = text < 0 ? -1 : line.indexOf(marks.tree, text);
  const bytes = Buffer.concat(tree < 0 ? [line] : [line.subarray(0, text), line.subarray(tree + 1)]);
  const [, name = "", id] = HEAD.exec(bytes.toString("latin1", 0, 200)) ?? [];
  const end = bytes.toString("latin1", bytes.length - 3);
  const at = bytes.lastIndexOf(marks.time);
  const time = at < 0 ? undefined : countOf(/\d+/.exec(bytes.toString("latin1", at, at + 30))?.[0]);
  const isTooLarge = bytes.length > LARGEST_PLAN;
  if (id !== undefined && (time === undefined ? name.endsWith("Update") && end === "]}}" : end.endsWith("}")))
    return planEvent(Number(id), time, isTooLarge ? Buffer.alloc(0) : bytes);
  if (isTooLarge) return undefined;
  const event = parseObject(bytes.toString());
  const executionId = countOf(event?.executionId);
  return executionId === undefined ? undefined : planEvent(executionId, countOf(event?.time), bytes);
}

/** What it costs to keep executions. */
export interface Size {
  readonly executions: number;
  /** Of the first and last plans, as JSON. */
  readonly planBytes: number;
  readonly operators: number;
  /** Roughly the memory of the tasks' figures. */
  readonly weight: number;
}

/** What is kept of one SQL execution while its events arrive, or of one stage outside any. */
export class ExecutionLog {
  readonly stages: StageLog[] = [];
  /** The driver posts a metric's whole value, so the last counts. */
  readonly driverTotals = new Map<number, number>();
  start: PlanEvent | undefined;
  lastUpdate: PlanEvent | undefined;
  /** Its properties stand in for `modifiedConfigs`, which came with Spark 3.3, and for a description that the user set. */
  firstStage: { readonly conf: ReadonlyMap<string, string>; readonly call: CallSite | undefined } | undefined;
  /** Spark logs whether it failed since 3.4. */
  end: { readonly time: number | undefined; readonly error: FailureKind | "none" | undefined } | undefined;

  constructor(readonly id: number | undefined) {}

  updateDriverTotals(event: Json): void {
    for (const pair of listOf(event.accumUpdates)) {
      const [id, value] = listOf(pair).map(countOf);
      if (id !== undefined && value !== undefined) this.driverTotals.set(id, value);
    }
  }

  finish(event: Json): void {
    const message = textOf(event.errorMessage);
    const error = message ? failureKindOf(message) : undefined;
    this.end = { time: countOf(event.time), error: message === "" ? "none" : error };
  }

  get size(): Size {
    const plans = [this.start, this.lastUpdate].filter((plan) => plan !== undefined);
    return {
      executions: 1,
      planBytes: plans.reduce((sum, { bytes }) => sum + bytes.length, 0),
      operators: plans.reduce((sum, plan) => sum + plan.operatorCount(), 0),
      weight: this.stages.reduce((sum, { weight }) => sum + weight, this.driverTotals.size * DRIVER_UPDATE_WEIGHT),
    };
  }

  get hasFailed(): boolean {
    const error = this.end?.error;
    if (error) return error !== "none";
    // AQE cancels stages that it no longer needs, and Spark tries a stage again after a failed fetch.
    const isExcused = (kind: FailureKind | undefined): boolean =>
      kind === "cancelled" || (kind === "fetch-failed" && !this.end);
    return this.stages.some(({ status, failure }) => status === "failed" && !isExcused(failure));
  }

  secondsUntil(now: number): number | undefined {
    const started = this.start?.time;
    return started === undefined ? undefined : Math.max(0, (this.end?.time ?? now) - started) / 1000;
  }
}
