"""The current summary of a market: its index, movers and alerts."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, get_args

import polars as pl

from marketday.analysis.movers import TOLERANCE_DAYS
from marketday.read.series import SERIES_KEY
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.queries import MarketInfo

ChangePeriod = Literal["day", "week", "month", "year"]
CHANGE_PERIODS: tuple[ChangePeriod, ...] = get_args(ChangePeriod)
QUARTER = timedelta(days=92)
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_SEVERITY = {
    "severe": ("crisis", "abnormally_high", "spike"),
    "moderate": ("alert", "moderately_high", "drop"),
    "mild": ("stress", "typing_error"),
}


@dataclass(frozen=True, slots=True)
class RisesAndFalls:
    over: ChangePeriod
    rises: pl.DataFrame
    falls: pl.DataFrame
    """In both frames, the largest change is first."""


@dataclass(frozen=True, slots=True)
class MarketSummary:
    market: MarketInfo
    by: str
    index: pl.DataFrame | None
    """Daily for a quarter, or monthly for a year if that gives more points."""
    changes: dict[str, float | None]
    movers: RisesAndFalls | None
    alerts: pl.DataFrame | None
    """The most severe alert of each series."""


@cached
def summarize_market(
    cache: VersionCache, market: MarketInfo, over: ChangePeriod | None
) -> MarketSummary:
    def index(by: str, start: date) -> tuple[pl.DataFrame | None, dict[date, float]]:
        rows = queries.analysis(cache, "index", by=by, market=market.name, start=start)
        return rows, {} if rows is None else dict(rows.rows())

    daily, days = index("day", market.last - QUARTER)
    # The yearly change uses the monthly index. A window of 13 days drifts, because seasonal
    # products enter at a high price and leave at a low one.
    monthly, months = index("month", date(market.last.year - 1, market.last.month, 1))
    by, shown = ("day", daily) if len(days) >= len(months) else ("month", monthly)
    found = alerts(cache, market=market.name)
    return MarketSummary(
        market,
        by,
        shown,
        changes(days) | {"year": changes(months)["year"]},
        movers(cache, over, market=market.name),
        None if found is None else found.unique(SERIES_KEY, keep="first", maintain_order=True),
    )


def movers(
    cache: VersionCache, over: ChangePeriod | None, **choice: str | None
) -> RisesAndFalls | None:
    """Without `over`, use the shortest span that has results. Some sources are only monthly."""
    change = pl.col("change")
    for span in [over] if over else CHANGE_PERIODS:
        rows = queries.analysis(cache, "movers", over=span, limit=10**9, **choice)
        if rows is not None:
            return RisesAndFalls(span, rows.filter(change > 0), rows.filter(change < 0).reverse())
    return None


def alerts(cache: VersionCache, **choice: str | None) -> pl.DataFrame | None:
    """Alerts with a `severity` column, sorted by severity and then newest first."""
    rows = queries.analysis(cache, "alerts", **choice)
    if rows is None:
        return None
    named = {level: severity for severity, levels in _SEVERITY.items() for level in levels}
    severity = pl.col("level").replace_strict(
        named, default="mild", return_dtype=pl.Enum(list(_SEVERITY))
    )
    graded = rows.with_columns(severity=severity)
    return graded.sort("severity", -pl.col("date").cast(pl.Int32), maintain_order=True)


def changes(levels: dict[date, float]) -> dict[str, float | None]:
    """The change over a day, week, month and year, with the same date tolerance as `movers`."""
    *earlier, last = sorted(levels) or [date.min]

    def change(span: ChangePeriod) -> float | None:
        distances = [(abs((last - day).days - _DAYS[span]), day) for day in earlier]
        distance, nearest = min(distances, default=(TOLERANCE_DAYS[span] + 1, last))
        return levels[last] / levels[nearest] - 1 if distance <= TOLERANCE_DAYS[span] else None

    return {span: change(span) for span in CHANGE_PERIODS}
