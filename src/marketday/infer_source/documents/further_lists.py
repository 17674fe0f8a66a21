"""Finds a page's links to the lists of other years, and to a list of older issues."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from urllib.parse import urlsplit

from marketday.crawler.documents.list_walk import list_entries
from marketday.crawler.documents.titles import shape
from marketday.errors import PageError
from marketday.extract import Document
from marketday.extract.html_tree import SIDE_TAGS, ancestors
from marketday.extract.link_list import Link, links_at, links_of
from marketday.extract.period_links import (
    names_period,
    navigation_links,
    period_in_text,
    period_in_url,
)
from marketday.infer_layout import header_words
from marketday.infer_source.documents.link_lists import is_file, names_prices
from marketday.infer_source.documents.list_dates import days_of
from marketday.infer_source.links.url_patterns import url_family
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.sources import DocumentList
from marketday.urls import is_on_site, path_and_query

_MAX_WORDS = 4
_MAX_TRIES = 4
_MIN_ISSUES = 2
_MENUS = (*SIDE_TAGS, "header")


def year_links(page: Document, encoding: str, entries: Sequence[Link] = ()) -> list[Link]:
    """The links to years or months, newest first. A calendar names them only in its URLs."""
    if page.is_binary or page.is_packed:
        return []
    listed, here = {link.url for link in entries}, page.response.url
    links = [
        link
        for link in navigation_links(page, encoding)
        if link.url not in listed and is_on_site(link.url, here) and not is_file(link)
    ]
    named = [link for link in links if names_period(link.text)]
    found = named or [link for link in links if _is_other_period(link, here)]
    return sorted(found, key=last_day, reverse=True)


def _is_other_period(link: Link, here: str) -> bool:
    """For a link such as "Previous month", which leads to the same page for another time."""
    period = period_in_url(link.url)
    paths = {re.sub(r"[\d/_-]+$", "", urlsplit(url).path) for url in (link.url, here)}
    is_label = len(link.text.split()) <= _MAX_WORDS and not re.search(r"\d", link.text)
    return bool(period) and period != period_in_url(here) and len(paths) == 1 and is_label


def last_day(link: Link) -> date:
    """A month without a year counts as very old, so that its list is not passed over."""
    period = period_in_text(link.text) if names_period(link.text) else period_in_url(link.url)
    return period[1] if period else date.min


@dataclass(frozen=True, slots=True)
class OlderList:
    links: list[Link]
    """The link to it, and those to its years if it has only them."""
    is_readable: bool
    """Whether the rules of the first list find its entries too."""


@dataclass(frozen=True, slots=True)
class OlderListFinder:
    """A link such as "Archive" may have any text, so the page behind it decides."""

    client: ProbeClient
    rules: DocumentList
    entries: Sequence[Link]
    """All of the first list."""

    def find(self, start: ProbedPage) -> OlderList | None:
        for link in [*dict.fromkeys(self._candidates(start))][:_MAX_TRIES]:
            with suppress(PageError):
                page = self.client.fetch_page(link.url, lambda _: True)
                if found := self._older_list([link], page):
                    return found
                years = year_links(page.document, page.encoding)
                oldest = min(days_of(self.entries, self.rules))
                for year in [year for year in years if last_day(year) < oldest][:1]:
                    page = self.client.fetch_page(year.url, lambda _: True)
                    if found := self._older_list([year, link, *years], page):
                        return found
        return None

    def _candidates(self, start: ProbedPage) -> Iterator[Link]:
        page, here = start.document, start.document.response.url
        dated = {link.url for link in self.entries if days_of([link], self.rules)}
        if self.rules.records or not dated:
            return
        links = links_at(page, "a[href]", start.encoding)
        nodes = page.html.css("a[href]")
        in_text = [node for node in nodes if not any(up.tag in _MENUS for up in ancestors(node))]
        named = [link for link in links if header_words.has("archive", f"{link.text} {link.url}")]
        for link in (*named, *reversed(links_of(page, in_text, start.encoding))):
            is_other = link.url not in dated and link.url != here and not link.text.isdecimal()
            if is_other and is_on_site(link.url, here) and not is_file(link):
                yield Link(link.url, link.text)

    def _older_list(self, links: list[Link], page: ProbedPage) -> OlderList | None:
        """None also if it has other issues for the same days, because it is then another list."""
        if page.document.is_binary or page.document.is_packed:
            return None
        issues = self._new_issues(list_entries(page.document, DocumentList(), page.encoding))
        days = days_of(issues, self.rules)
        if len(days) < _MIN_ISSUES or max(days) >= min(days_of(self.entries, self.rules)):
            return None
        found = {link.url for link in list_entries(page.document, self.rules, page.encoding)}
        return OlderList(links, found.issuperset(link.url for link in issues))

    def _new_issues(self, links: Sequence[Link]) -> list[Link]:
        urls = {entry.url for entry in self.entries}
        titles = {shape(entry.text) for entry in self.entries}
        families = {url_family(path_and_query(url)) for url in urls}
        return [
            link
            for link in links
            if link.url not in urls and shape(link.text) in titles and days_of([link], self.rules)
            if names_prices(link) or url_family(path_and_query(link.url)) in families
        ]
