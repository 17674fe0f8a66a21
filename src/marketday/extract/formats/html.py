"""HTML tables, and lists that are laid out like tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from marketday.config.validators import check_selector
from marketday.errors import Cause, PageError
from marketday.extract import html_text
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.formats.xml import is_declared_xml
from marketday.extract.grid import ElementRow, Grid, check_shape
from marketday.extract.response_body import ResponseBody
from marketday.extract.spans import SpanningCell, expand_spans, parse_span
from marketday.extract.table_spec import TableSpec

_MARKUP = re.compile(r"<(?:!doctype html|html|body|table|ul|div)\b", re.IGNORECASE)
_ITEM_TAGS = ("li", "div", "dd", "dl", "ul", "p", "a")
_MIN_LIST_ITEMS = 3
_SECTIONS = ("thead", "tbody", "tfoot")
_HIDDEN = ("script", "style", "-comment")
_PAGE_END = re.compile(r"</html>\s*(?:<!--[^>]*-->\s*)*$")
_ROW_END = re.compile(r"</(?:tr|tbody|tfoot|div|form|body|html)>\s*$")


class HtmlFormat(Format):
    name = "html"
    has_elements = True
    combines_tables = True

    def matches_text(self, head: str) -> bool:
        if is_declared_xml(head) or not _MARKUP.search(head):
            return False
        return head[0] == "<" or "<tr" in head.lower() or "<html" in head

    def check(self, table: TableSpec) -> None:
        if table.at:
            check_selector(table.at)

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        return _read(body, table, plain=not table.rows)

    def read_with_elements(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        return _read(body, table, plain=False)

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        for node in body.html.css("table"):
            yield Candidate(Grid((), lines(node)), node=node)

    def fallback_candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        """Lists of similar items, and tables whose header is a separate <table>."""
        for node in body.html.css("ul, ol, dl, div, section"):
            children = [*node.iter()]
            tag, times = Counter(c.tag for c in children).most_common(1)[0] if children else ("", 0)
            if times >= _MIN_LIST_ITEMS and tag in _ITEM_TAGS:
                items = (_item_cells(child) for child in children if child.tag == tag)
                rows = [[*map(html_text.text, cells)] for cells in items]
                yield Candidate(Grid((), rows), node=node, row_tag=tag)
            if len(halves := node.css("table")) == 2 and not halves[0].css_first("table table"):
                head, rest = map(lines, halves)
                if 0 < len(head) <= 2:
                    yield Candidate(Grid((), head + rest), node=node, row_tag="tr")


def lines(node: LexborNode) -> list[list[str]]:
    table = node if node.tag in ("table", *_SECTIONS) else node.css_first("table") or node
    found = html_text.plain_lines(table) or [*expand_spans(map(_cells, _direct_rows(table)))]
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
        elif before.tag not in _HIDDEN and (text := html_text.text(before)):
            return text
    return ""


def check_closed(body: ResponseBody, element: LexborNode) -> None:
    """Raises PageError if the body ends inside the element.

    The parser closes whatever was left open, but such an element has nothing after it.
    """
    node: LexborNode | None = element
    while node is not None and node.next is None:
        node = node.parent
    if node is not None:
        return
    # A page with a proper ending only lacks an end tag. A saved file often ends with its last row.
    source = body.text.lower()
    ending = _ROW_END if body.is_file else _PAGE_END
    if not ending.search(source[-1000:]) or source.count("<html") > 1:
        raise PageError("is cut short inside its table", cause=Cause.TRUNCATED)


def _read(body: ResponseBody, table: TableSpec, *, plain: bool) -> list[Grid]:
    """With `plain`, rows are only text. That is faster, and allows the fast path."""
    selector = table.at or ("body" if table.rows else "table")
    if table.all or table.nth > 1:
        matches = body.html.css(selector)
    elif plain and not table.title and (rows := body.fast_path.table(selector)):
        check_shape(rows)
        return [Grid((), rows)]
    else:
        matches = [*filter(None, [body.html.css_first(selector)])]
    found = matches if table.all else matches[table.nth - 1 : table.nth]
    if not found:
        which = f"table number {table.nth}" if matches else "table"
        raise body.lacks(f'{which} matching "{selector}"')
    if table.all or found[-1].tag == "body":
        body.check_page_ends()
    if found[-1].tag != "body":
        check_closed(body, found[-1])
    elif table.rows and not found[-1].css_first(table.rows):
        raise body.lacks(f'rows matching "{table.rows}"')
    return [
        Grid(
            (),
            lines(node) if plain else _element_rows(node, table.rows),
            title(node) if table.title else "",
        )
        for node in found
    ]


def _element_rows(node: LexborNode, selector: str | None) -> list[ElementRow]:
    own = [*_direct_rows(node)]
    chosen = [row for row in node.css(selector) if row.mem_id != node.mem_id] if selector else own
    ids = {row.mem_id for row in chosen}
    elements = own if ids <= {row.mem_id for row in own} else chosen
    check_shape(found := [*expand_spans(map(_cells, elements))])
    return [
        ElementRow(line, element, chosen=element.mem_id in ids)
        for line, element in zip(found, elements, strict=True)
    ]


def _direct_rows(parent: LexborNode) -> Iterator[LexborNode]:
    for child in parent.iter():
        if child.tag == "tr":
            yield child
        elif child.tag in _SECTIONS:
            yield from _direct_rows(child)


def _cells(row: LexborNode) -> Sequence[SpanningCell]:
    if row.tag != "tr":
        return [SpanningCell(html_text.text(part)) for part in _item_cells(row)]
    return [_cell(cell) for cell in row.iter() if cell.tag in ("td", "th")]


def _cell(cell: LexborNode) -> SpanningCell:
    attributes = cell.attributes
    if "colspan" not in attributes and "rowspan" not in attributes:
        return SpanningCell(html_text.text(cell))
    columns, rows = (parse_span(attributes.get(name)) for name in ("colspan", "rowspan"))
    return SpanningCell(html_text.text(cell), columns, rows)


def _item_cells(item: LexborNode) -> list[LexborNode]:
    """The cells of a list item: its children, inside any wrapper such as a link."""
    while len(children := [part for part in item.iter() if part.tag not in _HIDDEN]) == 1:
        (item,) = children
    return children or [item]
