"""Items: groups of series that have one price across markets. Baskets and reports are made of them.

An item's price is its mean in each market, and then the mean of the markets.
"""

from dataclasses import dataclass
from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.price_frames import PriceFrames
from marketday.read.series import MARKET, change

KILOGRAM: Final = "kg"
KIND: Final = ("trade", "currency")
"""Prices of different kinds are never added up or averaged."""

_PAIR = ("item", "period", "base")
_PRICE, _BEFORE = pl.col("price"), pl.col("before")


@dataclass(frozen=True)
class Items:
    prices: PriceFrames
    table: pl.DataFrame
    """One row for each item, in order. Columns: `item` (its number), product, spec, unit,
    currency, trade, category and the `quantity` in a basket."""
    members: pl.DataFrame
    """Columns: item, series, the `market`'s label, and the `factor` from the series' price to that
    for the item's unit."""

    def means(self, by: str, first: date = date.min) -> pl.DataFrame:
        """Each member's mean `price` in each `period`, with its `days` and `market_days`."""
        means = self.prices.means(by, first).join(self.members, on="series", how="semi")
        counted = self.prices.with_market_days(means, by).drop(MARKET)
        return counted.join(self.members, on="series").with_columns(_PRICE * pl.col("factor"))


def labelled_series(prices: PriceFrames, first: date = date.min) -> pl.DataFrame:
    """The series quoted from `first` on, with a `label` that alone tells markets apart."""
    series = prices.series(first).filter(pl.col("last") >= first)
    labels = [prices.market_label(*market) for market in series.select(MARKET).rows()]
    return series.with_columns(label=pl.Series(labels, dtype=pl.String))


def market_prices(means: pl.DataFrame) -> pl.DataFrame:
    """Columns: item, market, period, price and the `last` day with a price."""
    return means.group_by("item", "market", "period").agg(_PRICE.mean(), pl.col("last").max())


def item_prices(means: pl.DataFrame) -> pl.DataFrame:
    """Columns: item, period, price, the number of `markets` and the `last` day with a price."""
    by_item = market_prices(means).group_by("item", "period")
    return by_item.agg(_PRICE.mean(), pl.col("last").max(), markets=pl.len().cast(pl.Int64))


def matched_prices(
    means: pl.DataFrame, pairs: pl.DataFrame, *, drop_sparse: bool = False
) -> pl.DataFrame:
    """Each item's `price` in a `period` and `before` in a `base`, in the `markets` that have both.

    `pairs` lists the periods and their bases. Within a market, only the series that both periods
    have are compared, so a dear variety that joins is no rise. If there are none, as when one
    variety replaces another, all are compared and the row `is_replaced`. If a market's other series
    are left out, the row `is_partial`.
    """
    keys, counts = ("item", "market", "series"), ("days", "market_days")
    now = means.select(*keys, *counts, "period", "price").join(pairs, on="period")
    then = means.select(*keys, *counts, base="period", before="price").join(pairs, on="base")
    both = now.join(then, on=[*keys, "period", "base"], how="full", coalesce=True)
    if drop_sparse:
        both = both.filter(resample.are_comparable("_right"))
    is_common = _PRICE.is_not_null() & _BEFORE.is_not_null()
    flags = pl.col("is_replaced", "is_partial").any()
    return (
        both.with_columns(
            is_replaced=~is_common.any().over(*_PAIR, "market"),
            is_partial=(is_common.any() & ~is_common.all()).over(*_PAIR, "market"),
        )
        .filter(is_common | pl.col("is_replaced"))
        .group_by(*_PAIR, "market")
        .agg(_PRICE.mean(), _BEFORE.mean(), flags)
        .drop_nulls()
        .group_by(_PAIR)
        .agg(_PRICE.mean(), _BEFORE.mean(), flags, markets=pl.len())
        .with_columns(change=change(_PRICE, _BEFORE))
    )
