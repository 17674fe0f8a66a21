"""The pooled model: one linear regression for all series, of the change in log price."""

from typing import Any, Final

import numpy as np
import polars as pl
from numpy.typing import NDArray

from marketday.analysis.histories import IS_QUOTED, PeriodSettings, earlier, usual_size

Floats = NDArray[np.floating[Any]]

_SEASONS: Final = 3
"""How many earlier years make up the seasonal features."""
_VOLATILITY_PERIODS: Final = 26
_TYPICAL_VOLATILITY: Final = 0.05
_RIDGE: Final = 100
_ITERATIONS: Final = 6
_MIN_RESIDUAL: Final = 0.02

_PRICE = pl.col("price")
_OWN_FEATURES = (
    *("close_gap", "change_1", "change_4", "quarter_gap", "year_gap"),
    *("seasonal_change", "seasonal_gap"),
)
_MARKET_FEATURES = ("market_change_1", "market_change_4")


def add_features(histories: pl.DataFrame, settings: PeriodSettings) -> pl.DataFrame:
    """Add the features that are the same at every step. Each uses no later row."""

    def gap_to_median(periods: int) -> pl.Expr:
        return _PRICE - _PRICE.rolling_median(periods, min_samples=1).over("history")

    def market_move(name: str) -> pl.Expr:
        return pl.when(IS_QUOTED).then(name).median().over("market", "time")

    return histories.with_columns(
        close_gap=pl.col("close") - _PRICE,
        change_1=_PRICE - earlier(_PRICE, 1),
        change_4=_PRICE - earlier(_PRICE, 4),
        quarter_gap=gap_to_median(settings.quarter),
        year_gap=gap_to_median(settings.year),
        smooth=_PRICE.rolling_mean(2 * _smoothing(settings) + 1, min_samples=1).over("history"),
    ).with_columns(
        volatility=usual_size(pl.col("change_1"), _VOLATILITY_PERIODS),
        market_change_1=market_move("change_1"),
        market_change_4=market_move("change_4"),
    )


def seasonal_features(settings: PeriodSettings, step: int) -> dict[str, pl.Expr]:
    """How the price moved over the same `step` periods in earlier years, and where it ended."""

    def centred(back: int) -> pl.Expr:
        return earlier(pl.col("smooth"), back - _smoothing(settings))

    first = -(-(step + _smoothing(settings)) // settings.year)  # the latest year that is all known
    starts = [years * settings.year for years in range(first, first + _SEASONS)]
    return {
        "seasonal_change": pl.mean_horizontal(centred(n - step) - centred(n) for n in starts),
        "seasonal_gap": pl.mean_horizontal(centred(n - step) - _PRICE for n in starts),
    }


def design_matrix(rows: pl.DataFrame) -> Floats:
    """The features, and the same scaled by volatility, which calm series thus weigh differently.

    The market's moves enter only scaled, so that they leave a fixed price alone.
    """
    volatility = pl.col("volatility")
    share = volatility / (volatility + _TYPICAL_VOLATILITY)
    scaled = (pl.col(*_OWN_FEATURES, *_MARKET_FEATURES) * share).name.suffix("_scaled")
    return rows.select(*_OWN_FEATURES, scaled).fill_null(0).to_numpy()


def fit(features: Floats, changes: Floats) -> Floats:
    """The coefficients with the least absolute error, by iteratively reweighted ridge regression.

    Least squares would follow the rare large jumps, and move prices that mostly stay level.
    """
    weights, ridge = np.ones(len(changes)), _RIDGE * np.eye(features.shape[1])
    for _ in range(_ITERATIONS):
        weighted = features.T * weights
        coefficients = np.linalg.solve(weighted @ features + ridge, weighted @ changes)
        weights = 1 / np.maximum(np.abs(changes - features @ coefficients), _MIN_RESIDUAL)
    return coefficients


def _smoothing(settings: PeriodSettings) -> int:
    """How many periods on each side smooth an earlier year's price: a week's worth."""
    return settings.year // 52
