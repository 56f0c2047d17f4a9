"""Measures a pipeline's sources, then runs it, and tells what each of its tables really holds."""

from collections.abc import Mapping
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from pyspark.sql import SparkSession
from spark_harness.session import drop_tables, fresh_session

SOURCES = {
    # Customer 7 has 35% of the orders, and later days have more of them.
    "orders": """PARTITIONED BY (day) AS SELECT id AS order_id,
        IF(pmod(xxhash64(id, 1), 100) < 35, 7, 8 + pmod(xxhash64(id, 2), 20000)) AS customer,
        int(pmod(xxhash64(id, 4), 300)) AS store,
        IF(pmod(xxhash64(id, 5), 100) < 90, 'done', 'void') AS state,
        pmod(xxhash64(id, 6), 1000000) / 7 AS amount,
        hex(xxhash64(id, 7)) AS receipt,
        date_add(date'2024-06-01', int(4 * sqrt(id / 200000))) AS day
      FROM range(0, 200000, 1, 2)""",
    "customers": """AS SELECT id AS customer, md5(string(id)) AS name, concat('segment ', id % 20) AS segment
      FROM range(1, 20008, 1, 1)""",
    "stores": """AS SELECT int(id) AS store, IF(id % 10 < 6, 'US', concat('C', id % 25)) AS country
      FROM range(0, 300, 1, 1)""",
}


def facts_of(spark: SparkSession, table: str, key: str) -> dict[str, int]:
    sizes = f"SELECT count(*) AS size FROM {table} GROUP BY {key}"
    rows, keys, largest = spark.sql(f"SELECT sum(size), count(*), max(size) FROM ({sizes})").collect()[0]
    files = [Path(unquote(urlparse(file).path)) for file in spark.table(table).inputFiles()]
    return {"rows": rows, "keys": keys, "largest": largest, "bytes": sum(file.stat().st_size for file in files)}


def run_pipeline(spark: SparkSession, request: Mapping[str, Any]) -> dict[str, Any]:
    drop_tables(spark)
    with fresh_session(spark, request["conf"]) as session:
        for name, rest in SOURCES.items():
            session.sql(f"CREATE TABLE {name} USING parquet {rest}")
        with redirect_stdout(StringIO()) as printed:
            exec(request["cell"], {"spark": session, "__name__": "__main__"})
        for statement in request["statements"]:
            session.sql(statement)
        tables = {table: facts_of(session, table, key) for table, key in request["keys"].items()}
    drop_tables(spark)
    return {"printed": printed.getvalue(), "tables": tables}
