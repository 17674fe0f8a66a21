"""The text that a browser shows for an HTML element.

These functions work on the HTML that the parser writes back. There, tags are lower-case and closed,
and "<" and ">" appear only in tags. That is much faster than visiting each node from Python.
"""

import re

from selectolax.lexbor import LexborNode

from marketday.extract import html_style

NO_TEXT_TAGS = ("script", "style", "-comment")

_HIDDEN = re.compile(r"<!--.*?-->|<(script|style|template)\b.*?</\1>", re.DOTALL)
_BREAK = re.compile(r"</?(?:br|p|div|li|dd|dt|td|th|h\d|option)\b[^>]*>")
_INLINE_BREAK = re.compile(r"</?(?:br|p|div|li|dd|dt|h\d|option)\b[^>]*>")
_CAPTION = re.compile(r"<caption\b.*?</caption>", re.DOTALL)
_NOT_INLINE = re.compile(r"<(?!t[rdhb]|/|(?:a|b|span|font|strong)[ >])")
_TAG = re.compile(r"<[^>]*>")
_ESCAPES = (("&nbsp;", "\xa0"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"))
_CELL, _ROW = "\x1f", "\x1e"
_INNER_TAG = r"<(?!/?t(?:[rdh]|able|body|head|foot)\b)"
_HAS_INNER_TAG = re.compile(_INNER_TAG)
_UNCLEAR_TAG = re.compile(r"<(?:s|del|strike|sup)[ >]")
_ATTRIBUTES = re.compile(rf"{_INNER_TAG}\w++([^>]++)")
_UNCLEAR_STYLE = re.compile(rf"{html_style.HINTS}|super")
_SPACE = r"[^\S\x1e\x1f]|&nbsp;"
_TAG_IN_NUMBER = re.compile(rf"\d(?:{_SPACE})*+(?:<[^>]*+>(?:{_SPACE})*+)++[-+−]?\d")


def text(node: LexborNode) -> str:
    first = node.first_child
    if first is None or (first.is_text_node and first.next is None):
        return node.text().strip()
    return _without_tags(_BREAK.sub(" ", _HIDDEN.sub("", node.html or ""))).strip()


def value(node: LexborNode, attribute: str | None) -> str | None:
    return node.attributes.get(attribute) if attribute else text(node)


def is_break(tag: str) -> bool:
    return _BREAK.match(f"<{tag}>") is not None


def has_unclear_text(source: str) -> bool:
    """Whether removing the tags may give other text than a reader sees. See `html_cell`."""
    return bool(
        _UNCLEAR_TAG.search(source)
        or _UNCLEAR_STYLE.search(inner_attributes(source))
        or _TAG_IN_NUMBER.search(source)
    )


def inner_attributes(source: str) -> str:
    """The attributes of the elements inside cells, in lower case."""
    return "".join(set(_ATTRIBUTES.findall(source))).lower()


def plain_lines(table: LexborNode) -> list[list[str]] | None:
    """The cells of a table, or None if it has spans, a nested table or unclear text."""
    source = table.html or ""
    if "span=" in source or _CELL in source or _ROW in source:
        return None
    source = _mark_cell_ends(join_cells(source))
    if _has_unclear_cells(source):
        return None
    if _NOT_INLINE.search(source, 1):
        source = _HIDDEN.sub("", source)
        if source.count("<table") > 1:
            return None
        source = _INLINE_BREAK.sub(" ", _CAPTION.sub("", source))
    return _lines(source)


def regular_lines(source: str) -> list[list[str]] | None:
    """Like `plain_lines`, for a table that is written as the parser writes it, with inline tags."""
    source = _mark_cell_ends(source)
    return None if _has_unclear_cells(source) else _lines(source)


def join_cells(source: str) -> str:
    """Replaces the tags between cells with one character. The slow patterns then see few tags."""
    return source.replace("</td><td>", _CELL)


def _has_unclear_cells(source: str) -> bool:
    return _HAS_INNER_TAG.search(source) is not None and has_unclear_text(source)


def _mark_cell_ends(source: str) -> str:
    source = source.replace("</td>", _CELL).replace("</th>", _CELL).replace("</tr>", _ROW)
    return source.replace("<tr><td>", "")


def _lines(source: str) -> list[list[str]]:
    rows = _without_tags(source).split(_ROW)[:-1]
    return [[*map(str.strip, row.split(_CELL)[:-1])] for row in rows]


def _without_tags(source: str) -> str:
    source = _TAG.sub("", source)
    if "&" in source:
        for escape, char in _ESCAPES:
            source = source.replace(escape, char)
    return source
