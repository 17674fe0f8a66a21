"""Fetches pages of one list and parses them with the inferred layout, to compare them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property

from marketday.config.template import Value
from marketday.errors import Cause, PageError
from marketday.extract import Cells, Document
from marketday.extract.layout import Layout
from marketday.extract.table_spec import TableSpec
from marketday.fields import FIELDS
from marketday.http import requests
from marketday.infer_source.probe import PROBE_RETRIES, ProbeClient
from marketday.infer_source.request_fields import fields_of
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.messages import Request, Response
from marketday.paginators.indicators.page import ListResponse, visible_text
from marketday.sources import RequestTemplate

__all__ = ["Sample", "Sampler", "as_crawled", "visible_text"]

_REFUSALS = (400, 404, 422)
"""The statuses with which a site rejects a parameter that it does not know."""


@dataclass(frozen=True)
class Sample(ListResponse):
    """A parsed page. Its length is its number of rows, so a page without rows is false."""

    document: Document
    page: ParsedPage
    format: str
    encoding: str
    """The encoding that the page's links and forms are sent in."""
    sent: tuple[tuple[str, str], ...] = ()
    """The names and values in the body of the list's request."""

    def __len__(self) -> int:
        return self.page.cells.listed

    @property
    def table(self) -> TableSpec:
        return self.page.layout.table

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        fields = (texts for name, texts in self.page.cells.fields.items() if name in FIELDS)
        return list(zip(*fields, strict=True))

    def resembles(self, other: "Sample") -> bool:
        """Whether most rows are equal. New rows may shift a page between two requests."""
        shared = (Counter(self.rows) & Counter(other.rows)).total()
        return shared * 2 > max(len(self.rows), len(other.rows))

    def links(self, *roles: str) -> list[str]:
        """The URLs of the pager's controls with these roles, except the page's own URL."""
        urls = (control.url for control in self.controls if control.role in roles)
        return list(dict.fromkeys(url for url in urls if url and url != self.url))


def as_crawled(response: Response, layout: Layout, today: date | None = None) -> Document:
    """The document as a crawl would see it, with a value for `{today}`."""
    context = {**response.context, "today": str(today or datetime.now(UTC).date())}
    return Document(replace(response, context=context), layout.table.encoding)


class Sampler:
    """Fetches and caches the pages of one list."""

    def __init__(
        self,
        client: ProbeClient,
        layout: Layout,
        encoding: str,
        start: RequestTemplate | None = None,
        values: Mapping[str, Value] | None = None,
    ) -> None:
        """`start` is the list's request, and `values` are for its placeholders."""
        self.client, self.layout, self.encoding = client, layout, encoding
        self.values = values or {}
        self._start = self.build(start) if start else None
        in_body = [f for f in fields_of(start) if f.path[0] in ("form", "json")] if start else []
        self._sent = tuple((field.name, field.text) for field in in_body)
        self._cache: dict[Request, Sample | None] = {}
        self._largest_size = 0
        self.errors: dict[Request, PageError] = {}
        """Why `fetch` gave None."""

    def build(self, template: RequestTemplate, **values: Value) -> Request:
        return requests.build(template, {**self.values, **values})

    def linked(self, target: str | Request) -> Request:
        """A request that a page leads to. As in a crawl, it gets the list's headers."""
        request = Request(target) if isinstance(target, str) else target
        return requests.leading_to(request, self._start) if self._start else request

    def parse(self, response: Response) -> Sample:
        sample = Sample(
            *self.rows_of(response), self.layout.table.format, self.encoding, self._sent
        )
        self._largest_size = max(self._largest_size, len(sample))
        return sample

    def rows_of(self, response: Response) -> tuple[Document, ParsedPage]:
        document = as_crawled(response, self.layout)
        return document, parse_page(document, self.layout)

    def get(self, request: Request) -> Sample | None:
        """The page, or None if it fails. A short or repeated page is fetched twice to be sure."""
        if request not in self._cache:
            sample = self.fetch(request)
            if sample is not None and (len(sample) < self._largest_size or self._is_repeat(sample)):
                again = self.fetch(request) or sample
                sample = again if self._is_repeat(sample) else max(again, sample, key=len)
            self._cache[request] = sample
        return self._cache[request]

    def fetch(self, request: Request) -> Sample | None:
        """Like `get`, but one read and no cache."""
        try:
            return self.client.fetch(request, self._parse_any_page, max_retries=PROBE_RETRIES)
        except PageError as error:
            self.errors[request] = error
            return None

    def guess(self, request: Request) -> Sample | None:
        """Like `fetch`, for a request that is likely to give no rows. Two readings settle that."""
        for _ in range(2):
            try:
                page = self.client.fetch(request, self._parse_any_page, max_retries=0)
            except PageError as error:
                if error.status not in _REFUSALS:
                    return self.fetch(request)
                page = None
            if page:
                break
        return page

    def earlier_page(self, sample: Sample) -> Sample | None:
        """Page 1 if the pager links to it, otherwise the previous page. None on page 1."""
        firsts = [c.url for c in sample.controls if c.number == 1 and c.url]
        for url in [*firsts, *sample.links("previous")]:
            if (page := self.get(self.linked(url))) and not page.resembles(sample):
                return page
        return None

    def _is_repeat(self, sample: Sample) -> bool:
        return any(other and other.rows == sample.rows for other in self._cache.values())

    def _parse_any_page(self, response: Response) -> Sample:
        """As in a crawl, a null list is an empty page."""
        try:
            return self.parse(response)
        except PageError as error:
            if error.cause != Cause.NULL_LIST:
                raise
        empty = ParsedPage(Cells(0, {}), (), self.layout)
        return Sample(as_crawled(response, self.layout), empty, "json", self.encoding)
