import { expect, test } from "vitest";
import { AB, evaluated, SPARK, sidesIn } from "../testing";

const overJdbc = (option: string, query: string) =>
  `${AB}spark.read.format("jdbc").option("${option}", f"""${query}""").load().join(b, "k")`;

test.each([
  ["query", "SELECT *\n FROM dbo.[orders]", "dbo.[orders]", 0],
  ["dbtable", "(select * from dbo.orders where day = '{day}') as t", "dbo.orders", 1],
  ["query", "SELECT k, count(*) n\n FROM t GROUP BY k", "(SELECT k, count(*) n FROM t GROUP BY k) q", 0],
  ["query", "SELECT * FROM t WHERE k > 0 LIMIT 5", "(SELECT * FROM t WHERE k > 0 LIMIT 5) q", 0],
])("the JDBC %s %j reads %s", async (option, query, table, filters) => {
  const { joins, operators } = await evaluated(overJdbc(option, query));
  expect(joins.map(({ sides }) => sides)).toEqual([`${table} | b`]);
  expect(operators.filter(({ kind }) => kind === "filter")).toHaveLength(filters);
});

test("a JDBC query that holds a string is not shown", async () => {
  expect(await sidesIn(overJdbc("query", "SELECT decrypt(k, 'hunter2') k FROM t"))).toEqual(["?${jdbc…} | b"]);
});

test("a comment still says what a JDBC query gives", async () => {
  const code = `${AB}# joinlens: some = s.some
some = spark.read.format("jdbc").option("query", "SELECT k FROM t").load()
some.join(b, "k")`;
  expect(await sidesIn(code)).toEqual(["s.some | b"]);
});

test("two paths of which nothing is known are two tables", async () => {
  const code = `${SPARK}def load(kind):
  path = find(kind)
  return spark.read.schema("k int").csv(path)
load(1).join(load(2), "k")`;
  expect(await sidesIn(code)).toEqual(["${path…} | ${path_2…}"]);
});

test("the lines of an RDD are no path", async () => {
  const code = `${AB}lines = spark.sparkContext.textFile("/x").filter(bool)\nspark.read.csv(lines).join(b, "k")`;
  expect(await sidesIn(code)).toEqual(["local | b"]);
});

test("a row's field is no variable", async () => {
  const code = `${AB}from pyspark.sql import Row\ndef f(row: Row):\n  return spark.table(f"s.{row.name}").join(b, "k")`;
  expect(await sidesIn(code)).toEqual(["s.${row.name…} | b"]);
});

test("a text for one job's parameter does not replace another's dict", async () => {
  const code = `${SPARK}def job(source):
  if "extra" in source:
    df = spark.read.csv(source["main"]).join(spark.read.csv(source["extra"]), "k")
  else:
    df = spark.read.csv(source["main"])
  return df.join(spark.table("b"), "k")`;
  const variables = { source: "/x", "source.main": "/m", "source.extra": "/e" };
  expect(await sidesIn(code, { variables })).toEqual(["/m | /e", "/e+/m | b"]);
});

test("an object of the user's keeps what is stored in it by a key", async () => {
  const code = `${AB}class Shelf:
  def __init__(self): self.held = {}
  def __setitem__(self, key, value): self.held[key] = value
  def __getitem__(self, key): return self.held[key]
  def __contains__(self, key): return key in self.held
shelf = Shelf()
shelf["left"] = a
if "left" not in shelf: shelf["left"] = spark.table("other")
shelf["left"].join(b, "k")`;
  expect(await sidesIn(code)).toEqual(["a | b"]);
});

const JOB = `${AB}from shipped import load\nload().join(b, "k")`;
const MODULE = `${SPARK}def load(): return spark.table("t")`;

test.each([
  [["jobs/extras/shipped.py"], true],
  [["common/shipped.py"], true],
  [["src/main/python/shipped.py"], true],
  [["other_job/shipped.py"], false],
  [["jobs/mocks/shipped.py"], false],
  [["jobs/dev/shipped.py", "jobs/prod/shipped.py"], false],
])("a module at %j is the job's: %s", async (paths, isFound) => {
  const [sides] = await sidesIn({ "jobs/job.py": JOB, ...Object.fromEntries(paths.map((path) => [path, MODULE])) });
  expect(sides === "t | b").toBe(isFound);
});
