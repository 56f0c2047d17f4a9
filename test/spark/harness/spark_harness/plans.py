"""Reads joins from Spark's own physical plan objects."""

from collections.abc import Iterator
from typing import Any, Literal, TypedDict

from py4j.java_gateway import JavaObject
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

Side = Literal["left", "right"]

_HASH_JOINS = {"BroadcastHashJoinExec", "ShuffledHashJoinExec"}
_EQUI_JOINS = _HASH_JOINS | {"SortMergeJoinExec"}
JOINS = _EQUI_JOINS | {"BroadcastNestedLoopJoinExec", "CartesianProductExec"}
_PASS_THROUGH = {"SortExec", "InputAdapter", "WholeStageCodegenExec", "AQEShuffleReadExec", "ShuffleQueryStageExec"}


class JoinSide(TypedDict):
    keys: list[str]
    partitionRows: list[int] | None


class Join(TypedDict):
    strategy: str
    type: str
    buildSide: Side | None
    skewSplit: bool
    left: JoinSide
    right: JoinSide


def planned(frame: DataFrame) -> JavaObject:
    """What `explain()` prints before the run."""
    plan = frame._jdf.queryExecution().executedPlan()
    return plan.initialPlan() if kind(plan) == "AdaptiveSparkPlanExec" else plan


def executed(frame: DataFrame) -> JavaObject:
    """Runs the query, unless `collect()` already has, and gives its final plan."""
    plan = frame._jdf.queryExecution().executedPlan()
    return plan.finalPhysicalPlan() if kind(plan) == "AdaptiveSparkPlanExec" else plan


def read_joins(plan: JavaObject, count_rows_in: SparkSession | None = None) -> list[Join]:
    """The outermost join comes first. Counting the rows of each partition runs a job for each shuffled side."""
    return [describe_join(node, count_rows_in) for node in join_nodes(plan)]


def join_nodes(plan: JavaObject) -> Iterator[JavaObject]:
    return (node for node in walk(plan) if kind(node) in JOINS)


def describe_join(node: JavaObject, count_rows_in: SparkSession | None = None) -> Join:
    name = kind(node)

    def side(which: Side) -> JoinSide:
        keys = items(getattr(node, f"{which}Keys")()) if name in _EQUI_JOINS else []
        shuffle = shuffle_of(getattr(node, which)()) if count_rows_in else None
        rows = partition_rows(count_rows_in, shuffle) if count_rows_in and shuffle else None
        return {"keys": [key.sql() for key in keys], "partitionRows": rows}

    builds = name in _HASH_JOINS or name == "BroadcastNestedLoopJoinExec"
    return {
        "strategy": name.removesuffix("Exec"),
        "type": _join_type(node.joinType()),
        "buildSide": node.buildSide().toString().removeprefix("Build").lower() if builds else None,
        "skewSplit": "skew=true" in node.nodeName(),
        "left": side("left"),
        "right": side("right"),
    }


def shuffle_of(side: JavaObject) -> JavaObject | None:
    """The exchange that feeds a join's side directly."""
    while kind(side) in _PASS_THROUGH or kind(side) == "ReusedExchangeExec":
        (side,) = children(side)
    return side if kind(side) == "ShuffleExchangeExec" else None


def partition_rows(spark: SparkSession, shuffle: JavaObject) -> list[int]:
    """By partition id, before AQE splits or coalesces them."""
    rows = spark._jsparkSession.internalCreateDataFrame(shuffle.execute(), shuffle.schema(), False)
    counts = dict(DataFrame(rows, spark).select(F.spark_partition_id().alias("id")).groupBy("id").count().collect())
    return [counts.get(partition, 0) for partition in range(shuffle.numPartitions())]


def walk(plan: JavaObject) -> Iterator[JavaObject]:
    yield plan
    for child in children(plan):
        yield from walk(child)


def children(node: JavaObject) -> list[JavaObject]:
    """Also looks inside the nodes that pose as leaves."""
    name = kind(node)
    if name == "AdaptiveSparkPlanExec":
        return [node.executedPlan()]
    if name.endswith("QueryStageExec"):
        return [node.plan()]
    if name == "ReusedExchangeExec":
        return [node.child()]
    if name == "InMemoryTableScanExec":
        return [node.relation().cachedPlan()]
    return items(node.children())


def kind(node: JavaObject) -> str:
    return node.productPrefix()


def items(sequence: JavaObject) -> list[Any]:
    """A Scala sequence as a list."""
    return [sequence.apply(index) for index in range(sequence.size())]


def _join_type(join_type: JavaObject) -> str:
    name = join_type.productPrefix()
    return "existence" if name == "ExistenceJoin" else join_type.sql().lower().replace(" ", "_")
