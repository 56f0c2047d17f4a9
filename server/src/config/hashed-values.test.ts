import { expect, test } from "vitest";
import { readConfig } from "./read-config";

function read(type: string, ...hot: string[]) {
  const items = hot.map((item) => `{ ${item}, share: 10% }`).join(", ");
  const { contents, problems } = readConfig(
    "joinlens.yaml",
    `tables:\n  t:\n    columns:\n      k: { type: ${type}, hot: [${items}] }\n`,
  );
  return {
    values: contents.tables[0].columns[0].hot.map(({ value }) => value),
    said: problems.map((it) => it.message),
  };
}

test("a hot value may be Spark's hash of it", () => {
  expect(read("string", "hash: -817158655", "value: US")).toEqual({ values: [{ hash: -817158655 }, "US"], said: [] });
});

test.each([
  ["string", ["hash: 2147483648"], [undefined], /is an int/],
  ["string", ["hash: abc"], [undefined], /is an int/],
  ["bigint", ["hash: 1"], [undefined], /Only text/],
  ["string", ["hash: 1, value: US"], ["US"], /not both/],
  ["string", ["value: guest", "hash: -817158655"], ["guest"], /with hash -817158655 is listed twice/],
])("%s with %s is a mistake", (type, hot, values, message) => {
  expect(read(type, ...hot)).toEqual({ values, said: [expect.stringMatching(message)] });
});
