"""A day's exchange rates, and the way from one currency to another through them. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import polars as pl
from pydantic import TypeAdapter

from marketday.schema import PRICE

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
"""The columns that converted rows gain."""

_PRICES = ("low", "avg", "high", "price_per_kg")
_PLACES = Decimal(10) ** -12


class Rate(NamedTuple):
    """So many units of `currency` for one of `base`."""

    currency: str
    rate: Decimal
    base: str


@dataclass(frozen=True, slots=True)
class DailyRates:
    """One source's rates for one partition."""

    rate_date: date
    """The day on which they were fixed: the partition's own, unless the source was closed."""
    rates: tuple[Rate, ...]

    def as_text(self) -> str:
        return _JSON.dump_json(self).decode()

    @staticmethod
    def from_text(text: str) -> "DailyRates":
        return _JSON.validate_json(text)


_JSON = TypeAdapter(DailyRates)


class Conversion(NamedTuple):
    rate: Decimal
    rate_date: date
    sources: frozenset[str]
    """Whose partitions of the day it rests on."""


def conversion(
    day: date, daily_rates: Mapping[str, DailyRates], have: str, want: str
) -> Conversion | None:
    """By one source's rates if any will do, the first such; otherwise by those of all together."""
    for chosen in (*({name: daily} for name, daily in daily_rates.items()), daily_rates):
        known = {have: Conversion(Decimal(1), day, frozenset())}
        reached = [have]
        for currency in reached:  # grows as it goes, nearest first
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


def converted(
    rows: pl.DataFrame, conversions: Mapping[tuple[date, str], Conversion], currency: str
) -> pl.DataFrame:
    """The rows that have a conversion for their own date and currency, in `currency`."""
    table = pl.DataFrame(
        [(day, own, rate, fixed) for (day, own), (rate, fixed, _) in conversions.items()],
        schema={"date": pl.Date(), "currency": pl.String(), **CONVERSION},
        orient="row",
    )
    prices = (pl.col(_PRICES) * pl.col("rate")).round(4, "half_away_from_zero").cast(PRICE)
    joined = rows.join(table, on=["date", "currency"], maintain_order="left")
    return joined.with_columns(prices, currency=pl.lit(currency))
