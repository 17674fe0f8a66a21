"""Forecasts the next days, weeks or months of each series, with an interval."""

from dataclasses import replace

import polars as pl

from marketday.analysis import backtest, resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.histories import PERIOD_SETTINGS, histories
from marketday.analysis.notes import message, period_word
from marketday.analysis.omissions import note_left_out
from marketday.analysis.price_frames import RECENT_DAYS, PriceFrames
from marketday.localized import Localized, name_list
from marketday.read.notes import ignore_note
from marketday.read.series import NAME_COLUMNS, SERIES_KEY


def forecasts(prices: PriceFrames, by: str | None, horizon: int | None, level: int) -> pl.DataFrame:
    series = prices.current().select("series", "source", *NAME_COLUMNS)
    series = series.join(_periods(prices.days(), by), on="series").sort(SERIES_KEY)
    steps = {period: horizon or PERIOD_SETTINGS[period].horizon for period in series["by"]}
    found = pl.concat(_forecast_store(prices, period, steps[period], level) for period in steps)
    rows = series.join(found, on=["series", "by"], maintain_order="left_right")
    if len(short := series.join(rows, on="series", how="anti", maintain_order="left")):
        needs = [_need(found, period, steps[period], level) for period in set(short["by"])]
        need = message("forecast_needs", periods=name_list(sorted(needs)))
        if rows.is_empty():
            raise TooLittleHistory(message("too_few", need=need, series=prices.series_list(short)))
        prices.note(message("skipped", need=need, series=prices.series_list(short)))
    if len(untested := rows.filter(pl.col("challenger").is_null())):
        names = prices.series_list(untested.unique("series", maintain_order=True))
        prices.note(message("untested", series=names))
    _note_old_starts(prices, rows)
    note_left_out(prices, resample.before(prices.latest, RECENT_DAYS))
    return rows.drop("series")


def _note_old_starts(prices: PriceFrames, rows: pl.DataFrame) -> None:
    """Name the series whose forecasts begin with a period that was over before the newest price."""
    days = prices.loader.quotes.final_days["date"]
    newest = max(days.filter(days <= prices.end))
    starts = rows.unique("series", keep="first", maintain_order=True)
    ends = [resample.end_of(day, by) for day, by in starts.select("date", "by").rows()]
    if len(old := starts.filter(pl.Series(ends) < newest).sort("date", maintain_order=True)):
        prices.note(message("old_start", newest=newest, series=prices.series_list(old)))


def _need(found: pl.DataFrame, by: str, horizon: int, level: int) -> Localized:
    """How much history a series needs: less if others already make up a backtest."""
    count = backtest.MIN_HISTORY if by in found["by"] else backtest.min_periods(horizon, level)
    return message("number_of", count=count, period=period_word(by))


def _periods(days: pl.DataFrame, by: str | None) -> pl.DataFrame:
    """Each series' period: `by`, or else the one that suits how often it was quoted recently."""
    gap = pl.col("date").sort().tail(30).diff().dt.total_days().quantile(0.5, "higher")
    suited = pl.when(gap > 10).then(pl.lit("month")).when(gap > 1).then(pl.lit("week"))
    return days.group_by("series").agg(by=pl.lit(by) if by else suited.otherwise(pl.lit("day")))


def _forecast_store(prices: PriceFrames, by: str, horizon: int, level: int) -> pl.DataFrame:
    """The forecasts of every series of the sources, so that none depends on what is selected."""

    def compute() -> pl.DataFrame:
        everything = replace(prices, scope=scope, note=ignore_note, needs_base=False)
        rows = backtest.forecast_all(histories(everything, by), PERIOD_SETTINGS[by], horizon, level)
        value, width = pl.col("forecast"), pl.col("width")
        offset = pl.format("{}" + resample.EVERY[by].removeprefix("1"), "step")
        return rows.select(
            "series",
            pl.lit(by).alias("by"),
            pl.col("period").dt.offset_by(offset).alias("date"),
            value.exp().round(4),
            (value - width).exp().round(4).alias("low"),
            (value + width).exp().round(4).alias("high"),
            *("model", "challenger", "model_error", "last_price_error"),
        )

    scope = replace(
        prices.scope,
        markets=(),
        regions=(),
        products=(),
        exact=False,
        specs=(),
        units=(),
        categories=(),
    )
    return prices.loader.forecasts.get((scope, prices.end, by, horizon, level), compute)
