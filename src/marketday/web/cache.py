"""Caches expensive results until the store changes, and warms the cache in the background."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import polars as pl

from marketday.analysis.cache import MemoCache
from marketday.errors import MarketdayError
from marketday.option_names import spelled
from marketday.web.spelling import as_query_parameter
from marketday.workspace import Workspace

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

LARGE_STORE_ROWS = 500_000
"""For a store with this many rows, pages use the previous cache while the next one is warmed.

If there is no previous cache, the home page is first served without its alerts.
"""
_MAX_ENTRIES = 1024
_POLL_SECONDS = 2.0


class VersionCache(MemoCache):
    """The cached results for one version of the store and of the vocabulary."""

    def __init__(
        self, workspace: Workspace, version: tuple[str, int], vocabulary: Hashable = None
    ) -> None:
        super().__init__(_MAX_ENTRIES)
        self.workspace, self.version, self.vocabulary = workspace, version, vocabulary
        self.is_superseded = False
        self.has_history = False
        """Whether the warmer has loaded the older years, or has failed to."""
        self.coverages: dict[str, tuple[Hashable, pl.DataFrame]] = {}
        """One for each source. In the LRU cache, many sources would evict everything else."""

    @property
    def is_large(self) -> bool:
        def count() -> int:
            return sum(status.rows for status in self.workspace.status(unknown=False))

        return self.get("rows", count) >= LARGE_STORE_ROWS

    @property
    def recent(self) -> "RecentCache":
        return self.get("recent", lambda: RecentCache(self.workspace, self.version))


class RecentCache(VersionCache):
    """For the home page, until the older years are loaded. It has recent series, and no alerts."""


def cached(
    function: Callable[Concatenate[VersionCache, P], T],
) -> Callable[Concatenate[VersionCache, P], T]:
    """Cache a function's results in the `VersionCache` that is its first argument."""

    @wraps(function)
    def wrapper(cache: VersionCache, /, *args: P.args, **options: P.kwargs) -> T:
        key = (function, args, *sorted(options.items()))
        return cache.get(key, lambda: function(cache, *args, **options))

    return wrapper


class CacheWarmer:
    """Creates a new cache whenever its inputs change, and fills it in a background thread."""

    def __init__(self, workspace: Workspace, warm: Callable[[VersionCache], None]) -> None:
        self._workspace, self._warm = workspace, warm
        self._newest = VersionCache(workspace, ("", 0))
        self._warmed: VersionCache | None = None
        """The last cache that was warmed. It is set only for a large store."""
        self._lock = threading.Lock()

    def current(self) -> VersionCache:
        newest, warmed = self._latest(), self._warmed
        return warmed if warmed and warmed.version[0] == newest.version[0] else newest

    @contextmanager
    def running(self) -> Iterator[None]:
        stopped = threading.Event()
        # A daemon thread, so that Ctrl+C does not wait for an analysis.
        thread = threading.Thread(
            target=self._watch, args=[stopped], name="cache-warmer", daemon=True
        )
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join(_POLL_SECONDS)

    def _latest(self) -> VersionCache:
        version = self._workspace.version()
        with self._lock:
            vocabulary, (store, number) = self._workspace.vocabulary_version(), self._newest.version
            if version[0] == store:  # a slow thread may be out of date
                version = store, max(number, version[1])
            if (version, vocabulary) != (self._newest.version, self._newest.vocabulary):
                self._newest.is_superseded = True
                self._newest = VersionCache(self._workspace, version, vocabulary)
            return self._newest

    def _watch(self, stopped: threading.Event) -> None:
        tried = None
        while not stopped.is_set():
            # The pages report a store error themselves.
            with spelled(as_query_parameter), suppress(MarketdayError):
                if (cache := self._latest()) is not tried:
                    tried = cache
                    self._warm_cache(cache)
            stopped.wait(_POLL_SECONDS)

    def _warm_cache(self, cache: VersionCache) -> None:
        warmed, started = None, time.monotonic()
        try:
            self._warm(cache)
            seconds = time.monotonic() - started
            log.info("Warmed the cache for store version %d in %.1f s", cache.version[1], seconds)
            if cache.is_large:
                warmed = cache
        except MarketdayError:
            raise
        except Exception:
            log.exception("Could not warm the dashboard's cache.")
        finally:
            cache.has_history, self._warmed = True, warmed
