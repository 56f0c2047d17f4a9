import { expect, test } from "vitest";
import { EVEN } from "./mends";
import { applyFix, python } from "./program";

/** Each program has a harmless form, which takes the fix, and gets a hazard in place of its `«…»`. */
const HAZARDS: readonly [fix: string, program: string, hazards: Record<string, string>][] = [
  [
    "prune-columns",
    `def run():
    small = spark.table("small")
    joined = fact.join(F.broadcast(small), "k").cache()  # fix
    joined.select("id", "label").write.parquet("x")
    «joined.unpersist()»
run()
result = fact`,
    {
      "is returned": "return joined",
      "is stored": "CACHE.joined = joined.where('id > 1')",
      "goes to unknown code": "publish(frame=joined)",
      "has its columns listed": "print(joined.columns)",
      "becomes a view": "joined.createOrReplaceTempView('v')",
      "is written whole": "joined.write.parquet('y')",
      "unites it by position": "joined.union(fact.join(dim, 'k')).select('id').show()",
      "unites it by name": "joined.unionByName(fact.join(dim, 'k')).select('id').show()",
      "loses a column by reference": "joined.drop(small.notes).select('id').show()",
    },
  ],
  [
    "remove-salt",
    `def run():
    left = fact.withColumn("b", F.pmod(F.hash("id"), F.lit(8)))
    right = dim.withColumn("b", F.explode(F.sequence(F.lit(0), F.lit(7))))
    joined = left.join(right, ["k", "b"])
    «return joined.drop("b")»
result = run()`,
    {
      "keeps the salt": "return joined",
      "hands out a salted side": "publish(left); return joined.drop('b')",
      "writes a salted side": "right.write.parquet('y'); return joined.drop('b')",
      "names the salt": "return joined.select('id', 'b').select('id')",
    },
  ],
  [
    "remove-salt",
    `result = spark.sql("""
WITH «f» AS (SELECT pmod(hash(id), 8) AS b, id, k FROM fact)
SELECT f.id, d.label FROM f JOIN (SELECT *, explode(sequence(0, 7)) AS b FROM dim) d ON f.k = d.k AND f.b = d.b""")`,
    { "names columns by position": "f(b, id, k)" },
  ],
  [
    "remove-salt",
    `for how in ["inner", «"left"»]:
    left = fact.withColumn("b", F.pmod(F.hash("id"), F.lit(8)))
    right = dim.withColumn("b", F.explode(F.sequence(F.lit(0), F.lit(7))))
    left.join(right, ["k", "b"], how).drop("b").collect()
result = fact`,
    { "also runs as a join that the salt breaks": '"full"' },
  ],
  [
    "null-safe-equals",
    `def match(how):
    return fact.join(spark.table("unlisted"), "n", how)
match("left").collect()
result = match(«"left"»)`,
    { "also runs as a join that takes its key from the right": '"right"' },
  ],
  [
    "set-conf",
    `query = "SELECT id, label FROM fact LEFT JOIN dim USING (k)"
result = «spark.sql(query)»`,
    { "holds the query for another file to run": "fact" },
  ],
  [
    "null-safe-equals",
    `result = spark.sql("SELECT struct(«n AS n») AS box FROM fact f FULL JOIN unlisted u USING (n)")`,
    { "names a field after the merged key": "n" },
  ],
  [
    "split-null-keys",
    `import helpers
result = fact«.where("id > 0")».join(dim, "k", "left")`,
    { "has a step that may pick other rows each time": ".transform(helpers.thin_out)" },
  ],
  [
    "split-hot-keys",
    `result = fact.where("k = 17").join(«dim.where("k = 17")».select("k"), "k", "left")`,
    { "is the hot part of a split": 'F.broadcast(dim.where("k = 17"))' },
  ],
  [
    "salt",
    `import os
how = "left"
for name in os.listdir("."):
    result = fact.join(dim, "k", how)
    «print(name)»`,
    { "changes its type for the next round": 'how = "full"' },
  ],
  [
    "salt",
    `try:
    import fast_path
    how = "left"
except ImportError:
    «raise»
result = fact.join(dim, "k", how)`,
    { "has another type after an exception": 'how = "full"' },
  ],
  [
    "repair-salt",
    `from pyspark.sql import Window
left = fact.withColumn("b", (F.rand() * 8).cast("int"))
right = dim.withColumn("b", (F.rand() * 8).cast("int"))«.where("k > 0")»
result = left.join(right, ["k", "b"]).drop("b")`,
    {
      "would collapse the copies": ".dropDuplicates(['k'])",
      "would count the copies": ".withColumn('c', F.count('*').over(Window.partitionBy('k')))",
    },
  ],
  [
    "repair-salt",
    `left = fact.withColumn("b", (F.rand() * 9).cast("int"))
salts = spark.range(8).toDF("b")
right = dim.crossJoin(salts)
result = left.join(right, (left.k == right.k) & (left.b == «right».b)).select("id", "label")`,
    { "reads the table of salts": "salts" },
  ],
  [
    "salt-hot-keys",
    `import os
key = «"k"»
result = fact.join(dim, key, "left")`,
    { "picks its key": '"k" if os.path.exists("x") else "n"', "is told its key": 'os.environ.get("KEY", "k")' },
  ],
  [
    "salt-hot-keys",
    `import os
key = «"k"»
result = fact.join(dim, fact[key] == dim[key], "left")`,
    { "picks the key of its condition": '"k" if os.path.exists("x") else "n"' },
  ],
  [
    "salt",
    `import os, config
result = fact.join(dim, «"k", "left"»)`,
    {
      "is told its type": '"k", os.environ.get("HOW", "left")',
      "has unknown keys": "config.KEYS",
      "has an unknown key": "[config.KEY]",
      "has a name or a list": '["k"] if config.MANY else "k"',
    },
  ],
];

const attempt = (fix: string, program: string, filling: string) =>
  applyFix({ ...python(program.replace(/«(.*)»/, filling)), ...(fix === "remove-salt" ? EVEN : {}) }, fix);

test.each(
  HAZARDS.flatMap(([fix, program, hazards]) =>
    Object.entries(hazards).map(([name, code]) => [fix, name, program, code]),
  ),
)("%s is refused where the code %s", async (fix, _, program, code) => {
  expect((await attempt(fix, program, "$1")).refused).toBeUndefined();
  expect((await attempt(fix, program, code)).text).toBeUndefined();
});
