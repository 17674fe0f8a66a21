"""Puts the text of a region into cells, and copies a cell to each position that it spans."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from marketday.extract.formats.pdf.columns import Columns, find_columns, split_tight_cells
from marketday.extract.formats.pdf.geometry import Box, Page, Text, bounds, runs
from marketday.extract.formats.pdf.regions import Region
from marketday.extract.formats.pdf.rows import find_rows, is_ruled_off
from marketday.extract.formats.pdf.rules import Ruling
from marketday.extract.formats.pdf.spans import Spans
from marketday.extract.formats.pdf.text import Line, find_lines, is_amount, joined_text
from marketday.extract.grid import Emphasis

_LARGER = 1.15
"""A font that is this much larger than the usual one stands out."""

Row = list[str]
_Cells = dict[range, list[Text]]
"""The phrases of one row, by the columns that they span."""


class PlacedRow(list[str]):
    """A row that knows where its cells are, so that a price can be shown on its page."""

    def __init__(self, texts: Row, phrases: Sequence[Sequence[Text]], page: Page) -> None:
        super().__init__(texts)
        self._phrases, self.page, self._is_mirrored = phrases, page.number, page.is_mirrored

    def box(self, column: int) -> Box | None:
        """None for a cell that has no text of its own on this page."""
        if not (phrases := self._phrases[column]):
            return None
        box = bounds(phrase.box for phrase in phrases)
        return box.mirrored if self._is_mirrored else box


@dataclass(frozen=True)
class Table:
    header: list[Row]
    body: list[Row]
    region: Region
    ruling: Ruling
    columns: Columns
    first_depths: dict[int, int]
    """For each column that starts with a merged cell, which may be empty, its number of rows."""
    last_depths: dict[int, int]
    """The same for the columns that end with one."""


def read_table(region: Region, ruling: Ruling, columns: Columns | None = None) -> Table:
    """Give `columns` if they are known from the page before."""
    region = split_tight_cells(region)
    spans = Spans(region, ruling, columns or find_columns(region, ruling))
    header = [_row(cells, spans) for _, cells in _cells(region.header, spans, is_header=True)]
    rows = _cells(region.body, spans, is_header=False)
    body = [_heading(cells, spans) or _row(cells, spans) for _, cells in rows]
    heights = [y for y, _ in rows]
    first, last = (_merged_depths(y, heights, spans) for y in (heights[0], heights[-1]))
    return Table(header, body, region, ruling, spans.columns, first, last)


def _cells(lines: Sequence[Line], spans: Spans, *, is_header: bool) -> list[tuple[float, _Cells]]:
    """The y and the cells of each row."""
    merged = [*spans.merged_cells(lines, is_header=is_header)]
    taken = {phrase for cell in merged for phrase in cell.phrases}
    free = [phrase.box.y for line in lines for phrase in line.phrases if phrase not in taken]
    merged = [cell for cell in merged if any(cell.box.top < y < cell.box.bottom for y in free)]
    taken = {phrase for cell in merged for phrase in cell.phrases}
    rest = find_lines(p for line in lines for p in line.phrases if p not in taken)
    if is_header:
        groups = runs(rest, lambda row, line: _continues_header_row(row, line, spans))
    else:
        groups = find_rows(rest, spans.columns, spans.ruling.horizontal)
    rows = []
    for group in groups:
        y = bounds(line.box for line in group).y
        cells: _Cells = defaultdict(list)
        data = None if is_header else next((line for line in group if line.is_data), None)
        for line in group:
            for phrase in line.phrases:
                cells[spans.across(phrase, data or line)].append(phrase)
        spanned = {column for span in cells if len(span) > 1 for column in span}
        for box, phrases in merged:
            span = spans.across(phrases[0], Line(phrases[:1]))
            is_level = any(box.top < line.box.y < box.bottom for line in group)
            if is_level and not (is_header and group is not groups[-1] and span[0] in spanned):
                cells[span] += phrases
        rows.append((y, cells))
    return rows


def _continues_header_row(row: list[Line], line: Line, spans: Spans) -> bool:
    """Lines are one row if no rule is between them and their cells span the same columns."""
    above = {spans.across(phrase, upper) for upper in row for phrase in upper.phrases}
    below = {spans.across(phrase, line) for phrase in line.phrases}
    is_nested = any(a != b and set(a) & set(b) for a in above for b in below)
    return not is_nested and not is_ruled_off(row[-1], line, spans.ruling.horizontal)


def _row(cells: _Cells, spans: Spans) -> Row:
    columns: list[list[Text]] = [[] for _ in spans.centres]
    for span, phrases in cells.items():
        for column in span:
            columns[column] += phrases
    texts = [_cell_text(phrases) if phrases else "" for phrases in columns]
    return PlacedRow(texts, columns, spans.ruling.page)


def _heading(cells: _Cells, spans: Spans) -> Row | None:
    """The row, if it has only one text and that is about the whole row, not about some columns."""
    if len(cells) > 1:
        return None
    [(span, phrases)] = cells.items()
    box, table = phrases[0].box, spans.region.box
    left, right = spans.ruling.vertical.around(box.x, box.y)
    is_undivided = left < spans.centres[0] and right > spans.centres[-1]
    is_centred = abs(box.x - table.x) < 0.1 * table.width
    is_boxed = right - left < 2 * table.width
    if 0 not in span and (
        is_amount(phrases[0].text) or not (is_undivided and (is_centred or is_boxed))
    ):
        return None
    text = _cell_text(phrases)
    first = Emphasis(text) if _stands_out(phrases[0], spans) else text
    others = len(spans.columns.edges)
    return PlacedRow([first, *[""] * others], [phrases, *[()] * others], spans.ruling.page)


def _stands_out(phrase: Text, spans: Spans) -> bool:
    def is_shaded(box: Box) -> bool:
        return any(shade.holds(box) for shade in spans.ruling.shades)

    labels = [line.phrases[0] for line in spans.region.data]
    if phrase.size > _LARGER * median(label.size for label in labels):
        return True
    return is_shaded(phrase.box) and sum(is_shaded(label.box) for label in labels) < len(labels) / 4


def _cell_text(phrases: Sequence[Text]) -> str:
    text = phrases[0].text if len(phrases) == 1 else joined_text(phrases)
    return Emphasis(text) if all(phrase.is_bold for phrase in phrases) else text


def _merged_depths(y: float, heights: Sequence[float], spans: Spans) -> dict[int, int]:
    """The cells of the row at `y` that have other rules above or below than its last cell."""
    *labels, last = (spans.ruling.horizontal.around(y, x) for x in spans.centres)
    return {
        column: sum(top < height < bottom for height in heights)
        for column, (top, bottom) in enumerate(labels[:2])
        if (top, bottom) != last
    }
