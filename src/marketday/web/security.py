"""What stands between the network and every route."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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


class SecurityMiddleware:
    """Gives every response the strict headers that it does not set itself.

    With `only_host`, it refuses requests that name another machine: a web page can point its own
    domain at 127.0.0.1, and would then read the store through the user's browser.
    """

    def __init__(self, app: ASGIApp, only_host: str | None) -> None:
        self._app, self._only_host = app, only_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and not self._is_welcome(Headers(scope=scope).get("host", "")):
            advice = "Open it as 127.0.0.1 or localhost, or serve it to others with --host."
            app = PlainTextResponse(f"This dashboard does not answer to that name. {advice}\n", 400)
        if scope.get("method") == "HEAD":  # as monitors ask; the server leaves the body out
            scope = {**scope, "method": "GET"}
        await app(scope, receive, send_guarded)

    def _is_welcome(self, host: str) -> bool:
        if self._only_host is None:
            return True
        try:
            name = urlsplit(f"//{host}").hostname or ""
            is_own = name in ("localhost", self._only_host.lower())
            return is_own or ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False
