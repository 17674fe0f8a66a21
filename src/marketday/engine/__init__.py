"""Runs tasks in other processes: on the executors of a cluster, or on this machine's cores."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Engine(Protocol):
    @property
    def width(self) -> int:
        """How many tasks run at once."""

    def shared_by(self, callers: int) -> "Engine":
        """The same engine, with the width that each of several callers should use."""

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """A task for each item. A task may run twice, so it must be idempotent."""
