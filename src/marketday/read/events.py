"""Events. Each is an entry of a manifest, so it exists exactly when its day can be read."""

import re
from dataclasses import asdict, dataclass
from datetime import date, datetime

import polars as pl

from marketday.days import Proof
from marketday.errors import ExpiredError, UsageError
from marketday.option_names import option
from marketday.read.contents import blob_rows, schema_of
from marketday.schema import KINDS
from marketday.store import DayVersion, Snapshot, Store

SCHEME = "marketday://"


@dataclass(frozen=True, slots=True)
class Event:
    """A new version of one day of one asset."""

    id: int
    asset: str
    partition: date
    version: int
    rows: int
    proof: Proof
    final: bool
    store_version: int
    format: int
    at: datetime

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"partition": self.partition.isoformat(), "at": self.at.isoformat()}


def since(snapshot: Snapshot, after: int) -> list[Event]:
    """The events with an id above `after`, oldest first."""
    found = (
        Event(
            id,
            f"{SCHEME}{kind}/{name}",
            v.date,
            v.version,
            v.rows,
            v.proof,
            v.final,
            v.store_version,
            v.format,
            v.at,
        )
        for kind in KINDS
        for source in snapshot.sources(kind)
        for v in snapshot.ledger(source, kind).versions
        for id, name in enumerate(v.names or (source,), v.event)
        if id > after
    )
    return sorted(found, key=lambda event: event.id)


def read(store: Store, asset: str, day: date, number: int) -> pl.DataFrame:
    """The content of one version of one day of an asset."""
    match = re.fullmatch(f"{SCHEME}({'|'.join(KINDS)})/([^/]+)", asset)
    if not match:
        raise UsageError(
            f'"{asset}" is not an asset name. Use {SCHEME}KIND/NAME, where KIND is one of: '
            f"{', '.join(KINDS)}."
        )
    snapshot, kind = store.snapshot(), match[1]
    source, history = _history(snapshot, kind, match[2], day)
    if not 1 <= number <= len(history):
        latest = f"its latest is {len(history)}" if history else "that day is not published"
        raise UsageError(f"{asset} has no version {number} of {day}; {latest}.")
    version = history[number - 1]
    if version.withdrawn:
        return pl.DataFrame(schema=schema_of(kind))
    if version.purged:
        raise ExpiredError(f"Version {number} of {day} of {asset} was purged with its source.")
    if kind != "prices":
        return blob_rows(snapshot, kind, source, [version])
    if number < len(history):
        try:
            # The last store version before the day was replaced.
            snapshot = store.snapshot(history[number].store_version - 1)
        except ExpiredError:
            raise ExpiredError(
                f"Version {number} of {day} of {asset} has expired; its latest is {len(history)}. "
                f"To keep versions longer, run `compact` with a larger {option('keep')}."
            ) from None
        source = next(
            name for name in (source, *version.names) if day in snapshot.ledger(name).days
        )
    return snapshot.scan(source, day, day).collect()


def _history(snapshot: Snapshot, kind: str, name: str, day: date) -> tuple[str, list[DayVersion]]:
    """A day's versions, and the current name of their source, which may have been renamed."""
    sources = snapshot.sources(kind)
    for source in [name] if snapshot.ledger(name, kind).versions else sources:
        ledger = snapshot.ledger(source, kind)
        if any(name in (source, *version.names) for version in ledger.versions):
            return source, ledger.history(day)
    return name, []
