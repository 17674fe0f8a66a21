"""Fetches some entries of a list, and finds their prices: in the article, or in an attachment."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from marketday.clean import find_dates
from marketday.errors import PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.extract.link_list import Link, links_of, target
from marketday.extract.table_spec import Pick
from marketday.infer_layout import Guess, css_selectors, header_words, picks
from marketday.infer_source.documents.layouts import read
from marketday.infer_source.documents.link_lists import FILE, file_selector
from marketday.infer_source.probe import PROBE_RETRIES, ProbeClient, ProbedPage
from marketday.ingest.listed_pages import (
    attachment_context,
    entry_dates,
    link_context,
    listed_document,
)
from marketday.messages import Request
from marketday.sources import DocumentList
from marketday.urls import is_on_site, path_and_query

log = logging.getLogger(__name__)

_PLACES = {"a": "href", "iframe": "src", "embed": "src", "object": "data"}
_DOWNLOAD = re.compile(r"download|attach|getfile|downfile|descarga|baixar|下载", re.IGNORECASE)
_MAX_ATTACHMENTS = 4
_POSTING_DATES = (
    Pick(css='meta[name="PubDate" i]', attribute="content"),
    Pick(css='meta[property="article:published_time"]', attribute="content"),
    Pick(css="time[datetime]", attribute="datetime"),
)


@dataclass(slots=True)
class Issue:
    entry: Link
    article: Document | None = None
    """The page that the entry leads to, if that has the attachments."""
    pages: list[ProbedPage] = field(default_factory=list)
    """The pages or files that have prices."""
    attachments: list[LexborNode] = field(default_factory=list)
    """The links that led to those."""
    error: PageError | None = None

    @property
    def day(self) -> date | None:
        """The latest day that it has prices for."""
        own = (read(p, p.guess.layout) for p in self.pages if isinstance(p.guess, Guess))
        return max((max(parsed.days) for parsed in own if parsed), default=None)


@dataclass
class IssueReader:
    client: ProbeClient
    rules: DocumentList
    list_url: str
    encoding: str

    def read(self, entry: Link) -> Issue:
        issue, context = Issue(entry), link_context(entry, self.list_url)
        try:
            response = self._fetch(entry.url, self.list_url, context)
            if not (self.rules.posted or entry_dates(context, self.rules).posted):
                self.rules = _with_posting_date(self.rules, response)
            page = self._infer(response)
            if page.has_prices:
                issue.pages.append(page)
            elif not (response.is_binary or response.is_packed):
                self._read_attachments(issue, response)
        except PageError as error:
            issue.error = error
        log.info("%s has %d files or pages with prices", entry.url, len(issue.pages))
        return issue

    def completed_rules(self, issues: Sequence[Issue]) -> DocumentList:
        """With the keys that lead from an entry to its prices."""
        urls = (page.document.response for issue in issues for page in issue.pages)
        urls_used = {
            url
            for response in urls
            for url in (response.url, *map(response.context.get, ("link_url", "file_url")))
            if url and not is_on_site(url, self.list_url)
        }
        keys: dict[str, object] = {"hosts": tuple(sorted({urlsplit(u).netloc for u in urls_used}))}
        if articles := [issue for issue in issues if issue.attachments]:
            keys["attachments"] = self._attachment_selector(articles)
        return self.rules.model_copy(update={key: value for key, value in keys.items() if value})

    def _read_attachments(self, issue: Issue, article: Document) -> None:
        """The same table is often attached in two formats. Only the most reliable is read."""
        issue.article, kind = article, None
        files = sorted(self._files_on(article), key=lambda pair: _reliability(pair[1]))
        for node, link in files[:_MAX_ATTACHMENTS]:
            if kind is not None and _reliability(link) != kind:
                break
            context = attachment_context(article, link, self.rules)
            try:
                page = self._infer(self._fetch(link.url, article.response.url, context))
            except PageError as error:
                issue.error = error
                continue
            if page.has_prices:
                issue.pages.append(page)
                issue.attachments.append(node)
                kind = _reliability(link)

    def _files_on(self, article: Document) -> Iterator[tuple[LexborNode, Link]]:
        seen = set()
        for node in article.html.css(", ".join(f"{tag}[{name}]" for tag, name in _PLACES.items())):
            for link in links_of(article, [node], self.encoding):
                is_download = _DOWNLOAD.search(path_and_query(link.url)) and re.search(
                    r"\d", link.url.rpartition("/")[2]
                )
                if (FILE.search(f"{link.url} {link.text}") or is_download) and link.url not in seen:
                    seen.add(link.url)
                    yield node, link

    def _attachment_selector(self, issues: Sequence[Issue]) -> str:
        """It stays within the article's text if the site's menus have such files too."""
        places = {
            (str(node.tag), _PLACES[str(node.tag)], node.attributes[_PLACES[str(node.tag)]] or "")
            for issue in issues
            for node in issue.attachments
        }
        article, first = issues[0].article, issues[0].attachments[0]
        assert article
        around = (
            name
            for up in css_selectors.ancestors(first)
            for name in css_selectors.own_selectors(up)
        )
        choices = [
            ", ".join(
                sorted(
                    {_link_selector(f"{prefix}{tag}[{name}", link) for tag, name, link in places}
                )
            )
            for prefix in ("", *(f"{name} " for name in around))
        ]

        def misfits(selector: str) -> tuple[int, int]:
            missed = extra = 0
            for issue in issues:
                assert issue.article
                found = {
                    target(issue.article, n, self.encoding)
                    for n in issue.article.html.css(selector)
                }
                wanted = {target(issue.article, n, self.encoding) for n in issue.attachments}
                missed, extra = missed + len(wanted - found), extra + len(found - wanted)
            return missed, extra

        return min(choices, key=misfits)

    def _fetch(self, url: str, referrer: str, context: dict[str, str]) -> Document:
        request = Request(url, headers=(("Referer", referrer),), context=context)
        response = self.client.fetch(request, lambda reply: reply, max_retries=PROBE_RETRIES)
        return Document(response, AUTO, self.encoding)

    def _infer(self, document: Document) -> ProbedPage:
        return self.client.infer_page(listed_document(document.response, self.rules, AUTO).response)


def _link_selector(start: str, link: str) -> str:
    """By the kind of file, or else by the script that serves it."""
    if FILE.search(link):
        return file_selector([link], link=start)
    script = re.match(r"[\w/.-]*?(?=\d{3}|[^\w/.-]|$)", urlsplit(link).path.lstrip("./"))
    return f'{start}*="{script[0]}"]' if script and script[0] else f"{start}]"


def _reliability(link: Link) -> int:
    kind = FILE.search(f"{unquote(link.url)} {link.text}")
    return FILE.pattern.find(kind[1].lower()[:3]) if kind else len(FILE.pattern)


def _with_posting_date(rules: DocumentList, article: Document) -> DocumentList:
    if not (article.is_binary or article.is_packed):
        for pick in (*_POSTING_DATES, *_labelled_dates(article)):
            if any(found.date for found in find_dates(article.pick(pick) or "")):
                return rules.model_copy(update={"posted": pick})
    return rules


def _labelled_dates(article: Document) -> Iterator[Pick]:
    for node in article.html.css("span, div, p, td, em, li"):
        text = node.text(deep=False)
        is_labelled = header_words.has("publication", text) or re.search(r"\d:\d\d", text)
        if is_labelled and any(found.has_year for found in find_dates(text[:200])):
            if selector := css_selectors.exact(article.html, [node]):
                yield Pick(css=selector)
            yield Pick(css="body", pattern=rf"({picks.literal(text.strip())})")
