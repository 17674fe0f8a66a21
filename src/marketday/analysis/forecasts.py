"""Forecasts the next days, weeks or months of each series, with an interval."""

import math
from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import backtest, models, resample
from marketday.analysis.backtest import PERIOD_SETTINGS
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message, period_word
from marketday.analysis.omissions import note_left_out
from marketday.analysis.price_frames import RECENT_DAYS, PriceFrames
from marketday.errors import UsageError
from marketday.localized import name_list
from marketday.option_names import option
from marketday.read.series import NAME_COLUMNS, SERIES_KEY

MAX_SERIES: Final = 200

_SCHEMA = {
    "by": pl.String(),
    "date": pl.Date(),
    **dict.fromkeys(("forecast", "low", "high"), pl.Float64()),
    **dict.fromkeys(("model", "challenger"), pl.String()),
    **dict.fromkeys(("model_error", "last_price_error"), pl.Float64()),
}


def forecasts(prices: PriceFrames, by: str | None, horizon: int | None, level: int) -> pl.DataFrame:
    series = prices.current().select("series", "source", *NAME_COLUMNS).sort(SERIES_KEY)
    if len(series) > MAX_SERIES:
        raise UsageError(
            f"{len(series):,} series are selected, but the limit for a forecast is {MAX_SERIES}. "
            f"Select fewer with {option('product')} and {option('market')}."
        )
    days = prices.days().join(series, on="series", how="semi").sort("date")
    histories = days.partition_by("series", as_dict=True)
    found, needs = [], set()
    for number in series["series"]:
        own = histories[number,]
        period = by or _default_period(own["date"])
        steps = horizon or PERIOD_SETTINGS[period].horizon
        rows = _forecast(own, period, steps, level)
        found.append(rows.with_columns(series=pl.lit(number, pl.UInt64)))
        if rows.is_empty():
            count = backtest.min_periods(steps, level)
            needs.add(message("number_of", count=count, period=period_word(period)))
    rows = pl.concat(found)
    if len(short := series.join(rows, on="series", how="anti", maintain_order="left")):
        need = message("forecast_needs", periods=name_list(sorted(needs)))
        if rows.is_empty():
            raise TooLittleHistory(message("too_few", need=need, series=prices.series_list(short)))
        prices.note(message("skipped", need=need, series=prices.series_list(short)))
    if not models.are_installed():
        prices.note(message("no_models"))
    note_left_out(prices, resample.before(prices.latest, RECENT_DAYS))
    return series.join(rows, on="series", maintain_order="left_right").drop("series")


def _default_period(dates: pl.Series) -> str:
    """Return "day", "week" or "month", depending on how often the series was quoted recently."""
    gaps = dates.tail(30).diff().dt.total_days().drop_nulls().sort()
    usual = gaps[len(gaps) // 2] if len(gaps) else 1
    return "month" if usual > 10 else "week" if usual > 1 else "day"


def _log_history(days: pl.DataFrame, by: str) -> tuple[list[float | None], date]:
    """Return one log price for each period since the last long gap, and the last period."""
    means = resample.drop_sparse(resample.means(days, by))
    settings, time = PERIOD_SETTINGS[by], pl.col("time")
    gaps = (time.diff() > settings.max_gap + 1).fill_null(False).cum_sum()
    means = means.with_columns(time=resample.number(by))
    means = means.filter(gaps == gaps.max(), time > time.max() - settings.max_history)
    logs = dict(zip(means["time"], means["price"].log(), strict=True))
    if not logs:
        return [], date.min
    return [logs.get(at) for at in range(min(logs), max(logs) + 1)], means["period"][-1]


def _forecast(days: pl.DataFrame, by: str, horizon: int, level: int) -> pl.DataFrame:
    history, last = _log_history(days, by)
    if not (result := backtest.forecast_series(history, PERIOD_SETTINGS[by], horizon, level)):
        return pl.DataFrame(schema=_SCHEMA)
    rows = [
        (
            *(by, resample.after(last, step + 1, by)),
            *(round(math.exp(log), 4) for log in (value, value - width, value + width)),
            *(result.model, result.challenger, result.model_error, result.last_price_error),
        )
        for step, (value, width) in enumerate(zip(result.values, result.widths, strict=True))
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")
