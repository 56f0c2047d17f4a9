import { python } from "../program";
import { BY_VALUE, type Shape, SPLITS, shape } from "./shape";

export const INPUTS: Shape[] = [
  shape(
    "duplicate names from an earlier join",
    python(`
small = spark.table("small").select("k", "region")
result = fact.join(small, fact.n == small.k, "left").join(dim, fact.k == dim.k, "left")`),
  ),
  shape(
    "an aliased self-join",
    python(`
result = fact.alias("a").join(fact.alias("b"), F.col("a.k") == F.col("b.id"), "left").select("a.id", "b.s")`),
  ),
  shape(
    "a join to its own totals",
    python(`
totals = fact.groupBy("k").count()
result = fact.join(totals, fact.k == totals.k, "left")`),
    SPLITS,
  ),
  shape(
    "a join to its own totals, on all its columns",
    python(`
keys = fact.select("k")
totals = keys.groupBy("k").count()
result = keys.join(totals, [keys[c] == totals[c] for c in keys.columns], "left")`),
    [...SPLITS, "salt", "salt-hot-keys"],
  ),
  shape("a join to its own totals, by name", python(`result = fact.join(fact.groupBy("k").count(), "k", "left")`)),
  shape(
    "an open schema",
    python(`result = spark.table("unkeyed").join(spark.table("unlisted"), "k", "left")`),
    BY_VALUE,
  ),
  shape("a random sample", python(`result = fact.where(F.rand(1) < 2).join(dim, "k", "left")`), SPLITS),
  shape("rows chosen by order", python(`result = fact.dropDuplicates(["id"]).join(dim, "k", "left")`), SPLITS),
  shape("a step that is not modelled", python(`result = fact.randomSplit([1.0])[0].join(dim, "k", "left")`), SPLITS),
  shape("a cached side", python(`result = fact.cache().join(dim.hint("merge"), "k", "left")`)),
];
