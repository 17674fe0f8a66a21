"""Compares one commodity across markets, per kilogram and in one currency."""

from collections import Counter
from datetime import date

import polars as pl

from marketday.analysis import resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message
from marketday.analysis.omissions import note_left_out
from marketday.analysis.price_frames import PriceFrames
from marketday.clean import Vocabulary
from marketday.cpi.series import message as cpi_message
from marketday.errors import UsageError
from marketday.fx.convert import Converter
from marketday.localized import name_list
from marketday.option_names import option
from marketday.read.series import MARKET, SERIES_KEY, change

_GROUP = ("commodity", "trade")
_COMMODITY = pl.coalesce(
    "commodity", pl.col("product").first().over(pl.col("product").str.to_lowercase())
)


def compare(
    prices: PriceFrames, currency: str | None, preferred: str | None, within: int
) -> pl.DataFrame:
    quotes = _with_weights(_latest_quotes(prices, within), prices.loader.rules.vocabulary)
    rows = _with_rates(quotes, prices, currency or _default_currency(quotes, preferred))
    if not currency:  # prices in one currency can be compared without any rate
        is_alone = pl.col("currency").n_unique().over(_GROUP) == 1
        as_quoted = is_alone & pl.col("rate").is_null().any().over(_GROUP)
        rows = rows.with_columns(
            rate=pl.when(as_quoted).then(1.0).otherwise("rate"),
            in_currency=pl.when(as_quoted).then("currency").otherwise("in_currency"),
        )
    if prices.deflator and rows["rate"].has_nulls():
        raise UsageError(
            cpi_message("no_conversion", real=option("real"), currency=option("currency"))
        )
    per_kg = pl.col("price_per_kg")
    rows = rows.with_columns(
        price_per_kg=pl.col("per_kg") * pl.col("rate"),
        missing=pl.coalesce(
            pl.when(pl.col("per_kg").is_null()).then(pl.lit("weight")),
            pl.when(pl.col("rate").is_null()).then(pl.lit("rate")),
        ),
    ).sort(*_GROUP, per_kg, *SERIES_KEY, nulls_last=True)
    _note_unconverted(rows, prices)
    note_left_out(prices, min(rows["date"]))
    cheapest = per_kg.min().over(_GROUP)
    return rows.select(
        *(*_GROUP, "source", *SERIES_KEY, "date"),
        price="avg",
        price_per_kg=per_kg,
        in_currency="in_currency",
        spread=(per_kg - cheapest).round(9),
        premium=change(per_kg, cheapest),
        missing="missing",
    )


def latest_day(prices: PriceFrames, within: int) -> date | None:
    """The latest day on which a commodity has prices from two markets within `within` days."""
    series = prices.series().select("series", _COMMODITY, "trade", place=pl.struct(MARKET).hash())
    days = prices.days().filter(~pl.col("typing_error")).select("series", "date")
    day, place = pl.col("date"), pl.col("place")
    elsewhere = pl.when(place != place.shift()).then(day.shift()).forward_fill().over(_GROUP)
    ordered = days.join(series, on="series").sort("date")
    return max(ordered.filter((day - elsewhere).dt.total_days() < within)["date"], default=None)


def _latest_quotes(prices: PriceFrames, within: int) -> pl.DataFrame:
    """Each series' latest price, if it is within `within` days of its commodity's newest."""
    series = prices.current().sort(SERIES_KEY).with_columns(_COMMODITY)
    series = series.with_columns(newest=pl.col("last").max().over(_GROUP))
    days = prices.days(resample.before(min(series["newest"]), within))
    fresh = (
        days.filter(~pl.col("typing_error"))
        .join(series.select("series", "newest", *SERIES_KEY, *_GROUP), on="series")
        .filter((pl.col("newest") - pl.col("date")).dt.total_days() < within)
        .filter(pl.col("date") == pl.col("date").max().over("series"))
    )
    is_shared = pl.struct(MARKET).n_unique().over(_GROUP) > 1
    quotes = fresh if prices.scope.products else fresh.filter(is_shared)
    if quotes.is_empty():
        raise TooLittleHistory(message("no_comparison", within=within))
    if len(older := series.join(fresh, on="series", how="anti", maintain_order="left")):
        values = {"within": within, "option": option("within"), "series": prices.series_list(older)}
        prices.note(message("older_quotes", count=len(older), **values))
    if len(alone := fresh.join(quotes, on="series", how="anti")):
        products = name_list(sorted(alone["product"]))
        prices.note(message("one_market", products=products, option=option("product")))
    return quotes


def _with_weights(quotes: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """A row has no price per kilogram if it has half a range, or its unit was defined later."""
    units = quotes.select(pl.col("unit").fill_null(""), "currency").rows()
    kilograms = pl.Series(
        [float(vocabulary.kilograms(*unit) or 0) or None for unit in units], dtype=pl.Float64
    )
    return quotes.with_columns(pl.col("per_kg").fill_null(pl.col("avg") / kilograms))


def _default_currency(quotes: pl.DataFrame, preferred: str | None) -> str | None:
    currencies = Counter(sorted(quotes["currency"].drop_nulls()))
    if preferred and len(currencies) > 1:
        return preferred
    return max(currencies, key=currencies.__getitem__, default=None)


def _with_rates(quotes: pl.DataFrame, prices: PriceFrames, currency: str | None) -> pl.DataFrame:
    """Add each price's `rate` of its own date. A day without one is never swapped for another."""
    quotes = quotes.with_columns(in_currency=pl.lit(currency, pl.String))
    if currency is None:  # no price has a currency, so compare them as they are
        return quotes.with_columns(rate=1.0)
    snapshot = prices.loader.quotes.snapshot
    # A day's rate converts that day's money, which a real price is no longer in.
    convertible = quotes.filter(currency=currency) if prices.deflator else quotes
    needs = convertible.select("date", "currency").unique().rows()
    found = Converter(snapshot, currency).find(needs)
    used = sorted({source for conversion in found.values() for source in conversion.sources})
    if used and len(snapshot.active_sources("rates")) > 1:
        prices.note(message("rate_sources", sources=name_list(used)))
    rates = pl.DataFrame(
        [(*need, float(conversion.rate)) for need, conversion in found.items()],
        schema={"date": pl.Date(), "currency": pl.String(), "rate": pl.Float64()},
        orient="row",
    )
    return quotes.join(rates, on=["date", "currency"], how="left")


def _note_unconverted(rows: pl.DataFrame, prices: PriceFrames) -> None:
    if len(no_weight := rows.filter(missing="weight")):
        units = name_list(unit or message("no_unit") for unit in no_weight["unit"])
        prices.note(message("no_weight", series=prices.series_list(no_weight), units=units))
    if len(no_rate := rows.filter(missing="rate")):
        needs = name_list(
            message("currency_on", currency=own or message("no_currency"), date=day)
            for own, day in no_rate.select("currency", "date").rows()
        )
        prices.note(message("no_rate", currency=no_rate["in_currency"][0], needs=needs))
