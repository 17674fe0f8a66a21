"""Finds the days on which prices meet an alert's condition, from the prices of `analysis/`."""

import logging
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Final

import polars as pl

from marketday.analysis.movers import changes
from marketday.analysis.notes import series_labels
from marketday.analysis.price_frames import PriceFrames
from marketday.analysis.price_reader import PriceReader
from marketday.analysis.scope import Choice
from marketday.clean import Vocabulary, units
from marketday.clean.currencies import currency_of, money_spans
from marketday.config.notify import PriceAlert
from marketday.errors import UsageError
from marketday.localized import name_list
from marketday.notify.notice import message
from marketday.read.series import MARKET, NAME_COLUMNS, SERIES_KEY

log = logging.getLogger(__name__)

LONG_GAP: Final = timedelta(62)
"""More than the time between two prices of a monthly series."""

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Series:
    names: Row
    """The NAME_COLUMNS."""
    label: str
    factor: float
    """From its own price to that for the alert's unit."""
    latest: date
    price: float
    is_current: bool
    crossings: list[Row]
    """Each run of prices that meet the condition on one `side`: its `first` and `last` day, the
    `previous` day with a price, and the first day's `price`. A change adds `change`, `before` and
    `since`."""


def find_crossings(reader: PriceReader, alert: PriceAlert, today: date) -> list[Series]:
    """Raises `UsageError` if the alert has no prices that it can judge."""
    choice = Choice(
        product=alert.product,
        exact=alert.exact,
        market=alert.market,
        region=alert.region,
        spec=alert.spec,
        source=alert.source,
    )
    end = today + timedelta(1)  # a mistyped year must not turn all real days into history
    with reader.open(choice, end) as prices:
        prices.require_known_names()
        series = _matching_series(prices, alert)
        days = prices.days().join(series.select("series", "factor"), on="series")
        crossings = _crossings(days.filter(~pl.col("typing_error")), alert)
        stored = prices.loader.quotes.final_days["date"]
        newest = max(stored.filter(stored <= end).top_k(1))
        markets = {market: prices.market_label(*market) for market in series.select(MARKET).rows()}
    by_series = crossings.rows_by_key("series", named=True)
    return [
        Series(
            {name: row[name] for name in NAME_COLUMNS},
            label,
            row["factor"],
            row["price_date"],
            row["price"],
            newest - row["price_date"] <= LONG_GAP,
            by_series.get(row["series"], []),
        )
        for row, label in zip(series.to_dicts(), series_labels(series, markets), strict=True)
    ]


def _matching_series(prices: PriceFrames, alert: PriceAlert) -> pl.DataFrame:
    """Adds each series' `factor`. A threshold is only compared with prices of its own kind."""
    series = prices.series().drop_nulls("price").sort(SERIES_KEY)
    if series.is_empty():
        raise UsageError(message("no_prices"))
    for key, wanted in (("trade", alert.trade), ("currency", _currency(alert))):
        found = name_list(series[key].fill_null("?").sort())
        if wanted and (series := series.filter(pl.col(key) == wanted)).is_empty():
            raise UsageError(message("other_kind", name=key, wanted=wanted, found=found))
        if alert.is_threshold and series[key].n_unique() > 1:
            raise UsageError(message("mixed_kinds", name=key, found=found))
    if not alert.unit:
        return series.with_columns(factor=pl.lit(1.0))
    quoted, vocabulary = series.select("currency", "unit").rows(), prices.loader.rules.vocabulary
    factors = pl.Series(
        [_factor(c, u, alert.unit, vocabulary) for c, u in quoted], dtype=pl.Float64
    )
    if len(others := series.filter(factors.is_null())):
        found = name_list(others["unit"].fill_null("?"))
        if not factors.count():
            raise UsageError(message("other_unit", unit=alert.unit, found=found))
        log.info("A threshold for one %s skips the prices for one %s", alert.unit, found)
    return series.with_columns(factor=factors).drop_nulls("factor")


def _currency(alert: PriceAlert) -> str | None:
    """The unit may name it too, as in "USD/kg". A sign such as 元 or $ stands for several."""
    unit = alert.unit or ""
    if (named := currency_of(unit)) and alert.currency not in (None, named):
        raise UsageError(message("two_currencies", unit=unit, currency=alert.currency))
    if money_spans(unit) and not (named or alert.currency):
        raise UsageError(message("unclear_currency", unit=unit))
    return named or alert.currency


def _factor(
    currency: str | None, unit: str | None, wanted: str, vocabulary: Vocabulary
) -> float | None:
    """From the price of one `unit` to that of one `wanted`. None if they cannot be compared."""
    if not unit:
        return None
    own, other = (vocabulary.kilograms(name, currency) for name in (unit, wanted))
    if own and other:
        return float(other / own)
    (measure, own), (wanted_measure, other) = units.count(unit), units.count(wanted)
    return float(other / own) if measure == wanted_measure else None


def _crossings(days: pl.DataFrame, alert: PriceAlert) -> pl.DataFrame:
    if alert.is_threshold:
        value, figures = (pl.col("avg") * pl.col("factor")).round(9), ["price"]
        is_high, is_low = value > (alert.above or float("inf")), value < (alert.below or 0)
        judged = days.with_columns(price="avg")
    else:
        value, figures = (pl.col("change") * 100).round(7), ["price", "change", "before", "since"]
        is_high, is_low = value >= (alert.rise or float("inf")), -value >= (alert.fall or 101)
        judged = changes(
            days, days, int(alert.over[:-1]) if alert.over[0].isdigit() else alert.over
        )
        if judged.is_empty() and alert.over == "day" and days["series"].is_duplicated().any():
            raise UsageError(message("no_changes"))
    day, side = pl.col("date"), pl.col("side")
    rows = judged.sort("series", "date").with_columns(
        side=is_high.cast(pl.Int8) - is_low.cast(pl.Int8), previous=day.shift().over("series")
    )
    # A change from the previous price is news each time. Anything else is news when it begins.
    continues = (side == side.shift()) & (day - pl.col("previous") <= LONG_GAP)
    is_new = ~continues.fill_null(False) | (not alert.is_threshold and alert.over == "day")
    runs = rows.with_columns(run=is_new.cum_sum()).filter(side != 0)
    return runs.group_by("series", "run", maintain_order=True).agg(
        pl.col("side", "previous", *figures).first(), first=day.first(), last=day.last()
    )
