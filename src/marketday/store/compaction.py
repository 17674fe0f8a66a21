"""Merges small files, so that their number follows the amount of data and not of crawls."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import polars as pl

from marketday.store import blobs, vacuum
from marketday.store.store import Store
from marketday.store.table import Change, DataFile, PriceTable

FILE_ROWS = 1_000_000
SEGMENT_BYTES = 128 * 2**20
TEXT_BYTES = 16 * 2**20
DUE_AT = 16
"""So many small files of one kind, of one source, are worth merging."""

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Compaction:
    files_before: int
    files_after: int
    oldest_version: int
    """The oldest version of the store that can still be read."""


def compact(store: Store, keep: timedelta) -> Compaction:
    """Every step writes the new file before it removes the old, so it may be stopped anywhere."""
    before = len(store.files.list(""))
    by_source = defaultdict(list)
    for file in sorted(store.table().files, key=lambda file: file.first):
        by_source[file.source].append(file)
    for files in by_source.values():
        for group in _groups(files, lambda file: file.rows, FILE_ROWS):
            _merge(store, group)
    for archive in map(store.archive, store.archived_sources()):
        for segments in _groups(archive.segments(), lambda entry: entry.size, SEGMENT_BYTES):
            archive.merge([segment.path for segment in segments])
    snapshot = store.snapshot()
    for cache in (
        store.blobs(source, kind) for kind in blobs.KINDS for source in snapshot.sources(kind)
    ):
        for entries in _groups(cache.files(), lambda entry: entry.size, TEXT_BYTES):
            cache.merge([entry.path for entry in entries])
    oldest = vacuum.expire(store, keep)
    return Compaction(before, len(store.files.list("")), oldest)


def is_due(store: Store) -> bool:
    tables = Counter(file.source for file in store.table().files if file.rows < FILE_ROWS / 2)
    small = (entry for entry in store.files.list("archive") if entry.size < SEGMENT_BYTES / 2)
    segments = Counter(entry.path.rpartition("/")[0] for entry in small)
    return max([*tables.values(), *segments.values()], default=0) >= DUE_AT


def _groups(items: Iterable[T], size: Callable[[T], int], target: int) -> Iterator[list[T]]:
    """Neighbours to merge. A file of half the target or more is left alone for good."""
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


def _merge(store: Store, files: Sequence[DataFile]) -> None:
    """If a crawl replaces one of the files meanwhile, they are left for the next time."""
    try:
        rows = pl.concat([store.read(file) for file in files])
    except FileNotFoundError:
        if set(files) <= set(store.table().files):
            raise
        return
    merged = store.stage(files[0].source, rows)

    def change(table: PriceTable) -> Change | None:
        return Change([merged], files, {}) if set(files) <= set(table.files) else None

    if not store.transact(change) and merged not in store.table().files:
        store.files.delete(merged.path)
