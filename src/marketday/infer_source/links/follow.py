"""From a tour of a site, the `[follow]` that reaches all of its tables."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from marketday.infer_layout import NoPrices
from marketday.infer_source.draft import RequestPlan
from marketday.infer_source.links import url_patterns
from marketday.infer_source.links.site_walk import LinkNode, SiteWalk, is_sound
from marketday.infer_source.paging import has_more, totals
from marketday.infer_source.paging.detect import capped, find_pager
from marketday.infer_source.sampler import Sample, Sampler
from marketday.paginators.paging import Paging
from marketday.sources import Follow, RequestTemplate
from marketday.urls import canonical_url

MAX_DEPTH = 20
_NAMED = 3

Table = tuple[LinkNode, Sample]


def without_summaries(tables: Sequence[Table]) -> list[Table]:
    """A home page or a group's page may repeat rows of the full tables, which must count once."""
    kinds: defaultdict[Hashable, list[Table]] = defaultdict(list)
    for stop, sample in tables:
        kinds[url_patterns.family(stop.address)].append((stop, sample))
    kept: list[Table] = []
    seen: set[tuple[str, ...]] = set()
    for kind in sorted(kinds.values(), key=lambda kind: -len({r for _, s in kind for r in s.rows})):
        rows = {row for _, sample in kind for row in sample.rows}
        if len(rows & seen) * 2 <= len(rows):
            kept += kind
            seen |= rows
    stops = {stop.url for stop, _ in kept}
    return [table for table in tables if table[0].url in stops]


def plan_links(
    tour: SiteWalk, tables: Sequence[Table], depth: int, sampler: Sampler
) -> RequestPlan:
    held = [stop for stop, _ in tables]
    others = _except([s for s in tour.stops if s.visit and is_sound(s.visit)], held)
    on_the_way = _like(list(_referrers(held)), _except(tour.stops[1:], held))
    unseen = _except(tour.stops, [*held, *others, *on_the_way])
    wanted = url_patterns.cover(_addresses(held + _like(held, unseen)), _addresses(others))
    follow = Follow(
        tables=wanted,
        # Pages of links that are themselves paged may grow more of them.
        depth=MAX_DEPTH if any(stop.hops > stop.level for stop in held) else depth,
        pattern=url_patterns.cover(_addresses(on_the_way)) if on_the_way else wanted,
        drop=tour.drop,
    )
    plan = _paging(tour, tables, sampler)
    call = RequestTemplate(url=tour.stops[0].url, encoding=sampler.encoding)
    visited = sum(stop.visit is not None for stop in tour.stops)
    found = (
        f"{len(held):,} of the {visited:,} pages read hold the table, such as {held[0].address}."
    )
    plan = plan.noting("follow.tables", found)
    if on_the_way:
        plan = plan.noting("follow.pattern", f"Pages such as {on_the_way[0].address} lead there.")
    warnings = [*plan.warnings, *_doubts(tour, held, others)]
    return replace(plan, request=call, follow=follow, warnings=warnings)


def _paging(tour: SiteWalk, tables: Sequence[Table], sampler: Sampler) -> RequestPlan:
    """As the first table that has a pager shows it, with the counts that all tables declare."""
    samples = [sample for _, sample in tables if sample]
    paged = [sample for sample in samples if has_more.of_more(sample)]
    example = (paged or samples)[0]
    plan = find_pager(example.url, example, sampler, numbered=False)
    unpaged = replace(plan, paging=Paging(), notes={}, warnings=())
    if plan.paging.by == "cursor":
        return capped(unpaged, len(example), "Tables behind links cannot be paged by a cursor.")
    # "Next" may lead to the next product, whose table is reached anyway and must count once.
    reached = {canonical_url(stop.url) for stop in tour.stops}
    later = {canonical_url(page.url) for number, page in plan.pages.items() if number > 1}
    if plan.paging.by == "link" and later and later <= reached:
        return unpaged
    keys: dict[str, object] = {"order": None}
    for key in ("total", "pages"):
        pick = getattr(plan.paging, key)
        if pick and any(totals.value(sample, pick) is None for _, sample in tables):
            keys[key] = None
    if len(set(map(len, paged))) > 1 or max(map(len, samples)) > len(example):
        keys["size"] = None
    notes = {key: note for key, note in plan.notes.items() if key.partition(".")[2] not in keys}
    return replace(plan.paged(**keys), notes=notes)


def _doubts(tour: SiteWalk, held: list[LinkNode], others: list[LinkNode]) -> Iterator[str]:
    priced = [s for s in others if s.visit and not isinstance(s.visit.guess, NoPrices)]
    doubts = {
        "Left out, as their prices are laid out otherwise or repeat those of other pages": priced,
        "Left out, as they have no table, though their addresses are like those that do": (
            _except(_like(held, others), [*priced, *_referrers(held), tour.stops[0]])
        ),
        "These could not be read": [stop for stop in tour.stops if stop.failure],
        "The site is large, so the patterns rest on a sample. Not looked at": [
            stop for stop in tour.stops if not (stop.visit or stop.failure)
        ],
    }
    for doubt, stops in doubts.items():
        more = f" and {len(stops) - _NAMED:,} more" if len(stops) > _NAMED else ""
        if stops:
            yield f"{doubt}: {', '.join(_addresses(stops[:_NAMED]))}{more}."


def _referrers(stops: Sequence[LinkNode]) -> Iterator[LinkNode]:
    """All that lead to these, however far back."""
    found: dict[str, LinkNode] = {}
    waiting = list(stops)
    while waiting:
        waiting = [
            found.setdefault(r.url, r) for s in waiting for r in s.referrers if r.url not in found
        ]
    return (stop for stop in found.values() if stop.hops)


def _like(examples: Sequence[LinkNode], stops: Sequence[LinkNode]) -> list[LinkNode]:
    """Those of `stops` whose addresses are like the examples'."""
    kinds = {url_patterns.family(stop.address) for stop in examples}
    return [stop for stop in stops if url_patterns.family(stop.address) in kinds]


def _except(stops: Sequence[LinkNode], unwanted: Sequence[LinkNode]) -> list[LinkNode]:
    urls = {stop.url for stop in unwanted}
    return [stop for stop in stops if stop.url not in urls]


def _addresses(stops: Sequence[LinkNode]) -> list[str]:
    return [stop.address for stop in stops]
