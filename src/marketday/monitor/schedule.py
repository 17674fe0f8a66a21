"""How often a source publishes, judged by its dates: daily, weekly, monthly and so on."""

from bisect import bisect_left
from collections import Counter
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
        if self is _DEKADAL and day.day in (20, 21):  # a month's third dekad has 8 to 11 days
            return day + relativedelta(day=31, days=day.day - 20)
        is_month_end = self.step.months and (day + relativedelta(days=1)).day == 1
        return day + self.step + relativedelta(day=31 if is_month_end else None)


DAILY = Frequency(1, 4, 1, relativedelta(days=1))
WEEKLY = Frequency(5, 9, 11, relativedelta(weeks=1))
_DEKADAL = Frequency(8, 11, 15, relativedelta(days=10))
_FREQUENCIES = (
    DAILY,
    WEEKLY,
    _DEKADAL,
    Frequency(12, 18, 21, relativedelta(weeks=2)),
    Frequency(25, 37, 45, relativedelta(months=1)),
    Frequency(54, 68, 76, relativedelta(months=2)),
    Frequency(84, 98, 135, relativedelta(months=3)),
    Frequency(174, 191, 225, relativedelta(months=6)),
    Frequency(355, 375, 540, relativedelta(years=1)),
)

_LATE, _EARLY, _NOT_DAILY, _CHANGE = 2, 4, 3, 5
"""Costs. It takes two regular intervals to show a frequency, and three to show a new one."""
_MIN_WEEKS = 4
"""It takes this many weeks to show that a weekday is not one of the source's days."""
_RARE = 3
"""A weekday is an exception if another one has prices at least this many times as often."""
_NEARBY = 20
"""The number of dates on each side of a day that show the weekdays of that time."""


@dataclass(frozen=True, slots=True)
class Schedule:
    dates: tuple[date, ...]
    frequencies: tuple[Frequency, ...]
    """Of each interval between two of the dates."""
    weekdays: frozenset[int]
    """Those on which it usually publishes while it is daily."""

    def frequency_at(self, day: date) -> Frequency:
        """After the last date, the latest frequency goes on."""
        place = min(bisect_left(self.dates, day), len(self.frequencies))
        return self.frequencies[place - 1] if place else DAILY

    def expects_nothing(self, day: date, stand_ins: Iterable[date] = ()) -> bool:
        """Whether a day without prices lies between two regular dates, or before the next one.

        Each of `stand_ins`, such as an accepted day, counts as a date.
        """
        if not (place := bisect_left(self.dates, day)):
            return False
        if (frequency := self.frequency_at(day)) is DAILY:
            nearby = self.dates[max(place - _NEARBY, 0) : place + _NEARBY]
            return not (day.weekday() in self.weekdays or day.weekday() in _usual_weekdays(nearby))
        known = [*self.dates[place - 1 : place + 1], *stand_ins]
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
    weekdays = _usual_weekdays([*daily, *dates[-1:]])
    is_known = len(daily) + 1 >= _MIN_WEEKS * max(len(weekdays), 2)
    return Schedule(dates, frequencies, weekdays if is_known else frozenset(range(7)))


def _usual_weekdays(dates: Iterable[date]) -> frozenset[int]:
    counts = Counter(map(date.weekday, dates))
    most = max(counts.values(), default=0)
    return frozenset(weekday for weekday, count in counts.items() if count * _RARE > most)


def _best_fit(intervals: list[int]) -> list[Frequency]:
    """The frequency of each interval, with the fewest misfits and changes (Viterbi algorithm)."""
    costs = tuple(0 if frequency is DAILY else _NOT_DAILY for frequency in _FREQUENCIES)
    origins = []
    for days in intervals:
        costs, origin = _after_interval(costs, days)
        origins.append(origin)
    chosen, path = costs.index(min(costs)), []
    for origin in reversed(origins):
        path.append(_FREQUENCIES[chosen])
        chosen = origin[chosen]
    return path[::-1]


@lru_cache(maxsize=4096)
def _after_interval(costs: tuple[int, ...], days: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Each frequency's new cost, and the frequency before it on that path.

    Only the differences between costs matter. They are small, so the same costs recur.
    """
    least = min(costs)
    best, changed = costs.index(least), least + _CHANGE
    new = (
        min(cost, changed) - least + _EARLY * (days < f.shortest) + _LATE * (days > f.longest)
        for cost, f in zip(costs, _FREQUENCIES, strict=True)
    )
    return tuple(new), tuple(n if cost <= changed else best for n, cost in enumerate(costs))
