import { expect, test } from "vitest";
import { printPlan } from "../logical";
import { parsePlan } from "../logical/testing/parse-plan";
import { RuleExecutor } from "./executor";
import { optimize } from "./optimize";
import { planningOf } from "./rules/testing";

const LIMITS = `
  GlobalLimit 3
  +- Sort [a#1], true
     +- GlobalLimit 5
        +- Relation t[a#1]`;

const lower = {
  name: "Lower",
  on: ["limit"],
  apply: (limit) => (limit.count > 1 ? { ...limit, count: limit.count - 1 } : limit),
};

/** The counts of the limits, from the top. */
function counts(strategy, rules, options = {}, text = LIMITS) {
  const result = new RuleExecutor([{ name: "Test", strategy, rules }], planningOf(), options).execute(parsePlan(text));
  return printPlan(result)
    .match(/(?<=Limit )\d+/g)
    .map(Number);
}

test("a batch runs once, or until nothing changes", () => {
  expect(counts("once", [lower])).toEqual([2, 4]);
  expect(counts("fixed-point", [lower])).toEqual([1, 1]);
});

test("a batch that never settles still ends", () => {
  const raise = { name: "Raise", on: ["limit"], apply: (limit) => ({ ...limit, count: limit.count + 1 }) };
  expect(counts("fixed-point", [raise])[0]).toBeLessThan(100);
});

test("neighbouring operator rules share one walk from the leaves up", () => {
  const trace = [];
  counts("once", [lower, { ...lower, name: "Again" }], {
    trace: ({ rule, after }) => trace.push(`${rule} ${after.count}`),
  });
  expect(trace).toEqual(["Lower 4", "Again 3", "Lower 2", "Again 1"]);
});

test("a rule is skipped in a tree that lacks what it needs", () => {
  const needsSort = { ...lower, needs: ["sort"] };
  expect(counts("once", [needsSort])).toEqual([2, 5]);
  expect(counts("once", [needsSort], { skipNothing: true })).toEqual([2, 4]);
});

test("a rule sees a pattern that its neighbour has just brought in", () => {
  const sort = {
    name: "Sort",
    on: ["limit"],
    apply: (limit) => ({ ...limit, child: { kind: "sort", by: [], global: true, child: limit.child } }),
  };
  expect(counts("once", [sort, { ...lower, needs: ["sort"] }], {}, "GlobalLimit 5\n+- Relation t[a#1]")).toEqual([4]);
});

test("the trace names each rule that changed the plan, with its batch and both plans", () => {
  const written = parsePlan(`
    Filter (a#1 > (1 + 2))
    +- Sort [a#1], true
       +- Relation t[a#1]`);
  const trace = [];
  optimize(written, planningOf(), {
    trace: ({ batch, rule, before, after }) =>
      trace.push([batch, rule, ...[before, after].map((plan) => printPlan(plan).split("\n")[0])]),
  });
  expect(trace).toEqual([
    [
      "Operator Optimization, first round",
      "PushDownPredicatesUntilMerged",
      "Filter (a#1 > (1 + 2))",
      "Sort [a#1], true",
    ],
    ["Operator Optimization, first round", "ConstantFolding", "Filter (a#1 > (1 + 2))", "Filter (a#1 > 3)"],
  ]);
});
