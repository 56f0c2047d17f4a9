"""Runs each job as an application of its own with the event log on, and writes Spark's own figures beside the log.

The argument is a folder that holds `request.json`, and the code of each job in `NAME/code`.
"""

import contextlib
import gzip
import hashlib
import io
import json
import os
import runpy
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas
from join_lines import JoinLines
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from spark_figures import Queries, executions_of
from spark_harness.jobs import sql_statements
from spark_harness.session import start_spark

Json = Mapping[str, Any]

# Spark 3.5 allows no smaller file.
ROLL_BYTES = 10 * 2**20


def write_tables(folder: Path, scratch: Path, tables: Json) -> Json:
    """Gives the true figures of each table."""
    figures = {}
    with start_spark(scratch) as spark:
        for name, recipe in tables.items():
            columns = [f"{expression} AS {column}" for column, expression in recipe["columns"].items()]
            rows = spark.range(0, recipe["rows"], 1, recipe["files"]).selectExpr(*columns)
            partitions = [recipe["partitionedBy"]] if "partitionedBy" in recipe else []
            rows.write.mode("ignore").partitionBy(*partitions).parquet((folder / name).as_uri())
            size = sum(file.stat().st_size for file in (folder / name).rglob("*.parquet"))
            figures[name] = {"rows": recipe["rows"], "bytes": size, "columns": dict(rows.dtypes)}
    return figures


def declare_tables(spark: SparkSession, folder: Path, tables: Json, figures: Json) -> None:
    """The catalog ends with its application, so the tables are external."""
    spark.sql("CREATE DATABASE shop")
    for name, recipe in tables.items():
        schema = ", ".join(map(" ".join, figures[name]["columns"].items()))
        layout = f"PARTITIONED BY ({recipe['partitionedBy']})" if "partitionedBy" in recipe else ""
        spark.sql(f"CREATE TABLE shop.{name} ({schema}) USING parquet {layout} LOCATION '{(folder / name).as_uri()}'")
        if layout:
            spark.catalog.recoverPartitions(f"shop.{name}")


def log_settings(folder: Path, job: Json) -> dict[str, str]:
    return {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": folder.as_uri(),
        "spark.eventLog.compress": str(job["codec"] != "plain").lower(),
        **({} if job["codec"] == "plain" else {"spark.eventLog.compression.codec": job["codec"]}),
        "spark.eventLog.rolling.enabled": str(job["layout"] in ("folder", "rolled", "zipped folder")).lower(),
        "spark.eventLog.rolling.maxFileSize": str(ROLL_BYTES) + "b",
        "spark.sql.ui.explainMode": "formatted",
    }


def run_code(spark: SparkSession, entry: Path) -> tuple[str, str | None]:
    """What it printed, and the error that ended it."""
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), patch.object(sys, "path", [os.fspath(entry.parent), *sys.path]):
            if entry.suffix == ".sql":
                for statement in sql_statements(entry.read_text()):
                    spark.sql(statement).collect()
            else:
                runpy.run_path(os.fspath(entry), run_name="__main__")
    except (PySparkException, Py4JJavaError) as error:
        return printed.getvalue(), str(error)[:2000]
    finally:
        for file in entry.parent.glob("*.py"):
            sys.modules.pop(file.stem, None)
    return printed.getvalue(), None


def zip_as_the_ui(spark: SparkSession, log: Path) -> Path:
    jvm, target = spark._jvm, log.parent.parent / "eventLogs.zip"
    path = jvm.org.apache.hadoop.fs.Path(log.as_uri())
    files = path.getFileSystem(jvm.org.apache.hadoop.conf.Configuration())
    reader = jvm.org.apache.spark.deploy.history.EventLogFileReader.apply(files, path).get()
    stream = jvm.java.util.zip.ZipOutputStream(jvm.java.io.FileOutputStream(os.fspath(target)))
    reader.zipEventLogFiles(stream)
    stream.close()
    return target


def lay_out_as_databricks(log: Path) -> Path:
    lines, target = log.read_bytes().splitlines(keepends=True), log.parent.parent / "eventlogs"
    target.mkdir()
    third = len(lines) // 3
    (target / "eventlog-2026-06-01--09-50.gz").write_bytes(gzip.compress(b"".join(lines[:third])))
    (target / "eventlog-2026-06-01--10-00.gz").write_bytes(gzip.compress(b"".join(lines[third : 2 * third])))
    (target / "eventlog").write_bytes(b"".join(lines[2 * third :]))
    return target


def fingerprint(table: Path) -> str | None:
    if not (table / "_SUCCESS").exists():
        return None
    header, *rows = pandas.read_parquet(table).to_csv(index=False).splitlines()
    return f"{len(rows)} rows of {header} with the hash {hashlib.sha256(repr(sorted(rows)).encode()).hexdigest()}"


def only_log(folder: Path) -> Path:
    (log,) = folder.glob("[!.]*")
    return log


def record(root: Path, scratch: Path, job: Json, tables: Json, figures: Json) -> None:
    folder = root / job["name"]
    for old in ("log", "running", "eventlogs", "warehouse", "out"):
        shutil.rmtree(folder / old, ignore_errors=True)
    (folder / "log").mkdir()
    conf = {"spark.sql.warehouse.dir": (folder / "warehouse").as_uri(), **log_settings(folder / "log", job)}
    with start_spark(scratch, {**conf, **job["conf"]}) as spark:
        declare_tables(spark, root / "data", tables, figures)
        if job["layout"] == "rolled":
            # Each job and stage repeats its properties, so that the log soon fills a file.
            spark.sparkContext.setLocalProperty("padding", "x" * (ROLL_BYTES // 8))
        lines, queries = JoinLines(spark, job["files"]), Queries(spark)
        with lines.marking(), patch.dict(os.environ, job.get("env", {})):
            printed, error = run_code(spark, folder / "code" / job["entry"])
        executions = executions_of(spark, queries, lines)
        if job["layout"] == "in progress":
            shutil.copytree(folder / "log", folder / "running")
    log = only_log(folder / ("running" if job["layout"] == "in progress" else "log"))
    if job["layout"].startswith("zipped"):
        log = zip_as_the_ui(spark, log)
    if job["layout"] == "databricks":
        log = lay_out_as_databricks(log)
    truth = {
        "log": os.fspath(log.relative_to(folder)),
        "printed": printed,
        "error": error,
        "result": fingerprint(folder / "warehouse" / "shop.db" / "result"),
        "executions": executions,
    }
    (folder / "truth.json").write_text(json.dumps({**job, **truth}, indent=1))


def main(root: Path) -> None:
    request = json.loads((root / "request.json").read_text())
    with tempfile.TemporaryDirectory(prefix="joinlens-spark-", ignore_cleanup_errors=True) as scratch:
        os.chdir(scratch)
        # The first application's settings become the JVM's own, so it must be one with none.
        figures = write_tables(root / "data", Path(scratch), request["tables"])
        (root / "tables.json").write_text(json.dumps(figures, indent=1))
        for job in request["jobs"]:
            record(root, Path(scratch), job, request["tables"], figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
