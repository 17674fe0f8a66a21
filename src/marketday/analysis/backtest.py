"""Forecasts one series by what would have done best in its recent past. Prices are logarithms."""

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

LAST_PRICE: Final = "last price"
MARGIN: Final = 0.95
"""A model must be this much better. Of several tried, one wins narrowly by luck."""


class Grain(NamedTuple):
    horizon: int
    season: int
    origins: int
    """From how many of the latest periods the backtest forecasts."""
    longest: int
    longest_gap: int
    """A longer pause starts the history afresh."""


GRAINS: Final = {
    "day": Grain(horizon=14, season=1, origins=120, longest=730, longest_gap=31),
    "week": Grain(horizon=4, season=1, origins=52, longest=260, longest_gap=13),
    "month": Grain(horizon=3, season=12, origins=48, longest=240, longest_gap=6),
}
_MIN_TO_FIT = 12
_MIN_ERRORS = 9


@dataclass(frozen=True, slots=True)
class Outlook:
    model: str
    values: Sequence[float]
    widths: Sequence[float]
    """How far, at each step, the interval reaches to either side."""
    challenger: str | None
    """The best of the models, whether it won or not."""
    model_error: float | None
    last_price_error: float


@dataclass(frozen=True, slots=True)
class _Trial:
    values: Sequence[float]
    misses: Sequence[Sequence[float]]
    """For each step ahead, forecast minus outcome."""

    @property
    def error(self) -> float:
        """The mean absolute percentage error, as a share."""
        return fmean(abs(math.expm1(miss)) for step in self.misses for miss in step)


def least_periods(horizon: int, level: int) -> int:
    """The shortest history that can do, if it has no gaps."""
    return _MIN_TO_FIT + _least_errors(level) + horizon - 1


def outlook(
    history: Sequence[float | None], grain: Grain, horizon: int, level: int
) -> Outlook | None:
    """`history` has None where there was no quote, but not at its ends. None if it is too short."""
    filled: list[float] = []
    for price in history:
        filled.append(filled[-1] if price is None else price)
    spare = len(history) - least_periods(horizon, level)
    if spare < 0:
        return None
    # What history there is beyond the least is shared between fitting and testing.
    to_fit = max(_MIN_TO_FIT + spare // 2, len(history) - grain.origins - horizon + 1)
    origins = [at for at in range(to_fit - 1, len(history) - 1) if history[at] is not None]

    def trial(predict: Predict) -> _Trial:
        misses: list[list[float]] = [[] for _ in range(horizon)]
        for at in origins:
            predicted = predict(filled[: at + 1], horizon)
            for step, value, outcome in zip(misses, predicted, history[at + 1 :], strict=False):
                if outcome is not None:
                    step.append(value - outcome)
        return _Trial(predict(filled, horizon), misses)

    plain = trial(models.last_price)
    if min(map(len, plain.misses)) < _least_errors(level):
        return None
    errors, trials = {}, {LAST_PRICE: plain}
    for name, predict in models.fitted(filled[:to_fit], grain.season).items():
        with warnings.catch_warnings(action="ignore"), suppress(Exception):  # then it has lost
            trials[name] = trial(predict)
            if math.isfinite(error := trials[name].error) and math.isfinite(
                sum(trials[name].values)
            ):
                errors[name] = error
    best = min(errors, key=errors.__getitem__, default=None)
    chosen = best if best and errors[best] < plain.error * MARGIN else LAST_PRICE
    widths = list(accumulate((_width(step, level) for step in trials[chosen].misses), max))
    return Outlook(
        chosen, trials[chosen].values, widths, best, errors[best] if best else None, plain.error
    )


def _least_errors(level: int) -> int:
    return max(_MIN_ERRORS, math.ceil(level / (100 - level)))


def _width(misses: Sequence[float], level: int) -> float:
    """The conformal quantile: the miss that a next one stays within, `level` times in 100."""
    return sorted(map(abs, misses))[math.ceil((len(misses) + 1) * level / 100) - 1]
