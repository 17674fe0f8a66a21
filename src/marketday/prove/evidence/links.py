"""Applies the rules to the pages that lead to the lists: pages of links, and `[[steps]]`.

A page of links is measured by its *onward links*: those that lead to tables, directly or through
other pages, and that are not part of the site's menu. An error page often has the menu too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from marketday.prove.evidence.confirm import Confirmer
from marketday.prove.evidence.prior import ReplySizes
from marketday.prove.evidence.rules import MIN_PEERS, Context, Doubt, Peers, find_doubt
from marketday.prove.types import PageResult, PageSummary

K = TypeVar("K", bound=Hashable)

_MANY_PEERS = 8
"""If this many different pages of one kind have no onward link, that kind has none."""


@dataclass(frozen=True, slots=True)
class LinkPage:
    reply: PageSummary
    links: Collection[str]
    """As canonical URLs."""
    depth: int
    is_table: bool


class LinkGraph:
    """The pages that a walk through the links has read, by their canonical URLs."""

    def __init__(self, pages: Mapping[str, LinkPage], sizes: ReplySizes, confirm_all: bool) -> None:
        self._pages, self._sizes, self._confirm_all = pages, sizes, confirm_all
        self._onward = onward = _onward_links(pages)
        self._index_pages = [url for url, page in pages.items() if not page.is_table]
        self._copies = Counter((_kind(url), onward[url]) for url in self._index_pages)
        self._kinds_linking_to = defaultdict(set)
        for url in self._index_pages:
            for link in onward[url]:
                self._kinds_linking_to[link].add(_kind(url))
        self._kinds = self._count_by(_kind)
        self._folders = self._count_by(_folder)
        by_depth = defaultdict(list)
        for url in filter(onward.get, self._index_pages):
            by_depth[pages[url].depth].append(self._measured(url))
        self._peers = {depth: Peers.of(replies) for depth, replies in by_depth.items()}

    def doubt(self, url: str) -> Doubt | None:
        """Why a page of links must be read again."""
        page, onward = self._pages[url], self._onward[url]
        leading, others = self._kinds[_kind(url)]
        if page.reply.redirect and not self._leads_on(url):
            return Doubt.MOVED
        context = Context(
            peers=self._peers.get(page.depth, Peers()),
            closed=not leading and others >= _MANY_PEERS,
            shrunk=len(onward) < self._sizes.last_time(url),
            is_copy=bool(onward) and self._copies[_kind(url), onward] > 1,
            confirm_all=self._confirm_all,
        )
        return find_doubt(self._measured(url), context)

    def tables_with_few_links(self) -> set[str]:
        """Tables that lead to no further table, on a site where most of them do."""
        tables = [url for url, page in self._pages.items() if page.is_table]
        ends = {url for url in tables if not self._onward[url]}
        return ends if 2 * len(ends) <= len(tables) else set()

    def has_onward_links(self, url: str) -> bool:
        return bool(self._onward[url])

    def dead_ends(self) -> list[str]:
        """The pages of links that should lead on, and do not."""
        return [url for url in self._index_pages if self._is_dead_end(url)]

    def record_sizes(self) -> None:
        for url in filter(self._onward.get, self._index_pages):
            self._sizes.record(url, len(self._onward[url]))

    def _is_dead_end(self, url: str) -> bool:
        if self._leads_on(url) or self._pages[url].reply.total == 0:  # or it says that it is empty
            return False
        had_links = self._sizes.last_time(url) and not self._has_table_links(url)
        leading, others = self._kinds[_kind(url)]
        in_folder, others_in_folder = self._folders[_folder(url)]
        # The pages of one folder are less alike than those whose URLs differ only in a value.
        is_odd = _folder(url) and in_folder >= MIN_PEERS * max(others_in_folder, 1)
        return bool(had_links or leading >= max(others, 1) or is_odd)

    def _has_table_links(self, url: str) -> bool:
        """What counts as the menu can differ between crawls of a site with very few pages."""
        page = self._pages[url]
        targets = (self._pages.get(link) for link in page.links)
        return not page.reply.redirect and any(
            target and target.is_table and target.depth > page.depth for target in targets
        )

    def _leads_on(self, url: str) -> bool:
        """A redirected page counts only if it is like its peers, and is not one of them."""
        page, onward = self._pages[url], self._onward[url]
        if not onward or not page.reply.redirect:
            return bool(onward)
        usual = self._peers[page.depth].size or 0
        return 2 * len(onward) >= usual and self._copies[_kind(url), onward] == 1

    def _count_by(self, group_of: Callable[[str], str]) -> dict[str, tuple[int, int]]:
        """For each group, how many different pages have onward links, and how many have none.

        A page whose links can all be found on other kinds of page, such as news, counts as neither.
        """
        groups: dict[str, tuple[set[object], set[object]]] = defaultdict(lambda: (set(), set()))
        for url in self._index_pages:
            leading, others = groups[group_of(url)]
            if onward := self._onward[url]:
                if any(len(self._kinds_linking_to[link]) == 1 for link in onward):
                    leading.add(onward)
            else:
                others.add(self._pages[url].reply.body)
        return {name: (len(leading), len(others)) for name, (leading, others) in groups.items()}

    def _measured(self, url: str) -> PageSummary:
        """The reply, with its onward links as its rows."""
        reply, hashes = self._pages[url].reply, [*map(hash, self._onward[url])]
        return replace(reply, row_hashes=hashes, fingerprint=None, redirect=None)


def confirm_values(
    first: Mapping[K, PageResult], confirmer: Confirmer[K], sizes: ReplySizes, confirm_all: bool
) -> dict[K, PageResult]:
    """Judge the replies to one of `[[steps]]`. Their rows are the values that they give."""
    replies = [result for result in first.values() if isinstance(result, PageSummary)]
    # Steps are compared by their size, so two different replies can have the same fingerprint.
    distinct = [replace(reply, fingerprint=None) for reply in replies]
    peers, copies = Peers.of(distinct), Counter(reply.content for reply in distinct)

    def doubt_of(key: K, reply: PageSummary) -> Doubt | None:
        is_copy = copies[sum(reply.row_hashes)] > 1
        context = Context(
            peers=peers,
            shrunk=len(reply) < sizes.last_time(confirmer.describe(key)),
            is_copy=is_copy,
            shares_target=is_copy,
            confirm_all=confirm_all,
        )
        return find_doubt(reply, context)

    results = confirmer.confirm(first, doubt_of)
    for key, result in results.items():
        if isinstance(result, PageSummary):
            sizes.record(confirmer.describe(key), len(result))
    return results


def _onward_links(pages: Mapping[str, LinkPage]) -> dict[str, frozenset[str]]:
    menu = _menu(page for page in pages.values() if not page.is_table)
    onward: dict[str, frozenset[str]] = {}
    for url, page in sorted(pages.items(), key=lambda item: -item[1].depth):

        def leads_to_table(link: str, page: LinkPage = page) -> bool:
            if not (target := pages.get(link)):
                return False
            if target.depth > page.depth:
                return target.is_table or bool(onward[link])
            return target.is_table and not page.is_table

        links = {*page.links} - menu if page.depth else {*page.links}
        onward[url] = frozenset(filter(leads_to_table, links))
    return onward


def _menu(pages: Iterable[LinkPage]) -> set[str]:
    """The links that most pages have."""
    distinct = {frozenset(page.links) for page in pages}
    counts = Counter(link for links in distinct for link in links)
    return {link for link, n in counts.items() if n >= MIN_PEERS and 2 * n > len(distinct)}


def _kind(url: str) -> str:
    """What URLs have in common if they differ only in numbers and in the values of parameters."""
    return re.sub(r"=[^&]*|\d+", "*", url)


def _folder(url: str) -> str:
    return _kind(url.partition("?")[0].rstrip("/").rpartition("/")[0])
