"""Notices a site that puts the requested date on another day's prices. A crawl could not."""

from calendar import FRIDAY
from collections.abc import Iterator
from datetime import timedelta
from itertools import combinations

from marketday.infer_source.dates.query import DateFilterError, DateProbe, today
from marketday.infer_source.dates.verify import has_one_date

_DAYS_AHEAD = 45
_MAX_UNCHANGED_DAYS = 60
_CONSEQUENCE = "So a closed day cannot be told from an open one."


def check_future(probe: DateProbe) -> None:
    if probe.changed().ask_day(today() + timedelta(_DAYS_AHEAD)).is_hit:
        raise DateFilterError(f"The site has prices even for a day in the future. {_CONSEQUENCE}")


def check_past(probe: DateProbe) -> Iterator[str]:
    """Yields a warning if near days are equal, and raises DateFilterError if distant ones are."""
    if probe.query.is_monthly or not has_one_date(probe.guess.layout):
        return
    newest = max(hit.period[0] for hit in probe.hits)
    friday = newest - timedelta((newest.weekday() - FRIDAY) % 7)
    for days in range(3):
        probe.ask_day(min(friday + timedelta(days), today()))
    equal = [
        sorted([one.period[0], other.period[0]])
        for one, other in combinations(probe.hits, 2)
        if one.prices == other.prices and one.query == other.query
    ]
    for first, last in sorted(equal, key=lambda days: days[0] - days[1])[:1]:
        finding = f"The site has the same prices for {first} and {last}."
        if (last - first).days > _MAX_UNCHANGED_DAYS:
            raise DateFilterError(f"{finding} {_CONSEQUENCE}")
        yield f"{finding} If it repeats its prices on a closed day, a crawl stores them for it too."
