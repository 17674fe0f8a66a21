"""Joins prices with the rates of the same date, and never with any other's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

import polars as pl

from marketday.errors import IncompleteError
from marketday.fx import rates
from marketday.fx.rates import Conversion, DailyRates
from marketday.schema import format_days
from marketday.store import DayVersion, Snapshot

_REFERENCE = "ecb"


class Converter:
    def __init__(self, snapshot: Snapshot, currency: str) -> None:
        self.currency, self._snapshot = currency, snapshot
        # Imported rates are for the currencies that the reference lacks.
        self._sources = sorted(snapshot.sources("rates"), key=lambda name: name != _REFERENCE)
        self._left_out: dict[tuple[str, str | None], set[date]] = defaultdict(set)

    def find(self, needs: Iterable[tuple[date, str | None]]) -> dict[tuple[date, str], Conversion]:
        """The conversion of each day and currency that has one."""
        named = {(day, currency) for day, currency in needs if currency}
        days = {day for day, currency in named if currency != self.currency}
        daily_rates: dict[date, dict[str, DailyRates]] = defaultdict(dict)
        for source in self._sources:
            stored = self._snapshot.ledger(source, "rates").days
            versions = [stored[day] for day in days & stored.keys()]
            for version, daily in _daily_rates(self._snapshot, source, versions):
                daily_rates[version.date][source] = daily
        found = {
            key: rates.conversion(key[0], daily_rates[key[0]], key[1], self.currency)
            for key in named
        }
        return {key: conversion for key, conversion in found.items() if conversion}

    def convert(self, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Frames of one source's whole days. A day is converted whole, or left out."""
        for rows in frames:
            needs = rows.select("date", "currency").unique().rows()
            found = self.find(needs)
            lacking = [need for need in needs if need not in found]
            for day, currency in lacking:
                self._left_out[rows["source"][0], currency].add(day)
            whole = rows.filter(~pl.col("date").is_in([day for day, _ in lacking]))
            yield rates.converted(whole, found, self.currency)

    def raise_if_any_left_out(self) -> None:
        lines = [
            f"{source}: left out {format_days(days)}, for want of "
            + (
                f"that day's rate from {currency} to {self.currency}."
                if currency
                else "a currency in its rows."
            )
            for (source, currency), days in self._left_out.items()
        ]
        if lines:
            advice = "`marketday crawl ecb` fetches rates, and `import --kind rates` adds others."
            days = sorted(set().union(*self._left_out.values()))
            raise IncompleteError("\n".join([*lines, advice]), days)


def as_rows(snapshot: Snapshot, source: str, versions: Sequence[DayVersion]) -> pl.DataFrame:
    rows = [
        (source, version.date, *rate, daily.rate_date)
        for version, daily in _daily_rates(snapshot, source, versions)
        for rate in daily.rates
    ]
    return pl.DataFrame(rows, schema=rates.RATE, orient="row")


def _daily_rates(
    snapshot: Snapshot, source: str, versions: Sequence[DayVersion]
) -> Iterator[tuple[DayVersion, DailyRates]]:
    texts = snapshot.blobs(source, "rates").get({version.digest for version in versions})
    return ((version, DailyRates.from_text(texts[version.digest])) for version in versions)
