"""One run of `sync`: compare the table's days with the store's, and move those that differ."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from marketday import extras
from marketday.config import settings
from marketday.errors import MarketdayError, UsageError
from marketday.export import copies
from marketday.export.copies import Content, DayKey
from marketday.option_names import option
from marketday.store import Snapshot, Store, translate_errors
from marketday.store.migrations import columns_added_after

if TYPE_CHECKING:
    from marketday.sync.table import Table

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Target:
    url: str = field(repr=False)
    """It may have a password."""
    table: str

    @classmethod
    def of(cls, defaults: settings.Settings, url: str | None, table: str | None) -> Self:
        if not (url := defaults.sync if url is None else url):
            raise UsageError(
                "Name a database, such as postgresql://user@host/database, or set `sync` in "
                f"{settings.FILE}."
            )
        return cls(url, defaults.sync_table if table is None else table)


@dataclass(frozen=True, slots=True)
class Sync:
    """What a sync did. The table now has the `rows` of that version of the store."""

    database: str
    table: str
    store_version: int
    rows: int
    days_copied: int
    rows_copied: int
    days_removed: int


def sync(store: Store, target: Target, *, reset: bool = False) -> Sync:
    """It is one transaction, so a reader sees the prices of one version of the store."""
    with translate_errors(store.url):
        store.require()
    with _opened(target, lock=True) as table, translate_errors(store.url):
        snapshot = store.snapshot()  # after the lock, or a run that waited would undo a later one
        if not snapshot.sources():
            raise MarketdayError(
                f"The store at {store.url} has no prices to sync. Crawl a source first, or choose "
                f"another store with {option('store')}."
            )
        copied = {} if reset else _copied_days(table, snapshot)
        stored = copies.stored_days(snapshot)
        write, remove = copies.changes(copied, stored)
        write |= {key: stored[key] for key in _days_with_values(snapshot, table.missing_columns)}
        log.info("%s: copying %d day(s), removing %d", table.name, len(write), len(remove))
        table.prepare()
        if reset:
            table.clear()
        table.delete(key for key in (*write, *remove) if key in copied)
        table.insert(write, (rows for _, rows in copies.read_days(snapshot, write)))
        table.finish(snapshot.id, snapshot.version)
    total, moved = (sum(day.rows for day in days.values()) for days in (stored, write))
    return Sync(table.database, table.name, snapshot.version, total, len(write), moved, len(remove))


def check(store: Store, target: Target) -> str:
    """Raise `MarketdayError` if a sync would be refused, or else name its table. Writes nothing."""
    with _opened(target, lock=False) as table, translate_errors(store.url):
        _copied_days(table, store.snapshot())
    return f"{table.name} in {table.database}"


@contextmanager
def _opened(target: Target, *, lock: bool) -> Iterator["Table"]:
    extras.require("postgres", "PostgreSQL")
    from marketday.sync.connection import transaction
    from marketday.sync.table import Table

    with transaction(target.url) as (connection, database):
        yield Table(connection, database, target.table, lock=lock)


def _copied_days(table: "Table", snapshot: Snapshot) -> dict[DayKey, Content]:
    """The days that were written. One that has lost rows since then differs from the store's."""
    days = table.days()
    written = {key: content for key, (content, _) in days.items() if content}
    if table.store_id != snapshot.id:
        related = copies.shares_a_reading(snapshot, written)
        if reason := copies.mismatch(snapshot, written, related=related):
            raise table.refusal(
                f"{reason}. Check {option('store')}, or name another table with "
                f"{option('table')}. To replace all its rows, add {option('reset', True)}"
            )
    for (source, day), (content, rows) in days.items():
        if rows > (content.rows if content else 0):
            which = f'for "{source}" on {day}' if source and day else "some with no source or date"
            raise table.refusal(
                f"has rows that marketday did not write, such as {which}. Move them to another "
                f"table, or delete them with {option('reset', True)}"
            )
    copied = {key: content._replace(rows=days[key][1]) for key, content in written.items()}
    if lost := sum(written[key].rows - content.rows for key, content in copied.items()):
        log.warning("%d row(s) were deleted from %s. A sync restores them.", lost, table.name)
    return copied


def _days_with_values(snapshot: Snapshot, columns: list[str]) -> Iterator[DayKey]:
    """The days that may have values in some columns. A day is null in those of a later format."""
    for source in snapshot.sources() if columns else ():
        for day, version in snapshot.ledger(source).days.items():
            if version.rows and not set(columns) <= set(columns_added_after(version.format)):
                yield source, day
