"""A thread-safe LRU cache for values that are expensive to compute."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache, cached

T = TypeVar("T")


class MemoCache:
    """Holds values up to a total size of `max_size`, and evicts the least recently used.

    A key must always mean the same value, because nothing is invalidated. An exception is not
    cached, and neither is a value larger than the whole cache.
    """

    def __init__(self, max_size: int, size_of: Callable[[Any], int] | None = None) -> None:
        """Without `size_of`, each value has size 1."""
        self._values: LRUCache[Hashable, Any] = LRUCache(max_size, size_of)
        self._condition = threading.Condition()
        memoize = cached(self._values, key=lambda key, _: key, condition=self._condition)
        self._get = memoize(lambda _, compute: compute())

    def __contains__(self, key: Hashable) -> bool:
        with self._condition:
            return key in self._values

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the value of `key`, and call `compute` if it is missing.

        Threads that want the same key wait for the first one. Other keys are not blocked.
        """
        value: T = self._get(key, compute)
        return value
