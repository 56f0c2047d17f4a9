import { describe, expect, test } from "vitest";
import { broadcast, EventLog, exchange, join, node, ROWS, scan, shuffling } from "../logs/testing/event-log";
import { QueryLog, tasksOf, window } from "../logs/testing/queries";
import { causeOf, failuresOf } from "./causes";
import { figuresOf, taskGroups } from "./figures";

/** Of the last stage of the last query. */
function lastCause(log: EventLog) {
  const run = log.read();
  const execution = run.executions.at(-1);
  return causeOf(execution.stages.at(-1), execution, run);
}

const lastStage = (log: EventLog) => log.read().executions.at(-1).stages.at(-1);

/** 20M rows are 2 GB in memory and 400 MB of shuffle, and take 200 s. */
const HOT = tasksOf(20, 100_000, 20e6);

describe("figures", () => {
  test("the median is the smaller of two in the middle, as in a prediction", () => {
    const figures = figuresOf(lastStage(new QueryLog().fileRead([30, 10, 40, 20])));
    expect(figures).toMatchObject({ rows: 100, largest: { rows: 40, index: 2 }, median: { rows: 20 } });
  });

  test("the groups keep every task and row, and the largest task is exact", () => {
    const groups = taskGroups(lastStage(new QueryLog().fileRead([1000, 0, 999, 995, 0, 500])));
    expect(groups.map(({ count, rows }) => [count, rows])).toEqual([
      [1, 1000],
      [2, 997],
      [1, 500],
      [2, 0],
    ]);
  });
});

describe("a hot key in a join", () => {
  const aggregated = (joined) =>
    node("HashAggregate(keys=[account_id#1L], functions=[sum(amount#2L)], output=[account_id#1L, total#8L])", [
      node("HashAggregate(keys=[account_id#1L], functions=[partial_sum(amount#2L)], output=[account_id#1L, sum#7L])", [
        joined,
      ]),
    ]);
  const partly = (joined) =>
    node("HashAggregate(keys=[name#4], functions=[partial_sum(amount#2L)], output=[name#4, sum#7L])", [joined]);

  test.each([
    ["aqe-off", {}, { isAdaptive: false }],
    ["skew-join-off", { "spark.sql.adaptive.skewJoin.enabled": "false" }, {}],
    ["join-type", {}, { type: "FullOuter" }],
    ["join-type", {}, { type: "RightOuter" }],
    ["partitioning-reused-after", {}, { above: aggregated }],
    ["partitioning-reused-after", {}, { above: window }],
    ["under-threshold", { "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1g" }, { above: partly }],
    ["under-factor", { "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "500" }, {}],
  ])("is left whole: %s", (kind, conf, query) => {
    const cause = lastCause(new QueryLog({ conf }).shuffleJoin({ rows: HOT, ...query }));
    expect(cause).toMatchObject({ kind: "hot-key", isTrouble: true, unsplit: { kind, side: "left" } });
  });

  test("gets no reason that the log does not show", () => {
    expect(lastCause(new QueryLog().shuffleJoin({ rows: HOT }))).toMatchObject({ kind: "hot-key", unsplit: undefined });
  });

  test("is taken for NULLs in partition 42 mod n", () => {
    const rows = tasksOf(20, 100_000).with(42 % 20, 20e6);
    expect(lastCause(new QueryLog().shuffleJoin({ rows, type: "LeftOuter" })).kind).toBe("null-keys");
  });

  test("is not taken for NULLs that a filter has dropped", () => {
    const files = scan("shop.events", "account_id#1L,amount#2L");
    const shuffle = exchange("account_id#1L", node("Filter isnotnull(account_id#1L)", [files], [ROWS]), 20);
    const rows = tasksOf(20, 100_000).with(42 % 20, 20e6);
    const log = new EventLog()
      .start(0, window(shuffle))
      .stage({ id: 0, execution: 0, tasks: [shuffling(shuffle, 21.9e6)] })
      .stage({ id: 1, execution: 0, tasks: rows.map((each) => ({ updates: [[shuffle, "records read", each]] })) });
    expect(lastCause(log.end(0)).kind).toBe("hot-key");
  });
});

describe("no alarm", () => {
  test.each([
    ["even tasks, however long", tasksOf(20, 20e6), "even"],
    ["a handful of rows", tasksOf(20, 2, 400), "even"],
    ["one small task", [50_000], "even"],
    ["half of the tasks empty", [...tasksOf(9, 5e6), ...tasksOf(11, 0)], "uneven"],
    ["hundreds of even keys in more partitions", [...tasksOf(100, 3e6, 6e6), ...tasksOf(400, 0)], "uneven"],
    ["skew of 5 MB and half a second", tasksOf(20, 1000, 50_000), "hot-key"],
  ])("%s", (_, rows, kind) => {
    expect(lastCause(new QueryLog().shuffleStep(rows))).toMatchObject({ kind, isTrouble: false });
  });

  test("a large task that ends with the others holds nothing up", () => {
    const log = new QueryLog().shuffleJoin({ rows: HOT, task: (task) => ({ ...task, seconds: 60 }) });
    expect(lastCause(log)).toMatchObject({ kind: "hot-key", isTrouble: false });
  });

  test("the tasks of a union's larger table are no skew", () => {
    const [large, small] = [scan("shop.events", "id#1L"), scan("shop.extras", "id#2L")];
    const tasks = [
      ...tasksOf(4, 5e6).map((rows) => ({ seconds: 20, updates: [[large, ROWS, rows]] })),
      ...tasksOf(60, 1000).map((rows) => ({ seconds: 5, updates: [[small, ROWS, rows]] })),
    ];
    const log = new EventLog().start(0, node("Union", [large, small])).stage({ id: 0, execution: 0, tasks });
    expect(lastCause(log.end(0))).toMatchObject({ kind: "uneven", isTrouble: false });
  });
});

describe("other causes", () => {
  test("a job's own lower skew threshold makes a smaller task a straggler", () => {
    const conf = { "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1m" };
    const cause = lastCause(new QueryLog({ conf }).shuffleStep(tasksOf(20, 1000, 50_000)));
    expect(cause).toMatchObject({ kind: "hot-key", isTrouble: true, start: { kind: "window" }, join: undefined });
  });

  test("a task with thrice the rows that the stage waited for is skew", () => {
    const task = (own, index) => ({ ...own, seconds: index === 0 ? 300 : 10 });
    const cause = lastCause(new QueryLog().shuffleJoin({ rows: tasksOf(20, 1e6, 3e6), task }));
    expect(cause).toMatchObject({ kind: "hot-key", isTrouble: true });
  });

  test("a slow task with ordinary rows is not", () => {
    const task = (own, index) => ({ ...own, seconds: index === 7 ? 300 : 10 });
    const cause = lastCause(new QueryLog().shuffleJoin({ rows: tasksOf(20, 1e6), task }));
    expect(cause).toMatchObject({ kind: "slow-task", isTrouble: true, join: undefined });
  });

  test("uneven files", () => {
    expect(lastCause(new QueryLog().fileRead(HOT))).toMatchObject({ kind: "uneven-input", isTrouble: true });
  });

  test("one task, and a few on a large cluster", () => {
    const coalesced = new QueryLog().fileRead([20e6], (files) => node("Coalesce 1", [files]));
    expect(lastCause(coalesced)).toMatchObject({ kind: "one-task", coalesced: true, isTrouble: true });
    expect(lastCause(new QueryLog({ cores: 64 }).fileRead(tasksOf(4, 20e6))).kind).toBe("few-tasks");
    expect(lastCause(new QueryLog({ cores: 4 }).fileRead(tasksOf(4, 20e6))).kind).toBe("even");
  });

  test("a join that multiplies rows", () => {
    const task = (own, _, joined) => ({ ...own, updates: [...own.updates.slice(0, 2), [joined, ROWS, 4e7]] });
    const cause = lastCause(new QueryLog().shuffleJoin({ rows: tasksOf(20, 1e6), task }));
    expect(cause).toMatchObject({ kind: "row-explosion", factor: 40 });
  });

  test.each([
    [50_000, "nested-loop"],
    [1, "even"],
  ])("a nested loop over %i rows is %s", (rows, kind) => {
    const [left, right] = [scan("shop.events", "at#1L"), scan("shop.periods", "start#2L")];
    const sent = broadcast(right);
    const joined = join("BroadcastNestedLoopJoin BuildRight, Inner, (at#1L >= start#2L)", left, sent);
    const tasks = tasksOf(8, 2e6).map((each) => ({
      seconds: 60,
      updates: [
        [left, ROWS, each],
        [joined, ROWS, each],
      ],
    }));
    const log = new EventLog()
      .start(0, joined)
      .stage({ id: 0, execution: 0, tasks: [{ updates: [[right, ROWS, rows]] }] })
      .driverUpdates(0, [sent, ROWS, rows])
      .stage({ id: 1, execution: 0, tasks });
    expect(lastCause(log.end(0)).kind).toBe(kind);
  });

  test("spill in ordinary tasks", () => {
    const log = new QueryLog().shuffleJoin({
      rows: tasksOf(20, 5e6),
      task: (own) => ({ ...own, spillBytes: 2 ** 30 }),
    });
    expect(lastCause(log)).toMatchObject({ kind: "spill", isTrouble: true });
  });

  test("a stuck task has the rows that the others left of its shuffle", () => {
    const task = (own, index) => (index === 0 ? { end: "running" } : own);
    const log = new QueryLog().shuffleJoin({ rows: HOT, task, isRunning: true }).wait(600).stop();
    expect(lastCause(log)).toMatchObject({ kind: "stuck-task", seconds: 601, hot: { rows: 20e6 - 100_000 } });
  });
});

test("a failure is told once, by the innermost of the nested executions", () => {
  const error = "java.lang.OutOfMemoryError: Java heap space";
  const command = node("Execute SaveAsV1TableCommand");
  const log = new EventLog()
    .start(0, command)
    .start(1, command, { root: 0 })
    .start(2, scan("shop.events", "id#1L"), { root: 0 })
    .stage({ id: 0, execution: 2, tasks: [{ end: "running" }], failure: error });
  expect(failuresOf(log.end(2, error).end(1, error).end(0, error).read()).map(({ id }) => id)).toEqual([2]);
});
