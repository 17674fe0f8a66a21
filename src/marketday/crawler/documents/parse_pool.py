"""Keeps parsing off the event loop: in a thread, or in workers if enough documents remain."""

import asyncio
import logging
import pickle
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from marketday.clean import Vocabulary
from marketday.crawler.documents.parse import Fetched, Parsed, parse_document, parse_in_worker
from marketday.engine.local import LocalEngine
from marketday.sources import Source

log = logging.getLogger(__name__)

MIN_SECONDS_FOR_WORKERS = 3.0
"""With less parsing left, starting the workers takes more time than they save."""
_MIN_TIMED = 3


class ParsePool:
    def __init__(self, source: Source, vocabulary: Vocabulary, workers: LocalEngine) -> None:
        self._source, self._vocabulary, self._workers = source, vocabulary, workers
        self.remaining = 0
        """How many entries of the list are still to be read."""
        self._one_at_a_time = asyncio.Lock()
        self._seconds: list[float] = []
        self._waits = 0
        self._for_workers = b""

    async def parse(self, fetched: Fetched) -> Parsed:
        self._waits += self._one_at_a_time.locked()
        async with self._one_at_a_time:
            if not self._for_workers:
                if not self._workers_would_help():
                    return await self._in_thread(self._parse_here, fetched)
                log.info("parsing the other documents in %d processes", self._workers.width)
                self._for_workers = pickle.dumps((self._source, self._vocabulary))
        return await self._in_thread(self._parse_in_worker, fetched)

    def _workers_would_help(self) -> bool:
        """Not if the site or its rate limit is the slower side: then few documents must wait."""
        count = len(self._seconds) - 1  # the slowest has probably imported its format's library
        if self._workers.width == 1 or count < _MIN_TIMED or 2 * self._waits < count:
            return False
        mean = (sum(self._seconds) - max(self._seconds)) / count
        return self.remaining * mean >= MIN_SECONDS_FOR_WORKERS

    def _parse_here(self, fetched: Fetched) -> Parsed:
        started = time.thread_time()
        parsed = parse_document(self._source, self._vocabulary, fetched)
        self._seconds.append(time.thread_time() - started)
        return parsed

    def _parse_in_worker(self, fetched: Fetched) -> Parsed:
        return self._workers.start(parse_in_worker, (self._for_workers, fetched))()

    def _in_thread(
        self, parse: Callable[[Fetched], Parsed], fetched: Fetched
    ) -> asyncio.Future[Parsed]:
        """Not one of `asyncio.to_thread`: those are few, and all sources' DNS lookups need them."""
        thread = ThreadPoolExecutor(1, self._source.name)
        future = thread.submit(copy_context().run, parse, fetched)
        thread.shutdown(wait=False)
        return asyncio.wrap_future(future)
