"""Reads the pages of a list of documents, from the first on, and proves where it ends."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from marketday.crawler import delivery
from marketday.crawler.fetcher import PageReader
from marketday.crawler.index_pages import fetch_index_pages
from marketday.crawler.listing import PagedList
from marketday.crawler.page_summary import read_count
from marketday.errors import Cause, PageError
from marketday.extract import Document, patterns
from marketday.extract.link_list import Link, links_at, links_in_records
from marketday.extract.table_spec import Pick
from marketday.messages import Request
from marketday.prove import Confirmer, Doubt, PageFailure, PageRequest, PageResult, PageSummary
from marketday.sources import DocumentList
from marketday.urls import is_on_site, path_and_query, without_parameters

MAX_LIST_PAGES = 100_000
_MAX_ATTEMPTS = 3
_TITLE = Pick(css="title")


@dataclass(frozen=True, slots=True)
class ListPage:
    url: str
    entries: Sequence[Link]
    lists: Sequence[str]
    """The further lists that it links to."""
    title: str | None


@dataclass(slots=True)
class Walk:
    pages: list[ListPage] = field(default_factory=list)
    is_whole: bool = False
    problem: str = ""
    """Why the pages after these are unknown."""
    total: int | None = None


Enough = Callable[[Walk], bool]
"""Whether the later pages can be left unread."""


def list_entries(document: Document, rules: DocumentList, encoding: str) -> list[Link]:
    if records := rules.records:
        found = links_in_records(document, records.at, records.link, records.text, records.posted)
    else:
        found = links_at(document, rules.links, encoding)
    if rules.pattern:
        found = [link for link in found if matches(rules.pattern, path_and_query(link.url))]
    if rules.lists:
        found = [link for link in found if not matches(rules.lists, path_and_query(link.url))]
    return [replace(link, url=without_parameters(link.url, rules.drop)) for link in found]


def is_skipped(link: Link, rules: DocumentList) -> bool:
    return bool(rules.skip and matches(rules.skip, link.text, path_and_query(link.url)))


def matches(pattern: str, *texts: str) -> bool:
    return any(patterns.first_in_each(pattern, {*texts, *map(unquote, texts)}))


class _ListChanged(Exception):
    """Its total has changed, so an entry may have moved to a page that was already read."""


@dataclass
class ListWalk:
    reader: PageReader
    listing: PagedList
    rules: DocumentList
    confirm_all: bool = False

    def __post_init__(self) -> None:
        self._paging = self.reader.source.paging
        self._parsed: dict[str, ListPage] = {}
        self._seen: list[PageSummary] = []

    def run(self, enough: Enough, is_too_old: Enough) -> Walk:
        """A list that is too old from some page on counts as whole without those pages."""
        for _ in range(_MAX_ATTEMPTS):
            self._seen = []
            try:
                return self._walk(enough, is_too_old)
            except _ListChanged:
                self.reader.count_fault(Cause.LIST_CHANGED)
        return Walk(problem="the list keeps changing while it is read")

    def _walk(self, enough: Enough, is_too_old: Enough) -> Walk:
        walk, paginator = Walk(), self._paging.paginator
        for number in range(1, MAX_LIST_PAGES + 1):
            reply = self._confirmed(number)
            if self._is_past_end(reply):
                return self._ended(walk)
            if isinstance(reply, PageFailure) or (problem := self._fault(reply)):
                reason = reply.reason if isinstance(reply, PageFailure) else problem
                return replace(walk, problem=f"{self._describe(number)} {reason}")
            if self._seen and reply.total != walk.total:
                raise _ListChanged
            self._seen.append(reply)
            walk.pages.append(self._parsed[reply.record.id])
            walk.total = reply.total
            if not (reply and paginator.is_paged) or self._is_last(reply, number):
                return self._ended(walk)
            if (is_whole := is_too_old(walk)) or enough(walk):
                return replace(walk, is_whole=is_whole)
        return replace(walk, problem=f"the list has more than {MAX_LIST_PAGES:,} pages")

    def _ended(self, walk: Walk) -> Walk:
        count, last = sum(map(len, self._seen)), self._seen[-1]
        if count < (walk.total or 0) or len(self._seen) < (last.pages or 0):
            declared = f"{walk.total:,} entries" if walk.total else f"{last.pages:,} pages"
            return replace(walk, problem=f"the list ends after {count:,} entries, of {declared}")
        if count >= (self._paging.cap or count + 1) or (last.more and self._paging.by == "none"):
            return replace(walk, problem="the list has more entries than [paging] can reach")
        return replace(walk, is_whole=True)

    def _is_last(self, reply: PageSummary, number: int) -> bool:
        """By what the page says. Otherwise a numbered list ends where its pages end."""
        if self._paging.paginator.is_chained:
            return not reply.more
        if reply.pages is not None:
            return number >= reply.pages
        return reply.total is not None and sum(map(len, self._seen)) >= reply.total

    def _is_past_end(self, reply: PageResult) -> bool:
        """After a full page, a page with no entries may be an error page."""
        if not self._seen:
            return False
        first, last = self._seen[0], self._seen[-1]
        if last.pages or last.total or (last.more and self._paging.paginator.is_numbered):
            return False
        is_full = len(last) >= (self._paging.size or 0)
        if isinstance(reply, PageFailure):
            return reply.not_found and self._paging.paginator.is_numbered
        if not reply:
            titles = {self._parsed[page.record.id].title for page in (first, reply)}
            return not is_full or len(titles) == 1
        if reply.content == last.content:  # a last page may link to itself
            return not is_full or reply.next_page == last.next_page
        return reply.content == first.content and not (is_full and reply.next_page)

    def _fault(self, reply: PageSummary) -> str:
        if self._seen and not reply:
            return "has no entries"
        if self._is_copy(reply):
            return Doubt.COPY.value
        return Doubt.REDIRECTED.describe(reply) if self._is_lost(reply) else ""

    def _confirmed(self, number: int) -> PageResult:
        before = self._seen[-1].next_page if self._seen else None
        page = PageRequest(number, self._paging.paginator.page_size, next_page=before)
        request = self.listing.request(page)

        def read(_: Sequence[int]) -> Mapping[int, PageResult]:
            return {number: self._read(request, number)}

        retries = self.reader.client.settings.retries
        confirmer = Confirmer(read, self._describe, self.reader, retries)
        return confirmer.confirm(read([]), self._doubt)[number]

    def _doubt(self, number: int, reply: PageSummary) -> Doubt | None:
        if not reply or self._is_copy(reply) or self._is_lost(reply):
            return Doubt.LAST  # needs the most readings
        if self._paging.paginator.is_chained and not reply.more:
            return Doubt.LAST
        is_counted = reply.total is not None and reply.total <= sum(map(len, [*self._seen, reply]))
        if self._paging.size and len(reply) < self._paging.size and not is_counted:
            return Doubt.SHORT
        if self.confirm_all or self.reader.source.confirm or not reply.end_marked:
            return Doubt.REQUESTED
        return None if self._paging.size or is_counted else Doubt.ALONE

    def _is_copy(self, reply: PageSummary) -> bool:
        return any(reply.content == other.content for other in self._seen)

    def _is_lost(self, reply: PageSummary) -> bool:
        return bool(reply.redirect and self._seen and not self._seen[0].redirect)

    def _read(self, request: Request, number: int) -> PageResult:
        def describe(document: Document, summary: PageSummary) -> PageSummary:
            return self._summary(document, summary, number)

        client, template = self.reader.client, self.reader.source.request
        reply = fetch_index_pages(client, template, [request], describe)[request]
        if isinstance(reply, PageFailure):
            return reply
        if reply.record.id not in self._parsed:
            return PageFailure("redirects to another site", Cause.OFF_SITE)
        self.reader.count_page()
        return replace(reply, fingerprint=None)

    def _summary(self, document: Document, summary: PageSummary, number: int) -> PageSummary:
        request, paging, url = self.reader.source.request, self._paging, document.response.url
        is_empty = document.response.status in request.empty
        entries = [] if is_empty else list_entries(document, self.rules, request.encoding)
        delivery.check_success(document, request, has_rows=bool(entries))
        lists = self._further_lists(document)
        if not (entries or lists or is_empty) and self._expects_entries():
            raise document.lacks("entries")
        if not self.rules.records:
            document.check_page_ends()
        title = None if self.rules.records else document.pick(_TITLE)
        self._parsed[summary.record.id] = ListPage(url, entries, lists, title)
        if not entries:
            return replace(summary, more=False, total=0 if is_empty else None)
        shown = read_count(document, paging.number, "page number")
        if shown not in (None, paging.paginator.site_number(number)):
            raise PageError(f"says that it is page {shown}", cause=Cause.WRONG_PAGE)
        next_page = paging.paginator.next_page(document, number, request.encoding)
        return replace(
            summary,
            row_hashes=[hash((link.url, link.text)) for link in entries],
            total=read_count(document, paging.total, "total"),
            pages=read_count(document, paging.pages, "number of pages"),
            more=bool(next_page),
            next_page=next_page if paging.paginator.is_chained else None,
        )

    def _expects_entries(self) -> bool:
        """If so, the client retries a page that has none. A further list may be a new year's."""
        if not self._seen:
            return not self.listing.url
        last = self._seen[-1]
        return bool(last.more or last.pages or last.total)

    def _further_lists(self, document: Document) -> list[str]:
        if not self.rules.lists or self.rules.records:
            return []
        here, encoding = document.response.url, self.reader.source.request.encoding
        found = (link.url for link in links_at(document, "a[href], option[value]", encoding))
        wanted = (url for url in found if matches(self.rules.lists, path_and_query(url)))
        return [without_parameters(url, self.rules.drop) for url in wanted if is_on_site(url, here)]

    def _describe(self, number: int) -> str:
        return f"{self.listing.describe(number)} of the list"
