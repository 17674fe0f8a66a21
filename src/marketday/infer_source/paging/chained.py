"""Tests whether each page leads to the next: by a link, a cursor or an ASP.NET postback."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace

from marketday.errors import PageError
from marketday.extract.layout import Pick
from marketday.infer_source.paging.next_selector import next_selectors
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.request_fields import (
    edited,
    field_named,
    fields_of,
    has_body,
    with_optional_field,
)
from marketday.infer_source.sampler import Sample, Sampler
from marketday.messages import Request
from marketday.paginators.indicators import phrases, signs
from marketday.paginators.indicators.markers import is_cursor
from marketday.paginators.indicators.metadata import NamedValue
from marketday.paginators.indicators.totals import declared_counts
from marketday.paginators.paging import Paging
from marketday.sources import RequestTemplate

log = logging.getLogger(__name__)

_PAGES_IF_LAST_IS_LINKED = 3
_MAX_EMPTY_PAGES = 3
"""`inspect` stops after this many empty pages in a row. A crawl follows many more."""


def plan_chained(asked: RequestTemplate, given: Sample, sampler: Sampler) -> RequestPlan | None:
    """A plan for the list that the `given` page is in. None if no candidate works."""
    if not (start := _find_first_page(given, sampler)):
        return None
    if start is not given:
        if has_body(asked) or asked.placeholders:  # a link cannot replace such a request
            return None
        asked = edited(asked, url=start.url, query={})
    for request, paging in _candidates(asked, start):
        log.debug("Trying paging by %s, with next at %s", paging.by, paging.next or "the default")
        # A request with a placeholder differs from the one that `start` was fetched with.
        is_new_request = paging.paginator.placeholder is not None
        first: Sample | None = start
        if is_new_request:
            first = sampler.get(sampler.build(request, cursor=paging.first_cursor))
        if first and (plan := _follow_chain(RequestPlan(request, paging, {1: first}), sampler)):
            return plan
    return None


def _find_first_page(page: Sample, sampler: Sampler) -> Sample | None:
    """None if the list's first page is more than `max_pages` pages back."""
    for _ in range(sampler.client.max_pages):
        if not (earlier := sampler.earlier_page(page)):
            return page
        page = earlier
    return None


def _candidates(
    request: RequestTemplate, start: Sample
) -> Iterator[tuple[RequestTemplate, Paging]]:
    """The ways of paging that the first page suggests, most likely first."""
    if start.links("next"):
        yield request, Paging(by="link")
    for control in start.controls:
        if control.pick and control.role == "next":
            yield request, Paging(by="link", next=control.pick)
    for selector, control in next_selectors(start):
        if control.url:
            yield (
                request,
                Paging(by="link", next=Pick(css=selector, attribute=control.url_attribute)),
            )
        elif control.role != "number":
            yield request, Paging(by="postback", next=Pick(css=selector))
    if any("PostBack" in control.script for control in start.controls):
        yield request, Paging(by="postback")
    for value in filter(_may_be_cursor, start.values):
        paging = Paging(by="cursor", next=value.pick)
        for name in _cursor_parameters(request, value):
            with_cursor = with_optional_field(request, name, "{cursor}")
            yield with_cursor, paging
            if field := field_named(request, name):
                first = field.text if phrases.FIRST_CURSOR.fullmatch(field.text) else "*"
                yield with_cursor, paging.model_copy(update={"first_cursor": first})
        if value.kind == "header":
            for name in dict.fromkeys([value.name, re.sub("(?i)next-", "", value.name)]):
                yield edited(request, headers={**request.headers, name: "{cursor}"}), paging


def _may_be_cursor(value: NamedValue) -> bool:
    names = " ".join((*value.parents, value.name))
    if value.in_source or value.text in ("", "true", "false") or phrases.BACKWARD.search(names):
        return False
    is_similar = phrases.FORWARD.search(names) or phrases.TOKEN.search(names)
    return is_cursor(value) or bool(is_similar and value.kind != "header")


def _cursor_parameters(request: RequestTemplate, value: NamedValue) -> list[str]:
    """The parameter is usually named after the value: `nextPageToken` goes in `pageToken`."""
    key = phrases.without_prefixes(value.name)
    key = key.lower().replace("-", "_") if value.kind == "header" else key
    bare = re.sub("^(?:next|end)?[_-]?", "", key, flags=re.IGNORECASE)
    sent = [field.name for field in fields_of(request) if phrases.FORWARD.search(field.name)]
    names = [*sent, bare[:1].lower() + bare[1:], bare, key, *phrases.COMMON_CURSOR_PARAMETERS]
    return [name for name in dict.fromkeys(names) if re.fullmatch(r"\w+", name, re.ASCII)]


def _follow_chain(plan: RequestPlan, sampler: Sampler) -> RequestPlan | None:
    """Read page after page, and add them to the plan. None if the plan does not work."""
    pages, last = dict(plan.pages), _linked_last_page(plan.pages[1], sampler)
    max_pages = _PAGES_IF_LAST_IS_LINKED if last else sampler.client.max_pages
    has_gaps = False
    while len(pages) < max_pages:
        latest = pages[len(pages)]
        request, page, skipped = _next_with_rows(plan, latest, len(pages), sampler)
        if request and page is latest and _moves_on(request, latest, sampler):
            return None
        if page and not page.resembles(latest) and not page.resembles(pages[1]):
            pages[len(pages) + 1], has_gaps = page, has_gaps or skipped
        elif len(pages) == 1:
            return _plan_for_one_page(plan, page)
        elif not request and _links_to_later_page(latest, len(pages)):
            return None
        elif request and page is None:
            warning = f"Page {len(pages) + 1} could not be read, so the last page was not found."
            return replace(_with_pages(plan, pages, has_gaps), warnings=[warning])
        else:
            total = sum(map(len, pages.values()))
            return replace(_with_pages(plan, pages, has_gaps), total=total, past_end=page)
    plan = _with_pages(plan, pages, has_gaps)
    if last and plan.paging.size:
        number, page = last
        total = (number - 1) * plan.paging.size + len(page)
        return replace(plan, pages=pages | {number: page}, total=total)
    return plan


def _next_with_rows(
    plan: RequestPlan, latest: Sample, number: int, sampler: Sampler
) -> tuple[Request | None, Sample | None, bool]:
    """The next request, its page, and whether empty pages that lead on were skipped."""
    request = _next_request(plan, latest, number, sampler)
    page, skipped = sampler.get(request) if request else None, 0
    while page is not None and not page and skipped < _MAX_EMPTY_PAGES - 1:
        if not (onward := _next_request(plan, page, number + skipped + 1, sampler)):
            break
        request, page, skipped = onward, sampler.get(onward), skipped + 1
    return request, page, skipped > 0


def _moves_on(request: Request, page: Sample, sampler: Sampler) -> bool:
    """Whether the same request gives the next page each time. A crawl cannot verify such pages."""
    again = sampler.fetch(request)
    return again is not None and not again.resembles(page)


def _plan_for_one_page(plan: RequestPlan, second: Sample | None) -> RequestPlan | None:
    """Keep a next link or a cursor that gives no new rows today, because the list may grow."""
    start = plan.pages[1]
    seen = signs.find_signs(start)
    is_stated = any(sign.weight is signs.Weight.STATED for sign in seen)
    cursors = [value.pick for value in start.values if is_cursor(value)]
    if second is None or is_stated or not (plan.paging.by == "link" or plan.paging.next in cursors):
        return None
    if not second:
        return replace(plan, total=len(start), past_end=second)
    if seen and not signs.has_more(seen):
        return None
    # Many one-page lists link to a copy of themselves. With a second sign, that is not believed.
    if plan.paging.by != "link" or start.format != "html" or len({s.text for s in seen}) > 1:
        return None
    warning = (
        "The next page has the same rows. If a browser shows other rows there, "
        "this is not the whole list."
    )
    return replace(plan, total=len(start), warnings=[warning])


def _next_request(plan: RequestPlan, page: Sample, number: int, sampler: Sampler) -> Request | None:
    try:
        found = plan.paging.paginator.next_page(page.document, number, page.encoding)
    except PageError:
        return None
    if isinstance(found, str):
        return sampler.build(plan.request, cursor=found)
    return found and sampler.linked(found)


def _links_to_later_page(page: Sample, number: int) -> bool:
    return any((c.url or c.script) and (c.number or 0) > number for c in page.controls)


def _linked_last_page(start: Sample, sampler: Sampler) -> tuple[int, Sample] | None:
    """The last page and its number, if the pager links to it and its size fits the total."""
    totals = [count.value for count in declared_counts(start) if count.key == "total"]
    for url in start.links("last")[:1] if totals else ():
        page = sampler.get(sampler.linked(url))
        for before, rest in (divmod(total - 1, len(start)) for total in totals):
            if page and before > 2 and len(page) == rest + 1 and not page.resembles(start):
                return before + 1, page
    return None


def _with_pages(plan: RequestPlan, pages: dict[int, Sample], has_gaps: bool) -> RequestPlan:
    """Also sets `paging.size`, if all pages except the last have the same size."""
    *full, last = map(len, pages.values())
    size = full[0] if len(set(full)) == 1 and last <= full[0] and not has_gaps else None
    return replace(plan, pages=pages).with_paging(size=size)
