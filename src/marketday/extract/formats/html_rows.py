"""The rows and cells of an HTML table, or of a list that is laid out like one."""

from collections.abc import Iterable, Iterator, Sequence

from selectolax.lexbor import LexborNode

from marketday.extract import html_cell, html_text
from marketday.extract.grid import ElementRow, check_shape
from marketday.extract.runs import HiddenText, has_digit, is_price
from marketday.extract.spans import SpanningCell, expand_spans, parse_span

_SECTIONS = ("thead", "tbody", "tfoot")


def table_of(node: LexborNode) -> LexborNode:
    """A selector may match an element around the table."""
    return node if node.tag in ("table", *_SECTIONS) else node.css_first("table") or node


def lines(node: LexborNode) -> list[list[str]]:
    table = table_of(node)
    if found := html_text.plain_lines(table):
        check_shape(found)
        return found
    return lines_of(direct_rows(table))


def lines_of(rows: Iterable[LexborNode]) -> list[list[str]]:
    check_shape(found := [*expand_spans(map(cells, rows))])
    _clear_sort_keys(found)
    return found


def element_rows(node: LexborNode, selector: str | None = None) -> list[ElementRow]:
    own = [*direct_rows(node)]
    chosen = [row for row in node.css(selector) if row.mem_id != node.mem_id] if selector else own
    ids = {row.mem_id for row in chosen}
    elements = own if ids <= {row.mem_id for row in own} else chosen
    return [
        ElementRow(line, element, chosen=element.mem_id in ids)
        for line, element in zip(lines_of(elements), elements, strict=True)
    ]


def direct_rows(parent: LexborNode) -> Iterator[LexborNode]:
    for child in parent.iter():
        if child.tag == "tr":
            yield child
        elif child.tag in _SECTIONS:
            yield from direct_rows(child)


def cell_nodes(row: LexborNode) -> list[LexborNode]:
    """The cells of a list item are its children, inside any wrapper such as a link."""
    if row.tag == "tr":
        return [cell for cell in row.iter() if cell.tag in ("td", "th")]
    while len(children := [c for c in row.iter() if c.tag not in html_text.NO_TEXT_TAGS]) == 1:
        (row,) = children
    return children or [row]


def cells(row: LexborNode) -> Sequence[SpanningCell]:
    nodes = cell_nodes(row)
    if row.tag != "tr":
        return [SpanningCell(html_cell.text(node)) for node in nodes]
    read = _header_text if all(node.tag == "th" for node in nodes) else html_cell.text
    return [_with_spans(read(node), node) for node in nodes]


def _header_text(cell: LexborNode) -> str:
    """A header keeps its hidden text, because stored layouts name columns by the whole text."""
    whole = html_text.text(cell)
    return html_cell.text(cell) if is_price(whole) else whole


def _with_spans(text: str, cell: LexborNode) -> SpanningCell:
    attributes = cell.attributes
    if "colspan" not in attributes and "rowspan" not in attributes:
        return SpanningCell(text)
    return SpanningCell(text, *(parse_span(attributes.get(key)) for key in ("colspan", "rowspan")))


def _clear_sort_keys(rows: list[list[str]]) -> None:
    """Empties a cell that has only hidden text, if its column shows numbers in other rows.

    That text is the sort key of a missing price. A row or a column that is all hidden is data.
    """
    partly_hidden = [row for row in rows if HiddenText in map(type, row) and any(_shown(row))]
    if not partly_hidden:
        return
    numeric = {n for row in rows[1:] for n, text in enumerate(_shown(row)) if has_digit(text)}
    for row in partly_hidden:
        row[:] = [text if n in numeric else row[n] for n, text in enumerate(_shown(row))]


def _shown(row: Sequence[str]) -> list[str]:
    return ["" if isinstance(text, HiddenText) else text for text in row]
