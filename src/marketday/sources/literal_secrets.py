"""Takes the keys and passwords that a definition spells out from its requests.

A placeholder replaces each of them, so that from there on it is treated like a `${VARIABLE}`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from urllib.parse import quote_plus, unquote_plus

from pydantic import JsonValue

from marketday.config import template
from marketday.sources.request import RequestTemplate
from marketday.sources.secret_fields import is_secret, looks_generated, names_secret

R = TypeVar("R", bound=RequestTemplate)

_PARAMETER = re.compile(r"(?<=[?&;])(?P<name>[^=&#;?/]+)=(?P<value>[^&#]+)")
_JSON_MEMBER = re.compile(r'"(?P<name>[\w.-]+)"\s*:\s*"(?P<value>[^"\\]+)')
_COOKIE = re.compile(r"(?P<name>[^=;\s]+)=(?P<value>[^;\s]+)")
_SESSION_COOKIE = re.compile(r"sess|sid$|token|auth|login|jwt|ticket", re.I)
_SCHEME = re.compile(r"[A-Za-z-]+ +(?=\S)|")
PLACEHOLDER = re.compile(r"SECRET\.(?:literal-)?([\w-]+)\.HIDDEN")


@dataclass(frozen=True, slots=True)
class Secret:
    value: str = field(repr=False)
    escaped: str = field(repr=False)
    """As it is sent in a URL or a form."""
    is_number: bool = False
    """JSON has it without quotes."""


class LiteralSecrets:
    def __init__(self) -> None:
        self.found: dict[str, Secret] = {}
        """By placeholder. It is made from the field's name, so it tells nothing of the value."""

    def take_from(self, request: R) -> R:
        """The request with placeholders. What is sent for it stays the same, byte for byte."""
        take = partial(self._in_field, request.encoding)
        changes = {
            "url": self.take_from_url(request.url),
            "query": {name: take(name, text) for name, text in request.query.items()},
            "form": request.form and {k: take(k, text) for k, text in request.form.items()},
            "json_body": self._in_json("", request.json_body),
            "headers": {k: self._in_header(k, text) for k, text in request.headers.items()},
            "user": request.user and self._take("user", request.user),
            "password": self._take("password", request.password),
        }
        # An unchanged key must stay unset, or it would appear in the archived definition.
        return request.model_copy(
            update={key: new for key, new in changes.items() if new != getattr(request, key)}
        )

    def take_from_url(self, url: str) -> str:
        def taken(match: re.Match[str]) -> str:
            name, value = unquote_plus(match["name"]), unquote_plus(match["value"])
            if not is_secret(name, value) or not _is_literal(match["value"]):
                return match[0]
            escaped = quote_plus(match["value"], safe="%/:?=@[]!$'()*+,;")
            return f"{match['name']}={self._take(name, value, escaped)}"

        return _PARAMETER.sub(taken, url)

    def _in_field(self, encoding: str, name: str, text: str) -> str:
        """A form's field may hold JSON, which has fields of its own."""
        if is_secret(name, text) and (names_secret(name) or not _JSON_MEMBER.search(text)):
            return self._take(name, text, quote_plus(text, "", encoding, "xmlcharrefreplace"))

        def taken(member: re.Match[str]) -> str:
            before = member[0].removesuffix(member["value"])
            return before + self._in_field(encoding, member["name"], member["value"])

        return _JSON_MEMBER.sub(taken, text)

    def _in_json(self, name: str, value: JsonValue) -> JsonValue:
        if isinstance(value, Mapping):
            return {key: self._in_json(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._in_json(name, item) for item in value]
        if type(value) is int and is_secret(name, str(value)):
            return self._take(name, str(value), is_number=True)
        return self._in_field("utf-8", name, value) if isinstance(value, str) else value

    def _in_header(self, name: str, text: str) -> str:
        if name.lower() == "cookie":
            return _COOKIE.sub(self._in_cookie, text)
        value = " ".join(text.split())
        if name.lower().endswith("authorization"):  # "Bearer abc" may be echoed as "abc"
            scheme = value[: match.end() if (match := _SCHEME.match(value)) else 0]
            return scheme + self._take(name, value.removeprefix(scheme))
        if is_secret(name, value) or is_secret(name.rpartition("-")[2], value):
            return self._take(name, value)
        return self.take_from_url(text)  # as in a Referer

    def _in_cookie(self, cookie: re.Match[str]) -> str:
        name, value = cookie["name"], cookie["value"]
        if _SESSION_COOKIE.search(name) or names_secret(name) or looks_generated(value):
            return f"{name}={self._take(name, value)}"
        return cookie[0]

    def _take(self, name: str, value: str, escaped: str = "", *, is_number: bool = False) -> str:
        if not _is_literal(value):
            return value
        secret = Secret(value, escaped or quote_plus(value), is_number)
        label = "literal-" + re.sub(r"\W", "_", name, flags=re.ASCII)
        while self.found.setdefault(template.secret_placeholder(label), secret) != secret:
            label += "_"
        return template.secret_placeholder(label)


def _is_literal(text: str) -> bool:
    is_template = template.placeholders(text) or template.variables(text)
    return bool(text) and not is_template and not PLACEHOLDER.search(text)
