"""Appends each new version of a market day to one text file, exactly once.

The file itself is the record of what was exported. A small state file next to it only saves the
next run from reading all of it: everything after the length stored there is read and checked.

A file keeps the columns that it was created with, even after the store gets new ones.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby

import polars as pl
from pydantic import TypeAdapter, ValidationError

from marketday.errors import MarketdayError
from marketday.export.delimited import tsv_lines
from marketday.option_names import option
from marketday.read.selection import Selection
from marketday.schema import ROW, in_groups
from marketday.store import DayVersion, Snapshot
from marketday.store.files import Files
from marketday.store.migrations import FIRST_FORMAT, FORMAT, columns_added_after, row_with

log = logging.getLogger(__name__)

_COLUMNS = row_with({"version": pl.Int64()}).names()
_DATE, _VERSION = _COLUMNS.index("date"), _COLUMNS.index("version")


@dataclass(slots=True)
class _State:
    store: str
    length: int
    events: list[tuple[int, int]] = field(default_factory=list)
    """Ranges of event ids. The file has each of these versions, or a later one of the same day."""


_JSON = TypeAdapter(_State)


def append_days(selection: Selection, files: Files, name: str) -> int:
    """Return the number of rows added."""
    snapshot = selection.snapshot
    state_name = f"_{name}.state"  # Hadoop's tools ignore names that start with "_"
    with files.lock(f"_{name}.lock"):
        files.recover_lease(name)
        if not files.size(name):
            files.delete(state_name)
            files.write(name, _header(_COLUMNS))
        size = files.size(name) or 0
        columns = _read_columns(files, name)
        state = _read_state(files, state_name, snapshot, size)
        state = state or _State(snapshot.id, len(_header(columns)))
        exported = {event for first, last in state.events for event in range(first, last + 1)}
        length = _scan_complete_days(
            snapshot,
            name,
            _complete_lines(files.chunks(name, state.length, size)),
            state.length,
            exported,
        )
        if length < size:
            log.info("Removing an incomplete day from the end of %s, at byte %d", name, length)
            files.truncate(name, length)

        new = {source: _new_days(selection, source, exported) for source in selection.sources}
        if any(new.values()):
            chunks = (c for s, days in new.items() for c in _tsv_chunks(snapshot, s, days, columns))
            files.append(name, chunks, length)
        for source, days in new.items():
            exported |= {v.event for v in snapshot.ledger(source).versions if v.date in days}
        files.write(
            state_name,
            _JSON.dump_json(_State(snapshot.id, files.size(name) or 0, _ranges(exported))),
        )
    return sum(day.rows for days in new.values() for day in days.values())


def _header(columns: list[str]) -> bytes:
    return ("\t".join(columns) + "\n").encode()


def _read_columns(files: Files, name: str) -> list[str]:
    """The columns of an existing file. They must be those of one of the store's formats."""
    start = files.read(name, 0, len(_header(_COLUMNS)))
    for format in range(FIRST_FORMAT, FORMAT + 1):
        columns = [column for column in _COLUMNS if column not in columns_added_after(format)]
        if start.startswith(_header(columns)):
            return columns
    raise MarketdayError(
        f"{name} was not written by {option('append', True)}, or is from a newer version of "
        f"marketday. Name a new file with {option('to')}."
    )


def _read_state(files: Files, path: str, snapshot: Snapshot, size: int) -> _State | None:
    """None if the state is missing, invalid, or does not match the store and the file."""
    try:
        state = _JSON.validate_json(files.read(path))
    except (FileNotFoundError, ValidationError):
        return None
    return state if state.store == snapshot.id and state.length <= size else None


def _scan_complete_days(
    snapshot: Snapshot, name: str, lines: Iterable[bytes], at: int, exported: set[int]
) -> int:
    """Add the complete days in these lines to `exported`, and return the offset where they end."""
    known: dict[tuple[str, ...], DayVersion] = {
        (source, str(v.date), str(v.version)): v
        for source in snapshot.sources()
        for v in snapshot.ledger(source).versions
    }
    incomplete = False
    for key, run in groupby(lines, _day_version_key):
        lengths = [len(line) for line in run]
        expected = max(known[key].rows, 1) if key in known else 0
        if incomplete or len(lengths) > expected:
            raise MarketdayError(
                f"{name} has lines that did not come from this store, starting at byte {at:,}. "
                f"Name a new file with {option('to')}."
            )
        if not (incomplete := len(lengths) < expected):
            exported.add(known[key].event)
            at += sum(lengths)
    return at


def _complete_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Complete lines. A last line that was cut off by a crash is skipped."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from (line + b"\n" for line in whole)


def _day_version_key(line: bytes) -> tuple[str, ...]:
    cells = line.decode(errors="replace").rstrip("\n").split("\t")
    return (cells[0], cells[_DATE], cells[_VERSION]) if len(cells) > _VERSION else ()


def _new_days(selection: Selection, source: str, exported: set[int]) -> dict[date, DayVersion]:
    days = selection.snapshot.ledger(source).latest.items()
    return {
        d: v for d, v in days if selection.first <= d <= selection.last and v.event not in exported
    }


def _tsv_chunks(
    snapshot: Snapshot, source: str, days: dict[date, DayVersion], columns: list[str]
) -> Iterator[bytes]:
    for group in in_groups({day: version.rows for day, version in days.items()}):
        rows = (
            snapshot.scan(source, group[0], group[-1]).filter(pl.col("date").is_in(group)).collect()
        )
        # A version with no rows gets one line with no product, which hides the previous version.
        empty = pl.DataFrame(
            [{"source": source, "date": d} for d in group if not days[d].rows], ROW
        )
        version = pl.col("date").replace_strict({day: days[day].version for day in group})
        frame = pl.concat([rows, empty]).sort("date", maintain_order=True)
        yield tsv_lines(frame.with_columns(version=version).select(columns), for_spreadsheets=False)


def _ranges(numbers: set[int]) -> list[tuple[int, int]]:
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(pairs) for _, pairs in runs)]
