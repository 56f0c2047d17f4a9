import { describe } from "vitest";
import { AQE_OFF, hot, tables, testCases } from "./support";

const JOIN = `result = events.join(dim, "k")`;
const FROM = "* FROM events e JOIN dim d ON e.k = d.k";

describe("ignored-hint, with no statistics", () => {
  const ignored = (says, ...fixes) => ({ rule: "ignored-hint", says, fixes: [...fixes, "remove-hint"] });
  const cases = [
    [
      "a misspelt name",
      `result = events.join(dim.hint("brodcast"), "k")`,
      ignored(/It knows `BROADCAST`/, "correct-hint"),
    ],
    ["SHUFFLEHASH", `SELECT /*+ SHUFFLEHASH(d) */ ${FROM}`, ignored(/`SHUFFLE_HASH`/, "correct-hint")],
    ["BROADCAST_HASH", `SELECT /*+ BROADCAST_HASH(d) */ ${FROM}`, ignored(/`BROADCAST`/, "correct-hint")],

    ["a name that is nowhere", `SELECT /*+ BROADCAST(other) */ ${FROM}`, ignored(/only `e` and `d`/)],
    ["one of two parameters", `SELECT /*+ BROADCAST(d, x) */ ${FROM}`, ignored(/`x`/)],
    [
      "the second join's table",
      `SELECT /*+ BROADCAST(shops) */ ${FROM}\nJOIN shops s ON s.id = e.shop`,
      ignored(/It is `s`/, "correct-hint"),
    ],
    [
      "a misspelling on an illegal side",
      `result = events.hint("brodcast").join(dim, "k", "left")`,
      ignored(/no such hint/),
    ],
    ["the left of an anti join", `result = F.broadcast(events).join(dim, "k", "left_anti")`, ignored(/left side/)],
    ["the right of a right join", `result = events.join(F.broadcast(dim), "k", "right")`, ignored(/right side/)],
    ["after the join", `result = events.join(dim, "k").hint("broadcast")`, ignored(/join's result/)],
    ["around the join", `result = F.broadcast(events.join(dim, "k"))`, ignored(/join's result/)],
    ["under a union", `result = events.join(F.broadcast(dim).union(dim), "k")`, ignored(/union/)],
    [
      "inside a CTE",
      "WITH d AS (SELECT /*+ BROADCAST(dim) */ * FROM dim)\nSELECT * FROM events e JOIN d ON e.k = d.k",
      ignored(/CTE/),
    ],
    ["outranked", `result = events.hint("merge").join(F.broadcast(dim), "k")`, ignored(/comes first/)],
    ["no join at all", `result = F.broadcast(dim).select("k")`, ignored(/no join/)],
    ["a vendor's hint", `result = events.hint("skew", "k").join(dim, "k")`, ignored(/Databricks/)],
    [
      "a vendor's range hint",
      `result = events.join(dim.hint("range_join", 10), "k")`,
      { ...ignored(/Databricks/), severity: "info" },
    ],
    ["a space before the plus", `SELECT /* +BROADCAST(d) */ ${FROM}`, { ...ignored(/as a comment/), fixes: [] }],
    ["a line comment", `SELECT --+ MAPJOIN(d)\n${FROM}`, { ...ignored(/as a comment/), fixes: [] }],
    ["a comment with a plus", `SELECT /* + one more column */ ${FROM}`],
    ["a statement", `F.broadcast(dim)\n${JOIN}`, { ...ignored(/not kept/), fixes: [] }],
    [
      "stored and counted",
      "class Model:\n    def fit(self):\n        self.keys = F.broadcast(dim)\n        self.size = self.keys.count()",
    ],
    [
      "a joined lookup that a function returns",
      "def lookup():\n    return F.broadcast(dim.join(spark.table('t'), 'tier'))",
    ],
    ["counted, and then joined", `small = F.broadcast(dim)\nsmall.count()\nresult = events.join(small, "k")`],
    ["returned by a function", "def lookup():\n    return F.broadcast(dim.select('k'))"],
    ["handed to unknown code", "from lib import enrich\nresult = enrich(events, F.broadcast(dim))"],
    ["on a joined side", `result = events.join(F.broadcast(dim.join(spark.table("t"), "tier")), "k")`],
    ["both sides", `result = F.broadcast(events).join(F.broadcast(dim), "k")`],
    ["an unknown join type", `def f(how):\n    return F.broadcast(events).join(dim, "k", how)`],
    ["a partitioning hint", `SELECT /*+ COALESCE(1) */ ${FROM}`],
    ["a table's name in a placeholder", "SELECT /*+ BROADCAST(dim) */ * FROM events e JOIN ${lookup} USING (k)"],
  ];
  testCases(cases.map(([name, source, expected]) => [name, source, undefined, expected]));
});

describe("nested-loop-join", () => {
  const loop = (says, severity = "warning") => ({ rule: "nested-loop-join", says, severity });
  const quiet = { never: ["nested-loop-join"] };
  const RANGE = "result = events.join(dim, events.k > dim.k)";
  const NULL_SAFE = "result = events.join(dim, (events.k == dim.k) | (events.k.isNull() & dim.k.isNull()))";
  testCases([
    ["a range of unknown size", RANGE, undefined, loop(/no equality/)],
    ["a range of known size", RANGE, tables("tiny"), loop(/^8T pairs/)],
    ["an OR of equalities", "SELECT * FROM events e JOIN dim d ON e.k = d.k OR e.id = d.k", undefined, loop(/`OR`/)],
    [
      "an OR of differences",
      "SELECT * FROM events e JOIN dim d ON e.k <> d.k OR e.id <> d.k",
      undefined,
      loop(/no eq/),
    ],
    ["LIKE", "SELECT * FROM events e LEFT JOIN dim d ON e.payload LIKE d.name", undefined, loop(/no equality/)],
    ["a forgotten condition", "SELECT * FROM events e, dim d WHERE e.k > 5", undefined, loop(/no condition/)],
    ["an explicit cross join", "result = events.crossJoin(dim)", undefined, loop(/no condition/, "info")],
    ["a large explicit cross join", "result = events.crossJoin(dim)", tables("tiny"), loop(/no condition/)],
    [
      "a hinted side",
      "result = events.join(F.broadcast(dim), events.k > dim.k)",
      undefined,
      loop(/no equality/, "info"),
    ],
    [
      "NULL-safe by hand on 3.5",
      NULL_SAFE,
      tables("large", { version: "3.5" }),
      { ...loop(/3\.5/), fixes: ["null-safe-equals"] },
    ],
    [
      "NOT IN on two columns",
      "SELECT * FROM events WHERE (k, id) NOT IN (SELECT k, k FROM dim)",
      tables("tiny"),
      { ...loop(/NOT IN/), fixes: ["not-exists"] },
    ],
    [
      "a hint for a cartesian product",
      `result = events.join(dim.hint("shuffle_replicate_nl"), "k")`,
      tables("large"),
      { ...loop(/hint asks/), fixes: ["remove-hint"] },
    ],
    ["few pairs", RANGE, tables("tiny", { events: { rows: 100_000, bytes: "6MB" } }), quiet],
    ["one row", `result = events.crossJoin(dim.agg(F.max("k").alias("top")))`, undefined, quiet],
    ["a limit", "result = events.join(dim.limit(10), events.k > dim.k)", undefined, quiet],
    ["a short list", `result = events.crossJoin(spark.createDataFrame([(1,), (2,)], ["n"]))`, undefined, quiet],
    [
      "a key from one of two unknown tables",
      `both = events.join(spark.table("t"), "id")\nkeys = dim.select("k")\nresult = both.join(keys, both.k == keys.k)`,
      undefined,
      quiet,
    ],
    [
      "a key from a placeholder",
      "SELECT * FROM events e JOIN (SELECT ${key} AS k FROM dim) d ON e.k = d.k",
      undefined,
      quiet,
    ],
    [
      "a side that a property makes anew",
      `def totals():\n    return spark.table("t").groupBy("k").count()\nresult = events.select("id", "k").join(totals(), totals().k == events.id)`,
      undefined,
      quiet,
    ],
    [
      "a struct that a subquery's own table has too",
      "SELECT * FROM log WHERE origin.id = (SELECT origin.id FROM log WHERE origin.name = 'a' ORDER BY at LIMIT 1)",
      undefined,
      quiet,
    ],
    [
      "a long path",
      `result = spark.read.parquet("s3://lake/${"folder/".repeat(9)}sales/events/").join(dim)`,
      undefined,
      loop(/^Every row of `…\/sales\/events` meets/),
    ],
    ["one chosen row", "SELECT * FROM events e JOIN dim d ON d.k = 42", undefined, quiet],
    [
      "a row chosen by two constants",
      `SELECT * FROM events e LEFT JOIN dim d ON "HR" = d.name AND d.live = 'Y'`,
      undefined,
      quiet,
    ],
    [
      "a row chosen by a placeholder",
      "SELECT * FROM events e JOIN dim d ON lower(d.name) = '${system}'",
      undefined,
      quiet,
    ],
    ["a row chosen before a cross join", `result = events.crossJoin(dim.where("name = 'HR'"))`, undefined, quiet],
    [
      "a row chosen by WHERE",
      "SELECT * FROM events e, dim d WHERE d.name = 'HR'",
      undefined,
      loop(/no condition/, "info"),
    ],
    [
      "a constant beside a range",
      "SELECT * FROM events e JOIN dim d ON e.k > d.k AND d.tier = 1",
      undefined,
      loop(/no equality/),
    ],
    [
      "a constant that is known to choose many rows",
      "SELECT * FROM events e JOIN dim d ON d.tier = 1",
      tables("large", { dim: { columns: { tier: { type: "int", distinct: 9, hot: [{ value: 1, share: "50%" }] } } } }),
      { ...loop(/100M of/), hides: "oversized-broadcast" },
    ],
    [
      "one constant as both keys",
      "SELECT * FROM (SELECT id, 'Y' AS live FROM events) e FULL JOIN (SELECT k, 'Y' AS live FROM dim) d ON e.live = d.live",
      undefined,
      quiet,
    ],
    [
      "a cross join of distinct values",
      `result = events.select("day").dropDuplicates().crossJoin(dim.select("tier").distinct())`,
      undefined,
      quiet,
    ],
    [
      "a large cross join of distinct values",
      `result = events.select("k").distinct().crossJoin(dim.select("tier").distinct())`,
      tables("large"),
      loop(/^200B pairs of rows are compared, 200M distinct `k` of `events` by 1K distinct `tier` of `dim`/),
    ],
    [
      "a list of unknown length",
      `result = events.join(spark.createDataFrame(load(), ["top"]), events.k < F.col("top"))`,
      undefined,
      loop(/no equality/, "info"),
    ],
    [
      "a range over distinct values",
      `result = events.join(dim.select("tier").distinct(), events.k < F.col("tier"))`,
      undefined,
      loop(/every distinct `tier` of `dim`/, "info"),
    ],
    [
      "a test of each side alone",
      "result = events.join(dim, events.k.isNull() & dim.k.isNull())",
      undefined,
      loop(/does not compare one side/),
    ],
    ["a difference on unread columns", "result = events.select(load()).subtract(dim.select(load()))", undefined, quiet],
    ["IN on a placeholder", "SELECT * FROM events WHERE ${key} IN (SELECT ${key} FROM dim)", undefined, quiet],
    ["NOT IN on a placeholder", "SELECT * FROM events WHERE ${key} NOT IN (SELECT ${key} FROM dim)", undefined, quiet],
    [
      "an equality with something unread",
      "other = F.reduce(lambda a, b: a.merge(b), [dim]).pick()\nresult = events.join(other, events.k == other.k)",
      undefined,
      quiet,
    ],
    ["an unknown condition", "def f(condition):\n    return events.join(dim, condition)", undefined, quiet],
    ["a key in a later filter", "result = events.join(dim).where(events.k == dim.k)", undefined, quiet],
    [
      "a key that both options share",
      "SELECT * FROM events e JOIN dim d ON (e.k = d.k AND e.id > 1) OR (e.k = d.k AND d.tier = 1)",
      undefined,
      quiet,
    ],
  ]);
});

describe("memory", () => {
  const partitions = (count, memory = "16g") => ({
    conf: { "spark.sql.shuffle.partitions": count, "spark.executor.memory": memory },
  });
  const HASHED = `result = events.join(dim.hint("shuffle_hash"), "k")`;
  const noMemory = { ...tables("large"), spark: { conf: { "spark.sql.shuffle.partitions": 4 } } };
  const bySetting = (conf) =>
    tables("large", {
      dim: { bytes: "1GB" },
      conf: { ...partitions(200, "1g").conf, "spark.sql.join.preferSortMergeJoin": false, ...conf },
    });
  const prefer = { never: ["prefer-shuffle-hash"] };
  testCases([
    [
      "a hinted build that is too large",
      HASHED,
      tables("large", partitions(200, "1g")),
      { rule: "shuffle-hash-memory", says: /cannot spill/, hides: "oversized-partitions" },
    ],
    [
      "a build by setting, with AQE off",
      JOIN,
      bySetting(AQE_OFF),
      { rule: "shuffle-hash-memory", hides: "oversized-partitions" },
    ],
    ["a build by setting, which AQE takes back", JOIN, bySetting({}), { rule: "oversized-partitions" }],
    [
      "too few partitions for a chain of joins",
      `SET a.b = 1; SELECT e.*, a.name, b.name FROM events e JOIN dim a ON e.k = a.k\nJOIN dim b ON e.k = b.k`,
      tables("large", partitions(16)),
      { rule: "oversized-partitions", says: /The join on line 1 runs in the same tasks/, fixes: ["set-conf"] },
    ],
    ["a hinted build that fits", HASHED, tables("large")],
    [
      "too few partitions",
      JOIN,
      tables("large", partitions(16)),
      { rule: "oversized-partitions", fixes: ["set-conf"] },
    ],
    [
      "too few partitions, set in the code",
      `spark.conf.set("spark.sql.shuffle.partitions", 8)\n${JOIN}`,
      tables("large"),
      { rule: "oversized-partitions", fixes: ["set-conf"] },
    ],
    ["no declared memory", JOIN, noMemory, prefer],
    [
      "a sort that could be skipped",
      `SELECT e.*, d.name FROM events e LEFT JOIN dim d USING (k)`,
      tables("medium"),
      { rule: "prefer-shuffle-hash", severity: "info", fixes: ["shuffle-hash"] },
    ],
    ["a hot key that AQE splits", JOIN, tables("medium", { key: hot("5%") }), prefer],
    ["sides of like size", JOIN, tables("large"), prefer],
    ["a merge hint", `result = events.join(dim.hint("merge"), "k")`, tables("medium"), prefer],
    [
      "little room to grow",
      JOIN,
      tables("medium", { ...partitions(50, "4g"), events: { rows: 12e7, bytes: "7GB" } }),
      prefer,
    ],
  ]);
});
