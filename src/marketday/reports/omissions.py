"""The notes on what a report leaves out."""

from collections.abc import Iterator

import polars as pl

from marketday.analysis import alerts
from marketday.analysis.notes import message as analysis_message
from marketday.analysis.notes import period_word
from marketday.analysis.omissions import note_left_out, note_partial_periods
from marketday.analysis.price_frames import PriceFrames
from marketday.config.reports import ReportSpec
from marketday.localized import name_list
from marketday.read.notes import IncompleteNote
from marketday.reports.basis import FAILURES, Basis
from marketday.reports.figures import Figures
from marketday.reports.wording import message


def note_gone(
    prices: PriceFrames, spec: ReportSpec, before: pl.DataFrame, now: pl.DataFrame
) -> None:
    """Note the markets and the series that had prices in the previous period only.

    A basket has its own notes about its items.
    """
    gone, period = before.join(now, on="series", how="anti"), period_word(spec.by)
    if len(absent := gone.join(now, on="label", how="anti")):
        prices.note(
            message("absent_markets", period=period, markets=name_list(sorted(absent["label"])))
        )
    own = gone.join(now, on="label", how="semi").sort("label", "product", "spec", "unit")
    if len(own) and not spec.basket:
        prices.note(message("gone", count=len(own), period=period, series=prices.series_list(own)))


def note_omissions(figures: Figures) -> None:
    prices, period = figures.items.prices, figures.period
    compared = [each.first for each in period.compared]
    means = figures.means.filter(pl.col("period").is_in(compared))
    note_partial_periods(prices, period.by, means, open_period=False)  # the headline says that
    if count := figures.sparse_changes:
        prices.note(analysis_message("sparse_changes", count=count, period=period_word(period.by)))
    note_left_out(prices, period.previous.first, used=pl.col("date") >= compared[-1])
    if period.by == "month" and not prices.deflator:
        series = figures.items.members.join(figures.items.table, on="item").unique("series")
        for text in alerts.index_notes(prices, series, period.first):
            prices.note(text)


def gap_notes(basis: Basis) -> Iterator[str]:
    """A gap in the report's own period makes it incomplete. One in a compared period does not."""
    for (gap, source), days in basis.gaps.items():
        if gap not in FAILURES:
            continue
        if own := [day for day in days if day in basis.periods[0]]:
            yield IncompleteNote.of(message("incomplete", source=source, days=name_list(own, 7)))
        if earlier := [day for day in days if day not in basis.periods[0]]:
            yield message("earlier_gap", source=source, days=name_list(earlier, 7))
