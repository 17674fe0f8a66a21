"""Finds the lines that form each table: its rows of numbers, the rows around them, its header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from marketday.extract.formats.pdf.geometry import FAR, Box, Text, bounds
from marketday.extract.formats.pdf.rules import SNAP, Ruling
from marketday.extract.formats.pdf.text import Line

# Gaps are the blank space between two lines, in em.
_MAX_ROW_GAP = 4.5
_MAX_HEADER_GAP = 1.5
_MAX_WRAP_GAP = 0.6
_TITLE_SIZE = 1.25
"""Text that is this much larger than a header is a title."""
_SAMPLE_ROWS = 8
"""This many rows show where a table's columns are."""
_MIN_NEW_WORDS = 0.8
"""The share of the phrases of a header that are not also values in the rows."""
_MIN_DATA_SHARE = 0.25
"""Of the lines of a table with no rules. With fewer, it is prose with some figures beside it."""
_PERIOD = re.compile(
    r"(?:19|20)\d\d(?:[-/]\d\d(?:\d\d)?)?\W*|\d\d?/(?:\d\d?|\d{4})|\d\d?-|\(\d\d?\)"
)
"""Numbers that a header can have: years, parts of dates, and the columns' own numbers."""


@dataclass(frozen=True)
class Region:
    header: Sequence[Line]
    body: Sequence[Line]

    @property
    def lines(self) -> list[Line]:
        return [*self.header, *self.body]

    @cached_property
    def data(self) -> list[Line]:
        return [line for line in self.body if line.is_data]

    @cached_property
    def box(self) -> Box:
        return bounds(line.box for line in self.lines)


def find_regions(lines: Sequence[Line], ruling: Ruling) -> Iterator[Region]:
    """From the last table to the first, because a table's header shows where the one above ends."""
    finder = _Finder(lines, ruling)
    bodies, limit = finder.bodies(), len(lines)
    for number, body in reversed([*enumerate(bodies)]):
        top, start = finder.header(body, floor=bodies[number - 1][-1] + 1 if number else 0)
        region = Region(lines[top:start], lines[start : finder.end(body, limit)])
        if _is_table(region, is_ruled=len(finder.inner[body[0]]) > 1):
            yield region
            limit = top


def _is_table(region: Region, *, is_ruled: bool) -> bool:
    """Rows have a header, or else labels and numbers in columns."""
    rows = region.data
    is_form = sum(row.has_colon for row in rows) > len(rows) / 2
    if (is_form or not is_ruled) and len(rows) < _MIN_DATA_SHARE * len(region.body):
        return False
    if len(rows) == 1:
        return not is_form
    aligned = sum(is_aligned(row, rows[max(n - 3, 0) : n]) for n, row in enumerate(rows))
    is_in_columns = aligned >= (len(rows) - 1) / 2
    if region.header:
        return is_in_columns or any(len(line.phrases) > 2 for line in region.header)
    labelled = sum(len(line.phrases) > len(line.amounts) for line in region.body)
    return is_in_columns and labelled > len(rows) / 2 and not is_form


def is_aligned(line: Line, rows: Sequence[Line]) -> bool:
    """Whether at least half of the line's numbers are in line with numbers of `rows`."""
    others = [amount.box for row in rows for amount in row.amounts]
    aligned = sum(any(a.box.x_overlap(other) > 0 for other in others) for a in line.amounts)
    return aligned >= max(len(line.amounts), 1) / 2


def _has_same_columns(line: Line, rows: Sequence[Line]) -> bool:
    others = {amount for row in rows for amount in row.amounts}
    return (
        len(others) > 1
        and not _straddles(line, rows)
        and all(
            any(amount.box.x_overlap(other.box) > 0 for other in others) for amount in line.amounts
        )
    )


def _straddles(line: Line, rows: Sequence[Line]) -> bool:
    """Whether a phrase covers two numbers of a row, so that it is in no single column."""
    return any(
        sum(phrase.box.x_overlap(amount.box) > 0 for amount in row.amounts) > 1
        for phrase in line.phrases
        for row in rows
    )


def _has_only_periods(line: Line) -> bool:
    """Whether it is a header such as "Item 2023 2024" or "1 2 3", and not a row with such prices."""
    texts = [amount.text for amount in line.amounts]
    if len(texts) > 2 and texts == [str(n) for n in range(1, len(line.phrases) + 1)]:
        return True
    if not all(map(_PERIOD.fullmatch, texts)):
        return False
    if not all(map(str.isdecimal, texts)) or len(texts) == len(line.phrases):
        return True
    return max((abs(int(a) - int(b)) for a, b in pairwise(texts)), default=0) == 1


def _labels_end(rows: Sequence[Line]) -> float:
    return median(row.phrases[0].box.right for row in rows)


def _count_shared(some: Sequence[float], others: Sequence[float]) -> int:
    return sum(any(abs(x - other) < SNAP for other in others) for x in some)


class _Finder:
    """Lines are named by their index. A body is the indexes of a table's lines with numbers."""

    def __init__(self, lines: Sequence[Line], ruling: Ruling) -> None:
        self.lines, self.ruling = lines, ruling
        self.rules = [[r.at for r in ruling.vertical.between(-FAR, FAR, n.box.y)] for n in lines]
        """The x of each rule that a line is level with."""
        self.inner = [
            [x for x in rules if line.phrases[0].box.x < x < line.phrases[-1].box.x]
            for line, rules in zip(lines, self.rules, strict=True)
        ]

    def bodies(self) -> list[list[int]]:
        data: list[int] = []
        for n, line in enumerate(self.lines):
            above = self._rows([row for row in data[-2:] if row >= n - 2])
            if line.is_data and (not _has_only_periods(line) or is_aligned(line, above)):
                data.append(n)
        found: list[list[int]] = []
        for position, n in enumerate(data):
            if found and self._continues(found[-1], data[position : position + 3]):
                found[-1].append(n)
            else:
                found.append([n])
        return found

    def header(self, body: list[int], floor: int) -> tuple[int, int]:
        """The header's first line, and the first line after it. They are equal if it has none."""
        first, rows = body[0], self._rows(body[:_SAMPLE_ROWS])
        top = first
        while top > floor and self._may_precede(top - 1, first):
            top -= 1
            if self._is_header(top, rows):
                start = top + 1
                while top > floor and self._is_upper_header(top - 1, first, rows):
                    top -= 1
                while start < first and self._is_lower_header(start, first, rows):
                    start += 1
                return top, start
        while first > top and self._is_row(first - 1, first, body):
            first -= 1
        return first, first

    def end(self, body: list[int], limit: int) -> int:
        """The line after the table's last row. The last rows may have no numbers."""
        end = body[-1] + 1
        while end < limit and not self.lines[end].is_data and self._is_row(end, end - 1, body):
            end += 1
        return end

    def _rows(self, indexes: Sequence[int]) -> list[Line]:
        return [self.lines[n] for n in indexes]

    def _is_near(self, upper: int, gap: float) -> bool:
        """Whether a line is near the next one."""
        above, below = self.lines[upper], self.lines[upper + 1]
        return below.box.top - above.box.bottom < gap * min(above.size, below.size)

    def _is_ruled_off(self, upper: int, x: float) -> bool:
        above, below = self.lines[upper], self.lines[upper + 1]
        return bool(self.ruling.horizontal.between(above.box.y, below.box.y, x))

    def _has_rules_of(self, n: int, row: int) -> bool:
        """Whether a line is divided by the same rules as a row."""
        shared = _count_shared(self.inner[row], self.rules[n])
        return shared > 0 and shared >= len(self.inner[row]) / 2

    def _continues(self, body: list[int], following: list[int]) -> bool:
        last, first = body[-1], following[0]
        line, rows = self.lines[first], self._rows(body[-_SAMPLE_ROWS:])
        between = range(last + 1, first)
        headers = [n for n in between if self._is_header(n, self._rows(following), rows)]
        # A header with no label, above the same columns, only renames them. It stays in the table.
        is_labelled = any(self.lines[n].box.left < line.phrases[0].box.right for n in headers)
        if headers and (is_labelled or not _has_same_columns(line, rows)):
            return False
        if any(self.lines[n].is_sentence and not self.rules[n] for n in between):
            return False
        if self._has_rules_of(first, last) and self._has_rules_of(last, first):
            return True
        if line.has_colon != rows[-1].has_colon or line.is_sentence > is_aligned(line, rows):
            return False
        if is_aligned(line, rows) and len(line.amounts) > 1 and len(between) < 3:
            return True
        starts_alike = abs(line.box.left - rows[-1].box.left) < line.size
        is_near = all(self._is_near(n, _MAX_ROW_GAP) for n in range(last, first))
        return is_near and (is_aligned(line, rows) or starts_alike) and not _straddles(line, rows)

    def _may_precede(self, n: int, row: int) -> bool:
        """Whether a line can be the header, or be between the header and the first numbers."""
        if self._has_rules_of(n, row):
            return True
        line = self.lines[n]
        return self._is_near(n, _MAX_ROW_GAP) and (not line.is_sentence or line.phrases[0].is_bold)

    def _is_header(self, n: int, rows: Sequence[Line], earlier: Sequence[Line] = ()) -> bool:
        """Whether it has words above the numbers of `rows`, and is not a row with no prices."""
        line = self.lines[n]
        if len(line.phrases) < 2 or line.has_field or (line.has_colon and len(line.phrases) < 4):
            return False
        wrapped = [self.lines[n - 1]] if n and self._is_near(n - 1, 0) else []
        phrases = [phrase for part in (*wrapped, line) for phrase in part.phrases]
        values = {phrase.text for row in (*rows, *earlier) for phrase in row.phrases}
        words = [p for p in phrases if any(map(str.isalnum, p.text)) and p.text not in values]
        amounts = max((row.amounts for row in rows), key=len)
        above = [[p.text for p in words if self._is_above(p, amount)] for amount in amounts]
        texts = {text for found in above for text in found}
        is_filler = len(texts) == 1 and sum(p.text in texts for p in words) > 1  # "n.a. n.a."
        return (
            len(words) >= _MIN_NEW_WORDS * len(phrases)
            and sum(map(bool, above)) >= min(len(amounts) / 2, 3)
            and (len(texts) > 1 or len(words) > 2 or len(amounts) == 1)
            and not is_filler
        )

    def _is_above(self, phrase: Text, amount: Text) -> bool:
        left, right = self.ruling.vertical.around(amount.box.x, amount.box.y)
        if right - left < 12 * amount.size:  # a ruled cell, in which both can be aligned any way
            return left < phrase.box.x < right or phrase.box.x_overlap(amount.box) > 0
        return phrase.box.x_overlap(amount.box) > -amount.size

    def _is_upper_header(self, n: int, first: int, rows: Sequence[Line]) -> bool:
        """Whether a line above a header is a part of it, and not a title."""
        line, below, table = self.lines[n], self.lines[n + 1], bounds(row.box for row in rows)
        is_indented = line.box.left > _labels_end(rows)
        repeats = max(Counter(phrase.text for phrase in below.phrases).values())
        names_groups = is_indented and 1 < len(line.phrases) <= repeats
        if line.has_field or (line.has_colon and not names_groups):
            return False
        inner = [x for x in self.rules[n] if _labels_end(rows) - SNAP < x < table.right - SNAP]
        if _count_shared(inner, [*self.rules[n + 1], *self.rules[first]]) > 2 * len(inner) / 3:
            return self._is_near(n, 2 * _MAX_HEADER_GAP)
        if not self._is_near(n, _MAX_HEADER_GAP) or line.size > _TITLE_SIZE * below.size:
            return False
        if (inner or self.inner[n + 1]) and self._is_ruled_off(n, line.box.x):
            return names_groups  # It is outside the frame.
        if len(line.phrases) > 1:
            return all(phrase.box.width < table.width / 2 for phrase in line.phrases)
        if line.box.bottom > below.box.top:
            return True  # It is centred beside two lines.
        under = [phrase for phrase in below.phrases if phrase.box.x_overlap(line.box) > 0]
        is_wrapped = len(under) == 1 and self._is_near(n, _MAX_WRAP_GAP)
        is_underlined = self._is_ruled_off(n, line.box.x) > self._is_ruled_off(n, table.left + 1)
        numbers = bounds(amount.box for row in rows for amount in row.amounts)
        is_over_numbers = abs(line.box.x - numbers.x) < min(
            abs(line.box.x - table.x), 2 * line.size
        )
        is_note = line.phrases[0].text.startswith("(")  # such as the unit of the whole table
        return is_indented and not is_note and (is_wrapped or is_underlined or is_over_numbers)

    def _is_lower_header(self, n: int, first: int, rows: Sequence[Line]) -> bool:
        """Whether a line below a header is its last line, or its row of units."""
        line, above = self.lines[n], self.lines[n - 1]
        is_indented = line.box.left > _labels_end(rows)
        if is_indented and len(line.phrases) > 1 and n + 1 < first + is_indented:
            return True
        if all(self._is_ruled_off(n - 1, phrase.box.x) for phrase in line.phrases):
            return False
        if self.inner[n - 1] and any(self._is_ruled_off(m, line.box.x) for m in range(n, first)):
            return self._has_rules_of(n, n - 1)
        is_beside = line.box.top < above.box.bottom
        is_wrapped = is_indented and not _straddles(line, rows)
        return is_beside or (is_wrapped and self._is_near(n - 1, _MAX_WRAP_GAP))

    def _is_row(self, n: int, neighbour: int, body: list[int]) -> bool:
        """Whether a line with no numbers, at either end of a table, is a part of it."""
        line, upper, rows = self.lines[n], min(n, neighbour), self._rows(body[-_SAMPLE_ROWS:])
        row = max(body[-_SAMPLE_ROWS:], key=lambda index: len(self.inner[index]))
        if self._has_rules_of(n, row):
            return True
        if line.has_colon or line.is_sentence or line.amounts:
            return False
        if all(len(self.inner[index]) > 1 for index in body[-2:]):
            sides = [self.rules[row][0], self.rules[row][-1]]
            is_framed = _count_shared(sides, self.rules[n]) == 2
            return is_framed and len(line.phrases) == 1 and self._is_near(upper, 2 * _MAX_ROW_GAP)
        if len(line.phrases) > 1:
            return self._is_near(upper, _MAX_HEADER_GAP) and not _straddles(line, rows)
        fits = all(sum(line.box.x_overlap(p.box) > 0 for p in r.phrases) <= 1 for r in rows)
        return (
            fits
            and self._is_near(upper, _MAX_WRAP_GAP)
            and not self._is_ruled_off(upper, line.box.x)
        )
