import { expect, test } from "vitest";
import { INT } from "../spark";
import { literal, predicate } from "./expr";
import { drawTree, ExprPrinter, printPlan } from "./print";

const column = (name: string, id: number, type = INT) => ({ kind: "attribute", name, id, type });
const scan = (table: string, ...columns) => ({ kind: "scan", table, columns, format: "parquet" });
const [a, b] = [column("a", 70), column("b", 31, { kind: "bigint" })];

test("a plan prints with Spark's branches, its subqueries one level deeper, and ids as they appear", () => {
  const exists = { kind: "subquery", form: "exists", values: [], correlated: [a], plan: scan("v", column("c", 5)) };
  const left = { kind: "filter", condition: exists, child: scan("t", a) };
  const join = { kind: "join", type: "left_outer", left, right: scan("u", b), condition: predicate("=", a, b) };
  expect(printPlan(join).split("\n")).toEqual([
    "Join LeftOuter, (a#1 = b#2L)",
    ":- Filter exists#3 [a#1]",
    ":  :  +- Relation v[c#4] parquet",
    ":  +- Relation t[a#1] parquet",
    "+- Relation u[b#2L] parquet",
  ]);
});

test.each([
  [predicate("not", predicate("in", a, literal(1n), literal(null))), "NOT a#1 IN (1,null)"],
  [predicate("or", predicate("like", a, literal("x%")), predicate("isnull", a)), "(a#1 LIKE x% OR isnull(a#1))"],
  [predicate("case", literal(true), a, literal(0n)), "CASE WHEN true THEN a#1 ELSE 0 END"],
  [{ ...predicate("count", a), distinct: true }, "count(distinct a#1)"],
  [{ kind: "cast", child: a, type: b.type }, "cast(a#1 as bigint)"],
])("expression %# prints as in Spark", (expr, text) => {
  expect(new ExprPrinter().expr(expr)).toBe(text);
});

test("credentials are masked in tables and in literals", () => {
  const url = "jdbc:mysql://ann:hunter2@db/shop";
  const text = printPlan({ kind: "filter", condition: predicate("=", a, literal(url)), child: scan(url, a) });
  expect(text).not.toContain("hunter2");
  expect(text.match(/@db\/shop/g)).toHaveLength(2);
});

const BY_NUMBER = { line: String, children: (level: number) => (level > 0 ? [level - 1, level - 1] : []) };

test("a small shared subtree is drawn at each use", () => {
  expect(drawTree(2, BY_NUMBER).split("\n")).toEqual(["2", ":- 1", ":  :- 0", ":  +- 0", "+- 1", "   :- 0", "   +- 0"]);
});

test("a tree that doubles 60 times refers to the lines that it would repeat", () => {
  const lines = drawTree(60, BY_NUMBER).split("\n");
  expect(lines.length).toBeLessThan(1000);
  expect(lines.at(-1)).toBe("+- 59 (as on line 2)");
});
