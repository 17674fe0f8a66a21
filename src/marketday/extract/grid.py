"""A table as text, whatever format it came in."""

import unicodedata
from collections.abc import Sequence, Sized
from functools import lru_cache
from typing import NamedTuple

from marketday.errors import Cause, PageError
from marketday.limits import MAX_CELLS, MAX_COLUMNS

Line = Sequence[str]


class Grid(NamedTuple):
    header: Line
    """Empty where the format has no keys, until the header is found among the rows."""
    rows: Sequence[Line]
    """Each as long as the site made it."""
    title: str = ""
    """The sheet's name, the table's caption, or the list's key."""


class Numeral(str):
    """A number that the format itself typed, so its point is a decimal point in any country."""

    __slots__ = ()


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header without what sites vary freely: spaces, case and the width of characters."""
    return "".join(unicodedata.normalize("NFKC", header).casefold().split()).replace("\ufeff", "")


def check_shape(rows: Sequence[Sized], width: int | None = None) -> None:
    """Columns are filled up to the longest row, so one such row can cost more than all others."""
    width = width or max(map(len, rows), default=0)
    if width > MAX_COLUMNS:
        raise PageError(f"has a table of more than {MAX_COLUMNS:,} columns", cause=Cause.OVER_LIMIT)
    if width * len(rows) - sum(map(len, rows)) > MAX_CELLS:
        problem = f"has a table of {len(rows):,} rows and {width:,} columns that is mostly empty"
        raise PageError(problem, cause=Cause.OVER_LIMIT)


def lone_cell(line: Line) -> str | None:
    """The text of a row that has only one: a title, a group's name or a note."""
    return next(filter(None, line)) if len(line) - line.count("") == 1 else None
