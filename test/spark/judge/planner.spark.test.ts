import { describe, expect, test } from "vitest";
import { callSpark, SPARK_VERSIONS, type SparkVersion } from "../harness";
import { type Case, generatedCases } from "./cases";
import { MAX_SHOWN } from "./mismatch";
import { comparison, predictedJoins, type SparkAnswer } from "./predicted";
import { record, recorded, recordedCases } from "./recordings";
import { isRight, joinLines, judge, tally } from "./verdict";
import { warehouseCases } from "./warehouse";

const { JOINLENS_RECORD, JOINLENS_JOBS, JOINLENS_SEED, JOINLENS_SHOW } = process.env;

/** The start of each fixture is planned again, which shows that Spark still answers as recorded. */
const REPLANNED = 30;
const BATCH = 50;

/** Nothing for a job that Spark rejects, as with ANSI on it does a constant that is no date. */
async function plannedBySpark(version: SparkVersion, cases: readonly Case[]): Promise<(SparkAnswer | undefined)[]> {
  const answers = [];
  for (let start = 0; start < cases.length; start += BATCH) {
    const module = new URL("judge_planning.py", import.meta.url);
    answers.push(...(await callSpark<object[]>(version, module, "plan_jobs", cases.slice(start, start + BATCH))));
  }
  const rejections = answers.flatMap(({ rejected }, index) => (rejected ? `${cases[index].name}: ${rejected}` : []));
  expect(rejections.length, rejections.join("\n")).toBeLessThanOrEqual(cases.length / 100);
  return answers.map((answer) => (answer.rejected ? undefined : answer));
}

// JOINLENS_SHOW="seed 2015" prints the plans of that one job, and runs nothing else.
test.runIf(JOINLENS_SHOW).each(SPARK_VERSIONS)(`${JOINLENS_SHOW} on Spark %s`, async (version) => {
  const seed = /^seed (\d+)$/.exec(JOINLENS_SHOW)?.[1];
  const [job] = seed ? generatedCases(Number(seed), 1) : warehouseCases().filter(({ name }) => name === JOINLENS_SHOW);
  expect(job, "The name is neither `seed N` nor a comment of warehouse.sql").toBeDefined();
  const [spark] = await plannedBySpark(version, [job]);
  console.log(await comparison(job, version, spark));
  expect(isRight(judge(spark.joins, await predictedJoins(job, version)))).toBe(true);
});

describe.skipIf(JOINLENS_SHOW).each(SPARK_VERSIONS)("the planner against Spark %s", (version) => {
  test.each(Object.entries(recordedCases(version)))("Spark plans the %s jobs as recorded", async (name, all) => {
    const cases = JOINLENS_RECORD ? all : all.slice(0, REPLANNED);
    const answers = (await plannedBySpark(version, cases)).map((answer) => answer?.joins);
    if (JOINLENS_RECORD) record(name, version, cases, answers);
    expect(answers.map(joinLines)).toEqual(recorded(name, version, cases).map(joinLines));
  });

  test("jobs that are in no fixture get Spark's strategies and sizes", { timeout: 0 }, async () => {
    const count = Number(JOINLENS_JOBS ?? 60);
    const drawn = generatedCases(Number(JOINLENS_SEED ?? 1) + (version === "3.5" ? count : 0), count);
    const answers = await plannedBySpark(version, drawn);
    const cases = drawn.filter((_, index) => answers[index]);
    const verdicts = [];
    for (const job of cases)
      verdicts.push(judge(answers[drawn.indexOf(job)].joins, await predictedJoins(job, version)));
    const figures = tally(verdicts);
    const differing = cases.filter((_, index) => !isRight(verdicts[index]));
    for (const job of differing.slice(0, MAX_SHOWN))
      console.log(await comparison(job, version, answers[drawn.indexOf(job)]));
    console.log(`Spark ${version}`, figures, "differ:", differing.map(({ name }) => name).join(", "));
    expect(figures.withinOnePercent).toBeGreaterThanOrEqual(0.99);
  });
});
