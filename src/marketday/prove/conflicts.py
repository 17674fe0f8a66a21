"""Finds pages that look valid one by one, but cannot all be right.

A server can return the wrong page, or sort equal rows differently for each request. The row count
is then correct, but some rows appear twice and others never appear. Missing rows cannot be seen, so
this module looks for the signs that come with them:

- The same row or id is on two pages.
- A newer row follows an older one in a newest-first list.
- Two responses had different rows at the same position.
- A page is next to a page that failed. It could be a copy of that page, and nothing would show it.

Most signs can also be harmless: sites really do list a quote twice. So a conflict only means "read
this page again", and it ends when a second response confirms the page. A few can never be harmless,
such as a repeated id. Those last until the page changes or `ListTracker` gives it up.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, pairwise
from typing import NamedTuple

from marketday.prove.page_map import Gap, Segment


class ConflictKind(Enum):
    OUT_OF_ORDER = auto()
    DISPUTED = auto()
    NEXT_TO_FAILED_PAGE = auto()
    REPEATED_ROWS = auto()


class Conflict(NamedTuple):
    """Why a segment must be read again."""

    kind: ConflictKind
    other_page: int = 0
    """For `REPEATED_ROWS`: the page that has the same rows."""

    def describe(self, describe_page: Callable[[int], str]) -> str:
        """Continues a sentence that starts with the page's name: "page 7 …"."""
        match self.kind:
            case ConflictKind.OUT_OF_ORDER:
                return "is out of order"
            case ConflictKind.DISPUTED:
                return "differs between reads"
            case ConflictKind.NEXT_TO_FAILED_PAGE:
                return "is next to a failed page, and no second read has confirmed it"
            case ConflictKind.REPEATED_ROWS:
                return f"repeats rows of {describe_page(self.other_page)}"


def find_conflicts(
    parts: Sequence[Segment | Gap], *, ordered: bool, relies_on_order: bool
) -> dict[Segment, Conflict]:
    """The segments to read again, each with the reason.

    In an `ordered` list, the order shows which of two conflicting pages is the wrong one. A break
    in the order is a conflict in itself only if the proof `relies_on_order`.
    """
    segments = [part for part in parts if isinstance(part, Segment)]
    misordered = dict.fromkeys(chain.from_iterable(order_breaks(segments) if ordered else []))
    conflicts: dict[Segment, Conflict] = {}
    # If a segment has several conflicts, the last one found is reported.
    for kind, candidates in (
        (ConflictKind.OUT_OF_ORDER, [*misordered] if relies_on_order else []),
        (ConflictKind.DISPUTED, [segment for segment in segments if segment.disputed]),
        (ConflictKind.NEXT_TO_FAILED_PAGE, [*_next_to_failed_pages(parts)]),
    ):
        conflicts |= {segment: Conflict(kind) for segment in candidates if not segment.confirmed}

    pairs = list(_pairs_sharing_rows(segments))
    copies = Counter(segment for pair in pairs if _are_copies(*pair) for segment in pair)
    for a, b in pairs:
        if _repeat_may_be_genuine(a, b, copies):
            to_read = [segment for segment in (a, b) if not segment.confirmed]
        else:
            to_read = [segment for segment in (a, b) if segment in misordered] or [a, b]
        for segment in to_read:
            other = b if segment is a else a
            conflicts[segment] = Conflict(ConflictKind.REPEATED_ROWS, other.page)
    return conflicts


def order_breaks(segments: Sequence[Segment]) -> list[tuple[Segment, ...]]:
    """The segments, and pairs of consecutive segments, in which a newer row follows an older."""
    within = [(segment,) for segment in segments if not segment.newest_first]
    return [*within, *((a, b) for a, b in pairwise(segments) if a.days[-1] < b.days[0])]


def _next_to_failed_pages(parts: Sequence[Segment | Gap]) -> Iterator[Segment]:
    for pair in pairwise(parts):
        if any(isinstance(part, Gap) and part.reason for part in pair):
            yield from (part for part in pair if isinstance(part, Segment))


def _pairs_sharing_rows(segments: Sequence[Segment]) -> Iterator[tuple[Segment, Segment]]:
    """Pairs of segments from different responses that have a row or an id in common."""
    all_keys = [*chain.from_iterable(chain(s.row_hashes, s.ids) for s in segments)]
    if len(set(all_keys)) == len(all_keys):
        return
    last_seen: dict[int, Segment] = {}
    for segment in segments:
        keys = dict.fromkeys(chain(segment.row_hashes, segment.ids), segment)
        if not last_seen.keys().isdisjoint(keys):
            for other in dict.fromkeys(last_seen[key] for key in keys if key in last_seen):
                if other.summary is not segment.summary:
                    yield other, segment
        last_seen |= keys


def _are_copies(a: Segment, b: Segment) -> bool:
    """Whether two pages at different positions have exactly the same rows."""
    return a.page_start != b.page_start and a.summary.row_hashes == b.summary.row_hashes


def _repeat_may_be_genuine(a: Segment, b: Segment, copies: Counter[Segment]) -> bool:
    """Whether the site may really list the shared rows twice. `copies` counts each one's copies."""
    if not set(a.ids).isdisjoint(b.ids):
        return False
    if not _are_copies(a, b):
        # If the list grew between the two reads, a copy is shifted: it has most rows, not all.
        shared = len(set(a.summary.row_hashes).intersection(b.summary.row_hashes))
        return (
            a.summary.total == b.summary.total or shared < max(len(a.summary), len(b.summary)) / 2
        )
    # A copy is usually one page served in place of another. To count as two pages, the responses
    # must differ outside the rows, and not because of something like a timestamp.
    distinct = a.summary.body != b.summary.body and a.body_confirmed and b.body_confirmed
    return distinct and (copies[a] == copies[b] == 1 or len(set(a.summary.row_hashes)) == 1)
