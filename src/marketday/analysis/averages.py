"""Each period's mean price, compared with the previous period and the previous year."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import polars as pl

from marketday.analysis import resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message, period_word
from marketday.analysis.omissions import note_left_out, note_partial_periods
from marketday.analysis.price_frames import PriceFrames
from marketday.analysis.words import words
from marketday.read.series import MARKET, NAME_COLUMNS, change, market_labels

_ITEM = ("period", "product", "spec", "unit", "currency")
_LOOK_BACK_DAYS = 366


def averages(prices: PriceFrames, by: str, first: date) -> pl.DataFrame:
    first = resample.start_of(prices.latest if first == date.min else first, by)
    since = resample.start_of(resample.before(first, _LOOK_BACK_DAYS), by)
    series = prices.series(since)
    means = prices.with_market_days(prices.means(by, since), by)
    rows = means.filter(pl.col("period") >= first).drop(MARKET)
    if rows.is_empty():
        raise TooLittleHistory(message("none_since", first=first, latest=prices.latest))
    previous = resample.start_of(resample.before(first, 1), by)
    note_partial_periods(prices, by, means.filter(pl.col("period") >= previous))
    prices.note_markets_without(series.join(rows, on="series", how="semi"), first)
    withheld = 0
    for name, span in (("change", resample.EVERY[by]), ("year_change", resample.YEAR[by])):
        later = pl.col("period").dt.offset_by(span)
        earlier = means.select("series", later, "price", "days", "market_days")
        pairs = rows.join(earlier, on=["series", "period"], how="left", suffix="_before")
        is_comparable = resample.are_comparable("_before")
        moved = pl.when(is_comparable).then(change(pl.col("price"), pl.col("price_before")))
        withheld += len(pairs.filter(~is_comparable))
        rows = pairs.select(*rows.columns, moved.alias(name))
    if withheld:
        prices.note(message("sparse_changes", count=withheld, period=period_word(by)))
    period = resample.period_of(pl.col("date"), by)
    is_compared = period.dt.offset_by(resample.YEAR[by]).is_in(rows["period"].implode())
    note_left_out(prices, first, used=(period >= previous) | is_compared)
    named = rows.join(series.select("series", "source", *NAME_COLUMNS), on="series")
    return named.sort(*_ITEM, *MARKET).select(
        "period",
        "source",
        *NAME_COLUMNS,
        "price",
        "change",
        "year_change",
        pl.col("days").cast(pl.Int64),
        "first",
        "last",
    )


def pivot_by_market(by: str, rows: pl.DataFrame, language: str) -> pl.DataFrame:
    """Reshape the rows for a file: one row for each product, four columns for each market."""
    figures = {
        "market_average": pl.col("price").round(4),
        "market_change": (pl.col("change") * 100).round(1),
        "market_year_change": (pl.col("year_change") * 100).round(1),
        "market_days": pl.col("days"),
    }
    labels = market_labels(rows.select(MARKET).unique().sort(MARKET).rows())
    columns = {
        market: [
            figure.alias(words(key, market=label, by=by).in_language(language))
            for key, figure in figures.items()
        ]
        for market, label in labels.items()
    }
    return side_by_side(rows.select(_ITEM).unique(maintain_order=True), rows, columns)


def side_by_side(
    items: pl.DataFrame, rows: pl.DataFrame, columns: Mapping[Any, Sequence[pl.Expr]]
) -> pl.DataFrame:
    """Add each market's `columns` to the `items`. A key is a market's name and region."""
    by_market = rows.partition_by(MARKET, as_dict=True)
    parts = (
        items.join(
            by_market[market], items.columns, "left", nulls_equal=True, maintain_order="left"
        ).select(own)
        for market, own in columns.items()
    )
    return pl.concat([items, *parts], how="horizontal")
