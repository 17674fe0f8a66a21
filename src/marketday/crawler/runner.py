"""Crawls several sources at the same time, each in its own thread."""

import logging
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from threading import current_thread

from marketday.clean import Vocabulary
from marketday.crawler.checkpoint import record_failure
from marketday.crawler.clients import source_secrets
from marketday.crawler.crawl import SourceCrawl, SourceLocked
from marketday.crawler.imported import is_imported, refuse_imported
from marketday.crawler.options import CrawlOptions
from marketday.engine import Engine
from marketday.engine.local import LocalEngine
from marketday.errors import MarketdayError, UsageError
from marketday.http import Network
from marketday.ingest.report import Progress, Report, failure_report
from marketday.sources import Source
from marketday.sources.catalog import InvalidSource
from marketday.store import Store, translate_errors
from marketday.urls import origin

log = logging.getLogger(__name__)

_MAX_THREADS = 32


def crawl_sources(
    store: Store,
    entries: Sequence[Source | InvalidSource],
    options: CrawlOptions,
    engine: Engine | None,
    vocabulary: Vocabulary,
    progress: Callable[[Sequence[Progress]], None] | None,
) -> list[Report]:
    """A source that fails gets a report with its error. One that is locked gets no report."""
    clashing = clashing_names(entries)
    checked = {entry.name: _check(store, entry, clashing) for entry in entries}
    invalid = [entry for entry in checked.values() if isinstance(entry, UsageError)]
    if invalid and not options.unattended:  # a user can fix it before any request is sent
        raise invalid[0]
    store.create()
    sources = [source for source in checked.values() if isinstance(source, Source)]
    engine = engine and engine.shared_by(len({_host(source) for source in sources}))
    # On Ctrl-C the workers and the network close first. That ends the threads of the pool.
    with ThreadPoolExecutor(_MAX_THREADS) as pool, Network() as network, LocalEngine() as workers:
        crawls = {
            source.name: SourceCrawl(source, options, store, network, engine, workers, vocabulary)
            for source in sources
        }
        futures: dict[str, Future[Report]] = {}
        latest: dict[str, Future[Report]] = {}
        # Sites without history go first: what they show now is gone tomorrow.
        for crawl in sorted(crawls.values(), key=lambda crawl: crawl.source.keeps_history):
            # Executors cannot share a host's rate limit, so the sources of one host take turns.
            host = _host(crawl.source)
            future = pool.submit(
                copy_context().run, _run, crawl, latest.get(host) if engine else None
            )
            futures[crawl.source.name] = latest[host] = future
        while wait(futures.values(), timeout=0.1).not_done:
            if progress:
                progress([crawl.progress() for crawl in crawls.values()])

    results = {
        name: entry if isinstance(entry, UsageError) else _result(store, futures[name])
        for name, entry in checked.items()
    }
    errors = {name: error for name, error in results.items() if isinstance(error, Exception)}
    for name, error in errors.items():
        with suppress(MarketdayError, OSError):  # the store itself may be what failed
            if not is_imported(store, name):  # it would count as crawled, and take no more files
                record_failure(store, name, options, _message(error))
    if len(errors) == len(results) and not options.unattended:
        raise next(iter(errors.values()))
    for name, error in errors.items():
        so_far = crawls[name].progress() if name in crawls else Progress(name, 0, None, 0, False)
        results[name] = failure_report(so_far, store.snapshot().version, _message(error))
    return [result for result in results.values() if isinstance(result, Report)]


def clashing_names(entries: Sequence[Source | InvalidSource]) -> set[str]:
    """The names that have two different definitions."""
    last = {entry.name: entry for entry in entries}
    return {entry.name for entry in entries if entry != last[entry.name]}


def require_valid(entry: Source | InvalidSource, clashing: Collection[str]) -> Source:
    if isinstance(entry, InvalidSource):
        raise entry.error
    if entry.name in clashing:
        raise UsageError(
            f'Two definitions are named "{entry.name}". Give one of them another name.'
        )
    return entry


def _check(
    store: Store, entry: Source | InvalidSource, clashing: Collection[str]
) -> Source | UsageError:
    """The source, or why it cannot be crawled."""
    try:
        source_secrets(source := require_valid(entry, clashing))
        refuse_imported(store, source)
    except UsageError as error:
        return error
    return source


def _host(source: Source) -> str:
    return origin(source.request.url)


def _run(crawl: SourceCrawl, after: Future[Report] | None) -> Report:
    if after:
        wait([after])
    current_thread().name = crawl.source.name  # tells the sources apart in the log
    return crawl.run()


def _result(store: Store, future: Future[Report]) -> Report | Exception | None:
    try:
        with translate_errors(store.url):
            return future.result()
    except SourceLocked:
        return None
    except Exception as error:  # even a bug of ours must not stop the other sources
        if not isinstance(error, MarketdayError):
            log.debug("The crawl met a bug:", exc_info=True)
        return error


def _message(error: Exception) -> str:
    if isinstance(error, MarketdayError):
        return str(error)
    return f"marketday has a defect: {error!r}."
