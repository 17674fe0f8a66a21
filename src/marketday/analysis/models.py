"""The models that may replace "same as the last price". They come from statsforecast."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

Predict = Callable[[Sequence[float], int], Sequence[float]]
"""From a history and a number of steps to the values that follow."""

_MIN_SEASONS = 3


def are_installed() -> bool:
    return find_spec("statsforecast") is not None


def last_price(history: Sequence[float], steps: int) -> Sequence[float]:
    return [history[-1]] * steps


def fitted(history: Sequence[float], season: int) -> dict[str, Predict]:
    """Models with their parameters taken from `history`, ready to run on a longer one."""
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

    def predicting(model: Any) -> Predict:
        return lambda longer, steps: model.forward(np.array(longer), steps)["mean"].tolist()

    found = {}
    for name, model in candidates.items():
        # A model that cannot be fitted has lost. statsforecast raises bare exceptions for that.
        with warnings.catch_warnings(action="ignore"), suppress(Exception):
            found[name] = predicting(model.fit(np.array(history)))
    return found
