import { workspace } from "../../server/src/testing/workspace";
import { configFor } from "./tables";

/** The key that is hot for each fix. */
const KEYS = { salt: "k", "salt-hot-keys": "k", "split-hot-keys": "k", "split-null-keys": "n" };

const MAIN = `
if __name__ == "__main__":
    enrich(spark.table("fact"), spark.table("dim"), "left").write.parquet("out")
`;

/** Each defines `enrich(rows, lookup, how)`. Those that are `typed` pass `how` on, and the others join left. */
const HELPERS = {
  "a function with a type of its own": {
    source: (key) =>
      `def enrich(rows, lookup, how):\n    return rows.alias("f").join(lookup.alias("d"), "${key}", "left")\n`,
  },
  "a function that is told the type": {
    typed: true,
    source: (key) =>
      `def enrich(rows, lookup, how):\n    return rows.alias("f").join(lookup.alias("d"), "${key}", how)\n`,
  },
  "a method with a condition": {
    source: (key) => `class Step:
    def run(self, rows, lookup):
        return rows.alias("f").join(lookup.alias("d"), F.col("f.${key}") == F.col("d.${key}"), "left")

def enrich(rows, lookup, how):
    return Step().run(rows, lookup)
`,
  },
  "a query": {
    source: (key) => `def enrich(rows, lookup, how):
    rows.createOrReplaceTempView("rows")
    lookup.createOrReplaceTempView("lookup")
    return spark.sql("SELECT f.id, d.${key}, d.label FROM rows f LEFT JOIN lookup d ON f.${key} = d.${key}").alias("d")
`,
  },
};

/** What the other file does. It has `fact` and `dim`, and writes `result`. */
const CALLERS = {
  "the same call": () => `result = enrich(fact, dim, "left")`,
  "a full join": () => `result = enrich(fact, dim, "full")`,
  "other tables": () => `result = enrich(spark.table("unkeyed"), spark.table("small"), "left")`,
  "the sides swapped": () =>
    `result = enrich(dim.withColumn("id", F.length("label")), fact.withColumn("label", F.col("s")), "left")`,
  "a later read of the right key": (key) => `result = enrich(fact, dim, "left").where("d.${key} is null")`,
  "a later read through a side": () => `result = enrich(fact, dim, "left").where(F.col("d.label").isNotNull())`,
};

export const SECOND_CALLERS = Object.entries(KEYS).flatMap(([fix, key]) =>
  Object.entries(HELPERS).flatMap(([helper, { source, typed = false }]) =>
    Object.entries(CALLERS).map(([caller, call]) => ({
      name: `${fix} on ${helper}, with ${caller}`,
      ...{ fix, helper, caller, typed },
      job: `from pyspark.sql import functions as F\n\n${source(key)}${MAIN}`,
      audit: `from pyspark.sql import functions as F
from job import enrich

fact = spark.table("fact")
dim = spark.table("dim")
${call(key)}
result.write.parquet("audit")
`,
    })),
  ),
);

/** The fix on the helper's join. Only the helper is analysed, so the service has to find the caller. */
export async function fixHelper({ job, audit, fix }, version = "4.1") {
  const files = await workspace({ "joinlens.yaml": configFor(version), "job.py": job, "audit.py": audit });
  return files.fix("job.py", fix);
}
