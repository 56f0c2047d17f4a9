import { describe, expect, test } from "vitest";
import { EventLog, exchange, node, scan, shuffling } from "../logs/testing/event-log";
import { keySpreadOf } from "./hot-keys";
import { type JoinOptions, partitionsWith, RunBuilder } from "./testing";

function spreads(options: JoinOptions) {
  const stage = new RunBuilder().join(options).run().executions[0].stages.at(-1);
  const [events, accounts] = stage.inputs.map((input) => keySpreadOf(stage, input));
  return { events, accounts, rows: events.hot.map(({ rows }) => rows) };
}

describe("one partition to a task", () => {
  test("a hot key's rows are its excess over an ordinary partition", () => {
    const { events, accounts, rows } = spreads({ events: partitionsWith(32, { 3: 9000, 20: 41_000 }) });
    expect([events.verdict, events.rows, rows, accounts.verdict]).toEqual(["hot", 80_000, [40_000, 8000], "even"]);
  });

  test("NULLs land in partition 42 mod n", () => {
    const { events } = spreads({ events: partitionsWith(32, { 10: 41_000, 11: 9000 }) });
    expect(events.hot.map(({ isWhereNullsLand }) => isWhereNullsLand)).toEqual([true, false]);
  });

  test("few keys fill partitions unevenly by chance, and none of them is hot", () => {
    const keys = [0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 6];
    expect(spreads({ events: keys.map((count) => count * 1000) }).events.verdict).toBe("unknown");
  });

  test("few partitions do not show that a key is even", () => {
    expect(spreads({ events: [1000, 1000, 1700, 1000] }).events.verdict).toBe("unknown");
  });
});

describe("partitions that AQE split", () => {
  const accounts = [101, 102, 103, 103, 103, 104, 105, 105, 106, 107, 108];

  test("add up again, and the other side's copies count once", () => {
    const events = [1000, 1000, 5000, 5000, 3000, 1000, 4000, 3000, 1000, 1000, 1000];
    const found = spreads({ events, accounts, accountRows: 836, partitions: 8, splits: [3, 2] });
    expect([found.rows, found.accounts.verdict]).toEqual([[12_000, 6000], "even"]);
    expect(found.events.hot[0].isWhereNullsLand).toBe(true);
  });

  test("are found by their rows where the other side's counts are all alike", () => {
    const events = [1000, 1000, 1000, 5000, 5000, 3000, 1000, 1000];
    expect(spreads({ events, accountRows: 600, partitions: 6, splits: [3] }).rows).toEqual([12_000]);
  });
});

describe("partitions that AQE merged", () => {
  test("the other side tells how many partitions the hot task has", () => {
    const found = spreads({
      events: [16_000, 52_000, 16_000, 16_000, 14_000],
      accounts: [1600, 200, 1600, 1600, 1400],
      partitions: 64,
    });
    expect([found.rows, found.events.hot[0].isWhereNullsLand]).toEqual([[50_000], false]);
    expect(found.accounts.verdict).toBe("even");
  });

  test("the other side's hot key does not make a full task look hot", () => {
    const found = spreads({ events: [10_000, 61_000, 21_000], accounts: [1000, 100, 2100], partitions: 32 });
    expect([found.rows, found.accounts.hot]).toEqual([[60_000], []]);
  });

  test("a hot key near the place of the NULLs may be either", () => {
    const events = [21_000, 21_000, 91_000, 21_000];
    const found = spreads({ events, accounts: [2100, 2100, 100, 2100], partitions: 64 });
    expect(found.events.hot).toEqual([{ rows: 90_000, isWhereNullsLand: undefined }]);
  });

  test.each([
    ["two equal tasks", [100_200, 99_800], [1000, 9000]],
    ["equal tasks that are out of proportion", [10_000, 10_000, 10_000, 10_000], [1000, 600, 1000, 1000]],
  ])("%s may hide one", (_, events, accounts) => {
    expect(spreads({ events, accounts, partitions: 200 }).events.verdict).toBe("unknown");
  });
});

test("a task that is stuck has the rows that no other has read", () => {
  const found = spreads({ events: partitionsWith(15), shuffled: 66_000, accountRows: 1600, partitions: 16, stuck: 1 });
  expect(found.rows).toEqual([50_000]);
});

test("a stage that left much of its shuffle unread shows nothing", () => {
  expect(spreads({ events: partitionsWith(16, { 3: 9000 }), shuffled: 90_000 }).events.verdict).toBe("unknown");
});

test("a union that reads one exchange twice, in tasks of other sizes, shows nothing", () => {
  const shuffle = exchange("k#1L", scan("shop.t", "k#1L"), 8);
  const tasks = [1500, 369, 403, 524, 204].map((rows) => ({ updates: [[shuffle, "records read", rows]] }));
  const log = new EventLog().start(0, node("Union", [shuffle, shuffle]));
  log.stage({ id: 0, execution: 0, tasks: [shuffling(shuffle, 1500)] }).stage({ id: 1, execution: 0, tasks });
  const stage = log.read().executions[0].stages[1];
  expect(keySpreadOf(stage, stage.inputs[0]).verdict).toBe("unknown");
});
