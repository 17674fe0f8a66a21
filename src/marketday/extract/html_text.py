"""The text that a browser shows for an HTML element.

These functions work on the HTML that the parser writes back. There, tags are lower-case and closed,
and "<" and ">" appear only in tags. That is much faster than visiting each node from Python.
"""

import re

from selectolax.lexbor import LexborNode

_HIDDEN = re.compile(r"<!--.*?-->|<(script|style|template)\b.*?</\1>", re.DOTALL)
_BREAK = re.compile(r"</?(?:br|p|div|li|dd|dt|td|th|h\d|option)\b[^>]*>")
_INLINE_BREAK = re.compile(r"</?(?:br|p|div|li|dd|dt|h\d|option)\b[^>]*>")
_CAPTION = re.compile(r"<caption\b.*?</caption>", re.DOTALL)
_NOT_INLINE = re.compile(r"<(?!t[rdhb]|/|(?:a|b|span|font|strong)[ >])")
_TAG = re.compile(r"<[^>]*>")
_ESCAPES = (("&nbsp;", "\xa0"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"))
_CELL, _ROW = "\x1f", "\x1e"


def text(node: LexborNode) -> str:
    first = node.first_child
    if first is None or (first.is_text_node and first.next is None):
        return node.text().strip()
    return _without_tags(_BREAK.sub(" ", _HIDDEN.sub("", node.html or ""))).strip()


def value(node: LexborNode, attribute: str | None) -> str | None:
    return node.attributes.get(attribute) if attribute else text(node)


def plain_lines(table: LexborNode) -> list[list[str]] | None:
    """The cells of a table, or None if it has spans or a nested table."""
    source = table.html or ""
    if "span=" in source or _CELL in source or _ROW in source:
        return None
    source = _mark_cell_ends(join_cells(source))
    if _NOT_INLINE.search(source, 1):
        source = _HIDDEN.sub("", source)
        if source.count("<table") > 1:
            return None
        source = _INLINE_BREAK.sub(" ", _CAPTION.sub("", source))
    return _lines(source)


def regular_lines(source: str) -> list[list[str]]:
    """The cells of a table that is written as the parser writes it, with only inline tags."""
    return _lines(_mark_cell_ends(source))


def join_cells(source: str) -> str:
    """Replaces the tags between cells with one character. The slow patterns then see few tags."""
    return source.replace("</td><td>", _CELL)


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
