"""Plans jobs on tables of their declared sizes, and reads each join from Spark's own plan objects."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from py4j.java_gateway import JavaObject
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from spark_harness.jobs import run_job
from spark_harness.plans import describe_join, items, join_nodes, kind, walk
from spark_harness.session import drop_tables, fresh_session

Json = Mapping[str, Any]


def plan_jobs(spark: SparkSession, jobs: Sequence[Json]) -> list[Json]:
    """Each job's joins and plans, or why Spark rejects it. Jobs in a row with the same tables share them."""
    answers: list[Json] = []
    tables = None
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs:
            if job["tables"] != tables:
                tables = job["tables"]
                drop_tables(spark)
                shutil.rmtree(Path(folder, "tables"), ignore_errors=True)
                for name, entry in tables.items():
                    _create_table(spark, name, entry, Path(folder, "tables", name))
            answers.append(_plan_job(spark, job))
    return answers


def _create_table(spark: SparkSession, name: str, entry: Json, folder: Path) -> None:
    """Planning reads only the files' sizes, so they are sparse and hold nothing."""
    columns = {column: spec if isinstance(spec, dict) else {"type": spec} for column, spec in entry["columns"].items()}
    partitioned_by = entry.get("partitionedBy", [])
    levels = [[f"{key}={value}" for value in range(columns[key]["min"], columns[key]["max"] + 1)] for key in partitioned_by]
    partitions = [folder.joinpath(*path) for path in product(*levels)]
    for partition in partitions:
        partition.mkdir(parents=True)
        with open(partition / "part-00000_00000.parquet", "wb") as file:
            file.truncate(entry["bytes"] // len(partitions))

    layout = f"PARTITIONED BY ({', '.join(partitioned_by)})" if partitioned_by else ""
    if buckets := entry.get("bucketedBy"):
        layout += f" CLUSTERED BY ({', '.join(buckets['columns'])}) INTO {buckets['buckets']} BUCKETS"
    schema = ", ".join(f"{column} {spec['type']}" for column, spec in columns.items())
    if "." in name and not spark.catalog.databaseExists(database := name.split(".")[0]):
        spark.sql(f"CREATE DATABASE {database}")
    spark.sql(f"CREATE TABLE {name} ({schema}) USING parquet {layout} LOCATION '{folder.as_uri()}'")
    if partitioned_by:
        spark.sql(f"ALTER TABLE {name} RECOVER PARTITIONS")
    if entry.get("analyzed", bool(partitioned_by)):
        spark.sql(f"ANALYZE TABLE {name} COMPUTE STATISTICS NOSCAN")


def _plan_job(spark: SparkSession, job: Json) -> Json:
    with fresh_session(spark, job["conf"]) as session:
        try:
            actions = run_job(session, job["language"], job["source"], lambda frame: _read_plan(session, frame))
        except (PySparkException, Py4JJavaError) as error:
            return {"rejected": str(error)[:300]}
    plans = {name: "\n".join(action[name] for action in actions) for name in ("optimized", "physical")}
    return {"joins": [join for action in actions for join in action["joins"]], **plans}


def _read_plan(spark: SparkSession, frame: DataFrame) -> Json:
    execution = frame._jdf.queryExecution()
    planner = spark._jsparkSession.sessionState().planner()
    subqueries = [planner.plan(subquery).next() for subquery in _scalar_subqueries(execution.optimizedPlan())]
    joins = [_describe(node) for plan in [execution.sparkPlan(), *subqueries] for node in join_nodes(plan)]
    optimized, physical = execution.optimizedPlan().toString(), execution.sparkPlan().toString()
    return {"joins": joins, "optimized": optimized, "physical": physical}


def _scalar_subqueries(plan: JavaObject) -> Iterator[JavaObject]:
    """A runtime filter's subquery only repeats a part of the plan. One that prunes partitions is never run by itself."""
    if plan.subqueriesAll().isEmpty():
        return
    holders = [node for node in walk(plan) if node.subqueries().nonEmpty()]
    for part in (part for node in holders for expression in items(node.expressions()) for part in walk(expression)):
        if kind(part) == "ScalarSubquery" and "bloom_filter_agg" not in part.plan().simpleString(10):
            yield part.plan()
            yield from _scalar_subqueries(part.plan())


def _describe(node: JavaObject) -> Json:
    join, logical = describe_join(node), node.logicalLink().get()
    sides = {
        name: {"tables": sorted(set(_tables(side))), "bytes": str(side.stats().sizeInBytes())}
        for name, side in (("left", logical.left()), ("right", logical.right()))
    }
    return {"type": join["type"], "strategy": join["strategy"], "buildSide": join["buildSide"], **sides}


def _tables(plan: JavaObject) -> Iterator[str]:
    for leaf in items(plan.collectLeaves()):
        if kind(leaf) == "LogicalRelation":
            yield leaf.catalogTable().get().identifier().table()
        elif kind(leaf) == "InMemoryRelation":
            scans = (node for node in walk(leaf.cachedPlan()) if kind(node) == "FileSourceScanExec")
            yield from (scan.tableIdentifier().get().table() for scan in scans)
