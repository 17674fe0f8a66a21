"""ASGI middleware that applies to every request."""

import ipaddress
import logging
import time
from collections.abc import Collection
from fnmatch import fnmatchcase
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from marketday.option_names import spelled
from marketday.web.spelling import as_query_parameter

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}
_HOST_REFUSAL = (
    "This host name is not allowed. To allow it, add it to `allowed_hosts` in marketday.toml "
    "or to MARKETDAY_ALLOWED_HOSTS, and restart the server. To listen on another address, use "
    "--host.\n"
)


class OptionSpellingMiddleware:
    """Makes messages name query parameters, although the server runs inside the command line."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with spelled(as_query_parameter):
            await self._app(scope, receive, send)


class AccessLogMiddleware:
    """Logs each request at INFO. The query string is left out, since it may be private."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def log_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                path, seconds = quote(scope["path"]), time.monotonic() - started
                log.info("%s %s: %d in %.3f s", scope["method"], path, message["status"], seconds)
            await send(message)

        await self._app(scope, receive, log_and_send)


class SecurityMiddleware:
    """Adds security headers to every response, unless the route has set them.

    It also rejects a request unless its host is a loopback one or matches a pattern in `hosts`.
    This prevents DNS rebinding, in which a site points its domain at the server's address to read
    the store through the user's browser.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts = app, ("localhost", *hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and not self._is_allowed_host(
            Headers(scope=scope).get("host", "")
        ):
            app = PlainTextResponse(_HOST_REFUSAL, 400)
        if scope.get("method") == "HEAD":  # used by monitors; uvicorn drops the body
            scope = {**scope, "method": "GET"}
        await app(scope, receive, send_with_headers)

    def _is_allowed_host(self, host: str) -> bool:
        if "*" in self._hosts:
            return True
        try:
            name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
            is_listed = any(fnmatchcase(name, pattern) for pattern in self._hosts)
            return is_listed or ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False
