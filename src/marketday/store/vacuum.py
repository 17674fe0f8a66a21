"""Deletes the files that only expired versions need, and those left by killed processes."""

import json
import logging
import re
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import unquote

from marketday.schema import KINDS_NAMED_BY_SOURCE
from marketday.store import manifests, table
from marketday.store.files import TEMP_SUFFIX, FileInfo, Files
from marketday.store.store import Store

log = logging.getLogger(__name__)

_LOG_FILE = re.compile(rf"{table.LOG}/(\d{{20}})\.(json|checkpoint\..*parquet)")
_GRACE_PERIOD = timedelta(days=1)
"""A newer file that no version refers to may belong to a commit in progress."""
_RECENT_COMMITS = 20
"""Always kept in the log. Otherwise a slow writer could reuse the number of a deleted entry."""


def vacuum(store: Store, keep: timedelta) -> int:
    """Keep every version that was current at some time within `keep`; return the oldest."""
    files, now = store.files, time.time()
    # Listed first, so that every listed file is older than the table version read below.
    everything = files.list("")
    log_files = {entry: m for entry in everything if (m := _LOG_FILE.fullmatch(entry.path))}
    commits = {int(m[1]): entry for entry, m in log_files.items() if m[2] == "json"}
    old = (v for v, entry in commits.items() if entry.modified <= now - keep.total_seconds())
    oldest = max([store.oldest_version(), *old])
    store.expire_versions_before(oldest)

    latest = store.table().version
    needed = _paths_in_use(store, oldest, latest)
    replaced = {
        _path(a["remove"])
        for a in _actions(files, commits.keys() & range(oldest + 1))
        if "remove" in a
    }
    deleted = 0
    for entry in everything:
        abandoned = entry.modified < now - _GRACE_PERIOD.total_seconds()
        if entry.path not in needed and _is_garbage(entry, latest, abandoned, replaced):
            files.delete(entry.path)
            deleted += 1

    limit = min(oldest, latest - _RECENT_COMMITS)
    checkpoints = (int(m[1]) for m in log_files.values() if m[2] != "json")
    base = max((version for version in checkpoints if version <= limit), default=0)
    for entry, match in log_files.items():
        if int(match[1]) < base:
            files.delete(entry.path)
            deleted += 1
    log.info("Deleted %d unused files; the oldest readable version is %d", deleted, oldest)
    return oldest


def _paths_in_use(store: Store, oldest: int, latest: int) -> set[str]:
    first = store.table(oldest)
    needed = {file.path for file in first.files}
    heads = {(asset, first.counter(asset)) for asset in store.manifests.assets()}
    for action in _actions(store.files, range(oldest + 1, latest + 1)):
        if "add" in action:
            needed.add(_path(action["add"]))
        elif "txn" in action and action["txn"]["appId"].count("/") == 2:
            heads.add((action["txn"]["appId"].partition("/")[2], action["txn"]["version"]))
    snapshot = store.snapshot()
    for asset, id in heads:
        kind, _, name = asset.partition("/")
        purged = snapshot.purge_version(name) if kind in KINDS_NAMED_BY_SOURCE else 0
        if id and manifests.written_for(id) >= purged:  # a purge deletes the earlier manifests
            needed.update(store.manifests.paths(asset, id))
    return needed


def _is_garbage(entry: FileInfo, latest: int, abandoned: bool, replaced: set[str]) -> bool:
    """Only files of the kinds that the store writes are ever removed."""
    if (version := manifests.target_version(entry.path)) is not None:
        return version <= latest  # that version exists, so this file cannot be committed later
    if table.is_data_file(entry.path):
        return entry.path in replaced or abandoned
    is_temp = re.fullmatch(
        rf"\.[0-9a-f]{{32}}{re.escape(TEMP_SUFFIX)}", entry.path.rpartition("/")[2]
    )
    return bool(is_temp) and abandoned


def _actions(files: Files, versions: Iterable[int]) -> Iterator[dict[str, Any]]:
    for version in versions:
        yield from map(json.loads, files.read(f"{table.LOG}/{version:020}.json").splitlines())


def _path(action: dict[str, Any]) -> str:
    return f"{table.FOLDER}/{unquote(action['path'])}"
