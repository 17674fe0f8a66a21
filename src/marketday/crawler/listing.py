"""One list on a site, as the proof sees it: pages that are asked for by number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from xxhash import xxh3_64_hexdigest

from marketday import urls
from marketday.config.template import Value
from marketday.crawler.date_windows import ALL_DAYS
from marketday.crawler.fetcher import PageJob, PageReader
from marketday.errors import Cause
from marketday.http import requests
from marketday.messages import Request
from marketday.paginators import NextPage
from marketday.prove import PageFailure, PageRequest, PageSummary, Period
from marketday.schema import format_range

_OTHER_DAYS = "Asked for some days, the site gave the prices of others. They count as closed days."


@dataclass(eq=False)
class PagedList:
    reader: PageReader
    values: Mapping[str, Value]
    period: Period
    """The days that the request asks for."""
    label: str = ""
    """What tells it from the source's other lists of those days."""
    url: str | None = None
    """Its first page, if a link led to it."""
    strayed: bool = False
    """It has shown days that were not asked for."""
    _next_pages: dict[int, str | Request] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._source = self.reader.source
        self._paginator = self._source.paging.paginator
        own = self._request_for(self.values)
        self._id = xxh3_64_hexdigest(own.url.encode() + own.body)

    @property
    def first_page(self) -> PageJob:
        page_request = PageRequest(1, self._paginator.page_size, exact=False)
        return page_request, self._request(page_request)

    def read(self, page_requests: Sequence[PageRequest]) -> Mapping[int, PageSummary | PageFailure]:
        answers = self._read(page_requests)
        if self._has_other_days_only(answers.get(1)):  # it may be the response to another request
            answers |= self._read(
                [page_request for page_request in page_requests if page_request.number == 1]
            )
            by_date = "date" in self._source.request.placeholders
            if by_date and self._has_other_days_only(answers[1]):
                self.reader.tally.note(_OTHER_DAYS)
        return answers

    def describe(self, number: int) -> str:
        page = (
            f"page {self._paginator.site_number(number)}"
            if self._paginator.is_paged
            else "the page"
        )
        days = format_range(*self.period) if self.period != ALL_DAYS else ""
        return " of ".join(filter(None, [page, self.label, days]))

    def note(self, cause: Cause) -> None:
        self.reader.tally.mended[cause.value] += 1
        self.reader.resume_cache.distrust()

    def _read(self, page_requests: Sequence[PageRequest]) -> dict[int, PageSummary | PageFailure]:
        page_jobs = [(page_request, self._request(page_request)) for page_request in page_requests]
        found = self.reader.read(page_jobs)
        answers = {
            page_request.number: found[request]
            for page_request, request in page_jobs
            if request in found
        }
        for number, answer in answers.items():
            if isinstance(answer, PageSummary) and answer.days:
                first, last = self.period
                self.strayed |= min(answer.days) < first or max(answer.days) > last
            if isinstance(answer, PageSummary) and answer.next_page and self._paginator.is_chained:
                self._next_pages[number + 1] = answer.next_page
        return answers

    def _has_other_days_only(self, answer: PageSummary | PageFailure | None) -> bool:
        days = answer.days if isinstance(answer, PageSummary) else ()
        return bool(days) and not any(self.period[0] <= day <= self.period[1] for day in days)

    def _request(self, page_request: PageRequest) -> Request:
        number, next_page = page_request.number, self._next_pages.get(page_request.number)
        token = next_page if isinstance(next_page, str) else None
        # Lists that share their days are resumed together; see `ResumeCache`.
        group = format_range(*self.period) if self._source.has_many_lists else self._id
        # All of these are archived with the response, also those that the request does not use.
        values: dict[str, Value] = {
            **self.values,
            "page": self._paginator.site_number(number),
            **self._paginator.values(number, page_request.offset, token),
            "size": page_request.size or self._source.paging.size,
            "list": f"{group}/{page_request.size}",
            "place": f"{self._id}/{number}",
        }
        return self._request_for(values, next_page)

    def _request_for(self, values: Mapping[str, Value], next_page: NextPage = None) -> Request:
        request = requests.build(self._source.request, values)
        if isinstance(next_page, Request):
            return requests.leading_to(next_page, request)
        return requests.leading_to(Request(self.url), request) if self.url else request

    def at(self, url: str) -> "PagedList":
        """The list that starts at a link of this one's page."""
        return replace(self, url=url, label=urls.path_and_query(url), _next_pages={})
