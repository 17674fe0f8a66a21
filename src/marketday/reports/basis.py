"""What a report rests on: its days and sources, and the days that it lacks."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Final, Self

import polars as pl

from marketday.monitor.coverage import Coverage, Detail
from marketday.reports.figures import Figures
from marketday.reports.period import ReportPeriod

GAPS: Final = ("held_back", "not_crawled", "provisional", "withdrawn", "accepted")
"""Why a source's day is not in the figures, although it may have had prices."""
FAILURES: Final = ("held_back", "not_crawled")
"""The gaps that make a report incomplete."""


@dataclass(frozen=True, slots=True)
class Basis:
    periods: tuple[ReportPeriod, ...]
    """The report's, the previous one and that of last year."""
    days: pl.DataFrame
    """Each `source`, `market` and `date` whose prices are used in those periods."""
    gaps: dict[tuple[str, str], list[date]]
    """The days of those periods, by their kind of gap and their source."""
    store_version: int

    @classmethod
    def of(cls, figures: Figures, coverage_of: Callable[[str], Coverage]) -> Self:
        period, prices = figures.period, figures.items.prices
        periods, dates = period.compared, period.compared_days
        quoted = prices.days(periods[-1].first).filter(~pl.col("typing_error"))
        used = quoted.join(figures.items.members, on="series").filter(pl.col("date").is_in(dates))
        # A source whose whole period is held back has no series among the items.
        gaps = defaultdict(list)
        for name in quoted["source"].unique().sort():
            coverage = coverage_of(name)
            for day in sorted(dates):
                if gap := gap_of(coverage, day):
                    gaps[gap, name].append(day)
        days = used.select("source", "market", "date").unique()
        return cls(periods, days, dict(gaps), prices.loader.quotes.snapshot.version)

    @property
    def sources(self) -> list[str]:
        return self.days["source"].unique().sort().to_list()

    def days_in(self, period: ReportPeriod) -> pl.DataFrame:
        return self.days.filter(pl.col("date").is_between(period.first, period.last))

    def dates(self, gap: str) -> list[date]:
        """The days of the report's own period that some source has this gap on."""
        found = {day for (kind, _), days in self.gaps.items() if kind == gap for day in days}
        return sorted(day for day in found if day in self.periods[0])


def gap_of(coverage: Coverage, day: date) -> str | None:
    state = coverage.day(day)
    if state.detail is Detail.NOT_ASKED and coverage.state.last_attempt:
        return "not_crawled" if min(coverage.ledger.latest) < day < coverage.newest else None
    return state.state if state.state in GAPS else None
