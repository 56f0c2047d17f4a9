import { describe, expect, test } from "vitest";
import { physicalOperatorsOf, printPhysicalPlan } from "../physical";
import { about, simulated } from "./testing";

const JOIN = "SELECT k, note, name FROM events JOIN customers USING (k)";
const GROUPED = "SELECT k, max(note), max(name) FROM events JOIN customers USING (k) GROUP BY k";

const count = (plan, kind) => physicalOperatorsOf(plan).filter((operator) => operator.kind === kind).length;

describe("the final plan", () => {
  test("has the split, and the initial plan stays as it was", async () => {
    const { physical, finalPlan } = await simulated(JOIN);
    expect([physical, finalPlan].map((plan) => printPhysicalPlan(plan).includes("SortMergeJoin(skew=true)"))).toEqual([
      false,
      true,
    ]);
  });

  test("gains a shuffle where a split is forced beneath an aggregation", async () => {
    const { physical, finalPlan } = await simulated(GROUPED, {
      conf: { "spark.sql.adaptive.forceOptimizeSkewedJoin": true },
    });
    expect([count(physical, "Exchange"), count(finalPlan, "Exchange")]).toEqual([2, 3]);
  });

  // These are the operators of Spark 4.1.2's final plan for such a join, without its query stages.
  test("reads both shuffles locally after a switch to a broadcast", async () => {
    const tables = { small: { rows: 1000, bytes: "1GB", primaryKey: ["k"], columns: { k: "bigint", v: "bigint" } } };
    const { finalPlan } = await simulated("SELECT * FROM visits a LEFT JOIN small b ON a.k = b.k", { tables });
    expect(printPhysicalPlan(finalPlan).match(/^[-+: ]*\w+/gm)).toEqual([
      "BroadcastHashJoin",
      ":- AQEShuffleRead",
      ":  +- Exchange",
      ":     +- FileScan",
      "+- BroadcastExchange",
      "   +- AQEShuffleRead",
      "      +- Exchange",
      "         +- Filter",
      "            +- FileScan",
    ]);
  });

  // On Spark 4.1.2, the first join is split in each of these only while the second one's partitioning is not reused.
  test.each([
    ["a local sort and a union", (other) => `(${JOIN} SORT BY note) UNION ALL ${other}`],
    ["a coalesce and a union", (other) => `SELECT /*+ COALESCE(4) */ * FROM (${JOIN}) UNION ALL ${other}`],
    ["a cartesian product", (other) => `SELECT * FROM (${JOIN}) CROSS JOIN (${other})`],
  ])("splits all the joins of a stage or none, across %s", async (_, sql) => {
    const splits = async (other) => (await simulated(sql(other))).joins[0].adaptive.skewSplit;
    expect([await splits(JOIN), await splits(GROUPED)]).toEqual([true, false]);
  });
});

describe("a stage", () => {
  const rowsBy = ({ partitions }) => partitions.flatMap(({ count, load }) => Array(count).fill(load.rows));
  const lastStage = async (sql) => (await simulated(sql)).stages.at(-1);
  const sum = (amounts) => Number(amounts.reduce((a, b) => a + b).toPrecision(3));

  test("has a load for each of its inputs, however many", async () => {
    const { inputs, tasks } = await lastStage(`SELECT * FROM events JOIN customers USING (k) JOIN visits USING (k)`);
    expect(inputs.map((input) => [rowsBy(input).length, sum(rowsBy(input))])).toEqual([
      [200, 9e8],
      [200, 1e7],
      [200, 3e7],
    ]);
    expect(tasks).toBeLessThanOrEqual(200);
  });

  // Spark's `pmod(hash(…), 200)` is 58 for the bigint 17, and 42 for NULL.
  test.each([
    "SELECT *, rank() OVER (PARTITION BY k ORDER BY id) FROM events",
    "SELECT /*+ REPARTITION(k) */ * FROM events",
  ])("finds the hot partitions of %s", async (sql) => {
    const rows = rowsBy((await lastStage(sql)).inputs[0]);
    expect([rows[58], rows[42], rows[0]].map((it) => Math.round(it / 1e7))).toEqual([40, 10, 0]);
  });

  test("has no hot partition after a partial aggregation", async () => {
    const rows = rowsBy((await lastStage("SELECT k, max(note) FROM events GROUP BY k")).inputs[0]);
    expect(Math.max(...rows) / Math.min(...rows)).toBeLessThan(1.1);
  });

  test("reads a scan in even splits, and a broadcast whole", async () => {
    const { inputs, tasks } = await lastStage("SELECT /*+ BROADCAST(shops) */ * FROM events JOIN shops USING (shop)");
    // 64 GB make 512 splits of 128 MB.
    expect([tasks, rowsBy(inputs[0]).length, about(inputs[0].rows), rowsBy(inputs[1])]).toEqual([512, 512, 1e9, [2e6]]);
  });

  test.each([
    ["keys with no statistics", "SELECT /*+ REPARTITION(note) */ * FROM events"],
    ["ranges", "SELECT * FROM events ORDER BY k"],
  ])("gives no load for %s", async (_, sql) => {
    expect((await lastStage(sql)).inputs).toMatchObject([{ operator: { kind: "Exchange" }, partitions: undefined }]);
  });
});
