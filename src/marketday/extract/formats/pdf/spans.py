"""Finds the columns and the rows that a cell spans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from marketday.extract.formats.pdf.columns import Columns
from marketday.extract.formats.pdf.geometry import FAR, Box, Text, bounds
from marketday.extract.formats.pdf.regions import Region
from marketday.extract.formats.pdf.rows import is_ruled_off
from marketday.extract.formats.pdf.rules import SNAP, Ruling
from marketday.extract.formats.pdf.text import Line, find_lines, is_amount

_MAX_LEADING = 1.7
"""In em, from one line of a merged cell to the next."""
_OFF_CENTRE = 1.5
"""In em. Centred text can be this far from the middle, as the columns' edges are estimates."""


class MergedCell(NamedTuple):
    """A cell that spans several rows."""

    box: Box
    phrases: list[Text]


@dataclass(frozen=True)
class Spans:
    region: Region
    ruling: Ruling
    columns: Columns

    @cached_property
    def centres(self) -> list[float]:
        """The middle of the text in each column."""
        edges = [self.region.box.left, *self.columns.edges, self.region.box.right]
        centres = [(left + right) / 2 for left, right in pairwise(edges)]
        boxes = defaultdict(list)
        for line in [Line(self.region.titles), *self.region.data]:
            for phrase in line.phrases:
                boxes[self.columns.at(phrase.box.x)].append(phrase.box)
        return [bounds(boxes[n]).x if n in boxes else x for n, x in enumerate(centres)]

    def across(self, phrase: Text, line: Line) -> range:
        """The columns that a phrase of this line is in."""
        box, header = phrase.box, self.region.header
        is_header = bool(header) and box.y <= header[-1].box.bottom
        is_upper = is_header and box.bottom < min(title.box.y for title in self.region.titles)
        own = range(column := self.columns.at(box.x), column + 1)
        if not is_header and (line.is_data or is_amount(phrase.text)):
            return own if is_amount(phrase.text) else self.columns.under(box, phrase.size)[:1]
        left, right = self.ruling.vertical.around(box.x, box.y)
        cell = Box(left, box.top, right, box.bottom)
        ruled = self.columns.under(cell, phrase.size)
        if len(ruled) == 1:
            return ruled
        inside = Line([p for p in line.phrases if cell.holds(p.box)])
        is_one_text = all(end - start < _OFF_CENTRE * phrase.size for start, end in inside.gaps)
        is_centred = abs(inside.box.x - cell.x) < _OFF_CENTRE * phrase.size
        is_closed = cell.width < FAR / 2 and len(ruled) < len(self.columns)
        is_alone = len(inside.phrases) == 1 or (is_upper and is_one_text)
        if is_closed and is_alone and (is_centred or is_upper):
            return ruled
        under = self.columns.under(box, phrase.size / 2)
        if not is_header:
            return under[:1] if under[0] == 0 else under
        return self._underlined(phrase, line) or (self._above(phrase, line) if is_upper else under)

    def _underlined(self, phrase: Text, line: Line) -> range | None:
        """The columns along a rule that is under this header alone."""
        box = phrase.box
        for rule in self.ruling.horizontal.between(box.y, box.bottom + phrase.size, box.x)[:1]:
            covered = [n for n, x in enumerate(self.centres) if rule.start < x < rule.end]
            is_own = sum(rule.start < p.box.x < rule.end for p in line.phrases) == 1
            if is_own and len(covered) > 1 and covered[0] > 0:
                return range(covered[0], covered[-1] + 1)
        return None

    def _above(self, phrase: Text, line: Line) -> range:
        """The columns of an upper header that no rule marks. It may be only a wrapped line."""
        for group in self._repeated_groups(line):
            if [p for p in line.phrases if self.columns.at(p.box.x) in group] == [phrase]:
                return group
        x, under = phrase.box.x, self.columns.under(phrase.box, 0)
        lower = [p.box for other in self.region.header for p in other.phrases]
        touched = [b for b in lower if b.y > phrase.box.bottom and b.x_overlap(phrase.box) > 0]
        is_wrapped = len({self.columns.at(box.x) for box in touched}) == 1
        reach = min((abs(p.box.x - x) for p in line.phrases if p is not phrase), default=FAR) / 2
        centred = [
            range(first, last + 1)
            for first in range(1, under[0] + 1)
            for last in range(under[-1], len(self.columns))
            if abs((self.centres[first] + self.centres[last]) / 2 - x) < _OFF_CENTRE * phrase.size
            and self.centres[last] - x < reach
        ]
        widest = max(centred, key=len, default=under)
        numeric = {self.columns.at(a.box.x) for row in self.region.data for a in row.amounts}
        is_apart = all(box.top - phrase.box.bottom > phrase.size / 3 for box in touched)
        names_all = is_apart and len(line.phrases) == 1 and numeric - {0} <= set(widest)
        if is_wrapped and not names_all:
            return range(column := self.columns.at(touched[0].x), column + 1)
        return widest

    def _repeated_groups(self, line: Line) -> list[range]:
        """The groups of columns whose lower headers repeat, as in "Min Max Min Max"."""
        titles: list[list[str]] = [[] for _ in self.centres]
        for lower in self.region.header:
            for phrase in lower.phrases if lower.box.y > line.box.bottom else ():
                titles[self.columns.at(phrase.box.x)].append(phrase.text)
        repeated = [n for n, title in enumerate(titles) if title and titles.count(title) > 1]
        starts = [n for n in repeated if titles[n] == titles[repeated[0]]]
        return [range(a, b) for a, b in pairwise([*starts, repeated[-1] + 1])] if starts else []

    def merged_cells(self, lines: Sequence[Line], *, is_header: bool) -> Iterator[MergedCell]:
        """The ruled cells that have one text, and several rows beside them."""
        cells = defaultdict(list)
        for phrase in (phrase for line in lines for phrase in line.phrases):
            cells[self.ruling.cell_around(phrase.box)].append(phrase)
        for cell, phrases in cells.items():
            if cell.height < 1.8 * phrases[0].size:
                continue
            level = [line for line in lines if cell.top < line.box.y < cell.bottom]
            others = [p for line in level for p in line.phrases if p not in phrases]
            if any(cell.x_overlap(p.box) > min(p.size, p.box.width / 2) for p in others):
                continue  # The rules around it do not form a rectangle.
            own, beside = find_lines(phrases), find_lines(others)
            is_divided = any(
                is_ruled_off(*pair, self.ruling.horizontal) for pair in pairwise(beside)
            )
            if is_header:
                is_merged = is_divided and len(self.columns.under(own[0].box, SNAP)) == 1
            else:
                is_merged = self._is_one_value(cell, own, beside, is_divided=is_divided)
            if is_merged:
                yield MergedCell(cell, phrases)

    def _is_one_value(
        self, cell: Box, own: Sequence[Line], rows: Sequence[Line], *, is_divided: bool
    ) -> bool:
        """Whether a cell's lines are one text for all its rows, and not a text for each row."""
        box, size = bounds(line.box for line in own), own[0].size
        if any(len(line.phrases) > 1 for line in own) or any(
            lower.box.y - upper.box.y > _MAX_LEADING * size for upper, lower in pairwise(own)
        ):
            return False
        in_rows = sum(any(abs(line.box.y - row.box.y) < size / 5 for row in rows) for line in own)
        if in_rows > max(1, len(rows) / 2):
            return False
        is_centred = abs(box.y - cell.y) < size / 2
        if any(line.amounts for line in own):
            return is_divided and is_centred and len(own) == 1
        is_label = self.columns.at(box.x) == 0 and sum(bool(row.amounts) for row in rows) > 1
        return is_divided or (is_label and is_centred)
