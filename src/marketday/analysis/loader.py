"""Loads one version of the store by source and year, so a new day reloads only its year."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import polars as pl

from marketday.analysis.cache import MemoCache
from marketday.analysis.daily import NEIGHBOUR_DAYS, PriceChunk
from marketday.analysis.scope import Scope
from marketday.read.quotes import Quotes

log = logging.getLogger(__name__)

_MARGIN = timedelta(NEIGHBOUR_DAYS)


@dataclass(frozen=True, slots=True)
class SourceYear:
    source: str
    first: date
    last: date
    fingerprint: Hashable
    """Changes whenever a quote in or near the year changes."""


class Loader:
    def __init__(self, quotes: Quotes, chunks: MemoCache) -> None:
        self.quotes, self._chunks = quotes, chunks

    @cached_property
    def years(self) -> list[SourceYear]:
        return [year for source in self.quotes.sources for year in self._source_years(source)]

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

    def chunks(self, scope: Scope, first: date, last: date) -> list[PriceChunk]:
        """Chunks that cover the series in scope on these days. They may contain more."""
        years = self._years_in_scope(scope)
        if scope.products and not all(year in self._chunks for year in years):
            sources = dict.fromkeys(year.source for year in years)
            return [self._load_products(source, scope) for source in sources]
        return [
            self._load_year(year) for year in years if year.first <= last and first <= year.last
        ]

    def _years_in_scope(self, scope: Scope) -> list[SourceYear]:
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

    def _load_year(self, year: SourceYear) -> PriceChunk:
        def read() -> PriceChunk:
            log.debug("Loading the %d prices of %s", year.first.year, year.source)
            quotes = self.quotes.scan_source(year.source, year.first - _MARGIN, year.last + _MARGIN)
            return PriceChunk.of(quotes, year.first, year.last)

        return self._chunks.get(year, read)

    def _load_products(self, source: str, scope: Scope) -> PriceChunk:
        def read() -> PriceChunk:
            log.debug("Loading the prices of %d products of %s", len(scope.products), source)
            quotes = self.quotes.scan_source(source).filter(scope.product_filter())
            return PriceChunk.of(quotes, date.min, date.max)

        return self._chunks.get((source, self.quotes.stamp(source), scope.products), read)

    def _source_years(self, source: str) -> list[SourceYear]:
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
            years.append(SourceYear(source, first, last, (snapshot.id, events, lost)))
        return years
