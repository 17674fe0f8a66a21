"""Compares a copy of the prices with the store: an appended file, or a table in a database.

A copy remembers what each of its days holds, and not a position in the event log. That position
would mislead: a restored backup reuses event ids and version numbers, a rebuilt store starts them
again, and a rename has no event.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from typing import NamedTuple

import polars as pl

from marketday.days import format_range
from marketday.errors import StoreError
from marketday.schema import in_groups
from marketday.store import DayVersion, Snapshot

DayKey = tuple[str, date]
"""A source and a date."""


class Content(NamedTuple):
    """Identifies the rows of a day. `read_at` stands for `page`, which the digest leaves out."""

    digest: str
    read_at: datetime
    rows: int


class Changes(NamedTuple):
    """What makes a copy equal to the store."""

    write: dict[DayKey, Content]
    remove: list[DayKey]


def stored_days(snapshot: Snapshot) -> dict[DayKey, Content]:
    """The days that have rows."""
    return {
        (source, day): Content(version.digest, version.read_at, version.rows)
        for source in snapshot.sources()
        for day, version in snapshot.ledger(source).days.items()
        if version.rows
    }


def changes(copied: Mapping[DayKey, Content], stored: Mapping[DayKey, Content]) -> Changes:
    write = {key: content for key, content in stored.items() if copied.get(key) != content}
    return Changes(write, sorted(copied.keys() - stored.keys()))


def history(snapshot: Snapshot) -> Iterator[tuple[str, DayVersion]]:
    """Every version of every day, under each name that its source has or had."""
    for source in snapshot.sources():
        for version in snapshot.ledger(source).versions:
            yield from ((name, version) for name in {source, *version.names})


def shares_a_reading(snapshot: Snapshot, copied: Mapping[DayKey, Content]) -> bool:
    """A store that was rebuilt from the archive has another id, but the same times of reading."""
    readings = {(day, content.read_at) for (_, day), content in copied.items()}
    return any((version.date, version.read_at) in readings for _, version in history(snapshot))


def mismatch(snapshot: Snapshot, copied: Iterable[DayKey], *, related: bool) -> str | None:
    """Why a copy must not follow a store whose id it does not know. It continues "The copy …"."""
    if not (sources := {source for source, _ in copied}):
        return None
    if not related:
        return "was filled from another store"
    absent = sources - {name for name, _ in history(snapshot)}
    if missing := sorted(name for name in absent if not snapshot.has_removal_marker(name)):
        return (
            f"has prices of {', '.join(missing)}, which this store lacks. If the store is being "
            "rebuilt, run `marketday reparse` for each source that was not purged"
        )
    return None


def by_source(keys: Iterable[DayKey]) -> dict[str, list[date]]:
    days = defaultdict(list)
    for source, day in keys:
        days[source].append(day)
    return days


def read_days(
    snapshot: Snapshot, days: Mapping[DayKey, Content]
) -> Iterator[tuple[str, pl.DataFrame]]:
    """A source and some of its whole days, in batches that are small enough for memory."""
    for source, dates in by_source(days).items():
        for group in in_groups(sizes := {day: days[source, day].rows for day in dates}):
            rows = snapshot.scan(source, group[0], group[-1]).filter(pl.col("date").is_in(group))
            batch = rows.collect().sort("date", maintain_order=True)
            if len(batch) != (expected := sum(sizes[day] for day in group)):
                raise StoreError(
                    f"{source} has {len(batch):,} rows for {format_range(group[0], group[-1])}, "
                    f"but {expected:,} were published. `marketday mend` repairs the store."
                )
            yield source, batch
