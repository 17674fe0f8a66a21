"""What there is to say of a market now: its index, what moved, and what is unusual."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, get_args

import polars as pl

from marketday.analysis.movers import SLACK
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.queries import Market

Span = Literal["day", "week", "month", "year"]
SPANS: tuple[Span, ...] = get_args(Span)
QUARTER = timedelta(days=92)
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_GRAVITY = {
    "grave": ("crisis", "abnormally_high", "spike"),
    "notable": ("alert", "moderately_high", "drop"),
    "mild": ("stress", "typing_error"),
}


@dataclass(frozen=True, slots=True)
class Movers:
    over: Span
    rises: pl.DataFrame
    falls: pl.DataFrame
    """Both with the largest first."""


@dataclass(frozen=True, slots=True)
class Briefing:
    market: Market
    by: str
    index: pl.DataFrame | None
    """By day over a quarter, or by month over a year where that tells more."""
    changes: dict[str, float | None]
    movers: Movers | None
    alerts: pl.DataFrame | None
    """The gravest of each series."""


@cached
def briefing(edition: VersionCache, market: Market, over: Span | None) -> Briefing:
    def index(by: str, start: date) -> tuple[pl.DataFrame | None, dict[date, float]]:
        rows = queries.analysis(edition, "index", by=by, market=market.name, start=start)
        return rows, {} if rows is None else dict(rows.rows())

    daily, days = index("day", market.last - QUARTER)
    # A window of 13 days drifts as fruits come in dear and go out cheap. One of 13 months does not.
    monthly, months = index("month", date(market.last.year - 1, market.last.month, 1))
    by, shown = ("day", daily) if len(days) >= len(months) else ("month", monthly)
    found = alerts(edition, market=market.name)
    return Briefing(
        market,
        by,
        shown,
        changes(days) | {"year": changes(months)["year"]},
        movers(edition, over, market=market.name),
        None if found is None else found.unique(queries.KEY, keep="first", maintain_order=True),
    )


def movers(edition: VersionCache, over: Span | None, **choice: str | None) -> Movers | None:
    """Without `over`, over the shortest span that the prices allow: some are monthly."""
    change = pl.col("change")
    for span in [over] if over else SPANS:
        rows = queries.analysis(edition, "movers", over=span, limit=10**9, **choice)
        if rows is not None:
            return Movers(span, rows.filter(change > 0), rows.filter(change < 0).reverse())
    return None


def alerts(edition: VersionCache, **choice: str | None) -> pl.DataFrame | None:
    """With their `gravity`, and the gravest first; among those, the newest."""
    rows = queries.analysis(edition, "alerts", **choice)
    if rows is None:
        return None
    named = {level: gravity for gravity, levels in _GRAVITY.items() for level in levels}
    gravity = pl.col("level").replace_strict(
        named, default="mild", return_dtype=pl.Enum(list(_GRAVITY))
    )
    graded = rows.with_columns(gravity=gravity)
    return graded.sort("gravity", -pl.col("date").cast(pl.Int32), maintain_order=True)


def changes(levels: dict[date, float]) -> dict[str, float | None]:
    """From the level a day, week, month and year before the last, as near as `movers` takes it."""
    *earlier, last = sorted(levels) or [date.min]

    def change(span: Span) -> float | None:
        misses = [(abs((last - day).days - _DAYS[span]), day) for day in earlier]
        miss, nearest = min(misses, default=(SLACK[span] + 1, last))
        return levels[last] / levels[nearest] - 1 if miss <= SLACK[span] else None

    return {span: change(span) for span in SPANS}
