"""Separates things that are side by side, so that their lines are not taken for one row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median

from marketday.extract.formats.pdf.geometry import FAR, Box, Text, bounds, clusters
from marketday.extract.formats.pdf.rules import SNAP, Ruling
from marketday.extract.formats.pdf.text import Line, find_lines, is_amount, is_label

_MIN_PROSE_LINES, _MIN_PROSE_WORDS, _MIN_PROSE_LENGTH = 6, 4, 18
_MIN_AXIS_LABELS = 4
_SAMPLE_LINES = 12
_MAX_UNITS = 8
"""A column with more different texts is taken for names."""
_MAX_TITLE_GAP = 1.5
"""In em, between a framed table and its title."""


def split_panels(phrases: Sequence[Text], ruling: Ruling) -> list[list[Text]]:
    """Groups of phrases that can each be read line by line. The last is the rest of the page."""
    panels: list[list[Text]] = []
    rest = dict.fromkeys(phrases)
    for find in (_prose_cells, _prose_columns, _axis_labels, _repeated_blocks, _framed_tables):
        for found in find([*rest], ruling):
            panels.append(panel := [phrase for phrase in found if phrase in rest])
            for phrase in panel:
                del rest[phrase]
    return [*filter(None, panels), [*rest]]


def _prose_cells(phrases: Sequence[Text], ruling: Ruling) -> Iterator[list[Text]]:
    """Ruled cells in which most lines are long, fill the cell, and have no wide gaps."""
    cells = defaultdict(list)
    for phrase in phrases:
        cells[ruling.cell_around(phrase.box)].append(phrase)
    for cell, inside in cells.items():
        lines = find_lines(inside) if len(inside) >= _MIN_PROSE_LINES else []
        full = sum(
            line.box.width > 0.85 * cell.width
            and sum(len(phrase.text) for phrase in line.phrases) >= _MIN_PROSE_LENGTH
            and all(right - left < line.size for left, right in line.gaps)
            and not is_amount(line.phrases[-1].text)
            for line in lines
        )
        if full >= max(_MIN_PROSE_LINES, 0.7 * len(lines)):
            yield inside


def _prose_columns(phrases: Sequence[Text], _: Ruling) -> Iterator[list[Text]]:
    """Paragraphs with other text beside them. Unlike names, most lines begin in lower case."""
    long = [phrase for phrase in phrases if len(phrase.words) >= _MIN_PROSE_WORDS]
    for stack in clusters(long, lambda phrase: phrase.box.left, SNAP):
        for lines in clusters(stack, lambda phrase: phrase.box.y, 4 * stack[0].size):
            if (
                sum(line.text[0].islower() for line in lines)
                >= max(_MIN_PROSE_LINES, len(lines)) / 2
            ):
                box = bounds(line.box for line in lines)
                box = box._replace(bottom=box.bottom + lines[-1].size * 1.5)  # a short last line
                beside = [
                    p for p in phrases if box.top < p.box.y < box.bottom and not box.holds(p.box)
                ]
                level = sum(any(abs(line.box.y - p.box.y) < 1 for p in beside) for line in lines)
                if (
                    beside
                    and level < 0.8 * len(lines)
                    and all(p.box.x_overlap(box) < 0 for p in beside)
                ):
                    yield [phrase for phrase in phrases if box.holds(phrase.box)]


def _axis_labels(phrases: Sequence[Text], _: Ruling) -> Iterator[list[Text]]:
    """Numbers that fall in equal steps, and that are not level with other text as cells are."""
    numbers = [p for p in phrases if p.text.replace(",", "").replace(".", "").isdecimal()]
    for stack in clusters(numbers, lambda phrase: phrase.box.right, 1):
        for labels in clusters(stack, lambda phrase: phrase.box.y, 6 * stack[0].size):
            values = [int(p.text.replace(",", "").replace(".", "")[:18]) for p in labels]
            steps = {upper - lower for upper, lower in pairwise(values)}
            if len(labels) >= _MIN_AXIS_LABELS and len(steps) == 1 and min(steps) > 0:
                others = [p for p in phrases if not is_amount(p.text)]
                level = [a for a in labels if any(abs(a.box.y - b.box.y) < 1 for b in others)]
                if len(level) <= len(labels) / 2:
                    yield labels


def _framed_tables(phrases: Sequence[Text], ruling: Ruling) -> Iterator[list[Text]]:
    """Each ruled table that has other text beside it, with the titles just above it."""
    for frame in sorted(ruling.frames(), key=lambda frame: frame.width * frame.height):
        level = [phrase for phrase in phrases if frame.top < phrase.box.y < frame.bottom]
        inside = [phrase for phrase in level if frame.holds(phrase.box)]
        if len(inside) < len(level) and _has_own_labels(find_lines(inside)):
            yield [*_titles_above(frame, phrases), *inside]


def _titles_above(frame: Box, phrases: Sequence[Text]) -> Iterator[Text]:
    top = frame.top
    above = (p for p in phrases if p.box.y < frame.top and p.box.x_overlap(frame) > 0)
    for line in reversed(find_lines(above)):
        is_within = line.box.x_overlap(frame) > line.box.width - 2 * SNAP
        if line.is_data or not is_within or top - line.box.bottom > _MAX_TITLE_GAP * line.size:
            return
        yield from line.phrases
        top = line.box.top


def _has_own_labels(lines: Sequence[Line]) -> bool:
    """Whether there are names before the numbers. Units would repeat more than names do."""
    if not (rows := [line for line in lines if line.is_data]):
        return False
    end = median(row.amounts[-1].box.x for row in rows)
    body = (p for line in lines if line.box.bottom > rows[0].box.top for p in line.phrases)
    labels = {phrase.text for phrase in body if is_label(phrase.text) and phrase.box.x < end}
    return len(labels) > min(max(1, len(rows) / 2), _MAX_UNITS)


def _repeated_blocks(phrases: Sequence[Text], ruling: Ruling) -> Iterator[list[Text]]:
    """The blocks under a header such as "Item Price Item Price", if each has its own names."""
    lines = find_lines(phrases)
    for number, header in enumerate(lines):
        sample = lines[number : number + _SAMPLE_LINES]
        titles = Line(
            sorted([*header.phrases, *_lower_copy(header, sample)], key=lambda p: p.box.x)
        )
        if not (period := _period(titles)):
            continue
        starts = range(period, len(titles.phrases), period)
        cuts = [_cut(titles.phrases[n - 1], titles.phrases[n], sample, ruling) for n in starts]
        below = [*takewhile(lambda line: not any(map(line.crosses, cuts)), lines[number:])]  # noqa: B023
        blocks = [
            [p for line in below for p in line.phrases if left < p.box.x <= right]
            for left, right in pairwise([-FAR, *cuts, FAR])
        ]
        if all(_has_own_labels(find_lines(block)) for block in blocks):
            yield from blocks


def _lower_copy(header: Line, lines: Sequence[Line]) -> Sequence[Text]:
    """The same header beside this one, of a block that starts lower."""
    texts = [phrase.text for phrase in header.phrases]
    for line in lines if len(texts) > 1 and not header.amounts else ():
        beside = [phrase for phrase in line.phrases if phrase.box.x_overlap(header.box) < 0]
        if [phrase.text for phrase in beside] == texts:
            return beside
    return []


def _period(line: Line) -> int | None:
    """The number of phrases in each repeat of a header. The first of each may differ."""
    texts = [phrase.text for phrase in line.phrases]
    for period in range(2, len(texts) // 2 + 1):
        repeats = {
            tuple(texts[n + (period > 2) : n + period]) for n in range(0, len(texts), period)
        }
        if len(repeats) == 1 and not line.amounts and len(set(texts)) > 1:
            return period
    return None


def _cut(last: Text, first: Text, lines: Sequence[Line], ruling: Ruling) -> float:
    """Where a block ends: at a rule, or after the text that is under its last header."""
    if rules := ruling.vertical.between(last.box.right, first.box.left, last.box.y):
        return rules[0].at
    under = (p for line in lines for p in line.amounts if p.box.x_overlap(last.box) > 0)
    return max(phrase.box.right for phrase in (last, *under)) + 1
