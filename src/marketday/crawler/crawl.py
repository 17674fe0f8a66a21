"""The crawl of one source. Start with `SourceCrawl.run`.

fetch → archive → extract → prove → clean → publish → event
  ↑_______ fetch again _______|
"""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from marketday.clean import Vocabulary
from marketday.config.durations import format_duration
from marketday.crawler.checkpoint import Checkpoint
from marketday.crawler.clients import source_client, source_secrets
from marketday.crawler.date_windows import DateWindows
from marketday.crawler.distributed import DistributedStager
from marketday.crawler.documents.spooled_pages import SpooledPages
from marketday.crawler.fetcher import Fetcher
from marketday.crawler.imported import refuse_imported
from marketday.crawler.options import CrawlOptions
from marketday.crawler.page_reader import PageReader
from marketday.crawler.parallel_fetchers import ClusterFetcher, PoolFetcher
from marketday.crawler.planner import CrawlPlanner, then_searched
from marketday.crawler.resume import ResumeCache
from marketday.days import format_range, summarize_days
from marketday.engine import Engine
from marketday.engine.local import LocalEngine
from marketday.http import Client, DeadlineExceeded, Network
from marketday.ingest import receipts
from marketday.ingest.gaps import Gaps
from marketday.ingest.history import HistoryGuard
from marketday.ingest.outcome import RunOutcome
from marketday.ingest.page_cache import PageCache
from marketday.ingest.publish import Publisher, require_kind
from marketday.ingest.report import Progress, Report, make_report
from marketday.ingest.stage_rates import STAGERS
from marketday.ingest.stats import RunStats
from marketday.prove import (
    Finding,
    Missing,
    OrderVerdict,
    Proven,
    Searched,
    TargetDays,
    Unchanged,
    periods,
)
from marketday.sources import Source
from marketday.store import Archive, Snapshot, Store
from marketday.store.document_index import IndexFile
from marketday.store.renaming import rename

log = logging.getLogger(__name__)

_FALSE_ORDER = "The list is not newest first, although paging.order says so. All of it was read."
_NO_ROWS = "The site listed no rows at all. If it has prices, check the request's parameters."
_EXPIRED = "A likely cause is a wrong or expired cookie, token or key in {}."


class SourceLocked(Exception):
    """Another process on this machine is writing the source."""


@dataclass
class SourceCrawl:
    source: Source
    options: CrawlOptions
    store: Store
    network: Network
    engine: Engine | None
    """A cluster's executors."""
    workers: LocalEngine
    vocabulary: Vocabulary
    _stats: RunStats = field(default_factory=RunStats)
    _is_waiting: bool = False

    def __post_init__(self) -> None:
        source = self.source = self.source.redacted()
        is_counted = bool(source.paging.total and not source.documents)
        self._outcome = RunOutcome(source.name, source.kind, is_counted)
        if source.kind == "rates" or source.documents:  # too few rows to distribute
            self.engine = None

    def run(self) -> Report:
        with self._locked() as (archive, before):
            checkpoint = Checkpoint(
                self.store, before, self.source, self.options, self._outcome, self.vocabulary
            )
            receipts.archive_definition(archive, self.source)
            pages = (SpooledPages if self.source.documents else PageCache)(archive, self.source)

            with (
                self._document_index(archive) as index,
                self._publisher(archive, pages, checkpoint) as publisher,
                closing(source_client(self.source, self.options, self.network, archive)) as client,
            ):
                fetcher = self._fetcher(client, pages, publisher)  # fetch → archive → extract
                findings = self._prove(fetcher, pages, archive, checkpoint, index)
                for finding in findings:  # prove, fetch again
                    self._record(finding, checkpoint)
                    if isinstance(finding, Proven):
                        publisher.put(finding)  # clean → publish → event

            self._stats.recovered += client.recovered
            return self._finish(archive, checkpoint)

    def progress(self) -> Progress:
        stats, written = self._stats, len(self._outcome.written)
        return Progress(
            self.source.name, stats.pages, stats.pages_expected, written, self._is_waiting
        )

    @contextmanager
    def _locked(self) -> Iterator[tuple[Archive, Snapshot]]:
        source = self.source
        if source.renamed_from:
            rename(self.store, source.renamed_from, source.name)
        with self.store.writing(source.name, self._on_lock_wait) as archive:
            self._is_waiting = False
            snapshot = self.store.snapshot()
            require_kind(snapshot, source.name, source.kind)
            refuse_imported(self.store, source)  # an import may have held the lock
            yield archive, snapshot

    def _on_lock_wait(self) -> None:
        if self.options.unattended:
            raise SourceLocked
        self._is_waiting = True
        self.network.raise_if_closed()

    @contextmanager
    def _document_index(self, archive: Archive) -> Iterator[IndexFile | None]:
        if not self.source.documents:
            yield None
            return
        file = IndexFile(
            self.store.files, archive, self.source.name, source_secrets(self.source).hide
        )
        try:
            yield file
            held = [(gap.first, gap.last) for gap in self._outcome.missing]
            file.index.unpublished -= {
                d for d in self._outcome.found if not periods.contain(held, d)
            }
        finally:
            file.save()

    def _publisher(self, archive: Archive, pages: PageCache, checkpoint: Checkpoint) -> Publisher:
        source, outcome = self.source, self._outcome
        stager = STAGERS[source.kind](self.store, source.name, self.vocabulary, pages, source)
        if self.engine:
            stager = DistributedStager(self.engine, stager, archive)
        guard = HistoryGuard(source, stager, checkpoint.ledger, outcome)
        return Publisher(stager, outcome, archive, guard)

    def _fetcher(self, client: Client, pages: PageCache, publisher: Publisher) -> Fetcher:
        """If publishing fails, fetching stops at the next page."""
        fetcher = Fetcher(self.source, client, self._stats, pages.put, publisher.raise_if_failed)
        if self.source.is_sequential:
            return fetcher
        if self.engine:
            return ClusterFetcher(fetcher, self.store, self.engine)
        return PoolFetcher(fetcher, self.store, self.workers)

    def _prove(
        self,
        fetcher: Fetcher,
        pages: PageCache,
        archive: Archive,
        checkpoint: Checkpoint,
        index: IndexFile | None,
    ) -> Iterator[Finding]:
        target = checkpoint.target_days()
        if index and (rules := self.source.documents):
            from marketday.crawler.documents.crawl import DocumentCrawl
            from marketday.crawler.documents.reader import DocumentReader

            lists = PageReader(fetcher, ResumeCache(archive, (), ()))  # the index resumes a crawl
            reader = DocumentReader(lists, rules, pages, self.vocabulary, self.workers)
            crawl = DocumentCrawl(lists, reader, checkpoint, index, self.options.settings.recheck)
            findings = then_searched(crawl.findings(target), target)
        else:
            findings = self._planner(fetcher, archive, checkpoint, target).findings(target)
        try:
            yield from findings
        except DeadlineExceeded:
            self._outcome.deadline_exceeded = True
            allowed = format_duration(self.options.deadline_of(self.source))
            reason = f"the crawl reached its deadline, {allowed}, before the end"
            yield Missing(target.first, target.last, reason)

    def _planner(
        self, fetcher: Fetcher, archive: Archive, checkpoint: Checkpoint, target: TargetDays
    ) -> CrawlPlanner:
        resumed = ResumeCache(archive, checkpoint.unfinished_records(archive), target.again())
        windows = DateWindows(self.source, self.source.today(), checkpoint.already_searched)
        reader, before = checkpoint.page_reader(fetcher, archive, resumed), checkpoint.before
        return CrawlPlanner(
            reader, windows, checkpoint.prior, before.order_doubted, checkpoint.lists
        )

    def _record(self, finding: Finding, checkpoint: Checkpoint) -> None:
        match finding:
            case Proven(days, proof=proof):
                rows = sum(days.values())
                log.info("proven (%s), %d rows: %s", proof, rows, summarize_days(days))
                checkpoint.record_proven(finding)
            case Unchanged(days):
                if days:
                    log.info("already stored, and the count matches: %s", summarize_days(days))
                self._outcome.unchanged |= days
            case Missing(first, last, reason):
                log.info("not proven: %s, because %s", format_range(first, last), reason)
                self._outcome.missing.append(finding)
            case Searched(first, last):
                log.debug("search finished for %s", format_range(first, last))
                checkpoint.record_search(finding)
            case OrderVerdict(holds):
                checkpoint.record_order(holds)
                if not holds:
                    self._stats.note(_FALSE_ORDER)

    def _lacks_today(self, checkpoint: Checkpoint) -> bool:
        """A site that keeps no history is empty on closed days, and before it publishes."""
        source, today = self.source, self.source.today()
        is_open = source.calendar and source.calendar.is_open(today)
        is_searched = periods.contain(checkpoint.searched, today)
        return bool(is_open and is_searched and source.is_closed(today, checkpoint.started))

    def _finish(self, archive: Archive, checkpoint: Checkpoint) -> Report:
        source, outcome = self.source, self._outcome
        for proven in outcome.shrunk.values():
            receipts.archive_held(archive, proven, source.kind)
        if outcome.missing and source.is_one_page:
            receipts.archive_unread(archive, checkpoint.started)
        if source.keeps_history or outcome.confirmed or outcome.held:
            outcome.record_vanished(checkpoint.ledger.days_read, checkpoint.searched)
        elif self._lacks_today(checkpoint):
            outcome.hold(source.today(), 0, "the site lists no rows after its closing time")
        after = self.store.snapshot()
        ledger, done = after.ledger(source.name, source.kind), outcome.confirmed
        if not (ledger.latest or outcome.missing or outcome.held):
            self._stats.note(_NO_ROWS)
            if source.variables:
                self._stats.note(_EXPIRED.format(" or ".join(sorted(source.variables))))
        gaps = Gaps.of(source, ledger, checkpoint.before, done)
        report = make_report(self._stats, outcome, after, gaps.is_accepted)
        checkpoint.close(report, ledger)
        return report
