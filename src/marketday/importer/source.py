"""An imported source: replays the history of its days, and publishes the result in one commit."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache, cached_property
from urllib.parse import unquote

from marketday.clean import Vocabulary
from marketday.errors import StoreError
from marketday.importer.history import Command, DayHistory, Entry, History
from marketday.importer.imported_file import FILE_CLASSES, ImportedFile, MarketDay
from marketday.importer.merge import Given, ImportMerge, Suppliers, chosen_rows
from marketday.importer.stored_pages import StoredPages
from marketday.ingest.publish import only_days
from marketday.ingest.receipts import ArchiveIndex, Receipt, archive_receipt
from marketday.ingest.stage import Staged
from marketday.ingest.stage_rates import STAGERS
from marketday.prove import Proven, RowSpan
from marketday.store import Archive, Store, withdrawal
from marketday.store.archive_outline import ArchivedFile, ArchiveOutline

_FILE_ROWS = 75_000
"""Writing a file takes about 1.4 kB of memory for each row."""


@dataclass(frozen=True, slots=True)
class Change:
    """What a command does to the store. Nothing of it is visible yet."""

    proven: Proven
    staged: Staged
    emptied: set[date]


def file_name(file: ArchivedFile) -> str:
    return unquote(file.url.removeprefix("file:").partition("#")[0])


class ImportedSource:
    """The caller holds the source's lock."""

    def __init__(
        self, store: Store, name: str, kind: str, vocabulary: Vocabulary, archive: Archive
    ) -> None:
        self.name, self.kind, self.archive = name, kind, archive
        self.ledger = store.snapshot().ledger(name, kind)
        self._outline = ArchiveOutline(store, name)
        self.archived = {file.ref.id: file for file in self._outline.files()}
        self._commands = [*filter(None, map(Command.of, self._outline.notes()))]
        self.index = ArchiveIndex.outlined(self._outline)
        self._unrecorded = self.index.unrecorded(self.ledger)
        self._unfinished = self._unfinished_days(self.index.receipts)
        self.pages = StoredPages(store, name, archive)
        self._stager = STAGERS[kind](
            store, name, vocabulary, self.pages, None, file_rows=_FILE_ROWS
        )
        self._files: dict[str, ImportedFile] = {}
        self._published_keys = cache(self._keys_in)

    @cached_property
    def history(self) -> History:
        return History.of(self._commands, self.index.receipts)

    def use(self, record: str, file: ImportedFile) -> None:
        """Make a file of the running command known by an id."""
        self._files[record] = file

    def file(self, record: str) -> ImportedFile:
        if record not in self._files:
            archived = self.archived[record]
            name, page = f"the stored {file_name(archived)}", self.pages.get(archived.ref)
            file = FILE_CLASSES[self.kind](name, page, self._stager.vocabulary, ref=archived.ref)
            self.use(record, file)
        return self._files[record]

    def replay(self, days: Iterable[date], pending: Command | None) -> ImportMerge:
        """The days before `pending` adds its rows, but without the rows that it takes back.

        A day that a user has withdrawn has no rows.
        """
        parts, histories = pending.by_day() if pending else {}, {}
        for day in {*days, *self._unfinished}:
            before = self.history.days[day]
            histories[day] = before.after(parts[day]) if day in parts else before
        return self._replay(histories, pending.at if pending else None)

    def restored(self, days: Iterable[date], read_at: datetime) -> Proven:
        """The days' versions of that time, as their files are now. Some may have no rows left."""
        merge = self._replay({day: self.history.restored(day, read_at) for day in days}, None)
        return self._proven(merge.suppliers, read_at)

    def changes(self, proven: Proven) -> bool:
        staged = self._stager.stage([proven], self.ledger.latest)
        return bool(staged.drafts or staged.refused)

    def stage(self, suppliers: Suppliers, days: Collection[date], at: datetime) -> Change:
        """Every supplier must be archived first."""
        proven = self._proven(suppliers, at)
        staged = self._stager.stage([proven], self.ledger.latest)
        replayed = self.ledger.days_read.keys() & {*days, *self._unfinished}
        return Change(proven, staged, replayed - proven.days.keys())

    def commit(self, command: Command, change: Change) -> set[date]:
        """Archive the command and its receipts, then publish. Return the days that changed."""
        drafts = {draft.date: draft for draft in change.staged.drafts}
        # A closed day is rebuilt from the receipt of the day whose rates it reuses.
        reused = {origin.partition for draft in drafts.values() for origin in draft.inputs}
        command.write(self.archive)
        for proven in only_days([change.proven], drafts.keys() | reused):
            archive_receipt(self.archive, proven, self.kind)
        if change.emptied:
            days = dict.fromkeys(change.emptied, 0)
            receipt = Receipt(days, [], "exhausted", command.at, True, self.kind, withdrawn=True)
            receipt.write(self.archive)
        self.archive.seal()
        for day, version in self.ledger.days.items():
            if change.emptied & {day, *(origin.partition for origin in version.inputs)}:
                empty = replace(withdrawal(day, command.at, version.inputs), emptied=True)
                drafts.setdefault(day, empty)
        store = self._stager.store
        if drafts and not store.commit(self.ledger, [*drafts.values()], change.staged.files):
            raise StoreError(
                f"Another machine has just changed {self.name}. Run the command again."
            )
        self._outline.update()  # or the next command would have to read a large file
        return set(drafts)

    def _proven(self, suppliers: Suppliers, at: datetime) -> Proven:
        chosen, sizes, spans = dict[ImportedFile, bytearray](), Counter[date](), []
        for key, file, rows in chosen_rows(suppliers):
            if rows:
                flags = chosen.get(file) or chosen.setdefault(file, bytearray(len(file.page.days)))
                for row in rows:
                    flags[row] = 1
                sizes[key.day] += len(rows)
        for file, flags in chosen.items():
            assert file.ref
            spans += [RowSpan(file.ref, *run.span()) for run in re.finditer(b"\x01+", flags)]
        return Proven(dict(sizes), spans, "exhausted", at, final=True)

    def _unfinished_days(self, receipts: Iterable[Receipt]) -> set[date]:
        """The last command may have been killed before its commit. The next one publishes it."""
        last = max(self._commands, key=lambda command: command.at, default=None)
        if not last or any(version.at >= last.at for version in self.ledger.latest.values()):
            return set()
        return {*last.by_day(), *(day for r in receipts if r.at == last.at for day in r.days)}

    def _replay(self, days: Mapping[date, DayHistory], pending: datetime | None) -> ImportMerge:
        whole = ImportMerge(is_replay=True)
        for day, history in sorted(days.items()):
            if history.is_hidden:
                continue
            imports = [command for command in history.selected() if command.at != pending]
            records = {e.record for command in imports for e in command.entries} - history.withdrawn
            if day in self._unrecorded or not records <= self.archived.keys():
                raise StoreError(
                    f"The archive of {self.name} has lost the files of {day}, so that day cannot "
                    "be changed. Restore the archive from a backup, or withdraw the day first."
                )
            merge = ImportMerge(is_replay=True, overruled=whole.overruled)
            self._replay_day(merge, day, imports, history)
            whole.suppliers |= merge.suppliers
        return whole

    def _replay_day(
        self, merge: ImportMerge, day: date, imports: Sequence[Command], history: DayHistory
    ) -> None:
        """A reading that was corrected still counts where its correction has the same market day.

        What it replaced there must not come back, and the correction then takes its place.
        """
        excluded, corrections = history.excluded(), defaultdict(list)
        entries = [e for c in history.selected() for e in c.entries]
        entries = [entry for entry in entries if entry.record not in history.withdrawn]
        for entry in entries:
            for record in entry.replaces:
                corrections[record].append(self.file(entry.record))

        def given(entry: Entry) -> Given:
            file = self.file(entry.record)
            keys = {*file.rows.on(day)}
            if entry.spans:
                keys &= self._published_keys(entry.record, entry.spans)
            later = corrections[entry.record]
            return Given(file, sorted(k for k in keys if all(k in f.rows for f in later)), entry)

        def is_repeat(new: Given) -> bool:
            is_plain = uses[new.entry.record] == 1 and not new.entry.takes_over
            return is_plain and all(
                any(
                    old.ref and old.ref.id not in excluded and new.file.repeats(old, key)
                    for old in merge.suppliers.get(key, ())
                )
                for key in new.keys
            )

        uses = Counter(entry.record for entry in entries)
        is_whole = [
            c.action == "snapshot" and excluded.isdisjoint(e.record for e in c.entries)
            for c in imports
        ]
        start = max((n for n, whole in enumerate(is_whole) if whole), default=0)
        for command in imports[start:]:
            files = [given(e) for e in command.entries if e.record not in history.withdrawn]
            if command.action == "import" and all(map(is_repeat, files)):
                continue  # issues that repeat all earlier days would make a replay very slow
            if command.action != "snapshot":
                merge.add(files, command.action == "replace")
                continue
            published: Suppliers = defaultdict(tuple)
            for file, keys, _ in files:
                for key in keys:
                    published[key] += (file,)
            merge.overwrite(published)
        if any(c.action == "snapshot" and not is_whole[n] for n, c in enumerate(imports)):
            left_out = history.valid() - history.in_use()
            self._add_repeats(merge, day, imports[0].at, excluded | left_out)

    def _add_repeats(
        self, merge: ImportMerge, day: date, since: datetime, excluded: Collection[str]
    ) -> None:
        """An earlier release did not record the days that a file only repeated."""
        for record in reversed(self._older):
            archived = self.archived.get(record)
            if archived and archived.at > since and record not in excluded:
                file = self.file(record)
                merge.fill(dict.fromkeys(file.rows.on(day), (file,)))

    @cached_property
    def _older(self) -> dict[str, None]:
        return dict.fromkeys(entry.record for _, entry in self.history.entries("snapshot"))

    def _keys_in(self, record: str, spans: Iterable[tuple[int, int]]) -> set[MarketDay]:
        numbers = {row for start, stop in spans for row in range(start, stop)}
        return {key for key, rows in self.file(record).rows.items() if numbers.intersection(rows)}
