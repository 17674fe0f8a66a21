"""What HDFS and S3 share: a local cache, and a server that may fail or fall silent."""

import hashlib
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
from marketday.store.files.base import Files, hidden_beside

_SILENCE = 10
"""Seconds after which a server is asked whether it is still there, and that it has to answer."""
_CACHE_SECONDS = 2 * 24 * 3600
_FINAL = (FileNotFoundError, PermissionError, TableNotFoundError, CommitFailedError, MarketdayError)

T = TypeVar("T")


class _Failed(OSError):
    """An operation failed although the server is up."""


class Remote(Files):
    patience = 0.0
    """For how many seconds to try again while the server is up but an operation fails."""
    fewest_tries = 1

    def __init__(self, url: str) -> None:
        self.url = url
        home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
        name = hashlib.sha256(url.encode()).hexdigest()[:16]
        self.scratch = Path(home or Path.home() / ".cache", "marketday", name)
        self._down: tuple[float, str] | None = None
        self._swept_at = 0.0

    @abstractmethod
    def _ping(self) -> None: ...

    def attempt(self, operation: Callable[[], T]) -> T:
        deadline, tries = time.monotonic() + self.patience, 1
        while time.monotonic() < deadline or tries < self.fewest_tries:
            tries += 1
            with suppress(_Failed):
                return self.once(operation)
            time.sleep(1)
        return self.once(operation)

    def once(self, operation: Callable[[], T]) -> T:
        """Wait for an operation as long as it takes, but only while the server answers."""
        # Cleaning up after a failure must not wait for the server all over again.
        if self._down and time.monotonic() < self._down[0]:
            raise ConnectionError(self._down[1])
        running = _in_background(operation)
        while not wait([running], _SILENCE).done:
            self._require_answer()
        error = running.exception()
        if error is None or isinstance(error, _FINAL):
            return running.result()
        self._require_answer()
        raise _Failed(str(error)) from error

    def local(self, path: str) -> Path:
        self._sweep()
        copy = self.scratch / "copies" / path
        try:
            os.utime(copy)
        except FileNotFoundError:
            draft = self.temp_path(hidden_beside(f"copies/{path}"))
            if (size := self.size(path)) is None:
                raise FileNotFoundError(path) from None
            with draft.open("wb") as file:
                file.writelines(self.chunks(path, 0, size))
            draft.replace(copy)
        return copy

    def _require_answer(self) -> None:
        ping = _in_background(self._ping)
        silent = not wait([ping], 2 * _SILENCE).done
        error = f"no answer in {2 * _SILENCE} s" if silent else ping.exception()
        if error and not isinstance(error, FileNotFoundError):
            self._down = time.monotonic() + _SILENCE, str(error)
            raise ConnectionError(str(error))

    def _sweep(self) -> None:
        """Drop the copies that nothing has read lately."""
        if time.time() - self._swept_at > _CACHE_SECONDS / 10:
            self._swept_at = time.time()
            for copy in (self.scratch / "copies").rglob("*.*"):
                with suppress(OSError):
                    if self._swept_at - copy.stat().st_mtime > _CACHE_SECONDS:
                        copy.unlink()


def _in_background(operation: Callable[[], T]) -> Future[T]:
    """In a thread that cannot keep the process alive, since a native call cannot be interrupted."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(operation())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
