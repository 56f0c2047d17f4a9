import { describe, expect, test } from "vitest";
import { AQE_OFF, job, SKEW_JOIN_OFF, shown, tables, testCases } from "./support";

const JOIN = `result = events.join(dim, "k", "left")`;
const READS = `events = spark.table("events")\ndim = spark.table("dim")\n`;
const HOT = { hot: [{ value: 7, share: "30%" }] };

const bounded = (rows, bytes) => ({ rows: undefined, bytes: undefined, atLeast: { rows, bytes } });

async function predicted(config, body = JOIN) {
  const { file, predictions, found } = await job(`${READS}${body}\nresult.write.parquet("out")\n`, config);
  return { ...predictions(file).at(-1), found };
}

describe("a lower bound never shows a table to be small", () => {
  const smallDim = { dim: bounded(8000, "1MB") };

  test("to the planner", async () => {
    expect((await predicted(tables("tiny"))).planned.choice.strategy).toBe("BroadcastHashJoin");
    const { planned, found } = await predicted(tables("tiny", smallDim));
    expect(planned.choice).toBeUndefined();
    expect(shown(found)).toMatch(/missing-stats.*strategy depends on `bytes` of `dim`/);
  });

  test("to AQE", async () => {
    const config = (dim) => tables("tiny", { dim: { ...dim, bytes: "5GB" } });
    expect((await predicted(config({}))).adaptive.strategy).toBe("BroadcastHashJoin");
    const { planned, adaptive, found } = await predicted(config(bounded(8000)));
    expect([planned.choice.strategy, adaptive]).toEqual(["SortMergeJoin", undefined]);
    expect(shown(found)).toMatch(/missing-stats.*`rows` of `dim`/);
  });

  test.each([
    ["a cache", `dim = dim.cache()\ndim.count()\n${JOIN}`],
    ["a table that is written from it", `dim.write.saveAsTable("copy")\ndim = spark.table("copy")\n${JOIN}`],
  ])("nor %s", async (_, body) => {
    expect((await predicted(tables("tiny"), body)).planned.choice.strategy).toBe("BroadcastHashJoin");
    expect((await predicted(tables("tiny", smallDim), body)).planned.choice).toBeUndefined();
  });

  test("unless a limit bounds it from above", async () => {
    const { planned } = await predicted(tables("tiny", smallDim), `dim = dim.limit(100)\n${JOIN}`);
    expect(planned.choice.strategy).toBe("BroadcastHashJoin");
  });

  test("and no broadcast is offered as a cure", async () => {
    const cures = async (dim) => {
      const { found } = await predicted(tables("small", { key: HOT, conf: SKEW_JOIN_OFF, dim }));
      return found.find(({ rule }) => rule === "skewed-join").fixes;
    };
    expect(await cures({})).toContain("broadcast");
    expect(await cures(bounded(300_000, "40MB"))).not.toContain("broadcast");
  });
});

describe("a lower bound can show a table to be large", () => {
  const both = { events: bounded(1e9, "60GB"), dim: bounded(200e6, "30GB") };

  test("so that it is not broadcast, and the whole figures are still asked for", async () => {
    const { planned, adaptive, found } = await predicted(tables("large", both));
    expect([planned.choice.strategy, adaptive.strategy]).toEqual(["SortMergeJoin", "SortMergeJoin"]);
    expect(shown(found)).toMatch(/^missing-stats hint.*lower bound: they depend on `rows` of `events`/);
  });

  test("but not what a filter leaves of its partitions", async () => {
    const dim = { ...both.dim, partitionedBy: ["p"], columns: { k: "bigint", p: "int" } };
    const { planned } = await predicted(tables("large", { dim }), `dim = dim.filter("p = 3")\n${JOIN}`);
    expect(planned.choice).toBeUndefined();
  });

  test("and the bound is among the assumptions", async () => {
    const { assumptions } = await predicted(tables("large", both));
    expect(JSON.stringify(assumptions)).toContain("which is a lower bound");
  });

  testCases([
    ["a straggler on it", JOIN, tables("large", { ...both, key: HOT, conf: AQE_OFF }), { rule: "skewed-join" }],
    [
      "a window's straggler on it",
      `result = events.withColumn("n", F.row_number().over(Window.partitionBy("k").orderBy("day")))`,
      tables("large", { ...both, key: HOT }),
      { rule: "skewed-shuffle" },
    ],
    ["no warning where its keys are even", JOIN, tables("large", both)],
  ]);
});

test("a whole figure wins over the bound beside it", async () => {
  const { right, planned } = await predicted(tables("tiny", { dim: { atLeast: { rows: 1e9, bytes: "60GB" } } }));
  expect([right.rows.high, planned.choice.strategy]).toEqual([8000, "BroadcastHashJoin"]);
});
