"""Runs a crawl's tasks on the executors of a cluster. Without an engine, they run locally."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Engine(Protocol):
    @property
    def width(self) -> int:
        """How many tasks run at once."""

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """A task for each item. A task may run twice, so it must be idempotent."""
