"""Lays out the prices of many series on a regular grid of periods, for forecasting."""

from typing import Final, NamedTuple

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import typing_errors
from marketday.analysis.price_frames import PriceFrames
from marketday.read.series import MARKET


class PeriodSettings(NamedTuple):
    """How to forecast by day, by week or by month. Every field is a number of periods."""

    horizon: int
    quarter: int
    year: int
    origins: int
    """How many of each history's latest periods the backtest forecasts from."""
    max_history: int
    max_gap: int
    """How long a price stands in for the missing ones after it."""


PERIOD_SETTINGS: Final = {
    "day": PeriodSettings(14, quarter=91, year=365, origins=120, max_history=730, max_gap=31),
    "week": PeriodSettings(4, quarter=13, year=52, origins=52, max_history=260, max_gap=13),
    "month": PeriodSettings(3, quarter=3, year=12, origins=48, max_history=240, max_gap=6),
}

IS_QUOTED: Final = pl.col("quoted").is_not_null()


def histories(prices: PriceFrames, by: str) -> pl.DataFrame:
    """One row for each period of each `history`: a stretch of a series with no gap of a year.

    `quoted` is the logarithm of the period's mean price, or null if it has none. `price` is the
    same with short gaps filled by the price before, and `close` is that of the period's last day.
    `time` numbers the periods. `age` and `remaining` count the history's earlier and later rows.
    `market` and `group`, which is the series' source and category, are ids.
    """
    settings, time = PERIOD_SETTINGS[by], pl.col("time")
    is_new = (pl.col("series") != pl.col("series").shift()) | (time.diff() > settings.year)
    periods = (
        _periods(prices, by)
        .with_columns(history=is_new.fill_null(True).cum_sum())
        .filter(time > time.max().over("history") - settings.max_history)
    )
    spans = periods.group_by("history", maintain_order=True).agg(
        pl.col("series").first(), first=time.min(), last=time.max()
    )
    ids = prices.series().select(
        "series", market=pl.struct(MARKET).hash(), group=pl.struct("source", "category").hash()
    )
    return (
        spans.join(ids, on="series", maintain_order="left")
        .with_columns(time=pl.int_ranges("first", pl.col("last") + 1, dtype=pl.Int32))
        .explode("time")
        .join(periods.drop("series"), on=["history", "time"], how="left", maintain_order="left")
        .with_columns(
            price=pl.col("quoted").forward_fill(settings.max_gap),
            age=time - pl.col("first"),
            remaining=pl.col("last") - time,
        )
        .drop("first", "last")
    )


def earlier(value: pl.Expr, periods: int) -> pl.Expr:
    """The value some periods before in the same history. Much faster than a window by history."""
    return pl.when(pl.col("age") >= periods).then(value.shift(periods))


def later(value: pl.Expr, periods: int) -> pl.Expr:
    return pl.when(pl.col("remaining") >= periods).then(value.shift(-periods))


def usual_size(change: pl.Expr, periods: int) -> pl.Expr:
    """The mean size of a change in the latest periods. A gap in the quotes does not lessen it."""
    size = pl.when(IS_QUOTED).then(change.abs())
    return size.rolling_mean(periods, min_samples=1).forward_fill().over("history")


def _periods(prices: PriceFrames, by: str) -> pl.DataFrame:
    days = _without_hindsight(prices.days().select("series", "date", "avg", "typing_error"))
    closes = days.select("series", last="date", close="avg").unique(["series", "last"], keep="last")
    means = resample.merge_means(resample.means(days, by))
    # The latest period is kept however few its days, because it has the newest prices.
    latest = means.filter(pl.col("period") == pl.col("period").max().over("series"))
    means = pl.concat([resample.drop_sparse(means), latest]).unique(["series", "period"])
    means = means.sort("series", "period")
    return means.join(closes, on=["series", "last"], maintain_order="left").select(
        "series",
        "period",
        time=resample.number(by).cast(pl.Int32),
        quoted=pl.col("price").log(),
        close=pl.col("close").log(),
    )


def _without_hindsight(days: pl.DataFrame) -> pl.DataFrame:
    """Judge each series' last two prices again: their marks may rest on prices after `end`."""
    days = days.sort("series", "date", maintain_order=True)
    is_settled = pl.col("series").shift(-2) == pl.col("series")
    marks = typing_errors(days.with_columns(scale=1))
    return days.with_columns(typing_error=pl.when(is_settled).then("typing_error").otherwise(marks))
