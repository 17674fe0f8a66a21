"""A report's other figures: how the markets compare, volumes, and alerts."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from marketday.analysis import TooLittleHistory, alerts
from marketday.analysis.items import KIND, market_prices
from marketday.read.notes import ignore_note
from marketday.read.series import MARKET, NAME_COLUMNS, TRADE, change
from marketday.reports.figures import Figures

_MIN_SHARE_OF_ITEMS = 1 / 3
"""A market is ranked if it has this share of the items that the best-quoted market has."""
_LEVELS = (
    *("crisis", "abnormally_high", "alert", "spike", "drop"),
    *("moderately_high", "stress", "typing_error"),
)
"""The most serious first."""
_ALERT = pl.Schema(
    {"item": pl.UInt32()}
    | dict.fromkeys(("market", "method", "level"), pl.String())
    | {"date": pl.Date(), "price": pl.Float64(), "expected": pl.Float64()}
)
_PRICE = pl.col("price")


def market_ranking(figures: Figures) -> pl.DataFrame:
    """Each market's `premium` over the mean of the markets, the dearest first.

    Markets that have a whole basket are ranked by its `cost`. Otherwise the premium is the
    geometric mean over the `items` that other markets have too.
    """
    table = figures.items.table.select("item", "quantity", *KIND)
    prices = market_prices(figures.current_means).join(table, on="item")
    cost, count = pl.col("cost"), pl.col("items")
    whole = prices.group_by(*KIND, "market").agg(
        items=pl.len(), cost=(_PRICE * pl.col("quantity")).sum().round(9)
    )
    rows = whole.filter(count == len(table)).with_columns(premium=change(cost, cost.mean()))
    if not figures.costs or len(rows) < 2:
        shared = prices.filter(pl.len().over("item") > 1)
        gaps = shared.with_columns(gap=_PRICE.log() - _PRICE.log().mean().over("item"))
        rows = gaps.group_by(*KIND, "market").agg(
            items=pl.len(),
            cost=pl.lit(None, pl.Float64),
            premium=change(pl.col("gap").mean().exp(), pl.lit(1)),
        )
        rows = rows.filter(count >= count.max().over(KIND) * _MIN_SHARE_OF_ITEMS)
    return rows.filter(pl.len().over(KIND) > 1).sort(*KIND[::-1], -pl.col("premium"), "market")


def volumes(figures: Figures) -> pl.DataFrame:
    """Each product's `volume`, the largest first, and its change in the markets that have both.

    Sources do not state the unit of a volume, so those of different sources, or beside prices for
    different units, are never added up. A market is not compared if it has `blank_days`, on which
    the product has a price but no volume.
    """
    period, volume, before = figures.period, pl.col("volume"), pl.col("before")
    quotes = figures.items.prices.quotes(period.previous.first).filter("final")
    own = quotes.with_columns(volume.cast(pl.Float64), trade=TRADE).join(
        figures.items.table, on=KIND, how="semi", nulls_equal=True
    )

    def total(values: pl.Expr) -> pl.Expr:
        return pl.when(values.count() > 0).then(values.sum().round(4))

    is_now, keys = pl.col("date") >= period.first, ("source", "product", "unit", "trade")
    days = own.group_by(*keys, *MARKET, "date").agg(volume=total(volume))
    markets = days.group_by(*keys, *MARKET).agg(
        volume=total(volume.filter(is_now)),
        before=pl.when(~volume.has_nulls()).then(total(volume.filter(~is_now))),
        blank_days=pl.when(volume.count() > 0).then(volume.null_count()),
    )
    products = markets.group_by(keys).agg(
        pl.col("blank_days").sum(),
        volume=total(volume),
        compared_volume=total(volume.filter(before.is_not_null())),
        before=total(before.filter(volume.is_not_null())),
    )
    moved = pl.when(before > 0).then(change(pl.col("compared_volume"), before))
    return products.drop_nulls("volume").with_columns(change=moved).sort(-volume, *keys)


class Alerts(NamedTuple):
    rows: pl.DataFrame
    """The most serious first, with prices in their item's unit."""
    judged: int
    """How many series had enough history."""
    lacks_index: bool
    """FAO's indicator could not judge the month, because a currency's price index lacks it."""


def period_alerts(figures: Figures) -> Alerts:
    """The methods that judge a month are left out of a weekly report."""
    prices, period = figures.items.prices, figures.period
    methods = alerts.METHODS if period.by == "month" else ("spike",)
    indices = (
        prices.indices.get(currency) for currency in figures.items.table["currency"].unique()
    )
    lacks_index = "ifpa" in methods and any(period.first not in i[0].values for i in indices if i)
    try:
        found = alerts.alerts(replace(prices, note=ignore_note), methods, period.first, True)
    except TooLittleHistory:
        return Alerts(_ALERT.to_frame(), 0, lacks_index)
    series = prices.series(period.first).select("series", *NAME_COLUMNS)
    members = figures.items.members.select("series", "item", "factor", label="market")
    rows = found.join(series, on=NAME_COLUMNS, nulls_equal=True).join(members, on="series")
    seriousness = pl.col("level").replace_strict(_LEVELS, range(len(_LEVELS)))
    unusual = (
        rows.filter(pl.col("level") != "normal")
        .sort(seriousness, -pl.col("score").abs().round(6), "item", "label", "date", "price")
        .with_columns((pl.col("price", "expected") * pl.col("factor")).round(9), market="label")
    )
    return Alerts(unusual.select(_ALERT.names()), rows["series"].n_unique(), lacks_index)
