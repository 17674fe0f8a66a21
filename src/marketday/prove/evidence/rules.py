"""The reasons to doubt a reply that is well-formed. docs/completeness.md has the same table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from statistics import median_high
from typing import Self

from marketday.errors import Cause
from marketday.prove.periods import ALL_DAYS, Period
from marketday.prove.types import PageSummary

MIN_PEERS = 3
"""With fewer replies than this, none of them shows what is usual."""


class Doubt(Enum):
    """Each value continues a sentence that starts with the page's name: "page 7 …"."""

    REDIRECTED = "is redirected to another page"
    COLLAPSED = "has lost most of what it had earlier in this crawl"
    DATE_LOST = "is redirected to a page that is not for its date"
    OTHER_DAYS = "shows another date than the one requested"
    EMPTY = "is empty"
    SHORT = "is short, but is not the last page"
    LAST = "seems to be the last page"
    OUT_OF_ORDER = "is out of order"
    COPY = "repeats another page"
    SPARSE = "has under half as much as similar pages"
    SHRUNK = "is not what it was last time"
    UNMARKED_END = "may be cut short, because nothing marks its end"
    MOVED = "is redirected"
    ALONE = "has no similar pages to be compared with"
    REQUESTED = "must be confirmed, as the definition says"

    @property
    def is_failure(self) -> bool:
        """No number of equal readings makes such a reply acceptable."""
        return self in (Doubt.REDIRECTED, Doubt.COLLAPSED)

    @property
    def is_precaution(self) -> bool:
        """The reply itself shows nothing wrong."""
        return self in (Doubt.SHRUNK, Doubt.UNMARKED_END, Doubt.ALONE, Doubt.REQUESTED)

    @property
    def readings(self) -> int:
        """How many readings must agree. A mistake about a chain affects all its later pages."""
        return 3 if self in (Doubt.SHORT, Doubt.LAST, Doubt.OUT_OF_ORDER) else 2

    @property
    def cause(self) -> Cause:
        """The fault that a report counts, if the next readings differ."""
        if self in (Doubt.REDIRECTED, Doubt.DATE_LOST, Doubt.MOVED):
            return Cause.REDIRECTED
        if self in (Doubt.OTHER_DAYS, Doubt.OUT_OF_ORDER, Doubt.COPY):
            return Cause.WRONG_PAGE
        return Cause.TRUNCATED if self is Doubt.UNMARKED_END else Cause.SHORT_PAGE


@dataclass(frozen=True, slots=True)
class Peers:
    """What is usual among the replies to similar requests. None means that it is not known."""

    size: int | None = None
    full_page: int | None = None
    """The fewest rows on a page that is not the last of its list."""
    redirected: bool | None = None

    @classmethod
    def of(cls, replies: Iterable[PageSummary], page_size: int | None = None) -> Self:
        """Equal replies count once, because a failing site gives one page to many requests."""
        distinct = {reply.content: reply for reply in replies if reply}.values()
        redirects = sum(bool(reply.redirect) for reply in distinct)
        return cls(
            median_high(map(len, distinct)) if len(distinct) >= MIN_PEERS else None,
            page_size or min((len(reply) for reply in distinct if reply.more), default=None),
            2 * redirects > len(distinct) if len(distinct) > 1 else None,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """What is known about a reply, apart from what it says itself."""

    peers: Peers
    vouched: bool = False
    """A count other than zero, or its neighbouring pages, will show if it lacks rows."""
    period: Period | None = None
    """The days that were requested, if the reply starts a list and the request names days."""
    shows_date: bool = False
    """The rows' dates come from the page, and the date is all that tells it from its peers."""
    closed: bool = False
    """The calendar says that the source is closed in the whole period."""
    rows_earlier: int = 0
    """The rows of an accepted reply to the same request, earlier in this crawl."""
    shrunk: bool = False
    """It had more in an earlier crawl."""
    is_copy: bool = False
    """A reply to another request has the same rows."""
    shares_target: bool = False
    """Another request was redirected to the same page."""
    in_chain: bool = False
    continues_chain: bool = False
    out_of_order: bool = False
    confirm_all: bool = False


def is_misdirected(reply: PageSummary, context: Context) -> bool:
    """Whether a redirect took the request to a page that is not its own.

    A site that has moved redirects each request to a page of its own. A site whose session has
    expired redirects some requests, and all of them to one page.
    """
    if not reply.redirect:
        return False
    if context.shows_date and context.period and {*reply.days} == {*context.period}:
        return context.period[0] != context.period[1]
    if context.peers.redirected is None:
        return context.shares_target or bool(context.period and not reply.redirect.only_constants)
    return context.shares_target or not context.peers.redirected


def shows_other_days(reply: PageSummary, period: Period | None) -> bool:
    first, last = period or ALL_DAYS
    return bool(reply.days) and not any(first <= day <= last for day in reply.days)


def _is_full(reply: PageSummary, context: Context) -> bool:
    return len(reply) >= (context.peers.full_page or len(reply) + 1)


def _is_short(reply: PageSummary, context: Context) -> bool:
    return len(reply) < (context.peers.full_page or 0)


RULES: dict[Doubt, Callable[[PageSummary, Context], object]] = {
    Doubt.REDIRECTED: lambda r, c: not c.period and is_misdirected(r, c),
    Doubt.COLLAPSED: lambda r, c: not r.total and 2 * len(r) < c.rows_earlier,
    Doubt.DATE_LOST: lambda r, c: c.period and not c.closed and is_misdirected(r, c),
    Doubt.OTHER_DAYS: lambda r, c: not c.closed and shows_other_days(r, c.period),
    Doubt.SHORT: lambda r, c: c.in_chain and r.more and _is_short(r, c),
    Doubt.LAST: lambda r, c: (
        c.in_chain and not (r.more or c.vouched) and (c.continues_chain or _is_full(r, c))
    ),
    Doubt.OUT_OF_ORDER: lambda r, c: c.out_of_order,
    Doubt.EMPTY: lambda r, c: not (r or c.vouched or c.closed),
    Doubt.COPY: lambda r, c: c.is_copy and not c.closed,
    Doubt.SPARSE: lambda r, c: r and not c.vouched and 2 * len(r) < (c.peers.size or 0),
    Doubt.SHRUNK: lambda r, c: c.shrunk and not c.vouched,
    Doubt.UNMARKED_END: lambda r, c: not r.end_marked,
    Doubt.MOVED: lambda r, c: r.redirect and c.peers.redirected is None,
    Doubt.ALONE: lambda r, c: r and not (c.vouched or r.more or c.peers.size),
    Doubt.REQUESTED: lambda r, c: c.confirm_all,
}
"""The first rule that applies gives the doubt."""


def find_doubt(reply: PageSummary, context: Context) -> Doubt | None:
    return next((doubt for doubt, applies in RULES.items() if applies(reply, context)), None)
