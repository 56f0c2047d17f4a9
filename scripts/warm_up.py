"""A job in the ways of production code. The build checks it, so that the saved bytecode covers them."""

import argparse
import os
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

DATABASE = os.environ.get("DATABASE", "sales")


@dataclass
class Source:
    name: str

    def read(self, spark: SparkSession) -> DataFrame:
        return spark.read.table(f"{DATABASE}.{self.name}")


def latest(events: DataFrame, *keys: str) -> DataFrame:
    order = Window.partitionBy(*keys).orderBy(F.desc("happened_at"))
    return events.withColumn("n", F.row_number().over(order)).where("n = 1").drop("n")


def by_region(spark: SparkSession, since: str) -> DataFrame:
    return spark.sql(f"""
        WITH recent AS (
          SELECT account_id, country, amount / 100 AS paid FROM {DATABASE}.events
          WHERE happened_at >= '{since}' AND kind <> 'test' AND amount BETWEEN 1 AND 1000
        )
        SELECT c.region, a.segment, sum(r.paid) AS paid, count(DISTINCT r.account_id) AS accounts
        FROM recent r
        JOIN regions c ON r.country = c.country
        FULL JOIN {DATABASE}.accounts a ON r.account_id = a.account_id
        WHERE NOT EXISTS (SELECT 1 FROM closed x WHERE x.account_id = r.account_id)
        GROUP BY c.region, a.segment
        HAVING count(*) > 1
        ORDER BY paid DESC LIMIT 100
    """)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--since", default="2024-01-01")
    args = parser.parse_args()
    spark = SparkSession.builder.appName("warm-up").config("spark.sql.shuffle.partitions", 800).getOrCreate()
    events, accounts, countries = [Source(name).read(spark) for name in ("events", "accounts", "countries")]
    regions = countries.where("region IS NOT NULL").selectExpr("country", "upper(region) AS region").cache()
    regions.createOrReplaceTempView("regions")

    parts = []
    for kind in ["click", "view"]:
        part = events.filter((F.col("kind") == kind) & (F.col("amount") * 2 > 0) & (F.col("country") != "??"))
        parts.append(part.withColumn("label", F.when(part.amount > 9, F.lit("large")).otherwise("small")))
    both = latest(reduce(DataFrame.unionByName, parts), "event_id")
    named = accounts.select(F.col("account_id").alias("id"), F.col("name").cast("string"))
    wide = both.join(F.broadcast(named), both.account_id == named.id).join(regions, on=["country"], how="left")
    if wide.count() > 0:
        totals = wide.groupBy("region", "label").agg(F.round(F.sum("amount"), 2).alias("total")).distinct()
        totals.write.mode("overwrite").partitionBy("region").parquet(os.path.join("reports", "totals"))
    print(by_region(spark, args.since).first())


if __name__ == "__main__":
    main()
