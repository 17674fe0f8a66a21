"""Connections that accept a repeated, equal Content-Length, as RFC 9110 allows and browsers do.

aiohttp's parser refuses it and has no option for it, so the header is mended before it is parsed.
"""

import re
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

_MAX_HEAD_BYTES = 2**16
_STATUS_LINE = b"HTTP/"
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"\ncontent-length:([^\n]*)", re.IGNORECASE)


class Connector(aiohttp.TCPConnector):
    def __init__(self) -> None:
        # Servers commonly drop a connection after five idle seconds.
        super().__init__(limit=0, keepalive_timeout=4)
        handler: type[ResponseHandler] = _Handler
        self._factory = partial(handler, loop=self._loop)


class _Handler(ResponseHandler):
    _head: bytes | None = None
    """The start of a response whose headers have not all arrived. None during the body."""

    def set_response_params(self, **params: Any) -> None:
        self._head = b""
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            data, self._head = self._head + data, None
            if end := _END_OF_HEAD.search(data):
                data = _with_one_length(data[: end.start()]) + data[end.start() :]
            elif len(data) < _MAX_HEAD_BYTES and _STATUS_LINE.startswith(data[: len(_STATUS_LINE)]):
                self._head = data
                return
        super().data_received(data)


def _with_one_length(head: bytes) -> bytes:
    """Values that differ are left for the parser to refuse."""
    values = b",".join(_CONTENT_LENGTH.findall(head)).split(b",")
    if len(values) == 1 or len({value.strip() for value in values}) > 1:
        return head
    return b"%s\nContent-Length: %s\r" % (_CONTENT_LENGTH.sub(b"", head), values[0].strip())
