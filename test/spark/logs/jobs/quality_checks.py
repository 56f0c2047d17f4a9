"""Checks whose joins differ in little, of which some never run."""

import os

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
sales = spark.table("shop.sales")
archive = spark.table("shop.archive")
customers = spark.table("shop.customers")
products = spark.table("shop.products")


def orphans(child, parent, key):
    return child.join(parent, key, "left_anti").count()


def unused_check():
    return sales.join(customers, "customer_id", "left_anti").count()


problems = {
    "customers": orphans(sales, customers, "customer_id"),
    "products": orphans(sales, products, "product_id"),
}
old_orphans = archive.join(customers, "customer_id", "left_anti").count()
idle = customers.join(sales, "customer_id", "left_anti").count()

if os.environ.get("STRICT_CHECKS"):
    suspects = sales.filter(F.col("cents") > 100).join(products, "product_id").select("sale_id", "title")
else:
    suspects = sales.filter(F.col("status") == "open").join(products, "product_id").select("sale_id", "title")
suspects.write.saveAsTable("shop.suspects")

web = sales.filter("channel = 'web'").join(customers, "customer_id").agg(F.max("nickname")).first()
app = sales.filter("channel = 'app'").join(customers, "customer_id").agg(F.max("nickname")).first()
print(problems, old_orphans, idle, web, app)
