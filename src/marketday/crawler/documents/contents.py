"""What a document holds, apart from the prices that its layout reads."""

from collections.abc import Iterator
from typing import NamedTuple

from marketday.clean import Vocabulary
from marketday.clean.text import fold
from marketday.errors import MarketdayError
from marketday.extract import Document
from marketday.extract.cell_kinds import is_number
from marketday.extract.cells import read_tables
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import Grid
from marketday.extract.layout import Layout
from marketday.extract.table_spec import Pick
from marketday.infer_layout.candidates import recognise_format
from marketday.infer_layout.other_tables import passed_over
from marketday.store.document_index import Content

_MIN_ROWS_WITH_NUMBERS = 3
_COMPARED_TITLE = 8
_BODY = Pick(css="html")


class UnreadPart(NamedTuple):
    name: str
    has_prices: bool = False
    is_scan: bool = False


def content_of(document: Document, title: str, *, is_file: bool) -> Content:
    """For a document that its layout cannot read. `title` is its link's text."""
    try:
        opened = document.opened()
        format = recognise_format(opened)
        grids = [candidate.grid for candidate in format.candidates(opened)]
        if any(map(_has_figures, grids)) or any(format.unreadable_parts(opened)):
            return Content.FIGURES
    except MarketdayError:
        return Content.FIGURES
    if opened.is_binary:
        return Content.TEXT
    # An article repeats its title. A page that does not is probably an error page.
    start, text = (("".join(fold(t).split())) for t in (title, opened.pick(_BODY) or ""))
    is_article = not is_file and start[:_COMPARED_TITLE] in text
    return Content.TEXT if is_article else Content.DEAD


def unread_parts(
    document: Document, layout: Layout, vocabulary: Vocabulary
) -> Iterator[UnreadPart]:
    """For a document that its layout reads."""
    opened = document.opened(layout.table.member, layout.table.encoding)
    format = FORMATS[layout.table.format]
    if any(format.unreadable_parts(opened)):
        yield UnreadPart("a page that cannot be read, such as a scan", is_scan=True)
    for table in passed_over(document, layout, vocabulary):
        yield UnreadPart("a table with other columns, which is not read", table.has_prices)
    readings = read_tables(opened, layout)
    if not (layout.table.matching or layout.table.rows or format.has_keys):
        heads = {tuple(line) for reading in readings for line in reading.data.head[-1:]}
        read = {tuple(row) for reading in readings for row in reading.grid.rows}
        for grid in (candidate.grid for candidate in format.candidates(opened)):
            rows = {*map(tuple, grid.rows)}
            if rows & heads and rows - read and _has_figures(grid):
                yield UnreadPart("another table with the same columns (set table.all)", True)


def _has_figures(grid: Grid) -> bool:
    return sum(any(map(is_number, row[1:])) for row in grid.rows) >= _MIN_ROWS_WITH_NUMBERS
