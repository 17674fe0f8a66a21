"""Pages of one list, read by the guessed layout so that they can be compared."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property

from marketday.errors import PageError
from marketday.extract import Document
from marketday.extract.layout import Layout
from marketday.infer_source.paging import controls
from marketday.infer_source.paging.controls import Control
from marketday.infer_source.probe import ProbeClient
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.messages import Request, Response


@dataclass(frozen=True)
class Sample:
    document: Document
    page: ParsedPage
    format: str
    encoding: str
    """Of its links and forms."""

    def __len__(self) -> int:
        return self.page.cells.listed

    @property
    def url(self) -> str:
        return self.document.response.url

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        fields = (texts for name, texts in self.page.cells.fields.items() if name != "extra")
        return list(zip(*fields, strict=True))

    @cached_property
    def controls(self) -> list[Control]:
        return controls.on(self.document, self.format, self.encoding)

    def resembles(self, other: "Sample") -> bool:
        """Whether it is the same page, give or take the rows that arrived meanwhile."""
        shared = (Counter(self.rows) & Counter(other.rows)).total()
        return shared * 2 > max(len(self.rows), len(other.rows))

    def links(self, *roles: str) -> list[str]:
        """Where its controls of these roles lead, other than back to itself."""
        urls = (control.url for control in self.controls if control.role in roles)
        return list(dict.fromkeys(url for url in urls if url and url != self.url))


def as_crawled(response: Response, layout: Layout, today: date | None = None) -> Document:
    """A page without a date gets the day on which it is read."""
    context = {"today": str(today or datetime.now(UTC).date())}
    return Document(replace(response, context=context), layout.table.encoding)


class Sampler:
    def __init__(self, visitor: ProbeClient, layout: Layout, encoding: str) -> None:
        self.visitor, self.layout, self.encoding = visitor, layout, encoding
        self._taken: dict[Request, Sample | None] = {}
        self._fullest = 0

    def read(self, response: Response) -> Sample:
        document, format = as_crawled(response, self.layout), self.layout.table.format
        sample = Sample(document, parse_page(document, self.layout), format, self.encoding)
        self._fullest = max(self._fullest, len(sample))
        return sample

    def take(self, request: Request) -> Sample | None:
        """The page, or None. One that is short, or is like another, is read twice to be sure."""
        if request not in self._taken:
            sample = self._fetch(request)
            if sample and (len(sample) < self._fullest or self._is_repeat(sample)):
                again = self._fetch(request) or sample
                sample = again if self._is_repeat(sample) else max(again, sample, key=len)
            self._taken[request] = sample
        return self._taken[request]

    def earlier(self, sample: Sample) -> Sample | None:
        """A page that its pager puts before it: the first, if it links to that."""
        firsts = [c.url for c in sample.controls if c.number == 1 and c.url]
        for url in [*firsts, *sample.links("previous")]:
            if (page := self.take(Request(url))) and not page.resembles(sample):
                return page
        return None

    def _is_repeat(self, sample: Sample) -> bool:
        return any(other and other.rows == sample.rows for other in self._taken.values())

    def _fetch(self, request: Request) -> Sample | None:
        with suppress(PageError):
            return self.visitor.fetch(request, self.read)
        return None
