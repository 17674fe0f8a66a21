"""The event loop that all of a command's requests share, and the state of each host."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from protego import Protego

from marketday.errors import PageError
from marketday.http.connector import Connector
from marketday.http.throttle import Throttle
from marketday.urls import origin

AGENT = "marketday"
_BYTES_READ = 512 * 1024


class Robots:
    def __init__(self, content: bytes) -> None:
        self._content = content[:_BYTES_READ]
        self._rules = Protego.parse(self._content.decode("utf-8-sig", "replace"))
        self.delay = self._rules.crawl_delay(AGENT) or 0.0

    def __reduce__(self) -> tuple[type["Robots"], tuple[bytes]]:
        return Robots, (self._content,)

    def allow(self, url: str) -> bool:
        return not self._content or self._rules.can_fetch(url, AGENT)


T = TypeVar("T")


@dataclass(slots=True)
class Host:
    origin: str
    throttle: Throttle
    proxy: str | None
    robots: Robots | PageError | None = None
    """Its rules, or the error that blocks all of its pages."""
    reading_robots: asyncio.Lock = field(default_factory=asyncio.Lock)


class Network:
    """Runs in its own thread, so that callers stay synchronous, also inside a notebook's loop."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="http", daemon=True)
        self._hosts: dict[str, Host] = {}
        self._sessions: set[aiohttp.ClientSession] = set()
        self._closing = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Cancel all requests. Threads that wait for them get a CancelledError."""
        with self._closing:
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._closing:
            if self._closed:
                work.close()
            self.raise_if_closed()
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        return future.result()

    def raise_if_closed(self) -> None:
        if self._closed:
            raise CancelledError

    def host(self, url: str, rate: float) -> Host:
        if (key := origin(url)) not in self._hosts:
            parts = urlsplit(url)
            proxies = {} if proxy_bypass(parts.netloc) else getproxies()
            proxy = proxies.get(parts.scheme) or proxies.get("all")
            if proxy and "://" not in proxy:
                proxy = f"http://{proxy}"
            self._hosts[key] = Host(key, Throttle(rate), proxy)
        return self._hosts[key]

    async def session(self, timeout: float) -> aiohttp.ClientSession:
        """Connections and cookies for one source."""
        session = aiohttp.ClientSession(
            connector=Connector(),
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),  # also from IP addresses
            # The total ends a response that never finishes, and still lets a large file through.
            timeout=aiohttp.ClientTimeout(
                total=5 * timeout, sock_connect=timeout, sock_read=timeout
            ),
            auto_decompress=False,
        )
        # aiohttp would retry after a reset, bypassing the rate limit, the counts and the archive.
        session._retry_connection = False
        self._sessions.add(session)
        return session

    async def close_session(self, session: aiohttp.ClientSession) -> None:
        await session.close()
        self._sessions.discard(session)

    async def _shut_down(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for session in self._sessions:
            await session.close()
