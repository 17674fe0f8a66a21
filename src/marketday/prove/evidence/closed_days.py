"""Decides whether replies that show another date mean that the market was closed.

Some sites answer a request for a closed day with their latest day. Most sites do the same for every
day once a session has expired. So such replies are believed only for a short run of days, with a
properly answered day before it, and another after it unless the run reaches today. If the crawl did
not request those days anyway, they are requested here, and are not published.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta

from marketday.prove import periods
from marketday.prove.evidence.lists import CheckedListing
from marketday.prove.evidence.prior import Prior
from marketday.prove.findings import Finding, Missing, OtherDays, Proven, Searched, TargetDays
from marketday.prove.periods import Period

log = logging.getLogger(__name__)

MAX_CLOSED_RUN = 10
"""Days in a row, apart from those that the calendar explains. Spring Festival has up to nine."""
_MAX_CLOSED_RANGE = 4
"""Days in one request. A reply with another date is unlikely to be right for a longer range."""
_DAY = timedelta(days=1)
_ADVICE = "if the site shows closed days like that, set closed_shows_other_day"


def find_other_days(lists: Iterable[CheckedListing], target: TargetDays) -> OtherDays | None:
    """After the lists of some days were read: whether one of them was for other days instead."""
    for listing in lists:
        (first, last), shown = listing.period, listing.days
        # A site that ignores the date shows its whole list, with days before and after these.
        if listing.lost_date:
            problem = f"is redirected to {listing.lost_date}"
        elif shown and (max(shown) < first or min(shown) > last):
            problem = f"shows the prices of {max(shown)}"
        else:
            continue
        reason = f"{listing.describe(1)} {problem} (a session may have expired; {_ADVICE})"
        return OtherDays(target.first, target.last, reason, shown=max(shown, default=None))
    return None


def without_other_days(
    findings: Iterable[Finding],
    lists: Iterable[CheckedListing],
    target: TargetDays,
    *,
    believed: bool,
) -> Iterator[Finding]:
    """For days that several lists share: some lists have rows, and others show another date.

    One that shows a slightly earlier day has had no prices since. Any other may have lost some.
    """
    for finding in findings:
        if isinstance(finding, Proven) and not believed:
            unexplained = (k for k in lists if k.lost_date or not _is_just_before(k))
            if other := find_other_days(unexplained, target):
                finding = Missing(other.first, other.last, other.reason)
        yield finding


def _is_just_before(listing: CheckedListing) -> bool:
    return 0 < (listing.period[0] - max(listing.days, default=date.min)).days <= MAX_CLOSED_RUN


class ClosedDays:
    """`prove` reads the lists of some days. With `believed`, the definition settles the matter."""

    def __init__(
        self,
        prove: Callable[[TargetDays], Iterable[Finding]],
        today: date,
        prior: Prior,
        *,
        believed: bool,
    ) -> None:
        self._prove, self._today, self._believed = prove, today, believed
        self._is_open, self._known = prior.is_open, set(prior.stored.settled())
        self._answered: list[Period] = []
        self._unanswered: list[Period] = []
        self.any_believed = False

    def judge(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Pass the findings on. Each `OtherDays` comes last, as `Searched` or as `Missing`."""
        others: list[OtherDays] = []
        for finding in findings:
            if isinstance(finding, Proven):
                self._known.update(finding.days)
            elif isinstance(finding, Searched):
                self._answered.append((finding.first, finding.last))
            elif isinstance(finding, Missing):
                self._unanswered.append((finding.first, finding.last))
            if isinstance(finding, OtherDays):
                others.append(finding)
            else:
                yield finding
        self._answered = periods.merged(self._answered)
        for first, last in periods.merged((other.first, other.last) for other in others):
            run = [other for other in others if first <= other.first <= last]
            if self._believed or self._is_closed(first, last, run):
                log.info("%s; this counts as closed", run[0].reason)
                self.any_believed = True
                yield Searched(first, last)
            else:
                yield Missing(first, last, run[0].reason)

    def _is_closed(self, first: date, last: date, run: list[OtherDays]) -> bool:
        if first == date.min:
            return False
        shown, last = {other.shown for other in run}, min(last, self._today)
        if last == self._today and shown == {first - _DAY}:
            return True  # the site has published nothing since
        oldest, newest = min(self._known, default=date.min), max(self._known, default=date.min)
        if shown == {oldest} and last < oldest < newest:
            return True  # the site's history starts later
        if any((min(o.last, last) - o.first).days >= _MAX_CLOSED_RANGE for o in run):
            return not any(map(self._is_open, periods.days_of((first, last))))
        open_days = sum(map(self._is_open, periods.days_of((first, last))))
        if not open_days:
            return True
        for day, step in ((first - _DAY, -_DAY), (last + _DAY, _DAY)):
            while open_days <= MAX_CLOSED_RUN and day <= self._today and not self._is_answered(day):
                open_days, day = open_days + self._is_open(day), day + step
        return open_days <= MAX_CLOSED_RUN

    def _is_answered(self, day: date) -> bool:
        if not periods.contain([*self._answered, *self._unanswered], day):
            log.info("requesting %s, to see how the site answers the days around these", day)
            failed = any(isinstance(f, Missing) for f in self._prove(TargetDays(day, day)))
            (self._unanswered if failed else self._answered).append((day, day))
        return periods.contain(self._answered, day)
