"""Compares one commodity across markets, per kilogram and in one currency."""

from collections import Counter

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import RETAIL, SERIES_KEY, series_labels
from marketday.analysis.errors import TooLittleHistory, format_names
from marketday.analysis.price_frames import PriceFrames
from marketday.fx.convert import Converter
from marketday.option_names import option

_GROUP = ("commodity", "trade")


def compare(
    prices: PriceFrames, currency: str | None, preferred: str | None, within: int
) -> pl.DataFrame:
    quotes = _recent_quotes(prices, within)
    currencies = Counter(sorted(quotes["currency"].drop_nulls()))
    if not currency and currencies:
        most_common = currencies.most_common(1)[0][0]
        currency = preferred if preferred and len(currencies) > 1 else most_common
    per_kg = pl.col("price_per_kg")
    rows = (
        _with_rates(quotes, prices, currency)
        .with_columns(price_per_kg=pl.col("per_kg") * pl.col("rate"))
        .sort(per_kg.is_not_null(), "date")  # prefer a day that already has a rate
        .unique("series", keep="last")
        .with_columns(
            missing=pl.coalesce(
                pl.when(pl.col("per_kg").is_null()).then(pl.lit("weight")),
                pl.when(pl.col("rate").is_null()).then(pl.lit("rate")),
            )
        )
        .sort(*_GROUP, per_kg, *SERIES_KEY, nulls_last=True)
    )
    _note_unconverted(rows, prices, currency)
    cheapest = per_kg.min().over(_GROUP)
    return rows.select(
        *(*_GROUP, "source", *SERIES_KEY, "date"),
        price="avg",
        price_per_kg=per_kg,
        in_currency=pl.lit(currency, pl.String),
        spread=(per_kg - cheapest).round(9),
        premium=resample.change(per_kg, cheapest),
        missing="missing",
    )


def _recent_quotes(prices: PriceFrames, within: int) -> pl.DataFrame:
    """Each commodity's quotes from the `within` days up to its newest quote in any market."""
    is_retail = pl.col("spec").str.contains(RETAIL)
    series = prices.current().with_columns(
        commodity=pl.coalesce("commodity", "product"),
        trade=pl.when(is_retail).then(pl.lit("retail")).otherwise(pl.lit("wholesale")),
    )
    newest = pl.col("last").max().over(_GROUP)
    series = series.with_columns(newest=newest)
    fresh = series.filter((pl.col("newest") - pl.col("last")).dt.total_days() < within)
    if not prices.scope.products:
        fresh = fresh.filter(pl.col("market").n_unique().over(_GROUP) > 1)
    elif older := sorted(set(series["market"]) - set(fresh["market"])):
        prices.note(
            f"Skipped {format_names(older)}: no quote within {within} days of the newest one. "
            f"Increase {option('within')} to include older quotes."
        )
    first = resample.before(min(fresh["newest"], default=prices.latest), within)
    quotes = (
        prices.days(first)
        .join(fresh.select("series", "newest", *SERIES_KEY, *_GROUP), on="series")
        .filter((pl.col("newest") - pl.col("date")).dt.total_days() < within)
        .filter(~pl.col("typing_error"))
    )
    if quotes.is_empty():
        raise TooLittleHistory(f"No commodity is quoted in two markets within {within} days.")
    return quotes


def _with_rates(quotes: pl.DataFrame, prices: PriceFrames, currency: str | None) -> pl.DataFrame:
    if currency is None:  # no price has a currency, so compare them as they are
        return quotes.with_columns(rate=1.0)
    converter = Converter(prices.loader.quotes.snapshot, currency)
    found = converter.find(quotes.select("date", "currency").unique().rows())
    rates = pl.DataFrame(
        [(*need, float(conversion.rate)) for need, conversion in found.items()],
        schema={"date": pl.Date(), "currency": pl.String(), "rate": pl.Float64()},
        orient="row",
    )
    return quotes.join(rates, on=["date", "currency"], how="left")


def _note_unconverted(rows: pl.DataFrame, prices: PriceFrames, currency: str | None) -> None:
    if len(no_weight := rows.filter(missing="weight")):
        units = format_names(no_weight["unit"].fill_null("no unit"))
        prices.note(
            f"No price per kilogram for {format_names(series_labels(no_weight), 3)}: "
            f"the weight of {units} is unknown. Define it in a `vocabulary` file."
        )
    if len(no_rate := rows.filter(missing="rate")):
        needs = no_rate.select(pl.col("currency").fill_null("an unnamed currency"), "date").rows()
        prices.note(
            f"No exchange rate to {currency} for "
            f"{format_names(f'{own} on {day}' for own, day in needs)}. "
            "Fetch rates with `marketday crawl ecb`, or load your own with "
            "`marketday import --kind rates`."
        )
