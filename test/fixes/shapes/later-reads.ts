import { python } from "../program";
import { type Shape, SPLITS, shape } from "./shape";

const QUERY = "SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k";

export const LATER_READS: Shape[] = [
  shape("a later star of a side", python(`result = fact.join(dim, "k", "left").select(dim["*"])`), SPLITS),
  shape(
    "later reads of each side",
    python(`result = fact.join(dim, fact.k == dim.k, "left").select(fact["id"], dim["label"], dim.k)`),
    SPLITS,
  ),
  shape("a later drop of one key", python(`result = fact.join(dim, fact.k == dim.k, "left").drop(dim.k)`), SPLITS),
  shape(
    "a later read of the hidden key",
    python(`result = fact.join(dim, "k", "left").where(dim["k"].isNull())`),
    SPLITS,
  ),
  shape(
    "a later read of an earlier join's hidden key",
    python(`
costs = spark.table("prices").select(F.col("cost").alias("n")).alias("c")
result = (
    fact.join(costs, "n", "left")
    .join(dim.select("k", "label"), "k", "left")  # fix
    .select("c.n", "id", "label")
)`),
    SPLITS,
  ),
  shape(
    "a later star of an alias",
    python(`result = fact.alias("f").join(dim.alias("d"), "k", "left").select("d.*", "f.id")`),
    SPLITS,
  ),
  shape(
    "a later star of an alias, inside a call",
    python(`result = fact.alias("f").join(dim.alias("d"), "k", "left").select("f.id", F.struct("d.*").alias("d"))`),
    SPLITS,
  ),
  shape(
    "a later star of an alias, inside SQL",
    python(`result = fact.alias("f").join(dim.alias("d"), "k", "left").selectExpr("f.id", "struct(d.*) AS d")`),
    SPLITS,
  ),
  shape(
    "a later filter on a column that the query leaves out",
    python(`result = spark.sql("${QUERY}").where("notes IS NOT NULL")`),
    SPLITS,
  ),
  shape("a later read of a query's alias", python(`result = spark.sql("${QUERY}").select("d.label")`), SPLITS),
  shape(
    "later reads of a query's own columns",
    python(`
rows = spark.sql("${QUERY}")
result = rows.select("id").where(F.col("label").isNotNull()).selectExpr("transform(array(id), x -> x + 1) AS ids")`),
  ),
  shape(
    "later reads by alias",
    python(`
result = fact.alias("f").join(dim.alias("d"), F.col("f.k") == F.col("d.k"), "left").select("f.*", "d.k", "d.label")`),
  ),
  shape(
    "a later read in the caller",
    python(`
def enrich(left, right):
    return left.join(right, "k", "left")

result = enrich(fact, dim).select(dim["k"])`),
    SPLITS,
  ),
  shape(
    "a later join on a side's column",
    python(`
small = spark.table("small").select("k", "notes")
result = (
    fact.join(dim.select("k", "label"), "k", "left")  # fix
    .join(small, fact["n"] == small["k"], "left")
)`),
    SPLITS,
  ),
  shape("a union by position", python(`result = fact.join(dim, "k", "left").union(fact.join(dim, "k", "left"))`)),
  shape(
    "a view over the join",
    python(`
fact.join(dim.select("k", "label"), "k", "left").createOrReplaceTempView("joined")
result = spark.sql("SELECT * FROM joined")`),
  ),
];
