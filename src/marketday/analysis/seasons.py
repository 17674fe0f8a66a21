"""A product's normal price in each month, compared with this year's price."""

from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import SERIES_KEY, series_labels
from marketday.analysis.errors import TooLittleHistory, format_names
from marketday.analysis.price_frames import PriceFrames

YEARS: Final = 5
MIN_YEARS: Final = 2


def seasons(prices: PriceFrames) -> pl.DataFrame:
    year = prices.latest.year
    first = date(year - YEARS, 1, 1)
    months = resample.drop_sparse(prices.means("month", first)).with_columns(
        month=pl.col("period").dt.month().cast(pl.Int64), is_now=pl.col("period").dt.year() == year
    )
    price = pl.col("price")
    normal = (
        months.filter(~pl.col("is_now"))
        .group_by("series", "month")
        .agg(normal=price.median(), low=price.min(), high=price.max(), years=pl.len())
        .filter(pl.col("years") >= MIN_YEARS)
    )
    need = f"A normal year needs prices for the same month in {MIN_YEARS} years before {year}"
    if normal.is_empty():
        raise TooLittleHistory(f"{need}, but no product has them.")
    series = prices.series(first).filter(pl.col("last") >= first)
    series = series.select("series", "source", *SERIES_KEY).sort(SERIES_KEY)
    if short := series_labels(series.join(normal, on="series", how="anti", maintain_order="left")):
        prices.note(f"{need}. Skipped: {format_names(short, 3)}.")
    now = months.filter("is_now").join(normal, on="series", how="semi")
    both = normal.join(now, on=["series", "month"], how="full", coalesce=True)
    return (
        series.join(both, on="series")
        .select(
            *("source", *SERIES_KEY, "month", "normal", "low", "high"),
            pl.col("years").fill_null(0).cast(pl.Int64),
            year=pl.lit(year, pl.Int64),
            price=price,
            change=resample.change(price, pl.col("normal")),
        )
        .sort(*SERIES_KEY, "month")
    )
