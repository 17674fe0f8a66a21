"""The prices selected for one analysis, as the data frames that the analyses need."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import NAMES, PriceChunk
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.loader import Loader
from marketday.analysis.notes import message, series_labels
from marketday.analysis.scope import Scope
from marketday.clean.names import region_key
from marketday.cpi.deflator import MONTH, Deflator, Ranked
from marketday.cpi.stored import ranked_indices
from marketday.errors import UsageError
from marketday.localized import Localized, name_list
from marketday.option_names import option
from marketday.read.notes import Note, unknown_name
from marketday.read.quotes import is_among
from marketday.read.series import (
    MARKET,
    NAME_COLUMNS,
    TRADE,
    MarketLabels,
    in_categories,
    market_labels,
    spec_key,
)

RECENT_DAYS: Final = 183
"""A series with no quote for six months is not current. WFP uses the same limit."""

_Part = tuple[PriceChunk, pl.DataFrame]
"""A chunk, and those of its variants that are selected."""


@dataclass(frozen=True)
class PriceFrames:
    """Every price is in the unit that its series was last quoted in, up to `end`.

    With `scope.real`, every frame has real prices, and no day of a month that has no index.
    """

    loader: Loader
    scope: Scope
    end: date
    note: Note
    week_start: int = 0
    """The weekday on which a week starts. Monday is 0."""
    read_from: list[date] = field(default_factory=list)
    """The first day of each request for prices. It tells which months an answer rests on."""
    needs_base: bool = True
    """Whether an index that lacks the month `scope.real` is an error, or leaves its prices out."""

    def series(self, first: date = date.min) -> pl.DataFrame:
        """The series quoted in the year of `first` or later, with their latest names."""
        return _series(self._parts(first))

    def days(self, first: date = date.min) -> pl.DataFrame:
        """Daily prices, unsorted. Typing errors are included and marked."""
        self.read_from.append(first)
        parts, is_within = self._parts(first), pl.col("date") >= first
        days = pl.concat(
            _selected_rows(chunk.days, chunk, variants)
            .filter(is_within)
            .with_columns(source=pl.lit(variants["source"].first(), pl.String))
            for chunk, variants in parts
        )
        return _in_latest_unit(days, parts, "low", "avg", "high")

    def means(self, by: str, first: date = date.min) -> pl.DataFrame:
        """Each series' mean in each period, from the period that contains `first`."""
        first = resample.start_of(first, by, self.week_start)
        if by != "month":
            return resample.means(self.days(first), by, week_start=self.week_start)
        self.read_from.append(first)
        parts = self._parts(first)
        months = pl.concat(_selected_rows(c.months, c, variants) for c, variants in parts)
        months = _in_latest_unit(months.filter(pl.col("period") >= first), parts, "price")
        return resample.merge_means(months)

    def sources(self) -> set[str]:
        """Those that have any of the selected series."""
        return {source for _, variants in self._parts(date.min) for source in variants["source"]}

    def market_periods(self, by: str) -> pl.DataFrame:
        """The `days`, `first` and `last` of each market in each `period`, whatever is selected."""
        day, days = pl.col("date"), self.loader.quotes.final_days
        if self.deflator:
            months = self._market_currencies.join(self.deflator.factors, on="currency")
            keys = [*MARKET, "month"]
            days = days.with_columns(MONTH).join(months, on=keys, how="semi", nulls_equal=True)
        periods = days.filter(day <= self.end).group_by(
            *MARKET, period=resample.period_of(day, by, self.week_start)
        )
        return periods.agg(days=pl.len(), first=day.min(), last=day.max())

    def with_market_days(self, means: pl.DataFrame, by: str) -> pl.DataFrame:
        """Add each mean's market, and that market's number of `market_days` in the period."""
        series = self.series(min(means["period"], default=self.end)).select("series", *MARKET)
        counts = self.market_periods(by).select(*MARKET, "period", market_days="days")
        return means.join(series, on="series").join(
            counts, on=[*MARKET, "period"], nulls_equal=True
        )

    def left_out(self, first: date) -> pl.DataFrame:
        """How many quotes of each source and date are not used, and the reason."""
        counts = []
        for chunk, variants in self._parts(first):
            typing_errors = chunk.days.filter("typing_error").select(
                "variant", "date", reason=pl.lit("typing_error"), count=pl.lit(1, pl.UInt32)
            )
            both = pl.concat([chunk.left_out, typing_errors], how="diagonal")
            names = variants.select("variant", "source", "product", "currency", *MARKET)
            counts.append(both.join(names, on="variant"))
        return pl.concat(counts).filter(pl.col("date") >= first)

    def quotes(self, first: date) -> pl.DataFrame:
        """The rows that the series are made from, also the provisional and the doubtful ones."""
        rows = self.loader.quotes.scan(first, self.end).filter(pl.col("outranked_by").is_null())
        own = rows.filter(*self._name_conditions, True).drop("outranked_by").collect()
        found = self.loader.rules.identify(own.with_columns(trade=TRADE))
        chosen = pl.concat(variants["series"] for _, variants in self._parts(first))
        own = own.filter(found["series"].is_in(chosen.implode())).sort("date", maintain_order=True)
        return self.deflator.convert(own).select(own.columns) if self.deflator else own

    @cached_property
    def indices(self) -> Ranked:
        """The store's price indices."""
        return ranked_indices(self.loader.quotes.snapshot, self.loader.quotes.overlap.precedence)

    @cached_property
    def deflator(self) -> Deflator | None:
        return Deflator(self.indices, self.scope.real) if self.scope.real else None

    def days_without_index(self, first: date) -> pl.DataFrame:
        """The `currency` and `date` of the prices that are left out because they cannot be real."""
        return self._without_index(first).select("currency", "date").unique()

    @cached_property
    def latest(self) -> date:
        """The newest day that has a price."""
        for first in sorted({y.first for y in self.loader.years if y.first <= self.end})[::-1]:
            if isinstance(found := self.series(first)["last"].max(), date):
                return found
        raise TooLittleHistory(message("no_prices"))

    def current(self) -> pl.DataFrame:
        """The recently quoted series. The column `today` is the latest day of their market."""
        since = resample.before(self.latest, RECENT_DAYS)
        series = self.series(since).filter(pl.col("last") >= since)
        self.note_markets_without(series, since)
        return series.with_columns(today=pl.col("last").max().over(MARKET))

    def note_markets_without(self, series: pl.DataFrame, since: date) -> None:
        """Name the selected markets that have none of `series`, those quoted from `since` on."""
        quoted = series.select(MARKET)
        if self.deflator:  # a market with prices but no index gets another note
            quoted = pl.concat([quoted, self._without_index(since).select(MARKET)])
        if len(stale := self._markets().join(quoted, on=MARKET, how="anti", nulls_equal=True)):
            labels = sorted(self.market_label(*row) for row in stale.select(MARKET).rows())
            options = {"market": option("market"), "end": option("end")}
            self.note(message("stale", markets=name_list(labels), since=since, **options))

    def market_label(self, market: str, region: str | None) -> str:
        return self._market_labels[market, region]

    def series_list(self, series: pl.DataFrame) -> Localized:
        """Name the first few series, with each market's label in the whole store."""
        return name_list(series_labels(series, self._market_labels), 3)

    def require_known_names(self) -> None:
        if unknown := self.unknown_names():
            raise UsageError(unknown[0])

    def unknown_names(self) -> list[Localized]:
        """A message for each name in the scope that the store does not have."""
        scope, loader = self.scope, self.loader
        if not loader.years:
            return []
        found = _unknown("market", scope.markets, loader.markets["market"])
        regions = {region_key(region): region for region in loader.markets["region"]} | {"": ""}
        unknown_regions = (name for name in scope.regions if region_key(name) not in regions)
        found += _unknown("region", unknown_regions, regions.values())
        for name in scope.products:
            if not loader.products.matching(name, exact=scope.exact):
                found.append(loader.products.unknown(name))
        if any(scope.categories) and self._categories_not_in(self.series()):
            known = loader.quotes.scan().select("category").unique().collect()
            found += _unknown("category", self._categories_not_in(known), known["category"])
        return found

    def _categories_not_in(self, rows: pl.DataFrame) -> list[str]:
        names = filter(None, self.scope.categories)
        return [name for name in names if rows.filter(in_categories(name)).is_empty()]

    @cached_property
    def _market_labels(self) -> MarketLabels:
        return market_labels(self.loader.markets.select(MARKET).rows())

    @cached_property
    def _market_currencies(self) -> pl.DataFrame:
        return self.loader.quotes.scan().select(*MARKET, "currency").unique().collect()

    def _without_index(self, first: date) -> pl.DataFrame:
        return self.left_out(first).filter(reason="no_index")

    def _markets(self) -> pl.DataFrame:
        if self.scope.products or self.scope.specs or self.scope.units or self.scope.categories:
            return self.series().select(MARKET).unique()
        begun = self.loader.markets.filter(*self._name_conditions, pl.col("first") <= self.end)
        return begun.select(MARKET).unique()

    @cached_property
    def _name_conditions(self) -> list[pl.Expr]:
        scope, found = self.scope, []
        if scope.markets:
            found.append(is_among("market", scope.markets))
        if scope.regions:
            found.append(self.loader.quotes.in_regions(scope.regions))
        if scope.products:
            found.append(is_among("product", self.loader.product_names(scope)))
        return found

    def _parts(self, first: date) -> list[_Part]:
        chunks = self.loader.chunks(self.scope, first, self.end)
        parts = [part for part in map(self._select, chunks) if len(part[1])]
        return parts or [(self.loader.empty_chunk, self.loader.empty_chunk.variants)]

    @cached_property
    def _select(self) -> Callable[[PriceChunk], _Part]:
        """Cuts a chunk at `end` and selects its variants. Cached, since an analysis repeats it."""
        scope, conditions = self.scope, [*self._name_conditions]
        specs = set(map(spec_key, scope.specs))
        if scope.categories:
            has_none = pl.col("category").is_null().all().over("series") & ("" in scope.categories)
            conditions.append(self._in_series_with(in_categories(*scope.categories) | has_none))
        if scope.units:
            conditions.append(self._in_series_with(pl.col("unit").fill_null("").is_in(scope.units)))

        @cache
        def select(whole: PriceChunk) -> _Part:
            chunk = whole.until(self.end)
            variants = chunk.variants.filter(*conditions, True)
            if specs:
                has_spec = [spec_key(spec) in specs for spec in variants["spec"]]
                variants = variants.filter(pl.Series(has_spec, dtype=pl.Boolean))
            if not self.deflator:
                return chunk, variants
            if self.needs_base:
                self.deflator.require_base(variants.drop_nulls("last")["currency"].unique())
            real = chunk.deflated(variants, self.deflator.factors)
            return real, real.variants

        return select

    def _in_series_with(self, condition: pl.Expr) -> pl.Expr:
        """Selects whole series, because a series' unit and category may differ between sources."""
        every = (chunk.variants for chunk in self.loader.chunks(self.scope, date.min, date.max))
        known = pl.concat([self.loader.empty_chunk.variants, *every])
        return pl.col("series").is_in(known.filter(condition)["series"].implode())


def recent_series(loader: Loader) -> pl.DataFrame:
    """The series quoted in the `RECENT_DAYS` up to their market's last stored day.

    Only the years of those days are loaded, unless a market has no price in them. Then all of
    its series are listed, so that each market that has a price is in the result.
    """
    columns, last = ("source", *NAME_COLUMNS, "commodity", "last"), pl.col("last")
    spans = loader.markets.with_columns(first=last - pl.duration(days=RECENT_DAYS))
    starts = spans.group_by(MARKET).agg(since=pl.col("first").max())

    def series_in(days: pl.DataFrame) -> pl.DataFrame:
        chunks = loader.chunks_within(days) or [loader.empty_chunk]
        return _series([(chunk, chunk.variants) for chunk in chunks])

    recent = series_in(spans).join(starts, on=MARKET, nulls_equal=True)
    found = [recent := recent.filter(last >= pl.col("since"))]
    if len(others := loader.markets.join(recent, on=MARKET, how="anti", nulls_equal=True)):
        found.append(
            series_in(loader.markets).join(others, on=MARKET, how="semi", nulls_equal=True)
        )
    return pl.concat(rows.select(columns) for rows in found)


def _series(parts: list[_Part]) -> pl.DataFrame:
    price = pl.col("price") * (pl.col("scale").last() / pl.col("scale"))
    series = _priced_variants(parts).group_by("series")
    return series.agg(
        pl.col([name for name in NAMES if name != "category"]).last(),
        pl.col("category").drop_nulls().last(),
        pl.col("first").min(),
        pl.col("last").max(),
        pl.col("days").sum(),
        price.drop_nulls().last(),
        pl.col("price_date").max(),
    )


def _priced_variants(parts: list[_Part]) -> pl.DataFrame:
    """The variants that have a price, the latest last."""
    return pl.concat(variants for _, variants in parts).drop_nulls("last").sort("last")


def _in_latest_unit(rows: pl.DataFrame, parts: list[_Part], *prices: str) -> pl.DataFrame:
    variants = _priced_variants(parts)
    factor = pl.col("scale").last().over("series") / pl.col("scale")
    factors = variants.select("variant", factor=factor).filter(pl.col("factor") != 1).unique()
    if len(factors):
        rows = rows.join(factors, on="variant", how="left")
        rows = rows.with_columns(pl.col(prices) * pl.col("factor").fill_null(1)).drop("factor")
    return rows.drop("variant")


def _selected_rows(rows: pl.DataFrame, chunk: PriceChunk, variants: pl.DataFrame) -> pl.DataFrame:
    if len(variants) == len(chunk.variants):
        return rows
    return rows.filter(pl.col("variant").is_in(variants["variant"].implode()))


def _unknown(kind: str, names: Iterable[str], known: Iterable[str | None]) -> list[Localized]:
    choices = set(filter(None, known))
    return [unknown_name(kind, name, choices) for name in names if name not in choices]
