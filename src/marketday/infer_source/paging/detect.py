"""Detects how a list is paginated. Only what was verified on the site's pages is kept."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus
from itertools import chain, pairwise

from marketday.extract.layout import Pick
from marketday.infer_source.paging.chained import plan_chained
from marketday.infer_source.paging.guesses import ParameterGuesser
from marketday.infer_source.paging.next_selector import next_selectors
from marketday.infer_source.paging.numbered import plan_numbered
from marketday.infer_source.paging.numbered_files import numbered_files
from marketday.infer_source.paging.parameters import find_page_parameters
from marketday.infer_source.paging.single_page import plan_single_page
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample, Sampler
from marketday.paginators.indicators import phrases, signs, totals
from marketday.paginators.indicators.markers import Marker, find_markers
from marketday.paginators.paging import Paging
from marketday.sources import RequestTemplate

log = logging.getLogger(__name__)

_COUNT_DESCRIPTIONS = {
    "total": "its total",
    "pages": "its number of pages",
    "number": "each page's number",
}


def detect_paging(
    start: str | RequestTemplate, given: Sample, sampler: Sampler, *, try_numbered: bool = True
) -> RequestPlan:
    """Try numbered pages first, because a crawl can fetch those in parallel, then chained ones."""
    if isinstance(start, str):
        start = RequestTemplate(url=start, encoding=sampler.encoding)
    seen = signs.find_signs(given)
    log.info("The page %s", seen[0].text if seen else "shows no sign of more pages")
    guesser = ParameterGuesser(start, given, seen, sampler)
    files = [*numbered_files(start, given, seen)]
    # A script that draws the pager is evidence, so its files come before any guess.
    is_drawn = phrases.PAGER_CALL.search(given.code) and not given.links("next")
    shown, guessed = (files, []) if is_drawn else ([], files)
    parameters = chain(
        find_page_parameters(start, given, sampler.values), shown, guesser.page_parameters()
    )
    plans = (plan_numbered(parameter, given, sampler) for parameter in parameters)
    plan = next(filter(None, plans), None) if try_numbered else None
    plan = plan or plan_chained(start, given, sampler)
    if try_numbered and not plan:
        plan = next(filter(None, (plan_numbered(p, given, sampler) for p in guessed)), None)
    if plan and (len(plan.pages) > 1 or not guesser.signs):
        log.info("Paging by %s works on %d pages", plan.paging.by, len(plan.pages))
        return _check_page_after_end(_check_end(_add_order(_add_picks(_add_paging_note(plan)))))
    if try_numbered and seen and not signs.has_more(seen + guesser.signs):
        guesser.try_larger_sizes()
    guesser.try_links_to_all_rows()
    seen = guesser.signs + [s for s in seen if not (guesser.found_end and s == signs.OPEN_RANGE)]
    single = plan_single_page(start, given, seen)
    return single if signs.has_more(seen) else _add_picks(single)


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
    if plan.total is None:
        picks |= totals.plausible_picks(plan.pages)
    for key in picks:
        value = f", {plan.total:,} rows" if key == "total" and plan.total else ""
        reason = f"The list declares {_COUNT_DESCRIPTIONS[key]}{value}."
        plan = plan.with_note(f"paging.{key}", reason)
    if "total" not in picks:
        reason = "No total could be verified, so the proof is `exhausted`."
        plan = plan.with_note("paging.total", reason)
        if paginator.is_numbered and (pick := next(_verified_next_picks(plan), None)):
            picks["next"] = pick
            plan = plan.with_note(
                "paging.next", "Every page except the last says that there is more."
            )
    return plan.with_paging(**picks)


def _verified_next_picks(plan: RequestPlan) -> Iterator[Pick]:
    """The picks that find a next link or a flag on every page except the last."""
    start, last = plan.pages[1], max(plan.pages)
    picks = [c.pick for c in start.controls if c.pick and c.role == "next"]
    picks += [Pick(css=selector, attribute="href") for selector, _ in next_selectors(start)]
    picks += [marker.pick for marker in find_markers(start)]
    for pick in picks:
        says_more = Paging(next=pick).paginator.next_page
        pages = plan.pages.items()
        if all(bool(says_more(page.document, n, page.encoding)) == (n < last) for n, page in pages):
            yield pick


def _add_order(plan: RequestPlan) -> RequestPlan:
    days = [day for number in sorted(plan.pages) for day in plan.pages[number].page.days]
    if plan.total and days and days[0] > days[-1] and all(a >= b for a, b in pairwise(days)):
        reason = f"On the pages read, the dates are in descending order: {days[0]} to {days[-1]}."
        return plan.with_paging(order="newest-first").with_note("paging.order", reason)
    return plan


def _check_end(plan: RequestPlan) -> RequestPlan:
    """Some sites serve only the first N pages, but still say that there is more."""
    if plan.total and (problem := next(_doubts_about_end(plan, plan.total), None)):
        return plan.marked_incomplete(plan.total, problem)
    return plan


def _doubts_about_end(plan: RequestPlan, rows: int) -> Iterator[str]:
    last = max(plan.pages)
    start = plan.pages[1]
    for limit, notice in totals.limit_notices(start):
        if limit == rows:
            yield f'The site says "{notice}", and its pages end after that many.'
    for count in totals.declared_counts(start):
        is_about_list = count.is_reliable or not count.is_vague
        if plan.paging.total:  # only a second total of an API outweighs one that was verified
            is_about_list = count.is_named_total and start.format != "html"
        if is_about_list and count.key == "total" and count.value > rows:
            yield f"The site declares {count.value:,} rows, but its pages end after {rows:,}."
        if is_about_list and count.key == "pages" and count.value > last and not plan.paging.pages:
            yield f"The site declares {count.value:,} pages, but they end after {last:,}."
    # A full last page often says that there is more. The page after it must then say otherwise.
    ends = [page for page in (plan.pages[last], plan.past_end) if page is not None]
    flags = [next(filter(_is_raised_flag, find_markers(page)), None) for page in ends]
    if flags[0] and all(flags):
        value = flags[0].value
        yield f"The last page that could be read, {last:,}, has {value} set to {value.text}."


def _check_page_after_end(plan: RequestPlan) -> RequestPlan:
    """After a full last page, a crawl takes only an empty page, a copy or a 404 as the end."""
    error = plan.past_end_error
    if not error or error.status == HTTPStatus.NOT_FOUND or plan.paging.total:
        return plan
    warning = (
        f"The page after the last {error.in_full()}. A crawl cannot tell that from a failure, so "
        "it may hold days back. If that is how the list ends, let `table.empty` match the "
        "response, or add its HTTP status to `request.empty`."
    )
    return replace(plan, warnings=[*plan.warnings, warning])


def _is_raised_flag(marker: Marker) -> bool:
    return marker.is_flag and marker.says_more and not marker.value.in_source
