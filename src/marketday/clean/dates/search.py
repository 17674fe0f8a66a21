"""Finds the dates in a title, a column header or a URL."""

import datetime
import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

from marketday.clean.dates.cells import parse_date
from marketday.clean.dates.expressions import (
    LONG_YEAR_FORMATS,
    MONTH_FORMAT,
    Days,
    Expression,
    expressions,
)
from marketday.clean.dates.words import WORDLIKE_MONTHS, mark
from marketday.clean.text import AlignedText, fold

# How long after its reference a date without a year may be.
_MAX_AHEAD = timedelta(14)
_OPENS = re.compile(r"(?:^|[(\[,:;|]| -) ?$")
_CLOSES = re.compile(r"\.? ?(?:$|[)\],:;|(]|- )")
_CONTEXT = 4  # characters on each side of a date that those patterns need


class FoundDate(NamedTuple):
    start: int
    end: int
    """The span in the original text. It covers the whole of a range or a week."""
    date: date | None
    """The first day. None if the order of the fields is unclear, or the year is unknown."""
    has_year: bool
    period: Literal["day", "week", "month"]
    """A range of days counts as a week, unless it is a whole month. A quarter counts as a month."""
    last: datetime.date | None = None
    """The other end of a range. Otherwise the same as `date`."""


def find_dates(
    text: str, format: str | None = None, reference: date | None = None, *, year: int | None = None
) -> list[FoundDate]:
    """Every date in the text, in order.

    A date without a year is put in `year`. Failing that, it gets the year that puts it nearest
    before `reference`, in the same month, or at most two weeks after it.
    """
    return list(_find_dates(text, format, reference, year))


def find_date(text: str, format: str | None = None) -> date | None:
    """The first day that a title or a URL writes in full. None if that date is ambiguous.

    In "2-6 May 2024" that day is the 6th. A text without one gives its first week or month.
    """
    text = unquote(text)
    for expression in expressions(mark(text).text, format):
        for fields in (expression.fields, expression.until):
            single = Expression(expression.start, expression.end, fields)
            if not (single.has_year and single.has_day):
                continue
            if days := single.days(format):
                return days.first
            if not format and single.formats == LONG_YEAR_FORMATS:
                return None
    is_serial = re.fullmatch(r"\s*(?:\d{5}|\d{10}|\d{13})(?:\.\d+)?\s*", text)
    if not is_serial and (whole := parse_date(text, format)):
        return whole
    parts = (text[found.start : found.end] for found in find_dates(text, format))
    return next(filter(None, (parse_date(part, format) for part in parts)), None)


@lru_cache(maxsize=1 << 12)
def _find_dates(
    text: str, format: str | None, reference: date | None, year: int | None
) -> tuple[FoundDate, ...]:
    marked = mark(text)
    found = []
    for expression in expressions(marked.text, format):
        if not _is_meant_as_date(expression, marked, text, format):
            continue
        if expression.has_year:
            days = _with_own_year(expression, format, reference)
        else:
            days = _with_borrowed_year(expression, format, reference, year)
        start, end = marked.span(expression.start, expression.end)
        first, last = days or (None, None)
        period = _period(expression, days)
        found.append(FoundDate(start, end, first, expression.has_year, period, last))
    return tuple(found)


def _with_own_year(expression: Expression, format: str | None, near: date | None) -> Days | None:
    if days := expression.days(format):
        return days
    if "first" in expression.all_fields:
        return None
    # A short year beside the name of a month needs no format, because only one fits.
    found = {days for each in expression.formats if (days := expression.days(each))}
    if len(found) != 1:
        return None
    days = found.pop()
    # In a bulletin of July 2024, "Jul-01" is more likely a day than a month of 2001.
    if near and expression.formats == (MONTH_FORMAT,):
        may_be_day = days.first.month == near.month and days.first.year % 100 <= 31
        if may_be_day and not -5 <= days.first.year - near.year <= 1:
            return None
    return days


def _with_borrowed_year(
    expression: Expression, format: str | None, reference: date | None, year: int | None
) -> Days | None:
    if year or not reference:
        days = expression.days(format, year)
    else:
        latest = reference + _MAX_AHEAD if expression.has_day or expression.is_week else reference
        choices = (expression.days(format, reference.year + step) for step in (1, 0, -1))
        days = next(
            (
                days
                for days in choices
                if days and (days.first <= latest or days.first.replace(day=1) <= reference)
            ),
            None,
        )
    if days and (split_year := expression.fields.get("split_year")):
        return days if days.first.year - int(split_year) in (0, 1) else None
    return days


def _period(expression: Expression, days: Days | None) -> Literal["day", "week", "month"]:
    if expression.is_week:
        return "week"
    if not expression.has_day:
        return "month"
    if not expression.until or (days and days.first == days.last):
        return "day"
    is_month = days and days.first == days.last.replace(day=1) and _ends_month(days.last)
    return "month" if is_month else "week"


def _ends_month(day: date) -> bool:
    return (day + timedelta(1)).day == 1


def _is_meant_as_date(
    expression: Expression, marked: AlignedText, original: str, format: str | None
) -> bool:
    """Rules out the prices, codes, seasons and words that have the shape of part of a date."""
    fields = expression.all_fields
    written = marked.text[expression.start : expression.end]
    before = marked.text[max(expression.start - _CONTEXT, 0) : expression.start]
    after = marked.text[expression.end : expression.end + _CONTEXT]
    is_apart = bool(_OPENS.search(before) and _CLOSES.match(after))
    if len(fields.get("year", "")) > 2 and (expression.has_day or expression.is_week):
        return True
    if "first" in fields:
        if re.search(r"(?:\d[-./]|N\W*)$", before) or re.match(r"[-./]\d", after):
            return False
        return expression.has_year or _is_day_and_month(written, after, format, is_apart=is_apart)
    if season := re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", written):
        return int(season[1]) + 1 != int(season[2])
    if not (before + after).strip(" ."):
        return True
    name = _month_name(expression, marked, original)
    is_wordlike = fold(name) in WORDLIKE_MONTHS or (name == "may" and not expression.has_year)
    if list(fields) == ["month"]:
        return is_apart and not is_wordlike
    return is_apart or not is_wordlike or bool(re.search("[-/_]", written))


def _is_day_and_month(written: str, after: str, format: str | None, *, is_apart: bool) -> bool:
    """Whether two numbers are a date, and not a fraction, a size or a range of prices."""
    is_padded = bool(re.search(r"(?<!\d)0\d", written))
    if "/" not in written:
        return written.startswith("0") or bool(format and re.fullmatch("%[dm][-.]%[dm].?", format))
    if re.fullmatch(r"1/[2348]|2/3|3/4", written):
        return bool(format) and is_apart
    is_last = len(written) >= len("13/11") and bool(_CLOSES.match(after))
    return is_padded or is_apart or is_last


def _month_name(expression: Expression, marked: AlignedText, original: str) -> str:
    month = re.compile("[A-L]").search(marked.text, expression.start, expression.end)
    return original[slice(*marked.span(*month.span()))] if month else ""
