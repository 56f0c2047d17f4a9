import { expect, test } from "vitest";
import { equalData, Interner, memoize } from "./memo";

test("a function is computed once for each object, even where it gives nothing", () => {
  const calls = [];
  const noted = memoize((key) => void calls.push(key));
  const [a, b] = [{}, {}];
  for (const key of [a, b, a, b]) noted(key);
  expect(calls).toHaveLength(2);
});

class Handle {}
const handle = new Handle();

test.each([
  [{ a: [1n, "x"], b: undefined }, { a: [1n, "x"] }, true],
  [{ a: 1 }, { a: 1, b: 2 }, false],
  [[1], { 0: 1 }, false],
  [Number.NaN, Number.NaN, true],
  [0, -0, false],
  [{ handle }, { handle }, true],
  [new Handle(), new Handle(), false],
  [new Set([1]), new Set([2]), false],
])("%o and %o are equal data: %s", (a, b, equal) => {
  expect([equalData(a, b), equalData(b, a)]).toEqual([equal, equal]);
});

const intern = (interner, data, input = handle) => interner.intern(1, ["test", input], data, () => ({}));

test("a later pass gets the earlier value of the same inputs and equal data", () => {
  const interner = new Interner();
  const [one, two] = [intern(interner, [1]), intern(interner, [2])];
  interner.nextPass();
  expect([one, two]).not.toContain(intern(interner, [1], new Handle()));
  expect(intern(interner, [2])).toBe(two);
  expect(intern(interner, [1])).toBe(one);
});

test("the turns of a loop keep their own values, in order", () => {
  const interner = new Interner();
  const turns = [intern(interner, 0), intern(interner, 0)];
  expect(turns[0]).not.toBe(turns[1]);
  interner.nextRevision();
  expect([0, 0, 0].map(() => turns.indexOf(intern(interner, 0)))).toEqual([0, 1, -1]);
});

test.each([
  [1, true],
  [2, false],
])("after %d revisions without it, a value is kept: %s", (idle, kept) => {
  const interner = new Interner();
  const value = intern(interner, 0);
  for (let revision = 0; revision <= idle; revision++) interner.nextRevision();
  expect(intern(interner, 0) === value).toBe(kept);
});
