"""API keys and passwords. Those from environment variables exist only in the bytes that are sent.

Everywhere else a placeholder replaces them: in requests, responses, the archive and messages.
"""

import base64
import json
import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import parse_qsl, quote, quote_plus, urlsplit

from marketday.config import template
from marketday.errors import PageError, UsageError
from marketday.extract.compression import decompress
from marketday.messages import Request, Response
from marketday.sources import RequestTemplate, Step
from marketday.urls import may_share_secrets, normalise

_MIN_SECRET_LENGTH = 6
"""A shorter key cannot be distinguished from a page's own text."""
_SECRET_NAME = r"key(?!word)|token|secret|pass|pwd|auth|sign|session|sid\b|cookie|credential"
_SECRET_FIELD = re.compile(
    rf"""((?:{_SECRET_NAME})[\w.-]{{0,40}}(?:=|": ?"?))[^&;?\s"]{{5,}}[^&;?\s":]""", re.IGNORECASE
)
"""A parameter in a URL, a form or JSON, whose name and length suggest a secret."""


class Secrets:
    def __init__(
        self,
        main: RequestTemplate,
        names: set[str],
        steps: Sequence[Step] = (),
        given: Mapping[str, str] | None = None,
    ) -> None:
        """The `given` values win over the environment's."""
        known = ChainMap(dict(given or {}), os.environ)
        self._sites = {normalise(c.url, c.url) or "" for c in (main, *steps)}
        self._values = {
            template.secret_placeholder(name): _variable(name, known) for name in sorted(names)
        }
        self._literals = _literal_secrets([main, *steps])
        self._taken = [name for step in steps for name in step.take]
        self._login = None
        if main.user is not None:
            login = self._fill(template.fill(f"{main.user}:{main.password}", {}))
            self._login = base64.b64encode(login.encode()).decode()

    def is_own_site(self, url: str) -> bool:
        return any(may_share_secrets(site, url) for site in self._sites)

    def has_key_for(self, url: str) -> bool:
        return bool(self._values or self._login or self._literals) and self.is_own_site(url)

    def inject(self, request: Request) -> Request:
        """The request as it is sent. Keys go only to the source's own site."""
        if not (self._values or self._login) or not self.is_own_site(request.url):
            return request
        headers = tuple((name, self._fill(value)) for name, value in request.headers)
        if self._login:
            headers += (("Authorization", f"Basic {self._login}"),)
        in_body = _in_json if ("Content-Type", "application/json") in headers else quote_plus
        body = self._fill(request.body.decode(), in_body).encode()
        return replace(request, url=self._fill(request.url, _in_url), headers=headers, body=body)

    def redact(self, response: Response) -> Response:
        """The response without the keys that it echoes, and without its cookies."""
        if not (self._values or self._login or response.header("Set-Cookie")):
            return response
        headers = tuple(
            (name, "(not kept)" if name.lower() == "set-cookie" else self.hide(value))
            for name, value in response.headers
        )
        if self._values:
            try:
                content = decompress(response.body, response.header("Content-Encoding"))
            except PageError:
                return replace(
                    response, headers=headers, body=b""
                )  # it cannot be searched for keys
            hidden = self.hide(content.decode("utf-8", "surrogateescape"))
            if (body := hidden.encode("utf-8", "surrogateescape")) != content:
                stale = ("content-encoding", "content-length")
                headers = tuple(header for header in headers if header[0].lower() not in stale)
                return replace(response, headers=headers, body=body)
        return replace(response, headers=headers)

    def hide(self, text: str) -> str:
        for placeholder, value in self._values.items():
            if len(value) >= _MIN_SECRET_LENGTH:
                for form in _spellings(value):
                    text = text.replace(form, placeholder)
        return text.replace(self._login, "(not kept)") if self._login else text

    def mask(self, text: str, context: Mapping[str, str] | None = None) -> str:
        """For logs and messages. Also hides session ids, and keys that a definition spells out.

        `context` is a request's values. Those that a step took from a page are usually tokens.
        """
        taken = [(context or {}).get(name, "") for name in self._taken]
        for secret in (*self._literals, *taken):
            for spelling in _spellings(secret) if len(secret) >= _MIN_SECRET_LENGTH else ():
                text = text.replace(spelling, "***")
        return mask_fields(self.hide(text))

    def _fill(self, text: str, escape: Callable[[str], str] = str) -> str:
        for placeholder, value in self._values.items():
            text = text.replace(placeholder, escape(value))
        return text


def mask_fields(text: str) -> str:
    """Hides the parameters whose names suggest a secret."""
    return _SECRET_FIELD.sub(r"\1***", text)


def _literal_secrets(requests: Iterable[RequestTemplate]) -> set[str]:
    values: set[str] = set()
    for request in requests:
        body = request.form or request.json_body or {}
        fields = {**dict(parse_qsl(urlsplit(request.url).query)), **request.query, **body}
        for name, value in {**fields, **request.headers, "password": request.password}.items():
            if re.search(_SECRET_NAME, name, re.IGNORECASE):
                values.update(str(value).split())  # "Bearer abc" may be echoed as "abc"
    return values


def _spellings(value: str) -> tuple[str, ...]:
    return value, _in_url(value), quote_plus(value), _in_json(value)


def _variable(name: str, known: Mapping[str, str]) -> str:
    value = known.get(name, "").strip()
    if not value or not value.isprintable():
        raise UsageError(f"Set the environment variable {name} to the key that this source needs.")
    return value


def _in_url(value: str) -> str:
    return quote(value, safe="")


def _in_json(value: str) -> str:
    return json.dumps(value)[1:-1]
