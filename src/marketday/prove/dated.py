"""Proves the days of a site that filters by date, where each range of days is a separate list.

This module only chooses the ranges. Each list is proven by another algorithm, through `DateFilter`.

If the site declares a total for any range, `read_dated` reads the new days, and then requests only
the total of the stored days. If that equals the store's count, they are skipped. Otherwise the
range is split in half and each half is counted, until the changed days are found and read. If the
site gives no usable totals, `read_periods` reads the ranges that the crawler has chosen.

In both cases, a range that fails in a way that a shorter list might avoid (it reaches the site's
cap, or its order is unstable) is split and tried again, down to a single day. The parts of a split
always cover the whole range, so no day is lost between them.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Protocol

from marketday.days import format_range
from marketday.prove.combined import MAX_CONSECUTIVE_FAILED_LISTS
from marketday.prove.findings import (
    Finding,
    Missing,
    OtherDays,
    Proven,
    Searched,
    TargetDays,
    Unchanged,
)
from marketday.prove.periods import Period

log = logging.getLogger(__name__)

_DAY = timedelta(days=1)


class DateFilter(Protocol):
    """A site that can be queried for a range of days."""

    def prove(self, target: TargetDays) -> Iterator[Finding]:
        """Prove the list of those days."""

    def count(self, target: TargetDays) -> int | None:
        """The site's total for those days; None if it is unavailable or the filter was ignored."""

    def splittable_period(self) -> Period | None:
        """The days that the site may have; None if a shorter range would not shorten the list."""


def read_dated(site: DateFilter, target: TargetDays) -> Iterator[Finding]:
    """Read the days after the last settled day, then find and read the older days that changed."""
    settled = list(target.settled())
    if not settled:
        yield from _read_range(site, target)
        return
    if settled[-1] < target.last:
        yield from _read_range(site, target.within(settled[-1] + _DAY, target.last))
    yield from _read_changed_days(site, target.within(target.first, settled[-1]))


def read_periods(site: DateFilter, periods: Iterable[Period], oldest: date) -> Iterator[Finding]:
    """Read each period in full. They must come newest first, and go back to the day `oldest`."""
    consecutive_failures = 0
    for first, last in periods:
        if consecutive_failures == MAX_CONSECUTIVE_FAILED_LISTS:
            reason = f"the crawl stopped after {consecutive_failures} lists failed in a row"
            yield Missing(oldest, last, reason)
            return
        missing = []
        for finding in _read_range(site, TargetDays(first, last)):
            missing += [finding] if isinstance(finding, Missing) else []
            yield finding
        if not all(isinstance(finding, OtherDays) for finding in missing):
            consecutive_failures += 1
        elif not missing:
            consecutive_failures = 0
            yield Searched(first, last)


def _read_changed_days(site: DateFilter, target: TargetDays) -> Iterator[Finding]:
    """Bisect the settled days, oldest first, until each part matches the store or is read."""
    pending = [target]
    at_oldest = target.first == date.min  # the site has no rows older than the current part
    while pending:
        part = pending.pop()
        name = format_range(part.first, part.last)
        settled, count = part.settled(), site.count(part)
        stored = sum(settled.values())
        if count == 0:
            log.info("%s: the site counts no rows", name)
            continue
        if count == stored and not part.again():
            log.info("%s: skipped, because the count of %d rows matches the store", name, count)
            yield Unchanged(settled)
        elif count is None or len(settled) <= 1:
            log.info("%s: reading this range, because %s", name, _why_not_skipped(part, count))
            is_oldest_day = at_oldest and len(settled) == 1
            for finding in _read_range(site, part):
                if is_oldest_day and isinstance(finding, Proven):
                    finding = replace(finding, at_end=min(finding.days))
                yield finding
        else:
            middle = list(settled)[len(settled) // 2]
            why = _why_not_skipped(part, count)
            log.info("%s: splitting this range at %s, because %s", name, middle, why)
            pending += [part.within(middle, part.last), part.within(part.first, middle - _DAY)]
            continue
        at_oldest = False


def _why_not_skipped(part: TargetDays, count: int | None) -> str:
    if count is None:
        return "the site gave no usable count"
    if part.again():
        return "it has days that are due to be read again"
    return f"the site counts {count} rows and the store {sum(part.settled().values())}"


def _read_range(site: DateFilter, target: TargetDays) -> Iterator[Finding]:
    """Read a range of days. Where it is too wide, read shorter ranges, down to a single day."""
    for finding in site.prove(target):
        if isinstance(finding, Missing) and (parts := _shorter_ranges(site, target, finding)):
            log.info(
                "%s; splitting the range, and requesting %s",
                finding.reason,
                ", then ".join(format_range(part.first, part.last) for part in parts),
            )
            for part in parts:
                yield from _read_range(site, part)
        elif isinstance(finding, Proven) and target.first > date.min:
            yield replace(finding, at_end=None)  # it is the end of the range, not of the history
        else:
            yield finding


def _shorter_ranges(site: DateFilter, target: TargetDays, missing: Missing) -> list[TargetDays]:
    """The ranges in which to try the missing days again, newest first. Empty if none can help."""
    if not missing.too_wide or not (bounds := site.splittable_period()):
        return []
    if (missing.first, missing.last) != (target.first, target.last):
        return [target.within(missing.first, missing.last)]
    first, last = max(target.first, bounds[0]), min(target.last, bounds[1])
    if first >= last:
        return []
    middle = first + (last - first) // 2
    return [target.within(middle + _DAY, target.last), target.within(target.first, middle)]
