"""Extracts a response's tables as text, with each column named after its field."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from itertools import chain, compress

from marketday.clean import parse_date, stored_extra
from marketday.errors import Cause, PageError
from marketday.extract import data_rows, patterns, sections, twin_tables
from marketday.extract.document import Document
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import Grid
from marketday.extract.layout import Layout, TableLayout
from marketday.extract.table_spec import TableSpec
from marketday.extract.tables import TableReading, read_table

_QUOTE = ("market", "region", "date", "product", "spec", "origin", "unit", "low", "avg", "high")


@dataclass(frozen=True, slots=True)
class Cells:
    count: int
    fields: Mapping[str, Sequence[str]]
    """The text of each field that the layout gives. If needed, also `extra` (a JSON object) and
    `rejection` (why the row must be rejected, or "")."""
    ids: Sequence[str] | None = None
    new_columns: tuple[str, ...] = ()
    """Headers that the layout does not name. Their cells are in `extra`."""
    wide_rows: int | None = None
    guessed_codec: str | None = None
    """The encoding that the text was read in, if it had to be detected."""

    @property
    def listed(self) -> int:
        """The number of rows on the site, before a wide table is unpivoted."""
        return self.count if self.wide_rows is None else self.wide_rows

    def stored_row(self, row: int) -> dict[str, str]:
        """One row's fields, in the form in which a rejected exchange rate is stored."""
        cells = {name: texts[row] for name, texts in self.fields.items()}
        if rejection := cells.pop("rejection", ""):
            extra = stored_extra(cells["extra"], rejection)
            cells["extra"] = json.dumps(extra, ensure_ascii=False)
        return cells


def extract(document: Document, layout: Layout) -> Cells:
    table = layout.table
    if document.response.status == HTTPStatus.NO_CONTENT:
        return Cells(0, {})
    document = document.opened(table.member, table.encoding)
    try:
        readings = read_tables(document, layout)
    except PageError as error:
        if error.cause != Cause.TRUNCATED and table.empty and document.pick_all(table.empty):
            return Cells(0, {})
        raise
    count, fields = quote_fields(readings, layout)
    ids = [text for reading in readings for text in reading.ids or ()]
    return Cells(
        count,
        fields,
        ids if ids and len(ids) == count else None,
        tuple(dict.fromkeys(name for reading in readings for name in reading.new_columns)),
        sum(len(reading.data.rows) for reading in readings),
        None if document.known_codec or document.is_binary else document.codec,
    )


def read_tables(document: Document, layout: Layout) -> list[TableReading]:
    """Each table is read once, by the first kind that selects it. Only `more` may be absent."""
    # The readings refer to the layout, so its id stays unique while they are cached.
    return document.cached((id(layout),), lambda: _read_tables(document, layout))


def _read_tables(document: Document, layout: Layout) -> list[TableReading]:
    readings: dict[int, TableReading] = {}
    for kind in layout.kinds:
        grids = select_tables(document, kind)
        if not grids and kind is layout:
            names = ", ".join(str(column) for column in layout.places if column.header)
            titled = f' titled "{layout.table.titled}"' if layout.table.titled else ""
            problem = f"has no table{titled} with the layout's columns"
            raise PageError(problem, cause=Cause.CHANGED_LAYOUT, detail=names)
        if kind.table.only and grids:
            twin_tables.check_no_twin(document, grids[0])
        latest = latest_date(readings.values())
        for grid in (grid for grid in grids if id(grid) not in readings):
            readings[id(grid)] = read_table(document, grid, kind, latest)
    return [*readings.values()]


def latest_date(readings: Iterable[TableReading]) -> str:
    return str(max((day for reading in readings for day in reading.dates), default=""))


def select_tables(document: Document, layout: TableLayout) -> list[Grid]:
    table, format = layout.table, FORMATS[layout.table.format]
    if not table.matching:
        read = format.read_with_elements if layout.reads_markup else format.read
        return read(document, table.with_context(layout.reads_titles))
    found = [grid for grid in all_tables(document, table) if _matches(grid, layout)]
    return found if table.all else found[table.nth - 1 : table.nth]


def all_tables(document: Document, table: TableSpec) -> list[Grid]:
    """The tables that `matching` chooses among. They are the same objects on every call."""
    key = table.format, table.at, table.delimiter
    return document.cached(key, lambda: sections.find_tables(uncut_grids(document, table)))


def uncut_grids(document: Document, table: TableSpec) -> list[Grid]:
    """The sheets or tables that `all_tables` cuts apart, with the same row objects."""

    def read() -> list[Grid]:
        every = table.model_copy(update={"all": True, "nth": 1}).with_context(True)
        return FORMATS[table.format].read(document, every)

    return document.cached(("uncut", table.format, table.at, table.delimiter), read)


def quote_fields(
    readings: Sequence[TableReading], layout: Layout
) -> tuple[int, Mapping[str, Sequence[str]]]:
    """The number of quotes in all the tables, and their fields."""
    if len(readings) == 1:
        return readings[0].count, readings[0].fields
    is_new = [flag for flags in new_quotes(readings, layout) for flag in flags]
    names = dict.fromkeys(name for reading in readings for name in reading.fields)
    fields = {}
    for name in names:
        texts = chain.from_iterable(field_texts(reading, name, layout) for reading in readings)
        fields[name] = [*compress(texts, is_new)]
    return sum(is_new), fields


def new_quotes(readings: Iterable[TableReading], layout: Layout) -> Iterator[list[bool]]:
    """For each table and each of its quotes, whether no earlier table has the same quote."""
    seen: set[tuple[str, ...]] = set()
    for reading in readings:
        if not reading.layout.table.matching:
            yield [True] * reading.count
            continue
        quotes = [*zip(*(field_texts(reading, name, layout) for name in _QUOTE), strict=True)]
        yield [quote not in seen for quote in quotes]
        seen.update(quotes)


def field_texts(reading: TableReading, name: str, layout: Layout) -> Sequence[str]:
    """With several kinds of table, dates get one form, since each kind has its own format."""
    texts = reading.fields.get(name) or [""] * reading.count
    if name != "date" or not layout.more:
        return texts
    format = reading.layout.table.date_format
    return [str(parse_date(text, format) or text) for text in texts]


def _matches(grid: Grid, layout: TableLayout) -> bool:
    if (titles := data_rows.find_titles(grid, layout)) is None:
        return False
    return not layout.table.titled or any(patterns.first_in_each(layout.table.titled, titles))
