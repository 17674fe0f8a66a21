"""Each period's mean price, compared with the previous period and the previous year."""

from datetime import date

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import SERIES_KEY
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.price_frames import PriceFrames

_ITEM = ("period", "product", "spec", "unit", "currency")
_YEAR = {"week": "52w", "month": "1y"}
_LOOK_BACK_DAYS = 366


def averages(prices: PriceFrames, by: str, first: date) -> pl.DataFrame:
    first = resample.start_of(prices.latest if first == date.min else first, by)
    since = resample.start_of(resample.before(first, _LOOK_BACK_DAYS), by)
    series = prices.series(since)
    means = resample.mark_sparse(prices.means(by, since), series)
    rows = means.filter(pl.col("period") >= first)
    if rows.is_empty():
        raise TooLittleHistory(
            f"There are no prices on or after {first}. The latest price is from {prices.latest}."
        )
    prices.note_if_incomplete(by, means)
    for name, span in (("change", resample.EVERY[by]), ("year_change", _YEAR[by])):
        earlier = means.filter(~pl.col("sparse")).select(
            "series", pl.col("period").dt.offset_by(span), pl.col("price").alias(name)
        )
        change = pl.when(~pl.col("sparse")).then(resample.change(pl.col("price"), pl.col(name)))
        rows = rows.join(earlier, on=["series", "period"], how="left")
        rows = rows.with_columns(change.alias(name))
    named = rows.join(series.select("series", "source", *SERIES_KEY), on="series")
    return named.sort(*_ITEM, "market").select(
        "period",
        "source",
        *SERIES_KEY,
        "price",
        "change",
        "year_change",
        pl.col("days").cast(pl.Int64),
    )


def pivot_by_market(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    """Reshape the rows for a file: one row for each product, four columns for each market."""
    figures = {
        "average": pl.col("price").round(4),
        f"% on last {by}": (pl.col("change") * 100).round(1),
        "% on last year": (pl.col("year_change") * 100).round(1),
        "days": pl.col("days"),
    }
    report = rows.select(_ITEM).unique(maintain_order=True)
    columns = [report]
    for (market,), own in rows.sort("market").group_by("market", maintain_order=True):
        placed = report.join(own, on=_ITEM, how="left", nulls_equal=True, maintain_order="left")
        columns.append(placed.select(f.alias(f"{market}: {name}") for name, f in figures.items()))
    return pl.concat(columns, how="horizontal")
