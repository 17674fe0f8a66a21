"""Sends requests: obeys robots.txt and the rate limit, follows redirects, archives and retries."""

import asyncio
import logging
import random
import ssl
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.metadata import version
from typing import Generic, NamedTuple, Protocol, TypeVar
from uuid import uuid4

import aiohttp
from yarl import URL

from marketday.errors import Cause, PageError
from marketday.extract.compression import decompress
from marketday.http import handshake, redirects
from marketday.http.network import AGENT, Host, Network, Robots
from marketday.http.refresh import refresh_target
from marketday.http.secrets import Secrets
from marketday.http.throttle import retry_after
from marketday.http.tls import TlsSettings, ssl_context
from marketday.limits import MAX_BODY_BYTES, MAX_REDIRECTS, MAX_RETRY_AFTER
from marketday.messages import Headers, RecordRef, Request, Response
from marketday.urls import is_on_hosts, is_on_site, origin, without_query

log = logging.getLogger(__name__)

_MAX_CONSECUTIVE_FAILURES = 8
_LONG_PAUSE_SECONDS = 30
"""The user is told of a pause this long, or the command would seem to hang."""
_REFUSALS = {401: "the site wants a login", 403: "the site wants a login, or refuses this program"}
_LOGGED_VALUES = ("page", "size", "from", "to")
_DEFAULT_HEADERS = {
    "User-Agent": f"{AGENT}/{version('marketday')} (collects published market prices)",
    "Accept": "*/*",
    "Accept-Encoding": "gzip, deflate, br, zstd",
}

T = TypeVar("T")
Read = Callable[[Response, RecordRef], Awaitable[T] | T]


@dataclass(frozen=True, slots=True)
class FetchSettings:
    rate: float
    """Requests a second to each host; 0 is no limit."""
    concurrency: int
    retries: int
    timeout: float
    also_accepted: Collection[int] = ()
    """Statuses besides 2xx that count as success."""
    stays_on_site: bool = False
    """A redirect to another site is a failure."""
    other_hosts: Collection[str] = ()
    """Redirects may lead to these too. They get none of the source's keys and headers."""
    pause_after_503: float = 0
    """Seconds in which a host is not asked after a 503 that has no Retry-After."""
    tls: TlsSettings = field(default_factory=TlsSettings)
    robots_advice: str = ""
    """Added to the error when robots.txt forbids a request."""


class NonRetryableError(PageError):
    """A failure that a retry would not fix."""


class DeadlineExceeded(Exception):
    """Not a fault of any page, so the code that retries pages does not catch it."""


class Recorder(Protocol):
    """Receives every request and response. In a crawl, it is the archive."""

    def add(self, request: Request, response: Response) -> RecordRef: ...
    def add_unanswered(self, request: Request) -> None: ...


class NullRecorder:
    def add(self, request: Request, response: Response) -> RecordRef:
        return RecordRef(uuid4().hex, "", 0, 0)

    def add_unanswered(self, request: Request) -> None:
        pass


class Client:
    def __init__(
        self,
        network: Network,
        settings: FetchSettings,
        secrets: Secrets,
        recorder: Recorder,
        *,
        deadline: float | None = None,
    ) -> None:
        """After `deadline` seconds from now, every fetch raises `DeadlineExceeded`."""
        self.network, self.settings = network, settings
        self.secrets, self._recorder = secrets, recorder
        self._ends_at = None if deadline is None else time.monotonic() + deadline
        self._session = network.run(network.session(settings.timeout))
        self.cookies = self._session.cookie_jar
        self.cookie_set_at = 0.0
        """When a response last set a cookie, by the wall clock."""
        self._origins: set[str] = set()
        self.recovered: Counter[str] = Counter()
        """The faults that a retry fixed, by `PageError.label`."""

    def close(self) -> None:
        """Close its connections. Those of many finished sources would use up the open files."""
        with suppress(CancelledError):  # the network has closed them
            self.network.run(self.network.close_session(self._session))

    def host(self, url: str) -> Host:
        return self.network.host(url, self.settings.rate)

    @property
    def seconds_left(self) -> float | None:
        return None if self._ends_at is None else self._ends_at - time.monotonic()

    def is_unthrottled(self, urls: Iterable[str] = ()) -> bool:
        """Whether these and all earlier pages are on one host, which has no rate limit."""
        origins = self._origins.union(map(origin, urls))
        if len(origins) != 1:
            return False
        host = self.host(*origins)
        return isinstance(host.robots, Robots) and not host.throttle.interval

    def back_off(self, retry: int) -> None:
        """Wait as before that retry of a failed request, for a caller that retries by itself."""
        if retry:
            self.network.run(asyncio.sleep(_backoff(retry)))

    async def check_robots(self, url: str) -> None:
        """Raise PageError unless robots.txt allows the URL, for a request that a browser sends."""
        await self._obey_robots(self.host(url), url)

    async def fetch(self, request: Request, read: Read[T], retries: int) -> T:
        """Send the request until `read` accepts the response, or raise the last PageError."""

        async def attempt() -> T:
            response, ref = await self._follow(request, is_page=True)
            try:
                is_unchanged = response.status == 304 and redirects.conditions(request)
                if not is_unchanged and response.status not in self.settings.also_accepted:
                    self._require_success(response)
                await _yield_to_others()
                result = read(response, ref)
                await _yield_to_others()
                return await result if isinstance(result, Awaitable) else result
            except PageError as error:
                if response.is_redirect_of(request):
                    target = f"it is redirected to {without_query(response.url)}"
                    target += ", without its form" if response.lost_form else ""
                    error.detail = "; ".join(filter(None, [target, error.detail]))
                raise

        if (seconds := self.seconds_left) is None:
            return await self._with_retries(request, attempt, retries)
        try:
            async with asyncio.timeout(seconds):
                return await self._with_retries(request, attempt, retries)
        except TimeoutError:
            raise DeadlineExceeded from None

    async def _with_retries(
        self, request: Request, attempt: Callable[[], Awaitable[T]], retries: int
    ) -> T:
        causes: list[str] = []
        while True:
            try:
                result = await attempt()
            except PageError as error:
                causes.append(error.label)
                error.detail = self.secrets.mask(error.detail, request.context)  # quotes the page
                if (
                    isinstance(error, NonRetryableError)
                    or error.cause == Cause.OVER_LIMIT
                    or len(causes) > retries
                ):
                    error.attempts = max(error.attempts, len(causes))
                    self._log(request, f"{error.in_full()}; giving up")
                    raise
                backoff = _backoff(len(causes))
                retry = f"retry {len(causes)} of {retries} in {backoff:.1f} s"
                self._log(request, f"{error.in_full()}; {retry}")
                await asyncio.sleep(backoff)
            else:
                self.recovered.update(causes)
                return result

    async def _follow(self, request: Request, is_page: bool) -> tuple[Response, RecordRef]:
        """Follow redirects. All requests are for pages, except that for robots.txt itself."""
        statuses: set[int] = set()
        has_form = bool(request.body)
        for _ in range(MAX_REDIRECTS + 1):
            host = self.host(request.url)
            if is_page:
                self._origins.add(host.origin)
                await self._obey_robots(host, request.url)
            response, ref = await self._send(host, request)
            url = redirects.location(response) or (is_page and refresh_target(response))
            if not url:
                if statuses:
                    has_moved = statuses <= redirects.PERMANENT
                    lost_form = has_form and not request.body
                    response = replace(response, has_moved=has_moved, lost_form=lost_form)
                return response, ref
            if is_page and not self._may_redirect(request.url, url):
                raise NonRetryableError(
                    "redirects to another site", cause=Cause.OFF_SITE, detail=without_query(url)
                )
            statuses.add(response.status)
            request = redirects.redirected(request, url, response.status)
        raise PageError(f"redirects more than {MAX_REDIRECTS} times", cause=Cause.REDIRECT_LOOP)

    def _may_redirect(self, url: str, target: str) -> bool:
        others = self.settings.other_hosts
        return (
            not self.settings.stays_on_site
            or is_on_site(target, url)
            or is_on_hosts(target, others)
            or (is_on_hosts(url, others) and self.secrets.is_own_site(target))
        )

    async def _send(self, host: Host, request: Request) -> tuple[Response, RecordRef]:
        others = self.settings.other_hosts
        if is_on_hosts(request.url, others) and not self.secrets.is_own_site(request.url):
            request = redirects.anonymous(request, request.url)
        headers = _with_defaults(request.headers)
        request = Request(request.url, request.method, headers, request.body, request.context)
        await host.throttle.acquire()
        try:
            response = self.secrets.redact(await self._transfer(host, request))
        except (TimeoutError, aiohttp.ClientError) as error:
            host.throttle.on_failure()
            nothing = Response(request.url, 0, (), b"", request.context)
            self._recorder.add_unanswered(self.secrets.for_archive(request, nothing)[0])
            raise self._as_page_error(error) from None
        if response.header("Set-Cookie"):
            self.cookie_set_at = time.time()
        await _yield_to_others()
        ref = self._recorder.add(*self.secrets.for_archive(request, response))
        self._log(request, f"HTTP {response.status}, {len(response.body):,} bytes")
        log.debug("archived as record %s", ref.id or "(none)")
        if response.status == 429 or response.status >= 500:
            host.throttle.on_failure()
        else:
            host.throttle.on_success()
        if response.status >= 300:
            self._pause_after(host, response)
        return response, ref

    def _pause_after(self, host: Host, response: Response) -> None:
        if (asked := retry_after(response)) > MAX_RETRY_AFTER:
            host.robots = NonRetryableError(
                f"must not be requested for {asked / 60:,.0f} minutes (Retry-After)"
            )
            raise host.robots
        if wait := asked or (self.settings.pause_after_503 if response.status == 503 else 0):
            is_news = wait - host.throttle.paused_for >= _LONG_PAUSE_SECONDS
            log.log(
                logging.WARNING if is_news else logging.INFO,
                "%s answers HTTP %d. Waiting %g s before it is asked again (%s).",
                origin(response.url),
                response.status,
                wait,
                "Retry-After" if asked else "pause_after_503",
            )
            host.throttle.pause(wait)

    async def _transfer(self, host: Host, request: Request) -> Response:
        sent = self.secrets.inject(request)
        async with self._session.request(
            sent.method,
            URL(sent.url, encoded=True),
            headers=sent.headers,
            data=sent.body or None,
            proxy=host.proxy,
            allow_redirects=False,
            # Loading the trust store takes time, which plain HTTP is spared.
            ssl=ssl_context(self.settings.tls) if sent.url.startswith("https:") else True,
        ) as received:
            body = bytearray()
            async for chunk in received.content.iter_any():
                body += chunk
                if max(len(body), received.content_length or 0) > MAX_BODY_BYTES:
                    raise PageError(
                        f"is larger than {MAX_BODY_BYTES >> 20} MB", cause=Cause.OVER_LIMIT
                    )
            headers = tuple(received.headers.items())
            return Response(request.url, received.status, headers, bytes(body), request.context)

    def _log(self, request: Request, event: str) -> None:
        if log.isEnabledFor(logging.INFO):
            # A POST has one URL for all pages. Its body is not logged, because it may hold secrets.
            shown = [name for name in _LOGGED_VALUES if request.body and name in request.context]
            values = "".join(f" {name}={request.context[name]}" for name in shown)
            line = f"{request.method} {request.url}{values}: {event}"
            log.info("%s", self.secrets.mask(line, request.context))

    def _require_success(self, response: Response) -> None:
        if 200 <= (status := response.status) < 300:
            return
        advice = _REFUSALS.get(status, "")
        if advice and self.secrets.has_key_for(response.url):
            advice = "check the source's key"
        raise PageError(
            f"answers HTTP {status}", cause=Cause.HTTP_STATUS, detail=advice, status=status
        )

    def _as_page_error(self, error: Exception) -> PageError:
        if isinstance(error, TimeoutError):
            return PageError(f"timed out after {self.settings.timeout:g} s", cause=Cause.TIMEOUT)
        if isinstance(error, aiohttp.ClientPayloadError):
            return PageError("is cut short", cause=Cause.TRUNCATED)
        if isinstance(error, aiohttp.ClientResponseError):  # its text would show the URL as sent
            return PageError(
                "has no valid HTTP response", cause=Cause.INVALID_HTTP, detail=error.message
            )
        if fault := handshake.lasting_fault(error.__cause__, self.settings.tls):
            return NonRetryableError("has no secure connection", cause=Cause.TLS, detail=fault)
        detail = self.secrets.hide(str(error))
        if isinstance(error, aiohttp.ClientConnectorError):
            if isinstance(error.ssl, ssl.SSLContext):
                detail = handshake.hang_up_advice(error.__cause__, self.settings.tls) or detail
            return PageError("cannot be reached", cause=Cause.NO_CONNECTION, detail=detail)
        return PageError("lost its connection", cause=Cause.CONNECTION_RESET, detail=detail)

    async def _obey_robots(self, host: Host, url: str) -> None:
        async with host.reading_robots:
            if host.robots is None:
                host.robots = await self._read_robots(host, f"{origin(url)}/robots.txt")
        if isinstance(host.robots, PageError):
            raise host.robots
        if not host.robots.allow(url):
            raise NonRetryableError(
                f"is forbidden by {origin(url)}/robots.txt",
                cause=Cause.ROBOTS,
                detail=self.settings.robots_advice,
            )

    async def _read_robots(self, host: Host, url: str) -> Robots | PageError:
        """RFC 9309: a missing robots.txt allows everything, and an unreachable one nothing."""

        async def attempt() -> bytes:
            response, _ = await self._follow(Request(url), is_page=False)
            if 400 <= response.status < 500 and response.status != 429:
                return b""
            self._require_success(response)
            return decompress(response.body, response.header("Content-Encoding"))

        try:
            content = await self._with_retries(Request(url), attempt, self.settings.retries)
        except PageError as error:
            if error.cause != Cause.REDIRECT_LOOP:
                problem = f"was not requested, because {url} {error.in_full()}"
                cause = Cause.TLS if error.cause == Cause.TLS else Cause.UNREADABLE
                return NonRetryableError(problem, cause=cause)
            content = b""
        rules = Robots(content)
        host.throttle.at_least(rules.delay)
        return rules


def _backoff(retry: int) -> float:
    return min(0.1 * 4.0 ** (retry - 1), 30) * random.uniform(1, 1.25)


async def _yield_to_others() -> None:
    """Doing one step for all pages in flight before the next step keeps its code in CPU cache."""
    await asyncio.sleep(0)


@lru_cache(maxsize=256)
def _with_defaults(headers: Headers) -> Headers:
    own = {name.lower() for name, _ in headers}
    return (
        *(default for default in _DEFAULT_HEADERS.items() if default[0].lower() not in own),
        *headers,
    )


class Job(NamedTuple, Generic[T]):
    request: Request
    read: Read[T]
    retries: int


def fetch_all(
    client: Client, jobs: Sequence[Job[T]], concurrency: int | None = None
) -> list[T | PageError]:
    """The jobs' results, in order. If the site stops answering, the later ones are left out."""
    if not jobs:
        return []
    results: dict[int, T | PageError] = {}
    waiting = iter(enumerate(jobs))
    consecutive_failures = 0

    # A worker stays with its page while it backs off, so a failing site gets fewer requests.
    async def work() -> None:
        nonlocal consecutive_failures
        while consecutive_failures < _MAX_CONSECUTIVE_FAILURES and (
            numbered := next(waiting, None)
        ):
            index, job = numbered
            try:
                results[index] = await client.fetch(*job)
                consecutive_failures = 0
            except PageError as error:
                results[index] = error
                consecutive_failures += 1

    async def run_workers() -> None:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(concurrency or client.settings.concurrency, len(jobs))):
                group.create_task(work())

    try:
        client.network.run(run_workers())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [results[index] for index in range(len(results))]
