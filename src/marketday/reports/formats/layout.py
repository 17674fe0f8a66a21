"""Colours and sizes that the formats share.

No font is measured. A width is a number of characters, and a Chinese character counts as two.
"""

import math
import re
from typing import Final, Literal

from rich.cells import cell_len

from marketday.reports.document import Cell, Kind, Table, format_cell, percent

CHARACTER_WIDTH: Final = 0.56
"""The width of a digit, as a share of the font size. The average letter is narrower."""
CELL_PADDING: Final = 2
MAX_UNSPLIT_ROWS: Final = 16
"""A table of up to this many rows stays on one page."""

_MIN_TEXT_WIDTH: Final = 8
_MAX_WORD_WIDTH: Final = 16
_MAX_TEXT_WIDTH: Final = 44
_WORDS: Final = re.compile(r"[!-\u024f]+|.")
"""The pieces between which a line can break."""

_COLOURS: Final = {
    "accent": "1F3864",
    "muted": "595959",
    "rule": "D0D5DD",
    "shade": "EEF2F7",
    "current": "1F3864",
    "last_year": "D9822B",
    "normal": "8C8C8C",
}
PALETTES: Final = {
    # Red and green mean the opposite in Western finance, so English has orange and blue.
    "en": _COLOURS | {"rise": "B8460E", "fall": "1F66A8"},
    "zh": _COLOURS | {"rise": "C81E1E", "fall": "1B7F3B"},
}


def direction(value: Cell, kind: Kind) -> Literal["rise", "fall", ""]:
    """The colour of a cell. Only a change that is not printed as zero has one."""
    if kind != "change" or value is None or isinstance(value, str) or not percent(value):
        return ""
    return "rise" if value > 0 else "fall"


def natural_widths(table: Table) -> list[int]:
    """Column widths at which only very long text wraps."""
    return [widest for _, widest in _width_ranges(table)]


def fitted_widths(table: Table, total: float) -> list[float]:
    """Column widths that add up to `total`. Text wraps before a number has to."""
    ranges = _width_ranges(table)
    least, most = map(sum, zip(*ranges, strict=True))
    if total >= most:
        return [widest + (total - most) / len(ranges) for _, widest in ranges]
    if total >= least:
        share = (total - least) / (most - least)
        return [narrowest + share * (widest - narrowest) for narrowest, widest in ranges]
    return [narrowest * total / least for narrowest, _ in ranges]


def line_count(text: str, width: float) -> int:
    lines, used = 1, 0.0
    for size in map(cell_len, _WORDS.findall(text)):
        if used and used + size > width:
            lines, used = lines + 1, 0
        more = max(math.ceil((used + size) / width) - 1, 0)
        lines, used = lines + more, used + size - more * width
    return lines


def _width_ranges(table: Table) -> list[tuple[int, int]]:
    ranges = []
    for number, column in enumerate(table.columns):
        cells = [format_cell(row[number], column.kind) for row in table.rows]
        texts = [column.title, *cells]
        widest = min(max(map(cell_len, texts)), _MAX_TEXT_WIDTH)
        word = max(map(cell_len, _WORDS.findall(" ".join(texts))), default=0)
        narrowest = min(widest, max(word, _MIN_TEXT_WIDTH), _MAX_WORD_WIDTH)
        ranges.append((narrowest + CELL_PADDING, widest + CELL_PADDING))
    return ranges
