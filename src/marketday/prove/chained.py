"""Proves the days of a list in which each page alone leads to the next."""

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
from marketday.prove.types import Listing, PageFailure, PageRequest, PageSummary, Rules
from marketday.schema import Proof

_ATTEMPTS = 4
_ALIKE = 3
_EMPTY_PAGES_THAT_END = 3


def read_chained(listing: Listing, rules: Rules, wanted: TargetDays) -> Iterator[Finding]:
    reason = ""
    for _ in range(_ATTEMPTS):
        try:
            yield from _Walk(listing, rules, wanted).findings()
            return
        except ListChanged as moved:
            listing.note(Cause.LIST_CHANGED)
            reason = str(moved) or "keeps changing"
        except PageUnavailable as error:
            yield Missing(
                wanted.first, wanted.last, str(error), too_wide=isinstance(error, ResultsTruncated)
            )
            return
    yield Missing(wanted.first, wanted.last, f"the list from {listing.describe(1)} on {reason}")


class _Walk:
    def __init__(self, listing: Listing, rules: Rules, wanted: TargetDays) -> None:
        self._listing, self._rules, self._wanted = listing, rules, wanted
        self._pages: list[PageSummary] = []
        self._rows: Counter[date] = Counter()
        self._seen: dict[int, int] = {}  # the page of each row's fingerprint, and of each id
        self._listed = 0
        self._last_day = date.max
        self._sorted = True

    def findings(self) -> list[Finding]:
        wanted, rules = self._wanted, self._rules
        found: list[Finding] = []
        cut_at = None  # the day that may go on beyond the pages read
        try:
            while self._step():
                if (rest := self._known_rest()) is not None:
                    found, cut_at = [Unchanged(rest)], self._last_day
                    break
        except PageUnavailable as error:
            if isinstance(error, ResultsTruncated) or not (self._rows and self._trusts_order):
                raise
            self._confirm(len(self._pages))
            cut_at = self._last_day
            if cut_at >= wanted.first:
                found = [Missing(wanted.first, min(cut_at, wanted.last), str(error))]
        first = self._pages[0]
        if cut_at is None:
            rules.check_cap(self._rows.total(), self._listing)
            if first.total not in (None, self._listed):
                raise ListChanged(f"holds {self._listed:,} rows, and declares {first.total:,}")
            found += (
                [OrderVerdict(self._sorted)] if rules.ordered and not self._trusts_order else []
            )
        if first.more:
            self._confirm(1)
        if days := {
            day: n for day, n in self._rows.items() if day in wanted and day > (cut_at or date.min)
        }:
            spans = [RowSpan(page.record, 0, len(page.days)) for page in self._pages]
            proof: Proof = "exhausted" if first.total is None else "counted"
            at_end = min(self._rows) if cut_at is None and len(self._rows) > 1 else None
            found.append(Proven(days, spans, proof, first.at, at_end))
        return found

    @property
    def _trusts_order(self) -> bool:
        return self._rules.ordered and self._sorted and not self._rules.order_doubted

    def _step(self) -> bool:
        """Take the next page. Return whether there may be another."""
        pages, number = self._pages, len(self._pages) + 1
        page = self._vetted(number)
        if pages and page and page.total != pages[0].total:
            raise ListChanged
        self._rules.check_cap(page.total or 0, self._listing)
        after_short = bool(pages and pages[-1] and self._is_short(pages[-1]))
        twins = self._shares(page) and [p for p in pages if p.row_hashes == page.row_hashes]
        # An earlier page that clashes with this one may have been served in another's place.
        for earlier in {self._seen[key] for key in _keys(page) if key in self._seen}:
            self._confirm(earlier)
        if self._trusts_order and pages and not self._keeps_order(page):
            self._confirm(len(pages))
        # A pager that never ends repeats its last page. A lapsed session also shows the first.
        if twins and (twins[-1] is pages[-1] or after_short):
            return False
        if twins or not self._seen.keys().isdisjoint(page.ids or ()):
            raise PageUnavailable(
                f"{self._listing.describe(number)} repeats rows of an earlier page"
            )
        if page and after_short:
            # The rows that it lacks may belong to any of its days, and to the one before them.
            self._last_day = next((p.days[-1] for p in pages[-2::-1] if p.days), date.max)
            raise PageUnavailable(
                f"{self._listing.describe(number - 1)} has only {len(pages[-1]):,} rows"
            )
        if number > MAX_PAGES:
            raise PageUnavailable(
                f"{self._listing.describe(number)} is followed by ever more pages"
            )
        pages.append(page)
        self._listed += len(page)
        self._sorted &= self._keeps_order(page)
        self._rows.update(page.days)
        self._seen |= dict.fromkeys(_keys(page), number)
        self._last_day = page.days[-1] if page.days else self._last_day
        all_empty = len(pages) >= _EMPTY_PAGES_THAT_END and not any(pages[-_EMPTY_PAGES_THAT_END:])
        return bool(page.more) and not all_empty and not self._is_full_count()

    def _confirm(self, number: int) -> None:
        before, now = self._pages[number - 1], self._read(number)
        if (now.row_hashes, now.total) != (before.row_hashes, before.total):
            raise ListChanged

    def _vetted(self, number: int) -> PageSummary:
        """A page; and if anything about it is odd, as it comes several times in a row."""
        seen = [self._read(number)]
        for _ in range(2 * self._rules.retries + _ALIKE):
            if len(seen) >= self._looks_needed(seen[0]):
                return seen[0]
            page = self._read(number)
            if (page.row_hashes, page.more) == (seen[0].row_hashes, seen[0].more):
                seen.append(page)
            else:
                self._listing.note(Cause.WRONG_PAGE)
                seen = [page]
        raise PageUnavailable(f"{self._listing.describe(number)} differs each time it is read")

    def _looks_needed(self, page: PageSummary) -> int:
        before = self._pages[-1] if self._pages else None
        if page.total == self._listed + len(page) > 0 and not self._shares(page):
            return 1
        if page.more and (self._is_short(page) or not page):
            return max(_ALIKE, self._rules.retries + 1)
        lone = page.more is False and before is None and self._rules.one_of_many
        ends = not page.more and not lone
        if ends or self._shares(page) or (self._trusts_order and not self._keeps_order(page)):
            return _ALIKE
        return 2 if before and len(page) < len(before) else 1

    def _known_rest(self) -> dict[date, int] | None:
        """The days further down, if they are not wanted or the store accounts for them."""
        wanted, day, total = self._wanted, self._last_day, self._pages[0].total
        if not self._trusts_order:
            return None
        if day < wanted.first:
            return {}
        if total is None or day not in wanted.settled(day, day) or wanted.again(date.min, day):
            return None
        rest = wanted.settled(date.min, day)
        return rest if sum(rest.values()) == total - self._rows.total() + self._rows[day] else None

    def _is_full_count(self) -> bool:
        return bool(self._pages) and self._pages[0].total == self._listed

    def _is_short(self, page: PageSummary) -> bool:
        return len(page) < (self._rules.size or 0)

    def _shares(self, page: PageSummary) -> bool:
        return not self._seen.keys().isdisjoint(_keys(page))

    def _keeps_order(self, page: PageSummary) -> bool:
        return all(a >= b for a, b in pairwise([self._last_day, *page.days]))

    def _read(self, number: int) -> PageSummary:
        answer = self._listing.read([PageRequest(number, self._rules.size, exact=False)])[number]
        if isinstance(answer, PageFailure):
            raise PageUnavailable(f"{self._listing.describe(number)} {answer.reason}")
        return answer


def _keys(page: PageSummary) -> list[int]:
    return [*page.row_hashes, *(page.ids or ())]
