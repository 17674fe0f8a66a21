"""Fetches pages of prices, and reads them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from marketday.crawler.page_summary import read_page
from marketday.crawler.parse_worker import ParseWorker
from marketday.crawler.resume import ResumeCache
from marketday.errors import PageError
from marketday.http import Client, Job, fetch_all
from marketday.ingest.outcome import Tally
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageRequest, PageSummary
from marketday.sources import Source

PageJob = tuple[PageRequest, Request]

MIN_PAGES_FOR_WORKER = 1_500
"""Fewer pages are read before a second process has earned its start."""


class Fetcher:
    def __init__(
        self, source: Source, client: Client, cache: PageCache | None, tally: Tally
    ) -> None:
        self.source, self.client, self.tally, self._cache = source, client, tally, cache
        self._worker = ParseWorker(source)

    def fetch(self, page_jobs: Sequence[PageJob]) -> dict[Request, PageSummary | PageFailure]:
        """If the site stops answering, later pages are left out."""
        usual = self.client.settings.retries
        jobs: list[Job[PageSummary]] = [
            Job(
                request,
                partial(self._read_fresh, page_request),
                usual if page_request.retries is None else page_request.retries,
            )
            for page_request, request in page_jobs
        ]
        results = zip(jobs, fetch_all(self.client, jobs), strict=False)
        return {
            job.request: PageFailure.of(got) if isinstance(got, PageError) else got
            for job, got in results
        }

    def read(self, page_request: PageRequest, response: Response, ref: RecordRef) -> PageSummary:
        return self._taken(*read_page(self.source, page_request, response, ref, datetime.now(UTC)))

    async def _read_fresh(
        self, page_request: PageRequest, response: Response, ref: RecordRef
    ) -> PageSummary:
        if self.tally.failure:
            raise self.tally.failure
        worker, pages = self._worker, max(self.tally.pages, self.tally.pages_expected or 0)
        if self._cache and pages >= MIN_PAGES_FOR_WORKER and not self.client.settings.rate:
            worker.start()
        found = (
            await worker.read(page_request, response, ref, datetime.now(UTC))
            if worker.is_free
            else None
        )
        return self._taken(*found) if found else self.read(page_request, response, ref)

    def _taken(self, summary: PageSummary, page: ParsedPage) -> PageSummary:
        if self._cache:
            self._cache.put(summary.record, page)
        tally = self.tally
        tally.pages += 1
        if tally.from_scratch and summary.total and not tally.pages_expected:
            tally.pages_expected = -(-summary.total // max(len(summary), 1))
        for header in page.cells.new_columns:
            tally.note(f'The site has a new column, "{header}". It is kept in `extra`.')
        return summary


class PageReader:
    def __init__(self, fetcher: Fetcher, resume_cache: ResumeCache) -> None:
        self.source, self.client, self.tally = fetcher.source, fetcher.client, fetcher.tally
        self.resume_cache, self._fetcher = resume_cache, fetcher
        self._ahead: dict[Request, PageSummary | PageFailure] = {}

    def read(self, page_jobs: Sequence[PageJob]) -> dict[Request, PageSummary | PageFailure]:
        """If the site stops answering, later pages are left out."""
        answers: dict[Request, PageSummary | PageFailure] = {}
        for page_request, request in page_jobs:
            if (answer := self._at_hand(page_request, request)) is not None:
                answers[request] = answer
            elif page_request.number == 1 and self.resume_cache.needs_validation(request):
                answers |= self._fetcher.fetch([(page_request, request)])
                self.resume_cache.validate(
                    request, answers[request], partial(self._fetcher.read, page_request)
                )
        return answers | self._fetcher.fetch(
            [page_job for page_job in page_jobs if page_job[1] not in answers]
        )

    def read_ahead(self, page_jobs: Sequence[PageJob]) -> dict[Request, PageSummary | PageFailure]:
        """Read the first pages of many lists side by side. Each is handed out once more."""
        for _, request in page_jobs:
            self._ahead.pop(request, None)
        self._ahead.update(answers := self.read(page_jobs))
        return answers

    def ahead(self, request: Request) -> PageSummary | PageFailure | None:
        return self._ahead.get(request)

    def _at_hand(
        self, page_request: PageRequest, request: Request
    ) -> PageSummary | PageFailure | None:
        answer = self._ahead.pop(request, None)
        if answer is None:
            return self.resume_cache.take(request, partial(self._fetcher.read, page_request))
        try:
            if isinstance(answer, PageSummary):
                page_request.check(answer)
        except PageError:
            return None
        return answer
