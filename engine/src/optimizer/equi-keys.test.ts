import { expect, test } from "vitest";
import { exprText } from "../logical";
import { typeText } from "../spark";
import { plan } from "./testing";

const keysOf = async (condition: string, options = {}) =>
  (await plan(`SELECT * FROM big a JOIN mid b ON ${condition}`, options)).join.keys;

test.each([
  ["a.k = b.k", ["k"]],
  ["b.w = a.id AND a.k = b.k", ["id", "k"]],
  ["NOT (a.k <> b.k)", ["k"]],
  ["a.k = b.k AND b.k = a.k", ["k"]],
  ["upper(a.s) = b.t", ["upper(s)"]],
  ["a.k <=> b.k", ["coalesce(k, 0)", "isnull(k)"]],
  ["(a.k = b.k AND a.v > 1) OR (b.k = a.k AND b.w > 1)", ["k"]],
  ["(a.k, a.id) = (b.k, b.w)", ["struct(k, id)"]],
  ["a.k = b.k OR a.id = b.w", []],
  ["a.k - b.k = 0", []],
  ["a.k BETWEEN b.k AND b.w", []],
  ["a.k = 1 AND b.k = 1", []],
])("the left keys of %s", async (condition, keys) => {
  expect((await keysOf(condition)).left.map(exprText)).toEqual(keys);
});

test("what is not a key is a residual", async () => {
  expect((await keysOf("a.k = b.k AND a.id < b.w")).residual.map(exprText)).toEqual(["(id < w)"]);
});

test("a spelt-out null-safe equality is a key from Spark 4.0 only", async () => {
  const condition = "a.k = b.k OR (a.k IS NULL AND b.k IS NULL)";
  expect((await keysOf(condition, { version: "4.0" })).left).toHaveLength(2);
  expect((await keysOf(condition, { version: "3.5" })).left).toHaveLength(0);
});

test.each([
  ["3.5", "int"],
  ["4.1", "bigint"],
])("on Spark %s an int and a string are both hashed as %s", async (version, type) => {
  const { left, right } = await keysOf("a.v = b.t", { version });
  expect([...left, ...right].map((key) => typeText(key.type))).toEqual([type, type]);
});

test("two constant columns are no key", async () => {
  const { join } = await plan(
    "SELECT * FROM (SELECT *, 0 salt FROM big) a JOIN (SELECT *, 0 salt FROM mid) b ON a.k = b.k AND a.salt = b.salt",
  );
  expect(join.keys.left.map(exprText)).toEqual(["k"]);
});

test("a condition that cannot be read leaves the strategy unknown", async () => {
  expect((await plan("SELECT * FROM big a JOIN mid b ON a.k < b.k AND ${more}")).choices).toEqual(["inner unknown"]);
});
