"""The rows of an HTML table, or of a list that is laid out like one."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from marketday.errors import Cause, PageError
from marketday.extract import html_text
from marketday.extract.document import Document
from marketday.extract.grid import Grid, Line, check_shape
from marketday.extract.layout import Table
from marketday.extract.spans import Spanning, spread, whole_number

_SECTIONS = ("thead", "tbody", "tfoot")
_UNSEEN = ("script", "style", "-comment")
_PAGE_END = re.compile(r"</html>\s*(?:<!--[^>]*-->\s*)*$")
_ROW_END = re.compile(r"</(?:tr|tbody|tfoot|div|form|body|html)>\s*$")


class Row(list[str]):
    """A row's cells, with the element that a column's `css` is looked for in."""

    def __init__(self, cells: Line, element: LexborNode, *, chosen: bool) -> None:
        super().__init__(cells)
        self.element = element
        self.chosen = chosen
        """False for a row that `table.rows` leaves out, which may still be the header."""


def read(document: Document, table: Table, *, with_elements: bool = False) -> list[Grid]:
    selector = table.at or ("body" if table.rows else "table")
    plain = not (table.rows or with_elements)
    if table.all or table.nth > 1:
        matches = document.html.css(selector)
    elif plain and not table.title and (rows := document.skim.table(selector)):
        check_shape(rows)
        return [Grid((), rows)]
    else:
        matches = [*filter(None, [document.html.css_first(selector)])]
    found = matches if table.all else matches[table.nth - 1 : table.nth]
    if not found:
        which = f"table number {table.nth}" if matches else "table"
        raise document.lacks(f'{which} matching "{selector}"')
    if table.all or found[-1].tag == "body":
        document.check_page_ends()
    if found[-1].tag != "body":
        check_closed(document, found[-1])
    elif table.rows and not found[-1].css_first(table.rows):
        raise document.lacks(f'rows matching "{table.rows}"')
    return [
        Grid(
            (),
            lines(node) if plain else _rows(node, table.rows),
            title(node) if table.title else "",
        )
        for node in found
    ]


def lines(node: LexborNode) -> list[list[str]]:
    table = node if node.tag in ("table", *_SECTIONS) else node.css_first("table") or node
    found = html_text.plain_lines(table) or [*spread(map(_cells, _own_rows(table)))]
    check_shape(found)
    return found


def title(node: LexborNode) -> str:
    """The caption, or else the nearest text before the table."""
    if caption := next((child for child in node.iter() if child.tag == "caption"), None):
        return html_text.text(caption)
    place: LexborNode | None = node
    while place is not None and place.tag != "body":
        if (before := place.prev) is None:
            place = place.parent
        elif (place := before).tag == "table":
            break
        elif before.tag not in _UNSEEN and (text := html_text.text(before)):
            return text
    return ""


def parts(item: LexborNode) -> list[LexborNode]:
    """The cells of a list's item: its children, below any wrapper such as a link."""
    while len(children := [part for part in item.iter() if part.tag not in _UNSEEN]) == 1:
        (item,) = children
    return children or [item]


def check_closed(document: Document, element: LexborNode) -> None:
    """The parser closes what a cut body left open, but then nothing follows it."""
    node: LexborNode | None = element
    while node is not None and node.next is None:
        node = node.parent
    if node is not None:
        return
    # A page that ends properly has only forgotten a tag. An export often ends with its last row.
    source = document.text.lower()
    ending = _ROW_END if document.is_file else _PAGE_END
    if not ending.search(source[-1000:]) or source.count("<html") > 1:
        raise PageError("is cut short inside its table", cause=Cause.TRUNCATED)


def _rows(node: LexborNode, selector: str | None) -> list[Row]:
    own = [*_own_rows(node)]
    chosen = [row for row in node.css(selector) if row.mem_id != node.mem_id] if selector else own
    ids = {row.mem_id for row in chosen}
    elements = own if ids <= {row.mem_id for row in own} else chosen
    check_shape(found := [*spread(map(_cells, elements))])
    return [
        Row(line, element, chosen=element.mem_id in ids)
        for line, element in zip(found, elements, strict=True)
    ]


def _own_rows(parent: LexborNode) -> Iterator[LexborNode]:
    for child in parent.iter():
        if child.tag == "tr":
            yield child
        elif child.tag in _SECTIONS:
            yield from _own_rows(child)


def _cells(row: LexborNode) -> Sequence[Spanning]:
    if row.tag != "tr":
        return [Spanning(html_text.text(part)) for part in parts(row)]
    return [_cell(cell) for cell in row.iter() if cell.tag in ("td", "th")]


def _cell(cell: LexborNode) -> Spanning:
    attributes = cell.attributes
    if "colspan" not in attributes and "rowspan" not in attributes:
        return Spanning(html_text.text(cell))
    columns, rows = (whole_number(attributes.get(name)) for name in ("colspan", "rowspan"))
    return Spanning(html_text.text(cell), columns, rows)
