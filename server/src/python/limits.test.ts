// @module-tag slow
import { expect, test } from "vitest";
import { AB, evaluated } from "./testing";

const JOIN = '\na.join(b, "k")';

test.each([
  ["endless recursion", "def f(x): return f(x)\nf(a)"],
  ["recursion that branches", "def f(n): return f(n + 1) + f(n + 1)\nf(0)"],
  ["recursion under an unknown condition", "def f(x):\n  if x: return f(x.a) + f(x.b) + f(x.c)\nf(tree)"],
  ["an endless loop", "while True: n = 1"],
  ["a huge range", "for i in range(10**12): n = i"],
  ["nested loops", "for i in range(9999):\n  for j in range(9999):\n    for k in range(9999): n = k"],
  ["huge values", 's = "x" * 10**10; n = 9**9**9; l = [0] * 10**10; m = 1 << 10**10'],
  [
    "values that double",
    's = "x"; l = [1]; n = 2; c = a.k\nfor i in range(99): s += s; l += l; n *= n; c = c + c\na.filter(c)',
  ],
  ["an endless range", 'spark.range(1e999); spark.range(float("nan"))'],
  ["a list inside itself", "l = []\nl.append(l)\nm = l if x else [l]\na.select(l == m, l)"],
  ["a class that makes itself", 'class C:\n  other: "C"\n  def __init__(self, c: "C"): self.c = C(c.other)'],
  ["a chain of 2,000 calls", `a = a${'.filter("v > 1")'.repeat(2000)}`],
  ["a chain of 2,000 calls on an unknown value", `x = y${".distinct()".repeat(2000)}.withColumn("a", z)`],
  ["a sum of 5,000 strings", `spark.sql("select 1"${' + " + 1"'.repeat(50)}${' + " "'.repeat(5000)})`],
  ["a list of 10,000 values", "a = a.filter(a.k.isin([n for n in range(10000)]))"],
])(
  "%s does not hide the join after it",
  async (_, code) => {
    expect((await evaluated(AB + code + JOIN)).joins.map(({ sides }) => sides)).toEqual(["a | b"]);
  },
  30_000,
);

test("a DataFrame can be joined to itself 40 times", async () => {
  expect((await evaluated(`${AB}for _ in range(40): a = a.join(a, "k").select("k")`)).joins).toHaveLength(40);
});

test("a loop past its limit leaves an unknown step that names the limit", async () => {
  const { operators } = await evaluated(`${AB}for _ in range(10000): a = a.distinct()${JOIN}`);
  expect(operators.find(({ kind }) => kind === "opaque").label).toMatch(/limit of 5000 Spark calls/);
});

test("brackets past the limit cost their statement, with a message", async () => {
  const { joins, problems } = await evaluated(`${AB}x = ${"(".repeat(100_000)}${")".repeat(100_000)}${JOIN}`);
  expect(joins).toHaveLength(1);
  expect(problems).toEqual([expect.stringContaining("limit of 200")]);
});
