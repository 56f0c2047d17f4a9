"""Sessions that reach the tests' own Spark through Spark Connect, as serverless platforms do. Spark 4 only."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

from pyspark import SparkContext
from pyspark.sql import SparkSession


@cache
def _serve(context: SparkContext) -> int:
    """Starts the service on a free port of the loopback address, and returns that port."""
    settings = context._jvm.org.apache.spark.SparkEnv.get().conf()
    settings.set("spark.connect.grpc.binding.address", "127.0.0.1")
    settings.set("spark.connect.grpc.binding.port", "0")
    package = context._jvm.org.apache.spark.sql.connect.service
    service = getattr(getattr(package, "SparkConnectService$"), "MODULE$")
    service.start(context._jsc.sc())
    return service.localPort()


@contextmanager
def connect_session(spark: SparkSession, conf: Mapping[str, str] | None = None) -> Iterator[SparkSession]:
    """It has its own settings and temporary views, and shares the catalog's tables."""
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    port = _serve(spark.sparkContext)
    with patch.dict(os.environ, SPARK_CONNECT_MODE_ENABLED="1"):
        session = ConnectSession(f"sc://127.0.0.1:{port}")
        # With it on, PySpark 4.1 can deadlock when the collector finalizes an earlier session in mid-call (SPARK-55406).
        session.client.disable_reattachable_execute()
        try:
            for key, value in (conf or {}).items():
                session.conf.set(key, value)
            yield session
        finally:
            session.catalog.clearCache()
            session.stop()
