"""What goes into a guess, and what comes of it."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field

from marketday.errors import MarketdayError, UsageError
from marketday.extract.layout import Layout


class NoPrices(MarketdayError):
    """There is no price table. The caller puts the page's or the file's name before the message."""


@dataclass(frozen=True, slots=True)
class Hints:
    """The options that fill in what a file does not say."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field: its header, its number from 1, or "" if no column is to be taken for it."""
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
            raise UsageError('--decimal is "." or ",".')
        code = self.currency
        if code and not (len(code) == 3 and code.isascii() and code.isalpha()):
            raise UsageError(f'--currency: "{code}" is not an ISO code such as CNY.')
        if self.date_format and "%" not in self.date_format:
            raise UsageError("--date-format: write it with directives, such as %d/%m/%Y.")
        try:
            if self.encoding not in (None, "auto"):
                "a".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            problem = f'"{self.encoding}" is not an encoding such as utf-8 or gb18030'
            raise UsageError(f"--encoding: {problem}.") from None


@dataclass(frozen=True, slots=True)
class Guess:
    layout: Layout
    notes: list[str]
    """Each guess, in a sentence."""
    warnings: list[str]
    comments: Mapping[str, str]
    """By dotted key, such as "columns.avg": a remark for a written definition."""
