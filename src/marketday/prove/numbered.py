"""Proves the days of a list whose pages can be requested by number.

One attempt has these steps:

1. Find the list's length and page size (`length.py`). Each page now covers known positions.
2. Read pages into a map of those positions (`tracker.py`, `page_map.py`), and read again any that
   conflict with each other (`conflicts.py`).
3. Find the complete days. In a newest-first list, a day is complete when every position between its
   two boundaries has been read (`day_ranges.py`), so days are proven in batches as the crawl goes
   on. In any other list, a day's rows can be anywhere, so all pages must be read first.
4. Verify that the list has not changed since step 1 (`tracker.py`), and yield those days.

The result is right because each position is read, no two pages conflict, and all pages come from
one state of the list. No row needs a unique key, so rows that the site really repeats are kept.

If the list has changed, a new attempt starts, and skips the days that are already proven. If a row
is out of order, the whole list is read and its days are yielded again, which corrects any that were
proven by the false order.
"""

import logging
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from datetime import date

from marketday.days import Proof, format_range
from marketday.errors import Cause
from marketday.prove.conflicts import order_breaks
from marketday.prove.day_ranges import DayRange, ReadGoal, plan_reads, split_at_day_boundaries
from marketday.prove.errors import ListChanged, PageUnavailable, ResultsTruncated
from marketday.prove.findings import (
    Finding,
    Missing,
    OrderVerdict,
    Proven,
    TargetDays,
    Unchanged,
    join_reasons,
)
from marketday.prove.length import ListLength, measure_list
from marketday.prove.page_map import Gap
from marketday.prove.tracker import ListTracker
from marketday.prove.types import Listing, ListRules, PageFailure, PageRequest, describe_list

log = logging.getLogger(__name__)

_FIRST_BATCH_PAGES = 32
_MIN_BATCH_PAGES = 2
_MAX_BATCH_ROWS = 10_000
"""A batch is cleaned as a whole, which takes over a kilobyte of memory for each row."""
_LARGE_PAGE_ROWS = 500
"""Each batch costs a request to verify the list, so one of large pages has twice the rows."""
_MAX_RESTARTS = 6
"""How many times in a row the list may change without any new day being proven."""


def read_numbered(listing: Listing, rules: ListRules, target: TargetDays) -> Iterator[Finding]:
    """Yield days as they are proven, and at the end those that are unchanged or missing."""
    proven: set[date] = set()
    target = target.within(target.first, target.last)  # a copy, because proven days are settled
    batch_pages, restarts = _FIRST_BATCH_PAGES, 0
    while restarts < _MAX_RESTARTS:
        try:
            length = measure_list(listing, rules)
            for finding in _Attempt(listing, length, rules, target, batch_pages).findings():
                if isinstance(finding, Proven):
                    restarts = restarts if proven.issuperset(finding.days) else 0
                    proven.update(finding.days)
                    target.settle(finding.days)
                yield finding
            return
        except ListChanged as change:
            listing.count_fault(Cause.LIST_CHANGED)
            # A smaller batch is more likely to finish before the list changes again.
            batch_pages, restarts = max(batch_pages // 2, _MIN_BATCH_PAGES), restarts + 1
            action = "restarting" if restarts < _MAX_RESTARTS else "giving up"
            log.info("%s has changed (%s); %s", describe_list(listing), change, action)
        except PageUnavailable as error:
            yield Missing(
                target.first, target.last, str(error), too_wide=isinstance(error, ResultsTruncated)
            )
            return
    reason = f"{describe_list(listing)} keeps changing, or has no stable order"
    yield Missing(target.first, target.last, reason, too_wide=True)


class _Attempt:
    """Proves as many days as possible from one state of the list."""

    def __init__(
        self,
        listing: Listing,
        length: ListLength,
        rules: ListRules,
        target: TargetDays,
        batch_pages: int,
    ) -> None:
        self._listing, self._length, self._rules, self._target = listing, length, rules, target
        self._tracker = ListTracker(listing, length, rules)
        self._page_map = self._tracker.page_map
        size = self._tracker.page_size
        rows = _MAX_BATCH_ROWS * (2 if size >= _LARGE_PAGE_ROWS else 1)
        self._max_batch_pages = max(rows // size, _MIN_BATCH_PAGES)
        self._batch_pages = min(batch_pages, self._max_batch_pages)

    def findings(self) -> Iterator[Finding]:
        self._check_page_size()
        if self._page_map.total <= self._tracker.page_size:
            yield from self._prove_without_order()
        elif not self._rules.ordered:
            log.info(
                "%s has no date order to rely on; reading all pages", describe_list(self._listing)
            )
            yield from self._prove_without_order()
        elif self._rules.order_doubted:
            name = describe_list(self._listing)
            log.info("%s was out of order in an earlier crawl; reading all pages", name)
            yield from self._test_order_and_prove()
        elif not (yield from self._prove_by_order()):
            yield from self._test_order_and_prove()

    def _prove_without_order(self) -> Iterator[Finding]:
        self._read_all_pages()
        yield from self._whole_list_findings()

    def _test_order_and_prove(self) -> Iterator[Finding]:
        """Read the whole list, and report whether its declared order is true."""
        self._read_all_pages()
        gaps = self._page_map.gaps()
        # A failed page could hide the same rows that broke the order in an earlier crawl.
        unknown = self._rules.order_doubted and gaps
        holds = not unknown and not order_breaks(self._page_map.segments())
        verdict = "confirmed" if holds else "not confirmed"
        log.info("the declared order of %s is %s", describe_list(self._listing), verdict)
        yield OrderVerdict(holds)
        # With a true order, a failed page holds back only its own days.
        yield from (self._prove_by_order() if holds and gaps else self._whole_list_findings())

    def _prove_by_order(self) -> Generator[Finding, None, bool]:
        """Prove days by their boundaries. Return False as soon as the order is found false."""
        tracker, page_map = self._tracker, self._page_map
        done = 0  # no position before this one needs more work
        check_from = 0  # conflicts are looked for from here, which is a little before `done`
        first_round = True
        tracker.resolve_conflicts(check_from, relies_on_order=True)
        while not (breaks := order_breaks(page_map.segments(check_from))):
            needed, complete, last_done = self._plan_round(done, use_stored_counts=first_round)
            if last_done:
                done = last_done.stop
                check_from = min(last_done.start, done - 2 * tracker.page_size)
            pages = tracker.pages_of(needed, self._batch_pages)
            if complete and (tracker.unverified_reads >= self._batch_pages or not pages):
                tracker.verify()
                yield self._proven_days(complete)
                self._batch_pages = min(self._batch_pages * 2, self._max_batch_pages)
            if not pages:
                tracker.verify()
                yield from self._missing_and_unchanged()
                return True
            tracker.read(pages, resolve_from=check_from)
            first_round = False
            if page_map.first_removed <= done:  # rows that finished ranges relied on were wrong
                done, check_from, page_map.first_removed = 0, 0, page_map.total
                tracker.resolve_conflicts(check_from, relies_on_order=True)
        log.info(
            "%s has a newer row after an older one, so the declared order is false; "
            "reading all pages",
            self._listing.describe(breaks[0][-1].page),
        )
        return False

    def _plan_round(
        self, start: int, *, use_stored_counts: bool
    ) -> tuple[list[Gap], list[DayRange], DayRange | None]:
        """Examine the ranges from position `start` on.

        Return the positions to read next, the complete days that are not yet yielded, and the last
        of the leading ranges that need no more work.
        """
        needed: list[Gap] = []
        complete: list[DayRange] = []
        last_done = None
        for day_range in split_at_day_boundaries(self._page_map, self._target, start):
            if not day_range.matches_store(self._target):
                goal, gaps = plan_reads(
                    day_range, self._page_map, self._target, use_stored_counts=use_stored_counts
                )
                needed += gaps
                if gaps and goal is ReadGoal.SPLIT:
                    log.info(
                        "%s: splitting this range at %s, to find the days that must be read",
                        format_range(day_range.oldest, day_range.newest),
                        self._describe_position(gaps[0].start),
                    )
                if day_range.rows and not gaps and not day_range.gaps:
                    complete.append(day_range)
            if not needed and not complete and day_range.rows:
                last_done = day_range
        return needed, complete, last_done

    def _proven_days(self, days: Sequence[DayRange]) -> Proven:
        """The finding for ranges that are fully read. Each of them is a single day."""
        positions: list[range] = []
        for day in days:
            adjacent = positions and positions[-1].stop == day.start
            positions.append(range(positions.pop().start if adjacent else day.start, day.stop))
        last = days[-1]
        at_end = last.oldest if last.start > 0 and last.stop == self._page_map.total else None
        return self._make_proven({day.newest: day.rows for day in days}, positions, at_end)

    def _missing_and_unchanged(self) -> Iterator[Finding]:
        target = self._target
        unchanged: dict[date, int] = {}
        for day_range in split_at_day_boundaries(self._page_map, target):
            gaps = day_range.gaps
            if day_range.matches_store(target):
                unchanged |= target.settled(day_range.oldest, day_range.newest)
                if gaps:
                    log.info(
                        "%s: skipped from %s on, because the count of %d rows matches the store",
                        format_range(day_range.oldest, day_range.newest),
                        self._describe_position(gaps[0].start),
                        day_range.rows,
                    )
            elif gaps:
                first = max(day_range.oldest, target.first)
                yield _missing(first, min(day_range.newest, target.last), day_range.rows, gaps)
        yield Unchanged(unchanged)

    def _read_all_pages(self) -> None:
        tracker = self._tracker
        while True:
            while unread := self._page_map.unread():
                tracker.read(tracker.pages_of(unread, self._max_batch_pages), resolve_from=None)
            tracker.resolve_conflicts(0, relies_on_order=False)
            if not self._page_map.unread():
                break
        tracker.verify()

    def _whole_list_findings(self) -> Iterator[Finding]:
        """Without an order, a gap could hold rows of any day, so all days are proven or none."""
        target, total = self._target, self._page_map.total
        if gaps := self._page_map.gaps():
            yield _missing(target.first, target.last, total, gaps)
            return
        rows = Counter(day for segment in self._page_map.segments() for day in segment.days)
        if days := {day: count for day, count in rows.items() if day in target}:
            yield self._make_proven(days, [range(total)], min(rows) if len(rows) > 1 else None)

    def _make_proven(
        self, days: dict[date, int], positions: list[range], at_end: date | None
    ) -> Proven:
        parts = [(p, s) for p in positions for s in self._page_map.segments(p.start, p.stop)]
        spans = [segment.span(part.start, part.stop) for part, segment in parts]
        at = min(self._tracker.started_at, *(segment.summary.at for _, segment in parts))
        if positions[-1].stop == self._page_map.total:
            self._check_no_rows_past_total()
        proof: Proof = "counted" if self._length.declared else "exhausted"
        return Proven(days, spans, proof, at, at_end)

    def _check_page_size(self) -> None:
        """Check a negotiated page size against the last page.

        A server may ignore the requested size and drop rows from every page. That looks like a
        smaller page size, except that the last page then has the wrong number of rows.
        """
        size, total = self._length.page_size, self._page_map.total
        if size and size != self._rules.size and total > size and self._length.declared:
            last = PageRequest(-(-total // size), size)
            name = self._listing.describe(last.number)
            log.info("reading %s, the last page, to check the page size of %d", name, size)
            result = self._listing.read([last])[last.number]
            if isinstance(result, PageFailure) and result.miscounted:
                raise PageUnavailable(f"{name} {result.reason}")

    def _check_no_rows_past_total(self) -> None:
        """Check that the declared total is not too low.

        Normally the last page shows that, by having too many rows. If the total fills the last page
        exactly, or that page says that there is more, the page after it must be read.
        """
        size, total = self._length.page_size, self._page_map.total
        if not size or not self._length.declared:
            return
        last = self._page_map.segments(total - 1)[-1].summary
        has_more = last.more and last.total == total
        if total % size and not has_more:
            return
        retries = None if has_more else 0
        past_end = PageRequest(-(-total // size) + 1, size, exact=False, retries=retries)
        name = self._listing.describe(past_end.number)
        log.info("reading %s, to check that no rows follow the declared total", name)
        for _ in range(2):
            page = self._listing.read([past_end])[past_end.number]
            may_continue = has_more and total % size == 0
            if may_continue and isinstance(page, PageFailure) and not page.not_found:
                raise PageUnavailable(f"{name} {page.reason}")
            if isinstance(page, PageFailure) or not page or page.total != total:
                return
            first_and_last = self._page_map.segments(0, 1) + self._page_map.segments(total - 1)
            if any(segment.summary.row_hashes == page.row_hashes for segment in first_and_last):
                return
        self._tracker.unverified_reads += 1
        self._tracker.verify()  # a list that has just rolled would look the same
        raise ResultsTruncated(f"{name} has rows beyond the {total:,} that the site declares")

    def _describe_position(self, position: int) -> str:
        return self._listing.describe(self._tracker.page_of(position))


def _missing(first: date, last: date, rows: int, gaps: Sequence[Gap]) -> Missing:
    reason = join_reasons(gap.reason for gap in gaps if gap.reason)
    # Conflicts suggest an unstable order, which a list of fewer days may not have.
    return Missing(first, last, reason, rows, too_wide=any(gap.from_conflict for gap in gaps))
