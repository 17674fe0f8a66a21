"""Unpacks zip and gzip files and HTTP content encodings, up to the size limit."""

import lzma
import sys
import zlib
from fnmatch import fnmatchcase
from io import BufferedIOBase, BytesIO
from zipfile import BadZipFile, ZipFile

import brotli
from isal import igzip, isal_zlib

from marketday.errors import Cause, PageError
from marketday.limits import MAX_BODY_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_CHUNK_BYTES = 2**17
_CODINGS = ("gzip", "x-gzip", "deflate", "br", "zstd")


def is_compressed(content: bytes) -> bool:
    """Whether it is a gzip or a zip. Some formats, such as xlsx, are zips too."""
    return content.startswith((_GZIP, ZIP))


def decompress(body: bytes, content_encoding: str) -> bytes:
    """A response's body without its Content-Encoding."""
    # They are listed in the order in which they were applied. A repeat is a header sent twice.
    for coding in reversed(dict.fromkeys(map(str.strip, content_encoding.lower().split(",")))):
        if body and coding in _CODINGS:
            body = _decode(body, coding)
    return body


def _decode(body: bytes, coding: str) -> bytes:
    try:
        if coding == "br":
            return _read_brotli(body)
        if coding == "zstd":
            return _read_whole(zstd.ZstdFile(BytesIO(body)))
        # Servers confuse gzip and deflate, so the bytes decide.
        return _read_gzip(body) if body.startswith(_GZIP) else _read_deflate(body, coding)
    except EOFError:
        raise PageError("is cut short", cause=Cause.TRUNCATED) from None
    # isal declares its error as an instance.
    except (OSError, isal_zlib.error, brotli.error, zstd.ZstdError):  # type: ignore[misc]
        raise PageError(f"is not valid {coding}") from None


def unpack(content: bytes, member: str | None) -> bytes:
    """The file in a gzip, or the one file in a zip that matches `member`."""
    if content.startswith(_GZIP):
        return decompress(content, "gzip")
    names = members(content)
    chosen = [member] if member in names else [n for n in names if fnmatchcase(n, member or "*")]
    if len(chosen) != 1:
        detail = f"its files: {', '.join(names[:20]) or 'none'}"
        problem = f"has {len(chosen) or 'no'} files that match table.member"
        raise PageError(problem, cause=Cause.CHANGED_LAYOUT, detail=detail)
    return read_member(open_zip(content), str(chosen[0]), MAX_BODY_BYTES)


def read_member(archive: ZipFile, name: str, limit: int) -> bytes:
    if (info := archive.getinfo(name)).file_size > limit:
        raise too_large_error(limit)
    try:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)  # read() would unpack past the declared size
    except (BadZipFile, EOFError, OSError, ValueError, zlib.error, lzma.LZMAError):
        raise _damaged_zip_error() from None
    except RuntimeError:
        raise PageError("is a zip that needs a password or uses an unsupported method") from None


def members(content: bytes) -> list[str]:
    """The files in a zip, without the hidden ones that macOS adds."""
    names = open_zip(content).namelist() if content.startswith(ZIP) else []
    return [name for name in names if name.rpartition("/")[2][:1] not in ("", ".")]


def open_zip(content: bytes) -> ZipFile:
    try:
        return ZipFile(BytesIO(content))
    except (BadZipFile, ValueError, NotImplementedError):
        raise _damaged_zip_error() from None


def too_large_error(limit: int) -> PageError:
    return PageError(f"unpacks to more than {limit >> 20:,} MB", cause=Cause.OVER_LIMIT)


def _read_gzip(body: bytes) -> bytes:
    """Reads every member. Files that were joined with `cat` have several."""
    # Some scripts print a newline after the data. A gzip of under 16 MB ends with a zero byte.
    if (stripped := body.rstrip()).endswith(b"\0"):
        body = stripped
    return _read_whole(igzip.GzipFile(fileobj=BytesIO(body)))  # type: ignore[no-untyped-call]


def _read_whole(file: BufferedIOBase) -> bytes:
    content = BytesIO()
    with file:
        while content.tell() <= MAX_BODY_BYTES and (chunk := file.read(_CHUNK_BYTES)):
            content.write(chunk)
    if content.tell() > MAX_BODY_BYTES:
        raise too_large_error(MAX_BODY_BYTES)
    return content.getvalue()


def _read_deflate(body: bytes, coding: str) -> bytes:
    # Some servers send "deflate" without the zlib wrapper that the standard requires.
    is_raw = coding == "deflate" and int.from_bytes(body[:2]) % 31 != 0
    inflater = isal_zlib.decompressobj(-zlib.MAX_WBITS if is_raw else 32 + zlib.MAX_WBITS)
    content = inflater.decompress(body, MAX_BODY_BYTES + 1)
    if len(content) > MAX_BODY_BYTES:
        raise too_large_error(MAX_BODY_BYTES)
    if not inflater.eof:
        raise EOFError
    return content


def _read_brotli(body: bytes) -> bytes:
    decompressor = brotli.Decompressor()
    content: bytes = decompressor.process(body, output_buffer_limit=MAX_BODY_BYTES + 1)
    if len(content) > MAX_BODY_BYTES:
        raise too_large_error(MAX_BODY_BYTES)
    if not decompressor.is_finished():
        raise EOFError
    return content


def _damaged_zip_error() -> PageError:
    return PageError("is a zip that is cut short or broken", cause=Cause.TRUNCATED)
