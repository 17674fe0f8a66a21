"""Paging by the URL that each page gives for the next: at `paging.next`, or as `rel="next"`."""

import re

from marketday import urls
from marketday.errors import PageError
from marketday.extract import Document
from marketday.messages import Request
from marketday.paginators.base import Paginator

_LINK_HEADER = re.compile(r"""<([^>]*)>[^<]*?;\s*rel\s*=\s*"?[^";,]*\bnext\b""", re.IGNORECASE)


class LinkPaginator(Paginator):
    description = "by the link to the next"
    is_chained = True

    def next_page(self, document: Document, number: int, encoding: str) -> Request | None:
        pick, here = self.paging.next, document.response.url
        link = document.pick(pick) if pick else _rel_next(document)
        if not link or link in ("false", "null") or link.startswith("#"):
            return None
        url = document.resolve(link, encoding) if pick and pick.css else urls.normalise(link, here)
        if url and not urls.is_on_site(url, here):
            raise PageError(f"has its next page on another site, {url[:80]}")
        is_only_page = url and number == 1 and urls.canonical_url(url) == urls.canonical_url(here)
        return Request(url) if url and not is_only_page else None


def _rel_next(document: Document) -> str | None:
    if match := _LINK_HEADER.search(document.response.header("Link")):
        return match[1]
    node = document.html.css_first("a[rel~=next][href], link[rel~=next][href]")
    return node.attributes["href"] if node else None
