"""Runs programs on small tables with duplicate, NULL and unmatched keys, and describes what each gives."""

import builtins
import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypedDict
from unittest.mock import patch

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from spark_harness.connect import connect_session
from spark_harness.jobs import Language, run_job
from spark_harness.plans import Join, executed, planned, read_joins
from spark_harness.session import NO_CODEGEN, fresh_session


class Job(TypedDict):
    language: Language
    source: str
    conf: Mapping[str, str]
    reads: Literal["rows", "plan", "partitions", "final-plan", "nothing"]
    modules: Mapping[str, str]
    views: Mapping[str, str]


class Request(TypedDict):
    seed: int
    hotText: str
    connect: bool
    jobs: list[Job]


class Result(TypedDict):
    columns: list[str]
    count: int
    digest: str
    joins: list[Join]


def _keyed(numbers: DataFrame, hot_text: str) -> DataFrame:
    """Spells the number `x` as a key of each type. 17 becomes the hot value of each."""
    return numbers.withColumns(
        {
            "k": F.col("x"),
            "s": F.when(F.col("x") == 17, hot_text).otherwise(F.concat(F.lit("s"), "x")),
            "code": F.expr("CASE WHEN x = 17 THEN '007' WHEN x = 18 THEN '017' ELSE CAST(x AS STRING) END"),
            "day": F.expr("date_add(DATE '2024-01-01', CAST(x AS INT))"),
            "at": F.expr("timestamp_seconds(1704067200 + IF(x = 18, 17 * 24, x) * 3600)"),
            "price": F.expr("CAST(x / 4 AS DECIMAL(9, 2))"),
            "ratio": F.expr("CASE x WHEN 17 THEN IF(id % 2 = 0, 0D, -0D) WHEN 18 THEN 4.25D WHEN 19 THEN double('NaN') ELSE x END"),
            "weight": F.expr("CAST(x / 10 AS FLOAT)"),
            "odd.name": F.expr("CAST(x AS INT)"),
        }
    )


def make_tables(spark: SparkSession, seed: int, hot_text: str) -> None:
    def draw(stream: int, below: int) -> str:
        return f"pmod(xxhash64(id, {seed}, {stream}), {below})"

    keys = ["k", "n", "s", "code", "day", "at", "price", "ratio", "weight", "`odd.name`", "region"]
    fact = spark.range(600, numPartitions=1).selectExpr(
        "id",
        f"CASE WHEN {draw(1, 100)} < 55 THEN 17 WHEN {draw(1, 100)} >= 60 THEN {draw(2, 90)} END AS x",
        f"IF({draw(3, 100)} < 60, NULL, {draw(4, 90)}) AS n",
        f"IF({draw(5, 10)} = 0, NULL, IF({draw(6, 9)} = 0, 'us', 'eu')) AS region",
    )
    fact = _keyed(fact, hot_text).selectExpr("id", *keys, "concat('pepper', id) AS salt", "map('id', CAST(id AS INT)) AS tags")
    dim = spark.range(100, numPartitions=1).selectExpr(
        "id",
        f"CASE WHEN id < 3 THEN 17 WHEN id < 5 THEN 7 WHEN id < 7 THEN id + 13 WHEN id >= 10 THEN 20 + {draw(7, 100)} END AS x",
        f"IF(id % 25 = 9, NULL, 20 + {draw(8, 100)}) AS n",
        "CASE id % 4 WHEN 2 THEN NULL WHEN 3 THEN 'us' ELSE 'eu' END AS region",
    )
    dim = _keyed(dim, hot_text).selectExpr("concat('row', id) AS label", *keys, "repeat('x', CAST(id AS INT)) AS notes")
    prices = spark.range(120, numPartitions=1).selectExpr("id div 2 AS k", "IF(id % 2 = 0, 'eu', 'us') AS region", "id AS cost")
    tables = {"fact": fact, "unkeyed": fact, "dim": dim, "small": dim, "unlisted": dim, "prices": prices}
    for name, frame in tables.items():
        frame.write.saveAsTable(name)


def describe(frame: DataFrame, session: SparkSession, job: Job) -> Result:
    rows = sorted(repr(tuple(row)) for row in frame.collect())
    plan = None if job["reads"] == "rows" else (executed if job["reads"] == "final-plan" else planned)(frame)
    return {
        "columns": [f"{name} {kind}" for name, kind in frame.dtypes],
        "count": len(rows),
        "digest": hashlib.sha256("\n".join(rows).encode()).hexdigest(),
        "joins": read_joins(plan, session if job["reads"] == "partitions" else None) if plan else [],
    }


@contextmanager
def importable(modules: Mapping[str, str], session: SparkSession) -> Iterator[None]:
    """Lets a job import these files, and forgets them afterwards."""
    with TemporaryDirectory() as folder:
        for name, source in modules.items():
            Path(folder, name).write_text(source, encoding="utf-8")
        with patch.object(sys, "path", [folder, *sys.path]), patch.object(builtins, "spark", session, create=True):
            try:
                yield
            finally:
                for name in modules:
                    sys.modules.pop(Path(name).stem, None)


def run_one(session: SparkSession, job: Job) -> dict[str, Any]:
    try:
        for name, query in job["views"].items():
            session.sql(query).createOrReplaceTempView(name)
        if job["reads"] == "nothing":
            exec(job["source"], {"spark": session})
            return {"results": []}
        source, language = job["source"], job["language"]
        return {"results": run_job(session, language, source, lambda frame: describe(frame, session, job))}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"[:600]}


def run_all(spark: SparkSession, request: Request) -> list[dict[str, Any]]:
    make_tables(spark, request["seed"], request["hotText"])
    open_session = connect_session if request["connect"] else fresh_session
    outcomes = []
    for job in request["jobs"]:
        with open_session(spark, {**NO_CODEGEN, **job["conf"]}) as session, importable(job["modules"], session):
            outcomes.append(run_one(session, job))
    return outcomes
