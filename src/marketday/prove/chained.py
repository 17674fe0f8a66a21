"""Proves the days of a list in which each page gives the link or cursor of the next page.

Such a list can only be read in sequence, and a page's position cannot be checked. Instead, each
page is compared with those before it. A page that looks unusual (it is the last one, is short, is
out of order or repeats earlier rows) is accepted only after several identical reads in a row, so a
temporary fault is not mistaken for the list's content or for its end.

The list is complete when the rows read equal the declared total or, if there is none, when the
chain ends. A failed request never counts as the end. The first page is then read again. If it has
changed, or if the total changes at any point, the attempt restarts.

In a newest-first list, a day is complete as soon as an older row follows it. So the days above a
failed page are still proven. Reading also stops early if the remaining days are not requested, or
if the number of remaining rows matches the store.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import pairwise

from marketday.errors import Cause
from marketday.limits import MAX_PAGES
from marketday.prove.errors import ListChanged, PageUnavailable, ResultsTruncated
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
    PageSummary,
    describe_list,
)
from marketday.schema import Proof, format_range

log = logging.getLogger(__name__)

_MAX_ATTEMPTS = 4
_MATCHING_READS = 3
"""How many times in a row an unusual page must have the same rows."""
_MAX_EMPTY_PAGES = 3
"""This many empty pages in a row end the list, even if they link to more."""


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
        page = self._read_until_stable(number)
        if pages and page and page.total != pages[0].total:
            raise ListChanged(f"{describe(number)} declares a different total")
        self._rules.check_cap(page.total or 0, self._listing)
        after_short_page = bool(pages and pages[-1] and self._is_short(pages[-1]))
        copies = self._repeats_rows(page) and [p for p in pages if p.row_hashes == page.row_hashes]
        # If two pages conflict, the earlier one may be the wrong one.
        for earlier in {self._page_by_key[key] for key in _keys(page) if key in self._page_by_key}:
            self._verify_page(earlier, f"{describe(number)} repeats its rows")
        if self._can_use_order and pages and not self._continues_order(page):
            self._verify_page(len(pages), f"{describe(number)} is out of order")
        # Some sites repeat the last page forever, and some start again after it. A copy of an
        # earlier page is the end only after a short page: an expired session also returns page 1.
        if copies and (copies[-1] is pages[-1] or after_short_page):
            log.info("%s is a copy of an earlier page, so the list has ended", describe(number))
            return False
        if copies or not self._page_by_key.keys().isdisjoint(page.ids or ()):
            raise PageUnavailable(f"{describe(number)} repeats rows of an earlier page")
        if page and after_short_page:
            # The rows that the short page lacks may be of any of its days, or of the last day on
            # the page before it.
            self._last_day = next((p.days[-1] for p in pages[-2::-1] if p.days), date.max)
            raise PageUnavailable(f"{describe(number - 1)} has only {len(pages[-1]):,} rows")
        if number > MAX_PAGES:
            raise PageUnavailable(
                f"{describe(number)} is followed by more pages, with no end found"
            )
        self._add_page(number, page)
        only_empty_pages = len(pages) >= _MAX_EMPTY_PAGES and not any(pages[-_MAX_EMPTY_PAGES:])
        return bool(page.more) and not only_empty_pages and pages[0].total != self._rows_read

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

    def _read_until_stable(self, number: int) -> PageSummary:
        """Read a page. If it is unusual, read it until enough reads in a row are the same."""
        page, matching_reads = self._read(number), 1
        for _ in range(2 * self._rules.retries + _MATCHING_READS):
            needed, why = self._reads_needed(page)
            if matching_reads >= needed:
                return page
            name = self._listing.describe(number)
            if matching_reads == 1:
                log.info("%s %s; reading it again until %d reads match", name, why, needed)
            again = self._read(number)
            if (again.row_hashes, again.more) == (page.row_hashes, page.more):
                matching_reads += 1
            else:
                log.info("%s differs from the previous read; using the new response", name)
                self._listing.count_fault(Cause.WRONG_PAGE)
                page, matching_reads = again, 1
        raise PageUnavailable(f"{self._listing.describe(number)} differs between reads")

    def _reads_needed(self, page: PageSummary) -> tuple[int, str]:
        """How many identical reads the next page needs and, if more than one, why."""
        previous = self._pages[-1] if self._pages else None
        if page.total == self._rows_read + len(page) > 0 and not self._repeats_rows(page):
            return 1, ""  # it completes the declared total
        if page.more and (self._is_short(page) or not page):
            return max(_MATCHING_READS, self._rules.retries + 1), "is short, but is not the last"
        # A source can have thousands of one-page lists, and repeating each would be too costly.
        one_page_list = page.more is False and previous is None and self._rules.shares_days
        if not page.more and not one_page_list:
            return _MATCHING_READS, "seems to be the last page"
        if self._repeats_rows(page):
            return _MATCHING_READS, "repeats rows of an earlier page"
        if self._can_use_order and not self._continues_order(page):
            return _MATCHING_READS, "is out of order"
        if previous and len(page) < len(previous):
            return 2, "has fewer rows than the page before"
        return 1, ""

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
        return Proven(days, spans, proof, first.at, at_end)

    def _is_short(self, page: PageSummary) -> bool:
        return len(page) < (self._rules.size or 0)

    def _repeats_rows(self, page: PageSummary) -> bool:
        return not self._page_by_key.keys().isdisjoint(_keys(page))

    def _continues_order(self, page: PageSummary) -> bool:
        return all(a >= b for a, b in pairwise([self._last_day, *page.days]))

    def _read(self, number: int) -> PageSummary:
        result = self._listing.read([PageRequest(number, self._rules.size, exact=False)])[number]
        if isinstance(result, PageFailure):
            raise PageUnavailable(f"{self._listing.describe(number)} {result.reason}")
        return result


def _keys(page: PageSummary) -> list[int]:
    """The hashes by which a row can be recognised on another page."""
    return [*page.row_hashes, *(page.ids or ())]
