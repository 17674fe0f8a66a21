"""Finds the column that has the date, or the columns that have its parts."""

import re
from collections.abc import Sequence

from marketday.clean import find_dates, parse_date
from marketday.errors import UsageError
from marketday.extract.cell_kinds import is_date, is_written_date, is_year
from marketday.infer_layout import header_words
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.option_names import option

_NOT_THE_DATE = ("bookkeeping", "previous", "delivery")


def is_full_date(text: str, format: str | None = None) -> bool:
    return is_date(text, format) or any(found.has_year for found in find_dates(text, format))


def assign_date_column(draft: LayoutDraft, *, needs_year: bool) -> None:
    across = draft.profile.across
    if across and across.is_dated:
        is_part = (c for c in draft.unused if c.share(is_year) > 0.8 or c.lacks_years)
        if needs_year and (column := next(is_part, None)):
            draft.assign("date", column)
    elif columns := _find_date_columns(draft):
        draft.assign("date", *columns)
        if len(columns) == 3:
            draft.table["date_format"] = "%Y %m %d"
        elif len(columns) == 2:
            draft.table["date_format"] = "%Y %m" if columns[1].numbers else "%Y %B"
    elif not draft.hints.date:
        _from_title_column(draft)


def _from_title_column(draft: LayoutDraft) -> None:
    """A scraper may have saved each page's title beside its rows."""
    for column in (c for c in draft.unused if c.is_text and c.meanings.isdisjoint(_NOT_THE_DATE)):
        for shape in header_words.PHRASES["dates"]:
            matches = [re.search(shape, text) for text in column.sample]
            if all(matches) and matches[0] and parse_date(matches[0][0]):
                draft.assign("date", column)
                draft.columns["date"]["pattern"] = shape
                return


def _find_date_columns(draft: LayoutDraft) -> Sequence[ColumnProfile]:
    format = draft.hints.date_format
    dated = [column for column in draft.unused if _holds_dates(column, format)]
    if own := [column for column in dated if "bookkeeping" not in column.meanings]:
        for column in (column for column in dated if column not in own):
            draft.notes.append(f"The column {column} is not used as the date of the prices.")
        dated = own
    dated = [column for column in dated if column.meanings.isdisjoint(("previous", "delivery"))]
    for other in dated[1:]:
        if _days(draft, other) != _days(draft, dated[0]):
            first, second = (column_option("date", c.as_argument) for c in (dated[0], other))
            raise UsageError(
                f"The columns {dated[0]} and {other} have different dates. Choose the date "
                f"of the prices: {first} or {second}."
            )
    if dated:
        return dated[:1]
    year, month, day = (
        _date_part_column(draft, *names) for names in (["year"], ["month"], ["day", "date"])
    )
    if year and month:
        return [year, month, day] if day and day.numbers else [year, month]
    for column in (c for c in draft.unused if c.meanings <= {"date", "month", "day", "week"}):
        if column.lacks_years and (column.meanings or column.is_text):
            return [column]
        if column.meanings == {"date"} and column.share(_has_digit) > 0.5 and not draft.hints.date:
            raise UsageError(
                f'The dates in the column {column}, such as "{column.filled[0]}", are unreadable. '
                f"Give their format with {option('date_format')}, or a date with {option('date')}."
            )
    # As in {"2024-05-16": […], "2024-05-17": […]}.
    keys = (c for c in draft.unused if c.header.endswith("../key") and not draft.hints.date)
    return [c for c in keys if c.filled and all(map(is_full_date, c.filled))][:1]


def _holds_dates(column: ColumnProfile, format: str | None) -> bool:
    if not column.meanings.isdisjoint(("date", "month", "day")):
        return not column.sample or column.share(lambda text: is_date(text, format)) >= 0.6
    is_full = len(column.filled) > len(column.sample) / 2 and "code" not in column.meanings
    return is_full and column.share(is_written_date) >= 0.8


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text)) and ":" not in text[:3]


def _date_part_column(draft: LayoutDraft, *names: str) -> ColumnProfile | None:
    fitting = (
        c for c in draft.unused if c.filled and c.meanings - {"name"} in [{n} for n in names]
    )
    return next(fitting, None)


def _days(draft: LayoutDraft, column: ColumnProfile) -> list[object]:
    texts = draft.profile.cells(column)
    days = {text: parse_date(text, draft.hints.date_format) or text[:10] for text in set(texts)}
    return [days[text] for text in texts]
