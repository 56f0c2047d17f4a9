# Databricks notebook source
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
weights = spark.createDataFrame([("new", 1.0), ("loyal", 2.0), ("lapsed", 0.5)], "segment string, weight double")
spark.table("shop.sales").unionByName(spark.table("shop.archive")).createOrReplaceTempView("all_sales")

# COMMAND ----------

spend = spark.sql("""
    SELECT c.customer_id, c.segment, c.referrer_id, sum(s.cents) AS cents, count(DISTINCT s.store_id) AS stores
    FROM all_sales s
    JOIN shop.customers c ON c.customer_id = s.customer_id
    WHERE NOT EXISTS (SELECT 1 FROM shop.returns r WHERE r.sale_id = s.sale_id)
    GROUP BY ALL
""")
scored = spend.join(weights, "segment").withColumn("score", F.col("cents") * F.col("weight"))
scored.write.saveAsTable("shop.scores")

# COMMAND ----------

scores = spark.table("shop.scores")
chain = scores.select("customer_id", F.col("referrer_id").alias("ancestor"))
for _ in range(2):
    parents = scores.select(F.col("customer_id").alias("ancestor"), F.col("referrer_id").alias("next"))
    chain = chain.join(parents, "ancestor").select("customer_id", F.col("next").alias("ancestor")).localCheckpoint()

# COMMAND ----------

a, b = chain.alias("a"), scores.alias("b")
influence = a.join(b, F.col("a.ancestor").eqNullSafe(F.col("b.customer_id")), "left").groupBy("b.segment").count()
print(influence.toPandas())
