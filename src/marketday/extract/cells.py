"""A response's table, with each column named for the field that it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from marketday.clean import MISFIT, find_date, parse_date
from marketday.errors import Cause, PageError
from marketday.extract import data_rows, extra_columns, records, unpivot
from marketday.extract.columns import Columns
from marketday.extract.document import Document
from marketday.extract.formats import csv, html, workbook
from marketday.extract.grid import Grid, Numeral, header_key
from marketday.extract.layout import Layout

_READERS = {
    "csv": csv.read,
    "sheet": workbook.read,
    "json": records.read_json,
    "xml": records.read_xml,
    "regex": records.read_matches,
}
_KEYED = ("json", "xml", "regex")
_NUMBERS = ("low", "avg", "high", "volume")


@dataclass(frozen=True, slots=True)
class Cells:
    count: int
    fields: Mapping[str, Sequence[str]]
    """The text of each field that the layout gives, and of `extra`."""
    ids: Sequence[str] | None = None
    new_columns: tuple[str, ...] = ()
    """Headers that the layout does not name. Their cells are in `extra`."""
    wide_rows: int | None = None

    @property
    def listed(self) -> int:
        """The site's own number of rows, before a wide table's cells each became one."""
        return self.count if self.wide_rows is None else self.wide_rows


def extract(document: Document, layout: Layout) -> Cells:
    table = layout.table
    if document.response.status == HTTPStatus.NO_CONTENT:
        return Cells(0, {})
    document = document.opened(table.member, table.encoding)
    try:
        parts = [_cells(grid, layout) for grid in _grids(document, layout)]
    except PageError as error:
        if error.cause != Cause.TRUNCATED and table.empty and document.pick_all(table.empty):
            return Cells(0, {})
        raise
    return _with_values(parts[0] if len(parts) == 1 else _together(parts), document, layout)


def _grids(document: Document, layout: Layout) -> list[Grid]:
    if layout.table.format != "html":
        return _READERS[layout.table.format](document, layout.table)
    return html.read(document, layout.table, with_elements=layout.reads_markup)


def _cells(grid: Grid, layout: Layout) -> Cells:
    table = layout.table
    found = data_rows.of(grid, layout)
    if not found.rows and not found.header and (table.format in _KEYED or table.rows):
        return Cells(0, {})
    columns = Columns(found.header, found.rows, keyed=table.format in _KEYED)
    read = {field: columns.read(field, column) for field, column in layout.columns.items()}
    fields: dict[str, Sequence[str]]
    fields = {field: texts for field, texts in read.items() if texts is not None}
    ids = columns.read("id", table.id) if table.id else None
    count = len(found.rows)
    title = grid.title
    if table.title == "date":
        title = " | ".join([title, *(" ".join(line) for line in found.above)])
    for field, texts in ((table.groups, found.groups), (table.title, [title] * count)):
        if field:
            fields[field] = _or_else(fields.get(field), texts)
    labels = unpivot.labels(columns, table.across, table) if table.across else {}
    columns.used |= dict.fromkeys(labels, "avg")

    # Where a list's fields are picked from its markup, its child elements are no columns.
    is_list = not found.header and all(column.in_markup for column in layout.places)
    others = {} if is_list else extra_columns.other_columns(columns, table)
    misfits = {} if is_list else extra_columns.misfits(found, columns)
    if others or misfits:
        fields["extra"] = extra_columns.as_json(others | misfits)
    known = set(map(header_key, table.extra))
    new = tuple(name for name in others if header_key(name) not in known)
    if not table.across:
        return Cells(count, fields, ids, new)
    rows, names, values = unpivot.unpivot(columns, labels, misfits.get(MISFIT, ()))
    fields = {field: [texts[row] for row in rows] for field, texts in fields.items()}
    fields |= {table.across.field: names, table.across.value: values}
    ids = ids and [f"{ids[row]} {name}" for row, name in zip(rows, names, strict=True)]
    return Cells(len(rows), fields, ids, new, wide_rows=count)


def _together(parts: Sequence[Cells]) -> Cells:
    names = dict.fromkeys(name for part in parts for name in part.fields)
    fields = {
        name: [text for part in parts for text in part.fields.get(name) or [""] * part.count]
        for name in names
    }
    ids = [text for part in parts for text in part.ids or ()]
    count = sum(part.count for part in parts)
    new = tuple(dict.fromkeys(name for part in parts for name in part.new_columns))
    listed = sum(part.listed for part in parts)
    return Cells(count, fields, ids if ids and len(ids) == count else None, new, listed)


def _with_values(cells: Cells, document: Document, layout: Layout) -> Cells:
    fields = dict(cells.fields)
    for field, pick in layout.values.items() if cells.count else ():
        if field not in fields:
            fields[field] = [document.require(pick, field)] * cells.count
        elif not all(fields[field]) and (default := document.pick(pick)):
            fields[field] = [text or default for text in fields[field]]
    if "date" in fields and "date" not in layout.columns:
        days = {text: _day(text, layout.table.date_format) for text in set(fields["date"])}
        fields["date"] = [days[text] for text in fields["date"]]
    for name in fields.keys() & _NUMBERS if layout.table.decimal == "," else ():
        fields[name] = [t.replace(".", ",") if isinstance(t, Numeral) else t for t in fields[name]]
    return Cells(cells.count, fields, cells.ids, cells.new_columns, cells.wide_rows)


def _day(text: str, format: str | None) -> str:
    """A title has words around its date, which cleaning would reject."""
    return text if parse_date(text, format) else str(find_date(text, format) or text)


def _or_else(texts: Sequence[str] | None, defaults: Sequence[str]) -> Sequence[str]:
    return (
        [text or other for text, other in zip(texts, defaults, strict=True)] if texts else defaults
    )
