"""Gets pages for the proof: from the site, or from what is already fetched."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from marketday.crawler.page_summary import read_page
from marketday.crawler.parse_worker import ParseWorker
from marketday.crawler.resume import ResumeCache
from marketday.errors import Cause, PageError
from marketday.http import Client, Job, fetch_all
from marketday.ingest.outcome import RunStats
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageRequest, PageResult, PageSummary
from marketday.sources import Source

log = logging.getLogger(__name__)

MIN_PAGES_FOR_WORKER = 1_500
"""With fewer pages, starting a second process takes more time than it saves."""
_MAX_FRUITLESS_WAIT_SECONDS = 30
_LOST_FORM = (
    "A redirect dropped the request's form, so the site may have ignored its filters. If the page "
    "has moved, put its new address in the definition. If it is the form's result, set "
    "request.trust_redirects."
)


class PageJob(NamedTuple):
    page: PageRequest
    """What the proof expects of the page."""
    request: Request


class Fetcher:
    """Fetches pages through the client, which archives them, and extracts their rows.

    The rows go to `cache`, and a summary goes to the caller. `before_page` may raise to stop the
    crawl.
    """

    def __init__(
        self,
        source: Source,
        client: Client,
        stats: RunStats,
        cache: PageCache | None = None,
        before_page: Callable[[], None] = lambda: None,
    ) -> None:
        self.source, self.client, self.stats = source, client, stats
        self.before_page, self._cache = before_page, cache
        self._worker = ParseWorker(source)

    def fetch(self, jobs: Sequence[PageJob]) -> dict[Request, PageResult]:
        """If the site stops answering, the later pages have no result."""
        retries = self.client.settings.retries
        requests: list[Job[PageSummary]] = [
            Job(
                job.request,
                partial(self._read_response, job),
                retries if job.page.retries is None else job.page.retries,
            )
            for job in jobs
        ]
        return {
            job.request: PageFailure.of(result) if isinstance(result, PageError) else result
            for job, result in zip(jobs, fetch_all(self.client, requests), strict=False)
        }

    def read(self, job: PageJob, response: Response, ref: RecordRef, at: datetime) -> PageSummary:
        """Parse a response, fetched `at` that time, in this process."""
        return self._record(*read_page(self.source, job.page, response, ref, at, job.request))

    async def _read_response(self, job: PageJob, response: Response, ref: RecordRef) -> PageSummary:
        self.before_page()
        worker, pages = self._worker, max(self.stats.pages, self.stats.pages_expected or 0)
        if self._cache and pages >= MIN_PAGES_FOR_WORKER and not self.client.settings.rate:
            worker.start()
        now, is_redirected = datetime.now(UTC), response.is_redirect_of(job.request)
        in_worker = worker.is_free and not is_redirected
        if in_worker and (parsed := await worker.read(job.page, response, ref, now)):
            return self._record(*parsed)
        return self.read(job, response, ref, now)

    def _record(self, summary: PageSummary, page: ParsedPage) -> PageSummary:
        if self._cache:
            self._cache.put(summary.record, page)
        stats, rows = self.stats, len(summary)
        log.debug("record %s: %d rows, declared total %s", summary.record.id, rows, summary.total)
        stats.pages += 1
        if stats.reads_whole_list and summary.total and not stats.pages_expected:
            stats.pages_expected = -(-summary.total // max(rows, 1))
        if summary.redirect and summary.redirect.lost_form:
            stats.note(_LOST_FORM)
        for header in page.cells.new_columns:
            stats.note(f'The site has a new column, "{header}". It is kept in `extra`.')
        return summary


class PageReader:
    """Takes each page from an unfinished crawl if possible, and otherwise from the site."""

    def __init__(self, fetcher: Fetcher, resume_cache: ResumeCache) -> None:
        self.source, self.client, self.stats = fetcher.source, fetcher.client, fetcher.stats
        self._resume_cache, self._fetcher = resume_cache, fetcher
        self._waited = 0.0

    def read(self, jobs: Sequence[PageJob]) -> dict[Request, PageResult]:
        """If the site stops answering, the later pages have no result."""
        results: dict[Request, PageResult] = {}
        for job in jobs:
            request, parse = job.request, partial(self._fetcher.read, job)
            if (result := self._resume_cache.take(request, parse)) is not None:
                results[request] = result
            elif job.page.number == 1 and self._resume_cache.needs_validation(request):
                results |= self._fetcher.fetch([job])
                self._resume_cache.validate(request, results[request], parse)
        return results | self._fetcher.fetch([job for job in jobs if job.request not in results])

    def count_page(self) -> None:
        """For a page that is read in another way. It may raise to stop the crawl."""
        self._fetcher.before_page()
        self.stats.pages += 1

    def back_off(self, retry: int) -> None:
        """Once waiting has not helped for some time, the site's fault is a lasting one."""
        if self._waited < _MAX_FRUITLESS_WAIT_SECONDS:
            started = time.monotonic()
            self.client.back_off(retry)
            self._waited += time.monotonic() - started

    def count_fault(self, cause: Cause) -> None:
        """The proof has found a wrong page, so pages of an earlier crawl are no longer trusted."""
        self.stats.recovered[cause.value] += 1
        self._resume_cache.clear()
        self._waited = 0
