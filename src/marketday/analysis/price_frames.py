"""The prices that one question is about, in the shapes that the methods take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.daily import NAMES, PriceChunk
from marketday.analysis.errors import Note, TooLittleHistory, some_of
from marketday.analysis.loader import Loader
from marketday.analysis.scope import Scope, is_product
from marketday.errors import UsageError, suggestion
from marketday.read.quotes import QUOTE

RECENT_DAYS: Final = 183
"""What has not been quoted for six months has no present to report. WFP draws the same line."""

_NOTHING = PriceChunk.of(pl.LazyFrame(schema=QUOTE), date.min, date.max)


@dataclass(frozen=True)
class Prices:
    reader: Loader
    scope: Scope
    end: date
    note: Note

    def series(self, first: date = date.min) -> pl.DataFrame:
        """The series of the years from `first` on, under their latest names."""
        parts = pl.concat(chosen for _, chosen in self._parts(first)).sort("last")
        return parts.group_by("series").agg(
            pl.col(NAMES).last(),
            pl.col("first").min(),
            pl.col("last").max(),
            pl.col("days").sum(),
            pl.col("price").drop_nulls().last(),
        )

    def days(self, first: date = date.min, last: date = date.max) -> pl.DataFrame:
        """In no order, and with the typing errors, which are marked."""
        within = pl.col("date").is_between(first, last)
        return pl.concat(
            _only(stretch.days, chosen, stretch)
            .filter(within)
            .with_columns(source=pl.lit(chosen["source"].first(), pl.String))
            for stretch, chosen in self._parts(first, last)
        )

    def means(self, by: str, first: date = date.min) -> pl.DataFrame:
        """Each series' mean in each period, from the whole one in which `first` lies."""
        first = resample.start_of(first, by)
        if by != "month":
            return resample.means(self.days(first), by)
        parts = [_only(stretch.months, chosen, stretch) for stretch, chosen in self._parts(first)]
        return resample.merged(parts).filter(pl.col("period") >= first)

    @cached_property
    def latest(self) -> date:
        """The newest day that has a price."""
        for first in sorted({y.first for y in self.reader.years if y.first <= self.end})[::-1]:
            if isinstance(found := self.series(first)["last"].max(), date):
                return found
        raise TooLittleHistory(
            "There is no price to analyse among those chosen. Provisional days and doubtful "
            "quotes do not count."
        )

    def current(self) -> pl.DataFrame:
        """The series that were quoted lately, with their market's latest day as `today`."""
        since = resample.before(self.latest, RECENT_DAYS)
        series = self.series(since).filter(pl.col("last") >= since)
        if stale := sorted(self._markets() - set(series["market"])):
            self.note(
                f"No prices since {since}, so left out: {some_of(stale)}. "
                "--market or --to shows them."
            )
        return series.with_columns(today=pl.col("last").max().over("market"))

    def note_if_unfinished(self, by: str, means: pl.DataFrame) -> None:
        """A monthly source's one price stands for its month, so that is never unfinished."""
        following = resample.after(resample.start_of(self.latest, by), 1, by)
        if (following - self.latest).days > 1 and (means["days"] > 1).any():
            self.note(f"The last {by} has prices only up to {self.latest}.")

    def check_names(self) -> None:
        """A misspelt name is told apart from one that has too few prices."""
        scope = self.scope
        if not self.reader.years:
            return
        if scope.markets:
            _require("market", scope.markets, self.reader.markets["market"])
        for product in scope.products:
            if self.series().filter(is_product(*product)).is_empty():
                known = self.reader.quotes.scan().select("product", "commodity").unique().collect()
                if known.filter(is_product(*product)).is_empty():
                    _require("product", product[:1], known["product"])
        if scope.categories and self.series().is_empty():
            known = self.reader.quotes.scan().select("category").unique().collect()
            _require("category", scope.categories, known["category"])

    def _markets(self) -> set[str]:
        if self.scope.products or self.scope.specs or self.scope.units:
            return set(self.series()["market"])
        begun = self.reader.markets.filter(pl.col("first") <= self.end)
        return set(self.scope.markets or begun["market"])

    def _parts(self, first: date, last: date = date.max) -> list[tuple[PriceChunk, pl.DataFrame]]:
        stretches = self.reader.stretches(self.scope, first, min(last, self.end))
        parts = map(self._part_of, stretches)
        return [part for part in parts if len(part[1])] or [(_NOTHING, _NOTHING.series)]

    @cached_property
    def _part_of(self) -> Callable[[PriceChunk], tuple[PriceChunk, pl.DataFrame]]:
        """A stretch up to the end, and its series in scope. One question asks for it often."""
        conditions, end = self.scope.conditions(), self.end

        @cache
        def part_of(whole: PriceChunk) -> tuple[PriceChunk, pl.DataFrame]:
            stretch = whole.until(end)
            return stretch, stretch.series.filter(*conditions, True)

        return part_of


def _only(rows: pl.DataFrame, chosen: pl.DataFrame, stretch: PriceChunk) -> pl.DataFrame:
    if len(chosen) == len(stretch.series):
        return rows
    return rows.filter(pl.col("series").is_in(chosen["series"].implode()))


def _require(what: str, names: Iterable[str], known: pl.Series) -> None:
    choices = set(known.drop_nulls())
    for name in names:
        if name not in choices:
            advice = suggestion(name, choices)
            if len(advice) > 200:
                advice = f"Known: {some_of(sorted(choices), 10)}."
            raise UsageError(f'--{what}: the store has no prices of "{name}". {advice}')
