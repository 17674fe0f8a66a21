"""Dates whose parts are in two places, such as a month in a header and the year in a title."""

import re
from collections.abc import Iterable
from datetime import date

from dateutil.relativedelta import relativedelta

from marketday.clean import find_dates, parse_date, weekdays_in
from marketday.clean.dates.words import BUDDHIST_EPOCH
from marketday.extract.cell_kinds import is_year

DAY_AS_NAME = r"^\d\d?(?:[-._ ]\d\d?)?\.?$"
"""A sheet's name such as "7" or "07-12"."""
_MAX_WEEKS_IN_MONTH = 5


def complete_date(text: str, other: str, format: str | None) -> date | None:
    """The date in `text`. If it lacks the year, or is only a year, `other` has the rest."""
    other = as_year(other) or other
    if weekday := bare_weekday(text):
        return _in_week(weekday - 1, other, format)
    if is_bare(text):
        return _in_period(text, other, format)
    if is_year(text):
        found = find_dates(other, format, year=int(text))
        day = found[0].date if found else None
        return day and day + relativedelta(year=int(text))
    if is_year(other):
        found = find_dates(text, format, year=int(other))
    else:
        reference = next((f.last for f in find_dates(other, format) if f.last), None)
        found = find_dates(text, format, reference)
    return found[0].date if found else None


def as_year(text: str) -> str:
    """The text if it is a year, with a Buddhist year converted. Otherwise ""."""
    if re.fullmatch(r"25\d\d", text):
        return str(int(text) + BUDDHIST_EPOCH)
    return text if is_year(text) else ""


def is_bare(text: str) -> bool:
    """Whether it is only a day's number, a weekday or a week's number."""
    return is_bare_day(text) or _is_bare_week(text) or bool(bare_weekday(text))


def bare_weekday(text: str) -> int | None:
    """From 1 for Monday, if it is only the name of a weekday."""
    is_word = re.fullmatch(r"[^\s\d]+", text)
    return next((day + 1 for day in weekdays_in(f"{text} 0")), None) if is_word else None


def is_bare_day(text: str) -> bool:
    return bool(re.fullmatch(r"0?[1-9]|[12][0-9]|3[01]", text))


def _is_bare_week(text: str) -> bool:
    """Whether it is like "Week 37"."""
    if not re.fullmatch(r"[^\W\d]+\.? ?[0-9]{1,2}", text) or find_dates(text):
        return False
    return any(not f.start and f.period == "week" for f in find_dates(f"{text} 2020"))


def day_of_month(month: str, titles: Iterable[str], format: str | None) -> date | None:
    """If `month` is like "May 2024", the day that a title such as "13 May" names in it."""
    for first in (f.date for f in find_dates(month, format) if f.date and f.period == "month"):
        for title in titles:
            for found in find_dates(title, format, year=first.year):
                is_whole = found.end - found.start >= len(title) - 1
                if is_whole and found.date and found.date.replace(day=1) == first:
                    return found.date if found.period != "month" else None
    return None


def day_in_month(name: str, month: str) -> date | None:
    """The day that a name such as "7", "07-12" or "12.7" means, in a month given as an ISO date."""
    if not (month and re.fullmatch(DAY_AS_NAME, name)):
        return None
    first, numbers = date.fromisoformat(month), [*map(int, re.findall(r"\d+", name))]
    if len(numbers) > 1 and first.month in numbers:
        numbers.remove(first.month)
    return parse_date(f"{first:%Y-%m}-{numbers[0]:02}") if len(numbers) == 1 else None


def _in_week(weekday: int, week: str, format: str | None) -> date | None:
    """Needs a range of days. With one day, the weekday may be before it or after it."""
    for found in find_dates(week, format):
        if found.date and found.last and 0 < (found.last - found.date).days < 7:
            return found.date + relativedelta(weekday=weekday)
    return None


def _in_period(text: str, period: str, format: str | None) -> date | None:
    """A day needs a month. A week is one of a month, or of a year."""
    found = next(iter(find_dates(period, format)), None)
    first = found.date if found else None
    if text.isdecimal() or int(re.sub(r"\D", "", text)) <= _MAX_WEEKS_IN_MONTH:
        if found and first and found.period == "month" and found.last == first:
            return parse_date(f"{text} {first:%B %Y}")
        if text.isdecimal() or first:
            return None
    return parse_date(f"{text} {first.year if first else period}")
