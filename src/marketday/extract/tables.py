"""Reads one table: its row paths, its column paths and its context become the fields of quotes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from marketday.clean import find_date, find_dates, parse_date, range_ends
from marketday.extract import column_paths, extra_columns, spaced_numbers
from marketday.extract.columns import Columns
from marketday.extract.data_rows import DataRows, find_data_rows
from marketday.extract.document import Document
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import (
    FOOTNOTE_MARK,
    Grid,
    Numeral,
    check_text_size,
    header_key,
    table_titles,
)
from marketday.extract.headings import BULLETS, is_per_unit, note_mark, note_units, split_unit
from marketday.extract.layout import Pick, TableLayout
from marketday.extract.link_dates import check_no_earlier_date
from marketday.extract.partial_dates import (
    DAY_AS_NAME,
    as_year,
    complete_date,
    day_in_month,
    day_of_month,
)
from marketday.extract.unpivot import CrossTab, Quote, fill_empty, join_texts
from marketday.fields import FieldName

_PRICES = ("low", "avg", "high")
_NUMBERS = (*_PRICES, "volume")

Fields = dict[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class TableReading:
    """A table's quotes, and where in the table they came from."""

    grid: Grid
    layout: TableLayout
    data: DataRows
    columns: Columns
    count: int
    fields: Mapping[str, Sequence[str]]
    ids: Sequence[str] | None = None
    new_columns: tuple[str, ...] = ()
    cross_tab: CrossTab | None = None
    quotes: Sequence[Quote] = ()
    """Only for a cross-tabulation. In a plain list, each data row is one quote."""

    @property
    def dates(self) -> set[date]:
        texts, format = set(self.fields.get("date", ())), self.layout.table.date_format
        return {day for text in texts if (day := parse_date(text, format))}


def read_table(document: Document, grid: Grid, layout: TableLayout, latest: str) -> TableReading:
    """`latest` is the last date of the tables that were read before it."""
    table, format = layout.table, FORMATS[layout.table.format]
    data = find_data_rows(grid, layout)
    columns = Columns(data.header, data.rows, keyed=format.has_keys)
    if not data.rows and not data.header and (format.has_keys or table.rows):
        return TableReading(grid, layout, data, columns, 0, {})
    titles = [*table_titles(grid, [*data.skipped, *data.above]), *grid.inherited]
    context = _Context(document, titles, layout, latest)
    count, fields = len(data.rows), _row_fields(grid, data, columns, layout)
    ids = columns.read("id", table.id) if table.id else None
    cross_tab, quotes = None, list[Quote]()
    if across := table.across:
        if across.rows:
            columns.read("role", across.rows)
        paths = column_paths.read_paths(columns, across, table)
        columns.used |= {path.index: "avg" for path in paths}
        day = context.find("date") if across.dates else ""
        row_dates = fill_empty(fields.get("date"), [day] * count)
        cross_tab = CrossTab(columns, paths, across, row_dates, table.date_format)

    # If every field is read with a CSS selector, the row's child elements are not columns.
    is_list = not data.header and all(column.in_markup for column in layout.places)
    others = {} if is_list else extra_columns.other_columns(columns, table)
    rejections = () if is_list else extra_columns.ragged_row_reasons(data, columns)
    if others or rejections:
        fields["extra"] = extra_columns.as_json(others) if others else [""] * count
    if rejections:
        fields["rejection"] = rejections
    known = set(map(header_key, (*table.extra, *map(columns.name, columns.of_region))))
    new = tuple(name for name in others if header_key(name) not in known)
    if cross_tab:
        quotes = [*cross_tab.quotes(rejections)]
        count, fields = len(quotes), cross_tab.fields(quotes, fields)
        ids = ids and [f"{ids[q.row]} {q.path.name}{q.path.date}{q.path.spec}" for q in quotes]
    if table.note_units and (names := fields.get("product")):
        if across and across.field == "product":  # only the headers still have their marks
            names = [columns.header[quote.path.index] for quote in quotes]
        _apply_note_units(fields, names, document.text)
    if count:
        context.apply(fields, count)
    _prepare_numbers(fields, layout)
    _remove_footnote_marks(fields)
    check_text_size(sum(sum(map(len, texts)) for texts in fields.values()), count)
    return TableReading(grid, layout, data, columns, count, fields, ids, new, cross_tab, quotes)


def pick_value(
    document: Document, field: str, pick: Pick, titles: Sequence[str], format: str | None
) -> str:
    """Of the titles, a date or a unit is taken from the first that has one."""
    texts: Iterable[str] = document.pick_all(pick, titles)
    link = document.response.context
    if field == "date" and (reference := link.get("link_reference")):
        texts = (str(day_in_month(text, link["link_month"]) or text) for text in texts)
        texts = [_with_year(text, reference, format) for text in texts]
    if pick.title and field == "date":
        texts = filter(None, (_first_full_date(text, format) for text in texts))
        texts = (str(day_of_month(text, titles, format) or text) for text in texts)
    elif pick.title and field == "unit" and not pick.pattern:
        texts = filter(None, (split_unit(text)[1] for text in texts))
    return next(islice(texts, pick.nth - 1, None), "")


def _with_year(text: str, reference: str, format: str | None) -> str:
    """A listed document's date without a year gets the year from its link."""
    for found in find_dates(text, format)[:1]:
        if not found.has_year and found.period != "month":
            return str(complete_date(text[found.start : found.end], reference, format) or text)
    return text


def _first_full_date(title: str, format: str | None) -> str:
    found = (title[f.start : f.end] for f in find_dates(title, format) if f.has_year)
    return as_year(title) or next(found, "")


def _row_fields(grid: Grid, data: DataRows, columns: Columns, layout: TableLayout) -> Fields:
    """The fields that each row has from its own cells, its headings and the table's title."""
    table, headings = layout.table, data.headings
    read = {field: columns.read(field, column) for field, column in layout.columns.items()}
    fields: Fields = {field: texts for field, texts in read.items() if texts is not None}
    title = grid.title
    if table.title == "date":
        title = " | ".join([title, *(" ".join(line) for line in data.above)])
    for field, texts in ((table.groups, headings.groups), (table.title, [title] * len(data.rows))):
        if field:
            fields[field] = fill_empty(fields.get(field), texts)
    if table.name_units and (names := fields.get("product")):
        units = {name: split_unit(name)[1] for name in set(names)}
        if table.name_units == "per":
            units = {name: unit for name, unit in units.items() if is_per_unit(unit)}
        fields["unit"] = fill_empty(fields.get("unit"), [units.get(name, "") for name in names])
    if table.heading_units:
        fields["unit"] = fill_empty(fields.get("unit"), headings.units)
    if table.varieties and (names := fields.get("product")):
        pairs = zip(names, headings.products, strict=True)
        varieties = [name.lstrip(f"{BULLETS} ") if product else "" for name, product in pairs]
        fields["spec"] = join_texts(varieties, fields.get("spec") or [""] * len(names))
        fields["product"] = fill_empty(headings.products, names)
    return fields


def _apply_note_units(fields: Fields, names: Sequence[str], text: str) -> None:
    units = note_units(text)
    noted = [units.get(note_mark(name), "") for name in names]
    fields["unit"] = fill_empty(noted, fields.get("unit") or [""] * len(names))


def _remove_footnote_marks(fields: Fields) -> None:
    for name in fields.keys() & ("product", "market", "region"):
        if FOOTNOTE_MARK.search("\n".join(set(fields[name]))):
            fields[name] = [FOOTNOTE_MARK.sub("", text) for text in fields[name]]


def _prepare_numbers(fields: Fields, layout: TableLayout) -> None:
    """Writes each number so that `clean` reads what the table means."""
    for name in fields.keys() & _PRICES:
        fields[name] = spaced_numbers.separate(fields[name])
    if (low := layout.columns.get("low")) and low == layout.columns.get("high") and "low" in fields:
        ends = [*map(range_ends, fields["low"])]
        fields["low"], fields["high"] = [a for a, _ in ends], [b for _, b in ends]
    for name in fields.keys() & _NUMBERS if layout.table.decimal == "," else ():
        fields[name] = [t.replace(".", ",") if isinstance(t, Numeral) else t for t in fields[name]]


@dataclass(frozen=True, slots=True)
class _Context:
    """The `[values]` of one table."""

    document: Document
    titles: Sequence[str]
    layout: TableLayout
    latest: str

    def find(self, field: FieldName) -> str:
        if not (pick := self.layout.values.get(field)):
            return ""
        if pick.latest:
            return self.latest
        format = self.layout.table.date_format
        value = pick_value(self.document, field, pick, self.titles, format)
        # The link of a month cannot date a sheet whose name is not a day.
        if field == "date" and self.document.is_listed and pick.pattern != DAY_AS_NAME:
            return self._or_link_date(value)
        return value

    def _or_link_date(self, own: str) -> str:
        """A listed document with no date takes its link's. Dates in the table need only a year."""
        table, link = self.layout.table, self.document.response.context
        if as_year(own) or parse_date(own, table.date_format) or find_dates(own, table.date_format):
            return own
        in_table = "date" in self.layout.columns or table.groups == "date"
        if in_table or (table.across and table.across.dates and not link["link_date"]):
            return link["link_reference"]
        if link["link_date"] and not link["link_is_named"]:  # it may be the day of posting
            check_no_earlier_date(self.document, date.fromisoformat(link["link_date"]))
        return link["link_date"]

    def apply(self, fields: Fields, count: int) -> None:
        for field, pick in self.layout.values.items():
            if field == "spec" and pick.title:
                fields[field] = join_texts(fields.get(field), [self.find(field)] * count)
            elif field not in fields:
                if not (value := self.find(field)):
                    raise self.document.lacks(f'{field} at "{pick}"')
                fields[field] = [value] * count
            elif not all(fields[field]):
                fields[field] = fill_empty(fields[field], [self.find(field)] * count)
        if "date" in fields and ("date" in self.layout.values or "date" not in self.layout.columns):
            days = {text: self._as_date(text) for text in set(fields["date"])}
            fields["date"] = [days[text] for text in fields["date"]]

    def _as_date(self, text: str) -> str:
        """Takes the date out of a title, or gives a date its year. `clean` can do neither."""
        format = self.layout.table.date_format
        if parse_date(text, format):
            return text
        found = None if "date" in self.layout.columns else find_date(text, format)
        if not found and not any(day.has_year for day in find_dates(text, format)):
            found = complete_date(text, self.find("date"), format)
        return str(found or text)
