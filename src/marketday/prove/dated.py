"""Proves the days of a site that filters by date, so that each range of days is a list."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Protocol

from marketday.prove.findings import (
    Finding,
    Missing,
    Proven,
    Searched,
    TargetDays,
    Unchanged,
    joined,
)
from marketday.prove.periods import Period

_DAY = timedelta(days=1)


class Filter(Protocol):
    def prove(self, wanted: TargetDays) -> Iterator[Finding]:
        """Prove the list of those days."""

    def count(self, wanted: TargetDays) -> int | None:
        """The site's total for those days; None if it cannot be had, or the filter was ignored."""

    def narrowable(self) -> Period | None:
        """The days that the site may have; None if asking for fewer would not shorten a list."""


def read_dated(site: Filter, wanted: TargetDays) -> Iterator[Finding]:
    """Read what is newer than the settled days, then find any of those that changed."""
    settled = list(wanted.settled())
    if not settled:
        yield from _read(site, wanted)
        return
    if settled[-1] < wanted.last:
        yield from _read(site, wanted.within(settled[-1] + _DAY, wanted.last))
    yield from _recount(site, wanted.within(wanted.first, settled[-1]))


def read_periods(site: Filter, periods: Iterable[Period], oldest: date) -> Iterator[Finding]:
    """Read periods in full, newest first, and stop if the site no longer answers."""
    lost_in_a_row = 0
    for first, last in periods:
        if lost_in_a_row == LOST_IN_A_ROW:
            yield Missing(oldest, last, f"the crawl stopped after {LOST_IN_A_ROW} lists had failed")
            return
        whole = True
        for finding in _read(site, TargetDays(first, last)):
            whole &= not isinstance(finding, Missing)
            yield finding
        lost_in_a_row = 0 if whole else lost_in_a_row + 1
        if whole:
            yield Searched(first, last)


def _recount(site: Filter, wanted: TargetDays) -> Iterator[Finding]:
    """Halve the settled days, oldest first, until each half's count stands or it is read."""
    pending = [wanted]
    all_gone = wanted.first == date.min  # whether the site has dropped every day so far
    while pending:
        part = pending.pop()
        settled, count = part.settled(), site.count(part)
        # A site in trouble may answer "no rows", so that answer is asked for twice.
        if count == 0 and (count := site.count(part)) == 0:
            continue
        if count == sum(settled.values()) and not part.again():
            yield Unchanged(settled)
        elif count is None or len(settled) <= 1:
            ends_site = all_gone and len(settled) == 1
            for finding in _read(site, part):
                if ends_site and isinstance(finding, Proven):
                    finding = replace(finding, at_end=min(finding.days))
                yield finding
        else:
            middle = list(settled)[len(settled) // 2]
            pending += [part.within(middle, part.last), part.within(part.first, middle - _DAY)]
            continue
        all_gone = False


def _read(site: Filter, wanted: TargetDays) -> Iterator[Finding]:
    """Read a range of days, and narrow what is too wide to be had, down to one day a list."""
    for finding in site.prove(wanted):
        if isinstance(finding, Missing) and (parts := _narrowed(site, wanted, finding)):
            for part in parts:
                yield from _read(site, part)
        elif isinstance(finding, Proven) and wanted.first > date.min:
            yield replace(finding, at_end=None)  # it ends the range, not the site's list
        else:
            yield finding


def _narrowed(site: Filter, wanted: TargetDays, missing: Missing) -> list[TargetDays]:
    if not missing.too_wide or not (bounds := site.narrowable()):
        return []
    if (missing.first, missing.last) != (wanted.first, wanted.last):
        return [wanted.within(missing.first, missing.last)]
    first, last = max(wanted.first, bounds[0]), min(wanted.last, bounds[1])
    if first >= last:
        return []
    middle = first + (last - first) // 2
    return [wanted.within(middle + _DAY, wanted.last), wanted.within(wanted.first, middle)]


LOST_IN_A_ROW = 8


def read_combined(lists: Iterable[Iterable[Finding]], wanted: TargetDays) -> Iterator[Finding]:
    """Each list must be proven in one piece. Any may hold any day, so all or none are whole."""
    proven: list[Proven] = []
    reasons: list[str] = []
    lost_in_a_row = 0
    for findings in map(list, lists):
        missing = [finding for finding in findings if isinstance(finding, Missing)]
        if too_wide := [finding for finding in missing if finding.too_wide]:
            yield Missing(wanted.first, wanted.last, too_wide[0].reason, too_wide=True)
            return
        proven += (finding for finding in findings if isinstance(finding, Proven))
        reasons += (finding.reason for finding in missing)
        lost_in_a_row = lost_in_a_row + 1 if missing else 0
        if lost_in_a_row == LOST_IN_A_ROW:
            break
    if reasons:
        yield Missing(wanted.first, wanted.last, joined(reasons))
    elif proven:
        rows: Counter[date] = Counter()
        for part in proven:
            rows.update(part.days)
        # Each list rolls by itself, so a day is at risk from the end of the shortest one on.
        shortest = max(min(part.days) for part in proven)
        at_end = max((day for day in sorted(rows)[:-1] if day <= shortest), default=None)
        spans = [span for part in proven for span in part.spans]
        yield Proven(dict(rows), spans, proven[0].proof, min(part.at for part in proven), at_end)
