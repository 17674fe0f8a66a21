"""Bytes to text, as browsers do it: by BOM, then header, then meta tag."""

import codecs
import re
import zlib
from functools import lru_cache

import webencodings
from isal import igzip_lib, isal_zlib

from marketday.errors import Cause, PageError
from marketday.extract import charsets
from marketday.limits import MAX_BODY_BYTES

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_IN_MARKUP = re.compile(
    rb"""<!--.*?-->|<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?\s*([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_MARKUP_PREFIX = 8192
_ANY_WRAPPER = 32 + zlib.MAX_WBITS


def declared(body: bytes, content_type: str = "") -> str | None:
    """The Python codec that a body says it is in, if it says."""
    for bom, codec in _BOMS:
        if body.startswith(bom):
            return codec
    if (label := _IN_HEADER.search(content_type)) and (found := _codec(label[1])):
        return found
    for tag in _IN_MARKUP.finditer(body, 0, _MARKUP_PREFIX):
        if tag[1] and (found := _codec(tag[1].decode())):
            return "utf-8" if found.startswith("utf-16") else found  # the tag was read as ASCII
    return None


def detect(body: bytes, content_type: str = "") -> str:
    """The codec that fits the bytes. What they declare counts only if they bear it out."""
    said = declared(body, content_type)
    if said and body.startswith(tuple(bom for bom, _ in _BOMS)):
        return said
    return charsets.likeliest(body, said)


def chosen(body: bytes, content_type: str, override: str | None) -> str:
    """The codec that a body is read in."""
    if override == "auto":
        return detect(body, content_type)
    if not override:
        return declared(body, content_type) or "utf-8"
    codec = _codec(override) or override
    return "utf-16" if codec == "utf-16-le" and body.startswith(codecs.BOM_UTF16_BE) else codec


def decode(body: bytes, content_type: str = "", override: str | None = None) -> str:
    """The body's text. A stray bad byte becomes U+FFFD; a wrong encoding is an error."""
    codec = chosen(body, content_type, override)
    text = body.decode(codec, errors="replace").removeprefix("\ufeff")
    if (bad := text.count("\ufffd")) > 3:
        beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
        if bad > beyond_ascii / 10:
            raise PageError(f"is not in {codec}; give its encoding as table.encoding")
    return text


def decompress(body: bytes, content_encoding: str) -> bytes:
    coding = content_encoding.strip().lower()
    if coding not in ("gzip", "x-gzip", "deflate") or not body:
        return body
    # Some servers send "deflate" without the zlib wrapper that the standard asks for.
    bare = coding == "deflate" and int.from_bytes(body[:2]) % 31 != 0
    inflater = isal_zlib.decompressobj(-zlib.MAX_WBITS if bare else _ANY_WRAPPER)
    try:
        content = inflater.decompress(body, MAX_BODY_BYTES + 1)
    except igzip_lib.IsalError:  # type: ignore[misc]  # isal declares it as an instance
        raise PageError(f"is not valid {coding}") from None
    if len(content) > MAX_BODY_BYTES:
        raise too_large(MAX_BODY_BYTES)
    if not inflater.eof:
        raise PageError("is cut short", cause=Cause.TRUNCATED)
    return content


def too_large(limit: int) -> PageError:
    return PageError(f"unpacks to more than {limit >> 20:,} MB", cause=Cause.OVER_LIMIT)


@lru_cache(maxsize=64)
def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    return "gb18030" if encoding.name == "gbk" else str(encoding.codec_info.name)
