"""Looks for signs of more on the pages that link to the tables."""

from collections.abc import Iterator, Sequence

from marketday.extract import Cells
from marketday.infer_source.links.site_walk import LinkNode, SiteWalk
from marketday.infer_source.sampler import Sample, Sampler
from marketday.ingest.pages import ParsedPage
from marketday.paginators.indicators import signs
from marketday.urls import canonical_url, without_parameters

_FORWARD_ROLES = ("next", "number", "last", "more")


def unreached_links(
    walk: SiteWalk, indexes: Sequence[LinkNode], onward: Sequence[LinkNode], sampler: Sampler
) -> Iterator[str]:
    """A sentence for each index page that says it has more, but whose pager is not a link.

    `onward` are the tables and the pages that lead to them. An index page's rows are its links
    to those.
    """
    reached = {canonical_url(node.url) for node in walk.nodes if not node.failure}
    paged: set[str] = set()
    problems: dict[str, str] = {}
    for node in indexes:
        if not node.page:
            continue
        count = sum(any(node is other for other in target.referrers) for target in onward)
        rows = ParsedPage(Cells(count, {}), (), sampler.layout)
        sample = Sample(node.page.document, rows, "html", node.page.encoding)
        own = canonical_url(node.url)
        links = (without_parameters(url, walk.drop) for url in sample.links(*_FORWARD_ROLES))
        if others := (set(map(canonical_url, links)) & reached) - {own}:
            paged |= {own, *others}
        elif signs.has_more(seen := signs.find_signs(sample)):
            problems[own] = (
                f"The page of links {node.path} {seen[0].text}, "
                "but no link to its other pages was found."
            )
    yield from (problem for url, problem in problems.items() if url not in paged)
