"""Builds a shop whose hot values are in its facts and in its dimensions, and counts what really arrives."""

from collections.abc import Mapping
from typing import Any

from pyspark.sql import SparkSession
from stats_tables import run_cell

TABLES = {
    # Customer 7 has 35% of the orders, and 10% are a guest's, who is no customer. Products follow Zipf's law.
    "orders": """PARTITIONED BY (day) AS SELECT id AS order_id,
        CASE WHEN a < 35 THEN 7 WHEN a < 45 THEN -1 ELSE 8 + pmod(xxhash64(id, 2), 5000) END AS customer,
        bigint(pow(20000, pmod(xxhash64(id, 3), 100000) / 1e5)) AS product,
        int(pmod(xxhash64(id, 4), 300)) AS store,
        int(pmod(xxhash64(id, 5), 1000)) AS second,
        IF(pmod(xxhash64(id, 6), 10) < 3, NULL, pmod(xxhash64(id, 7), 900)) AS coupon,
        int(IF(id % 16 < 7, 0, 1 + id % 50)) AS till,
        date_add(date'2024-06-01', int(4 * sqrt(id / 200000))) AS day
      FROM (SELECT id, pmod(xxhash64(id, 1), 100) AS a FROM range(0, 200000, 1, 2))""",
    "customers": """AS SELECT id AS customer, md5(string(id)) AS name, concat('s', id % 20) AS segment,
        int(id % 50) AS region, IF(id % 5 = 0, 'gold', 'plain') AS tier, IF(id % 10 < 7, 'no', 'yes') AS staff
      FROM range(1, 5008, 1, 1)""",
    "regions": "AS SELECT int(id) AS region, concat('z', id % 5) AS zone FROM range(0, 50, 1, 1)",
    "stores": "AS SELECT int(id) AS store, IF(id % 10 < 6, 'US', concat('C', id % 25)) AS country FROM range(0, 300, 1, 1)",
    "products": "AS SELECT id AS product, concat('b', pmod(hash(id), 200)) AS brand FROM range(1, 20000, 1, 1)",
    # Customer 7 has 100 versions, and each of the others has 2.
    "versions": """AS SELECT 7L AS customer, int(id * 10) AS since, int(id * 10 + 10) AS until FROM range(0, 100, 1, 1)
      UNION ALL SELECT 8 + id div 2, int(id % 2 * 500), int(id % 2 * 500 + 500) FROM range(0, 10000, 1, 1)""",
}


def measure_and_query(spark: SparkSession, request: Mapping[str, Any]) -> dict[str, Any]:
    """What each cell prints, and the one row of each query."""
    # A task reads one file, and these are all about as large.
    spark.conf.set("spark.sql.files.maxRecordsPerFile", "12500")
    for name, rest in TABLES.items():
        spark.sql(f"CREATE TABLE {name} USING parquet {rest}")
    for key, value in request["conf"].items():
        spark.conf.set(key, value)
    printed = [run_cell(spark, cell) for cell in request["cells"]]
    return {"printed": printed, "rows": {query: list(spark.sql(query).collect()[0]) for query in request["queries"]}}
