"""Proves the days of a list in which each page gives the link or cursor of the next page.

Such a list can only be read in sequence, and a page's position cannot be checked. Instead, each
page is judged by `evidence/rules.py`, with the pages before it as its peers. So a temporary fault
is not mistaken for the list's content or for its end.

The list is complete when the chain ends, and the rows read equal the total if one is declared. A
failed request never counts as the end. The first page is then read again. If it has
changed, or if the total changes at any point, the attempt restarts.

In a newest-first list, a day is complete as soon as an older row follows it. So the days above a
failed page are still proven. Reading also stops early if the remaining days are not requested, or
if the number of remaining rows matches the store.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from marketday.days import Proof, format_range
from marketday.errors import Cause
from marketday.limits import MAX_PAGES
from marketday.prove.errors import ListChanged, PageUnavailable, ResultsTruncated
from marketday.prove.evidence.confirm import Confirmer
from marketday.prove.evidence.rules import Context, Doubt, Peers, find_doubt
from marketday.prove.findings import (
    Finding,
    Missing,
    OrderVerdict,
    Proven,
    RowSpan,
    TargetDays,
    Unchanged,
)
from marketday.prove.types import (
    Listing,
    ListRules,
    PageFailure,
    PageRequest,
    PageResult,
    PageSummary,
    describe_list,
)

log = logging.getLogger(__name__)

_MAX_ATTEMPTS = 4
_PEER_PAGES = 8
_MAX_EMPTY_PAGES = 64
"""Some APIs give a new cursor forever. This many empty pages in a row end the list."""


class _TotalMismatch(ListChanged):
    """The chain ended, but the number of rows read is not the declared total."""


def read_chained(listing: Listing, rules: ListRules, target: TargetDays) -> Iterator[Finding]:
    """Yield the findings of the first attempt during which the list does not change."""
    problem = ""
    for attempt in range(1, _MAX_ATTEMPTS + 1):
        try:
            yield from _ChainReader(listing, rules, target).findings()
            return
        except ListChanged as change:
            listing.count_fault(Cause.LIST_CHANGED)
            is_mismatch = isinstance(change, _TotalMismatch)
            problem = f"is inconsistent: {change}" if is_mismatch else "keeps changing"
            action = "restarting" if attempt < _MAX_ATTEMPTS else "giving up"
            log.info("%s has changed (%s); %s", describe_list(listing), change, action)
        except PageUnavailable as error:
            yield Missing(
                target.first, target.last, str(error), too_wide=isinstance(error, ResultsTruncated)
            )
            return
    yield Missing(target.first, target.last, f"{describe_list(listing)} {problem}")


class _ChainReader:
    """One attempt to read the chain, from its first page."""

    def __init__(self, listing: Listing, rules: ListRules, target: TargetDays) -> None:
        self._listing, self._rules, self._target = listing, rules, target
        self._pages: list[PageSummary] = []
        self._rows_by_day: Counter[date] = Counter()
        self._rows_read = 0
        """Rows as the site counts them. `_rows_by_day` counts each quote of a wide table's row."""
        self._page_by_key: dict[int, int] = {}
        """The page on which each row hash and each id was last seen."""
        self._last_day = date.max
        self._in_order = True

    def findings(self) -> list[Finding]:
        target = self._target
        findings: list[Finding] = []
        partial_day = None  # if reading stops early: the day that may continue on unread pages
        try:
            while self._read_next_page():
                if (unchanged := self._skippable_rest()) is not None:
                    findings, partial_day = [Unchanged(unchanged)], self._last_day
                    break
        except PageUnavailable as error:
            if isinstance(error, ResultsTruncated) or not (
                self._rows_by_day and self._can_use_order
            ):
                raise
            log.info("%s; only the days above it can be proven", error)
            self._verify_page(len(self._pages), "it is the last page before the failure")
            partial_day = self._last_day
            if partial_day >= target.first:
                findings = [Missing(target.first, min(partial_day, target.last), str(error))]
        if partial_day is None:
            self._check_length()
            if self._rules.ordered and not self._can_use_order:
                findings.append(OrderVerdict(self._in_order))
        if self._pages[0].more:
            self._verify_page(1, "the list may have changed during the crawl")
        if proven := self._proven_days(partial_day):
            findings.append(proven)
        return findings

    @property
    def _can_use_order(self) -> bool:
        return self._rules.ordered and self._in_order and not self._rules.order_doubted

    def _read_next_page(self) -> bool:
        """Read the next page and check it against the earlier ones. Return whether to continue."""
        pages, number, describe = self._pages, len(self._pages) + 1, self._listing.describe
        page = self._read_confirmed(number)
        if pages and page and page.total != pages[0].total:
            raise ListChanged(f"{describe(number)} declares a different total")
        self._rules.check_cap(page.total or 0, self._listing)
        copies = self._repeats_rows(page) and [p for p in pages if p.row_hashes == page.row_hashes]
        # If two pages conflict, the earlier one may be the wrong one.
        for earlier in {self._page_by_key[key] for key in _keys(page) if key in self._page_by_key}:
            self._verify_page(earlier, f"{describe(number)} repeats its rows")
        if self._can_use_order and pages and not self._continues_order(page):
            self._verify_page(len(pages), f"{describe(number)} is out of order")
        # Some sites repeat the last page forever, and some start again after it. But so does a
        # site whose cursor is stuck, or whose session has expired.
        is_certain = self._rules.size or (pages and pages[0].total is not None)
        if (copies or (not page and is_certain)) and self._looks_finished():
            log.info("%s has no new rows, so the list has ended", describe(number))
            return False
        if copies or not self._page_by_key.keys().isdisjoint(page.ids or ()):
            hint = "set paging.size, or " * (not self._rules.size)
            raise PageUnavailable(
                f"{describe(number)} repeats rows of an earlier page (if the list has ended, "
                f"{hint}choose a paging.next that its last page does not have)"
            )
        if page and pages and self._is_short(pages[-1]):
            # The rows that the short page lacks may be of any of its days, or of the last day on
            # the page before it.
            short = self._page_that_lacks_rows()
            self._last_day = pages[short - 2].days[-1] if short > 1 else date.max
            raise PageUnavailable(f"{describe(short)} has only {len(pages[short - 1]):,} rows")
        if number > MAX_PAGES:
            raise PageUnavailable(
                f"{describe(number)} is followed by more pages, with no end found"
            )
        self._add_page(number, page)
        return bool(page.more) and not self._stays_empty()

    def _page_that_lacks_rows(self) -> int:
        """The last page with rows if it is short, and otherwise the empty page after it."""
        pages = self._pages
        last = next((n for n in range(len(pages), 0, -1) if pages[n - 1]), 0)
        return last if last and self._is_short(pages[last - 1]) else last + 1

    def _looks_finished(self) -> bool:
        """Whether the pages so far show the end, although the last of them leads on."""
        if not self._pages:
            return False
        if (total := self._pages[0].total) is not None:
            return total == self._rows_read
        return bool(self._pages[-1]) and self._is_short(self._pages[-1], self._full_page_size)

    @property
    def _full_page_size(self) -> int:
        """The rows on each page before the last, if that is the same for all. Otherwise 0."""
        sizes = {len(page) for page in self._pages[:-1]}
        return sizes.pop() if len(sizes) == 1 else 0

    def _stays_empty(self) -> bool:
        *before, page = self._pages[-_MAX_EMPTY_PAGES:]
        if page or not before:
            return False
        is_stuck = page.next_page is not None and page.next_page == before[-1].next_page
        return is_stuck or (len(before) + 1 == _MAX_EMPTY_PAGES and not any(before))

    def _add_page(self, number: int, page: PageSummary) -> None:
        if self._in_order and not self._continues_order(page):
            self._in_order = False
            if self._rules.ordered:
                log.info(
                    "%s has a newer row after an older one, so the declared order is false; "
                    "reading all pages",
                    self._listing.describe(number),
                )
        self._pages.append(page)
        self._rows_read += len(page)
        self._rows_by_day.update(page.days)
        self._page_by_key |= dict.fromkeys(_keys(page), number)
        self._last_day = page.days[-1] if page.days else self._last_day

    def _read_confirmed(self, number: int) -> PageSummary:
        """The listing has already judged page 1, by the first pages of other lists."""
        if number == 1:
            return self._read(1)
        listing, previous = self._listing, self._pages[-1]
        peers = Peers.of(self._pages[-_PEER_PAGES:], self._rules.size or len(previous))

        def doubt_of(_: int, page: PageSummary) -> Doubt | None:
            repeats = self._repeats_rows(page)
            context = Context(
                peers=peers,
                vouched=page.total == self._rows_read + len(page) and not repeats,
                is_copy=repeats,
                in_chain=True,
                continues_chain=True,
                out_of_order=self._can_use_order and not self._continues_order(page),
            )
            return find_doubt(replace(page, redirect=None, end_marked=True, prices=None), context)

        def read(_: Sequence[int]) -> Mapping[int, PageResult]:
            return {number: self._read(number)}

        confirmer = Confirmer(read, listing.describe, listing, self._rules.retries)
        page = self._read(number)
        if 2 * len(page) < len(previous) and doubt_of(number, page):
            log.info("reading %s again, as a control", listing.describe(1))
            self._read(1)  # if the site is failing, this waits or fails
        return self._require(number, confirmer.confirm({number: page}, doubt_of)[number])

    def _verify_page(self, number: int, why: str) -> None:
        """Read an earlier page again, and raise ListChanged if it is different now."""
        name = self._listing.describe(number)
        log.info("reading %s again, because %s", name, why)
        before, now = self._pages[number - 1], self._read(number)
        if (now.row_hashes, now.total) != (before.row_hashes, before.total):
            raise ListChanged(f"{name} has different rows or a different total than before")

    def _skippable_rest(self) -> dict[date, int] | None:
        """If the remaining pages can be skipped, their settled days. Otherwise None."""
        target, day, total = self._target, self._last_day, self._pages[0].total
        if not self._can_use_order:
            return None
        if day < target.first:
            name = self._listing.describe(len(self._pages))
            log.info("stopping after %s, because the remaining days are not needed", name)
            return {}
        if total is None or day not in target.settled(day, day) or target.again(date.min, day):
            return None
        settled = target.settled(date.min, day)
        rows = total - self._rows_by_day.total() + self._rows_by_day[day]
        if sum(settled.values()) != rows:
            return None
        log.info(
            "%s: skipped after %s, because the count of %d rows matches the store",
            format_range(date.min, day),
            self._listing.describe(len(self._pages)),
            rows,
        )
        return settled

    def _check_length(self) -> None:
        """Check the number of rows of a chain that was read to its end."""
        total, rows = self._pages[0].total, self._rows_read
        self._rules.check_cap(self._rows_by_day.total(), self._listing)
        if total not in (None, rows):
            raise _TotalMismatch(f"it has {rows:,} rows, but declares {total:,}")
        last = self._listing.describe(len(self._pages))
        log.info("%s has %d rows, and ends at %s", describe_list(self._listing), rows, last)

    def _proven_days(self, partial_day: date | None) -> Proven | None:
        """The target days that are newer than `partial_day`, if there are any."""
        rows, first = self._rows_by_day, self._pages[0]
        newer_than = partial_day or date.min
        days = {day: n for day, n in rows.items() if day in self._target and day > newer_than}
        if not days:
            return None
        spans = [RowSpan(page.record, 0, len(page.days)) for page in self._pages]
        proof: Proof = "exhausted" if first.total is None else "counted"
        at_end = min(rows) if partial_day is None and len(rows) > 1 else None
        return Proven(days, spans, proof, min(page.at for page in self._pages), at_end)

    def _is_short(self, page: PageSummary, otherwise: int = 0) -> bool:
        return len(page) < (self._rules.size or otherwise)

    def _repeats_rows(self, page: PageSummary) -> bool:
        return not self._page_by_key.keys().isdisjoint(_keys(page))

    def _continues_order(self, page: PageSummary) -> bool:
        return all(a >= b for a, b in pairwise([self._last_day, *page.days]))

    def _read(self, number: int) -> PageSummary:
        link = self._pages[number - 2].next_page if number > 1 else None
        request = PageRequest(number, self._rules.size, exact=False, next_page=link)
        result = self._listing.read([request])[number]
        is_past_total = 0 < len(self._pages) < number and self._pages[0].total == self._rows_read
        if is_past_total and isinstance(result, PageFailure) and result.not_found:
            return self._pages[-1].without_rows()
        return self._require(number, result)

    def _require(self, number: int, result: PageResult) -> PageSummary:
        if isinstance(result, PageFailure):
            raise PageUnavailable(f"{self._listing.describe(number)} {result.reason}")
        return result


def _keys(page: PageSummary) -> list[int]:
    """The hashes by which a row can be recognised on another page."""
    return [*page.row_hashes, *(page.ids or ())]
