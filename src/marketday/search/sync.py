"""The two collections as they should be, and the plan that makes the index equal to one."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from marketday import documents
from marketday.documents import CheckedFolder
from marketday.search.index import BULLETINS, DOCUMENTS, Entry
from marketday.search.results import Changes
from marketday.store import Store, translate_errors

_TEXTS_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class Wanted:
    collection: str
    fingerprints: Mapping[str, str]
    entries: Callable[[Collection[str]], Iterator[Entry]]
    """Reads just the texts of some keys."""


@dataclass(frozen=True, slots=True)
class SyncPlan:
    due: list[str]
    gone: list[str]
    changes: Changes


def plan(wanted: Mapping[str, str], held: Mapping[str, str]) -> SyncPlan:
    due = [key for key, fingerprint in wanted.items() if held.get(key) != fingerprint]
    gone = [key for key in held if key not in wanted]
    updated = sum(key in held for key in due)
    return SyncPlan(
        due, gone, Changes(len(due) - updated, updated, len(gone), len(wanted) - len(due))
    )


def of_folder(folder: CheckedFolder) -> Wanted:
    def entries(keys: Collection[str]) -> Iterator[Entry]:
        return (Entry(DOCUMENTS, key, folder.fingerprints[key], folder.read(key)) for key in keys)

    return Wanted(DOCUMENTS, folder.fingerprints, entries)


def of_store(store: Store) -> Wanted:
    """A bulletin's key is SOURCE/DATE, and its fingerprint is the digest in the ledger."""
    with translate_errors(store.url):
        snapshot = store.snapshot()
        digests = {
            f"{source}/{day}": version.digest
            for source in snapshot.sources(BULLETINS)
            for day, version in snapshot.ledger(source, BULLETINS).days.items()
        }

    def entries(keys: Collection[str]) -> Iterator[Entry]:
        for source, group in groupby(sorted(keys), lambda key: key.rpartition("/")[0]):
            own = list(group)
            for start in range(0, len(own), _TEXTS_AT_ONCE):
                batch = {key: digests[key] for key in own[start : start + _TEXTS_AT_ONCE]}
                with translate_errors(store.url):
                    texts = snapshot.blobs(source, BULLETINS).get(batch.values())
                for key, digest in batch.items():
                    yield Entry(BULLETINS, key, digest, documents.parse(texts[digest].encode()))

    return Wanted(BULLETINS, digests, entries)
