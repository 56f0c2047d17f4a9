import { expect, test } from "vitest";
import { AQE_OFF, hot, job, tables } from "./support";

const TABLES = `from pyspark.sql import functions as F, Window
events = spark.table("events")
dim = spark.table("dim")
`;
const SKEWED = tables("large", { key: { nulls: "5%", ...hot("5%") }, conf: AQE_OFF });
const FIXES = ["salt", "salt-hot-keys", "split-hot-keys", "split-null-keys", "broadcast"];

async function attempt(body: string, id: string, options = {}) {
  const { fix, file } = await job(`${TABLES}${body}\nresult.write.parquet("out")\n`, SKEWED);
  return fix(file, id, options);
}

// A side that the join outputs without a match, or once for any match, may never be copied.
test.each([
  ["events", "dim", "inner", ["salt", "salt-hot-keys", "split-hot-keys", "broadcast"]],
  ["events", "dim", "left", FIXES],
  ["events", "dim", "left_semi", ["salt", "salt-hot-keys", "split-hot-keys", "broadcast"]],
  ["events", "dim", "left_anti", FIXES],
  ["events", "dim", "full", ["split-null-keys"]],
  ["dim", "events", "right", FIXES],
  ["dim", "events", "left", ["broadcast"]],
  ["dim", "events", "left_semi", ["broadcast"]],
])("the legal fixes of %s joined to %s by %s", async (left, right, how, legal) => {
  const { fix, file } = await job(`${TABLES}${left}.join(${right}, "k", "${how}").write.parquet("out")\n`, SKEWED);
  // Both tables are too large to broadcast, which is not what this tries.
  const isLegal = (id: string) => fix(file, id).refused?.startsWith("The job would fail") ?? true;
  expect(FIXES.filter(isLegal)).toEqual(legal);
});

const SALTED = `a = events.withColumn("s", F.floor(F.rand() * 4))
b = dim.withColumn("s", F.explode(F.sequence(F.lit(0), F.lit(3))))
`;

test.each([
  ["split-hot-keys", `result = events.sample(0.5).join(dim, "k")`, /reads its input twice/],
  [
    "split-null-keys",
    `result = events.withColumn("u", F.expr("uuid()")).join(dim, "k", "left")`,
    /reads its input twice/,
  ],
  ["split-null-keys", `result = events.join(dim, events.k.eqNullSafe(dim.k), "left")`, /<=>/],
  ["salt", "result = events.join(dim, events.k > dim.k)", /no equality/],
  ["salt", `${SALTED}result = a.join(b, ["k", "s"])`, /salted already/],
  ["salt", `f = lambda how: events.join(dim, "k", how)\nresult = f("left").union(f("full"))`, /would copy/],
  ["remove-salt", `${SALTED}result = a.join(b, ["k", "s"]).groupBy("s").count()`, /reads `s` too/],
  ["remove-salt", `${SALTED}result = a.join(b, ["k", "s"], "full").drop("s")`, /Repair it first/],
  [
    "repair-salt",
    `${SALTED}key = F.concat("k", "s").alias("ks")\nresult = a.select("id", key).join(b.select("name", key), "ks")`,
    /two columns/,
  ],
])("%s is refused on %s", async (id, body, reason) => {
  expect((await attempt(body, id)).refused).toMatch(reason);
});

test("a salt hashes the primary key, and falls back on the whole row", async () => {
  const keyed = await attempt(`result = events.join(dim, "k")`, "salt");
  expect(keyed.simulated.fix.by).toMatchObject({ columns: [{ name: "id" }], wholeRow: true });
  const bare = await attempt(`result = events.drop("id").join(dim, "k")`, "salt");
  expect(bare.simulated.fix.by).toMatchObject({ columns: [], wholeRow: true });
});

test.each([
  [7, undefined],
  [1, expect.stringMatching(/from 2 to/)],
])("a salt factor of %s that the user gives", async (saltFactor, refused) => {
  const result = await attempt(`result = events.join(dim, "k")`, "salt", { saltFactor });
  expect(result.refused).toEqual(refused);
  expect(result.simulated?.fix.factor).toBe(refused ? undefined : saltFactor);
});
