"""`Store`: creates and upgrades a store, opens snapshots of it, and commits days to it."""

import json
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

import polars as pl

from marketday.config.settings import Hdfs
from marketday.days import format_range
from marketday.errors import ExpiredError, StoreError, UsageError
from marketday.option_names import option
from marketday.schema import ROW
from marketday.store import crawl_state, removal_marker, table
from marketday.store.archive import Archive, open_archive
from marketday.store.blobs import BlobStore
from marketday.store.crawl_state import CrawlState
from marketday.store.errors import UNREADABLE
from marketday.store.files import open_files
from marketday.store.manifests import Draft, Ledger, Manifests
from marketday.store.migrations import FIRST_FORMAT, FORMAT
from marketday.store.publication import Publication, Trim
from marketday.store.removal_marker import SourceRemoved
from marketday.store.snapshot import Snapshot
from marketday.store.table import AddColumns, Change, DataFile, PriceTable

log = logging.getLogger(__name__)

_FORMAT_FILE = "format.json"
_EXPIRY_FILE = "expiry.json"
_ALARMED_FILE = "alarmed.json"
_MAX_COMMIT_ATTEMPTS = 100
_OUTDATED = (FileNotFoundError, StoreError)
"""What planning a change raises if compaction has replaced a file and deleted it."""


class Store:
    def __init__(self, address: str, hdfs: Hdfs | None = None, relative_to: Path = Path()) -> None:
        self.files, self._hdfs = open_files(address, hdfs, relative_to), hdfs
        self.manifests = Manifests(self.files)
        self._commit_lock, self._table_lock = threading.Lock(), threading.Lock()
        self._queue_lock, self._queue = threading.Lock(), dict[Publication, None]()
        self._latest: PriceTable | None = None
        self.url = self.files.url

    def __reduce__(self) -> tuple[type["Store"], tuple[str, Hdfs | None]]:
        return Store, (self.url, self._hdfs)

    def exists(self) -> bool:
        """Raises `StoreError` if there is a store that this code cannot read."""
        self.files.require_fit_for_store()
        return self.format() is not None

    def format(self) -> int | None:
        """The store's format, or None if there is no store."""
        try:
            format = json.loads(self.files.read(_FORMAT_FILE))["format"]
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):
            format = None
        if not isinstance(format, int) or format < FIRST_FORMAT:
            raise StoreError(
                f"{self.url} is not a store: its {_FORMAT_FILE} was not written by marketday. "
                f"Choose another place with {option('store')}."
            )
        if format > FORMAT:
            raise StoreError(
                f"The store at {self.url} has format {format}, but this version of marketday "
                f"reads only formats up to {FORMAT}. Upgrade marketday."
            )
        return format

    def require(self) -> None:
        if not self.exists():
            raise StoreError(
                f"There is no store at {self.url}. Crawl a source first, or choose another store "
                f"with {option('store')}."
            )

    def create(self) -> None:
        """Make the store ready for writing: create it if it is missing, and upgrade it if old."""
        if not self.exists():
            log.info("Creating a store at %s", self.url)
            table.create(self.files)
        self.upgrade()

    def upgrade(self) -> None:
        """Bring the store to the current format. Runs before every write, and never for a read.

        Replacing `format.json` is the atomic step: from then on, older code refuses the store.
        The Delta schema follows in one commit, which only other programs need for reading. If the
        process dies between the two, the next write adds that commit. Both steps are idempotent,
        so several processes may run them at once.
        """
        stored, current = self.format(), self.table()
        self._refuse_unknown_columns(current)
        if stored != FORMAT:
            self.files.write(_FORMAT_FILE, json.dumps({"format": FORMAT}).encode())
            if stored:
                log.info("Upgraded the store at %s from format %d to %d", self.url, stored, FORMAT)
        if _add_missing_columns(current) and self._commit_with_retries(_add_missing_columns):
            log.info("Added the columns of format %d to the Delta table's schema", FORMAT)

    def snapshot(self, version: int | None = None) -> Snapshot:
        if not self.exists():
            return Snapshot(self.files, self.manifests, None)
        latest = self.table()
        if version is None or version == latest.version:
            return Snapshot(self.files, self.manifests, latest)
        if not 0 <= version < latest.version:
            raise UsageError(f"The store has no version {version}; its latest is {latest.version}.")
        if version < (oldest := self.oldest_version()):
            raise ExpiredError(
                f"Version {version} of the store has expired; the oldest is {oldest}. "
                f"To keep versions longer, run `compact` with a larger {option('keep')}."
            )
        return Snapshot(self.files, self.manifests, self.table(version), latest)

    def archive(self, source: str) -> Archive:
        return Archive(self.files, source)

    def archive_opener(self, source: str) -> Callable[[], Archive]:
        """For a worker, which can call it without importing the libraries of the table."""
        return partial(open_archive, self.url, self._hdfs, source)

    def blobs(self, source: str, kind: str) -> BlobStore:
        return BlobStore(self.files, f"{kind}/{source}")

    def archived_sources(self) -> list[str]:
        return sorted({entry.path.split("/")[1] for entry in self.files.list("archive")})

    def source_names(self) -> set[str]:
        """Every source that has days, an archive or a crawl state, even if it is removed."""
        snapshot, names = self.snapshot(), {*self.archived_sources()}
        names.update(crawl_state.sources(self.files))
        others = (name for name in snapshot.all_sources() if name not in names)
        return names | {name for name in others if snapshot.own_ledger(name).latest}

    def removed_sources(self) -> list[str]:
        paths = {entry.path for entry in self.files.list("archive")}
        names = {path.split("/")[1] for path in paths}
        return sorted(name for name in names if removal_marker.PATH.format(name) in paths)

    def content_origins(self, source: str) -> Iterator[Literal["import", "crawl"]]:
        """Where each file or page in a source's archive came from, oldest first."""
        for _, record in self.archive(source).scan():
            if record.type in ("resource", "response"):
                yield "import" if record.type == "resource" else "crawl"

    def is_removed(self, source: str) -> bool:
        """Also true while its removal, the undo or its purge is unfinished."""
        marked = removal_marker.read(self.files, source)
        return bool(marked) or self.snapshot().own_ledger(source).is_removed

    def refuse_if_removed(self, source: str) -> None:
        if stage := removal_marker.read(self.files, source):
            raise SourceRemoved(source, stage)

    def crawl_state(self, source: str) -> CrawlState:
        return crawl_state.read(self.files, source)

    def save_crawl_state(self, source: str, latest: CrawlState) -> None:
        self.refuse_if_removed(source)
        crawl_state.write(self.files, source, latest)

    def crawled_sources(self) -> list[str]:
        return [
            source
            for source in crawl_state.sources(self.files)
            if self.crawl_state(source).last_attempt and not removal_marker.read(self.files, source)
        ]

    @contextmanager
    def alarmed(self) -> Iterator[set[str]]:
        """The sources that were last reported to the webhook as bad. Changes to it are saved."""
        if not self.exists():  # a health check must not upgrade the store
            self.create()
        with self.files.lock("locks/.alarmed"):
            before: set[str] = set()
            with suppress(FileNotFoundError, ValueError):  # at worst, an alarm is sent again
                before = set(json.loads(self.files.read(_ALARMED_FILE)))
            now = set(before)
            try:
                yield now
            finally:
                if now != before:
                    self.files.write(_ALARMED_FILE, json.dumps(sorted(now)).encode())

    @contextmanager
    def writing(
        self,
        source: str,
        on_wait: Callable[[], None] | None = None,
        *,
        even_if_removed: bool = False,
    ) -> Iterator[Archive]:
        """Lock a source on this machine, and recover the pages that a killed process left.

        The lock only prevents a second crawl of the same site. `commit` is safe without it.
        While another process has the lock, `on_wait` is called twice a second. It may raise an
        exception to give up.
        """
        self.create()
        archive = self.archive(source)
        with self.files.lock(f"locks/{source}", on_wait):
            if not even_if_removed:
                self.refuse_if_removed(source)
            archive.recover()
            try:
                yield archive
            finally:
                archive.seal()

    def stage(self, source: str, rows: pl.DataFrame) -> DataFile:
        """Write rows that no reader sees until they are committed."""
        return table.write_file(self.files, source, rows)

    def without(self, file: DataFile, days: frozenset[date]) -> list[DataFile]:
        """Stage a copy of a file without some days. Return the file itself if it has none."""
        others = table.scan_file(self.files, file).filter(~pl.col("date").is_in(list(days)))
        if (count := others.select(pl.len()).collect().item()) == file.rows:
            return [file]
        return [table.stream_file(self.files, file.source, others)] if count else []

    def trim(self, files: Sequence[DataFile], days: frozenset[date]) -> list[list[DataFile]]:
        return [self.without(file, days) for file in files]

    def commit(
        self,
        base: Ledger,
        drafts: Sequence[Draft],
        staged: Sequence[DataFile] = (),
        *,
        trim: Trim | None = None,
        also_as: str | None = None,
        dropped: Sequence[DataFile] = (),
        removed: bool | None = None,
    ) -> bool:
        """Publish days in one step. Return False if the source has changed since `base`.

        `dropped` files are removed from the table without being read; staged files replace them.
        With `also_as`, each new version also gets an event under that former name of the source.
        `removed` removes the source and keeps the `dropped` files, or undoes that if it is False.
        """
        own = Publication(
            base, drafts, staged, trim=trim, also_as=also_as, dropped=dropped, removed=removed
        )
        self.commit_all([own])
        return own.result.result()

    def commit_all(self, publications: Sequence[Publication]) -> None:
        """Give each publication its `result`. One that fails does not stop the others.

        They share one commit, also with those of the threads that are waiting. A commit takes
        longer the more files the table has, so one for each source would take quadratic time.
        """
        try:
            self._queue.update(dict.fromkeys(publications))
            with self._queue_lock:
                while not all(each.result.done() for each in publications):
                    waiting = [each for each in self._queue.copy() if not each.result.done()]
                    first_of_asset = {each.base.asset: each for each in reversed(waiting)}
                    self._commit_group([e for e in waiting if first_of_asset[e.base.asset] is e])
        finally:
            for each in publications:
                self._queue.pop(each, None)
        for each in (each for each in publications if not each.result.exception()):
            if not each.result.result():
                log.info(
                    "%s: not committed, because another process changed it first", each.base.asset
                )
                continue
            days = [draft.date for draft in each.drafts]
            dates = format_range(min(days), max(days)) if days else "files only"
            log.info("%s: committed %d day(s) (%s)", each.base.asset, len(days), dates)

    def _commit_group(self, group: Sequence[Publication]) -> None:
        planned: dict[Publication, Change] = {}

        def change(table: PriceTable) -> Change | None:
            planned.clear()
            counters = {"events": table.counter("events") or 0}
            for each in (each for each in group if not each.result.done()):
                try:
                    if own := each.plan(table, self.manifests, counters["events"], self.trim):
                        planned[each] = own
                        counters.update(own.counters)
                except (Exception, *UNREADABLE) as error:
                    if isinstance(error, _OUTDATED) and self.table().version != table.version:
                        raise
                    each.result.set_exception(error)
            added = [file for own in planned.values() for file in own.added]
            removed = [file for own in planned.values() for file in own.removed]
            return Change(added, removed, counters) if planned else None

        try:
            self.transact(change)
            for each in (each for each in group if not each.result.done()):
                # If the response to our commit was lost, the commit looks like another writer's.
                each.result.set_result(each in planned or each.is_in(self.table()))
        except Exception as error:
            for each in (each for each in group if not each.result.done()):
                each.result.set_exception(error)

    def transact(self, change: Callable[[PriceTable], Change | None]) -> bool:
        """Commit what `change` plans for the latest version. Return False if it plans nothing.

        If another writer commits first, `change` is called again with the new version.
        """
        self.upgrade()
        return self._commit_with_retries(change)

    def oldest_version(self) -> int:
        with suppress(FileNotFoundError):
            return int(json.loads(self.files.read(_EXPIRY_FILE))["oldest_version"])
        return 0

    def expire_versions_before(self, version: int) -> None:
        if version > self.oldest_version():
            self.files.write(_EXPIRY_FILE, json.dumps({"oldest_version": version}).encode())

    def table(self, version: int | None = None) -> PriceTable:
        if version is not None:
            found = PriceTable.open(self.files, version)
        else:
            with self._table_lock:
                known = self._latest
                found = self._latest = known.latest() if known else PriceTable.open(self.files)
        if found:
            return found
        raise StoreError(
            f"The table prices/ is missing from the store at {self.url}. Restore it from a backup, "
            "or copy archive/ into a new store and run `marketday reparse` there."
        )

    def _refuse_unknown_columns(self, current: PriceTable) -> None:
        """Catches a newer version that upgraded the store after `format.json` was read."""
        if unknown := [name for name in current.columns if name not in ROW]:
            raise StoreError(
                f"The table of the store at {self.url} has columns that this version of marketday "
                f"does not know: {', '.join(unknown)}. Upgrade marketday."
            )

    def _commit_with_retries(
        self, change: Callable[[PriceTable], Change | AddColumns | None]
    ) -> bool:
        with self._commit_lock:
            for attempt in range(_MAX_COMMIT_ATTEMPTS):
                current = self.table()
                self._refuse_unknown_columns(current)
                try:
                    if (planned := change(current)) is None:
                        return False
                except _OUTDATED:
                    if self.table().version == current.version:
                        raise
                    continue
                if current.commit(planned):
                    log.info("The store is now at version %d", current.version + 1)
                    return True
                log.debug("Another writer created version %d; retrying", current.version + 1)
                time.sleep(random.uniform(0, 0.03 * attempt))
        raise StoreError(
            f"Cannot commit to the store at {self.url}: another writer was first "
            f"{_MAX_COMMIT_ATTEMPTS} times. Try again later."
        )


def _add_missing_columns(current: PriceTable) -> AddColumns | None:
    missing = [name for name in ROW if name not in current.columns]
    return AddColumns(missing) if missing else None
