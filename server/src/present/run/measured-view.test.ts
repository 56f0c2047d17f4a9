import { describe, expect, test } from "vitest";
import { QueryLog, tasksOf } from "../../logs/testing/queries";
import { plain } from "../text";
import { measuredJoinView } from "./measured-view";
import { formatSeconds } from "./names";

function unplacedView(log: QueryLog) {
  const run = log.read();
  const [execution] = run.executions;
  return measuredJoinView({ execution, executed: execution.joins[0], place: undefined, ties: [] }, run);
}

describe("a join's view", () => {
  test("gives its stage's straggler, spill and cause", () => {
    const task = (own, index) => ({ ...own, spillBytes: index === 0 ? 2 ** 31 : 0 });
    const view = unplacedView(new QueryLog().shuffleJoin({ rows: tasksOf(20, 1e5, 6e6), type: "FullOuter", task }));
    expect(view).toMatchObject({
      health: "trouble",
      brief: "sort-merge · largest task 6M rows, 60× · 60 s",
      verdict: "Stage 2 took 60 s in 20 tasks. The largest read 6M rows, 60× the median. The stage spilled 2 GB.",
      histogram: [
        { count: 1, rows: 6_000_100, standsOut: true },
        { count: 19, rows: 100_100, standsOut: false },
      ],
      flags: [],
    });
    expect(view.causes.map(plain)).toEqual([expect.stringContaining("neither side of a full outer join")]);
  });

  test("does not pass the rows of a failed query off as all of them", () => {
    const task = (own, index) => (index === 0 ? { end: "running" } : own);
    const error = "java.lang.OutOfMemoryError: Java heap space";
    const view = unplacedView(new QueryLog().shuffleJoin({ rows: tasksOf(20, 1e5, 6e6), task, error }));
    expect(view.health).toBe("trouble");
    expect(view.comparisons.find(({ figure }) => figure === "left").measured).toBe("at least 7.9M rows");
    expect(view.comparisons.map(({ figure }) => figure)).not.toContain("largestTask");
  });
});

test("a time is in the largest unit that leaves it two digits", () => {
  expect([0.01, 0.44, 9.96, 99, 100, 5400, 9000].map(formatSeconds)).toEqual([
    "<0.1 s",
    "0.4 s",
    "10 s",
    "99 s",
    "1.7 min",
    "90 min",
    "2.5 h",
  ]);
});
