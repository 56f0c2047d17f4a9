"""One local Spark, tuned for tiny jobs, and sessions on it that share no settings or views."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

# On a few thousand rows, compiling a query takes longer than interpreting it. Plans and results stay the same.
NO_CODEGEN: Mapping[str, str] = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


def start_spark(scratch: Path, conf: Mapping[str, str] | None = None) -> SparkSession:
    """Leaves every setting that decides a plan at Spark's default, but for those in `conf`."""
    # The quick compiler's own code cache is too small for Spark, and once it is full nothing more is compiled.
    compiler = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
    java_options = f'{compiler} -XX:+UseSerialGC -Xss16m "-Djava.io.tmpdir={scratch}"'
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.driver.extraJavaOptions": java_options,
        "spark.local.dir": os.fspath(scratch),
        "spark.log.level": "ERROR",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.shuffle.sort.bypassMergeThreshold": "1",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.ui.explainMode": "simple",
        "spark.sql.warehouse.dir": (scratch / "warehouse").as_uri(),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[2]").config(map={**settings, **(conf or {})}).getOrCreate()


@contextmanager
def fresh_session(spark: SparkSession, conf: Mapping[str, object] | None = None) -> Iterator[SparkSession]:
    """A session with its own settings and temporary views. Meanwhile it is the one that `getOrCreate()` finds."""
    session = spark.newSession()
    for key, value in (conf or {}).items():
        session.conf.set(key, str(value).lower() if isinstance(value, bool) else str(value))
    _activate(session)
    try:
        yield session
    finally:
        session.catalog.clearCache()
        _activate(spark)


def drop_tables(spark: SparkSession) -> None:
    """Empties the catalog, which all sessions share."""
    for (database,) in spark.sql("SHOW DATABASES").collect():
        if database != "default":
            spark.sql(f"DROP DATABASE `{database}` CASCADE")
    for _, table, temporary in spark.sql("SHOW TABLES IN default").collect():
        if not temporary:
            spark.sql(f"DROP TABLE default.`{table}`")


def _activate(session: SparkSession) -> None:
    SparkSession._instantiatedSession = session
    SparkSession._activeSession = session
    session._jvm.SparkSession.setActiveSession(session._jsparkSession)
    session._jvm.SparkSession.setDefaultSession(session._jsparkSession)
