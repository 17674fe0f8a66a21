"""The Spark engine."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from marketday import extras
from marketday.errors import MarketdayError, UsageError
from marketday.option_names import option

if TYPE_CHECKING:
    from pyspark import SparkContext

T = TypeVar("T")
R = TypeVar("R")


class SparkEngine:
    def __init__(self, context: "SparkContext", callers: int = 1) -> None:
        self._context, self._callers = context, callers

    @property
    def width(self) -> int:
        return max(self._context.defaultParallelism // self._callers, 1)

    def shared_by(self, callers: int) -> "SparkEngine":
        return SparkEngine(self._context, max(callers, 1))

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        from py4j.protocol import Py4JError

        if not items:
            return []
        try:
            tasks = self._context.parallelize(items, len(items)).map(
                partial(_returning_errors, function)
            )
            results = tasks.collect()
        except Py4JError as error:
            raise MarketdayError(
                f"Spark failed: {_cause(error)}. Each executor needs the same marketday and Python "
                "as the driver, and must reach the store. The next run resumes from here."
            ) from None
        if failure := next((r for r in results if isinstance(r, MarketdayError)), None):
            raise failure
        return [result for result in results if not isinstance(result, MarketdayError)]


@contextmanager
def engine(master: str | None) -> Iterator[SparkEngine]:
    """Use the process's Spark context if it has one; else start one, and stop it afterwards."""
    extras.require("spark", "Spark")
    from pyspark import SparkConf, SparkContext

    if active := SparkContext._active_spark_context:
        yield SparkEngine(active)
        return
    require_java()
    if not master or master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # A second copy of a slow task would double the requests to the site.
    settings = {
        "spark.speculation": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
    }
    try:
        conf = SparkConf().setAll(list(settings.items()))
        context = SparkContext(master, "marketday", conf=conf)
    except Exception as error:
        raise MarketdayError(
            f"Spark did not start: {_cause(error)}. Check {option('master')}."
        ) from None
    try:
        yield SparkEngine(context)
    finally:
        context.stop()


def require_java() -> None:
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise UsageError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")


def _returning_errors(function: Callable[[T], R], item: T) -> R | MarketdayError:
    """An error for the user is returned as a result, so that Spark neither retries nor wraps it."""
    try:
        return function(item)
    except MarketdayError as error:
        return error


def _cause(error: Exception) -> str:
    lines = [
        line.strip(" :") for line in str(error).splitlines() if not line.startswith(("\t", " "))
    ]
    named = [line for line in lines if "Error: " in line] or lines[1:] or lines
    return named[0].partition("Traceback")[0][:300].rstrip(". ") if named else type(error).__name__
