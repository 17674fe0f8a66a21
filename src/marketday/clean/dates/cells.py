"""Reads a cell that has one date or one range, and nothing else."""

import re
from collections.abc import Collection, Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from marketday.clean.dates import midnights, shapes
from marketday.clean.dates.expressions import MONTH_FORMAT, YEARS, Expression, expressions
from marketday.clean.dates.words import mark
from marketday.clean.text import plain, tidy
from marketday.limits import MAX_VALUE_LENGTH

_EXCEL_EPOCH = date(1899, 12, 30)
_EXCEL_SERIALS = range(32_874, 54_789)  # 1990 to 2049

_NOT_A_DATE = re.compile(r"\D*|\d{1,4}(?:[.,]\d+)?")  # most cells, so it saves time
_ISO = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_SERIAL = re.compile(r"(\d{5})(?:\.\d+)?")
# From 2001 to 2033. A later one would start like 2024031509, which is a date and an hour.
_UNIX_TIME = re.compile(
    r"(?:\\?/Date\()?(?P<seconds>1\d{9})(?:\d{3})?(?:\.\d+)?(?:(?P<zone>[+-]\d{4})?\)\\?/)?"
)
_AROUND = " ,.()[]_O"


@lru_cache(maxsize=1 << 16)
def parse_date(text: str, format: str | None = None) -> date | None:
    """The date in a cell, as written. A week, a month or a range is dated by its first day.

    Without a format, only an unambiguous text is parsed. A format (in `strptime` directives)
    gives the order of day, month and year. Separators and padding may differ from it. A time or
    a time zone after the date is ignored, unless the format is `LOCAL_MIDNIGHT`.
    """
    if len(text) > MAX_VALUE_LENGTH:
        return None
    if format == midnights.LOCAL_MIDNIGHT:
        moment, written = midnights.utc_time(text), parse_date(text)
        return midnights.local_day(moment) if moment and written else written
    if format and (exact := _strptime(tidy(text), format)):
        return exact
    if _NOT_A_DATE.fullmatch(text):
        return None
    if not format and _ISO.fullmatch(text):
        return _strptime(text, "%Y-%m-%d")
    if match := _UNIX_TIME.fullmatch(plain(text)):
        return _from_unix_time(int(match["seconds"]), match["zone"])
    bare = _bare(text)
    if format and (exact := _strptime(bare, format)):
        return exact
    if match := _SERIAL.fullmatch(bare):
        return _EXCEL_EPOCH + timedelta(int(match[1])) if int(match[1]) in _EXCEL_SERIALS else None
    expression = _whole_expression(bare, format)
    return days.first if expression and (days := expression.days(format)) else None


def date_formats(texts: Iterable[str]) -> list[str]:
    """The formats that fit every date in a column, if the order of day and month is unclear.

    An empty list means that no format is needed. With several formats, the user must choose.
    Texts that no format can parse are ignored. If values contradict each other (26/5/2016 and
    5/26/2016), no format is needed as long as each is unambiguous. Otherwise the list has the
    formats of both, so that the user is asked.
    """
    if midnights.are_local_midnights(distinct := set(texts)):
        return [midnights.LOCAL_MIDNIGHT]
    readings = {text: found for text in distinct if (found := _dates_by_format(text))}
    months = {
        text: found[MONTH_FORMAT] for text, found in readings.items() if MONTH_FORMAT in found
    }
    if len(months) < len(readings) or _may_be_days(months.values()):
        readings = {text: found for text, found in readings.items() if text not in months}
    formats = sorted({format for found in readings.values() for format in found})
    fitting = [f for f in formats if all(f in found for found in readings.values())]
    if len(fitting) != 1 and all(parse_date(text) for text in readings):
        return []
    if len({tuple(found[format] for found in readings.values()) for format in fitting}) == 1:
        return fitting[:1]
    return fitting or formats


def _may_be_days(months: Collection[date]) -> bool:
    """Whether "Jul-01", "Jul-02"… are days. Months of three years or more fill a calendar."""
    return len({month.year for month in months}) > 2 and len({m.month for m in months}) < 12


def _dates_by_format(text: str) -> dict[str, date]:
    """The date that each possible format gives, if the order of the fields is unclear."""
    if len(text) > MAX_VALUE_LENGTH or _ISO.fullmatch(text) or _NOT_A_DATE.fullmatch(text):
        return {}
    expression = _whole_expression(_bare(text), None)
    formats = expression.formats if expression else ()
    return {format: found for format in formats if (found := parse_date(text, format))}


def _bare(text: str) -> str:
    return mark(text).text.strip(_AROUND)


def _whole_expression(bare: str, format: str | None) -> Expression | None:
    for shape in shapes.cell_shapes():
        if match := shape.fullmatch(bare):
            return Expression.of(match)
    # Only a few letters are part of a shape, so most other texts need no search.
    if re.search(r"[^\W\dA-LOW_mqw年月日]", bare):
        return None
    bare = bare.removeprefix("W_")  # "Week of 2 May 2024"
    found = expressions(bare, format)
    return found[0] if found and (found[0].start, found[0].end) == (0, len(bare)) else None


def _strptime(text: str, format: str) -> date | None:
    try:
        moment = datetime.strptime(text, format)  # noqa: DTZ007 (only the date is kept)
    except (ValueError, re.error):
        return None
    # Without separators or padding, 2022111 could be in January or in November.
    if moment.year not in YEARS or (text.isdigit() and moment.strftime(format) != text):
        return None
    return moment.date()


def _from_unix_time(seconds: int, zone: str | None) -> date | None:
    moment = datetime.fromtimestamp(seconds, UTC)
    if zone:
        offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[3:]))
        return (moment + offset).date()
    return midnights.local_day(moment)
