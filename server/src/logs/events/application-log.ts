import { type SparkRun, UnreadableRun } from "../../runs";
import { countOf, type Json, objectOf, textOf } from "../json";
import { listedSettings } from "./settings";

/** The last millisecond of the year 9999. */
const LATEST_TIME = 253_402_300_799_999;

const PLATFORM_SETTINGS = [
  ["databricks", "spark.databricks.clusterUsageTags."],
  ["dataproc", "spark.dataproc."],
  ["emr", "spark.emr."],
  ["emr", "spark.emr-serverless."],
] as const;

const MAX_EXECUTORS = 100_000;

/** Executors have numbers, but for the driver. */
const executorIn = (event: Json): number | undefined => countOf(event["Executor ID"]);

/** What a log says of the application as a whole. */
export class ApplicationLog {
  /** The time of the latest event. */
  now = 0;
  conf: ReadonlyMap<string, string> = new Map();
  hasEnded = false;
  platform: SparkRun["platform"];

  private spark: string | undefined;
  private identity: string | undefined;
  private context: unknown;
  private first: number | undefined;

  private readonly executorCores = new Map<number | undefined, number>();
  private cores = 0;
  private mostCores = 0;

  get hasStarted(): boolean {
    return this.identity !== undefined;
  }

  see(value: unknown): void {
    const time = countOf(value);
    if (!time || time > LATEST_TIME) return;
    this.first = Math.min(this.first ?? time, time);
    this.now = Math.max(this.now, time);
  }

  startLog(event: Json): void {
    const version = textOf(event["Spark Version"]) ?? "";
    this.spark ??= /^\d\d?\.\d\d?(\.\d\d?)?/.exec(version)?.[0];
    if (version.includes("-amzn-")) this.platform = "emr";
  }

  /** Databricks starts each of a cluster's files with this, and gives the cluster a new context when it restarts. */
  startDatabricksFile(event: Json): void {
    const context = event["SparkContext Id"];
    this.context ??= context;
    if (context !== this.context) throw severalApplications();
    this.platform = "databricks";
    this.startLog(event);
  }

  /** Gives whether this is another start than the first, as an attempt's. The same may come twice, as may a file. */
  start(event: Json): boolean {
    const identity = JSON.stringify([textOf(event["App ID"]), countOf(event.Timestamp)]);
    const isAnother = identity !== (this.identity ?? identity);
    this.identity = identity;
    this.see(event.Timestamp);
    return isAnother;
  }

  end(event: Json): void {
    this.hasEnded = true;
    this.see(event.Timestamp);
  }

  /** Spark logs its environment again when a file or a jar is added. */
  setEnvironment(event: Json): void {
    const properties = objectOf(event["Spark Properties"]);
    const keys = Object.keys(properties);
    if (this.conf.size === 0) this.conf = listedSettings(properties);
    this.platform ??= PLATFORM_SETTINGS.find(([, prefix]) => keys.some((key) => key.startsWith(prefix)))?.[0];
  }

  addExecutor(event: Json): void {
    this.removeExecutor(event);
    if (this.executorCores.size >= MAX_EXECUTORS) return;
    const cores = countOf(objectOf(event["Executor Info"])["Total Cores"]) ?? 0;
    this.executorCores.set(executorIn(event), cores);
    this.cores += cores;
    this.mostCores = Math.max(this.mostCores, this.cores);
  }

  removeExecutor(event: Json): void {
    this.see(event.Timestamp);
    this.cores -= this.executorCores.get(executorIn(event)) ?? 0;
    this.executorCores.delete(executorIn(event));
  }

  summary(): Omit<SparkRun, "executions" | "notes"> {
    const { spark, platform, first, hasEnded, conf } = this;
    return {
      source: "event-log",
      spark,
      platform,
      date: first === undefined ? undefined : new Date(first).toISOString().slice(0, 10),
      startedAt: first,
      seconds: first === undefined ? undefined : (this.now - first) / 1000,
      hasEnded,
      conf,
      cores: Math.floor(this.mostCores / Number(conf.get("spark.task.cpus") ?? 1)) || undefined,
    };
  }
}

export const severalApplications = (): UnreadableRun =>
  new UnreadableRun("It holds the events of more than one Spark application. Give the log of one.");
