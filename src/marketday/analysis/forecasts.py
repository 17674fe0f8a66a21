"""Each series' next days, weeks or months, with an interval."""

import math
from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import backtest, models, resample
from marketday.analysis.backtest import GRAINS
from marketday.analysis.daily import KEY, in_words
from marketday.analysis.errors import TooLittleHistory, some_of
from marketday.analysis.price_frames import Prices
from marketday.errors import UsageError

MAX_SERIES: Final = 200

_FIGURES = {
    "by": pl.String(),
    "date": pl.Date(),
    **dict.fromkeys(("forecast", "low", "high"), pl.Float64()),
    **dict.fromkeys(("model", "challenger"), pl.String()),
    **dict.fromkeys(("model_error", "last_price_error"), pl.Float64()),
}


def forecasts(prices: Prices, by: str | None, horizon: int | None, level: int) -> pl.DataFrame:
    series = prices.current().select("series", "source", *KEY).sort(KEY)
    if len(series) > MAX_SERIES:
        raise UsageError(
            f"That is {len(series):,} series, and a forecast takes at most {MAX_SERIES}. "
            "Choose with --product and --market."
        )
    days = prices.days().join(series, on="series", how="semi").sort("date")
    histories = days.partition_by("series", as_dict=True)
    found, needs = [], set()
    for number in series["series"]:
        own = histories[number,]
        grain = by or grain_of(own["date"])
        steps = horizon or GRAINS[grain].horizon
        rows = _forecast(own, grain, steps, level)
        found.append(rows.with_columns(series=pl.lit(number, pl.UInt64)))
        if rows.is_empty():
            needs.add(f"{backtest.least_periods(steps, level)} {grain}s")
    rows = pl.concat(found)
    least = " or ".join(sorted(needs))
    need = f"A forecast and its backtest need {least} of prices, and more if some are missing"
    short = some_of(in_words(series.join(rows, on="series", how="anti", maintain_order="left")), 3)
    if rows.is_empty():
        raise TooLittleHistory(f"{need}. There are too few of {short}.")
    if short:
        prices.note(f"{need}. Left out: {short}.")
    if not models.are_installed():
        prices.note(
            "No model was tried, so this is the last price, with intervals from its past errors. "
            "`pip install 'marketday[forecast]'` adds statsforecast's models."
        )
    return series.join(rows, on="series", maintain_order="left_right").drop("series")


def grain_of(dates: pl.Series) -> str:
    """As often as the series has been quoted of late."""
    gaps = dates.tail(30).diff().dt.total_days().drop_nulls().sort()
    usual = gaps[len(gaps) // 2] if len(gaps) else 1
    return "month" if usual > 10 else "week" if usual > 1 else "day"


def history_of(days: pl.DataFrame, by: str) -> tuple[list[float | None], date]:
    """One series' log prices since its last long pause, one a period; and the last period."""
    means = resample.well_quoted(resample.means(days, by))
    grain, time = GRAINS[by], pl.col("time")
    pauses = (time.diff() > grain.longest_gap + 1).fill_null(False).cum_sum()
    means = means.with_columns(time=resample.number(by))
    means = means.filter(pauses == pauses.max(), time > time.max() - grain.longest)
    logs = dict(zip(means["time"], means["price"].log(), strict=True))
    if not logs:
        return [], date.min
    return [logs.get(at) for at in range(min(logs), max(logs) + 1)], means["period"][-1]


def _forecast(days: pl.DataFrame, by: str, horizon: int, level: int) -> pl.DataFrame:
    history, last = history_of(days, by)
    if not (seen := backtest.outlook(history, GRAINS[by], horizon, level)):
        return pl.DataFrame(schema=_FIGURES)
    rows = [
        (
            *(by, resample.after(last, step + 1, by)),
            *(round(math.exp(log), 4) for log in (value, value - width, value + width)),
            *(seen.model, seen.challenger, seen.model_error, seen.last_price_error),
        )
        for step, (value, width) in enumerate(zip(seen.values, seen.widths, strict=True))
    ]
    return pl.DataFrame(rows, schema=_FIGURES, orient="row")
