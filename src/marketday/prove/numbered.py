"""Proves the days of a list whose pages can be asked for by number."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from datetime import date

from marketday.errors import Cause
from marketday.prove import conflicts
from marketday.prove.day_ranges import DayRange, day_ranges, to_read
from marketday.prove.errors import ListChanged, PageUnavailable, ResultsTruncated
from marketday.prove.findings import (
    Finding,
    Missing,
    OrderVerdict,
    Proven,
    TargetDays,
    Unchanged,
    joined,
)
from marketday.prove.length import ListLength, measure
from marketday.prove.page_map import Gap
from marketday.prove.tracker import ListTracker
from marketday.prove.types import Listing, PageFailure, PageRequest, Rules
from marketday.schema import Proof

FIRST_BATCH_PAGES = 32
MAX_BATCH_ROWS = 20_000
MAX_RESTARTS = 6
"""How often in a row a list may move before any new day is proven."""


def read_numbered(listing: Listing, rules: Rules, wanted: TargetDays) -> Iterator[Finding]:
    """Yield days as they are proven, and at the end what is unchanged or missing."""
    proven: set[date] = set()
    batch, setbacks = FIRST_BATCH_PAGES, 0
    while setbacks < MAX_RESTARTS:
        try:
            length = measure(listing, rules)
            for finding in _Attempt(listing, length, rules, wanted, batch).findings():
                if isinstance(finding, Proven):
                    setbacks = setbacks if proven.issuperset(finding.days) else 0
                    proven.update(finding.days)
                    wanted.settle(finding.days)
                yield finding
            return
        except ListChanged:
            listing.note(Cause.LIST_CHANGED)
            # Smaller batches get published between one move and the next.
            batch, setbacks = max(batch // 2, 2), setbacks + 1
        except PageUnavailable as error:
            yield Missing(
                wanted.first, wanted.last, str(error), too_wide=isinstance(error, ResultsTruncated)
            )
            return
    reason = f"the list from {listing.describe(1)} on keeps changing, or has no stable order"
    yield Missing(wanted.first, wanted.last, reason, too_wide=True)


class _Attempt:
    """Proves what it can from one snapshot."""

    def __init__(
        self, listing: Listing, length: ListLength, rules: Rules, wanted: TargetDays, batch: int
    ) -> None:
        self._listing, self._length, self._rules, self._wanted = listing, length, rules, wanted
        self._tracker = ListTracker(listing, length, rules)
        self._page_map = self._tracker.page_map
        self._largest_batch = max(MAX_BATCH_ROWS // self._tracker.size, 2)
        self._batch = min(batch, self._largest_batch)

    def findings(self) -> Iterator[Finding]:
        self._check_granted_size()
        rules, one_page = self._rules, self._page_map.total <= self._tracker.size
        if one_page or not rules.ordered:
            self._read_everything()
            yield from self._all_at_once()
        elif rules.order_doubted or not (yield from self._day_by_day()):
            self._read_everything()
            # A lost page could hide the very rows that broke the order before.
            unsure = rules.order_doubted and self._page_map.gaps()
            holds = not unsure and not conflicts.out_of_order(self._page_map.pieces())
            yield OrderVerdict(holds)
            yield from (
                self._day_by_day() if holds and self._page_map.gaps() else self._all_at_once()
            )

    def _check_granted_size(self) -> None:
        """A server that ignores the size and shortens every page would show only at the end."""
        size, total = self._length.size, self._page_map.total
        if size and size != self._rules.size and total > size and self._length.counted:
            last = PageRequest(-(-total // size), size)
            answer = self._listing.read([last])[last.number]
            if isinstance(answer, PageFailure) and answer.miscounted:
                raise PageUnavailable(f"{self._listing.describe(last.number)} {answer.reason}")

    def _check_nothing_follows(self) -> None:
        """A total that is too low shows on the last page, unless it happens to fill that page."""
        size, total = self._length.size, self._page_map.total
        if not size or total % size or not self._length.counted:
            return
        beyond = PageRequest(total // size + 1, size, exact=False, retries=0)
        for _ in range(2):
            page = self._listing.read([beyond])[beyond.number]
            if isinstance(page, PageFailure) or not page or page.total != total:
                return
            seen = self._page_map.pieces(0, 1) + self._page_map.pieces(total - 1)
            if any(piece.summary.row_hashes == page.row_hashes for piece in seen):
                return
        self._tracker.unchecked += 1
        self._tracker.check()  # a list that has just rolled would look the same
        name = self._listing.describe(beyond.number)
        raise ResultsTruncated(f"{name} has rows beyond the {total:,} that the site declares")

    def _day_by_day(self) -> Generator[Finding, None, bool]:
        """Prove each day by its neighbours. Return False as soon as the order proves false."""
        tracker, wanted = self._tracker, self._wanted
        done = watched = 0  # all before `done` is dealt with; doubts are looked for from `watched`
        guess = True
        tracker.settle(watched, by_order=True)
        while not conflicts.out_of_order(self._page_map.pieces(watched)):
            needed: list[Gap] = []
            whole: list[DayRange] = []
            for day_range in day_ranges(self._page_map, wanted, done):
                if not day_range.is_settled(wanted):
                    needed += (more := to_read(day_range, self._page_map, wanted, guess))
                    whole += (
                        [day_range] if day_range.rows and not more and not day_range.gaps else []
                    )
                if not needed and not whole and day_range.rows:
                    done, watched = (
                        day_range.stop,
                        min(day_range.start, day_range.stop - 2 * tracker.size),
                    )
            pages = tracker.pages_of(needed, self._batch)
            if whole and (tracker.unchecked >= self._batch or not pages):
                tracker.check()
                yield self._proven(whole)
                self._batch = min(self._batch * 2, self._largest_batch)
            if not pages:
                tracker.check()
                yield from self._remainder()
                return True
            tracker.read(pages, watched)
            guess = False
            if self._page_map.firm_until <= done:
                done, watched, self._page_map.firm_until = 0, 0, self._page_map.total
                tracker.settle(watched, by_order=True)
        return False

    def _proven(self, days: Sequence[DayRange]) -> Proven:
        ranges: list[range] = []
        for day in days:
            start = ranges.pop().start if ranges and ranges[-1].stop == day.start else day.start
            ranges.append(range(start, day.stop))
        last = days[-1]
        at_end = last.oldest if last.start > 0 and last.stop == self._page_map.total else None
        return self._package({day.newest: day.rows for day in days}, ranges, at_end)

    def _remainder(self) -> Iterator[Finding]:
        wanted = self._wanted
        unchanged: dict[date, int] = {}
        for day_range in day_ranges(self._page_map, wanted):
            if day_range.is_settled(wanted):
                unchanged |= wanted.settled(day_range.oldest, day_range.newest)
            elif gaps := day_range.gaps:
                first, last = (
                    max(day_range.oldest, wanted.first),
                    min(day_range.newest, wanted.last),
                )
                yield Missing(first, last, _reasons(gaps), day_range.rows, _unstable(gaps))
        yield Unchanged(unchanged)

    def _read_everything(self) -> None:
        tracker = self._tracker
        while True:
            while unread := self._page_map.unread():
                tracker.read(tracker.pages_of(unread, self._largest_batch), since=None)
            tracker.settle(0, by_order=False)
            if not self._page_map.unread():
                break
        tracker.check()

    def _all_at_once(self) -> Iterator[Finding]:
        wanted, total = self._wanted, self._page_map.total
        if gaps := self._page_map.gaps():
            yield Missing(wanted.first, wanted.last, _reasons(gaps), total, _unstable(gaps))
            return
        rows = Counter(day for piece in self._page_map.pieces() for day in piece.days)
        if days := {day: count for day, count in rows.items() if day in wanted}:
            yield self._package(days, [range(total)], min(rows) if len(rows) > 1 else None)

    def _package(self, days: dict[date, int], ranges: list[range], at_end: date | None) -> Proven:
        spans = [
            p.span(r.start, r.stop) for r in ranges for p in self._page_map.pieces(r.start, r.stop)
        ]
        if ranges[-1].stop == self._page_map.total:
            self._check_nothing_follows()
        proof: Proof = "counted" if self._length.counted else "exhausted"
        return Proven(days, spans, proof, self._tracker.at, at_end)


def _unstable(gaps: Sequence[Gap]) -> bool:
    return any(gap.clashed for gap in gaps)


def _reasons(gaps: Sequence[Gap]) -> str:
    return joined(gap.reason for gap in gaps if gap.reason)
