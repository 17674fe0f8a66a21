"""Writes a captured request's URL and body as a `[request]`, with their literal values."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes
from typing import Any
from urllib.parse import parse_qsl, unquote_to_bytes, urlsplit

from marketday.config import template
from marketday.errors import MarketdayError
from marketday.extract import encoding
from marketday.infer_source.capture import words
from marketday.infer_source.capture.exchange import Exchange
from marketday.infer_source.capture.shell_words import LOST
from marketday.infer_source.request_fields import fields_of, with_values
from marketday.limits import MAX_DATA_DEPTH
from marketday.messages import FORM_TYPE
from marketday.sources import RequestTemplate

_UNNAMED_CACHE_BUSTER = re.compile(rf"[?&](?:{words.TIME_OR_RANDOM.pattern})$")
_MULTIPART_NOTE = (
    "The browser sent a multipart form, and the source sends its fields as a plain form. "
    "Check that the rows are those that the page shows."
)


def literal_template(exchange: Exchange) -> RequestTemplate:
    """Without headers. Raises MarketdayError if a definition cannot describe the request."""
    request = exchange.request
    if request.method not in ("GET", "POST"):
        raise MarketdayError("A source sends only GET and POST requests.")
    if LOST.encode() in request.body + unquote_to_bytes(request.url):
        raise MarketdayError(
            'Its letters beyond ASCII were lost, as in Chrome\'s "Copy as cURL (cmd)". Choose '
            '"Copy as cURL (bash)", on Windows too, and save the file as UTF-8.'
        )
    url = _UNNAMED_CACHE_BUSTER.sub("", request.url)
    keys: dict[str, Any] = {"url": url, "encoding": _encoding(exchange)}
    if request.method == "POST":
        keys |= _body(exchange, keys["encoding"])
    return _without_placeholders(RequestTemplate.model_validate(keys))


def body_warnings(exchange: Exchange) -> list[str]:
    return [_MULTIPART_NOTE] * exchange.header("content-type").startswith("multipart/")


def _encoding(exchange: Exchange) -> str:
    """The encoding of the escapes in the query and the form."""
    request, response = exchange.request, exchange.response
    escaped = request.body if FORM_TYPE in exchange.header("content-type") else b""
    sent = unquote_to_bytes(urlsplit(request.url).query.encode() + b" " + escaped)
    if _is_valid(sent, "utf-8"):
        return "utf-8"
    stated = encoding.declared(response.body, response.header("Content-Type")) if response else None
    guesses = filter(None, (stated, encoding.detect(sent, request.url)))
    # A wrong guess does no harm if it gives the same bytes again, as Latin-1 always does.
    return next((codec for codec in guesses if _is_valid(sent, codec)), "latin-1")


def _is_valid(content: bytes, codec: str) -> bool:
    return content.decode(codec, "replace").encode(codec, "replace") == content


def _body(exchange: Exchange, codec: str) -> dict[str, object]:
    body, kind = exchange.request.body, exchange.header("content-type")
    text = body.decode(codec, "replace").strip()
    if text.startswith("{") or (not text and "json" in kind):  # scripts often mislabel JSON
        return {"json": _json_object(text or "{}")}
    if kind.startswith("multipart/form-data"):
        pairs = [*_multipart_fields(body, kind, codec)]
    elif not text or (re.match(r"[^<\[{\s]+=", text) and "json" not in kind):
        pairs = parse_qsl(text, keep_blank_values=True, encoding=codec)
    else:
        raise MarketdayError("A source can send a form or a JSON object, and its body is neither.")
    if repeated := [name for name, count in Counter(n for n, _ in pairs).items() if count > 1]:
        raise MarketdayError(
            f'Its form has "{repeated[0]}" several times, which a source cannot send. '
            "Choose one value or none on the page, and capture the request again."
        )
    return {"form": dict(pairs)}


def _json_object(text: str) -> object:
    try:
        content = json.loads(text)
        json.dumps(content, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise MarketdayError("Its body is not valid JSON.") from None
    return _without_nulls(content, MAX_DATA_DEPTH)


def _without_nulls(value: object, levels: int) -> object:
    """TOML has no null. Servers read a missing key as null, and the replay shows if one doesn't."""
    if not levels:
        raise MarketdayError(f"Its body has more than {MAX_DATA_DEPTH} levels of JSON.")
    if isinstance(value, dict):
        return {k: _without_nulls(v, levels - 1) for k, v in value.items() if v is not None}
    if isinstance(value, list):
        return [_without_nulls("" if item is None else item, levels - 1) for item in value]
    return value


def _multipart_fields(body: bytes, kind: str, codec: str) -> Iterator[tuple[str, str]]:
    message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body)
    for part in message.walk():
        name = part.get_param("name", header="content-disposition")
        if isinstance(name, str) and isinstance(value := part.get_payload(decode=True), bytes):
            yield name, value.decode(codec, "replace")


def _without_placeholders(request: RequestTemplate) -> RequestTemplate:
    """A captured "${NAME}" must never send an environment variable to the site."""
    # In GraphQL, "{name}" selects a field. With a space it is not read as a placeholder.
    queries = (f for f in fields_of(request) if f.name == "query" and f.path[0] != "url")
    request = with_values(request, {f: re.sub(r"\{(?=\w+\})", "{ ", f.text) for f in queries})
    if request.placeholders or template.variables(request.model_dump()):
        raise MarketdayError("Its body has a word in braces, which a source cannot send as it is.")
    return request
