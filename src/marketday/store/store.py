"""A store, opened by its address."""

import io
import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from marketday.config.settings import Hdfs
from marketday.errors import ExpiredError, StoreError, UsageError
from marketday.store import crawl_state, table
from marketday.store.archive import Archive
from marketday.store.blobs import BlobStore
from marketday.store.crawl_state import CrawlState
from marketday.store.files import open_files
from marketday.store.manifests import DayVersion, Draft, Ledger, Manifests
from marketday.store.snapshot import Snapshot
from marketday.store.table import Change, DataFile, PriceTable

FORMAT = 1
_FORMAT_FILE = "format.json"
_EXPIRY_FILE = "expiry.json"
_ALARMED_FILE = "alarmed.json"
_COMMIT_TRIES = 100


Trim = Callable[[Sequence[DataFile], frozenset[date]], list[list[DataFile]]]
"""Applies `Store.without` to each of some files, wherever that work is best done."""


class Store:
    def __init__(self, address: str, hdfs: Hdfs | None = None, relative_to: Path = Path()) -> None:
        self.files, self._hdfs = open_files(address, hdfs, relative_to), hdfs
        self.manifests = Manifests(self.files)
        self._committing, self._following = threading.Lock(), threading.Lock()
        self._latest: PriceTable | None = None
        self.url = self.files.url

    def __reduce__(self) -> tuple[type["Store"], tuple[str, Hdfs | None]]:
        return Store, (self.url, self._hdfs)

    def exists(self) -> bool:
        try:
            format = json.loads(self.files.read(_FORMAT_FILE))["format"]
        except FileNotFoundError:
            return False
        except (ValueError, KeyError, TypeError):
            raise StoreError(
                f"{self.url} is not a store: its {_FORMAT_FILE} is another program's."
            ) from None
        if format != FORMAT:
            raise StoreError(
                f"The store at {self.url} has format {format}, and this marketday reads format "
                f"{FORMAT}. Upgrade marketday."
            )
        return True

    def require(self) -> None:
        if not self.exists():
            raise StoreError(
                f"There is no store at {self.url}. Crawl a source first, or give --store."
            )

    def create(self) -> None:
        """Make the store ready for writing, unless it is."""
        if not self.exists():
            table.create(self.files)
            self.files.write(_FORMAT_FILE, json.dumps({"format": FORMAT}).encode())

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
                "`compact --keep DAYS` says how long versions stay."
            )
        return Snapshot(self.files, self.manifests, self.table(version))

    def archive(self, source: str) -> Archive:
        return Archive(self.files, source)

    def blobs(self, source: str, kind: str) -> BlobStore:
        return BlobStore(self.files, f"{kind}/{source}")

    def archived_sources(self) -> list[str]:
        return sorted({entry.path.split("/")[1] for entry in self.files.list("archive")})

    def crawl_state(self, source: str) -> CrawlState:
        return crawl_state.read(self.files, source)

    def save_crawl_state(self, source: str, latest: CrawlState) -> None:
        crawl_state.write(self.files, source, latest)

    def crawled_sources(self) -> list[str]:
        return [
            source
            for source in crawl_state.sources(self.files)
            if self.crawl_state(source).last_attempt
        ]

    @contextmanager
    def alarmed(self) -> Iterator[set[str]]:
        """The sources whose last message said that they are bad. Changes to the set are kept."""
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
    def writing(self, source: str, while_waiting: Callable[[], None]) -> Iterator[Archive]:
        """Take this machine's turn at a source, and recover what a killed process left.

        The lock spares the site a second crawl. Safety does not rest on it, but on `commit`.
        """
        self.create()
        archive = self.archive(source)
        with self.files.lock(f"locks/{source}", while_waiting):
            archive.recover()
            try:
                yield archive
            finally:
                archive.seal()

    def stage(self, source: str, rows: pl.DataFrame) -> DataFile:
        """Write rows that no reader sees until they are committed."""
        return table.write_file(self.files, source, rows)

    def read(self, file: DataFile) -> pl.DataFrame:
        return pl.read_parquet(io.BytesIO(self.files.read(file.path)))

    def without(self, file: DataFile, days: frozenset[date]) -> list[DataFile]:
        """Staged files with all of a file's rows but those of some days; itself if it has none."""
        others = self.read(file).filter(~pl.col("date").is_in(list(days)))
        if len(others) == file.rows:
            return [file]
        return [self.stage(file.source, others)] if len(others) else []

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
    ) -> bool:
        """Publish days in one step. Return False if the source has changed since `base`.

        `dropped` files leave the table unread, since the staged ones take their place.
        """
        kind, _, source = base.asset.partition("/")
        names = (source, also_as) if also_as else ()
        in_table = base.days if kind == "prices" else {}
        replaced = frozenset(draft.date for draft in drafts if draft.date in in_table)
        trimmed: dict[DataFile, list[DataFile]] = {}
        written: list[int] = []

        def change(table: PriceTable) -> Change | None:
            if table.counter(base.asset) != base.id or not set(dropped) <= set(table.files):
                return None
            touched = {
                file: {day for day in base.days if file.first <= day <= file.last} <= replaced
                for file in table.files
                if file.source == source
                and file not in dropped
                and any(file.first <= day <= file.last for day in replaced)
            }
            mixed = [file for file, wholly in touched.items() if not wholly and file not in trimmed]
            trimmed.update(zip(mixed, (trim or self.trim)(mixed, replaced), strict=True))
            removed = [file for file in touched if trimmed.get(file) != [file]]
            kept = [new for file in removed for new in trimmed.get(file, ())]
            events = table.counter("events") or 0
            versions = _numbered(drafts, base, names, table.version + 1, events + 1)
            written.append(self.manifests.extend(base, versions, table.version + 1))
            events += len(versions) * (len(names) or 1)
            counters = {base.asset: written[-1], "events": events}
            return Change([*staged, *kept], [*removed, *dropped], counters)

        # A commit whose answer was lost on the way looks like another writer's.
        return self.transact(change) or self.table().counter(base.asset) in written

    def transact(self, change: Callable[[PriceTable], Change | None]) -> bool:
        """Commit a change to the latest version, worked out anew if another writer is first."""
        with self._committing:
            for attempt in range(_COMMIT_TRIES):
                current = self.table()
                try:
                    if (planned := change(current)) is None:
                        return False
                except (FileNotFoundError, StoreError):
                    if self.table().version == current.version:
                        raise
                    continue  # compaction has replaced a file, and removed it
                if current.commit(planned):
                    return True
                time.sleep(random.uniform(0, 0.03 * attempt))
        raise StoreError(
            f"The store at {self.url} refused {_COMMIT_TRIES} commits. Try again later."
        )

    def oldest_version(self) -> int:
        with suppress(FileNotFoundError):
            return int(json.loads(self.files.read(_EXPIRY_FILE))["oldest_version"])
        return 0

    def forget_before(self, version: int) -> None:
        if version > self.oldest_version():
            self.files.write(_EXPIRY_FILE, json.dumps({"oldest_version": version}).encode())

    def table(self, version: int | None = None) -> PriceTable:
        if version is not None:
            found = PriceTable.open(self.files, version)
        else:
            with self._following:
                known = self._latest
                found = self._latest = known.latest() if known else PriceTable.open(self.files)
        if found:
            return found
        raise StoreError(
            f"The store at {self.url} has lost its table, prices/. Restore it from a backup, or "
            "copy archive/ into a new store and run `marketday reparse` there."
        )


def _numbered(
    drafts: Sequence[Draft],
    base: Ledger,
    names: tuple[str, ...],
    store_version: int,
    first_event: int,
) -> list[DayVersion]:
    now = datetime.now(UTC)
    return [
        DayVersion(
            **{field.name: getattr(draft, field.name) for field in fields(Draft)},
            version=base.next_version(draft.date),
            store_version=store_version,
            event=first_event + place * (len(names) or 1),
            at=now,
            names=names,
        )
        for place, draft in enumerate(sorted(drafts, key=lambda draft: draft.date))
    ]
