"""Compares the rows that a search form gives for one period with different settings."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from marketday.infer_source.dates import lists
from marketday.infer_source.dates.query import DateProbe, Reply
from marketday.paginators.indicators import signs
from marketday.sources import RequestTemplate


def fullest_hit(probe: DateProbe) -> Reply:
    """A limit on the number of rows is likeliest to show there."""
    return max(probe.hits, key=lambda hit: len(hit.sample or ()))


def reply_to(probe: DateProbe, request: RequestTemplate, like: Reply) -> Reply:
    """The reply to another request, for the period of `like`."""
    return probe.changed(replace(probe.query, request=request)).ask(like.period)


def with_request(probe: DateProbe, request: RequestTemplate) -> DateProbe:
    return probe.repeated(replace(probe.query, request=request))


def contains(probe: DateProbe, whole: Reply, parts: Sequence[Reply]) -> bool:
    """Whether `whole` has the rows of all `parts`. Lists with pages are compared by length."""
    if not (whole.is_hit and whole.sample):
        return False
    if not signs.has_more(signs.find_signs(whole.sample)):
        return all(part.prices <= whole.prices for part in parts)
    if not any(part.prices & whole.prices for part in parts):
        return False
    total, *counts = (lists.count_rows(probe, reply) for reply in (whole, *parts))
    return total is not None and total >= sum(filter(None, counts))


def only_reorder(probe: DateProbe, own: Reply, others: Collection[Reply]) -> bool:
    """Whether all are the same list with pages. Each order then has another first page."""
    if not (own.sample and signs.has_more(signs.find_signs(own.sample))):
        return False
    if not others or not all(other.is_hit for other in others):
        return False
    total, seen = lists.sample_pages(probe, own)
    for other in others:
        count, rows = lists.sample_pages(probe, other)
        # Two random samples of one list share this many rows.
        if not total or count != total or len(seen & rows) < len(seen) * len(rows) / total / 2:
            return False
    return True


def share_most_rows(one: Reply, other: Reply) -> bool:
    return 2 * len(one.prices & other.prices) > min(len(one.prices), len(other.prices))
