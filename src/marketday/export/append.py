"""Appends to one text file until the last version of each day in it is the store's.

The file itself is the record of what was exported. A small state file next to it only saves the
next run from reading all of it: everything after the length stored there is read, and compared
with the store's rows.

A day gets the store's version number, unless the file has used that number already. That happens
after the store is restored or rebuilt, and then the day gets the next free one.

A file keeps the columns that it was created with, even after the store gets new ones.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import chain, groupby
from typing import NamedTuple

import polars as pl
from pydantic import TypeAdapter, ValidationError
from xxhash import xxh3_64_intdigest

from marketday import lazy
from marketday.days import summarize_days
from marketday.errors import MarketdayError
from marketday.export import copies
from marketday.export.copies import Changes, Content, DayKey
from marketday.export.delimited import tsv_lines
from marketday.option_names import option
from marketday.read.notes import Note
from marketday.read.selection import Selection
from marketday.schema import ROW
from marketday.store import Snapshot
from marketday.store.files import Files
from marketday.store.migrations import FIRST_FORMAT, FORMAT, columns_added_after, row_with

log = logging.getLogger(__name__)

_COLUMNS = row_with({"version": pl.Int64()}).names()
_DATE, _PRODUCT, _VERSION = map(_COLUMNS.index, ("date", "product", "version"))
_NOT_IN_STORE = Content("", datetime.min.replace(tzinfo=UTC), 0)


class _Day(NamedTuple):
    """The last version of a day in the file. One with no rows has no `content`."""

    version: int
    content: Content | None


class _Run(NamedTuple):
    """Consecutive lines of one version of a day."""

    key: DayKey
    version: int
    rows: int
    checksum: int
    """The sum of the lines' hashes, which does not depend on their order."""
    end: int


@dataclass(slots=True)
class _State:
    store: str | None
    length: int
    days: list[tuple[DayKey, _Day]]


_JSON = lazy.constant(lambda: TypeAdapter(_State))


def append_days(selection: Selection, files: Files, name: str, note: Note) -> int:
    """Return the number of rows added. `note` is told of the days that are removed."""
    with files.lock(f"_{name}.lock"):
        return _AppendedFile(files, name, selection.snapshot).append(selection, note)


class _AppendedFile:
    """Opening it finds out what the file holds. Only `append` changes a file that exists."""

    def __init__(self, files: Files, name: str, snapshot: Snapshot) -> None:
        self._files, self._name, self._snapshot = files, name, snapshot
        self._state_name = f"_{name}.state"  # Hadoop's tools ignore names that start with "_"
        self._stored = copies.stored_days(snapshot)
        self._latest = {source: snapshot.ledger(source).latest for source in snapshot.sources()}
        files.recover_lease(name)
        if not files.size(name):
            files.delete(self._state_name)
            files.write(name, _header(_COLUMNS))
        self._size = files.size(name) or 0
        self._columns = self._read_columns()
        state = self._read_state()
        runs = self._complete_runs(state.length)
        self._length = runs[-1].end if runs else state.length
        self._days = dict(state.days)
        self._identify(runs)
        if state.store != snapshot.id:
            self._require_same_history(runs if state.store is None else [])

    def append(self, selection: Selection, note: Note) -> int:
        if self._length < self._size:
            log.info("Removing an incomplete day from %s, at byte %d", self._name, self._length)
            self._files.truncate(self._name, self._length)
        write, remove = self._changes(selection)
        if not self._snapshot.is_latest and any(map(self._is_newer_in_file, (*write, *remove))):
            raise self._refusal(
                f"has later prices than version {self._snapshot.version} of the store, and "
                "appending would hide them"
            )
        versions = {key: self._next_version(key) for key in (*remove, *write)}
        if versions:
            # Removals go first, so that a renamed source is never read under both its names.
            chunks = chain([self._removals(remove, versions)], self._lines(write, versions))
            self._files.append(self._name, chunks, self._length)
        self._days |= {key: _Day(version, write.get(key)) for key, version in versions.items()}
        state = _State(self._snapshot.id, self._files.size(self._name) or 0, [*self._days.items()])
        self._files.write(self._state_name, _JSON.dump_json(state))
        if remove:
            note(
                f"{self._name}: the rows of {summarize_days([d for _, d in remove])} are taken out."
            )
        return sum(content.rows for content in write.values())

    @property
    def _copied(self) -> dict[DayKey, Content]:
        return {key: day.content for key, day in self._days.items() if day.content}

    def _changes(self, selection: Selection) -> Changes:
        """A name that the store no longer has cannot be selected, so it always counts."""
        skipped = self._latest.keys() - selection.sources

        def is_selected(key: DayKey) -> bool:
            return key[0] not in skipped and selection.first <= key[1] <= selection.last

        write, remove = copies.changes(self._copied, self._stored)
        selected = {key: content for key, content in write.items() if is_selected(key)}
        return Changes(selected, [*filter(is_selected, remove)])

    def _is_newer_in_file(self, key: DayKey) -> bool:
        in_store = self._latest.get(key[0], {}).get(key[1])
        return key in self._days and (not in_store or self._days[key].version >= in_store.version)

    def _next_version(self, key: DayKey) -> int:
        in_file = self._days[key].version if key in self._days else 0
        in_store = self._latest.get(key[0], {}).get(key[1])
        return max(in_file + 1, in_store.version if in_store else 0)

    def _removals(self, keys: list[DayKey], versions: Mapping[DayKey, int]) -> bytes:
        """A line with no product hides the previous version of its day."""
        rows = pl.DataFrame([{"source": source, "date": day} for source, day in keys], ROW)
        return self._as_tsv(rows, pl.Series([versions[key] for key in keys], dtype=pl.Int64))

    def _lines(
        self, days: Mapping[DayKey, Content], versions: Mapping[DayKey, int]
    ) -> Iterator[bytes]:
        for source, rows in copies.read_days(self._snapshot, days):
            numbers = {day: versions[source, day] for day in rows["date"].unique()}
            yield self._as_tsv(rows, rows["date"].replace_strict(numbers))

    def _as_tsv(self, rows: pl.DataFrame, versions: pl.Series) -> bytes:
        cells = rows.with_columns(version=versions).select(self._columns)
        return tsv_lines(cells, for_spreadsheets=False)

    def _read_columns(self) -> list[str]:
        """They must be those of one of the store's formats."""
        start = self._files.read(self._name, 0, len(_header(_COLUMNS)))
        for format in range(FIRST_FORMAT, FORMAT + 1):
            columns = [column for column in _COLUMNS if column not in columns_added_after(format)]
            if start.startswith(_header(columns)):
                return columns
        raise self._refusal(
            f"was not written by {option('append', True)}, or is from a newer version of marketday"
        )

    def _read_state(self) -> _State:
        """An empty state if the file is missing, invalid, or describes a longer file."""
        with suppress(FileNotFoundError, ValidationError):
            state = _JSON.validate_json(self._files.read(self._state_name))
            if state.length <= self._size:
                return state
            self._files.delete(self._state_name)  # or it would seem to fit when the file has grown
        return _State(None, len(_header(self._columns)), [])

    def _complete_runs(self, start: int) -> list[_Run]:
        """The runs after `start`, without a last one that a crash has cut short."""
        runs = list(self._runs(self._files.chunks(self._name, start, self._size), start))
        if runs and (last := runs[-1]).rows:
            source, day = last.key
            versions = self._snapshot.ledger(source).history(day)[: last.version]
            if versions and last.rows < versions[-1].rows:
                runs.pop()
        return runs

    def _runs(self, chunks: Iterable[bytes], at: int = 0) -> Iterator[_Run]:
        def label(line: bytes) -> tuple[bytes, bytes, bytes, bool] | None:
            if len(cells := line.split(b"\t")) != len(self._columns):
                return None
            return cells[0], cells[_DATE], cells[_VERSION], bool(cells[_PRODUCT])

        for found, group in groupby(_complete_lines(chunks), label):
            try:
                source, day, version, has_product = found or (b"", b"", b"", False)
                key, number = (source.decode(), date.fromisoformat(day.decode())), int(version)
            except ValueError:
                raise self._refusal(
                    f"has lines that marketday did not write, starting at byte {at:,}"
                ) from None
            lines = list(group)
            at += sum(map(len, lines)) + len(lines)
            checksum = sum(map(xxh3_64_intdigest, lines))
            yield _Run(key, number, len(lines) if has_product else 0, checksum, at)

    def _identify(self, runs: list[_Run]) -> None:
        """Record the days in these runs. One has the store's content if it has the same lines."""
        checksums: dict[DayKey, int | None] = {}
        for run in runs:
            before = self._days[run.key].version if run.key in self._days else 0
            if run.version >= before:
                is_repeated = run.version == before  # a reader would get the rows of both runs
                checksums[run.key] = None if is_repeated else run.checksum
                content = _NOT_IN_STORE if run.rows or is_repeated else None
                self._days[run.key] = _Day(run.version, content)
        stored = {key: content for key, content in self._stored.items() if checksums.get(key)}
        versions = {key: self._days[key].version for key in stored}
        for run in self._runs(self._lines(stored, versions)):
            if run.checksum == checksums[run.key]:
                self._days[run.key] = _Day(run.version, stored[run.key])

    def _require_same_history(self, runs: list[_Run]) -> None:
        """Days that have been replaced since can only be recognised by their number of rows."""
        shapes = {(*run.key, run.version, run.rows) for run in runs if run.rows}
        related = copies.shares_a_reading(self._snapshot, self._copied) or any(
            (name, v.date, v.version, v.rows) in shapes
            for name, v in copies.history(self._snapshot)
        )
        if reason := copies.mismatch(self._snapshot, self._copied, related=related):
            raise self._refusal(reason)

    def _refusal(self, reason: str) -> MarketdayError:
        return MarketdayError(f"{self._name} {reason}. Name a new file with {option('to')}.")


def _header(columns: list[str]) -> bytes:
    return ("\t".join(columns) + "\n").encode()


def _complete_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Lines without their ends. A last line that was cut off by a crash is skipped."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole
