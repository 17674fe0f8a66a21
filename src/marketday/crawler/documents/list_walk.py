"""Reads the pages of a list of documents, from the first on, and proves where it ends."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from marketday.crawler import delivery
from marketday.crawler.index_pages import fetch_index_pages
from marketday.crawler.listing import PagedList
from marketday.crawler.page_reader import PageReader
from marketday.crawler.page_summary import read_count
from marketday.errors import Cause, PageError
from marketday.extract import Document, patterns
from marketday.extract.cell_kinds import is_year
from marketday.extract.datastore import with_records_shown
from marketday.extract.encoding import AUTO
from marketday.extract.layout import Table
from marketday.extract.link_list import Link, entries_at, links_in_records, target
from marketday.extract.period_links import navigation_links
from marketday.extract.table_spec import Pick
from marketday.messages import Request
from marketday.prove import Confirmer, Doubt, PageFailure, PageRequest, PageResult, PageSummary
from marketday.sources import DocumentList
from marketday.urls import is_on_hosts, is_on_site, path_and_query, without_parameters

MAX_LIST_PAGES = 100_000
_MAX_ATTEMPTS = 3
_TITLE = Pick(css="title")
_HEADINGS = Pick(css="title, h1, h2, h3, h4, caption")
_CAPPED = (
    "the list may have more entries than [paging] can reach (complete [paging] or documents.lists "
    "and remove paging.cap, or only remove it if the list has no more)"
)


@dataclass(frozen=True, slots=True)
class ListPage:
    url: str
    entries: Sequence[Link]
    lists: Sequence[Link]
    """The further lists that it links to."""
    title: str | None
    elsewhere: Sequence[Link] = ()
    """The entries that only `documents.also` finds."""
    sign_of_more: str | None = None
    """With `paging.watch`. It continues "The page …"."""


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
    def is_wanted(url: str) -> bool:
        fits = not rules.pattern or matches(rules.pattern, path_and_query(url))
        return fits and not _is_list(url, rules)

    if records := rules.records:
        found = links_in_records(document, records.at, records.link, records.text, records.posted)
        found = [link for link in found if is_wanted(link.url)]
    else:
        found = entries_at(with_records_shown(document), rules.links, encoding, is_wanted)
    return _without_dropped(found, rules)


def entries_elsewhere(document: Document, rules: DocumentList, encoding: str) -> list[Link]:
    """The links that match `documents.also`, and are not in the list itself."""
    if not rules.also or rules.records:
        return []
    anywhere = rules.model_copy(update={"links": "a[href]", "pattern": rules.also})
    listed = {link.url for link in list_entries(document, rules, encoding)}
    return [
        link
        for link in list_entries(document, anywhere, encoding)
        if link.url not in listed and link.url != document.response.url
        if is_on_site(link.url, document.response.url) or is_on_hosts(link.url, rules.hosts)
    ]


def as_table(rules: DocumentList) -> Table:
    """Where the entries are, for the code that finds a table's pager."""
    return Table(format="json", at=rules.records.at) if rules.records else Table()


def hide_numbered_links(page: Document, links: Iterable[Link], encoding: str) -> None:
    """Empties the links to years, and these links to days or months. They look like a pager."""
    urls = {link.url for link in links}
    for node in page.html.css("a[href]"):
        text = node.text().strip()
        if is_year(text) or (text.isdecimal() and target(page, node, encoding) in urls):
            node.attrs["href"] = "#"
            node.inner_html = ""


def _is_list(url: str, rules: DocumentList) -> bool:
    return bool(rules.lists and matches(rules.lists, path_and_query(url)))


def _without_dropped(links: Iterable[Link], rules: DocumentList) -> list[Link]:
    return [replace(link, url=without_parameters(link.url, rules.drop)) for link in links]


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
    name: str = ""
    """For a further list, the text of the link to it."""
    had_entries: bool = False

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
        if count >= (self._paging.cap or count + 1):
            return replace(walk, problem=_CAPPED)
        if sign := walk.pages[-1].sign_of_more:
            advice = "inspect it again, or remove paging.watch if it has no more entries"
            return replace(walk, problem=f"the list had one page, but now {sign} ({advice})")
        if last.more and self._paging.by == "none":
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
        if not (entries or is_empty or self._may_be_empty(document, lists)):
            raise document.lacks("entries")
        if not self.rules.records:
            document.check_page_ends()
        title = None if self.rules.records else document.pick(_TITLE)
        is_first = number == 1 and not is_empty
        elsewhere = entries_elsewhere(document, self.rules, request.encoding) if is_first else []
        sign = self._sign_of_more(document, entries, lists)
        self._parsed[summary.record.id] = ListPage(url, entries, lists, title, elsewhere, sign)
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

    def _sign_of_more(
        self, document: Document, entries: Sequence[Link], lists: Sequence[Link]
    ) -> str | None:
        if not (entries and self._paging.watch):
            return None
        encoding, table = self.reader.source.request.encoding, as_table(self.rules)
        page = Document(document.response, AUTO, encoding)
        hide_numbered_links(page, [*entries, *lists], encoding)
        return self._paging.paginator.sign_of_more(page, table, len(entries), encoding)

    def _may_be_empty(self, document: Document, lists: Sequence[Link]) -> bool:
        """If not, the client retries it. A new year's list has the links or heading of a list."""
        if self._seen:
            last = self._seen[-1]
            return bool(lists) or not (last.more or last.pages or last.total)
        if not self.listing.url:
            return bool(lists)
        if (empty := self.reader.source.table.empty) and document.pick_all(empty):
            return True
        is_named = self.name and any(self.name in text for text in document.pick_all(_HEADINGS))
        return bool(lists or is_named) and not self.had_entries

    def _further_lists(self, document: Document) -> list[Link]:
        if not self.rules.lists or self.rules.records:
            return []
        links = navigation_links(document, self.reader.source.request.encoding)
        on_site = (link for link in links if is_on_site(link.url, document.response.url))
        return _without_dropped((k for k in on_site if _is_list(k.url, self.rules)), self.rules)

    def _describe(self, number: int) -> str:
        return f"{self.listing.describe(number)} of the list"
