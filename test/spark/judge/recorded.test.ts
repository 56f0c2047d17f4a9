import { describe, expect, test } from "vitest";
import { MAX_SHOWN } from "./mismatch";
import { comparison, predictedJoins } from "./predicted";
import { recorded, recordedCases } from "./recordings";
import { isRight, joinLines, judge, parseJoin } from "./verdict";
import { warehouseCases } from "./warehouse";

/** The jobs that fall in a gap of the model, which docs/accuracy.md lists. */
const KNOWN_GAPS = {
  "3.5": {},
  "4.1": {
    2015: "a subquery over two columns, copied across a key",
    2231: "a unique key that is selected under two names",
  },
};

describe.each(["3.5", "4.1"] as const)("what Spark %s planned", (version) => {
  const { warehouse, generated, rare } = recordedCases(version);

  const answers = recorded("warehouse", version, warehouse);
  test.each(warehouse.map((job, index) => [job.name, job, answers[index]] as const))(
    "%s",
    async (_name, job, spark) => {
      const ours = joinLines(await predictedJoins(job, version));
      const differs = String(ours) !== String(joinLines(spark));
      expect(ours, differs ? await comparison(job, version, { joins: spark }) : undefined).toEqual(joinLines(spark));
    },
  );

  const rareAnswers = recorded("rare", version, rare);
  test.each(rare.map((job, index) => [job.name, job, rareAnswers[index]] as const))("%s", async (_name, job, spark) => {
    const right = isRight(judge(spark, await predictedJoins(job, version)));
    expect(right, right ? undefined : await comparison(job, version, { joins: spark })).toBe(true);
  });

  test("every generated job has its strategies, and its sizes within 1%", { timeout: 300_000 }, async () => {
    const spark = recorded("generated", version, generated);
    const known = Object.keys(KNOWN_GAPS[version]).map((seed) => `seed ${seed}`);
    const missed: string[] = [];
    const shown: string[] = [];
    for (const [index, job] of generated.entries()) {
      if (isRight(judge(spark[index], await predictedJoins(job, version)))) continue;
      missed.push(job.name);
      if (!known.includes(job.name) && shown.length < MAX_SHOWN)
        shown.push(await comparison(job, version, { joins: spark[index] }));
    }
    expect(missed, shown.join("\n\n")).toEqual(known);
  });
});

test("a job that differs is shown with its source, Spark's joins and our plans", async () => {
  const source = "SELECT o.note FROM orders o JOIN days d ON o.day_id = d.day_id";
  const spark = "inner SortMergeJoin null [orders] 1 [days] 2";
  const text = await comparison({ ...warehouseCases()[0], name: "odd", source }, "4.1", { joins: [parseJoin(spark)] });
  expect(text).toContain(`Source:\n  ${source}`);
  expect(text).toContain(`Spark's joins:\n  ${spark}`);
  expect(text).toMatch(/Our optimized plan:.*Join Inner.*Our physical plan:.*BroadcastHashJoin.*JOINLENS_SHOW="odd"/s);
});
