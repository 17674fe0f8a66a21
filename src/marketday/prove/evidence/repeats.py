"""Decides whether rows that are on two pages are real duplicates, or mean an unstable order.

A site that sorts by date alone may order one day's rows differently for each page, and the same way
each time that page is requested. The count is then right and every page can be confirmed, but some
rows come twice and as many never come.

Real duplicates ignore page boundaries, so a known share of them lies within one page. An unstable
order gives none of those. If that is beyond chance, each day with a row on two pages is held back,
unless a reading with other page boundaries gives exactly the same rows. Where the request has a
page size, that reading is made whenever most duplicates cross a boundary.
"""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

from marketday.prove.evidence.lists import CheckedListing
from marketday.prove.findings import Finding, Missing, Proven, TargetDays, Unchanged
from marketday.prove.types import Listing, ListRules, describe_list

log = logging.getLogger(__name__)

_MAX_CHANCE = 0.02
_MIN_CROSSINGS = 3
_FAR_MORE = 4

Algorithm = Callable[[Listing, ListRules, TargetDays], Iterable[Finding]]
_Pages = Sequence[Sequence[int]]
"""The hashes of one day's rows, on each page that has some."""


@dataclass(slots=True)
class _Tally:
    """Repeats, and the share that chance would put within one page. Adjacent ones count once."""

    within: int = 0
    across: int = 0
    by_day: float = 0
    """The number expected within a page, if a duplicate can be anywhere in its day."""
    by_distance: float = 0
    """The same, if each duplicate keeps its distance from the original."""

    def add(self, pages: _Pages, page_size: int) -> None:
        rows = sum(map(len, pages))
        same_page = sum(len(page) * (len(page) - 1) for page in pages) / (rows * (rows - 1))
        seen: dict[int, tuple[int, int]] = {}
        position, last_distance = 0, 0
        for number, page in enumerate(pages):
            for row in page:
                first_page, first_position = seen.get(row, (number, position))
                if (distance := position - first_position) and distance != last_distance:
                    self.within += first_page == number
                    self.across += first_page != number
                    self.by_day += same_page
                    self.by_distance += max(1 - distance / page_size, 0)
                seen[row], last_distance = (number, position), distance
                position += 1

    @property
    def is_beyond_chance(self) -> bool:
        if self.across < max(_MIN_CROSSINGS, _FAR_MORE * self.within):
            return False
        repeats, expected = self.within + self.across, max(self.by_day, self.by_distance)
        return _chance_of_at_most(self.within, repeats, expected / repeats) < _MAX_CHANCE


class OrderCheck:
    """One for each crawl, because all lists of a source are sorted in the same way."""

    def __init__(self) -> None:
        self._tally, self._is_unstable = _Tally(), False
        self._readings: dict[tuple[date, int], set[tuple[int, ...]]] = defaultdict(set)
        """For a day and a digest of its rows, the page boundaries that have given them."""

    def findings(
        self, read: Algorithm, listing: CheckedListing, rules: ListRules, target: TargetDays
    ) -> Iterator[Finding]:
        """The findings of `read`, with the days of an unstable order as `Missing`."""
        held: dict[date, Proven] = {}
        for finding in read(listing, rules, target):
            if isinstance(finding, Proven) and not rules.stable:
                days = _days_across_pages(finding, listing)
                for pages in days.values():
                    self._tally.add(pages, listing.largest_page)
                self._is_unstable |= self._tally.is_beyond_chance
                if self._is_unstable or (rules.resizable and self._most_repeats_cross):
                    yield from self._confirmed(finding, days, rules, held)
                    continue
            elif isinstance(finding, Unchanged):
                finding = Unchanged({d: n for d, n in finding.days.items() if d not in held})
            yield finding
        if held and rules.resizable:
            yield from self._with_other_sizes(read, listing, rules, held)
        if held and not self._is_unstable:  # no other reading could be made
            yield from (replace(proven, days=days) for proven, days in _by_finding(held))
        elif held:
            yield from _missing(held, listing, rules, target)

    @property
    def _most_repeats_cross(self) -> bool:
        return self._tally.across > self._tally.within

    def _with_other_sizes(
        self, read: Algorithm, listing: CheckedListing, rules: ListRules, held: dict[date, Proven]
    ) -> Iterator[Finding]:
        size = listing.largest_page
        for other in (max(size - 1, 1), 2 * size):
            if not held:
                return
            name = describe_list(listing)
            log.info("%s has rows on two pages; reading it with a page size of %d", name, other)
            for finding in read(
                listing, replace(rules, size=other), TargetDays(min(held), max(held))
            ):
                if isinstance(finding, Proven) and (due := finding.days.keys() & held.keys()):
                    self._is_unstable |= any(
                        _digest(held[day], listing, day) != _digest(finding, listing, day)
                        for day in due
                    )
                    finding = replace(finding, days={day: finding.days[day] for day in due})
                    yield from self._confirmed(
                        finding, _days_across_pages(finding, listing), rules, held
                    )

    def _confirmed(
        self, proven: Proven, days: dict[date, _Pages], rules: ListRules, held: dict[date, Proven]
    ) -> Iterator[Proven]:
        """The part of `proven` that can be published. The other days are put into `held`."""
        doubted = set()
        for day, pages in days.items():
            if sum(len({*page}) for page in pages) > len({*chain(*pages)}):
                boundaries = self._readings[day, sum(chain(*pages))]
                boundaries.add(tuple(map(len, pages)))
                doubted |= {day} if len(boundaries) == 1 else set()
        if doubted and not rules.ordered:  # the rows that are lost may be of any day
            doubted = {*proven.days}
        for day in proven.days:
            held.pop(day, None)
        held |= dict.fromkeys(doubted, proven)
        if rest := {day: rows for day, rows in proven.days.items() if day not in doubted}:
            yield replace(proven, days=rest)


def _days_across_pages(proven: Proven, listing: CheckedListing) -> dict[date, _Pages]:
    """The days that have a duplicate and lie on several pages."""
    replies = [(listing.pages[span.record.id], span) for span in proven.spans]
    if len(replies) < 2 or any(r.ids or len(r) != len(r.days) for r, _ in replies):
        return {}  # ids show repeats directly, and the rows of a wide table have no own hashes
    counts = Counter(chain.from_iterable(r.row_hashes[s.start : s.stop] for r, s in replies))
    if len(counts) == counts.total():
        return {}
    days = {day: pages for day, pages in _rows_by_day(proven, listing).items() if len(pages) > 1}
    return {d: pages for d, pages in days.items() if any(counts[h] > 1 for h in chain(*pages))}


def _rows_by_day(proven: Proven, listing: CheckedListing) -> dict[date, _Pages]:
    by_day: dict[date, dict[str, list[int]]] = {day: defaultdict(list) for day in proven.days}
    for record, start, stop in proven.spans:
        reply = listing.pages[record.id]
        for day, row in zip(reply.days[start:stop], reply.row_hashes[start:stop], strict=True):
            if day in by_day:
                by_day[day][record.id].append(row)
    return {day: [*pages.values()] for day, pages in by_day.items()}


def _digest(proven: Proven, listing: CheckedListing, day: date) -> int:
    return sum(chain(*_rows_by_day(replace(proven, days={day: 0}), listing)[day]))


def _by_finding(held: dict[date, Proven]) -> Iterator[tuple[Proven, dict[date, int]]]:
    for proven in {id(proven): proven for proven in held.values()}.values():
        yield proven, {day: rows for day, rows in proven.days.items() if held.get(day) is proven}


def _missing(
    held: dict[date, Proven], listing: Listing, rules: ListRules, target: TargetDays
) -> Iterator[Missing]:
    reason = (
        f"{describe_list(listing)} has an unstable order: some rows are on two pages, so others "
        "are on none (make the request sort by more fields; if the site really lists those rows "
        "twice, set paging.stable)"
    )
    rows = {day: proven.days[day] for day, proven in sorted(held.items())}
    if rules.ordered:
        yield from (Missing(day, day, reason, n, too_wide=True) for day, n in rows.items())
    else:
        yield Missing(target.first, target.last, reason, sum(rows.values()), too_wide=True)


def _chance_of_at_most(successes: int, trials: int, probability: float) -> float:
    """The Chernoff bound on a binomial distribution's lower tail."""
    share = successes / trials
    if share >= probability:
        return 1
    divergence = (1 - share) * math.log((1 - share) / max(1 - probability, 1e-9))
    divergence += share * math.log(share / probability) if successes else 0
    return math.exp(-trials * divergence)
