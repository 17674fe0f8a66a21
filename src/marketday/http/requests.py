"""A definition's request, with its placeholders filled in."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urlencode, urljoin, urlsplit

from pydantic import JsonValue

from marketday.config import template
from marketday.config.template import Value
from marketday.messages import Request
from marketday.sources import RequestTemplate

FORM = "application/x-www-form-urlencoded"
_URL_SYNTAX = "%/:?&=@[]!$'()*+,;"
_USUAL_PORTS = {"http": 80, "https": 443}
# Most addresses need no work: they have no escape to make, no usual port and no dot segment.
_NORMAL = re.compile(
    r"https?://[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*(?::(?!80/|443/)(?:[1-9]\d{0,3}|[1-5]\d{4}))?"
    r"(?:/[\w%,=~-][\w%,.=~-]*)+(?:\?[\w%&+,./:=~-]+)?",
    re.ASCII,
)


def build(call: RequestTemplate, values: Mapping[str, Value]) -> Request:
    escape = partial(quote, safe="", encoding=call.encoding, errors="xmlcharrefreplace")
    url = template.fill(call.url, values, escape).partition("#")[0]
    if query := _encoded(call.query, values, call.encoding):
        url += ("&" if "?" in url else "?") + query
    headers = {name: " ".join(template.fill(v, values).split()) for name, v in call.headers.items()}
    body = b""
    if call.form is not None:
        headers["Content-Type"] = FORM
        body = _encoded(call.form, values, call.encoding).encode()
    elif call.json_body is not None:
        headers["Content-Type"] = "application/json"
        body = json.dumps(_filled(call.json_body, values), ensure_ascii=False).encode()
    method = "GET" if call.form is None and call.json_body is None else "POST"
    context = {name: str(value) for name, value in values.items() if value is not None}
    url = normalise(url, url, call.encoding) or url
    return Request(url, method, tuple(headers.items()), body, context)


def leading_to(target: Request, origin: Request) -> Request:
    """A request that a page gave, with the headers and the context of the source's own."""
    headers = tuple(header for header in origin.headers if header[0] != "Content-Type")
    return replace(target, headers=headers + target.headers, context=origin.context)


def normalise(link: str, base: str, encoding: str = "utf-8") -> str | None:
    """A link as one absolute URL, however it was spelt; None if it leads to no web page."""
    return (
        link if encoding == "utf-8" and _NORMAL.fullmatch(link) else _rebuilt(link, base, encoding)
    )


def _rebuilt(link: str, base: str, encoding: str) -> str | None:
    try:
        url = urlsplit(urljoin(base, link.strip()))
        if url.scheme not in _USUAL_PORTS or not url.hostname:
            return None
        host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname.encode("idna").decode()
        port = "" if url.port in (None, _USUAL_PORTS[url.scheme]) else f":{url.port}"
    except ValueError:
        return None
    path = quote(url.path or "/", _URL_SYNTAX, errors="surrogateescape")
    query = quote(url.query, _URL_SYNTAX, encoding, errors="xmlcharrefreplace")
    return f"{url.scheme}://{host}{port}{path}" + (f"?{query}" if query else "")


def _encoded(parameters: Mapping[str, str], values: Mapping[str, Value], encoding: str) -> str:
    if not parameters:
        return ""
    given = {k: template.fill(v, values) for k, v in parameters.items() if not _is_open(v, values)}
    return urlencode(given, encoding=encoding, errors="xmlcharrefreplace")


def _filled(value: JsonValue, values: Mapping[str, Value]) -> JsonValue:
    if isinstance(value, dict):
        return {k: _filled(v, values) for k, v in value.items() if not _is_open(v, values)}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    if not isinstance(value, str):
        return value
    number = values.get(value[1:-1]) if template.placeholders(value) else None
    return number if isinstance(number, int) else template.fill(value, values)


def _is_open(parameter: object, values: Mapping[str, Value]) -> bool:
    """A parameter whose placeholder has no value, such as the first page's cursor, is left out."""
    names = template.placeholders(parameter) if isinstance(parameter, str) else set()
    return any(values.get(name) is None for name in names)
