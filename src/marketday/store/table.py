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
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from operator import attrgetter
from urllib.parse import unquote

import polars as pl
from deltalake import CommitProperties, DeltaTable, Schema, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction

from marketday.schema import ROW
from marketday.store import delta_log
from marketday.store.delta_log import Action
from marketday.store.files import Files
from marketday.store.migrations import ADDED_COLUMNS

FOLDER, LOG = delta_log.FOLDER, delta_log.LOG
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


_Counters = Mapping[str, Mapping[str, int]]
_FilesBySource = Mapping[str, Sequence[DataFile]]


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

    The Delta library replays the log for every query. So the counters, files and columns are read
    once, and passed on to the next version with the changes from that version's log entry.
    """

    def __init__(self, files: Files, id: str, version: int, entry: bytes | None) -> None:
        self._files, self.id, self.version, self._entry = files, id, version, entry
        self._counters: _Counters | None = None
        self._by_source: _FilesBySource | None = None
        self._columns: list[str] | None = None
        self._delta: DeltaTable | None = None
        self._lock = threading.Lock()

    @staticmethod
    def open(files: Files, version: int | None = None) -> "PriceTable | None":
        try:
            delta = _load(files, version)
        except TableNotFoundError:
            return None
        version = delta.version()
        table = PriceTable(
            files, str(delta.metadata().id), version, delta_log.read_entry(files, version)
        )
        table._delta = delta
        return table

    def latest(self) -> "PriceTable | None":
        table = self
        while entry := delta_log.read_entry(self._files, table.version + 1):
            if table.version - self.version == _MAX_ENTRIES_TO_FOLLOW:
                return PriceTable.open(self._files)
            table = table._next_version(entry)
        # Cleanup deletes the oldest entries first. If this version's still exists, none was missed.
        is_unbroken = self._entry and self._entry == delta_log.read_entry(self._files, self.version)
        return table if is_unbroken else PriceTable.open(self._files)

    def _next_version(self, entry: bytes) -> "PriceTable":
        table = PriceTable(self._files, self.id, self.version + 1, entry)
        if self._counters is not None:
            table._counters = _with_transactions(self._counters, delta_log.actions(entry, "txn"))
        if not delta_log.actions(entry, "metaData"):
            table._columns = self._columns
            if self._by_source is not None:
                table._by_source = _after_entry(self._by_source, entry)
        return table

    def _delta_table(self) -> DeltaTable:
        """The caller must hold the lock."""
        self._files.delta_url(FOLDER)  # restores its link, if temporary files were cleaned up
        self._delta = self._delta or _load(self._files, self.version)
        return self._delta

    def counter(self, name: str) -> int | None:
        kind, _, rest = name.partition("/")
        return self.counters(kind).get(rest)

    def counters(self, kind: str) -> Mapping[str, int]:
        """The counters that are named KIND/NAME, by their NAME."""
        if self._counters is None:
            with self._lock:
                if self._counters is None:
                    found = delta_log.transactions(self._files, self.version)
                    self._counters = _with_transactions({}, found)
        return self._counters.get(kind, {})

    @property
    def columns(self) -> list[str]:
        if self._columns is None:
            with self._lock:
                self._columns = [field.name for field in self._delta_table().schema().fields]
        return self._columns

    @cached_property
    def files(self) -> list[DataFile]:
        return [file for own in self._files_by_source().values() for file in own]

    def files_of(self, source: str) -> Sequence[DataFile]:
        """By their first day."""
        return self._files_by_source().get(source, ())

    def has(self, files: Iterable[DataFile]) -> bool:
        return all(file in self.files_of(file.source) for file in files)

    def _files_by_source(self) -> _FilesBySource:
        if self._by_source is None:
            with self._lock:
                if self._by_source is None:
                    read = partial(self._delta_table().get_add_actions, True)
                    rows = pl.DataFrame(self._files.with_retries(read)).iter_rows(named=True)
                    self._by_source = _with_files({}, map(_listed_file, rows))
        return self._by_source

    def commit(self, change: Change | AddColumns) -> bool:
        """Create the next version. Return False if another writer created it first."""
        with self._lock:
            delta, self._delta = self._delta_table(), None  # a write may advance it
            try:
                self._files.with_retries(_delta_operation(delta, change))
            except CommitFailedError:
                return False
        entry = f"{LOG}/{self.version + 1:020}"
        self._files.make_durable(
            f"{entry}.json", f"{entry}.checkpoint.parquet", f"{LOG}/_last_checkpoint"
        )
        return True


def _with_transactions(before: _Counters, transactions: Iterable[Action]) -> _Counters:
    changed: dict[str, dict[str, int]] = {}
    for transaction in transactions:
        application, _, counter = transaction["appId"].partition("/")
        kind, _, name = counter.partition("/")
        if application == "marketday":
            if kind not in changed:
                changed[kind] = dict(before.get(kind, {}))
            changed[kind][name] = transaction["version"]
            if not transaction["version"]:  # a counter cannot be removed, only set to 0
                del changed[kind][name]
    return {**before, **changed}


def _with_files(before: _FilesBySource, added: Iterable[DataFile]) -> _FilesBySource:
    changed: dict[str, dict[str, DataFile]] = {}
    for file in added:
        if file.source not in changed:
            changed[file.source] = {old.path: old for old in before.get(file.source, ())}
        changed[file.source][file.path] = file
    by_day = attrgetter("first", "path")
    return {**before, **{name: sorted(own.values(), key=by_day) for name, own in changed.items()}}


def _after_entry(before: _FilesBySource, entry: bytes) -> _FilesBySource | None:
    """None if another program has left out details. Then the library must list the files."""
    try:
        added = [_added_file(action) for action in delta_log.actions(entry, "add")]
        removed = delta_log.actions(entry, "remove")
        paths = {_path_in_store(action["path"]) for action in removed}
        kept = {
            source: [file for file in before[source] if file.path not in paths]
            for source in {action["partitionValues"]["source"] for action in removed}
        }
    except (KeyError, TypeError, ValueError):
        return None
    return _with_files({**before, **kept}, added)


def _added_file(action: Action) -> DataFile:
    stats = json.loads(action["stats"])
    return DataFile(
        action["partitionValues"]["source"],
        _path_in_store(action["path"]),
        action["size"],
        stats["numRecords"],
        date.fromisoformat(stats["minValues"]["date"]),
        date.fromisoformat(stats["maxValues"]["date"]),
    )


def _listed_file(action: Action) -> DataFile:
    return DataFile(
        action["partition.source"],
        _path_in_store(action["path"]),
        action["size_bytes"],
        action["num_records"],
        action.get("min.date") or date.min,
        action.get("max.date") or date.max,
    )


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


def _path_in_store(path_in_log: str) -> str:
    return f"{FOLDER}/{unquote(path_in_log)}"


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
