"""What a document holds, apart from the prices that its layout reads."""

import re

from marketday.clean import Vocabulary
from marketday.clean.text import fold
from marketday.errors import MarketdayError
from marketday.extract import Document
from marketday.extract.cell_kinds import is_number
from marketday.extract.cells import read_tables
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import Grid
from marketday.extract.layout import Layout
from marketday.extract.link_list import links_at
from marketday.extract.table_spec import Pick
from marketday.infer_layout import Hints
from marketday.infer_layout.candidates import recognise_format
from marketday.infer_layout.choose_table import profile_tables
from marketday.infer_layout.other_tables import passed_over
from marketday.store.document_index import Content

SCAN = "a page that cannot be read, such as a scan"
_MIN_ROWS_WITH_NUMBERS = 3
_COMPARED_TITLE = 8
_MAX_PAGER_TEXT = 10
_SCRIPT_PAGER = re.compile(r"""createPageHTML\((?P<pages>\d\d?)\s*,\s*0\s*,\s*["'](?P<name>\w+)""")
_BODY = Pick(css="html")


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


def unread_parts(document: Document, layout: Layout, vocabulary: Vocabulary) -> list[str]:
    """The parts that may have prices, of a document that its layout reads."""
    opened = document.opened(layout.table.member, layout.table.encoding)
    format = FORMATS[layout.table.format]
    scans = [SCAN for _ in format.unreadable_parts(opened)]
    if layout.table.matching:
        tables = [table.grid for table in passed_over(document, layout, vocabulary)]
    elif layout.table.rows or format.has_keys:
        tables = []
    else:
        read = {tuple(row) for reading in read_tables(opened, layout) for row in reading.grid.rows}
        has_others = any(
            _is_unread(candidate.grid, read) for candidate in format.candidates(opened)
        )
        found = profile_tables(opened, format, Hints(), vocabulary) if has_others else ()
        tables = [table.candidate.grid for table in found if table.looks_like_prices]
        tables = [grid for grid in tables if _is_unread(grid, read)]
    return [*scans, *(f"a table that its layout does not read, {_name(grid)}" for grid in tables)]


def later_pages(article: Document) -> list[str]:
    """A long article continues at its own URL with a page number."""
    here = article.response.url
    stem = re.sub(r"\.\w{3,5}$|/$", "", here)
    extension = here.removeprefix(stem)
    numbered = re.compile(
        rf"{re.escape(stem)}[-_/]\d\d?{re.escape(extension)}|{re.escape(here)}[?&]page\w*=\d\d?"
    )
    links = [link for link in links_at(article, "a[href]") if len(link.text) <= _MAX_PAGER_TEXT]
    urls = [link.url for link in links if numbered.fullmatch(link.url) and link.text != "1"]
    if (pager := _SCRIPT_PAGER.search(article.text)) and stem.endswith(pager["name"]):
        urls += (f"{stem}_{number}{extension}" for number in range(1, int(pager["pages"])))
    return [*dict.fromkeys(urls)]


def _name(grid: Grid) -> str:
    first_line = " | ".join(filter(None, next(filter(any, grid.rows))))[:60]
    return f'"{first_line}" in {grid.place}' if grid.place else f'"{first_line}"'


def _is_unread(grid: Grid, read: set[tuple[str, ...]]) -> bool:
    return _has_figures(grid._replace(rows=[row for row in grid.rows if tuple(row) not in read]))


def _has_figures(grid: Grid) -> bool:
    return sum(any(map(is_number, row[1:])) for row in grid.rows) >= _MIN_ROWS_WITH_NUMBERS
