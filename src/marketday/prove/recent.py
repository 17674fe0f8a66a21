"""Proves the recent days of many newest-first lists, without reading each list to its end.

This relies on each list's total, and on the counts that the last crawl left. They exist only if a
reading of all pages has found every list in order. Each list is then read down to the oldest of:

- the first day that the crawl needs;
- the newest day that a list had last time, if it has changed since, because it may publish late;
- the oldest day of a new list;
- the oldest day that the first pages hold in full, because that costs nothing.

All pages are read after all if a list has gone, a new one has several pages, a row is out of order,
a stored day has lost rows, or the total or the first page of any list shows that its older days
have changed.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, pairwise

from xxhash import xxh3_64_hexdigest

from marketday.days import ListCounts
from marketday.prove.combined import read_combined
from marketday.prove.evidence.lists import CheckedListing, Evidence
from marketday.prove.findings import (
    Finding,
    Missing,
    OrderVerdict,
    Proven,
    RowSpan,
    Searched,
    TargetDays,
    Unchanged,
)
from marketday.prove.types import ListRules, PageRequest, PageSummary

log = logging.getLogger(__name__)

_DAY = timedelta(days=1)
_COUNTED_DAYS = 30
"""How many days below a list's first page keep a count of their own."""
_EMPTY = ListCounts({}, 0, "")

ReadList = Callable[[CheckedListing, ListRules, TargetDays], Iterable[Finding]]


class RecentDays:
    """For lists that have no dates in their requests, and a target that is all days."""

    def __init__(self, read: ReadList, evidence: Evidence) -> None:
        self._read, self._evidence = read, evidence
        self._rules = evidence.rules
        self._in_order = True
        self._rows: dict[str, dict[date, int]] = {}
        """What each list's latest reading has proven."""
        self.counts: dict[str, ListCounts] = {}
        """For the next crawl, if no day is missing. With none, it must read all pages."""

    def findings(
        self,
        lists: Sequence[CheckedListing],
        target: TargetDays,
        needed: date,
        before: Mapping[str, ListCounts],
    ) -> list[Finding]:
        """`needed` is the first day that must be read."""
        pages = {_name(k): k.first for k in lists if isinstance(k.first, PageSummary)}
        # Without a total, nothing vouches for the pages that are not read.
        is_counted = all(page.total is not None for page in pages.values() if page)
        can_save = len(pages) == len(lists) and is_counted and any(map(_continues, pages.values()))
        first = _first_day(pages, before, needed) if can_save else date.min
        is_known = all(counts.rows_before(first) is not None for counts in before.values())
        if first > date.min and is_known and target.settled(last=first - _DAY):
            if findings := self._recent(lists, target, first, pages, before):
                return findings
            lists = [*map(self._from_start, lists)]
        self._in_order = True
        findings = read_combined(lambda k: self._all(k, target), lists, self._evidence, target)
        if has_missing(findings):
            return findings
        # The totals of lists that drop their oldest rows would never match the store.
        rolls = has_lost_rows(findings, self._evidence, date.min)
        if can_save and self._in_order and not rolls:
            self.counts = {name: _counts(page, self._rows[name], 0) for name, page in pages.items()}
        return [*findings, Searched(target.first, target.last)]

    def _recent(
        self,
        lists: Sequence[CheckedListing],
        target: TargetDays,
        first: date,
        pages: Mapping[str, PageSummary],
        before: Mapping[str, ListCounts],
    ) -> list[Finding] | None:
        """None if all pages must be read."""
        log.info("reading each list down to %s", first)
        recent, older = TargetDays(first), target.settled(last=first - _DAY)
        findings = read_combined(lambda k: self._top(k, recent), lists, self._evidence, recent)
        if has_missing(findings):
            return findings
        counts = {}
        for name, page in pages.items():
            old = before.get(name, _EMPTY)
            unread = {day: rows for day, rows in old.days.items() if day < first}
            counts[name] = _counts(page, unread | self._rows[name], old.older)
        totals = {name: page.total or 0 for name, page in pages.items()}
        if not self._in_order:
            doubt = "a list is out of order, or has just changed"
        elif has_lost_rows(findings, self._evidence, first):
            doubt = "a stored day has fewer rows"
        elif any(counts[name].rows_before(date.max) != total for name, total in totals.items()):
            doubt = "the count of a list's older rows has changed"
        elif sum(totals.values()) != sum(_rows(findings).values()) + sum(older.values()):
            doubt = "the count of the older rows differs from the store's"
        else:
            self.counts = counts
            return [*findings, Unchanged(older), Searched(target.first, target.last)]
        log.info("%s; reading all pages", doubt)
        return None

    def _all(self, listing: CheckedListing, target: TargetDays) -> list[Finding]:
        findings = [*self._read(listing, self._rules, target)]
        self._record(listing, findings)
        return findings

    def _top(self, listing: CheckedListing, target: TargetDays) -> list[Finding]:
        findings = self._within_first_page(listing, target)
        if findings is None:
            findings = [*self._read(listing, replace(self._rules, ordered=True), target)]
        self._record(listing, findings)
        return findings

    def _within_first_page(
        self, listing: CheckedListing, target: TargetDays
    ) -> list[Finding] | None:
        """Two equal readings of a full first page prove the days above its last one.

        A chain does this by itself. A numbered list would look for its end, and read page 2.
        """
        page, rules = listing.first, self._rules
        if rules.chained or rules.cap or not isinstance(page, PageSummary):
            return None
        if len(page) != rules.size or page.days[-1] in target or not _is_sorted(page.days):
            return None
        request = PageRequest(1, rules.size)
        listing.read([request])  # this gives `page`, without a request
        again = listing.read([request])[1]
        if not isinstance(again, PageSummary):
            return [Missing(target.first, target.last, f"{listing.describe(1)} {again.reason}")]
        if (again.row_hashes, again.total) != (page.row_hashes, page.total):
            self._in_order = False
            return []
        days = {day: page.days.count(day) for day in {*page.days} if day in target}
        spans = [RowSpan(again.record, 0, len(again))]
        return [Proven(days, spans, "counted", min(page.at, again.at))] if days else []

    def _record(self, listing: CheckedListing, findings: Sequence[Finding]) -> None:
        """A day that a list yields twice was corrected, and must not be counted twice."""
        self._rows[_name(listing)] = _rows(findings)
        proven = [finding for finding in findings if isinstance(finding, Proven)]
        days = [day for finding in proven for day in finding.days]
        spans = (span for finding in proven for span in finding.spans)
        rows = (listing.pages[record.id].days[start:stop] for record, start, stop in spans)
        self._in_order &= (
            len(days) == len({*days})
            and not any(isinstance(finding, OrderVerdict) for finding in findings)
            and _is_sorted(chain.from_iterable(rows))
        )

    def _from_start(self, listing: CheckedListing) -> CheckedListing:
        """The same list, with nothing read but its judged first page."""
        fresh = self._evidence.checked(listing.unchecked)
        fresh.first = listing.first
        return fresh


def has_lost_rows(findings: Iterable[Finding], evidence: Evidence, first: date) -> bool:
    """Whether a stored day from `first` on has fewer rows now. Only whole lists show why."""
    rows, stored = _rows(findings), evidence.prior.stored.settled(first)
    return any(rows.get(day, 0) < count for day, count in stored.items())


def _name(listing: CheckedListing) -> str:
    return xxh3_64_hexdigest(listing.describe(1).encode())


def _first_day(
    pages: Mapping[str, PageSummary], before: Mapping[str, ListCounts], needed: date
) -> date:
    if not before or before.keys() - pages.keys():
        return date.min
    last_days = (min(page.days, default=date.min) for page in filter(_continues, pages.values()))
    days = [needed, min(max(last_days), date.max - _DAY) + _DAY]
    for name, page in pages.items():
        old = before.get(name, _EMPTY)
        if old.first_page != _joined_hashes(page):
            newest = max(old.days, default=date.min)
            if _has_edit(page, old, min(needed, newest)):
                return date.min  # the edit may go on below the first page
            is_new = not old.days and not _continues(page)
            days += page.days if is_new else [newest]
    return min(days)


def _has_edit(page: PageSummary, old: ListCounts, first: date) -> bool:
    """Whether a row that is older than `first` has changed.

    New rows push the others down, so each such row was on the first page last time too.
    """
    known, rows = {*old.first_page.split()}, zip(page.days, _short_hashes(page), strict=True)
    return any(day < first and row not in known for day, row in rows)


def _continues(page: PageSummary) -> bool:
    return 0 < len(page) < (page.total or 0)


def _counts(page: PageSummary, rows: Mapping[date, int], older: int) -> ListCounts:
    days = {day: rows[day] for day in sorted(rows)[-len({*page.days}) - _COUNTED_DAYS :]}
    return ListCounts(days, older + sum(rows.values()) - sum(days.values()), _joined_hashes(page))


def _joined_hashes(page: PageSummary) -> str:
    return " ".join(sorted(_short_hashes(page)))


def _short_hashes(page: PageSummary) -> list[str]:
    return [f"{row % 2**32:x}" for row in page.row_hashes]


def has_missing(findings: Iterable[Finding]) -> bool:
    return any(isinstance(finding, Missing) for finding in findings)


def _rows(findings: Iterable[Finding]) -> dict[date, int]:
    return {d: n for f in findings if isinstance(f, Proven) for d, n in f.days.items()}


def _is_sorted(days: Iterable[date]) -> bool:
    return all(newer >= older for newer, older in pairwise(days))
