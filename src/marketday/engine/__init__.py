"""Where a run's bulk work is done: here, or on the executors of a cluster."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Engine(Protocol):
    @property
    def width(self) -> int:
        """How many tasks run at once."""

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """A task for each item. Any may run twice, so what it leaves behind must do no harm."""
