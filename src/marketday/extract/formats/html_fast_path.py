"""Finds a simple table or a single value in a page's bytes, much faster than a full parse.

Most of a page is navigation, which this skips. If a parser might read the page differently, the
result is None, and the caller parses the page.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from marketday import lazy
from marketday.extract import html_style, html_text

_SPACE = r"[ \t\n]"
_VALUE = r"""(?:"[^"<>\x1f]*+"|'[^'<>\x1f]*+'|[^\s"'<>]++)"""
_ATTRIBUTES = rf"(?:{_SPACE}++(?!(?i:colspan|rowspan))[\w:-]++(?:={_VALUE})?)*+{_SPACE}*+>"
_TEXT = r"[^<&\x00\x1e]*+"
_INLINE = rf"&(?:nbsp|lt|gt|amp);|</?(?:a|b|font|span|strong){_ATTRIBUTES}"
_CONTENT = rf"{_ATTRIBUTES}{_TEXT}(?:(?:{_INLINE}){_TEXT})*+"
_ROW = rf"<tr{_ATTRIBUTES}(?:<td{_CONTENT}</td>|<th{_CONTENT}</th>|{_SPACE}++)*+</tr>"
_TABLE = lazy.pattern(
    rf"<table{_ATTRIBUTES}(?:{_ROW}|{_SPACE}++|</?t(?:head|body|foot){_ATTRIBUTES})*+</table>"
)
_LEAF = re.compile(rf"<(b|div|em|i|p|span|strong){_ATTRIBUTES}(?P<text>{_TEXT})</\1>")
_ATTRIBUTE = re.compile(rf"{_SPACE}([\w:-]+)(?:=({_VALUE}))?")
_STYLE = re.compile(rb"<style[^<>]*+>((?:[^<]++|<(?!/?style))*+)")
_SIMPLE_SELECTOR = re.compile(r"([a-z]*)(?:([#.])([A-Za-z][\w-]*))?", re.ASCII)
_IN_VALUE_OF = {
    "#": re.compile(rb"""id\s*=\s*(?:"[^"]*|'[^']*)?\Z"""),
    ".": re.compile(rb"""class\s*=\s*(?:"[^"]*|'[^']*)?\Z"""),
}

# The content of these elements is not markup, or is not part of the page.
_HIDING = re.compile(
    rb"<(?=[!finpstx])(!--|!\[|frameset|iframe|no(?:embed|frames|script)|plaintext"
    rb"|s(?:cript|elect|tyle)|t(?:emplate|extarea|itle)|xmp)"
)
_ENDS = {b"!--": b"-->", b"![": b"]]>"}
_UNTRACKED = (b"frameset", b"plaintext", b"template")
# In these encodings, the bytes of <, > and quotes are never part of another character.
_CODECS = re.compile(r"utf-8(-sig)?|gb18030|big5hkscs|cp125\d|iso8859-\d+")


class HtmlFastPath:
    def __init__(self, content: bytes, codec: str) -> None:
        self._content, self._codec = content, codec
        self._lower = content.lower() if _CODECS.fullmatch(codec) else b""
        self._hiding: list[re.Match[bytes]] = []
        self._seen_until = 0

    def table(self, selector: str) -> list[list[str]] | None:
        """The cells of the only matching table, if each cell is closed and has only text."""
        source = self._source_of(selector, b"</table>") if b"</html>" in self._lower[-64:] else ""
        joined = html_text.join_cells(source)
        if not _TABLE.fullmatch(joined) or self._may_be_styled(joined):
            return None
        return html_text.regular_lines(joined)

    def text(self, selector: str) -> str | None:
        """The text of the only matching element, if it contains nothing else."""
        found = _LEAF.fullmatch(self._source_of(selector, b"</"))
        return (found and found["text"].strip()) or None

    def _may_be_styled(self, table: str) -> bool:
        """Whether the page's <style> may hide or strike out something inside a cell."""
        if "class" not in table.lower():
            return False
        sheets = b"".join(_STYLE.findall(self._lower)).decode(self._codec, "replace")
        classes = html_style.parse_rules(sheets).classes
        return bool(classes) and not classes.isdisjoint(
            re.findall(r"[\w-]+", html_text.inner_attributes(table))
        )

    def _source_of(self, selector: str, end_tag: bytes) -> str:
        """The source of the only matching element, up to `end_tag`. Empty if in doubt."""
        if not (parts := _SIMPLE_SELECTOR.fullmatch(selector)):
            return ""
        tag, mark, name = parts.groups()
        starts = self._tags_naming(mark, name) if mark else self._positions(f"<{tag}")
        if (start := next(starts, -1)) < 0 or next(starts, None) is not None:
            return ""
        if (end := self._lower.find(end_tag, start)) < 0 or not self._is_markup(start):
            return ""
        source = self._content[start : self._lower.find(b">", end) + 1].decode(
            self._codec, "replace"
        )
        if "\r" in source:
            source = source.replace("\r\n", "\n").replace("\r", "\n")
        is_intact = "\ufffd" not in source and "\x1f" not in source
        return (
            source
            if is_intact and _matches_selector(source[1 : source.find(">")], tag, mark, name)
            else ""
        )

    def _positions(self, word: str) -> Iterator[int]:
        at, needle = -1, word.lower().encode()
        while (at := self._lower.find(needle, at + 1)) >= 0:
            yield at

    def _tags_naming(self, mark: str, name: str) -> Iterator[int]:
        """The start of each tag that may have this id or class."""
        for at in self._positions(name):
            if _IN_VALUE_OF[mark].search(self._lower, max(at - 200, 0), at):
                yield self._lower.rfind(b"<", 0, at)

    def _is_markup(self, at: int) -> bool:
        """Whether a real tag starts here, and not text in a script, a comment or another tag."""
        lower = self._lower
        since_last_tag = lower[lower.rfind(b">", 0, at) + 1 : at]
        if any(sign in since_last_tag for sign in b"<\"'"):
            return False
        for quote in (lower.rfind(b'"', 0, at), lower.rfind(b"'", 0, at)):
            if quote > 0 and lower[max(quote - 80, 0) : quote].rstrip()[-1:] in (b"=", b""):
                return False
        if at > self._seen_until:
            self._hiding += _HIDING.finditer(lower, self._seen_until, at)
            self._seen_until = at
        latest = {found[1]: found.end() for found in self._hiding if found.start() < at}
        return all(
            kind not in _UNTRACKED and lower.find(_ENDS.get(kind, b"</%b>" % kind), start, at) >= 0
            for kind, start in latest.items()
        )


@lru_cache(maxsize=256)
def _matches_selector(opening: str, tag: str, mark: str | None, name: str | None) -> bool:
    """Whether a selector's parts match the inside of a start tag."""
    attribute = "id" if mark == "#" else "class"
    values = (value for key, value in _ATTRIBUTE.findall(opening) if key.lower() == attribute)
    value = next(values, "").strip("\"'")
    names = [value] if mark == "#" else re.split(_SPACE, value)
    return tag in ("", re.split(_SPACE, opening)[0]) and (name is None or name in names)
