"""Finds a table's columns, from its vertical rules and from the gaps that its rows share."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from marketday.extract.formats.pdf.geometry import Box, Text, bounds
from marketday.extract.formats.pdf.regions import Region, is_data
from marketday.extract.formats.pdf.rules import Ruling
from marketday.extract.formats.pdf.text import DASHES, Line, is_amount

_MIN_RULED_SHARE = 0.3
"""The share of the rows that a rule must cross to divide two columns."""
_MAX_CROSSING_SHARE = 0.15
"""The share of the rows whose text may cross the gap between two columns."""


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


def find_columns(region: Region, ruling: Ruling) -> Columns:
    rows = [line for line in region.body if is_data(line)]
    ruled = _ruled_edges(region, rows, ruling)
    edges = list(ruled)
    for left, right in pairwise([float("-inf"), *ruled, float("inf")]):
        body = _within([line for line in region.body if len(line.phrases) > 1], left, right)
        header = _within(region.header, left, right)
        edges += _unruled_edges(body, header, is_cell=len(ruled) > 1)
    return Columns(sorted(edges))


def _ruled_edges(region: Region, rows: Sequence[Line], ruling: Ruling) -> list[float]:
    box = region.box
    centres = [phrase.box.x for line in region.lines for phrase in line.phrases]
    crossed = Counter(
        rule.at
        for row in rows
        for rule in ruling.vertical.between(box.left, box.right, row.box.y)
        if min(centres) < rule.at < max(centres)
    )
    return sorted(x for x, count in crossed.items() if count >= _MIN_RULED_SHARE * len(rows))


def _within(lines: Sequence[Line], left: float, right: float) -> list[Line]:
    parts = ([p for p in line.phrases if left < p.box.x <= right] for line in lines)
    return [Line(phrases) for phrases in parts if phrases]


def _unruled_edges(body: Sequence[Line], header: Sequence[Line], is_cell: bool) -> Iterator[float]:
    """`is_cell` says that this is the space between two rules, which is usually one column."""
    stacks = _stacks(body)
    if not is_cell:
        stacks = sorted([*stacks, *_empty_columns(stacks, header)], key=lambda s: _core(s).x)
    boxes = [_core(stack) for stack in stacks]
    titled = _titled_apart(boxes, header)
    for number, (left, right) in enumerate(pairwise(stacks)):
        if number in titled or _are_columns(left, right, is_cell, bool(header) and len(stacks) < 3):
            yield _edge(boxes[number], boxes[number + 1], header)


def _core(stack: Sequence[Text]) -> Box:
    return bounds(phrase.box for phrase in stack)


def _stacks(body: Sequence[Line]) -> list[list[Text]]:
    """Groups the phrases that are above each other, leaving out the few that span two groups."""
    phrases = sorted((p for line in body for p in line.phrases), key=lambda p: p.box.left)
    gaps = [(a.box.right, b.box.left) for line in body for a, b in pairwise(line.phrases)]
    spanning = {
        phrase
        for phrase in phrases
        if sum(phrase.box.left < start and end < phrase.box.right for start, end in gaps)
        > _MAX_CROSSING_SHARE * len(body)
    }
    stacks: list[list[Text]] = []
    right = float("-inf")
    for phrase in phrases:
        if phrase not in spanning:
            if phrase.box.left >= right:
                stacks.append([])
            stacks[-1].append(phrase)
            right = max(right, phrase.box.right)
    return stacks


def _empty_columns(stacks: Sequence[Sequence[Text]], header: Sequence[Line]) -> list[list[Text]]:
    """The phrases of the lowest header that have no values below them."""
    if not header or not stacks:
        return []
    titles = max(reversed(header), key=lambda line: len(line.phrases)).phrases
    taken = {max(titles, key=lambda title: title.box.x_overlap(_core(stack))) for stack in stacks}
    return [
        [title]
        for title in titles
        if title not in taken and all(title.box.x_overlap(_core(stack)) < 0 for stack in stacks)
    ]


def _titled_apart(boxes: Sequence[Box], header: Sequence[Line]) -> set[int]:
    """The stacks that have another header than the next stack."""
    found = set()
    for line in header:
        nearest = [max(line.phrases, key=lambda title: title.box.x_overlap(box)) for box in boxes]
        found |= {number for number, (a, b) in enumerate(pairwise(nearest)) if a is not b}
    return found


def _are_columns(left: Sequence[Text], right: Sequence[Text], is_cell: bool, is_pair: bool) -> bool:
    """Whether two stacks are separate columns, although no header says so."""
    pairs = [(a, b) for a in left for b in right if abs(a.box.y - b.box.y) < a.size / 2]
    if not pairs:
        return False
    if (
        sum(a.text.endswith(DASHES) or b.text in DASHES or b.text[:2] == "- " for a, b in pairs)
        > len(pairs) / 2
    ):
        return False
    if all(not any(map(str.isalnum, a.text)) for a, _ in pairs):
        return False  # a currency sign or an arrow
    if is_cell:
        return (
            not is_pair
            and sum(is_amount(a.text) and is_amount(b.text) for a, b in pairs) > len(pairs) / 2
        )
    return True


def _edge(left: Box, right: Box, header: Sequence[Line]) -> float:
    """The middle of the gap, narrowed to the gap between the columns' own headers."""
    start, end = left.right, right.left
    for line in reversed(header):
        for a, b in pairwise(line.phrases):
            if max(start, a.box.right) < min(end, b.box.left):
                start, end = max(start, a.box.right), min(end, b.box.left)
    return (start + end) / 2
