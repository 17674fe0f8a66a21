"""When a stored day stays as it is, although a new reading of it is whole."""

from dataclasses import replace

from marketday.errors import UsageError
from marketday.ingest.outcome import Tally
from marketday.prove import Proven
from marketday.store import DayVersion, Ledger, Snapshot


def require_kind(snapshot: Snapshot, source: str, kind: str) -> None:
    other = "rates" if kind == "prices" else "prices"
    if snapshot.ledger(source, other).id:
        raise UsageError(f'"{source}" holds {other} in this store. Give these {kind} another name.')


def should_keep_stored(
    before: Ledger, started_at: int, tally: Tally, proven: Proven, stored: DayVersion
) -> bool:
    """A crawl is held against the store as it found it, since it may correct its own days."""
    day = stored.date
    rows, old = proven.days[day], before.days.get(day)
    if stored.withdrawn or stored.pinned:
        tally.kept.add(day)
    elif stored.store_version > started_at and stored.read_at > proven.at:
        tally.found[day] = stored.listed  # another machine has read it since
    elif old and rows < old.listed and proven.at_end and day <= proven.at_end:
        tally.cut(day, rows, old.listed)
    elif old and rows < old.listed / 2:
        reason = f"it shrank from {old.listed:,} rows to {rows:,}, so it is kept as it was"
        tally.hold(day, rows, reason)
        tally.shrunk[day] = replace(proven, days={day: rows})
    else:
        return False
    return True
