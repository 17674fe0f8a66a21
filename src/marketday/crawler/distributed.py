"""The work that executors do, with the same code as a local run.

Only readings, receipts and the names of files travel to the driver. Pages go from the executors to
the archive, and rows from the archive to the table's files.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial

from marketday.clean import Vocabulary
from marketday.crawler.fetcher import Fetcher, PageJob
from marketday.engine import Engine
from marketday.http import Client, Network
from marketday.http.workers import WorkerConfig, split_across_workers
from marketday.ingest.outcome import Tally
from marketday.ingest.page_cache import PageCache
from marketday.ingest.receipts import ArchiveIndex
from marketday.ingest.stage import Staged, Stager
from marketday.messages import Request
from marketday.prove import PageFailure, PageSummary, Proven
from marketday.sources import Source
from marketday.store import Archive, DataFile, DayVersion, Store, translate_errors

_FEW_PAGES = 4
"""Probes and checks come a few at a time, and are quicker to fetch than a job is to start."""


class DistributedFetcher(Fetcher):
    def __init__(
        self, engine: Engine, store: Store, source: Source, client: Client, tally: Tally
    ) -> None:
        super().__init__(source, client, None, tally)
        self._engine, self._store = engine, store

    def fetch(self, page_jobs: Sequence[PageJob]) -> dict[Request, PageSummary | PageFailure]:
        if len(page_jobs) <= _FEW_PAGES:
            return super().fetch(page_jobs)
        url = page_jobs[0][1].url
        workers = split_across_workers(self.client, min(self._engine.width, len(page_jobs)), url)
        shares = [(worker, page_jobs[n :: len(workers)]) for n, worker in enumerate(workers)]
        throttle = self.client.host(url).throttle
        answers: dict[Request, PageSummary | PageFailure] = {}
        for found, tally, pause in self._engine.map(
            partial(_fetch, self._store, self.source), shares
        ):
            answers |= found
            self.tally.absorb(tally)
            throttle.pause(max(pause, throttle.interval))
        return answers


def _fetch(
    store: Store, source: Source, share: tuple[WorkerConfig, Sequence[PageJob]]
) -> tuple[dict[Request, PageSummary | PageFailure], Tally, float]:
    """Also returns what is left of any pause that the site asked for."""
    (worker, page_jobs), archive = share, store.archive(source.name)
    tally = Tally(source.name, counted=False)
    with translate_errors(store.url), Network() as network:
        client = worker.client(network, archive)
        answers = Fetcher(source, client, None, tally).fetch(page_jobs)
        archive.seal()
        tally.mended += client.recovered
        return answers, tally, client.host(worker.url).throttle.paused_for


class DistributedStager(Stager):
    def __init__(self, engine: Engine, local: Stager, archive: Archive) -> None:
        super().__init__(local.store, local.source, local.vocabulary, local.cache, local.definition)
        self._engine, self._archive = engine, archive
        self.batch_rows *= 2 * engine.width

    def stage(self, batch: Sequence[Proven], stored: Mapping[date, DayVersion]) -> Staged:
        self._archive.seal()  # the executors must see the pages that the driver fetched
        width = self._engine.width
        step = -(-len(batch) // width) or 1
        shares = [batch[at : at + step] for at in range(0, len(batch), step)]
        work = [(s, {d: stored[d] for p in s for d in p.days if d in stored}) for s in shares]
        task = partial(_stage, self.store, self.source, self.vocabulary, self.definition)
        whole = Staged()
        for part in self._engine.map(task, work):
            whole.drafts += part.drafts
            whole.files += part.files
            whole.refused |= part.refused
        return whole

    def trim(self, files: Sequence[DataFile], days: frozenset[date]) -> list[list[DataFile]]:
        return self._engine.map(partial(_trim, self.store, days), files)


def _stage(
    store: Store,
    name: str,
    vocabulary: Vocabulary,
    source: Source | None,
    share: tuple[Sequence[Proven], Mapping[date, DayVersion]],
) -> Staged:
    with translate_errors(store.url):
        cache = PageCache(store.archive(name), source)
        return Stager(store, name, vocabulary, cache, source).stage(*share)


def _trim(store: Store, days: frozenset[date], file: DataFile) -> list[DataFile]:
    with translate_errors(store.url):
        return store.without(file, days)


def distributed_index(engine: Engine, store: Store, source: str) -> ArchiveIndex:
    paths = [segment.path for segment in store.archive(source).segments()]
    step = -(-len(paths) // (4 * engine.width)) or 1
    shares = [paths[at : at + step] for at in range(0, len(paths), step)]
    return ArchiveIndex.joined(engine.map(partial(_history, store, source), shares))


def _history(store: Store, source: str, paths: Sequence[str]) -> ArchiveIndex:
    with translate_errors(store.url):
        return ArchiveIndex.of(store.archive(source).scan_segments(paths))
