"""Ends one source's crawl on time, whatever its site does."""

import asyncio
import time
from typing import TypeVar

from marketday.http import Client, Read
from marketday.messages import Request

T = TypeVar("T")


class DeadlineExceeded(Exception):
    """Not a fault of any page, so nothing that retries pages catches it."""


class PunctualClient(Client):
    deadline: float | None = None
    """On the monotonic clock."""

    async def fetch(self, request: Request, read: Read[T], retries: int) -> T:
        if self.deadline is None:
            return await super().fetch(request, read, retries)
        try:
            async with asyncio.timeout(self.deadline - time.monotonic()):
                return await super().fetch(request, read, retries)
        except TimeoutError:
            raise DeadlineExceeded from None
