"""A table whose header and body are two <table>s in a row, so that the body can scroll."""

from collections.abc import Sequence
from itertools import islice, pairwise

from selectolax.lexbor import LexborNode

from marketday.extract.cell_kinds import is_number
from marketday.extract.formats import html_rows
from marketday.extract.formats.html_context import context
from marketday.extract.grid import Line
from marketday.extract.response_body import ResponseBody

_MAX_HEADER_ROWS = 3


def second_halves(body: ResponseBody) -> dict[int, LexborNode]:
    """By the `mem_id` of each table that is only a header: the table directly after it."""
    return {
        first.mem_id: second
        for first, second in pairwise(body.html.css("table:not(:has(table))"))
        if _is_header(first) and not context(second)
    }


def fit_together(head: Sequence[Line], rest: Sequence[Line]) -> bool:
    """Whether `rest` has the header's columns, and no header of its own."""
    first = next((line for line in rest if len(line) > 1 and any(line)), ())
    # A header may end with an empty cell above the scroll bar.
    named = max((n + 1 for line in head for n, text in enumerate(line) if text), default=0)
    return 1 < named <= len(first) <= max(map(len, head)) and any(map(is_number, first))


def _is_header(table: LexborNode) -> bool:
    rows = [*islice(html_rows.direct_rows(table), _MAX_HEADER_ROWS + 1)]
    if not 0 < len(rows) <= _MAX_HEADER_ROWS:
        return False
    return not any(is_number(text) for line in html_rows.lines_of(rows) for text in line)
