"""What the proof asks of a list, and what it learns from one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Protocol

from marketday.errors import Cause, PageError
from marketday.messages import RecordRef, Request
from marketday.prove.errors import ResultsTruncated


@dataclass(frozen=True, slots=True)
class PageSummary:
    """A page, reduced to what the proof needs. The rows themselves stay behind."""

    record: RecordRef
    at: datetime
    days: Sequence[date]
    """Each quote's day. A row of a wide table holds several quotes; any other row, one."""
    row_hashes: Sequence[int]
    """A fingerprint of each row."""
    body: int
    """A fingerprint of the whole response."""
    ids: Sequence[int] | None = None
    total: int | None = None
    pages: int | None = None
    more: bool | None = None
    """Whether it links to a next page; None if that cannot be told."""
    next_page: str | Request | None = None
    links: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.row_hashes)


@dataclass(frozen=True, slots=True)
class PageFailure:
    """A page that could not be had."""

    reason: str
    cause: Cause = Cause.UNREADABLE
    status: int | None = None

    @classmethod
    def of(cls, error: PageError) -> "PageFailure":
        return cls(error.in_full(), error.cause, error.status)

    @property
    def not_found(self) -> bool:
        return self.status in (404, 410)

    @property
    def miscounted(self) -> bool:
        return self.cause in (Cause.SHORT_PAGE, Cause.LONG_PAGE)


@dataclass(frozen=True, slots=True)
class PageRequest:
    number: int
    size: int | None
    """Rows on a full page; None for a list that comes in one piece."""
    exact: bool = True
    """Whether the page must hold just the rows that its place implies."""
    total: int | None = None
    """The list's length, where the page will not declare it."""
    retries: int | None = None
    """Fewer than the crawl allows, for a probe past the end that is expected to fail."""

    @property
    def offset(self) -> int:
        return (self.number - 1) * (self.size or 0)

    def rows_due(self, total: int) -> int:
        return max(0, min(self.size or total, total - self.offset))

    def check(self, summary: PageSummary) -> None:
        """Refuse a page that is wrong on its face."""
        if summary.ids is not None and len(set(summary.ids)) < len(summary.ids):
            raise PageError("lists one id twice", cause=Cause.UNSTABLE_ORDER)
        total = self.total if summary.total is None else summary.total
        # A page past the end of a list that shrank is the list's business, not this page's fault.
        if not self.exact or total is None or self.offset >= total > 0:
            return
        if len(summary) != (due := self.rows_due(total)):
            cause = Cause.SHORT_PAGE if len(summary) < due else Cause.LONG_PAGE
            raise PageError(f"has {len(summary):,} rows where {due:,} are due", cause=cause)


class Listing(Protocol):
    """One list on a site."""

    def read(self, page_requests: Sequence[PageRequest]) -> Mapping[int, PageSummary | PageFailure]:
        """Each page by its number. If the site stops answering, later ones are left out."""

    def describe(self, number: int) -> str:
        """A page's name in a message, such as "page 7"."""

    def note(self, cause: Cause) -> None:
        """Count a fault that only the proof could see."""


@dataclass(frozen=True, slots=True)
class Rules:
    """What a source's definition says of its lists."""

    size: int | None
    resizable: bool = False
    """The request names the page size, and the server may grant less."""
    ordered: bool = False
    order_doubted: bool = False
    """The declared order was found false before."""
    cap: int | None = None
    splittable: bool = False
    """A list of fewer days can be asked for."""
    one_of_many: bool = False
    """It shares its days with other lists. If it has one page, that is read just once."""
    retries: int = 4

    def check_cap(self, rows: int, listing: Listing) -> None:
        if self.cap and rows >= self.cap:
            raise ResultsTruncated(
                f"the list from {listing.describe(1)} on reaches the cap, {self.cap:,}"
            )
