"""Notes that every analysis shares: the quotes that it did not use, and partly covered periods."""

from datetime import date

import polars as pl

from marketday.analysis import resample
from marketday.analysis.notes import message, period_word
from marketday.analysis.price_frames import PriceFrames
from marketday.localized import name_list
from marketday.read.notes import day_range, outranked_notes
from marketday.read.series import MARKET

_CLOSED_DAYS = 2
"""A period may begin or end with a weekend, and still be whole."""


def note_left_out(prices: PriceFrames, first: date, *, typing_errors: bool = True) -> None:
    """Note the quotes from `first` on that are not used."""
    rows = prices.left_out(first)
    for text in outranked_notes(rows.filter(reason="outranked")):
        prices.note(text)
    for reason in ("provisional", "doubtful", *["typing_error"] * typing_errors):
        if len(own := rows.filter(reason=reason)):
            days = day_range(own["date"].min(), own["date"].max())
            prices.note(message(reason, count=own["count"].sum(), days=days))


def note_partial_periods(
    prices: PriceFrames, by: str, means: pl.DataFrame, since: date = date.min
) -> None:
    """Note the periods from `since` on of which a market covers only a part.

    All of `means` tells how often a market is quoted. One price for each period is whole.
    """
    if by == "day" or means.is_empty():
        return
    start, last = pl.col("period"), pl.col("last")
    end = start.dt.offset_by(resample.EVERY[by]).dt.offset_by("-1d")
    most_days = pl.col("days").max().over(MARKET)
    interval = ((end - start).dt.total_days() + 1) / most_days
    uncovered = pl.max_horizontal(pl.col("first") - start, end - last).dt.total_days()
    periods = (
        means.join(prices.series(min(means["period"])).select("series", *MARKET), on="series")
        .group_by(*MARKET, "period")
        .agg(pl.col("first").min(), last.max(), pl.col("days").max())
        .with_columns(
            is_partial=uncovered > interval.ceil() + _CLOSED_DAYS, is_regular=most_days > 1
        )
        .filter("is_regular", start >= since)
    )
    is_open = (last == prices.latest) & (last < end)
    if len(periods.filter(is_open)):
        prices.note(message("open_period", period=period_word(by), last=prices.latest))
    partial = periods.filter(
        "is_partial", ~is_open | (pl.col("first") > start + pl.duration(days=7))
    )
    parts = [
        message("part", market=prices.market_label(*market), days=day_range(first, last))
        for *market, first, last in partial.sort(-start.cast(pl.Int32), *MARKET)
        .select(*MARKET, "first", "last")
        .rows()
    ]
    if parts:
        listed = name_list(parts, 3, separator="; ")
        prices.note(message("partial_periods", period=period_word(by), parts=listed))
