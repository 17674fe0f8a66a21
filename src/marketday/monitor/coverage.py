"""What is known of each calendar day of a source."""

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
    """An open bound ends at the first day that anything is known of, or at the last crawl."""
    accepted = {day.date: day.reason for day in state.accepted}
    bounds = (day for held in state.held_back for day in (held.first, held.last) if day)
    known = {*ledger.latest, *accepted, *bounds}
    crawled = state.last_attempt.date() - timedelta(days=1) if state.last_attempt else date.min
    if not known and (first == date.min or last == date.max):
        return pl.DataFrame(schema=COVERAGE)
    first = min(known) if first == date.min else first
    last = max(*known, crawled) if last == date.max else last
    # Where a site keeps no history, or has fallen silent, no rows need not mean no market.
    proven_until = max(ledger.latest, default=date.min)
    searched = state.searched if not source or source.keeps_history else ()

    def describe(day: date) -> tuple[str, int, str | None]:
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
        return (
            ("held_back", 0, reason) if (reason := next(held, None)) else ("never_crawled", 0, None)
        )

    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    return pl.DataFrame([(day, *describe(day)) for day in days], COVERAGE, orient="row")
