"""Ditto marks, such as 〃 and "-do-". A cell with only such a mark repeats the cell above it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from marketday.clean.word_lists import read_toml
from marketday.extract.cell_kinds import is_number
from marketday.extract.grid import Line, count_filled, lone_cell

_TABLE = read_toml("dittos")


def _spellings() -> Iterator[str]:
    """All are listed, so that a column is searched with one set operation."""
    cased = [form for word in _TABLE["words"] for form in (word, word.capitalize(), word.upper())]
    for mark in (*_TABLE["signs"], *cased, *(f"{word}." for word in cased)):
        yield from (mark, f"{mark} {mark}", f"({mark})")
        for dash in ("-", "--", "–", "—"):
            yield from (f"{dash}{mark}{dash}", f"{dash} {mark} {dash}")


MARKS = frozenset(_spellings()).difference(_TABLE["not_marks"])
_WORDLIKE, _WEEKDAYS = frozenset(_TABLE["wordlike"]), frozenset(_TABLE["weekdays"])


def fill(
    column: Sequence[str], rows: Sequence[Line], list_of: Callable[[Line], int]
) -> Sequence[str]:
    """One column of `rows`, with its marks replaced. A mark with no cell above it stays.

    Rows alternate between lists that are side by side. `list_of` tells those lists apart.
    """
    if MARKS.isdisjoint(column) or not _WEEKDAYS.isdisjoint(column):
        return column
    filled: list[str] = []
    above: dict[int, str] = {}
    for text, row in zip(column, rows, strict=True):
        start = list_of(row)
        filled.append(above.get(start, text) if text in MARKS else text)
        if text or not lone_cell(row):  # a heading does not interrupt the other columns
            above[start] = filled[-1]
    return filled


def fill_rows(rows: Sequence[Line]) -> None:
    """Replaces the marks below rows of numbers, before the header of a table is known.

    A row with marks in place of its prices would otherwise look like the header of another table.
    """
    if MARKS.isdisjoint(chain.from_iterable(rows)):
        return
    above: Line = ()
    for row in (row for row in rows if count_filled(row) > 1):
        marks = MARKS.intersection(row)
        is_data = not marks <= _WORDLIKE or any(map(is_number, row))
        if marks and is_data and isinstance(row, list) and any(map(is_number, above)):
            for n, text in enumerate(above[: len(row)]):
                if row[n] in marks and not (row[n] in _WORDLIKE and text in _WEEKDAYS):
                    row[n] = text
        above = row
