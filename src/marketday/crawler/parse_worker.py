"""A second process that parses pages while the first fetches them, when the CPU limits a crawl.

It only runs the pure `read_page`, and uses neither the site nor the store. If it returns no result
for a page, for any reason, the crawl parses that page itself. Each message is a pickle with a
length prefix.
"""

import asyncio
import os
import pickle
import sys
import threading
from collections import deque
from contextlib import suppress
from datetime import datetime
from typing import IO

from marketday.crawler.page_summary import read_page
from marketday.ingest.pages import ParsedPage
from marketday.messages import RecordRef, Response
from marketday.prove import PageRequest, PageSummary
from marketday.sources import Source

_PREFIX_BYTES = 8
_MAX_WAITING = 12
"""With more pages than this in its queue, the crawl parses the next one itself."""
_ONE_WORKER = threading.Lock()
"""One worker parses as fast as one process can fetch."""


class ParseWorker:
    """Runs on the network's event loop, and ends with it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._task: asyncio.Task[None] | None = None
        self._stdin: asyncio.StreamWriter | None = None
        self._waiting: deque[asyncio.Future[bytes]] = deque()

    @property
    def is_free(self) -> bool:
        return self._stdin is not None and len(self._waiting) < _MAX_WAITING

    def start(self) -> None:
        if self._task is None and (os.cpu_count() or 1) > 1 and _ONE_WORKER.acquire(blocking=False):
            self._task = asyncio.create_task(self._run())
            self._task.add_done_callback(lambda _: _ONE_WORKER.release())

    async def read(
        self, page_request: PageRequest, response: Response, ref: RecordRef, at: datetime
    ) -> tuple[PageSummary, ParsedPage] | None:
        assert self._stdin
        self._waiting.append(result := asyncio.get_running_loop().create_future())
        self._stdin.write(_framed((page_request, response, ref, at)))
        if not (message := await result):
            return None
        summary, cells, days = pickle.loads(message)
        return summary, ParsedPage(cells, days, self._source)

    async def _run(self) -> None:
        # Some event loops cannot start a process, and some installs have no interpreter to start.
        with suppress(OSError, EOFError, NotImplementedError):
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", __name__),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
            try:
                await self._listen(process)
            finally:
                self._stdin = None
                while self._waiting:
                    self._resolve(b"")
                with suppress(ProcessLookupError):
                    process.kill()
                await process.communicate()

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        process.stdin.write(_framed(self._source))
        await process.stdout.readexactly(_PREFIX_BYTES)  # it is ready
        self._stdin = process.stdin
        while True:
            length = int.from_bytes(await process.stdout.readexactly(_PREFIX_BYTES))
            self._resolve(await process.stdout.readexactly(length))

    def _resolve(self, message: bytes) -> None:
        if not (result := self._waiting.popleft()).cancelled():
            result.set_result(message)


def _framed(value: object) -> bytes:
    message = b"" if value is None else pickle.dumps(value)
    return len(message).to_bytes(_PREFIX_BYTES) + message


def _main(stdin: IO[bytes], stdout: IO[bytes]) -> None:
    """Ends when standard input closes, so also when the crawl is killed."""
    source = pickle.loads(stdin.read(int.from_bytes(stdin.read(_PREFIX_BYTES))))
    result = None
    while True:
        stdout.write(_framed(result))
        stdout.flush()
        if not (message := stdin.read(int.from_bytes(stdin.read(_PREFIX_BYTES)))):
            return
        try:
            summary, page = read_page(source, *pickle.loads(message))
            result = (summary, page.cells, page.days)
        except Exception:  # the crawl parses the page itself, and gets the same error
            result = None


if __name__ == "__main__":
    _main(sys.stdin.buffer, sys.stdout.buffer)
