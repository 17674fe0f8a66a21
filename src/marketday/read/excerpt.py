"""Finds the cells that one quote of a page was read from, and cuts out the rows around them."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from marketday.errors import PageError
from marketday.extract import Document, patterns
from marketday.extract.cells import new_quotes, read_tables, uncut_grids
from marketday.extract.columns import Columns
from marketday.extract.data_rows import Block
from marketday.extract.formats import csv, html_rows, workbook, xml
from marketday.extract.formats.pdf.geometry import Box
from marketday.extract.formats.pdf.tables import PlacedRow
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import ElementRow, Grid, Line, RowPart, header_key
from marketday.extract.spans import parse_span
from marketday.extract.table_spec import Column, TableSpec
from marketday.extract.tables import TableReading
from marketday.ingest.pages import ParsedPage
from marketday.limits import MAX_DRAWN_TEXT_LENGTH
from marketday.spreadsheet import column_letters

PRICE_FIELDS = ("low", "avg", "high", "range")

_NEIGHBOURS = 5
"""The rows above and below the quote, and in a wide table the columns beside its prices."""
_MAX_COLUMNS = 24
_MAX_TITLES = 4


class Cell(NamedTuple):
    text: str
    field: str = ""
    """The field of the quote that was read from it, if any."""

    @property
    def is_price(self) -> bool:
        return self.field in PRICE_FIELDS


class ExcerptRow(NamedTuple):
    number: int | None
    """Of its line, row or record in the original, if that has numbers."""
    cells: Sequence[Cell]
    is_header: bool
    follows_gap: bool

    @property
    def is_marked(self) -> bool:
        return any(cell.field for cell in self.cells)


class ExcerptColumn(NamedTuple):
    name: str
    """Its letters in a sheet, and otherwise empty."""
    has_price: bool
    follows_gap: bool


class Place(NamedTuple):
    format: str
    part: str
    """The sheet's name, the table's number, or the path of the records. It may be empty."""
    number: int
    """Of the row, the line, the record, or the PDF's page."""
    cells: Sequence[str] = ()
    """In a sheet: the cells of the prices, such as "D7"."""


class PdfPage(NamedTuple):
    content: bytes
    number: int
    boxes: Sequence[Box]

    def as_png(self) -> bytes:
        from marketday.extract.formats.pdf.render import render_page

        return render_page(*self)


@dataclass(frozen=True, slots=True)
class Excerpt:
    place: Place
    titles: Sequence[str]
    columns: Sequence[ExcerptColumn]
    rows: Sequence[ExcerptRow]
    width: int
    """The number of columns of the whole table."""
    selected: Sequence[tuple[str, Cell]]
    """What was read from the row's markup and not from a cell, with each value's selector."""
    member: str | None
    """The name or the pattern that chose the file in a zip."""
    is_text: bool
    pdf: PdfPage | None


_Marks = Mapping[tuple[int, int], str]
"""The field of each cell that was read, by its row and column in the uncut grid."""


def excerpt(document: Document, page: ParsedPage, position: int) -> Excerpt:
    """`position` is that of the quote among all those of the page."""
    readings = read_tables(document, page.layout)
    reading, quote = _find_quote(document, page, position)
    table = reading.layout.table
    own = reading.data.rows[reading.quotes[quote].row if reading.cross_tab else quote]
    grids = uncut_grids(document, table) if table.matching else [reading.grid]
    grid, indexes = next(
        (grid, indexes)
        for grid in grids
        if id(_whole(own)) in (indexes := _row_indexes(document, grid))
    )
    cells, selected = _quote_cells(reading, quote, own)
    marks = {
        (indexes[id(_whole(line))], _whole_column(line, column)): field
        for line, column, field in cells
    }
    prices = sorted(at for at, field in marks.items() if field in PRICE_FIELDS)
    row = prices[0][0] if prices else indexes[id(_whole(own))]

    numbers = _row_numbers(document, table, grid)
    headers = _header_rows(reading, grid, indexes, own)
    shown = _shown_rows(reading, grid, indexes, {row, *(n for n, _ in marks)}, headers)
    width = max(len(line) for _, line, _ in shown)
    columns = _shown_columns(width, marks)
    is_sheet = FORMATS[table.format].has_sheets
    letters = {n: column_letters(n) if is_sheet else "" for n in columns}
    if pdf := _pdf_page(document, grid, row, prices or [*marks]):
        place = Place(table.format, "", pdf.number)
    else:
        names = [f"{letters[column]}{numbers[n]}" for n, column in prices if is_sheet]
        place = Place(table.format, _part(document, readings, reading, grid), numbers[row], names)

    def cut(n: int | None, line: Line) -> list[Cell]:
        texts = (line[column] if column < len(line) else "" for column in columns)
        fields = (marks.get((n, column), "") if n is not None else "" for column in columns)
        return [*map(Cell, map(_shortened, texts), fields)]

    places = [n for n, _, _ in shown if n is not None]
    rows = [
        ExcerptRow(
            None if n is None or pdf else numbers[n],
            cut(n, line),
            is_header,
            n is not None and n > 0 and n - 1 not in places and not is_header,
        )
        for n, line, is_header in shown
    ]
    priced = {column for _, column in prices}
    return Excerpt(
        place,
        _titles(reading),
        [ExcerptColumn(letters[n], n in priced, n > 0 and n - 1 not in letters) for n in columns],
        rows,
        width,
        selected,
        table.member,
        not document.is_binary,
        pdf,
    )


def _find_quote(document: Document, page: ParsedPage, position: int) -> tuple[TableReading, int]:
    """The quote's table, and its position there. A quote that a table repeats was counted once."""
    readings = read_tables(document, page.layout)
    if len(readings) == 1:
        return readings[0], position

    def list_quotes() -> list[tuple[TableReading, int]]:
        flags = zip(readings, new_quotes(readings, page.layout), strict=True)
        return [(r, n) for r, are_new in flags for n, is_new in enumerate(are_new) if is_new]

    return document.cached(("quotes", id(page.layout)), list_quotes)[position]


def _whole(line: Line) -> Line:
    """The row of the uncut grid that a data row is, or is a part of."""
    return _whole(line.line) if isinstance(line, Block | RowPart) else line


def _whole_column(line: Line, column: int) -> int:
    if isinstance(line, Block | RowPart):
        return _whole_column(line.line, line.places[column])
    return column


def _row_indexes(document: Document, grid: Grid) -> dict[int, int]:
    """By the row object's identity, since rows can be equal."""
    return document.cached(
        ("row indexes", id(grid)), lambda: {id(line): n for n, line in enumerate(grid.rows)}
    )


def _quote_cells(
    reading: TableReading, quote: int, own: Line
) -> tuple[list[tuple[Line, int, str]], list[tuple[str, Cell]]]:
    """The row, column and field of each cell that was read, and the values that are in no cell."""
    across = reading.quotes[quote].cells if reading.cross_tab else {}
    found, selected = list[tuple[Line, int, str]](), list[tuple[str, Cell]]()
    parts = [(field, part) for field, c in reading.layout.columns.items() for part in c.parts]
    for field, part in parts:
        # A table of this row alone tells which of the column's possible headers it uses.
        keyed = FORMATS[reading.layout.table.format].has_keys
        columns, texts = Columns(reading.columns.header, [own], keyed=keyed), None
        with suppress(PageError):  # this row lacks it
            texts = None if field in across else columns.read(field, part)
        if texts is None:
            continue
        used = _element_column(own, part) if part.in_markup else columns.used
        if filled := [n for n in used if n < len(own) and own[n]]:
            found.append((own, filled[0], field))
        elif part.in_markup and texts[0]:
            selector = f"{part.css or ''}{f'[{part.attribute}]' if part.attribute else ''}"
            selected.append((selector, Cell(_shortened(texts[0]), field)))
    lines = reading.data.rows
    found += [(lines[n], c, role) for role, (n, c) in across.items() if c < len(lines[n])]
    # A cell that gives a price and also another field, such as the unit, is shown as a price.
    return sorted(found, key=lambda cell: cell[2] in PRICE_FIELDS), selected


def _element_column(line: Line, column: Column) -> list[int]:
    """The cell whose text has the element that a column selects, if no span has moved it."""
    if not isinstance(line, ElementRow) or column.attribute or not column.css:
        return []
    cells = [cell.mem_id for cell in html_rows.cell_nodes(line.element)]
    node = line.element.css_first(column.css)
    while node is not None and node.mem_id not in cells:
        node = node.parent
    return [cells.index(node.mem_id)] if node is not None and len(cells) == len(line) else []


def _header_rows(
    reading: TableReading, grid: Grid, indexes: Mapping[int, int], own: Line
) -> list[Line]:
    """Joined files can repeat the header in another order. The row is shown under its own."""
    head = [_whole(line) for line in reading.data.head]
    if len(head) == 1 and isinstance(own, Block) and len(own) >= len(reading.data.head[0]):
        wanted = {
            _whole_column(own, n): header_key(text)
            for n, text in enumerate(reading.data.header)
            if text and _has_place(own, n)
        }

        def fits(line: Line) -> bool:
            return all(n < len(line) and header_key(line[n]) == key for n, key in wanted.items())

        if not fits(head[0]):
            above = reversed(grid.rows[: indexes[id(_whole(own))]])
            return [next(filter(fits, above), head[0])]
    return head or [*filter(None, [grid.header])]


def _has_place(line: Line, column: int) -> bool:
    """False for a column that a reordered or a short row lacks."""
    if not isinstance(line, Block | RowPart):
        return column >= 0
    return 0 <= column < len(line.places) and _has_place(line.line, line.places[column])


def _shown_rows(
    reading: TableReading,
    grid: Grid,
    indexes: Mapping[int, int],
    marked: set[int],
    headers: Sequence[Line],
) -> list[tuple[int | None, Line, bool]]:
    """The header, the quote's heading and its neighbours: the index, and whether it is a header."""
    first, last = min(marked), max(marked)
    in_header = {indexes[id(line)] for line in headers if id(line) in indexes}
    top = max((n + 1 for n in in_header if n < first), default=0)
    below = enumerate(grid.rows[last : last + _NEIGHBOURS + 1], last)
    end = max((n for n, line in below if any(line)), default=last)
    near = range(max(top, first - _NEIGHBOURS), end + 1)
    headings = (indexes.get(id(_whole(line)), first) for line in reading.data.headings.lines)
    body = {*near, max((n for n in headings if top <= n < first), default=first)}
    return [
        *((indexes.get(id(line)), line, True) for line in headers),
        *((n, grid.rows[n], False) for n in sorted(body)),
    ]


def _shown_columns(width: int, marks: _Marks) -> list[int]:
    if width <= _MAX_COLUMNS:
        return [*range(width)]
    prices = [column for (_, column), field in marks.items() if field in PRICE_FIELDS] or [0]
    near = (n for price in prices for n in range(price - _NEIGHBOURS, price + _NEIGHBOURS + 1))
    return sorted(n for n in {0, *near, *(column for _, column in marks)} if 0 <= n < width)


def _titles(reading: TableReading) -> list[str]:
    """The nearest texts above the table. They often have its date, market or unit."""
    rows = (*reading.data.skipped, *reading.data.above)
    texts = [*reading.grid.context, *(" ".join(dict.fromkeys(filter(None, r))) for r in rows)]
    return [_shortened(text) for text in dict.fromkeys(filter(None, texts))][-_MAX_TITLES:]


def _row_numbers(document: Document, table: TableSpec, grid: Grid) -> Sequence[int]:
    """For each row of the grid, the number that an editor or a spreadsheet program shows."""

    def find() -> Sequence[int]:
        if table.format == csv.CsvFormat.name:
            return csv.line_numbers(document.text, table.delimiter)
        if table.format == "regex":
            ends = [*accumulate(len(line) + 1 for line in document.text.split("\n"))]
            matches = patterns.all_in(table.at, [document.text])
            return [bisect(ends, m.end() - len(m[0].lstrip())) + 1 for m in matches]
        if table.format == workbook.SheetFormat.name and not document.is_binary:
            return [*_xml_sheet_rows(document.text, grid.title)]
        return range(1, len(grid.rows) + 1)

    return document.cached(("row numbers", id(grid)), find)


def _xml_sheet_rows(text: str, name: str) -> Iterator[int]:
    """Excel's XML format leaves out empty rows, and gives the number of the row after them."""
    sheet = next(s for s in xml.parse(text).iter("Worksheet") if s.get("Name", "") == name)
    number = 0
    for row in sheet.iter("Row"):
        yield (number := parse_span(row.get("Index"), number + 1))
        number += parse_span(row.get("Span"), 0)


def _part(
    document: Document, readings: Sequence[TableReading], reading: TableReading, grid: Grid
) -> str:
    table = reading.layout.table
    format = FORMATS[table.format]
    if format.has_sheets:
        return grid.title
    if format.has_keys:
        return "" if table.format == "regex" else table.at
    if format.has_elements and not grid.place and not table.matching:
        # Tables are numbered only together with their context, which a crawl seldom needs.
        alike = [id(other) for other in readings if other.layout is reading.layout]
        with suppress(PageError):
            grid = format.read(document, table.with_context(True))[alike.index(id(reading))]
    return "".join(filter(str.isdecimal, grid.place))


def _pdf_page(
    document: Document, grid: Grid, row: int, cells: Sequence[tuple[int, int]]
) -> PdfPage | None:
    if not isinstance(own := grid.rows[row], PlacedRow):
        return None
    lines = ((grid.rows[n], column) for n, column in cells)
    boxes = (
        line.box(column)
        for line, column in lines
        if isinstance(line, PlacedRow) and line.page == own.page
    )
    return PdfPage(document.content, own.page, [*dict.fromkeys(filter(None, boxes))])


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_DRAWN_TEXT_LENGTH else f"{text[:MAX_DRAWN_TEXT_LENGTH]}…"
