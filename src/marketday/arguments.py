"""The forms in which the public API takes its arguments."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TypedDict

from marketday.errors import UsageError
from marketday.option_names import option

StrPath = str | os.PathLike[str]
GivenDay = date | str
Day = GivenDay | None
Names = str | Sequence[str]


class FileOptions(TypedDict, total=False):
    """Options for what a file or a page does not state itself."""

    columns: Mapping[str, str | int] | None
    product: str | None
    unit: str | None
    currency: str | None
    market: str | None
    date: Day
    date_format: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None


class ReportOptions(TypedDict, total=False):
    """What a report is about, and how it looks."""

    week_start: str | None
    source: Names
    market: Names
    region: Names
    category: Names
    product: Names
    trade: str | None
    basket: str | None
    real: str | None
    language: str | None
    title: str | None
    template: StrPath | None


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def days(start: Day, end: Day) -> tuple[date, date]:
    first, last = day(start, option("start")) or date.min, day(end, option("end")) or date.max
    if first > last:
        raise UsageError(f"{option('start')} {first} is after {option('end')} {last}. Swap them.")
    return first, last


def day(value: Day, label: str) -> date | None:
    try:
        if isinstance(value, str):
            return date.fromisoformat(value)
    except ValueError:
        raise UsageError(f'{label}: "{value}" is not a date. Write it as 2024-06-30.') from None
    return value and date(value.year, value.month, value.day)  # a datetime is a date too


def month(value: str | None, label: str) -> date | None:
    """The first day of a month that is written as 2023-02."""
    if value is None:
        return None
    if not re.fullmatch(r"[12][0-9]{3}-(0[1-9]|1[0-2])", str(value)):
        raise UsageError(f'{label}: "{value}" is not a month. Write it as 2023-02.')
    return date.fromisoformat(f"{value}-01")


def required_day(value: Day, label: str) -> date:
    if found := day(value, label):
        return found
    raise UsageError(f"{label}: give a date, such as 2024-06-30.")
