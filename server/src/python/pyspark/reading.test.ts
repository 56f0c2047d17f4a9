import { expect, test } from "vitest";
import { AB, evaluated, sidesIn } from "../testing";

test.each([
  ['spark.table("db.t")', "db.t"],
  ['spark.read.table("db.t")', "db.t"],
  ['spark.read.parquet("s3://lake/t")', "s3://lake/t"],
  ['spark.read.parquet("/x", "/y")', "/x+/y"],
  ['spark.read.format("delta").option("a", 1).load("/t")', "/t"],
  ['spark.read.option("path", "/t").load()', "/t"],
  ['spark.read.csv(path="/t.csv", header=True)', "/t.csv"],
  ['spark.read.format("jdbc").options(url=u, dbtable="public.t").load()', "public.t"],
  ['spark.read.jdbc(url, "public.t")', "public.t"],
  ['spark.table("delta.`/mnt/t`")', "/mnt/t"],
  ['spark.sql("select * from db.t")', "db.t"],
  ['SparkSession.builder.appName("x").getOrCreate().table("t")', "t"],
  ['context.spark.read.table("t")', "t"],
  ['anything.read.parquet("/t")', "/t"],
  ['(session := None).read.parquet("/t")', "/t"],
  ["spark.range(5)", "range"],
  ['spark.createDataFrame([(1, "x")], ["k", "v"])', "local"],
])("%s reads %s", async (read, table) => {
  expect(await sidesIn(`${AB}a.join(${read}, "k")`)).toEqual([`a | ${table}`]);
});

test.each([
  ['b, "k"', "inner", "k = k"],
  ['b, ["k", "d"], "left"', "left_outer", "k = k AND d = d"],
  ['how="LeftAnti", on="k", other=b', "left_anti", "k = k"],
  ['b, a.x == b["y"], "outer"', "full_outer", "x = y"],
  ['b, [a.x == b.y, a.t < b.u], how="right"', "right_outer", "x = y AND t < u"],
  ["b, a.x.eqNullSafe(b.y)", "inner", "x <=> y"],
  ['b, **{"on": "k", "how": "semi"}', "left_semi", "k = k"],
  ['b, how="cross"', "cross", undefined],
  ["b, None, None", "inner", undefined],
])("join(%s)", async (args, type, on) => {
  const { joins } = await evaluated(`${AB}a.join(${args})`);
  const plain = (text) => text?.replace(/[()]/g, "").toLowerCase();
  expect(joins.map((join) => [join.type, plain(join.on)])).toEqual([[type, plain(on)]]);
});

test.each([
  ["key", true],
  ['["d", key]', true],
  ["a[key] == b[key]", true],
  ["F.lower(key) == b.k", true],
  ['F.col(f"x.{key}") == b.k', true],
  ['F.expr(f"x.{key} = k")', true],
  ["(a.k == b.k) & (a.name == key)", false],
])("whether the keys of join(b, %s) are a guess", async (on, guessed) => {
  const { joins } = await evaluated(`${AB}key = "k" if daily else "n"\na.alias("x").join(b, ${on})`);
  expect(joins[0].site.syntax.keysGuessed).toBe(guessed);
});
