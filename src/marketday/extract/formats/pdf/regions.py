"""Finds the lines that form each table: its rows of numbers, the rows around them, its header."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from marketday.extract.formats.pdf.geometry import Box, Text, bounds
from marketday.extract.formats.pdf.rules import SNAP, Ruling
from marketday.extract.formats.pdf.text import COLONS, Line, find_lines, has_letters, is_amount

_MAX_ROW_GAP = 3.5
"""In em. More blank space ends a table, unless rules cross it."""
_MAX_HEADER_GAP = 1.5
"""In em, between two lines of a header that has no rules."""
_MIN_PROSE_LINES, _MIN_PROSE_LENGTH = 6, 18
_SENTENCE_LENGTH = 70
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d(?:\d\d)?)?\W?|\d\d?/(?:\d\d?|\d{4})")
"""Numbers that a header can have: years, and dates that lack a part."""


@dataclass(frozen=True)
class Region:
    header: Sequence[Line]
    body: Sequence[Line]

    @property
    def lines(self) -> list[Line]:
        return [*self.header, *self.body]

    @property
    def box(self) -> Box:
        return bounds(line.box for line in self.lines)


def is_data(line: Line) -> bool:
    """Whether it may be a row with numbers."""
    return len(line.phrases) > 1 and bool(line.amounts)


def split_panels(phrases: Sequence[Text], ruling: Ruling) -> list[list[Text]]:
    """Sets apart prose in a ruled cell, and each framed table that has other text beside it."""
    panels = _prose_cells(phrases, ruling)
    rest = [phrase for phrase in phrases if not any(phrase in panel for panel in panels)]
    for frame in sorted(ruling.frames(), key=lambda frame: frame.width * frame.height):
        level = [phrase for phrase in rest if frame.top < phrase.box.y < frame.bottom]
        inside = [phrase for phrase in level if frame.holds(phrase.box)]
        if len(inside) < len(level) and _is_whole_table(find_lines(inside)):
            panels.append(inside)
            rest = [phrase for phrase in rest if not frame.holds(phrase.box)]
    return [*panels, rest]


def _is_whole_table(lines: Sequence[Line]) -> bool:
    labelled = [line for line in lines if is_data(line) and _has_label(line)]
    return len(labelled) > 1 and len(labelled) > sum(map(is_data, lines)) / 2


def _has_label(line: Line) -> bool:
    return any(has_letters(p.text) and not is_amount(p.text) for p in line.phrases)


def _prose_cells(phrases: Sequence[Text], ruling: Ruling) -> list[list[Text]]:
    if not phrases:
        return []
    outer, cells = bounds(phrase.box for phrase in phrases), defaultdict(list)
    outer = Box(outer.left - 99, outer.top - 99, outer.right + 99, outer.bottom + 99)
    for phrase in phrases:
        cells[ruling.cell_around(phrase.box, outer)].append(phrase)
    return [
        inside
        for cell, inside in cells.items()
        if len(inside) >= _MIN_PROSE_LINES and _is_prose(find_lines(inside), cell)
    ]


def _is_prose(lines: Sequence[Line], cell: Box) -> bool:
    """Whether most lines are long, fill the cell, and have no wide gaps."""
    full = [
        line
        for line in lines
        if line.box.width > 0.85 * cell.width
        and sum(len(phrase.text) for phrase in line.phrases) >= _MIN_PROSE_LENGTH
        and all(b.box.left - a.box.right < line.size for a, b in pairwise(line.phrases))
        and not is_amount(line.phrases[-1].text)
    ]
    return len(full) >= max(_MIN_PROSE_LINES, 0.7 * len(lines))


def find_regions(lines: Sequence[Line], ruling: Ruling) -> Iterator[Region]:
    """From the last table to the first, because a table's header shows where the one above ends."""
    finder = _Finder(lines, ruling)
    limit = len(lines)
    bodies = finder.bodies()
    for number, body in reversed([*enumerate(bodies)]):
        if body[-1] >= limit:
            continue
        floor = bodies[number - 1][-1] + 1 if number else 0
        top, start = finder.header(body, floor)
        end = finder.end(body, limit)
        region = Region(lines[top:start], lines[start:end])
        if _is_table(region, finder.is_ruled(body[0])):
            yield region
            limit = top


def _is_table(region: Region, is_ruled: bool) -> bool:
    """Rows have labels or a header, and their numbers are in columns. A chart's are not."""
    rows = [line for line in region.body if is_data(line)]
    if len(rows) == 1:
        return bool(region.header) or (is_ruled and not _has_colon(rows[0]))
    aligned = sum(_shares_column(a.amounts, b.amounts) for a, b in pairwise(rows))
    is_labelled = bool(region.header) or sum(map(_has_label, rows)) > len(rows) / 2
    return is_labelled and aligned >= (len(rows) - 1) / 2


def _shares_column(some: Sequence[Text], others: Sequence[Text]) -> bool:
    return any(one.box.x_overlap(other.box) > 0 for one in some for other in others)


def _has_colon(line: Line) -> bool:
    return any(
        p.text.startswith(COLONS) or p.text.endswith(COLONS) or ": " in p.text or "：" in p.text
        for p in line.phrases
    )


class _Finder:
    """Works on the numbers of the lines."""

    def __init__(self, lines: Sequence[Line], ruling: Ruling) -> None:
        self.lines, self.ruling = lines, ruling
        self.rules = [set(ruling.vertical.between(-1e9, 1e9, line.box.y)) for line in lines]
        self.data = [n for n, line in enumerate(lines) if is_data(line)]
        self.data = [n for n in self.data if not self._is_header_of_periods(n)]
        texts = Counter(phrase.text for n in self.data for phrase in lines[n].phrases)
        self.values = {text for text, count in texts.items() if count > 1}

    def _is_header_of_periods(self, n: int) -> bool:
        line = self.lines[n]
        if not all(_PERIOD.fullmatch(amount.text) for amount in line.amounts):
            return False
        following = [a for m in self.data if n < m <= n + 4 for a in self.lines[m].amounts]
        # Prices can look like years, but then others in their columns have four digits too.
        above = [a for m in self.data if n - 2 <= m < n for a in self.lines[m].amounts]
        is_first = not _shares_column(above, line.amounts)
        return (
            is_first
            and bool(following)
            and not any(
                a.text.isdigit() and len(a.text) == 4 and not _PERIOD.fullmatch(a.text)
                for a in following
            )
        )

    def is_ruled(self, n: int) -> bool:
        """Whether the line crosses several cells with sides."""
        return len(self.rules[n]) > 2

    def is_near(self, upper: int, lower: int, gap: float = _MAX_ROW_GAP) -> bool:
        above, below = self.lines[upper], self.lines[lower]
        is_close = below.box.top - above.box.bottom < gap * min(above.size, below.size)
        return is_close or len(self.rules[upper] & self.rules[lower]) > 2

    def bodies(self) -> list[list[int]]:
        """The lines with numbers, grouped by table."""
        found: list[list[int]] = []
        for position, n in enumerate(self.data):
            if found and self._continues(found[-1], self.data[position : position + 3]):
                found[-1].append(n)
            else:
                found.append([n])
        return found

    def _continues(self, body: list[int], following: list[int]) -> bool:
        last, first = body[-1], following[0]
        if not all(self.is_near(n, n + 1) for n in range(last, first)):
            return False
        if (self.is_ruled(last) and not self.rules[first]) or (
            self.is_ruled(first) and not self.rules[last]
        ):
            return False
        between = range(last + 1, first)
        headers = [n for n in between if self._is_header(n, following)]
        labels_end = self.lines[first].phrases[0].box.right
        if headers and len(body) == 1:
            return False
        if headers and any(
            self.lines[n].box.left < labels_end and len(self.lines[n].phrases) > 1 for n in headers
        ):
            return False
        if len(self.rules[last] & self.rules[first]) > 1:
            return True
        return not any(map(self._is_sentence, between)) and not self._straddles(first, body[-3:])

    def _is_sentence(self, n: int) -> bool:
        return any(len(phrase.text) > _SENTENCE_LENGTH for phrase in self.lines[n].phrases)

    def _straddles(self, n: int, rows: Sequence[int]) -> bool:
        """Whether a phrase covers two numbers of a row, so that it is in no single column."""
        return any(
            sum(phrase.box.x_overlap(amount.box) > 0 for amount in self.lines[row].amounts) > 1
            and len(phrase.text) > 20
            for phrase in self.lines[n].phrases
            for row in rows
        )

    def _is_header(self, n: int, rows: Sequence[int]) -> bool:
        """Whether it has words above the numbers of `rows`, other than fillers such as "n.a."."""
        line = self.lines[n]
        amounts = [amount for row in rows for amount in self.lines[row].amounts]
        above = {
            phrase.text
            for phrase in line.phrases
            if any(map(str.isalnum, phrase.text))
            and phrase.text not in self.values
            and any(self._is_above(phrase, amount) for amount in amounts)
        }
        columns = max(len(self.lines[row].amounts) for row in rows)
        return len(line.phrases) > 1 and len(above) >= min(2, columns)

    def _is_above(self, phrase: Text, amount: Text) -> bool:
        left, right = self.ruling.vertical.around(amount.box.x, amount.box.y, -1e9, 1e9)
        if right - left < 12 * amount.size:
            return left < phrase.box.x < right or phrase.box.x_overlap(amount.box) > 0
        return phrase.box.x_overlap(amount.box) > -amount.size

    def header(self, body: list[int], floor: int) -> tuple[int, int]:
        """The first line of the header, and the first line after it."""
        first = body[0]
        reach = first
        while (
            reach > floor
            and self.is_near(reach - 1, reach)
            and not self._is_outside(reach - 1, first)
        ):
            reach -= 1
            if self._is_header(reach, body[:8]) and not (
                _has_colon(self.lines[reach]) and len(self.lines[reach].phrases) < 4
            ):
                break
        else:
            while first > reach and self._is_row(first - 1, first, body):
                first -= 1
            return first, first
        top, start = reach, reach + 1
        while top > floor and self._is_upper_header(top - 1, body):
            top -= 1
        while start < first and self._is_lower_header(start, body):
            start += 1
        return top, start

    def _is_outside(self, n: int, row: int) -> bool:
        return self._is_sentence(n) and not self.rules[n] & self.rules[row]

    def _is_upper_header(self, n: int, body: list[int]) -> bool:
        line, table = self.lines[n], bounds(self.lines[row].box for row in body)
        if _has_colon(line) or not self.is_near(n, n + 1, _MAX_HEADER_GAP):
            return False
        inner = [rule for rule in self.rules[n] if table.left + SNAP < rule.at < table.right - SNAP]
        if inner or self.is_ruled(n + 1):
            return bool(inner)
        if len(line.phrases) > 1:
            return (
                not self._is_sentence(n)
                and max(p.box.width for p in line.phrases) < table.width / 2
            )
        labels_end = median(self.lines[row].phrases[0].box.right for row in body)
        is_wrapped = (
            self.is_near(n, n + 1, 0.5)
            and any(
                abs(line.box.x - phrase.box.x) < line.size for phrase in self.lines[n + 1].phrases
            )
            and sum(line.box.x_overlap(p.box) > 0 for p in self.lines[n + 1].phrases) == 1
        )
        is_centred = abs(line.box.x - table.x) < 0.08 * table.width
        return line.size <= self.lines[n + 1].size * 1.1 and (
            is_wrapped or (line.box.left > labels_end and not is_centred)
        )

    def _is_lower_header(self, n: int, body: list[int]) -> bool:
        """A wrapped header's last line, or a row of units."""
        line, above = self.lines[n], self.lines[n - 1]
        if all(
            self.ruling.horizontal.between(above.box.y, line.box.y, p.box.x) for p in line.phrases
        ):
            return False
        if (
            self.is_ruled(n)
            and self.rules[n] == self.rules[n - 1]
            and self.ruling.horizontal.between(line.box.y, self.lines[body[0]].box.y)
        ):
            return True
        labels_end = median(self.lines[row].phrases[0].box.right for row in body)
        is_indented = line.box.left > labels_end and not self._straddles(n, body[:3])
        return self.is_near(n - 1, n, 0.5) and (is_indented or line.box.top < above.box.bottom)

    def end(self, body: list[int], limit: int) -> int:
        """The line after the table's last row. The last rows may have no numbers."""
        end = body[-1] + 1
        while end < limit and self._is_row(end, end - 1, body):
            end += 1
        return end

    def _is_row(self, n: int, neighbour: int, body: list[int]) -> bool:
        """Whether a line with no numbers, at an end of the table, is a part of it."""
        line, row = self.lines[n], self.lines[body[-1]]
        if self.is_ruled(body[-1]):
            shared = self.rules[n] & self.rules[neighbour]
            is_heading = (
                len(line.phrases) == 1 and not _has_colon(line) and not self._is_sentence(n)
            )
            return len(shared) > 2 or (
                len(shared) == 2 and is_heading and self.is_near(*sorted((n, neighbour)))
            )
        upper, lower = sorted((n, neighbour))
        if _has_colon(line) or _shares_column(line.phrases[:1], row.amounts[-1:]):
            return False
        if len(line.phrases) > 1:
            return self.is_near(upper, lower, _MAX_HEADER_GAP) and not self._straddles(n, body[-3:])
        is_ruled_off = self.ruling.horizontal.between(
            self.lines[upper].box.y, self.lines[lower].box.y, line.box.x
        )
        fits = sum(line.box.x_overlap(p.box) > 0 for p in row.phrases) <= 1
        return fits and not is_ruled_off and self.is_near(upper, lower, 0.6)
