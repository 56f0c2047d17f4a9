import { describe, expect, test } from "vitest";
import { about, predict, simulated } from "../../runtime/testing";
import { textHash } from "../../spark";

const hashed = (text: string, share: string) => ({ hash: textHash(text), share });

/** A billion rows: 100M in the ten months to October, 300M in November but for a 200M spike, and 400M in two last days. */
const LOG = {
  rows: 1e9,
  bytes: 1e11,
  files: 1000,
  measured: "2024-12-03",
  partitionedBy: ["day", "region"],
  columns: {
    k: { type: "bigint", distinct: 1e7, nulls: 0, hot: [] },
    state: {
      type: "string",
      distinct: 3,
      nulls: 0,
      hot: [hashed("Complete", "95%"), hashed("returned", "4%"), hashed("void", "1%")],
    },
    cents: { type: "int", distinct: 1000, nulls: 0, min: 0, max: 1000, hot: [{ value: 0, share: "50%" }] },
    day: { type: "date", distinct: 42, nulls: 0 },
    region: { type: "string", distinct: 12, nulls: 0, hot: [hashed("north", "45%")] },
  },
  histograms: {
    day: [
      { from: "2024-01-01", to: "2024-10-01", distinct: 10, rows: 1e8 },
      { from: "2024-11-01", to: "2024-11-29", distinct: 29, rows: 2.9e8 },
      { value: "2024-11-30", rows: 2.1e8 },
      { value: "2024-12-01", rows: 1e8 },
      { value: "2024-12-02", rows: 3e8 },
    ],
    cents: [
      { from: 1, to: 10, rows: 4 },
      { from: 11, to: 1000, rows: 1 },
    ],
  },
};

async function kept(condition: string, log = LOG) {
  const query = `SELECT * FROM (SELECT * FROM log WHERE ${condition}) a FULL JOIN customers c ON a.k = c.k`;
  const { join, said } = await predict(query, { tables: { log } });
  return { ...join.left, assumed: said(join.assumptions) };
}

test.each([
  ["state = 'Complete'", 9.5e8],
  ["state <> 'Complete'", 5e7],
  ["state IN ('void', 'lost')", 1e7],
  ["state NOT IN ('void', 'returned')", 9.5e8],
  ["state = 'lost'", 0],
  ["lower(state) = 'complete'", 9.5e8],
  ["upper(trim(state)) NOT IN ('VOID', 'COMPLETE')", 4e7],
  ["lower(state) <=> 'complete'", 9.5e8],
  ["cents > 0", 5e8],
  ["cents BETWEEN 6 AND 505", 2.5e8],
  ["cents > 10 OR state = 'void'", 1.09e8],
  ["day < '2024-11-01' OR state <> 'Complete'", 1.45e8],
  ["day >= '2024-12-01'", 4e8],
  ["day >= date_sub(current_date(), 1)", 3e8],
  ["day BETWEEN '2024-11-10' AND '2024-11-19'", 1e8],
  ["month(day) = 11", 5e8],
  ["day = '2024-03-01'", 1e7],
  ["day = '2024-10-15'", 0],
  ["day = (SELECT max(day) FROM log)", 3e8],
  ["day > (SELECT date_sub(max(day), 3) FROM log)", 6.1e8],
  ["day = (SELECT min(day) FROM log)", 1e7],
  ["day = '2024-11-30' AND region = 'north' AND state = 'void'", 9.45e5],
])("%s keeps %d rows", async (condition, rows) => {
  expect(about((await kept(condition)).rows)).toBe(rows);
});

test("only the rows of a run that is cut are in doubt", async () => {
  expect((await kept("day >= '2024-11-01'")).rows).toMatchObject({ low: 9e8, high: 9e8 });
  const { low, high } = (await kept("day >= '2024-11-20'")).rows;
  expect([low, high]).toEqual([expect.closeTo(6.6e8, -2), expect.closeTo(8.1e8, -2)]);
});

test("a date that the code does not tell is taken for the latest, and that is said", async () => {
  const { rows, assumed } = await kept("day = (SELECT max(day) FROM elsewhere)");
  expect(about(rows)).toBe(3e8);
  expect(assumed).toContain("picks the latest `log.day`");
});

test("a date after the statistics finds the table moved on", async () => {
  expect(about((await kept("day = '2025-03-01'")).rows)).toBe(3e8);
});

test("what a hash cannot tell keeps every row", async () => {
  expect((await kept("state LIKE 'C%'")).rows).toMatchObject({ low: 0, likely: 1e9 });
});

describe("the planner's size", () => {
  test.each([
    ["day >= '2024-12-01'", 0.4],
    ["region = 'north'", 0.45],
    ["region IN ('south', 'east')", 0.1],
    ["region <> 'north' AND day = '2024-11-30'", 0.55 * 0.21],
    ["day = (SELECT max(day) FROM log)", 1],
  ])("under %s is %d of the table's", async (condition, share) => {
    const whole = Number((await kept("true")).plannerBytes.likely);
    expect(Number((await kept(condition)).plannerBytes.likely) / whole).toBeCloseTo(share, 6);
  });
});

const largestTasks = async (query: string, log: object) =>
  (await simulated(query, { tables: { log }, conf: { "spark.sql.shuffle.partitions": 2000 } })).stages.map(
    ({ tasks }) => about(tasks.longestRead.rows),
  );

test("a shuffle by the partition column has the largest partition in one task", async () => {
  const query = "SELECT *, rank() OVER (PARTITION BY day ORDER BY k) FROM log";
  expect((await largestTasks(query, LOG)).at(-1)).toBe(3e8);
  expect((await largestTasks(`${query} WHERE day < '2024-12-01'`, LOG)).at(-1)).toBe(2.1e8);
});

test("a scan's tasks follow the files of the partitions that it reads", async () => {
  // Each day is one file of one row group, so the last is read by one task whatever the mean file holds.
  const day = [1, 1, 1, 1, 6, 10].map((rows, at) => ({ value: `2024-06-0${at + 1}`, rows: rows * 1e6, files: 1 }));
  const columns = { k: LOG.columns.k, day: "date" };
  const log = { rows: 2e7, bytes: "200MB", files: 6, partitionedBy: ["day"], columns, histograms: { day } };
  const query = "SELECT /*+ REPARTITION(k) */ * FROM log";
  expect((await largestTasks(query, log))[0]).toBe(1e7);
  expect((await largestTasks(`${query} WHERE day = '2024-06-05'`, log))[0]).toBe(6e6);
});
