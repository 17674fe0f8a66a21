"""Extracts a response's table as text, with each column named after its field."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from marketday.clean import find_date, parse_date, stored_extra
from marketday.errors import Cause, PageError
from marketday.extract import data_rows, extra_columns, unpivot
from marketday.extract.columns import Columns
from marketday.extract.document import Document
from marketday.extract.formats.base import Format
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import Grid, Numeral, header_key
from marketday.extract.layout import Layout

_NUMBERS = ("low", "avg", "high", "volume")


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
    format = FORMATS[table.format]
    read = format.read_with_elements if layout.reads_markup else format.read
    try:
        parts = [_read_grid(grid, layout, format) for grid in read(document, table)]
    except PageError as error:
        if error.cause != Cause.TRUNCATED and table.empty and document.pick_all(table.empty):
            return Cells(0, {})
        raise
    return _apply_values(parts[0] if len(parts) == 1 else _concatenate(parts), document, layout)


def _read_grid(grid: Grid, layout: Layout, format: Format) -> Cells:
    table = layout.table
    found = data_rows.find_data_rows(grid, layout)
    if not found.rows and not found.header and (format.has_keys or table.rows):
        return Cells(0, {})
    columns = Columns(found.header, found.rows, keyed=format.has_keys)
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
            fields[field] = _fill_empty(fields.get(field), texts)
    labels = unpivot.column_labels(columns, table.across, table) if table.across else {}
    columns.used |= dict.fromkeys(labels, "avg")

    # If every field is read with a CSS selector, the row's child elements are not columns.
    is_list = not found.header and all(column.in_markup for column in layout.places)
    others = {} if is_list else extra_columns.other_columns(columns, table)
    rejections = () if is_list else extra_columns.ragged_row_reasons(found, columns)
    if others or rejections:
        fields["extra"] = extra_columns.as_json(others) if others else [""] * count
    if rejections:
        fields["rejection"] = rejections
    known = set(map(header_key, table.extra))
    new = tuple(name for name in others if header_key(name) not in known)
    if not table.across:
        return Cells(count, fields, ids, new)
    rows, names, values = unpivot.unpivot(columns, labels, rejections)
    fields = {field: [texts[row] for row in rows] for field, texts in fields.items()}
    fields |= {table.across.field: names, table.across.value: values}
    ids = ids and [f"{ids[row]} {name}" for row, name in zip(rows, names, strict=True)]
    return Cells(len(rows), fields, ids, new, wide_rows=count)


def _concatenate(parts: Sequence[Cells]) -> Cells:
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


def _apply_values(cells: Cells, document: Document, layout: Layout) -> Cells:
    fields = dict(cells.fields)
    for field, pick in layout.values.items() if cells.count else ():
        if field not in fields:
            fields[field] = [document.require(pick, field)] * cells.count
        elif not all(fields[field]) and (default := document.pick(pick)):
            fields[field] = [text or default for text in fields[field]]
    if "date" in fields and "date" not in layout.columns:
        days = {text: _date_in_text(text, layout.table.date_format) for text in set(fields["date"])}
        fields["date"] = [days[text] for text in fields["date"]]
    for name in fields.keys() & _NUMBERS if layout.table.decimal == "," else ():
        fields[name] = [t.replace(".", ",") if isinstance(t, Numeral) else t for t in fields[name]]
    guess = None if document.known_codec or document.is_binary else document.codec
    return Cells(cells.count, fields, cells.ids, cells.new_columns, cells.wide_rows, guess)


def _date_in_text(text: str, format: str | None) -> str:
    """Takes the date out of a title. Cleaning would reject the words around it."""
    return text if parse_date(text, format) else str(find_date(text, format) or text)


def _fill_empty(texts: Sequence[str] | None, defaults: Sequence[str]) -> Sequence[str]:
    return (
        [text or other for text, other in zip(texts, defaults, strict=True)] if texts else defaults
    )
