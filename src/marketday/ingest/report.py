"""What a run tells its caller: its progress while it runs, and a report at the end."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from marketday.ingest.outcome import RunOutcome, as_held_back
from marketday.ingest.stats import RunStats
from marketday.store import HeldBack, Snapshot


@dataclass(frozen=True, slots=True)
class Report:
    """What a crawl, reparse or import did for one source.

    `days`, `rows` and `rejected` count every day that was found complete: read in this run, or
    stored earlier and confirmed by the site's count.
    """

    source: str
    complete: bool
    proof: Literal["counted", "exhausted", "incomplete"]
    declared: int | None
    rows: int
    rejected: int
    pages: int
    days: int
    days_written: int
    store_version: int
    missing: tuple[HeldBack, ...]
    mended: Mapping[str, int]
    """The faults that a retry fixed, by cause."""
    notes: tuple[str, ...]
    accepted: tuple[HeldBack, ...] = ()
    """Days that are missing too, but do not count, because a user has accepted that."""
    error: str | None = None
    """The error that ended this source's crawl, when several sources were crawled."""
    unread: tuple[str, ...] = ()
    """For an import: a sentence for each part of a file that may have prices, but is unread."""
    still_published: tuple[date, ...] = ()
    """The days in `missing` and `accepted` that were published earlier, and stay as they were."""
    kind: str = "prices"
    """What the source holds. For "cpi", each of the days stands for a month."""


@dataclass(frozen=True, slots=True)
class Progress:
    source: str
    pages: int
    pages_expected: int | None
    days_written: int
    waiting: bool
    """Another process on this machine is writing the source."""


def make_report(
    stats: RunStats,
    outcome: RunOutcome,
    snapshot: Snapshot,
    is_accepted: Callable[[HeldBack], bool] = lambda _: False,
) -> Report:
    """`snapshot` is the store after the run."""
    stored = snapshot.ledger(outcome.source, outcome.kind).days
    found = outcome.unchanged | outcome.found
    days = (found.keys() & stored.keys()) - outcome.held.keys() - outcome.kept
    complete = [stored[day] for day in days]
    gaps = [*outcome.missing, *outcome.held.values()]
    undecided = {outcome.held[day] for day in outcome.shrunk}  # a new reading needs a new decision
    missing = [gap for gap in gaps if gap in undecided or not is_accepted(as_held_back(gap))]
    declared = sum(found[day] for day in days) + sum(gap.rows for gap in missing)
    unproven = [(gap.first or date.min, gap.last or date.max) for gap in outcome.as_ranges({*gaps})]
    return Report(
        source=outcome.source,
        complete=not missing,
        proof="incomplete" if missing else "counted" if outcome.counted else "exhausted",
        declared=declared if outcome.counted and (days or declared or not missing) else None,
        rows=sum(day.rows for day in complete),
        rejected=sum(len(day.rejected) for day in complete),
        pages=stats.pages,
        days=len(days),
        days_written=len(outcome.written),
        store_version=snapshot.version,
        missing=outcome.as_ranges(set(missing)),
        mended=dict(stats.recovered.most_common()),
        notes=(*stats.notes, *outcome.notes),
        kind=outcome.kind,
        accepted=outcome.as_ranges({*gaps} - {*missing}),
        still_published=tuple(
            day for day in sorted(stored) if any(a <= day <= b for a, b in unproven)
        ),
    )


def failure_report(progress: Progress, store_version: int, error: str) -> Report:
    """For a crawl that an error ended after this much progress."""
    return Report(
        source=progress.source,
        complete=False,
        proof="incomplete",
        declared=None,
        rows=0,
        rejected=0,
        pages=progress.pages,
        days=0,
        days_written=progress.days_written,
        store_version=store_version,
        missing=(HeldBack(None, None, error.rstrip(".")),),
        mended={},
        notes=(),
        error=error,
    )
