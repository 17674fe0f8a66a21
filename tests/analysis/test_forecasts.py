import math
import random
from datetime import date
from itertools import accumulate, pairwise

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from marketday.analysis import TooLittleHistory, backtest


def random_walk(periods, seed, volatility=0.03):
    rng = random.Random(seed)
    logs = accumulate(rng.gauss(0, volatility) for _ in range(periods))
    return [round(50 * math.exp(log), 2) for log in logs]


def season(month, peak=0):
    return 10 + 4 * math.cos((month - peak) * math.pi / 6)


def add_seasonal(builder, months, **other):
    """Six products, each with its own peak."""
    for peak in range(6):
        rng = random.Random(peak)
        prices = [round(season(t, peak) + rng.gauss(0, 0.1), 2) for t in range(months)]
        builder.monthly(f"plum {peak}", prices, **other)
    return builder


@pytest.fixture(scope="module")
def seasonal(shared_builder):
    add_seasonal(shared_builder, 60).monthly("salt", [1] * 60)
    shared_builder.monthly("new", [None] * 48 + random_walk(12, 1), market="South")
    return shared_builder.monthly("newer", [None] * 49 + [2] * 11, market="South").publish()


@pytest.mark.slow
def test_one_short_series_gets_the_last_price_with_a_note(builder):
    prices, notes = random_walk(50, 1), []
    builder.daily("leek", [None if n % 7 == 5 else price for n, price in enumerate(prices)])
    rows = builder.daily("plum", [1] * 9).publish().forecast(note=notes.append)
    assert (rows["date"][0], len(rows)) == (date(2024, 2, 20), 14)
    assert set(rows.select("forecast", "model", "challenger", "model_error").rows()) == {
        (prices[-1], "last price", None, None)
    }
    assert rows["high"].is_sorted()
    assert rows["low"][0] < prices[-1] < rows["high"][0] < rows["high"][-1]
    assert "Skipped: plum" in notes[0] and "the last price for: leek" in notes[1]


@pytest.mark.slow
def test_monthly_series_is_forecast_by_month_from_its_last_gap_of_a_year(builder):
    analyst = builder.monthly("maize", [5] * 23 + [None] * 12 + [6] * 10).publish()
    rows = analyst.forecast(end="2017-01-31")
    assert rows["date"].to_list() == [date(2016, 12, 1), date(2017, 1, 1), date(2017, 2, 1)]
    for end in ("2016-10-31", None):
        with pytest.raises(TooLittleHistory, match="23 months"):
            analyst.forecast(end=end)


def test_interval_is_as_wide_after_a_closed_season_as_before(builder):
    builder.daily("cherry", [*random_walk(60, 1), *[None] * 200, 50])
    analyst = builder.daily("leek", random_walk(261, 2)).publish()
    widths = [
        analyst.forecast(horizon=1, product="cherry", end=end)
        .select(pl.col("high") / pl.col("low") - 1)
        .item()
        for end in ("2024-02-29", None)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.3)


def test_monthly_series_is_not_forecast_by_day(seasonal):
    with pytest.raises(TooLittleHistory, match="22 days"):
        seasonal.forecast("day", horizon=2)


def test_model_follows_each_products_season_and_leaves_a_fixed_price_alone(seasonal):
    rows = seasonal.forecast()
    for peak in (0, 3):
        plum = rows.filter(product=f"plum {peak}")
        assert set(plum["model"]) == set(plum["challenger"]) == {"pooled"}
        assert (plum["model_error"] < plum["last_price_error"] / 2).all()
        expected = [season(t, peak) for t in (60, 61, 62)]
        assert plum["forecast"].to_list() == pytest.approx(expected, rel=0.08)
    assert set(rows.filter(product="salt").select("forecast", "low", "high").rows()) == {(1, 1, 1)}


def test_model_is_chosen_for_each_category(builder):
    for seed in range(6):
        builder.monthly(f"rice {seed}", random_walk(60, seed), category="grain")
    rows = add_seasonal(builder, 60, category="fruit").publish().forecast()
    assert set(rows.select(pl.col("product").str.head(4), "model").rows()) == {
        ("plum", "pooled"),
        ("rice", "last price"),
    }


def test_other_series_let_a_short_one_be_forecast(seasonal):
    notes = []
    assert seasonal.forecast(market="South", note=notes.append)["product"].to_list() == ["new"] * 3
    assert "12 months" in notes[0] and "Skipped: newer" in notes[0]


@pytest.mark.slow
def test_selection_does_not_change_a_forecast_or_fit_the_model_again(builder, monkeypatch):
    analyst = add_seasonal(add_seasonal(builder, 40), 40, market="South").publish()
    one = analyst.forecast(product="plum 2", market="South", exact=True)
    monkeypatch.delattr(backtest, "forecast_all")
    assert one["model"][0] == "pooled"
    assert_frame_equal(one, analyst.forecast().filter(product="plum 2", market="South"))


@pytest.mark.slow
def test_later_prices_do_not_change_a_forecast(builder):
    # Later quotes will show that the last price of figs is a typing error, and change the unit.
    known = add_seasonal(builder, 48).monthly("fig", [*[5, 6] * 23, 5, 33]).publish().forecast()
    for month in range(1, 7):
        builder.quote("fig", date(2019, month, 15), 5)
        builder.quote("plum 0", date(2019, month, 15), 90, unit="lb")
    assert "pooled" in known["model"]
    assert_frame_equal(builder.publish().forecast(end="2018-12-31"), known)


@pytest.mark.slow
def test_backtest_does_not_see_its_outcomes_even_over_a_year_ahead(builder):
    for seed in range(60):
        builder.monthly(f"walk {seed}", random_walk(96, seed))
    rows = builder.publish().forecast(horizon=14)
    errors = rows.group_by("date").agg(pl.col("model_error", "last_price_error").mean())
    assert (errors["model_error"] > 0.97 * errors["last_price_error"]).all()
    assert set(rows.select("model", "challenger").rows()) == {("last price", "pooled")}


@pytest.mark.slow
def test_model_is_chosen_at_each_step(builder):
    # A day's move goes on for one more day, which helps a little less at each further step.
    for seed in range(20):
        rng = random.Random(seed)
        shocks = [rng.gauss(0, 0.1) for _ in range(121)]
        logs = accumulate(now + 0.7 * before for before, now in pairwise(shocks))
        builder.daily(f"leek {seed}", [round(50 * math.exp(log), 2) for log in logs])
    last_price = builder.rows[-1]["avg"]
    rows = builder.publish().forecast(product="leek 19", horizon=8)
    assert (rows["model"][0], rows["model"][-1]) == ("pooled", "last price")
    assert rows["forecast"][0] != last_price == rows["forecast"][-1]


@pytest.mark.slow
def test_intervals_hold_their_share_of_calm_and_of_volatile_series(builder):
    outcomes = {}
    for seed in range(800):
        name = f"{'calm' if seed % 2 else 'wild'} {seed}"
        prices = random_walk(42, seed, 0.01 if seed % 2 else 0.1)
        builder.monthly(name, prices[:-2])
        outcomes[name] = prices[-1]
    analyst, outcome = builder.publish(), pl.col("product").replace_strict(outcomes)
    for level in (50, 80, 95):
        rows = analyst.forecast(horizon=2, level=level).filter(date=date(2018, 6, 1))
        kinds = rows.group_by(pl.col("product").str.head(4)).agg(
            inside=outcome.is_between("low", "high").mean() * 100,
            width=(pl.col("high") / pl.col("low")).log().mean(),
        )
        assert kinds["inside"].to_list() == pytest.approx([level] * 2, abs=6)
        assert kinds["width"].max() / kinds["width"].min() == pytest.approx(10, rel=0.1)


def test_first_days_of_a_week_are_the_start_of_the_forecast(builder):
    rows = builder.daily("leek", [5] * 280 + [9, 9]).publish().forecast("week")
    assert rows.select("date", "forecast").row(0) == (date(2024, 10, 14), 9)


@pytest.mark.slow
def test_price_that_changed_long_ago_has_an_interval_and_an_old_series_a_note(builder):
    builder.monthly("leek", random_walk(20, 1) + [50] * 70).monthly("fig", random_walk(87, 2))
    rows = builder.publish().forecast(note=(notes := []).append)
    assert (rows["low"] < rows["high"]).all()
    assert any(note.endswith("of 2022-06-15, for: fig at North.") for note in notes)
