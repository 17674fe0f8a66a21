"""What an analysis cannot tell, or leaves out, it says."""

from collections.abc import Callable, Iterable

from marketday.errors import MarketdayError

Note = Callable[[str], None]
"""Takes a sentence that belongs beside a result."""


class TooLittleHistory(MarketdayError):
    """The chosen prices are too few for an answer."""


def some_of(names: Iterable[str], most: int = 5) -> str:
    listed = list(dict.fromkeys(names))
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
