"""The text that a reader sees in one cell of an HTML table.

Only elements inside the cell count. A table, row or cell that is hidden itself still has real data:
a script shows it as another tab or page.
"""

import re
from collections.abc import Iterator
from itertools import count

from selectolax.lexbor import LexborNode

from marketday.extract import html_style, html_text, runs
from marketday.extract.runs import Run

_COLOUR = re.compile(r"(?<![\w-])color\s*:\s*([^;]+)")
_FONT = re.compile("font-family|mso-")


def text(cell: LexborNode) -> str:
    first = cell.first_child
    if first is None or (first.is_text_node and first.next is None):
        return cell.text().strip()
    if not html_text.has_unclear_text(cell.inner_html or ""):
        return html_text.text(cell)
    return runs.join([*_runs(cell)])


def value(node: LexborNode, attribute: str | None) -> str | None:
    return node.attributes.get(attribute) if attribute else text(node)


def _runs(cell: LexborNode) -> Iterator[Run]:
    """A new group starts and ends with each element, unless the element only sets a font."""
    groups, group = count(1), 0
    # What is left to visit, with the style and colour that it inherits. None ends an element.
    stack: list[tuple[LexborNode | None, Run, str]] = []

    def visit_children(parent: LexborNode, style: Run, colour: str) -> None:
        stack.extend((node, style, colour) for node in [*parent.iter(include_text=True)][::-1])

    visit_children(cell, Run(""), "")
    while stack:
        node, style, colour = stack.pop()
        if node is None:
            group = next(groups)
            yield style
        elif node.is_text_node:
            yield style._replace(text=node.text(), group=(group, colour))
        elif node.is_element_node and node.tag not in html_text.NO_TEXT_TAGS:
            style = _style(node, style)
            if not _continues_text(node):
                edge = style._replace(text=" " if html_text.is_break(node.tag or "") else "")
                stack.append((None, edge, ""))
                group = next(groups)
                yield edge
            visit_children(node, style, _colour(node) or colour)


def _style(node: LexborNode, inherited: Run) -> Run:
    attributes = node.attributes
    is_tiny = html_style.has_no_size(attributes) and _is_leaf(node)
    is_raised = node.tag == "sup" or "super" in (attributes.get("style") or "")
    return Run(
        "",
        hidden=inherited.hidden or is_tiny or html_style.is_hidden(attributes),
        struck=inherited.struck or html_style.is_struck(node.tag or "", attributes),
        raised=inherited.raised or is_raised,
    )


def _continues_text(node: LexborNode) -> bool:
    """Word processors split a number into spans that set a font, or that hold one space."""
    if node.tag not in ("span", "font"):
        return node.tag == "wbr"
    attributes = node.attributes
    sets_font = attributes.keys() & {"lang", "face"} or _FONT.search(attributes.get("style") or "")
    is_space = _is_leaf(node) and node.text().isspace()
    return is_space or bool(sets_font and "class" not in attributes)


def _is_leaf(node: LexborNode) -> bool:
    return next(node.iter(), None) is None


def _colour(node: LexborNode) -> str:
    found = _COLOUR.search(node.attributes.get("style") or "")
    return found[1].strip() if found else node.attributes.get("color") or ""
