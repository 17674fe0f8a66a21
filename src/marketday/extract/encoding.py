"""Bytes to text. w3lib reads what a body declares, and chardetng detects what it does not."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import urlsplit

from w3lib.encoding import (
    html_body_declared_encoding,
    http_content_type_encoding,
    read_bom,
    resolve_encoding,
)

from marketday.errors import PageError

AUTO = "auto"
"""The value of `table.encoding` that turns detection on."""

_HEAD_BYTES = 8192
_SAMPLE_WORDS = 20_000
_MAX_STRAY_BYTES = 3
_PART_BYTES = 2**20
_CUT_AT_LINES = re.compile(r"utf-8|gb18030|big5hkscs|cp9(32|49)|cp125\d|iso8859-\d+")
_DECLARING_TAG = re.compile(rb"<!--.*?-->|<(?:meta|\?xml)\s[^>]*>", re.IGNORECASE | re.DOTALL)
_WORD = re.compile(rb"(?<![@-\xff])[@-\x7f]*+(?:[\x80-\xff][0-9]?[@-\x7f]*+)+")
"""Bytes around a non-ASCII one. In a multi-byte character, a letter or digit may follow it."""
_COUNTRY_DOMAIN = re.compile(r"\.([a-z]{2})$")
_TURKISH_LETTER = re.compile(rb"[\xd0\xdd\xde\xf0\xfd\xfe]")


class EncodingError(PageError):
    """A body is not valid in the encoding that it was read with."""

    def __init__(self, codec: str) -> None:
        super().__init__(f"is not valid {codec}; set table.encoding to its real encoding")
        self.codec = codec


def known(body: bytes, content_type: str, setting: str | None, site: str | None) -> str | None:
    """The Python codec to read a body with, or None if it must be detected.

    `setting` is `table.encoding`, and `site` is the encoding of the site's requests.
    """
    if setting == AUTO:
        return _from_bom(body) or _first_valid(body, content_type, site)
    if not setting:
        return declared(body, content_type) or "utf-8"
    codec = _codec(setting) or setting
    return "utf-16" if codec == "utf-16-le" and body.startswith(codecs.BOM_UTF16_BE) else codec


def declared(body: bytes, content_type: str = "") -> str | None:
    """The codec named by the byte order mark, the header, or a meta tag or XML declaration."""
    return _from_bom(body) or _from_header(content_type) or _from_markup(body)


def detect(body: bytes, url: str) -> str:
    """Guess a body's codec. A guess needs several words to be right, so tell the user of it."""
    # Imported here, because most crawls never need it.
    from chardetng_py.detector import EncodingDetector  # type: ignore[import-untyped]

    # A table repeats its words, and one that looks like Cyrillic would then outweigh the others.
    words = dict.fromkeys(word[0] for word in islice(_WORD.finditer(body), _SAMPLE_WORDS))
    detector = EncodingDetector()
    detector.feed(b" ".join([b"", *words, b""]), last=True)
    # With no country, it takes "£" and many French names for Central European text. Turkey
    # favours cp1254, which is cp1252 with six Turkish letters, so it suits both.
    country = _COUNTRY_DOMAIN.search(urlsplit(url).hostname or "")
    guess = detector.guess(tld=country[1].encode() if country else b"tr", allow_utf8=True)
    codec = _codec(guess) or "utf-8"
    return "cp1252" if codec == "cp1254" and not _TURKISH_LETTER.search(body) else codec


def decode(body: bytes, codec: str) -> str:
    """A few invalid bytes become U+FFFD. More than that raise EncodingError."""
    text = body.decode(codec, "replace").removeprefix("\ufeff")
    if text.count("\ufffd") > _MAX_STRAY_BYTES and not _is_readable([text]):
        raise EncodingError(codec)
    return text


def decode_parts(body: bytes, codec: str) -> Iterator[str]:
    """The text of `decode` in parts that end with a line. Its error comes with an invalid part."""
    invalid = 0
    for number, part in enumerate(_parts(body, codec)):
        before, invalid = invalid, invalid + part.count("\ufffd")
        if before <= _MAX_STRAY_BYTES < invalid and not _is_readable(_parts(body, codec)):
            raise EncodingError(codec)
        yield part if number else part.removeprefix("\ufeff")


def _parts(body: bytes, codec: str) -> Iterator[str]:
    """In these codecs, the byte of a line feed is never part of another character."""
    can_cut = _CUT_AT_LINES.fullmatch(codecs.lookup(codec).name)
    start = 0
    while can_cut and (stop := body.find(b"\n", start + _PART_BYTES) + 1):
        yield body[start:stop].decode(codec, "replace")
        start = stop
    yield body[start:].decode(codec, "replace")


def _is_readable(parts: Iterable[str]) -> bool:
    """Allows for stray bytes, such as half of a character that a database cut off."""
    invalid = not_ascii = 0
    for text in parts:
        invalid += text.count("\ufffd")
        not_ascii += len(text) - len(text.encode("ascii", "ignore"))
    return not invalid or invalid * 10 < not_ascii


def _first_valid(body: bytes, content_type: str, site: str | None) -> str | None:
    stated = declared(body, content_type)
    # Many servers declare cp1252 by default, and almost any bytes are valid in it.
    candidates = ("utf-8", None if stated == "cp1252" else stated, _codec(site) or site)
    return next((c for c in candidates if c and _is_readable(_parts(body, c))), None)


def _from_bom(body: bytes) -> str | None:
    # w3lib follows browsers, which do not support UTF-32.
    return "utf-32" if body.startswith(codecs.BOM_UTF32_LE) else read_bom(body)[0]


@lru_cache(maxsize=64)
def _from_header(content_type: str) -> str | None:
    # Servers also send "charset = gbk" and "charset='gbk'", which w3lib does not accept.
    return _codec(http_content_type_encoding(re.sub(r"[ ']", "", content_type)))


def _from_markup(body: bytes) -> str | None:
    tags = (tag[0] for tag in _DECLARING_TAG.finditer(body, 0, _HEAD_BYTES))
    return next(filter(None, map(_from_tag, tags)), None)


@lru_cache(maxsize=64)
def _from_tag(tag: bytes) -> str | None:
    # Old sites put the tag inside <body>, or leave out http-equiv. w3lib would ignore such a tag
    # in a whole page, so it gets each tag alone, with that attribute added.
    completed = tag.lower().replace(b"<meta", b"<meta http-equiv=content-type")
    return _codec(html_body_declared_encoding(completed))


@lru_cache(maxsize=64)
def _codec(label: str | None) -> str | None:
    """The codec that browsers use for a label: "latin-1" is cp1252, and "gb2312" is gb18030."""
    codec = resolve_encoding(label) if label else None
    if codec in ("replacement", "x-user-defined"):  # Python has no such codecs
        return None
    return "gb18030" if codec == "gbk" else codec
