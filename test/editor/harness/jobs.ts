// Jobs on the examples' tables, for the tests and for the pictures.

/** The window needs the hot visitor's rows together, so no cure of the join helps. */
export const MOVED_STRAGGLER = `from pyspark.sql import Window
from pyspark.sql import functions as F

clicks = spark.table("web.clicks")
visits = clicks.join(spark.table("web.visitors"), "visitor_id", "left")

in_order = Window.partitionBy("visitor_id").orderBy("clicked_at")
paths = visits.withColumn("came_from", F.lag("url").over(in_order))

paths.write.mode("overwrite").saveAsTable("reports.paths")
`;

/** Each turn of the loop adds two stages. */
export const MANY_STAGES = `from pyspark.sql import Window
from pyspark.sql import functions as F

events = spark.table("sales.events")
features = events.withColumn("n", F.row_number().over(Window.partitionBy("account_id").orderBy("happened_at")))
for days in range(19):
    totals = events.groupBy("country").agg(F.sum(F.col("amount") * days).alias(f"total_{days}"))
    features = features.join(totals, "country", "left")
features.write.saveAsTable("reports.features")
`;

/** Its tables' names wait on two arguments. */
export const WITH_ARGUMENTS = `import argparse

from pyspark.sql import SparkSession

parser = argparse.ArgumentParser()
parser.add_argument("--warehouse", required=True)
parser.add_argument("--lookup-table", required=True)
parser.add_argument("--output", default="s3://lake/enriched")
args = parser.parse_args()

spark = SparkSession.builder.getOrCreate()
events = spark.table(f"{args.warehouse}.events")
accounts = spark.table(f"{args.warehouse}.{args.lookup_table}")
enriched = events.join(accounts, "account_id", "left")
enriched.groupBy("account_id").agg({"notes": "max"}).write.parquet(args.output)
`;

/** What the cell prints for that job. One account has a fifth of the events. */
export const STATISTICS_OF_ARGUMENTS = [
  { begin: 1, date: "2024-06-01", spark: "4.1.2" },
  { table: "lake.events", rows: 1.2e9, bytes: 2e11, read: 1.2e9 },
  { column: "account_id", type: "bigint", nulls: 0, distinct: 8000, hot: [{ value: "17", rows: 2.4e8 }] },
  { column: "payload", type: "string", avgLength: 120 },
  { table: "lake.accounts", rows: 8000, bytes: 4e7, read: 8000, unique: [["account_id"]] },
  { column: "account_id", type: "bigint", nulls: 0, distinct: 8000, hot: [] },
  { column: "notes", type: "string", avgLength: 5000 },
  { end: 7 },
]
  .map((record) => `joinlens-stats ${JSON.stringify(record)}`)
  .join("\n");
