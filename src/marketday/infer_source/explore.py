"""Visits a site, and finds its table and the way to all of its pages."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import NamedTuple

from marketday.errors import MarketdayError, PageError
from marketday.infer_layout import Guess, NoPrices
from marketday.infer_source.draft import RequestPlan
from marketday.infer_source.links import common_layout, follow, site_walk, url_patterns
from marketday.infer_source.paging.detect import find_pager
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.infer_source.sampler import Sample, Sampler
from marketday.messages import Request
from marketday.urls import normalise


class Exploration(NamedTuple):
    guess: Guess
    plan: RequestPlan
    shown: list[Sample]
    """The inspected page, or the tables behind its links."""


def survey(address: str, depth: int, visitor: ProbeClient) -> Exploration:
    url, start = _open(address, depth, visitor)
    if depth and (found := _behind_links(start, depth, visitor.on_site())):
        return found
    if isinstance(start.guess, NoPrices):
        raise NoPrices(f"{start.guess}\n{_advice(start, depth)}")
    if isinstance(start.guess, MarketdayError):
        raise start.guess
    sampler = Sampler(visitor, start.guess.layout, start.encoding)
    # The first response may have been a short or a wrong one.
    given = sampler.read(start.document.response)
    given = max(sampler.take(Request(url)) or given, given, key=len)
    if not given:
        raise NoPrices("Its table has no rows.")
    return Exploration(start.guess, find_pager(url, given, sampler), [given])


def _open(address: str, depth: int, visitor: ProbeClient) -> tuple[str, ProbedPage]:
    """Words in an address are sent as the site's own form would, once its encoding is known."""
    enough = site_walk.is_sound if depth else lambda visit: not isinstance(visit.guess, NoPrices)
    url = normalise(address, address) or address
    visit = visitor.visit(url, enough, probe=False)
    if (own := normalise(address, address, visit.encoding) or url) != url:
        return own, visitor.visit(own, enough, probe=False)
    return url, visit


def _behind_links(start: ProbedPage, depth: int, visitor: ProbeClient) -> Exploration | None:
    walked = site_walk.tour(start, start.document.response.url, depth, visitor)
    visits = [(stop, stop.visit) for stop in walked.stops if stop.visit]
    if not (guess := common_layout.best_guess([visit for _, visit in visits])):
        for _, visit in visits:
            if isinstance(visit.guess, MarketdayError) and not isinstance(visit.guess, NoPrices):
                raise visit.guess
        return None
    kinds = {
        url_patterns.family(s.address) for s, v in visits if common_layout.read(v, guess.layout)
    }
    siblings = [visit for stop, visit in visits if url_patterns.family(stop.address) in kinds]
    guess = common_layout.allowing_empty(guess, siblings)
    sampler = Sampler(visitor, guess.layout, start.encoding)
    tables = follow.without_summaries(list(_tables(walked, kinds, sampler)))
    if not any(sample and stop.hops for stop, sample in tables):
        return None
    plan = follow.plan_links(walked, tables, depth, sampler)
    # A page may have two addresses.
    shown = {tuple(sample.rows): sample for _, sample in tables if sample}
    return Exploration(guess, plan, list(shown.values()))


def _tables(
    walked: site_walk.SiteWalk, kinds: set[Hashable], sampler: Sampler
) -> Iterator[follow.Table]:
    for stop in walked.stops:
        if stop.visit and url_patterns.family(stop.address) in kinds:
            with suppress(PageError):
                yield stop, sampler.read(stop.visit.document.response)


def _advice(start: ProbedPage, depth: int) -> str:
    further = f"No page within {depth} of its links has any: try --depth {depth + 1}."
    links = further if depth else "If the prices lie behind its links, try --depth 1 or 2."
    if "<script" not in start.document.text.lower():
        return links
    return (
        f"{links} The page may also need JavaScript: then inspect the address that it loads its "
        "prices from, which the Network tab of a browser's developer tools shows."
    )
