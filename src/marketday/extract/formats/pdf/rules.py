"""The lines that separate cells: strokes, rows of dots, and the visible edges of shaded areas."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from marketday.extract.formats.pdf.geometry import FAR, Box, Page, Shade, bounds, clusters
from marketday.extract.formats.pdf.words import WHITE

SNAP = 2.5
"""Lines this close are one rule, such as a double line. A rule can have gaps of this length."""
_MIN_LENGTH = 6
_MAX_DOT = 3.5


class Rule(NamedTuple):
    at: float
    """Its y if it is horizontal, or its x if it is vertical."""
    start: float
    end: float


@dataclass(frozen=True)
class Rules:
    """Parallel rules, sorted by position."""

    all: Sequence[Rule]

    def between(self, low: float, high: float, across: float | None = None) -> list[Rule]:
        """The rules from `low` to `high`; with `across`, only those that pass that coordinate."""
        found = self.all[bisect_left(self.all, (low,)) : bisect_right(self.all, (high,))]
        return [rule for rule in found if across is None or rule.start <= across <= rule.end]

    def around(self, at: float, across: float) -> tuple[float, float]:
        """The position of the nearest rule on each side of a point, or `FAR` if there is none."""
        split = bisect_left(self.all, (at,))
        before = (
            rule.at for rule in reversed(self.all[:split]) if rule.start <= across <= rule.end
        )
        after = (rule.at for rule in self.all[split:] if rule.start <= across <= rule.end)
        return next(before, -FAR), next(after, FAR)


@dataclass(frozen=True)
class Ruling:
    horizontal: Rules
    vertical: Rules
    shades: Sequence[Box]
    page: Page

    def cell_around(self, box: Box) -> Box:
        """The space between the nearest rules on the four sides of the centre of `box`."""
        left, right = self.vertical.around(box.x, box.y)
        top, bottom = self.horizontal.around(box.y, box.x)
        return Box(left, top, right, bottom)

    def frames(self) -> list[Box]:
        """The bounds of each set of rules that touch each other."""
        sets: list[set[Box]] = []
        for x, top, bottom in self.vertical.all:
            touched = {
                Box(left, y, right, y)
                for y, left, right in self.horizontal.between(top - SNAP, bottom + SNAP)
                if left - SNAP <= x <= right + SNAP
            }
            joined = touched.union([Box(x, top, x, bottom)], *(s for s in sets if s & touched))
            sets = [*(s for s in sets if not s & touched), joined]
        return [bounds(rules) for rules in sets]


def find_ruling(page: Page) -> Ruling:
    shades = [shade for shade in page.shades if shade.colour != WHITE]
    turned = [Shade(_transposed(box), colour) for box, colour in shades]
    return Ruling(
        _horizontal_rules(page.strokes, shades),
        _horizontal_rules(map(_transposed, page.strokes), turned),
        [shade.box for shade in shades],
        page,
    )


def _transposed(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _horizontal_rules(strokes: Iterable[Box], shades: Sequence[Shade]) -> Rules:
    pieces = [Rule(box.y, box.left, box.right) for box in strokes if box.height <= _MAX_DOT]
    thin = _joined([*pieces, *_edges(shades)], SNAP / 10)
    return Rules(sorted(_joined(thin, SNAP)))


def _joined(pieces: Iterable[Rule], distance: float) -> Iterator[Rule]:
    """Joins the pieces of each line, and drops what is too short to be a cell's side."""
    for line in clusters(pieces, lambda piece: piece.at, distance):
        at = fmean(piece.at for piece in line)
        first, *others = sorted(line, key=lambda piece: piece.start)
        _, start, end = first
        for piece in [*others, Rule(at, FAR, 0)]:
            if piece.start > end + SNAP:
                if end - start >= _MIN_LENGTH:
                    yield Rule(at, start, end)
                start, end = piece.start, piece.end
            end = max(end, piece.end)


def _edges(shades: Sequence[Shade]) -> Iterator[Rule]:
    """The top and bottom edges, except where the same colour continues on the other side."""
    by_colour = defaultdict(list)
    for box, colour in shades:
        by_colour[colour].append(box)
    for boxes in by_colour.values():
        sides: dict[tuple[float, float], list[Box]] = defaultdict(list)
        for box in boxes:
            sides[round(box.top, 1), -0.4].append(box)
            sides[round(box.bottom, 1), 0.4].append(box)
        for (y, outwards), owners in sides.items():
            beyond = sorted(box for box in boxes if box.top < y + outwards < box.bottom)
            for owner in owners:
                start = owner.left
                for other in beyond:
                    if other.left < owner.right and other.right > start:
                        if other.left > start + SNAP:
                            yield Rule(y, start, other.left)
                        start = other.right
                if owner.right > start + SNAP:
                    yield Rule(y, start, owner.right)
