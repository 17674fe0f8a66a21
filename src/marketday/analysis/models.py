"""The statsforecast models that compete with the baseline, "same as the last price"."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

Predict = Callable[[Sequence[float], int], Sequence[float]]
"""Takes a history and a number of steps, and returns the predicted values."""

_MIN_SEASONS = 3


def are_installed() -> bool:
    return find_spec("statsforecast") is not None


def last_price(history: Sequence[float], steps: int) -> Sequence[float]:
    return [history[-1]] * steps


def fit_models(history: Sequence[float], season: int) -> dict[str, Predict]:
    """Fit each model on `history`. The results can predict from a longer history."""
    if not are_installed() or min(history) == max(history):
        return {}
    import numpy as np
    from statsforecast.models import ARIMA, AutoETS, Theta

    if len(history) < _MIN_SEASONS * season:
        season = 1
    candidates: dict[str, Any] = {
        "ETS": AutoETS(season_length=season, model="AZZ"),
        "Theta": Theta(season_length=season, decomposition_type="additive"),
        "AR(2)": ARIMA(order=(2, 0, 0)),
    }

    def predictor(model: Any) -> Predict:
        return lambda longer, steps: model.forward(np.array(longer), steps)["mean"].tolist()

    found = {}
    for name, model in candidates.items():
        # Skip a model that cannot be fitted. statsforecast raises a plain Exception for that.
        with warnings.catch_warnings(action="ignore"), suppress(Exception):
            found[name] = predictor(model.fit(np.array(history)))
    return found
