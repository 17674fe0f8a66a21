"""Renames a source, with its days, their history and its archive."""

import logging
from dataclasses import replace

from marketday.errors import UsageError
from marketday.schema import KINDS_NAMED_BY_SOURCE
from marketday.store import document_index
from marketday.store.files import TEMP_SUFFIX
from marketday.store.manifests import Ledger
from marketday.store.store import Store
from marketday.store.table import Change, PriceTable

log = logging.getLogger(__name__)


def rename(store: Store, old: str, new: str) -> None:
    """Copy the files, switch over in one commit, then delete the originals. Safe to repeat."""
    folders = [f"{kind}/{{}}" for kind in ("archive", *KINDS_NAMED_BY_SOURCE) if kind != "prices"]
    with store.writing(old):
        _refuse_name_in_use(store.table(), old, new)
        moves = {
            entry.path: folder.format(new) + entry.path.removeprefix(folder.format(old))
            for folder in folders
            for entry in store.files.list(folder.format(old))
            if not entry.path.endswith(TEMP_SUFFIX)
        }
        for state in ("runs/{}.json", document_index.PATH):
            if store.files.size(state.format(old)) is not None:
                moves[state.format(old)] = state.format(new)
        for origin, target in moves.items():
            if store.files.size(target) is None:
                store.files.write(target, store.files.read(origin))
        if store.transact(lambda table: _plan_rename(store, table, old, new)):
            log.info("Renamed the source %s to %s", old, new)
        for origin in moves:
            store.files.delete(origin)


def _refuse_name_in_use(table: PriceTable, old: str, new: str) -> None:
    kinds = KINDS_NAMED_BY_SOURCE
    if all(any(table.counter(f"{kind}/{name}") for kind in kinds) for name in (old, new)):
        raise UsageError(
            f'"{new}" is renamed from "{old}", but the store has days under both names. '
            "Remove renamed_from, or choose a name that is not in use."
        )


def _plan_rename(store: Store, table: PriceTable, old: str, new: str) -> Change | None:
    _refuse_name_in_use(table, old, new)
    counters: dict[str, int] = {}
    for kind in KINDS_NAMED_BY_SOURCE:
        if id := table.counter(f"{kind}/{old}"):
            versions = store.manifests.ledger(f"{kind}/{old}", id).versions
            # Past events keep the name that they had.
            named = [replace(version, names=version.names or (old,)) for version in versions]
            moved = store.manifests.extend(Ledger(f"{kind}/{new}"), named, table.version + 1)
            counters |= {f"{kind}/{old}": 0, f"{kind}/{new}": moved}
    files = [file for file in table.files if file.source == old]
    copies = [store.stage(new, store.read(file)) for file in files]
    return Change(copies, files, counters) if counters else None
