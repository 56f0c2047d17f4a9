import { MB } from "@joinlens/engine/base";
import { type Execution, type SparkRun, UnreadableRun } from "../../runs";
import { ApplicationLog } from "./application-log";
import { callSiteIn } from "./call-site";
import { readPlanEvent } from "./execution-log";
import { executionsOf } from "./executions";
import { countsBatches } from "./fragments";
import { countOf, type Json, listOf, objectOf, parseObject, textOf } from "./json";
import { KeptExecutions, LIMITS } from "./kept-executions";
import { listedSettings } from "./settings";
import { StageLog } from "./stage-log";
import { readTaskEnd, taskAttemptIn } from "./task-end";

const EVENT_NAME = /^\{"Event":"([\w.$]+)"/;
const SQL = "org.apache.spark.sql.execution.ui.SparkListener";
const STAGE_IDS = '],"Stage IDs":[';
const BYTES_BETWEEN_TRIMS = 16 * MB;

/** Gives false for a damaged line. */
type LineReader = (line: Buffer) => boolean;

const parsed =
  (read: (event: Json) => void, textIn = (line: Buffer): string => line.toString()): LineReader =>
  (line) => {
    const event = parseObject(textIn(line));
    if (event) read(event);
    return event !== undefined;
  };

/** A job's start describes each of its stages at length, as their own events do again. */
function withoutStageInfos(line: Buffer): string {
  const [infos, ids] = [line.indexOf(',"Stage Infos":['), line.indexOf(STAGE_IDS)];
  return infos >= 0 && ids > infos ? line.toString("utf8", 0, infos) + line.toString("utf8", ids + 1) : line.toString();
}

const executionIdIn = (event: Json): number | undefined =>
  countOf(objectOf(event.Properties)["spark.sql.execution.id"]);

/** Reduces the lines of one application's event log to a `SparkRun`. */
export class EventReader {
  private readonly application = new ApplicationLog();
  private readonly kept: KeptExecutions;
  /** The jobs that have not ended. */
  private readonly jobs = new Map<unknown, { readonly execution: number | undefined; readonly stages: Set<unknown> }>();
  private hasEvent = false;
  private damagedLines = 0;
  private endsInDamage = false;
  private untrimmedBytes = 0;

  private readonly readers = new Map<string, LineReader>([
    ["SparkListenerTaskEnd", (line) => this.endTask(line)],
    ["SparkListenerTaskStart", parsed((event) => this.startTask(event))],
    ["SparkListenerStageSubmitted", parsed((event) => this.stageIn(event)?.submit(objectOf(event["Stage Info"])))],
    ["SparkListenerStageCompleted", parsed((event) => this.stageIn(event)?.complete(objectOf(event["Stage Info"])))],
    ["SparkListenerJobStart", parsed((event) => this.startJob(event), withoutStageInfos)],
    ["SparkListenerJobEnd", parsed((event) => this.jobs.delete(event["Job ID"]))],
    [`${SQL}SQLExecutionStart`, (line) => this.setPlan(line, "start")],
    [`${SQL}SQLAdaptiveExecutionUpdate`, (line) => this.setPlan(line, "lastUpdate")],
    [`${SQL}DriverAccumUpdates`, parsed((event) => this.executionIn(event)?.updateDriverTotals(event))],
    [`${SQL}SQLExecutionEnd`, parsed((event) => this.executionIn(event)?.finish(event))],
    ["SparkListenerLogStart", parsed((event) => this.application.startLog(event))],
    ["DBCEventLoggingListenerMetadata", parsed((event) => this.application.startDatabricksFile(event))],
    ["SparkListenerEnvironmentUpdate", parsed((event) => this.application.setEnvironment(event))],
    ["SparkListenerApplicationStart", parsed((event) => this.application.start(event, !this.kept.isEmpty))],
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
    const read = name === undefined ? undefined : this.readers.get(name);
    const isSound = name !== undefined && (read?.(line) ?? true);
    this.hasEvent ||= isSound && read !== undefined;
    this.endsInDamage = !isSound;
    if (!isSound) this.damagedLines++;
    this.untrimmedBytes += line.length;
    if (this.untrimmedBytes > BYTES_BETWEEN_TRIMS) this.trim();
  }

  /** `notes` are those of reading the files. Call it once. */
  finish(notes: readonly string[]): SparkRun {
    if (!this.hasEvent) throw new UnreadableRun("It holds no event of Spark's.");
    this.trim();
    const { now, conf } = this.application;
    const logs = this.kept.takeAll();
    const planned = new Set(logs.filter(({ start, lastUpdate }) => start ?? lastUpdate).map(({ id }) => id));
    const executions = executionsOf(logs, now, conf);
    return { ...this.application.summary(), executions, notes: [...notes, ...this.notes(executions, planned)] };
  }

  /** `planned` has the executions for which a plan was logged. */
  private notes(executions: readonly Execution[], planned: ReadonlySet<number | undefined>): string[] {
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

  private executionIn(event: Json) {
    const id = countOf(event.executionId);
    this.application.see(event.time);
    return id === undefined ? undefined : this.kept.execution(id);
  }

  private setPlan(line: Buffer, which: "start" | "lastUpdate"): boolean {
    const event = readPlanEvent(line);
    if (!event) return false;
    this.application.see(event.time);
    const execution = this.kept.execution(event.executionId);
    if (execution) execution[which] = event;
    return true;
  }

  private startJob(event: Json): void {
    this.jobs.set(event["Job ID"], { execution: executionIdIn(event), stages: new Set(listOf(event["Stage IDs"])) });
  }

  private stageIn(event: Json): StageLog | undefined {
    const info = objectOf(event["Stage Info"]);
    const id = countOf(info["Stage ID"]);
    this.application.see(info["Completion Time"] ?? info["Submission Time"]);
    if (id === undefined) return undefined;
    const known = this.kept.stage(id);
    if (known) return known;
    const job = "Properties" in event ? undefined : [...this.jobs.values()].find(({ stages }) => stages.has(id));
    // A stage that began before the log did, and that no job names, could be any query's.
    if (!job && event.Event === "SparkListenerStageCompleted") return undefined;
    const execution = this.kept.execution(executionIdIn(event) ?? job?.execution);
    if (!execution) return undefined;
    const properties = objectOf(event.Properties);
    execution.firstStage ??= {
      conf: listedSettings(properties),
      call: callSiteIn(textOf(properties["callSite.short"])),
    };
    const stage = new StageLog(id, info);
    this.kept.addStage(stage, execution);
    return stage;
  }

  private startTask(event: Json): void {
    const attempt = taskAttemptIn(event);
    if (!attempt) return;
    this.application.see(attempt.launched);
    this.kept.stage(attempt.stage)?.startTask(attempt);
  }

  private endTask(line: Buffer): boolean {
    const task = readTaskEnd(line);
    if (!task) return false;
    this.application.see(task.finished);
    this.kept.stage(task.attempt.stage)?.endTask(task);
    return true;
  }
}
