"""The reasons to doubt a reply that is well-formed. docs/completeness.md has the same table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from statistics import median_high, quantiles
from typing import Self

from marketday.errors import Cause
from marketday.prove.periods import ALL_DAYS, Period
from marketday.prove.types import PageSummary

MIN_PEERS = 3
"""With fewer replies than this, none of them shows what is usual."""
_PEERS_FOR_QUARTILES = 8


class Doubt(Enum):
    """Each value continues a sentence that starts with the page's name: "page 7 …"."""

    REDIRECTED = "is redirected to another page"
    COLLAPSED = "has lost most of what it had earlier in this crawl"
    FILTER_LOST = "shows only other days than the pages before it, so the date was lost"
    DATE_LOST = "is redirected to a page that is not for its date"
    OTHER_DAYS = "shows another date than the one requested"
    EMPTY = "is empty"
    BLANK = "lacks most of its prices"
    SHORT = "is short, but is not the last page"
    LAST = "seems to be the last page"
    OUT_OF_ORDER = "is out of order"
    COPY = "repeats another page"
    SPARSE = "has much less than similar pages"
    SHRUNK = "is not what it was last time"
    SUSPECTED = "is small, so it may be incomplete"
    UNMARKED_END = "may be cut short, because nothing marks its end"
    MOVED = "is redirected"
    ALONE = "has no similar pages to be compared with"
    REQUESTED = "must be confirmed, as the definition says"

    def describe(self, reply: PageSummary) -> str:
        """For the user, when the reply has failed."""
        if self not in (Doubt.REDIRECTED, Doubt.DATE_LOST):
            return str(self.value)
        advice = "if that is the right page, set request.trust_redirects"
        return f"is redirected to {reply.redirect} (a session may have expired; {advice})"

    @property
    def is_failure(self) -> bool:
        """No number of equal readings makes such a reply acceptable."""
        return self in (Doubt.REDIRECTED, Doubt.COLLAPSED, Doubt.FILTER_LOST)

    @property
    def is_precaution(self) -> bool:
        """The reply itself shows nothing wrong."""
        return self in (
            Doubt.SHRUNK,
            Doubt.SUSPECTED,
            Doubt.UNMARKED_END,
            Doubt.ALONE,
            Doubt.REQUESTED,
        )

    @property
    def readings(self) -> int:
        """How many readings must agree. A mistake about a chain affects all its later pages."""
        return 3 if self in (Doubt.SHORT, Doubt.LAST, Doubt.OUT_OF_ORDER) else 2

    @property
    def cause(self) -> Cause:
        """The fault that a report counts, if the next readings differ."""
        if self in (Doubt.REDIRECTED, Doubt.DATE_LOST, Doubt.MOVED):
            return Cause.REDIRECTED
        if self in (Doubt.FILTER_LOST, Doubt.OTHER_DAYS, Doubt.OUT_OF_ORDER, Doubt.COPY):
            return Cause.WRONG_PAGE
        return Cause.TRUNCATED if self is Doubt.UNMARKED_END else Cause.SHORT_PAGE


@dataclass(frozen=True, slots=True)
class Peers:
    """What is usual among the replies to similar requests. None means that it is not known."""

    size: int | None = None
    fewest: float = 0
    """A reply with fewer rows is an outlier."""
    full_page: int | None = None
    """The fewest rows on a page that is not the last of its list."""
    redirected: bool | None = None
    prices: float | None = None
    """For each row."""

    @classmethod
    def of(cls, replies: Iterable[PageSummary], page_size: int | None = None) -> Self:
        """Equal replies count once, because a failing site gives one page to many requests."""
        distinct = {reply.content: reply for reply in replies if reply}.values()
        sizes, redirects = sorted(map(len, distinct)), sum(bool(r.redirect) for r in distinct)
        size = median_high(sizes) if len(sizes) >= MIN_PEERS else None
        lower, _, upper = quantiles(sizes) if len(sizes) >= _PEERS_FOR_QUARTILES else (0, 0, 0)
        return cls(
            size,
            max((size or 0) / 2, lower - 1.5 * (upper - lower)),  # the second is Tukey's fence
            page_size or min((len(reply) for reply in distinct if reply.more), default=None),
            2 * redirects > len(distinct) if len(distinct) > 1 else None,
            median_high([reply.prices_per_row or 0 for reply in distinct] or [0]),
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
    suspected: bool = False
    """It is small, and is part of a sample or comes from a site that has failed."""
    is_copy: bool = False
    """A reply to another request has the same rows."""
    shares_target: bool = False
    """Another request was redirected to the same page."""
    leaves_period: bool = False
    """A later page has only other days, although the list kept to its period until then."""
    lost_filter: bool = False
    """The same, and a site that ignores the date cannot explain it."""
    may_move: bool = False
    """It starts a list that has an address of its own, and no date."""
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
    has_moved = reply.redirect.is_permanent and context.may_move
    return context.shares_target or not (context.peers.redirected or has_moved)


def shows_other_days(reply: PageSummary, period: Period | None) -> bool:
    first, last = period or ALL_DAYS
    return bool(reply.days) and not any(first <= day <= last for day in reply.days)


def _is_full(reply: PageSummary, context: Context) -> bool:
    return len(reply) >= (context.peers.full_page or len(reply) + 1)


def _is_short(reply: PageSummary, context: Context) -> bool:
    return len(reply) < (context.peers.full_page or 0)


def _is_blank(reply: PageSummary, context: Context) -> bool:
    prices = reply.prices_per_row
    return prices is not None and 2 * prices <= (context.peers.prices or 0)


RULES: dict[Doubt, Callable[[PageSummary, Context], object]] = {
    Doubt.REDIRECTED: lambda r, c: not c.period and is_misdirected(r, c),
    Doubt.COLLAPSED: lambda r, c: not r.total and 2 * len(r) < c.rows_earlier,
    Doubt.FILTER_LOST: lambda r, c: c.lost_filter,
    Doubt.DATE_LOST: lambda r, c: c.period and not c.closed and is_misdirected(r, c),
    Doubt.OTHER_DAYS: lambda r, c: (
        c.leaves_period or (not c.closed and shows_other_days(r, c.period))
    ),
    Doubt.BLANK: lambda r, c: not c.closed and _is_blank(r, c),
    Doubt.SHORT: lambda r, c: c.in_chain and r.more and _is_short(r, c),
    Doubt.LAST: lambda r, c: (
        c.in_chain and not (r.more or c.vouched) and (c.continues_chain or _is_full(r, c))
    ),
    Doubt.OUT_OF_ORDER: lambda r, c: c.out_of_order,
    Doubt.EMPTY: lambda r, c: not (r or c.vouched or c.closed),
    Doubt.COPY: lambda r, c: c.is_copy and not c.closed,
    Doubt.SPARSE: lambda r, c: r and not c.vouched and len(r) < c.peers.fewest,
    Doubt.SHRUNK: lambda r, c: c.shrunk and not c.vouched,
    Doubt.SUSPECTED: lambda r, c: r and c.suspected and not c.vouched,
    Doubt.UNMARKED_END: lambda r, c: not r.end_marked,
    Doubt.MOVED: lambda r, c: r.redirect and not c.peers.redirected,
    Doubt.ALONE: lambda r, c: r and not (c.vouched or r.more or c.peers.size),
    Doubt.REQUESTED: lambda r, c: c.confirm_all,
}
"""The first rule that applies gives the doubt."""


def find_doubt(reply: PageSummary, context: Context) -> Doubt | None:
    return next((doubt for doubt, applies in RULES.items() if applies(reply, context)), None)
