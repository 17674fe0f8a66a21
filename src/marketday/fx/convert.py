"""Converts prices with the rates of the same date. A rate of another date is never used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

import polars as pl

from marketday.days import format_days
from marketday.errors import IncompleteError
from marketday.fx import rates
from marketday.fx.rates import Conversion, DailyRates
from marketday.option_names import option
from marketday.store import DayVersion, Snapshot

_PREFERRED_SOURCE = "ecb"


class Converter:
    def __init__(self, snapshot: Snapshot, currency: str) -> None:
        self.currency, self._snapshot = currency, snapshot
        # Imported rates are for the currencies that the ECB does not publish.
        self._sources = sorted(
            snapshot.sources("rates"), key=lambda name: name != _PREFERRED_SOURCE
        )
        self._skipped: dict[tuple[str, str | None], set[date]] = defaultdict(set)

    def find(self, needs: Iterable[tuple[date, str | None]]) -> dict[tuple[date, str], Conversion]:
        """The conversion of each day and currency that has one."""
        named = {(day, currency) for day, currency in needs if currency}
        days = {day for day, currency in named if currency != self.currency}
        daily_rates: dict[date, dict[str, DailyRates]] = defaultdict(dict)
        for source in self._sources:
            stored = self._snapshot.ledger(source, "rates").days
            versions = [stored[day] for day in days & stored.keys()]
            for version, daily in _load_daily_rates(self._snapshot, source, versions):
                daily_rates[version.date][source] = daily
        found = {
            key: rates.find_conversion(key[0], daily_rates[key[0]], key[1], self.currency)
            for key in named
        }
        return {key: conversion for key, conversion in found.items() if conversion}

    def convert(self, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Each frame has whole days of one source. A day is fully converted or skipped."""
        for rows in frames:
            needs = rows.select("date", "currency").unique().rows()
            found = self.find(needs)
            missing = [need for need in needs if need not in found]
            for day, currency in missing:
                self._skipped[rows["source"][0], currency].add(day)
            convertible = rows.filter(~pl.col("date").is_in([day for day, _ in missing]))
            yield rates.convert_rows(convertible, found, self.currency)

    def left_out(self) -> IncompleteError | None:
        lines = [
            f"{source}: skipped {format_days(days)}: "
            + (
                f"no exchange rate from {currency} to {self.currency} for that day."
                if currency
                else "some rows have no currency."
            )
            for (source, currency), days in self._skipped.items()
        ]
        advice = (
            "Run `marketday crawl ecb` to fetch rates, or import other rates with "
            f"{option('kind', 'rates')}."
        )
        days = sorted(set().union(*self._skipped.values()))
        return IncompleteError("\n".join([*lines, advice]), days) if lines else None


def as_rows(snapshot: Snapshot, source: str, versions: Sequence[DayVersion]) -> pl.DataFrame:
    rows = [
        (source, version.date, *rate, daily.rate_date)
        for version, daily in _load_daily_rates(snapshot, source, versions)
        for rate in daily.rates
    ]
    return pl.DataFrame(rows, schema=rates.RATE, orient="row")


def _load_daily_rates(
    snapshot: Snapshot, source: str, versions: Sequence[DayVersion]
) -> Iterator[tuple[DayVersion, DailyRates]]:
    texts = snapshot.blobs(source, "rates").get({version.digest for version in versions})
    return ((version, DailyRates.from_text(texts[version.digest])) for version in versions)
