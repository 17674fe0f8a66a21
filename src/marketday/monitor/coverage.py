"""The state of each calendar day of a source: proven, closed, held back and so on."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from marketday.errors import StoreError, UsageError
from marketday.monitor.schedule import DAILY, Schedule, infer_schedule
from marketday.prove import Period, periods
from marketday.sources import Source
from marketday.sources.catalog import Catalog, load
from marketday.store import CrawlState, HeldBack, Ledger, Snapshot, Store

COVERAGE = pl.Schema(
    {
        "date": pl.Date(),
        "state": pl.String(),
        "rows": pl.Int64(),
        "note": pl.String(),
        "detail": pl.String(),
        "rejected": pl.Int64(),
    }
)

_DAY = timedelta(days=1)
_SHOWN_WITHOUT_ROWS = timedelta(days=30)
"""How far back the calendar goes for a source whose whole list was empty."""


class Detail(StrEnum):
    """What a day's `state` does not tell."""

    CALENDAR = "calendar"
    BETWEEN_DATES = "between_dates"
    LISTED_NOTHING = "listed_nothing"
    NOT_IN_FILES = "not_in_files"
    NOT_ASKED = "not_asked"
    IMPORTED = "imported"
    REREAD_FAILED = "reread_failed"
    ALL_REJECTED = "all_rejected"


class DayState(NamedTuple):
    state: str
    rows: int = 0
    note: str | None = None
    detail: Detail | None = None
    rejected: int = 0


class Unproven(NamedTuple):
    """A range that a crawl could not prove. Its published days stay as they were."""

    held: HeldBack
    missing: list[HeldBack]
    published: list[date]


@dataclass(frozen=True)
class Coverage:
    name: str
    source: Source | None
    """None if no definition is available."""
    ledger: Ledger
    state: CrawlState
    is_imported: bool = False
    file: Path | None = None
    """The definition's file, unless it is built in."""

    @classmethod
    def load(cls, store: Store, snapshot: Snapshot, catalog: Catalog, name: str) -> Self:
        ledger, state = snapshot.own_ledger(name), store.crawl_state(name)
        is_imported = bool(
            ledger.latest and not state.last_attempt and _has_files(store, snapshot.id, name)
        )
        source, file = _definition(catalog, name, state)
        return cls(name, source, ledger, state, is_imported, file)

    @property
    def keeps_history(self) -> bool:
        return not self.source or self.source.keeps_history

    @cached_property
    def schedule(self) -> Schedule:
        """A mistyped date on the site, such as next year's, is no part of it.

        Nor is a day with only rejected rows, such as a notice, between two regular dates.
        """
        tomorrow = datetime.now(UTC).date() + _DAY
        dates = {day: version for day, version in self.ledger.latest.items() if day <= tomorrow}
        empty = {day for day, version in dates.items() if version.rejected and not version.rows}
        priced = sorted(dates.keys() - empty)
        schedule, due = infer_schedule(tuple(priced)), list[date]()
        for day in sorted(empty):
            if not schedule.expects_nothing(day, due):
                due.append(day)
        return infer_schedule(tuple(sorted(priced + due)))

    def table(self, first: date = date.min, last: date = date.max) -> pl.DataFrame:
        """One row for each day from `first` to `last`.

        `date.min` means the first known day. `date.max` means the last known day, or the day before
        the last crawl if that is later.
        """
        state = self.state
        bounds = (day for held in state.held_back for day in (held.first, held.last) if day)
        known = {*self.ledger.latest, *self._accepted, *bounds}
        for start, end in () if self.ledger.latest else state.asked:
            known |= {end - _SHOWN_WITHOUT_ROWS if start == date.min else start, end}
        crawled = state.last_attempt.date() - _DAY if state.last_attempt else date.min
        if not known and (first == date.min or last == date.max):
            return pl.DataFrame(schema=COVERAGE)
        first = min(known) if first == date.min else first
        last = max(*known, crawled) if last == date.max else last
        rows = [(day, *self.day(day)) for day in periods.days_of((first, last))]
        return pl.DataFrame(rows, COVERAGE, orient="row")

    def day(self, day: date) -> DayState:
        if version := self.ledger.latest.get(day):
            if version.withdrawn:
                return DayState("withdrawn")
            note, detail = self._accepted.get(day), Detail.IMPORTED if self.is_imported else None
            if version.rejected and not version.rows:
                detail = Detail.ALL_REJECTED
            if reason := self._reread_failures.get(day):
                note, detail = reason, Detail.REREAD_FAILED
            state = "proven" if version.final else "provisional"
            return DayState(state, version.rows, note, detail, len(version.rejected))
        if day in self._accepted:
            return DayState("accepted", note=self._accepted[day])
        if detail := self._why_closed(day):
            return DayState("closed", detail=detail)
        if held := next((h for h in self.state.held_back if day in h), None):
            return DayState("held_back", note=held.reason)
        # Not `closed`: the site may have stopped publishing, or may still publish the day.
        if self._was_asked(day):
            return DayState("never_crawled", detail=Detail.LISTED_NOTHING)
        detail = Detail.NOT_IN_FILES if self.is_imported else Detail.NOT_ASKED
        return DayState("never_crawled", detail=detail)

    def gaps(self) -> Iterator[Period]:
        """Between each two published days, the first and last day that may lack its prices."""
        for day, later in pairwise(sorted(self.ledger.days)):
            between = (day + timedelta(days=n) for n in range(1, (later - day).days))
            if due := [each for each in between if not self._is_not_due(each)]:
                yield due[0], due[-1]

    @cached_property
    def unproven(self) -> list[Unproven]:
        return [self._split(held) for held in self.state.held_back]

    def runs(self, days: Iterable[date]) -> list[Period]:
        """Some days as ranges. A range goes on over the days that have no prices anyway."""
        runs: list[Period] = []
        for first, last in as_periods(days):
            between = periods.days_of((runs[-1][1] + _DAY, first - _DAY)) if runs else None
            if between and all(self.day(day).state == "closed" for day in between):
                first = runs.pop()[0]
            runs.append((first, last))
        return runs

    def next_due(self, day: date) -> date:
        """The first date after `day` that should have prices."""
        calendar, frequency = self.source and self.source.calendar, self.schedule.frequency_at(day)
        is_stated = calendar and (self._is_stated_daily or len(calendar.weekdays) == 1)
        # If crawls have asked for only some days, their dates say nothing about the site's.
        is_regular = frequency is not DAILY and self._is_schedule_believed(day - _DAY)
        if is_regular and not is_stated:
            day = frequency.after(day) - _DAY
        return calendar.next_open(day) if calendar else day + _DAY

    def _why_closed(self, day: date) -> Detail | None:
        """Why a day that is not stored is known to have no prices, if it is."""
        if self._is_calendar_closed(day):
            return Detail.CALENDAR
        if self._is_between_dates(day):
            return Detail.BETWEEN_DATES
        if day < self.newest and self._was_searched(day):
            return Detail.LISTED_NOTHING
        return None

    def _is_not_due(self, day: date) -> bool:
        is_decided = day in self.ledger.latest or day in self._accepted
        return not is_decided and (self._is_between_dates(day) or self._is_calendar_closed(day))

    def _is_calendar_closed(self, day: date) -> bool:
        return bool(self.source and self.source.calendar and not self.source.calendar.is_open(day))

    def _is_between_dates(self, day: date) -> bool:
        """A held-back day may be the missing date, and then the days around it lack nothing."""
        if self.ledger.kind == "cpi":  # each month is due, and is dated by its first day
            return day.day != 1
        stand_ins = self._accepted if day in self._held_days else self._accepted_or_held
        return self._is_schedule_believed(day) and self.schedule.expects_nothing(day, stand_ins)

    def _is_schedule_believed(self, day: date) -> bool:
        """The site must have been asked for the day, unless it cannot be and is not daily."""
        if self.is_imported or self._was_searched(day):
            return True
        is_daily = self._is_stated_daily or self.schedule.frequency_at(day) is DAILY
        return not (self.keeps_history or is_daily)

    @property
    def _is_stated_daily(self) -> bool:
        """The calendar expects prices more often than once a week."""
        calendar = self.source and self.source.calendar
        return bool(calendar and len(calendar.weekdays) > 1 and calendar.grace < 7 * _DAY)

    def _was_searched(self, day: date) -> bool:
        is_readable = self.keeps_history and day >= self.earliest_document
        return is_readable and periods.contain(self.state.searched, day)

    def _was_asked(self, day: date) -> bool:
        is_asked = day >= self.earliest_document and periods.contain(self.state.asked, day)
        return is_asked or self._was_searched(day)

    @property
    def earliest_document(self) -> date:
        """No crawl reads the documents of an earlier day."""
        return self.source.documents.earliest if self.source and self.source.documents else date.min

    @cached_property
    def _accepted(self) -> dict[date, str]:
        return {day.date: day.reason for day in self.state.accepted if day.applies_to(self.ledger)}

    @cached_property
    def _held_days(self) -> set[date]:
        ranges = ((h.first, h.last) for h in self.state.held_back if h.first and h.last)
        return {day for period in ranges for day in periods.days_of(period)}

    @cached_property
    def _accepted_or_held(self) -> set[date]:
        return {*self._accepted, *self._held_days}

    @cached_property
    def newest(self) -> date:
        return max(self.ledger.latest, default=date.min)

    @cached_property
    def _reread_failures(self) -> dict[date, str]:
        return {day: each.held.reason for each in self.unproven[::-1] for day in each.published}

    def _split(self, held: HeldBack) -> Unproven:
        stored = [day for day in self.ledger.latest if day in held]
        if not (published := sorted(day for day in stored if day in self.ledger.days)):
            return Unproven(held, [held], [])
        whole = (held.first or date.min, held.last or date.max)
        parts = filter(self._may_have_prices, periods.subtract(whole, as_periods(stored)))
        bounds = ([None if day in periods.ALL_DAYS else day for day in part] for part in parts)
        return Unproven(held, [HeldBack(a, b, held.reason) for a, b in bounds], published)

    def _may_have_prices(self, period: Period) -> bool:
        first, last = period
        if first == date.min:
            can_ask = self.keeps_history and last >= self.earliest_document
            dates = self.source and self.source.dates
            asked = (max(dates.earliest if dates else first, self.earliest_document), last)
            return can_ask and any(periods.subtract(asked, self.state.searched))
        return last == date.max or not all(
            day in self._accepted or self._why_closed(day) for day in periods.days_of(period)
        )


def as_periods(days: Iterable[date]) -> list[Period]:
    return periods.merged((day, day) for day in days)


def _definition(
    catalog: Catalog, name: str, state: CrawlState
) -> tuple[Source | None, Path | None]:
    """The configured definition, or else the file that was last crawled, or else a built-in one."""
    source, file = catalog.definition_of(name)
    if not file and state.definition_file and name not in catalog.listed:
        with suppress(UsageError):
            if (crawled := load(Path(state.definition_file))).name == name:
                return crawled, Path(state.definition_file)
        return None, None
    return source, file


@lru_cache(maxsize=256)
def _has_files(store: Store, _store_id: str, name: str) -> bool:
    """A crawled source that was rebuilt from its archive has no record of a crawl either."""
    with suppress(StoreError):
        return next(store.content_origins(name), "import") == "import"
    return True
