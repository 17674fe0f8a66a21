"""Which ranges of days a source's requests are made for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from marketday.config.template import Value
from marketday.prove import Period, TargetDays, periods
from marketday.prove.periods import ALL_DAYS
from marketday.sources import Source

_EARLIEST = date(1990, 1, 1)
"""The lower bound for splitting a range, if the source names no first day."""


@dataclass(frozen=True, slots=True)
class DateWindows:
    source: Source
    today: date
    searched: Sequence[Period]

    @property
    def earliest(self) -> date:
        return self.source.dates.earliest if self.source.dates else _EARLIEST

    def unsearched(self, target: TargetDays) -> list[Period]:
        recent = self.today - timedelta(days=self.source.look_back)
        return periods.unsearched(target, self.searched, recent)

    def to_request(self, target: TargetDays) -> list[Period]:
        """A range of days for each list, newest first."""
        if not (dates := self.source.dates):
            return self.unsearched(target)[::-1]
        first = dates.earliest if target.first == date.min else target.first
        target = target.within(first, min(target.last, self.today))
        todo = self.unsearched(target)
        if self._step == "month":
            todo = [(max(a, target.first), min(b, target.last)) for a, b in periods.in_months(todo)]
        elif self._step == "day":
            todo = [day for day in periods.split(1, todo) if not target.settled(*day)]
        elif dates.longest:
            todo = list(periods.split(dates.longest, todo))
        return todo[::-1]

    def covered(self, first: date, last: date) -> Period:
        """The days that the response covers, when these days are requested."""
        if not self.source.takes_dates:
            return ALL_DAYS
        return periods.month_of(first) if self._step == "month" else (first, last)

    def placeholders(self, first: date, last: date) -> dict[str, Value]:
        if self.source.dates:  # then the site needs both bounds
            first = min(self.earliest, last) if first == date.min else first
            last = max(min(last, self.today), first)
        start, end = (None if day in ALL_DAYS else day for day in (first, last))
        return {"date": start, "from": start, "to": end}

    @property
    def _step(self) -> str | None:
        dates = self.source.dates
        return dates.each if dates and "date" in self.source.request.placeholders else None
