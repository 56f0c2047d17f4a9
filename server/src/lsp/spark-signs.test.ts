import { HINT_NAMES } from "@joinlens/engine/analyzer";
import { expect, it } from "vitest";
import { mayBeSpark } from "./spark-signs";
import { session } from "./testing/session";

const isSparks = (sql: string) => mayBeSpark("query.sql", "sql", sql, () => false);
const hinted = (hint: string) => `SELECT ${hint} * FROM e JOIN c ON e.k = c.k`;

it.each([
  ...Object.values(HINT_NAMES).flatMap((names) => names.map((name) => hinted(`/*+ ${name}(c) */`))),
  ...["BRODCAST(c)", "broadcats(c)", "SHUFFLEHASH(c)", "BROADCAST_HASH(c)", "SORT_MERGE(e, c)", "SKEW('e')"].map(
    (hint) => hinted(`/*+ ${hint} */`),
  ),
  hinted("/* +BROADCAST(c) */"),
  hinted("--+ BROADCAST(c)\n"),
  hinted("/* joinlens: ignore skewed-join */"),
  "-- Databricks notebook source\nSELECT 1",
  "-- it's cached\nCACHE TABLE t",
  "SELECT 'it\\'s', '--', '/*'; CACHE TABLE t",
  "SET spark.sql.shuffle.partitions = 8",
  "SELECT explode(sequence(0, 15)) AS salt FROM t",
  "CREATE TABLE t USING DELTA AS SELECT 1",
  "SELECT * FROM delta.`/data/t`",
])("takes this for Spark's: %s", (sql) => {
  expect(isSparks(sql)).toBe(true);
});

it.each([
  "-- cache table\nSELECT 1",
  "# cache table\nSELECT 1",
  "{# cache table #} SELECT 1",
  "/* was a LEFT ANTI JOIN /* once */ with spark.sql.x set */ SELECT 1",
  "-- SELECT /*+ BROADCAST(c) */ 1",
  "-- see joinlens: it is for Spark",
  "COMMENT ON TABLE t IS 'the cache table'",
  "SELECT '-- joinlens: x', '/*+ BROADCAST(c) */', 'two\nlines of a cache table'",
  "SELECT a LIKE b ESCAPE '\\'\nFROM t WHERE c = 'cache table'",
  'SELECT * FROM "cache table", `lateral view`',
  "DO $body$ BEGIN RAISE NOTICE cache table; END $body$",
  "MERGE INTO t USING delta d ON t.k = d.k",
  "DELETE FROM t USING delta WHERE t.k = delta.k",
  hinted("/*+ INDEX(e merge) USE_HASH(c) NO_MERGE PARALLEL(4) */"),
  hinted("/*+ MergeJoin(e c) HashJoin(e c) */"),
])("does not take this for Spark's: %s", (sql) => {
  expect(isSparks(sql)).toBe(false);
});

it("with no config, reports a misspelt hint and leaves Postgres alone, in the text and in the view", async () => {
  const editor = await session({
    "hinted.sql": hinted("/*+ BRODCAST(c) */"),
    "postgres.sql": "-- cache table\nSELECT * FROM a, b",
  });
  await editor.open("hinted.sql");
  await editor.open("postgres.sql");
  await editor.expectRules("hinted.sql", ["ignored-hint", "missing-stats"]);
  expect(await editor.diagnostics("postgres.sql")).toEqual([]);
  const { joins } = await editor.request("joinlens/joins", { relist: true });
  expect(joins.map(({ place }) => place)).toEqual(["hinted.sql:1"]);
});

it.each([
  ["query.sql", "SELECT * FROM a, b", 'spark.sql(open("query.sql").read()).show()'],
  ["queries.py", 'PAIRS = "SELECT * FROM a, b"', "from queries import PAIRS\nspark.sql(PAIRS).show()"],
])("reports in %s, which has no sign, while a Spark job runs it", async (name, text, job) => {
  const editor = await session({ [name]: text, "job.py": job });
  const { joins } = await editor.request("joinlens/joins", { relist: true });
  expect(joins.map(({ place }) => place)).toEqual([`${name}:1`]);
  await editor.open(name);
  await editor.expectRules(name, []);
  await editor.open("job.py");
  await editor.expectRules(name, ["nested-loop-join", "missing-stats"]);
  await editor.close("job.py");
  await editor.expectRules(name, []);
});
