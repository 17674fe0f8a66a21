"""Applies the rules to the pages of lists.

A list's first page is compared with its *peers*: the first pages of the other days, products or
links of the same crawl. Later pages are checked by the list's own algorithm, so here they are only
checked for redirects and for a missing end.

Equal readings prove little if the site has begun to fail. So after a small or empty reply, a
*control* is read: a page that was good before. If that is no longer good, such replies fail.
"""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from marketday.errors import Cause, PageError
from marketday.prove import periods
from marketday.prove.evidence.confirm import Confirmer
from marketday.prove.evidence.prior import Prior
from marketday.prove.evidence.rules import (
    Context,
    Doubt,
    Peers,
    find_doubt,
    is_misdirected,
    shows_other_days,
)
from marketday.prove.periods import ALL_DAYS, Period
from marketday.prove.types import (
    Listing,
    ListRules,
    PageFailure,
    PageRequest,
    PageResult,
    PageSummary,
    Redirect,
)

log = logging.getLogger(__name__)

_RECENT_PEERS = 32


class CheckedListing:
    """A `Listing` that gives only the replies that the rules accept."""

    def __init__(self, evidence: "Evidence", listing: Listing) -> None:
        self._evidence, self.unchecked, self.period = evidence, listing, listing.period
        self.describe, self.count_fault = listing.describe, listing.count_fault
        self.first: PageResult | None = None
        """The first page, if it was read ahead together with its peers."""
        self.lost_date: Redirect | None = None
        """Where the request was redirected to, if it lost its date. The list is then empty."""
        self.days: set[date] = set()
        """All the days that its pages have shown."""
        self.pages: dict[str, PageSummary] = {}
        """By the id of their record."""
        self.largest_page = 1
        self._is_judged = self._has_direct_page = False
        self._redirected_pages: dict[tuple[Redirect | None, int], int] = {}

    def read(self, page_requests: Sequence[PageRequest]) -> Mapping[int, PageResult]:
        results: dict[int, PageResult] = {}
        requests = {request.number: request for request in page_requests}
        if 1 in requests and (first := self._first_page(requests[1])) is not None:
            results[1] = first
            del requests[1]

        def read(numbers: Sequence[int]) -> Mapping[int, PageResult]:
            return self.unchecked.read([requests[number] for number in numbers])

        def doubt_of(number: int, reply: PageSummary) -> Doubt | None:
            return find_doubt(reply, self._context(requests[number], reply))

        if requests:
            retries = self._evidence.rules.retries
            retries = min(retries if r.retries is None else r.retries for r in requests.values())
            confirmer = Confirmer(read, self.describe, self.count_fault, retries)
            results |= confirmer.confirm(read([*requests]), doubt_of)
        for number, result in results.items():
            if isinstance(result, PageSummary):
                self._record(number, result)
        return results

    @property
    def ignored_filter(self) -> bool:
        """It has shown days that were not requested."""
        first, last = self.period
        return bool(self.days) and (min(self.days) < first or max(self.days) > last)

    def _first_page(self, request: PageRequest) -> PageResult | None:
        """The first page as its peers judge it. None once the list's algorithm has received it."""
        if self._is_judged:
            return None
        if self.first is None or not self._satisfies(self.first, request):
            self._evidence.check_alone(self, request)
        if isinstance(first := self.first, PageFailure):
            self.first = None
        self._is_judged = self.first is not None and not self.lost_date
        return first

    def _satisfies(self, result: PageResult, request: PageRequest) -> bool:
        try:
            if isinstance(result, PageSummary):
                request.check(result)
        except PageError:
            return False
        return True

    def _context(self, request: PageRequest, reply: PageSummary) -> Context:
        rules, number = self._evidence.rules, request.number
        owner = self._redirected_pages.get((reply.redirect, reply.content), number)
        context = Context(
            peers=Peers(redirected=not self._has_direct_page),
            vouched=True,
            shares_target=owner != number,
            confirm_all=rules.confirm_all,
        )
        if number > 1 or not isinstance(first := self.first, PageSummary):
            return context
        has_changed = rules.chained and not reply.agrees_with(first)
        return Context(
            peers=Peers(size=len(first), redirected=bool(first.redirect)),
            vouched=not has_changed,
            rows_earlier=min(len(first), request.size or len(first)),
            shrunk=has_changed,
        )

    def _record(self, number: int, reply: PageSummary) -> None:
        self.days.update(reply.days)
        self.pages[reply.record.id] = reply
        self.largest_page = max(self.largest_page, len(reply))
        if not reply.redirect:
            self._has_direct_page = True
        elif reply or number == 1:
            self._redirected_pages.setdefault((reply.redirect, reply.content), number)


ReadFirstPages = Callable[[Sequence[CheckedListing]], Mapping[CheckedListing, PageResult]]


class Evidence:
    """One for each crawl."""

    def __init__(self, rules: ListRules, prior: Prior | None = None) -> None:
        self.rules, self.prior = rules, prior or Prior()
        self._recent: deque[PageSummary] = deque(maxlen=_RECENT_PEERS)
        self._control: tuple[CheckedListing, PageSummary] | None = None

    def checked(self, listing: Listing) -> CheckedListing:
        return CheckedListing(self, listing)

    def check_together(
        self,
        first: Mapping[CheckedListing, PageResult],
        read: ReadFirstPages,
        also_doubted: Container[CheckedListing] = (),
    ) -> None:
        """Judge the `first` readings of some lists' first pages, and give each list its result."""
        if not first:
            return
        batch = _Batch(self, first, self._recent, also_doubted)

        def read_again(lists: Sequence[CheckedListing]) -> Mapping[CheckedListing, PageResult]:
            batch.update(results := read(lists))
            return results

        count_fault = next(iter(first)).count_fault
        confirmer = Confirmer(read_again, lambda k: k.describe(1), count_fault, self.rules.retries)
        results = confirmer.confirm(first, batch.doubt_of)
        # The right reading of one page can show that another page was a copy of it.
        read_once = {listing: r for listing, r in results.items() if r is first[listing]}
        results |= confirmer.confirm(read_once, batch.doubt_of)
        accepted = {k: reply for k, reply in results.items() if isinstance(reply, PageSummary)}
        good = {k: reply for k, reply in accepted.items() if batch.is_answer(k, reply)}
        results |= self._check_control(batch, accepted, good)
        for listing, result in results.items():
            if isinstance(result, PageSummary):
                result = self._accept(batch, listing, result)
            listing.first = result

    def check_alone(self, listing: CheckedListing, request: PageRequest) -> None:
        def read(_: Sequence[CheckedListing]) -> Mapping[CheckedListing, PageResult]:
            return {listing: listing.unchecked.read([request])[1]}

        self.check_together(read([listing]), read)

    def _accept(self, batch: "_Batch", listing: CheckedListing, reply: PageSummary) -> PageSummary:
        if listing.period == ALL_DAYS and self.rules.shares_days:
            self.prior.sizes.record(listing.describe(1), len(reply))
        lost = listing.period != ALL_DAYS and is_misdirected(reply, batch.context(listing, reply))
        listing.lost_date = reply.redirect if lost else None
        if lost:
            listing.days.update(reply.days)
            return reply.without_rows()
        if batch.is_answer(listing, reply):
            self._recent.append(reply)
        return reply

    def _check_control(
        self,
        batch: "_Batch",
        accepted: Mapping[CheckedListing, PageSummary],
        good: Mapping[CheckedListing, PageSummary],
    ) -> dict[CheckedListing, PageFailure]:
        """The accepted replies that must fail after all, because the site has begun to fail."""
        candidates = [*filter(None, [self._control]), *good.items()]
        unique = [pair for pair in candidates if not batch.context(*pair).is_copy]
        self._control = max(unique, key=lambda pair: len(pair[1]), default=self._control)
        if not self._control:
            return {}
        control, before = self._control
        suspects = [
            listing
            for listing, reply in accepted.items()
            if listing is not control and batch.is_suspect(listing, reply, len(before))
        ]
        if not suspects or not (problem := self._control_problem(batch, control, before)):
            return {}
        reason = f"cannot be trusted, because {control.describe(1)} was good and now {problem}"
        return dict.fromkeys(suspects, PageFailure(reason))

    def _control_problem(
        self, batch: "_Batch", control: CheckedListing, before: PageSummary
    ) -> str | None:
        name = control.describe(1)
        log.info("reading %s again, to check that the site still answers properly", name)
        request, problem = PageRequest(1, self.rules.size, exact=False), None
        for _ in range(self.rules.retries + 1):
            reply = control.unchecked.read([request])[1]
            if isinstance(reply, PageFailure):
                return reply.reason
            if reply.agrees_with(before):
                return None
            context = replace(batch.context(control, reply), rows_earlier=len(before))
            if (doubt := find_doubt(reply, context)) not in _SIGNS_OF_A_FAILING_SITE:
                return None
            problem = doubt and doubt.value
            control.count_fault(doubt.cause if doubt else Cause.WRONG_PAGE)
        return problem


_SIGNS_OF_A_FAILING_SITE = (
    Doubt.REDIRECTED,
    Doubt.COLLAPSED,
    Doubt.DATE_LOST,
    Doubt.OTHER_DAYS,
    Doubt.COPY,
)


class _Batch:
    """First pages that were read together. It gives the context of each."""

    def __init__(
        self,
        evidence: Evidence,
        first: Mapping[CheckedListing, PageResult],
        recent: Iterable[PageSummary],
        also_doubted: Container[CheckedListing],
    ) -> None:
        self._rules, self._prior = evidence.rules, evidence.prior
        self._latest: dict[CheckedListing, PageSummary] = {}
        self._contents: Counter[int] = Counter()
        self._targets: Counter[tuple[Redirect | None, int]] = Counter()
        self.update(first)
        replies = self._latest
        self._peers = Peers.of([*recent, *replies.values()], self._rules.size)
        self._shrunk = {*self._lists_that_shrank(), *(k for k in first if k in also_doubted)}
        largest = max(map(len, replies.values()), default=0)
        self._shrunk.update(k for k, r in replies.items() if r.resumed and 2 * len(r) < largest)

    def update(self, results: Mapping[CheckedListing, PageResult]) -> None:
        for listing, result in results.items():
            if (old := self._latest.pop(listing, None)) is not None:
                self._count(old, -1)
            if isinstance(result, PageSummary):
                self._latest[listing] = result
                self._count(result, 1)

    def doubt_of(self, listing: CheckedListing, reply: PageSummary) -> Doubt | None:
        return find_doubt(reply, self.context(listing, reply))

    def context(self, listing: CheckedListing, reply: PageSummary) -> Context:
        rules, period = self._rules, None if listing.period == ALL_DAYS else listing.period
        own = self._latest.get(listing)
        is_counted = own is not None and own.content == reply.content
        return Context(
            peers=self._peers,
            vouched=bool(reply.total or (reply and rules.size and not rules.chained)),
            period=period,
            shows_date=rules.dates_on_page and not rules.shares_days,
            closed=bool(period and not any(map(self._prior.is_open, periods.days_of(period)))),
            shrunk=listing in self._shrunk,
            is_copy=bool(reply) and self._contents[reply.content] > is_counted,
            shares_target=self._targets[reply.redirect, reply.content] > is_counted,
            in_chain=rules.chained,
            confirm_all=rules.confirm_all,
        )

    def is_answer(self, listing: CheckedListing, reply: PageSummary) -> bool:
        """Whether it has rows, and they are the ones that were requested."""
        context = self.context(listing, reply)
        return bool(reply) and not (
            is_misdirected(reply, context) or shows_other_days(reply, context.period)
        )

    def is_suspect(self, listing: CheckedListing, reply: PageSummary, control_rows: int) -> bool:
        """Whether a failing site could have given it."""
        context = self.context(listing, reply)
        if not self.is_answer(listing, reply):
            return not context.closed
        is_small = context.shrunk or 2 * len(reply) < control_rows
        return context.is_copy or (is_small and not context.vouched)

    def _count(self, reply: PageSummary, change: int) -> None:
        self._contents[reply.content] += change
        self._targets[reply.redirect, reply.content] += change

    def _lists_that_shrank(self) -> Iterable[CheckedListing]:
        """A list for some days is compared with the store, and any other with its last size."""
        by_period: dict[Period, dict[CheckedListing, PageSummary]] = defaultdict(dict)
        for listing, reply in self._latest.items():
            by_period[listing.period][listing] = reply
        for listing, reply in by_period.pop(ALL_DAYS, {}).items():
            if len(reply) < self._prior.sizes.last_time(listing.describe(1)):
                yield listing
        for period, replies in by_period.items():
            if not any(reply.more for reply in replies.values()):
                listed = Counter(day for reply in replies.values() for day in reply.days)
                if any(listed[d] < n for d, n in self._prior.stored.settled(*period).items()):
                    yield from replies
