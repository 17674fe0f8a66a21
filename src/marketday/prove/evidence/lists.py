"""Stands between a list on the site and its algorithm, and passes on only accepted replies.

A list's first page is judged with its peers (`batch.py`). The algorithm counts the rows of later
pages itself, so those are only compared with the list's first page.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime

from marketday.errors import PageError
from marketday.prove.evidence.batch import Batch, SiteState
from marketday.prove.evidence.confirm import Confirmer
from marketday.prove.evidence.prior import Prior
from marketday.prove.evidence.rules import Context, Doubt, Peers, find_doubt, shows_other_days
from marketday.prove.periods import ALL_DAYS
from marketday.prove.types import (
    Listing,
    ListRules,
    PageFailure,
    PageRequest,
    PageResult,
    PageSummary,
    Redirect,
)


class CheckedListing:
    """Implements `Listing`."""

    def __init__(self, evidence: "Evidence", listing: Listing) -> None:
        self._evidence, self.unchecked, self.period = evidence, listing, listing.period
        self.describe, self.count_fault = listing.describe, listing.count_fault
        self.back_off = listing.back_off
        self.first: PageResult | None = None
        """The first page, once it is judged."""
        self.lost_date: Redirect | None = None
        """Where the request was redirected to, if it lost its date. The list is then empty."""
        self.days: set[date] = set()
        """All the days that its pages have shown."""
        self.pages: dict[str, PageSummary] = {}
        """By the id of their record."""
        self.largest_page = 1
        self._has_given_first = self._has_direct_page = False
        self._numbers: dict[int, tuple[int, Redirect | None]] = {}
        """Which page first had each content, and where its request was redirected to."""

    @property
    def ignored_filter(self) -> bool:
        """It has shown days that were not requested."""
        first, last = self.period
        return bool(self.days) and (min(self.days) < first or max(self.days) > last)

    def read(self, page_requests: Sequence[PageRequest]) -> Mapping[int, PageResult]:
        results: dict[int, PageResult] = {}
        requests = {request.number: request for request in page_requests}
        if 1 in requests and not self._has_given_first:
            results[1] = self._first_page(requests.pop(1))
            self._record(results)
        keeps_to_period = bool(self.days) and self.period != ALL_DAYS and not self.ignored_filter

        def read(numbers: Sequence[int]) -> Mapping[int, PageResult]:
            return self.unchecked.read([requests[number] for number in numbers])

        def doubt_of(number: int, reply: PageSummary) -> Doubt | None:
            if number == 1 and isinstance(self.first, PageSummary):
                return find_doubt(reply, self._context_of_first(requests[1], reply, self.first))
            return find_doubt(reply, self._context_of_later(number, reply, keeps_to_period))

        if requests:
            retries = self._evidence.rules.retries
            retries = min(retries if r.retries is None else r.retries for r in requests.values())
            later = Confirmer(read, self.describe, self, retries).confirm(
                read([*requests]), doubt_of
            )
            self._record(later)
            results |= later
        return results

    def _first_page(self, request: PageRequest) -> PageResult:
        if self.first is None or not _satisfies(self.first, request):
            self._evidence.check_alone(self, request)
        first = self.first
        assert first is not None
        if isinstance(first, PageFailure):
            self.first = None
        self._has_given_first = self.first is not None and not self.lost_date
        return first

    def _context_of_first(
        self, request: PageRequest, reply: PageSummary, first: PageSummary
    ) -> Context:
        """For another reading of the first page."""
        has_changed = self._evidence.rules.chained and not reply.agrees_with(first)
        return Context(
            peers=Peers(len(first), redirected=bool(first.redirect), prices=first.prices_per_row),
            vouched=not has_changed,
            rows_earlier=min(len(first), request.size or len(first)),
            shrunk=has_changed,
        )

    def _context_of_later(self, number: int, reply: PageSummary, keeps_to_period: bool) -> Context:
        rules, (first, last) = self._evidence.rules, self.period
        owner, target = self._numbers.get(reply.content, (number, None))
        # Past the end, a site may redirect to its last page. The algorithm recognises that copy.
        is_last_again = 1 < owner < number and not target
        is_outside = keeps_to_period and shows_other_days(reply, self.period)
        prices = self.first.prices_per_row if isinstance(self.first, PageSummary) else None
        return Context(
            peers=Peers(redirected=is_last_again or not self._has_direct_page, prices=prices),
            vouched=True,
            shares_target=owner != number and target == reply.redirect,
            leaves_period=is_outside,
            # A newest-first list that ignores the date goes on with older days.
            lost_filter=is_outside
            and (min(reply.days) > last or (first == last and not rules.ordered)),
            confirm_all=rules.confirm_all,
        )

    def _record(self, results: Mapping[int, PageResult]) -> None:
        for number, reply in results.items():
            if isinstance(reply, PageSummary):
                self.days.update(reply.days)
                self.pages[reply.record.id] = reply
                self.largest_page = max(self.largest_page, len(reply))
                self._has_direct_page |= not reply.redirect
                if reply:
                    self._numbers.setdefault(reply.content, (number, reply.redirect))


class Evidence:
    """One for each crawl."""

    def __init__(self, rules: ListRules, prior: Prior | None = None) -> None:
        self.rules, self.prior = rules, prior or Prior()
        self.oldest_empty_reply: datetime | None = None
        """When the site produced it. It says nothing about later days."""
        self._site = SiteState()

    def checked(self, listing: Listing) -> CheckedListing:
        return CheckedListing(self, listing)

    def check_together(
        self,
        first: Mapping[CheckedListing, PageResult],
        read: Callable[[Sequence[CheckedListing]], Mapping[CheckedListing, PageResult]],
        also_doubted: Iterable[CheckedListing] = (),
    ) -> None:
        """Judge the `first` readings of some lists' first pages, and give each list its result."""
        lists = {listing.unchecked: listing for listing in first}

        def read_unchecked(chosen: Sequence[Listing]) -> dict[Listing, PageResult]:
            return {k.unchecked: result for k, result in read([lists[k] for k in chosen]).items()}

        if not lists:
            return
        readings = {listing.unchecked: result for listing, result in first.items()}
        batch = Batch(readings, read_unchecked, self.rules, self.prior, self._site)
        for key, result in batch.judge(k.unchecked for k in also_doubted).items():
            listing = lists[key]
            listing.first, listing.lost_date = result, None
            if isinstance(result, PageSummary):
                self._record(listing, result, batch.is_misdirected(key, result))

    def check_alone(self, listing: CheckedListing, request: PageRequest) -> None:
        def read(_: Sequence[CheckedListing]) -> Mapping[CheckedListing, PageResult]:
            return {listing: listing.unchecked.read([request])[1]}

        self.check_together(read([listing]), read)

    def _record(self, listing: CheckedListing, reply: PageSummary, is_misdirected: bool) -> None:
        if listing.period == ALL_DAYS:
            if self.rules.shares_days:
                self.prior.sizes.record(listing.describe(1), len(reply))
            return
        if is_misdirected:
            listing.days.update(reply.days)
            listing.first, listing.lost_date = reply.without_rows(), reply.redirect
        if is_misdirected or not reply or shows_other_days(reply, listing.period):
            self.oldest_empty_reply = min(reply.at, self.oldest_empty_reply or reply.at)


def _satisfies(result: PageResult, request: PageRequest) -> bool:
    try:
        if isinstance(result, PageSummary):
            request.check(result)
    except PageError:
        return False
    return True
