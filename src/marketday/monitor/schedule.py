"""How often a source publishes, judged by its dates: daily, weekly, monthly and so on."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from dateutil.relativedelta import relativedelta


class Frequency(NamedTuple):
    """The numbers are days from one date to the next. They allow for holidays and month ends."""

    shortest: int
    longest: int
    missed_above: int
    """An interval that is longer than this lacks a date."""
    step: relativedelta

    def after(self, day: date) -> date:
        """The date that is expected next. A month's end is followed by the next month's end."""
        is_month_end = self.step.months and (day + relativedelta(days=1)).day == 1
        return day + self.step + relativedelta(day=31 if is_month_end else None)


DAILY = Frequency(1, 4, 1, relativedelta(days=1))
WEEKLY = Frequency(5, 9, 11, relativedelta(weeks=1))
_FREQUENCIES = (
    DAILY,
    WEEKLY,
    Frequency(12, 18, 21, relativedelta(weeks=2)),
    Frequency(25, 37, 45, relativedelta(months=1)),
    Frequency(84, 98, 135, relativedelta(months=3)),
    Frequency(355, 375, 540, relativedelta(years=1)),
)

_LATE, _EARLY, _NOT_DAILY, _CHANGE = 2, 4, 3, 5
"""Costs. It takes two regular intervals to show a frequency, and three to show a new one."""
_MIN_WEEKS = 4
"""A weekday that has had no prices for this many weeks is not one of the source's days."""


@dataclass(frozen=True, slots=True)
class Schedule:
    dates: tuple[date, ...]
    frequencies: tuple[Frequency, ...]
    """Of each interval between two of the dates."""
    weekdays: frozenset[int]
    """Those on which it publishes while it is daily."""

    def frequency_at(self, day: date) -> Frequency:
        """After the last date, the latest frequency goes on."""
        place = min(bisect_left(self.dates, day), len(self.frequencies))
        return self.frequencies[place - 1] if place else DAILY

    def expects_nothing(self, day: date, accepted: Iterable[date] = ()) -> bool:
        """Whether a day without prices lies between two regular dates, or before the next one.

        An `accepted` day stands in for the missing date.
        """
        if not (place := bisect_left(self.dates, day)):
            return False
        if (frequency := self.frequency_at(day)) is DAILY:
            return day.weekday() not in self.weekdays
        known = [*self.dates[place - 1 : place + 1], *accepted]
        before = max(other for other in known if other < day)
        if after := min((other for other in known if other > day), default=None):
            return (after - before).days <= frequency.missed_above
        return day < frequency.after(before)


@lru_cache(maxsize=256)
def infer_schedule(dates: tuple[date, ...]) -> Schedule:
    """`dates` are sorted."""
    found = _best_fit([(later - day).days for day, later in pairwise(dates)])
    # The interval in which the frequency changed may be as long as either of them.
    frequencies = tuple(
        max(found[max(n - 1, 0) : n + 2], key=lambda f: f.longest)
        if not frequency.shortest <= (dates[n + 1] - dates[n]).days <= frequency.longest
        else frequency
        for n, frequency in enumerate(found)
    )
    daily = [day for day, frequency in zip(dates, frequencies, strict=False) if frequency is DAILY]
    weekdays = frozenset(map(date.weekday, [*daily, *dates[-1:]]))
    is_known = len(daily) + 1 >= _MIN_WEEKS * max(len(weekdays), 2)
    return Schedule(dates, frequencies, weekdays if is_known else frozenset(range(7)))


def _best_fit(intervals: list[int]) -> list[Frequency]:
    """The frequency of each interval, with the fewest misfits and changes (Viterbi algorithm)."""
    costs = [0 if frequency is DAILY else _NOT_DAILY for frequency in _FREQUENCIES]
    origins = []
    for days in intervals:
        best = costs.index(min(costs))
        changed = costs[best] + _CHANGE
        origins.append([n if cost <= changed else best for n, cost in enumerate(costs)])
        costs = [
            min(cost, changed) + _EARLY * (days < f.shortest) + _LATE * (days > f.longest)
            for cost, f in zip(costs, _FREQUENCIES, strict=True)
        ]
    chosen, path = costs.index(min(costs)), []
    for origin in reversed(origins):
        path.append(_FREQUENCIES[chosen])
        chosen = origin[chosen]
    return path[::-1]
