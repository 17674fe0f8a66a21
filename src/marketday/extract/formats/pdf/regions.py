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
_MAX_CELL_WIDTH = 12
"""In em. Rules that are further apart may have several columns of numbers between them."""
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
    def titles(self) -> list[Text]:
        """One phrase of the header for each column that has its own, from left to right."""
        if not self.header:
            return []
        main = max(reversed(self.header), key=lambda line: len(line.phrases))
        titles = list(main.phrases)
        for line in reversed(self.header):
            if abs(line.box.y - main.box.y) < main.size:  # Its cells may have two lines.
                titles += [
                    p for p in line.phrases if all(p.box.x_overlap(t.box) < 0 for t in titles)
                ]
        return sorted(titles, key=lambda title: title.box.x)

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
    others = [amount.box for row in rows for amount in row.amounts]
    matched = all(any(a.box.x_overlap(other) > 0 for other in others) for a in line.amounts)
    return matched and len(others) > 1 and not _straddles(line, rows)


def _fits(line: Line, rows: Sequence[Line]) -> bool:
    """Whether it starts in a column of `rows`, and none of its phrases is in two columns."""
    start = line.phrases[0].box
    is_in_column = any(start.x_overlap(p.box) > 0 for row in rows for p in row.phrases)
    return (is_in_column or is_aligned(line, rows)) and not _straddles(line, rows)


def _straddles(line: Line, rows: Sequence[Line]) -> bool:
    """Whether a phrase covers two numbers of a row, so that it is in no single column."""
    return any(
        sum(phrase.box.x_overlap(amount.box) > 0 for amount in row.amounts) > 1
        for phrase in line.phrases
        for row in rows
    )


def _has_only_periods(line: Line) -> bool:
    """Whether it is a header such as "Item 2023 2024" or "1 2 3", and not a row of prices."""
    texts = [amount.text for amount in line.amounts]
    if len(texts) > 2 and texts == [str(n) for n in range(1, len(line.phrases) + 1)]:
        return True
    if not all(map(_PERIOD.fullmatch, texts)):
        return False
    if not all(map(str.isdecimal, texts)) or len(texts) == len(line.phrases):
        return True
    return max((abs(int(a) - int(b)) for a, b in pairwise(texts)), default=0) == 1


def _is_like_heading(line: Line, heading: Line) -> bool:
    [one], [other] = line.phrases, heading.phrases
    is_in_line = min(abs(one.box.left - other.box.left), abs(one.box.x - other.box.x)) < SNAP
    return is_in_line and one.is_bold and other.is_bold and one.size == other.size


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
        if body[-1] + 1 < end == limit < len(self.lines) and len(self.lines[end - 1].phrases) == 1:
            return end - (self._gap(end - 1) < self._gap(end - 2) + 1)  # the next table's title
        return end

    def _rows(self, indexes: Sequence[int]) -> list[Line]:
        return [self.lines[n] for n in indexes]

    def _gap(self, upper: int) -> float:
        """The blank space between a line and the next one."""
        return self.lines[upper + 1].box.top - self.lines[upper].box.bottom

    def _is_near(self, upper: int, ems: float) -> bool:
        return self._gap(upper) < ems * min(self.lines[upper].size, self.lines[upper + 1].size)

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
        is_near = all(self._is_near(n, _MAX_ROW_GAP) for n in range(last, first))
        if is_aligned(line, rows) and len(between) < 3:
            is_next = not between and self._is_near(last, _MAX_HEADER_GAP)
            if is_next or len(line.amounts) > 1:
                return not _straddles(line, rows)
        is_alike = line.has_colon == rows[-1].has_colon and not line.is_sentence
        return is_near and is_alike and _fits(line, rows)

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
        is_filler = len(texts) == 1 and (  # such as "n.a."
            sum(p.text in texts for p in words) > 1 or self._is_among_rows(n, texts)
        )
        return (
            len(words) >= _MIN_NEW_WORDS * len(phrases)
            and sum(map(bool, above)) >= min(len(amounts) / 2, 3)
            and (len(texts) > 1 or len(words) > 2 or len(amounts) == 1)
            and not is_filler
        )

    def _is_among_rows(self, n: int, texts: set[str]) -> bool:
        """Whether a line looks like the row above it, or has texts that several rows have."""
        line, above = self.lines[n], self.lines[n - 1]
        if line.phrases[-1].is_bold:
            return False
        labels = {other.phrases[0].text for other in self.lines if other.phrases[-1].text in texts}
        is_alike = n > 0 and len(above.phrases) >= len(line.phrases)
        return len(labels) > 2 or (is_alike and abs(self._gap(n - 1) - self._gap(n)) < 2)

    def _is_above(self, phrase: Text, amount: Text) -> bool:
        left, right = self.ruling.vertical.around(amount.box.x, amount.box.y)
        if right - left < _MAX_CELL_WIDTH * amount.size:  # Each can be aligned in any way.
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
        offset = abs(line.box.x - bounds(a.box for row in rows for a in row.amounts).x)
        is_over_numbers = offset < min(abs(line.box.x - table.x), 2 * line.size)
        is_note = line.phrases[0].text.startswith("(")  # such as the unit of the whole table
        return is_indented and not is_note and (is_wrapped or is_underlined or is_over_numbers)

    def _is_lower_header(self, n: int, first: int, rows: Sequence[Line]) -> bool:
        """Whether a line below a header is its last line, or its row of units."""
        line, above = self.lines[n], self.lines[n - 1]
        is_indented = line.box.left > _labels_end(rows)
        if is_indented and len(line.phrases) > 1:
            return True
        if all(self._is_ruled_off(n - 1, phrase.box.x) for phrase in line.phrases):
            return False
        if self.inner[n - 1] and any(self._is_ruled_off(m, line.box.x) for m in range(n, first)):
            return self._has_rules_of(n, n - 1)
        is_beside = line.box.top < above.box.bottom
        is_wrapped = (
            is_indented and not _straddles(line, rows) and self._gap(n - 1) < self._gap(n) + 1
        )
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
            is_in_columns = not _straddles(line, rows) and not _straddles(rows[-1], [line])
            return is_in_columns and self._is_near(upper, 2 * _MAX_HEADER_GAP)
        headings = (other for other in self.lines[body[0] : body[-1]] if len(other.phrases) == 1)
        if any(_is_like_heading(line, heading) for heading in headings):
            return self._is_near(upper, _MAX_HEADER_GAP)
        is_narrow = all(sum(line.box.x_overlap(p.box) > 0 for p in r.phrases) <= 1 for r in rows)
        is_wrapped = self._is_near(upper, _MAX_WRAP_GAP) and not self._is_ruled_off(
            upper, line.box.x
        )
        return is_narrow and is_wrapped
