"""Carries a source's state from one crawl to the next: which days to read, and where to resume."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Self

from xxhash import xxh3_64_hexdigest

from marketday.clean import Vocabulary
from marketday.crawler.fetcher import Fetcher
from marketday.crawler.many_lists import ListMemory
from marketday.crawler.options import CrawlOptions
from marketday.crawler.page_reader import PageReader
from marketday.crawler.resume import ResumeCache
from marketday.crawler.revalidation import RevalidatingReader, can_revalidate
from marketday.days import summarize_days
from marketday.ingest.outcome import RunOutcome
from marketday.ingest.report import Report
from marketday.messages import RecordRef
from marketday.prove import Period, Prior, Proven, ReplySizes, Searched, TargetDays, periods
from marketday.sources import Source
from marketday.sources.calendar import UNSTATED
from marketday.store import (
    Archive,
    CrawlState,
    DayVersion,
    HeldBack,
    Ledger,
    Record,
    Snapshot,
    Store,
    Unfinished,
)
from marketday.store.crawl_state import KnownLists, Revalidation
from marketday.urls import origin, without_login

log = logging.getLogger(__name__)

RESUMABLE_FOR = timedelta(hours=24)
MANY_LISTS_RESUMABLE_FOR = timedelta(hours=1)
"""Shorter, because only the first of the lists is checked for changes."""
_SAVE_SECONDS = 5
_DAY = timedelta(days=1)

_RECHECK_GROUP_DAYS = 7
"""Neighbouring days share pages, so they are rechecked together."""
_RECHECK_STEP = (5**0.5 - 1) / 2
"""The golden ratio spreads any number of weeks evenly over the period."""
_MAX_RECHECK_SHARE = 0.1
"""After a long pause, the overdue rechecks are spread over several runs."""


class Checkpoint:
    """Reads the source's `CrawlState` when a crawl starts, and saves it as the crawl goes on."""

    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        source: Source,
        options: CrawlOptions,
        outcome: RunOutcome,
        vocabulary: Vocabulary,
    ) -> None:
        self._vocabulary = vocabulary
        self._store, self._source, self._options, self._outcome = store, source, options, outcome
        first, last = options.first, options.last
        self.ledger = snapshot.ledger(source.name, source.kind)
        """The stored days when the crawl started."""
        self.started = now = datetime.now(UTC)
        self.before = _within_scope(store.crawl_state(source.name), source.scope, now)
        stored = TargetDays(settled={d: v.listed for d, v in self.ledger.days_read.items()})
        sizes, calendar = ReplySizes(self.before.reply_sizes), source.calendar or UNSTATED
        self.prior = Prior(stored, sizes, calendar.is_open)
        if source.has_many_lists and self.before.known_lists.key != self._lists_key(self.ledger):
            self.before = replace(self.before, known_lists=KnownLists())
        self.lists = ListMemory(self.before.known_lists)
        self._is_stale = False
        """Some day was read from a cache, and is too old to be published."""
        self._revalidating: RevalidatingReader | None = None
        earlier = self.before.unfinished
        self._resumes = bool(
            earlier
            and (earlier.first, earlier.last) == (first, last)
            and now - earlier.since < RESUMABLE_FOR
        )
        unfinished = earlier if self._resumes else Unfinished(now, first, last)
        self._state = replace(_attempted(self.before, source.name, options), unfinished=unfinished)
        self._recheck: Recheck | None = None
        self._proven: set[date] = set()
        self._verdicts: list[bool] = []
        self.searched: list[Period] = []
        """Ranges in which this crawl has found every day that the site has."""
        self.already_searched: Sequence[Period] = ()
        """The same for earlier crawls. These ranges need no new search."""
        self._save()

    def target_days(self) -> TargetDays:
        """With a first day, the whole range is read. Otherwise only what may have changed."""
        first, last, source = self._options.first, self._options.last, self._source
        ledger, overruled = self.ledger, self.ledger.overruled
        stored = {d: v for d, v in ledger.days_read.items() if d <= last and d not in overruled}
        again = {*sorted(stored)[-source.look_back :], *(d for d in stored if not stored[d].final)}
        again |= stored.keys() & {*self.before.unarchived, *self.before.ask_again}
        if first > date.min:
            # A closed day's rates are those of the open day before it.
            calendar = source.calendar if source.kind == "rates" else None
            return TargetDays(calendar.last_open(first) if calendar else first, last, again=again)
        if source.keeps_history and last == date.max:
            period = self._options.settings.recheck
            self._recheck = Recheck.after(self.before.rechecked, self.started, period)
            from_top = source.paging.paginator.is_chained or source.has_many_lists
            again |= self._recheck.due(stored, all_at_once=from_top and not source.takes_dates)
        # A recheck whose page failed would otherwise be forgotten.
        held = [(h.first, h.last) for h in self.before.held_back if h.first and h.last]
        again |= {day for day in stored if periods.contain(held, day)}
        again |= self._read_with_other_requests(stored)
        due = periods.merged([*held, *((day, day) for day in self._empty_days_due(stored))])
        self.already_searched = [
            part for searched in self.before.searched for part in periods.subtract(searched, due)
        ]
        if again:
            log.info("stored days to read again: %s", summarize_days(again))
        settled = {day: version.listed for day, version in stored.items() if day not in again}
        read = (v for v in ledger.versions if v.date in overruled and v.listed and not v.inputs)
        settled |= {v.date: v.listed for v in sorted(read, key=lambda v: v.read_at)}
        return TargetDays(first, last, settled, again)

    def _empty_days_due(self, stored: Mapping[date, DayVersion]) -> set[date]:
        """Days without rows are requested again like the others, and unusual ones at once."""
        source = self._source
        if not source.takes_dates or not stored:
            return set()
        oldest = source.dates.earliest if source.dates else min(stored)
        days = periods.days_of((oldest, max(stored)))
        empty = [day for day in days if day not in self.ledger.latest and self.prior.is_open(day)]
        look_back_from = min(sorted(stored)[-source.look_back :])
        due = self._recheck.due(empty, all_at_once=False) if self._recheck else set()
        return {*due, *self.before.ask_again, *(day for day in empty if day > look_back_from)}

    def _read_with_other_requests(self, stored: Mapping[date, DayVersion]) -> set[date]:
        """A page for one date is never requested again just to count it, so it needs this check."""
        changed = self.before.scope_changed
        if not changed or "date" not in self._source.request.placeholders:
            return set()
        older = (day for day, version in stored.items() if version.read_at < changed)
        return {day for day in older if not periods.contain(self.before.searched, day)}

    def unfinished_records(self, archive: Archive) -> Iterator[tuple[RecordRef, Record]]:
        """What an unfinished crawl of the same days archived."""
        if self._resumes and (unfinished := self.before.unfinished):
            log.info("resuming the crawl that started %s", unfinished.since)
            oldest = max(unfinished.since, self.started - RESUMABLE_FOR)
            if self._source.has_many_lists:  # a list may have grown just before closing time
                closings = (self._source.closing(self._source.today() - n * _DAY) for n in (0, 1))
                closed = max(at for at in closings if at <= self.started)
                oldest = max(oldest, self.started - MANY_LISTS_RESUMABLE_FOR, closed)
            found = archive.scan(unfinished.since)
            yield from ((ref, record) for ref, record in found if record.at >= oldest)

    def page_reader(self, fetcher: Fetcher, archive: Archive, resumed: ResumeCache) -> PageReader:
        if not can_revalidate(self._source):
            return PageReader(fetcher, resumed)
        before = self.before.revalidation
        self._revalidating = RevalidatingReader(fetcher, archive, self._options, before)
        return self._revalidating

    def record_proven(self, proven: Proven) -> None:
        self._proven.update(proven.days)
        stored = self.ledger.days
        self._is_stale |= any(proven.at < stored[d].read_at for d in proven.days if d in stored)

    def record_search(self, searched: Searched) -> None:
        self.searched = periods.merged([*self.searched, (searched.first, searched.last)])
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()

    def record_order(self, holds: bool) -> None:
        self._verdicts.append(holds)
        self._state = replace(self._state, order_doubted=not all(self._verdicts))
        self._save()

    def close(self, report: Report, ledger: Ledger) -> None:
        """`ledger` has the days that are stored now."""
        outcome, first, last = self._outcome, self._options.first, self._options.last
        elsewhere = [held for held in self.before.held_back if not self._covers(held)]
        shrunk_elsewhere = (day for day in self.before.shrunk if not first <= day <= last)
        only_late = outcome.deadline_exceeded and len(report.missing) == 1 and not elsewhere
        sizes = self.prior.sizes.now
        if self._recheck and report.pages:
            self._state = replace(self._state, rechecked=self._recheck.until)
        if self._revalidating:
            is_complete = not (outcome.missing or outcome.held)
            self._state = replace(self._state, revalidation=self._revalidating.state(is_complete))
        if self.lists.known is not self.before.known_lists and not self._is_stale:
            known = replace(self.lists.known, key=self._lists_key(ledger))
            self._state = replace(self._state, known_lists=known)
        self._state = replace(
            self._state,
            held_back=tuple(dict.fromkeys([*elsewhere, *report.missing])),
            last_success=datetime.now(UTC) if report.complete else self._state.last_success,
            # Resuming helps only after a failed page. Other held days must be fetched again.
            unfinished=self._state.unfinished if outcome.missing and report.missing else None,
            reply_sizes={**(self.before.reply_sizes if outcome.missing else {}), **sizes},
            failure=None,
            asked=tuple(periods.merged([*self.before.asked, *self._asked()])),
            catching_up=only_late and bool(outcome.written),
            shrunk=(*shrunk_elsewhere, *outcome.shrunk),
            unarchived=tuple(day for day in self.before.unarchived if day not in outcome.found),
            ask_again=(
                *self._unusual_empty_days(),
                *sorted(outcome.written if outcome.has_lost_rows else ()),
            ),
        )
        self._save(is_checked=report.complete and bool(self.ledger.latest))

    def _lists_key(self, ledger: Ledger) -> str:
        """Older days may be skipped only if the same pages would give the stored rows again."""
        days = sorted((day, version.digest) for day, version in ledger.days_read.items())
        parts = (self._source.digest({*Source.model_fields}), self._vocabulary.digest(), days)
        return xxh3_64_hexdigest(ascii(parts).encode())

    def _asked(self) -> Iterator[Period]:
        """A site that keeps no history answers only for today."""
        source, today = self._source, self._source.day_at(self.started)
        earliest = source.dates.earliest if source.dates else date.min
        first = max(earliest, self._options.first) if source.keeps_history else today
        last = today if source.is_closed(today, self.started) else today - _DAY
        clipped = ((max(a, first), min(b, last)) for a, b in self.searched)
        return ((a, b) for a, b in clipped if a <= b)

    def _unusual_empty_days(self) -> tuple[date, ...]:
        """Days that are empty for the first time, although that weekday usually has prices."""
        days = self.ledger.latest.keys() | self._proven
        if not days or not self._source.takes_dates:
            return ()
        weeks = (max(days) - min(days)).days // 7 + 1
        usual = {n for n, count in Counter(map(date.weekday, days)).items() if 4 * count > weeks}
        within = (max(min(days), self._options.first), min(max(days), self._options.last))
        still_due = {d for d in self.before.ask_again if not periods.contain(self.searched, d)}
        new = (
            day
            for part in periods.subtract(within, self.before.searched)
            for day in periods.days_of(part)
        )
        empty = {day for day in new if day not in days and day.weekday() in usual}
        return tuple(sorted(filter(self.prior.is_open, empty | still_due)))

    def _covers(self, held: HeldBack) -> bool:
        first, last = held.first or date.min, held.last or date.max
        return self._options.first <= first and last <= self._options.last

    def _save(self, *, is_checked: bool = False) -> None:
        """A range counts as searched only when its days are in the store.

        A crawl that has found no row proves nothing, unless it `is_checked` against a stored day.
        """
        held = [(day, day) for day in [*self._outcome.held]]  # the publisher's thread adds to it
        pending = [(day, day) for day in self._proven if not self._outcome.is_done(day)]
        gaps = [(self._source.today(), date.max), *pending, *held]
        done = [part for period in self.searched for part in periods.subtract(period, gaps)]
        if not (self._proven or self._outcome.unchanged or is_checked):
            done = []
        earlier = [
            part for period in self.before.searched for part in periods.subtract(period, held)
        ]
        searched = tuple(periods.merged([*earlier, *done]))
        self._store.save_crawl_state(self._source.name, replace(self._state, searched=searched))
        self._saved_at = time.monotonic()


@dataclass(frozen=True, slots=True)
class Recheck:
    """Which older days to read again, to find an edit that changes no count.

    Each week of history is due at a fixed point of the period. So every day is read once a period,
    however often crawls run, and a crawl only has to remember how far into the period it got.
    """

    period: timedelta
    since: datetime
    until: datetime

    @classmethod
    def after(cls, last: datetime | None, now: datetime, period: timedelta) -> Self:
        since = min(max(last or now, now - period), now)
        return cls(period, since, min(now, since + period * _MAX_RECHECK_SHARE))

    def due(self, days: Iterable[date], *, all_at_once: bool) -> set[date]:
        """`all_at_once` is for a list whose old days can be reached only through all newer ones."""
        if not self.period:
            return set()
        start, stop = (
            at.timestamp() / self.period.total_seconds() for at in (self.since, self.until)
        )
        phases = {
            day: 0 if all_at_once else day.toordinal() // _RECHECK_GROUP_DAYS * _RECHECK_STEP
            for day in days
        }
        return {day for day, phase in phases.items() if (start - phase) // 1 < (stop - phase) // 1}


def _within_scope(state: CrawlState, scope: str, now: datetime) -> CrawlState:
    """What other requests have found, or have not found, says nothing about the present ones.

    A state with no scope is from a version that believed one empty reply, so it is forgotten too.
    """
    if state.scope == scope:
        return state
    if state.searched:
        log.info("the requests have changed; searching all days without prices again")
    changed = now if state.scope else None
    state = replace(state, searched=(), asked=(), reply_sizes={}, unfinished=None)
    state = replace(state, known_lists=KnownLists(), revalidation=Revalidation())
    return replace(state, scope=scope, scope_changed=changed)


def _attempted(state: CrawlState, source: str, options: CrawlOptions) -> CrawlState:
    return replace(
        state,
        last_attempt=datetime.now(UTC),
        definition_file=_as_utf8(options.definition_files.get(source)),
        base_url=options.base_url and origin(without_login(options.base_url)),
    )


def _as_utf8(text: str | None) -> str | None:
    """A path may have bytes that JSON cannot hold."""
    return text and text.encode(errors="backslashreplace").decode()


def record_failure(store: Store, source: str, options: CrawlOptions, message: str) -> None:
    """For a crawl that could not start, or that ended with an error."""
    state = replace(
        _attempted(store.crawl_state(source), source, options), failure=_as_utf8(message)
    )
    store.save_crawl_state(source, state)
