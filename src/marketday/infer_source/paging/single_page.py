"""The plan for a page whose list has no other page that could be reached."""

from dataclasses import replace

from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample
from marketday.paginators.indicators import signs, totals
from marketday.paginators.indicators.markers import find_markers
from marketday.paginators.paging import Paging
from marketday.sources import RequestTemplate


def plan_single_page(request: RequestTemplate, page: Sample, seen: list[signs.Sign]) -> RequestPlan:
    """Say only what was seen: the absence of a pager does not prove that the list ends here."""
    plan = _add_guards(RequestPlan(request, Paging(), {1: page}, len(page)))
    if signs.has_more(seen):
        problem = f"The page {seen[0].text}, but no way to request its other pages was found."
        return plan.marked_incomplete(len(page), problem)
    plan = _with_watch(plan)
    if seen:
        warning = (
            f"The page {seen[0].text}, so the list may have more. No way to request more was "
            "found. Check on the site. If it has more rows, write [paging] yourself."
        )
        return replace(plan.with_note("paging", warning), warnings=[warning])
    if evidence := signs.end_evidence(page):
        return plan.with_note("paging", f"The page is the whole list: it {evidence}.")
    note = "No sign of more pages was found, so only this page is read."
    return plan.with_note("paging", note)


def _with_watch(plan: RequestPlan) -> RequestPlan:
    """A busy day may have a pager that no page had today."""
    page = plan.pages[1]
    if signs.clear_sign(page.document, page.table, len(page), page.encoding):
        return plan
    reason = "A crawl holds the days back if a response ever shows that it has more pages."
    return plan.with_paging(watch=True).with_note("paging.watch", reason)


def _add_guards(plan: RequestPlan) -> RequestPlan:
    """Keys with which a crawl notices, on any later day, that the one page is not enough."""
    page = plan.pages[1]
    is_partial = signs.has_more(signs.find_signs(page))
    markers = [m for m in find_markers(page) if not m.value.in_source and m.says_more == is_partial]
    if markers:
        reason = f"A crawl holds the days back when {markers[0].value} says that there is more."
        plan = plan.with_paging(next=markers[0].pick).with_note("paging.next", reason)
    for count in totals.declared_counts(page) if is_partial else ():
        if count.key == "total" and count.is_reliable and count.value > len(page):
            return plan.with_paging(total=count.pick)
    for limit in () if signs.end_evidence(page) else signs.size_limits(page):
        if limit.rows > len(page) and not limit.in_source:
            reason = f"A response has at most this many rows, because of {limit.place}."
            return plan.with_paging(cap=limit.rows).with_note("paging.cap", reason)
    return plan
