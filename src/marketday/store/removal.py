"""Removes a source, undoes that, or purges it. The caller must hold the source's lock.

The marker is written first and deleted last, and one commit between the two changes what readers
see. So each function can be killed at any point, and finishes its work when it is called again.
"""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from marketday.schema import KINDS_NAMED_BY_SOURCE
from marketday.store import cache, compaction, crawl_state, document_index, removal_marker, table
from marketday.store.manifests import Draft, Ledger, manifest_path, withdrawal
from marketday.store.removal_marker import SourceRemoved, Stage
from marketday.store.snapshot import PURGE_COUNTER
from marketday.store.store import Store
from marketday.store.table import Change, PriceTable

log = logging.getLogger(__name__)


def remove(store: Store, source: str, also_as: str | None) -> None:
    """Withdraw every day. The data files leave the table, but are kept for `undo`."""
    if not removal_marker.read(store.files, source):
        removal_marker.write(store.files, source, Stage.REMOVED)
    while True:  # repeats if a compaction or another machine commits first
        snapshot = store.snapshot()
        ledger, files = snapshot.own_ledger(source), snapshot.data_files(source)
        if not ledger.is_active:
            return
        drafts = [replace(draft, removed=True) for draft in _withdrawals(ledger)]
        store.commit(ledger, drafts, also_as=also_as, dropped=files, removed=True)


def undo(store: Store, source: str, also_as: str | None) -> None:
    """Publish the same files and texts again. Nothing is parsed, so no row can change."""
    if removal_marker.read(store.files, source) is Stage.PURGING:
        raise SourceRemoved(source, Stage.PURGING)
    while (ledger := store.snapshot().own_ledger(source)).is_removed:
        # A closed day's only input is the day whose rates it reuses, which comes back with it.
        drafts = [
            replace(
                version,
                inputs=tuple(
                    i._replace(version=ledger.next_version(i.partition)) for i in version.inputs
                ),
            )
            for version in ledger.removed_days.values()
        ]
        store.commit(ledger, drafts, ledger.kept_files or (), also_as=also_as, removed=False)
    removal_marker.delete(store.files, source)


def purge(store: Store, source: str, also_as: str | None) -> None:
    """Delete all that a removed source has, except for its list of versions."""
    removal_marker.write(store.files, source, Stage.PURGING)
    while (bulletins := store.snapshot().ledger(source, "bulletins")).days:
        store.commit(bulletins, _withdrawals(bulletins), also_as=also_as)
    names = [source, *_unused_former_names(store, source)]
    store.transact(lambda current: _plan_purge(store, current, names))
    with store.files.lock(compaction.MERGE_LOCK):  # a merge would write some of the files again
        for name in names:
            for path in _purged_paths(store, name):
                store.files.delete(path)
    removal_marker.delete(store.files, source)
    log.info("Purged the source %s", source)


def _withdrawals(ledger: Ledger) -> list[Draft]:
    now = datetime.now(UTC)
    return [withdrawal(day, now, version.inputs) for day, version in ledger.days.items()]


def _unused_former_names(store: Store, source: str) -> list[str]:
    """Older versions of the store have the source's rows under the names that it had then."""
    snapshot = store.snapshot()
    ledgers = (snapshot.ledger(source, kind) for kind in KINDS_NAMED_BY_SOURCE)
    names = {name for ledger in ledgers for version in ledger.versions for name in version.names}
    return sorted(names - {source, *store.source_names()})


def _plan_purge(store: Store, current: PriceTable, names: Collection[str]) -> Change:
    """Rewrite each ledger as one manifest, without the cells of rejected rows."""
    counters = {PURGE_COUNTER.format(name): current.version + 1 for name in names}
    for asset in store.manifests.assets():
        kind, _, name = asset.partition("/")
        if kind in KINDS_NAMED_BY_SOURCE and name in names:
            versions = store.manifests.ledger(asset, current.counter(asset)).versions
            emptied = [replace(version, rejected=(), purged=True) for version in versions]
            counters[asset] = store.manifests.extend(Ledger(asset), emptied, current.version + 1)
    return Change([], [], counters)


def _purged_paths(store: Store, name: str) -> Iterator[str]:
    assets, current = [f"{kind}/{name}" for kind in KINDS_NAMED_BY_SOURCE], store.table()
    kept = {manifest_path(asset, id) for asset in assets if (id := current.counter(asset))}
    kept.add(removal_marker.PATH.format(name))
    folders = [
        *(f"{parent}/{name}" for parent in ("archive", "damaged/archive")),
        cache.FOLDER.format(name),
        f"{table.FOLDER}/source={name}",
        *(asset for asset in assets if not asset.startswith(f"{table.FOLDER}/")),
        *(f"manifests/{asset}" for asset in assets),
    ]
    for folder in folders:
        yield from (entry.path for entry in store.files.list(folder) if entry.path not in kept)
    yield from (path.format(name) for path in (crawl_state.PATH, document_index.PATH))
