"""Finds a value in bytes, however each of its characters is escaped."""

import re
from collections import defaultdict
from functools import cache
from html.entities import html5

_ENCODINGS = (
    *("utf-8", "gb18030", "big5", "shift_jis", "euc_jp", "euc_kr", "cp874", "koi8-r", "iso8859-2"),
    *(f"cp{number}" for number in range(1250, 1259)),
)
"""Those of web pages. All are tried, because a page may not declare its own."""
_START_OF_TOKEN = (
    rb"(?:(?<![A-Za-z0-9])|(?<=%..)|(?<=25..)|(?<=[\\\x80-\xff].)|(?<=\\x..)|(?<=[\\%]u....))"
)
"""A letter or a digit may also be the end of an escape, or of a character of two bytes."""
_PERCENT = rb"(?:%|\\{1,4}u0025|&#(?:37|[xX]25);)"


def search_pattern(value: str, *, is_whole_token: bool = False) -> re.Pattern[bytes]:
    """The value as the group `value`. A look at the first byte spares most bytes the rest."""
    starts = {value[0].encode(name, "ignore")[:1] for name in _ENCODINGS} | {b"%\\&+ "}
    first = re.escape(b"".join(sorted(starts)))
    before, after = (_START_OF_TOKEN, b"(?![A-Za-z0-9])") if is_whole_token else (b"", b"")
    return re.compile(b"(?=[%b])%b(?P<value>%b)%b" % (first, before, any_escaping(value), after))


def any_escaping(value: str) -> bytes:
    """A pattern for the value. It has no groups that capture."""
    return b"".join(_character(char, is_nested=False) for char in value)


@cache
def _character(char: str, *, is_nested: bool) -> bytes:
    """The escape of a punctuation mark may be escaped again, as in `%5C%2F` or `\\u0026#47;`."""

    def mark(text: str) -> bytes:
        if is_nested or (char.isalnum() and char.isascii()):
            return re.escape(text).encode()
        return b"".join(_character(c, is_nested=True) for c in text)

    code, units = ord(char), char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    encoded = dict.fromkeys(filter(None, (char.encode(name, "ignore") for name in _ENCODINGS)))
    backslash = mark("\\") + rb"(?:\\{0,3}|(?:%5[cC]){1,3})"
    entity, end = mark("&") + b"(?:amp;)?", mark(";")
    forms = [
        # A byte of a longer character may look like a letter, and is then left unescaped.
        *(b"".join(map(_byte, data)) for data in encoded),
        b"".join(backslash + b"u" + _hex(unit) for unit in units),
        b"".join(b"%u" + _hex(unit) for unit in units),
        entity + mark("#") + b"(?:0{0,6}%d|[xX]0{0,6}%b)" % (code, _hex(f"{code:x}")) + end,
        *(entity + name + end for name in _entity_names().get(char, ())),
    ]
    if code < 256:
        forms.append(backslash + b"x" + _hex(f"{code:02x}"))
    if char.isascii() and not char.isalnum():
        forms.append(backslash + _byte(code))
    if char in " +":  # a form has "+" for a space, and a careless site decodes a key's "+" too
        forms.append(b"%b|%b" % (_byte(ord(" ")), _byte(ord("+"))))
    # Escapes come first, or the "%" of "%25" would match a value that ends in "%".
    # Only a character that starts an escape can match in two lengths, and needs backtracking.
    return (b"(?:%b)" if char in "%&\\" else b"(?>%b)") % b"|".join(reversed(forms))


def _byte(byte: int) -> bytes:
    return b"(?:%b(?:25){0,2}%b|%b)" % (_PERCENT, _hex(f"{byte:02x}"), re.escape(bytes([byte])))


def _hex(digits: str) -> bytes:
    return "".join(d if d.isdigit() else f"[{d}{d.upper()}]" for d in digits).encode()


@cache
def _entity_names() -> dict[str, list[bytes]]:
    names = defaultdict(list)
    for name, char in html5.items():
        if name.endswith(";"):
            names[char].append(name[:-1].encode())
    return names
