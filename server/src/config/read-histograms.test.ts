import { expect, test } from "vitest";
import { readConfig } from "./read-config";

function read(histograms: string) {
  const columns = "{ day: date, dt: string, year: int, month: int, ok: boolean, open: {} }";
  const { contents, problems } = readConfig(
    "joinlens.yaml",
    `tables: { t: { columns: ${columns}, histograms: ${histograms} } }`,
  );
  return { ...contents.tables[0], problems: problems.map(({ message }) => message) };
}

test("a histogram is read in its column's type, and gives the column its range", () => {
  const { histograms, columns, problems } = read(`{
    DT: [{ from: 20240101, to: 20240627, distinct: 170, rows: 1.7M }, { value: 20240628, rows: 20k, files: 2 }],
    year/month: [{ from: 2023/9, to: 2023/10, rows: 5 }] }`);
  expect(problems).toEqual([]);
  expect(histograms).toEqual([
    {
      columns: ["DT"],
      buckets: [
        { from: "20240101", to: "20240627", distinct: 170, rows: 1_700_000 },
        { from: "20240628", to: "20240628", rows: 20_000, files: 2 },
      ],
    },
    { columns: ["year", "month"], buckets: [{ from: "2023/9", to: "2023/10", rows: 5 }] },
  ]);
  expect(columns[1]).toMatchObject({ min: "20240101", max: "20240628" });
});

test.each([
  ["{ day: [{ value: 2024-01-02, rows: 1 }, { value: 2024-01-01, rows: 1 }] }", "must be in ascending order"],
  ["{ day: [{ from: 2024-01-02, rows: 1 }] }", "takes a `value`, or else `from` and `to`"],
  ["{ day: [{ value: 2024-01-01 }, { value: 2024-01-02, rows: 1 }] }", "needs its `rows`"],
  ["{ day: [{ value: soon, rows: 1 }] }", "is not a value of the column's type"],
  ["{ dt: [{ value: north, rows: 1 }] }", "takes dates in one spelling"],
  ["{ year/month: [{ value: 2024/13, rows: 1 }] }", "takes dates in one spelling"],
  ["{ ok: [{ value: true, rows: 1 }] }", "Only numbers, dates and timestamps"],
  ["{ open: [{ value: 1, rows: 1 }] }", "needs `open` among the `columns`, with its type"],
  ["{ dya: [{ value: 1, rows: 1 }] }", "needs `dya` among the `columns`"],
])("%s is left out, with its cause", (written, cause) => {
  expect(read(written)).toMatchObject({ histograms: [], problems: [expect.stringContaining(cause)] });
});
