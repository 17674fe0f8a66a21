"""Ditto marks in CSV: a cell that is a lone ", and means "the same as above".

To a CSV parser, the mark opens a quoted cell, which then takes in the rows up to the next mark.
"""

import csv
import re
from collections.abc import Sequence
from io import StringIO
from statistics import mode

_DITTO = "\ue001"
_SAMPLE_LINES = 200


def mark(text: str, delimiter: str) -> str:
    """Replaces each ditto mark with a character that `fill` knows. Real quotes stay."""
    return _Marker(text, delimiter).marked_text() if may_have_marks(text, delimiter) else text


def may_have_marks(text: str, delimiter: str) -> bool:
    if '"' not in text or delimiter == " ":
        return False
    cut = re.escape(delimiter)
    return bool(re.search(rf'"(?<![^{cut} \r\n]") *(?![^{cut}\r\n])', text))


def fill(rows: Sequence[list[str]]) -> None:
    """Replaces each marked cell with the cell above it."""
    above: dict[int, str] = {}
    for row in rows:
        is_data = any(row[1:])  # not a blank line or a heading
        for column, text in enumerate(row):
            if text == _DITTO:
                row[column] = above.get(column, '"')
            elif is_data:
                above[column] = text


class _Marker:
    """Tells the two meanings of a lone quote apart by which gives rows of the table's width."""

    def __init__(self, text: str, delimiter: str) -> None:
        self._lines = StringIO(text, newline="").readlines()
        self._delimiter, cut = delimiter, re.escape(delimiter)
        self._quoted = re.compile(
            rf'(?<![^{cut}]) *+(?:(?P<ditto>") *(?![^{cut}\r\n])|"(?:[^"]|"")*+")'
        )
        widths = [width for width in map(self._width, self._lines[:_SAMPLE_LINES]) if width > 1]
        self._table_width = mode(widths or [0])

    def marked_text(self) -> str:
        lines, start = [*self._lines], 0
        while start < len(lines):
            line, length = lines[start], 1
            if '"' in line:
                width, length = self._parse_record(start)
                marked = self._with_marks(line)
                if marked != line and self._is_misread(self._lines[start : start + length], width):
                    lines[start], length = marked, 1
            start += length
        return "".join(lines)

    def _parse_record(self, start: int) -> tuple[int, int]:
        """The numbers of cells and of lines that a CSV parser reads from here."""
        lines = map(self._lines.__getitem__, range(start, len(self._lines)))
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        try:
            return len(next(reader)), reader.line_num
        except csv.Error:
            return 0, reader.line_num

    def _is_misread(self, record: Sequence[str], width: int) -> bool:
        """Whether the lines of one parsed record are really rows with ditto marks."""
        first, *others = (self._width(line) == self._table_width > 0 for line in record)
        if first:
            is_last_row = not others and record[0].endswith(("\r", "\n"))
            return width != self._table_width or any(others) or is_last_row
        return self._table_width > 2 and any(others[:-1])

    def _with_marks(self, line: str) -> str:
        return self._quoted.sub(lambda cell: _DITTO if cell["ditto"] else cell[0], line)

    def _width(self, line: str) -> int:
        """The number of cells if lone quotes are ditto marks. 0 if another quote is unpaired."""
        bare = self._quoted.sub("x", line)
        return 0 if bare.count('"') % 2 else bare.count(self._delimiter) + 1
