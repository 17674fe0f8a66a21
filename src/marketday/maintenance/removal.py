"""What a user decides about a whole source: remove it, restore it, or purge it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

from marketday.clean import Vocabulary
from marketday.days import format_days
from marketday.errors import IncompleteError, UsageError, suggestion
from marketday.maintenance.repair import repair
from marketday.option_names import option
from marketday.sources.catalog import Catalog
from marketday.store import DayVersion, Store, removal

Outcome = Literal["removed", "purged", "restored"]


@dataclass(frozen=True, slots=True)
class Removal:
    """What happened to a source, or would happen in a dry run, and the days that it concerns."""

    source: str
    kind: str
    outcome: Outcome
    days: int
    rows: int
    first: date | None
    last: date | None
    configured: bool
    """The `sources` setting lists it, so `update` tries to crawl it."""


@dataclass(frozen=True, slots=True)
class Remover:
    store: Store
    name: str
    catalog: Catalog

    def remove(self, *, purge: bool, dry_run: bool) -> Removal:
        """Repeating it is no error, so a script can run it again after an interruption."""
        self.store.require()
        outcome: Outcome = "purged" if purge else "removed"
        if self.name not in (known := self.store.source_names()):
            if purge and self.store.snapshot().purge_version(self.name):
                return self._describe(outcome)
            raise no_such_source(self.name, known)
        if dry_run:
            return self._describe(outcome)
        with self.store.writing(self.name, even_if_removed=True):
            removal.remove(self.store, self.name, self._former_name)
            result = self._describe(outcome)
            if purge:
                removal.purge(self.store, self.name, self._former_name)
        return result

    def restore(self, vocabulary: Vocabulary) -> Removal:
        self.store.require()
        if self.name not in (known := self.store.source_names()):
            if self.store.snapshot().purge_version(self.name):
                raise UsageError(f'"{self.name}" was purged, so only a backup can restore it.')
            raise no_such_source(self.name, known)
        if not self.store.is_removed(self.name):
            raise UsageError(
                f'"{self.name}" is not removed. To restore one of its days, give {option("date")}.'
            )
        with self.store.writing(self.name, even_if_removed=True):
            removal.undo(self.store, self.name, self._former_name)
        self._rebuild_lost_files(vocabulary)
        return self._describe("restored")

    @property
    def _former_name(self) -> str | None:
        source = self.catalog.known([self.name]).get(self.name)
        return source.renamed_from if source else None

    def _rebuild_lost_files(self, vocabulary: Vocabulary) -> None:
        """The kept files are in no version of the table, so another tool's VACUUM deletes them."""
        files = self.store.snapshot().data_files(self.name)
        if any(self.store.files.size(file.path) is None for file in files):
            source = self.catalog.known([self.name]).get(self.name)
            if lost := repair(self.store, self.name, source, vocabulary).unreadable:
                raise IncompleteError(
                    f'"{self.name}" is restored, but the files of {format_days(lost, 3)} are '
                    f"lost. `marketday mend {self.name}` says what to do.",
                    lost,
                )

    def _describe(self, outcome: Outcome) -> Removal:
        ledger = self.store.snapshot().own_ledger(self.name)
        days: dict[date, DayVersion] = ledger.days | ledger.removed_days
        return Removal(
            source=self.name,
            kind=ledger.kind,
            outcome=outcome,
            days=len(days),
            rows=sum(version.rows for version in days.values()),
            first=min(days, default=None),
            last=max(days, default=None),
            configured=any(entry.name == self.name for entry in self.catalog.entries()),
        )


def no_such_source(name: str, known: Collection[str]) -> UsageError:
    return UsageError(f'The store has no source "{name}". {suggestion(name, known)}')
