"""A report's content, independent of any file format. All its text is in its `language`."""

from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Final, Literal

Kind = Literal["text", "price", "change", "count"]
"""What a column or a chart holds. A change is a fraction, and is shown as a percentage."""

Cell = str | float | None

NO_VALUE: Final = "—"


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    role: Literal["lead", "body", "note", "code"] = "body"
    """The lead is the headline paragraph. A note is small print. Code is a command line."""
    type: Literal["paragraph"] = "paragraph"


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    kind: Kind = "text"


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    """Its caption, without a number."""
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str = ""
    sheet: str = ""
    """If set, a workbook has the table on a sheet of this name, and not in its summary."""
    type: Literal["table"] = "table"


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    values: tuple[float | None, ...]
    """One for each of the chart's labels. None leaves a gap."""
    role: Literal["current", "last_year", "normal"]


@dataclass(frozen=True, slots=True)
class LineChart:
    title: str
    unit: str
    labels: tuple[str, ...]
    """The periods, oldest first."""
    lines: tuple[Line, ...]
    note: str = ""
    type: Literal["line_chart"] = "line_chart"


@dataclass(frozen=True, slots=True)
class BarChart:
    """Changes as horizontal bars, from the top down."""

    title: str
    labels: tuple[str, ...]
    changes: tuple[float, ...]
    type: Literal["bar_chart"] = "bar_chart"


@dataclass(frozen=True, slots=True)
class CommentBox:
    """The marked place where the analyst writes. Formats that nobody edits leave it out."""

    title: str
    prompt: str
    type: Literal["comment_box"] = "comment_box"


Block = Paragraph | Table | LineChart | BarChart | CommentBox


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    """Its heading, without a number."""
    blocks: tuple[Block, ...]


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    subtitle: str
    """The period, in words."""
    language: Literal["en", "zh"]
    date: date
    """The period's last day. A file has no other time stamp, so it can be made again exactly."""
    sections: tuple[Section, ...]


def percent(change: float) -> Decimal:
    """A change as it is printed, in percent. An item is unchanged if this is zero."""
    return _rounded(Decimal(f"{change:.9f}") * 100, 1) + 0


def format_cell(value: Cell, kind: Kind) -> str:
    if value is None:
        return NO_VALUE
    if isinstance(value, str):
        return value
    if kind == "change":
        return f"{shown:+,}%" if (shown := percent(value)) else "0.0%"
    return f"{_rounded(Decimal(f'{value:.9f}'), decimals(value, kind)):,}"


def decimals(value: float, kind: Kind) -> int:
    """A very small price has more decimals. A count has only those that it needs."""
    if kind == "count":
        return 0 if value >= 1000 else len(f"{value:.4f}".rstrip("0").partition(".")[2])
    return 4 if 0 < abs(value) < 0.1 else 2


def _rounded(value: Decimal, places: int) -> Decimal:
    """A half is rounded away from zero, as in a spreadsheet."""
    return value.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
