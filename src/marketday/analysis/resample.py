"""From days to weeks and months."""

from datetime import date, timedelta
from typing import Final

import polars as pl

EVERY: Final = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}

_ENOUGH = 1 / 3
"""The share of a period's usual days that can stand for all of them."""


def start_of(day: date, by: str) -> date:
    """A period is named by its first day, and a week starts on Monday."""
    if by == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1) if by == "month" else day


def before(day: date, days: int) -> date:
    return date.fromordinal(max(day.toordinal() - days, 1))


def after(period: date, count: int, by: str) -> date:
    if by != "month":
        return period + timedelta(count * (7 if by == "week" else 1))
    years, month = divmod(period.month - 1 + count, 12)
    return date(period.year + years, month + 1, 1)


def number(by: str, column: str = "period") -> pl.Expr:
    """Counts periods, so that neighbours differ by one."""
    day = pl.col(column)
    if by == "month":
        return day.dt.year() * 12 + day.dt.month() - 1
    return day.cast(pl.Int32) // (7 if by == "week" else 1)


def change(price: pl.Expr, before: pl.Expr) -> pl.Expr:
    """As a share. The last bits of a mean are no change, nor is there a negative zero."""
    return (price / before).round(9).sub(1).round(9)


def means(days: pl.DataFrame, by: str) -> pl.DataFrame:
    """Each series' `price` in each `period`, and on how many `days` it rests."""
    sound = days.lazy().filter(~pl.col("typing_error"))
    if by == "day":
        return sound.select("series", period="date", price="avg", days=pl.lit(1)).collect()
    periods = sound.group_by("series", period=pl.col("date").dt.truncate(EVERY[by]))
    return periods.agg(price=pl.col("avg").mean(), days=pl.len().cast(pl.Int32)).collect()


def merged(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """As one, the means of sources that each supply some days of a period."""
    days = pl.col("days").sum()
    periods = pl.concat(parts).with_columns(pl.col("price") * pl.col("days"))
    return periods.group_by("series", "period").agg(pl.col("price").sum() / days, days)


def well_quoted(periods: pl.DataFrame) -> pl.DataFrame:
    """Without the periods in which a series has far fewer days than it has around them."""
    return _with_usual(periods).filter(~_is_short_of(pl.col("usual"))).drop("usual")


def with_thin(periods: pl.DataFrame, series: pl.DataFrame) -> pl.DataFrame:
    """Marks as `thin` a period that a series mostly missed, though its market did not."""
    placed = _with_usual(periods.join(series.select("series", "market"), on="series"))
    of_market = pl.col("days").max().over("market", "period")
    thin = _is_short_of(pl.col("usual")) & _is_short_of(of_market)
    return placed.with_columns(thin=thin).drop("usual", "market")


def _with_usual(periods: pl.DataFrame) -> pl.DataFrame:
    """The usual count is a local one, because a monthly history may go on as a daily one."""
    usual = pl.col("days").rolling_median(7, min_samples=1, center=True).over("series")
    return periods.sort("series", "period").with_columns(usual=usual)


def _is_short_of(days: pl.Expr) -> pl.Expr:
    return pl.col("days") < days * _ENOUGH
