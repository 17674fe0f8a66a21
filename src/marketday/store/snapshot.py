"""A read-only view of the store at one version."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path

import polars as pl

from marketday.errors import ExpiredError
from marketday.schema import KINDS_NAMED_BY_SOURCE, REJECTED, ROW, SOURCE_KINDS, in_groups
from marketday.store import removal_marker
from marketday.store.blobs import BlobStore
from marketday.store.files import Files
from marketday.store.manifests import Ledger, Manifests
from marketday.store.table import FILE_SCHEMA, DataFile, PriceTable

PURGE_COUNTER = "purged:{}"
"""The table's counter that has the version of the store in which a source was last purged."""


class Snapshot:
    def __init__(
        self,
        files: Files,
        manifests: Manifests,
        table: PriceTable | None,
        newer: PriceTable | None = None,
    ) -> None:
        """`newer` is the latest version of the table, if `table` is an older one."""
        self._files, self._manifests, self._table, self._newer = files, manifests, table, newer
        self.version = table.version if table else 0
        self.is_latest = newer is None
        self.id = table.id if table else ""

    def sources(self, kind: str = "prices") -> list[str]:
        """The sources that have ever published a day of that kind, removed and purged ones too."""
        return sorted(self._table.counters(kind)) if self._table else []

    def active_sources(self, kind: str = "prices") -> list[str]:
        """The sources to show to a user."""
        return [source for source in self.sources(kind) if self.ledger(source, kind).is_active]

    def all_active_sources(self) -> list[str]:
        return [source for kind in SOURCE_KINDS for source in self.active_sources(kind)]

    def has_removal_marker(self, source: str) -> bool:
        """A store that was rebuilt from the archive has nothing else of a removed source."""
        return removal_marker.read(self._files, source) is not None

    def all_sources(self) -> list[str]:
        """The sources of prices, of rates and of indices."""
        return [source for kind in SOURCE_KINDS for source in self.sources(kind)]

    def blobs(self, source: str, kind: str) -> BlobStore:
        return BlobStore(self._files, f"{kind}/{source}")

    def ledger(self, source: str, kind: str = "prices") -> Ledger:
        asset = f"{kind}/{source}"
        if id := self._table.counter(asset) if self._table else None:
            self._refuse_if_purged_since(source, kind)
        return self._manifests.ledger(asset, id)

    def own_ledger(self, source: str) -> Ledger:
        """The ledger of whatever kind the source holds."""
        return self.ledger(source, self.kind(source))

    def purge_version(self, source: str) -> int:
        """The version of the store in which the source was last purged, or 0."""
        latest = self._newer or self._table
        return (latest.counter(PURGE_COUNTER.format(source)) or 0) if latest else 0

    def kind(self, source: str) -> str:
        """What a source holds. One that has published nothing counts as prices."""
        return next((kind for kind in SOURCE_KINDS if self.ledger(source, kind).latest), "prices")

    def data_files(
        self, source: str, first: date = date.min, last: date = date.max
    ) -> list[DataFile]:
        files = self._table.files_of(source) if self._table else ()
        found = [file for file in files if file.first <= last and first <= file.last]
        if found:
            self._refuse_if_purged_since(source, "prices")
        return found

    def local_files(self, source: str, first: date = date.min, last: date = date.max) -> list[Path]:
        return [self._files.local(file.path) for file in self.data_files(source, first, last)]

    def scan(self, source: str, first: date = date.min, last: date = date.max) -> pl.LazyFrame:
        if not (paths := self.local_files(source, first, last)):
            return pl.LazyFrame(schema=ROW)
        rows = _scan_files(paths).filter(pl.col("date").is_between(first, last))
        return rows.with_columns(source=pl.lit(source)).select(ROW.names())

    def distinct(self, source: str, *columns: str) -> pl.DataFrame:
        """The distinct values of some columns in a source's rows."""
        parts = (_distinct(path, columns) for path in self.local_files(source))
        return pl.concat([ROW.to_frame().select(columns), *parts]).unique()

    def in_date_order(
        self, source: str, first: date, last: date, where: Sequence[pl.Expr] = ()
    ) -> Iterator[pl.DataFrame]:
        """A source's rows in batches of whole days, each small enough for memory."""
        days = self.ledger(source).days
        sizes = {day: days[day].rows for day in days if first <= day <= last}
        if where and len(in_groups(sizes)) > 1:  # a narrow filter needs fewer batches
            chosen = self.scan(source, first, last).filter(*where)
            sizes = dict(chosen.group_by("date").len().collect().rows())
        for group in in_groups(sizes):
            rows = self.scan(source, group[0], group[-1]).filter(*where, True)
            yield rows.collect().sort("date", maintain_order=True)

    def rejected(self, source: str, first: date = date.min, last: date = date.max) -> pl.DataFrame:
        days = self.own_ledger(source).days
        rows = [
            (source, day, row.reason, row.cells, row.page)
            for day, version in sorted(days.items())
            if first <= day <= last
            for row in version.rejected
        ]
        return pl.DataFrame(rows, schema=REJECTED, orient="row")

    def _refuse_if_purged_since(self, source: str, kind: str) -> None:
        if self._newer and kind in KINDS_NAMED_BY_SOURCE:
            purged = self.purge_version(source)
            if self.version < purged:
                raise ExpiredError(
                    f'Version {self.version} of the store had the source "{source}", which has '
                    f"been purged. Read version {purged} or later, or export only other sources."
                )


def _scan_files(paths: list[Path]) -> pl.LazyFrame:
    """A file from an older format lacks the later columns, which are read as null."""
    return pl.scan_parquet(
        paths, schema=FILE_SCHEMA, missing_columns="insert", hive_partitioning=False, glob=False
    )


@lru_cache(maxsize=16384)
def _distinct(path: Path, columns: tuple[str, ...]) -> pl.DataFrame:
    """Safe to cache, because a data file never changes."""
    return _scan_files([path]).select(columns).unique().collect()
