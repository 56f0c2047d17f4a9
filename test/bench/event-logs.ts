import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import {
  EventLog,
  exchange,
  join as joinOf,
  node,
  type PlanNode,
  ROWS,
  scan,
  shuffling,
  type Update,
} from "../../server/src/logs/testing/event-log";
import { CLI, peakMegabytes, REPORT_PEAK_MEMORY, timed } from "./measure";
import type { Figure } from "./run";

const LOG_BYTES = 2 ** 30;

interface Shape {
  readonly name: string;
  readonly tasks: number;
  /** The further metrics that each task updates. Spark's own tasks have about 3 KB of them, and Photon's 26 KB. */
  readonly metrics: number;
  /** The columns of each table, which make the plan long. */
  readonly columns: number;
  /** The projects above each scan, as a chain of `withColumn` leaves them. */
  readonly projects?: number;
  readonly pack?: (text: Buffer) => Buffer;
}

const SHAPES: readonly Shape[] = [
  { name: "tasks of 3 KB", tasks: 2000, metrics: 25, columns: 10 },
  { name: "the same gzipped", tasks: 2000, metrics: 25, columns: 10, pack: (text) => gzipSync(text, { level: 1 }) },
  { name: "tasks of 26 KB", tasks: 2000, metrics: 260, columns: 10 },
  { name: "wide tables", tasks: 8, metrics: 25, columns: 200 },
  { name: "long plans", tasks: 8, metrics: 25, columns: 25, projects: 10 },
];

function addQuery(log: EventLog, execution: number, { tasks, metrics, columns, projects = 0 }: Shape): void {
  const side = (table: string, first: number): PlanNode => {
    const names = Array.from({ length: columns }, (_, at) => `column_${at}#${first + at}L`);
    let plan = scan(`shop.${table}_${execution % 50}`, names.join());
    for (let at = 0; at < projects; at++)
      plan = node(
        `Project [${names.join(", ")}, (${names[1]} + 1) AS made_${at}#${first + 500 + at}L]`,
        [plan],
        [ROWS],
      );
    return exchange(names[0] as string, plan, tasks);
  };
  const [left, right] = [side("events", 1), side("accounts", 1001)];
  const joined = joinOf("SortMergeJoin [column_0#1L], [column_0#1001L], Inner", left, right);
  const names = Array.from({ length: metrics }, (_, at) => `time in step ${at}`);
  const plan = node("WholeStageCodegen (3)", [joined], names);
  const joining = Array.from({ length: tasks }, (_, at) => {
    const rows = 10_000 + ((at * 7919 + execution) % 3000);
    const others = names.map((name, index): Update => [plan, name, (rows * (index + 31)) % 9973]);
    const reads: Update[] = [left, right].map((input) => [input, "records read", rows]);
    return { seconds: rows / 1000, updates: [...reads, [joined, ROWS, rows] as const, ...others] };
  });
  const allRows = joining.reduce((sum, { seconds }) => sum + Math.round(seconds * 1000), 0);
  log
    .start(execution, plan)
    .stage({ id: 3 * execution, execution, tasks: [shuffling(left, allRows)] })
    .replan(execution, plan)
    .stage({ id: 3 * execution + 1, execution, tasks: [shuffling(right, allRows)] })
    .replan(execution, plan)
    .stage({ id: 3 * execution + 2, execution, tasks: joining })
    .end(execution);
}

function writeLog(path: string, shape: Shape): void {
  const log = new EventLog();
  for (let [execution, bytes] = [0, 0]; bytes < LOG_BYTES; execution++) {
    addQuery(log, execution, shape);
    const text = Buffer.from(log.text());
    log.lines.length = 0;
    bytes += text.length;
    appendFileSync(path, shape.pack?.(text) ?? text);
  }
}

export function eventLogs(scratch: string): Figure[] {
  return SHAPES.flatMap((shape) => {
    const path = join(scratch, "app-1");
    writeLog(path, shape);
    const run = timed(scratch, [process.execPath, REPORT_PEAK_MEMORY, CLI, "log", path]);
    rmSync(path);
    if (!run.stdout.includes("shop.events_")) throw new Error(`The log's joins were not read: ${run.stderr}`);
    return [
      { name: `A log of 1 GB, ${shape.name}`, value: run.ms / 1000, unit: "s", target: 20 },
      { name: `A log of 1 GB, ${shape.name}, peak memory`, value: peakMegabytes(run), unit: "MB", target: 400 },
    ];
  });
}
