"""The prices selected for one analysis, as the data frames that the analyses need."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import NAMES, PriceChunk
from marketday.analysis.errors import Note, TooLittleHistory, format_names
from marketday.analysis.loader import Loader
from marketday.analysis.scope import Scope, matches_product
from marketday.errors import UsageError, suggestion
from marketday.option_names import option
from marketday.read.quotes import QUOTE

RECENT_DAYS: Final = 183
"""A series with no quote for six months is not current. WFP uses the same limit."""

_EMPTY_CHUNK = PriceChunk.of(pl.LazyFrame(schema=QUOTE), date.min, date.max)


@dataclass(frozen=True)
class PriceFrames:
    loader: Loader
    scope: Scope
    end: date
    note: Note

    def series(self, first: date = date.min) -> pl.DataFrame:
        """The series quoted in the year of `first` or later, with their latest names."""
        parts = pl.concat(selected for _, selected in self._selected_chunks(first)).sort("last")
        return parts.group_by("series").agg(
            pl.col(NAMES).last(),
            pl.col("first").min(),
            pl.col("last").max(),
            pl.col("days").sum(),
            pl.col("price").drop_nulls().last(),
        )

    def days(self, first: date = date.min, last: date = date.max) -> pl.DataFrame:
        """Daily prices, unsorted. Typing errors are included and marked."""
        within = pl.col("date").is_between(first, last)
        return pl.concat(
            _rows_of_series(chunk.days, selected, chunk)
            .filter(within)
            .with_columns(source=pl.lit(selected["source"].first(), pl.String))
            for chunk, selected in self._selected_chunks(first, last)
        )

    def means(self, by: str, first: date = date.min) -> pl.DataFrame:
        """Each series' mean in each period, from the period that contains `first`."""
        first = resample.start_of(first, by)
        if by != "month":
            return resample.means(self.days(first), by)
        parts = [
            _rows_of_series(chunk.months, selected, chunk)
            for chunk, selected in self._selected_chunks(first)
        ]
        return resample.merge_means(parts).filter(pl.col("period") >= first)

    @cached_property
    def latest(self) -> date:
        """The newest day that has a price."""
        for first in sorted({y.first for y in self.loader.years if y.first <= self.end})[::-1]:
            if isinstance(found := self.series(first)["last"].max(), date):
                return found
        raise TooLittleHistory(
            "The selection has no prices to analyse. Provisional days and doubtful quotes are "
            "not used."
        )

    def current(self) -> pl.DataFrame:
        """The recently quoted series. The column `today` is the latest day of their market."""
        since = resample.before(self.latest, RECENT_DAYS)
        series = self.series(since).filter(pl.col("last") >= since)
        if stale := sorted(self._markets() - set(series["market"])):
            self.note(
                f"Skipped {format_names(stale)}: no prices since {since}. "
                f"Use {option('market')} or {option('end')} to see older prices."
            )
        return series.with_columns(today=pl.col("last").max().over("market"))

    def note_if_incomplete(self, by: str, means: pl.DataFrame) -> None:
        """Note that the last period is incomplete, unless the source has one price per period."""
        following = resample.after(resample.start_of(self.latest, by), 1, by)
        if (following - self.latest).days > 1 and (means["days"] > 1).any():
            self.note(f"The last {by} has prices only up to {self.latest}.")

    def check_names(self) -> None:
        """Raise `UsageError` for an unknown name, rather than report too little history."""
        scope = self.scope
        if not self.loader.years:
            return
        if scope.markets:
            _check_known("market", scope.markets, self.loader.markets["market"])
        for product in scope.products:
            if self.series().filter(matches_product(*product)).is_empty():
                known = self.loader.quotes.scan().select("product", "commodity").unique().collect()
                if known.filter(matches_product(*product)).is_empty():
                    _check_known("product", product[:1], known["product"])
        if scope.categories and self.series().is_empty():
            known = self.loader.quotes.scan().select("category").unique().collect()
            _check_known("category", scope.categories, known["category"])

    def _markets(self) -> set[str]:
        if self.scope.products or self.scope.specs or self.scope.units:
            return set(self.series()["market"])
        begun = self.loader.markets.filter(pl.col("first") <= self.end)
        return set(self.scope.markets or begun["market"])

    def _selected_chunks(
        self, first: date, last: date = date.max
    ) -> list[tuple[PriceChunk, pl.DataFrame]]:
        chunks = self.loader.chunks(self.scope, first, min(last, self.end))
        parts = map(self._select, chunks)
        return [part for part in parts if len(part[1])] or [(_EMPTY_CHUNK, _EMPTY_CHUNK.series)]

    @cached_property
    def _select(self) -> Callable[[PriceChunk], tuple[PriceChunk, pl.DataFrame]]:
        """Cuts a chunk at `end` and selects its series. Cached, since an analysis repeats it."""
        conditions, end = self.scope.conditions(), self.end

        @cache
        def select(whole: PriceChunk) -> tuple[PriceChunk, pl.DataFrame]:
            chunk = whole.until(end)
            return chunk, chunk.series.filter(*conditions, True)

        return select


def _rows_of_series(rows: pl.DataFrame, selected: pl.DataFrame, chunk: PriceChunk) -> pl.DataFrame:
    if len(selected) == len(chunk.series):
        return rows
    return rows.filter(pl.col("series").is_in(selected["series"].implode()))


def _check_known(what: str, names: Iterable[str], known: pl.Series) -> None:
    choices = set(known.drop_nulls())
    for name in names:
        if name not in choices:
            advice = suggestion(name, choices)
            if len(advice) > 200:
                advice = f"Known: {format_names(sorted(choices), 10)}."
            raise UsageError(f'{option(what)}: the store has no prices for "{name}". {advice}')
