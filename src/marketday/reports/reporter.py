"""Makes a report from its options: chooses its period and its items."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import MAXYEAR, date, timedelta
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

import polars as pl

from marketday import arguments
from marketday.analysis import TooLittleHistory
from marketday.analysis.basket_items import basket_items
from marketday.analysis.baskets import BasketCosts
from marketday.analysis.items import labelled_series
from marketday.analysis.notes import message as analysis_message
from marketday.analysis.notes import period_word
from marketday.analysis.price_frames import PriceFrames
from marketday.analysis.price_reader import PriceReader
from marketday.analysis.scope import Choice
from marketday.arguments import Day, ReportOptions, StrPath
from marketday.config.reports import Basket, ReportSpec, named
from marketday.config.settings import Settings
from marketday.config.weekdays import WEEKDAYS
from marketday.errors import IncompleteError, MarketdayError, UsageError
from marketday.localized import Localized, translate
from marketday.monitor.coverage import Coverage
from marketday.option_names import option
from marketday.read.notes import IncompleteNote, Note, day_range, ignore_note
from marketday.reports.assembly import assemble
from marketday.reports.basis import Basis
from marketday.reports.figures import Figures
from marketday.reports.grouping import group_items
from marketday.reports.omissions import note_gone, note_omissions
from marketday.reports.period import ReportPeriod
from marketday.reports.report_file import ReportFile
from marketday.reports.result import PriceReport
from marketday.reports.wording import message
from marketday.store import Snapshot

_CHOICE_KEYS = {"source", "market", "region", "category", "product", "real"}


@dataclass(frozen=True)
class Reporter:
    reader: PriceReader
    settings: Settings
    folder: Path

    def run(
        self,
        name: str | None,
        options: Mapping[str, Any],
        day: Day,
        to: StrPath | BinaryIO | None,
        format: str | None,
        version: int | None,
        note: Note | None,
    ) -> PriceReport:
        """Do what `Workspace.report` says."""
        if unknown := options.keys() - {"by", *ReportOptions.__annotations__}:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        own = Path(options["template"]).absolute() if options.get("template") else None
        defaults = named("report", name, self.settings.reports) if name else ReportSpec()
        spec = defaults.overridden({**options, "template": own and str(own)})
        file = None if to is None else self.file(spec, to, format)
        if own and not (file and file.format == "docx"):
            raise UsageError(
                f"{option('template')} is for a .docx file. Name one with {option('to')}."
            )
        language, notes = spec.language or self.settings.language, list[str]()
        try:
            report = self.make(spec, arguments.day(day, option("date")), version, notes.append)
        except MarketdayError as error:
            error.args = tuple(translate(part, language) for part in error.args)
            raise
        if file:
            file.save(report.document)
        if note:
            for text in (*notes, *report.notes):
                note(translate(text, language))
        return report

    def file(self, spec: ReportSpec, to: StrPath | BinaryIO, format: str | None) -> ReportFile:
        template = self.folder / spec.template if spec.template else None
        return ReportFile.of(to, format, template, self.settings.hdfs)

    def make(
        self, spec: ReportSpec, day: date | None, version: int | None, advise: Note
    ) -> PriceReport:
        """The report of the period that contains `day`, or else of the last whole period.

        `advise` gets the messages that do not belong in the report.
        """
        today, notes = date.today(), list[str]()  # noqa: DTZ011
        spec = spec.model_copy(update={"language": spec.language or self.settings.language})
        with self.open(spec, max(today, day or today), version) as prices:
            # A month that was asked for has its prices, even if they have no index.
            dated = replace(prices, scope=replace(prices.scope, real=None)) if day else prices
            with self._naming_held_days(dated, spec.by, day):
                period, open_until = self.choose_period(spec, dated, day, today, advise)
                figures = self._figures(
                    spec, replace(prices, end=period.last, note=notes.append), period
                )
            note_omissions(figures)
            basis = Basis.of(figures, partial(self.coverage, prices.loader.quotes.snapshot))
            report = assemble(spec, figures, basis, open_until, list(dict.fromkeys(notes)))
            return report if day else self._with_later_gaps(report, figures, today)

    @contextmanager
    def open(self, spec: ReportSpec, end: date, version: int | None) -> Iterator[PriceFrames]:
        """The prices that a report selects. Their notes are ignored."""
        choice = cast(Choice, spec.model_dump(include=_CHOICE_KEYS) | {"note": ignore_note})
        with self.reader.open(choice, end, version) as prices:
            prices.require_known_names()
            yield replace(prices, week_start=WEEKDAYS.index(spec.week_start))

    def coverage(self, snapshot: Snapshot, source: str) -> Coverage:
        return Coverage.load(self.reader.store, snapshot, self.reader.catalog, source)

    def choose_period(
        self, spec: ReportSpec, prices: PriceFrames, day: date | None, today: date, advise: Note
    ) -> tuple[ReportPeriod, date | None]:
        """The period, and the latest day with prices if more are due in it."""
        series = self.series(spec, prices)
        first, latest = min(series["first"]), max(series["last"])

        def period_of(day: date) -> ReportPeriod:
            return ReportPeriod.containing(day, spec.by, prices.week_start)

        if day and not period_of(first).first <= day <= period_of(latest).last:
            raise TooLittleHistory(_no_prices_in(day, first, latest, spec))
        period = period_of(day or latest)
        is_current = (pl.col("last") >= period.previous.first).any().over("label")
        if latest >= period.last or period.is_whole(
            quoted_days(prices, series.filter(is_current)), today
        ):
            return period, None
        values = {"period": period_word(spec.by), "last": latest, "date": option("date", latest)}
        if day:
            return period, latest
        if not (earlier := [day for day in quoted_days(prices, series) if day < period.first]):
            raise TooLittleHistory(message("no_whole_period", **values))
        advise(message("skipped_open_period", **values))
        return period_of(earlier[-1]), None

    def series(self, spec: ReportSpec, prices: PriceFrames, first: date = date.min) -> pl.DataFrame:
        series = labelled_series(prices, first)
        if spec.basket:
            members = basket_items(prices, spec.basket, self._basket(spec)).members
            series = series.join(members, on="series", how="semi")
        elif spec.trade:
            series = series.filter(trade=spec.trade)
        if series.is_empty() and first == date.min:
            raise TooLittleHistory(analysis_message("no_prices"))
        return series

    def _basket(self, spec: ReportSpec) -> Basket:
        basket = named("basket", spec.basket or "", self.settings.baskets)
        if spec.trade and basket.trade not in (None, spec.trade):
            raise UsageError(message("other_trade", option=option("trade"), trade=basket.trade))
        return basket.model_copy(update={"trade": spec.trade or basket.trade})

    def _figures(self, spec: ReportSpec, prices: PriceFrames, period: ReportPeriod) -> Figures:
        series = self.series(spec, prices, period.previous.first)
        means = prices.means(spec.by, period.previous.first)
        before, now = (
            series.join(means.filter(period=each.first), on="series", how="semi")
            for each in (period.previous, period)
        )
        if now.is_empty():
            raise self._why_empty(spec, prices, period)
        markets = before["label"].n_unique()
        note_gone(prices, spec, before, now)
        if not spec.basket:
            return Figures(period, group_items(prices, now), None, markets)
        costs = BasketCosts.of(prices, spec.basket, self._basket(spec), spec.by, period.first)
        costs.note_gaps()
        return Figures(period, costs.items, costs, markets)

    @contextmanager
    def _naming_held_days(self, prices: PriceFrames, by: str, day: date | None) -> Iterator[None]:
        """A period that was asked for may lack its prices because they are held back."""
        try:
            yield
        except TooLittleHistory:
            if day and day.year < MAXYEAR:
                period = ReportPeriod.containing(day, by, prices.week_start)
                held = self.reader.held_days().within(prices.sources(), period.first, period.last)
                if text := held.note():
                    raise IncompleteError(text) from None
            raise

    def _with_later_gaps(self, report: PriceReport, figures: Figures, today: date) -> PriceReport:
        """The default period is an old one if later periods are held back or have no index."""
        prices, first = replace(figures.items.prices, end=today), report.last + timedelta(1)
        ended = ReportPeriod.containing(today, report.by, prices.week_start).previous.last
        held = self.reader.held_days().within(report.sources, first, ended)
        gaps = filter(None, (held.note(), _missing_index(prices, first)))
        notes = [IncompleteNote.of(text).in_language(report.document.language) for text in gaps]
        return replace(report, complete=False, notes=[*report.notes, *notes]) if notes else report

    def _why_empty(self, spec: ReportSpec, prices: PriceFrames, period: ReportPeriod) -> Exception:
        if spec.basket:
            prices = basket_items(prices, spec.basket, self._basket(spec)).prices
        if missing := _missing_index(prices, period.first):
            return IncompleteError(missing)
        days = day_range(period.first, period.last)
        return TooLittleHistory(message("empty_period", days=days, date=option("date")))


def _missing_index(prices: PriceFrames, first: date) -> Localized | None:
    """The message that names the months from `first` on that cannot have real prices."""
    if not prices.deflator:
        return None
    return prices.deflator.left_out(prices.days_without_index(first).rows())


def quoted_days(prices: PriceFrames, series: pl.DataFrame) -> list[date]:
    """The days on which any of the `series` has a price, in order."""
    days = prices.days().join(series, on="series", how="semi")
    return days["date"].unique().sort().to_list()


def _no_prices_in(day: date, first: date, latest: date, spec: ReportSpec) -> str:
    values = {"period": period_word(spec.by), "date": option("date", day)}
    return message("outside_history", days=day_range(first, latest), **values)
