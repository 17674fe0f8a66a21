"""HTML tables, and lists that are laid out like tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from marketday.config.validators import check_selector
from marketday.errors import Cause, PageError
from marketday.extract import dittos
from marketday.extract.formats import html_nested, html_rows, html_split
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.formats.html_context import context, title
from marketday.extract.formats.html_rows import lines
from marketday.extract.formats.xml import is_declared_xml
from marketday.extract.grid import Grid, Line, check_shape
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec

__all__ = ["HtmlFormat", "check_closed", "lines", "title"]

_MARKUP = re.compile(r"<(?:!doctype html|html|body|table|ul|div)\b", re.IGNORECASE)
_ITEM_TAGS = ("li", "div", "dd", "dl", "ul", "p", "a")
_MIN_LIST_ITEMS = 3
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
        if table.nested and table.rows:
            raise ValueError("give nested or rows, not both")

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        return _read(body, table, plain=not table.rows)

    def read_with_elements(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        return _read(body, table, plain=False)

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        parts: set[int] = set()
        for node in body.html.css("table"):
            if node.mem_id in parts:
                continue
            if inner := html_nested.inner_tables(node):
                parts.update(part.mem_id for part in inner)
                grid = _in_context(body, node, html_nested.flatten(node))
                yield Candidate(grid, {"nested": True}, node)
                continue
            rows, second = lines(node), body.parsed(html_split.second_halves).get(node.mem_id)
            if second is not None and html_split.fit_together(rows, rest := lines(second)):
                parts.add(second.mem_id)
                yield Candidate(_in_context(body, node, rows + rest), {"nested": True}, node)
            else:
                yield Candidate(_in_context(body, node, rows), node=node)

    def fallback_candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        """Lists of similar items, and tables whose header is a separate <table>."""
        for node in body.html.css("ul, ol, dl, div, section"):
            children = [*node.iter()]
            tag, times = Counter(c.tag for c in children).most_common(1)[0] if children else ("", 0)
            if times >= _MIN_LIST_ITEMS and tag in _ITEM_TAGS:
                rows = html_rows.lines_of(child for child in children if child.tag == tag)
                yield Candidate(_in_context(body, node, rows), node=node, row_tag=tag)
            if len(halves := node.css("table")) == 2 and not halves[0].css_first("table table"):
                head, rest = map(lines, halves)
                if 0 < len(head) <= 2:
                    yield Candidate(_in_context(body, node, head + rest), node=node, row_tag="tr")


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
    is_simple = plain and not (table.title or table.nested)
    if table.all or table.nth > 1:
        matches = body.html.css(selector)
    elif is_simple and (rows := body.fast_path.table(selector)):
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
    grids = []
    for node in found:
        cells = _rows(body, node, table, plain=plain)
        grids.append(_in_context(body, node, cells) if table.title else Grid((), cells))
    return grids


def _rows(body: ResponseBody, node: LexborNode, table: TableSpec, *, plain: bool) -> Sequence[Line]:
    if not table.nested:
        return lines(node) if plain else html_rows.element_rows(node, table.rows)
    first = html_rows.table_of(node)
    rows = html_nested.flatten(first)
    if (second := body.parsed(html_split.second_halves).get(first.mem_id)) is not None:
        check_closed(body, second)
        rows += html_rows.element_rows(second)
        check_shape(rows)
    return rows


def _in_context(body: ResponseBody, node: LexborNode, rows: Sequence[Line]) -> Grid:
    number = body.parsed(_table_numbers).get(node.mem_id)
    dittos.fill_rows(rows)
    return Grid((), rows, title(node), context(node), f"table {number}" if number else "")


def _table_numbers(body: ResponseBody) -> dict[int, int]:
    return {node.mem_id: number for number, node in enumerate(body.html.css("table"), 1)}
