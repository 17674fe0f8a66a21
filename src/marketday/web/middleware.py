"""ASGI middleware that applies to every request."""

import ipaddress
import logging
import time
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
    "Cache-Control": "no-cache",
}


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

    With `only_host`, it also rejects requests for any other host name. This prevents DNS rebinding,
    in which a site points its domain at 127.0.0.1 to read the store through the user's browser.
    """

    def __init__(self, app: ASGIApp, only_host: str | None) -> None:
        self._app, self._only_host = app, only_host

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
            advice = "Use 127.0.0.1 or localhost, or start the server with --host to allow others."
            app = PlainTextResponse(f"This host name is not allowed. {advice}\n", 400)
        if scope.get("method") == "HEAD":  # used by monitors; uvicorn drops the body
            scope = {**scope, "method": "GET"}
        await app(scope, receive, send_with_headers)

    def _is_allowed_host(self, host: str) -> bool:
        if self._only_host is None:
            return True
        try:
            name = urlsplit(f"//{host}").hostname or ""
            is_own = name in ("localhost", self._only_host.lower())
            return is_own or ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False
