"""A walk through a limited number of a site's pages, which samples every family of URLs."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from marketday import urls
from marketday.errors import PageError
from marketday.http import links
from marketday.infer_source.links.url_patterns import url_family
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.controls import find_controls
from marketday.sources import Follow

_EVERY_LINK = Follow(tables="^$")
_PAGER_ROLES = ("next", "previous", "last", "number", "more")


@dataclass(slots=True)
class LinkNode:
    """A URL that the walk found. It has neither `page` nor `failure` if it was not requested."""

    url: str
    hops: int = 0
    """The number of links from the start page to this one."""
    level: int = 0
    """Like `hops`, but the links of a pager are not counted."""
    referrers: list["LinkNode"] = field(default_factory=list)
    page: ProbedPage | None = None
    failure: PageError | None = None

    @property
    def path(self) -> str:
        """The URL's path and query."""
        return urls.path_and_query(self.url)

    @property
    def family(self) -> Hashable:
        return url_family(self.path)


@dataclass(frozen=True, slots=True)
class SiteWalk:
    nodes: list[LinkNode]
    """Every page that was linked to, whether it was read or not. The start page is first."""
    drop: tuple[str, ...]
    """The session and tracking parameters that were removed from the links."""


def walk_site(start: ProbedPage, url: str, depth: int, client: ProbeClient) -> SiteWalk:
    node = LinkNode(url, page=start)
    nodes = {urls.canonical_url(url): node}
    queue: list[LinkNode] = []
    drop: set[str] = set()
    requested: Counter[Hashable] = Counter()
    while True:
        for link, is_pager_link in _links_to_follow(node, drop):
            key, level = urls.canonical_url(link), node.level + (not is_pager_link)
            if level <= depth and key not in nodes:
                nodes[key] = LinkNode(link, node.hops + 1, level)
                queue.append(nodes[key])
            if (target := nodes.get(key)) and target.hops > node.hops:
                target.referrers.append(node)
        if not queue or requested.total() >= client.max_pages:
            return SiteWalk(list(nodes.values()), tuple(sorted(drop)))
        # If not every page can be read, prefer the family of URLs that was requested least.
        must_sample = len(queue) > client.max_pages - requested.total()
        node = min(queue, key=lambda n: (must_sample and requested[n.family], n.hops))
        queue = [other for other in queue if other is not node]
        requested[node.family] += 1
        try:
            node.page = client.fetch_page(node.url, has_prices_or_links)
        except PageError as error:
            node.failure = error


def has_prices_or_links(page: ProbedPage) -> bool:
    """A page that has neither is probably an error page."""
    return page.has_prices or bool(
        page.document.is_whole and page.document.html.css_first(_EVERY_LINK.links)
    )


def _links_to_follow(node: LinkNode, drop: set[str]) -> list[tuple[str, bool]]:
    """Each link, and whether it belongs to a pager. Adds session parameters to `drop`.

    The pager of a price table is left out, because `detect_paging` handles it.
    """
    if not (page := node.page) or not page.document.text.lstrip().startswith("<"):
        return []
    document, encoding = page.document, page.encoding
    found = links.links_on(document, _EVERY_LINK, encoding)
    names = (name for link in found for name in re.findall(r"[?&;](\w+)=", link))
    drop.update(filter(phrases.SESSION.fullmatch, names))
    controls = find_controls(document, (), "html", encoding)
    pager = {c.url for c in controls if c.role in _PAGER_ROLES}
    if page.has_prices:
        found = [link for link in found if link not in pager]
    return [(urls.without_parameters(link, drop), link in pager) for link in found]
