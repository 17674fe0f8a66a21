"""Reads one version of the store a source's year at a time, so that a new day costs one year."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import polars as pl

from marketday.analysis.cache import Cache
from marketday.analysis.daily import WITNESS_DAYS, PriceChunk
from marketday.analysis.scope import Scope
from marketday.read.quotes import Quotes

_MARGIN = timedelta(WITNESS_DAYS)


@dataclass(frozen=True, slots=True)
class Year:
    source: str
    first: date
    last: date
    stamp: Hashable
    """Changes whenever the quotes in and around the year do."""


class Loader:
    def __init__(self, quotes: Quotes, stretches: Cache) -> None:
        self.quotes, self._stretches = quotes, stretches

    @cached_property
    def years(self) -> list[Year]:
        return [year for source in self.quotes.sources for year in self._years_of(source)]

    @cached_property
    def markets(self) -> pl.DataFrame:
        """The `first` and `last` day of each source's markets."""
        snapshot, overlap = self.quotes.snapshot, self.quotes.overlap
        return pl.concat(
            snapshot.market_days(source)
            .group_by(overlap.market(source))
            .agg(source=pl.lit(source), first=pl.col("date").min(), last=pl.col("date").max())
            for source in self.quotes.sources
        )

    def stretches(self, scope: Scope, first: date, last: date) -> list[PriceChunk]:
        """At least the series in scope, on at least these days."""
        years = self._years_in(scope)
        if scope.products and not all(year in self._stretches for year in years):
            sources = dict.fromkeys(year.source for year in years)
            return [self._of_products(source, scope) for source in sources]
        return [self._of_year(year) for year in years if year.first <= last and first <= year.last]

    def _years_in(self, scope: Scope) -> list[Year]:
        if not scope.markets or not self.years:
            return self.years
        spans = self.markets.filter(pl.col("market").is_in(scope.markets)).drop("market").rows()
        return [
            year
            for year in self.years
            if any(
                source == year.source and first <= year.last and year.first <= last
                for source, first, last in spans
            )
        ]

    def _of_year(self, year: Year) -> PriceChunk:
        def read() -> PriceChunk:
            quotes = self.quotes.scan_source(year.source, year.first - _MARGIN, year.last + _MARGIN)
            return PriceChunk.of(quotes, year.first, year.last)

        return self._stretches.get(year, read)

    def _of_products(self, source: str, scope: Scope) -> PriceChunk:
        def read() -> PriceChunk:
            quotes = self.quotes.scan_source(source).filter(scope.of_products())
            return PriceChunk.of(quotes, date.min, date.max)

        return self._stretches.get((source, self.quotes.stamp(source), scope.products), read)

    def _years_of(self, source: str) -> list[Year]:
        snapshot, outranked = self.quotes.snapshot, self.quotes.outranked(source)
        versions = snapshot.ledger(source).days
        days = sorted(versions)
        years = []
        for number in sorted({day.year for day in days}):
            first, last = date(number, 1, 1), date(number, 12, 31)
            since, until = first - _MARGIN, last + _MARGIN
            around = days[bisect_left(days, since) : bisect_right(days, until)]
            events = frozenset(versions[day].event for day in around)
            lost = outranked.filter(pl.col("date").is_between(since, until)).hash_rows().sum()
            years.append(Year(source, first, last, (snapshot.id, events, lost)))
        return years
