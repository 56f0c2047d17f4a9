"""Builds tables of made-up people, and runs the measuring cell on them."""

import contextlib
import io
from collections.abc import Mapping
from typing import Any

from pyspark.sql import SparkSession

# 2,000 rows, of which two addresses have a dozen each.
ORDERS = """
SELECT id AS order_id,
  CASE WHEN id < 12 THEN 'user1@example.com' WHEN id < 23 THEN 'user2@example.org'
       ELSE concat('user', id, '@example.net') END AS email
FROM range(0, 2000, 1, 1)
"""

USERS = """
SELECT concat('user', id, '@example.com') AS email, date_add(date'1950-03-04', int(id)) AS birth_date,
  31000 + 97 * id AS salary, 770001 + id AS badge, CAST(-12.34 + id AS decimal(5, 2)) AS balance,
  1.5e-3 + id / 7 AS score, tinyint(id % 128) AS level, timestamp_seconds(1700000001.5 + 977 * id) AS seen,
  to_timestamp_ntz('9999-12-31 23:00:00') - make_dt_interval(int(id)) AS ends,
  if(id = 0, double('NaN'), id) AS ratio, if(id < 5, 123456 + id, NULL) AS bonus, int(id div 2) + 4001 AS desk,
  date_add(date'2024-06-01', int(id % 3)) AS day
FROM range(0, 300, 1, 1)
"""

# One person was born between two groups, and each has a time of their own.
MEMBERS = """
SELECT id, string(timestamp_seconds(1700000001 + 977 * id)) AS joined,
  CASE WHEN id = 0 THEN date'2007-04-02' ELSE date_add(if(id < 600, date'2000-01-01', date'2020-01-01'), int(id % 60))
  END AS born
FROM range(0, 2000, 1, 1)
"""

TEXTS = ["ann@example.com", "x" * 300, "007", "1e3", "2024-06-01", "2024-06-01 10:00:00", "yes", "", "  "]
UNNAMED_TEXTS = ["bob@example.com ", "2024-06-01 eve@example.com"]


def build_tables(spark: SparkSession) -> None:
    spark.sql("CREATE DATABASE s")
    spark.sql(f"CREATE TABLE s.orders USING parquet AS {ORDERS}")
    spark.sql(f"CREATE TABLE s.users USING parquet PARTITIONED BY (day) AS {USERS}")
    spark.sql(f"CREATE TABLE s.members USING parquet AS {MEMBERS}")
    desks = "SELECT id, int(id div 2) + 4001 AS desk FROM range(0, 20, 1, 1)"
    spark.sql(f"CREATE TABLE s.desks USING parquet PARTITIONED BY (desk) AS {desks}")
    # The first text has 2,000 rows, the next 1,990, and so on. 500 rows are neither 1,000 nor 2% of the table.
    texts = ", ".join(f"'{text}'" for text in TEXTS + UNNAMED_TEXTS)
    spark.sql(f"""CREATE TABLE s.visits USING parquet AS
        SELECT email, binary(email) AS token FROM (
          SELECT email FROM (SELECT posexplode(array({texts})) AS (place, email)) JOIN range(2000) ON id >= 10 * place
          UNION ALL SELECT if(id < 500, 'mid@example.com', concat('v', id)) FROM range(30000))""")
    stores = "SELECT if(id < 24, 'Norway', concat('country ', id)) AS email FROM range(0, 40, 1, 1)"
    spark.sql(f"CREATE TABLE s.stores USING parquet AS {stores}")
    spark.sql("CREATE VIEW s.broken AS SELECT string(raise_error(email)) AS email FROM s.orders")


def measure(spark: SparkSession, request: Mapping[str, Any]) -> dict[str, Any]:
    """What each cell prints, and Spark's hash of each text."""
    build_tables(spark)
    printed = []
    for cell in request["cells"]:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(compile(cell, "cell.py", "exec"), {"spark": spark})
        printed.append(output.getvalue())
    hashes = [spark.sql(f"SELECT hash('{text}')").collect()[0][0] for text in TEXTS]
    return {"printed": printed, "hashes": hashes}
