import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { STRING, sparkHash } from "../../../engine/src/spark";
import { scanParquet } from "../../../server/src/stats/scan/scan-parquet";
import { fixturePath, imported } from "../../../server/src/stats/testing";
import { callSpark, SPARK_VERSIONS, type SparkJoin, sparkInstallation } from "../harness";

const CLI = fileURLToPath(new URL("../../../dist/cli.js", import.meta.url));
const TABLES = new URL("stats_tables.py", import.meta.url);
const CONF = { "spark.sql.shuffle.partitions": "64", "spark.sql.autoBroadcastJoinThreshold": "200000" };

const scratch = mkdtempSync(join(tmpdir(), "joinlens-stats-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const python = (chain: string) => ({
  language: "python",
  source: `from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
events = spark.table("sales.events")
${chain}.write.parquet("out")
`,
});

/** On the tables of stats_tables.py. */
const jobsIn = (folder: string) => [
  python(`events.join(spark.table("sales.accounts"), "account_id", "left")`),
  python(`events.join(spark.table("sales.accounts").select("account_id"), "account_id")`),
  python(`events.join(spark.read.load(${JSON.stringify(`${folder}/visitors`)}), "visitor", "left")`),
  python(`events.where("day = '2024-06-02'").join(spark.table("sales.plans"), "account_id", "left")`),
  python(`codes = spark.read.csv(${JSON.stringify(`${folder}/it's "codes"`)}, header=True, sep=";")
events.join(codes, events.visitor == codes["\`it's \\"a.b\\"\`"])`),
  { language: "sql", source: "SELECT * FROM sales.events e FULL JOIN sales.ticks t ON e.at = t.at" },
];

/** A folder with the jobs and one that reads a missing and an empty table, and the cell with each of these options. */
function project(options: string[][]) {
  const folder = mkdtempSync(join(scratch, "project-"));
  const joinlens = (args: string[], input = "") =>
    execFileSync(process.execPath, [CLI, ...args], { cwd: folder, input, encoding: "utf8", stdio: "pipe" });
  const jobs = jobsIn(folder);
  const files = jobs.map(({ language }, index) => `job${index}.${language === "sql" ? "sql" : "py"}`);
  for (const [index, { source }] of jobs.entries()) writeFileSync(join(folder, files[index]), source);
  writeFileSync(join(folder, "other.sql"), "SELECT * FROM sales.secret JOIN sales.empty USING (account_id)");
  const cells = options.map((flags) => joinlens(["stats", "script", ".", ...flags]));
  /** Imports an output into a new config, and predicts each job's join with it. */
  const predict = (printed: string) => {
    rmSync(join(folder, "joinlens.yaml"), { force: true });
    joinlens(["stats", "import"], printed);
    const report = JSON.parse(joinlens(["explain", ...files, "--format", "json"]));
    expect(report.problems).toEqual([]);
    return files.map((name) => report.files.find(({ path }) => path === name).joins[0]);
  };
  return { request: { folder, conf: CONF, cells, jobs }, predict };
}

const hottest = (rows: readonly number[]) => ({ id: rows.indexOf(Math.max(...rows)), rows: Math.max(...rows) });
const tableOf = (printed: string, key: string) => imported(printed).tables.find((table) => table.key === key);

function expectEventsExactly(printed: string) {
  const events = tableOf(printed, "sales.events");
  expect(events).toMatchObject({ rows: 200_000, files: 4, analyzed: false, partitionedBy: ["day"] });
  const hot = (value, share) => ({ value, portion: { share: expect.closeTo(share, 4) } });
  expect(events.columns).toMatchObject([
    { name: "event_id", distinct: expect.toSatisfy((count) => count > 170_000 && count < 200_000) },
    { distinct: 3002, nulls: { rows: 4000 }, min: 0n, hot: [hot(17n, 0.2), hot(9007199254740993n, 0.1)] },
    { distinct: 4003, hot: [hot({ hash: sparkHash(["guest: #1"], [STRING]) }, 1 / 3), hot("007", 1 / 12)] },
    { distinct: 150_001, hot: [hot("2024-03-31 01:30:00.25", 0.25)] },
    { name: "payload", avgLength: 32 },
    { name: "day", distinct: 4 },
  ]);
  expect(tableOf(printed, "sales.accounts")).toMatchObject({ rows: 4000, primaryKey: ["account_id"] });
  expect(tableOf(printed, "sales.empty")).toMatchObject({ rows: 0, bytes: 0n, columns: [{ distinct: 0 }, {}] });
  expect(tableOf(printed, "sales.plans")).toMatchObject({
    bucketedBy: { columns: ["account_id"], buckets: 4 },
    primaryKey: undefined,
  });
  expect(Object.fromEntries(imported(printed).conf)).toMatchObject(CONF);
  expect(imported(printed).notes).toEqual([expect.stringMatching(/^sales\.secret: could not be read/)]);
}

describe.each(SPARK_VERSIONS)("statistics from Spark %s", (version) => {
  let predict: ReturnType<typeof project>["predict"];
  let [whole, sampled, sliced, nameless] = ["", "", "", ""];
  let joins: SparkJoin[];

  beforeAll(async () => {
    const made = project([[], ["--sample", "50%"], ["--where", "day = '2024-06-02'"], ["--no-values"]]);
    // Timestamps must come out the same wherever the cluster stands.
    const conf = { ...CONF, "spark.sql.session.timeZone": "Europe/Oslo" };
    const answer = await callSpark<{ printed: string[]; joins: SparkJoin[][] }>(version, TABLES, "round_trip", {
      ...made.request,
      conf,
    });
    [whole, sampled, sliced, nameless] = answer.printed;
    joins = answer.joins.flat();
    predict = made.predict;
  });

  test("the cell measures what the tables were built with", () => {
    expectEventsExactly(whole);
    expect(imported(whole).version).toBe(version);
  });

  test.each([
    ["all rows", () => whole],
    ["a sample", () => sampled],
    ["one partition", () => sliced],
  ])("measuring %s predicts Spark's strategy and hottest partition", (_, printed) => {
    expect(joins.map(({ strategy }) => strategy === "SortMergeJoin")).toEqual([true, false, true, true, false, true]);
    for (const [index, predicted] of predict(printed()).entries()) {
      const { strategy, buildSide, left } = joins[index];
      expect(predicted.planned, `job ${index}`).toEqual({ strategy, buildSide });
      if (strategy !== "SortMergeJoin") continue;
      const [ours, sparks] = [hottest(predicted.left.partitionRows), hottest(left.partitionRows)];
      expect(ours.id, `job ${index}`).toBe(sparks.id);
      expect(Math.abs(ours.rows / sparks.rows - 1), `job ${index}`).toBeLessThan(0.05);
    }
  });

  test("a sample and a filter are recorded, and still describe the whole table", () => {
    const events = tableOf(sampled, "sales.events");
    expect(events).toMatchObject({ rows: 200_000, measured: { sample: 0.5 } });
    expect(Math.abs(events.columns[3].distinct / 150_001 - 1)).toBeLessThan(0.05);
    expect(tableOf(sampled, "sales.accounts").measured.sample).toBeUndefined();
    expect(imported(sliced).text).toContain(`filter: "day = '2024-06-02'"`);
    expect(tableOf(sliced, "sales.events").columns[5]).toMatchObject({ distinct: 4, max: "2024-06-04" });
  });

  test("without values, no id is printed and the hot shares stay", () => {
    expect(nameless).not.toMatch(/9007199254740993|guest|2024-03-31|"hash"/);
    expect(tableOf(nameless, "sales.events").columns[1].hot).toEqual([
      { value: undefined, portion: { share: 0.2 } },
      { value: undefined, portion: { share: 0.1 } },
    ]);
  });

  test("its DESCRIBE output and Parquet files read as the recorded ones do", async () => {
    const folder = mkdtempSync(join(scratch, "samples-"));
    await callSpark(version, new URL("stats_samples.py", import.meta.url), "write_samples", folder);
    if (process.env.JOINLENS_RECORD && version === "4.1") cpSync(folder, fixturePath("spark"), { recursive: true });
    // File sizes differ between versions, and only newer Parquet writers record the lengths of strings.
    const readAll = async (root: string) => {
      const [{ bytes, ...table }] = (await scanParquet(join(root, "orders"), "t")).tables;
      const pastes = readdirSync(join(root, "describe")).map((name) => {
        try {
          return imported(readFileSync(join(root, "describe", name), "utf8"), "", "t").text.replace(
            /bytes: \d{5}\n/,
            "",
          );
        } catch (error) {
          return /cut off/.test(error.message) ? "cut off" : error.message;
        }
      });
      return { ...table, columns: table.columns.map(({ avgLength, ...column }) => column), pastes };
    };
    expect(await readAll(folder)).toEqual(await readAll(fixturePath("spark")));
  });
});

// PySpark 3.5 does not ship the server.
for (const version of SPARK_VERSIONS.filter((each) => each !== "3.5")) {
  test(`the cell runs through Spark Connect ${version}`, () => {
    const { request } = project([[], ["--where", "day = '2024-06-02' AND account_id > 0", "--sample", "0.1"]]);
    const { python, env } = sparkInstallation(version);
    const options = {
      env,
      cwd: request.folder,
      input: JSON.stringify(request),
      encoding: "utf8",
      stdio: "pipe",
    } as const;
    const [printed, sliced] = JSON.parse(execFileSync(python, [fileURLToPath(TABLES)], options));
    expectEventsExactly(printed);
    expect(tableOf(sliced, "sales.events").columns[1].hot.map(({ value }) => value)).toEqual([17n, 9007199254740993n]);
    expect(tableOf(sliced, "sales.accounts").primaryKey).toEqual(["account_id"]);
  });
}
