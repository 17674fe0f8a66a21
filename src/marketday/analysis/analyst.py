"""`Workspace.analyze`."""

from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache
from typing import BinaryIO, Unpack

import polars as pl

from marketday import export
from marketday.analysis import alerts, averages, comparison, forecasts, geks, movers, seasons
from marketday.analysis.backtest import GRAINS
from marketday.analysis.cache import Cache
from marketday.analysis.daily import KEY, PriceChunk
from marketday.analysis.loader import Loader
from marketday.analysis.price_frames import Prices
from marketday.analysis.scope import Choice, Scope
from marketday.arguments import Day, Names, StrPath, days, listed
from marketday.clean import Vocabulary
from marketday.config.settings import Settings
from marketday.errors import UsageError
from marketday.read.quotes import Overlap, Quotes
from marketday.store import Store, translate_errors

_MEGABYTE = 2**20


class Analyst:
    """Answers from the store as it is now. Several threads may share one.

    Each method takes `source`, `market`, `product`, `exact`, `spec` and `unit` to choose series,
    and `note`, a function that is told what was left out. `end` sets the clock back to that day.
    "The series" among the columns are source, market, product, spec, unit and currency. Changes
    and errors are shares: 0.25 is 25%. With too few prices, `TooLittleHistory` is raised.
    """

    def __init__(
        self,
        store: Store,
        settings: Settings,
        overlap: Overlap,
        vocabulary: Callable[[], Vocabulary],
    ) -> None:
        self._store, self._settings, self._overlap = store, settings, overlap
        self._vocabulary = cache(vocabulary)
        self._readers = Cache(16)
        self._stretches = Cache(512 * _MEGABYTE, PriceChunk.size)
        self._answers = Cache(64 * _MEGABYTE, lambda kept: kept[0].estimated_size() + 20_000)

    def index(
        self,
        by: str = "month",
        *,
        category: Names = (),
        start: Day = None,
        end: Day = None,
        **choice: Unpack[Choice],
    ) -> pl.DataFrame:
        """The GEKS-Jevons index: `period`, which is its first day, and `index`, from 100."""
        _one_of("--by", by, ("day", "week", "month"))
        first, last = days(start, end)
        return self._answer(choice, last, geks.index, by, first, category=category)

    def movers(
        self, over: str = "week", *, limit: int = 10, end: Day = None, **choice: Unpack[Choice]
    ) -> pl.DataFrame:
        """Up to `limit` rises and as many falls, from the largest rise to the largest fall.

        The series, `since`, `before`, `date`, `price` and `change`.
        """
        _one_of("--over", over, movers.SLACK)
        _between("--limit", limit, 1, 10**9)
        return self._answer(choice, days(None, end)[1], movers.movers, over, limit)

    def average(
        self,
        by: str = "month",
        *,
        start: Day = None,
        end: Day = None,
        to: StrPath | BinaryIO | None = None,
        format: str | None = None,
        **choice: Unpack[Choice],
    ) -> pl.DataFrame:
        """Mean prices in the latest period, or in all from `start` on.

        `period`, the series, `price`, `change`, `year_change` and `days`. The report is also
        written `to` a file, as products by markets.
        """
        _one_of("--by", by, ("week", "month"))
        first, last = days(start, end)
        rows = self._answer(choice, last, averages.averages, by, first)
        if to is not None:
            report = averages.by_markets(rows, by)
            export.save([report], report.schema, format, to)
        return rows

    def seasons(self, *, end: Day = None, **choice: Unpack[Choice]) -> pl.DataFrame:
        """Each month's normal price, with this year's against it.

        The series, `month` from 1 to 12, `normal`, `low` and `high` over so many earlier `years`,
        then this `year`, its `price`, and that price's `change` on the normal one.
        """
        return self._answer(choice, days(None, end)[1], seasons.seasons)

    def alerts(
        self,
        *,
        method: Names = (),
        normal: bool = False,
        start: Day = None,
        end: Day = None,
        **choice: Unpack[Choice],
    ) -> pl.DataFrame:
        """Unusual prices of the latest month and the last 30 days, or of all from `start` on.

        `method`, `level`, the series, `date`, `price`, `expected` and `score`. The levels of
        "alps" are stress, alert and crisis; of "ifpa", moderately_high and abnormally_high; of
        "spike", spike, drop and typing_error. With `normal`, the level normal is listed too.
        """
        methods = tuple(listed(method) or alerts.NEEDS)
        for name in methods:
            _one_of("--method", name, alerts.NEEDS)
        first, last = days(start, end)
        return self._answer(choice, last, alerts.alerts, methods, first, normal)

    def forecast(
        self,
        by: str | None = None,
        *,
        horizon: int | None = None,
        level: int = 80,
        end: Day = None,
        **choice: Unpack[Choice],
    ) -> pl.DataFrame:
        """The next periods' prices, each with an interval meant to hold `level` in 100 of them.

        The series, `by`, `date`, `forecast`, `low`, `high`, and the `model` that made them. That
        is "last price" unless the `challenger`, the best model, won: the backtest's errors are
        `model_error` and `last_price_error`.
        """
        if by is not None:
            _one_of("--by", by, GRAINS)
        if horizon is not None:
            _between("--horizon", horizon, 1, 90)
        _between("--level", level, 50, 95)
        return self._answer(choice, days(None, end)[1], forecasts.forecasts, by, horizon, level)

    def compare(
        self,
        currency: str | None = None,
        *,
        within: int = 7,
        end: Day = None,
        **choice: Unpack[Choice],
    ) -> pl.DataFrame:
        """Each commodity's latest prices across markets, the cheapest first.

        `commodity`, `trade` (wholesale or retail), the series, `date`, `price` as quoted,
        `price_per_kg` `in_currency`, and how far that is above the cheapest as a `spread` and as a
        share, `premium`. Where those are null, a "weight" or a "rate" is `missing`.
        """
        _between("--within", within, 1, 183)
        code = self._settings.overridden({"currency": currency}).currency if currency else None
        preferred, last = self._settings.currency, days(None, end)[1]
        return self._answer(choice, last, comparison.compare, code, preferred, within)

    def history(
        self, *, start: Day = None, end: Day = None, **choice: Unpack[Choice]
    ) -> pl.DataFrame:
        """A row for each series and day: the series, `date`, `low`, `avg`, `high`, `typing_error`.

        Empty where nothing matches.
        """
        first, last = days(start, end)
        with self._prices(choice, last) as prices:
            rows = prices.days(first).join(prices.series(first).select("series", *KEY), on="series")
        rows = rows.select("source", *KEY, "date", "low", "avg", "high", "typing_error")
        return rows.sort(*KEY, "date")

    def series(self, **choice: Unpack[Choice]) -> pl.DataFrame:
        """The series, `commodity`, `category`, the `first` and `last` of its `days`, last `price`.

        Empty where nothing matches.
        """
        with self._prices(choice, date.max) as prices:
            return prices.series().drop("series").sort(KEY)

    def _answer(
        self,
        choice: Choice,
        end: date,
        method: Callable[..., pl.DataFrame],
        *options: Hashable,
        category: Names = (),
    ) -> pl.DataFrame:
        def work_out() -> tuple[pl.DataFrame, list[str]]:
            notes: list[str] = []
            noting = replace(prices, note=notes.append)
            noting.check_names()
            return method(noting, *options), notes

        with self._prices(choice, end, category) as prices:
            snapshot = prices.reader.quotes.snapshot
            if not snapshot.id:
                self._store.require()
            question = snapshot.id, snapshot.version, prices.scope, end, method, options
            rows, notes = self._answers.get(question, work_out)
        for note in notes:
            prices.note(note)
        return rows.clone()

    @contextmanager
    def _prices(self, choice: Choice, end: date, category: Names = ()) -> Iterator[Prices]:
        scope = Scope.of(choice, category, self._overlap, self._vocabulary)
        with translate_errors(self._store.url):
            snapshot = self._store.snapshot()
            reader = self._readers.get(
                (snapshot.id, snapshot.version, scope.sources),
                lambda: Loader(Quotes(snapshot, self._overlap, scope.sources), self._stretches),
            )
            yield Prices(reader, scope, end, choice.get("note") or (lambda _: None))


def _one_of(option: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise UsageError(f'{option}: "{value}" is none of {", ".join(known)}.')


def _between(option: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise UsageError(f"{option} is a number from {least} to {most:,}.")
