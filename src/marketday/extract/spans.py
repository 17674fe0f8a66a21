"""Cells that span several rows or columns. Their text is copied to each position they cover."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from marketday.errors import Cause, PageError
from marketday.limits import MAX_COLSPAN, MAX_SPANNED_CELLS

_Position = tuple[int, int]


class SpanningCell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def expand_spans(rows: Iterable[Sequence[SpanningCell]]) -> Iterator[list[str]]:
    """Lays out rows as HTML does: a position that a span covers has no cell of its own."""
    above: dict[int, tuple[str, int]] = {}  # by column: the text, and the first row after the span
    copies = 0
    for number, cells in enumerate(rows):
        above = {place: span for place, span in above.items() if span[1] > number}
        if cells and not above and _is_title_row(cells):
            yield [cells[0].text]
            continue
        line: list[str] = []
        for text, columns, depth in cells:
            while len(line) in above:
                line.append(above[len(line)][0])
            for _ in range(max(1, min(columns, MAX_COLSPAN - len(line)))):
                if depth > 1:
                    above[len(line)] = (text, number + depth)
                line.append(text)
        last = max(above, default=-1)
        line += [above.get(place, ("", 0))[0] for place in range(len(line), last + 1)]
        check_copies(copies := copies + len(line) - len(cells))
        yield line


def fill_merged(lines: list[list[str]], ranges: Iterable[tuple[_Position, _Position]]) -> None:
    """Copies text across each merged range of a sheet, except for a title alone in its row."""
    copies = 0
    for (top, left), (bottom, right) in ranges:
        if top >= len(lines) or left >= len(first := lines[top]):
            continue
        if left < 2 and right > left and not any(first[:left]) and not any(first[left + 1 :]):
            continue
        covered, width = lines[top : bottom + 1], min(right + 1, len(first))
        check_copies(copies := copies + len(covered) * max(width - left, 1))
        for line in covered:
            line += [""] * (width - len(line))
            line[left:width] = [first[left]] * (width - left)


def parse_span(text: str | None, default: int = 1) -> int:
    """Reads a span as browsers do: only its leading digits count."""
    text = (text or "").strip()[:9]
    digits = text[: len(text) - len(text.lstrip("0123456789"))]
    return int(digits) if digits else default


def check_copies(copies: int) -> None:
    if copies > MAX_SPANNED_CELLS:
        raise PageError(
            f"has cells that span more than {MAX_SPANNED_CELLS:,} places", cause=Cause.OVER_LIMIT
        )


def _is_title_row(cells: Sequence[SpanningCell]) -> bool:
    first, *others = cells
    return first.columns > 1 and first.rows == 1 and not any(cell.text for cell in others)
