"""What Spark itself holds of an application: its status stores, and the metrics of its executed plan objects."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from join_lines import JoinLines
from py4j.java_gateway import JavaObject
from pyspark.java_gateway import ensure_callback_server_started
from pyspark.sql import SparkSession
from spark_harness.plans import JOINS, children, describe_join, items, kind

Json = Mapping[str, Any]

MAX_TASKS = 100_000
_STAGE_ENDS = {"ShuffleExchangeExec", "BroadcastExchangeExec", "InMemoryTableScanExec"}


class Queries:
    """Collects the query of each action, since a write hands back no plan."""

    class Java:
        implements = ("org.apache.spark.sql.util.QueryExecutionListener",)

    def __init__(self, spark: SparkSession) -> None:
        self.ended: list[JavaObject] = []
        ensure_callback_server_started(spark.sparkContext._gateway)
        spark._jsparkSession.listenerManager().register(self)

    def onSuccess(self, _action: str, query: JavaObject, _nanoseconds: int) -> None:
        self.ended.append(query)

    def onFailure(self, _action: str, query: JavaObject, _error: JavaObject) -> None:
        self.ended.append(query)


def executions_of(spark: SparkSession, queries: Queries, lines: JoinLines) -> list[Json]:
    context = spark.sparkContext._jsc.sc()
    jackson = spark._jvm.com.fasterxml.jackson
    mapper = jackson.databind.ObjectMapper().registerModule(jackson.module.scala.DefaultScalaModule())

    def plain(value: JavaObject) -> Any:
        return json.loads(mapper.writeValueAsString(value))

    with _unlogged(context):
        found = (join for query in queries.ended for join in _join_nodes(query.executedPlan()))
        # The status store knows a join only by the ids of its counters.
        nodes = {node.metrics().apply("numOutputRows").id(): (node, is_rerun) for node, is_rerun in found}
        joins = {counter: _join(node, is_rerun, lines) for counter, (node, is_rerun) in nodes.items()}
    store, sql_store = context.statusStore(), spark._jsparkSession.sharedState().statusStore()
    executions = []
    for execution in items(sql_store.executionsList()):
        counters = sorted({metric["accumulatorId"] for metric in plain(execution.metrics())})
        stages = {stage: plain(store.taskList(stage, 0, MAX_TASKS)) for stage in sorted(plain(execution.stages()))}
        executions.append(
            {
                "id": execution.executionId(),
                "joins": [joins.pop(counter) for counter in counters if counter in joins],
                "stages": [
                    _stage(stage, tasks, store.operationGraphForStage(stage).rootCluster().getCachedNodes().nonEmpty())
                    for stage, tasks in stages.items()
                    if tasks
                ],
            }
        )
    return executions


@contextmanager
def _unlogged(context: JavaObject) -> Iterator[None]:
    bus, logger = context.listenerBus(), context.eventLogger().get()
    bus.waitUntilEmpty()
    bus.removeListener(logger)
    yield
    bus.waitUntilEmpty()
    bus.addToEventLogQueue(logger)


def _join_nodes(node: JavaObject, is_rerun: bool = False) -> Iterator[tuple[JavaObject, bool]]:
    """Each with whether Spark has counted its rows again: to sample a sort's keys, or for a cartesian product."""
    name = kind(node)
    if name in JOINS:
        yield node, is_rerun
    if name in _STAGE_ENDS:
        is_rerun = name == "ShuffleExchangeExec" and kind(node.outputPartitioning()) == "RangePartitioning"
    for child in [node.child()] if name == "ReusedSubqueryExec" else children(node):
        yield from _join_nodes(child, is_rerun or name == "CartesianProductExec")
    for subquery in items(node.subqueries()):
        yield from _join_nodes(subquery)


def _join(node: JavaObject, is_rerun: bool, lines: JoinLines) -> Json:
    join = describe_join(node)
    rereads = is_rerun or kind(node) == "CartesianProductExec"
    return {
        **{name: join[name] for name in ("type", "strategy", "skewSplit")},
        "outputRows": _rows_from(node, is_rerun),
        "leftRows": _rows_from(node.left(), rereads),
        "rightRows": _rows_from(node.right(), rereads),
        "at": lines.line_of(node),
        "text": node.simpleString(10),
    }


def _metric(node: JavaObject, name: str) -> int | None:
    metric = node.metrics().get(name)
    return metric.get().value() if metric.isDefined() else None


def _rows_from(node: JavaObject, is_rerun: bool) -> int | None:
    """An operator that counts nothing passes on the rows of its inputs, unless it is a limit."""
    name = kind(node)
    if "Limit" in name or name.startswith("TakeOrdered"):
        return _metric(node, "numOutputRows")
    if name != "ReusedExchangeExec":
        for counter in ("shuffleRecordsWritten", "numOutputRows"):
            if (rows := _metric(node, counter)) is not None:
                return node.execute().count() if is_rerun and not name.endswith("ExchangeExec") else rows
    inputs = [_rows_from(child, is_rerun) for child in children(node)]
    return sum(inputs) if inputs and None not in inputs else None


def _stage(stage: int, tasks: list[Json], has_cache: bool) -> Json:
    ended = [task["taskMetrics"] for task in sorted(tasks, key=lambda task: task["index"]) if task["status"] == "SUCCESS"]
    return {
        "id": stage,
        "hasCache": has_cache,
        "rows": [task["inputMetrics"]["recordsRead"] + task["shuffleReadMetrics"]["recordsRead"] for task in ended],
        "milliseconds": [task["executorRunTime"] for task in ended],
        "spillBytes": [task["memoryBytesSpilled"] for task in ended],
        "diskSpillBytes": [task["diskBytesSpilled"] for task in ended],
    }
