// The fixtures are logs that PySpark 4.1.2 and 3.5.5 wrote on two local cores, with 4 shuffle partitions and no automatic
// broadcast. They were cut down to these cases, and their stacks, settings, hosts and users were emptied.
// Each job description names a case. Most write to the `noop` format, and each table is a range in two partitions.
// Table a has 1,000 rows, 10 for each key from 0 to 99. Tables b and c have one row for each key below 50 and 20.
import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readLines } from "../testing/event-log";

function recorded(name: string) {
  const text = gunzipSync(readFileSync(new URL(`fixtures/${name}.gz`, import.meta.url))).toString();
  const lines = text.trimEnd().split("\n");
  const run = readLines(lines);
  const descriptions = new Map(
    lines
      .map((line) => JSON.parse(line))
      .filter((event) => event.description)
      .map((event) => [event.executionId, event.description]),
  );
  return {
    text,
    run,
    named: (description: string) => run.executions.filter(({ id }) => descriptions.get(id) === description),
  };
}

const sum = (amounts: readonly number[] = []): number => amounts.reduce((a, b) => a + b, 0);

describe("the joins of a real log", () => {
  const { named } = recorded("joins-4.1");
  const A_WITH_B = [[1000, 50, 500]];

  test.each([
    ["self", "a with itself", [[1000, 1000, 10_000]]],
    ["empty", "a with none of b", []],
    ["nomatch", "a with b, on keys that never match", [[1000, 50, 0]]],
    ["subquery", "b with c, in a scalar subquery", [[50, 20, 20]]],
    ["cartesian", "b with c, each in two partitions", [[50, 20, 1000]]],
    ["sorted-smj", "a with b, sampled for a sort", A_WITH_B],
    ["table", "a with b, under saveAsTable", A_WITH_B],
    ["retry", "a with b, with a task that fails once", A_WITH_B],
  ])("count each row once in the case %s: %s", (name, _, expected) => {
    const joins = named(name).flatMap((execution) => execution.joins);
    expect(joins.map(({ left, right, outputRows }) => [left.rows, right.rows, outputRows])).toEqual(expected);
  });

  test("give each side of a self-join its half of what the tasks read", () => {
    const [{ left, right, stage }] = named("self")[0].joins;
    expect([left.input, right.input, stage?.tasks].map((read) => sum(read?.rows))).toEqual([1000, 1000, 2000]);
  });

  test("are not listed again where a cache of them is read, whose rows count and not its batches", () => {
    // The cache of a with b is counted, then joined with c, and then grouped.
    const executions = named("cached");
    expect(executions.map(({ joins }) => joins.map(({ outputRows }) => outputRows))).toEqual([[500], [200], []]);
    expect(sum(executions[2].stages[0].tasks.rows)).toBe(500);
  });
});

describe("the failures of a real log", () => {
  const { text, run, named } = recorded("failures-3.5");

  // Where a broadcast fails, the query has two: that of c is sound, and that with the key b is not.
  test.each([
    ["result true", "result-too-large", "b"],
    ["result false", "result-too-large", "b"],
    ["timeout", "broadcast-timeout", "b"],
    ["raise true", "other", undefined],
  ])("have their kind, stage and join in the case %s", (name, kind, key) => {
    const [{ failure }] = named(name);
    expect(failure).toMatchObject({ kind, stage: { status: "failed" } });
    expect(failure?.join?.operator.keys.right[0].columns[0].name).toBe(key);
  });

  test("keep no error's text", () => {
    expect(text).toContain("PLANTED");
    expect(inspect(run, { depth: null, maxArrayLength: null })).not.toContain("PLANTED");
  });
});
