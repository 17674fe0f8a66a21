"""Gives a source's days, with all their history, another name."""

from dataclasses import replace

from marketday.errors import UsageError
from marketday.schema import KINDS
from marketday.store import blobs
from marketday.store.files import UNFINISHED
from marketday.store.manifests import Ledger
from marketday.store.store import Store
from marketday.store.table import Change, PriceTable


def rename(store: Store, old: str, new: str) -> None:
    """Files are copied, one commit switches over, and the originals go. It can be run again."""
    folders = [f"{kind}/{{}}" for kind in ("archive", *blobs.KINDS)]
    with store.writing(old, lambda: None):
        _refuse_merger(store.table(), old, new)
        moves = {
            entry.path: folder.format(new) + entry.path.removeprefix(folder.format(old))
            for folder in folders
            for entry in store.files.list(folder.format(old))
            if not entry.path.endswith(UNFINISHED)
        }
        if store.files.size(f"runs/{old}.json") is not None:
            moves[f"runs/{old}.json"] = f"runs/{new}.json"
        for origin, target in moves.items():
            if store.files.size(target) is None:
                store.files.write(target, store.files.read(origin))
        store.transact(lambda table: _switch(store, table, old, new))
        for origin in moves:
            store.files.delete(origin)


def _refuse_merger(table: PriceTable, old: str, new: str) -> None:
    if all(any(table.counter(f"{kind}/{name}") for kind in KINDS) for name in (old, new)):
        raise UsageError(
            f'"{new}" is renamed from "{old}", but the store has days under both names. '
            "Remove renamed_from, or choose a name that is not in use."
        )


def _switch(store: Store, table: PriceTable, old: str, new: str) -> Change | None:
    _refuse_merger(table, old, new)
    counters: dict[str, int] = {}
    for kind in KINDS:
        if id := table.counter(f"{kind}/{old}"):
            versions = store.manifests.ledger(f"{kind}/{old}", id).versions
            # What was announced stays as it was announced.
            named = [replace(version, names=version.names or (old,)) for version in versions]
            moved = store.manifests.extend(Ledger(f"{kind}/{new}"), named, table.version + 1)
            counters |= {f"{kind}/{old}": 0, f"{kind}/{new}": moved}
    files = [file for file in table.files if file.source == old]
    copies = [store.stage(new, store.read(file)) for file in files]
    return Change(copies, files, counters) if counters else None
