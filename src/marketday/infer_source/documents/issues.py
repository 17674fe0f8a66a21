"""Fetches some entries of a list, and finds their prices: in the article, or in an attachment."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from marketday.clean import find_dates
from marketday.crawler.documents.merge import significant_digits
from marketday.errors import PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.extract.link_list import Link
from marketday.extract.table_spec import Pick
from marketday.infer_layout import Guess, css_selectors, header_words, picks
from marketday.infer_source.documents import attachments
from marketday.infer_source.documents.layouts import read
from marketday.infer_source.probe import PROBE_RETRIES, ProbeClient, ProbedPage
from marketday.ingest.listed_pages import (
    attachment_context,
    entry_dates,
    link_context,
    listed_document,
)
from marketday.messages import Request
from marketday.sources import DocumentList
from marketday.urls import is_on_site

log = logging.getLogger(__name__)

_MAX_ATTACHMENTS = 6
_POSTING_DATES = (
    Pick(css='meta[name="PubDate" i]', attribute="content"),
    Pick(css='meta[property="article:published_time"]', attribute="content"),
    Pick(css="time[datetime]", attribute="datetime"),
)


@dataclass(slots=True)
class Issue:
    entry: Link
    article: Document | None = None
    """The page that the entry leads to. None for a file."""
    pages: list[ProbedPage] = field(default_factory=list)
    """The pages or files that have prices."""
    attachments: list[LexborNode] = field(default_factory=list)
    """The links that led to those."""
    copies: set[str] = field(default_factory=set)
    """The kinds of attachment that only repeat another one's prices."""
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
            if not (response.is_binary or response.is_packed):
                issue.article = response
                self._read_attachments(issue, response)
        except PageError as error:
            issue.error = error
        log.info("%s has %d files or pages with prices", entry.url, len(issue.pages))
        return issue

    def completed_rules(self, issues: Sequence[Issue]) -> DocumentList:
        """With the keys that lead from an entry to its prices."""
        _drop_shared_files(issues)
        replies = [page.document.response for issue in issues for page in issue.pages]
        urls = {
            r.context.get(name, r.url) for r in replies for name in ("link_url", "file_url", "")
        }
        hosts = {urlsplit(url).netloc for url in urls if not is_on_site(url, self.list_url)}
        articles = [(i.article, i.attachments) for i in issues if i.article and i.pages]
        copies = {kind for issue in issues for kind in issue.copies}
        selector = attachments.selector(articles, copies, self.encoding)
        keys = {"hosts": tuple(sorted(hosts)), "attachments": selector}
        return self.rules.model_copy(update={key: value for key, value in keys.items() if value})

    def _read_attachments(self, issue: Issue, article: Document) -> None:
        """The same table is often attached in two formats. Only the more reliable one is kept."""
        known: set[str] = set()
        for node, link in attachments.files_on(article, self.encoding)[:_MAX_ATTACHMENTS]:
            context = attachment_context(article, link, self.rules)
            try:
                page = self._infer(self._fetch(link.url, article.response.url, context))
            except PageError as error:
                issue.error = error
                if any(attachments.have_one_name(node, other) for other in issue.attachments):
                    issue.copies.add(attachments.kind_of(node))
                continue
            prices, kinds = {*prices_in(page)}, {attachments.kind_of(n) for n in issue.attachments}
            if kinds - {attachments.kind_of(node)} and prices <= known:
                issue.copies.add(attachments.kind_of(node))
            elif page.has_prices:
                issue.pages.append(page)
                issue.attachments.append(node)
                known |= prices

    def _fetch(self, url: str, referrer: str, context: dict[str, str]) -> Document:
        request = Request(url, headers=(("Referer", referrer),), context=context)
        response = self.client.fetch(request, lambda reply: reply, max_retries=PROBE_RETRIES)
        return Document(response, AUTO, self.encoding)

    def _infer(self, document: Document) -> ProbedPage:
        return self.client.infer_page(listed_document(document.response, self.rules, AUTO).response)


def prices_in(page: ProbedPage) -> list[str]:
    """Their significant digits, which are the same in each format and language."""
    parsed = read(page, page.guess.layout) if isinstance(page.guess, Guess) else None
    columns = (parsed.cells.fields.get(name, ()) for name in ("low", "avg", "high") if parsed)
    return [significant_digits(text) for texts in columns for text in texts]


def _drop_shared_files(issues: Sequence[Issue]) -> None:
    """A file that several articles link to, beside their own, belongs to the site's menu."""
    counts = Counter(url for issue in issues for url in {*map(_url_of, issue.pages)})
    for issue in issues:
        files = issue.pages[len(issue.pages) - len(issue.attachments) :]
        shared = [n for n, page in enumerate(files) if counts[_url_of(page)] > 1]
        for n in reversed(shared) if len(shared) < len(issue.pages) else ():
            issue.pages.remove(files[n])
            del issue.attachments[n]


def _url_of(page: ProbedPage) -> str:
    return page.document.response.url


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
