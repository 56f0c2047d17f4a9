import { MB } from "@joinlens/engine/base";
import { type Execution, type SparkRun, UnreadableRun } from "../../runs";
import { countOf, type Json, listOf, objectOf, parseObject, textOf } from "../json";
import { ApplicationLog, severalApplications } from "./application-log";
import { callSiteIn } from "./call-site";
import { type ExecutionLog, readPlanEvent } from "./execution-log";
import { executionsOf } from "./executions";
import { countsBatches } from "./fragments";
import { KeptExecutions, LIMITS } from "./kept-executions";
import { RunningJobs, type UnloggedStage } from "./running-jobs";
import { listedSettings } from "./settings";
import { StageLog } from "./stage-log";
import { readTaskEnd, taskAttemptIn } from "./task-end";

const EVENT_NAME = /^\{"Event": ?"([\w.$]+)"/;
const SQL_PACKAGE = "org.apache.spark.sql.execution.ui.";
const BYTES_BETWEEN_TRIMS = 16 * MB;
/** However short an event is, this much may be kept for it. */
const LEAST_EVENT_BYTES = 4096;
/** A job's stages follow it soon, so only the latest jobs' are remembered. */
const MAX_ANNOUNCED_STAGES = 200_000;

/** An error of the parser is slow, so a file of nothing else must end soon. */
const MAX_DAMAGED_LINES = 100_000;

/** Gives false for a damaged line. */
type LineReader = (line: Buffer) => boolean;

const parsed =
  (read: (event: Json, line: Buffer) => void, textIn = (line: Buffer): string => line.toString()): LineReader =>
  (line) => {
    const event = parseObject(textIn(line));
    if (event) read(event, line);
    return event !== undefined;
  };

/** A job's start describes each of its stages at length, as their own events do again. */
function withoutStageInfos(line: Buffer): string {
  const [infos, ids] = [line.indexOf('"Stage Infos":'), line.indexOf('"Stage IDs":')];
  // In Spark's order of the fields, nothing else lies between the two.
  const isInOrder = infos >= 0 && ids > infos && line.indexOf('"Properties":', ids) >= 0;
  return isInOrder ? line.toString("utf8", 0, infos) + line.toString("utf8", ids) : line.toString();
}

const executionIdIn = (event: Json): number | undefined =>
  countOf(objectOf(event.Properties)["spark.sql.execution.id"]);

/** Reduces the lines of one application's event log to a `SparkRun`. */
export class EventReader {
  private readonly application = new ApplicationLog();
  private readonly kept: KeptExecutions;
  /** The execution of each stage that a job has announced, for a stage that does not name its own. */
  private readonly announced = new Map<number, number | undefined>();
  /** When each execution that has not ended started. */
  private readonly running = new Map<number, number | undefined>();
  /** The highest ids so far, and those from before the latest start of an application. */
  private readonly highest = { execution: -1, stage: -1 };
  private taken = { ...this.highest };
  private readonly jobs = new RunningJobs();
  private hasEvent = false;
  private damagedLines = 0;
  private endsInDamage = false;
  private untrimmedBytes = 0;

  private readonly readers = new Map<string, LineReader>([
    ["SparkListenerTaskEnd", (line) => this.endTask(line)],
    ["SparkListenerTaskStart", parsed((event) => this.startTask(event))],
    ["SparkListenerStageSubmitted", parsed((event) => this.stageIn(event)?.submit(objectOf(event["Stage Info"])))],
    ["SparkListenerStageCompleted", parsed((event) => this.stageIn(event)?.complete(objectOf(event["Stage Info"])))],
    ["SparkListenerJobStart", parsed((event, line) => this.startJob(event, line), withoutStageInfos)],
    ["SparkListenerJobEnd", parsed((event) => this.jobs.end(event))],
    ["SparkListenerSQLExecutionStart", (line) => this.setPlan(line, "start")],
    ["SparkListenerSQLAdaptiveExecutionUpdate", (line) => this.setPlan(line, "lastUpdate")],
    ["SparkListenerDriverAccumUpdates", parsed((event) => this.executionIn(event)?.updateDriverTotals(event))],
    ["SparkListenerSQLExecutionEnd", parsed((event) => this.endExecution(event))],
    ["SparkListenerLogStart", parsed((event) => this.application.startLog(event))],
    ["DBCEventLoggingListenerMetadata", parsed((event) => this.application.startDatabricksFile(event))],
    ["SparkListenerEnvironmentUpdate", parsed((event) => this.application.setEnvironment(event))],
    ["SparkListenerApplicationStart", parsed((event) => this.startApplication(event))],
    ["SparkListenerApplicationEnd", parsed((event) => this.application.end(event))],
    ["SparkListenerExecutorAdded", parsed((event) => this.application.addExecutor(event))],
    ["SparkListenerExecutorRemoved", parsed((event) => this.application.removeExecutor(event))],
  ]);

  constructor(limits = LIMITS) {
    this.kept = new KeptExecutions(limits);
  }

  /** Keeps no part of `line`. */
  add(line: Buffer): void {
    const head = line.toString("latin1", 0, 120);
    if (line.length <= 120 && head.trim() === "") return;
    // Spark writes the name first, so an event that is not wanted is never parsed.
    const name =
      EVENT_NAME.exec(head)?.[1] ?? (/^\s*\{/.test(head) ? textOf(parseObject(line.toString())?.Event) : undefined);
    const read = name === undefined ? undefined : this.readers.get(name.replace(SQL_PACKAGE, ""));
    const isSound = name !== undefined && (read?.(line) ?? true);
    this.hasEvent ||= isSound && read !== undefined;
    this.endsInDamage = !isSound;
    if (!isSound && ++this.damagedLines > MAX_DAMAGED_LINES)
      throw new UnreadableRun(
        `It holds more than the limit of ${MAX_DAMAGED_LINES.toLocaleString("en-US")} damaged lines.`,
      );
    this.untrimmedBytes += Math.max(line.length, read ? LEAST_EVENT_BYTES : 0);
    if (this.untrimmedBytes > BYTES_BETWEEN_TRIMS) this.trim();
  }

  /** `notes` are those of reading the files. Call it once. */
  finish(notes: readonly string[]): SparkRun {
    if (!this.hasEvent) throw new UnreadableRun("It holds no event of Spark's.");
    const unlogged = this.application.hasEnded ? [] : this.jobs.unlogged(this.kept.stages);
    const running = unlogged.filter(({ id, info, properties }) => this.stage(id, undefined, properties)?.submit(info));
    this.trim();
    const { now, conf } = this.application;
    const logs = this.kept.takeAll();
    for (const { end, stages } of logs) if (end || this.application.hasEnded) for (const stage of stages) stage.close();
    const planned = new Set(logs.filter(({ start, lastUpdate }) => start ?? lastUpdate).map(({ id }) => id));
    const executions = executionsOf(logs, now, conf);
    return {
      ...this.application.summary(),
      executions,
      notes: [...notes, ...this.notes(executions, planned, running)],
    };
  }

  /** `planned` has the executions for which a plan was logged. */
  private notes(
    executions: readonly Execution[],
    planned: ReadonlySet<number | undefined>,
    unlogged: readonly UnloggedStage[],
  ): string[] {
    const lostPlans = executions.filter(({ id, plan }) => !plan && planned.has(id)).length;
    const counted = (count: number, one: string, many: string): string =>
      `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
    const { hasStarted, hasEnded, platform } = this.application;
    const isCut = this.endsInDamage && !hasEnded;
    const damaged = this.damagedLines - Number(isCut);
    // Spark flushes its codecs between events, so most cuts leave only whole lines. Databricks logs no end at all.
    const isAtRest = platform === "databricks" && !isCut && executions.every(({ status }) => status !== "unfinished");
    const isOpen = !hasEnded && !isAtRest;
    const { dropped } = this.kept;
    return [
      !hasStarted && "The start of the log is missing, and with it the settings and what ran first.",
      isOpen && "The log ends before its application does: it is cut off, or still being written.",
      unlogged.length > 0 &&
        `Spark had begun ${unlogged.length === 1 ? "stage" : "stages"} ${unlogged.map(({ id }) => id).join(", ")}, but not yet written out any task. It does so when a stage ends or is cancelled.`,
      damaged > 0 && `${counted(damaged, "damaged line was", "damaged lines were")} skipped.`,
      lostPlans > 0 && `${counted(lostPlans, "plan is", "plans are")} damaged or too large, and so not read.`,
      dropped > 0 &&
        `The log is too long to hold whole. Its failed and slowest queries are kept, and ${counted(dropped, "other is", "others are")} left out.`,
      executions.some(({ plan }) => plan?.operators.some(countsBatches)) &&
        "The RAPIDS accelerator shuffles batches, so the rows of a task that reads its shuffle are too few.",
    ].filter((note) => note !== false);
  }

  private trim(): void {
    this.untrimmedBytes = 0;
    this.kept.trim(this.application.now);
  }

  private startApplication(event: Json): void {
    const { hasStarted } = this.application;
    const isAnother = this.application.start(event);
    if (hasStarted ? isAnother && this.kept.isEmpty : !this.kept.isEmpty) throw severalApplications();
    if (isAnother) this.taken = { ...this.highest };
  }

  /** Another application counts from 0 again, which would mix its figures with the first one's. */
  private claim(kind: "execution" | "stage", id: number): void {
    if (id <= this.taken[kind]) throw severalApplications();
    this.highest[kind] = Math.max(this.highest[kind], id);
  }

  private endExecution(event: Json): void {
    this.running.delete(countOf(event.executionId) ?? -1);
    this.executionIn(event)?.finish(event);
  }

  private executionIn(event: Json) {
    const id = countOf(event.executionId);
    this.application.see(event.time);
    return id === undefined ? undefined : this.kept.execution(id);
  }

  private setPlan(line: Buffer, which: "start" | "lastUpdate"): boolean {
    const event = readPlanEvent(line);
    if (!event) return false;
    this.application.see(event.time);
    this.claim("execution", event.executionId);
    if (which === "start") this.running.set(event.executionId, event.time);
    const execution = this.kept.execution(event.executionId);
    if (execution) execution[which] = event;
    return true;
  }

  private startJob(event: Json, line: Buffer): void {
    this.jobs.start(event, line);
    if (this.announced.size > MAX_ANNOUNCED_STAGES) this.announced.clear();
    const execution = "Properties" in event ? executionIdIn(event) : this.soleExecution(event["Submission Time"]);
    const ids = event["Stage IDs"] ?? listOf(event["Stage Infos"]).map((info) => objectOf(info)["Stage ID"]);
    for (const id of listOf(ids).slice(0, MAX_ANNOUNCED_STAGES).map(countOf))
      if (id !== undefined) this.announced.set(id, execution);
  }

  /** The one execution that is running, unless what began at this time is older. */
  private soleExecution(began: unknown): number | undefined {
    const [[id, started = 0] = []] = this.running;
    return this.running.size === 1 && (countOf(began) ?? started) >= started ? id : undefined;
  }

  /** The execution of a stage that does not name its own. It may be one of those that were left out. */
  private ownerOf(stage: number, began: unknown): ExecutionLog | undefined {
    if (this.announced.has(stage)) return this.kept.execution(this.announced.get(stage));
    return this.kept.dropped > 0 ? undefined : this.kept.execution(this.soleExecution(began));
  }

  /** Any event of a stage may be its first, as Spark drops events when it is busy. */
  private stage(id: number, began: unknown, properties?: Json): StageLog | undefined {
    this.claim("stage", id);
    const known = this.kept.stages.get(id);
    if (known) return known;
    const named = countOf(properties?.["spark.sql.execution.id"]) ?? this.announced.get(id);
    const execution = properties ? this.kept.execution(named) : this.ownerOf(id, began);
    if (!execution) return undefined;
    if (properties)
      execution.firstStage ??= {
        conf: listedSettings(properties),
        call: callSiteIn(textOf(properties["callSite.short"])),
      };
    const stage = new StageLog(id);
    this.kept.addStage(stage, execution);
    return stage;
  }

  private stageIn(event: Json): StageLog | undefined {
    const info = objectOf(event["Stage Info"]);
    const id = countOf(info["Stage ID"]);
    this.application.see(info["Submission Time"]);
    this.application.see(info["Completion Time"]);
    const properties = event.Properties ? objectOf(event.Properties) : undefined;
    return id === undefined ? undefined : this.stage(id, info["Submission Time"], properties);
  }

  private startTask(event: Json): void {
    const attempt = taskAttemptIn(event);
    if (!attempt) return;
    this.application.see(attempt.launched);
    this.stage(attempt.stage, attempt.launched)?.startTask(attempt);
  }

  private endTask(line: Buffer): boolean {
    const task = readTaskEnd(line);
    if (!task) return false;
    this.application.see(task.finished);
    this.stage(task.attempt.stage, task.attempt.launched)?.endTask(task);
    return true;
  }
}
