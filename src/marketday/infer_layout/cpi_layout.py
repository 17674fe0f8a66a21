"""Infers the layout of a file with a monthly price index."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from marketday.clean import date_formats, decimal_marks
from marketday.config.toml import validate
from marketday.cpi.series import parse_month
from marketday.errors import UsageError, suggestion
from marketday.extract import Document, extract
from marketday.extract.cell_kinds import is_year
from marketday.extract.formats.base import Candidate
from marketday.extract.grid import Line, Numeral, header_key
from marketday.extract.layout import Layout
from marketday.infer_layout import candidates, cpi_headers
from marketday.infer_layout.hints import Guess, Hints, column_option
from marketday.option_names import option

_YEAR_WORDS = ("year", "年", "年份", "年度", "año", "ano", "année", "tahun", "mwaka")
_MONTH_WORDS = ("month", "mon", "period", "月", "月份", "mes", "mês", "mois", "bulan", "mwezi")
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?%?")
_MAX_ROWS_ABOVE = 100

_Keys = dict[str, Any]


class _Table(NamedTuple):
    candidate: Candidate
    header: Line
    columns: Sequence[Line]
    dates: tuple[int, ...]
    """The column of the months, after that of the years if there is one."""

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
    index, warnings = _choose_index(table, hints)
    *year, month = map(table.place, table.dates)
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
        validate(Layout, keys, "The inferred layout"), [], [*decoded.warnings, *warnings], {}
    )


def _find_table(candidate: Candidate, hints: Hints) -> _Table | None:
    """The header is the fullest row of words above the first one with a month and a number."""
    lines = [line for line in (candidate.grid.header, *candidate.grid.rows) if any(line)]
    header: Line = ()
    for start, line in enumerate(lines[:_MAX_ROWS_ABOVE]):
        if not any(_NUMBER.fullmatch(text) or _is_month(text) for text in line):
            header = max(line, header, key=_count_words)  # not a heading or a row of units
        elif header:
            cells = [*zip_longest(header, *lines[start:], fillvalue="")]
            names, columns = [column[0] for column in cells], [column[1:] for column in cells]
            dates = _date_columns(names, [column[0] for column in columns], hints)
            if dates and _numeric_columns(table := _Table(candidate, names, columns, dates)):
                return table
    return None


def _date_columns(header: Line, row: Line, hints: Hints) -> tuple[int, ...]:
    """Those that give the row its month."""
    every, given = range(len(row)), hints.columns.get("date")
    months = [n for n in every if not given or _is_named(header, n, given)]
    if whole := [n for n in months if _is_month(row[n])]:
        # 44927 is a date to a spreadsheet, but may be an index, so a written date comes first.
        return (min(whole, key=lambda n: row[n].isdigit()),)
    years = (n for n in every if header_key(header[n]) in _YEAR_WORDS and is_year(row[n][:4]))
    named = [n for n in months if given or header_key(header[n]) in _MONTH_WORDS]
    worded = [n for n in months if not _NUMBER.fullmatch(row[n])]
    pairs = ((year, n) for year in years for n in (*named, *worded))
    return next(((y, m) for y, m in pairs if parse_month(f"{row[y]} {row[m]}")), ())


def _count_words(line: Line) -> int:
    """A merged title repeats its text, so it counts once."""
    return len({text for text in line if re.search(r"[^\W\d]", text)})


def _is_month(text: str) -> bool:
    return not re.fullmatch(r"\d{5}[.,]\d+", text) and bool(
        parse_month(text) or date_formats([text])
    )


def _is_named(header: Line, column: int, name: str) -> bool:
    return name == str(column + 1) or header_key(header[column]) == header_key(name)


def _numeric_columns(table: _Table) -> list[int]:
    return [
        n
        for n, column in enumerate(table.columns)
        if n not in table.dates and header_key(table.header[n]) not in _YEAR_WORDS
        if any(map(_NUMBER.fullmatch, column)) or cpi_headers.is_general_index(table.header[n])
    ]


def _choose_index(table: _Table, hints: Hints) -> tuple[int, list[str]]:
    """The column of the index, and a sentence about the choice if there was one."""
    header, numeric = table.header, _numeric_columns(table)
    if given := hints.columns.get("avg"):
        if not (named := [n for n in range(len(header)) if _is_named(header, n, given)]):
            advice = suggestion(given, filter(None, header))
            raise UsageError(f'{option("columns")}: there is no column "{given}". {advice}')
        return named[0], []
    if len(numeric) == 1:
        return numeric[0], []
    levels = [n for n in numeric if not cpi_headers.is_change(header[n])]
    general = [n for n in levels if cpi_headers.is_general_index(header[n])]
    indices = [n for n in levels if cpi_headers.names_index(header[n])]
    # If every column has changes, the checks refuse the first, and say why.
    chosen = general or (indices if indices == levels else levels) or numeric[:1]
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
