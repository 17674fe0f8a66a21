"""Replaces secrets with their placeholders in text, and in a body of any format."""

import gzip
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from urllib.parse import unquote, unquote_plus
from zipfile import ZipFile

from marketday.errors import PageError
from marketday.extract import compression, encoding
from marketday.extract.formats.registry import find_binary_format
from marketday.http.escapings import any_escaping, search_pattern
from marketday.limits import MAX_BODY_BYTES
from marketday.messages import Headers, Request, Response

_MAX_NESTING = 2
"""A zip may hold a workbook, which is a zip too."""
_END_OF_PARAMETER = rb"""(?=[&#;,}"'<>\s\\]|%(?i:2[267c]|5c|7d)|$)"""


@dataclass(frozen=True, slots=True)
class Rule:
    placeholder: str
    value: str = field(repr=False)
    only_after: Collection[str] | None = None
    """For a value that could be data: the names of the parameters in which it is replaced."""
    is_whole_token: bool = False
    """It is not replaced inside a longer word or number."""

    def pattern(self) -> re.Pattern[bytes]:
        """A match ends with the group `value`."""
        if self.only_after is None:
            return search_pattern(self.value, is_whole_token=self.is_whole_token)
        name, quote = _any_of(self.only_after), _any_of("\"'")
        space = b"%b?" % any_escaping(" ")
        starts = (
            b"(?:^|%b)%b%b" % (_any_of("?&;"), name, any_escaping("=")),
            b"<%b>" % name,
            b"(?P<quote>%b)%b%b" % (quote, name, quote)
            + b"%b%b%b(?P<is_quoted>%b)?" % (space, any_escaping(":"), space, quote),
        )
        parts = b"|".join(starts), any_escaping(self.value), _END_OF_PARAMETER
        return re.compile(rb"""(?=[?&;%%\\"'<]|^)(?:%b)(?P<value>%b)%b""" % parts)

    def replacement(self, match: re.Match[bytes]) -> bytes:
        found = match["value"].decode("utf-8", "replace")
        is_nested = "%25" in found and self.value not in (
            found,
            unquote(found),
            unquote_plus(found),
        )
        placeholder = escaped_twice(self.placeholder) if is_nested else self.placeholder
        groups = match.groupdict(b"")  # a number in JSON becomes a string
        quote = b"" if groups.get("is_quoted") else groups.get("quote", b"")
        return match[0].removesuffix(match["value"]) + quote + placeholder.encode() + quote


def _any_of(texts: Iterable[str]) -> bytes:
    return b"(?:%b)" % (b"|".join(map(any_escaping, texts)) or b"(?!)")


def escaped_twice(placeholder: str) -> str:
    """The placeholder for a value in a URL that is itself a parameter of a URL."""
    return placeholder.replace(".HIDDEN", "-twice.HIDDEN")


class Redactor:
    def __init__(self, rules: Iterable[Rule]) -> None:
        # One secret may be a part of another.
        longest_first = sorted(rules, key=lambda rule: -len(rule.value))
        self._rules = [(rule.pattern(), rule) for rule in longest_first]

    def text(self, text: str) -> str:
        content = self._replaced(text.encode("utf-8", "surrogateescape"))
        return content.decode("utf-8", "surrogateescape")

    def request(self, request: Request) -> Request:
        url, headers = self.text(request.url), self._headers(request.headers)
        return replace(request, url=url, headers=headers, body=self._replaced(request.body))

    def response(self, response: Response) -> Response:
        """A body that has no secret is kept as it was received."""
        if not self._rules:
            return response
        response = replace(response, headers=self._headers(response.headers))
        try:
            content = compression.decompress(response.body, response.header("Content-Encoding"))
            body = self._file(content, response.header("Content-Type"))
        except PageError:  # it cannot be searched
            return replace(response, body=b"")
        if body == content:
            return response
        headers = tuple(
            (name, str(len(body)) if name.lower() == "content-length" else value)
            for name, value in response.headers
            if name.lower() != "content-encoding"
        )
        return replace(response, headers=headers, body=body)

    def _headers(self, headers: Headers) -> Headers:
        return tuple((name, self.text(value)) for name, value in headers)

    def _replaced(self, content: bytes) -> bytes:
        for pattern, rule in self._rules:
            content = pattern.sub(rule.replacement, content)
        return content

    def _file(self, content: bytes, media_type: str = "", depth: int = 0) -> bytes:
        if compression.is_compressed(content) and depth < _MAX_NESTING:
            if content.startswith(compression.ZIP):
                return self._zip(content, depth + 1)
            inner = compression.unpack(content, None)
            redacted = self._file(inner, depth=depth + 1)
            return content if redacted == inner else gzip.compress(redacted, mtime=0)
        if find_binary_format(content):
            return self._overwritten(content)
        if codec := _wide_codec(content, media_type):
            text = content.decode(codec, "replace")
            return (
                content
                if (redacted_text := self.text(text)) == text
                else redacted_text.encode(codec)
            )
        return self._replaced(content)

    def _zip(self, content: bytes, depth: int) -> bytes:
        archive, members, room = compression.open_zip(content), {}, MAX_BODY_BYTES
        for name in archive.namelist():
            with suppress(PageError):  # the page's reader reports it, if it needs this member
                members[name] = compression.read_member(archive, name, room)
                room -= len(members[name])
        redacted = {name: self._file(member, depth=depth) for name, member in members.items()}
        if redacted == members:
            return content
        with ZipFile(packed := BytesIO(), "w") as rewritten:
            for name, member in redacted.items():
                rewritten.writestr(archive.getinfo(name), member)
        return packed.getvalue()

    def _overwritten(self, content: bytes) -> bytes:
        """A file such as a PDF or an xls has offsets, so its length must stay the same."""
        for _, rule in self._rules:
            if rule.only_after is None:
                content = search_pattern(rule.value).sub(
                    lambda match: b"*" * len(match[0]), content
                )
                wide = rule.value.encode("utf-16-le")
                content = content.replace(wide, b"*\0" * (len(wide) // 2))
        return content


def _wide_codec(content: bytes, media_type: str) -> str | None:
    """UTF-16 or UTF-32. In all other encodings of the web, ASCII is itself."""
    by_first_character = {0: "utf-16-be", 1: "utf-16-le"}.get(content.find(b"\0", 0, 2))
    codec = encoding.declared(content[:4], media_type) or ""
    return (
        codec if codec.startswith(("utf-16", "utf-32")) and b"\0" in content else by_first_character
    )
