import { describe, expect, test } from "vitest";
import { SPARK, sidesIn } from "../testing";

describe("Luigi", () => {
  const UPSTREAM = `import luigi
from luigi.contrib.s3 import S3Target
class Extract(luigi.Task):
  root = luigi.Parameter()
  table = luigi.Parameter(default="orders")
  def output(self): return S3Target(f"{self.root}/{self.table}")`;
  const task = (head, options) => ({
    "job.py": `${SPARK}import luigi
from luigi.contrib.spark import PySparkTask
from luigi.util import requires
from upstream import Extract
${head}
  prices = luigi.Parameter()
  def app_options(self): return [${options}, self.prices]
  def main(self, sc, *args):
    read = SparkSession(sc).read
    read.parquet(args[0]).join(read.parquet(args[1]), "k")`,
    "upstream.py": UPSTREAM,
  });
  const REQUIRES = "class Price(PySparkTask):\n  def requires(self): return";

  test.each([
    [`${REQUIRES} [Extract()]`, "self.input()[0].path", "/lake/orders"],
    [`${REQUIRES} {"x": Extract(table="items")}`, 'self.input()["x"].path', "/lake/items"],
    [`${REQUIRES} self.clone(Extract, root="/other")`, "self.input().path", "/other/orders"],
    ["@requires(Extract)\nclass Price(PySparkTask):", "self.input().path", "/lake/orders"],
  ])("main is given the task's options: %s", async (head, options, left) => {
    const variables = { root: "/lake", prices: "/prices" };
    expect(await sidesIn(task(head, options), { version: 1, variables })).toEqual([`${left} | /prices`]);
  });

  test("a parameter is asked for under its task's name, which wins over the bare one", async () => {
    const files = task(`${REQUIRES} Extract()`, "self.input().path");
    expect(await sidesIn(files)).toEqual(["${Extract.root}/orders | ${Price.prices}"]);
    const variables = { "Extract.root": "/own", root: "/all", prices: "/p" };
    expect(await sidesIn(files, { version: 1, variables })).toEqual(["/own/orders | /p"]);
  });
});

describe("Dagster", () => {
  test.each([
    'from dagster import asset\n@asset\ndef priced(context, orders, prices: DataFrame): return orders.join(prices, "k")',
    `import dagster as dg
@dg.asset(ins={"left": dg.AssetIn(["shop", "orders"])})
def priced(left: DataFrame, prices: DataFrame, pyspark: PySparkResource): return dg.Output(left.join(prices, "k"))`,
  ])("an asset's inputs are named by their keys: %s", async (code) => {
    const variables = { "asset.orders": "s.orders", "asset.prices": "s.prices" };
    expect(await sidesIn(SPARK + code, { version: 1, variables })).toEqual(["s.orders | s.prices"]);
  });

  test("a job passes one op's result to the next", async () => {
    const code = `${SPARK}from dagster import job, op
@op(required_resource_keys={"pyspark"})
def load(context): return context.resources.pyspark.spark_session.table("a")
@op
def price(context, df): df.join(spark.table("b"), "k")
@job
def daily(): price(load())`;
    expect(await sidesIn(code)).toEqual(["a | b"]);
  });
});
