"""Errors that a user can act on. Each message says what happened, where, and what to do."""

from collections.abc import Iterable, Sequence
from datetime import date
from difflib import get_close_matches


class MarketdayError(Exception):
    """Something failed. The command line prints the message and ends with `exit_status`."""

    exit_status = 1


class UsageError(MarketdayError):
    """An option, a setting or a source's definition is wrong."""

    exit_status = 2


class StoreError(MarketdayError):
    """The store cannot be read or written."""


class ExpiredError(StoreError):
    """A version that was asked for is no longer kept."""


class IncompleteError(MarketdayError):
    """What could be done is done, but these `days` are left out."""

    exit_status = 3

    def __init__(self, message: str, days: Sequence[date] = ()) -> None:
        super().__init__(message)
        self.days = tuple(days)


class PageError(MarketdayError):
    """A response is not the page that was asked for. The message continues "page 7 …"."""

    def __init__(self, message: str, *, cause: str = "unreadable page", detail: str = "") -> None:
        super().__init__(message)
        self.cause = cause
        """The kind of fault in a few words, by which a crawl counts it."""
        self.detail = detail
        self.asked = 1

    def in_full(self) -> str:
        asides = [f"asked {self.asked} times" if self.asked > 1 else "", self.detail]
        return f"{self} ({'; '.join(filter(None, asides))})" if any(asides) else str(self)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(word, choices, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Known: {', '.join(choices)}." if choices else "There are none yet."
