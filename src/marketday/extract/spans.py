"""Cells that cover several rows or columns. Each place that they cover gets their text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from marketday.errors import Cause, PageError
from marketday.limits import MAX_COLSPAN, MAX_SPANNED_CELLS

Place = tuple[int, int]


class Spanning(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def spread(rows: Iterable[Sequence[Spanning]]) -> Iterator[list[str]]:
    """Lays out rows as HTML does, where a covered place has no cell of its own."""
    above: dict[int, tuple[str, int]] = {}  # by column: the text, and the row that it ends before
    copies = 0
    for number, cells in enumerate(rows):
        above = {place: held for place, held in above.items() if held[1] > number}
        if cells and not above and _is_banner(cells):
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
        _check(copies := copies + len(line) - len(cells))
        yield line


def fill_merged(lines: list[list[str]], ranges: Iterable[tuple[Place, Place]]) -> None:
    """Copies the text of each of a sheet's merged ranges, unless it is a title on an empty row."""
    copies = 0
    for (top, left), (bottom, right) in ranges:
        if top >= len(lines) or left >= len(first := lines[top]):
            continue
        if left < 2 and right > left and not any(first[:left]) and not any(first[left + 1 :]):
            continue
        covered, width = lines[top : bottom + 1], min(right + 1, len(first))
        _check(copies := copies + len(covered) * max(width - left, 1))
        for line in covered:
            line += [""] * (width - len(line))
            line[left:width] = [first[left]] * (width - left)


def whole_number(text: str | None, default: int = 1) -> int:
    """A span as browsers read it: its leading digits."""
    text = (text or "").strip()[:9]
    digits = text[: len(text) - len(text.lstrip("0123456789"))]
    return int(digits) if digits else default


def _check(copies: int) -> None:
    if copies > MAX_SPANNED_CELLS:
        raise PageError(
            f"has cells that span more than {MAX_SPANNED_CELLS:,} places", cause=Cause.OVER_LIMIT
        )


def _is_banner(cells: Sequence[Spanning]) -> bool:
    first, *others = cells
    return first.columns > 1 and first.rows == 1 and not any(cell.text for cell in others)
