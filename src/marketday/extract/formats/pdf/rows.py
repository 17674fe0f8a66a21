"""Groups the lines of a table's body into rows. A row has several lines if a cell is wrapped."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from marketday.extract.formats.pdf.columns import Columns
from marketday.extract.formats.pdf.geometry import runs
from marketday.extract.formats.pdf.rules import Rules
from marketday.extract.formats.pdf.text import DASHES, Line, is_amount

_TIGHTER = 0.92
"""Lines of one cell are closer together than rows are, by at least this factor."""
_MAX_LEADING = 1.5
"""In em, from one line of a cell to the next."""
_OPEN_ENDS = (*DASHES, ",", "/", "&", "(")


def is_ruled_off(upper: Line, lower: Line, horizontal: Rules) -> bool:
    phrases = [*upper.phrases, *lower.phrases]
    rules = horizontal.between(upper.box.y, lower.box.y)
    return any(rule.start < phrase.box.x < rule.end for rule in rules for phrase in phrases)


def find_rows(lines: Sequence[Line], columns: Columns, horizontal: Rules) -> list[list[Line]]:
    bands = runs(lines, lambda band, line: not is_ruled_off(band[-1], line, horizontal))
    counts = [_count_rows(band, columns) for band in bands]
    has_row_rules = counts.count(1) > max(1, 2 * sum(count > 1 for count in counts))
    pitch = _row_pitch(lines)
    return [
        row
        for band, count in zip(bands, counts, strict=True)
        for row in ([band] if has_row_rules and count < 2 else _split(band, columns, pitch))
    ]


def _row_pitch(lines: Sequence[Line]) -> float:
    """The usual step from one row to the next. Numbers can be on a row's first or last line."""
    before = [b.box.y - a.box.y for a, b in pairwise(lines) if b.is_data]
    after = [b.box.y - a.box.y for a, b in pairwise(lines) if a.is_data]
    return max(median_high(steps or [0]) for steps in (before, after))


def _count_rows(band: Sequence[Line], columns: Columns) -> int:
    """The most numbers, or labels of numbers, that are above each other."""
    counts = Counter(
        columns.at(phrase.box.x)
        for line in band
        # A range can be wrapped after its dash.
        if line.amounts and not all(a.text.endswith(DASHES) for a in line.amounts)
        for phrase in {line.phrases[0], *line.amounts}
    )
    return max(counts.values(), default=0)


def _split(band: list[Line], columns: Columns, pitch: float) -> list[list[Line]]:
    """Joins the closest lines first, so that a wrapped line goes to the nearer row."""
    rows = [[line] for line in band]
    pairs = sorted(pairwise(band), key=lambda pair: round(pair[1].box.y - pair[0].box.y))
    for _, line in pairs:
        number = next(n for n, row in enumerate(rows) if row[0] is line)
        if _is_one_row(rows[number - 1], rows[number], columns, pitch):
            rows[number - 1] += rows.pop(number)
    return rows


def _is_one_row(upper: list[Line], lower: list[Line], columns: Columns, pitch: float) -> bool:
    if _count_rows([*upper, *lower], columns) > 1:
        return False
    last, first = upper[-1], lower[0]
    step = first.box.y - last.box.y
    if step < 0.85 * first.size:
        return True  # The lines overlap, as when numbers are centred beside a wrapped name.
    are_both_data = all(any(line.is_data for line in row) for row in (upper, lower))
    if step > _MAX_LEADING * first.size or are_both_data:
        return False
    above = {columns.at(p.box.x): p for line in upper for p in line.phrases}
    below = {columns.at(p.box.x): p for line in reversed(lower) for p in line.phrases}
    shared = [(above[column], below[column]) for column in above.keys() & below.keys()]
    if any(a.is_bold != b.is_bold or is_amount(a.text) != is_amount(b.text) for a, b in shared):
        return False
    if any(len(columns.under(p.box, p.size)) > 1 for p in [*last.phrases, *first.phrases]):
        return False
    if not shared:
        return 0 in above and 0 not in below and first.is_data
    return (
        step < _TIGHTER * pitch
        or (0 not in below and not first.is_data)
        or any(_is_unfinished(a.text, b.text) for a, b in shared)
    )


def _is_unfinished(text: str, following: str) -> bool:
    is_open = (len(text) > 1 and text.endswith(_OPEN_ENDS)) or text.count("(") > text.count(")")
    return is_open or following[0] == "(" or (following[0].islower() and text[0].isupper())
