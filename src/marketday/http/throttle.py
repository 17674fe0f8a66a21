"""The rate limit for one host, and the pauses that it asks for."""

import asyncio
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from multiprocessing.shared_memory import SharedMemory

from marketday.messages import Response

_MAX_SLOWDOWN = 16
"""A failing site is requested up to this many times more slowly than its rate."""
_TIME = struct.Struct("d")


class SharedPause:
    """The end of a pause, in memory that the processes of one machine share."""

    def __init__(self) -> None:
        self._memory = SharedMemory(create=True, size=_TIME.size)

    @property
    def until(self) -> float:
        assert self._memory.buf
        return float(_TIME.unpack_from(self._memory.buf)[0])

    def extend(self, until: float) -> None:
        assert self._memory.buf
        self._memory.buf[: _TIME.size] = _TIME.pack(max(until, self.until))

    def release(self) -> None:
        self._memory.unlink()


class Throttle:
    """Limits the rate of requests to one host, and lowers it while the host fails."""

    def __init__(self, rate: float) -> None:
        self._interval = 1 / rate if rate else 0.0
        self._slowdown = 1.0
        self._last = self._paused_until = -float("inf")
        self._queue = asyncio.Lock()
        self.shared: SharedPause | None = None

    @property
    def interval(self) -> float:
        return self._interval * self._slowdown

    @property
    def paused_for(self) -> float:
        return max(self._pause_end() - time.monotonic(), 0)

    async def acquire(self) -> None:
        async with self._queue:
            while (wait := self._next_allowed() - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._last = time.monotonic()

    def at_least(self, interval: float) -> None:
        self._interval = max(self._interval, interval)

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        if shared := self.shared:
            shared.extend(self._paused_until)

    @contextmanager
    def shared_pause(self) -> Iterator[SharedPause]:
        """For workers, so that a pause which the site asks of one process stops all of them."""
        shared = self.shared = SharedPause()
        try:
            yield shared
        finally:
            self._paused_until, self.shared = self._pause_end(), None
            shared.release()

    def on_failure(self) -> None:
        self._slowdown = min(self._slowdown * 2, _MAX_SLOWDOWN)

    def on_success(self) -> None:
        self._slowdown = max(self._slowdown * 0.8, 1)

    def _next_allowed(self) -> float:
        return max(self._last + self.interval, self._pause_end())

    def _pause_end(self) -> float:
        return max(self._paused_until, shared.until if (shared := self.shared) else 0)


def retry_after(response: Response) -> float:
    """The seconds that a response asks for, as a number or as a date."""
    value = response.header("Retry-After").strip()
    if value.isdecimal():
        return float(value)
    if not (until := _http_date(value)):
        return 0
    # The date is on the site's clock, which may differ from ours.
    return max(
        0, (until - (_http_date(response.header("Date")) or datetime.now(UTC))).total_seconds()
    )


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
