"""One list on a site, as the proof sees it: pages that are requested by number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from xxhash import xxh3_64_hexdigest

from marketday import urls
from marketday.config import template
from marketday.config.template import Value
from marketday.crawler.fetcher import PageJob
from marketday.crawler.page_reader import PageReader
from marketday.days import format_range
from marketday.errors import Cause
from marketday.http import requests
from marketday.messages import Request
from marketday.paginators import NextPage
from marketday.prove import CheckedListing, PageRequest, PageResult, Period
from marketday.prove.periods import ALL_DAYS


@dataclass(eq=False)
class PagedList:
    """Implements `prove.Listing`: it turns a page number into a request, with the paginator."""

    reader: PageReader
    values: Mapping[str, Value]
    period: Period
    """The days that the request asks for."""
    label: str = ""
    """What distinguishes it from the source's other lists for those days."""
    url: str | None = None
    """Its first page, if a link led to it."""

    def __post_init__(self) -> None:
        self._source = self.reader.source
        self._paginator = self._source.paging.paginator
        own = self._request_for(self.values)
        self._id = xxh3_64_hexdigest(own.url.encode() + own.body)

    @property
    def first_page(self) -> PageJob:
        page = PageRequest(1, self._paginator.page_size, exact=False)
        return PageJob(page, self.request(page))

    def read(self, pages: Sequence[PageRequest]) -> Mapping[int, PageResult]:
        jobs = [PageJob(page, self.request(page)) for page in pages]
        found = self.reader.read(jobs)
        return {page.number: found[request] for page, request in jobs if request in found}

    def describe(self, number: int) -> str:
        page = f"page {self._paginator.site_number(number)}"
        page = page if self._paginator.is_paged else "the page"
        days = format_range(*self.period) if self.period != ALL_DAYS else ""
        return " of ".join(filter(None, [page, self.label, days]))

    def back_off(self, retry: int) -> None:
        self.reader.back_off(retry)

    def count_fault(self, cause: Cause) -> None:
        self.reader.count_fault(cause)

    def request(self, page: PageRequest) -> Request:
        number, next_page = page.number, page.next_page
        token = next_page if isinstance(next_page, str) else None
        # Lists that share their days are resumed together; see `ResumeCache`.
        group = format_range(*self.period) if self._source.has_many_lists else self._id
        # All of these are archived with the response, also those that the request does not use.
        values: dict[str, Value] = {
            **self.values,
            "page": self._paginator.site_number(number),
            **self._paginator.values(number, page.offset, token),
            "size": page.size or self._source.paging.size,
            "list": f"{group}/{page.size}",
            "place": f"{self._id}/{number}",
        }
        if number == 1 and (link := self._source.paging.first_url):
            here = self._request_for(values).url
            next_page = Request(urls.normalise(template.fill(link, values), here) or here)
        return self._request_for(values, next_page)

    def _request_for(self, values: Mapping[str, Value], next_page: NextPage = None) -> Request:
        request = requests.build(self._source.request, values)
        if isinstance(next_page, Request):
            request = requests.leading_to(next_page, request)
        elif self.url:
            request = requests.leading_to(Request(self.url), request)
        return self.reader.client.secrets.with_ordinary_values(request)

    def at(self, url: str) -> "PagedList":
        """The list that starts at a link on this list's page."""
        label = self.reader.client.secrets.mask(urls.path_and_query(url))
        return replace(self, url=url, label=label)


def read_first_pages(
    reader: PageReader, lists: Sequence[CheckedListing]
) -> dict[CheckedListing, PageResult]:
    """Read them at once. If the site stops answering, the later ones have no result."""
    jobs = {paged: cast(PagedList, paged.unchecked).first_page for paged in lists}
    found = reader.read([*jobs.values()])
    return {paged: found[job.request] for paged, job in jobs.items() if job.request in found}
