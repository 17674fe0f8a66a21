"""The largest rises and falls, up to each market's latest day."""

from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import SERIES_KEY
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.price_frames import PriceFrames
from marketday.option_names import option

TOLERANCE_DAYS: Final = {"day": 13, "week": 3, "month": 10, "year": 20}
"""How many days the earlier quote may be from its target date. "day" allows for holidays."""


def movers(prices: PriceFrames, over: str, limit: int) -> pl.DataFrame:
    target = pl.col("today").dt.offset_by(f"-{resample.EVERY[over]}")
    series = prices.current().filter(pl.col("last") == pl.col("today")).drop("price")
    series = series.with_columns(target=target)
    first = resample.before(min(series["target"]), TOLERANCE_DAYS[over])
    days = prices.days(first).select("series", "date", "avg", "typing_error")
    days = days.join(series.select("series", "market", "today", "target"), on="series")
    now = days.filter(pl.col("date") == pl.col("today"), ~pl.col("typing_error"))
    pairs = now.select("series", "date", price="avg").join(_earlier_prices(days, over), on="series")
    if pairs.is_empty():
        raise TooLittleHistory(
            f"No product has a price on the latest day, {prices.latest}, and also a {over} "
            f"earlier. Try another value for {option('over')}."
        )
    change = pl.col("change")
    moves = (
        series.join(pairs, on="series")
        .with_columns(change=resample.change(pl.col("price"), pl.col("before")))
        .select("source", *SERIES_KEY, "since", "before", "date", "price", "change")
        .sort(-change, *SERIES_KEY)
    )
    return pl.concat([moves.filter(change > 0).head(limit), moves.filter(change < 0).tail(limit)])


def _earlier_prices(days: pl.DataFrame, over: str) -> pl.DataFrame:
    distance = (pl.col("date") - pl.col("target")).dt.total_days().abs()
    near = days.filter(pl.col("date") < pl.col("today"), distance <= TOLERANCE_DAYS[over])
    if over == "day":  # use only the market's previous day; an older quote is a longer change
        near = near.filter(pl.col("date") == pl.col("date").max().over("market"))
    nearest = (
        near.filter(~pl.col("typing_error")).sort(distance, "date").unique("series", keep="first")
    )
    return nearest.select("series", since="date", before="avg")
