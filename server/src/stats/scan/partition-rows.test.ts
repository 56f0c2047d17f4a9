import { expect, test } from "vitest";
import { parse } from "yaml";
import { about, predict } from "../../../../engine/src/runtime/testing";
import { withRoundedRanges } from "../rounded-ranges";
import { merged } from "../testing";
import { largestPartitions, partitionHistograms } from "./partition-rows";

const dayAt = (at: number) => new Date(Date.UTC(2020, 0, 1 + at)).toISOString().slice(0, 10);

/** 2,000 days that grow twentyfold, with slow weekends, a spike on day 700, and nothing from day 1,000 to 1,059. */
const DAYS = Array.from({ length: 2060 }, (_, at) => ({
  at,
  rows: Math.round(1e5 * 20 ** (at / 2060) * (at % 7 < 2 ? 0.5 : 1) * (at === 700 ? 30 : 1)),
})).filter(({ at }) => at < 1000 || at >= 1060);

function measured(columns, valuesAt, days = DAYS) {
  const files = days.map(({ at, rows }) => ({
    partition: new Map(columns.map(({ name }, place) => [name, valuesAt(at)[place]])),
    rows,
  }));
  const rows = days.reduce((sum, day) => sum + day.rows, 0);
  const histograms = partitionHistograms(files, columns);
  const partitionedBy = columns.map(({ name }) => name);
  const all = [{ name: "k", type: "bigint", distinct: 10 }, ...columns];
  return { key: "t", rows, bytes: rows, partitionedBy, columns: all, histograms, wholeSchema: true, date: dayAt(2060) };
}

const digits = (at: number) => dayAt(at).replaceAll("-", "");
const parts = (type: string) => ["year", "month", "day"].map((name) => ({ name, type }));

test.each([
  ["dates", [{ name: "day", type: "date" }], (at) => [dayAt(at)], (at) => `day >= '${dayAt(at)}'`],
  ["timestamps", [{ name: "day", type: "timestamp" }], (at) => [dayAt(at)], (at) => `day >= '${dayAt(at)}'`],
  ["text", [{ name: "p", type: "string" }], (at) => [digits(at)], (at) => `p >= '${digits(at)}'`],
  ["dates as integers", [{ name: "p", type: "int" }], (at) => [digits(at)], (at) => `p >= ${digits(at)}`],
  ["integers", [{ name: "p", type: "int" }], (at) => [`${at}`], (at) => `p >= ${at}`],
  [
    "three integers",
    parts("int"),
    (at) => dayAt(at).split("-"),
    (at) => `year * 10000 + month * 100 + day >= ${digits(at)}`,
  ],
  ["three texts", parts("string"), (at) => dayAt(at).split("-"), (at) => `concat(year, month, day) >= '${digits(at)}'`],
])(
  "2,000 partitions by %s take 40 lines, and tell the rows from any on within 3%%",
  async (_, columns, valuesAt, from) => {
    const { text, tables, problems, notes } = merged("", { tables: [measured(columns, valuesAt)] });
    expect([problems, notes]).toEqual([[], []]);
    expect(tables[0].histograms[0].buckets.length).toBeLessThanOrEqual(40);
    expect(text.split("\n").length).toBeLessThan(60);

    const starts = [2059, 2050, 2030, 1970, 1700, 1030, 701, 300];
    const ranges = [...starts.map((start) => [start, 3000]), [700, 701]];
    const queries = ranges.map(
      ([start, end]) =>
        `SELECT * FROM (SELECT * FROM t WHERE ${from(start)} AND NOT ${from(end)}) JOIN customers USING (k)`,
    );

    const { joins } = await predict(queries.join(";"), { tables: parse(text, { schema: "failsafe" }).tables });
    for (const [index, [start, end]] of ranges.entries()) {
      const real = DAYS.filter(({ at }) => at >= start && at < end).reduce((sum, { rows }) => sum + rows, 0);
      expect(Math.abs(about(joins[index].left.rows) / real - 1), `from ${start}`).toBeLessThan(0.03);
    }
  },
);

test("equal partitions take one line beside the latest, and measuring again replaces or removes it", () => {
  const table = (rows: number) =>
    withRoundedRanges(
      measured(
        [{ name: "day", type: "date" }],
        (at) => [dayAt(at)],
        DAYS.slice(0, 900).map(({ at }) => ({ at, rows })),
      ),
    );
  const before = merged("tables: { t: { columns: { day: { type: date, hot: [] } } } }", { tables: [table(100)] });
  expect(before.text).toContain("{ from: 2020-01-01, to: 2022-06-04, distinct: 886, rows: 88600, files: 886 }");
  expect(before.tables[0].columns[1].hot).toBeUndefined();
  expect(merged(before.text, { tables: [table(200)] }).changes).toContain("  histograms.day: 15 lines");
  // The value of so small a partition may be somebody's own.
  expect(merged(before.text, { tables: [table(99)] }).text).not.toContain("histograms");
});

test("partitions by free text are hashed, and small ones are left out", () => {
  const files = Object.entries({ north: 900, "007": 150, "ann@example.com": 5 }).map(([name, rows]) => ({
    partition: new Map([["region", name]]),
    rows,
  }));
  const columns = [{ name: "region", type: "string", hot: largestPartitions(files, "region") }];
  expect(withRoundedRanges({ key: "t", rows: 1055, columns }).columns[0].hot).toEqual([
    { hash: expect.any(Number), share: 900 / 1055 },
    { value: "007", share: 150 / 1055 },
  ]);
});
