"""A job as a class, driven by a list of its dimensions."""

import os
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F


@dataclass
class Dimension:
    table: str
    key: str
    columns: list


DIMENSIONS = [
    Dimension("customers", "customer_id", ["segment"]),
    Dimension("products", "product_id", ["category", "supplier_id"]),
    Dimension("stores", "store_id", ["country"]),
]


class DailyMart:
    def __init__(self, spark, database):
        self.spark = spark
        self.database = database

    def read(self, table):
        return self.spark.read.table(f"{self.database}.{table}")

    def attach(self, facts, dimension):
        lookup = self.read(dimension.table).select(dimension.key, *dimension.columns).dropDuplicates([dimension.key])
        return facts.join(lookup, on=dimension.key, how="left")

    def net_sales(self):
        refunds = self.read("returns").groupBy("sale_id").agg(F.sum("refund").alias("refund"))
        return (
            self.read("sales")
            .where(F.col("status") != "void")
            .join(refunds, "sale_id", "left_outer")
            .fillna({"refund": 0})
            .withColumn("net", F.col("cents") - F.col("refund"))
        )

    def run(self):
        wide = reduce(self.attach, DIMENSIONS, self.net_sales()).persist()
        if wide.isEmpty():
            raise ValueError("There are no sales.")
        by_country = wide.groupBy("country").pivot("channel", ["web", "app"]).sum("net")
        by_country.coalesce(1).write.mode("overwrite").saveAsTable(f"{self.database}.by_country")

        suppliers = self.read("suppliers").withColumnRenamed("id", "supplier_id")
        best = (
            wide.groupBy("category", "supplier_id")
            .agg(F.sum("net").alias("net"))
            .withColumn("place", F.dense_rank().over(Window.partitionBy("category").orderBy(F.col("net").desc())))
            .filter("place <= 3")
            .join(F.broadcast(suppliers), ["supplier_id"])
        )
        best.write.partitionBy("category").saveAsTable(f"{self.database}.best_suppliers")
        wide.unpersist()


if __name__ == "__main__":
    DailyMart(SparkSession.builder.appName("mart").getOrCreate(), os.environ.get("SHOP_DATABASE", "shop")).run()
