"""Which held-back ranges still count as missing, after a user has accepted some days."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from marketday.sources import Source
from marketday.sources.calendar import UNSTATED, Calendar
from marketday.store import CrawlState, HeldBack, Ledger


@dataclass(frozen=True, slots=True)
class Gaps:
    accepted: Collection[date]
    stored: Collection[date]
    calendar: Calendar

    @classmethod
    def of(cls, source: Source | None, ledger: Ledger, state: CrawlState) -> Self:
        accepted = {day.date for day in state.accepted}
        return cls(accepted, ledger.latest, (source and source.calendar) or UNSTATED)

    def is_accepted(self, held: HeldBack) -> bool:
        """The days inside a failed part of a list are unknown, so accepting its ends is enough.

        A range with no last day is never accepted, because that would hide all future gaps.
        """
        if not self.accepted or held.last is None:
            return False
        if held.first is None:
            return next(self._missing_days(min(self.accepted), held.last), None) in self.accepted
        if missing := list(self._missing_days(held.first, held.last)):
            return missing[0] in self.accepted and missing[-1] in self.accepted
        return held.first in self.accepted and held.last in self.accepted

    def _missing_days(self, first: date, last: date) -> Iterator[date]:
        """Newest first."""
        for day in (last - timedelta(days=age) for age in range((last - first).days + 1)):
            if day not in self.stored and (day in self.accepted or self.calendar.is_open(day)):
                yield day
