import { expect, test } from "vitest";
import { about, simulated } from "../../../../engine/src/runtime/testing";

const days = (spell: (day: number) => string | number, type: string) => ({
  rows: 1e9,
  bytes: 1e11,
  measured: "2024-06-05",
  partitionedBy: ["day"],
  columns: { k: { type: "bigint", distinct: 1e7, nulls: 0, hot: [] }, day: { type, distinct: 4, nulls: 0 } },
  histograms: { day: [1, 2, 3, 4].map((day) => ({ value: spell(day), rows: day * 1e8 })) },
});

const tables = {
  log: days((day) => `2024-06-0${day}`, "date"),
  texts: days((day) => `2024060${day}`, "string"),
  numbers: days((day) => 20240600 + day, "int"),
};

async function kept(code: string, table = "log") {
  const job = `import argparse, os, sys
from datetime import date, datetime, timedelta
from pyspark.sql import functions as F
log = spark.table("${table}")
${code}
picked.join(spark.table("customers"), "k", "full").write.parquet("out")`;
  const { rows } = (await simulated(job, { tables, file: "job.py" })).joins.at(-1).left;
  return rows.known && rows.bound ? "at most" : about(rows);
}

const since = 'picked = log.where(F.col("day") >= start)';

test.each([
  ['start = log.agg(F.max("day")).first()[0] - timedelta(days=1)', "log", 7e8],
  ['start = log.select(F.max("day").alias("m")).collect()[0]["m"] - timedelta(days=2)', "log", 9e8],
  ['start = spark.sql("SELECT date_sub(max(day), 1) AS m FROM log").head().m.isoformat()', "log", 7e8],
  ['first, last = log.agg(F.min("day"), F.max("day")).take(1)[0]\nstart = first + timedelta(1)', "log", 9e8],
  ['start = log.agg({"day": "max"}).first()[0]', "texts", 4e8],
  ['start = log.agg(F.max("day").alias("m")).first().asDict()["m"]', "numbers", 4e8],
  ['start = log.where("k = 1").agg(F.max("day")).first()[0]', "log", "at most"],
  ['start = log.groupBy("k").agg(F.max("day")).first()[1]', "log", "at most"],
])("after %s, a filter of %s keeps %s rows", async (code, table, rows) => {
  expect(await kept(`${code}\n${since}`, table)).toBe(rows);
});

test.each([
  ['picked = log.join(log.agg(F.max("day").alias("day")), "day")', 4e8],
  ['picked = log.join(log.where("day < \'2024-06-03\'").agg(F.max("day").alias("day")), "day")', 2e8],
  ['picked = spark.sql("SELECT * FROM log WHERE day IN (SELECT max(day) FROM log)")', 4e8],
  ['picked = log.crossJoin(log.agg(F.max("day").alias("m"))).where("day > m - 2")', 7e8],
])("%s keeps %d rows", async (code, rows) => {
  expect(await kept(code)).toBe(rows);
});

test.each([
  ["type=int, default=2", "[date.today() - timedelta(n + 1) for n in range(args.days)]", 7e8],
  ['nargs="+", default=["2024-06-01", "2024-06-03"]', "args.days", 4e8],
  ["type=int", "[date.today() - timedelta(n + 1) for n in range(args.days)]", "at most"],
])("an option with %s gives the days %s", async (option, days, rows) => {
  const code = `parser = argparse.ArgumentParser()
parser.add_argument("--days", ${option})
args = parser.parse_args()
picked = log.where(F.col("day").isin(${days}))`;
  expect(await kept(code)).toBe(rows);
});

test.each([
  'n = int(os.getenv("DAYS") or 2)',
  "n = int(sys.argv[1]) if len(sys.argv) > 1 else 2",
  'n = len(os.getenv("DAYS", "a,b").split(","))',
])("%s counts the days back by its default", async (code) => {
  expect(await kept(`${code}\nstart = date.today() - timedelta(n)\n${since}`)).toBe(7e8);
});

test.each([
  ["texts", '("20240601", "20240603")'],
  ["numbers", "(20240601, 20240603)"],
])("a tuple of %s prints as a list for IN", async (table, days) => {
  expect(await kept(`days = ${days}\npicked = log.where(f"day IN {days}")`, table)).toBe(4e8);
});

test("an argument that the code fills in where it is missing has that value", async () => {
  const code = `parser = argparse.ArgumentParser()
parser.add_argument("--start")
args = parser.parse_args()
if args.start is None:
    args.start = str(date.today() - timedelta(days=2))
start = args.start`;
  expect(await kept(`${code}\n${since}`)).toBe(7e8);
});
