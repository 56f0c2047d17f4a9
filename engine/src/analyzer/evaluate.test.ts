import { expect, test } from "vitest";
import { evaluate, literal, newAttribute } from "../logical";
import { castScalar, dialectFor, INT, PROFILES, parseDataType } from "../spark";
import { typedCall } from "./typing/typed-call";

const call = (name, ...args) =>
  typedCall(
    name,
    args.map((arg) => (arg?.kind ? arg : literal(arg))),
    dialectFor(PROFILES["3.5"], false),
  );
const unknown = newAttribute("k", INT);

test.each([
  ["007", "string", "int", 7n],
  [" 7 ", "string", "int", 7n],
  ["1.9", "string", "int", 1n],
  ["abc", "string", "int", null],
  ["3000000000", "string", "int", null],
  ["9007199254740993", "string", "bigint", 9007199254740993n],
  ["9007199254740993", "string", "double", 9007199254740992],
  [16777217n, "int", "float", 16777216],
  ["1.005", "string", "decimal(5,2)", "1.01"],
  [1000n, "int", "decimal(5,2)", null],
  ["2024-01-01 10:00:00", "string", "date", "2024-01-01"],
  ["2024-02-30", "string", "date", null],
  ["2024-01-01", "date", "timestamp", "2024-01-01 00:00:00"],
  [1, "double", "string", "1.0"],
])("%s cast from %s to %s", (value, from, to, expected) => {
  expect(castScalar(value, parseDataType(from), parseDataType(to))).toBe(expected);
});

test.each([
  ["LIKE with both wildcards", call("like", "banana", "%an_"), true],
  ["LIKE is anchored", call("like", "bananas", "%an_"), false],
  ["LIKE with an escaped wildcard", call("like", "axb", "a\\_b"), false],
  ["LIKE with an escaped wildcard that is there", call("like", "a_b", "a\\_b%"), true],
  ["false decides an AND", call("and", false, call("=", unknown, 1n)), false],
  ["NULL is not equal to anything", call("=", unknown, null), null],
  ["IN with a NULL and no match", call("in", 1n, 2n, null), null],
  ["null-safe equality", call("<=>", null, null), true],
  ["pmod is never negative", call("pmod", -7n, 4n), 1n],
  ["% keeps the sign", call("%", -7n, 4n), -3n],
  ["concat_ws skips NULLs", call("concat_ws", "_", "a", null, 3n), "a_3"],
  ["concat does not", call("concat", "a", null), null],
  ["an unknown column", call("+", unknown, 1n), undefined],
])("%s", (_, expr, expected) => {
  expect(evaluate(expr)).toBe(expected);
});
