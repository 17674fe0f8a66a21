"""Appends each new version of a market day to one text file, exactly once.

The file itself is the record of what it holds. A small state file beside it only spares the next
run from reading it all: whatever lies beyond the length noted there is read and judged.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby

import polars as pl
from pydantic import TypeAdapter, ValidationError

from marketday.errors import MarketdayError
from marketday.export.delimited import tsv_lines
from marketday.read.selection import Selection
from marketday.schema import ROW, in_groups
from marketday.store import DayVersion, Snapshot
from marketday.store.files import Files

HEADER = ("\t".join([*ROW, "version"]) + "\n").encode()
_DATE = ROW.names().index("date")


@dataclass(slots=True)
class _State:
    store: str
    length: int = len(HEADER)
    events: list[tuple[int, int]] = field(default_factory=list)
    """Ranges of the versions' event numbers that the file holds, or has later versions of."""


_JSON = TypeAdapter(_State)


def append_days(selection: Selection, files: Files, name: str) -> int:
    """Return the number of rows added."""
    snapshot, state_name = (
        selection.snapshot,
        f"_{name}.state",
    )  # Hadoop's tools pass over such names
    with files.lock(f"_{name}.lock"):
        files.reclaim(name)
        if not files.size(name):
            files.delete(state_name)
            files.write(name, HEADER)
        size = files.size(name) or 0
        if files.read(name, 0, len(HEADER)) != HEADER:
            raise MarketdayError(f"{name} was not written by --append. Name a new file with -o.")
        state = _read_state(files, state_name, snapshot, size)
        held = {event for first, last in state.events for event in range(first, last + 1)}
        length = _take_stock(
            snapshot, name, _lines(files.chunks(name, state.length, size)), state.length, held
        )
        if length < size:
            files.truncate(name, length)

        new = {source: _new_days(selection, source, held) for source in selection.sources}
        if any(new.values()):
            files.append(
                name, (c for s, days in new.items() for c in _text(snapshot, s, days)), length
            )
        for source, days in new.items():
            held |= {v.event for v in snapshot.ledger(source).versions if v.date in days}
        files.write(
            state_name, _JSON.dump_json(_State(snapshot.id, files.size(name) or 0, _ranges(held)))
        )
    return sum(day.rows for days in new.values() for day in days.values())


def _read_state(files: Files, path: str, snapshot: Snapshot, size: int) -> _State:
    try:
        state = _JSON.validate_json(files.read(path))
    except (FileNotFoundError, ValidationError):
        return _State(snapshot.id)
    return state if state.store == snapshot.id and state.length <= size else _State(snapshot.id)


def _take_stock(
    snapshot: Snapshot, name: str, lines: Iterable[bytes], at: int, held: set[int]
) -> int:
    """Add the whole days among these lines to `held`, and return where they end."""
    known: dict[tuple[str, ...], DayVersion] = {
        (source, str(v.date), str(v.version)): v
        for source in snapshot.sources()
        for v in snapshot.ledger(source).versions
    }
    torn = False
    for key, run in groupby(lines, _key):
        lengths = [len(line) for line in run]
        due = max(known[key].rows, 1) if key in known else 0
        if torn or len(lengths) > due:
            raise MarketdayError(
                f"{name} holds lines that this store did not write, from byte {at:,} on. "
                "Name a new file with -o."
            )
        if not (torn := len(lengths) < due):
            held.add(known[key].event)
            at += sum(lengths)
    return at


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Whole lines. One that a crash has cut is left out."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from (line + b"\n" for line in whole)


def _key(line: bytes) -> tuple[str, ...]:
    cells = line.decode(errors="replace").rstrip("\n").split("\t")
    return (cells[0], cells[_DATE], cells[-1]) if len(cells) > _DATE else ()


def _new_days(selection: Selection, source: str, held: set[int]) -> dict[date, DayVersion]:
    days = selection.snapshot.ledger(source).latest.items()
    return {d: v for d, v in days if selection.first <= d <= selection.last and v.event not in held}


def _text(snapshot: Snapshot, source: str, days: dict[date, DayVersion]) -> Iterator[bytes]:
    for group in in_groups({day: version.rows for day, version in days.items()}):
        rows = (
            snapshot.scan(source, group[0], group[-1]).filter(pl.col("date").is_in(group)).collect()
        )
        # A version with no rows gets one line with no product, which hides the version before.
        empty = pl.DataFrame(
            [{"source": source, "date": d} for d in group if not days[d].rows], ROW
        )
        version = pl.col("date").replace_strict({day: days[day].version for day in group})
        frame = pl.concat([rows, empty]).sort("date", maintain_order=True)
        yield tsv_lines(frame.with_columns(version=version), for_spreadsheets=False)


def _ranges(numbers: set[int]) -> list[tuple[int, int]]:
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(pairs) for _, pairs in runs)]
