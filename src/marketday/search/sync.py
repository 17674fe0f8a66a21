"""What the index should contain, and the changes that bring it up to date."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from marketday import documents
from marketday.documents import CheckedFile
from marketday.search.entries import IndexEntry
from marketday.search.index import BULLETINS, DOCUMENTS
from marketday.search.results import Changes
from marketday.store import Snapshot, Store, translate_errors

_READ_BATCH_SIZE = 1000


@dataclass(frozen=True, slots=True)
class SyncTarget:
    """What one collection of the index should contain."""

    collection: str
    fingerprints: Mapping[str, str]
    entries: Callable[[Collection[str]], Iterator[IndexEntry]]
    """Loads the entries with the given keys, and no others."""


@dataclass(frozen=True, slots=True)
class SyncPlan:
    to_index: list[str]
    to_delete: list[str]
    changes: Changes


def plan(target: Mapping[str, str], indexed: Mapping[str, str]) -> SyncPlan:
    to_index = [key for key, fingerprint in target.items() if indexed.get(key) != fingerprint]
    to_delete = [key for key in indexed if key not in target]
    updated = sum(key in indexed for key in to_index)
    return SyncPlan(
        to_index,
        to_delete,
        Changes(len(to_index) - updated, updated, len(to_delete), len(target) - len(to_index)),
    )


def documents_in(files: Mapping[str, CheckedFile]) -> SyncTarget:
    def entries(keys: Collection[str]) -> Iterator[IndexEntry]:
        for key in keys:
            file = files[key]
            yield IndexEntry(DOCUMENTS, key, file.fingerprint, file.size, file.read)

    return SyncTarget(DOCUMENTS, {key: file.fingerprint for key, file in files.items()}, entries)


def withdrawn_bulletins(snapshot: Snapshot) -> list[str]:
    """The keys of bulletins that cannot be read. An index has them until the next build."""
    keys = []
    for source in snapshot.sources(BULLETINS):
        built, published = snapshot.ledger(source, BULLETINS), snapshot.ledger(source).days
        keys += [
            f"{source}/{day}"
            for day, version in built.announced.items()
            if version.withdrawn or day not in published
        ]
    return keys


def bulletins_in(store: Store) -> SyncTarget:
    """A bulletin's key is SOURCE/DATE, and its fingerprint is the digest in the ledger."""
    with translate_errors(store.url):
        snapshot = store.snapshot()
        digests = {
            f"{source}/{day}": version.digest
            for source in snapshot.sources(BULLETINS)
            for day, version in snapshot.ledger(source, BULLETINS).days.items()
        }

    def entries(keys: Collection[str]) -> Iterator[IndexEntry]:
        for source, group in groupby(sorted(keys), lambda key: key.rpartition("/")[0]):
            source_keys = list(group)
            for start in range(0, len(source_keys), _READ_BATCH_SIZE):
                batch = {key: digests[key] for key in source_keys[start : start + _READ_BATCH_SIZE]}
                with translate_errors(store.url):
                    texts = snapshot.blobs(source, BULLETINS).get(batch.values())
                for key, digest in batch.items():
                    read = partial(documents.parse, content := texts[digest].encode())
                    yield IndexEntry(BULLETINS, key, digest, len(content), read)

    return SyncTarget(BULLETINS, digests, entries)
