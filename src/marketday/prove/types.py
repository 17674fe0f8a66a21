"""The interface between the proof and the crawler: page requests, their results, and rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Protocol, Self

from marketday.errors import Cause, PageError
from marketday.messages import RecordRef, Request
from marketday.prove.errors import ResultsTruncated
from marketday.prove.periods import Period
from marketday.urls import without_query


@dataclass(frozen=True, slots=True)
class Redirect:
    """A redirect to a URL that lacks a value of the request, such as its date or its filter."""

    target: str
    only_constants: bool = False
    """The values that are lost are the same in all requests, so they do not include the date."""
    is_permanent: bool = False
    lost_form: bool = False

    def __str__(self) -> str:
        return without_query(self.target) + ("?…" if "?" in self.target else "")


@dataclass(frozen=True, slots=True)
class PageSummary:
    """What the proof needs to know about one response. It does not hold the rows."""

    record: RecordRef
    """Where the response is in the archive."""
    at: datetime
    """When the site produced it. For a response from a cache, that is before it was fetched."""
    days: Sequence[date]
    """The day of each quote. A row holds one quote, or several in a wide table."""
    row_hashes: Sequence[int]
    """A hash of each row."""
    body: int
    """A hash of the whole response body."""
    ids: Sequence[int] | None = None
    """A hash of each row's id, if the rows have ids."""
    total: int | None = None
    """The number of rows in the list, if the page declares it."""
    pages: int | None = None
    """The number of pages in the list, if the page declares it."""
    more: bool | None = None
    """Whether it links to a next page; None if that is unknown."""
    next_page: str | Request | None = None
    links: Sequence[str] = ()
    fingerprint: int | None = None
    """Replaces the row hashes in `content`, if those cover more than the page's own prices."""
    prices: int | None = None
    """How many of its price cells are not blank."""
    end_marked: bool = True
    """HTTP or the format marks the end of the body, so it cannot have been cut off unnoticed."""
    redirect: Redirect | None = None
    resumed: bool = False
    """An unfinished crawl archived it, perhaps after the site had begun to fail."""

    @classmethod
    def nothing(cls, redirect: Redirect | None = None) -> Self:
        """Stands for a page that was not read."""
        at = datetime.now(UTC)
        return cls(RecordRef("", "", 0, 0), at, (), (), 0, redirect=redirect)

    def __len__(self) -> int:
        return len(self.row_hashes)

    @property
    def content(self) -> int:
        """Equal for responses with the same rows, in any order."""
        return sum(self.row_hashes) if self.fingerprint is None else self.fingerprint

    @property
    def prices_per_row(self) -> float | None:
        return self.prices / len(self) if self and self.prices is not None else None

    def agrees_with(self, other: Self) -> bool:
        return (self.content, self.total, self.more, bool(self.redirect)) == (
            (other.content, other.total, other.more, bool(other.redirect))
        )

    def without_rows(self) -> "PageSummary":
        total = None if self.total is None else 0
        return PageSummary(self.record, self.at, (), (), self.body, total=total, more=False)


@dataclass(frozen=True, slots=True)
class PageFailure:
    """A page that still failed after its retries."""

    reason: str
    """Continues a sentence that starts with the page's name: "page 7 …"."""
    cause: Cause = Cause.UNREADABLE
    status: int | None = None

    @classmethod
    def of(cls, error: PageError) -> "PageFailure":
        return cls(error.in_full(), error.cause, error.status)

    @classmethod
    def not_requested(cls) -> "PageFailure":
        return cls("was not requested, because the site stopped answering")

    @property
    def not_found(self) -> bool:
        return self.status in (404, 410)

    @property
    def miscounted(self) -> bool:
        return self.cause in (Cause.SHORT_PAGE, Cause.LONG_PAGE)


PageResult = PageSummary | PageFailure


@dataclass(frozen=True, slots=True)
class PageRequest:
    """A page that the proof needs, and what the response must satisfy."""

    number: int
    """Counted from 1, whatever number the site gives its first page."""
    size: int | None
    """The number of rows on a full page; None for a list without pagination."""
    exact: bool = True
    """Whether the page must have exactly the number of rows that the total implies."""
    total: int | None = None
    """The total to check against if the page does not declare one."""
    retries: int | None = None
    """A lower retry limit than the crawl's, for a request that is expected to fail."""
    next_page: str | Request | None = None
    """In a chain, what the page before it gave."""

    @property
    def offset(self) -> int:
        return (self.number - 1) * (self.size or 0)

    def expected_rows(self, total: int) -> int:
        """How many rows this page should have in a list of `total` rows."""
        return max(0, min(self.size or total, total - self.offset))

    def check(self, summary: PageSummary) -> None:
        """Raise PageError for a fault that is visible without comparing pages."""
        if summary.ids is not None and len(set(summary.ids)) < len(summary.ids):
            raise PageError("has the same id twice", cause=Cause.UNSTABLE_ORDER)
        total = self.total if summary.total is None else summary.total
        # A page past the end is not faulty: the list has shrunk, and the proof handles that.
        if not self.exact or total is None or self.offset >= total > 0:
            return
        if len(summary) != (expected := self.expected_rows(total)):
            cause = Cause.SHORT_PAGE if len(summary) < expected else Cause.LONG_PAGE
            raise PageError(f"has {len(summary):,} rows instead of {expected:,}", cause=cause)


class Site(Protocol):
    def count_fault(self, cause: Cause) -> None:
        """Count a fault that the proof found by comparing responses."""

    def back_off(self, retry: int) -> None:
        """Wait as long as the client does before that retry of a request. 0 means no wait."""


class Listing(Site, Protocol):
    """One list on a site."""

    @property
    def period(self) -> Period:
        """The days that its request asks for."""

    def read(self, page_requests: Sequence[PageRequest]) -> Mapping[int, PageResult]:
        """The results by page number. If the site stops responding, later pages are omitted."""

    def describe(self, number: int) -> str:
        """A page's name in a message, such as "page 7"."""


def describe_list(listing: Listing) -> str:
    """The name of the whole list in a message."""
    return f"the list that starts at {listing.describe(1)}"


@dataclass(frozen=True, slots=True)
class ListRules:
    """What the proof is told about a source's lists, mostly by the source's definition."""

    size: int | None
    """The page size; None for a list without pagination."""
    chained: bool = False
    """Each page gives the link or cursor of the next."""
    resizable: bool = False
    """The request includes the page size, and the server may use a smaller one."""
    ordered: bool = False
    """The definition declares that the newest rows come first."""
    order_doubted: bool = False
    """An earlier crawl found that the declared order is false."""
    cap: int | None = None
    """The most rows that the site returns for one query."""
    splittable: bool = False
    """The same list can be requested for a shorter range of days."""
    shares_days: bool = False
    """Other lists have rows of the same days."""
    dates_on_page: bool = True
    """The page shows its rows' dates. Otherwise they are taken from the request."""
    stable: bool = False
    """The definition declares that rows which are on two pages are real duplicates."""
    confirm_all: bool = False
    retries: int = 4

    def check_cap(self, rows: int, listing: Listing) -> None:
        """A list that reaches the cap may have been cut off there, so it cannot be proven."""
        if self.cap and rows >= self.cap:
            raise ResultsTruncated(
                f"{describe_list(listing)} reaches the site's cap of {self.cap:,} rows"
            )
