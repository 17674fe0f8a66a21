"""Tries whether each page leads to the next: by a link, a cursor or an ASP.NET postback."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

from marketday.errors import PageError
from marketday.extract.layout import Pick
from marketday.http import requests
from marketday.infer_source import draft
from marketday.infer_source.draft import RequestPlan
from marketday.infer_source.paging import has_more, phrases
from marketday.infer_source.paging.json_scalars import cursors, path_name
from marketday.infer_source.paging.next_selector import next_selectors
from marketday.infer_source.paging.totals import declared
from marketday.infer_source.sampler import Sample, Sampler
from marketday.messages import Request
from marketday.paginators.paging import Paging
from marketday.sources import RequestTemplate
from marketday.urls import without_parameters


def by_chain(url: str, given: Sample, sampler: Sampler) -> RequestPlan | None:
    if not (start := _rewound(given, sampler)):
        return None
    for call, paging in _ways(url if start is given else start.url, start):
        first = sampler.take(requests.build(call, {})) if paging.by == "cursor" else start
        if first and (plan := _walk(RequestPlan(call, paging, {1: first}), sampler)):
            return plan
    return None


def _rewound(page: Sample, sampler: Sampler) -> Sample | None:
    """The list's first page, if it is within reach."""
    for _ in range(sampler.visitor.budget):
        if not (earlier := sampler.earlier(page)):
            return page
        page = earlier
    return None


def _ways(url: str, start: Sample) -> Iterator[tuple[RequestTemplate, Paging]]:
    call = RequestTemplate(url=url, encoding=start.encoding)
    if start.links("next"):
        yield call, Paging(by="link")
    for control in start.controls:
        if control.path and control.role == "next":
            yield call, Paging(by="link", next=Pick(json=control.path))
    for selector, control in next_selectors(start):
        if control.url:
            yield call, Paging(by="link", next=draft.pick_at(selector, "href"))
        elif control.role != "number":
            yield call, Paging(by="postback", next=draft.pick_at(selector))
    if any("PostBack" in control.script for control in start.controls):
        yield call, Paging(by="postback")
    for path in cursors(start.document) if start.format == "json" else ():
        for name in _cursor_names(url, path_name(path)):
            keys = {"url": without_parameters(url, [name]), "query": {name: "{cursor}"}}
            yield call.model_copy(update=keys), Paging(by="cursor", next=Pick(json=path))


def _cursor_names(url: str, key: str) -> list[str]:
    """The parameter is mostly named as the key is: `nextPageToken` goes into `pageToken`."""
    bare = re.sub("^(?:next|end)[_-]?", "", key, flags=re.IGNORECASE)
    given = [name for name, _ in parse_qsl(urlsplit(url).query) if phrases.ONWARD.search(name)]
    names = [*given, bare[:1].lower() + bare[1:], key, *phrases.USUAL_CURSORS]
    return [name for name in dict.fromkeys(names) if re.fullmatch(r"\w+", name, re.ASCII)]


def _walk(plan: RequestPlan, sampler: Sampler) -> RequestPlan | None:
    pages, last = dict(plan.pages), _declared_last(plan.pages[1], sampler)
    is_over = False
    while not is_over and len(pages) < (3 if last else sampler.visitor.budget):
        latest = pages[len(pages)]
        request = _after(plan, latest, len(pages))
        page = sampler.take(request) if request else None
        if page and not page.resembles(latest) and not page.resembles(pages[1]):
            pages[len(pages) + 1] = page
        elif len(pages) == 1:
            return _one_page(plan, page)
        elif not request and _shows_later(latest, len(pages)):
            return None
        elif request and page is None:
            lost = f"Page {len(pages) + 1} could not be read, so the list's end was not seen."
            return replace(_sized(plan, pages), warnings=[lost])
        else:
            is_over = True
    if is_over:
        return replace(_sized(plan, pages), total=sum(map(len, pages.values())))
    plan = _sized(plan, pages)
    if last and plan.paging.size:
        number, page = last
        total = (number - 1) * plan.paging.size + len(page)
        return replace(plan, pages=pages | {number: page}, total=total)
    return plan


def _one_page(plan: RequestPlan, second: Sample | None) -> RequestPlan | None:
    """A next link that leads to nothing new may do so once the list has grown."""
    start = plan.pages[1]
    if second is None or plan.paging.by != "link" or has_more.declared_more(start):
        return None
    if not second:
        return replace(plan, total=len(start))
    same = "The next page has the same rows. If a browser shows others, this is not the whole list."
    return replace(plan, total=len(start), warnings=[same])


def _after(plan: RequestPlan, page: Sample, number: int) -> Request | None:
    try:
        way = plan.paging.paginator.next_page(page.document, number, page.encoding)
    except PageError:
        return None
    return requests.build(plan.request, {"cursor": way}) if isinstance(way, str) else way


def _shows_later(page: Sample, number: int) -> bool:
    return any((c.url or c.script) and (c.number or 0) > number for c in page.controls)


def _declared_last(start: Sample, sampler: Sampler) -> tuple[int, Sample] | None:
    """The last page and its number, if a link leads there and it has what the total leaves."""
    totals = [count.value for count in declared(start) if count.key == "total"]
    for url in start.links("last")[:1] if totals else ():
        page = sampler.take(Request(url))
        for before, rest in (divmod(total - 1, len(start)) for total in totals):
            if page and before > 2 and len(page) == rest + 1 and not page.resembles(start):
                return before + 1, page
    return None


def _sized(plan: RequestPlan, pages: dict[int, Sample]) -> RequestPlan:
    *full, last = map(len, pages.values())
    size = full[0] if len(set(full)) == 1 and last <= full[0] else None
    return replace(plan, pages=pages, paging=plan.paging.model_copy(update={"size": size}))
