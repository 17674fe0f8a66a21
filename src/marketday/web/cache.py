"""Costly answers, kept for as long as the store stays as it is."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from marketday.errors import MarketdayError
from marketday.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")

LARGE_ROWS = 500_000
"""From this size on, visitors get the last edition while the next is being made."""
_KEPT = 512
_LOOK_EVERY = 2.0


class VersionCache:
    """One version of the store, and what has been worked out from it."""

    def __init__(self, workspace: Workspace, version: tuple[str, int]) -> None:
        self.workspace, self.version = workspace, version
        self.is_superseded = False
        self._answers: OrderedDict[Hashable, Future[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def answer(self, key: Hashable, work: Callable[[], T]) -> T:
        """Those who ask at once share one piece of work. A failure is not kept."""
        mine: Future[T] = Future()
        with self._lock:
            future: Future[T] = self._answers.setdefault(key, mine)
            self._answers.move_to_end(key)
            if len(self._answers) > _KEPT:
                self._answers.popitem(last=False)
        if future is mine:
            try:
                mine.set_result(work())
            except BaseException as error:
                with self._lock:
                    self._answers.pop(key, None)
                mine.set_exception(error)
        return future.result()


def cached(
    work: Callable[Concatenate[VersionCache, P], T],
) -> Callable[Concatenate[VersionCache, P], T]:
    """Makes a function of an edition remember its answers there."""

    @wraps(work)
    def remembering(edition: VersionCache, /, *args: P.args, **options: P.kwargs) -> T:
        key = (work, args, *sorted(options.items()))
        return edition.answer(key, lambda: work(edition, *args, **options))

    return remembering


class CacheWarmer:
    """Starts a new edition whenever the store changes, and warms it before anybody asks."""

    def __init__(self, workspace: Workspace, warm: Callable[[VersionCache], None]) -> None:
        self._workspace, self._warm = workspace, warm
        self._newest = VersionCache(workspace, ("", 0))
        self._standby: VersionCache | None = None
        """The last edition that was warmed, if the store is large."""
        self._lock = threading.Lock()

    def current(self) -> VersionCache:
        newest, standby = self._latest(), self._standby
        return standby if standby and standby.version[0] == newest.version[0] else newest

    @contextmanager
    def running(self) -> Iterator[None]:
        stopped = threading.Event()
        # A daemon, so that Ctrl+C need not wait for an analysis.
        thread = threading.Thread(target=self._watch, args=[stopped], name="press", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join(_LOOK_EVERY)

    def _latest(self) -> VersionCache:
        version = self._workspace.version()
        with self._lock:
            store, number = self._newest.version
            if version[0] != store or version[1] > number:  # a slower thread may bring old news
                self._newest.is_superseded = True
                self._newest = VersionCache(self._workspace, version)
            return self._newest

    def _watch(self, stopped: threading.Event) -> None:
        tried = None
        while not stopped.is_set():
            with suppress(MarketdayError):  # the pages will say what is wrong with the store
                if (edition := self._latest()) is not tried:
                    tried = edition
                    self._prepare(edition)
            stopped.wait(_LOOK_EVERY)

    def _prepare(self, edition: VersionCache) -> None:
        standby = None
        try:
            self._warm(edition)
            if sum(source.rows for source in self._workspace.status()) >= LARGE_ROWS:
                standby = edition
        except MarketdayError:
            raise
        except Exception:
            logging.getLogger(__name__).exception("Could not prepare the dashboard's pages.")
        finally:
            self._standby = standby
