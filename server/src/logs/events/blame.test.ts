import { describe, expect, test } from "vitest";
import {
  broadcast,
  EventLog,
  exchange,
  join,
  node,
  type PlanNode,
  ROWS,
  readLines,
  type Stage,
  scan,
  shuffling,
} from "../testing/event-log";
import { failureKindOf } from "./failure-kinds";

const ABORTED = "Job aborted due to stage failure: Task 3 in stage 7.0 failed 4 times, most recent failure: ";
const LOST = `${ABORTED}ExecutorLostFailure (executor 2 exited caused by one of the running tasks) Reason: `;

test.each([
  ["Cannot broadcast the table that is larger than 8.0 GiB: 9.2 GiB.", "broadcast-too-large"],
  ["Cannot broadcast the table over 512000000 rows: 600000000 rows.", "broadcast-too-large"],
  ["java.lang.OutOfMemoryError: Not enough memory to build and broadcast the table to all", "broadcast-memory"],
  [`${ABORTED}There is not enough memory to build hash map`, "hash-table-memory"],
  [`${ABORTED}SparkOutOfMemoryError: error while calling spill() : No space left on device`, "disk-full"],
  [`${ABORTED}java.lang.OutOfMemoryError: Java heap space`, "out-of-memory"],
  ["[UNABLE_TO_ACQUIRE_MEMORY] Unable to acquire 65536 bytes of memory, got 0.", "out-of-memory"],
  [`${LOST}Container killed by YARN for exceeding physical memory limits. 5.5 GB of 5.5 GB used.`, "out-of-memory"],
  [`${LOST}Container from a bad node: c_1 on host: h. Exit status: 137. Diagnostics:`, "out-of-memory"],
  [`${LOST}Command exited with code 52`, "out-of-memory"],
  [`${LOST}The executor with id 2 exited with exit code 137(SIGKILL, possible container OOM).`, "out-of-memory"],
  [`${LOST}Command exited with code 521`, "executor-lost"],
  [`${LOST}Executor heartbeat timed out after 137 ms`, "executor-lost"],
  ["org.apache.spark.shuffle.MetadataFetchFailedException: Missing an output location", "fetch-failed"],
  ["Job 4 cancelled part of cancelled job group 7", "cancelled"],
  ["[USER_RAISED_EXCEPTION] order cancelled: out of memory cards", "other"],
])("%s is %s", (error, kind) => {
  expect(failureKindOf(error)).toBe(kind);
});

describe("a broadcast that the driver could not build", () => {
  const TOO_LARGE = "Cannot broadcast the table that is larger than 8.0 GiB: 9.2 GiB.";
  const [small, large] = [broadcast(scan("shop.small", "b#2L")), broadcast(scan("shop.large", "c#3L"))];
  const first = join("BroadcastHashJoin [a#1L], [b#2L], Inner, BuildRight, false", scan("shop.a", "a#1L"), small);
  const plan = join("BroadcastHashJoin [a#1L], [c#3L], Inner, BuildRight, false", first, large);
  const collecting = (id: number, { children }: PlanNode, rows: number): Stage => ({
    id,
    execution: 0,
    tasks: [{ updates: [[children[0], ROWS, rows]] }],
  });
  const started = () => new EventLog().start(0, plan).stage(collecting(0, large, 9e8));

  test("is the one with no size, and its join is listed though it never ran", () => {
    const log = started()
      .stage(collecting(1, small, 5))
      .driverUpdates(0, [small, "data size", 1024]);
    const [{ failure, joins, status }] = log.end(0, TOO_LARGE).read().executions;
    expect(failure).toMatchObject({ kind: "broadcast-too-large", stage: { id: 0 }, join: { right: { rows: 9e8 } } });
    expect([status, joins]).toEqual(["failed", [failure?.join]]);
  });

  test("is not one whose stage was still running", () => {
    const log = started().stage({ ...collecting(1, small, 5), taskCount: 2, failure: "Job 1 cancelled" });
    expect(log.end(0, TOO_LARGE).read().executions[0].failure?.stage?.id).toBe(0);
  });

  test("is not named where two were being built", () => {
    const [{ failure }] = started()
      .stage(collecting(1, small, 5))
      .end(0, TOO_LARGE)
      .read().executions;
    expect(failure).toEqual({ kind: "broadcast-too-large", stage: undefined, join: undefined });
  });
});

describe("a stage that fails with no successful task", () => {
  const [left, right] = [exchange("a#1L", scan("shop.a", "a#1L")), exchange("b#2L", scan("shop.b", "b#2L"))];
  const merge = join("SortMergeJoin [a#1L], [b#2L], Inner", left, right);
  const killed = { Reason: "ExecutorLostFailure", "Loss Reason": "Command exited with code 137" };
  const failing = (plan: PlanNode, stage: Partial<Stage>) =>
    new EventLog()
      .start(0, plan)
      .stage({ id: 0, execution: 0, tasks: [shuffling(left, 9)] })
      .stage({ id: 1, execution: 0, tasks: [shuffling(right, 9)] })
      .stage({ id: 2, execution: 0, tasks: [{ end: killed }], failure: "It is gone.", ...stage });
  const blamed = { kind: "out-of-memory", stage: { id: 2 }, join: { operator: { strategy: "SortMergeJoin" } } };

  test("is found by the shuffles that it reads, and has its tasks' kind of failure", () => {
    expect(
      failing(merge, { parents: [0, 1] })
        .end(0, "It is gone.")
        .read().executions[0].failure,
    ).toMatchObject(blamed);
  });

  test("is found by its RDDs' names, in a log that ends there", () => {
    const plan = node("WholeStageCodegen (3)", [merge], ["duration"]);
    const [execution] = failing(plan, { scopes: ["collect", "WholeStageCodegen (3)", "Exchange"] }).read().executions;
    expect(execution).toMatchObject({ status: "failed", failure: blamed });
  });

  test("has no join where its RDDs are another plan's", () => {
    const [{ failure }] = failing(merge, { scopes: ["collect", "Window", "Exchange"] }).read().executions;
    expect(failure).toMatchObject({ stage: { id: 2, operators: [] }, join: undefined });
  });

  test("blames neither of two joins", () => {
    const plan = join("BroadcastHashJoin [a#1L], [c#3L], Inner, BuildRight", merge, broadcast(scan("shop.c", "c#3L")));
    const [{ failure, joins }] = failing(plan, { parents: [0, 1] }).read().executions;
    expect([joins.length, failure?.stage?.id, failure?.join]).toEqual([2, 2, undefined]);
  });

  test("fails no execution if AQE has only cancelled it", () => {
    const { lines } = failing(merge, { tasks: [], failure: "Job 2 cancelled" }).end(0);
    expect(readLines(lines.map((line) => line.replace(',"errorMessage":""', ""))).executions[0].status).toBe(
      "succeeded",
    );
  });
});
