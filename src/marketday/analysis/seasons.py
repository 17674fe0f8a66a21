"""A product's normal year, and this year against it."""

from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import KEY, in_words
from marketday.analysis.errors import TooLittleHistory, some_of
from marketday.analysis.price_frames import Prices

YEARS: Final = 5
MIN_YEARS: Final = 2


def seasons(prices: Prices) -> pl.DataFrame:
    year = prices.latest.year
    first = date(year - YEARS, 1, 1)
    months = resample.well_quoted(prices.means("month", first)).with_columns(
        month=pl.col("period").dt.month().cast(pl.Int64), is_now=pl.col("period").dt.year() == year
    )
    price = pl.col("price")
    normal = (
        months.filter(~pl.col("is_now"))
        .group_by("series", "month")
        .agg(normal=price.median(), low=price.min(), high=price.max(), years=pl.len())
        .filter(pl.col("years") >= MIN_YEARS)
    )
    need = f"A normal year needs the same month's prices in {MIN_YEARS} years before {year}"
    if normal.is_empty():
        raise TooLittleHistory(f"{need}, and no product has them.")
    series = prices.series(first).filter(pl.col("last") >= first)
    series = series.select("series", "source", *KEY).sort(KEY)
    if short := in_words(series.join(normal, on="series", how="anti", maintain_order="left")):
        prices.note(f"{need}. Left out: {some_of(short, 3)}.")
    now = months.filter("is_now").join(normal, on="series", how="semi")
    both = normal.join(now, on=["series", "month"], how="full", coalesce=True)
    return (
        series.join(both, on="series")
        .select(
            *("source", *KEY, "month", "normal", "low", "high"),
            pl.col("years").fill_null(0).cast(pl.Int64),
            year=pl.lit(year, pl.Int64),
            price=price,
            change=resample.change(price, pl.col("normal")),
        )
        .sort(*KEY, "month")
    )
