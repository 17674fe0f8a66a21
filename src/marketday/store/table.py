"""The Delta table of prices. Its log is the one place where anything is committed.

Each commit also carries application transactions, which Delta keeps through checkpoints and log
cleaning: one for each asset, naming its current manifest, and one that counts the events.
"""

import io
import json
import re
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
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

FOLDER = "prices"
LOG = f"{FOLDER}/_delta_log"
_ROW_GROUP = 2**16
_FOLLOWED_AT_MOST = 64
_PROPERTIES = {
    "delta.checkpointInterval": "20",
    "delta.enableExpiredLogCleanup": "false",  # how long versions stay is the user's choice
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


def write_file(files: Files, source: str, rows: pl.DataFrame) -> DataFile:
    rows = rows.drop("source", strict=False).sort("date", maintain_order=True)
    rows.write_parquet(content := io.BytesIO(), row_group_size=_ROW_GROUP)
    path = f"{FOLDER}/source={source}/{uuid.uuid4().hex}.parquet"
    files.write(path, content.getvalue())
    return DataFile(source, path, content.tell(), len(rows), rows["date"][0], rows["date"][-1])


def is_data_file(path: str) -> bool:
    return bool(re.fullmatch(rf"{FOLDER}/source=[^/]+/[0-9a-f]{{32}}\.parquet", path))


def create(files: Files) -> None:
    make = partial(
        DeltaTable.create,
        _url(files),
        Schema.from_arrow(ROW),
        mode="ignore",
        partition_by=["source"],
        configuration=_PROPERTIES,
        storage_options=dict(files.delta_options),
    )
    try:
        files.attempt(make)
    except DeltaError:
        if PriceTable.open(files) is None:  # otherwise another process was first
            raise
    files.adopt(f"{LOG}/{0:020}.json")


class PriceTable:
    """The table at one version. Safe to share between threads.

    The library replays the log for every question that it is asked. So its answers are kept, and
    handed on to the next version, amended by that version's one entry in the log.
    """

    def __init__(self, files: Files, id: str, version: int, entry: bytes | None) -> None:
        self._files, self.id, self.version, self._entry = files, id, version, entry
        self._counters: dict[str, int | None] = {}
        self._delta: DeltaTable | None = None
        self._successor: DeltaTable | None = None
        self._lock = threading.Lock()

    @staticmethod
    def open(files: Files, version: int | None = None) -> "PriceTable | None":
        try:
            delta = _load(files, version)
        except TableNotFoundError:
            return None
        version = delta.version()
        table = PriceTable(files, str(delta.metadata().id), version, _entry(files, version))
        table._delta = delta
        return table

    def latest(self) -> "PriceTable | None":
        table = self
        while entry := _entry(self._files, table.version + 1):
            if table.version - self.version == _FOLLOWED_AT_MOST:
                return PriceTable.open(self._files)
            table = table._followed_by(entry)
        # The log is cleaned from its old end: while this version's entry stands, none was missed.
        is_unbroken = self._entry and self._entry == _entry(self._files, self.version)
        return table if is_unbroken else PriceTable.open(self._files)

    def _followed_by(self, entry: bytes) -> "PriceTable":
        table = PriceTable(self._files, self.id, self.version + 1, entry)
        with self._lock:
            table._counters, table._delta = dict(self._counters), self._successor
            self._successor = None
        for action in map(json.loads, entry.splitlines()):
            if transaction := action.get("txn"):
                table._counters[transaction["appId"]] = transaction["version"]
        return table

    def _library(self) -> DeltaTable:
        """Needs the lock."""
        self._delta = self._delta or _load(self._files, self.version)
        return self._delta

    def counter(self, name: str) -> int | None:
        if (key := f"marketday/{name}") not in self._counters:
            with self._lock:
                read = partial(self._library().transaction_version, key)
                self._counters[key] = self._files.attempt(read)
        return self._counters[key] or None  # a counter cannot be removed, only set to 0

    @cached_property
    def files(self) -> list[DataFile]:
        with self._lock:
            read = partial(self._library().get_add_actions, True)
            actions = pl.DataFrame(self._files.attempt(read))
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

    def commit(self, change: Change) -> bool:
        """Make the next version. Return False if another writer made it first."""
        now, is_news = int(time.time() * 1000), bool(change.counters)
        actions: list[AddAction | RemoveAction] = [
            AddAction(_name(file), file.size, {"source": file.source}, now, is_news, _stats(file))
            for file in change.added
        ]
        actions += [
            RemoveAction(_name(file), is_news, now, file.size, {"source": file.source})
            for file in change.removed
        ]
        properties = CommitProperties(
            # A retry would commit as a later version than the manifest says.
            max_commit_retries=0,
            app_transactions=[Transaction(f"marketday/{k}", v) for k, v in change.counters.items()],
        )
        with self._lock:
            delta, self._delta = self._library(), None  # writing moves it on
            write = partial(delta.create_write_transaction, actions, "append", delta.schema())
            try:
                self._files.attempt(partial(write, ["source"], commit_properties=properties))
            except CommitFailedError:
                return False
            self._successor = delta if delta.version() == self.version + 1 else None
        for ending in ("json", "checkpoint.parquet"):
            self._files.adopt(f"{LOG}/{self.version + 1:020}.{ending}")
        self._files.adopt(f"{LOG}/_last_checkpoint")
        return True


def _load(files: Files, version: int | None) -> DeltaTable:
    load = partial(DeltaTable, _url(files), version, dict(files.delta_options))
    try:
        return files.attempt(load)
    except (FileNotFoundError, DeltaError):  # compaction may have cleaned the log meanwhile
        return files.attempt(load)


def _entry(files: Files, version: int) -> bytes | None:
    try:
        return files.read(f"{LOG}/{version:020}.json")
    except FileNotFoundError:
        return None


def _url(files: Files) -> str:
    return f"{files.url}/{FOLDER}"


def _name(file: DataFile) -> str:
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
