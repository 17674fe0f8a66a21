"""Which held-back days still need someone, once a user has accepted some."""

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
        """Nobody can tell which days lie inside a lost stretch of a list, so its ends stand for it.

        A range with no last day never is: it would silence all that is to come.
        """
        if not self.accepted or held.last is None:
            return False
        if held.first is None:
            return next(self._lacking(min(self.accepted), held.last), None) in self.accepted
        if lacking := list(self._lacking(held.first, held.last)):
            return lacking[0] in self.accepted and lacking[-1] in self.accepted
        return held.first in self.accepted and held.last in self.accepted

    def _lacking(self, first: date, last: date) -> Iterator[date]:
        """Newest first."""
        for day in (last - timedelta(days=age) for age in range((last - first).days + 1)):
            if day not in self.stored and (day in self.accepted or self.calendar.is_open(day)):
                yield day
