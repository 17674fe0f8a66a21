"""The state of each calendar day of a source: proven, closed, held back and so on."""

from datetime import date, timedelta

import polars as pl

from marketday.sources import Source
from marketday.store import CrawlState, Ledger

COVERAGE = pl.Schema(
    {"date": pl.Date(), "state": pl.String(), "rows": pl.Int64(), "note": pl.String()}
)


def coverage(
    source: Source | None, ledger: Ledger, state: CrawlState, first: date, last: date
) -> pl.DataFrame:
    """One row for each day from `first` to `last`.

    `date.min` means the first known day. `date.max` means the last known day, or the day before
    the last crawl if that is later.
    """
    accepted = {day.date: day.reason for day in state.accepted}
    bounds = (day for held in state.held_back for day in (held.first, held.last) if day)
    known = {*ledger.latest, *accepted, *bounds}
    crawled = state.last_attempt.date() - timedelta(days=1) if state.last_attempt else date.min
    if not known and (first == date.min or last == date.max):
        return pl.DataFrame(schema=COVERAGE)
    first = min(known) if first == date.min else first
    last = max(*known, crawled) if last == date.max else last
    # A searched day without rows counts as closed, but not if the site keeps no history, and not
    # after the newest stored day: the site may just have stopped publishing.
    proven_until = max(ledger.latest, default=date.min)
    searched = state.searched if not source or source.keeps_history else ()

    def state_of(day: date) -> tuple[str, int, str | None]:
        """The day's state, row count and note."""
        held = (h.reason for h in state.held_back if (h.first or day) <= day <= (h.last or day))
        if version := ledger.latest.get(day):
            if version.withdrawn:
                return "withdrawn", 0, None
            return "proven" if version.final else "provisional", version.rows, accepted.get(day)
        if day in accepted:
            return "accepted", 0, accepted[day]
        if source and source.calendar and not source.calendar.is_open(day):
            return "closed", 0, None
        if day < proven_until and any(a <= day <= b for a, b in searched):
            return "closed", 0, None
        if reason := next(held, None):
            return "held_back", 0, reason
        return "never_crawled", 0, None

    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    return pl.DataFrame([(day, *state_of(day)) for day in days], COVERAGE, orient="row")
