"""Bytes to text. w3lib reads what a body declares, and chardetng detects what it does not."""

import codecs
import logging
import re
from functools import lru_cache
from itertools import islice

from w3lib.encoding import (
    html_body_declared_encoding,
    http_content_type_encoding,
    read_bom,
    resolve_encoding,
)

from marketday.errors import PageError

log = logging.getLogger(__name__)

AUTO = "auto"
"""The value of `table.encoding` that turns detection on."""

_HEAD_BYTES = 8192
_SAMPLE_WORDS = 20_000
_MAX_STRAY_BYTES = 3
_DECLARING_TAG = re.compile(rb"<!--.*?-->|<(?:meta|\?xml)\s[^>]*>", re.IGNORECASE | re.DOTALL)
_WORD = re.compile(rb"(?<![@-\xff])[@-\x7f]*+(?:[\x80-\xff][0-9]?[@-\x7f]*+)+")
"""Bytes around a non-ASCII one. In a multi-byte character, a letter or digit may follow it."""
_TURKISH_LETTER = re.compile(rb"[\xd0\xdd\xde\xf0\xfd\xfe]")


class EncodingError(PageError):
    """A body is not valid in the encoding that it was read with."""

    def __init__(self, codec: str) -> None:
        super().__init__(f"is not valid {codec}; set table.encoding to its real encoding")
        self.codec = codec


def choose(body: bytes, content_type: str, setting: str | None, site: str | None = None) -> str:
    """The Python codec to read a body with. `setting` is `table.encoding`."""
    if setting == AUTO:
        return detect(body, content_type, site)
    if not setting:
        return declared(body, content_type) or "utf-8"
    codec = _codec(setting) or setting
    return "utf-16" if codec == "utf-16-le" and body.startswith(codecs.BOM_UTF16_BE) else codec


def declared(body: bytes, content_type: str = "") -> str | None:
    """The codec named by the byte order mark, the header, or a meta tag or XML declaration."""
    return _from_bom(body) or _from_header(content_type) or _from_markup(body)


def detect(body: bytes, content_type: str = "", site: str | None = None) -> str:
    """The codec of a body whose declaration may be missing or wrong.

    `site` is the encoding that a definition gives for the site's requests. The detector needs
    several words to be right, so it runs only if the body is valid in no known encoding.
    """
    if codec := _from_bom(body):
        return codec
    stated = declared(body, content_type)
    # Many servers declare cp1252 by default, and almost any bytes are valid in it.
    for codec in ("utf-8", None if stated == "cp1252" else stated, _codec(site) or site):
        if codec and _is_readable(body.decode(codec, "replace")):
            return codec
    codec = _run_detector(body)
    log.info("detected the encoding %s", codec)
    return codec


def decode(body: bytes, codec: str) -> str:
    """A few invalid bytes become U+FFFD. More than that raise EncodingError."""
    text = body.decode(codec, "replace").removeprefix("\ufeff")
    if text.count("\ufffd") > _MAX_STRAY_BYTES and not _is_readable(text):
        raise EncodingError(codec)
    return text


def _is_readable(text: str) -> bool:
    """Allows for stray bytes, such as half of a character that a database cut off."""
    invalid = text.count("\ufffd")
    return not invalid or invalid * 10 < len(text) - len(text.encode("ascii", "ignore"))


def _run_detector(body: bytes) -> str:
    # Imported here, because most crawls never need it.
    from chardetng_py.detector import EncodingDetector  # type: ignore[import-untyped]

    # A table repeats its words, and one that looks like Cyrillic would then outweigh the others.
    words = dict.fromkeys(word[0] for word in islice(_WORD.finditer(body), _SAMPLE_WORDS))
    detector = EncodingDetector()
    detector.feed(b" ".join([b"", *words, b""]), last=True)
    # Without a hint, it takes "£" and many French names for Central European text. This hint
    # favours cp1254, which is cp1252 with six Turkish letters, so it suits both.
    codec = _codec(detector.guess(tld=b"tr", allow_utf8=True)) or "utf-8"
    return "cp1252" if codec == "cp1254" and not _TURKISH_LETTER.search(body) else codec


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
