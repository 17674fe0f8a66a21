"""Takes one imported file back, or restores it. Its days are replayed without it, or with it."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, UsageError
from marketday.importer.history import Command, Entry
from marketday.importer.identity import EarlierImports
from marketday.importer.merge import describe_conflict
from marketday.importer.source import ImportedSource
from marketday.maintenance.overrides import Decision
from marketday.maintenance.removal import no_such_source
from marketday.option_names import option
from marketday.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class FileOverrides:
    """Each method returns a decision for each day that gets a new version."""

    store: Store
    name: str
    vocabulary: Vocabulary

    def withdraw(self, path: Path) -> list[Decision]:
        with self._locked() as source:
            earlier = EarlierImports(source)
            records = earlier.find(path, earlier.in_use)
            present = {e.record for day in source.history.days.values() for e in day.entries()}
            problem = None if records & earlier.in_use.keys() else "is already withdrawn from"
            chosen = records if problem else records & present
            return self._apply(source, earlier, "withdraw", chosen, path, problem)

    def restore(self, path: Path) -> list[Decision]:
        with self._locked() as source:
            earlier = EarlierImports(source)
            withdrawn = {r for day in source.history.days.values() for r in day.withdrawn}
            records = earlier.find(path, withdrawn)
            withdrawals = {e.record: c for c, e in source.history.entries("withdraw")}
            undone = [withdrawals[record] for record in records & withdrawn]
            if not (last := max(undone, key=lambda command: command.at, default=None)):
                return self._apply(source, earlier, "restore", records, path, "is not withdrawn in")
            chosen = records & {entry.record for entry in last.entries}
            for other in (other for record in chosen for other in earlier.same_bytes(record)):
                if other in earlier.in_use and source.archived[other].at > last.at:
                    raise UsageError(
                        f"{path} was imported again after it was withdrawn, so there is nothing to "
                        f"restore. To change its options, import it with {option('replace', True)}."
                    )
            return self._apply(source, earlier, "restore", chosen, path, None)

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
        earlier: EarlierImports,
        action: Literal["withdraw", "restore"],
        records: Collection[str],
        path: Path,
        problem: str | None,
    ) -> list[Decision]:
        """With a `problem`, it only finishes a command that was killed before its commit."""
        entries = (Entry(record, tuple(sorted(earlier.days(record)))) for record in sorted(records))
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
        if not written:
            log.warning("%s: no day changes, because other files give those days' rows.", self.name)
        latest = self.store.snapshot().ledger(self.name, source.kind).latest
        kept: Literal["published", "restored"] = "restored" if action == "restore" else "published"
        return [
            Decision(self.name, v.date, "withdrawn" if v.withdrawn else kept, v.version, v.rows)
            for v in (latest[day] for day in sorted(written))
        ]
