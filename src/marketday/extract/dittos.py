"""Ditto marks, such as 〃 and "-do-". A cell with only such a mark repeats the cell above it."""

from collections.abc import Iterator, Sequence

from marketday.clean.word_lists import read_toml
from marketday.extract.data_rows import Block
from marketday.extract.grid import Line, lone_cell

_TABLE = read_toml("dittos")


def _spellings() -> Iterator[str]:
    """All are listed, so that a column is searched with one set operation."""
    cased = [form for word in _TABLE["words"] for form in (word, word.capitalize(), word.upper())]
    for mark in (*_TABLE["signs"], *cased, *(f"{word}." for word in cased)):
        yield from (mark, f"{mark} {mark}", f"({mark})")
        for dash in ("-", "--", "–", "—"):
            yield from (f"{dash}{mark}{dash}", f"{dash} {mark} {dash}")


MARKS = frozenset(_spellings()).difference(_TABLE["not_marks"])


def fill(column: Sequence[str], rows: Sequence[Line]) -> Sequence[str]:
    """One column of `rows`, with its marks replaced. A mark with no cell above it stays."""
    if MARKS.isdisjoint(column):
        return column
    filled: list[str] = []
    above: dict[int, str] = {}
    for text, row in zip(column, rows, strict=True):
        start = _start(row)
        filled.append(above.get(start, text) if text in MARKS else text)
        if text or not lone_cell(row):  # a heading does not interrupt the other columns
            above[start] = filled[-1]
    return filled


def _start(row: Line) -> int:
    """The first column of the row's list. Rows alternate between lists that are side by side."""
    start = 0
    while isinstance(row, Block) and isinstance(row.places, range):
        start, row = start + row.places.start, row.line
    return start
