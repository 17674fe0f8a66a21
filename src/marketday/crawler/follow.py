"""`[follow]`: walks through a site's links to find its tables.

A second reading of a page may have other links than the first. So the walk is repeated over the
pages already read, and fetches only new ones, until the proof has no doubt left about any of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from marketday.crawler.dated_tables import DatedTables
from marketday.crawler.index_pages import ANOTHER_SITE, fetch_index_pages
from marketday.crawler.listing import PagedList, read_first_pages
from marketday.crawler.page_reader import PageReader
from marketday.extract import Document
from marketday.http import links
from marketday.prove import (
    CheckedListing,
    Confirmer,
    Doubt,
    Evidence,
    LinkGraph,
    LinkPage,
    PageFailure,
    PageResult,
    PageSummary,
    PageUnavailable,
)
from marketday.sources import Follow
from marketday.urls import canonical_url, path_and_query


class LinkWalk:
    """Pages are known by their canonical URLs."""

    def __init__(
        self,
        reader: PageReader,
        evidence: Evidence,
        start: PagedList,
        follow: Follow,
        dated: DatedTables,
    ) -> None:
        self._reader, self._evidence, self._start, self._follow = reader, evidence, start, follow
        self._dated = dated
        self._lists: dict[str, PagedList] = {}
        self._replies: dict[str, PageResult] = {}
        self._tables: dict[str, CheckedListing] = {}
        self._judged: set[str] = set()
        self._skipped: dict[str, str] = {}
        """The URLs of the dated tables that were not read."""

    def tables(self) -> list[CheckedListing]:
        """The lists up to `follow.depth` links away, each with its first page read and judged."""
        while True:
            pages = self._walk()
            graph = LinkGraph(pages, self._evidence.prior.sizes, self._evidence.rules.confirm_all)
            if not self._judge_index_pages(pages, graph) and not self._judge_tables(pages, graph):
                break
        for key in pages:
            if not pages[key].is_table and isinstance(failure := self._replies[key], PageFailure):
                raise PageUnavailable(f"{self._describe(key)} {failure.reason}")
        if dead_ends := graph.dead_ends():
            raise PageUnavailable(self._dead_end_message(dead_ends[0], pages[dead_ends[0]].reply))
        graph.record_sizes()
        for key in pages.keys() & self._tables.keys():
            url, reply = self._lists[key].url or key, pages[key].reply
            leads_on = graph.has_onward_links(key) or bool(reply.redirect)
            self._dated.record_days(url, reply.days, leads_on=leads_on)
        for key in pages.keys() & self._skipped.keys():
            self._dated.record_skipped(self._skipped[key])
        if any(page.reply.redirect == ANOTHER_SITE for page in pages.values()):
            self._reader.stats.note("Some links redirect to another site, and were not followed.")
        return [self._tables[key] for key in pages if key in self._tables]

    def _walk(self) -> dict[str, LinkPage]:
        follow, batch = self._follow, 4 * self._reader.client.settings.concurrency
        frontier = links.Frontier(self._start.first_page.request.url, follow)
        replies: dict[str, PageSummary] = {}
        while urls := frontier.take(batch):
            if len(frontier) > follow.most_pages:
                raise PageUnavailable(
                    f"the links lead to over {follow.most_pages:,} pages (follow.most_pages)"
                )
            keys = {canonical_url(url): url for url in urls}
            unread = {key: url for key, url in keys.items() if key not in self._replies}
            self._skipped |= {key: url for key, url in unread.items() if self._skips(url)}
            self._fetch({key: url for key, url in unread.items() if key not in self._skipped})
            for key in keys:
                reply = self._replies.get(key)
                replies[key] = reply if isinstance(reply, PageSummary) else PageSummary.nothing()
                frontier.visited(key, replies[key].links)
        tables = self._tables.keys() | self._skipped.keys()
        return {
            key: LinkPage(reply, frontier.links[key], frontier.depths[key], key in tables)
            for key, reply in replies.items()
        }

    def _skips(self, url: str) -> bool:
        """A skipped table keeps its size, to be compared with when it is next read."""
        if not self._lists or not self._dated.can_skip(url):
            return False
        sizes, name = self._evidence.prior.sizes, self._start.at(url).describe(1)
        sizes.record(name, sizes.last_time(name))
        return True

    def _fetch(self, urls: Mapping[str, str]) -> None:
        for key, url in urls.items():
            self._lists[key] = paged = self._start.at(url) if self._lists else self._start
            if links.holds_table(url, self._follow):
                self._tables[key] = self._evidence.checked(paged)
        self._replies |= self._read_index_pages([key for key in urls if key not in self._tables])
        tables = {self._tables[key]: key for key in urls if key in self._tables}
        for table, reply in read_first_pages(self._reader, [*tables]).items():
            self._replies[tables[table]] = reply
        if unread := [key for key in urls if key not in self._replies]:
            failed = next(k for k in urls if isinstance(self._replies.get(k), PageFailure))
            failure = self._replies[failed]
            assert isinstance(failure, PageFailure)
            raise PageUnavailable(
                f"{self._describe(failed)} {failure.reason}, and {len(unread):,} more pages were "
                "not requested after many such failures"
            )

    def _judge_index_pages(self, pages: Mapping[str, LinkPage], graph: LinkGraph) -> bool:
        """Confirm the doubted ones. Return whether there were any."""
        due = (key for key, page in pages.items() if not page.is_table and key not in self._judged)
        doubts: dict[str, Doubt] = {key: doubt for key in due if (doubt := graph.doubt(key))}
        retries = self._reader.client.settings.retries
        confirmer = Confirmer(self._read_index_pages, self._describe, self._reader, retries)
        first = {key: self._replies[key] for key in doubts}
        self._replies |= confirmer.confirm(first, lambda key, _: doubts[key])
        self._judged.update(doubts)
        return bool(doubts)

    def _judge_tables(self, pages: Mapping[str, LinkPage], graph: LinkGraph) -> bool:
        """Return whether the links of any have changed."""
        due = {self._tables[k]: k for k in pages if k in self._tables and k not in self._judged}
        self._evidence.check_together(
            {table: self._replies[key] for table, key in due.items()},
            lambda tables: read_first_pages(self._reader, tables),
            also_doubted={
                self._tables[k] for k in graph.tables_with_few_links() & self._tables.keys()
            },
        )
        changed = False
        for table, key in due.items():
            self._judged.add(key)
            if isinstance(table.first, PageSummary):
                changed |= table.first.links != pages[key].reply.links
                self._replies[key] = table.first
        return changed

    def _read_index_pages(self, keys: Sequence[str]) -> dict[str, PageResult]:
        requests = {self._lists[key].first_page.request: key for key in keys}
        template = self._reader.source.request
        found = fetch_index_pages(self._reader.client, template, [*requests], self._with_links)
        return {requests[request]: result for request, result in found.items()}

    def _with_links(self, document: Document, summary: PageSummary) -> PageSummary:
        source = self._reader.source
        if source.table.empty and document.pick_all(source.table.empty):
            summary = replace(summary, total=0)
        elif not document.html.css_first("a[href], area[href], frame[src], iframe[src]"):
            raise document.lacks("link")
        found = links.links_on(document, self._follow, source.request.encoding)
        return replace(summary, links=found)

    def _describe(self, key: str) -> str:
        url = path_and_query(self._lists[key].first_page.request.url)
        return f"the page {self._reader.client.secrets.mask(url)}"

    def _dead_end_message(self, key: str, reply: PageSummary) -> str:
        problem = "leads to no table, although it did before or similar pages do"
        if reply.redirect:
            problem = f"is redirected to {reply.redirect}, and {problem}"
        return f"{self._describe(key)} {problem} (if that is right, exclude it with follow.pattern)"
