"""What a user decides about a day: accept that it is missing, withdraw it, or restore it.

Each decision is archived before it takes effect, so that `reparse` gives the same result.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from marketday.arguments import Day, month, required_day
from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, UsageError, suggestion
from marketday.ingest import receipts
from marketday.ingest.gaps import Gaps
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.page_cache import PageCache
from marketday.ingest.publish import republish, withdraw_days
from marketday.ingest.receipts import ArchiveIndex, Receipt
from marketday.ingest.stage_rates import STAGERS
from marketday.option_names import option
from marketday.prove import periods
from marketday.schema import format_range
from marketday.sources import Source
from marketday.store import Accepted, Archive, CrawlState, DayVersion, Ledger, Store


@dataclass(frozen=True, slots=True)
class Decision:
    """What happened to a day. An accepted gap has no `version`."""

    source: str
    date: date
    outcome: Literal["accepted", "published", "withdrawn", "restored"]
    version: int | None
    rows: int


@dataclass(frozen=True, slots=True)
class Overrides:
    store: Store
    name: str
    source: Source | None
    vocabulary: Vocabulary

    def accept(self, first: date, last: date, reason: str) -> list[Decision]:
        """Days of the range that are published, final and not held back are skipped."""
        if not reason.strip():
            raise UsageError(f"{option('reason')} is empty. Say why the gap is accepted.")
        if last > datetime.now(UTC).date() + timedelta(days=1):
            raise UsageError(f"{last} is in the future. List a holiday under [calendar] instead.")
        with self._locked() as (archive, ledger):
            state, now = self.store.crawl_state(self.name), datetime.now(UTC)
            named = periods.days_of((first, last))
            if not (days := [day for day in named if _needs_accepting(day, ledger, state)]):
                raise UsageError(
                    f"{self.name} has all of {format_range(first, last)}: nothing to accept."
                )
            if shrunk := [day for day in days if day in state.shrunk]:
                index = ArchiveIndex.of(archive.scan())
                for day in shrunk:
                    self._publish_latest(archive, index, day, index.held)
            open_ended = {held.last for held in state.held_back if held.first is None}
            accepted = [Accepted(day, reason.strip(), now, day in open_ended) for day in days]
            receipts.archive_accepted(archive, accepted)
            archive.seal()
            state = state.accepting(accepted)
            gaps = Gaps.of(self.source, self._ledger(), state)
            held = tuple(held for held in state.held_back if not gaps.is_accepted(held))
            still = tuple(day for day in state.shrunk if day not in shrunk)
            self.store.save_crawl_state(self.name, replace(state, held_back=held, shrunk=still))
            return [
                self._decision(day, "published")
                if day in shrunk
                else Decision(self.name, day, "accepted", None, 0)
                for day in days
            ]

    def withdraw(self, given: Day) -> Decision:
        with self._locked() as (archive, ledger):
            day = _partition(given, ledger)
            if self._current(ledger, day).withdrawn:
                raise UsageError(f"{day} of {self.name} is already withdrawn.")
            now, kind = datetime.now(UTC), ledger.kind
            Receipt({day: 0}, [], "exhausted", now, True, kind, now, withdrawn=True).write(archive)
            archive.seal()
            withdraw_days(self.store, self.name, kind, self.source, [day])
            return self._decision(day, "withdrawn")

    def restore(self, given: Day) -> Decision:
        with self._locked() as (archive, ledger):
            day = _partition(given, ledger)
            current, versions = self._current(ledger, day), ledger.history(day)
            # Becoming final, or being parsed again, makes a new version of the same reading.
            others = (
                v
                for v in versions[::-1]
                if v.digest != current.digest and v.read_at != current.read_at
            )
            before = next(others, None)
            if not current.withdrawn and (before is None or before.withdrawn):
                raise UsageError(
                    f"{self.name} has no earlier version of {day} to restore. "
                    "`marketday withdraw` removes the day."
                )
            index = ArchiveIndex.of(archive.scan())
            readings = [r for r in index.receipts if day in r.days and not r.withdrawn]
            chosen = [r for r in readings if not before or r.at == before.read_at]
            is_old = bool(before) and any(r.at > chosen[0].at for r in readings if chosen)
            self._publish_latest(archive, index, day, chosen, pinned=is_old)
            return self._decision(day, "restored")

    @contextmanager
    def _locked(self) -> Iterator[tuple[Archive, Ledger]]:
        self.store.require()
        if self.name not in (
            known := {*self.store.archived_sources(), *self.store.crawled_sources()}
        ):
            raise UsageError(
                f'The store has no source "{self.name}". {suggestion(self.name, known)}'
            )
        with self.store.writing(self.name) as archive:
            yield archive, self._ledger()

    def _ledger(self) -> Ledger:
        snapshot = self.store.snapshot()
        return snapshot.ledger(self.name, snapshot.kind(self.name))

    def _current(self, ledger: Ledger, day: date) -> DayVersion:
        if not (version := ledger.latest.get(day)):
            raise UsageError(f"{self.name} has no day {day}. `marketday status` shows its days.")
        if version.inputs:
            origin = version.inputs[0].partition
            raise UsageError(f"{day} only reuses the rates of {origin}. Name that day instead.")
        return version

    def _publish_latest(
        self,
        archive: Archive,
        index: ArchiveIndex,
        day: date,
        among: list[Receipt],
        pinned: bool = False,
    ) -> None:
        """Publish the latest of some readings of a day."""
        if not (readings := [receipt for receipt in among if day in receipt.days]):
            raise MarketdayError(
                f"The archive of {self.name} has lost that version of {day}. "
                "Restore it from a backup."
            )
        chosen = max(readings, key=lambda receipt: receipt.at).only(day)
        chosen = replace(chosen, decided=datetime.now(UTC), pinned=pinned)
        source = self.source or index.definition()
        cache = PageCache(archive, source, LayoutHistory.of(index, source))
        stager = STAGERS[chosen.kind](self.store, self.name, self.vocabulary, cache, source)
        proven = index.proven(chosen)
        if refused := stager.stage([proven], {}).refused:
            raise MarketdayError(
                f"{day} stays as it is, because {refused[day]}. If the site has been redesigned, "
                "give its old layout under [[earlier]]."
            )
        chosen.write(archive)
        archive.seal()
        republish(stager, [proven])

    def _decision(
        self, day: date, outcome: Literal["published", "withdrawn", "restored"]
    ) -> Decision:
        version = self._ledger().latest[day]
        return Decision(self.name, day, outcome, version.version, version.rows)


def _partition(given: Day, ledger: Ledger) -> date:
    """A month of a price index is stored under its first day."""
    if ledger.kind == "cpi" and isinstance(given, str) and given.count("-") == 1:
        given = month(given, "date")
    return required_day(given, "date")


def _needs_accepting(day: date, ledger: Ledger, state: CrawlState) -> bool:
    version = ledger.days.get(day)
    is_held = any(h.last and day in h for h in state.held_back)
    was_accepted = any(accepted.date == day for accepted in state.accepted)
    return not version or not version.final or is_held or was_accepted
