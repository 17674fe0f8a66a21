"""Detects how a list is paginated. Only what was verified on the site's pages is kept."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from marketday.extract.layout import Pick
from marketday.infer_source.paging import has_more, totals
from marketday.infer_source.paging.chained import plan_chained
from marketday.infer_source.paging.next_selector import next_selectors
from marketday.infer_source.paging.numbered import plan_numbered
from marketday.infer_source.paging.parameters import find_page_parameters
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample, Sampler
from marketday.paginators.paging import Paging
from marketday.sources import RequestTemplate

log = logging.getLogger(__name__)

_COUNT_DESCRIPTIONS = {
    "total": "its total",
    "pages": "its number of pages",
    "number": "each page's number",
}


def detect_paging(
    url: str, given: Sample, sampler: Sampler, *, try_numbered: bool = True
) -> RequestPlan:
    """Try numbered pages first, because a crawl can fetch those in parallel, then chained ones."""
    evidence = has_more.find_evidence(given)
    log.info("The page %s", evidence or "shows no sign of more pages")
    parameters = find_page_parameters(url, given, has_more=bool(evidence)) if try_numbered else []
    plans = (plan_numbered(parameter, given, sampler) for parameter in parameters)
    if plan := next(filter(None, plans), None) or plan_chained(url, given, sampler):
        log.info("Paging by %s works on %d pages", plan.paging.by, len(plan.pages))
        return _check_declared_total(_add_order(_add_picks(_add_paging_note(plan))))
    request = RequestTemplate(url=url, encoding=sampler.encoding)
    single = RequestPlan(request, Paging(), {1: given}, len(given))
    if evidence:
        problem = f"The page {evidence}, but no way to request its other pages was found."
        return single.marked_incomplete(len(given), problem)
    return _add_picks(single.with_note("paging", "No pager was found: the page is the whole list."))


def _add_paging_note(plan: RequestPlan) -> RequestPlan:
    paging, last = plan.paging, max(plan.pages)
    size = f" of {paging.size:,} rows" if paging.size else ""
    end = "the last" if plan.total else "not the last"
    checked = f"Checked on {len(plan.pages):,} of them, up to page {last:,}, which is {end}."
    return plan.with_note(
        "paging.by", f"Pages{size} are found {paging.paginator.description}. {checked}"
    )


def _add_picks(plan: RequestPlan) -> RequestPlan:
    """Add the picks for the total, the number of pages, the page number and the next page."""
    paginator = plan.paging.paginator
    first = paginator.site_number(1) if plan.paging.by == "page" else None
    picks = totals.verified_picks(plan.pages, plan.total, first)
    for key in picks:
        value = f", {plan.total:,} rows" if key == "total" else ""
        reason = f"The list declares {_COUNT_DESCRIPTIONS[key]}{value}."
        plan = plan.with_note(f"paging.{key}", reason)
    if "total" not in picks:
        reason = "No total could be verified, so the proof is `exhausted`."
        plan = plan.with_note("paging.total", reason)
        if paginator.is_numbered and (pick := next(_verified_next_picks(plan), None)):
            picks["next"] = pick
            plan = plan.with_note("paging.next", "Every page except the last has a next link.")
    return plan.with_paging(**picks)


def _verified_next_picks(plan: RequestPlan) -> Iterator[Pick]:
    """The picks that find a next link on every page except the last."""
    start, last = plan.pages[1], max(plan.pages)
    picks = [Pick(json=c.path) for c in start.controls if c.path and c.role == "next"]
    picks += [Pick(css=selector, attribute="href") for selector, _ in next_selectors(start)]
    for pick in picks:
        if all(bool(page.document.pick(pick)) == (n < last) for n, page in plan.pages.items()):
            yield pick


def _add_order(plan: RequestPlan) -> RequestPlan:
    days = [day for number in sorted(plan.pages) for day in plan.pages[number].page.days]
    if plan.total and days[0] > days[-1] and all(a >= b for a, b in pairwise(days)):
        reason = f"On the pages read, the dates are in descending order: {days[0]} to {days[-1]}."
        return plan.with_paging(order="newest-first").with_note("paging.order", reason)
    return plan


def _check_declared_total(plan: RequestPlan) -> RequestPlan:
    """Warn if the pages end before the declared total. Some sites show only the first N pages."""
    counts = totals.declared_counts(plan.pages[1])
    declared = max((c.value for c in counts if c.key == "total" and c.is_reliable), default=0)
    if plan.paging.total or not plan.total or declared <= plan.total:
        return plan
    problem = f"The site declares {declared:,} rows, but its pages end after {plan.total:,}."
    if len(plan.pages[max(plan.pages)]) == plan.paging.size:
        return plan.marked_incomplete(plan.total, problem)
    return replace(plan, warnings=[*plan.warnings, problem])
