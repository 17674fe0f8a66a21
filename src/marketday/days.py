"""How days are proven, and how sets of days are written in messages."""

from collections.abc import Collection
from datetime import date
from typing import Literal

Proof = Literal["counted", "exhausted"]
"""How a day was proven: its rows match the site's total, or there is no total and all was read."""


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
