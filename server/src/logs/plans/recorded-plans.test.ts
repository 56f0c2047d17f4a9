import { describe, expect, test } from "vitest";
import { type RunPlan, sourceOf } from "../../runs";
import { readPastedPlan } from "./pasted-plan";
import { readPlanInfo } from "./plan-info";
import { printExpr, printRunPlan } from "./testing/print-run-plan";
import { MODES, PLANTED, RECORDED } from "./testing/recorded-plans";

const executionOf = (text: string) => readPastedPlan(text).executions[0];
const withoutIds = (line: string) => line.replace(/#-?\d+(?![\d#])/g, "");
const linesOf = (plan: RunPlan, start: RegExp) =>
  printRunPlan(plan)
    .filter((line) => start.test(line))
    .map(withoutIds);
const JOIN = /^(\w+Join|Cartesian)\w* /;

/** From the queries. A name that holds a value is `?`. */
const JOINS = {
  literals: ["SortMergeJoin left_outer [concat(s)] [t] [>.cast(k,j)]"],
  aggregate: ["SortMergeJoin inner [total] [cast(j)]"],
  union: [],
  "slow pivot": ["SortMergeJoin full_outer [?] [t]"],
  "odd names": ["SortMergeJoin inner [my col, cast(no#1), r)] [cast(j), cast(d), cast.+(j)]"],
  struct: ["SortMergeJoin right_outer [getfield(st)] [cast(j)]"],
  wide: ["SortMergeJoin inner [c29] [id]"],
  self: ["SortMergeJoin inner [k] [k]"],
  subqueries: ["SortMergeJoin existence [s] [t]"],
  pruning: ["BroadcastHashJoin inner right [p] [j]"],
  loops: ["BroadcastNestedLoopJoin left_outer right [] [] [<.cast(k,j)]", "CartesianProduct inner [] []"],
  jdbc: ["SortMergeJoin inner [id] [id]"],
  "no AQE": ["SortMergeJoin inner [k] [k]", "BroadcastHashJoin inner right [s] [t]"],
};

describe.each(RECORDED)("Spark $version", ({ cases }) => {
  const logged = (name: string) => readPlanInfo(cases[name].info).plan;
  const pasted = (name: string, mode: (typeof MODES)[number]) => executionOf(cases[name][mode]).plan;
  const everyForm = (name: string) => [logged(name), ...MODES.map((mode) => pasted(name, mode))];
  const formsAfterRun = (name: string) => [logged(name), pasted(name, "simple after"), pasted(name, "formatted after")];

  test.each(Object.entries(JOINS))("the joins of %s are the same in the log and in each mode", (name, joins) => {
    for (const plan of everyForm(name)) expect(linesOf(plan, JOIN)).toEqual(joins);
  });

  test.each(Object.keys(cases))("no planted value of %s is kept", (name) => {
    const { info, ...texts } = cases[name];
    const results = [readPlanInfo(info).plan, ...Object.values(texts).map(readPastedPlan)];
    expect(JSON.stringify(results)).not.toMatch(PLANTED);
  });

  test("the planted values are in what Spark printed", () => {
    const planted = Object.keys(cases).filter((name) => PLANTED.test(JSON.stringify(cases[name].info)));
    expect(planted).toEqual(
      expect.arrayContaining(["literals", "forged", "aggregate", "union", "pivot", "slow pivot", "sources", "jdbc"]),
    );
  });

  test("no whole plan is called cut short", () => {
    for (const { info: _, ...texts } of Object.values(cases))
      for (const text of Object.values(texts)) expect(readPastedPlan(text).notes.join()).not.toContain("cut short");
  });

  test("a literal that spells another type of join leaves the join unread, unless the type is printed apart", () => {
    expect(linesOf(logged("forged"), /Join/)).toEqual(["SortMergeJoin"]);
    expect(executionOf(cases.forged.simple).joins).toEqual([]);
    expect(linesOf(pasted("forged", "formatted"), JOIN)).toEqual(["SortMergeJoin full_outer [] []"]);
  });

  test("a project keeps its columns beside literals with brackets and line breaks", () => {
    for (const plan of everyForm("literals")) {
      const { columns } = plan.operators.findLast((operator) => operator.kind === "project");
      expect(columns).toHaveLength(6);
      expect(columns.at(-1).column.name).toBe("k");
    }
  });

  test("a scan gives its table, its columns' types and its partition columns", () => {
    const scans = logged("pruning").operators.filter((operator) => operator.kind === "scan");
    const scan = scans.find(({ table }) => table.name === "default.a");
    expect(scans.map(({ table }) => table)).toContainEqual({
      name: "default.b",
      access: "catalog",
      format: "parquet",
      location: "/data/wh/b",
    });
    expect(scan.columns).toMatchObject([
      { name: "k", type: "bigint", isPartition: false },
      { name: "p", type: undefined, isPartition: true },
    ]);
    expect(scan.partitionFilters.map(({ functions }) => functions[0])).toEqual([
      "isnotnull",
      "dynamicpruningexpression",
    ]);
    expect(scan.subqueries).toHaveLength(1);
    expect(scan.children).toEqual([]);
  });

  test("odd names of a table's columns are kept whole", () => {
    for (const plan of everyForm("odd names"))
      expect(plan.operators.find((operator) => operator.kind === "scan").columns.map(({ name }) => name)).toEqual([
        "my col",
        "a.b",
        "x[0]",
        "größe",
        "no#1",
        "a,b",
        "r)",
      ]);
  });

  test("columns beyond those that a line lists come from the schema, and a key among them is traced", () => {
    const plan = logged("wide");
    const join = plan.operators.find((operator) => operator.kind === "join");
    const { scan, column } = sourceOf(join.children[0], join.keys.left[0].columns[0]);
    expect([scan.table.name, column.name, column.type]).toEqual(["default.wide", "c29", "bigint"]);
    expect(scan.columns.map(({ name }) => name)).toEqual(Array.from({ length: 30 }, (_, n) => `c${n}`));
    expect(new Set(scan.columns.map(({ id }) => id)).size).toBe(30);
    expect(plan.operators.findLast((operator) => operator.kind === "scan").buckets).toBe(4);
  });

  test("a reused exchange is one operator, and a key is traced through it", () => {
    for (const plan of formsAfterRun("self")) {
      expect(linesOf(plan, /^exchange|^reuse/).sort()).toEqual(["exchange hash [k] 2 requirement", "reuse [k, s]"]);
      const { children, keys } = plan.operators.find((operator) => operator.kind === "join");
      const [left, right] = [
        sourceOf(children[0], keys.left[0].columns[0]),
        sourceOf(children[1], keys.right[0].columns[0]),
      ];
      expect(right.scan).toBe(left.scan);
      expect(right.column.name).toBe("k");
    }
  });

  test("a cached join is listed once, however often the cache is read", () => {
    for (const plan of everyForm("cache")) {
      expect(linesOf(plan, JOIN).filter((line) => line.startsWith("Shuffled"))).toEqual([
        "ShuffledHashJoin inner right [k] [cast(j)]",
      ]);
      expect(linesOf(plan, /^cache/)).toHaveLength(2);
    }
  });

  test("a subquery is no input of its host", () => {
    for (const plan of everyForm("subqueries")) {
      const filters = plan.operators.filter(({ kind }) => kind === "filter");
      expect(filters.map(({ children }) => children.length)).toEqual([1, 1]);
      expect(filters[0].subqueries).toHaveLength(1);
      expect(linesOf(plan, /^aggregate/)).toContain("aggregate [] [min(j)] partial");
    }
  });

  test("steps give their keys and their causes", () => {
    for (const plan of everyForm("steps"))
      expect(linesOf(plan, /^(exchange|window|coalesce)|global/)).toEqual([
        "exchange hash [k] 2 requirement",
        "window [k] [s] n",
        "exchange hash [n] 3 repartition",
        "coalesce 2",
        "exchange range [s] 2 requirement",
        "sort [s] global",
      ]);
  });

  test("Hive, JDBC and V2 scans are named, and a query or a private folder is not", () => {
    expect(linesOf(logged("sources"), /^scan/)).toEqual([
      "scan catalog:hive:default.h [k:?, v:?, p:partition] [isnotnull(p), =(p)]",
      "scan path:parquet:/data/*/t~ [id:bigint, ?:string] [isnotnull(id)]",
      "scan local [id:?, ?:?]",
    ]);
    expect(linesOf(logged("jdbc"), /^scan/)).toEqual([
      "scan jdbc:jdbc:jt [id:bigint] [isnotnull(id), >(id)]",
      expect.stringMatching(/^scan \? \[id:\?\]/),
    ]);
    for (const plan of everyForm("v2")) {
      const scan = plan.operators.find((operator) => operator.kind === "scan");
      expect(scan.table).toEqual({ name: "/data/wh/a", access: "path", format: "parquet" });
      expect(scan.partitionFilters.map(({ functions }) => functions)).toEqual([["isnotnull"], ["="]]);
      expect(scan.dataFilters.map(printExpr).map(withoutIds)).toEqual(["isnotnull(s)", "not.=(s)"]);
    }
  });

  test("a write gives its target", () => {
    expect(["path write", "table write", "hive write"].flatMap((name) => linesOf(logged(name), /^write/))).toEqual([
      "write path:parquet:/data/out~ [p]",
      "write catalog:parquet:default.b []",
      "write catalog:hive:default.h []",
    ]);
  });

  test("a plan is final after its run, and with no AQE", () => {
    expect(MODES.map((mode) => executionOf(cases.self[mode]).isFinal)).toEqual([false, false, false, true, true]);
    expect(executionOf(cases["no AQE"].simple).isFinal).toBe(true);
  });

  test("the initial plan is kept beside the final one", () => {
    for (const mode of ["simple after", "formatted after"]) {
      const { initialPlan, joins } = executionOf(cases.self[mode]);
      expect(linesOf(initialPlan, /^exchange|^reuse/)).toEqual(Array(2).fill("exchange hash [k] 2 requirement"));
      expect(initialPlan.operators).toContain(joins[0].initial);
    }
  });

  test("a formatted plan that has run gives the rows of its joins' sides", () => {
    // Each table has 20 rows, and the filter leaves one of the broadcast's.
    const [shuffled] = executionOf(cases.struct["formatted after"]).joins;
    expect([shuffled.left.rows, shuffled.right.rows]).toEqual([20, 20]);
    const [broadcast] = executionOf(cases.pruning["formatted after"]).joins;
    expect([broadcast.left.rows, broadcast.right.rows]).toEqual([undefined, 1]);
  });

  test("the cost mode gives all of a table's columns, and the planner's size", () => {
    const scan = pasted("struct", "cost").operators.findLast((operator) => operator.kind === "scan");
    expect(scan.allColumns).toEqual(["j", "t", "d"]);
    const printed = /default\.b\[.*sizeInBytes=([\d.]+) B\)/.exec(cases.struct.cost)[1];
    expect(scan.metrics.plannerBytes).toBe(Number(printed));
  });

  test("the codegen mode's stages make one plan", () => {
    const { codegen, simple } = cases["no AQE"];
    expect(readPastedPlan(codegen).executions).toHaveLength(1);
    expect(linesOf(executionOf(codegen).plan, /^(?!aggregate)/)).toEqual(
      linesOf(executionOf(simple).plan, /^(?!aggregate)/),
    );
  });

  test("the table that EXPLAIN shows is read", () => {
    expect(linesOf(executionOf(cases["no AQE"].show).plan, JOIN)).toEqual(["SortMergeJoin inner [s] [t]"]);
  });
});
