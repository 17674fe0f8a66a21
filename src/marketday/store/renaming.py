"""Renames a source, with its days, their history and its archive."""

import logging
from dataclasses import replace

from marketday.errors import UsageError
from marketday.schema import KINDS_NAMED_BY_SOURCE
from marketday.store import cache, crawl_state, document_index
from marketday.store.files import TEMP_SUFFIX
from marketday.store.manifests import Ledger
from marketday.store.store import Store
from marketday.store.table import Change, PriceTable, scan_file, stream_file

log = logging.getLogger(__name__)


def rename(store: Store, old: str, new: str) -> None:
    """Copy the files, switch over in one commit, then delete the originals. Safe to repeat."""
    folders = [f"{kind}/{{}}" for kind in ("archive", *KINDS_NAMED_BY_SOURCE) if kind != "prices"]
    with store.writing(old):
        store.refuse_if_removed(new)
        _refuse_name_in_use(store, store.table(), old, new)
        moves = {
            entry.path: folder.format(new) + entry.path.removeprefix(folder.format(old))
            for folder in folders
            for entry in store.files.list(folder.format(old))
            if not entry.path.endswith(TEMP_SUFFIX)
        }
        for state in (crawl_state.PATH, document_index.PATH):
            if store.files.size(state.format(old)) is not None:
                moves[state.format(old)] = state.format(new)
        for origin, target in moves.items():
            if store.files.size(target) is None:
                store.files.write(target, store.files.read(origin))
        if store.transact(lambda table: _plan_rename(store, table, old, new)):
            log.info("Renamed the source %s to %s", old, new)
        for entry in store.files.list(cache.FOLDER.format(old)):
            store.files.delete(entry.path)
        for origin in moves:
            store.files.delete(origin)


def _ledgers_to_move(store: Store, table: PriceTable, old: str) -> list[Ledger]:
    """What a purge has left of a ledger stays under its name."""
    assets = (f"{kind}/{old}" for kind in KINDS_NAMED_BY_SOURCE)
    ledgers = (store.manifests.ledger(asset, table.counter(asset)) for asset in assets)
    return [ledger for ledger in ledgers if ledger.latest]


def _refuse_name_in_use(store: Store, table: PriceTable, old: str, new: str) -> None:
    is_used = any(table.counter(f"{kind}/{new}") for kind in KINDS_NAMED_BY_SOURCE)
    if is_used and _ledgers_to_move(store, table, old):
        raise UsageError(
            f'"{new}" is renamed from "{old}", but the store has had days under both names. '
            "Remove renamed_from, or choose a name that was never used."
        )


def _plan_rename(store: Store, table: PriceTable, old: str, new: str) -> Change | None:
    _refuse_name_in_use(store, table, old, new)
    counters: dict[str, int] = {}
    for ledger in _ledgers_to_move(store, table, old):
        # Past events keep the name that they had.
        named = [replace(version, names=version.names or (old,)) for version in ledger.versions]
        asset = f"{ledger.kind}/{new}"
        moved = store.manifests.extend(Ledger(asset), named, table.version + 1)
        counters |= {ledger.asset: 0, asset: moved}
    files = [file for file in table.files if file.source == old]
    copies = [stream_file(store.files, new, scan_file(store.files, file)) for file in files]
    return Change(copies, files, counters) if counters else None
