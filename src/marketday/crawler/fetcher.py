"""Fetches, archives and parses pages in this process."""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from marketday.crawler.page_summary import read_page
from marketday.errors import PageError
from marketday.http import Client, Job, fetch_all
from marketday.ingest.pages import ParsedPage
from marketday.ingest.stats import RunStats
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageRequest, PageResult, PageSummary
from marketday.sources import Source

log = logging.getLogger(__name__)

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

    The rows go to `keep`, and a summary goes to the caller. `before_page` may raise to stop the
    crawl.
    """

    def __init__(
        self,
        source: Source,
        client: Client,
        stats: RunStats,
        keep: Callable[[RecordRef, ParsedPage], None] = lambda ref, page: None,
        before_page: Callable[[], None] = lambda: None,
    ) -> None:
        self.source, self.client, self.stats = source, client, stats
        self.keep, self.before_page = keep, before_page

    def fetch(self, jobs: Sequence[PageJob]) -> dict[Request, PageResult]:
        """If the site stops answering, the later pages have no result."""
        return dict(zip((job.request for job in jobs), self.in_order(jobs), strict=False))

    def in_order(self, jobs: Sequence[PageJob], concurrency: int | None = None) -> list[PageResult]:
        retries = self.client.settings.retries
        requests: list[Job[PageSummary]] = [
            Job(
                job.request,
                partial(self._read_response, job),
                retries if job.page.retries is None else job.page.retries,
            )
            for job in jobs
        ]
        return [
            PageFailure.of(result) if isinstance(result, PageError) else result
            for result in fetch_all(self.client, requests, concurrency)
        ]

    def read(self, job: PageJob, response: Response, ref: RecordRef, at: datetime) -> PageSummary:
        """Parse a response, fetched `at` that time."""
        summary, page = read_page(self.source, job.page, response, ref, at, job.request)
        self.keep(ref, page.joined())
        self._count(summary, page)
        return summary

    def _read_response(self, job: PageJob, response: Response, ref: RecordRef) -> PageSummary:
        self.before_page()
        return self.read(job, response, ref, datetime.now(UTC))

    def _count(self, summary: PageSummary, page: ParsedPage) -> None:
        stats, rows = self.stats, len(summary)
        log.debug("record %s: %d rows, declared total %s", summary.record.id, rows, summary.total)
        stats.pages += 1
        if stats.reads_whole_list and summary.total and not stats.pages_expected:
            stats.pages_expected = -(-summary.total // max(rows, 1))
        if summary.redirect and summary.redirect.lost_form:
            stats.note(_LOST_FORM)
        for header in page.cells.new_columns:
            stats.note(f'The site has a new column, "{header}". It is kept in `extra`.')
