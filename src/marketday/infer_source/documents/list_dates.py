"""Settles how a list writes its dates, and whether it is newest first."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from statistics import median
from urllib.parse import unquote

from marketday.clean import date_formats, find_dates, parse_date
from marketday.extract.link_dates import DIGITS_WITHOUT_YEAR, link_dates, short_date
from marketday.extract.link_list import Link
from marketday.sources import DocumentList
from marketday.urls import path_and_query

_DIGITS_ONLY = ("%d%m%Y", "%m%d%Y", "%y%m%d", "%d%m%y", "%m%d%y")
_MAX_USUAL_GAP = 40
_MIN_LINKS = 3
_MIN_DATED = 0.6
_MAX_OUT_OF_ORDER = 0.2
_LATE_ENTRY = timedelta(days=45)


def with_date_formats(rules: DocumentList, links: Sequence[Link]) -> DocumentList:
    addresses = [unquote(path_and_query(link.url)) for link in links]
    in_list = _format_of([f"{link.text} | {link.row}" for link in links])
    in_list = in_list or _format_without_year(links)
    in_urls = _format_of(addresses) or _digits_format(addresses)
    formats = {"date_format": in_list, "url_date_format": in_urls}
    return rules.model_copy(update={key: format for key, format in formats.items() if format})


def is_newest_first(days: Sequence[date]) -> bool:
    """A few entries may be pinned to the top, or be posted late."""
    steps = [later - earlier for later, earlier in pairwise(days)]
    backwards = [step for step in steps if step < timedelta()]
    is_sorted = len(backwards) <= _MAX_OUT_OF_ORDER * len(steps)
    restarts = any(-step > _LATE_ENTRY for step in steps[_MIN_LINKS:])  # such as for another market
    return bool(steps) and is_sorted and not restarts and max(days[: _MIN_LINKS + 1]) > days[-1]


def days_of(links: Sequence[Link], rules: DocumentList) -> list[date]:
    found = (link_dates(link, rules.date_format, rules.url_date_format) for link in links)
    return [day for dates in found if (day := dates.posted or dates.first)]


def _format_of(texts: Sequence[str]) -> str | None:
    written = [text[f.start : f.end] for text in texts for f in find_dates(text)]
    written = [re.sub(r"^(\d\d?([-/.])\d\d?)$", r"\1\g<2>2024", text) for text in written]
    formats = date_formats(written)
    if len(formats) > 1 and len(written) >= _MIN_LINKS:
        # Read in the wrong order, the days of one month become the same day of many months.
        formats = [min(formats, key=lambda format: _usual_gap(written, format))]
    return formats[0] if len(formats) == 1 else None


def _format_without_year(links: Sequence[Link]) -> str | None:
    """For titles such as "Prices 1228", if most of them give a day just before their posting."""
    posted = [(link.text, day) for link in links if (day := link_dates(link, None, None).posted)]
    for format in DIGITS_WITHOUT_YEAR:
        days = {short_date(text, day, format) for text, day in posted if not short_date(text, day)}
        if len(days - {None}) >= max(_MIN_LINKS, _MIN_DATED * len(links)):
            return format
    return None


def _digits_format(addresses: Sequence[str]) -> str | None:
    """For a file's name such as 281226.pdf. Ids are also digits, but are seldom all good dates."""
    names = [address.rpartition("/")[2] for address in addresses]
    if len(names) < _MIN_LINKS or any(f.period == "day" for f in find_dates(" ".join(names[:9]))):
        return None
    gaps = dict(_fitting_formats(names))
    return min(gaps, key=gaps.__getitem__, default=None)


def _fitting_formats(names: Sequence[str]) -> Iterator[tuple[str, float]]:
    latest = datetime.now(UTC).date() + timedelta(days=1)
    for format in _DIGITS_ONLY:
        digits = re.compile(rf"(?<!\d)\d{{{len(f'{latest:{format}}')}}}(?!\d)")
        numbers = [found[0] for found in map(digits.search, names) if found]
        days = [parse_date(number, format) for number in numbers]
        is_valid = 2 * len(days) > len(names) and all(day and day <= latest for day in days)
        if is_valid and (gap := _usual_gap(numbers, format)) <= _MAX_USUAL_GAP:
            yield format, gap


def _usual_gap(texts: Sequence[str], format: str) -> float:
    days = sorted({day for text in texts if (day := parse_date(text, format))})
    return median([(b - a).days for a, b in pairwise(days)] or [_MAX_USUAL_GAP + 1])
