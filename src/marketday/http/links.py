"""`[follow]`: which links are followed, and in what order."""

import re
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from marketday.extract import Document, patterns
from marketday.messages import Request, Response
from marketday.sources import Follow
from marketday.urls import canonical_url, is_on_site, path_and_query, without_parameters

_NOT_PAGES = re.compile(
    r"\.(?:jpe?g|png|gif|svg|webp|ico|css|js|pdf|docx?|pptx?|xlsx?|csv|zip|rar|exe|apk|mp[34])$",
    re.IGNORECASE,
)


_canonical_url = lru_cache(maxsize=2**16)(canonical_url)


def holds_table(url: str, follow: Follow) -> bool:
    return _matches(follow.tables, url)


def is_alias(request: Request, response: Response, follow: Follow) -> bool:
    """Whether a link such as `/latest` was redirected to a table whose URL has a date or an id."""
    asked, reached = (unquote(path_and_query(message.url)) for message in (request, response))
    is_more_exact = re.search(r"[\d?]", reached) and not re.search(r"[\d?]", asked)
    return bool(is_more_exact) and holds_table(response.url, follow)


def links_on(document: Document, follow: Follow, encoding: str = "utf-8") -> list[str]:
    """The page's links that the definition follows, each once, in their order."""
    found: dict[str, str] = {}
    for node in document.html.css(follow.links):
        link = node.attributes.get("href") or node.attributes.get("src")
        url = document.resolve(link, encoding) if link else None
        if url and is_on_site(url, document.response.url):
            url = without_parameters(url, follow.drop)
            on_the_way = not _NOT_PAGES.search(urlsplit(url).path) and _matches(follow.pattern, url)
            if on_the_way or holds_table(url, follow):
                found.setdefault(_canonical_url(url), url)
    return list(found.values())


class Frontier:
    """The pages still to visit. Each is returned once, whatever loops the site has."""

    def __init__(self, start: str, follow: Follow) -> None:
        self._follow = follow
        self.depths = {canonical_url(start): 0}
        self.links: dict[str, dict[str, str]] = {}
        """Pages are known by their canonical URLs. Each link also has its URL as written."""
        self._waiting = deque([start])

    def __len__(self) -> int:
        return len(self.depths)

    def take(self, count: int) -> list[str]:
        pop = self._waiting.pop if self._follow.order == "depth-first" else self._waiting.popleft
        return [pop() for _ in range(min(count, len(self._waiting)))]

    def visited(self, key: str, links: Iterable[str]) -> None:
        self.links[key] = {_canonical_url(link): link for link in links}
        # Depth-first, a page may be found again at a smaller depth, so more of its links count.
        nearer = [key]
        while nearer:
            page = nearer.pop()
            depth = self.depths[page] + 1
            found = [*self.links.get(page, {}).items()]
            for key, link in reversed(found) if self._follow.order == "depth-first" else found:
                reach = self._follow.depth - (not holds_table(link, self._follow))
                if depth <= reach and depth < self.depths.get(key, depth + 1):
                    if key in self.depths:
                        nearer.append(key)
                    else:
                        self._waiting.append(link)
                    self.depths[key] = depth


def _matches(pattern: str | None, url: str) -> bool:
    if pattern is None:
        return True
    return any(patterns.first_in_each(pattern, {path_and_query(url), unquote(path_and_query(url))}))
