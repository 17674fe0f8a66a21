"""What one crawl of a source tells the next: how far it got, and what it learnt of the site."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Self

from marketday.ingest.outcome import Report, Tally
from marketday.messages import RecordRef
from marketday.prove import Period, Proven, Searched, TargetDays, periods
from marketday.sources import Source
from marketday.store import Archive, HeldBack, Ledger, Record, Store, Unfinished

_DAYS_TOGETHER = 7
"""Neighbours share their pages."""
_STEP = (5**0.5 - 1) / 2
"""The golden ratio spreads any number of weeks evenly over the period."""
_MAX_SHARE = 0.1
"""After a long pause, the arrears are made up over several runs."""


@dataclass(frozen=True, slots=True)
class Recheck:
    period: timedelta
    since: datetime
    until: datetime

    @classmethod
    def after(cls, last: datetime | None, now: datetime, period: timedelta) -> Self:
        since = min(max(last or now, now - period), now)
        return cls(period, since, min(now, since + period * _MAX_SHARE))

    def due(self, days: Iterable[date], *, all_at_once: bool) -> set[date]:
        """`all_at_once` is for a list whose old days can be reached only through all newer ones."""
        if not self.period:
            return set()
        start, stop = (
            at.timestamp() / self.period.total_seconds() for at in (self.since, self.until)
        )
        phases = {d: 0 if all_at_once else d.toordinal() // _DAYS_TOGETHER * _STEP for d in days}
        return {day for day, phase in phases.items() if (start - phase) // 1 < (stop - phase) // 1}


RESUMABLE_FOR = timedelta(hours=24)
MANY_LISTS_RESUMABLE_FOR = timedelta(hours=1)
"""Shorter, because one list vouches only weakly for the others."""
_SAVE_SECONDS = 5


class Checkpoint:
    def __init__(self, store: Store, source: Source, first: date, last: date, tally: Tally) -> None:
        self._store, self._source, self._days, self._tally = store, source, (first, last), tally
        self.before = store.crawl_state(source.name)
        self.started = now = datetime.now(UTC)
        earlier = self.before.unfinished
        self._resumes = bool(
            earlier
            and (earlier.first, earlier.last) == (first, last)
            and now - earlier.since < RESUMABLE_FOR
        )
        unfinished = earlier if self._resumes else Unfinished(now, first, last)
        self._state = replace(self.before, last_attempt=now, unfinished=unfinished)
        self._recheck: Recheck | None = None
        self._proven: set[date] = set()
        self._verdicts: list[bool] = []
        self.searched: list[Period] = []
        self.trusted = self.before.searched if first == date.min else ()
        """Ranges that need no new search."""
        self._save()

    def wanted(self, ledger: Ledger, recheck_within: timedelta) -> TargetDays:
        """With a first day, all that is asked for is read. Otherwise only what may have changed."""
        (first, last), source, overruled = self._days, self._source, ledger.overruled
        stored = {d: v for d, v in ledger.days_read.items() if d <= last and d not in overruled}
        again = {*sorted(stored)[-source.look_back :], *(d for d in stored if not stored[d].final)}
        again |= stored.keys() & self.before.unarchived
        if first > date.min:
            # A closed day's rates are those of the open day before it.
            calendar = source.calendar if source.kind == "rates" else None
            return TargetDays(calendar.last_open(first) if calendar else first, last, again=again)
        if source.keeps_history and last == date.max:
            self._recheck = Recheck.after(self.before.rechecked, self.started, recheck_within)
            is_chain = source.paging.paginator.is_chained and not source.takes_dates
            again |= self._recheck.due(stored, all_at_once=is_chain)
        for held in self.before.held_back:
            if held.first and held.last:  # or a recheck that lost its page would be forgotten
                again |= {day for day in stored if held.first <= day <= held.last}
        settled = {day: version.listed for day, version in stored.items() if day not in again}
        summaries = (
            v for v in ledger.versions if v.date in overruled and v.listed and not v.inputs
        )
        settled |= {v.date: v.listed for v in sorted(summaries, key=lambda v: v.read_at)}
        return TargetDays(first, last, settled, again)

    def left_over(self, archive: Archive) -> Iterator[tuple[RecordRef, Record]]:
        """What an unfinished crawl of the same days archived."""
        if self._resumes and self.before.unfinished:
            age = MANY_LISTS_RESUMABLE_FOR if self._source.has_many_lists else RESUMABLE_FOR
            oldest = max(self.before.unfinished.since, self.started - age)
            found = archive.scan(self.before.unfinished.since)
            yield from ((ref, record) for ref, record in found if record.at >= oldest)

    def expect(self, proven: Proven) -> None:
        self._proven.update(proven.days)

    def record_search(self, searched: Searched) -> None:
        self.searched = periods.merged([*self.searched, (searched.first, searched.last)])
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()

    def record_order(self, holds: bool) -> None:
        self._verdicts.append(holds)
        self._state = replace(self._state, order_doubted=not all(self._verdicts))
        self._save()

    def close(self, report: Report) -> None:
        tally, (first, last) = self._tally, self._days
        elsewhere = [held for held in self.before.held_back if not self._covers(held)]
        shrunk_elsewhere = (day for day in self.before.shrunk if not first <= day <= last)
        only_late = tally.out_of_time and len(report.missing) == 1 and not elsewhere
        if self._recheck and tally.pages:
            self._state = replace(self._state, rechecked=self._recheck.until)
        self._state = replace(
            self._state,
            held_back=tuple(dict.fromkeys([*elsewhere, *report.missing])),
            last_success=datetime.now(UTC) if report.complete else self._state.last_success,
            # Only a lost page leaves others worth taking over; other held days are read afresh.
            unfinished=self._state.unfinished if tally.missing and report.missing else None,
            failure=None,
            catching_up=only_late and bool(tally.written),
            shrunk=(*shrunk_elsewhere, *tally.shrunk),
            unarchived=tuple(day for day in self.before.unarchived if day not in tally.found),
        )
        self._save()

    def _covers(self, held: HeldBack) -> bool:
        first, last = self._days
        return first <= (held.first or date.min) and (held.last or date.max) <= last

    def _save(self) -> None:
        """A range counts as searched only once its days are in the store."""
        waiting = {day for day in self._proven if not self._tally.is_done(day)} | {
            *self._tally.held
        }
        gaps = [(self._source.today(), date.max), *((day, day) for day in waiting)]
        done = [part for period in self.searched for part in periods.without(period, gaps)]
        held = [(day, day) for day in self._tally.held]
        earlier = [
            part for period in self.before.searched for part in periods.without(period, held)
        ]
        searched = tuple(periods.merged([*earlier, *done]))
        self._store.save_crawl_state(self._source.name, replace(self._state, searched=searched))
        self._saved_at = time.monotonic()


def record_failure(store: Store, source: str, message: str) -> None:
    """For a crawl that could not start, or could not finish its own account."""
    state = replace(store.crawl_state(source), last_attempt=datetime.now(UTC), failure=message)
    store.save_crawl_state(source, state)
