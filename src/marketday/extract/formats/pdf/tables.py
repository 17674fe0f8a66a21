"""Puts the text of a region into cells, and copies a cell to each position that it spans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from marketday.extract.formats.pdf.columns import Columns, find_columns
from marketday.extract.formats.pdf.geometry import Box, Text, bounds, runs
from marketday.extract.formats.pdf.regions import Region, is_data
from marketday.extract.formats.pdf.rows import find_rows, is_ruled_off
from marketday.extract.formats.pdf.rules import Ruling
from marketday.extract.formats.pdf.text import Line, find_lines, is_amount, joined_text
from marketday.extract.grid import Emphasis

LARGER = 1.15
"""A font that is this much larger than the usual one stands out."""
_MAX_LEADING = 1.6
"""In em, from one line of a merged cell to the next."""

Row = list[str]


@dataclass(frozen=True)
class Table:
    header: list[Row]
    body: list[Row]
    box: Box
    columns: Columns
    extents: list[Box | None]
    """The bounds of the values in each column."""
    merged_first: dict[int, int]
    """By column, the number of rows at the top that are one cell, which may be empty."""
    merged_last: dict[int, int]
    """The same at the bottom."""


class _Merged(NamedTuple):
    """A cell that rules show to span several rows."""

    box: Box
    phrases: list[Text]


def read_table(region: Region, ruling: Ruling) -> Table:
    columns = find_columns(region, ruling)
    reader = _Reader(region, ruling, columns)
    header, _ = reader.read(region.header, is_header=True)
    body, heights = reader.read(region.body, is_header=False)
    values = defaultdict(list)
    for phrase in (p for line in region.body if is_data(line) for p in line.phrases):
        values[columns.at(phrase.box.x)].append(phrase.box)
    extents = [bounds(values[n]) if n in values else None for n in range(len(columns))]
    first, last = (reader.open_cells(heights, end) for end in (0, -1))
    return Table(header, body, region.box, columns, extents, first, last)


class _Reader:
    def __init__(self, region: Region, ruling: Ruling, columns: Columns) -> None:
        self.region, self.ruling, self.columns, self.box = region, ruling, columns, region.box
        self.size = median(line.size for line in region.body)
        edges = [self.box.left, *columns.edges, self.box.right]
        self.centres = [(left + right) / 2 for left, right in pairwise(edges)]

    def read(self, lines: Sequence[Line], *, is_header: bool) -> tuple[list[Row], list[float]]:
        """The rows, and the y of each."""
        merged = [*self._merged_cells(lines, is_header)]
        taken = {phrase for cell in merged for phrase in cell.phrases}
        lines = find_lines(p for line in lines for p in line.phrases if p not in taken)
        if is_header:
            groups = self._header_rows(lines)
        else:
            groups = find_rows(lines, self.columns, self.ruling.horizontal)
        heights = [bounds(line.box for line in group).y for group in groups]
        rows = []
        for group, y in zip(groups, heights, strict=True):
            cells: dict[range, list[Text]] = defaultdict(list)
            for line in group:
                for phrase in line.phrases:
                    cells[self._span(phrase, line, is_header)].append(phrase)
            for cell in merged:
                if cell.box.top < y < cell.box.bottom:
                    span = self._span(cell.phrases[0], Line(cell.phrases[:1]), is_header)
                    cells[span] += cell.phrases
            rows.append(self._row(cells, is_header))
        return rows, heights

    def open_cells(self, heights: Sequence[float], end: int) -> dict[int, int]:
        """The label cells at one end of the table that no rule closes, with their depths."""
        found = {}
        y, inf = heights[end], float("inf")
        for column, x in enumerate(self.centres[:2]):
            top, bottom = self.ruling.horizontal.around(y, x, -inf, inf)
            near = self.ruling.horizontal.around(y, self.centres[-1], -inf, inf)
            if (top, bottom) != near:
                found[column] = sum(top < height < bottom for height in heights)
        return found

    def _merged_cells(self, lines: Sequence[Line], is_header: bool) -> Iterator[_Merged]:
        if not lines:
            return
        area = bounds(line.box for line in lines)
        cells = defaultdict(list)
        for phrase in (phrase for line in lines for phrase in line.phrases):
            cell = self.ruling.cell_around(phrase.box, area._replace(left=-1e9, right=1e9))
            cells[cell].append(phrase)
        for cell, phrases in cells.items():
            own = find_lines(phrases)
            if not is_header and any(line.amounts for line in own):
                continue
            if len(self.columns.under(bounds(p.box for p in phrases), self.size)) > 1 and len(
                phrases
            ) > len(own):
                continue
            if (
                any(b.box.y - a.box.y > _MAX_LEADING * a.size for a, b in pairwise(own))
                and not is_header
            ):
                continue
            beside = find_lines(
                p
                for line in lines
                if cell.top < line.box.y < cell.bottom
                for p in line.phrases
                if not cell.holds(p.box)
            )
            bands = runs(
                beside, lambda band, line: not is_ruled_off(band[-1], line, self.ruling.horizontal)
            )
            is_list = len(own) >= len(bands) and all(
                any(abs(line.box.y - other.box.y) < 1 for other in beside) for line in own
            )
            if len(bands) > 1 and (is_header or not is_list):
                yield _Merged(cell, phrases)

    def _header_rows(self, lines: Sequence[Line]) -> list[list[Line]]:
        """Lines are one row if no rule is between them and their cells span the same columns."""

        def continues(row: list[Line], line: Line) -> bool:
            above = {self._span(p, upper, True) for upper in row for p in upper.phrases}
            below = {self._span(p, line, True) for p in line.phrases}
            is_nested = any(a != b and set(a) & set(b) for a in above for b in below)
            return not is_nested and not is_ruled_off(row[-1], line, self.ruling.horizontal)

        return runs(lines, continues)

    def _span(self, phrase: Text, line: Line, is_header: bool) -> range:
        """The columns that a phrase is in."""
        box = phrase.box
        own = range(column := self.columns.at(box.x), column + 1)
        if is_amount(phrase.text) and not is_header:
            return own
        left, right = self.ruling.vertical.around(box.x, box.y, -1e9, 1e9)
        cell = Box(left, box.top, right, box.bottom)
        ruled = self.columns.under(cell, self.size)
        if len(ruled) == 1:
            return ruled
        inside = [p for p in line.phrases if cell.holds(p.box)]
        is_alone = all(len(p.text) == 1 for p in inside) or len(inside) == 1
        is_central = abs(box.x - cell.x) < 2 * phrase.size
        if (
            is_alone
            and len(ruled) < len(self.columns)
            and (is_central or (is_header and self._is_upper(phrase)))
        ):
            return ruled
        under = self.columns.under(box, phrase.size / 2)
        if is_header:
            return self._inferred_span(phrase, line, under)
        return (
            under if 0 not in under and not is_data(line) else under[:1] if len(under) > 1 else own
        )

    def _is_upper(self, phrase: Text) -> bool:
        return phrase.box.bottom < self.region.header[-1].box.y

    def _inferred_span(self, phrase: Text, line: Line, under: range) -> range:
        """The columns of a header with no rules at its sides."""
        box = phrase.box
        for rule in self.ruling.horizontal.between(box.y, box.bottom + phrase.size, box.x)[:1]:
            covered = [n for n, x in enumerate(self.centres) if rule.start < x < rule.end]
            is_own = sum(rule.start < p.box.x < rule.end for p in line.phrases) == 1
            if is_own and 1 < len(covered) < len(self.columns) and covered[0] > 0:
                return range(covered[0], covered[-1] + 1)
        if not self._is_upper(phrase):
            return under
        for group in self._repeated_groups(line):
            inside = [p for p in line.phrases if self.columns.at(p.box.x) in group]
            if inside == [phrase]:
                return group
        return self._centred_span(phrase, line, under) if len(under) > 1 else under

    def _repeated_groups(self, line: Line) -> list[range]:
        """The groups of columns whose lower headers repeat, as in "Min Max Min Max"."""
        lower = defaultdict(list)
        for phrase in (
            p
            for other in self.region.header
            if other.box.y > line.box.bottom
            for p in other.phrases
        ):
            lower[self.columns.at(phrase.box.x)].append(phrase.text)
        titles = [lower[column] for column in range(len(self.columns))]
        repeated = [n for n, title in enumerate(titles) if title and titles.count(title) > 1]
        starts = [n for n in repeated if titles[n] == titles[repeated[0]]]
        return [range(a, b) for a, b in pairwise([*starts, repeated[-1] + 1])] if starts else []

    def _centred_span(self, phrase: Text, line: Line, under: range) -> range:
        """The most columns that the phrase is centred over, up to halfway to its neighbours."""
        x = phrase.box.x
        reach = min(
            (abs(p.box.x - x) - p.box.width / 2 for p in line.phrases if p is not phrase),
            default=1e9,
        )
        spans = [
            range(first, last + 1)
            for first in range(1, under[0] + 1)
            for last in range(under[-1], len(self.columns))
            if abs((self.centres[first] + self.centres[last]) / 2 - x) < 1.5 * phrase.size
            and self.centres[last] - x < 0.6 * reach
        ]
        return max(spans, key=len, default=under)

    def _row(self, cells: dict[range, list[Text]], is_header: bool) -> Row:
        row = [""] * len(self.columns)
        phrases = [phrase for cell in cells.values() for phrase in cell]
        if len(cells) == 1 and not is_header and self._is_heading(*cells, phrases):
            row[0] = _cell_text(phrases, stands_out=self._stands_out(phrases[0]))
            return row
        for column in range(len(row)):
            if inside := [p for span, cell in cells.items() if column in span for p in cell]:
                row[column] = _cell_text(inside)
        return row

    def _is_heading(self, span: range, phrases: Sequence[Text]) -> bool:
        """Whether the only text of a row is about the whole row, and not about some columns."""
        box = phrases[0].box
        left, right = self.ruling.vertical.around(box.x, box.y, -1e9, 1e9)
        is_unruled = left < self.centres[0] and right > self.centres[-1]
        is_central = abs(box.x - self.box.x) < 0.1 * self.box.width or right - left < 1e9
        return 0 in span or (is_unruled and is_central and not is_amount(phrases[0].text))

    def _stands_out(self, phrase: Text) -> bool:
        def shades(box: Box) -> bool:
            return any(shade.holds(box) for shade in self.ruling.shades)

        if phrase.size > LARGER * self.size:
            return True
        rows = [line.phrases[0].box for line in self.region.body if is_data(line)]
        return shades(phrase.box) and sum(map(shades, rows)) < len(rows) / 4


def _cell_text(phrases: Sequence[Text], *, stands_out: bool = False) -> str:
    text = phrases[0].text if len(phrases) == 1 else joined_text(phrases)
    return Emphasis(text) if stands_out or all(phrase.is_bold for phrase in phrases) else text
