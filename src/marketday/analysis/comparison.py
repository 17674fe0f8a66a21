"""One commodity across markets, per kilogram and in one currency."""

from collections import Counter

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import KEY, RETAIL, in_words
from marketday.analysis.errors import TooLittleHistory, some_of
from marketday.analysis.price_frames import Prices
from marketday.fx.convert import Converter

_ALIKE = ("commodity", "trade")


def compare(
    prices: Prices, currency: str | None, preferred: str | None, within: int
) -> pl.DataFrame:
    quotes = _recent(prices, within)
    currencies = Counter(sorted(quotes["currency"].drop_nulls()))
    if not currency and currencies:
        commonest = currencies.most_common(1)[0][0]
        currency = preferred if preferred and len(currencies) > 1 else commonest
    per_kg = pl.col("price_per_kg")
    rows = (
        _with_rates(quotes, prices, currency)
        .with_columns(price_per_kg=pl.col("per_kg") * pl.col("rate"))
        .sort(per_kg.is_not_null(), "date")  # today's rate may not be out yet, and yesterday's is
        .unique("series", keep="last")
        .with_columns(
            missing=pl.coalesce(
                pl.when(pl.col("per_kg").is_null()).then(pl.lit("weight")),
                pl.when(pl.col("rate").is_null()).then(pl.lit("rate")),
            )
        )
        .sort(*_ALIKE, per_kg, *KEY, nulls_last=True)
    )
    _explain(rows, prices, currency)
    cheapest = per_kg.min().over(_ALIKE)
    return rows.select(
        *(*_ALIKE, "source", *KEY, "date"),
        price="avg",
        price_per_kg=per_kg,
        in_currency=pl.lit(currency, pl.String),
        spread=(per_kg - cheapest).round(9),
        premium=resample.change(per_kg, cheapest),
        missing="missing",
    )


def _recent(prices: Prices, within: int) -> pl.DataFrame:
    """The quotes of the last days on which each commodity was quoted anywhere."""
    is_retail = pl.col("spec").str.contains(RETAIL)
    series = prices.current().with_columns(
        commodity=pl.coalesce("commodity", "product"),
        trade=pl.when(is_retail).then(pl.lit("retail")).otherwise(pl.lit("wholesale")),
    )
    newest = pl.col("last").max().over(_ALIKE)
    series = series.with_columns(newest=newest)
    fresh = series.filter((pl.col("newest") - pl.col("last")).dt.total_days() < within)
    if not prices.scope.products:
        fresh = fresh.filter(pl.col("market").n_unique().over(_ALIKE) > 1)
    elif older := sorted(set(series["market"]) - set(fresh["market"])):
        prices.note(
            f"No quote within {within} days of the newest, so left out: {some_of(older)}. "
            "--within allows more."
        )
    first = resample.before(min(fresh["newest"], default=prices.latest), within)
    quotes = (
        prices.days(first)
        .join(fresh.select("series", "newest", *KEY, *_ALIKE), on="series")
        .filter((pl.col("newest") - pl.col("date")).dt.total_days() < within)
        .filter(~pl.col("typing_error"))
    )
    if quotes.is_empty():
        raise TooLittleHistory(f"No commodity is quoted in two markets within {within} days.")
    return quotes


def _with_rates(quotes: pl.DataFrame, prices: Prices, currency: str | None) -> pl.DataFrame:
    if currency is None:  # no price names one, so they can be compared as they stand
        return quotes.with_columns(rate=1.0)
    converter = Converter(prices.reader.quotes.snapshot, currency)
    found = converter.find(quotes.select("date", "currency").unique().rows())
    rates = pl.DataFrame(
        [(*need, float(conversion.rate)) for need, conversion in found.items()],
        schema={"date": pl.Date(), "currency": pl.String(), "rate": pl.Float64()},
        orient="row",
    )
    return quotes.join(rates, on=["date", "currency"], how="left")


def _explain(rows: pl.DataFrame, prices: Prices, currency: str | None) -> None:
    if len(unweighed := rows.filter(missing="weight")):
        units = some_of(unweighed["unit"].fill_null("no unit"))
        prices.note(
            f"No price per kilogram for {some_of(in_words(unweighed), 3)}: the weight of {units} "
            "is not known. A `vocabulary` file can give it."
        )
    if len(unrated := rows.filter(missing="rate")):
        needs = unrated.select(pl.col("currency").fill_null("an unnamed currency"), "date").rows()
        prices.note(
            f"No rate to {currency} for {some_of(f'{own} on {day}' for own, day in needs)}. "
            "`marketday crawl ecb` fetches rates, and `import --kind rates` adds others."
        )
