import { python } from "../program";
import { BY_VALUE, INNER, type Shape, SPLITS, shape } from "./shape";

export const PLACES: Shape[] = [
  shape(
    "a side that the call before it sets up",
    python(`
def prepared():
    dim.createOrReplaceTempView("lookup")
    return fact

result = prepared().join(spark.table("lookup"), "k", "left")`),
  ),
  shape(
    "a join with no condition of its own",
    python(`result = fact.join(dim, how="cross").where(fact.k == dim.k)`),
    SPLITS,
  ),
  shape(
    "the middle of a chain",
    python(`
result = (
    fact  # all of them
    .where(F.col("id") > 3)
    # look up the label
    .join(dim.select("k", "label"), on="k", how="left")  # fix
    .groupBy("label")
    .count()
)`),
  ),
  shape(
    "a chain of backslashes",
    python(`
result = fact \\
    .withColumn("twice", F.col("id") * 2) \\
    .join(dim, ["k"], "left") \\
    .select("twice", "label")`),
  ),
  shape(
    "dots at the ends of lines",
    python(`result = (fact.\n    join(dim, "k", "left").\n    select("id", "label"))`),
  ),
  shape(
    "an argument to a line",
    python(`
result = fact.join(
    how="left",  # keep all
    other=(
        dim
        .where("label IS NOT NULL")
        .withColumn("note", F.lit("""a
  b"""))
    ),
    on=[
        "region",
        "k",  # the hot one
    ],
)`),
  ),
  shape(
    "a function",
    python(`
def enrich(left, right, how):
    """Adds the label."""
    if left is not None:
        return left.join(right, "k", how)

result = enrich(fact, dim, "left")`),
  ),
  shape(
    "a method",
    python(`
class Job:
    def __init__(self):
        self.fact, self.dim = fact, dim

    def run(self):
        return self.fact.join(self.dim, self.fact.k == self.dim.k, "left")

result = Job().run()`),
  ),
  shape("a lambda", python(`result = fact.transform(lambda df: df.join(dim, "k", "left"))`)),
  shape(
    "a lambda with a computed side",
    python(`result = fact.transform(lambda df: df.union(df).join(dim, "k", "left"))`),
    SPLITS,
  ),
  shape(
    "a loop",
    python(`
result = fact.select("id", "k")
for name in ["label", "notes"]:
    result = result.join(dim.select("k", name), "k", "left")`),
    ["broadcast"],
  ),
  shape("a comprehension", python(`[result] = [part.join(dim, "k", "left") for part in [fact]]`)),
  shape(
    "a conditional expression",
    python(`absent = None\nresult = absent.alias("x") if absent else fact.join(dim, "k", "left")`),
  ),
  shape("a block on one line", python(`if fact is not None: extra = dim; result = fact.join(extra, "k", "left")`)),
  shape(
    "an assignment expression",
    python(`result = (part := fact.where("id > 3")).join(dim, part.k == dim.k, "left")`),
    SPLITS,
  ),
  shape("a side that is an expression", python(`result = fact.join(dim if dim is not None else None, "k", "left")`)),
  shape(
    "sides that are read in place",
    python(`result = spark.table("fact").join(spark.read.table("dim"), "k", "left")`),
  ),
  shape("a name in a variable", python(`key = "k"\nresult = fact.join(dim, key, "left")`)),
  shape("names in a variable", python(`keys = ["k"]\nresult = fact.join(dim, keys + ["region"], "left")`)),
  shape("a condition in a variable", python(`same = fact.k == dim.k\nresult = fact.join(dim, same, "left")`)),
  shape(
    "conditions in a comprehension",
    python(`result = fact.join(dim, [fact[c] == dim[c] for c in ("k", "region")], "left")`),
  ),
  shape(
    "a condition in SQL",
    python(`result = fact.alias("f").join(dim.alias("d"), F.expr("f.k = d.k AND f.id > 9"), "left")`),
  ),
  shape(
    "a condition after a cross join",
    python(`result = fact.alias("f").crossJoin(dim.alias("d")).where(F.col("f.k") == F.col("d.k"))`),
    SPLITS,
  ),
  shape(
    "one function for two forms of on",
    python(`
def enrich(on):
    return fact.join(dim, on, "left")

enrich(["k"]).write.parquet("other")
result = enrich("k")`),
    ["broadcast", "salt", "salt-hot-keys"],
  ),
  shape(
    "one function for two join types",
    python(`
def enrich(how):
    return fact.join(dim, "k", how)

enrich("full").write.parquet("other")
result = enrich("left")`),
    ["broadcast", "salt", ...BY_VALUE],
  ),
  shape(
    "one function for a semi join and a left join",
    python(`
def enrich(how):
    return fact.join(dim, fact.k == dim.k, how)

enrich("left_semi").write.parquet("other")
result = enrich("left")`),
    ["broadcast", ...INNER],
  ),
  shape(
    "a side that differs each time it is built",
    python(`
tests = iter(["id > 3", "id > 300"])
result = fact.where(next(tests)).join(dim, "k", "left")`),
  ),
  shape(
    "keys that differ each time they are asked for",
    python(`keys = ["n", "k"]\nresult = fact.join(dim, keys.pop(), "left")`),
  ),
  shape("functions that only a type checker imports", {
    file: "job.py",
    source: `from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import functions as F

spark.table("fact").join(spark.table("dim"), "k", "left").collect()
`,
  }),
  shape(
    "one function for two keys",
    python(`
def enrich(on):
    return fact.join(dim, on, "left")

enrich("day").write.parquet("other")
result = enrich("k")`),
    ["broadcast", ...BY_VALUE, ...SPLITS],
  ),
  shape("names that are taken", {
    file: "job.py",
    source: `from pyspark.sql.functions import col, lit

def enrich(fact, dim, lit, F=2, explode=3):
    is_hot = hot_rows = salted_fact = has_key = "id"
    joined = fact.withColumn("_join_salt", col("id")).join(dim, "k", "left")
    return joined.select(is_hot, hot_rows, salted_fact, has_key, "_join_salt", col("id") * F * explode * lit)

enrich(spark.table("fact"), spark.table("dim"), 5).write.parquet("out")
`,
  }),
  shape("a star import", {
    file: "job.py",
    source: `from pyspark.sql.functions import *\nspark.table("fact").join(spark.table("dim"), "k", "left").collect()\n`,
  }),
];
