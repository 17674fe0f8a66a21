"""Reads the Delta log directly, for what the library can only answer with one replay a question."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import polars as pl
from deltalake.exceptions import DeltaError

from marketday.store.errors import UNREADABLE
from marketday.store.files import Files

FOLDER = "prices"
LOG = f"{FOLDER}/_delta_log"

Action = dict[str, Any]


def read_entry(files: Files, version: int) -> bytes | None:
    try:
        return files.read(f"{LOG}/{version:020}.json")
    except FileNotFoundError:
        return None


def actions(entry: bytes, kind: str) -> list[Action]:
    """The actions of one kind, such as "add", in an entry."""
    parsed = (json.loads(line) for line in entry.splitlines() if line.strip())
    return [action[kind] for action in parsed if action.get(kind)]


def transactions(files: Files, version: int) -> list[Action]:
    """The application transactions up to a version. Of each application, the last one counts."""
    return [action for part in reversed([*_back_to_checkpoint(files, version)]) for action in part]


def _back_to_checkpoint(files: Files, version: int) -> Iterator[list[Action]]:
    for number in range(version, -1, -1):
        with suppress(FileNotFoundError, *UNREADABLE):  # the entries say the same
            yield _in_checkpoint(files, [f"{LOG}/{number:020}.checkpoint.parquet"])
            return
        if (entry := read_entry(files, number)) is None:
            yield _in_checkpoint_parts(files, number + 1)
            return
        try:
            yield actions(entry, "txn")
        except ValueError as error:
            raise DeltaError(f"entry {number} of the log is damaged: {error}") from error


def _in_checkpoint_parts(files: Files, version: int) -> list[Action]:
    """Another program may have written the log's first checkpoint, in several parts."""
    prefix = f"{LOG}/{version:020}.checkpoint."
    paths = [entry.path for entry in files.list(LOG) if entry.path.startswith(prefix)]
    if parts := [path for path in paths if path.endswith(f".{len(paths):010}.parquet")]:
        with suppress(*UNREADABLE):
            return _in_checkpoint(files, parts)
    raise DeltaError(f"entry {version - 1} of the log is missing")


def _in_checkpoint(files: Files, paths: Sequence[str]) -> list[Action]:
    parts = (pl.read_parquet(io.BytesIO(files.read(path)), columns=["txn"]) for path in paths)
    return [action for part in parts for action in part["txn"].drop_nulls().to_list()]
