"""A summary of each source: what the store has, what is missing, and its alarms."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

import polars as pl

from marketday.monitor.alarms import Alarm, find_alarms
from marketday.monitor.coverage import Coverage
from marketday.sources.catalog import Catalog, InvalidSource
from marketday.store import Accepted, HeldBack, Snapshot, Store

log = logging.getLogger(__name__)

_MAX_UNKNOWN_NAMES = 10


@dataclass(frozen=True, slots=True)
class Status:
    source: str
    days: int
    first: date | None
    last: date | None
    rows: int
    rejected: int
    provisional: tuple[date, ...]
    gaps: tuple[tuple[date, date], ...]
    """Ranges between `first` and `last` with no stored day, where prices were expected."""
    held_back: tuple[HeldBack, ...]
    """Days that could not be proven, and are not published."""
    last_attempt: datetime | None
    last_success: datetime | None
    unknown_products: Mapping[str, int]
    """The most common product names that match no commodity, with their row counts."""
    unknown_units: Mapping[str, int]
    last_error: str | None = None
    """Why the last crawl was not complete."""
    accepted: tuple[Accepted, ...] = ()
    withdrawn: tuple[date, ...] = ()
    restored: tuple[date, ...] = ()
    """Days that a user has restored in place of the site's later version."""
    alarms: tuple[Alarm, ...] = ()
    reread_failed: tuple[HeldBack, ...] = ()
    """Published days that stay as they were, because reading them again failed."""
    accepted_published: tuple[date, ...] = ()
    """The `accepted` days that are not missing: a user accepted their published version."""

    def accepted_by_reason(self, *, published: bool) -> dict[str, list[date]]:
        """The accepted days that are published, or else those that are missing."""
        found: dict[str, list[date]] = {}
        for each in sorted(self.accepted, key=lambda each: each.date):
            if (each.date in self.accepted_published) == published:
                found.setdefault(each.reason, []).append(each.date)
        return found


def statuses(store: Store, catalog: Catalog, *, unknown: bool) -> list[Status]:
    """The status of every source that is not removed, sorted by name.

    Only the configured sources have alarms. If none is configured, all crawled sources do.
    """
    snapshot, entries, crawled = store.snapshot(), catalog.entries(), store.crawled_sources()
    watched = {entry.name for entry in entries} or set(crawled)
    broken = {entry.name: str(entry.error) for entry in entries if isinstance(entry, InvalidSource)}
    active = set(snapshot.all_active_sources())
    others = {*watched, *crawled} - active
    names = sorted(active | {name for name in others if not store.is_removed(name)})
    found = []
    for name in names:
        coverage = Coverage.load(store, snapshot, catalog, name)
        status = _source_status(snapshot, coverage, watched=name in watched, unknown=unknown)
        if error := broken.get(name):
            status = replace(status, last_error=error, alarms=(Alarm("failed", error),))
        for alarm in status.alarms:
            log.info("%s: alarm (%s): %s", name, alarm.kind, alarm.message)
        found.append(status)
    return found


def _source_status(
    snapshot: Snapshot, coverage: Coverage, *, watched: bool, unknown: bool
) -> Status:
    """Only a `watched` source has alarms. `unknown` scans all rows for unknown names and units."""
    name, ledger, state = coverage.name, coverage.ledger, coverage.state
    days, dates = ledger.days, sorted(ledger.days)
    products, units = _unknown_names(snapshot.scan(name)) if unknown else ({}, {})
    accepted = tuple(each for each in state.accepted if each.applies_to(ledger))
    return Status(
        source=name,
        days=len(dates),
        first=min(dates, default=None),
        last=max(dates, default=None),
        rows=sum(day.rows for day in days.values()),
        rejected=sum(len(day.rejected) for day in days.values()),
        provisional=tuple(day for day in dates if not days[day].final),
        gaps=tuple(coverage.gaps()),
        held_back=tuple(held for each in coverage.unproven for held in each.missing),
        last_attempt=state.last_attempt,
        last_success=state.last_success,
        unknown_products=products,
        unknown_units=units,
        last_error=state.failure or next((held.reason for held in state.held_back), None),
        accepted=accepted,
        accepted_published=tuple(each.date for each in accepted if each.date in days),
        withdrawn=tuple(sorted(ledger.latest.keys() - days.keys())),
        restored=tuple(day for day in dates if days[day].pinned),
        alarms=tuple(find_alarms(coverage, datetime.now(UTC))) if watched else (),
        reread_failed=tuple(
            HeldBack(first, last, each.held.reason)
            for each in coverage.unproven
            for first, last in coverage.runs(each.published)
        ),
    )


def _unknown_names(rows: pl.LazyFrame) -> tuple[dict[str, int], dict[str, int]]:
    # An unknown unit has no weight. With this filter, the files' statistics skip most rows.
    unweighed = rows.filter(pl.col("price_per_kg").is_null())
    return (
        _most_common(rows, "product", pl.col("commodity").is_null()),
        _most_common(unweighed, "unit", pl.col("flags").list.contains("unknown_unit")),
    )


def _most_common(rows: pl.LazyFrame, column: str, where: pl.Expr) -> dict[str, int]:
    counts = rows.filter(where).group_by(column).len().drop_nulls()
    return dict(
        counts.sort("len", column, descending=[True, False])
        .head(_MAX_UNKNOWN_NAMES)
        .collect()
        .rows()
    )
