"""Errors that a user can act on. Each message says what happened, where, and what to do."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from difflib import get_close_matches
from enum import StrEnum


class MarketdayError(Exception):
    """Something failed. The command line prints the message and ends with `exit_status`."""

    exit_status = 1


class UsageError(MarketdayError):
    """An option, a setting or a source's definition is wrong."""

    exit_status = 2


class VocabularyError(UsageError):
    """One of the user's `vocabulary` files is wrong."""


class StoreError(MarketdayError):
    """The store cannot be read or written."""


class ExpiredError(StoreError):
    """A requested version is no longer kept."""


class IncompleteError(MarketdayError):
    """What could be done is done, but these `days` are left out."""

    exit_status = 3

    def __init__(self, message: str, days: Sequence[date] = ()) -> None:
        super().__init__(message)
        self.days = tuple(days)


class Cause(StrEnum):
    """The kinds of fault that a page can have. The values are the keys of `Report.mended`."""

    NO_CONNECTION = "no connection"
    TLS = "TLS handshake"
    ROBOTS = "forbidden by robots.txt"
    CONNECTION_RESET = "connection reset"
    TIMEOUT = "time-out"
    INVALID_HTTP = "broken reply"
    HTTP_STATUS = "HTTP"
    REDIRECT_LOOP = "redirect loop"
    OFF_SITE = "redirect off the site"
    REDIRECTED = "redirect to another page"
    OVER_LIMIT = "over a limit"
    EMPTY_BODY = "empty body"
    TRUNCATED = "cut body"
    ERROR_PAGE = "error page"
    NULL_LIST = "null list"
    CHANGED_LAYOUT = "changed layout"
    UNREADABLE = "unreadable page"
    WRONG_PAGE = "wrong page"
    SHORT_PAGE = "short page"
    LONG_PAGE = "long page"
    UNSTABLE_ORDER = "unstable order"
    LIST_CHANGED = "list moved"


class PageError(MarketdayError):
    """A response is not the page that was requested. The message continues "page 7 …"."""

    def __init__(
        self,
        message: str,
        *,
        cause: Cause = Cause.UNREADABLE,
        detail: str = "",
        status: int | None = None,
    ) -> None:
        """`status` goes with `Cause.HTTP_STATUS`."""
        super().__init__(message)
        self.cause, self.detail, self.status = cause, detail, status
        self.attempts = 1

    @property
    def label(self) -> str:
        """The name that a report counts this fault under, such as "time-out" or "HTTP 503"."""
        return f"{self.cause} {self.status}" if self.status else self.cause.value

    def in_full(self) -> str:
        asides = [f"asked {self.attempts} times" if self.attempts > 1 else "", self.detail]
        return f"{self} ({'; '.join(filter(None, asides))})" if any(asides) else str(self)


@contextmanager
def errors_prefixed(name: str) -> Iterator[None]:
    """Put `name` in front of the message of any error raised in this context."""
    try:
        yield
    except PageError as error:
        raise MarketdayError(f"{name} {error.in_full()}.") from None
    except MarketdayError as error:
        raise type(error)(f"{name}: {error}") from None


@contextmanager
def collecting_errors(failures: list[str]) -> Iterator[None]:
    """Add the message of an error in this context to `failures`, and go on."""
    try:
        yield
    except MarketdayError as error:
        failures.append(str(error))


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(word, choices, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Known: {', '.join(choices)}." if choices else "There are none yet."
