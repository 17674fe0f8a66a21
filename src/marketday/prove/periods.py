"""Which ranges of days to ask for, of a site that cannot count its older rows for us."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from marketday.prove.findings import TargetDays

Period = tuple[date, date]
"""A first and a last day."""

_DAY = timedelta(days=1)


def merged(periods: Iterable[Period]) -> list[Period]:
    result: list[Period] = []
    for first, last in sorted(periods):
        if result and (first - result[-1][1]).days <= 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return result


def unsearched(wanted: TargetDays, searched: Iterable[Period], recent: date) -> list[Period]:
    """What was never searched, the days to read again, and all after the last settled day.

    In an empty store, the days from `recent` on take that last part's place.
    """
    settled, again = list(wanted.settled()), wanted.again()
    tail = settled[-1] + _DAY if settled else min(again, default=recent)
    todo = [(day, day) for day in again] + [(max(tail, wanted.first), wanted.last)]
    todo += without((wanted.first, wanted.last), searched)
    return merged((first, last) for first, last in todo if first <= last)


def without(period: Period, others: Iterable[Period]) -> Iterator[Period]:
    start, end = period
    for first, last in merged(others):
        if start < first and start <= end:
            yield start, min(first - _DAY, end)
        if last >= end:
            return
        start = max(start, last + _DAY)
    if start <= end:
        yield start, end


def in_spans_of(days: int, periods: Iterable[Period]) -> Iterator[Period]:
    for first, last in periods:
        for start in range(first.toordinal(), last.toordinal() + 1, days):
            yield date.fromordinal(start), min(date.fromordinal(start + days - 1), last)


def in_months(periods: Iterable[Period]) -> list[Period]:
    """The whole months that the periods touch."""
    return list(dict.fromkeys(month_of(day) for day, _ in in_spans_of(1, periods)))


def month_of(day: date) -> Period:
    first = day.replace(day=1)
    return first, (first + 31 * _DAY).replace(day=1) - _DAY
