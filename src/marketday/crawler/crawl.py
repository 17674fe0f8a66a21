"""A crawl: fetch, archive, extract, prove, clean, publish."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from marketday.clean import Vocabulary
from marketday.config import durations
from marketday.crawler.checkpoint import Checkpoint
from marketday.crawler.clients import source_client
from marketday.crawler.distributed import DistributedFetcher, DistributedStager
from marketday.crawler.fetcher import Fetcher, PageReader
from marketday.crawler.options import CrawlOptions
from marketday.crawler.planner import CrawlPlanner
from marketday.crawler.resume import ResumeCache
from marketday.engine import Engine
from marketday.http import DeadlineExceeded, Network
from marketday.ingest import guards, receipts
from marketday.ingest.gaps import Gaps
from marketday.ingest.outcome import Report, Tally
from marketday.ingest.page_cache import PageCache
from marketday.ingest.publish import Publisher
from marketday.ingest.stage import Stager
from marketday.ingest.stage_rates import STAGERS
from marketday.prove import Finding, Missing, OrderVerdict, Proven, Searched, TargetDays, Unchanged
from marketday.sources import Source
from marketday.store import Archive, Store
from marketday.store.renaming import rename

_FALSE_ORDER = "The list is not newest first, though paging.order says so. All of it was read."


class SourceLocked(Exception):
    """Another process on this machine is writing the source."""


@dataclass(frozen=True, slots=True)
class Crawl:
    """What the sources of one command share."""

    store: Store
    network: Network
    engine: Engine | None
    vocabulary: Vocabulary
    terms: CrawlOptions

    def collect(self, source: Source, tally: Tally) -> Report:
        if source.renamed_from:
            rename(self.store, source.renamed_from, source.name)
        with self.store.writing(source.name, partial(self._wait, tally)) as archive:
            tally.waiting = False
            before, terms = self.store.snapshot(), self.terms
            guards.require_kind(before, source.name, source.kind)
            ledger = before.ledger(source.name, source.kind)
            checkpoint = Checkpoint(self.store, source, terms.first, terms.last, tally)
            receipts.archive_definition(archive, source)

            wanted = checkpoint.wanted(ledger, terms.settings.recheck)
            fetcher, stager = self._workers(source, archive, tally)
            resume_cache = ResumeCache(archive, checkpoint.left_over(archive), wanted.again())
            site = CrawlPlanner(
                PageReader(fetcher, resume_cache),
                checkpoint.trusted,
                checkpoint.before.order_doubted,
            )
            guard = partial(guards.should_keep_stored, ledger, before.version, tally)

            with Publisher(stager, tally, archive, guard) as publisher:
                for finding in _in_time(site, wanted, terms.deadline_of(source), tally):
                    match finding:
                        case Proven():
                            checkpoint.expect(finding)
                            publisher.put(finding)
                        case Unchanged(days):
                            tally.unchanged |= days
                        case Missing():
                            tally.missing.append(finding)
                        case Searched():
                            checkpoint.record_search(finding)
                        case OrderVerdict(holds):
                            checkpoint.record_order(holds)
                            if not holds:
                                tally.note(_FALSE_ORDER)

            for proven in tally.shrunk.values():
                receipts.archive_held(archive, proven, source.kind)
            if tally.missing and source.is_one_page:
                receipts.archive_unread(archive, checkpoint.started)
            tally.mended += fetcher.client.recovered
            tally.account_for(ledger.days_read, checkpoint.searched)
            after = self.store.snapshot()
            gaps = Gaps.of(source, after.ledger(source.name, source.kind), checkpoint.before)
            report = tally.report(after, gaps.is_accepted)
            checkpoint.close(report)
            return report

    def _workers(self, source: Source, archive: Archive, tally: Tally) -> tuple[Fetcher, Stager]:
        client = source_client(source, self.terms, self.network, archive)
        cache = PageCache(archive, source)
        stager = STAGERS[source.kind](self.store, source.name, self.vocabulary, cache, source)
        if self.engine is None or source.kind == "rates":  # rates are too few to spread
            return Fetcher(source, client, cache, tally), stager
        fetcher = DistributedFetcher(self.engine, self.store, source, client, tally)
        return fetcher, DistributedStager(self.engine, stager, archive)

    def _wait(self, tally: Tally) -> None:
        if self.terms.unattended:
            raise SourceLocked
        tally.waiting = True
        self.network.raise_if_closed()


def _in_time(
    site: CrawlPlanner, wanted: TargetDays, allowed: timedelta, tally: Tally
) -> Iterator[Finding]:
    try:
        yield from site.findings(wanted)
    except DeadlineExceeded:
        tally.out_of_time = True
        reason = (
            f"the crawl reached its deadline, {durations.format_duration(allowed)}, before the end"
        )
        yield Missing(wanted.first, wanted.last, reason)
