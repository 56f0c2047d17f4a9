"""Answers one JSON request a line with one JSON reply a line, until its input ends."""

import faulthandler
import importlib.util
import json
import os
import sys
import tempfile
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import pyspark
from pyspark.sql import SparkSession

from .session import drop_tables, fresh_session, start_spark


@cache
def load(path: Path) -> ModuleType:
    """The file's neighbours become importable. All tests share one interpreter, so give them distinctive names."""
    sys.path.insert(0, os.fspath(path.parent))
    spec = importlib.util.spec_from_file_location(f"{path.parent.name}/{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def answer(spark: SparkSession, request: Mapping[str, Any]) -> str:
    try:
        function = getattr(load(Path(request["module"])), request["name"])
        with fresh_session(spark) as session:
            return json.dumps({"result": function(session, request["argument"])}, allow_nan=False)
    except Exception:
        return json.dumps({"error": traceback.format_exc()})
    finally:
        drop_tables(spark)


def serve(version: str) -> None:
    if not pyspark.__version__.startswith(f"{version}."):
        sys.exit(f"These tests need PySpark {version}, but {sys.executable} has {pyspark.__version__}.")
    # Whatever Python or the JVM prints goes to the log, not among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with tempfile.TemporaryDirectory(prefix="joinlens-spark-", ignore_cleanup_errors=True) as scratch:
        os.chdir(scratch)
        tempfile.tempdir = scratch
        with start_spark(Path(scratch)) as spark:
            for line in sys.stdin:
                request = json.loads(line)
                # A call that hangs would hold up every later one. This logs where it hangs, and ends the process.
                faulthandler.dump_traceback_later(request["seconds"], exit=True)
                print(answer(spark, request), file=replies, flush=True)
                faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve(sys.argv[1])
