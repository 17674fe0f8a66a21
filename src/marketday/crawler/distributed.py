"""Fetching and staging on an `Engine`'s executors, with the same code as a local run.

Only page summaries, receipts and file names are sent to the driver. Executors write pages to the
archive, and rows from the archive to the table's files.
"""

import logging
from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial

from marketday.clean import Vocabulary
from marketday.crawler.fetcher import Fetcher, PageJob
from marketday.engine import Engine
from marketday.http import Network
from marketday.http.workers import WorkerConfig, split_across_workers
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.outcome import RunStats
from marketday.ingest.page_cache import PageCache
from marketday.ingest.receipts import ArchiveIndex
from marketday.ingest.stage import Staged, Stager
from marketday.messages import Request
from marketday.prove import PageResult, Proven
from marketday.sources import Source
from marketday.store import Archive, DataFile, DayVersion, Store, translate_errors

log = logging.getLogger(__name__)

_MAX_LOCAL_PAGES = 4
"""The driver fetches this many pages itself, in less time than it takes to start a job."""


class DistributedFetcher(Fetcher):
    def __init__(self, engine: Engine, store: Store, local: Fetcher) -> None:
        super().__init__(local.source, local.client, local.stats, before_page=local.before_page)
        self._engine, self._store = engine, store

    def fetch(self, jobs: Sequence[PageJob]) -> dict[Request, PageResult]:
        if len(jobs) <= _MAX_LOCAL_PAGES:
            return super().fetch(jobs)
        url = jobs[0].request.url
        workers = split_across_workers(self.client, min(self._engine.width, len(jobs)), url)
        log.info("fetching %d pages in %d tasks", len(jobs), len(workers))
        shares = [(worker, jobs[n :: len(workers)]) for n, worker in enumerate(workers)]
        throttle, task = self.client.host(url).throttle, partial(_fetch, self._store, self.source)
        results: dict[Request, PageResult] = {}
        for found, stats, pause in self._engine.map(task, shares):
            results |= found
            self.stats.add(stats)
            throttle.pause(max(pause, throttle.interval))
        return results


def _fetch(
    store: Store, source: Source, share: tuple[WorkerConfig, Sequence[PageJob]]
) -> tuple[dict[Request, PageResult], RunStats, float]:
    """Also returns the seconds that are left of any pause that the site asked for."""
    (worker, jobs), archive, stats = share, store.archive(source.name), RunStats()
    with translate_errors(store.url), Network() as network:
        client = worker.client(network, archive)
        results = Fetcher(source, client, stats).fetch(jobs)
        archive.seal()
        stats.recovered += client.recovered
        return results, stats, client.host(worker.url).throttle.paused_for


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
