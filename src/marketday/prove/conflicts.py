"""Pages that each look whole, but cannot all be right."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from marketday.prove.page_map import Gap, Segment


def out_of_order(pieces: Sequence[Segment]) -> list[tuple[Segment, ...]]:
    """Pages, and pairs of pages, in which a newer row follows an older one."""
    within = [(piece,) for piece in pieces if not piece.newest_first]
    return [*within, *((a, b) for a, b in pairwise(pieces) if a.days[-1] < b.days[0])]


def suspects(parts: Sequence[Segment | Gap], ordered: bool, by_order: bool) -> dict[Segment, str]:
    """The pieces to read again, each with what is said of its page if the doubt never lifts.

    In an `ordered` list, the order tells which of two pages that clash is wrong. Only where days
    are proven `by_order` is a break in it a doubt by itself.
    """
    pieces = [part for part in parts if isinstance(part, Segment)]
    shaky = [*(piece for piece in pieces if piece.disputed), *_beside_lost_pages(parts)]
    found = {piece: "differs each time it is read" for piece in shaky if not piece.confirmed}
    breaks = out_of_order(pieces) if ordered else []
    astray = {piece for group in breaks for piece in group}
    repeats = list(_repeats(pieces))
    twins = Counter(piece for pair in repeats if _are_twins(*pair) for piece in pair)
    for a, b in repeats:
        if _could_be_true(a, b, twins):
            doubted = [piece for piece in (a, b) if not piece.confirmed]
        else:
            doubted = [piece for piece in (a, b) if piece in astray] or [a, b]
        for piece in doubted:
            found[piece] = f"repeats rows of page {(b if piece is a else a).page}"
    unconfirmed = [piece for group in breaks for piece in group if by_order and not piece.confirmed]
    return dict.fromkeys(unconfirmed, "is out of order") | found


def _beside_lost_pages(parts: Sequence[Segment | Gap]) -> Iterator[Segment]:
    """A page that stands in for its neighbour goes unnoticed if that neighbour is never seen."""
    for pair in pairwise(parts):
        if any(isinstance(part, Gap) and part.reason for part in pair):
            yield from (part for part in pair if isinstance(part, Segment))


def _repeats(pieces: Sequence[Segment]) -> Iterator[tuple[Segment, Segment]]:
    """Pairs that share a row. With the count right, a row seen twice may hide one never seen."""
    every_key = [*chain.from_iterable(chain(piece.row_hashes, piece.ids) for piece in pieces)]
    if len(set(every_key)) == len(every_key):
        return
    last_seen: dict[int, Segment] = {}
    for piece in pieces:
        keys = dict.fromkeys(chain(piece.row_hashes, piece.ids), piece)
        if not last_seen.keys().isdisjoint(keys):
            for other in dict.fromkeys(last_seen[key] for key in keys if key in last_seen):
                if other.summary is not piece.summary:
                    yield other, piece
        last_seen |= keys


def _are_twins(a: Segment, b: Segment) -> bool:
    return a.origin != b.origin and a.summary.row_hashes == b.summary.row_hashes


def _could_be_true(a: Segment, b: Segment, twins: Counter[Segment]) -> bool:
    """Sites do list a quote twice, but never an id, and a page's twin is mostly that page."""
    if not set(a.ids).isdisjoint(b.ids):
        return False
    if not _are_twins(a, b):  # or twins still, which rows added in between have shifted
        shared = len(set(a.summary.row_hashes).intersection(b.summary.row_hashes))
        return (
            a.summary.total == b.summary.total or shared < max(len(a.summary), len(b.summary)) / 2
        )
    told_apart = a.summary.body != b.summary.body and a.steady and b.steady
    return told_apart and (twins[a] == twins[b] == 1 or len(set(a.summary.row_hashes)) == 1)
