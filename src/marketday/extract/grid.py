"""A table as text, the same for every format."""

import unicodedata
from collections.abc import Sequence, Sized
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from marketday import lazy
from marketday.clean.text import tidy
from marketday.errors import Cause, PageError
from marketday.limits import MAX_CELLS, MAX_COLUMNS, MAX_MEAN_ROW_TEXT, MAX_ROWS_TEXT

Line = Sequence[str]

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ⁽⁾"
TO_SUPERSCRIPT = str.maketrans(unicodedata.normalize("NFKC", _SUPERSCRIPTS), _SUPERSCRIPTS)
FOOTNOTE_MARK = lazy.pattern(
    rf"(?:(?<=[^\W\d]{{3}})|(?<=[)）一-鿿]))"
    rf" ?\[?[{_SUPERSCRIPTS}]+(?:[,˒] ?[{_SUPERSCRIPTS}]+)*\]?(?!\w)"
)
"""After a word. That leaves m³ and Nᵒ."""


class Grid(NamedTuple):
    header: Line
    """The keys of the rows. Empty if the format has no keys: the header is then among the rows."""
    rows: Sequence[Line]
    """They can differ in length."""
    title: str = ""
    """The sheet's name, the table's caption, or the list's key."""
    context: Sequence[str] = ()
    """The lines of text between the table before it and this one, in reading order."""
    place: str = ""
    """Where it is in the original, for messages, such as "pages 2-3"."""
    inherited: Sequence[str] = ()
    """The titles of earlier tables that apply to this one too, nearest first."""

    @property
    def is_positional(self) -> bool:
        """Whether the rows are JSON lists, whose keys are only 1, 2, 3 and so on."""
        return bool(self.header) and all(key == str(n) for n, key in enumerate(self.header, 1))


class ElementRow(list[str]):
    """A row's cells, and the HTML element in which a column's `css` is searched."""

    def __init__(self, cells: Line, element: LexborNode, *, chosen: bool) -> None:
        super().__init__(cells)
        self.element = element
        self.chosen = chosen
        """False if `table.rows` does not select the row. It may still be the header."""


class RowPart(list[str]):
    """The cells of `line` that belong to one of several tables side by side."""

    def __init__(self, line: Line, start: int, stop: int | None = None) -> None:
        super().__init__(line[start:stop])
        self.line, self.places = line, range(start, start + len(self))


class Numeral(str):
    """A number that the file stores as a number, so its decimal mark is always "."."""

    __slots__ = ()


class DateCell(str):
    """A date that a spreadsheet stores as a date, written year first."""

    __slots__ = ()


class Emphasis(str):
    """A cell in bold type. That tells a heading from a product that has no price."""

    __slots__ = ()


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header in a form for comparing: without spaces, case or full-width characters."""
    return "".join(unicodedata.normalize("NFKC", header).casefold().split()).replace("\ufeff", "")


def check_shape(rows: Sequence[Sized], width: int | None = None) -> None:
    """Limits the table's size. Rows are padded to the longest one, which can take much memory."""
    width = width or max(map(len, rows), default=0)
    if width > MAX_COLUMNS:
        raise PageError(f"has a table of more than {MAX_COLUMNS:,} columns", cause=Cause.OVER_LIMIT)
    if width * len(rows) - sum(map(len, rows)) > MAX_CELLS:
        problem = f"has a table of {len(rows):,} rows and {width:,} columns that is mostly empty"
        raise PageError(problem, cause=Cause.OVER_LIMIT)


def check_text_size(characters: int, rows: int) -> None:
    """Limits the text of a table's rows. A header or a title is copied into every one."""
    if characters > max(MAX_ROWS_TEXT, MAX_MEAN_ROW_TEXT * rows):
        raise PageError(
            f"has a long text that would be copied into each of {rows:,} rows",
            cause=Cause.OVER_LIMIT,
            detail="shorten its longest header, title or merged cell",
        )


def lone_cell(line: Line) -> str | None:
    """The text of a row with only one filled cell, such as a title, a group name or a note."""
    return next(filter(None, line)) if len(line) - line.count("") == 1 else None


def is_title_row(line: Line) -> bool:
    """Whether it has at most one text, which a merged cell may repeat."""
    return len(set(line) - {""}) < 2


def count_filled(line: Line) -> int:
    return len(line) - line.count("")


def table_titles(grid: Grid, above: Sequence[Line]) -> list[str]:
    """A table's own texts, nearest first: the rows above its header, its context and its name."""
    rows = ("\t".join(dict.fromkeys(map(tidy, filter(None, line)))) for line in above)
    texts = dict.fromkeys(reversed([*map(tidy, (grid.title, *grid.context)), *rows]))
    return [*filter(None, texts)]
