"""Crawls several sources side by side, each in a thread of its own."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from marketday.clean import Vocabulary
from marketday.crawler.checkpoint import record_failure
from marketday.crawler.crawl import Crawl, SourceLocked
from marketday.crawler.options import CrawlOptions
from marketday.engine import Engine
from marketday.errors import MarketdayError, UsageError
from marketday.http import Network, Secrets
from marketday.ingest.outcome import Progress, Report, Tally
from marketday.sources import Source
from marketday.sources.catalog import InvalidSource
from marketday.store import Store, translate_errors

_MAX_AT_ONCE = 32


def crawl_sources(
    store: Store,
    entries: Sequence[Source | InvalidSource],
    terms: CrawlOptions,
    engine: Engine | None,
    vocabulary: Vocabulary,
    progress: Callable[[Sequence[Progress]], None] | None,
) -> list[Report]:
    """A source that fails gets a report that says so. One that was left alone gets none."""
    ready = _prepared(entries)
    # Someone who is watching would rather mend a mistake before any site is asked.
    if not terms.unattended and (
        mistakes := [r for r in ready.values() if isinstance(r, InvalidSource)]
    ):
        raise mistakes[0].error
    sources = [one for one in ready.values() if not isinstance(one, InvalidSource)]
    tallies = {s.name: Tally(s.name, bool(s.paging.total), s.kind) for s, _ in sources}
    store.create()
    # Executors cannot share a host's pace with another source, so there sources take turns.
    at_once = 1 if engine else _MAX_AT_ONCE
    # On Ctrl-C the network closes first, which ends the threads that the pool then waits for.
    with ThreadPoolExecutor(at_once) as pool, Network() as network:
        crawl = Crawl(store, network, engine, vocabulary, terms)
        futures = {
            source.name: pool.submit(crawl.collect, source, tallies[source.name])
            # What a site without history shows now is gone tomorrow.
            for source, secrets in sorted(sources, key=lambda one: one[0].keeps_history)
        }
        while wait(futures.values(), timeout=0.1).not_done:
            if progress:
                progress([tally.progress() for tally in tallies.values()])

    outcomes = {
        name: one.error if isinstance(one, InvalidSource) else _outcome(store, futures[name])
        for name, one in ready.items()
    }
    errors = {name: error for name, error in outcomes.items() if isinstance(error, Exception)}
    for name, error in errors.items():
        with suppress(MarketdayError, OSError):  # the store itself may be what failed
            record_failure(store, name, _message(error))
    if len(errors) == len(outcomes) and not terms.unattended:
        raise next(iter(errors.values()))
    return [
        outcome
        if isinstance(outcome, Report)
        else tallies.get(name, Tally(name, False)).report_failure(
            store.snapshot().version, _message(outcome)
        )
        for name, outcome in outcomes.items()
        if outcome
    ]


def _prepared(
    entries: Sequence[Source | InvalidSource],
) -> dict[str, tuple[Source, Secrets] | InvalidSource]:
    ready: dict[str, tuple[Source, Secrets] | InvalidSource] = {}
    for entry in entries:
        try:
            if isinstance(entry, InvalidSource):
                raise entry.error
            if any(other.name == entry.name and other != entry for other in entries):
                raise UsageError(
                    f'Two definitions are named "{entry.name}". Give one of them another name.'
                )
            ready[entry.name] = entry, Secrets(entry.request, entry.variables, entry.steps)
        except UsageError as error:
            ready[entry.name] = InvalidSource(entry.name, error)
    return ready


def _outcome(store: Store, future: Future[Report]) -> Report | Exception | None:
    try:
        with translate_errors(store.url):
            return future.result()
    except SourceLocked:
        return None
    except Exception as error:  # even a defect of ours must not cost the other sources their run
        return error


def _message(error: Exception) -> str:
    return (
        str(error) if isinstance(error, MarketdayError) else f"marketday has a defect: {error!r}."
    )
