"""Turns a walk through a site into the `[follow]` section that reaches all of its tables."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from marketday.infer_source.links.index_pages import unreached_links
from marketday.infer_source.links.site_walk import LinkNode, SiteWalk, has_prices_or_links
from marketday.infer_source.links.url_patterns import pattern_for
from marketday.infer_source.paging.detect import detect_paging
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample, Sampler
from marketday.paginators.indicators import signs, totals
from marketday.paginators.paging import Paging
from marketday.sources import Follow, RequestTemplate
from marketday.sources.definition import MAX_FOLLOW_DEPTH
from marketday.urls import canonical_url

log = logging.getLogger(__name__)

_MAX_URLS_IN_WARNING = 3

TablePage = tuple[LinkNode, Sample]


def without_summaries(tables: Sequence[TablePage]) -> list[TablePage]:
    """Drop the pages, such as a home page, that mostly repeat rows of the full tables."""
    families: defaultdict[Hashable, list[TablePage]] = defaultdict(list)
    for node, sample in tables:
        families[node.family].append((node, sample))
    kept_urls: set[str] = set()
    seen: set[tuple[str, ...]] = set()
    for family in sorted(families.values(), key=lambda family: -len(_distinct_rows(family))):
        rows = _distinct_rows(family)
        if len(rows & seen) * 2 <= len(rows):
            kept_urls.update(node.url for node, _ in family)
            seen |= rows
        else:
            log.info("Skipping pages like %s: they repeat other pages' rows", family[0][0].path)
    return [(node, sample) for node, sample in tables if node.url in kept_urls]


def plan_follow(
    walk: SiteWalk, tables: Sequence[TablePage], depth: int, sampler: Sampler
) -> RequestPlan:
    with_table = [node for node, _ in tables]
    usable = [node for node in walk.nodes if node.page and has_prices_or_links(node.page)]
    without_table = _excluding(usable, with_table)
    on_the_way = _similar_to(list(_ancestors(with_table)), _excluding(walk.nodes[1:], with_table))
    unread = _excluding(walk.nodes, [*with_table, *without_table, *on_the_way])
    wanted = with_table + _similar_to(with_table, unread)
    tables_pattern = pattern_for(_paths(wanted), _paths(without_table))
    follow = Follow(
        tables=tables_pattern,
        # A paginated list of links may get more pages later, and each page is one more hop.
        depth=MAX_FOLLOW_DEPTH if any(node.hops > node.level for node in with_table) else depth,
        pattern=pattern_for(_paths(on_the_way)) if on_the_way else tables_pattern,
        drop=walk.drop,
    )
    read = sum(node.page is not None for node in walk.nodes)
    plan = _detect_table_paging(walk, tables, sampler).with_note(
        "follow.tables",
        f"{len(with_table):,} of the {read:,} pages read have the table, "
        f"such as {with_table[0].path}.",
    )
    if on_the_way:
        reason = f"Pages such as {on_the_way[0].path} lead to the tables."
        plan = plan.with_note("follow.pattern", reason)
    indexes = _excluding([walk.nodes[0], *_ancestors(with_table)], with_table)
    if problem := next(unreached_links(walk, indexes, [*wanted, *on_the_way], sampler), None):
        plan = plan.marked_incomplete(1, problem, "follow")
    return replace(
        plan,
        request=RequestTemplate(url=walk.nodes[0].url, encoding=sampler.encoding),
        follow=follow,
        warnings=[*plan.warnings, *_skipped_page_warnings(walk, with_table, without_table)],
    )


def _detect_table_paging(
    walk: SiteWalk, tables: Sequence[TablePage], sampler: Sampler
) -> RequestPlan:
    """The paging of the first table that has a pager, with only the counts that all tables have."""
    samples = [sample for _, sample in tables if sample]
    paged = [sample for sample in samples if signs.has_more(signs.find_signs(sample))]
    example = (paged or samples)[0]
    plan = detect_paging(example.url, example, sampler, try_numbered=False)
    unpaged = replace(plan, paging=Paging(), notes={}, warnings=())
    if plan.paging.paginator.placeholder:  # a followed link has no placeholder to fill
        problem = "The tables are paginated with a cursor, which [follow] does not support."
        return unpaged.marked_incomplete(len(example), problem)
    # "Next" may lead to the next product. Its table is reached anyway, and must count only once.
    reached = {canonical_url(node.url) for node in walk.nodes}
    later = {canonical_url(page.url) for number, page in plan.pages.items() if number > 1}
    if plan.paging.by == "link" and later and later <= reached:
        log.info("The next link leads to another table, so it is not used for paging")
        return unpaged
    cleared: dict[str, object] = {"order": None}
    for key in ("total", "pages"):
        pick = getattr(plan.paging, key)
        if pick and any(totals.read_count(sample, pick) is None for _, sample in tables):
            cleared[key] = None
    if len(set(map(len, paged))) > 1 or max(map(len, samples)) > len(example):
        cleared["size"] = None
    notes = {key: note for key, note in plan.notes.items() if key.partition(".")[2] not in cleared}
    return replace(plan.with_paging(**cleared), notes=notes)


def _skipped_page_warnings(
    walk: SiteWalk, with_table: list[LinkNode], without_table: list[LinkNode]
) -> Iterator[str]:
    priced = [node for node in without_table if node.page and node.page.has_prices]
    explained = [*priced, *_ancestors(with_table), walk.nodes[0]]
    nodes_by_warning = {
        "Skipped, because their prices have another layout or repeat other pages": priced,
        "Skipped, because they have no table, although their URLs look like the tables' URLs": (
            _excluding(_similar_to(with_table, without_table), explained)
        ),
        "These pages could not be read": [node for node in walk.nodes if node.failure],
        "The site is large, so the patterns are based on a sample. Not read": [
            node for node in walk.nodes if not (node.page or node.failure)
        ],
    }
    for warning, nodes in nodes_by_warning.items():
        named, rest = nodes[:_MAX_URLS_IN_WARNING], nodes[_MAX_URLS_IN_WARNING:]
        more = f" and {len(rest):,} more" if rest else ""
        if named:
            yield f"{warning}: {', '.join(_paths(named))}{more}."


def _ancestors(nodes: Sequence[LinkNode]) -> Iterator[LinkNode]:
    """All pages that lead to these, directly or indirectly, except the start page."""
    found: dict[str, LinkNode] = {}
    queue = list(nodes)
    while queue:
        queue = [
            found.setdefault(referrer.url, referrer)
            for node in queue
            for referrer in node.referrers
            if referrer.url not in found
        ]
    return (node for node in found.values() if node.hops)


def _similar_to(examples: Sequence[LinkNode], nodes: Sequence[LinkNode]) -> list[LinkNode]:
    """The `nodes` whose URLs are in the same family as one of the examples."""
    families = {node.family for node in examples}
    return [node for node in nodes if node.family in families]


def _excluding(nodes: Sequence[LinkNode], unwanted: Sequence[LinkNode]) -> list[LinkNode]:
    urls = {node.url for node in unwanted}
    return [node for node in nodes if node.url not in urls]


def _paths(nodes: Sequence[LinkNode]) -> list[str]:
    return [node.path for node in nodes]


def _distinct_rows(tables: Sequence[TablePage]) -> set[tuple[str, ...]]:
    return {row for _, sample in tables for row in sample.rows}
