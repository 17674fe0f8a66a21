"""How days are proven and counted, and how sets of days are written in messages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

Proof = Literal["counted", "exhausted"]
"""How a day was proven: its rows match the site's total, or there is no total and all was read."""


@dataclass(frozen=True, slots=True)
class ListCounts:
    """How many rows a newest-first list had."""

    days: Mapping[date, int]
    """For each of its newest days."""
    older: int
    """For all other days together."""
    first_page: str
    """Short hashes of its rows, with spaces between them."""

    def rows_before(self, first: date) -> int | None:
        """None if that is not known."""
        if self.older and first < min(self.days, default=date.max):
            return None
        return self.older + sum(rows for day, rows in self.days.items() if day < first)


def format_range(first: date | None, last: date | None) -> str:
    """A range of days in words."""
    first, last = (None if day in (date.min, date.max) else day for day in (first, last))
    if first and last:
        return str(first) if first == last else f"{first} to {last}"
    return f"{first} and later" if first else f"{last} and earlier" if last else "any day"


def format_days(days: Collection[date], most: int = 10) -> str:
    """List the latest `most` days, and summarize the earlier ones."""
    ordered = sorted(days)
    earlier, latest = ordered[:-most], ordered[-most:]
    if len(earlier) < 2:
        return ", ".join(map(str, ordered))
    return f"{', '.join(map(str, latest))}, and before that {summarize_days(earlier)}"


def summarize_days(days: Collection[date]) -> str:
    """The number and the range of one or more days."""
    first, last = min(days), max(days)
    return f"{len(days):,} days from {first} to {last}" if first < last else str(first)
