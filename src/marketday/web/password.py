"""HTTP Basic authentication with one shared password, and the throttling of guesses."""

import asyncio
import logging
import os
import re
import secrets
import time
import unicodedata
from base64 import b64decode
from collections import deque
from collections.abc import Callable, Hashable
from hashlib import sha256

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from marketday.errors import UsageError

log = logging.getLogger(__name__)

PASSWORD_VARIABLE = "MARKETDAY_PASSWORD"

DELAY_SECONDS = 1.0
MAX_WAIT_SECONDS = 5.0
MAX_DELAYED_CLIENTS = 20
MAX_KNOWN_CLIENTS = 1000

_COOKIE = "marketday_signed_in"
_REFUSALS = {
    401: (
        "Enter the dashboard's password, with any user name. 请输入看板的密码，用户名可任意填写。",
        {"WWW-Authenticate": 'Basic realm="marketday", charset="UTF-8"'},
    ),
    429: (
        "Too many wrong passwords were tried. Try again later. 密码错误次数过多，请稍后再试。",
        {"Retry-After": "5"},
    ),
}


def read_password() -> str | None:
    """None only if the variable is not set: an empty one is usually a secret that did not load."""
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is not None and not password.strip():
        raise UsageError(
            f"{PASSWORD_VARIABLE} is set, but empty. Give it a password, or unset it to serve "
            "the dashboard without one."
        )
    if password and re.search(r"[\x00-\x1f\x7f]", password):
        raise UsageError(
            f"{PASSWORD_VARIABLE} has a line break or another control character, which nobody "
            "can type into a browser. Remove it."
        )
    return password


class Throttle:
    """After a client fails, its next attempt waits, however many it makes in parallel.

    If too many clients are delayed, all others count as one. That bounds the memory, and the rate
    of someone who has many addresses.
    """

    def __init__(self) -> None:
        self._delayed_until: dict[Hashable, float] = {}

    async def attempt(self, client: Hashable, check: Callable[[], bool]) -> bool | None:
        """Wait for the client's turn and return `check()`. None if its turn did not come.

        The wait comes before the check, so its length says nothing about the result.
        """
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        while True:
            now = time.monotonic()
            delayed = self._delayed_until = {
                key: end for key, end in self._delayed_until.items() if end > now
            }
            key = client if client in delayed or len(delayed) < MAX_DELAYED_CLIENTS else None
            if key not in delayed:
                break
            if delayed[key] > deadline:
                return None
            await asyncio.sleep(delayed[key] - now)
        # No `await` from here on, so no other attempt can start before a failure is recorded.
        if not (is_right := check()):
            delayed[key] = time.monotonic() + DELAY_SECONDS
        return is_right


class PasswordMiddleware:
    """Requires the password in every request, with any user name.

    Colleagues may share an address with someone who guesses. So a client that has signed in is
    throttled separately. It is recognised by a cookie or, if it keeps none, by its address and
    user name. Neither replaces the password.
    """

    def __init__(self, app: ASGIApp, password: str, cookie_path: str) -> None:
        self._app, self._cookie_path = app, cookie_path
        self._digest = _digest(password.encode(errors="surrogateescape"))
        self._token = secrets.token_urlsafe()
        self._known = deque[int](maxlen=MAX_KNOWN_CLIENTS)
        self._by_cookie, self._by_name, self._by_address = Throttle(), Throttle(), Throttle()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        if status := await self._refusal_status(request):
            await _refusal(request, status)(scope, receive, send)
            return

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and not self._has_cookie(request):
                cookie = f"{_COOKIE}={self._token}; Path={self._cookie_path}; HttpOnly"
                secure = "; Secure" if scope["scheme"] == "https" else ""
                MutableHeaders(scope=message).append(
                    "Set-Cookie", f"{cookie}; SameSite=Lax{secure}"
                )
            await send(message)

        await self._app(scope, receive, send_with_cookie)

    async def _refusal_status(self, request: Request) -> int | None:
        if not (login := _login(request.headers.get("authorization", ""))):
            return 401
        user, password = login
        address = request.client.host if request.client else ""
        name = hash((address, user))  # a user name can be as long as a header

        def check() -> bool:
            return secrets.compare_digest(_digest(password), self._digest)

        if self._has_cookie(request):
            is_right = await self._by_cookie.attempt(address, check)
        elif name in self._known:
            is_right = await self._by_name.attempt(name, check)
        else:
            is_right = await self._by_address.attempt(address, check)
        if is_right is None:
            return 429
        if not is_right:
            log.warning("Refused a wrong password from %s.", address)
            return 401
        if name not in self._known:
            self._known.append(name)
        return None

    def _has_cookie(self, request: Request) -> bool:
        given = request.cookies.get(_COOKIE, "")
        return secrets.compare_digest(given.encode(), self._token.encode())


def _login(authorization: str) -> tuple[bytes, bytes] | None:
    """The user name and the password. FastAPI's own parser refuses any that is not ASCII."""
    scheme, _, encoded = authorization.partition(" ")
    try:
        user, colon, password = b64decode(encoded.strip(), validate=True).partition(b":")
    except ValueError:
        return None
    return (user, password) if colon and scheme.lower() == "basic" else None


def _digest(password: bytes) -> bytes:
    """Digests have one length, so comparing them does not reveal the password's."""
    try:
        text = password.decode()
    except UnicodeDecodeError:
        text = password.decode("latin-1")  # as Python's `requests` sends it
    return sha256(unicodedata.normalize("NFC", text).encode()).digest()


def _refusal(request: Request, status: int) -> Response:
    message, headers = _REFUSALS[status]
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": message}, status, headers)
    return PlainTextResponse(f"{message}\n", status, headers)
