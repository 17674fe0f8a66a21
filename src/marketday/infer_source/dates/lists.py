"""Finds how the list for a period is paged, and how many days one request can safely cover."""

import logging
from dataclasses import replace
from datetime import date, timedelta

from marketday.infer_source.dates.query import DateProbe, DateQuery, Reply
from marketday.infer_source.paging.detect import detect_paging
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.request_fields import edited, field_named, fields_of, with_field
from marketday.messages import Request
from marketday.paginators.indicators import phrases, signs, totals
from marketday.prove import Period

log = logging.getLogger(__name__)

_RANGE_LENGTHS = (7, 31)
"""A longer range would save few requests, and is more likely to be cut short."""
_YEAR = 366
_MAX_CHAINED_PAGES = 12
_CAP_MULTIPLE = 50


def plan_range(probe: DateProbe) -> tuple[RequestPlan, int] | None:
    """The plan for the longest range that has all rows of its two halves, and its length."""
    last = max(max(hit.days) for hit in probe.hits)
    scratch = probe.changed()  # the refusal of a range is no example of an empty day
    best: tuple[RequestPlan, int] | None = None
    for length in _RANGE_LENGTHS:
        first = last - timedelta(length - 1)
        reply = scratch.ask((first, last))
        if not reply.is_hit or not _has_both_halves(scratch, plan := _plan(scratch, reply), reply):
            log.info("A range of %d days is refused or incomplete", length)
            return best and (_with_cap(best[0], reply), best[1])
        if len({day for page in plan.pages.values() for day in page.page.days}) > 1:
            best = plan, length
        if plan.paging.paginator.is_chained and len(plan.pages) > _MAX_CHAINED_PAGES:
            return best
    if best and not best[0].paging.paginator.is_paged:
        return _with_cap(best[0], scratch.ask((last - timedelta(_YEAR), last))), best[1]
    return best


def plan_day(probe: DateProbe) -> RequestPlan:
    """A short day may have no pager, so use the longest of the days that were seen."""
    reply = max(probe.hits, key=_size)
    plan = _plan(probe, reply)
    if not plan.paging.paginator.is_paged and _has_page_number(reply.query):
        if smaller := _with_smaller_pages(probe, reply):
            return smaller
        probe.ask_latest_weeks()
        if (longest := max(probe.hits, key=_size)) is not reply:
            longer = _plan(probe, longest)
            # Paging that disagrees with the site's total is worse than a day that is held back.
            if longer.paging.total or not plan.paging.total:
                reply, plan = longest, longer
    if plan.paging.paginator.is_numbered and not (plan.paging.total or plan.paging.pages):
        # Without a total, a crawl searches for each day's last page. Links take fewer requests.
        chained = with_session_check(probe, _plan(probe, reply, try_numbered=False))
        if chained.paging.by == "link" and chained.total == plan.total and not chained.paging.cap:
            return chained
    return plan


def plan_longest(probe: DateProbe) -> RequestPlan:
    """A short list may have no pager."""
    return _plan(probe, max(probe.hits, key=_size))


def count_rows(probe: DateProbe, reply: Reply) -> int | None:
    """On all pages of the reply's list. None if its end cannot be reached."""
    has_more, rows = _size(reply)
    if not has_more:
        return rows
    plan = _plan(probe, reply)
    return None if plan.paging.cap else plan.total


def sample_pages(probe: DateProbe, reply: Reply) -> tuple[int | None, set[tuple[str, ...]]]:
    """The length of the reply's list, and the rows on the pages that were read to find it."""
    plan = _plan(probe, reply)
    return plan.total, {row for page in plan.pages.values() for row in page.rows}


def _size(reply: Reply) -> tuple[bool, int]:
    page = reply.sample
    return (signs.has_more(signs.find_signs(page)), len(page)) if page else (False, 0)


def _has_page_number(query: DateQuery) -> bool:
    return any(phrases.is_page_parameter(sent.name) for sent in fields_of(query.request))


def with_session_check(probe: DateProbe, plan: RequestPlan) -> RequestPlan:
    """A crawl reads several periods at once, so page 2 must not depend on the latest search."""
    if not plan.paging.paginator.is_chained or 2 not in plan.pages:
        return plan
    start, second = plan.pages[1], plan.pages[2]
    onward = plan.paging.paginator.next_page(start.document, 1, start.encoding)
    shown = frozenset(start.page.days)
    others = (h for h in probe.hits if h.days != shown or not start.resembles(h.sample or start))
    other = next(others, None)
    if not (other and isinstance(onward, Request)):
        return plan
    probe.ask(other.period, other.query, again=True)
    sampler = probe.sampler(other.query, (min(shown), max(shown)))
    if (again := sampler.fetch(sampler.linked(onward))) and again.resembles(second):
        return plan
    problem = (
        "The site keeps the search in its session, so its later pages depend on other requests."
    )
    return plan.marked_incomplete(len(start), problem)


def with_trusted_redirects(probe: DateProbe, plan: RequestPlan) -> RequestPlan:
    """A site may save each search in the session, and redirect to one page of results."""
    hits = probe.hits
    responses = [hit.document.response for hit in hits if hit.document and hit.is_redirected]
    is_one_page = len(responses) > 1 and len({response.url for response in responses}) == 1
    if len(responses) < len(hits) or not (is_one_page or any(r.lost_form for r in responses)):
        return plan
    note = "The site redirects each search to its results, so a crawl sends one at a time."
    plan = replace(plan, request=edited(plan.request, trust_redirects=True))
    return plan.with_note("request.trust_redirects", note)


def _plan(probe: DateProbe, reply: Reply, *, try_numbered: bool = True) -> RequestPlan:
    assert reply.sample
    sampler = probe.sampler(reply.query, reply.period)
    # The first response may have been a short page, and a session may need this search again.
    given = max(sampler.get(reply.query.build(reply.period)) or reply.sample, reply.sample, key=len)
    return detect_paging(reply.query.request, given, sampler, try_numbered=try_numbered)


def _has_both_halves(probe: DateProbe, plan: RequestPlan, whole: Reply) -> bool:
    first, last = whole.period
    days = {day for page in plan.pages.values() for day in page.page.days}
    middle: date = min(days) + (last - min(days)) // 2
    halves = [(first, middle), (middle + timedelta(1), last)]
    counts = [_count(probe, plan, half) if half[0] <= half[1] else 0 for half in halves]
    is_within = first <= min(days) and max(days) <= last
    return is_within and None not in counts and sum(filter(None, counts)) == plan.total


def _count(probe: DateProbe, plan: RequestPlan, period: Period) -> int | None:
    reply = probe.ask(period)
    if not (reply.is_hit and reply.sample):
        return 0
    if plan.paging.total:
        return totals.read_count(reply.sample, plan.paging.total)
    return _plan(probe, reply).total if plan.paging.paginator.is_paged else len(reply.sample)


def _with_cap(plan: RequestPlan, longer: Reply) -> RequestPlan:
    """A longer range that stops at a round number of rows shows the site's limit."""
    rows = len(longer.sample or ())
    is_cut = rows > (plan.total or 0) and not rows % _CAP_MULTIPLE
    if plan.paging.paginator.is_paged or plan.paging.cap or not is_cut:
        return plan
    note = f"A long range stops at {rows:,} rows. A crawl splits a range that reaches that many."
    return plan.with_paging(cap=rows).with_note("paging.cap", note)


def _with_smaller_pages(probe: DateProbe, reply: Reply) -> RequestPlan | None:
    """If every day that was seen fits on one page, test the paging with a smaller page size."""
    assert reply.sample
    rows = len(reply.sample)
    own = [(k.parameter, k.rows) for k in signs.size_limits(reply.sample) if k.parameter]
    # Without a size of its own, the request gets one that the site is known to allow.
    sizes = own[:1] or [(name, rows) for name in phrases.COMMON_SIZE_PARAMETERS]
    plans = (_with_size(probe, reply, name, size) for name, size in sizes if 1 < rows <= size)
    return next(filter(None, plans), None)


def _with_size(probe: DateProbe, reply: Reply, parameter: str, size: int) -> RequestPlan | None:
    rows = len(reply.sample or ())
    request = with_field(reply.query.request, parameter, str(-(-rows // 3)))
    small = probe.changed(replace(reply.query, request=request))
    first = small.ask(reply.period)
    if not first.is_hit or len(first.sample or ()) == rows:
        return None
    plan = _plan(small, first)
    is_same_list = plan.total == rows and field_named(plan.request, parameter)
    if not (is_same_list and plan.paging.paginator.is_numbered):
        return None
    plan = replace(plan, request=with_field(plan.request, parameter, str(size)))
    note = f"Each day seen fits on a page of {size:,} rows. Paging was tested on smaller ones."
    return plan.with_paging(size=size).with_note("paging.by", note)
