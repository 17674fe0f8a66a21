"""Finds the other pages of a list of documents: behind its pager, or behind links to years."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from marketday.clean import find_dates
from marketday.crawler.documents.list_walk import list_entries
from marketday.errors import PageError
from marketday.extract import Cells, Document
from marketday.extract.cell_kinds import is_year
from marketday.extract.encoding import AUTO
from marketday.extract.layout import Layout, Table
from marketday.extract.link_list import Link, links_at
from marketday.infer_source.documents.link_lists import is_file
from marketday.infer_source.documents.list_dates import days_of
from marketday.infer_source.links.url_patterns import pattern_for
from marketday.infer_source.paging.detect import detect_paging
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.infer_source.sampler import Sampler
from marketday.ingest.pages import ParsedPage
from marketday.messages import Response
from marketday.sources import DocumentList, RequestTemplate
from marketday.urls import is_on_site, path_and_query

_MAX_WORDS = 4


class ListPlan(NamedTuple):
    plan: RequestPlan
    entries: list[Link]
    """Of all the pages that were read."""
    lists: str | None = None
    """The value of `documents.lists`."""


@dataclass(frozen=True, slots=True)
class ListPager:
    client: ProbeClient
    rules: DocumentList
    request: RequestTemplate

    def plan(self, start: ProbedPage, above: Sequence[Link]) -> ListPlan:
        """With `above`, the request is not for `start`, but for a page of links to years."""
        own = self._paging(start, is_linked=bool(above))
        entries = entries_of(own, self.rules)
        oldest = min(days_of(entries, self.rules), default=date.max)
        years = [*above, *year_links(start.document, start.encoding, entries)]
        older = [link for link in years if _last_day(link.text) < oldest]
        if not (above or older):
            return ListPlan(own, entries)
        plan = own if above else self._paging(start, is_linked=True)
        for link in older[:1]:
            with suppress(PageError):
                other = self._paging(
                    self.client.fetch_page(link.url, lambda _: True), is_linked=True
                )
                entries += entries_of(other, self.rules)
                if len(other.pages) > len(plan.pages) or other.paging.cap:
                    plan = other
        wanted, others = (
            [path_and_query(link.url) for link in links] for links in (years, entries)
        )
        plan = plan.with_paging(total=None, pages=None, number=None)
        plan = plan.with_note("documents.lists", f'Links such as "{years[0].text}" lead to lists.')
        return ListPlan(replace(plan, request=self.request), entries, pattern_for(wanted, others))

    def _paging(self, page: ProbedPage, *, is_linked: bool) -> RequestPlan:
        response = page.document.response
        request = self.request.model_copy(update={"url": response.url} if is_linked else {})
        sampler = _ListSampler(self.client, self.rules, page.encoding, request)
        plan = detect_paging(request, sampler.parse(response), sampler, try_numbered=not is_linked)
        notes = {key: text.replace(" rows", " entries") for key, text in plan.notes.items()}
        if not plan.paging.total:
            notes.pop("paging.total", None)
        return replace(plan, notes=notes)


class _ListSampler(Sampler):
    """Shows each entry as a row, so that the pager is found just as a table's is."""

    def __init__(
        self, client: ProbeClient, rules: DocumentList, encoding: str, start: RequestTemplate
    ) -> None:
        table = Table(format="json", at=rules.records.at) if rules.records else Table()
        super().__init__(client, Layout.model_construct(table=table, columns={}), encoding, start)
        self._rules = rules

    def rows_of(self, response: Response) -> tuple[Document, ParsedPage]:
        document = Document(response, AUTO, self.encoding)
        links = list_entries(document, self._rules, self.encoding)
        for node in () if self._rules.records else document.html.css("a[href]"):
            if is_year(node.text().strip()):  # it would be taken for a page's number
                node.attrs["href"] = "#"
                node.inner_html = ""
        fields = {"product": [link.text for link in links], "spec": [link.url for link in links]}
        return document, ParsedPage(Cells(len(links), fields), (), self.layout)


def entries_of(plan: RequestPlan, rules: DocumentList) -> list[Link]:
    pages = (plan.pages[number] for number in sorted(plan.pages))
    return [link for page in pages for link in list_entries(page.document, rules, page.encoding)]


def year_links(page: Document, encoding: str, entries: Sequence[Link] = ()) -> list[Link]:
    """The links whose text is only a year or a month, newest first."""
    if page.is_binary or page.is_packed:
        return []
    listed = {link.url for link in entries}
    found = [
        link
        for link in links_at(page, "a[href], option[value*='/'], option[value*='?']", encoding)
        if link.url not in listed and is_on_site(link.url, page.response.url)
        if _names_period(link.text) and not is_file(link)
    ]
    return sorted(found, key=lambda link: _last_day(link.text), reverse=True)


def _names_period(text: str) -> bool:
    words, found = re.findall(r"\d+|[^\W\d]+", text), find_dates(text)
    is_period = all(f.period == "month" for f in found) and (found or any(map(is_year, words)))
    return bool(is_period) and len(words) <= _MAX_WORDS and len(text) <= 8 * _MAX_WORDS


def _last_day(text: str) -> date:
    """A month without a year counts as very old, so that its list is not passed over."""
    years = (date(int(word), 12, 31) for word in re.findall(r"\d+", text) if is_year(word))
    months = (found.date + relativedelta(day=31) for found in find_dates(text) if found.date)
    return next(months, next(years, date.min))
