"""A plain webhook, which gets each notice as JSON. The chat services build on it."""

import json
import re
import urllib.request
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from html import escape
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, ClassVar
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from marketday.config.notify import ChannelSpec
from marketday.config.validators import check_address
from marketday.errors import UsageError
from marketday.notify.channels.base import TIMEOUT_SECONDS, Channel, NotDelivered, unreachable
from marketday.notify.notice import Notice

_MAX_REPLY_BYTES = 2**20
_MIN_KEY_LENGTH = 6
"""A shorter part of a URL may as well be a word or a number of the reply."""
_HEADERS = {"Content-Type": "application/json; charset=utf-8", "User-Agent": "marketday"}


class Webhook(Channel):
    path: ClassVar[str] = ""
    """A pattern for the part of the service's URLs that is no secret."""

    def __init__(self, spec: ChannelSpec, language: str) -> None:
        super().__init__(language)
        self._url, self._secret = self._fill(spec.url), self._fill(spec.secret)
        self._keyword = spec.keyword
        try:
            check_address(self._url if re.fullmatch(r"[!-~]*", self._url) else "")
        except ValueError:
            raise UsageError(
                "needs a URL that starts with http:// or https://, without spaces or a login"
            ) from None
        self._secrets.update(self._possible_keys())

    def send(self, notices: Sequence[Notice], recipients: Sequence[str]) -> Mapping[str, str]:
        url, payload = self._request(notices)
        body = json.dumps(payload, default=str, ensure_ascii=False).encode(errors="replace")
        request = urllib.request.Request(url, body, _HEADERS)
        try:
            try:
                reply = urllib.request.build_opener(_NoRedirects).open(
                    request, None, TIMEOUT_SECONDS
                )
            except HTTPError as error:
                reply = error
            with reply:
                content = reply.read(_MAX_REPLY_BYTES)
        except (OSError, HTTPException, ValueError) as error:
            raise unreachable(error.reason if isinstance(error, URLError) else error) from None
        text = content.decode(json.detect_encoding(content), "replace").strip()
        if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise self._http_error(reply.status, reply.headers.get("Retry-After", ""), text)
        if len(content) == _MAX_REPLY_BYTES and text.startswith("{"):
            raise NotDelivered("does not confirm the message (the reply is too long to check)")
        self._check_reply(text)
        return {}

    def _possible_keys(self) -> set[str]:
        """The parts of the URL that may be secret. A reply may repeat any of them alone."""
        url = urlsplit(self._url)
        parameters = url.query.split("&")
        segments = re.sub(self.path, "/", url.path) if self.path else url.path
        parts = [*segments.split("/"), *(each.partition("=")[2] for each in parameters)]
        words = re.findall(r"[\w.~-]+", unquote(" ".join(parts)))
        keys = {*parameters, *parts, *map(unquote, parts), *words}
        return {key for key in keys if len(key) >= _MIN_KEY_LENGTH}

    def _fits(self, notices: Sequence[Notice]) -> bool:
        return len(notices) == 1

    def _request(self, notices: Sequence[Notice]) -> tuple[str, dict[str, object]]:
        # Many chat services display the key "text".
        text = escape(without_markup(f"marketday: {self._body(notices)}"), quote=False)
        return self._url, {**notices[0].fields, "at": datetime.now(UTC).isoformat(), "text": text}

    def _check_reply(self, text: str) -> None:
        """Any reply is a success, unless it is one of the usual ways to refuse with status 200."""
        reply = json_object(text)
        says_no = any(reply.get(key) is False for key in ("ok", "success"))
        is_feishu_error = re.fullmatch(r"9499|11232|190\d\d", str(reply.get("code")))
        if says_no or is_feishu_error or str(reply.get("errcode") or 0) != "0":
            raise NotDelivered(f"refuses the message{self._reason(text)}")

    def _http_error(self, status: int, wait: str, text: str) -> NotDelivered:
        reason = f"answers HTTP {status}{self._reason(text)}"
        if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return NotDelivered(reason, float(wait) if wait.isdecimal() else 0)
        return NotDelivered(reason)

    def _reason(self, text: str) -> str:
        """The code and the words of a reply, in brackets. A web page is not quoted."""
        if reply := json_object(text):
            keys = ("errcode", "code", "errmsg", "msg", "message", "error")
            text = " ".join(str(reply[key]) for key in keys if key in reply)
        if text.startswith("<"):
            return " (the reply is a web page)"
        return f" ({self._quoted(text)})" if text else ""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST loses its body, but would still look delivered."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def json_object(text: str) -> dict[str, Any]:
    """Empty if the text is anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def without_markup(text: str) -> str:
    """So that a site's text cannot mention anybody, or hide a link as [words](address)."""
    return text.replace("@", "＠").replace("](", "] (")
