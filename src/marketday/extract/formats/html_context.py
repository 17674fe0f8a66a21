"""The text that a reader sees just before an HTML table."""

from collections.abc import Iterator
from itertools import chain, groupby, islice

from selectolax.lexbor import LexborNode

from marketday.extract import html_style, html_text

_MAX_LINES = 5
_NOT_SHOWN = {"head", "noscript", "script", "select", "style", "template", "textarea", "-comment"}
_INLINE = {
    *("a", "abbr", "b", "big", "em", "font", "i", "img", "label", "mark", "nobr", "o:p"),
    *("small", "span", "strong", "sub", "sup", "time", "u"),
}


def context(table: LexborNode) -> list[str]:
    """The last few lines between the previous table and this one. The caption comes last."""
    groups = groupby(_texts_before(table), key=lambda text: text is not None)
    before = ("".join(reversed([*filter(None, texts)])) for is_text, texts in groups if is_text)
    lines = (" ".join(line.split()) for line in chain([_caption(table)], before))
    return [*islice(filter(None, lines), _MAX_LINES)][::-1]


def title(table: LexborNode) -> str:
    """The caption, or else the nearest text before the table."""
    if any(child.tag == "caption" for child in table.iter()):
        return _caption(table)
    place: LexborNode | None = table
    while place is not None and place.tag != "body":
        if (before := place.prev) is None:
            place = place.parent
        elif (place := before).tag == "table":
            break
        elif before.tag not in html_text.NO_TEXT_TAGS and (text := html_text.text(before)):
            return text
    return ""


def _caption(table: LexborNode) -> str:
    return next((html_text.text(child) for child in table.iter() if child.tag == "caption"), "")


def _texts_before(table: LexborNode) -> Iterator[str | None]:
    """The text nodes back to the previous table, nearest first. None stands for a line break."""
    node = table
    while True:
        if (before := node.prev) is None:
            if (parent := node.parent) is None or parent.tag == "body":
                return
            node = parent
            if node.tag not in _INLINE:
                yield None
            continue
        for node in _last_descendants(before):
            if node.tag == "table" or _is_hidden_tab(node):
                return
            if node.is_text_node:
                yield node.text()
            elif node.tag not in _INLINE and _is_shown(node):
                yield None


def _last_descendants(node: LexborNode) -> Iterator[LexborNode]:
    """The node, its last child, that child's last child and so on, while they are shown."""
    yield node
    while _is_shown(node) and (child := node.last_child) is not None:
        yield (node := child)


def _is_hidden_tab(node: LexborNode) -> bool:
    return node.is_element_node and not _is_shown(node) and node.css_first("table") is not None


def _is_shown(node: LexborNode) -> bool:
    if node.tag in _NOT_SHOWN or not node.is_element_node:
        return False
    return not html_style.is_hidden(node.attributes)
