"""Judges the first pages of several lists, which are each other's peers.

Two equal readings prove little if both were made while the site was failing. So before a small or
empty reply is read again, a *control* is read: a page that was good before. The crawl waits until
that is good again. If it stays bad, the small and empty replies are failures.

If most replies are short, the peers hide that. So one or two small ones are always read again,
and all of them once the site has given any incomplete reply.
"""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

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
_RETRY_WITHOUT_CONTROL = 3
"""With no control to read, the crawl waits as long as it would before this retry."""
_SIGNS_OF_FAILURE = {
    Doubt.REDIRECTED,
    Doubt.COLLAPSED,
    Doubt.DATE_LOST,
    Doubt.OTHER_DAYS,
    Doubt.BLANK,
}
_SIGNS_ONCE_CONFIRMED = {*_SIGNS_OF_FAILURE, Doubt.COPY}
"""Until the other pages are confirmed, a control that equals one of them may be the right one."""


@dataclass(slots=True)
class SiteState:
    """What the earlier batches of a crawl have shown."""

    recent: deque[PageSummary] = field(default_factory=lambda: deque(maxlen=_RECENT_PEERS))
    control: tuple[Listing, PageSummary] | None = None
    is_flaky: bool = False
    has_waited: bool = False


class Batch:
    def __init__(
        self,
        first: Mapping[Listing, PageResult],
        read: Callable[[Sequence[Listing]], Mapping[Listing, PageResult]],
        rules: ListRules,
        prior: Prior,
        site: SiteState,
    ) -> None:
        """`first` has the first reading of each list's first page, and `read` makes another."""
        self._first, self._read, self._rules, self._prior = first, read, rules, prior
        self._site = site
        self._latest: dict[Listing, PageSummary] = {}
        self._contents: Counter[int] = Counter()
        self._targets: Counter[tuple[Redirect | None, int]] = Counter()
        self._update(first)
        self._peers = Peers.of([*site.recent, *self._latest.values()], rules.size)
        self._largest = max(map(len, [*site.recent, *self._latest.values()]), default=0)
        self._shrunk = {*self._lists_that_shrank()}
        self._suspected: set[Listing] = set()
        self._has_recovered = False
        self._is_closed = cache(lambda period: not any(map(prior.is_open, periods.days_of(period))))

    def judge(self, also_doubted: Iterable[Listing]) -> dict[Listing, PageResult]:
        resumed = (k for k, r in self._latest.items() if r.resumed and 2 * len(r) < self._largest)
        self._suspected = {*also_doubted, *resumed, *self._sample()}
        results = {**self._first, **self._check_control(self._first, _SIGNS_OF_FAILURE)}
        results |= self._confirm(results)
        if self._site.is_flaky:
            self._suspected |= {k for k, r in self._latest.items() if len(r) < self._largest}
            # The right reading of one page can also show that another page is a copy of it.
            while due := {k: r for k, r in results.items() if self._is_unconfirmed(k, r)}:
                results |= self._confirm(due)
            results = self._without_outage(results)
        self._site.recent.extend(reply for _, reply in self._answers(results))
        return results

    def is_misdirected(self, listing: Listing, reply: PageSummary) -> bool:
        return is_misdirected(reply, self._context(listing, reply))

    def _without_outage(self, results: dict[Listing, PageResult]) -> dict[Listing, PageResult]:
        """If the control has to be retried, the readings just before it were in an outage."""
        for _ in range(self._rules.retries + 1):
            self._has_recovered = False
            results |= self._check_control(results, _SIGNS_ONCE_CONFIRMED)
            if not self._has_recovered:
                return results
            suspects = self._suspects(results)
            self._suspected.update(suspects)
            self._update(again := self._read(suspects))
            results |= dict.fromkeys(suspects, PageFailure.not_requested()) | self._confirm(again)
        failure = PageFailure("cannot be trusted, because the site keeps failing and recovering")
        return results | dict.fromkeys(self._suspects(results), failure)

    def _suspects(self, results: Mapping[Listing, PageResult]) -> list[Listing]:
        replies = ((k, reply) for k, reply in results.items() if isinstance(reply, PageSummary))
        return [listing for listing, reply in replies if self._is_suspect(listing, reply)]

    def _sample(self) -> list[Listing]:
        """Of the replies that no rule doubts, a few small ones, or else the smallest."""
        undoubted = [k for k, r in self._latest.items() if r and not self._doubt_of(k, r)]
        undoubted.sort(key=lambda listing: len(self._latest[listing]))
        small = [k for k in undoubted if 2 * len(self._latest[k]) < self._largest]
        return [*undoubted[:1], *small[len(small) // 2 :][:1]]

    def _is_unconfirmed(self, listing: Listing, result: PageResult) -> bool:
        is_first = isinstance(result, PageSummary) and result is self._first[listing]
        return is_first and bool(self._doubt_of(listing, self._latest[listing]))

    def _confirm(self, readings: Mapping[Listing, PageResult]) -> dict[Listing, PageResult]:
        def read(lists: Sequence[Listing]) -> Mapping[Listing, PageResult]:
            before = {listing: self._latest.get(listing) for listing in lists}
            self._update(results := self._read(lists))
            for listing, old in before.items():
                new = self._latest.get(listing)
                if old is not None and new is not None and not new.agrees_with(old):
                    self._site.is_flaky, self._largest = True, max(self._largest, len(new))
            return results

        site = next(iter(self._first))
        confirmer = Confirmer(read, lambda listing: listing.describe(1), site, self._rules.retries)
        return confirmer.confirm(readings, self._doubt_of)

    def _check_control(
        self, results: Mapping[Listing, PageResult], signs: Container[Doubt]
    ) -> dict[Listing, PageFailure]:
        """The replies that fail, because the site has begun to fail."""
        site, retries = self._site, self._rules.retries
        earlier = [site.control] if site.control and site.control[0] not in results else []
        candidates = [*earlier, *self._answers(results)]
        good = [pair for pair in candidates if self._doubt_of(*pair) not in _SIGNS_ONCE_CONFIRMED]
        site.control = max(good, key=lambda pair: len(pair[1]), default=site.control)
        suspects = self._suspects(results)
        if not site.control:
            if suspects and not site.has_waited:  # a short outage then ends before the next reading
                suspects[0].back_off(min(retries, _RETRY_WITHOUT_CONTROL))
                site.has_waited = True
            return {}
        control, before = site.control
        suspects = [listing for listing in suspects if listing is not control]
        if not suspects or not (problem := self._control_problem(control, before, signs)):
            return {}
        reason = f"cannot be trusted, because {control.describe(1)} was good and now {problem}"
        return dict.fromkeys(suspects, PageFailure(reason))

    def _control_problem(
        self, control: Listing, before: PageSummary, signs: Container[Doubt]
    ) -> str | None:
        name = control.describe(1)
        log.info("reading %s again, to check that the site still answers properly", name)
        request, failed = PageRequest(1, self._rules.size, exact=False), None
        for attempt in range(self._rules.retries + 1):
            control.back_off(attempt)
            reply = control.read([request])[1]
            if isinstance(reply, PageFailure):
                return reply.reason
            context = replace(self._context(control, reply), rows_earlier=len(before))
            doubt = None if reply.agrees_with(before) else find_doubt(reply, context)
            if doubt is Doubt.COPY and len(reply) > 2 * len(before):
                doubt = None  # its first reading was the faulty one
            self._site.is_flaky |= doubt in _SIGNS_ONCE_CONFIRMED
            if not doubt or doubt not in signs:
                if failed:
                    control.count_fault(failed.cause)
                    self._has_recovered = True
                return None
            failed, problem = doubt, doubt.describe(reply)
        return problem

    def _doubt_of(self, listing: Listing, reply: PageSummary) -> Doubt | None:
        return find_doubt(reply, self._context(listing, reply))

    def _context(self, listing: Listing, reply: PageSummary) -> Context:
        rules, period = self._rules, None if listing.period == ALL_DAYS else listing.period
        own = self._latest.get(listing)
        is_counted = own is not None and own.content == reply.content
        return Context(
            peers=self._peers,
            vouched=bool(reply.total or (reply and rules.size and not rules.chained)),
            period=period,
            shows_date=rules.dates_on_page and not rules.shares_days,
            closed=bool(period and self._is_closed(period)),
            shrunk=listing in self._shrunk,
            suspected=listing in self._suspected,
            is_copy=bool(reply) and self._contents[reply.content] > is_counted,
            shares_target=self._targets[reply.redirect, reply.content] > is_counted,
            may_move=not period,
            in_chain=rules.chained,
            confirm_all=rules.confirm_all,
        )

    def _answers(self, results: Mapping[Listing, PageResult]) -> list[tuple[Listing, PageSummary]]:
        replies = ((k, reply) for k, reply in results.items() if isinstance(reply, PageSummary))
        return [(listing, reply) for listing, reply in replies if self._is_answer(listing, reply)]

    def _is_answer(self, listing: Listing, reply: PageSummary) -> bool:
        """Whether it has prices, and they are the ones that were requested."""
        is_wrong = self.is_misdirected(listing, reply) or shows_other_days(reply, listing.period)
        return bool(reply) and reply.prices != 0 and not is_wrong

    def _is_suspect(self, listing: Listing, reply: PageSummary) -> bool:
        """Whether a failing site could have given it."""
        context = self._context(listing, reply)
        if not self._is_answer(listing, reply):
            return not context.closed
        is_small = context.shrunk or 2 * len(reply) < self._largest
        return context.is_copy or (is_small and not context.vouched)

    def _update(self, results: Mapping[Listing, PageResult]) -> None:
        for listing, result in results.items():
            if (old := self._latest.pop(listing, None)) is not None:
                self._count(old, -1)
            if isinstance(result, PageSummary):
                self._latest[listing] = result
                self._count(result, 1)

    def _count(self, reply: PageSummary, change: int) -> None:
        self._contents[reply.content] += change
        self._targets[reply.redirect, reply.content] += change

    def _lists_that_shrank(self) -> Iterable[Listing]:
        """A list for some days is compared with the store, and any other with its last size."""
        by_period: dict[Period, dict[Listing, PageSummary]] = defaultdict(dict)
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
