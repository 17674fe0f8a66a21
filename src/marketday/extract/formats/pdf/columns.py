"""Finds a table's columns, from its vertical rules and from the gaps that its rows share."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from marketday.extract.formats.pdf.geometry import FAR, Box, Text, bounds, runs
from marketday.extract.formats.pdf.regions import Region
from marketday.extract.formats.pdf.rules import Ruling
from marketday.extract.formats.pdf.text import DASHES, WORD_GAP, Line, is_amount, phrase_of

_MIN_RULED_SHARE = 0.3
"""The share of the rows that a rule must cross to divide two columns."""
_MAX_CROSSING_SHARE = 0.15
"""Text spans two columns if more than this share of the rows have a gap under it."""
_WIDE_GAP = 2
"""In em. Parts of one cell are closer than this."""

_Stack = list[Text]
"""Phrases that are above each other. A column has one, or several such as "$" and "12.50"."""


@dataclass(frozen=True)
class Columns:
    edges: Sequence[float]
    """The x between each column and the next."""

    def __len__(self) -> int:
        return len(self.edges) + 1

    def at(self, x: float) -> int:
        return bisect(self.edges, x)

    def under(self, box: Box, margin: float) -> range:
        """The columns that the box reaches into by more than `margin`."""
        margin = min(margin, box.width / 2)
        return range(self.at(box.left + margin), self.at(box.right - margin) + 1)


def split_tight_cells(region: Region) -> Region:
    """Cuts a phrase at a wide space where most rows have a gap between two cells."""
    rows = region.data[:50]

    def is_one_cell(words: list[Text], word: Text) -> bool:
        left, right = bounds(w.box for w in words), word.box
        return right.left - left.right < WORD_GAP * word.size or len(rows) / 2 >= sum(
            a.box.x_overlap(left) > 0
            and b.box.x_overlap(right) > -word.size / 2
            and a.box.right < right.left
            and left.right < b.box.left
            for row in rows
            for a, b in pairwise(row.phrases)
        )

    def split(line: Line, min_phrases: int) -> Line:
        phrases: list[Text] = []
        for phrase in line.phrases:
            parts = runs(phrase.words, is_one_cell) if len(line.phrases) >= min_phrases else []
            phrases += map(phrase_of, parts) if len(parts) > 1 else [phrase]
        return Line(phrases)

    # A line with few phrases is a heading or an upper header, which span columns.
    header = [split(line, 2 if line is region.header[-1] else 4) for line in region.header]
    return Region(header, [split(line, 2) for line in region.body])


def find_columns(region: Region, ruling: Ruling) -> Columns:
    ruled = _ruled_edges(region, ruling)
    edges = list(ruled)
    for left, right in pairwise([-FAR, *ruled, FAR]):
        strip = Region(_within(region.header, left, right), _within(region.data, left, right))
        wrapped = _within([line for line in region.body if not line.is_data], left, right)
        edges += _unruled_edges(strip, wrapped, is_cell=len(ruled) > 1)
    return Columns(sorted(edges))


def _ruled_edges(region: Region, ruling: Ruling) -> list[float]:
    """Of several rules with no text between them, only the first counts."""
    box, rows = region.box, region.data

    def rules(line: Line) -> list[float]:
        return [rule.at for rule in ruling.vertical.between(box.left, box.right, line.box.y)]

    def share_crossing(x: float) -> float:
        return sum(row.crosses(x) for row in rows) / len(rows)

    counts = Counter(x for row in rows for x in rules(row))
    found = [
        x
        for x, n in counts.items()
        if n >= _MIN_RULED_SHARE * len(rows) and share_crossing(x) < 0.5
    ]
    found += [x for line in region.header for x in rules(line) if not share_crossing(x)]
    centres = sorted(phrase.box.x for line in region.lines for phrase in line.phrases)
    edges = {bisect(centres, x): x for x in sorted(found, reverse=True)}
    return sorted(x for before, x in edges.items() if 0 < before < len(centres))


def _within(lines: Sequence[Line], left: float, right: float) -> list[Line]:
    parts = ([p for p in line.phrases if left < p.box.x <= right] for line in lines)
    return [Line(phrases) for phrases in parts if phrases]


def _unruled_edges(strip: Region, wrapped: list[Line], *, is_cell: bool) -> Iterator[float]:
    """`is_cell` says that the strip is between two rules, so that it is usually one column."""
    if is_cell and _has_ranges(strip.body):
        return
    stacks, header = (
        _stacks(strip.body),
        [*strip.header, Line(strip.titles)] if strip.header else [],
    )
    if not is_cell:
        stacks = sorted([*stacks, *_empty_columns(stacks, strip.titles)], key=lambda s: _box(s).x)
    boxes = [*map(_box, stacks)]
    titled = _titled_apart(boxes, header)
    divided = {
        n
        for n, (left, right) in enumerate(pairwise(stacks))
        if n in titled
        or _are_columns(left, right, is_cell=is_cell, has_title=bool(header), count=len(stacks))
    }
    for n, stack in enumerate(stacks[1:-1], 1):
        if all(phrase.text in DASHES for phrase in stack):
            # The dashes of ranges join their neighbours, unless those have their own headers.
            is_close = boxes[n + 1].left - boxes[n - 1].right < 2 * _WIDE_GAP * stack[0].size
            sides = {n - 1, n}
            divided = divided - sides if is_close and not sides & titled else divided | sides
    for phrase in (phrase for line in wrapped for phrase in line.phrases):
        if len(touched := [n for n, box in enumerate(boxes) if box.x_overlap(phrase.box) > 0]) == 1:
            boxes[touched[0]] = bounds([boxes[touched[0]], phrase.box])
    yield from (_edge(boxes[n], boxes[n + 1], header) for n in divided)


def _has_ranges(lines: Sequence[Line]) -> bool:
    texts = [" ".join(p.text for p in line.phrases) for line in lines if len(line.phrases) > 1]
    ranges = [t for t in texts if is_amount(t) and any(f"{dash} " in t[1:-1] for dash in DASHES)]
    return len(ranges) > len(texts) / 2


def _box(stack: _Stack) -> Box:
    return bounds(phrase.box for phrase in stack)


def _stacks(body: Sequence[Line]) -> list[_Stack]:
    """Leaves out the few phrases that span two stacks."""
    gaps = sorted(gap for line in body for gap in line.gaps)
    stacks: list[_Stack] = []
    end = -FAR
    for phrase in sorted((p for line in body for p in line.phrases), key=lambda p: p.box.left):
        left, _, right, _ = phrase.box
        nearby = gaps[bisect(gaps, (left,)) : bisect(gaps, (right,))]
        if sum(gap_end < right for _, gap_end in nearby) <= _MAX_CROSSING_SHARE * len(body):
            if left >= end:
                stacks.append([])
            stacks[-1].append(phrase)
            end = max(end, right)
    return stacks


def _empty_columns(stacks: Sequence[_Stack], titles: Sequence[Text]) -> list[_Stack]:
    """The headers that have no values below them."""
    boxes = [*map(_box, stacks)]
    taken = {_nearest(titles, box) for box in boxes if titles}
    return [[t] for t in titles if t not in taken and all(t.box.x_overlap(b) < 0 for b in boxes)]


def _nearest(titles: Sequence[Text], box: Box) -> Text:
    return max(titles, key=lambda title: title.box.x_overlap(box))


def _titled_apart(boxes: Sequence[Box], header: Sequence[Line]) -> set[int]:
    """The stacks that have another header than the next stack."""
    return {
        n
        for line in header
        for n, (left, right) in enumerate(pairwise(boxes))
        if _nearest(line.phrases, left) is not _nearest(line.phrases, right)
    }


def _are_columns(
    left: _Stack, right: _Stack, *, is_cell: bool, has_title: bool, count: int
) -> bool:
    """Whether two of `count` stacks are separate columns, although no header says so."""
    pairs = [(a.text, b.text) for a in left for b in right if abs(a.box.y - b.box.y) < a.size / 2]
    numbers = [(a, b) for a, b in pairs if is_amount(a) and is_amount(b)]
    is_wide = _box(right).left - _box(left).right > _WIDE_GAP * left[0].size
    if not pairs:  # Numbers on the right of a cell and "n.a." on its left, or two sparse columns.
        return not is_cell and all(any(is_amount(p.text) for p in s) for s in (left, right))
    if not any(letter.isalnum() or letter in DASHES for a, _ in pairs for letter in a):
        return False  # a currency sign or an arrow
    if sum(a.endswith(DASHES) or b.startswith("- ") for a, b in numbers) > len(pairs) / 2:
        return False
    if not is_cell:
        return True
    if len(numbers) > len(pairs) / 2:
        return count > 2 or not has_title
    return is_wide and not has_title and len(pairs) > len(left) / 2


def _edge(left: Box, right: Box, header: Sequence[Line]) -> float:
    """The middle of the gap, narrowed to the gap between the columns' own headers."""
    start, end = left.right, right.left
    for gap_start, gap_end in (gap for line in reversed(header) for gap in line.gaps):
        if max(start, gap_start) < min(end, gap_end):
            start, end = max(start, gap_start), min(end, gap_end)
    return (start + end) / 2
