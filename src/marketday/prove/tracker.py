"""Reads pages of a numbered list into a `PageMap`, and notices when the list changes.

The map describes the list as it was when the attempt began. Sites add rows at the top during a
crawl, which pushes every other row down. Each page declares the total, so the shift is known: if
the total has grown by k, a row's position in the map is its current position minus k. The added
rows get negative positions, and are left for the next crawl.

That is right only if the rows really were added at the top. `verify` checks this with the
*reference pages*: the first page that was read and, if the site declares no total, the last page
too. It reads their rows again, and they must be exactly k positions lower. A row inserted further
down would increase the total without moving them. A removed row would decrease the total, and a
list that rolls would have a different first page. In each case `ListChanged` is raised, and the
caller discards the map. The caller verifies the list before it reports any day as proven.
"""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from marketday.errors import Cause
from marketday.prove.conflicts import find_conflicts
from marketday.prove.errors import ListChanged, PageUnavailable
from marketday.prove.length import ListLength
from marketday.prove.page_map import Gap, PageMap, Segment
from marketday.prove.types import (
    Listing,
    ListRules,
    PageFailure,
    PageRequest,
    PageSummary,
    describe_list,
)

log = logging.getLogger(__name__)

_MAX_TRIES_WHILE_GROWING = 8
"""In a growing list, a row can move to another page just before its page is read."""
_MAX_CONSECUTIVE_FAILURES = 48
"""After this many failed pages in a row, the remaining pages are expected to fail too."""


class ListTracker:
    def __init__(self, listing: Listing, length: ListLength, rules: ListRules) -> None:
        self._listing, self._length, self._rules = listing, length, rules
        self.page_size = length.page_size or max(length.total, 1)
        self.page_map = PageMap(length.total)
        self.started_at = min(summary.at for summary in length.reference_pages.values())
        # Reference pages that were read at different times need verifying, even on their own.
        self.unverified_reads = int(len(length.reference_pages) > 1)
        """How many pages were read since the last `verify`."""
        self._growth = 0
        """The most rows that any response has declared beyond the original total."""
        self._conflicts_by_page: Counter[int] = Counter()
        self._consecutive_failures = 0
        self._rounds_without_progress = 0
        self._references: list[Segment] = []
        for page, summary in length.reference_pages.items():
            start = self._request(page).offset
            self._references.append(Segment(start, start + len(summary), page, summary, start))
            if length.declared or len(summary) == self._request(page).expected_rows(length.total):
                self.page_map.add(page, start, summary)
        for page, failure in length.failures.items():
            self._give_up_page(page, failure.reason)

    def page_of(self, position: int) -> int:
        """The page that now holds a position."""
        return (position + self._growth) // self.page_size + 1 if self._length.page_size else 1

    def pages_of(self, parts: Iterable[Segment | Gap], limit: int) -> list[int]:
        """The first `limit` pages that now hold the positions of these parts."""
        pages: dict[int, None] = {}
        for part in parts:
            first, last = self.page_of(part.start), self.page_of(part.stop - 1)
            pages |= dict.fromkeys(range(first, min(last + 1, first + limit)))
        return list(pages)[:limit]

    def read(self, pages: list[int], resolve_from: int | None) -> None:
        """Read pages, then resolve the conflicts from position `resolve_from` on, if given."""
        first = self._listing.describe(pages[0])
        log.debug("reading a batch of %d, starting at %s", len(pages), first)
        covered_before = self.page_map.covered
        received = self._read_into_map(pages)
        progressed = self.page_map.covered > covered_before
        self._rounds_without_progress = 0 if progressed else self._rounds_without_progress + 1
        if resolve_from is not None:
            self.resolve_conflicts(resolve_from, relies_on_order=True)
        if self._rounds_without_progress > _MAX_TRIES_WHILE_GROWING + self._rules.retries:
            raise ListChanged("repeated reads bring none of the missing rows")
        if any(self.page_map.segments(*self._positions_of(page)) for page in received):
            self._consecutive_failures = 0
        elif self._consecutive_failures >= _MAX_CONSECUTIVE_FAILURES:
            failures = self._consecutive_failures
            reason = f"the remaining pages were skipped after {failures} pages failed in a row"
            log.info("%s: %s", describe_list(self._listing), reason)
            self.page_map.give_up(0, self.page_map.total, reason)

    def resolve_conflicts(self, start: int, *, relies_on_order: bool) -> None:
        """Read pages again, or give them up, until no conflict is left from position `start` on."""
        describe, ordered = self._listing.describe, self._rules.ordered
        while conflicts := find_conflicts(
            [*self.page_map.parts(start)], ordered=ordered, relies_on_order=relies_on_order
        ):
            self._conflicts_by_page.update({segment.page for segment in conflicts})
            to_read: list[Segment] = []
            for segment, conflict in conflicts.items():
                problem = f"{describe(segment.page)} {conflict.describe(describe)}"
                if self._conflicts_by_page[segment.page] <= self._rules.retries + 2:
                    log.info("%s; reading it again", problem)
                    to_read.append(segment)
                elif self._growth:
                    # The wrong page can be identified only among pages with the same boundaries.
                    raise ListChanged(f"rows were added, and {problem}")
                else:
                    log.info("%s; giving up on this page", problem)
                    self.page_map.reject(segment, problem)
                    self._consecutive_failures += 1
            self._read_into_map(self.pages_of(to_read, limit=2 * len(to_read)))

    def verify(self) -> None:
        """Raise ListChanged unless the list is unchanged, apart from rows added at the top."""
        if not self.unverified_reads:
            return
        references = " and ".join(map(self._listing.describe, self._length.reference_pages))
        log.info("reading the rows of %s again, to check that the list has not changed", references)
        # The response to this check can itself be a wrong page, so the check gets a second try.
        if not any(all(map(self._is_in_place, self._references)) for _ in range(2)):
            raise ListChanged(f"the total or the rows of {references} are not as expected")
        if self._growth and self._map_has_added_rows():
            raise ListChanged("a page further down shows rows that were added at the top")
        self.unverified_reads = 0

    def _read_into_map(self, pages: list[int]) -> list[int]:
        """Read pages, and return those that were added to the map."""
        received, had_problem, total = [], False, self.page_map.total
        describe = self._listing.describe
        for page, result in self._listing.read([self._request(page) for page in pages]).items():
            self.unverified_reads += 1
            if isinstance(result, PageSummary) and self._total_of(result) < total:
                had_problem = True
                reason = f"declares {result.total:,} rows, but other pages declare {total:,}"
                self._conflicts_by_page[page] += 1
                if self._conflicts_by_page[page] <= self._rules.retries:
                    log.info("%s %s; it will be read again", describe(page), reason)
                    continue
                result = PageFailure(reason)
            if isinstance(result, PageFailure):
                self._give_up_page(page, result.reason)
                had_problem = True
            else:
                if not self.page_map.add(page, self._locate(page, result), result):
                    log.info("%s has different rows than before; replacing them", describe(page))
                    self._listing.count_fault(Cause.WRONG_PAGE)
                    had_problem = True
                received.append(page)
        if had_problem:  # the cause may be a changed list or a site that is down, not this page
            self.verify()
        return received

    def _is_in_place(self, reference: Segment) -> bool:
        """Whether a reference page's rows have moved down by exactly the growth of the total."""
        row_hashes = reference.summary.row_hashes
        if not self._length.declared or not row_hashes:
            current = self._read_required(reference.page)
            return (current.row_hashes, current.total) == (row_hashes, reference.summary.total)
        unseen = set(range(reference.start, reference.stop))
        for _ in range(_MAX_TRIES_WHILE_GROWING):
            highest_total = self.page_map.total + self._growth
            current = self._read_required(page := self.page_of(min(unseen)))
            start = self._locate(page, current)
            if self._total_of(current) < highest_total or not reference.agrees_with(start, current):
                return False
            unseen.difference_update(reference.overlap(start, current))
            if not unseen:
                # Repeated rows could match at several shifts, so they do not prove this one.
                return not self._growth or row_hashes[0] not in row_hashes[1:]
        return False

    def _map_has_added_rows(self) -> bool:
        """Whether a page of newly added rows was served in place of a page further down.

        `conflicts.py` cannot see this, because the map has no other copy of the added rows.
        """
        requests = [
            replace(self._request(page), total=None, retries=0)
            for page in range(1, self.page_of(0) + 1)
        ]
        added: set[int] = set()
        for page, result in self._listing.read(requests).items():
            if isinstance(result, PageSummary):
                added.update(result.row_hashes[: max(-self._locate(page, result), 0)])
        return any(
            segment.row_hashes[0] in added
            for segment in self.page_map.segments()
            if self._total_of(segment.summary) > self.page_map.total
        )

    def _read_required(self, page: int) -> PageSummary:
        """Read a page that the proof cannot continue without."""
        result = self._listing.read([replace(self._request(page), total=None)])[page]
        if isinstance(result, PageFailure):
            raise PageUnavailable(f"{self._listing.describe(page)} {result.reason}")
        return result

    def _give_up_page(self, page: int, reason: str) -> None:
        problem = f"{self._listing.describe(page)} {reason}"
        log.info("%s; giving up on this page", problem)
        self._consecutive_failures += 1
        self.page_map.give_up(*self._positions_of(page), problem)

    def _locate(self, page: int, summary: PageSummary) -> int:
        """Return the position of a response's first row, and record the growth that it shows."""
        growth = self._total_of(summary) - self.page_map.total
        if growth > self._growth:
            name = self._listing.describe(page)
            log.info("%s shows that the total has grown by %d; adjusting positions", name, growth)
            self._growth = growth
        return self._request(page).offset - growth

    def _total_of(self, summary: PageSummary) -> int:
        return self.page_map.total if summary.total is None else summary.total

    def _request(self, page: int) -> PageRequest:
        return PageRequest(page, self._length.page_size, total=self.page_map.total)

    def _positions_of(self, page: int) -> tuple[int, int]:
        """The start and stop of the positions that a page now holds."""
        start = self._request(page).offset - self._growth
        return start, start + self.page_size
