"""Colours and sizes that the formats share.

No font is measured. Widths are estimates, and their unit is the width of a digit.
"""

import math
import re
from itertools import pairwise
from string import ascii_uppercase
from typing import Final, Literal

from rich.cells import cell_len

from marketday.reports.document import Cell, Kind, Table, format_cell, percent

CHARACTER_WIDTH: Final = 0.56
"""The width of a digit, as a share of the font size."""
CELL_PADDING: Final = 2
MAX_UNSPLIT_ROWS: Final = 16
"""A table of up to this many rows stays on one page."""

_LETTER_WIDTHS: Final = (
    dict.fromkeys(ascii_uppercase, 1.3)
    | dict.fromkeys(" !'(),-./:;I[]fijlrt", 0.6)
    | dict.fromkeys("%@MWmw—…“”", 1.7)
)
_WIDE_LETTER: Final = 1.85
_MARGIN: Final = 1.08
"""For titles, which are bold, and numbers, which must not wrap in a wider font."""
_MAX_WORD_WIDTH: Final = 16
_MAX_TEXT_WIDTH: Final = 44
_WORDS: Final = re.compile(r"[!-\u024f]+|[^ -\u024f]{1,4}| ")
"""The pieces that a line should not split. Chinese has no spaces, so it is taken in fours."""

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


def text_width(text: str) -> float:
    return sum(_LETTER_WIDTHS.get(c) or min(cell_len(c), _WIDE_LETTER) for c in text)


def natural_widths(table: Table) -> list[float]:
    """Column widths at which only very long text wraps."""
    return [_width_choices(table, number)[-1] for number in range(len(table.columns))]


def fitted_widths(table: Table, total: float) -> list[float]:
    """Column widths that add up to `total`. Titles wrap first, then text, and numbers last."""
    columns = [(0, *_width_choices(table, number)) for number in range(len(table.columns))]
    for narrow, wide in pairwise(zip(*columns, strict=True)):
        if total < sum(wide):
            share = (total - sum(narrow)) / (sum(wide) - sum(narrow))
            return [low + share * (high - low) for low, high in zip(narrow, wide, strict=True)]
    return [width + (total - sum(wide)) / len(wide) for width in wide]


def line_count(text: str, width: float) -> int:
    lines, used = 1, 0.0
    for size in map(text_width, _WORDS.findall(text)):
        if used and used + size > width:
            lines, used = lines + 1, 0
        more = max(math.ceil((used + size) / width) - 1, 0)
        lines, used = lines + more, used + size - more * width
    return lines


def _width_choices(table: Table, number: int) -> list[float]:
    """The widths at which a column's words fit, its cells fit, and also its title fits."""
    column = table.columns[number]
    cells = {format_cell(row[number], column.kind) for row in table.rows}
    margin = 1 if column.kind == "text" else _MARGIN
    texts = [*((cell, margin) for cell in cells), (column.title, _MARGIN)]
    whole = [min(text_width(text) * weight, _MAX_TEXT_WIDTH) for text, weight in texts]
    words = [text_width(word) * weight for text, weight in texts for word in _WORDS.findall(text)]
    least = min(max(words, default=0), _MAX_WORD_WIDTH)
    return [width + CELL_PADDING for width in (least, max([least, *whole[:-1]]), max(whole))]
