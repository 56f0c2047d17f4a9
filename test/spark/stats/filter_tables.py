"""Builds tables whose filtered columns and partitions are uneven, and counts what filters keep of them."""

import contextlib
import io
import sys
import types
from collections.abc import Mapping
from typing import Any
from unittest.mock import patch

from pyspark.sql import SparkSession

# Each of `a` to `e` is even from 0 to 1.
ROWS = """(SELECT id, int(id % 50) AS k, {draws} FROM range(0, 60000, 1, 1))""".format(
    draws=", ".join(f"pmod(xxhash64(id, {seed}), 1000000) / 1e6 AS {name}" for seed, name in enumerate("abcde"))
)


def aged(days: int) -> str:
    """The rows over so many days up to yesterday, with more on each day than on the one before."""
    return f"(SELECT *, date_sub(current_date(), 1 + int({days} * (1 - sqrt(id / 60000)))) AS on_day FROM {ROWS})"


TABLES = [
    "CREATE DATABASE f",
    f"""CREATE TABLE f.sales USING parquet AS SELECT k,
      CASE WHEN a < 0.95 THEN 'Complete' WHEN a < 0.99 THEN 'returned' WHEN a < 0.9995 THEN 'void' END AS state,
      b < 0.03 AS is_test, concat('city ', int(pow(3000, c))) AS city, int(1 - ln(1 - d) * 6) AS quantity,
      CAST(exp(8 * e * e) AS decimal(9, 2)) AS amount, 1 / (1.001 - b) - 3 AS score, on_day, string(on_day) AS day_text,
      int(date_format(on_day, 'yyyyMMdd')) AS day_number, timestamp_seconds(unix_date(on_day) * 86400L + 86399 * d) AS at
    FROM {aged(900)}""",
    """CREATE TABLE f.stores USING parquet AS SELECT int(id % 50) AS k, id % 20 = 0 AS is_closed,
      CASE WHEN id % 10 < 6 THEN 'US' WHEN id % 10 < 9 THEN concat('C', id % 10) ELSE concat('D', id % 40) END AS country
    FROM range(0, 200, 1, 1)""",
    # The shop is shut on Sundays, and was for a month. One old day is a spike, and some rows have no day.
    f"""CREATE TABLE f.daily USING parquet PARTITIONED BY (day) LOCATION 'FOLDER/daily' AS SELECT k,
      CASE WHEN a < 0.02 THEN NULL WHEN a < 0.1 THEN date_sub(current_date(), 100) ELSE on_day END AS day
    FROM {aged(150)} WHERE dayofweek(on_day) <> 1 AND datediff(current_date(), on_day) NOT BETWEEN 50 AND 80""",
    f"""CREATE TABLE f.texts USING parquet PARTITIONED BY (dt, region) AS
    SELECT k, date_format(on_day, 'yyyyMMdd') AS dt, if(a < 0.9, 'north', 'south') AS region FROM {aged(40)}""",
    f"""CREATE TABLE f.parts USING parquet PARTITIONED BY (year, month, day) AS
    SELECT k, year(on_day) AS year, lpad(month(on_day), 2, '0') AS month, day(on_day) AS day FROM {aged(70)}""",
    "CREATE TABLE f.keys USING parquet AS SELECT int(id) AS k FROM range(0, 50, 1, 1)",
]


def run_cell(spark: SparkSession, cell: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(cell, "cell.py", "exec"), {"spark": spark})
    return printed.getvalue()


def measure(spark: SparkSession, request: Mapping[str, Any]) -> dict[str, Any]:
    """What the cell prints, and the rows that each filter keeps."""
    spark.conf.set("spark.sql.shuffle.partitions", "2")
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    for statement in TABLES:
        spark.sql(statement.replace("FOLDER", request["folder"]))
    rows = {}
    for table, conditions in request["filters"].items():
        counts = ", ".join(f"count_if({condition})" for condition in conditions)
        rows[table] = list(spark.sql(f"SELECT {counts} FROM f.{table}").collect()[0])
    return {"printed": run_cell(spark, request["cell"]), "rows": rows}


def read_sources(spark: SparkSession, request: Mapping[str, Any]) -> str:
    """What the cell prints. A stand-in for Glue's library has one table, of 7 rows."""

    def from_catalog(database: str, table_name: str) -> Any:
        if (database, table_name) != ("glue-db", "people"):
            raise KeyError(table_name)
        return types.SimpleNamespace(toDF=lambda: spark.range(7).toDF("k"))

    context = types.SimpleNamespace(create_dynamic_frame=types.SimpleNamespace(from_catalog=from_catalog))
    with patch.dict(sys.modules, {"awsglue.context": types.SimpleNamespace(GlueContext=lambda _: context)}):
        return run_cell(spark, request["cell"])
