import { readFileSync } from "node:fs";
import { parseDataType } from "@joinlens/engine/spark";
import { expect, test } from "vitest";
import { roundedRange, withRoundedRanges } from "./rounded-ranges";
import { fixturePath, imported } from "./testing";

// Each step is the largest of 2, 5, 10, 20 and so on that fits 25 times into the range, or once for every ten rows.
test.each([
  ["bigint", "31000", "60003", 300, ["30000", "61000"]],
  ["bigint", "31000", "60003", 20, ["30000", "70000"]],
  ["bigint", "31000", "60003", 9, undefined],
  ["int", "1", "5", 300, ["0", "6"]],
  ["int", "0", "999", 300, ["0", "1000"]],
  ["int", "-999", "0", 300, ["-1000", "0"]],
  ["tinyint", "-128", "127", 300, ["-128", "127"]],
  ["bigint", "9007199254740993", "9007199254741993", 300, ["9007199254740980", "9007199254742000"]],
  ["decimal(5,2)", "-12.34", "286.66", 300, ["-20.00", "290.00"]],
  ["double", "1.5E-3", "42.7157", 300, ["0", "43"]],
  ["double", "1.5", "Infinity", 300, undefined],
  ["date", "1950-03-04", "1950-12-28", 300, ["1950-02-25", "1951-01-01"]],
  ["date", "0001-01-01", "9999-12-31", 300, ["0001-01-01", "9999-12-31"]],
  ["timestamp", "2023-11-14 22:13:21.5", "2023-11-18 07:22:04.5", 300, ["2023-11-14 22:13:20", "2023-11-18 09:33:20"]],
  ["boolean", "false", "true", 300, undefined],
])("%s from %s to %s in %i rows is given as %j", (type, min, max, rows, rounded) => {
  expect(roundedRange(min, max, parseDataType(type), rows)).toEqual(rounded);
});

test("only large partitions keep their exact range", () => {
  const columns = [{ name: "day", type: "int", distinct: 30, min: "101", max: "130" }];
  const range = (rows: number, partitionedBy: string[]) =>
    withRoundedRanges({ key: "t", date: "", wholeSchema: true, rows, partitionedBy, columns }).columns[0];
  expect(range(3000, ["day"])).toMatchObject({ min: "101", max: "130" });
  expect(range(2999, ["day"])).toMatchObject({ min: "100", max: "132" });
  expect(range(3000, [])).toMatchObject({ min: "100", max: "132" });
});

test("a cell's output with literals imports whole, and a hashed one replaces them", () => {
  const printed = readFileSync(fixturePath("literal-cell-output.txt"), "utf8");
  const { tables, text } = imported(printed);
  expect(tables[0].columns[1].hot.map(({ value }) => value)).toEqual(["user1@example.com", "user2@example.org"]);
  expect(tables[1].columns[2]).toMatchObject({ min: 31000n, max: 60003n });

  const hashed = printed
    .replace('"value": "user1@example.com"', '"hash": -7')
    .replace('"value": "user2@example.org", ', "");
  expect(imported(hashed, text).text).toContain(
    "          - { hash: -7, share: 0.6% }\n          - { share: 0.55% }\n",
  );
});
