"""The week or month of a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import Self

from marketday.analysis import resample
from marketday.prove.periods import days_of

_HABIT_DAYS = 60
"""This many of the latest days with prices tell on which weekdays the markets quote."""
_WORKING_DAYS = frozenset(range(5))
_WEEKS_IN_YEAR = 365.25 / 7


@dataclass(frozen=True, slots=True)
class ReportPeriod:
    by: str
    first: date

    @classmethod
    def containing(cls, day: date, by: str, week_start: int) -> Self:
        return cls(by, resample.start_of(day, by, week_start))

    @property
    def last(self) -> date:
        return self.after(1).first - timedelta(1)

    @property
    def previous(self) -> Self:
        return self.after(-1)

    @property
    def compared(self) -> tuple[Self, Self, Self]:
        """This period, the previous one and that of last year."""
        return self, self.previous, self.years_before(1)

    @property
    def days(self) -> list[date]:
        return [*days_of((self.first, self.last))]

    @property
    def compared_days(self) -> list[date]:
        return [day for period in self.compared for day in period.days]

    def after(self, count: int) -> Self:
        return replace(self, first=resample.after(self.first, count, self.by))

    def years_before(self, years: int) -> Self:
        """A year back is 52 weeks. Further back it is the nearest week, so seasons do not drift."""
        return self.after(-12 * years if self.by == "month" else -round(_WEEKS_IN_YEAR * years))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def is_whole(self, days: Sequence[date], today: date) -> bool:
        """Whether no more prices are due in it. `days` are those with prices, in order."""
        latest, recent = days[-1], days[-_HABIT_DAYS:]
        if latest >= self.last or today <= self.last:
            return latest >= self.last
        if len(recent) > 1 and median((b - a).days for a, b in pairwise(recent)) > 7:
            return sum(day in self for day in recent) >= sum(day in self.previous for day in recent)
        usual = _usual_weekdays(recent)
        return not any(d.weekday() in usual for d in days_of((latest, self.last)) if d > latest)


def _usual_weekdays(days: Sequence[date]) -> set[int]:
    """Those with prices in most weeks that have any, and working days that have not come yet."""
    weeks = {resample.start_of(day, "week") for day in days}
    span = (day for week in weeks for day in days_of((week, week + timedelta(6))))
    possible = Counter(day.weekday() for day in span if days[0] <= day <= days[-1])
    quoted = Counter(day.weekday() for day in days)
    usual = {weekday for weekday, count in quoted.items() if count * 2 > possible[weekday]}
    return usual | _WORKING_DAYS.difference(possible)
