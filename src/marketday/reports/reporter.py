"""Makes a report: chooses its period, computes its figures and writes its document."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import cast

import polars as pl

from marketday.analysis import TooLittleHistory, resample
from marketday.analysis.basket_items import basket_items
from marketday.analysis.baskets import BasketCosts
from marketday.analysis.items import labelled_series
from marketday.analysis.notes import message as analysis_message
from marketday.analysis.notes import period_word
from marketday.analysis.omissions import note_left_out, note_partial_periods
from marketday.analysis.price_frames import PriceFrames
from marketday.analysis.price_reader import PriceReader
from marketday.analysis.scope import Choice
from marketday.config.reports import Basket, ReportSpec, named
from marketday.config.settings import Settings
from marketday.config.weekdays import WEEKDAYS
from marketday.errors import UsageError
from marketday.localized import name_list
from marketday.monitor.coverage import Coverage
from marketday.option_names import option
from marketday.read.notes import IncompleteNote, Note, day_range
from marketday.reports import details
from marketday.reports.basis import FAILURES, Basis
from marketday.reports.document import Document, Section
from marketday.reports.figures import Figures
from marketday.reports.grouping import group_items
from marketday.reports.headline import Headline
from marketday.reports.period import HABIT_DAYS, ReportPeriod
from marketday.reports.result import PriceReport
from marketday.reports.sections import Sections
from marketday.reports.wording import Wording, message
from marketday.store import Snapshot

_CHOICE = {"source", "market", "region", "category", "product", "real"}
_ITEM_NAMES = ("product", "spec", "unit", "currency", "trade")
_ALERTS = pl.Schema(
    {"item": pl.UInt32()}
    | dict.fromkeys(("market", "method", "level"), pl.String())
    | {"date": pl.Date(), "price": pl.Float64(), "expected": pl.Float64()}
)


@dataclass(frozen=True)
class Reporter:
    reader: PriceReader
    settings: Settings
    coverage_of: Callable[[Snapshot, str], Coverage]

    def make(
        self, spec: ReportSpec, day: date | None, version: int | None, note: Note
    ) -> PriceReport:
        """The report of the period that contains `day`, or else of the last whole period.

        `note` gets the report's own notes, and advice that does not belong in the document.
        """
        today = date.today()  # noqa: DTZ011
        choice = cast(Choice, spec.model_dump(include=_CHOICE) | {"note": lambda _: None})
        with self.reader.open(choice, max(today, day or today), version) as opened:
            prices = replace(opened, week_start=WEEKDAYS.index(spec.week_start))
            if unknown := prices.unknown_names():
                raise UsageError(unknown[0])
            period, open_until = self._period(spec, prices, day, today, note)
            notes: list[str] = []
            figures = self._figures(
                spec, replace(prices, end=period.last, note=notes.append), period
            )
            report = self._report(spec, figures, open_until, notes)
        for text in report.notes:
            note(text)
        return report

    def _period(
        self, spec: ReportSpec, prices: PriceFrames, day: date | None, today: date, note: Note
    ) -> tuple[ReportPeriod, date | None]:
        """The period, and the latest day with prices if more are due in it."""
        series = self._series(spec, prices)
        first, latest = min(series["first"]), max(series["last"])

        def days_from(since: date) -> list[date]:
            days = prices.days(since).join(series, on="series", how="semi")
            return days["date"].unique().sort().to_list()

        def period_of(day: date) -> ReportPeriod:
            return ReportPeriod.containing(day, spec.by, prices.week_start)

        if day and not period_of(first).first <= day <= period_of(latest).last:
            raise TooLittleHistory(_no_prices_in(day, first, latest, spec))
        period = period_of(day or latest)
        if period.is_whole(days_from(resample.before(latest, HABIT_DAYS)), today):
            return period, None
        values = {"period": period_word(spec.by), "last": latest, "date": option("date", latest)}
        if day:
            return period, latest
        if not (earlier := [day for day in days_from(date.min) if day < period.first]):
            raise TooLittleHistory(message("no_whole_period", **values))
        note(message("skipped_open_period", **values))
        return period_of(earlier[-1]), None

    def _series(
        self, spec: ReportSpec, prices: PriceFrames, first: date = date.min
    ) -> pl.DataFrame:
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
        empty = message(
            "empty_period", days=day_range(period.first, period.last), date=option("date")
        )
        series = self._series(spec, prices, period.previous.first)
        means = prices.means(spec.by, period.first)
        if (now := series.join(means, on="series", how="semi")).is_empty():
            raise TooLittleHistory(empty)
        _note_gone(prices, spec.by, series, now)
        if not spec.basket:
            return Figures(period, group_items(prices, now), None)
        costs = BasketCosts.of(prices, spec.basket, self._basket(spec), spec.by, period.first)
        costs.note_gaps()
        return Figures(period, costs.items, costs)

    def _report(
        self, spec: ReportSpec, figures: Figures, open_until: date | None, notes: list[str]
    ) -> PriceReport:
        prices, period, summary = figures.items.prices, figures.period, figures.summary
        snapshot = prices.loader.quotes.snapshot
        basis = Basis.of(figures, lambda source: self.coverage_of(snapshot, source))
        _note_omissions(figures)
        ranking, volumes = details.market_ranking(figures), details.volumes(figures)
        alerts = details.period_alerts(figures)

        language = spec.language or self.settings.language
        has_trades = summary["trade"] is None
        words = Wording(language, spec.by, prices.loader.rules.vocabulary, has_trades)
        headline, sections = (
            Headline(spec, figures, basis, words, open_until),
            Sections(figures, words),
        )
        notes = list(dict.fromkeys(notes))
        command = _command(spec.model_copy(update={"language": language}), period, basis)
        parts = {
            "summary": sections.summary(headline.lead(), headline.basket_title),
            "movers": sections.movers(),
            "markets": sections.markets(ranking),
            "volumes": sections.volumes(volumes),
            "alerts": sections.alerts(alerts),
            "items": sections.all_items(),
            "basis": sections.basis(basis, notes, command),
        }
        blocks = {name: tuple(part) for name, part in parts.items()}
        filled = tuple(Section(words(name), own) for name, own in blocks.items() if own)
        subtitle = words.period(period)
        if spec.real:
            subtitle = words("in_real_prices", dates=subtitle, month=spec.real)
        notes += _failure_notes(basis)
        names = figures.table.select("item", *_ITEM_NAMES)
        found = _ALERTS.to_frame() if alerts is None else alerts
        shared = ("trade", "currency", "average", "cost", "change", "year_change")
        return PriceReport(
            period=period.first,
            last=period.last,
            by=spec.by,
            title=headline.title(),
            headline=headline.lead(),
            **{k: summary[k] for k in (*shared, "rose", "fell", "unchanged", "missing", "filled")},
            days=sorted(basis.days_in(period)["date"].unique()),
            held_back=basis.dates("held_back"),
            provisional=basis.dates("provisional"),
            sources=basis.sources,
            store_version=basis.store_version,
            complete=not any(isinstance(text, IncompleteNote) for text in notes),
            notes=notes,
            items=figures.table.drop("item", "direction"),
            markets=ranking,
            volumes=volumes,
            alerts=names.join(found, on="item", maintain_order="right").drop("item"),
            trend=figures.trend,
            document=Document(headline.title(), subtitle, language, period.last, filled),
        )


def _no_prices_in(day: date, first: date, latest: date, spec: ReportSpec) -> str:
    values = {"period": period_word(spec.by), "date": option("date", day)}
    return message("outside_history", days=day_range(first, latest), **values)


def _note_gone(prices: PriceFrames, by: str, before: pl.DataFrame, now: pl.DataFrame) -> None:
    """Note the markets and the series that had prices in the previous period only."""
    gone, period = before.join(now, on="series", how="anti"), period_word(by)
    if len(absent := gone.join(now, on="label", how="anti")):
        prices.note(
            message("absent_markets", period=period, markets=name_list(sorted(absent["label"])))
        )
    if len(own := gone.join(now, on="label", how="semi").sort("label", "product", "spec", "unit")):
        prices.note(message("gone", count=len(own), period=period, series=prices.series_list(own)))


def _note_omissions(figures: Figures) -> None:
    prices, period = figures.items.prices, figures.period
    compared = [each.first for each in (period, period.previous, period.years_before(1))]
    note_partial_periods(prices, period.by, figures.means.filter(pl.col("period").is_in(compared)))
    if count := figures.sparse_changes:
        prices.note(analysis_message("sparse_changes", count=count, period=period_word(period.by)))
    note_left_out(prices, period.previous.first)


def _failure_notes(basis: Basis) -> Iterator[str]:
    for (gap, source), days in basis.gaps.items():
        if gap in FAILURES and (own := [day for day in days if day in basis.periods[0]]):
            yield IncompleteNote.of(message("incomplete", source=source, days=name_list(own, 7)))


def _command(spec: ReportSpec, period: ReportPeriod, basis: Basis) -> str:
    """It has no path, because the report is sent to other people."""
    given = spec.model_dump(
        include=ReportSpec.model_fields.keys() - {"template"}, exclude_defaults=True
    )
    options = {"by": spec.by, "date": period.first, **given, "at_version": basis.store_version}
    words = ["marketday", "report"]
    for name, values in options.items():
        flag = "--lang" if name == "language" else f"--{name.replace('_', '-')}"
        for value in values if isinstance(values, tuple) else [values]:
            words += [flag, str(value)]
    return " ".join(
        word if word.replace("-", "").isalnum() else shlex.quote(word) for word in words
    )
