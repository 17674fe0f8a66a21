"""Days stored as their local midnight. East of Greenwich, that is the day before in UTC."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from marketday import lazy

LOCAL_MIDNIGHT = "local-midnight"
"""A date format. One value cannot show that it is a midnight, so the layout must say so."""

_UTC_TIME = lazy.pattern(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|\+00(?::?00)?)")
_SUMMER_TIME = timedelta(hours=1)


def utc_time(text: str) -> datetime | None:
    """The time, if it is written in ISO 8601 and in UTC."""
    try:
        return datetime.fromisoformat(text) if _UTC_TIME.fullmatch(text) else None
    except ValueError:
        return None


def local_day(moment: datetime) -> date:
    return moment.date() + timedelta(_is_midnight_in_the_east(moment))


def are_local_midnights(texts: Iterable[str]) -> bool:
    """Real times of day differ from row to row. A midnight moves only with summer time."""
    moments = [*filter(None, map(utc_time, texts))]
    if not moments or not all(map(_is_midnight_in_the_east, moments)):
        return False
    times = {timedelta(hours=moment.hour, minutes=moment.minute) for moment in moments}
    return times <= {min(times), min(times) + _SUMMER_TIME}


def _is_midnight_in_the_east(moment: datetime) -> bool:
    return moment.hour > 12 and not (moment.minute % 15 or moment.second or moment.microsecond)
