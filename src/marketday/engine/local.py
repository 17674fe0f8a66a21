"""The local engine: a process pool that gives a command the machine's other cores."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from logging.handlers import QueueHandler
from multiprocessing.context import SpawnContext, SpawnProcess
from queue import SimpleQueue
from types import ModuleType
from typing import Generic, Self, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

MAX_WORKERS = 8
"""The calling process publishes all that they read, and cannot keep up with more."""
_PACKAGE_LOG = logging.getLogger("marketday")
_STARTING = threading.Lock()


class LocalEngine:
    """Workers start with the first task, and end with the `with` block or the calling process.

    A worker imports only the module of its task. If a worker dies, the tasks that are left run in
    the calling process.
    """

    def __init__(self, width: int | None = None) -> None:
        self.width = width or min(_usable_cores(), MAX_WORKERS)
        self._pool: ProcessPoolExecutor | None = None
        self._is_usable = self.width > 1 and not multiprocessing.current_process().daemon
        self._is_closed = False
        self._unfinished: set[object] = set()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_usable, self._is_closed, pool = False, True, self._pool
        if pool:
            for worker in pool._processes.values():  # Python 3.14 has `kill_workers` for this
                worker.kill()
            # Or the pool would wait forever for the rest of a killed worker's result.
            pool._result_queue._writer.close()  # type: ignore[attr-defined]
            pool.shutdown(cancel_futures=True)

    @property
    def spare_cores(self) -> int:
        """Those that neither a task nor the calling process uses."""
        return max(self.width - 1 - len(self._unfinished), 0) if self._is_usable else 0

    def shared_by(self, callers: int) -> Self:
        return self

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list(self.imap(function, items))

    def imap(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Results in order. Only a few tasks run ahead of the caller, which bounds the memory."""
        started: deque[Callable[[], R]] = deque()
        for item in items:
            started.append(self.start(function, item))
            if len(started) > 2 * self.width:
                yield started.popleft()()
        while started:
            yield started.popleft()()

    def start(self, function: Callable[[T], R], item: T) -> "Task[R]":
        return Task(self._submit(function, item), partial(self._run_here, function, item))

    def _submit(self, function: Callable[[T], R], item: T) -> "Future[_Result[R]] | None":
        with self._lock:
            if not self._is_usable:
                return None
            try:
                self._pool = self._pool or ProcessPoolExecutor(self.width, _Context(), _set_up)
                future = self._pool.submit(_run, function, item, _PACKAGE_LOG.getEffectiveLevel())
            except (BrokenExecutor, NotImplementedError, OSError) as error:
                log.info("continuing in one process: %s", error)
                self._is_usable = False
                return None
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _run_here(self, function: Callable[[T], R], item: T) -> R:
        if self._is_closed:
            raise CancelledError
        return function(item)


@dataclass(frozen=True, slots=True)
class _Result(Generic[R]):
    value: R
    records: list[logging.LogRecord]
    seconds: float


@dataclass(slots=True)
class Task(Generic[R]):
    """Call it to wait for its value, or to get its error."""

    _future: Future[_Result[R]] | None
    _run_here: Callable[[], R]
    seconds: float = 0
    """How long it ran in a worker. Known after the call."""

    @property
    def has_succeeded(self) -> bool:
        return bool(self._future and self._future.done() and not self._future.exception())

    def __call__(self) -> R:
        if self._future is None or isinstance(self._future.exception(), BrokenExecutor):
            return self._run_here()
        result = self._future.result()
        self.seconds = result.seconds
        for record in result.records:
            record.threadName = threading.current_thread().name
            logging.getLogger(record.name).handle(record)
        return result.value


class _Process(SpawnProcess):
    def start(self) -> None:
        """Hide the user's script, which Python would otherwise run again in each worker."""
        with _STARTING, _ignoring_ctrl_c():
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A new process inherits this, so it prints no traceback if it is interrupted as it starts."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Context(SpawnContext):
    Process = _Process


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _set_up() -> None:
    gc.set_threshold(20_000)  # tasks make many small objects, and very few cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the calling process handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed command has lost its locks, so its workers must not write on."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(function: Callable[[T], R], item: T, level: int) -> _Result[R]:
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    _PACKAGE_LOG.setLevel(level)
    _PACKAGE_LOG.handlers = [QueueHandler(records)]
    started, value = time.monotonic(), function(item)
    logged = [records.get() for _ in range(records.qsize())]
    return _Result(value, logged, time.monotonic() - started)
