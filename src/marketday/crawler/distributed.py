"""Staging on an `Engine`'s executors, with the same code as a local run.

Only receipts and file names are sent to the driver. Executors read pages from the archive, and
write their rows to the table's files.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial

from marketday.clean import Vocabulary
from marketday.engine import Engine
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.page_cache import PageCache
from marketday.ingest.receipts import ArchiveIndex
from marketday.ingest.stage import Staged, Stager
from marketday.prove import Proven
from marketday.sources import Source
from marketday.store import Archive, DataFile, DayVersion, Store, translate_errors


class DistributedStager(Stager):
    def __init__(self, engine: Engine, local: Stager, archive: Archive) -> None:
        super().__init__(local.store, local.source, local.vocabulary, local.cache, local.definition)
        self._engine, self._archive = engine, archive
        self.batch_rows *= 6 * engine.width

    def stage(self, batch: Sequence[Proven], stored: Mapping[date, DayVersion]) -> Staged:
        self._archive.seal()  # the executors must see the pages that the driver fetched
        width = self._engine.width
        step = -(-len(batch) // width) or 1
        shares = [batch[at : at + step] for at in range(0, len(batch), step)]
        work = [(s, {d: stored[d] for p in s for d in p.days if d in stored}) for s in shares]
        history = self.cache.history
        task = partial(_stage, self.store, self.source, self.vocabulary, self.definition, history)
        whole = Staged()
        for part in self._engine.map(task, work):
            whole.drafts += part.drafts
            whole.prices |= part.prices
            whole.files += part.files
            whole.refused |= part.refused
            whole.guessed_codecs |= part.guessed_codecs
        return whole

    def trim(self, files: Sequence[DataFile], days: frozenset[date]) -> list[list[DataFile]]:
        return self._engine.map(partial(_trim, self.store, days), files)


def _stage(
    store: Store,
    name: str,
    vocabulary: Vocabulary,
    source: Source | None,
    history: LayoutHistory | None,
    share: tuple[Sequence[Proven], Mapping[date, DayVersion]],
) -> Staged:
    with translate_errors(store.url):
        cache = PageCache(store.archive(name), source, history)
        return Stager(store, name, vocabulary, cache, source).stage(*share)


def _trim(store: Store, days: frozenset[date], file: DataFile) -> list[DataFile]:
    with translate_errors(store.url):
        return store.without(file, days)


def distributed_index(engine: Engine, store: Store, source: str) -> ArchiveIndex:
    paths = [segment.path for segment in store.archive(source).segments()]
    step = -(-len(paths) // (4 * engine.width)) or 1
    shares = [paths[at : at + step] for at in range(0, len(paths), step)]
    return ArchiveIndex.joined(engine.map(partial(_index, store, source), shares))


def _index(store: Store, source: str, paths: Sequence[str]) -> ArchiveIndex:
    with translate_errors(store.url):
        return ArchiveIndex.of(store.archive(source).scan_segments(paths))
