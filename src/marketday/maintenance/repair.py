"""Finds what is damaged in a source's archive and table, and repairs each from the other."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

import polars as pl

from marketday.clean import Vocabulary
from marketday.errors import PageError, StoreError
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.page_cache import PageCache
from marketday.ingest.publish import only_days
from marketday.ingest.receipts import ArchiveIndex
from marketday.ingest.stage import Stager
from marketday.schema import in_groups
from marketday.sources import Source
from marketday.store import UNREADABLE, DataFile, Ledger, Store, digest, withdrawal
from marketday.store.table import scan_file

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Mending:
    source: str
    damaged: tuple[str, ...]
    """The files that were found damaged or lost, by their paths in the store."""
    rebuilt: tuple[date, ...]
    """Days whose rows were made again from the archive."""
    unarchived: tuple[date, ...]
    """Days whose pages the archive has lost. The next crawl fetches them again."""
    unreadable: tuple[date, ...]
    """Days that are still missing from the table, because their file also had unarchived days."""

    @property
    def complete(self) -> bool:
        return not self.unarchived and not self.unreadable


def repair(store: Store, name: str, source: Source | None, vocabulary: Vocabulary) -> Mending:
    with store.writing(name) as archive:
        segments = archive.repair()
        index, snapshot = ArchiveIndex.of(archive.scan()), store.snapshot()
        ledger, source = snapshot.own_ledger(name), source or index.definition()
        cache = PageCache(archive, source, LayoutHistory.of(index, source))
        unarchived = index.unrecorded(ledger) | {*_days_with_lost_pages(index, cache)}
        unarchived &= ledger.days_read.keys()
        store.save_crawl_state(
            name, replace(store.crawl_state(name), unarchived=tuple(sorted(unarchived)))
        )

        stager = Stager(store, name, vocabulary, cache, source, rewrites_unchanged=True)
        rebuilt: list[date] = []
        unreadable: list[date] = []
        days_in = {file: _days_if_intact(store, file, ledger) for file in snapshot.data_files(name)}
        damaged = [file for file, days in days_in.items() if not days]
        lost = snapshot.ledger(name).days.keys() - {
            day for days in days_in.values() for day in days
        }
        for files in _overlapping(damaged):
            days = {day for day in lost if any(f.first <= day <= f.last for f in files)}
            if days & unarchived or not _rebuild(stager, index, files, days):
                unreadable += days
            else:
                rebuilt += days - index.withdrawn()
    paths = (*segments, *(file.path for file in damaged))
    return Mending(name, paths, *(tuple(sorted(d)) for d in (rebuilt, unarchived, unreadable)))


def _days_with_lost_pages(index: ArchiveIndex, cache: PageCache) -> Iterator[date]:
    """A receipt names the pages of many days, so the rows of the remaining pages are counted."""
    for receipt in index.current():
        if len((proven := index.proven(receipt)).spans) < len(receipt.spans):
            rows: Counter[date] = Counter()
            with suppress(PageError):
                for part in cache.slices(proven.spans, proven.days):
                    rows.update(part.column("day"))
            yield from (day for day, count in proven.days.items() if rows[day] != count)


def _days_if_intact(store: Store, file: DataFile, ledger: Ledger) -> set[date]:
    """Parquet has no checksums, so a file's rows are checked against their days' digests."""
    days, intact = ledger.days, {}
    sizes = {day: days[day].rows for day in days if file.first <= day <= file.last}
    try:
        scan = scan_file(store.files, file)
        for group in in_groups(sizes):
            rows = scan.filter(pl.col("date").is_between(group[0], group[-1])).collect()
            lines = digest.lines_by(rows, "date")
            for day in (day for day in group if (day,) in lines):
                rejected = (row.cells for row in days[day].rejected)
                if days[day].digest == digest.day_digest(lines[day,][1], rejected):
                    intact[day] = sizes[day]
    except (FileNotFoundError, *UNREADABLE):
        return set()
    return set(intact) if sum(intact.values()) == file.rows else set()


def _overlapping(files: Sequence[DataFile]) -> list[list[DataFile]]:
    """Groups of files whose days cannot be told apart without reading them."""
    groups: list[list[DataFile]] = []
    for file in sorted(files, key=lambda file: file.first):
        if not groups or all(other.last < file.first for other in groups[-1]):
            groups.append([])
        groups[-1].append(file)
    return groups


def _rebuild(
    stager: Stager, index: ArchiveIndex, files: Sequence[DataFile], days: set[date]
) -> bool:
    """Replace the files with the archive's rows. Only a day that differs gets a new version."""
    store, ledger = stager.store, stager.store.snapshot().ledger(stager.source)
    found = only_days(index.days(), days)
    staged = stager.stage(found, ledger.days)
    if staged.refused:
        day, reason = min(staged.refused.items())
        log.warning("%s: %s cannot be rebuilt, because %s.", stager.source, day, reason)
        return False
    drafts = [draft for draft in staged.drafts if draft.differs_from(ledger.days[draft.date])]
    drafts += [withdrawal(day, datetime.now(UTC)) for day in days & index.withdrawn()]
    former = stager.definition.renamed_from if stager.definition else None
    if not store.commit(ledger, drafts, staged.files, also_as=former, dropped=files):
        raise StoreError(f"Another process has just changed {stager.source}. Run `mend` again.")
    return True
