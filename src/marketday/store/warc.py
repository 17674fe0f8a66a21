"""WARC 1.1 records, each its own gzip member, so that one can be read without the rest."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from io import BytesIO
from itertools import product
from typing import Self
from urllib.parse import urlsplit

from isal import isal_zlib

from marketday.messages import Headers, Request, Response

_GZIP = 16 + isal_zlib.MAX_WBITS
_GZIP_MAGIC = b"\x1f\x8b\x08"
_CHUNK = 2**14
_BASE32_PAIRS = [*map("".join, product("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", repeat=2))]
_LARGE_BLOCK = 2**23
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


@dataclass(frozen=True, slots=True)
class Record:
    fields: Mapping[str, str]
    block: bytes

    @classmethod
    def new(cls, type: str, media: str, block: bytes, fields: Mapping[str, str]) -> Self:
        common = {
            "WARC-Type": type,
            "WARC-Record-ID": f"<{uuid.uuid4().urn}>",
            "WARC-Date": datetime.now(UTC)
            .isoformat(timespec="microseconds")
            .replace("+00:00", "Z"),
            "WARC-Block-Digest": _digest(block),
            "Content-Type": media,
            "Content-Length": str(len(block)),
        }
        return cls({**common, **fields}, block)

    @classmethod
    def of_response(cls, response: Response, request: "Record") -> Self:
        """Replay tools pair two records only if the second one refers to the first."""
        # The body is already de-chunked, so a Transfer-Encoding header would mislead a reader.
        headers = [
            (f"X-Original-{name}" if name.lower() == "transfer-encoding" else name, value)
            for name, value in response.headers
        ]
        head = _format_head(
            f"HTTP/1.1 {response.status} {_PHRASES.get(response.status, '')}", headers
        )
        fields = {
            "WARC-Target-URI": response.url,
            "WARC-Concurrent-To": f"<{request.id}>",
            "WARC-Payload-Digest": _digest(response.body),
            "Marketday-Context": json.dumps(response.context),
        }
        return cls.new(
            "response", "application/http; msgtype=response", head + response.body, fields
        )

    @classmethod
    def of_request(cls, request: Request) -> Self:
        url = urlsplit(request.url)
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        length = (("Content-Length", str(len(request.body))),) if request.body else ()
        headers = (("Host", url.netloc), *request.headers, *length)
        block = _format_head(f"{request.method} {target} HTTP/1.1", headers) + request.body
        fields = {"WARC-Target-URI": request.url, "WARC-Payload-Digest": _digest(request.body)}
        return cls.new("request", "application/http; msgtype=request", block, fields)

    @classmethod
    def of_file(cls, file: Response, layout: str, options: str) -> Self:
        fields = {
            "WARC-Target-URI": file.url,
            "WARC-Payload-Digest": _digest(file.body),
            "Marketday-Layout": layout,
            "Marketday-Options": options,
        }
        return cls.new("resource", "application/octet-stream", file.body, fields)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls._parse(isal_zlib.decompress(packed, _GZIP))

    @classmethod
    def _parse(cls, content: bytes) -> Self:
        _, fields, rest = _parse_message(content)
        return cls(dict(fields), rest[:-4])

    def pack(self) -> bytes:
        head = _format_head("WARC/1.1", self.fields.items())
        if len(self.block) < _LARGE_BLOCK:
            return isal_zlib.compress(b"".join((head, self.block, b"\r\n\r\n")), 2, _GZIP)
        # In pieces, because a joined copy would double the memory.
        deflater, packed = isal_zlib.compressobj(2, wbits=_GZIP), BytesIO()
        view = memoryview(self.block)
        pieces = (view[at : at + 2**20] for at in range(0, len(view), 2**20))
        packed.writelines(map(deflater.compress, (head, *pieces, b"\r\n\r\n")))
        packed.write(deflater.flush())
        return packed.getvalue()

    @property
    def id(self) -> str:
        return self.fields["WARC-Record-ID"].strip("<>")

    @property
    def type(self) -> str:
        return self.fields["WARC-Type"]

    @property
    def at(self) -> datetime:
        return datetime.fromisoformat(self.fields["WARC-Date"])

    @property
    def note(self) -> str | None:
        """The kind of one of marketday's own records."""
        return self.fields.get("Marketday-Note")

    @property
    def layout(self) -> str | None:
        """For an imported file, how it was read, as JSON."""
        return self.fields.get("Marketday-Layout")

    @property
    def options(self) -> dict[str, str | dict[str, str]]:
        """For an imported file, the options that the user gave."""
        return dict(json.loads(self.fields.get("Marketday-Options", "{}")))

    @property
    def context(self) -> dict[str, str]:
        return dict(json.loads(self.fields.get("Marketday-Context", "{}")))

    def response(self) -> Response:
        if self.type == "resource":
            return Response(self.fields["WARC-Target-URI"], 200, (), self.block)
        status_line, headers, body = _parse_message(self.block)
        status = int(status_line.split()[1])
        return Response(self.fields["WARC-Target-URI"], status, headers, body, self.context)


def intact(segment: bytes) -> Iterator[bytes]:
    """Each undamaged record, still compressed, including those after a damaged one."""
    at = 0
    while (start := segment.find(_GZIP_MAGIC, at)) >= 0:
        at = start + 1
        for offset, length, _ in records(segment, start):
            yield segment[offset : (at := offset + length)]


def records(segment: bytes, offset: int = 0) -> Iterator[tuple[int, int, Record]]:
    """Each record with its offset and length, up to the first that is truncated or damaged."""
    view = memoryview(segment)
    while offset < len(segment):
        inflater, parts, end = isal_zlib.decompressobj(_GZIP), [], offset
        try:
            while not inflater.eof and end < len(segment):
                parts.append(inflater.decompress(view[end : end + _CHUNK]))
                end = min(end + _CHUNK, len(segment))
        except isal_zlib.error:  # type: ignore[misc]
            return
        if not inflater.eof or not (content := b"".join(parts)).startswith(b"WARC/"):
            return
        end -= len(inflater.unused_data)
        yield offset, end - offset, Record._parse(content)
        offset = end


def skim(segment: bytes, offset: int) -> tuple[Record, str, int] | None:
    """A record, a file's SHA-256, and the record's length. None if it is damaged.

    Only a note has its block, so a large file is never in memory.
    """
    inflater, end = isal_zlib.decompressobj(_GZIP), offset
    record, rest, digest = None, bytearray(), hashlib.sha256()
    with suppress(isal_zlib.error):  # type: ignore[arg-type]
        while not inflater.eof and end < len(segment):
            rest += inflater.decompress(chunk := segment[end : end + _CHUNK])
            end += len(chunk)
            if record is None and rest.startswith(b"WARC/") and b"\r\n\r\n" in rest:
                head, _, rest = rest.partition(b"\r\n\r\n")
                record = Record._parse(bytes(head))
            if record and not record.note:
                if record.type == "resource":
                    digest.update(rest[:-4])  # a record ends with two line breaks
                del rest[:-4]
        if record and inflater.eof:
            length = end - len(inflater.unused_data) - offset
            return Record(record.fields, bytes(rest[:-4])), digest.hexdigest(), length
    return None


def _digest(content: bytes) -> str:
    """In base 32. `base64.b32encode` is written in Python, and takes longer than the hash."""
    bits = int.from_bytes(hashlib.sha1(content, usedforsecurity=False).digest())
    return "sha1:" + "".join([_BASE32_PAIRS[bits >> shift & 1023] for shift in range(150, -1, -10)])


def _format_head(first_line: str, headers: Iterable[tuple[str, str]]) -> bytes:
    lines = [first_line, *map(": ".join, headers), "", ""]
    return "\r\n".join(lines).encode("utf-8", "surrogateescape")


def _parse_message(message: bytes) -> tuple[str, Headers, bytes]:
    head, _, rest = message.partition(b"\r\n\r\n")
    first_line, *lines = head.decode("utf-8", "surrogateescape").split("\r\n")
    return first_line, tuple([line.partition(": ")[::2] for line in lines]), rest
