"""What an analysis says that it left out, and the latest day on which it has an answer."""

import tomllib
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from string import Formatter

import pytest

from marketday import Workspace
from marketday.analysis import TooLittleHistory
from marketday.localized import translate


def notes_of(analysis, *args, **options):
    notes = []
    analysis(*args, note=notes.append, **options)
    return notes


def test_quotes_that_are_not_used_are_counted_in_both_languages(builder):
    builder.daily("leek", [1, 1, 10, 1, 1, 2]).quote("leek", "2024-01-02", 5, flags=["no_price"])
    analyst = builder.publish(provisional=["2024-01-06"])
    notes = notes_of(analyst.index, "day")
    assert [note.partition(":")[0] for note in notes] == [
        "Left out 1 quote of a provisional day (2024-01-06).",
        "Left out 1 doubtful quote (2024-01-02)",
        "Left out 1 price that looks like a typing error (2024-01-03).",
    ]
    assert translate(notes[0], "zh") == "1 条初步报价（2024-01-06）未计入。"
    assert notes_of(analyst.index, "day", start="2024-01-04", end="2024-01-05") == []


def test_part_of_a_month_is_not_shown_as_a_whole_one(builder):
    builder.daily("leek", [1] * 60).daily("leek", [1] * 41, market="Early")
    builder.daily("leek", [1] * 31, market="Gone").monthly("leek", [1, 1], 2024, market="Monthly")
    partial, skipped = notes_of(builder.publish().average)
    assert partial == "Only part of a month has prices: Early, 2024-02-01 to 2024-02-10."
    assert skipped.startswith("Skipped Gone: no prices on or after 2024-02-01.")


def test_index_says_where_it_ends(builder):
    analyst = builder.monthly("leek", [1, 2, 3]).monthly("plum", [1, 2], 2020).publish()
    assert "The index ends at 2015-03, although there are prices up to 2020-02-15." in notes_of(
        analyst.index
    )


def test_source_that_is_a_day_behind_still_has_movers(builder):
    builder.daily("apple", [1] * 9 + [2]).daily("plum", [1] * 3).publish("fruit")
    analyst = builder.daily("leek", [1] * 8 + [3]).publish("veg")
    assert analyst.movers()["product"].to_list() == ["leek", "apple"]
    (note,) = notes_of(analyst.movers)
    assert note.startswith("Skipped 1 of 3 series") and "plum at North" in note


def test_month_is_a_calendar_month(builder):
    analyst = builder.daily("leek", range(1, 62), "2024-07-01").publish()
    assert analyst.movers("month", end="2024-08-18")["since"].item() == date(2024, 7, 18)


@pytest.mark.parametrize(("missing", "is_scored"), [(3, True), (4, False)])
def test_faos_indicator_needs_a_series_without_a_long_gap(builder, missing, is_scored):
    prices = [10 + n % 7 for n in range(72)]
    prices[37 : 37 + missing] = [None] * missing
    analyst, notes = builder.monthly("maize", prices).publish(), []
    rows = analyst.alerts(normal=True, note=notes.append)
    assert ("ifpa" in rows["method"]) == is_scored
    assert any("monthly part of FAO's" in note for note in notes) == is_scored


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("movers", {"over": "week"}, date(2020, 1, 10)),
        ("compare", {"within": 3}, date(2020, 1, 6)),
        ("alerts", {"method": "spike"}, date(2020, 1, 10)),
        ("alerts", {"method": "alps"}, date(2019, 12, 15)),
        ("alerts", {"method": "ifpa"}, date(2019, 12, 15)),
    ],
)
def test_latest_day_with_an_answer(builder, name, options, expected):
    builder.monthly("maize", [10 + n % 7 for n in range(60)])
    builder.daily("leek", range(1, 11), "2020-01-01").daily(
        "leek", [1] * 4, "2020-01-01", market="B"
    )
    analyst = builder.quote("plum", "2024-01-01", 1).publish()
    with pytest.raises(TooLittleHistory):
        getattr(analyst, name)(**options)
    assert analyst.latest(name, **options) == expected
    getattr(analyst, name)(end=expected, **options)
    assert analyst.latest(name, end=expected - timedelta(1), **options) < expected
    assert analyst.latest(name, product="plum", **options) is None


def test_prices_in_one_currency_are_compared_without_a_rate(builder):
    for market in "ABC":
        builder.daily("leek", [1], market=market)
    builder.daily("maize", [50], currency="KES").daily("maize", [60], market="A", currency="KES")
    rows = builder.publish().compare().filter(product="maize")
    assert rows.select("price_per_kg", "in_currency").rows() == [(50, "KES"), (60, "KES")]


@pytest.mark.parametrize(
    "path", ["analysis/notes.toml", "analysis/words.toml", "cli/analyze.toml", "read/notes.toml"]
)
def test_every_message_has_a_translation_with_known_fields(path):
    def fields(text):
        return {field for _, field, _, _ in Formatter().parse(text) if field}

    tables = tomllib.loads((files("marketday") / path).read_text(encoding="utf-8"))
    english = {key: text for key, text in tables["en"].items() if not key.endswith("_one")}
    assert tables["zh"].keys() == english.keys()
    assert [key for key, text in tables["zh"].items() if fields(text) - fields(english[key])] == []


def test_change_and_notes_are_the_same_for_one_product_as_for_all(builder):
    builder.daily("leek", [1] * 60).daily("garlic", [1] * 31).quote("garlic", "2024-02-15", 2)
    analyst = builder.publish()
    for choice in ({}, {"product": "garlic"}, {"product": "garlic", "start": "2024-01-01"}):
        assert analyst.average(**choice).filter(product="garlic")["change"][-1] is None
        (note,) = notes_of(analyst.average, **choice)
        assert note.startswith("1 change is not shown")


def test_single_day_of_a_daily_market_is_not_a_month(builder):
    builder.daily("leek", [1] * 31, "2020-01-01").quote("leek", "2024-01-06", 1)
    analyst = builder.quote("leek", "2024-02-06", 2).publish()
    assert notes_of(analyst.average) == [
        "The last month has prices only up to 2024-02-06.",
        "Only part of a month has prices: North, 2024-02-06; North, 2024-01-06.",
    ]
    assert notes_of(analyst.index)[0].startswith("There are no prices between 2020-01 and 2024-01.")


def test_last_price_has_its_own_date_after_a_typing_error(builder):
    series = builder.daily("leek", [1, 1, 9]).publish().series()
    assert series.select("price", "price_date").rows() == [(1, date(2024, 1, 2))]


def test_half_a_range_is_named_and_has_a_price_per_kilogram(builder):
    builder.quote("leek", "2024-01-01", 0, avg=None, low=8, price_per_kg=None, unit="500 g")
    analyst, notes = builder.publish(), []
    assert analyst.compare(product="leek", note=notes.append)["price_per_kg"].to_list() == [16]
    assert "only a low or only a high price" in notes[0]


def test_prices_that_cannot_be_given_a_region_are_named(builder):
    for region in (None, "A", "B"):
        builder.daily("leek", [1, 2], region=region)
    (note,) = notes_of(builder.publish().movers, "day")
    assert note.startswith("The prices of North that have no region are kept apart")


def test_two_units_of_weight_on_one_day_are_named(builder):
    builder.daily("leek", [30, 30, 30]).quote("leek", "2024-01-03", 20_000, unit="tonne")
    analyst = builder.daily("kale", [1]).daily("kale", [1, 1], "2024-01-02", unit="斤").publish()
    (note,) = notes_of(analyst.index, "day")
    assert note.startswith("2 quotes (2024-01-03) price one product in different units of weight")


def test_alert_has_the_source_of_its_own_day_and_names_a_change_of_source(builder):
    builder.daily("leek", [2] * 20 + [None, 2]).daily("kale", [2] * 20 + [6, 6]).publish("a")
    analyst, notes = builder.quote("leek", "2024-01-21", 6).publish("b"), []
    alerts = analyst.alerts(method="spike", note=notes.append)
    assert alerts.select("product", "source").sort("product").rows() == [
        ("kale", "a"),
        ("leek", "b"),
    ]
    expected = (
        "The earlier price is from another source, which may explain the change: leek at North."
    )
    assert expected in notes
    assert expected in notes_of(analyst.movers, "day")


def test_monthly_alert_has_the_source_of_its_month(builder):
    builder.monthly("leek", [1 + n % 5 / 100 for n in range(47)] + [3]).publish("a")
    analyst = builder.monthly("leek", [1], 2019).publish("b")
    alerts = analyst.alerts(method="alps", start="2018-12-01", normal=True).sort("date")
    assert alerts["source"].to_list() == ["a", "b"]


def test_one_name_in_two_categories_on_one_day_is_named(builder):
    builder.daily("chilli", [40, 40], category="Fresh").daily("chilli", [99], category="Dried")
    builder.daily("kale", [1, 1], category="Fresh").daily("kale", [1], category="FRESH")
    (note,) = notes_of(builder.daily("kale", [1]).publish().index, "day")
    assert note.startswith("2 quotes (2024-01-01) have one product name in different categories")


def test_note_has_the_region_of_a_market_whose_name_is_shared(builder):
    builder.daily("leek", [1, 2], region="A").quote("leek", "2024-01-02", 1, region="B")
    (note,) = notes_of(builder.publish().movers, "day")
    assert note.endswith("leek at North (B).")


def test_comparison_names_the_source_of_its_rates_if_there_are_several(builder):
    builder.daily("leek", [1]).daily("leek", [80], market="South", currency="INR").publish()
    workspace, seen = Workspace(builder.store.url), []
    for source, rate in (("official", 80), ("street", 40)):
        Path("rates.csv").write_text(f"date,currency,rate\n2024-01-01,INR,{rate}")
        workspace.import_files("rates.csv", source=source, kind="rates")
        seen.append(notes_of(workspace.analyze.compare, currency="EUR"))
    assert [len(notes) for notes in seen] == [0, 1] and seen[1][0].endswith("those of official.")
