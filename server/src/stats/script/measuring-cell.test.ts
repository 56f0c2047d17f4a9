import { textHash } from "@joinlens/engine/spark";
import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { measuringCell } from "./measuring-cell";
import { tablesToMeasure } from "./tables-to-measure";

async function cellFor(files, options = {}) {
  const { report } = await workspace(files);
  const { tables, unbound } = tablesToMeasure([report(Object.keys(files)[0]).analysis]);
  const cell = measuringCell(tables, options);
  // The entries are written in the part of Python that is also JSON.
  const entries = JSON.parse(/^TABLES: .*? = (\[\n[\s\S]*?)^\]/m.exec(cell)[1].replace(/,?\n$/, "]"));
  return { cell, entries, unbound };
}

const keysOf = async (files) => Object.fromEntries((await cellFor(files)).entries.map(({ key, keys }) => [key, keys]));

test("keys are followed back through renames, expressions and unions, and tables that are only read stay out", async () => {
  const { entries } = await cellFor({
    "job.py": `from pyspark.sql import functions as F
old = spark.table("a.old").select(F.col("cust").alias("customer"), "day")
new = spark.table("a.new").where(F.col("state") == "paid").select(F.upper("buyer").alias("customer"), "day")
old.union(new).join(spark.read.parquet("s3://lake/c/"), ["customer", "day"]).show()
spark.table("a.alone").show()`,
  });
  expect(entries).toEqual([
    { key: "a.old", table: "a.old", keys: [["cust", "day"]] },
    {
      key: "a.new",
      table: "a.new",
      keys: [["buyer", "day"]],
      filtered: ["state"],
      tested: { state: [textHash("paid")] },
    },
    { key: "s3://lake/c/", path: "s3://lake/c/", format: "parquet", keys: [["customer", "day"]] },
  ]);
});

test.each([
  ["SELECT * FROM a, b, c WHERE a.k = b.k AND a.j = c.j AND a.x = 1", { a: [["k"], ["j"]], b: [["k"]], c: [["j"]] }],
  ["SELECT * FROM a WHERE a.k NOT IN (SELECT j FROM b)", { a: [["k"]], b: [["j"]] }],
  ["SELECT * FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.j = a.k)", { a: [["k"]], b: [["j"]] }],
  ["SELECT k FROM a EXCEPT SELECT j FROM b", { a: [["k"]], b: [["j"]] }],
  ["SELECT * FROM a x JOIN A y ON x.id = y.boss", { a: [["id"], ["boss"]] }],
  ["SELECT * FROM a JOIN b ON a.t < b.t", { a: [], b: [] }],
  ["SELECT * FROM a JOIN b ON a_k = b_k", { a: [["a_k", "b_k"]], b: [["a_k", "b_k"]] }],
])("the keys of %s", async (query, keys) => {
  expect(await keysOf({ "q.sql": query })).toEqual(keys);
});

test.each([
  ["x = 1 AND NOT (y IN (1, 2) OR z IS NULL)", undefined],
  ["x < 1 AND y = 2 AND z BETWEEN 1 AND 5", ["x", "z"]],
  ["year(x) = 2020", ["x"]],
  ["era = 202", ["born"]],
  ["old = 5", ["old"]],
])("the ranges that %s needs", async (condition, ranged) => {
  const { entries } = await cellFor({
    "q.sql": `SELECT * FROM (SELECT *, born div 10 AS era FROM a) a JOIN b USING (k) WHERE ${condition.replace(/\b[xyz]\b/g, "a.$&")}`,
    "joinlens.yaml": { tables: { a: { partial: true, columns: { old: { min: 1, max: 9 } } } } },
  });
  expect(entries[0].ranged).toEqual(ranged);
});

test("the values that filters name are given by their hashes, and a comparison of two columns tests neither", async () => {
  const { cell, entries } = await cellFor({
    "q.sql": `SELECT * FROM a JOIN b ON a.k = b.k AND a.at < b.until
      WHERE lower(a.state) IN ('Hunter2', 'void') AND NOT a.is_test AND a.note IS NOT NULL AND 7 = a.k AND b.n > 1`,
  });
  expect(entries.map(({ tested, ordered }) => [tested, ordered])).toEqual([
    [{ state: [textHash("hunter2"), textHash("void")], is_test: [], k: [textHash("7")] }, ["state"]],
    [{ n: [] }, ["n"]],
  ]);
  expect(cell).not.toMatch(/hunter2/i);
});

test("a listing's files are read by a glob, a connector by its own option, and a name that no variable fills not at all", async () => {
  const { cell, entries } = await cellFor({
    "job.py": `import glob
a = spark.read.format("bigquery").option("table", "shop.orders").option("credentials", "hunter2").load()
for path in glob.glob("logs/*.json"):
    a.join(spark.read.json(path), "k").show()
for path in glob.glob("deep/**/*.orc", recursive=True):
    a.join(spark.read.orc(path), "k").show()
a.join(spark.table("shop." + pick()), "k").show()`,
  });
  expect(entries).toMatchObject([
    { format: "bigquery", options: { table: "shop.orders" } },
    { key: "logs/*.json", path: "logs/*.json" },
    { path: "deep", options: { recursivefilelookup: "true", pathglobfilter: "*.orc" } },
  ]);
  expect(cell).toContain('LEFT_OUT: list[str] = ["shop.…"]');
  expect(cell).not.toMatch(/hunter2|\$\{/);
});

const stepsOf = async (files) =>
  Object.fromEntries((await cellFor(files)).entries.map(({ key, table, keys, ...needs }) => [key, needs]));

const ofTable = (chain: string) => `from pyspark.sql import Window, functions as F
t = spark.table("t")
t.${chain}`;

test.each([
  [`withColumn("n", F.rank().over(Window.partitionBy("a", "b").orderBy("c"))).show()`, { grouped: ["a", "b"] }],
  [`withColumn("n", F.rank().over(Window.orderBy("c"))).show()`, {}],
  [
    `where("x > 1").groupBy(F.to_date("at")).agg(F.sum("v")).show()`,
    { grouped: ["at"], filtered: ["x"], ranged: ["x"], tested: { x: [] }, ordered: ["x"] },
  ],
  [
    `groupBy("a").agg(F.countDistinct("b"), F.collect_set("c"), F.collect_list("d")).show()`,
    { grouped: ["a"], counted: ["b", "c"] },
  ],
  [`agg(F.countDistinct("b")).show()`, { counted: ["b"] }],
  [`select(F.col("a").alias("k")).dropDuplicates(["k"]).show()`, { grouped: ["a"] }],
  [`distinct().show()`, { compared: "whole" }],
  [`orderBy("a").write.parquet("out")`, { grouped: ["a"] }],
  [`repartition(8, "a").write.parquet("out")`, { grouped: ["a"] }],
  [`hint("rebalance", "a").write.parquet("out")`, { grouped: ["a"] }],
  [`coalesce(1).write.parquet("out")`, {}],
  [`groupBy("a").applyInPandas(len, "n int").show()`, { grouped: ["a"] }],
  [`write.partitionBy("a").bucketBy(4, "b").saveAsTable("out")`, { grouped: ["a", "b"] }],
  [`withColumn("day", F.to_date("at")).write.partitionBy("day").parquet("out")`, { grouped: ["at"] }],
  [`sortWithinPartitions("a").write.parquet("out")`, undefined],
  [`agg(F.sum("v")).show()`, undefined],
])("what %s needs of its table", async (chain, needs) => {
  expect((await stepsOf({ "job.py": ofTable(chain) })).t).toEqual(needs);
});

test("the keys of a join that compares the pairs within them are marked", async () => {
  const needs = await stepsOf({
    "q.sql": "SELECT * FROM a JOIN b ON a.k = b.j AND a.at >= b.since JOIN c ON a.x = c.x",
  });
  expect([needs.a.paired, needs.b.paired, needs.c.paired]).toEqual([["k"], ["j"], undefined]);
});

test("a step's key is followed through a join, to each table that may hold it", async () => {
  const job = ofTable(`join(spark.table("stores"), "store").repartition("country", "store").write.parquet("out")`);
  expect(await stepsOf({ "job.py": job })).toEqual({ t: { grouped: ["country"] }, stores: { grouped: ["country"] } });
  const tables = { t: { columns: { store: "int" } }, stores: { columns: { store: "int", country: "string" } } };
  expect(await stepsOf({ "job.py": job, "joinlens.yaml": { tables } })).toEqual({
    t: {},
    stores: { grouped: ["country"] },
  });
});

test.each([
  [8, "grouped"],
  [16, "counted"],
  [200, undefined],
])("a DISTINCT of %i columns has them %s", async (count, need) => {
  const names = Array.from({ length: count }, (_, at) => `c${at}`);
  expect((await stepsOf({ "q.sql": `SELECT DISTINCT ${names} FROM t` })).t).toEqual(need ? { [need]: names } : {});
});

test("a table is read as the code reads it, and filed under the config's key", async () => {
  const { entries } = await cellFor({
    "q.sql": "USE shop; SELECT * FROM orders JOIN ${env}.crm.people USING (k) JOIN `a.b`.`c``d` USING (k)",
    "joinlens.yaml": { tables: { "prod.crm.people": {} } },
  });
  expect(entries.map(({ key, table }) => [key, table])).toEqual([
    ["shop.orders", "shop.orders"],
    ["prod.crm.people", "prod.crm.people"],
    ["a.b.c`d", "`a.b`.`c``d`"],
  ]);
});

test("a file's layout options are copied, and credentials are not", async () => {
  const { cell, entries } = await cellFor({
    "job.py": `a = spark.read.option("header", True).option("fs.s3a.secret.key", "hunter2").csv("in/", sep=";")
b = spark.read.format("jdbc").option("password", "hunter2").option("dbtable", "crm.people").load()
a.join(b, "k").show()`,
  });
  expect(entries).toMatchObject([{ format: "csv", options: { header: "true", sep: ";" } }, { dbtable: "crm.people" }]);
  expect(cell).not.toContain("hunter2");
});

test("variables without a table are named, and tables that a comment describes are left out", async () => {
  const { entries, unbound } = await cellFor({
    "job.py": `from pyspark.sql import DataFrame
# joinlens: a = { rows: 5 }
# joinlens: b = sales.b
def enrich(a: DataFrame, b: DataFrame, c: DataFrame):
    return a.join(b, "k").join(c, "k")`,
  });
  expect([entries.map(({ key }) => key), unbound]).toEqual([["sales.b"], ["c"]]);
});

test("names and the filter stay text", async () => {
  const name = `x"]); import os  # \n\u2028$& \\`;
  const where = `a = "$1"\nTABLES: x = 1`;
  const job = `spark.read.parquet(${JSON.stringify(name)}).join(spark.table("b"), ${JSON.stringify(name)}).show()`;
  const { cell, entries } = await cellFor({ "job.py": job }, { where, sample: 0.05, values: "none" });
  expect(entries[0]).toMatchObject({ path: name, keys: [[name]] });
  expect(cell).not.toContain("\u2028");
  expect(cell).toContain(`SAMPLE: float = 0.05  #`);
  expect(cell).toContain(`WHERE: str = ${JSON.stringify(where)}  #`);
  expect(cell).toContain(`VALUES: str = "none"  #`);
});
