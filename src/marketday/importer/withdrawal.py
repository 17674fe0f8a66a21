"""Takes an imported file back, and restores a file or a day. Each replays the days' history."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal

from marketday.clean import Vocabulary
from marketday.days import format_days
from marketday.errors import MarketdayError, UsageError
from marketday.importer.history import Command, Entry
from marketday.importer.identity import EarlierImports
from marketday.importer.merge import describe_conflict
from marketday.importer.source import ImportedSource
from marketday.importer.stored_pages import StoredPages
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.page_cache import PageCache
from marketday.ingest.receipts import ArchiveIndex, Receipt
from marketday.maintenance.overrides import Decision, Overrides
from marketday.maintenance.removal import no_such_source
from marketday.option_names import option
from marketday.sources import Source
from marketday.store import Archive, Ledger, Store

log = logging.getLogger(__name__)


class DayOverrides(Overrides):
    """A day of imported files is restored as those files are now, and not as it was published."""

    def _restorable(
        self, archive: Archive, ledger: Ledger, days: Iterable[date]
    ) -> tuple[ArchiveIndex, dict[date, Receipt]]:
        source = ImportedSource(self.store, self.name, ledger.kind, self.vocabulary, archive)
        chosen = self._earlier_readings(source.index, ledger, days)
        imported = defaultdict[datetime, dict[date, Receipt]](dict)
        for day, receipt in [*chosen.items()]:
            if any(record in source.archived for record, _, _ in receipt.spans):
                read_at = receipt.at if day in ledger.days else source.history.read_at[day]
                imported[read_at][day] = chosen.pop(day)
        for read_at, receipts in imported.items():
            proven = source.restored(receipts, read_at)
            if receipts.keys().isdisjoint(ledger.days) or source.changes(proven):
                now = Receipt.of(proven, ledger.kind)
                chosen |= {day: replace(now, pinned=receipts[day].pinned) for day in now.days}
        return source.index, chosen

    def _pages(self, archive: Archive, source: Source | None, history: LayoutHistory) -> PageCache:
        if source:
            return super()._pages(archive, source, history)
        return StoredPages(self.store, self.name, archive)


@dataclass(frozen=True, slots=True)
class FileOverrides:
    """Each method returns a decision for each day that gets a new version."""

    store: Store
    name: str
    vocabulary: Vocabulary

    def withdraw(self, path: Path) -> list[Decision]:
        with self._locked() as source:
            earlier = EarlierImports(source)
            records = earlier.find(path, earlier.valid)
            present = {e.record for day in source.history.days.values() for e in day.entries()}
            problem = None if records & earlier.valid else "is already withdrawn from"
            chosen = records if problem else records & present
            days = {record: earlier.days(record) for record in chosen}
            return self._apply(source, "withdraw", days, path, problem)

    def restore(self, path: Path) -> list[Decision]:
        """Undo the file's last withdrawal. With none, add it to the days that left it out."""
        with self._locked() as source:
            earlier, histories = EarlierImports(source), source.history.days.values()
            withdrawn = earlier.withdrawn
            left_out = {record for day in histories for _, record in day.left_out}
            records = earlier.find(path, withdrawn | (left_out & earlier.valid))
            days = {record: own for record in records if (own := earlier.left_out(record))}
            withdrawals = {e.record: c for c, e in source.history.entries("withdraw")}
            undone = [withdrawals[record] for record in records & withdrawn]
            if last := max(undone, key=lambda command: command.at, default=None):
                chosen = records & {entry.record for entry in last.entries}
                others = (r for record in chosen for r in earlier.other_readings(record))
                if all(source.archived[other].at <= last.at for other in others):
                    days = {record: earlier.days(record) for record in chosen}
                elif not days:
                    raise UsageError(
                        f"{path} was imported again after it was withdrawn, so there is nothing to "
                        f"restore. To change its options, import it with {option('replace', True)}."
                    )
            return self._apply(
                source, "restore", days, path, None if days else "is not withdrawn in"
            )

    @contextmanager
    def _locked(self) -> Iterator[ImportedSource]:
        self.store.require()
        if self.name not in (known := self.store.source_names()):
            raise no_such_source(self.name, known)
        with self.store.writing(self.name) as archive:
            kind = self.store.snapshot().kind(self.name)
            source = ImportedSource(self.store, self.name, kind, self.vocabulary, archive)
            if not source.archived:
                raise UsageError(f"{self.name} has no imported files. Name a day instead.")
            yield source

    def _apply(
        self,
        source: ImportedSource,
        action: Literal["withdraw", "restore"],
        records: Mapping[str, Collection[date]],
        path: Path,
        problem: str | None,
    ) -> list[Decision]:
        """With a `problem`, it only finishes a command that was killed before its commit."""
        entries = (Entry(record, tuple(sorted(records[record]))) for record in sorted(records))
        command = Command(action, datetime.now(UTC), tuple(entries))
        days = command.by_day().keys()
        merge = source.replay(days, None if problem else command)
        change = source.stage(merge.suppliers, days, command.at)
        if refused := change.staged.refused:
            raise MarketdayError(
                f"{min(refused)} could not be published, because {refused[min(refused)]}. Nothing "
                f"was changed. First run `marketday withdraw {self.name} {min(refused)}`."
            )
        if problem and not (change.staged.drafts or change.emptied):
            raise UsageError(f"{path} {problem} {self.name}.")
        written = source.commit(Command(action, command.at, ()) if problem else command, change)
        if merge.overruled:
            log.warning(
                "%s: %s. The first was imported later, so its rows are used. To use the other's, "
                "import that again with %s.",
                *(self.name, describe_conflict(merge.overruled), option("replace", True)),
            )
        hidden = source.history.hidden(day for r in records for day in source.file(r).days)
        if hidden and action == "restore":
            log.warning("%s: %s", self.name, still_withdrawn(self.name, hidden))
        elif hidden and not written:
            log.warning("%s: %s is withdrawn, but no published day changes.", self.name, path)
        elif not written:
            log.warning("%s: no day changes, because other files give those days' rows.", self.name)
        latest = self.store.snapshot().ledger(self.name, source.kind).latest
        kept: Literal["published", "restored"] = "restored" if action == "restore" else "published"
        return [
            Decision(self.name, v.date, "withdrawn" if v.withdrawn else kept, v.version, v.rows)
            for v in (latest[day] for day in sorted(written))
        ]


def still_withdrawn(source: str, days: Collection[date]) -> str:
    return (
        f"These days stay withdrawn: {format_days(days)}. To publish one with the rows that its "
        f"files now give, run `marketday restore {source} {min(days)}`."
    )
