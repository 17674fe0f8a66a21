"""When a stored day stays as it is, although a new reading of it is complete."""

from dataclasses import replace

from marketday.errors import UsageError
from marketday.ingest.outcome import RunOutcome
from marketday.prove import Proven
from marketday.store import DayVersion, Ledger, Snapshot


def require_kind(snapshot: Snapshot, source: str, kind: str) -> None:
    other = "rates" if kind == "prices" else "prices"
    if snapshot.ledger(source, other).id:
        raise UsageError(f'"{source}" holds {other} in this store. Give these {kind} another name.')


def should_keep_stored(
    before: Ledger, start_version: int, outcome: RunOutcome, proven: Proven, stored: DayVersion
) -> bool:
    """If so, the reason is recorded in `outcome`.

    Row counts are compared with the store as it was `before` the crawl, at `start_version`,
    because a crawl may correct a day that it has published itself.
    """
    day = stored.date
    rows, old = proven.days[day], before.days.get(day)
    if stored.withdrawn or stored.pinned:
        outcome.kept.add(day)
    elif stored.store_version > start_version and stored.read_at > proven.at:
        outcome.found[day] = stored.listed  # another machine has read it since
    elif old and rows < old.listed and proven.at_end and day <= proven.at_end:
        outcome.record_cut_off(day, rows, old.listed)
    elif old and rows < old.listed / 2:
        reason = f"it shrank from {old.listed:,} rows to {rows:,}, so it is kept as it was"
        outcome.hold(day, rows, reason)
        outcome.shrunk[day] = replace(proven, days={day: rows})
    else:
        return False
    return True
