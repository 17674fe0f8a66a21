"""How an analysis reports that it has no result, or that it skipped something."""

from collections.abc import Callable, Iterable

from marketday.errors import MarketdayError

Note = Callable[[str], None]
"""Receives a message that should be shown with the result."""


class TooLittleHistory(MarketdayError):
    """The selection has too few prices for this analysis."""


def format_names(names: Iterable[str], limit: int = 5) -> str:
    listed = list(dict.fromkeys(names))
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
