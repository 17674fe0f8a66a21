"""Finds the days on which prices meet an alert's condition, from the prices of `analysis/`."""

from collections.abc import Iterator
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
from marketday.localized import localized, name_list, translate
from marketday.notify.notice import message
from marketday.read.notes import Note, unknown_name
from marketday.read.series import MARKET, NAME_COLUMNS, SERIES_KEY, unit_label
from marketday.reports.wording import Wording
from marketday.sources.catalog import name_of

LONG_GAP: Final = timedelta(62)
"""More than the time between two prices of a monthly series."""
_RECENT = timedelta(31)
"""A series with a change in this time can be compared. It may just have had a holiday."""

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Series:
    names: Row
    """The NAME_COLUMNS."""
    label: str
    unit_label: str
    alert_unit_label: str
    factor: float
    """From its own price to that for the alert's unit."""
    first: date
    latest: date
    price: float
    is_current: bool
    crossings: list[Row]
    """Each run of prices that meet the condition on one `side`: its `days`, and the first day's
    `price`. A change adds `change`, `before` and `since`."""


def find_crossings(
    reader: PriceReader, alert: PriceAlert, today: date, unmatched: Note, skipped: Note
) -> list[Series]:
    """Raises `UsageError` if the alert has no prices that it can judge.

    `unmatched` is told of each name that the store lacks, and `skipped` of prices that cannot
    raise the alert.
    """
    choice = Choice(
        product=alert.product,
        exact=alert.exact,
        market=alert.market,
        region=alert.region,
        spec=alert.spec,
        source=_stored_sources(reader, alert, unmatched),
        note=unmatched,
    )
    end = today + timedelta(1)  # a mistyped year must not turn all real days into history
    with reader.open(choice, end) as prices:
        series = _matching_series(prices, alert, unmatched)
        stored, latest = prices.loader.quotes.final_days["date"], pl.col("price_date")
        newest = max(stored.filter(stored <= end).top_k(1))
        series = series.with_columns(is_current=latest >= newest - LONG_GAP)
        usable = series.drop_nulls("factor")
        days = prices.days().join(usable.select("series", "factor"), on="series")
        judged = _judged(days.filter(~pl.col("typing_error")), alert)
        for text in _skipped(prices, series, judged, alert):
            skipped(text)
        return _described(prices, usable, _crossings(judged, alert), alert)


def _stored_sources(reader: PriceReader, alert: PriceAlert, unmatched: Note) -> list[str]:
    """Those of the alert that the store has. If it has none, the reader refuses them."""
    names, stored = [*map(name_of, alert.source)], reader.store.snapshot().sources()
    for name in names:
        if name not in stored:
            unmatched(unknown_name("source", name, stored))
    return [name for name in names if name in stored] or names


def _described(
    prices: PriceFrames, series: pl.DataFrame, crossings: pl.DataFrame, alert: PriceAlert
) -> list[Series]:
    """In Chinese, products and units have the names that a report gives them."""

    def unit(currency: str | None, name: str | None) -> str:
        return localized({"en": unit_label(currency, name), "zh": words.unit(currency, name)})

    words = Wording("zh", "week", prices.loader.rules.vocabulary, names_trade=False)
    markets = {market: prices.market_label(*market) for market in series.select(MARKET).rows()}
    products = pl.Series([words.item({"product": name}) for name in series["product"]])
    english = series_labels(series, markets)
    chinese = series_labels(series.with_columns(product=products), markets)
    by_series = crossings.rows_by_key("series", named=True)
    return [
        Series(
            {name: row[name] for name in NAME_COLUMNS},
            localized({"en": en, "zh": translate(zh, "zh")}),
            unit(row["currency"], row["unit"]),
            unit(row["currency"], alert.unit),
            row["factor"],
            row["first"],
            row["price_date"],
            row["price"],
            row["is_current"],
            by_series.get(row["series"], []),
        )
        for row, en, zh in zip(series.to_dicts(), english, chinese, strict=True)
    ]


def _skipped(
    prices: PriceFrames, series: pl.DataFrame, judged: pl.DataFrame, alert: PriceAlert
) -> Iterator[str]:
    """Why a named market, or a series that is still quoted, cannot raise the alert."""
    known = set(prices.loader.markets["market"])
    if markets := sorted(known.intersection(prices.scope.markets) - set(series["market"])):
        yield message("no_market_prices", markets=name_list(markets))
    latest, is_usable = pl.col("price_date"), pl.col("factor").is_not_null()
    if alert.is_threshold:  # another unit is no loss beside one that is as new and can be used
        covered = latest.filter(is_usable).max().over(*MARKET, "product").fill_null(date.min)
        if len(found := series.filter("is_current", ~is_usable, latest > covered)):
            values = {"unit": alert.unit, "found": name_list(found["unit"].fill_null("?"))}
            yield message("skipped_unit", series=prices.series_list(found), **values)
        return
    compared = judged.group_by("series").agg(compared=pl.col("date").max())
    found = series.join(compared, on="series", how="left", maintain_order="left").filter(
        "is_current",
        pl.col("compared").fill_null(date.min) < latest - _RECENT,
        (pl.col("first") < latest) | (alert.over != "day"),  # its next price may have a change
    )
    if len(found):
        yield message("skipped_change", series=prices.series_list(found), over=alert.over)


def _matching_series(prices: PriceFrames, alert: PriceAlert, unmatched: Note) -> pl.DataFrame:
    """Adds each series' `factor`, which is null if its unit cannot be converted.

    A threshold is only compared with prices of its own kind.
    """
    series = prices.series().drop_nulls("price").sort(SERIES_KEY)
    if series.is_empty():
        prices.require_known_names()
        raise UsageError(message("no_prices"))
    for text in prices.unknown_names():
        unmatched(text)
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
    if not factors.count():
        found = name_list(series["unit"].fill_null("?"))
        raise UsageError(message("other_unit", unit=alert.unit, found=found))
    return series.with_columns(factor=factors)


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


def _judged(days: pl.DataFrame, alert: PriceAlert) -> pl.DataFrame:
    """The days that can be judged. `side` is 1 for above or a rise, -1 for the opposite, or 0."""
    if alert.is_threshold:
        value = (pl.col("avg") * pl.col("factor")).round(9)
        is_high, is_low = value > (alert.above or float("inf")), value < (alert.below or 0)
        judged = days.with_columns(price="avg")
    else:
        value = (pl.col("change") * 100).round(7)
        is_high, is_low = value >= (alert.rise or float("inf")), -value >= (alert.fall or 101)
        judged = changes(
            days, days, int(alert.over[:-1]) if alert.over[0].isdigit() else alert.over
        )
        if judged.is_empty() and alert.over == "day" and days["series"].is_duplicated().any():
            raise UsageError(message("no_changes"))
    return judged.with_columns(side=is_high.cast(pl.Int8) - is_low.cast(pl.Int8))


def _crossings(judged: pl.DataFrame, alert: PriceAlert) -> pl.DataFrame:
    figures = ["price"] if alert.is_threshold else ["price", "change", "before", "since"]
    day, side = pl.col("date"), pl.col("side")
    # A change from the previous price is news each time. Anything else is news when it begins.
    continues = (side == side.shift()) & (day - day.shift().over("series") <= LONG_GAP)
    is_new = ~continues.fill_null(False) | (not alert.is_threshold and alert.over == "day")
    runs = judged.sort("series", "date").with_columns(run=is_new.cum_sum()).filter(side != 0)
    return runs.group_by("series", "run", maintain_order=True).agg(
        pl.col("side", *figures).first(), days=day
    )
