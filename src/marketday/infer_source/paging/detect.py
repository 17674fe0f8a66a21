"""Finds how a list is divided into pages, and keeps only what its pages bear out."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from marketday.extract.layout import Pick
from marketday.infer_source import draft
from marketday.infer_source.draft import RequestPlan
from marketday.infer_source.paging import has_more, parameters, totals
from marketday.infer_source.paging.chained import by_chain
from marketday.infer_source.paging.next_selector import next_selectors
from marketday.infer_source.paging.numbered import by_number
from marketday.infer_source.sampler import Sample, Sampler
from marketday.paginators.paging import Paging
from marketday.sources import RequestTemplate

_COUNTS = {"total": "its total", "pages": "its number of pages", "number": "each page's number"}


def find_pager(url: str, given: Sample, sampler: Sampler, *, numbered: bool = True) -> RequestPlan:
    sign = has_more.of_more(given)
    candidates = parameters.candidates(url, given, has_more=bool(sign)) if numbered else []
    plans = (by_number(slot, given, sampler) for slot in candidates)
    if plan := next(filter(None, plans), None) or by_chain(url, given, sampler):
        return _checked_against_total(_with_order(_with_picks(_with_reason(plan))))
    alone = RequestPlan(
        RequestTemplate(url=url, encoding=sampler.encoding), Paging(), {1: given}, len(given)
    )
    if sign:
        problem = f"The page {sign}, but no way to its other pages was found."
        return capped(alone, len(given), problem)
    return _with_picks(alone.noting("paging", "No pager was found: the page is the whole list."))


def _with_reason(plan: RequestPlan) -> RequestPlan:
    paging, last = plan.paging, max(plan.pages)
    size = f" of {paging.size:,} rows" if paging.size else ""
    end = "the last" if plan.total else "not the last"
    checked = f"Checked on {len(plan.pages):,} of them, up to page {last:,}, which is {end}."
    return plan.noting(
        "paging.by", f"Pages{size} are found {paging.paginator.description}. {checked}"
    )


def _with_picks(plan: RequestPlan) -> RequestPlan:
    paging = plan.paging
    first = paging.paginator.site_number(1) if paging.by == "page" else None
    found = totals.borne_out(plan.pages, plan.total, first)
    for key in found:
        value = f", {plan.total:,} rows" if key == "total" else ""
        plan = plan.noting(f"paging.{key}", f"The list declares {_COUNTS[key]}{value}.")
    if "total" not in found:
        plan = plan.noting("paging.total", "No total was borne out, so the proof is `exhausted`.")
    if (
        paging.paginator.is_numbered
        and "total" not in found
        and (pick := next(_next_picks(plan), None))
    ):
        found["next"] = pick
        plan = plan.noting("paging.next", "Each page but the last leads to a next one.")
    return plan.paged(**found)


def _next_picks(plan: RequestPlan) -> Iterator[Pick]:
    start, last = plan.pages[1], max(plan.pages)
    found = [Pick(json=c.path) for c in start.controls if c.path and c.role == "next"]
    found += [draft.pick_at(selector, "href") for selector, _ in next_selectors(start)]
    for pick in found:
        if all(bool(page.document.pick(pick)) == (n < last) for n, page in plan.pages.items()):
            yield pick


def _with_order(plan: RequestPlan) -> RequestPlan:
    days = [day for number in sorted(plan.pages) for day in plan.pages[number].page.days]
    if plan.total and days[0] > days[-1] and all(a >= b for a, b in pairwise(days)):
        reason = f"Dates only fall on the pages read, from {days[0]} to {days[-1]}."
        return plan.paged(order="newest-first").noting("paging.order", reason)
    return plan


def _checked_against_total(plan: RequestPlan) -> RequestPlan:
    """Some sites show only their first so many pages."""
    said = [c.value for c in totals.declared(plan.pages[1]) if c.key == "total" and c.is_sure]
    if plan.paging.total or not plan.total or max(said, default=0) <= plan.total:
        return plan
    problem = f"The site declares {max(said):,} rows, but its pages end after {plan.total:,}."
    if len(plan.pages[max(plan.pages)]) == plan.paging.size:
        return capped(plan, plan.total, problem)
    return replace(plan, warnings=[*plan.warnings, problem])


def capped(plan: RequestPlan, rows: int, problem: str) -> RequestPlan:
    warning = (
        f"THIS IS NOT THE WHOLE LIST. {problem} A crawl holds these days back until the "
        "definition's [paging] is completed, and its cap is removed."
    )
    return replace(plan.paged(cap=rows).noting("paging.cap", warning), warnings=[warning])
