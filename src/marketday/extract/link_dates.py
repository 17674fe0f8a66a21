"""What a link's text, row and URL say about the date of the document that it leads to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import unquote

from dateutil.relativedelta import relativedelta

from marketday.clean import FoundDate, find_dates, parse_date
from marketday.errors import Cause, PageError
from marketday.extract.document import Document
from marketday.extract.link_list import Link
from marketday.extract.table_spec import Pick
from marketday.urls import path_and_query

_MONTH_IN_URL = re.compile(r"(?<!\d)(20\d\d)[-/_]?(0[1-9]|1[0-2])(?!\d)")
_YEAR_FIRST = re.compile(r"\s+(?=\d{4}[-/.]\d\d?[-/.]\d)")
"""In "31 December 2025-01-01", the year belongs to the second date."""
_SHORT_DATE = re.compile(
    r"(?<![\d.,/:-])(?:(\d\d?)[-._/](\d\d?)(?:[-._/](\d\d?))?|(\d\d)(\d\d)(\d\d))"
    r"(?![-./:]?\d|\s*(?:%|[kKM]i?[Bbo]))"
)
_DAY_AND_MONTH = re.compile(r"(?<![\d.,/:-])\d{4}(?!\d)")
DIGITS_WITHOUT_YEAR = ("%m%d", "%d%m")
_DAY_NUMBER = re.compile(r"(?<!\S)\d\d?(?![^\s,;|])")
_YEAR = re.compile(r"(?<![\d.])20\d\d(?!\d)")
_SEARCHED_TEXT = 20_000
MAX_DAYS_TO_POST = timedelta(days=14)
_MAX_DAYS_TO_UPLOAD = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class LinkDates:
    first: date | None = None
    """The date for a document that has none of its own."""
    last: date | None = None
    """The other end, if the link names a week or a month."""
    is_named: bool = False
    """The link's own text gives that date. Otherwise it may be the day of posting."""
    posted: date | None = None
    """The latest day that the link mentions."""
    reference: str = ""
    """A date or a year, for the dates in the document that have no year."""
    month: date | None = None
    """The month that the link's text names without a day."""


def link_dates(
    link: Link, format: str | None, url_format: str | None, place: str = ""
) -> LinkDates:
    """`place` is the URL of the list, which may be that of one year."""
    address = "" if url_format == "" else unquote(path_and_query(link.url))
    link = Link(link.url, *(_YEAR_FIRST.sub(" | ", text) for text in (link.text, link.row)))
    in_row, in_url = [*_days(link.row, format)], [*_url_days(address, url_format or format)]
    posted = max([*in_row, *_days(link.text, format)] or in_url, default=None)
    near = posted or _end_of_month(link.row, format) or _end_of_month_in(address)
    year = None if near else _only_year(link.text, link.row, address, path_and_query(place))
    if near and (heading := _earlier_year_above(link, format, near, posted)):
        near, year = None, heading
    reference = str(near or year or "")

    if not posted and (in_calendar := _day_in_calendar(link, format, year)):
        return LinkDates(in_calendar, in_calendar, True, None, str(in_calendar))
    named = _choose(find_dates(link.text, format, near, year=year))
    others = [*(f.date for f in find_dates(link.row, format, near, year=year) if _is_day(f))]
    day = min(filter(None, others), default=None)
    is_unnamed = not named or named.date == posted
    if posted and is_unnamed and (short := short_date(link.text, posted, format)):
        return LinkDates(short, short, True, posted, str(short))
    if posted and not in_url and (short := short_date(address.rpartition("/")[2], posted)):
        in_url = [short]
    # A row often has the day of posting. A file's name may then have the day of the prices.
    earlier = (d for d in in_url[-1:] if not day or timedelta() < day - d <= MAX_DAYS_TO_POST)
    day = next(earlier, day)
    month = named.date if named and named.period == "month" else None
    if named and named.date and not (day and _is_in_month(day, named)):
        last = named.last or named.date
        last += relativedelta(day=31) if named.period == "month" else timedelta()
        return LinkDates(named.date, last, True, posted, str(last), month)
    return LinkDates(day, day, False, posted, reference, month)


def short_date(text: str, posted: date, format: str | None = None) -> date | None:
    """Numbers such as "12.28" or "261228" are a date only if they give a day just before posting.

    "1228" is too often an issue's number by chance, so it needs its format.
    """
    found = [tuple(map(int, filter(None, parts))) for parts in _SHORT_DATE.findall(text)]
    digits = _DAY_AND_MONTH.findall(text) if format in DIGITS_WITHOUT_YEAR else ()
    for age in range(MAX_DAYS_TO_POST.days + 1):
        day = posted - timedelta(days=age)
        y, m, d = day.year % 100, day.month, day.day
        if {(m, d), (d, m), (y, m, d), (d, m, y), (m, d, y)}.intersection(found):
            return day
        if digits and f"{day:{format}}" in digits:
            return day
    return None


def check_no_earlier_date(document: Document, posted: date) -> None:
    """Raises PageError if a document that would get its day of posting mentions a day before it."""
    text = document.text if document.is_binary else document.pick(Pick(css="body")) or ""
    for line in text[:_SEARCHED_TEXT].splitlines():
        for found in filter(_is_day, find_dates(line, None, posted)):
            if found.date and timedelta() < posted - found.date <= MAX_DAYS_TO_POST:
                written = line[found.start : found.end]
                problem = f'has no date where the layout expects it, but mentions "{written}"'
                raise PageError(problem, cause=Cause.CHANGED_LAYOUT, detail="correct values.date")


def _choose(found: list[FoundDate]) -> FoundDate | None:
    """A link's text may end with the day of posting, which has a year and is the later one."""
    dated = [f for f in found if f.date and (f.has_year or f.period != "month")]
    if any(f.period != "month" and not f.date for f in found):
        return None
    return min(dated, key=lambda f: (f.has_year, f.date), default=None)


def _day_in_calendar(link: Link, format: str | None, year: int | None) -> date | None:
    """For a link such as "14" under the heading "March 2025", or under "2025" and "March"."""
    if not re.fullmatch(r"\d\d?", link.text):
        return None
    is_grid = len(_DAY_NUMBER.findall(link.row)) > 2
    found = find_dates(link.row, format, year=year)
    if is_grid and any(map(_is_day, found)):  # the row has the month's other days too
        found = find_dates(_DAY_NUMBER.sub("", link.row), format, year=year)
    if len(found) == 1 and (month := found[0].date):
        return None if _is_day(found[0]) else parse_date(f"{month:%Y-%m}-{link.text}", "%Y-%m-%d")
    return None


def _earlier_year_above(
    link: Link, format: str | None, near: date, posted: date | None
) -> int | None:
    """The year in a heading, for an old file that was uploaded again, as when a site is rebuilt."""
    *headings, _ = map(str.strip, link.row.split("|"))
    year = next((int(text) for text in headings if _YEAR.fullmatch(text)), None)
    named = _choose(find_dates(link.text, format, near))
    if not (year and named and named.date) or named.has_year or named.date.year <= year:
        return None
    since = posted - MAX_DAYS_TO_POST if posted else near.replace(day=1) - _MAX_DAYS_TO_UPLOAD
    return None if since <= named.date <= near else year


def _is_in_month(day: date, named: FoundDate) -> bool:
    return named.period == "month" and day.replace(day=1) == named.date


def _is_day(found: FoundDate) -> bool:
    return found.period != "month"


def _days(text: str, format: str | None) -> Iterator[date]:
    found = find_dates(text, format)
    return (f.date for f in found if f.date and f.has_year and f.period == "day")


def _url_days(address: str, format: str | None) -> Iterator[date]:
    if format and re.fullmatch("(?:%[dmyY])+", format):  # digits alone are no date to `find_dates`
        length = len(f"{date(2000, 1, 1):{format}}")
        numbers = re.findall(rf"(?<!\d)\d{{{length}}}(?!\d)", address)
        return filter(None, (parse_date(number, format) for number in numbers))
    return _days(address, format)


def _end_of_month(text: str, format: str | None) -> date | None:
    months = (f.date for f in find_dates(text, format) if f.date and f.has_year)
    return next((month + relativedelta(day=31) for month in months), None)


def _end_of_month_in(address: str) -> date | None:
    found = _MONTH_IN_URL.search(address)
    return date(int(found[1]), int(found[2]), 1) + relativedelta(day=31) if found else None


def _only_year(*texts: str) -> int | None:
    years = ({*_YEAR.findall(text)} for text in texts)
    return next((int(found.pop()) for found in years if len(found) == 1), None)
