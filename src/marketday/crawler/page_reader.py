"""Gets pages for the proof: from the site, or from what is already fetched."""

import time
from collections.abc import Sequence
from functools import partial

from marketday.crawler.fetcher import Fetcher, PageJob
from marketday.crawler.resume import ResumeCache
from marketday.errors import Cause
from marketday.messages import Request
from marketday.prove import PageResult

_MAX_FRUITLESS_WAIT_SECONDS = 30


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
