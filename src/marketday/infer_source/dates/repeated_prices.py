"""Notices a site that puts the requested date on another day's prices. A crawl could not."""

from calendar import FRIDAY
from collections import defaultdict
from collections.abc import Hashable, Iterator
from datetime import date, timedelta
from itertools import pairwise

from marketday.infer_source.dates.query import DateFilterError, DateProbe, today
from marketday.infer_source.dates.verify import has_one_date

_DAYS_AHEAD = 45
_MAX_EQUAL_MONTHS = 3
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
    by_prices: defaultdict[Hashable, list[date]] = defaultdict(list)
    for hit in sorted(probe.hits, key=lambda hit: hit.period):
        if hit.query == probe.query:
            by_prices[hit.prices].append(hit.period[0])
    finding = "The site has the same prices for {} and {}."
    for equal in by_prices.values():
        if len({(day.year, day.month) for day in equal}) > _MAX_EQUAL_MONTHS:
            raise DateFilterError(f"{finding.format(equal[0], equal[-1])} {_CONSEQUENCE}")
    pairs = (pair for equal in by_prices.values() for pair in pairwise(equal))
    if near := next((pair for pair in pairs if pair[1] - pair[0] < timedelta(weeks=1)), None):
        yield f"{finding.format(*near)} If one was a closed day, a crawl stores it anyway."
