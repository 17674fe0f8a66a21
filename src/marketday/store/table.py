"""The Delta table of prices. Every commit to the store goes through its log.

A commit also carries application transactions, which Delta keeps through checkpoints and log
cleanup. They are used as counters: one for each asset holds the id of its current manifest, and
one counts the events.
"""

import io
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from urllib.parse import unquote

import polars as pl
from deltalake import CommitProperties, DeltaTable, Schema, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction

from marketday.schema import ROW
from marketday.store.files import Files
from marketday.store.migrations import ADDED_COLUMNS

FOLDER = "prices"
LOG = f"{FOLDER}/_delta_log"
FILE_SCHEMA = pl.Schema({name: dtype for name, dtype in ROW.items() if name != "source"})
"""The columns of a data file. `source` is in the name of its folder."""
_ROW_GROUP_ROWS = 2**16
_MAX_ENTRIES_TO_FOLLOW = 64
_PROPERTIES = {
    "delta.checkpointInterval": "20",
    "delta.enableExpiredLogCleanup": "false",  # the user chooses how long versions are kept
}


@dataclass(frozen=True, slots=True)
class DataFile:
    """A Parquet file of one source's days, sorted by date."""

    source: str
    path: str
    size: int
    rows: int
    first: date
    last: date


@dataclass(frozen=True, slots=True)
class Change:
    added: Sequence[DataFile]
    removed: Sequence[DataFile]
    counters: Mapping[str, int]
    """Empty if rows only move between files."""


@dataclass(frozen=True, slots=True)
class AddColumns:
    """A change to the table's schema only."""

    names: Sequence[str]


def write_file(files: Files, source: str, rows: pl.DataFrame) -> DataFile:
    rows = rows.drop("source", strict=False).sort("date", maintain_order=True)
    rows.write_parquet(content := io.BytesIO(), row_group_size=_ROW_GROUP_ROWS)
    return _save(files, source, content.getvalue(), rows["date"])


def stream_file(files: Files, source: str, rows: pl.LazyFrame) -> DataFile:
    """Like `write_file`, for rows that are in date order. They are never all in memory."""
    rows.sink_parquet(buffer := io.BytesIO(), row_group_size=_ROW_GROUP_ROWS)
    dates = pl.read_parquet(content := buffer.getvalue(), columns=["date"])["date"]
    return _save(files, source, content, dates.sort())


def _save(files: Files, source: str, content: bytes, dates: pl.Series) -> DataFile:
    path = f"{FOLDER}/source={source}/{uuid.uuid4().hex}.parquet"
    files.write(path, content)
    return DataFile(source, path, len(content), len(dates), dates[0], dates[-1])


def scan_file(files: Files, file: DataFile) -> pl.LazyFrame:
    """A file's rows, with nulls in the columns that were added after it was written."""
    rows = pl.scan_parquet(files.read(file.path))
    missing = (name for name in ADDED_COLUMNS if name not in rows.collect_schema())
    return rows.with_columns(pl.lit(None, ROW[name]).alias(name) for name in missing)


def is_data_file(path: str) -> bool:
    return bool(re.fullmatch(rf"{FOLDER}/source=[^/]+/[0-9a-f]{{32}}\.parquet", path))


def create(files: Files) -> None:
    make = partial(
        DeltaTable.create,
        files.delta_url(FOLDER, is_new=True),
        Schema.from_arrow(ROW),
        mode="ignore",
        partition_by=["source"],
        configuration=_PROPERTIES,
        storage_options=dict(files.delta_options),
    )
    try:
        files.with_retries(make)
    except DeltaError:
        if PriceTable.open(files) is None:  # otherwise another process was first
            raise
    files.make_durable(f"{LOG}/{0:020}.json")


class PriceTable:
    """The table at one version. Safe to share between threads.

    The Delta library replays the log for every query. So the counters are cached, and passed on to
    the next version with the changes from that version's log entry.
    """

    def __init__(self, files: Files, id: str, version: int, entry: bytes | None) -> None:
        self._files, self.id, self.version, self._entry = files, id, version, entry
        self._counters: dict[str, int | None] = {}
        self._delta: DeltaTable | None = None
        self._next_delta: DeltaTable | None = None
        self._lock = threading.Lock()

    @staticmethod
    def open(files: Files, version: int | None = None) -> "PriceTable | None":
        try:
            delta = _load(files, version)
        except TableNotFoundError:
            return None
        version = delta.version()
        table = PriceTable(
            files, str(delta.metadata().id), version, _read_log_entry(files, version)
        )
        table._delta = delta
        return table

    def latest(self) -> "PriceTable | None":
        table = self
        while entry := _read_log_entry(self._files, table.version + 1):
            if table.version - self.version == _MAX_ENTRIES_TO_FOLLOW:
                return PriceTable.open(self._files)
            table = table._next_version(entry)
        # Cleanup deletes the oldest entries first. If this version's still exists, none was missed.
        is_unbroken = self._entry and self._entry == _read_log_entry(self._files, self.version)
        return table if is_unbroken else PriceTable.open(self._files)

    def _next_version(self, entry: bytes) -> "PriceTable":
        table = PriceTable(self._files, self.id, self.version + 1, entry)
        with self._lock:
            table._counters, table._delta = dict(self._counters), self._next_delta
            self._next_delta = None
        for action in map(json.loads, entry.splitlines()):
            if transaction := action.get("txn"):
                table._counters[transaction["appId"]] = transaction["version"]
        return table

    def _delta_table(self) -> DeltaTable:
        """The caller must hold the lock."""
        self._files.delta_url(FOLDER)  # restores its link, if temporary files were cleaned up
        self._delta = self._delta or _load(self._files, self.version)
        return self._delta

    def counter(self, name: str) -> int | None:
        if (key := f"marketday/{name}") not in self._counters:
            with self._lock:
                read = partial(self._delta_table().transaction_version, key)
                self._counters[key] = self._files.with_retries(read)
        return self._counters[key] or None  # a counter cannot be removed, only set to 0

    @cached_property
    def columns(self) -> list[str]:
        with self._lock:
            return [field.name for field in self._delta_table().schema().fields]

    @cached_property
    def files(self) -> list[DataFile]:
        with self._lock:
            read = partial(self._delta_table().get_add_actions, True)
            actions = pl.DataFrame(self._files.with_retries(read))
        return [
            DataFile(
                action["partition.source"],
                f"{FOLDER}/{unquote(action['path'])}",
                action["size_bytes"],
                action["num_records"],
                action.get("min.date") or date.min,
                action.get("max.date") or date.max,
            )
            for action in actions.iter_rows(named=True)
        ]

    @cached_property
    def sources(self) -> set[str]:
        return {file.source for file in self.files}

    def commit(self, change: Change | AddColumns) -> bool:
        """Create the next version. Return False if another writer created it first."""
        with self._lock:
            delta, self._delta = (
                self._delta_table(),
                None,
            )  # a write advances it to the next version
            try:
                self._files.with_retries(_delta_operation(delta, change))
            except CommitFailedError:
                return False
            self._next_delta = delta if delta.version() == self.version + 1 else None
        entry = f"{LOG}/{self.version + 1:020}"
        self._files.make_durable(
            f"{entry}.json", f"{entry}.checkpoint.parquet", f"{LOG}/_last_checkpoint"
        )
        return True


def _delta_operation(delta: DeltaTable, change: Change | AddColumns) -> Callable[[], None]:
    """The library call that commits a change."""
    if isinstance(change, AddColumns):
        fields = [field for field in Schema.from_arrow(ROW).fields if field.name in change.names]
        return partial(delta.alter.add_columns, fields, commit_properties=_commit_properties({}))
    now, changes_data = int(time.time() * 1000), bool(change.counters)
    actions: list[AddAction | RemoveAction] = [
        AddAction(
            _path_in_table(file),
            file.size,
            {"source": file.source},
            now,
            changes_data,
            _stats(file),
        )
        for file in change.added
    ]
    actions += [
        RemoveAction(_path_in_table(file), changes_data, now, file.size, {"source": file.source})
        for file in change.removed
    ]
    write = partial(delta.create_write_transaction, actions, "append", delta.schema(), ["source"])
    return partial(write, commit_properties=_commit_properties(change.counters))


def _commit_properties(counters: Mapping[str, int]) -> CommitProperties:
    return CommitProperties(
        # A retry would commit as a later version than the manifest says.
        max_commit_retries=0,
        app_transactions=[Transaction(f"marketday/{k}", v) for k, v in counters.items()],
    )


def _load(files: Files, version: int | None) -> DeltaTable:
    load = partial(DeltaTable, files.delta_url(FOLDER), version, dict(files.delta_options))
    try:
        return files.with_retries(load)
    except (FileNotFoundError, DeltaError):  # compaction may have cleaned the log meanwhile
        return files.with_retries(load)


def _read_log_entry(files: Files, version: int) -> bytes | None:
    try:
        return files.read(f"{LOG}/{version:020}.json")
    except FileNotFoundError:
        return None


def _path_in_table(file: DataFile) -> str:
    return file.path.removeprefix(f"{FOLDER}/")


def _stats(file: DataFile) -> str:
    return json.dumps(
        {
            "numRecords": file.rows,
            "minValues": {"date": file.first.isoformat()},
            "maxValues": {"date": file.last.isoformat()},
            "nullCount": {"date": 0},
        }
    )
