import math
import random
from datetime import date
from statistics import median

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from marketday.analysis import TooLittleHistory
from marketday.analysis.alerts import level_of


def generated(months):
    rng = random.Random(2)
    return [round(20 + t / 10 + 3 * math.sin(t / 2) + rng.gauss(0, 1), 2) for t in range(months)]


def test_alps_is_the_residual_of_least_squares_on_trend_and_month(builder):
    np = pytest.importorskip("numpy")
    prices = [None if t in (3, 17, 18, 40) else price for t, price in enumerate(generated(55))]
    times = [t for t, price in enumerate(prices) if price]
    design = np.array([[t, *(t % 12 == month for month in range(12))] for t in times], float)
    actual = np.array([prices[t] for t in times])
    fitted = design @ np.linalg.lstsq(design, actual)[0]
    analyst = builder.monthly("maize", prices).publish()
    rows = analyst.alerts(method="alps", normal=True, start="2015-01-01").sort("date")
    assert rows["expected"].to_list() == pytest.approx(fitted)
    assert rows["score"].to_list() == pytest.approx(
        (actual - fitted) / (actual - fitted).std(ddof=1)
    )
    assert_frame_equal(analyst.alerts(method="alps", normal=True), rows.tail(1))


def test_ifpa_weighs_quarterly_and_yearly_growth_against_earlier_years(builder):
    prices = generated(70)

    def anomaly(length):
        *earlier, now = (
            (prices[t] / prices[t - length]) ** (1 / length) - 1 for t in range(21, 70, 12)
        )
        mean = sum(w * rate for w, rate in enumerate(earlier, 1)) / 10
        squares = sum(w * (rate - mean) ** 2 for w, rate in enumerate(earlier, 1))
        return (now - mean) / math.sqrt(squares / (10 * 3 / 4))

    rows = builder.monthly("maize", prices).publish().alerts(method="ifpa", normal=True)
    assert rows["score"].to_list() == pytest.approx([0.4 * anomaly(3) + 0.6 * anomaly(12)])


def test_levels_begin_at_their_publishers_thresholds():
    scores = pl.DataFrame({"score": [-3, 0.24, 0.25, 0.49, 0.5, 0.99, 1, 1.99, 2]}, strict=False)
    alps, ifpa = (scores.select(level_of(m)).to_series().to_list() for m in ("alps", "ifpa"))
    assert alps == ["normal"] * 2 + ["stress"] * 4 + ["alert"] * 2 + ["crisis"]
    assert ifpa == ["normal"] * 4 + ["moderately_high"] * 2 + ["abnormally_high"] * 3


def test_each_method_skips_series_with_too_little_history(builder):
    for months in (35, 36, 48, 49):
        builder.monthly(str(months), [None] * (49 - months) + generated(months))
    builder.monthly(
        "patchy", [price if t % 2 == 0 else None for t, price in enumerate(generated(49))]
    )
    analyst, notes = builder.monthly("still", [5] * 49).publish(), []
    rows = analyst.alerts(normal=True, note=notes.append)
    assert set(rows.filter(method="alps")["product"]) == {"36", "48", "49", "still"}
    assert set(rows.filter(method="ifpa")["product"]) == {"49", "still"}
    assert rows.filter(product="still").select("level", "score").rows() == [("normal", 0)] * 2
    assert notes.pop(0) == "Judged 4 of 6 series."
    assert notes[0].startswith("alps scored 4 of 6 series")
    with pytest.raises(TooLittleHistory, match="alps needs 3 years"):
        analyst.alerts(product="35")


def test_first_days_of_a_month_are_not_scored_as_the_whole_month(builder):
    analyst = builder.daily("leek", [2] * 1096 + [3, 3], "2020-01-01").publish()
    rows = analyst.alerts(method="alps", normal=True)
    assert rows.select("date", "level").rows() == [(date(2022, 12, 1), "normal")]


def test_spikes_drops_and_typing_errors_get_their_own_levels(builder):
    calm = [round(2 + n % 5 / 5, 1) for n in range(20)]
    builder.daily("spike", [*calm, 5, 2.4]).daily("drop", [*calm, 2.4, 1])
    builder.daily("slip", [*calm, 24, 2.4]).daily("calm", [*calm, 2, 2.8])
    builder.daily("small step", [2] * 21 + [2.2]).daily("new level", [2] * 18 + [3] * 4)
    rows = builder.publish().alerts(method="spike")
    assert sorted(rows.select("product", "level", pl.col("date").dt.day()).rows()) == [
        ("drop", "drop", 22),
        ("new level", "spike", 19),
        ("slip", "typing_error", 21),
        ("spike", "spike", 21),
    ]
    mad = median(abs(math.log(price / 2.4)) for price in calm)
    spike = rows.filter(product="spike").select("expected", "score").row(0)
    assert spike == pytest.approx((2.4, math.log(5 / 2.4) / (1.4826 * mad)))
