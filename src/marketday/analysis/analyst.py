"""The public analysis API, which `Workspace.analyze` returns."""

import logging
import time
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import BinaryIO, Unpack, cast

import polars as pl

from marketday.analysis import (
    alerts,
    averages,
    baskets,
    comparison,
    forecasts,
    geks,
    movers,
    seasons,
)
from marketday.analysis.basket_proposal import propose
from marketday.analysis.cache import MemoCache
from marketday.analysis.histories import PERIOD_SETTINGS
from marketday.analysis.omissions import note_left_out, note_real_prices
from marketday.analysis.price_frames import PriceFrames, recent_series
from marketday.analysis.price_reader import PriceReader, note_of
from marketday.analysis.result_file import Reshape, ResultFile
from marketday.analysis.scope import Choice
from marketday.arguments import Day, Names, StrPath, days, listed
from marketday.config.reports import named
from marketday.config.settings import Settings
from marketday.config.weekdays import weekday_number
from marketday.errors import MarketdayError, UsageError
from marketday.localized import LANGUAGES, translate
from marketday.option_names import option
from marketday.read.series import NAME_COLUMNS, SERIES_KEY
from marketday.store import translate_errors

log = logging.getLogger(__name__)

_MAX_RESULT_BYTES = 64 * 2**20
_RESULT_OVERHEAD_BYTES = 20_000
_LAST_COLUMNS = ("region", "trade")
"""These come last in a result, so that the other columns keep their released positions."""


class Request(Choice, total=False):
    """What an analysis selects, and how its result is delivered."""

    to: StrPath | BinaryIO | None
    """A file that the result is also saved in."""
    format: str | None
    """One of the export formats. By default, the one that the file's name ends in."""
    language: str
    """Of notes, errors, and csv and xlsx files: "en" or "zh". The data frame is the same."""


class Analyst:
    """Analyses the current version of the store. It is thread-safe.

    Every method takes `source`, `market`, `region`, `product`, `exact`, `spec`, `unit` and
    `category` to select series, `real` for prices in one month's money, and `note`, a function that
    receives a message about anything that was skipped. With `end`, later prices are ignored. If
    there are too few prices, `TooLittleHistory` is raised.

    Every analysis also takes `to` and `format` to save its result, and a `language`.

    The "series columns" are source, market, product, spec, unit and currency, and at the end of
    the row region and trade. Changes and errors are fractions: 0.25 is 25%.
    """

    def __init__(self, prices: PriceReader, settings: Settings) -> None:
        self._prices, self._settings = prices, settings
        self._results = MemoCache(
            _MAX_RESULT_BYTES, lambda result: result[0].estimated_size() + _RESULT_OVERHEAD_BYTES
        )

    def index(  # type: ignore[misc]  # `category` is also in `Request`, but was released by name
        self,
        by: str = "month",
        *,
        category: Names = (),
        start: Day = None,
        end: Day = None,
        **choice: Unpack[Request],
    ) -> pl.DataFrame:
        """The GEKS-Jevons price index.

        Columns: `period` (its first day) and `index`, which starts at 100.
        """
        _check_choice("by", by, ("day", "week", "month"))
        first, last = days(start, end)
        request = cast(Request, choice | {"category": category})
        return self._answer("index", request, last, geks.index, by, first)

    def movers(
        self, over: str = "week", *, limit: int = 10, end: Day = None, **choice: Unpack[Request]
    ) -> pl.DataFrame:
        """Up to `limit` rises and `limit` falls, sorted from the largest rise to the largest fall.

        Columns: the series columns, `since`, `before`, `date`, `price`, `change` and
        `since_source`, the source of the earlier price.
        """
        _check_choice("over", over, movers.TOLERANCE_DAYS)
        _check_range("limit", limit, 1, 10**9)
        return self._answer("movers", choice, days(None, end)[1], movers.movers, over, limit)

    def average(
        self,
        by: str = "month",
        *,
        start: Day = None,
        end: Day = None,
        to: StrPath | BinaryIO | None = None,
        format: str | None = None,
        language: str = "en",
        **choice: Unpack[Choice],
    ) -> pl.DataFrame:
        """Mean prices in the latest period, or in every period from `start` on.

        Columns: `period`, the series columns, `price`, `change`, `year_change`, and the number
        of `days` from the `first` to the `last`. A csv or xlsx file has products as rows and
        markets as columns instead.
        """
        _check_choice("by", by, ("week", "month"))
        first, last = days(start, end)
        request = Request(**choice, to=to, format=format, language=language)
        pivot = partial(averages.pivot_by_market, by)
        return self._answer("average", request, last, averages.averages, by, first, reshape=pivot)

    def basket(
        self,
        name: str,
        by: str = "month",
        *,
        items: bool = False,
        week_start: str | None = None,
        start: Day = None,
        end: Day = None,
        **choice: Unpack[Request],
    ) -> pl.DataFrame:
        """The cost of a basket of the settings in each period.

        Columns: `period`, `cost`, `per_kg`, `change`, `year_change`, the items that are `missing`
        or `filled` in, and `currency`. A period that lacks an item has no cost.

        With `items`, there is a row for each period and item instead: `period`, `item`, `quantity`,
        `unit`, `price`, `cost`, `change`, `year_change`, the number of `markets`, the `products`
        that it stands for, the period that it is `filled_from`, and `currency`.
        """
        _check_choice("by", by, ("day", "week", "month"))
        first, last = days(start, end)
        options = named("basket", name, self._settings.baskets), by, weekday_number(week_start)
        held = self._prices.held_days()
        return self._answer(
            "basket", choice, last, baskets.basket, name, *options, first, items, held
        )

    def baskets(self) -> dict[str, str]:
        """The title of each basket of the settings, by its name."""
        return {name: basket.title or name for name, basket in self._settings.baskets.items()}

    def propose_basket(self, *, end: Day = None, **choice: Unpack[Choice]) -> str:
        """A basket of the best-quoted staples, as TOML for `marketday.toml`."""
        with self._prices.open(choice, days(None, end)[1]) as prices:
            self._prices.store.require()
            prices.require_known_names()
            return propose(prices, self._settings.baskets)

    def seasons(self, *, end: Day = None, **choice: Unpack[Request]) -> pl.DataFrame:
        """Each month's normal price, compared with this year's price.

        Columns: the series columns, `month` (1 to 12), the `normal`, `low` and `high` price of
        earlier years, the number of those `years`, the current `year`, its `price`, and the
        `change` of that price from the normal one.
        """
        return self._answer("seasons", choice, days(None, end)[1], seasons.seasons)

    def alerts(
        self,
        *,
        method: Names = (),
        normal: bool = False,
        start: Day = None,
        end: Day = None,
        **choice: Unpack[Request],
    ) -> pl.DataFrame:
        """Unusual prices in the latest month and the last 30 days, or from `start` on.

        Columns: `method`, `level`, the series columns, `date`, `price`, `expected` and `score`.

        The levels are stress, alert and crisis for "alps"; moderately_high and abnormally_high for
        "ifpa"; and spike, drop and typing_error for "spike". With `normal`, prices at the level
        normal are listed too.
        """
        first, last = days(start, end)
        methods = _alert_methods(method)
        return self._answer("alerts", choice, last, alerts.alerts, methods, first, normal)

    def forecast(
        self,
        by: str | None = None,
        *,
        horizon: int | None = None,
        level: int = 80,
        end: Day = None,
        **choice: Unpack[Request],
    ) -> pl.DataFrame:
        """Forecast the next periods, with intervals that should contain `level`% of the prices.

        Columns: the series columns, `by`, `date`, `forecast`, `low`, `high` and the `model` used.
        The model is "last price" unless the `challenger`, "pooled", won that step's backtest in the
        source and category. `model_error` and `last_price_error` are their errors on this series.
        """
        if by is not None:
            _check_choice("by", by, PERIOD_SETTINGS)
        if horizon is not None:
            _check_range("horizon", horizon, 1, 90)
        _check_range("level", level, 50, 95)
        last = days(None, end)[1]
        return self._answer("forecast", choice, last, forecasts.forecasts, by, horizon, level)

    def compare(
        self,
        currency: str | None = None,
        *,
        within: int = 7,
        end: Day = None,
        **choice: Unpack[Request],
    ) -> pl.DataFrame:
        """Each commodity's latest prices across markets, the cheapest first.

        Columns: `commodity`, `trade` (wholesale or retail), the series columns, `date`, `price` as
        quoted, `price_per_kg`, its currency `in_currency`, and the difference from the cheapest
        price as an amount (`spread`) and as a fraction (`premium`). If a price cannot be converted,
        these figures are null and `missing` is "weight" or "rate".
        """
        _check_range("within", within, 1, 183)
        code = self._settings.overridden({"currency": currency}).currency if currency else None
        preferred, last = self._settings.currency, days(None, end)[1]
        return self._answer("compare", choice, last, comparison.compare, code, preferred, within)

    def history(
        self, *, start: Day = None, end: Day = None, **choice: Unpack[Choice]
    ) -> pl.DataFrame:
        """One row for each series and day. The result is empty if nothing matches.

        Columns: the series columns, `date`, `low`, `avg`, `high` and `typing_error`.
        """
        first, last = days(start, end)
        with self._prices.open(choice, last) as prices:
            _note_unknown_names(prices)
            note_left_out(prices, first, typing_errors=False)
            names = prices.series(first).select("series", *NAME_COLUMNS)
            rows = prices.days(first).join(names, on="series")
        rows = rows.select("source", *NAME_COLUMNS, "date", "low", "avg", "high", "typing_error")
        return _in_released_order(rows.sort(*SERIES_KEY, "date"))

    def series(self, *, end: Day = None, **choice: Unpack[Choice]) -> pl.DataFrame:
        """One row for each series. The result is empty if nothing matches.

        Columns: the series columns, `commodity`, `category`, the `first` and `last` day, the number
        of `days`, and the last `price` that is no typing error, with its `price_date`.
        """
        with self._prices.open(choice, days(None, end)[1]) as prices:
            _note_unknown_names(prices)
            note_real_prices(prices, date.min)
            return _in_released_order(prices.series().drop("series").sort(SERIES_KEY))

    def recent_series(self) -> pl.DataFrame:
        """The series of each market's last six months. It is quicker than `series`.

        Columns: the series columns, `commodity` and the `last` day. If a market has no price in
        the six months up to its last stored day, all of its series are listed.
        """
        with self._prices.open({}, date.max) as prices:
            return _in_released_order(recent_series(prices.loader).sort(SERIES_KEY))

    def sources(self) -> list[str]:
        """The sources that have prices, in order of precedence."""
        with translate_errors(self._prices.store.url):
            return self._prices.overlap.in_order(self._prices.store.snapshot().active_sources())

    def price_indices(self) -> dict[str, list[date]]:
        """The sources that have a consumer price index, and the first day of each of its months."""
        with translate_errors(self._prices.store.url):
            snapshot = self._prices.store.snapshot()
            names = snapshot.active_sources("cpi")
            return {name: sorted(snapshot.ledger(name, "cpi").days) for name in names}

    def quotes(
        self, *, start: Day = None, end: Day = None, **choice: Unpack[Choice]
    ) -> pl.DataFrame:
        """The rows of `Workspace.quotes` that the selected series are made from."""
        first, last = days(start, end)
        with self._prices.open(choice, last) as prices:
            note_real_prices(prices, first)
            return prices.quotes(first)

    def latest(
        self,
        analysis: str,
        *,
        over: str = "week",
        method: Names = (),
        within: int = 7,
        end: Day = None,
        **choice: Unpack[Choice],
    ) -> date | None:
        """The latest `end` for which "movers", "alerts" or "compare" has an answer, if any."""
        _check_choice("over", over, movers.TOLERANCE_DAYS)
        searches: dict[str, Callable[[PriceFrames], date | None]] = {
            "movers": lambda prices: movers.latest_day(prices, over),
            "alerts": lambda prices: alerts.latest_day(prices, _alert_methods(method)),
            "compare": lambda prices: comparison.latest_day(prices, within),
        }
        _check_choice("analysis", analysis, searches)
        with self._prices.open(choice, days(None, end)[1]) as prices:
            return searches[analysis](prices)

    def _answer(
        self,
        analysis: str,
        request: Request,
        end: date,
        method: Callable[..., pl.DataFrame],
        *options: Hashable,
        reshape: Reshape | None = None,
    ) -> pl.DataFrame:
        """Run `method(prices, *options)`, save its result, and pass on its notes."""
        choice = request.copy()
        to, format = choice.pop("to", None), choice.pop("format", None)
        _check_choice("language", language := choice.pop("language", "en"), LANGUAGES)
        file = None if to is None else ResultFile.of(to, format)
        notes: list[str] = []
        choice["note"] = lambda text: notes.append(translate(text, language))
        try:
            rows = self._run(choice, end, method, *options)
        except MarketdayError as error:
            error.args = tuple(translate(part, language) for part in error.args)
            raise
        if file:  # first, because a note about an incomplete result may raise
            file.save(analysis, rows, notes, language, choice.get("real"), reshape)
        for text in notes:
            note_of(request)(text)
        return rows

    def _run(
        self,
        choice: Choice,
        end: date,
        method: Callable[..., pl.DataFrame],
        *options: Hashable,
    ) -> pl.DataFrame:
        def compute() -> tuple[pl.DataFrame, list[str]]:
            started = time.monotonic()
            notes: list[str] = []
            recording = replace(prices, note=notes.append)
            recording.require_known_names()
            rows = _in_released_order(method(recording, *options))
            # Parallel sums differ in their last digits from one run to the next.
            rows = rows.with_columns(pl.col(pl.Float64).round(9) + 0.0)
            seconds = time.monotonic() - started
            log.info("Computed %s: %d rows in %.2f s", method.__name__, len(rows), seconds)
            return rows, notes

        with self._prices.open(choice, end) as prices:
            snapshot = prices.loader.quotes.snapshot
            if not snapshot.id:
                self._prices.store.require()
            # Notes name options, so a result is cached separately for each spelling of them.
            question = prices.scope, end, method, options, option("end")
            key = snapshot.id, snapshot.version, prices.loader.rules, question
            rows, notes = self._results.get(key, compute)
        for note in notes:
            prices.note(note)
        return rows.clone()


def _note_unknown_names(prices: PriceFrames) -> None:
    for text in prices.unknown_names():
        prices.note(text)


def _in_released_order(rows: pl.DataFrame) -> pl.DataFrame:
    """A comparison has always had `trade` as its second column."""
    last = [name for name in _LAST_COLUMNS if name in rows.columns[2:]]
    return rows.select(pl.exclude(last), *last) if last else rows


def _alert_methods(names: Names) -> tuple[str, ...]:
    for name in listed(names):
        _check_choice("method", name, alerts.METHODS)
    return tuple(listed(names) or alerts.METHODS)


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f'{option(name)}: "{value}" is invalid. Use one of {", ".join(choices)}.')


def _check_range(name: str, value: int, minimum: int, maximum: int) -> None:
    if not minimum <= value <= maximum:
        raise UsageError(f"{option(name)} must be a number from {minimum} to {maximum:,}.")
