import { outputOf } from "@joinlens/engine/logical";
import { expect, test } from "vitest";
import { AB, evaluated } from "../testing";

const CONFIG = { tables: { a: { columns: { k: "bigint", v: "double", s: "string" } } } };

test.each([
  ['.select("k", F.col("v").alias("w"), a["s"])', "k w s"],
  ['[["k", "v"]]', "k v"],
  ['[a.v > 1].select("*")', "k v s"],
  ['.select([F.col(c).alias("a_" + c) for c in a.columns if c != "s"])', "a_k a_v"],
  ['.selectExpr("k", "v * 2 AS w")', "k w"],
  ['.withColumn("v", F.lit(1)).withColumns({"w": a.k + 1})', "k v s w"],
  ['.withColumnRenamed("k", "id").withColumnsRenamed({"s": "t"})', "id v t"],
  ['.drop("v", a.s, F.col("absent"))', "k"],
  ['.toDF(*"xyz")', "x y z"],
  ['.groupBy("k").agg(F.sum("v").alias("t"), F.countDistinct("s").alias("n"))', "k t n"],
  ['.groupby(["k"]).count()', "k count"],
  ['.rollup("k").agg({"v": "max"})', "k max(v)"],
  ['.groupBy("s").mean()', "s avg(k) avg(v)"],
  ['.groupBy("k").pivot("s").sum("v")', "k *"],
  ['.withColumn("n", F.row_number().over(Window.partitionBy("k").orderBy(a.v.desc())))', "k v s n"],
  ['.select("k", F.posexplode(F.split("s", ",")).alias("i", "part"))', "k i part"],
  ['.na.fill(0).dropna().replace("x", "y").distinct().limit(5).sample(0.5).repartition(4, "k").cache()', "k v s"],
  ['.unionByName(a.select("k", F.lit(1).alias("w")), allowMissingColumns=True)', "k v s w"],
  ['.mapInPandas(f, "id long")', "id"],
  [".select(*names)", "*"],
  [".drop(name)", "*"],
  [".withColumnRenamed(old, new)", "k v s *"],
])("a%s has the columns %s", async (steps, columns) => {
  const { joins } = await evaluated(`${AB}a${steps}.crossJoin(b)`, CONFIG);
  expect(joins[0].plan.written.left.map(({ name }) => name).join(" ")).toBe(columns);
});

test("an action decides which columns are read", async () => {
  const { program } = await evaluated(
    `${AB}j = a.join(a, "k")\nj.count()\nj.write.mode("x").save()\nj.explain()`,
    CONFIG,
  );
  expect(program.roots.map(({ action, plan }) => [action, outputOf(plan).length])).toEqual([
    ["collect", 1],
    ["write", 5],
    ["explain", 5],
  ]);
});

test.each([
  ["from pyspark.sql.functions import broadcast as small", "small(b)"],
  ["from pyspark.sql.functions import *", "broadcast(b)"],
  ["import pyspark.sql.functions", "pyspark.sql.functions.broadcast(b)"],
  ["import pyspark.sql.functions as sf", "sf.broadcast(df=b)"],
  ["", 'b.hint("BROADCAST")'],
])("a hint after `%s`", async (line, side) => {
  const { program } = await evaluated(`${AB}${line}\na.join(${side}, "k")`);
  expect(program.hints.map(({ strategy }) => strategy)).toEqual(["broadcast"]);
});

test("settings keep their phase and their value as Spark reads it", async () => {
  const { program } = await evaluated(`from pyspark import SparkConf
from pyspark.sql import SparkSession
s = SparkSession.builder.config("a", 2 * 1024).config(conf=SparkConf().setAll([("b", "x")])).config(map={"c": True}).getOrCreate()
s.conf.set("d", -1)
s.conf.set("e", tuned())`);
  expect(program.settings.map(({ key, value, phase }) => [key, value, phase])).toEqual([
    ["a", "2048", "startup"],
    ["b", "x", "startup"],
    ["c", "true", "startup"],
    ["d", "-1", "runtime"],
    ["e", undefined, "runtime"],
  ]);
});

test.each([
  ["spark.sparkContext.broadcast(a)", ["broadcast-of-dataframe"]],
  ["sc.broadcast(a.collect())", []],
  ["n = sc.accumulator(0)\nbad = n.value\nif bad / 10 > 1: stop()", ["accumulator-decides"]],
  ["n = sc.accumulator(0)\nassert not n.value", ["accumulator-decides"]],
  ["n = sc.accumulator(0)\na.foreach(lambda row: n.add(1))\nassert n.value", []],
  ["n = sc.accumulator(0)\na.rdd.foreach(lambda row: n.add(1))\nassert n.value", []],
  [
    "n = sc.accumulator(0)\n@F.udf\ndef seen(k):\n    global n\n    n += 1\na.foreach(lambda row: n.add(1))\nassert n.value",
    ["accumulator-decides"],
  ],
  ["n = sc.accumulator(0)\nprint(n.value)", []],
])("shared variables: %s", async (code, kinds) => {
  expect((await evaluated(AB + code)).program.sharedVariables.map(({ kind }) => kind)).toEqual(kinds);
});

test.each([
  ["import pyspark.sql.functions as f\nfrom pyspark.sql.functions import col as c\nJOIN", ["f", "c"]],
  ["from pyspark.sql.functions import *\nJOIN", [undefined, "col"]],
  ["JOIN\nimport pyspark.sql.functions as f", [undefined, undefined]],
  ["from pyspark.sql.functions import col\ndef f(col): JOIN", [undefined, undefined]],
])("a fix can spell only the names in scope: %s", async (code, names) => {
  const { joins } = await evaluated(code.replace("JOIN", 'spark.table("a").join(spark.table("b"), "k")'));
  const { functionsModule, functionName } = joins[0].site.syntax.names;
  expect([functionsModule(), functionName("col")]).toEqual(names);
});

test("two sides that share a source of unknown columns keep their keys apart", async () => {
  const { joins } = await evaluated(`${AB}a.join(a.select("k"), "k")\nb.groupBy("k").count().join(b, "k")`);
  expect(joins.map(({ plan }) => new Set(plan.condition.args.map(({ id }) => id)).size)).toEqual([2, 2]);
});

test("a float is set as Python prints it", async () => {
  expect((await evaluated('spark.conf.set("s", 800 / 2)')).program.settings[0].value).toBe("400.0");
});

test.each([
  ["# Databricks notebook source\n", []],
  ["", ["skew"]],
])("Databricks's own hint after `%s`", async (header, names) => {
  const { program } = await evaluated(`${header}${AB}a.hint("skew", "k").join(b, "k")`);
  expect(program.hints.map(({ name }) => name)).toEqual(names);
});

test("a date is a literal", async () => {
  const { operators } = await evaluated(
    `${AB}from datetime import date\na.where(a.d >= date(2024, 1, 5)).join(b, "k")`,
  );
  expect(operators.find(({ kind }) => kind === "filter").condition.args[1]).toMatchObject({
    value: "2024-01-05",
    type: { kind: "date" },
  });
});

test.each([
  ["random.randint(0, 8)", 8n],
  ["random.randrange(8)", 7n],
  ["random.choice(range(8))", 7n],
  ["int(numpy.random.randint(0, 8))", 7n],
])("a UDF that returns %s is known to draw", async (draw, max) => {
  const { joins } = await evaluated(
    `${AB}import numpy, random\npick = F.udf(lambda: ${draw}, "int")\na.join(b, pick() == b.salt)`,
  );
  expect(
    JSON.stringify(joins[0].plan.condition, (_, value) => (typeof value === "bigint" ? String(value) : value)),
  ).toContain(`"draws":{"min":"0","max":"${max}"}`);
});
