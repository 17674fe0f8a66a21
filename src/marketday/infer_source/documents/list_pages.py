"""Finds the other pages of a list of documents: behind its pager, or behind links to years."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from marketday.crawler.documents.list_walk import as_table, hide_numbered_links, list_entries
from marketday.errors import PageError
from marketday.extract import Cells, Document, datastore
from marketday.extract.encoding import AUTO
from marketday.extract.layout import Layout
from marketday.extract.link_list import Link
from marketday.extract.period_links import (
    period_in_text,
)
from marketday.infer_source.documents.further_lists import OlderListFinder, last_day, year_links
from marketday.infer_source.documents.list_dates import days_of
from marketday.infer_source.links.url_patterns import pattern_for
from marketday.infer_source.paging.detect import detect_paging
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.infer_source.sampler import Sampler
from marketday.ingest.pages import ParsedPage
from marketday.messages import Response
from marketday.sources import DocumentList, RequestTemplate
from marketday.urls import path_and_query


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
        older = [link for link in years if last_day(link) < oldest]
        is_whole = own.total and not (own.paging.cap or above or older)
        if is_whole and (found := OlderListFinder(self.client, self.rules, entries).find(start)):
            if not found.is_readable:
                problem = f'"{found.links[0].text}" leads to older issues, in another kind of list.'
                return ListPlan(own.marked_incomplete(len(entries), problem), entries)
            older = years = found.links
        if not (above or older):
            return ListPlan(
                _capped_if_choice_remains(own, start.document, oldest, entries), entries
            )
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
        if datastore.has_datastore(page.document):
            plan = _with_datastore_total(plan, page.document)
        notes = {key: text.replace(" rows", " entries") for key, text in plan.notes.items()}
        if not plan.paging.total:
            notes.pop("paging.total", None)
        warnings = [text.replace(" rows", " entries") for text in plan.warnings]
        return replace(plan, notes=notes, warnings=warnings)


class _ListSampler(Sampler):
    """Shows each entry as a row, so that the pager is found just as a table's is."""

    def __init__(
        self, client: ProbeClient, rules: DocumentList, encoding: str, start: RequestTemplate
    ) -> None:
        table = as_table(rules)
        super().__init__(client, Layout.model_construct(table=table, columns={}), encoding, start)
        self._rules = rules

    def rows_of(self, response: Response) -> tuple[Document, ParsedPage]:
        document = Document(response, AUTO, self.encoding)
        links = list_entries(document, self._rules, self.encoding)
        hide_numbered_links(document, links, self.encoding)
        fields = {"product": [link.text for link in links], "spec": [link.url for link in links]}
        return document, ParsedPage(Cells(len(links), fields), (), self.layout)


def entries_of(plan: RequestPlan, rules: DocumentList) -> list[Link]:
    """Each page is parsed again, because the sampler has removed some of its links."""
    pages = (plan.pages[number] for number in sorted(plan.pages))
    fresh = ((Document(p.document.response, AUTO, p.encoding), p.encoding) for p in pages)
    return [link for page, encoding in fresh for link in list_entries(page, rules, encoding)]


def _capped_if_choice_remains(
    plan: RequestPlan, page: Document, oldest: date, entries: Sequence[Link]
) -> RequestPlan:
    """For a drop-down list of years that a script or a POST request handles."""
    for text in (option.text().strip() for option in page.html.css("select option")):
        if (period := period_in_text(text)) and period[1] < oldest < date.max and plan.total:
            problem = f'The page offers "{text}", but no link to that list was found.'
            return plan.marked_incomplete(len(entries), problem)
    return plan


def _with_datastore_total(plan: RequestPlan, page: Document) -> RequestPlan:
    """A column's page has only its newest records, so only the total shows that there are more."""
    count, total = sum(map(len, plan.pages.values())), page.pick(datastore.TOTAL)
    if total:
        plan = plan.with_paging(total=datastore.TOTAL)
        plan = plan.with_note("paging.total", "The list declares its number of records.")
    has_more = int(total) > count if total else datastore.next_group(page, "utf-8")
    if has_more and plan.paging.by == "none" and not plan.paging.cap:
        return plan.marked_incomplete(count, "Its later records could not be requested.")
    return plan
