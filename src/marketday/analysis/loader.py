"""Loads one version of the store by source and year, so a new day reloads only its year."""

import logging
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial

import polars as pl

from marketday.analysis.cache import MemoCache
from marketday.analysis.daily import MARGIN_DAYS, PriceChunk
from marketday.analysis.scope import Scope
from marketday.clean import Vocabulary
from marketday.read.products import StoredProducts
from marketday.read.quotes import Quotes, is_among
from marketday.read.series import MARKET, SeriesRules, find_packages

log = logging.getLogger(__name__)

_MARGIN = timedelta(MARGIN_DAYS)
_MAX_FORECASTS = 6
_LOADING_THREADS = 2
"""Many steps of a load use one core. More threads would need more memory."""


@dataclass(frozen=True, slots=True)
class SourceYear:
    source: str
    first: date
    last: date
    fingerprint: Hashable
    """Changes whenever a quote in or near the year changes."""


class Loader:
    def __init__(
        self, quotes: Quotes, vocabulary: Vocabulary, chunks: MemoCache, packages: MemoCache
    ) -> None:
        self.quotes, self._vocabulary = quotes, vocabulary
        self._chunks, self._packages = chunks, packages
        self.forecasts = MemoCache(_MAX_FORECASTS)
        """The forecasts of all series, because one series needs a model fitted on them all."""

    @cached_property
    def rules(self) -> SeriesRules:
        def packages(source: str) -> frozenset[int]:
            quotes, vocabulary = self.quotes, self._vocabulary
            key = quotes.snapshot.id, source, quotes.snapshot.ledger(source).id, quotes.naming
            find = partial(find_packages, quotes.named(source), vocabulary)
            return self._packages.get((key, vocabulary), find)

        return SeriesRules(self._vocabulary, frozenset().union(*map(packages, self.quotes.sources)))

    @cached_property
    def empty_chunk(self) -> PriceChunk:
        return PriceChunk.of(self.quotes.scan().clear(), date.min, date.max, self.rules)

    @cached_property
    def products(self) -> StoredProducts:
        return StoredProducts(self.quotes.snapshot, self.quotes.sources, self._vocabulary)

    @cached_property
    def years(self) -> list[SourceYear]:
        return [year for years in self._years_by_source.values() for year in years]

    @cached_property
    def _years_by_source(self) -> dict[str, tuple[SourceYear, ...]]:
        return {source: tuple(self._source_years(source)) for source in self.quotes.sources}

    @cached_property
    def markets(self) -> pl.DataFrame:
        """The `first` and `last` day of each source's markets."""
        day = pl.col("date")
        markets = self.quotes.market_days.group_by("source", *MARKET)
        return markets.agg(first=day.min(), last=day.max())

    def chunks(self, scope: Scope, first: date, last: date) -> list[PriceChunk]:
        """Chunks that cover the series in scope on these days. They may contain more."""
        years = self._years_in_scope(scope)
        if scope.products and not all(year in self._chunks for year in years):
            sources, names = dict.fromkeys(year.source for year in years), self.product_names(scope)
            return [self._load_products(source, names) for source in sources]
        return self._load_years([y for y in years if y.first <= last and first <= y.last])

    def chunks_within(self, spans: pl.DataFrame) -> list[PriceChunk]:
        """Chunks that cover the days from `first` to `last` of each row's `source`."""
        return self._load_years(self._years_within(spans))

    def product_names(self, scope: Scope) -> frozenset[str]:
        """The stored spellings of the products in scope."""
        matches = (self.products.matching(name, exact=scope.exact) for name in scope.products)
        return frozenset().union(*matches)

    def _years_in_scope(self, scope: Scope) -> list[SourceYear]:
        if not scope.markets:
            return self.years
        return self._years_within(self.markets.filter(pl.col("market").is_in(scope.markets)))

    def _years_within(self, spans: pl.DataFrame) -> list[SourceYear]:
        by_source = spans.select("source", "first", "last").rows_by_key("source")
        return [
            year
            for year in self.years
            for own in [by_source.get(year.source, ())]
            if any(first <= year.last and year.first <= last for first, last in own)
        ]

    def _load_years(self, years: list[SourceYear]) -> list[PriceChunk]:
        if sum(year not in self._chunks for year in years) < 2:
            return list(map(self._load_year, years))
        with ThreadPoolExecutor(_LOADING_THREADS) as pool:
            return list(pool.map(self._load_year, years))

    def _load_year(self, year: SourceYear) -> PriceChunk:
        def read() -> PriceChunk:
            log.debug("Loading the %d prices of %s", year.first.year, year.source)
            quotes = self.quotes.scan_source(year.source, year.first - _MARGIN, year.last + _MARGIN)
            return PriceChunk.of(quotes, year.first, year.last, self.rules)

        return self._chunks.get(year, read)

    def _load_products(self, source: str, names: frozenset[str]) -> PriceChunk:
        def read() -> PriceChunk:
            log.debug("Loading the prices of %d products of %s", len(names), source)
            quotes = self.quotes.scan_source(source).filter(is_among("product", names))
            return PriceChunk.of(quotes, date.min, date.max, self.rules)

        return self._chunks.get((self._years_by_source[source], names), read)

    def _source_years(self, source: str) -> list[SourceYear]:
        years = []
        for number in sorted({day.year for day in self.quotes.snapshot.ledger(source).days}):
            first, last = date(number, 1, 1), date(number, 12, 31)
            stamp = self.quotes.stamp(source, first - _MARGIN, last + _MARGIN)
            years.append(SourceYear(source, first, last, (stamp, self.rules)))
        return years
