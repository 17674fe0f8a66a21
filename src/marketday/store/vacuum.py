"""Removes what only old versions of the store, and killed processes, have left behind."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import unquote

from marketday.store import manifests, table
from marketday.store.files import UNFINISHED, Entry, Files
from marketday.store.store import Store

_LOGGED = re.compile(rf"{table.LOG}/(\d{{20}})\.(json|checkpoint\..*parquet)")
_GRACE = timedelta(days=1)
"""A younger file that no version names may belong to a commit that is on its way."""
_RECENT_COMMITS = 20
"""Always kept in the log, or a slow writer could commit under a number that was used and freed."""


def expire(store: Store, keep: timedelta) -> int:
    """Keep every version that was current at some time within `keep`; return the oldest."""
    files, now = store.files, time.time()
    # Listed first, so that all that these files hold was written before the table is read.
    everything = files.list("")
    log = {entry: m for entry in everything if (m := _LOGGED.fullmatch(entry.path))}
    commits = {int(m[1]): entry for entry, m in log.items() if m[2] == "json"}
    old = (v for v, entry in commits.items() if entry.modified <= now - keep.total_seconds())
    oldest = max([store.oldest_version(), *old])
    store.forget_before(oldest)

    latest = store.table().version
    needed = _needed(store, oldest, latest)
    replaced = {
        _path(a["remove"])
        for a in _actions(files, commits.keys() & range(oldest + 1))
        if "remove" in a
    }
    for entry in everything:
        abandoned = entry.modified < now - _GRACE.total_seconds()
        if entry.path not in needed and _is_garbage(entry, latest, abandoned, replaced):
            files.delete(entry.path)

    limit = min(oldest, latest - _RECENT_COMMITS)
    checkpoints = (int(m[1]) for m in log.values() if m[2] != "json")
    base = max((version for version in checkpoints if version <= limit), default=0)
    for entry, match in log.items():
        if int(match[1]) < base:
            files.delete(entry.path)
    return oldest


def _needed(store: Store, oldest: int, latest: int) -> set[str]:
    first = store.table(oldest)
    needed = {file.path for file in first.files}
    heads = {(asset, first.counter(asset)) for asset in store.manifests.assets()}
    for action in _actions(store.files, range(oldest + 1, latest + 1)):
        if "add" in action:
            needed.add(_path(action["add"]))
        elif "txn" in action and action["txn"]["appId"].count("/") == 2:
            heads.add((action["txn"]["appId"].partition("/")[2], action["txn"]["version"]))
    return needed | {path for asset, id in heads if id for path in store.manifests.paths(asset, id)}


def _is_garbage(entry: Entry, latest: int, abandoned: bool, replaced: set[str]) -> bool:
    """Only files of the kinds that the store writes are ever removed."""
    if (version := manifests.meant_for(entry.path)) is not None:
        return version <= latest  # that version is taken, so it can never be committed
    if table.is_data_file(entry.path):
        return entry.path in replaced or abandoned
    is_draft = re.fullmatch(
        rf"\.[0-9a-f]{{32}}{re.escape(UNFINISHED)}", entry.path.rpartition("/")[2]
    )
    return bool(is_draft) and abandoned


def _actions(files: Files, versions: Iterable[int]) -> Iterator[dict[str, Any]]:
    for version in versions:
        yield from map(json.loads, files.read(f"{table.LOG}/{version:020}.json").splitlines())


def _path(action: dict[str, Any]) -> str:
    return f"{table.FOLDER}/{unquote(action['path'])}"
