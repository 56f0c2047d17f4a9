// Small runs for the tests of what a run teaches.
import { EventLog, exchange, join, node, type PlanNode, ROWS, type Task, type Update } from "../logs/testing/event-log";

export interface ScanOptions {
  /** As `id#1L,name#2`. One that ends in `L` is a `bigint`, and any other a `string`. */
  columns?: string;
  partitionColumn?: string;
  dataFilters?: string;
  partitionFilters?: string;
  format?: string;
  /** The class of its file index. */
  index?: string;
  location?: string;
  paths?: number;
}

/** A name with a slash is read by its path. */
export function fileScan(name: string, options: ScanOptions = {}): PlanNode {
  const { columns = "k#1L,v#2", format = "parquet", index = "InMemoryFileIndex", paths = 1 } = options;
  const isPath = name.includes("/");
  const types = columns.split(",").map((it) => `${it.split("#")[0]}:${it.endsWith("L") ? "bigint" : "string"}`);
  const location = options.location ?? (isPath ? name : `file:/warehouse/${name}`);
  const metadata = {
    DataFilters: `[${options.dataFilters ?? ""}]`,
    Format: format,
    Location: `${index}(${paths} paths)[${location}${paths > 1 ? ", ..." : ""}]`,
    PartitionFilters: `[${options.partitionFilters ?? ""}]`,
    ReadSchema: `struct<${types}>`,
  };
  const head = `${format} ${isPath ? "" : name}`;
  const fields = Object.entries(metadata).map(([key, value]) => `${key}: ${value}`);
  const text = `FileScan ${head}[${[columns, options.partitionColumn ?? []].flat()}] Batched: true, ${fields.join(", ")}`;
  return {
    ...node(text, [], [ROWS, "number of files read", "size of files read"]),
    nodeName: `Scan ${head}`,
    metadata,
  };
}

export interface Read {
  scan: PlanNode;
  /** By default the scan is all of it. */
  plan?: PlanNode;
  /** By task. */
  rows: number[];
  bytes?: number;
  files?: number;
  /** What the first task counts besides. */
  updates?: Update[];
  call?: string;
  conf?: Record<string, string>;
  unfinished?: number;
}

export class RunBuilder {
  readonly log: EventLog;
  private executions = 0;
  private stages = 0;

  /** The run is on 2026-06-01, or so many `days` later. */
  constructor({ days = 0, ...options }: { days?: number; version?: string; conf?: Record<string, string> } = {}) {
    this.log = new EventLog(options);
    const start = this.log.lines.findIndex((line) => line.includes("ApplicationStart"));
    const event = JSON.parse(this.log.lines[start] as string);
    this.log.lines[start] = JSON.stringify({ ...event, Timestamp: event.Timestamp + days * 86_400_000 });
    this.log.wait(days * 86_400);
  }

  private scanStage(execution: number, { scan, rows, bytes = 5_000_000, files = rows.length, ...read }: Read): void {
    this.log.driverUpdates(execution, [scan, "size of files read", bytes], [scan, "number of files read", files]);
    const tasks = rows.map(
      (count, at): Task => ({ updates: [[scan, ROWS, count], ...((at === 0 && read.updates) || [])] }),
    );
    const { unfinished = 0 } = read;
    this.log.stage({
      id: this.stages++,
      execution,
      tasks,
      taskCount: rows.length + unfinished,
      isRunning: unfinished > 0,
    });
  }

  read(read: Read): this {
    const id = this.executions++;
    this.log.start(id, read.plan ?? read.scan, { description: read.call, conf: read.conf });
    this.scanStage(id, read);
    if (!read.unfinished) this.log.end(id);
    return this;
  }

  write(table: string): this {
    const id = this.executions++;
    const target = `file:/warehouse/${table}, false, Parquet, [path=file:/warehouse/${table}], Overwrite, [k, v]`;
    const command = node(`Execute InsertIntoHadoopFsRelationCommand ${target}`, [
      node("Range (0, 5, step=1, splits=1)"),
    ]);
    this.log.start(id, { ...command, nodeName: "Execute InsertIntoHadoopFsRelationCommand" }).end(id);
    return this;
  }

  /** Joins `shop.events` to `shop.accounts` on `k`. The lists are what each task of the join reads of them. */
  join({ events, accounts = events.map(() => 100), type = "LeftOuter", ...options }: JoinOptions): this {
    const id = this.executions++;
    const sum = (counts: number[]): number => counts.reduce((a, b) => a + b);
    const { partitions = events.length, splits, filter, shuffled = sum(events), stuck = 0, conf } = options;
    const sides = [
      { scan: fileScan("shop.events", { dataFilters: filter }), key: "k#1L", rows: shuffled, filter },
      {
        scan: fileScan("shop.accounts", { columns: "k#3L,name#4" }),
        key: "k#3L",
        rows: options.accountRows ?? sum(accounts),
      },
    ].map((side) => {
      const shuffle = exchange(
        side.key,
        side.filter ? node(`Filter ${side.filter}`, [side.scan]) : side.scan,
        partitions,
      );
      const metrics = ["number of skewed partitions", "number of skewed partition splits"];
      const read = node(`AQEShuffleRead ${splits ? "skewed" : "coalesced"}`, [shuffle], metrics);
      return { ...side, shuffle, read: partitions === events.length + stuck && !splits ? shuffle : read };
    });
    const [left, right] = sides as [(typeof sides)[0], (typeof sides)[0]];
    const joined = join(`SortMergeJoin [k#1L], [k#3L], ${type}`, left.read, right.read);
    this.log.start(id, node("AdaptiveSparkPlan isFinalPlan=true", [joined]), { conf });
    for (const { scan, shuffle, rows } of sides)
      this.scanStage(id, { scan, rows: [rows], updates: [[shuffle, "shuffle records written", rows]] });
    if (splits)
      this.log.driverUpdates(
        id,
        [left.read, "number of skewed partitions", splits.length],
        [left.read, "number of skewed partition splits", sum(splits)],
      );
    const tasks = events.map(
      (rows, at): Task => ({
        updates: [
          [left.shuffle, "records read", rows],
          [right.shuffle, "records read", accounts[at] ?? 0],
          [joined, ROWS, rows],
        ],
      }),
    );
    const running = Array.from({ length: stuck }, (): Task => ({ end: "running" }));
    this.log.stage({ id: this.stages++, execution: id, tasks: [...tasks, ...running], isRunning: stuck > 0 });
    if (stuck === 0) this.log.end(id);
    return this;
  }

  run() {
    return this.log.read();
  }
}

export interface JoinOptions {
  events: number[];
  accounts?: number[];
  type?: string;
  /** More than the tasks where AQE has merged them. */
  partitions?: number;
  /** The tasks into which AQE split each skewed partition of the events. */
  splits?: number[];
  /** On the events. */
  filter?: string;
  /** The events that were shuffled, where the tasks have not read them all. */
  shuffled?: number;
  accountRows?: number;
  /** Further tasks, which have no end. */
  stuck?: number;
  conf?: Record<string, string>;
}

/** `count` partitions of 1,000 rows, but for those that `others` gives by their place. */
export const partitionsWith = (count: number, others: Record<number, number> = {}): number[] =>
  Array.from({ length: count }, (_, at) => others[at] ?? 1000);
