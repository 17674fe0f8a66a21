"""Which held-back ranges still count as missing, after a user has accepted some days."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Self

from marketday.prove import periods
from marketday.sources import Source
from marketday.sources.calendar import UNSTATED, Calendar
from marketday.store import Accepted, CrawlState, HeldBack, Ledger


@dataclass(frozen=True, slots=True)
class Gaps:
    accepted: Mapping[date, Accepted]
    ledger: Ledger
    calendar: Calendar
    done: Container[date]

    @classmethod
    def of(
        cls, source: Source | None, ledger: Ledger, state: CrawlState, done: Container[date] = ()
    ) -> Self:
        """`done` has the days that the run has confirmed, also inside a range that it held back."""
        accepted = {day.date: day for day in state.accepted if day.applies_to(ledger)}
        return cls(accepted, ledger, (source and source.calendar) or UNSTATED, done)

    def is_accepted(self, held: HeldBack) -> bool:
        """A decision covers the days that it names, so each day that may be missing needs one.

        A range with no last day is never accepted, because that would hide all future gaps.
        """
        last = held.last or date.min
        starts = [a.date for a in self.accepted.values() if a.and_earlier and a.date <= last]
        if not held.last or not (first := held.first or max(starts, default=None)):
            return False
        days = [*periods.days_of((first, last))]
        is_named = any(day in self.accepted for day in days)
        return is_named and not any(map(self._may_be_missing, days))

    def _may_be_missing(self, day: date) -> bool:
        if day in self.accepted or day in self.done:
            return False
        if version := self.ledger.latest.get(day):
            return not (version.withdrawn or version.pinned or version.inputs)
        return self.calendar.is_open(day)
