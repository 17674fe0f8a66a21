"""What HDFS and S3 share: a local cache, retries, and detection of a server that is down."""

import hashlib
import logging
import os
import threading
import time
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from deltalake.exceptions import CommitFailedError, TableNotFoundError

from marketday.errors import MarketdayError
from marketday.store.files.base import Files, hidden_sibling

log = logging.getLogger(__name__)

_PING_AFTER_SECONDS = 10
"""The server is pinged when an operation has taken this long. It has twice as long to answer."""
_CACHE_SECONDS = 2 * 24 * 3600
_NOT_RETRIED = (
    FileNotFoundError,
    PermissionError,
    TableNotFoundError,
    CommitFailedError,
    MarketdayError,
)

T = TypeVar("T")


class _RetryableError(OSError):
    """An operation failed although the server is up."""


class RemoteFiles(Files):
    retry_seconds = 0.0
    """How long to retry an operation that fails while the server is up."""
    min_attempts = 1

    def __init__(self, url: str) -> None:
        self.url = url
        home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
        name = hashlib.sha256(url.encode()).hexdigest()[:16]
        self.scratch = Path(home or Path.home() / ".cache", "marketday", name)
        self._down: tuple[float, str] | None = None
        self._evicted_at = 0.0

    @abstractmethod
    def _ping(self) -> None: ...

    def with_retries(self, operation: Callable[[], T]) -> T:
        deadline, attempts = time.monotonic() + self.retry_seconds, 1
        while time.monotonic() < deadline or attempts < self.min_attempts:
            attempts += 1
            try:
                return self.run_once(operation)
            except _RetryableError as error:
                log.info("Retrying an operation on %s, which failed: %s", self.url, error)
            time.sleep(1)
        return self.run_once(operation)

    def run_once(self, operation: Callable[[], T]) -> T:
        """Wait for an operation with no time limit, as long as the server answers pings."""
        # Fail at once, so that the cleanup after a failure does not wait for the server again.
        if self._down and time.monotonic() < self._down[0]:
            raise ConnectionError(self._down[1])
        running = _in_background(operation)
        while not wait([running], _PING_AFTER_SECONDS).done:
            self._check_server()
        error = running.exception()
        if error is None or isinstance(error, _NOT_RETRIED):
            return running.result()
        self._check_server()
        raise _RetryableError(str(error)) from error

    def local(self, path: str) -> Path:
        self._evict_unused_copies()
        copy = self.scratch / "copies" / path
        try:
            os.utime(copy)
        except FileNotFoundError:
            temp = self.temp_path(hidden_sibling(f"copies/{path}"))
            if (size := self.size(path)) is None:
                raise FileNotFoundError(path) from None
            with temp.open("wb") as file:
                file.writelines(self.chunks(path, 0, size))
            temp.replace(copy)
        return copy

    def _check_server(self) -> None:
        ping = _in_background(self._ping)
        silent = not wait([ping], 2 * _PING_AFTER_SECONDS).done
        error = f"no answer in {2 * _PING_AFTER_SECONDS} s" if silent else ping.exception()
        if error and not isinstance(error, FileNotFoundError):
            self._down = time.monotonic() + _PING_AFTER_SECONDS, str(error)
            raise ConnectionError(str(error))

    def _evict_unused_copies(self) -> None:
        """Delete the cached copies that were not read recently."""
        if time.time() - self._evicted_at > _CACHE_SECONDS / 10:
            self._evicted_at = time.time()
            for copy in (self.scratch / "copies").rglob("*.*"):
                with suppress(OSError):
                    if self._evicted_at - copy.stat().st_mtime > _CACHE_SECONDS:
                        copy.unlink()


def _in_background(operation: Callable[[], T]) -> Future[T]:
    """Run in a daemon thread: a native call cannot be interrupted, and must not block the exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(operation())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
