"""A bounded walk through a site's links, which samples every kind of address."""

import re
from collections import Counter
from dataclasses import dataclass, field

from marketday import urls
from marketday.errors import PageError
from marketday.http import links
from marketday.infer_layout import NoPrices
from marketday.infer_source.links import url_patterns
from marketday.infer_source.paging import controls, phrases
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.sources import Follow

_EVERY_LINK = Follow(tables="^$")
_PAGER_ROLES = ("next", "previous", "last", "number", "more")


@dataclass(slots=True)
class LinkNode:
    url: str
    hops: int = 0
    """The links from the start to it."""
    level: int = 0
    """The same, without those that only turn a page of links."""
    referrers: list["LinkNode"] = field(default_factory=list)
    visit: ProbedPage | None = None
    failure: PageError | None = None

    @property
    def address(self) -> str:
        return urls.path_and_query(self.url)


@dataclass(frozen=True, slots=True)
class SiteWalk:
    stops: list[LinkNode]
    """Every page that was linked to, visited or not. The start is the first."""
    drop: tuple[str, ...]


def tour(start: ProbedPage, url: str, depth: int, visitor: ProbeClient) -> SiteWalk:
    stops = {urls.canonical_url(url): LinkNode(url, visit=start)}
    waiting: list[LinkNode] = []
    drop: set[str] = set()
    kinds: Counter[object] = Counter()
    stop = stops[urls.canonical_url(url)]
    while True:
        for link, turns_page in _onward(stop, drop):
            level = stop.level + (not turns_page)
            if level <= depth and (key := urls.canonical_url(link)) not in stops:
                stops[key] = LinkNode(link, stop.hops + 1, level)
                waiting.append(stops[key])
            if (found := stops.get(urls.canonical_url(link))) and found.hops > stop.hops:
                found.referrers.append(stop)
        if not waiting or kinds.total() >= visitor.budget:
            return SiteWalk(list(stops.values()), tuple(sorted(drop)))
        # If all cannot be seen, the rarest kind of address tells the most.
        is_short = len(waiting) > visitor.budget - kinds.total()
        stop = min(
            waiting, key=lambda s: (is_short and kinds[url_patterns.family(s.address)], s.hops)
        )
        waiting = [other for other in waiting if other is not stop]
        kinds[url_patterns.family(stop.address)] += 1
        try:
            stop.visit = visitor.visit(stop.url, is_sound)
        except PageError as error:
            stop.failure = error


def is_sound(visit: ProbedPage) -> bool:
    """An error page has neither prices nor links."""
    return not isinstance(visit.guess, NoPrices) or bool(
        visit.document.is_whole and visit.document.html.css_first(_EVERY_LINK.links)
    )


def _onward(stop: LinkNode, drop: set[str]) -> list[tuple[str, bool]]:
    """Each link, and whether it is a pager's. A table's own pager is not the tour's business."""
    if not (visit := stop.visit) or not visit.document.text.lstrip().startswith("<"):
        return []
    document, encoding = visit.document, visit.encoding
    found = links.links_on(document, _EVERY_LINK, encoding)
    names = (name for link in found for name in re.findall(r"[?&;](\w+)=", link))
    drop.update(filter(phrases.SESSION.fullmatch, names))
    pager = {c.url for c in controls.on(document, "html", encoding) if c.role in _PAGER_ROLES}
    if not isinstance(visit.guess, NoPrices):
        found = [link for link in found if link not in pager]
    return [(urls.without_parameters(link, drop), link in pager) for link in found]
