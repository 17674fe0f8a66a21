"""A product's normal price in each month, compared with this year's price."""

from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message, period_word
from marketday.analysis.omissions import note_left_out, note_partial_periods
from marketday.analysis.price_frames import PriceFrames
from marketday.read.series import NAME_COLUMNS, SERIES_KEY, change

YEARS: Final = 5
MIN_YEARS: Final = 2


def seasons(prices: PriceFrames) -> pl.DataFrame:
    year = prices.latest.year
    first = date(year - YEARS, 1, 1)
    means = prices.means("month", first)
    months = resample.drop_sparse(means).with_columns(
        month=pl.col("period").dt.month().cast(pl.Int64), is_now=pl.col("period").dt.year() == year
    )
    price = pl.col("price")
    normal = (
        months.filter(~pl.col("is_now"))
        .group_by("series", "month")
        .agg(normal=price.median(), low=price.min(), high=price.max(), years=pl.len())
        .filter(pl.col("years") >= MIN_YEARS)
    )
    need = message("normal_year", years=MIN_YEARS, year=year)
    if normal.is_empty():
        raise TooLittleHistory(message("no_normal_year", need=need))
    series = prices.series(first).filter(pl.col("last") >= first)
    series = series.select("series", "source", *NAME_COLUMNS).sort(SERIES_KEY)
    if len(short := series.join(normal, on="series", how="anti", maintain_order="left")):
        prices.note(message("skipped", need=need, series=prices.series_list(short)))
    if sparse := len(means) - len(months):
        prices.note(message("sparse_means", count=sparse, period=period_word("month")))
    note_partial_periods(prices, "month", means.filter(pl.col("period").dt.year() == year))
    note_left_out(prices, first)
    now = months.filter("is_now").join(normal, on="series", how="semi")
    both = normal.join(now, on=["series", "month"], how="full", coalesce=True)
    return (
        series.join(both, on="series")
        .select(
            *("source", *NAME_COLUMNS, "month", "normal", "low", "high"),
            pl.col("years").fill_null(0).cast(pl.Int64),
            year=pl.lit(year, pl.Int64),
            price=price,
            change=change(price, pl.col("normal")),
        )
        .sort(*SERIES_KEY, "month")
    )
