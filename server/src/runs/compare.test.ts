import { describe, expect, test } from "vitest";
import { QueryLog, tasksOf } from "../logs/testing/queries";
import { compareRuns } from "./compare";

/** 21.9M rows, of which one task has 20M. */
const HOT = tasksOf(20, 100_000, 20e6);
const EVEN = tasksOf(20, 21.9e6 / 20);
const TIMEOUT = "org.apache.spark.SparkException: Could not execute broadcast in 300 secs.";

const times = (factor: number, rows: number[]) => rows.map((each) => each * factor);
const skewed = () => new QueryLog().shuffleJoin({ rows: HOT });

function outcome(before: QueryLog, after: QueryLog) {
  const { verdict, fates, failures } = compareRuns(before.read(), after.read());
  return [verdict, ...[...failures, ...fates].map(({ kind }) => kind)];
}

describe("a join's straggler", () => {
  test.each([
    ["is still there in the same run", skewed(), ["not-cured", "still-there"]],
    ["is gone after a broadcast", new QueryLog().broadcastJoin(EVEN), ["cured", "gone"]],
    ["is gone after a salt", new QueryLog().shuffleJoin({ rows: EVEN, isSalted: true }), ["cured", "gone"]],
    [
      "is smaller after too small a salt",
      new QueryLog().shuffleJoin({ rows: [...tasksOf(4, 5e6), ...tasksOf(190, 10_000)], isSalted: true }),
      ["partly-cured", "smaller"],
    ],
    [
      "has moved to the window after the salted join",
      new QueryLog().shuffleJoin({ rows: EVEN, isSalted: true, windowRows: HOT }),
      ["not-cured", "moved"],
    ],
    [
      "is not cured by a fifth of the input",
      new QueryLog().shuffleJoin({ rows: times(0.2, HOT) }),
      ["not-cured", "still-there"],
    ],
    [
      "is cured although thirty times the input makes each task as large",
      new QueryLog().shuffleJoin({ rows: times(30, EVEN), isSalted: true }),
      ["cured", "gone"],
    ],
    ["is only hidden by one partition", new QueryLog().shuffleJoin({ rows: [21.9e6] }), ["not-cured", "still-there"]],
    [
      "cannot be judged on a hundredth of the input",
      new QueryLog().broadcastJoin(times(0.01, EVEN)),
      ["unknown", "unknown"],
    ],
    ["is not gone where the cure fails", new QueryLog().broadcastJoin(EVEN, TIMEOUT), ["worse", "new", "unknown"]],
  ])("%s", (_, after, expected) => {
    expect(outcome(skewed(), after)).toEqual(expected);
  });

  test("is new where only the later run has it", () => {
    expect(outcome(new QueryLog().shuffleJoin({ rows: EVEN }), skewed())).toEqual(["worse", "new"]);
  });
});

test("a task that was stuck when the job was killed is the straggler that a later run sits through", () => {
  const task = (own, index) => (index === 0 ? { end: "running" } : own);
  const killed = new QueryLog().shuffleJoin({ rows: HOT, task, isRunning: true }).wait(150).stop();
  expect(outcome(killed, skewed())).toEqual(["not-cured", "still-there"]);
  expect(outcome(killed, new QueryLog().broadcastJoin(EVEN))).toEqual(["cured", "gone"]);
});

test("a stage that no longer spills but now straggles is not called cured", () => {
  const spilling = new QueryLog().shuffleJoin({ rows: EVEN, task: (own) => ({ ...own, spillBytes: 2 ** 30 }) });
  expect(outcome(spilling, skewed())).toEqual(["partly-cured", "new", "gone"]);
});

test("a task that was slow by chance is nothing to cure", () => {
  const task = (own, index) => (index === 3 ? { ...own, seconds: 900 } : own);
  const [noisy, calm] = [new QueryLog().shuffleJoin({ rows: EVEN, task }), new QueryLog().shuffleJoin({ rows: EVEN })];
  expect(outcome(noisy, calm)).toEqual(["nothing-to-cure"]);
});

test("a failure is gone where its query succeeds", () => {
  const failed = new QueryLog().broadcastJoin(EVEN, TIMEOUT);
  expect(outcome(failed, new QueryLog().shuffleJoin({ rows: EVEN }))).toEqual(["cured", "gone"]);
  expect(outcome(failed, failed)).toEqual(["not-cured", "still-there"]);
});

test("an error that has nothing to do with size does not decide the verdict", () => {
  const error = "java.lang.ArithmeticException: Division by zero";
  const [before, after] = [skewed(), new QueryLog().shuffleJoin({ rows: EVEN })].map((log) =>
    log.shuffleJoin({ rows: EVEN, table: "shop.refunds", error }),
  );
  expect(outcome(before, after)).toEqual(["cured", "still-there", "gone"]);
});

test("queries are paired by their tables, whatever their ids, their order and the day in a name", () => {
  const before = new QueryLog().shuffleJoin({ rows: HOT, table: "shop.clicks_20260601" }).shuffleJoin({ rows: HOT });
  const after = new QueryLog()
    .fileRead(EVEN)
    .shuffleJoin({ rows: HOT })
    .shuffleJoin({ rows: EVEN, table: "shop.clicks_20260602", isSalted: true });
  const { verdict, fates, stages } = compareRuns(before.read(), after.read());
  expect(verdict).toBe("partly-cured");
  expect(fates.map(({ kind, before, after }) => [kind, before.executed.id, after.executed.id]).sort()).toEqual([
    ["gone", 2, 6],
    ["still-there", 5, 3],
  ]);
  expect(stages.filter((pair) => !pair.before).map((pair) => pair.after.executed.id)).toEqual([0]);
});

test("the turns of a loop pair up in order", () => {
  const looped = (hotTurn: number) => {
    const log = new QueryLog();
    for (let turn = 0; turn < 30; turn++) log.shuffleStep(turn === hotTurn ? HOT : EVEN);
    return log;
  };
  expect(outcome(looped(17), looped(17))).toEqual(["not-cured", "still-there"]);
  expect(outcome(looped(17), looped(-1))).toEqual(["cured", "gone"]);
});

test("a changed setting is listed with both values", () => {
  const conf = { "spark.sql.shuffle.partitions": "400" };
  const { settings } = compareRuns(skewed().read(), new QueryLog({ conf }).shuffleJoin({ rows: HOT }).read());
  expect(settings).toEqual([{ key: "spark.sql.shuffle.partitions", before: undefined, after: "400" }]);
});
