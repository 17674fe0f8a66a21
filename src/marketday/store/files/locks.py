"""Locks between the processes of one machine."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

log = logging.getLogger(__name__)

_ATTEMPT_SECONDS = 0.5
_ATTEMPTS_BEFORE_WARNING = 2


@contextmanager
def file_lock(path: Path, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold the lock at `path`, waiting for as long as another process has it.

    After a second of waiting, one warning is logged. `on_wait` is called twice a second, first
    before that warning, and may raise an exception to give up.
    """
    from filelock import FileLock, Timeout  # slow to import, and a reader takes no lock

    lock = FileLock(path)
    for attempt in count(1):
        try:
            lock.acquire(timeout=_ATTEMPT_SECONDS)
            break
        except Timeout:
            if on_wait:
                on_wait()
            if attempt == _ATTEMPTS_BEFORE_WARNING:
                log.warning("Waiting for the lock %s, which another process holds.", path)
    try:
        yield
    finally:
        lock.release()
