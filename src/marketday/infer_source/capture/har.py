"""Reads a HAR file: the requests and replies that a browser's developer tools saved."""

import base64
from typing import Annotated
from urllib.parse import quote, unquote_to_bytes

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from marketday.errors import UsageError
from marketday.infer_source.capture.exchange import (
    Capture,
    Exchange,
    decoded_response,
    http_request,
)
from marketday.messages import FORM_TYPE, Headers, Response

_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


class _Pair(BaseModel):
    name: _Text = ""
    value: _Text = ""


class _Body(BaseModel):
    """A request's `postData`, or a response's `content`."""

    mime_type: _Text = Field(default="", alias="mimeType")
    text: _Text = ""
    encoding: _Text = ""
    params: list[_Pair] | None = None


class _Request(BaseModel):
    method: str
    url: str
    headers: list[_Pair] = []
    cookies: list[_Pair] = []
    body: _Body | None = Field(default=None, alias="postData")


class _Response(BaseModel):
    status: int | None = None
    headers: list[_Pair] = []
    content: _Body | None = None


class _Entry(BaseModel):
    request: _Request
    response: _Response | None = None


def read_har(entries: list[object]) -> Capture:
    exchanges = []
    for number, entry in enumerate(entries, 1):
        try:
            exchanges.append(_exchange(_Entry.model_validate(entry)))
        except ValidationError as error:  # its own text would quote the entry's secrets
            key = ".".join(map(str, error.errors()[0]["loc"])) or "request"
            raise UsageError(f"Entry {number} has no valid {key}. Export the HAR again.") from None
    if not any(exchanges):
        raise UsageError(
            "It has no requests. Open the Network tab first, then reload the page, and export."
        )
    return Capture([*filter(None, exchanges)])


def _exchange(entry: _Entry) -> Exchange | None:
    sent, body = entry.request, entry.request.body or _Body()
    headers = [*_headers(sent.headers)]
    if sent.cookies and not any(name.lower() == "cookie" for name, _ in headers):
        headers += [("Cookie", f"{cookie.name}={cookie.value}") for cookie in sent.cookies]
    content = body.text.encode(errors="replace")
    if body.params and not content:
        content = "&".join(f"{_escaped(p.name)}={_escaped(p.value)}" for p in body.params).encode()
        headers.insert(0, ("Content-Type", FORM_TYPE))
    elif body.mime_type:
        headers.append(("Content-Type", body.mime_type))
    request = http_request(sent.url, sent.method, headers, content)
    if not request:
        return None
    return Exchange(request, _response(request.url, entry.response or _Response()))


def _escaped(text: str) -> str:
    """Chrome saves `params` as they were sent, and Firefox unescapes them."""
    is_as_sent = text.isascii() and not set(text) & set(" &=")
    raw = unquote_to_bytes(text.replace("+", " ")) if is_as_sent else text.encode(errors="replace")
    return quote(raw, safe="")


def _response(url: str, saved: _Response) -> Response | None:
    """None if the body is missing, as when it was large or came from the browser's cache."""
    content, status = saved.content or _Body(), saved.status or 0
    if not content.text and status in (0, 200, 304):
        return None
    try:
        is_base64 = content.encoding == "base64"
        body = base64.b64decode(content.text) if is_base64 else content.text.encode()
    except ValueError:
        return None
    headers = _headers(saved.headers)
    kind = next((v for k, v in headers if k.lower() == "content-type"), content.mime_type)
    if not is_base64:  # the browser has decoded the text
        kind = f"{kind.partition(';')[0]}; charset=utf-8"
    headers = (("Content-Type", kind), *(h for h in headers if h[0].lower() != "content-type"))
    return decoded_response(url, 200 if status == 304 else status, headers, body)


def _headers(pairs: list[_Pair]) -> Headers:
    """Without the pseudo-headers of HTTP/2, such as ":authority"."""
    return tuple((pair.name, pair.value) for pair in pairs if not pair.name.startswith(":"))
