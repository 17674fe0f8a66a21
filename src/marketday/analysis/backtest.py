"""Forecasts one series with the model that wins a backtest. All prices here are logarithms."""

import logging
import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean
from typing import Final, NamedTuple

from marketday.analysis import models
from marketday.analysis.models import Predict

log = logging.getLogger(__name__)

LAST_PRICE: Final = "last price"
MAX_ERROR_RATIO: Final = 0.95
"""A model's error must be below this fraction of the baseline's. A narrow win may be luck."""
_MIN_TO_FIT = 12
_MIN_RESIDUALS = 9


class PeriodSettings(NamedTuple):
    """How to forecast by day, by week or by month. Every field is a number of periods."""

    horizon: int
    season: int
    origins: int
    """How many of the latest periods the backtest forecasts from."""
    max_history: int
    max_gap: int
    """Prices before a longer gap are not used."""


PERIOD_SETTINGS: Final = {
    "day": PeriodSettings(horizon=14, season=1, origins=120, max_history=730, max_gap=31),
    "week": PeriodSettings(horizon=4, season=1, origins=52, max_history=260, max_gap=13),
    "month": PeriodSettings(horizon=3, season=12, origins=48, max_history=240, max_gap=6),
}


@dataclass(frozen=True, slots=True)
class SeriesForecast:
    model: str
    values: Sequence[float]
    widths: Sequence[float]
    """Half the width of the interval, for each step."""
    challenger: str | None
    """The best fitted model, even if it lost to the last price."""
    model_error: float | None
    last_price_error: float


@dataclass(frozen=True, slots=True)
class _Backtest:
    values: Sequence[float]
    residuals: Sequence[Sequence[float]]
    """For each step ahead, the differences between forecast and actual price."""

    @property
    def error(self) -> float:
        """The mean absolute percentage error, as a fraction."""
        return fmean(abs(math.expm1(residual)) for step in self.residuals for residual in step)


def min_periods(horizon: int, level: int) -> int:
    """The minimum length of a history without gaps."""
    return _MIN_TO_FIT + _min_residuals(level) + horizon - 1


def forecast_series(
    history: Sequence[float | None], settings: PeriodSettings, horizon: int, level: int
) -> SeriesForecast | None:
    """Forecast `horizon` periods, or return None if the history is too short.

    `history` has None for a period without a quote. Its first and last values must not be None.
    """
    filled: list[float] = []
    for price in history:
        filled.append(filled[-1] if price is None else price)
    spare = len(history) - min_periods(horizon, level)
    if spare < 0:
        return None
    # Any history beyond the minimum is split between fitting and testing.
    to_fit = max(_MIN_TO_FIT + spare // 2, len(history) - settings.origins - horizon + 1)
    origins = [at for at in range(to_fit - 1, len(history) - 1) if history[at] is not None]

    def run_backtest(predict: Predict) -> _Backtest:
        residuals: list[list[float]] = [[] for _ in range(horizon)]
        for at in origins:
            predicted = predict(filled[: at + 1], horizon)
            for step, value, outcome in zip(residuals, predicted, history[at + 1 :], strict=False):
                if outcome is not None:
                    step.append(value - outcome)
        return _Backtest(predict(filled, horizon), residuals)

    baseline = run_backtest(models.last_price)
    if min(map(len, baseline.residuals)) < _min_residuals(level):
        return None
    errors, backtests = {}, {LAST_PRICE: baseline}
    for name, predict in models.fit_models(filled[:to_fit], settings.season).items():
        # A model that fails is skipped.
        with warnings.catch_warnings(action="ignore"), suppress(Exception):
            backtests[name] = run_backtest(predict)
            error = backtests[name].error
            if math.isfinite(error) and math.isfinite(sum(backtests[name].values)):
                errors[name] = error
    best = min(errors, key=errors.__getitem__, default=None)
    chosen = best if best and errors[best] < baseline.error * MAX_ERROR_RATIO else LAST_PRICE
    log.debug("Backtest errors: %s, last price %.4f. Chose %s.", errors, baseline.error, chosen)
    widths = list(
        accumulate((_half_width(step, level) for step in backtests[chosen].residuals), max)
    )
    return SeriesForecast(
        chosen,
        backtests[chosen].values,
        widths,
        best,
        errors[best] if best else None,
        baseline.error,
    )


def _min_residuals(level: int) -> int:
    return max(_MIN_RESIDUALS, math.ceil(level / (100 - level)))


def _half_width(residuals: Sequence[float], level: int) -> float:
    """The conformal quantile: a bound that `level`% of future errors should stay within."""
    return sorted(map(abs, residuals))[math.ceil((len(residuals) + 1) * level / 100) - 1]
