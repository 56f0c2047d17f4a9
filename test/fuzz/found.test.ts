import { expect, test } from "vitest";
import { workspace } from "../../server/src/testing/workspace";

// One case for each kind of fault that long runs of the fuzzer have shown.

const CONFIG = { tables: { a: { rows: "1B", bytes: "100GB" }, b: { rows: "1B", bytes: "100GB" } } };

test.each(["sample(1e400)", "limit(1e400)", "offset(-1e400)", "repartition(1e400)", "limit(0.5)"])(
  "an impossible amount in %s leaves the join in place",
  async (step) => {
    const source = `spark.table("a").${step}.join(spark.table("b"), "k").show()`;
    const { predictions } = await workspace({ "job.py": source, "joinlens.yaml": CONFIG });
    expect(predictions("job.py").map(({ right }) => right.tables)).toEqual([["b"]]);
  },
);

test("a join whose FROM is missing is not rewritten", async () => {
  const { fix } = await workspace({ "job.sql": "SELECT a.v\nJOIN b ON a.k = b.k", "joinlens.yaml": CONFIG });
  expect(fix("job.sql", "salt").refused).toBeDefined();
});

test.each([
  ["before a query", "\nSELECT * FROM a JOIN b USING (k)", 1],
  ["alone", "", 0],
])("a constant with a long rule of dashes %s is read at once", async (_where, query, joins) => {
  const source = `import pyspark\nTEXT = """${"-".repeat(200)}${query}"""`;
  const { predictions } = await workspace({ "job.py": source, "joinlens.yaml": CONFIG });
  expect(predictions("job.py")).toHaveLength(joins);
});

test("a FROM in brackets after a WITH clause is not one more named query", async () => {
  const source = "WITH c AS (SELECT * FROM a)\nFROM (SELECT * FROM c) x JOIN b ON x.k = b.k SELECT b.k";
  const { predictions } = await workspace({ "job.sql": source, "joinlens.yaml": CONFIG });
  expect(predictions("job.sql").map(({ left, right }) => [left.tables, right.tables])).toEqual([[["a"], ["b"]]]);
});

test("a salt whose copies end at a fraction is repaired with a whole factor", async () => {
  const source = `from pyspark.sql import functions as F
a = spark.table("a").withColumn("salt", F.pmod(F.xxhash64("id"), F.lit(4)).cast("int"))
b = spark.table("b").withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(0.5))))
a.join(b, ["k", "salt"]).drop("salt").show()`;
  const { fix } = await workspace({ "job.py": source, "joinlens.yaml": CONFIG });
  expect(fix("job.py", "repair-salt").simulated.fix.factor).toBe(4);
});

test("a broken split is reported on its first join, though that one was typed last", async () => {
  const job = (hot) => `a, b = spark.table("a"), spark.table("b")
hot = ${hot}
rest = a.where("k != 1").join(b, "k", "left")
rest.unionByName(hot).show()`;
  const { write, diagnostics } = await workspace({ "job.py": job("a"), "joinlens.yaml": CONFIG });
  diagnostics("job.py");
  write("job.py", job('a.where("k = 1").join(b, "k", "left")'));
  expect(diagnostics("job.py").filter(({ rule }) => rule === "broken-split")).toMatchObject([{ line: 2 }]);
});
