"""The largest rises and falls, up to each market's latest day."""

from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import KEY
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.price_frames import Prices

SLACK: Final = {"day": 13, "week": 3, "month": 10, "year": 20}
"""By how many days the earlier quote may miss. A day's slack spans a market's holidays."""


def movers(prices: Prices, over: str, limit: int) -> pl.DataFrame:
    target = pl.col("today").dt.offset_by(f"-{resample.EVERY[over]}")
    series = prices.current().filter(pl.col("last") == pl.col("today")).drop("price")
    series = series.with_columns(target=target)
    first = resample.before(min(series["target"]), SLACK[over])
    days = prices.days(first).select("series", "date", "avg", "typing_error")
    days = days.join(series.select("series", "market", "today", "target"), on="series")
    now = days.filter(pl.col("date") == pl.col("today"), ~pl.col("typing_error"))
    pairs = now.select("series", "date", price="avg").join(_earlier(days, over), on="series")
    if pairs.is_empty():
        raise TooLittleHistory(
            f"No product that is quoted on the latest day, {prices.latest}, was quoted a {over} "
            "before it. Try another --over."
        )
    change = pl.col("change")
    moves = (
        series.join(pairs, on="series")
        .with_columns(change=resample.change(pl.col("price"), pl.col("before")))
        .select("source", *KEY, "since", "before", "date", "price", "change")
        .sort(-change, *KEY)
    )
    return pl.concat([moves.filter(change > 0).head(limit), moves.filter(change < 0).tail(limit)])


def _earlier(days: pl.DataFrame, over: str) -> pl.DataFrame:
    miss = (pl.col("date") - pl.col("target")).dt.total_days().abs()
    near = days.filter(pl.col("date") < pl.col("today"), miss <= SLACK[over])
    if over == "day":  # the market's last one: a product that missed it has moved over more
        near = near.filter(pl.col("date") == pl.col("date").max().over("market"))
    nearest = near.filter(~pl.col("typing_error")).sort(miss, "date").unique("series", keep="first")
    return nearest.select("series", since="date", before="avg")
