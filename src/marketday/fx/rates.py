"""A day's exchange rates, and how to convert between two currencies with them. No I/O."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import polars as pl
from pydantic import TypeAdapter

from marketday import lazy
from marketday.schema import scaled_prices
from marketday.store.migrations import row_with

RATE = pl.Schema(
    {
        "source": pl.String(),
        "date": pl.Date(),
        "currency": pl.String(),
        "rate": pl.Decimal(18, 8),
        "base": pl.String(),
        "rate_date": pl.Date(),
    }
)
CONVERSION = pl.Schema({"rate": pl.Decimal(24, 12), "rate_date": pl.Date()})
"""The columns that a conversion adds."""
CONVERTED_ROW = row_with(CONVERSION)

_PLACES = Decimal(10) ** -12


class Rate(NamedTuple):
    """One unit of `base` is worth `rate` units of `currency`."""

    currency: str
    rate: Decimal
    base: str


@dataclass(frozen=True, slots=True)
class DailyRates:
    """One source's rates for one partition."""

    rate_date: date
    """The day when the rates were set: the partition's date, unless the source was closed then."""
    rates: tuple[Rate, ...]

    def as_text(self) -> str:
        return _JSON.dump_json(self).decode()

    @staticmethod
    def from_text(text: str) -> "DailyRates":
        return _JSON.validate_json(text)


_JSON = lazy.constant(lambda: TypeAdapter(DailyRates))


class Conversion(NamedTuple):
    rate: Decimal
    rate_date: date
    sources: frozenset[str]
    """The sources whose rates were used."""


def find_conversion(
    day: date, daily_rates: Mapping[str, DailyRates], have: str, want: str
) -> Conversion | None:
    """Use the first source whose rates are enough. If there is none, combine all sources."""
    for chosen in (*({name: daily} for name, daily in daily_rates.items()), daily_rates):
        known = {have: Conversion(Decimal(1), day, frozenset())}
        reached = [have]
        for currency in reached:  # a breadth-first search: the list grows during the loop
            so_far = known[currency]
            if currency == want:
                return so_far._replace(rate=so_far.rate.quantize(_PLACES))
            for source, daily in chosen.items():
                for quoted, rate, base in daily.rates:
                    other = {base: quoted, quoted: base}.get(currency)
                    if other and other not in known:
                        factor = so_far.rate * rate if currency == base else so_far.rate / rate
                        oldest = min(so_far.rate_date, daily.rate_date)
                        known[other] = Conversion(factor, oldest, so_far.sources | {source})
                        reached.append(other)
    return None


def convert_rows(
    rows: pl.DataFrame, conversions: Mapping[tuple[date, str], Conversion], currency: str
) -> pl.DataFrame:
    """Convert rows to `currency`. Drop those with no conversion for their date and currency."""
    table = pl.DataFrame(
        [(day, own, rate, fixed) for (day, own), (rate, fixed, _) in conversions.items()],
        schema={"date": pl.Date(), "currency": pl.String(), **CONVERSION},
        orient="row",
    )
    prices = scaled_prices("rate")
    joined = rows.join(table, on=["date", "currency"], maintain_order="left")
    return joined.with_columns(prices, currency=pl.lit(currency)).select(CONVERTED_ROW.names())
