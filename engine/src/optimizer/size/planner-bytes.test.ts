import { describe, expect, test } from "vitest";
import { MB } from "../../base";
import { plan, TABLES } from "../testing";

const rightOf = async (side: string, options = {}) =>
  (await plan(`SELECT * FROM big FULL JOIN (${side}) r ON big.k = r.k`, options)).join.right.plannerBytes;
const bytesOf = async (side: string, options = {}) => Number((await rightOf(side, options)).likely);

const NO_SIZE = 2 ** 63;

test.each([
  ["SELECT * FROM mid", 32 * MB],
  ["SELECT k FROM mid", (32 * MB * 16) / 64],
  ["SELECT *, t AS again FROM mid", (32 * MB * 84) / 64],
  ["SELECT k FROM mid WHERE t = 'rare'", (32 * MB * 16) / 64],
  ["SELECT k, count(*) FROM mid GROUP BY k", (32 * MB * 24) / 64],
  ["SELECT k, count(*) FROM mid GROUP BY ROLLUP (k)", (2 * 32 * MB * 24) / 64],
  ["SELECT max(k) AS k, max(t) FROM mid", 36],
  ["SELECT *, row_number() OVER (PARTITION BY k ORDER BY w) FROM mid", (32 * MB * 68) / 64],
  ["SELECT *, explode(sequence(0, 99)) FROM mid", 32 * MB],
  ["SELECT * FROM small LIMIT 1000000", 36_000_000],
  ["SELECT * FROM big OFFSET 5", 1],
  ["SELECT * FROM mid TABLESAMPLE (25 PERCENT)", 8 * MB],
  ["SELECT k FROM mid UNION ALL SELECT k FROM small", 8 * MB + 16_000],
  ["SELECT * FROM mid LEFT SEMI JOIN big USING (k)", 32 * MB],
  ["SELECT * FROM small JOIN (SELECT w FROM mid) ON k = w", 36_000 * 8 * MB],
  ["SELECT * FROM small JOIN (SELECT DISTINCT w FROM mid) ON k = w", 36_000 + 8 * MB],
  ["SELECT id AS k FROM range(1000)", 8000],
  ["SELECT * FROM VALUES (1L, 'a'), (2L, 'b'), (3L, 'c') t(k, s) WHERE k > 1", 2 * 36],
])("%s", async (side, bytes) => {
  expect(await bytesOf(side)).toBe(bytes);
});

test("the compression factor scales files, but not a size that ANALYZE stored", async () => {
  const conf = { "spark.sql.sources.fileCompressionFactor": 2 };
  expect(await bytesOf("SELECT * FROM mid", { conf })).toBe(64 * MB);
  expect(await bytesOf("SELECT * FROM mid", { conf, tables: { mid: { ...TABLES.mid, analyzed: true } } })).toBe(
    32 * MB,
  );
});

test("the cost-based optimizer counts an analysed table by its rows", async () => {
  const options = { conf: { "spark.sql.cbo.enabled": true }, tables: { mid: { ...TABLES.mid, analyzed: true } } };
  expect(await bytesOf("SELECT * FROM mid", options)).toBe(64 * TABLES.mid.rows);
});

describe("a partitioned table", () => {
  const day = { type: "date", distinct: 30, min: "2025-06-01", max: "2025-06-30" };
  const daily = { rows: 1e6, bytes: 30 * MB, partitionedBy: ["day"], columns: { k: "bigint", note: "string", day } };
  const where = (condition: string, changes = {}) =>
    rightOf(`SELECT * FROM daily WHERE ${condition}`, { tables: { daily: { ...daily, ...changes } } });

  test.each([
    ["day = '2025-06-15'", 1],
    ["day >= '2025-06-21' AND note = 'x'", 10],
    ["(day = '2025-06-01' AND k = 1) OR (day = '2025-06-02' AND k = 2)", 2],
    ["day = current_date()", 1],
    ["day > current_date() - 7", 7],
    ["day BETWEEN '2031-01-01' AND '2031-01-05'", 5],
    ["day IN ('2031-01-01', '2031-01-02')", 2],
    ["note = 'x'", 30],
  ])("under %s counts %i days", async (condition, days) => {
    expect(Number((await where(condition)).likely)).toBe(days * MB);
  });

  test("has no likely size under a range whose start is not known", async () => {
    expect(await where("day >= :start")).toMatchObject({
      likely: undefined,
      high: BigInt(30 * MB),
      missing: [{ kind: "code" }],
    });
  });

  test("that was never analysed is huge to Spark, until a filter picks partitions", async () => {
    const unfiltered = await where("note = 'x'", { analyzed: false });
    expect([Number(unfiltered.likely), unfiltered.sizeless?.cause]).toEqual([NO_SIZE, "not-analyzed"]);
    expect(await where("day = '2025-06-15'", { analyzed: false })).toMatchObject({ likely: BigInt(MB) });
  });

  test("that is read by path keeps its size", async () => {
    const tables = { "/lake/daily": daily };
    expect(await bytesOf("SELECT * FROM parquet.`/lake/daily` WHERE day = '2025-06-15'", { tables })).toBe(30 * MB);
  });
});

describe("an open schema", () => {
  const open = (entry: object) => ({ tables: { wide: { partial: true, columns: { k: "bigint" }, ...entry } } });

  test("keeps its exact size while all columns stay", async () => {
    expect(await rightOf("SELECT * FROM wide", open({ bytes: 1000 }))).toMatchObject({
      low: 1000n,
      high: 1000n,
      missing: [],
    });
  });

  test("is pruned to a range, which waits on its columns", async () => {
    const bytes = await rightOf("SELECT k FROM wide", open({ bytes: 30 * MB }));
    expect(bytes).toMatchObject({
      likely: undefined,
      high: BigInt(30 * MB),
      missing: [{ table: "wide", field: "columns" }],
    });
  });

  test("gets a likely size from its bytes per row, and says so", async () => {
    const bytes = await rightOf("SELECT k FROM wide", open({ bytes: 152_000, rows: 1000 }));
    expect([bytes.likely, bytes.assumptions.length]).toEqual([(152_000n * 16n) / 160n, 1]);
  });
});

test("a table that is not listed has no size, and is named", async () => {
  expect(await rightOf("SELECT * FROM absent")).toMatchObject({
    likely: undefined,
    high: undefined,
    missing: [{ table: "absent", field: "table" }],
  });
});
