import { describe } from "vitest";
import { tables, testCases } from "./support";

const JOIN = `result = events.join(dim, "k")`;

describe("key-type-mismatch", () => {
  const typed = (left, right, version = "4.1") => ({
    spark: { version },
    tables: { events: { columns: { k: left, id: "int" } }, dim: { columns: { k: right, name: "string" } } },
  });
  const found = (says, severity = "warning") => ({ rule: "key-type-mismatch", says, severity });
  const bucketed = tables("large", { key: { type: "int" }, events: { bucketedBy: { columns: ["k"], buckets: 2000 } } });
  testCases([
    ["string and bigint", JOIN, typed("string", "bigint"), found(/'007'.* fails the job/)],
    ["string and int, ANSI off", JOIN, typed("string", "int", "3.5"), found(/as int: .* matches nothing/)],
    [
      "bigint and double",
      "SELECT * FROM events e JOIN dim d ON e.k = d.k",
      typed("bigint", "double"),
      found(/15 digits/),
    ],
    ["int and float, ANSI off", JOIN, typed("int", "float", "3.5"), found(/7 digits/)],
    ["date and timestamp", JOIN, typed("date", "timestamp"), found(/midnight/)],
    ["date and int", JOIN, typed("date", "int"), found(/job fails/)],
    ["a subquery", "SELECT * FROM events WHERE k IN (SELECT k FROM dim)", typed("string", "bigint"), found(/'007'/)],
    [
      "null-safe keys",
      "result = events.join(dim, events.k.eqNullSafe(dim.k))",
      typed("string", "bigint"),
      found(/'007'/),
    ],
    ["a cast that loses the buckets", JOIN, bucketed, found(/buckets/)],
    [
      "literal numbers as text",
      `result = spark.createDataFrame([("10",), ("20",)], ["k"]).join(dim, "k")`,
      typed("int", "bigint"),
      found(/loses nothing/, "info"),
    ],
    [
      "literal text with a leading zero",
      `result = spark.createDataFrame([("10",), ("020",)], ["k"]).join(dim, "k")`,
      typed("int", "bigint"),
      found(/'007'/),
    ],
    ["int and double", JOIN, typed("int", "double"), found(/loses nothing/, "info")],
    ["int and float, ANSI on", JOIN, typed("int", "float"), found(/as double, which loses nothing/, "info")],
    ["int and decimal", JOIN, typed("int", "decimal(12,2)"), found(/loses nothing/, "info")],
    [
      "an explicit cast",
      `result = events.join(dim, events.k.cast("bigint") == dim.k)`,
      typed("string", "bigint"),
      { never: ["key-type-mismatch"] },
    ],
    [
      "an int and a Python list's bigint",
      `result = events.join(spark.createDataFrame([(1,), (2,)], ["k"]), "k")`,
      typed("int", "int"),
      { never: ["key-type-mismatch"] },
    ],
    ["varchar and string", JOIN, typed("varchar(10)", "string"), { never: ["key-type-mismatch"] }],
  ]);
});

describe("NULL keys", () => {
  const both = tables("tiny", { key: { nulls: "1%" }, dimKey: { nulls: 1, distinct: 7999 } });
  const right = tables("tiny", { dimKey: { nulls: 1, distinct: 7999 } });
  const left = tables("tiny", { key: { nulls: "1%" } });
  const many = tables("tiny", { key: { nulls: "1%" }, dimKey: { nulls: 50, distinct: 7950 } });
  const unmatched = (says, severity = "warning") => ({
    rule: "null-keys-unmatched",
    says,
    severity,
    fixes: severity === "info" ? [] : ["null-safe-equals"],
  });
  const notIn = (subquery) => `SELECT e.id FROM events e WHERE e.k NOT IN (${subquery})`;
  const empties = (says, severity = "warning") => ({ rule: "not-in-nulls", says, severity, fixes: ["not-exists"] });
  const quiet = { never: ["not-in-nulls", "null-keys-unmatched"] };
  testCases([
    ["on both sides", "result = events.join(dim, events.k == dim.k)", both, unmatched(/^10M rows .* are dropped/)],
    [
      "in a left join whose lookup has a row for NULL",
      `result = events.join(dim, "k", "left")`,
      both,
      { ...unmatched(/find no match/), severity: "info" },
    ],
    ["in a left join whose lookup has many", `result = events.join(dim, "k", "left")`, many, quiet],
    ["on the kept side of a left join", `result = events.join(dim, "k", "left")`, left, quiet],
    ["on the kept side of a right join", `result = dim.join(events, "k", "right")`, left, quiet],
    ["on both sides of an anti join", `result = events.join(dim, "k", "left_anti")`, both, quiet],
    [
      "on both sides of NOT EXISTS",
      "SELECT * FROM events e WHERE NOT EXISTS (SELECT 1 FROM dim d WHERE d.k = e.k)",
      both,
      quiet,
    ],
    [
      "in a group that is joined back",
      `totals = events.groupBy("k").count().withColumnRenamed("k", "g")\nresult = events.join(F.broadcast(totals), F.col("k") == F.col("g"), "left")`,
      left,
      unmatched(/^10M rows .* find no match/),
    ],
    ["on one side", JOIN, right, unmatched(/^1 row /, "info")],
    ["filled in", `result = events.fillna({"k": -1}).join(dim.fillna({"k": -1}), "k")`, both, quiet],
    ["filtered out", `result = events.where("k IS NOT NULL").join(dim.where("k IS NOT NULL"), "k")`, both, quiet],
    [
      "a join in the subquery drops them",
      notIn("SELECT a.k FROM dim a JOIN range(9000) b ON a.k = b.id"),
      right,
      { never: ["not-in-nulls"] },
    ],
    ["EXCEPT matches them", "SELECT k FROM events EXCEPT SELECT k FROM dim", both, quiet],
    [
      "NOT IN a distinct list",
      notIn("SELECT DISTINCT k FROM dim"),
      right,
      { ...empties(/result is empty/), fixes: undefined },
    ],
    [
      "NOT IN a grouped list",
      notIn("SELECT k FROM dim GROUP BY k"),
      right,
      { ...empties(/result is empty/), fixes: undefined },
    ],
    [
      "NOT IN, correlated",
      notIn("SELECT d.k FROM dim d WHERE d.tier = e.id"),
      right,
      { ...empties(/not true/), fixes: undefined },
    ],
    ["NOT IN a column of unknown NULLs", notIn("SELECT d.k FROM dim d"), undefined, empties(/^If /, "info")],
    ["NOT IN with a test that NULL fails", notIn("SELECT k FROM dim WHERE k > 0"), right, quiet],
    ["NOT IN with a default", notIn("SELECT coalesce(k, -1) FROM dim"), right, quiet],
    ["NOT IN a column without NULLs", notIn("SELECT k FROM dim"), tables("tiny", { key: { nulls: "1%" } }), quiet],
  ]);
});

describe("duplicate keys", () => {
  const versions = (primaryKey) => ({
    rows: 80_000,
    primaryKey,
    columns: { k: { type: "bigint", distinct: 8000 }, day: { type: "date", distinct: 10 }, price: "double" },
  });
  const [keyed, unkeyed] = [["k", "day"], []].map((key) => tables("tiny", { dim: versions(key) }));
  const latest = `Window.partitionBy("k").orderBy(F.desc("day"))`;
  testCases([
    [
      "part of a key",
      "SELECT e.id, d.price FROM events e JOIN dim d ON e.k = d.k",
      keyed,
      { rule: "partial-key", says: /^About 10 rows .* `day`/, fixes: ["add-key-columns"] },
    ],
    [
      "part of a key, on the left",
      `result = dim.join(events, "k")`,
      keyed,
      { rule: "partial-key", fixes: ["add-key-columns"] },
    ],
    ["a filter pins the rest", `result = events.join(dim.filter(F.col("day") == "2024-01-01"), "k")`, keyed],
    ["a later WHERE pins the rest", "SELECT e.id FROM events e JOIN dim d ON e.k = d.k WHERE d.day = '${day}'", keyed],
    ["a range on the rest", "SELECT e.id FROM events e JOIN dim d ON e.k = d.k AND e.day >= d.day", keyed],
    ["deduplicated", `result = events.join(dim.dropDuplicates(["k"]), "k")`, keyed],
    [
      "the latest row",
      `result = events.join(dim.withColumn("n", F.row_number().over(${latest})).filter("n = 1"), "k")`,
      keyed,
    ],
    ["a key whose name is not known", `def f(key):\n    return events.join(dim, ["k", key])`, keyed],
    ["a parent and its children", `result = events.select("k").distinct().join(dim, "k")`, keyed],
    [
      "no declared key",
      JOIN,
      unkeyed,
      { rule: "row-explosion", says: /^10B rows come out, 10× .* 10 rows for each `k`/ },
    ],
    [
      "a self-join on a repeated key",
      `result = events.alias("a").join(events.alias("b"), "k")`,
      tables("medium"),
      { rule: "row-explosion", says: /50×/ },
    ],
    ["a fourfold output", JOIN, tables("tiny", { dim: { ...versions([]), rows: 32_000 } })],
    ["a small output", JOIN, tables("tiny", { dim: versions([]), events: { rows: 100_000, bytes: "6MB" } })],
  ]);
});
