import { join } from "node:path";
import { expect, test } from "vitest";
import { scanParquet } from "../../../server/src/stats/scan/scan-parquet";
import { imported, merged } from "../../../server/src/stats/testing";
import { joinlens, scratchFolder } from "../../support/cli";
import { callSpark, SPARK_VERSIONS } from "../harness";

const TABLES = new URL("filter_tables.py", import.meta.url);

const ago = (days: number) => `date_sub(current_date(), ${days})`;
const textAgo = (days: number) => `date_format(${ago(days)}, 'yyyyMMdd')`;

/** On the tables of filter_tables.py. */
const FILTERS = {
  sales: [
    "state = 'Complete'",
    "state <> 'Complete'",
    "state IN ('returned', 'void')",
    "state NOT IN ('returned', 'lost')",
    "state = 'lost'",
    "state IS NULL",
    "lower(state) = 'complete'",
    "state LIKE 'Comp%'",
    "state ILIKE 'c_mp%' OR endswith(state, 'oid')",
    "state NOT LIKE '%e%'",
    "startswith(city, 'city 1')",
    "city LIKE 'city 2%' OR city LIKE 'city 3%'",
    "city LIKE 'city __'",
    "contains(upper(city), 'Y 7')",
    "substring(city, 1, 6) = 'city 4'",
    "is_test",
    "NOT is_test AND state = 'returned'",
    "is_test OR state = 'void'",
    "city = 'city 1'",
    "city IN ('city 40', 'city 41', 'city 90')",
    "quantity > 20",
    "amount > 100 OR state = 'returned'",
    "quantity BETWEEN 3 AND 8",
    "amount < 2.5",
    "amount BETWEEN 100 AND 1000",
    "score < -1.5",
    "score > 20",
    `on_day >= ${ago(7)}`,
    `on_day < ${ago(600)}`,
    `day_text >= string(${ago(30)})`,
    `day_number >= int(${textAgo(30)})`,
    `at >= ${ago(10)}`,
    `to_date(at) BETWEEN ${ago(400)} AND ${ago(300)}`,
  ],
  stores: ["country = 'US'", "country IN ('C6', 'D9')", "country <> 'US'", "is_closed"],
  daily: [
    `day >= ${ago(3)}`,
    `day >= ${ago(30)}`,
    `day = ${ago(100)}`,
    `day BETWEEN ${ago(78)} AND ${ago(52)}`,
    `day < ${ago(85)}`,
    "day IS NULL",
    "day = (SELECT max(day) FROM f.daily)",
    "day > (SELECT date_sub(max(day), 5) FROM f.daily)",
  ],
  texts: [
    `dt = ${textAgo(1)}`,
    `dt >= ${textAgo(20)} AND region = 'north'`,
    `to_date(dt, 'yyyyMMdd') < ${ago(25)}`,
    "region <> 'north'",
  ],
  parts: [
    `year = year(${ago(2)}) AND month = lpad(month(${ago(2)}), 2, '0') AND day = day(${ago(2)})`,
    `year = year(${ago(35)}) AND month = month(${ago(35)})`,
    `make_date(year, month, day) >= ${ago(20)}`,
  ],
};

const CASES = Object.entries(FILTERS).flatMap(([table, all]) => all.map((filter, at) => [table, filter, at] as const));
const JOB = CASES.map(
  ([table, filter]) => `SELECT * FROM (SELECT * FROM f.${table} WHERE ${filter}) a JOIN f.keys USING (k);`,
).join("\n");

test.each(SPARK_VERSIONS)("filters keep the rows that they do on Spark %s, by a short config", async (version) => {
  const folder = scratchFolder({ "job.sql": JOB });
  const cell = joinlens(folder, ["stats", "script", "job.sql"]).stdout;
  const request = { cell, filters: FILTERS, folder };
  const { printed, rows } = await callSpark<{ printed: string; rows: object }>(version, TABLES, "measure", request);
  joinlens(folder, ["stats", "import"], { input: printed });
  const { joins } = JSON.parse(joinlens(folder, ["explain", "job.sql", "--format", "json"]).stdout).files[0];
  const misses = CASES.flatMap(([table, filter, at], index) => {
    const [ours, sparks] = [joins.find(({ line }) => line === index + 1).left.rows, rows[table][at]];
    // Columns are taken as independent, which a few rows need not be.
    const allowed = table === "stores" ? 0 : Math.max(sparks / 10, 10);
    return Math.abs(ours - sparks) <= allowed ? [] : { filter, ours, sparks };
  });
  expect.soft(misses).toEqual([]);

  const { text, tables, problems, notes } = imported(printed);
  expect.soft([problems, notes]).toEqual([[], []]);
  expect.soft(printed + text).not.toMatch(/[Cc]omplete|returned|city \d|north|US/);
  const lines = tables.flatMap(({ histograms = [] }) => histograms.map(({ buckets }) => buckets.length));
  expect.soft(lines).toHaveLength(10);
  expect.soft(Math.max(...lines)).toBeLessThanOrEqual(40);

  const [scanned] = merged("", await scanParquet(join(folder, "daily"), "f.daily")).tables;
  expect(scanned.histograms).toEqual(tables.find(({ key }) => key === "f.daily").histograms);
});

test.each(SPARK_VERSIONS)(
  "the cell reads every kind of source that it can, and names the rest, on Spark %s",
  async (version) => {
    const rows = (count: number) => `k;note\n${'1;"a\nb"\n'.repeat(count)}`;
    const data = scratchFolder({
      "logs/a.csv": rows(2),
      "logs/b.csv": rows(3),
      "deep/x/y/c.csv": rows(4),
      "deep/d.txt": rows(1),
    });
    const folder = scratchFolder({
      "job.py": `import glob
from awsglue.context import GlueContext
glue = GlueContext(spark.sparkContext)
people = glue.create_dynamic_frame.from_catalog(database="glue-db", table_name="people").toDF()
for pattern in ("${data}/logs/*.csv", "${data}/deep/**/*.csv"):
    for path in glob.glob(pattern, recursive=True):
        people.join(spark.read.csv(path, header=True, sep=";", multiLine=True), "k").show()
people.join(spark.read.jdbc(url, "crm.people"), "k").show()
people.join(spark.read.format("delta").load("${data}/missing"), "k").show()
people.join(spark.table("f." + pick()), "k").show()
`,
    });
    const cell = joinlens(folder, ["stats", "script", "job.py"]).stdout;
    expect(cell).not.toContain("${");
    const printed = await callSpark<string>(version, TABLES, "read_sources", { cell });
    const { tables, notes } = imported(printed);
    expect(tables.map((table) => table.rows)).toEqual([7, 5, 4]);
    expect(notes).toEqual([
      expect.stringMatching(/^f\.…: left out/),
      expect.stringMatching(/^crm\.people: could not be read. It is read over JDBC/),
      expect.stringMatching(/missing: could not be read/),
    ]);
    joinlens(folder, ["stats", "import"], { input: printed });
    const { joins } = JSON.parse(joinlens(folder, ["explain", "job.py", "--format", "json"]).stdout).files[0];
    expect(joins[0].left.rows).toBe(7);
  },
);
