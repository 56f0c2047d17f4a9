import { describe, expect, test } from "vitest";
import { UnreadableRun } from "../../runs";
import { EventLog, node, readLines, shuffleJoinLog } from "../testing/event-log";
import { EventReader } from "./event-reader";
import { LIMITS } from "./kept-executions";

const command = () => node("Execute CreateViewCommand");

describe("the application", () => {
  test("has its version, day, time and cores", () => {
    const executor = (id: string, cores: number) => ({ "Executor ID": id, "Executor Info": { "Total Cores": cores } });
    const log = new EventLog({ version: "3.5.2-amzn-1", conf: { "spark.task.cpus": "2" }, cores: 4 })
      .event("SparkListenerExecutorAdded", executor("2", 8))
      .event("SparkListenerExecutorRemoved", { "Executor ID": "1" })
      .event("SparkListenerExecutorAdded", executor("3", 2));
    expect(log.wait(90).stop().read()).toMatchObject({
      spark: "3.5.2",
      platform: "emr",
      date: "2026-06-01",
      seconds: 90,
      hasEnded: true,
      cores: 6,
      notes: [],
    });
  });

  const databricks = (context: number) =>
    JSON.stringify({ Event: "DBCEventLoggingListenerMetadata", "Spark Version": "3.4.1", "SparkContext Id": context });

  test("goes on through Databricks's files, but not into another context", () => {
    const [, ...lines] = new EventLog().lines;
    expect(readLines([databricks(7), ...lines, databricks(7)])).toMatchObject({
      spark: "3.4.1",
      platform: "databricks",
    });
    expect(() => readLines([databricks(7), ...lines, databricks(8)])).toThrow(/more than one Spark application/);
  });

  test("logs no end on Databricks, so is said to be cut off only within a query", () => {
    const log = new EventLog().start(0, command());
    const notes = () => readLines(log.lines.with(0, databricks(7))).notes;
    expect(notes()).toEqual([expect.stringContaining("cut off")]);
    log.end(0);
    expect(notes()).toEqual([]);
  });

  test("is never mixed with another, even where the first lacks its start", () => {
    const { lines } = shuffleJoinLog([1]);
    const secondAttempt = lines.map((line) => line.replace('"Timestamp":1', '"Timestamp":2'));
    expect(() => readLines([...lines, ...secondAttempt])).toThrow(/more than one Spark application/);
    expect(() => readLines([...lines.slice(4), ...lines])).toThrow(/more than one Spark application/);
  });

  test("goes on after another start, where the ids go on too", () => {
    const log = new EventLog().start(0, command()).end(0).wait(5);
    log.event("SparkListenerApplicationStart", { "App ID": "app-2" }).start(1, command());
    expect(log.read().executions.map(({ id }) => id)).toEqual([0, 1]);
  });

  test("is counted once where its events come twice", () => {
    const { lines } = shuffleJoinLog([1, 2]);
    expect(readLines([...lines, ...lines])).toEqual(readLines(lines));
  });

  test.each([[[]], [["", "hello"]], [['{"Event":"Login","user":"ann"}']], [["[1]", "null"]]])(
    "is not in %j",
    (lines) => {
      expect(() => readLines(lines)).toThrow(UnreadableRun);
    },
  );
});

describe("what is kept of a log's text", () => {
  test("is the listed settings whose values are of their type", () => {
    const conf = {
      "spark.sql.autoBroadcastJoinThreshold": " 20m",
      "spark.sql.shuffle.partitions": "hunter2",
      "spark.sql.session.timeZone": "hunter2",
      "spark.executorEnv.API_KEY": "123",
    };
    const changed = { "spark.sql.session.timeZone": "Europe/Paris", "spark.sql.adaptive.enabled": "false", token: "1" };
    const run = new EventLog({ conf }).start(0, command(), { conf: changed }).read();
    expect([...run.conf]).toEqual([["spark.sql.autoBroadcastJoinThreshold", "20m"]]);
    expect(Object.fromEntries(run.executions[0].conf)).toEqual({ ...changed, token: undefined });
  });

  test("has the settings of a stage, where Spark is too old to log the execution's", () => {
    const conf = { "spark.executor.memory": "4g", "spark.sql.shuffle.partitions": "8" };
    const { lines } = shuffleJoinLog([1], { conf });
    const properties = JSON.stringify({ ...conf, "spark.sql.shuffle.partitions": "64" }).slice(0, -1);
    const old = lines.map((line) =>
      line.replace(',"modifiedConfigs":{}', "").replace('"Properties":{', `"Properties":${properties},`),
    );
    expect([...readLines(old).executions[0].conf]).toEqual([["spark.sql.shuffle.partitions", "64"]]);
  });

  test("has the call of a stage, where the user has replaced the description", () => {
    const log = new EventLog()
      .start(0, command(), { description: "Nightly" })
      .stage({ id: 0, execution: 0, tasks: [] });
    const lines = log.lines.map((line) =>
      line.replace('"Properties":{', '$&"callSite.short":"take at /app/job.py:7",'),
    );
    expect(readLines(lines).executions[0].call).toEqual({ method: "take", file: "job.py", line: 7 });
  });

  test.each([
    ["collect at /home/ann/jobs/enrich.py:29", { method: "collect", file: "enrich.py", line: 29 }],
    ["take at C:\\Users\\ann\\my job.py:3", { method: "take", file: "my job.py", line: 3 }],
    ["parquet at NativeMethodAccessorImpl.java:0", { method: "parquet" }],
    ["save at <unknown>:0", { method: "save" }],
    ["collect at /Users/ann@example.com:12", { method: "collect" }],
    ["hunter2 at job.py:1", undefined],
    ["SELECT 'hunter2'", undefined],
  ])("of the description %s is its call", (description, call) => {
    expect(new EventLog().start(0, command(), { description }).read().executions[0].call).toEqual(call);
  });
});

describe("a log that is not as Spark wrote it", () => {
  const { lines } = shuffleJoinLog([1000, 3000]);
  const whole = readLines(lines);

  test("gives the same run once a tool has sorted and spaced its JSON", () => {
    const sorted = (_: string, value: unknown) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)))
        : value;
    expect(readLines(lines.map((line) => JSON.stringify(JSON.parse(line), sorted, 1).replaceAll("\n", "")))).toEqual(
      whole,
    );
  });

  test("says that it is cut off, and keeps the plan before one that is cut", () => {
    const log = new EventLog().start(0, node("Range (0, 9, step=1, splits=2)")).replan(0, command());
    const update = log.lines.pop() as string;
    for (let length = 1; length < update.length; length++) {
      const { notes, executions } = readLines([...log.lines, update.slice(0, length)]);
      expect(notes).toEqual([expect.stringContaining("cut off")]);
      expect(executions[0]).toMatchObject({ status: "unfinished", plan: { root: { name: "Range" } } });
    }
  });

  test("says that it is cut off between two events too", () => {
    const log = new EventLog().start(0, command()).end(0);
    expect(log.read().notes).toEqual([expect.stringContaining("cut off")]);
    expect(log.stop().read().notes).toEqual([]);
  });

  test("has the stage that runs, and its join, where Spark has written out only the start of its job", () => {
    const submitted = lines.findLastIndex((line) => line.includes("StageSubmitted"));
    const info = (id: number, rdd: number, parents: number[] = []) => ({
      "Stage ID": id,
      "Number of Tasks": 2,
      "Parent IDs": parents.map((parent) => parent + 2),
      "RDD Info": [{ "RDD ID": rdd, "Parent IDs": parents }],
    });
    // Stages 2 and 3 stand for the shuffles that 0 and 1 have written.
    const job = {
      Event: "SparkListenerJobStart",
      "Job ID": 2,
      "Stage Infos": [info(4, 9, [0, 1]), info(2, 0), info(3, 1)],
      "Stage IDs": [4, 2, 3],
      Properties: { "spark.sql.execution.id": "0" },
    };
    const { executions, notes } = readLines([...lines.slice(0, submitted), JSON.stringify(job)]);
    expect(executions[0].stages.map(({ id }) => id)).toEqual([0, 1, 4]);
    expect(executions[0].joins).toMatchObject([
      { left: { rows: 4000 }, outputRows: undefined, stage: { id: 4, status: "unfinished", taskCount: 2 } },
    ]);
    expect(notes).toContainEqual(expect.stringContaining("begun stage 4,"));
  });

  test("is refused where it is damage without end", () => {
    expect(() => readLines([...lines, ...Array(100_001).fill("{}")])).toThrow(/limit of 100,000 damaged lines/);
  });

  test("counts its damaged lines, and gives no total that lacks a task", () => {
    const last = lines.findLastIndex((line) => line.includes("TaskEnd"));
    const { notes, executions } = readLines(
      lines.with(last, `${lines[last].slice(0, 300)}\0\0`).toSpliced(5, 0, "", "x"),
    );
    expect(notes).toEqual(["2 damaged lines were skipped."]);
    expect(executions[0].joins).toMatchObject([{ outputRows: undefined, left: { rows: 4000 } }]);
    expect(executions[0].stages[2]).toMatchObject({ taskCount: 2, tasks: { rows: [1010] } });
  });

  test("says that its start is missing", () => {
    const { notes, executions } = readLines(lines.slice(5));
    expect(notes).toEqual([expect.stringContaining("start of the log is missing")]);
    expect(executions).toMatchObject([{ id: 0, plan: undefined, stages: [{ id: 0 }, { id: 1 }, { id: 2 }] }]);
  });

  test("takes a stage's execution from its job, where the stage does not say", () => {
    const job = {
      Event: "SparkListenerJobStart",
      "Job ID": 0,
      "Stage Infos": [],
      "Stage IDs": [0, 1, 2],
      Properties: { "spark.sql.execution.id": "0" },
    };
    const bare = lines.map((line) => line.replace(/,"Properties":\{.*?\}/, ""));
    expect(readLines(bare.toSpliced(5, 0, JSON.stringify(job)))).toEqual(whole);
  });
});

describe("a log with only some of Spark's events and fields", () => {
  const events = shuffleJoinLog([1000, 3000]).lines.map((line) => JSON.parse(line));
  /** The join and its stage, once these events and fields are left out. */
  function readWithout(...names: string[]) {
    const kept = events.filter(({ Event }) => !names.some((name) => Event.endsWith(name)));
    const run = readLines(
      kept.map((event) => JSON.stringify(event, (key, v) => (names.includes(key) ? undefined : v))),
    );
    return run.executions.find(({ id }) => id === 0).joins[0];
  }
  const stage = {
    id: 2,
    status: "succeeded",
    seconds: 3,
    taskCount: 2,
    tasks: { rows: [1010, 3010], seconds: [1, 3] },
  };

  test.each([
    [["StageSubmitted"]],
    [["StageSubmitted", "StageCompleted", "TaskStart"]],
    [["LogStart", "ApplicationStart", "ApplicationEnd", "Properties", "RDD Info", "Number of Tasks"]],
    [["Task End Reason", "Task Type", "Index", "Partition ID", "Task ID", "Stage Attempt ID"]],
    [["Submission Time", "Completion Time", "Launch Time", "Finish Time"]],
    [["Submission Time", "Completion Time", "Executor Run Time", "Name"]],
  ])("gives every figure without %j", (names) => {
    expect(readWithout(...names)).toMatchObject({ outputRows: 4000, left: { rows: 4000 }, right: { rows: 20 }, stage });
  });

  test("gives the join and its tasks without accumulators, and no total", () => {
    expect(readWithout("Accumulables", "RDD Info")).toMatchObject({ outputRows: undefined, stage });
  });

  test("gives the join with no stage at all", () => {
    const join = readWithout("StageSubmitted", "StageCompleted", "TaskStart", "TaskEnd");
    expect(join).toMatchObject({ operator: { strategy: "SortMergeJoin" }, stage: undefined });
  });

  test("takes the totals from a stage's end, where its tasks have none", () => {
    const start = events.find(({ sparkPlanInfo }) => sparkPlanInfo);
    const Accumulables = [{ ID: start.sparkPlanInfo.metrics[0].accumulatorId, Value: "77" }];
    const end = { Event: "SparkListenerStageCompleted", "Stage Info": { "Stage ID": 5, Accumulables } };
    const [execution] = readLines([start, end].map((event) => JSON.stringify(event))).executions;
    expect(execution.joins).toMatchObject([{ outputRows: 77, left: { rows: undefined }, stage: { id: 5 } }]);
  });

  test("has the time of a query that is logged before its plan", () => {
    const lines = events.map(({ Event, executionId, time, modifiedConfigs, ...rest }) =>
      JSON.stringify({ Event, executionId, time, ...rest }),
    );
    expect(readLines(lines).executions[0].seconds).toBe(1 + 1 + 3);
  });
});

describe("a log that is too long to hold", () => {
  const log = new EventLog();
  [5, 1, 9, 2, 1].forEach((seconds, id) => {
    log.start(id, command()).stage({ id, execution: id, tasks: [{ seconds }] });
    log.end(id, id === 1 ? "It broke." : "");
  });
  log.stop();

  test("keeps the failed and the slowest executions in their order, and says so", () => {
    const { executions, notes } = readLines(log.lines, new EventReader({ ...LIMITS, executions: 3 }));
    expect(executions.map(({ id }) => id)).toEqual([0, 1, 2]);
    expect(notes).toEqual([expect.stringContaining("2 others are left out")]);
  });

  test("is refused where one execution alone is too much", () => {
    expect(() => readLines(log.lines, new EventReader({ ...LIMITS, weight: 100 }))).toThrow(/more tasks than/);
  });
});
