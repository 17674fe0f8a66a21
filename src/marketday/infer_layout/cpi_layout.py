"""Infers the layout of a file with a monthly price index."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from marketday.clean import date_formats, decimal_marks
from marketday.config.toml import validate
from marketday.cpi.series import parse_month
from marketday.errors import UsageError, suggestion
from marketday.extract import Document, extract
from marketday.extract.formats.base import Candidate
from marketday.extract.grid import Line, Numeral, header_key
from marketday.extract.layout import Layout
from marketday.infer_layout import candidates, cpi_headers
from marketday.infer_layout.cpi_months import (
    YEAR_WORDS,
    Dates,
    check_years,
    choose_dates,
    date_columns,
    is_month,
)
from marketday.infer_layout.hints import Guess, Hints, column_option
from marketday.option_names import option

_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?%?")
_MAX_ROWS_ABOVE = 500
"""The rows of all years and quarters may come before the first month."""

_Keys = dict[str, Any]


class _Table(NamedTuple):
    candidate: Candidate
    header: Line
    columns: Sequence[Line]
    dates: Sequence[Dates]
    """Each way to read the months."""

    def place(self, column: int) -> str | int:
        """How a layout names a column."""
        text = self.header[column]
        is_unique = [*map(header_key, self.header)].count(header_key(text)) == 1
        return text if text.strip() and is_unique else column + 1


def infer_cpi_layout(document: Document, hints: Hints) -> Guess:
    decoded = candidates.choose_encoding(document.opened(), hints)
    format = candidates.recognise_format(decoded.document)
    listed = candidates.list_candidates(decoded.document, format, hints)
    if not (tables := [table for each in listed if (table := _find_table(each, hints))]):
        raise UsageError(
            "No monthly index was found. It needs a header such as month,index or year,month,index "
            "and then a row for each month. Otherwise, name the columns with "
            f"{column_option('month')} {column_option('index')}"
        )
    table, *others = tables
    settings = {"format": format.name, "encoding": decoded.setting, **table.candidate.settings}
    if others:
        if not settings.get("matching") or any(t.header != table.header for t in others):
            raise UsageError(
                f"It has several tables of months. Choose one with {option('sheet')}, or save it "
                "as a file of its own."
            )
        settings["all"] = True
    dates, warnings = table.dates[0], list[str]()
    if "date" not in hints.columns:
        dates, warnings = choose_dates(table.header, table.columns, table.dates)
    if len(dates) > 1:
        check_years(*(table.columns[n] for n in dates))
    index, notes = _choose_index(table, hints)
    *year, month = map(table.place, dates)
    years = [{"header" if isinstance(at, str) else "number": at, "fill_down": True} for at in year]
    keys: _Keys = {
        "table": settings,
        "columns": {
            "date": {"join": [*years, month]} if year else month,
            "avg": table.place(index),
        },
        "values": {"product": "cpi", "currency": hints.currency},
    }
    keys["table"] |= _value_formats(document, keys, hints)
    return Guess(
        validate(Layout, keys, "The inferred layout"),
        [],
        [*decoded.warnings, *warnings, *notes],
        {},
    )


def _find_table(candidate: Candidate, hints: Hints) -> _Table | None:
    """The header is the fullest row of words above the first one with a month and a number."""
    lines = [line for line in (candidate.grid.header, *candidate.grid.rows) if any(line)]
    header: Line = ()
    for start, line in enumerate(lines[:_MAX_ROWS_ABOVE]):
        if not any(_NUMBER.fullmatch(text) or is_month(text) for text in line):
            header = max(line, header, key=_count_words)  # not a heading or a row of units
        elif header:
            names, row = zip(*zip_longest(header, line, fillvalue=""), strict=True)
            given = _named(names, name) if (name := hints.columns.get("date")) else None
            if not (dates := date_columns(names, row, given)):
                continue
            cells = [*zip_longest(header, *lines[start:], fillvalue="")]
            table = _Table(candidate, [c[0] for c in cells], [c[1:] for c in cells], dates)
            firsts = [table.columns[n][0] for n in _numeric_columns(table)]
            if not all(text[:1].isalpha() for text in firsts):  # not "Release date, 2023-02-15"
                return table
    return None


def _count_words(line: Line) -> int:
    """A merged title repeats its text, so it counts once."""
    return len({text for text in line if re.search(r"[^\W\d]", text)})


def _named(header: Line, name: str) -> list[int]:
    key = header_key(name)
    return [n for n, text in enumerate(header) if name == str(n + 1) or header_key(text) == key]


def _numeric_columns(table: _Table) -> list[int]:
    return [
        n
        for n, column in enumerate(table.columns)
        if n not in chain(*table.dates) and header_key(table.header[n]) not in YEAR_WORDS
        if any(map(_NUMBER.fullmatch, column)) or cpi_headers.is_general_index(table.header[n])
        if not _counts_rows(column)
    ]


def _is_whole(column: Line) -> bool:
    return "".join(column).isdigit()


def _counts_rows(column: Line) -> bool:
    numbers = [text for text in column if _NUMBER.fullmatch(text)]
    counts = ([str(n + first) for n in range(len(numbers))] for first in (0, 1))
    return len(numbers) > 1 and numbers in counts


def _choose_index(table: _Table, hints: Hints) -> tuple[int, list[str]]:
    """The column of the index, and a sentence about the choice if there was one."""
    header, numeric = table.header, _numeric_columns(table)
    if given := hints.columns.get("avg"):
        if not (named := _named(header, given)):
            advice = suggestion(given, filter(None, header))
            raise UsageError(f'{option("columns")}: there is no column "{given}". {advice}')
        return named[0], []
    if len(numeric) == 1:
        return numeric[0], []
    levels = [n for n in numeric if not cpi_headers.is_change(header[n])]
    general = [n for n in levels if cpi_headers.is_general_index(header[n])]
    if any(header[n] and not _is_whole(table.columns[n]) for n in levels):
        # pandas calls its row numbers "index", and they have gaps once rows are removed.
        general = [n for n in general if header[n] != "index" or not _is_whole(table.columns[n])]
    # If every column has changes, the checks refuse the first, and say why.
    chosen = general or levels or numeric[:1]
    others = ", ".join(f'"{header[n]}"' for n in numeric if [n] != chosen)
    choice = column_option("index", "HEADER")
    if len(chosen) > 1:
        raise UsageError(f"It has several columns of numbers: {others}. Choose one with {choice}.")
    note = f'The index is read from "{header[chosen[0]]}", not {others}. {choice} chooses another.'
    return chosen[0], [note]


def _value_formats(document: Document, keys: _Keys, hints: Hints) -> dict[str, str | None]:
    """The date format and the decimal mark, which only the values can show."""
    fields = extract(document, validate(Layout, keys, "The inferred layout")).fields
    dates, values = set(fields["date"]), [v for v in fields["avg"] if not isinstance(v, Numeral)]
    formats = [hints.date_format] if hints.date_format else date_formats(dates)
    # 01/02/2023 and 01/03/2023 are two months, and not two days of January.
    months = {format: len({parse_month(text, format) for text in dates}) for format in formats}
    formats = [format for format, count in months.items() if count == max(months.values())]
    if len({tuple(parse_month(text, format) for text in dates) for format in formats}) > 1:
        fits = " and ".join(formats)
        raise UsageError(f"Its dates fit {fits}. Choose with {option('date_format')}.")
    if len(marks := [hints.decimal] if hints.decimal else decimal_marks(values)) > 1:
        raise UsageError(f'Its index can be read in two ways. Give {option("decimal")} "." or ",".')
    return {"decimal": marks[0], "date_format": next(iter(formats), None)}
