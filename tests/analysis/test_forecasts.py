import math
import random
from datetime import date
from itertools import accumulate

import pytest

from marketday.analysis import TooLittleHistory, models
from marketday.analysis.backtest import PERIOD_SETTINGS, forecast_series


@pytest.fixture
def without_statsforecast(monkeypatch):
    monkeypatch.setattr(models, "are_installed", lambda: False)


def random_walk(steps, seed):
    rng = random.Random(seed)
    return list(accumulate(rng.gauss(0, 0.03) for _ in range(steps)))


def test_without_statsforecast_the_forecast_is_the_last_price_with_a_note(
    builder, without_statsforecast
):
    prices = [round(5 * math.exp(log), 2) for log in random_walk(80, 1)]
    builder.daily("leek", [None if n % 7 == 5 else price for n, price in enumerate(prices)])
    notes = []
    rows = builder.daily("plum", [1] * 9).publish().forecast(note=notes.append)
    assert (rows["date"][0], len(rows)) == (date(2024, 3, 21), 14)
    assert set(rows.select("forecast", "model", "model_error").rows()) == {
        (prices[-1], "last price", None)
    }
    assert (
        rows["high"].is_sorted()
        and rows["low"][0] < prices[-1] < rows["high"][0] < rows["high"][-1]
    )
    assert "Skipped: plum" in notes[0] and "marketday[forecast]" in notes[1]


def test_monthly_series_is_forecast_by_month_from_its_last_long_gap(builder, without_statsforecast):
    analyst = builder.monthly("maize", [5] * 23 + [None] * 7 + [6] * 10).publish()
    rows = analyst.forecast(end="2017-01-31")
    assert rows["date"].to_list() == [date(2016, 12, 1), date(2017, 1, 1), date(2017, 2, 1)]
    with pytest.raises(TooLittleHistory, match="23 months"):
        analyst.forecast()


@pytest.mark.parametrize("level", [50, 80, 95])
def test_intervals_cover_the_requested_share_of_a_random_walk(level, without_statsforecast):
    inside = 0
    for seed in range(400):
        *history, outcome = random_walk(90, seed)
        result = forecast_series(history, PERIOD_SETTINGS["week"], 1, level)
        inside += abs(outcome - result.values[0]) <= result.widths[0]
    assert inside / 4 == pytest.approx(level, abs=5)


@pytest.mark.parametrize(("step", "chosen"), [(0.01, "trend"), (0.0002, "last price")])
def test_a_model_must_clearly_win_and_never_sees_what_it_forecasts(monkeypatch, step, chosen):
    history, lengths = [0.01 * n for n in range(60)], []

    def trend(past, steps):
        lengths.append(len(past))
        return [past[-1] + step * (n + 1) for n in range(steps)]

    def fit_models(past, season):
        lengths.append(len(past))
        return {"broken": lambda *_: 1 / 0, "wild": lambda *_: [math.nan] * 4, "trend": trend}

    monkeypatch.setattr(models, "fit_models", fit_models)
    result = forecast_series(history, PERIOD_SETTINGS["week"], 4, 80)
    assert (result.model, result.challenger) == (chosen, "trend")
    assert result.model_error < result.last_price_error
    assert lengths[0] == min(lengths) < 50


@pytest.mark.slow
def test_statsforecast_wins_on_a_seasonal_price_but_not_on_a_constant_one(builder):
    def seasonal(t):
        return 10 + 4 * math.sin(t * math.pi / 6)

    rng = random.Random(3)
    builder.monthly("plum", [round(seasonal(t) + rng.gauss(0, 0.1), 2) for t in range(96)])
    rows = builder.monthly("salt", [1] * 96).publish().forecast()
    plum = rows.filter(product="plum")
    assert plum["model"][0] == plum["challenger"][0]
    assert plum["model_error"][0] < plum["last_price_error"][0] / 5
    assert plum["forecast"].to_list() == pytest.approx(
        [seasonal(t) for t in (96, 97, 98)], rel=0.04
    )
    assert set(rows.filter(product="salt").select("model", "low", "high").rows()) == {
        ("last price", 1, 1)
    }
