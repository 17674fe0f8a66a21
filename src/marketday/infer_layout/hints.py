"""The input and the result of layout inference."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from marketday.errors import MarketdayError, UsageError
from marketday.extract.encoding import AUTO
from marketday.extract.grid import Grid
from marketday.extract.layout import Layout
from marketday.option_names import option


class NoPrices(MarketdayError):
    """There is no price table. The caller puts the page's or the file's name before the message."""


@dataclass(frozen=True, slots=True)
class Hints:
    """The user's options. They supply what a file does not say."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field: its header, its number from 1, or "" to use no column for it."""
    product: str | None = None
    unit: str | None = None
    currency: str | None = None
    market: str | None = None
    date: datetime.date | None = None
    date_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise UsageError(f'{option("decimal")} must be "." or ",".')
        code = self.currency
        if code and not (len(code) == 3 and code.isascii() and code.isalpha()):
            raise UsageError(f'{option("currency")}: "{code}" is not an ISO code such as CNY.')
        if self.date_format and "%" not in self.date_format:
            raise UsageError(f"{option('date_format')} must be a format such as %d/%m/%Y.")
        try:
            if self.encoding not in (None, AUTO):
                "a".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            problem = f'"{self.encoding}" is not an encoding such as utf-8 or gb18030'
            raise UsageError(f"{option('encoding')}: {problem}.") from None


@dataclass(frozen=True, slots=True)
class OtherTable:
    """A table that the layout does not read."""

    grid: Grid
    reason: str
    has_prices: bool
    """Whether it looks like prices that the user would miss."""


@dataclass(frozen=True, slots=True)
class Guess:
    layout: Layout
    notes: list[str]
    """One sentence for each decision."""
    warnings: list[str]
    comments: Mapping[str, str]
    """Comments for a written definition, by dotted key such as "columns.avg"."""
    others: Sequence[OtherTable] = ()
    is_complete: bool = False
    """Whether the user chose the columns, so that all the others are left out on purpose."""
    skips_twin: bool = False
    """Whether another table with the same headers is left out on purpose."""


def column_option(field: str, column: object = "…") -> str:
    """For messages: the option that assigns a column to a field."""
    return option("columns", {field: column})
