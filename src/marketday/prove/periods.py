"""Arithmetic on ranges of days.

The crawler uses it to choose which ranges to request when a site gives no row counts to compare
with the store.
"""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from marketday.prove.findings import TargetDays

Period = tuple[date, date]
"""A first and a last day, both included."""
ALL_DAYS = (date.min, date.max)

_DAY = timedelta(days=1)


def merged(periods: Iterable[Period]) -> list[Period]:
    """The same days as sorted periods that neither overlap nor touch."""
    result: list[Period] = []
    for first, last in sorted(periods):
        if result and (first - result[-1][1]).days <= 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return result


def unsearched(target: TargetDays, searched: Iterable[Period], recent: date) -> list[Period]:
    """The periods to request: days never searched, days to read again, and the newest days.

    The newest days start after the last settled day. If no day is settled, they start at the first
    day to read again or, in an empty store, at `recent`.
    """
    settled, again = list(target.settled()), target.again()
    newest_from = settled[-1] + _DAY if settled else min(again, default=recent)
    todo = [(day, day) for day in again] + [(max(newest_from, target.first), target.last)]
    todo += subtract((target.first, target.last), searched)
    return merged((first, last) for first, last in todo if first <= last)


def subtract(period: Period, others: Iterable[Period]) -> Iterator[Period]:
    """The parts of `period` that are in none of the `others`."""
    start, end = period
    for first, last in merged(others):
        if start < first and start <= end:
            yield start, min(first - _DAY, end)
        if last >= end:
            return
        start = max(start, last + _DAY)
    if start <= end:
        yield start, end


def split(days: int, periods: Iterable[Period]) -> Iterator[Period]:
    """The periods, split into parts of at most `days` days."""
    for first, last in periods:
        for start in range(first.toordinal(), last.toordinal() + 1, days):
            yield date.fromordinal(start), min(date.fromordinal(start + days - 1), last)


def contain(periods: Iterable[Period], day: date) -> bool:
    return any(first <= day <= last for first, last in periods)


def days_of(period: Period) -> Iterator[date]:
    return (day for day, _ in split(1, [period]))


def in_months(periods: Iterable[Period]) -> list[Period]:
    """The whole months that the periods touch."""
    return list(dict.fromkeys(month_of(day) for day, _ in split(1, periods)))


def month_of(day: date) -> Period:
    first = day.replace(day=1)
    return first, (first + 31 * _DAY).replace(day=1) - _DAY
