"""Finds the line that an executed join came from, by marks that Spark's planner carries along but never logs.

In Python the join's condition gets a tree-node tag. In SQL the parser has given it an origin in the statement's text.
A cross join and an `IN` keep neither, so a job has at most one of each.
"""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict
from unittest.mock import patch

from py4j.java_gateway import JavaObject
from pyspark.sql import DataFrame, SparkSession
from spark_harness.plans import kind

_JOINING_METHODS = ["join", "crossJoin", "intersect", "subtract"]
_OWN_CONDITION = re.compile(r"[\w.]+ = [\w.]+|.* (INTERSECT|EXCEPT) .*")
_IN_SUBQUERY = re.compile(r" IN \(SELECT")
_CROSS_JOIN = re.compile(r"cross ?join", re.I)


class Line(TypedDict):
    file: str
    line: int


class JoinLines:
    def __init__(self, spark: SparkSession, files: Mapping[str, str]) -> None:
        trees = spark._jvm.org.apache.spark.sql.catalyst.trees
        self._frame_class = type(spark.range(0))
        self._origin = trees.CurrentOrigin
        self._tag = trees.TreeNodeTag("line")
        self._files = files
        self._calls: list[Line] = []

    @contextmanager
    def marking(self) -> Iterator[None]:
        methods = {name: self._marked(getattr(self._frame_class, name)) for name in _JOINING_METHODS}
        with patch.multiple(self._frame_class, **methods):
            yield

    def line_of(self, join: JavaObject) -> Line | None:
        """None where the optimizer has lost the marks."""
        logical = join.logicalLink().get()
        while kind(logical) == "LogicalQueryStage":
            logical = logical.logicalPlan()
        if kind(logical) != "Join":
            return None
        if logical.condition().isEmpty():
            return self._only_line(_CROSS_JOIN)
        is_filter = kind(logical.joinType()) in ("LeftSemi", "LeftAnti")
        lines = (self._mark_of(operand, is_filter) for operand in _operands(logical.condition().get()))
        return next(filter(None, lines), self._only_line(_IN_SUBQUERY) if is_filter else None)

    def _marked(self, method: Callable[..., DataFrame]) -> Callable[..., DataFrame]:
        def call(*args: Any, **kwargs: Any) -> DataFrame:
            caller = sys._getframe(1)
            number = len(self._calls)
            self._calls.append({"file": Path(caller.f_code.co_filename).name, "line": caller.f_lineno})
            # The condition of a set operation is made later, with the operation's origin.
            self._origin.setPosition(number, 0)
            try:
                result = method(*args, **kwargs)
            finally:
                self._origin.reset()
            node = result._jdf.queryExecution().analyzed()
            while kind(node) == "Project":
                node = node.child()
            if kind(node) == "Join" and node.condition().isDefined():
                for operand in _operands(node.condition().get()):
                    operand.setTagValue(self._tag, number)
            return result

        return call

    def _mark_of(self, expression: JavaObject, is_filter: bool) -> Line | None:
        tag, origin = expression.getTagValue(self._tag), expression.origin()
        if tag.isDefined():
            return self._calls[tag.get()]
        if origin.line().isEmpty():
            return None
        if origin.sqlText().isEmpty():
            return self._calls[origin.line().get()]
        statement = origin.sqlText().get()
        # The condition of an `IN` is made by the optimizer, with the origin of whatever step it then stands at.
        if is_filter and not _OWN_CONDITION.fullmatch(statement[origin.startIndex().get() : origin.stopIndex().get() + 1]):
            return None
        places = [(file, text) for file, text in self._files.items() if statement in text]
        if sum(text.count(statement) for _, text in places) != 1:
            return None
        ((file, text),) = places
        return {"file": file, "line": text.count("\n", 0, text.index(statement)) + origin.line().get()}

    def _only_line(self, pattern: re.Pattern[str]) -> Line | None:
        lines: list[Line] = [
            {"file": file, "line": number}
            for file, text in self._files.items()
            for number, line in enumerate(text.splitlines(), 1)
            if pattern.search(line)
        ]
        return lines[0] if len(lines) == 1 else None


def _operands(condition: JavaObject) -> list[JavaObject]:
    """Those of an `AND`."""
    return [*_operands(condition.left()), *_operands(condition.right())] if kind(condition) == "And" else [condition]
