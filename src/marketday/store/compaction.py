"""Merges small files, so that their number depends on the amount of data, not of crawls."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import TypeVar

import polars as pl

from marketday.errors import StoreError
from marketday.store import blobs, vacuum
from marketday.store.store import Store
from marketday.store.table import Change, DataFile, PriceTable, scan_file, stream_file

log = logging.getLogger(__name__)

FILE_ROWS = 1_000_000
SORT_ROWS = 2**16
SEGMENT_BYTES = 128 * 2**20
BLOB_BYTES = 16 * 2**20
MIN_SMALL_FILES = 16
"""Compaction is due when one source has this many small files of one kind."""
MERGE_LOCK = "locks/.merge"

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Compaction:
    files_before: int
    files_after: int
    oldest_version: int
    """The oldest version of the store that can still be read."""


def compact(store: Store, keep: timedelta) -> Compaction:
    """Every step writes the new file before it removes the old, so it is safe to interrupt."""
    store.upgrade()
    before = len(store.files.list(""))
    by_source = defaultdict(list)
    for file in sorted(store.table().files, key=lambda file: file.first):
        by_source[file.source].append(file)
    merges: dict[DataFile, Sequence[DataFile]] = {}
    for files in by_source.values():
        for group in _merge_groups(files, lambda file: file.rows, FILE_ROWS):
            if merged := _merge_data_files(store, group):
                merges[merged] = group
            if sum(file.rows for file in merges) >= FILE_ROWS / 2:
                _commit_merges(store, merges)
                merges = {}
    _commit_merges(store, merges)
    with store.files.lock(MERGE_LOCK):
        _merge_archives_and_blobs(store)
    oldest = vacuum.vacuum(store, keep)
    return Compaction(before, len(store.files.list("")), oldest)


def _merge_archives_and_blobs(store: Store) -> None:
    for archive in map(store.archive, store.archived_sources()):
        for segments in _merge_groups(archive.segments(), lambda entry: entry.size, SEGMENT_BYTES):
            archive.merge([segment.path for segment in segments])
            log.info("Merged %d archive segments, up to %s", len(segments), segments[-1].path)
    snapshot = store.snapshot()
    for blob_store in (
        store.blobs(source, kind) for kind in blobs.KINDS for source in snapshot.sources(kind)
    ):
        for entries in _merge_groups(blob_store.files(), lambda entry: entry.size, BLOB_BYTES):
            blob_store.merge([entry.path for entry in entries])
            log.info("Merged %d files in %s", len(entries), entries[0].path.rpartition("/")[0])


def is_due(store: Store) -> bool:
    tables = Counter(file.source for file in store.table().files if file.rows < FILE_ROWS / 2)
    small = (entry for entry in store.files.list("archive") if entry.size < SEGMENT_BYTES / 2)
    segments = Counter(entry.path.rpartition("/")[0] for entry in small)
    return max([*tables.values(), *segments.values()], default=0) >= MIN_SMALL_FILES


def _merge_groups(items: Iterable[T], size: Callable[[T], int], target: int) -> Iterator[list[T]]:
    """Groups of adjacent files to merge. A file of half the target or more is never merged."""
    group: list[T] = []
    total = 0
    for item in (item for item in items if size(item) < target / 2):
        if total + size(item) > target:
            yield group
            group, total = [], 0
        group.append(item)
        total += size(item)
    if len(group) > 1:
        yield group


def _in_date_order(scans: Mapping[DataFile, pl.LazyFrame]) -> pl.LazyFrame:
    """Sorts one range of days at a time, because a sort holds all its rows in memory."""
    dates = pl.concat(rows.select("date") for rows in scans.values()).collect()["date"].sort()
    starts = dates.gather_every(SORT_ROWS).unique(maintain_order=True)
    return pl.concat(
        pl.concat(rows for file, rows in scans.items() if file.first < end and start <= file.last)
        .filter(pl.col("date").is_between(start, end, closed="left"))
        .sort("date", maintain_order=True)
        for start, end in pairwise([*starts, date.max])
    )


def _merge_data_files(store: Store, files: Sequence[DataFile]) -> DataFile | None:
    """If a crawl replaces one of the files meanwhile, the next compaction merges them."""
    try:
        scans = {file: scan_file(store.files, file) for file in files}
    except FileNotFoundError:
        if store.table().has(files):
            raise
        return None
    merged = stream_file(store.files, files[0].source, _in_date_order(scans))
    if merged.rows != (expected := sum(file.rows for file in files)):
        store.files.delete(merged.path)
        raise StoreError(
            f"The files of {merged.source} from {merged.first} to {merged.last} have "
            f"{merged.rows:,} rows, but {expected:,} were published. `marketday mend` repairs the "
            "store."
        )
    log.info("%s: merged %d data files with %d rows", merged.source, len(files), merged.rows)
    return merged


def _commit_merges(store: Store, merges: Mapping[DataFile, Sequence[DataFile]]) -> None:
    """Small merges share a commit, because one for each source would take quadratic time."""
    added: list[DataFile] = []

    def change(table: PriceTable) -> Change | None:
        added[:] = (merged for merged, files in merges.items() if table.has(files))
        removed = [file for merged in added for file in merges[merged]]
        return Change(added, removed, {}) if added else None

    store.transact(change)
    table = store.table()
    for merged in merges.keys() - added:
        if not table.has([merged]):
            log.info("%s: skipped a merge, because another process replaced a file", merged.source)
            store.files.delete(merged.path)
