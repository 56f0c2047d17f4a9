import { expect, test } from "vitest";
import { EventLog, exchange, ROWS, type Stage, scan, type Task } from "../testing/event-log";

const table = scan("shop.events", "id#1L");
const shuffle = exchange("id#1L", table);

const task = (rows: number, rest: Task = {}): Task => ({
  updates: [
    [table, ROWS, rows],
    [shuffle, "shuffle records written", rows],
  ],
  ...rest,
});

function read(...stages: Partial<Stage>[]) {
  const log = new EventLog().start(0, shuffle);
  for (const stage of stages) log.stage({ id: 0, execution: 0, tasks: [], ...stage }).wait(100);
  const [execution] = log.end(0).read().executions;
  return { ...execution, stage: execution.stages[0], written: execution.plan?.root.metrics.shuffledRows };
}

const OUT_OF_MEMORY = { Reason: "ExceptionFailure", "Class Name": "java.lang.OutOfMemoryError" };
const FETCH_FAILED = "org.apache.spark.shuffle.FetchFailedException: Connection refused";

test("lists the tasks' figures in the order of the partitions", () => {
  const { stage } = read({
    tasks: [task(7, { partition: 1, seconds: 2.5, bytes: 30, spillBytes: 400 }), task(5, { partition: 0 })],
  });
  expect(stage).toMatchObject({ status: "succeeded", seconds: 2.5, taskCount: 2, inputs: [{ rows: [5, 7] }] });
  expect(stage.tasks).toEqual({
    rows: [5, 7],
    bytes: [0, 30],
    seconds: [1, 2.5],
    spillBytes: [0, 400],
    diskSpillBytes: [0, 100],
  });
});

test("counts one successful attempt of a task that was retried or speculated, which is no failure", () => {
  const tasks = [
    task(2, { partition: 0, end: OUT_OF_MEMORY }),
    task(7),
    task(5, { partition: 0 }),
    task(7, { partition: 1 }),
  ];
  const { stage, written, failure } = read({ tasks, taskCount: 2 });
  expect([stage.tasks.rows, written, stage.failure, failure]).toEqual([[5, 7], 12, undefined, undefined]);
});

test("joins the attempts of a stage, and leaves out the time between them", () => {
  const first = { tasks: [task(1), task(2), task(0, { end: { Reason: "FetchFailed" } })], failure: FETCH_FAILED };
  const { stage, written } = read(first, { attempt: 1, tasks: [task(2, { partition: 1 }), task(4, { partition: 2 })] });
  expect(stage).toMatchObject({ status: "succeeded", seconds: 2, taskCount: 3, tasks: { rows: [1, 2, 4] } });
  expect(written).toBe(7);
});

const old = (rows: number): Task =>
  task(rows, { partition: null, ...(rows === 0 && { end: { Reason: "FetchFailed" } }) });
const oldFirst = { tasks: [0, 2, 0, 8, 0].map(old), failure: FETCH_FAILED };

test("finds the partitions of a later attempt in a log that names none", () => {
  const { stage, written } = read(oldFirst, { attempt: 1, tasks: [1, 4, 16].map(old) });
  expect([stage.tasks.rows, written]).toEqual([[1, 2, 4, 8, 16], 31]);
});

test("gives no total where such an attempt also runs lost partitions again", () => {
  const { stage, written } = read(oldFirst, { attempt: 1, tasks: [1, 2, 4, 16].map(old) });
  expect([stage.tasks.rows, written]).toEqual([[2, 8], undefined]);
});

test("does not count a lost partition again when it is computed under another stage's id", () => {
  const { stages, written } = read(
    { tasks: [task(5), task(7)] },
    { id: 3, rdd: 0, tasks: [task(7, { partition: 1 })] },
  );
  expect([stages.map(({ tasks }) => tasks.rows), written]).toEqual([[[5, 7], [7]], 12]);
});

test("gives no total for a shuffle of which an earlier job left a part", () => {
  expect(read({ tasks: [task(7, { partition: 1 })], rddPartitions: 2 }).written).toBeUndefined();
});

test("ends with its last task, where Spark dropped the event of its end", () => {
  expect(read({ tasks: [task(5), task(7, { seconds: 3 })], isRunning: true }).stage).toMatchObject({
    status: "succeeded",
    seconds: 3,
  });
});

test("shows the stuck task of a log that is still being written", () => {
  const tasks = [task(5, { seconds: 60 }), task(0, { end: "running" })];
  const run = new EventLog().start(0, shuffle).stage({ id: 0, execution: 0, tasks, isRunning: true }).read();
  expect(run).toMatchObject({
    hasEnded: false,
    executions: [{ status: "unfinished", seconds: 60, failure: undefined }],
  });
  expect(run.executions[0].stages).toMatchObject([
    { status: "unfinished", seconds: 60, runningSeconds: 60, taskCount: 2 },
  ]);
  expect(run.executions[0].plan?.root.metrics.shuffledRows).toBeUndefined();
});

test("gathers the stages outside SQL into one execution", () => {
  const log = new EventLog()
    .stage({ id: 0, tasks: [{ inputRecords: 3 }] })
    .start(0, shuffle)
    .end(0);
  expect(log.stage({ id: 1, tasks: [{ inputRecords: 4 }] }).read().executions).toMatchObject([
    { id: undefined, status: "succeeded", stages: [{ tasks: { rows: [3] } }, { tasks: { rows: [4] } }] },
    { id: 0, stages: [] },
  ]);
});
