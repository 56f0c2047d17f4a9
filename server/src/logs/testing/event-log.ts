// Builds small event logs in the form that Spark writes, for tests.
import type { SparkRun } from "../../runs";
import { EventReader } from "../events/event-reader";

/** A node of `sparkPlanInfo`. */
export interface PlanNode {
  nodeName: string;
  simpleString: string;
  children: PlanNode[];
  metadata: Record<string, string>;
  metrics: { name: string; accumulatorId: number; metricType: string }[];
}

export const ROWS = "number of output rows";

let accumulators = 0;

/** Any operator, from its text as Spark prints it. */
export function node(text: string, children: PlanNode[] = [], metrics: string[] = []): PlanNode {
  return {
    nodeName: /^WholeStageCodegen \(\d+\)|^\w+(\(skew=true\))?/.exec(text)?.[0] ?? text,
    simpleString: text,
    children,
    metadata: {},
    metrics: metrics.map((name) => ({ name, accumulatorId: ++accumulators, metricType: "sum" })),
  };
}

/** `scan("shop.events", "id#1L,name#2")`. A column that ends in `L` is a `bigint`, and any other a `string`. */
export function scan(table: string, columns: string): PlanNode {
  const fields = columns
    .split(",")
    .map((column) => `${column.split("#")[0]}:${column.endsWith("L") ? "bigint" : "string"}`);
  const metadata = {
    Batched: "true",
    DataFilters: "[]",
    Format: "Parquet",
    Location: `InMemoryFileIndex(1 paths)[file:/warehouse/${table}]`,
    PartitionFilters: "[]",
    PushedFilters: "[]",
    ReadSchema: `struct<${fields}>`,
  };
  const name = `parquet spark_catalog.${table}`;
  const details = Object.entries(metadata).map(([key, value]) => `${key}: ${value}`);
  const metrics = [ROWS, "number of files read", "size of files read"];
  return {
    ...node(`FileScan ${name}[${columns}] ${details.join(", ")}`, [], metrics),
    nodeName: `Scan ${name}`,
    metadata,
  };
}

export const exchange = (keys: string, child: PlanNode, partitions = 200): PlanNode =>
  node(
    `Exchange hashpartitioning(${keys}, ${partitions}), ENSURE_REQUIREMENTS, [plan_id=1]`,
    [child],
    ["shuffle records written", "shuffle bytes written", "data size", "records read"],
  );

export const broadcast = (child: PlanNode): PlanNode =>
  node(
    "BroadcastExchange HashedRelationBroadcastMode(List(input[0, bigint, false]),false), [plan_id=2]",
    [child],
    [ROWS, "data size"],
  );

/** `join("SortMergeJoin [a#1L], [b#2L], Inner", left, right)` */
export const join = (text: string, left: PlanNode, right: PlanNode): PlanNode => node(text, [left, right], [ROWS]);

/** An operator, one of its metrics, and an amount. */
export type Update = readonly [PlanNode, string, number];

function accumulatorOf([{ metrics, nodeName }, name]: Update): number {
  const metric = metrics.find((candidate) => candidate.name === name);
  if (!metric) throw new Error(`${nodeName} has no metric "${name}".`);
  return metric.accumulatorId;
}

export interface Task {
  /** Its task metrics follow from these: the rows of scans, and the records read from exchanges. */
  updates?: Update[];
  /** By default its place in the list. `null` leaves it out, as Spark did before 3.3. */
  partition?: number | null;
  seconds?: number;
  bytes?: number;
  spillBytes?: number;
  /** In place of the rows of its scans. */
  inputRecords?: number;
  /** A `Task End Reason` other than success, or `running` for a task with no end. */
  end?: Record<string, string> | "running";
}

export interface Stage {
  id: number;
  execution?: number;
  attempt?: number;
  tasks: Task[];
  taskCount?: number;
  /** Its last RDD. */
  rdd?: number;
  rddPartitions?: number;
  /** The last RDDs of the stages whose shuffles it reads. */
  parents?: number[];
  /** The names of its RDDs' operators, starting with the last. */
  scopes?: string[];
  failure?: string;
  isRunning?: boolean;
}

const SQL = "org.apache.spark.sql.execution.ui.SparkListener";

/** Each method appends events. Time passes only while a stage runs, or by `wait`. */
export class EventLog {
  readonly lines: string[] = [];
  private time = Date.UTC(2026, 5, 1, 12);
  private taskIds = 0;

  constructor({ version = "3.5.3", conf = {} as Record<string, string>, cores = 4 } = {}) {
    this.event("SparkListenerLogStart", { "Spark Version": version });
    this.event("SparkListenerEnvironmentUpdate", { "Spark Properties": conf });
    this.event("SparkListenerApplicationStart", { "App ID": "app-1", Timestamp: this.time });
    this.event("SparkListenerExecutorAdded", { "Executor ID": "1", "Executor Info": { "Total Cores": cores } });
  }

  event(name: string, fields: object): this {
    this.lines.push(JSON.stringify({ Event: name, ...fields }));
    return this;
  }

  wait(seconds: number): this {
    this.time += seconds * 1000;
    return this;
  }

  start(executionId: number, plan: PlanNode, { description = "", root = executionId, conf = {} } = {}): this {
    const head = { executionId, rootExecutionId: root, description, details: "", physicalPlanDescription: "" };
    return this.event(`${SQL}SQLExecutionStart`, {
      ...head,
      sparkPlanInfo: plan,
      time: this.time,
      modifiedConfigs: conf,
    });
  }

  replan(executionId: number, plan: PlanNode): this {
    return this.event(`${SQL}SQLAdaptiveExecutionUpdate`, {
      executionId,
      physicalPlanDescription: "",
      sparkPlanInfo: plan,
    });
  }

  driverUpdates(executionId: number, ...updates: Update[]): this {
    const accumUpdates = updates.map((update) => [accumulatorOf(update), update[2]]);
    return this.event(`${SQL}DriverAccumUpdates`, { executionId, accumUpdates });
  }

  /** Its tasks all start together. */
  stage({
    id,
    execution,
    attempt = 0,
    tasks,
    taskCount = tasks.length,
    rdd = id,
    scopes = [""],
    ...rest
  }: Stage): this {
    const ids = { "Stage ID": id, "Stage Attempt ID": attempt };
    const rdds = scopes.map((name, at) => ({
      "RDD ID": rdd + 1000 * at,
      "Parent IDs": at === 0 ? rest.parents : [],
      "Number of Partitions": rest.rddPartitions,
      Scope: JSON.stringify({ id: `${at}`, name }),
    }));
    const launched = this.time;
    const info = { ...ids, "Number of Tasks": taskCount, "RDD Info": rdds, "Submission Time": launched };
    const Properties = { "spark.sql.execution.id": execution?.toString() };
    this.event("SparkListenerStageSubmitted", { "Stage Info": info, Properties });
    tasks.forEach((task, index) => {
      const partition = task.partition === null ? undefined : (task.partition ?? index);
      const started = { "Task ID": this.taskIds++, Index: index, "Partition ID": partition, "Launch Time": launched };
      this.event("SparkListenerTaskStart", { ...ids, "Task Info": started });
      if (task.end === "running") return;
      const finished = launched + (task.seconds ?? 1) * 1000;
      this.time = Math.max(this.time, finished);
      this.event("SparkListenerTaskEnd", { ...ids, ...taskEnd(task, { ...started, "Finish Time": finished }) });
    });
    if (rest.isRunning) return this;
    const ended = { ...info, "Completion Time": this.time, "Failure Reason": rest.failure };
    return this.event("SparkListenerStageCompleted", { "Stage Info": ended });
  }

  end(executionId: number, errorMessage = ""): this {
    return this.event(`${SQL}SQLExecutionEnd`, { executionId, time: this.time, errorMessage });
  }

  stop(): this {
    return this.event("SparkListenerApplicationEnd", { Timestamp: this.time });
  }

  text(): string {
    return `${this.lines.join("\n")}\n`;
  }

  read(): SparkRun {
    return readLines(this.lines);
  }
}

export function readLines(lines: readonly string[], reader = new EventReader()): SparkRun {
  for (const line of lines) reader.add(Buffer.from(line));
  return reader.finish([]);
}

function taskEnd({ updates = [], seconds = 1, bytes = 0, spillBytes = 0, inputRecords, end }: Task, info: object) {
  const sumOf = (counts: (update: Update) => boolean): number =>
    updates.filter(counts).reduce((sum, [, , amount]) => sum + amount, 0);
  const Accumulables = updates.map((update) => {
    const amount = String(update[2]);
    return { ID: accumulatorOf(update), Name: update[1], Update: amount, Value: amount, Metadata: "sql" };
  });
  const scanned = sumOf(([{ nodeName }, name]) => nodeName.startsWith("Scan") && name === ROWS);
  return {
    "Task Type": updates.some(([, name]) => name === "shuffle records written") ? "ShuffleMapTask" : "ResultTask",
    "Task End Reason": end ?? { Reason: "Success" },
    "Task Info": { ...info, Accumulables },
    "Task Metrics": {
      "Executor Run Time": seconds * 1000,
      "Memory Bytes Spilled": spillBytes,
      "Disk Bytes Spilled": Math.floor(spillBytes / 4),
      "Shuffle Read Metrics": {
        "Local Bytes Read": bytes,
        "Total Records Read": sumOf(([, name]) => name === "records read"),
      },
      "Input Metrics": { "Bytes Read": 0, "Records Read": inputRecords ?? scanned },
    },
  };
}

/** One task that reads a whole table into its shuffle, at 100 bytes a row. */
export const shuffling = (shuffle: PlanNode, rows: number): Task => ({
  updates: [
    [shuffle.children[0] as PlanNode, ROWS, rows],
    [shuffle, "shuffle records written", rows],
    [shuffle, "data size", rows * 100],
  ],
});

/**
 * A finished run of `shop.events` (`account_id`, `amount`) joined to `shop.accounts` (`account_id`, `name`). Stages 0
 * and 1 read the tables. Each task of stage 2 joins so many events to 10 accounts, at a second for 1,000 events.
 */
export function shuffleJoinLog(
  eventsByTask: readonly number[],
  options?: ConstructorParameters<typeof EventLog>[0],
): EventLog {
  const events = exchange("account_id#1L", scan("shop.events", "account_id#1L,amount#2L"), eventsByTask.length);
  const accounts = exchange("account_id#3L", scan("shop.accounts", "account_id#3L,name#4"), eventsByTask.length);
  const joined = join("SortMergeJoin [account_id#1L], [account_id#3L], Inner", events, accounts);
  const tasks = eventsByTask.map(
    (rows): Task => ({
      seconds: rows / 1000,
      updates: [
        [events, "records read", rows],
        [accounts, "records read", 10],
        [joined, ROWS, rows],
      ],
    }),
  );
  return new EventLog(options)
    .start(0, joined)
    .stage({
      id: 0,
      execution: 0,
      tasks: [
        shuffling(
          events,
          eventsByTask.reduce((sum, rows) => sum + rows, 0),
        ),
      ],
    })
    .stage({ id: 1, execution: 0, tasks: [shuffling(accounts, 10 * tasks.length)] })
    .stage({ id: 2, execution: 0, tasks })
    .end(0)
    .stop();
}
