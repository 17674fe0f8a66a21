"""What a user decides about a day: accept that it is missing, withdraw it, or restore it.

Each decision is archived before it takes effect, so that `reparse` gives the same result.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from marketday.arguments import Day, month, required_day
from marketday.clean import Vocabulary
from marketday.days import format_days, format_range
from marketday.errors import MarketdayError, StoreError, UsageError
from marketday.ingest import receipts
from marketday.ingest.gaps import Gaps
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.page_cache import PageCache
from marketday.ingest.publish import withdraw_days
from marketday.ingest.receipts import ArchiveIndex, Receipt
from marketday.ingest.stage_rates import STAGERS
from marketday.maintenance.removal import no_such_source
from marketday.option_names import option
from marketday.prove import periods
from marketday.sources import Source
from marketday.store import Accepted, Archive, CrawlState, DayVersion, Ledger, Store
from marketday.store.archive_outline import ArchiveOutline

Outcome = Literal["accepted", "published", "withdrawn", "restored", "skipped"]


@dataclass(frozen=True, slots=True)
class Decision:
    """What happened to a day. An accepted gap has no `version`."""

    source: str
    date: date
    outcome: Outcome
    version: int | None
    rows: int
    reason: str = ""
    """Why a day of a range was skipped."""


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
                index = self._index()
                held_readings = _by_day(index.held)
                chosen = {day: self._latest(held_readings[day], day) for day in shrunk}
                self._publish(archive, index, chosen)
            open_ended = {held.last for held in state.held_back if held.first is None}
            accepted = [Accepted(day, reason.strip(), now, day in open_ended) for day in days]
            receipts.archive_accepted(archive, accepted)
            archive.seal()
            state = state.accepting(accepted)
            gaps = Gaps.of(self.source, after := self._ledger(), state)
            held = tuple(held for held in state.held_back if not gaps.is_accepted(held))
            still = tuple(day for day in state.shrunk if day not in shrunk)
            self.store.save_crawl_state(self.name, replace(state, held_back=held, shrunk=still))
            return [
                self._decision(after.latest[day], "published")
                if day in shrunk
                else Decision(self.name, day, "accepted", None, 0)
                for day in days
            ]

    def withdraw(self, given: Day) -> Decision:
        with self._locked() as (archive, ledger):
            day = _partition(given, "date", ledger)
            if self._current(ledger, day).withdrawn:
                raise UsageError(f"{day} of {self.name} is already withdrawn.")
            self._withdraw(archive, ledger, [day])
            return self._decision(self._ledger().latest[day], "withdrawn")

    def withdraw_range(self, start: Day, end: Day) -> list[Decision]:
        with self._locked() as (archive, ledger):
            named = self._versions_between(start, end, ledger)
            due = [v.date for v in named if not v.withdrawn and not v.inputs]
            self._require_any(due, named, "withdrawn")
            self._withdraw(archive, ledger, due)
            return self._decisions(ledger, named, "withdrawn")

    def restore(self, given: Day) -> Decision:
        with self._locked() as (archive, ledger):
            day = _partition(given, "date", ledger)
            current, before = self._current(ledger, day), _previous_version(ledger, day)
            if not current.withdrawn and (before is None or before.withdrawn):
                advice = f" To add the rows of a file that it had before, give {option('file')}."
                raise UsageError(
                    f"{self.name} has no earlier version of {day} to restore. `marketday withdraw` "
                    f"removes the day.{advice if before and not self.source else ''}"
                )
            index, chosen = self._restorable(archive, ledger, [day])
            if not chosen:
                state = "has no rows" if current.withdrawn else "cannot go back"
                raise UsageError(
                    f"{day} of {self.name} {state}, because its files were corrected, taken back "
                    f"or restored. If you took a file back, restore it with {option('file')}. If "
                    "you corrected one, import it again with its earlier options."
                )
            self._publish(archive, index, chosen)
            return self._decision(self._ledger().latest[day], "restored")

    def restore_range(self, start: Day, end: Day) -> list[Decision]:
        """Undo the withdrawals in a range. A published day never goes back to an older version."""
        with self._locked() as (archive, ledger):
            named = self._versions_between(start, end, ledger)
            due = [v.date for v in named if v.withdrawn and not v.inputs]
            index, chosen = self._restorable(archive, ledger, due)
            self._require_any(chosen, named, "restored")
            self._publish(archive, index, chosen)
            return self._decisions(ledger, named, "restored")

    @contextmanager
    def _locked(self) -> Iterator[tuple[Archive, Ledger]]:
        self.store.require()
        if self.name not in (known := self.store.source_names()):
            raise no_such_source(self.name, known)
        with self.store.writing(self.name) as archive:
            yield archive, self._ledger()

    def _ledger(self) -> Ledger:
        return self.store.snapshot().own_ledger(self.name)

    def _index(self) -> ArchiveIndex:
        return ArchiveIndex.outlined(ArchiveOutline(self.store, self.name))

    def _current(self, ledger: Ledger, day: date) -> DayVersion:
        if not (version := ledger.latest.get(day)):
            raise UsageError(f"{self.name} has no day {day}. `marketday status` shows its days.")
        if version.inputs:
            origin = version.inputs[0].partition
            raise UsageError(f"{day} only reuses the rates of {origin}. Name that day instead.")
        return version

    def _versions_between(self, start: Day, end: Day, ledger: Ledger) -> list[DayVersion]:
        first, last = _partition(start, "date", ledger), _partition(end, "end", ledger)
        if first > last:
            raise UsageError(f"{first} is after {option('end')} {last}. Swap them.")
        if not (days := sorted(day for day in ledger.latest if first <= day <= last)):
            raise UsageError(
                f"{self.name} has no day in {format_range(first, last)}. "
                "`marketday status` shows its days."
            )
        return [ledger.latest[day] for day in days]

    def _require_any(
        self, due: Collection[date], named: Sequence[DayVersion], outcome: Outcome
    ) -> None:
        if not due:
            reasons = dict.fromkeys(_reason_to_skip(version, outcome) for version in named)
            raise UsageError(
                f"Nothing is changed, because each day of {self.name} in that range is "
                f"{' or '.join(reasons)}."
            )

    def _withdraw(self, archive: Archive, ledger: Ledger, days: Collection[date]) -> None:
        now, kind, rows = datetime.now(UTC), ledger.kind, dict.fromkeys(days, 0)
        Receipt(rows, [], "exhausted", now, True, kind, now, withdrawn=True).write(archive)
        archive.seal()
        withdraw_days(self.store, self.name, kind, self.source, days)

    def _restorable(
        self, archive: Archive, ledger: Ledger, days: Iterable[date]
    ) -> tuple[ArchiveIndex, dict[date, Receipt]]:
        """The reading that each day would get. A day with nothing to restore has none."""
        index = self._index()
        return index, self._earlier_readings(index, ledger, days)

    def _earlier_readings(
        self, index: ArchiveIndex, ledger: Ledger, days: Iterable[date]
    ) -> dict[date, Receipt]:
        readings = _by_day(receipt for receipt in index.receipts if not receipt.withdrawn)
        chosen = {}
        for day in days:
            before = _previous_version(ledger, day)
            same = [r for r in readings[day] if not before or r.at == before.read_at]
            receipt = self._latest(same, day)
            chosen[day] = replace(
                receipt,
                final=before.final if before else receipt.final,
                pinned=any(other.at > receipt.at for other in readings[day]),
            )
        return chosen

    def _latest(self, readings: Sequence[Receipt], day: date) -> Receipt:
        if not readings:
            raise MarketdayError(
                f"The archive of {self.name} has lost that version of {day}. "
                "Restore it from a backup."
            )
        return max(readings, key=lambda receipt: receipt.decided or receipt.at)

    def _publish(
        self, archive: Archive, index: ArchiveIndex, chosen: Mapping[date, Receipt]
    ) -> None:
        """Publish one archived reading of each day, all in one commit."""
        decided = _merged(chosen, datetime.now(UTC))
        source = self.source or index.definition()
        cache = self._pages(archive, source, LayoutHistory.of(index, source))
        stager = STAGERS[decided[0].kind](self.store, self.name, self.vocabulary, cache, source)
        ledger = self.store.snapshot().ledger(self.name, stager.kind)
        staged = stager.stage([*map(index.proven, decided)], ledger.latest)
        if refused := staged.refused:
            raise MarketdayError(
                f"Nothing is changed. {format_days(refused, 3)} cannot be published, because "
                f"{refused[min(refused)]}. If the site has been redesigned, give its old layout "
                "under [[earlier]]."
            )
        for receipt in decided:
            receipt.write(archive)
        archive.seal()
        former = source.renamed_from if source else None
        if staged.drafts and not self.store.commit(
            ledger, staged.drafts, staged.files, also_as=former
        ):
            raise StoreError(f"Another machine has just changed {self.name}. Try again.")

    def _pages(self, archive: Archive, source: Source | None, history: LayoutHistory) -> PageCache:
        return PageCache(archive, source, history)

    def _decisions(
        self, before: Ledger, named: Iterable[DayVersion], outcome: Outcome
    ) -> list[Decision]:
        """The closed days after a range may have changed too, with the rates that they reuse."""
        days = {version.date for version in named}
        return [
            self._decision(version, outcome)
            if version != before.latest.get(day)
            else self._decision(version, "skipped", _reason_to_skip(version, outcome))
            for day, version in sorted(self._ledger().latest.items())
            if day in days or version != before.latest.get(day)
        ]

    def _decision(self, version: DayVersion, outcome: Outcome, reason: str = "") -> Decision:
        return Decision(self.name, version.date, outcome, version.version, version.rows, reason)


def _partition(given: Day, argument: str, ledger: Ledger) -> date:
    """A month of a price index is stored under its first day."""
    if ledger.kind == "cpi" and isinstance(given, str) and given.count("-") == 1:
        given = month(given, option(argument))
    return required_day(given, option(argument))


def _previous_version(ledger: Ledger, day: date) -> DayVersion | None:
    """Becoming final, being parsed again, or a removal and its undo make no other reading."""
    current = ledger.latest[day]
    others = (
        v
        for v in reversed(ledger.history(day))
        if v.digest != current.digest and v.read_at != current.read_at
        if not (v.removed or v.purged)
    )
    return next(others, None)


def _reason_to_skip(version: DayVersion, outcome: Outcome) -> str:
    if version.withdrawn == (outcome == "withdrawn"):
        return "already withdrawn" if version.withdrawn else "not withdrawn"
    if version.inputs:
        return f"only reusing the rates of {version.inputs[0].partition}"
    return "empty since a file was corrected or taken back"


def _by_day(receipts: Iterable[Receipt]) -> defaultdict[date, list[Receipt]]:
    found = defaultdict(list)
    for receipt in receipts:
        for day in receipt.days:
            found[day].append(receipt)
    return found


def _merged(chosen: Mapping[date, Receipt], decided: datetime) -> list[Receipt]:
    """Days of one reading share a receipt, so that its pages are read and listed only once."""
    groups = defaultdict(list)
    for day, receipt in chosen.items():
        groups[id(receipt.spans), receipt.final, receipt.pinned].append(day)
    return [replace(chosen[days[0]].only(*days), decided=decided) for days in groups.values()]


def _needs_accepting(day: date, ledger: Ledger, state: CrawlState) -> bool:
    version = ledger.days.get(day)
    is_held = any(h.last and day in h for h in state.held_back)
    was_accepted = any(accepted.date == day for accepted in state.accepted)
    return not version or not version.final or is_held or was_accepted
