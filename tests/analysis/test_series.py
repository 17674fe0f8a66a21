"""Which quotes are used, and how they are grouped into series."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from marketday import StoreError, UsageError, Workspace
from marketday.analysis import TooLittleHistory
from marketday.analysis.daily import PriceChunk
from marketday.option_names import as_flag, spelled
from marketday.read.specs import translate_spec


def test_day_has_one_price_from_its_valid_and_final_quotes(builder):
    builder.quote("leek", "2024-01-01", 2, origin="A", low=1, high=3)
    builder.quote("leek", "2024-01-01", 4, origin="B", low=2, high=5, flags=["rounded"])
    builder.quote("leek", "2024-01-01", 9, flags=["avg_outside_range"])
    builder.quote("leek", "2024-01-02", 9, flags=["low_above_high"])
    builder.quote("leek", "2024-01-03", 0, avg=None, low=2, high=3, flags=["unknown_unit"])
    builder.quote("leek", "2024-01-04", 7)
    history = builder.publish(provisional=["2024-01-04"]).history()
    assert history.select("date", "low", "avg", "high").rows() == [
        (date(2024, 1, 1), 1, 3, 5),
        (date(2024, 1, 3), 2, 2.5, 3),
    ]


def test_retail_is_its_own_series_wherever_a_source_says_so(builder):
    day = "2024-01-01"
    builder.quote("a", day, 1).quote("a", day, 2, category="零售")
    builder.quote("b", day, 1, spec="red", extra='{"seller": "Retail Foods Ltd"}')
    builder.quote("b", day, 2, spec="red", extra='{"type": "Retail price"}')
    builder.quote("c", day, 2, spec="Retail", category="retail")
    assert builder.publish().series().select("product", "spec", "price").rows() == [
        ("a", None, 1),
        ("a", "retail", 2),
        ("b", "red", 1),
        ("b", "red, retail", 2),
        ("c", "Retail", 2),
    ]


def test_typing_error_in_the_latest_month_of_a_monthly_source_is_found(builder):
    history = builder.monthly("maize", [10] * 12 + [1000], 2023).publish().history()
    assert history.filter("typing_error")["avg"].to_list() == [1000]


def test_typing_errors_are_distinguished_from_real_moves(builder):
    cases = {
        "ten times": ([2, 2, 20, 2.2, 2], [20]),
        "a tenth": ([2, 2, 0.2, 2, 2], [0.2]),
        "on the last day": ([2, 2, 2, 2, 20], [20]),
        "on the first day": ([20, 2, 2, 2, 2], [20]),
        "on new year's day": ([2, 20, 2], [20]),
        "a spike": ([2, 2, 7, 2, 2], []),
        "a new level": ([2, 2, 20, 20, 20], []),
        "no neighbour": ([2, 20], []),
    }
    for name, (prices, _) in cases.items():
        builder.daily(name, prices, "2023-12-31")
    errors = builder.publish().history().filter("typing_error")
    found = {name: errors.filter(product=name)["avg"].to_list() for name in cases}
    assert found == {name: expected for name, (_, expected) in cases.items()}


def test_series_continues_across_sources_and_no_day_counts_twice(builder):
    (builder.folder / "marketday.toml").write_text(
        'precedence = ["new"]\n[markets]\n"North Market" = "North"\n'
    )
    builder.daily("leek", [1, 1, 1], market="North Market").publish("archive")
    analyst = builder.daily("leek", [2, 2], "2024-01-03").publish("new")
    rows = analyst.history(market="North Market").select("source", "avg").rows()
    assert rows == [("archive", 1), ("archive", 1), ("new", 2), ("new", 2)]
    assert analyst.series().select("source", "days", "price").rows() == [("new", 4, 2)]
    assert analyst.average().select("price", "days").rows() == [(1.5, 4)]
    assert analyst.history(source="archive")["avg"].to_list() == [1, 1, 1]


def test_selection_is_the_same_from_the_store_and_from_the_cache(builder):
    builder.daily("西红柿", [1], commodity="tomato", spec="大").daily("leek", [3])
    analyst = builder.daily("Tomatoes", [2], commodity="tomato").publish()
    for _ in ("by a scan for the product", "among whole years"):
        assert analyst.series(product="番茄")["price"].sort().to_list() == [1, 2]
        assert analyst.series(product="Tomatoes", exact=True)["price"].to_list() == [2]
        assert analyst.series(product="tomato", spec="")["price"].to_list() == [2]
        assert len(analyst.series()) == 3


@pytest.mark.slow
def test_a_new_day_is_seen_at_once_and_only_its_year_is_read_again(builder, monkeypatch):
    analyst = builder.monthly("leek", [1] * 30).publish()
    assert analyst.index()["index"][-1] == 100
    read, of = [], PriceChunk.of
    monkeypatch.setattr(PriceChunk, "of", lambda *args: read.append(args[1].year) or of(*args))
    builder.quote("leek", "2017-07-15", 2).publish()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda by: analyst.index(by), ["day", "week", "month", "month"]))
    assert [rows["index"][-1] for rows in answers] == [200] * 4
    assert read == [2017]
    builder.quote("leek", "2015-01-15", 0.5).publish()  # a correction
    assert analyst.index()["index"][-1] == 400


def test_unknown_name_is_a_usage_error_and_not_too_little_history(builder):
    analyst = builder.daily("leek", [1, 2], category="greens").publish()
    builder.quote("plum", "2024-02-01", 1).publish(provisional=["2024-02-01"])
    for wrong, nearest in [
        ({"product": ["leek", "leeq"]}, "leek"),
        ({"market": "Nort"}, "North"),
        ({"source": "mina"}, "mine"),
        ({"category": "green"}, "greens"),
    ]:
        with pytest.raises(UsageError, match=f'Did you mean "{nearest}"'):
            analyst.index("day", **wrong)
    with pytest.raises(TooLittleHistory, match="Provisional days"):
        analyst.movers(product="plum")
    with pytest.raises(TypeError, match="products"):
        analyst.movers(products="leek")


@pytest.mark.parametrize(
    "method", ["index", "movers", "average", "seasons", "alerts", "forecast", "compare"]
)
def test_no_prices_get_a_message(builder, method):
    with pytest.raises(TooLittleHistory):
        getattr(Workspace(builder.store.url).analyze, method)()
    with pytest.raises(StoreError, match="no store"):
        getattr(Workspace("nowhere").analyze, method)()


def test_cached_note_names_options_in_the_spelling_of_each_caller(builder):
    builder.daily("leek", [1, 2]).monthly("leek", [1, 3], market="Old")
    analyst, notes = builder.publish(), []
    analyst.movers("day", note=notes.append)
    with spelled(as_flag):
        analyst.movers("day", note=notes.append)
    assert "Use `market` or `end`" in notes[0]
    assert "Use --market or --to" in notes[1]


def test_computed_analysis_is_logged_and_a_cached_one_is_not(builder, caplog):
    analyst = builder.daily("leek", [1, 2]).publish()
    with caplog.at_level("INFO", "marketday.analysis"):
        analyst.index("day")
        analyst.index("day")
    (message,) = [r.message for r in caplog.records if r.name.startswith("marketday.analysis")]
    assert message.startswith("Computed index: 2 rows in ")


def prices_by_unit(analyst, **choice):
    rows = analyst.history(**choice).group_by("unit").agg("avg")
    return dict(rows.rows())


@pytest.mark.parametrize("first", ["2024-03-01", "2023-12-30"], ids=["in a year", "at new year"])
def test_series_goes_on_in_its_latest_unit_of_weight(builder, first):
    cny, third = {"currency": "CNY"}, str(date.fromisoformat(first) + timedelta(2))
    builder.daily("leek", [2, 2], first, unit="元/斤", low=1, high=3, **cny)
    analyst = builder.daily("leek", [5, 5], third, unit="公斤", **cny).publish()
    assert prices_by_unit(analyst) == {"公斤": [4, 4, 5, 5]}
    assert prices_by_unit(analyst, unit="元/斤") == {"公斤": [4, 4, 5, 5]}
    assert prices_by_unit(analyst, end=first) == {"元/斤": [2]}
    assert analyst.history().row(0, named=True)["high"] == 6
    assert analyst.movers("day", end=third).select("before", "change").rows() == [(4, 0.25)]
    assert analyst.quotes()["unit"].to_list() == ["元/斤", "元/斤", "公斤", "公斤"]


def test_day_with_two_units_of_weight_has_one_price(builder):
    builder.quote("leek", "2024-01-01", 6).quote("leek", "2024-01-01", 2, unit="市斤")
    assert prices_by_unit(builder.publish()) == {"kg": [5]}


def test_change_from_kilograms_to_tonnes_is_no_typing_error(builder):
    builder.daily("rice", [1, 1]).quote("rice", "2024-01-03", 1000, unit="tonne")
    history = builder.daily("rice", [1, 1], "2024-01-04").publish().history()
    assert history.select("avg", "typing_error").unique().rows() == [(1, False)]


def test_packages_that_are_quoted_side_by_side_stay_apart(builder):
    builder.daily("beside", [3, 3], unit="500 g").daily("beside", [5, 5], unit="1 kg")
    builder.daily("after", [3], unit="500 g").daily("after", [5], "2024-01-02", unit="1 kg")
    builder.daily("boxed", [30], unit="10 kg box").daily("boxed", [5], "2024-01-02")
    analyst = builder.daily("counted", [1], unit="bunch").daily("counted", [5]).publish()
    assert prices_by_unit(analyst, product="beside") == {"500 g": [3, 3], "1 kg": [5, 5]}
    assert prices_by_unit(analyst, product="after") == {"1 kg": [6, 5]}
    assert prices_by_unit(analyst, product="boxed") == {"10 kg box": [30], "kg": [5]}
    assert prices_by_unit(analyst, product="counted") == {"bunch": [1], "kg": [5]}


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("L", "Litre", True),
        ("1 pc", "each", True),
        ("10 kgs boxes", "10 kg box", True),
        ("10公斤/箱", "10 kg/箱", True),
        ("ml", "L", False),
        ("box", "crate", False),
        ("10 kg box", "10 lb box", False),
    ],
)
def test_another_spelling_of_a_package_or_measure_starts_no_new_series(builder, old, new, is_same):
    builder.daily("oil", [3], unit=old).daily("oil", [4], "2024-01-02", unit=new)
    assert prices_by_unit(builder.publish()) == ({new: [3, 4]} if is_same else {old: [3], new: [4]})


@pytest.mark.parametrize("category", [None, "Veg"])
def test_category_selects_a_series_in_all_its_sources(builder, category):
    builder.monthly("leek", [1], category="Vegetables").monthly("fig", [1, 9]).publish("old")
    analyst = builder.quote("leek", "2015-02-14", 2, category=category).publish("new")
    assert analyst.index(category="Vegetables")["index"].to_list() == pytest.approx([100, 200])
    assert analyst.index(category="")["index"].to_list() == pytest.approx([100, 900])


def test_category_matches_in_any_case(builder):
    builder.monthly("leek", [1, 1], category="Veg").monthly("kale", [1, 4], category="VEG")
    assert builder.publish().index(category="veg")["index"].to_list() == pytest.approx([100, 200])


def test_market_that_was_renamed_twice_is_one_market(builder):
    aliases = 'markets = { Old = "New", New = "Newest", Newest = "Newest", A = "B", B = "A" }'
    (builder.folder / "marketday.toml").write_text(aliases)
    for day, market in enumerate(["Old", "New", "Newest", "A"], 1):
        builder.quote("leek", f"2024-01-0{day}", 1, market=market)
    assert dict(builder.publish().series()["market", "days"].rows()) == {"Newest": 3, "B": 1}


@pytest.mark.parametrize(
    ("spec", "shown", "trade", "chinese"),
    [
        ("none Wholesale", "Wholesale", "wholesale", "批发"),
        ("-- Retail", "Retail", "retail", "零售"),
        ("Non-retail pack", "Non-retail pack", "wholesale", "Non-retail pack"),
        ("Retail packs", "Retail packs", "wholesale", "Retail packs"),
        ("Retail pack Retail", "Retail pack Retail", "retail", "Retail pack 零售"),
    ],
)
def test_trade_and_placeholder_in_one_spec(builder, spec, shown, trade, chinese):
    series = builder.daily("leek", [1], spec=spec).publish().series()
    assert series.select("spec", "trade").rows() == [(shown, trade)]
    assert translate_spec(shown, "zh") == chinese


def test_retail_and_wholesale_packs_are_two_series(builder):
    builder.daily("leek", [1], spec="Retail pack").daily("leek", [5], spec="Wholesale pack")
    assert sorted(builder.publish().series()["price"]) == [1, 5]


def test_placeholders_case_and_the_wording_of_a_trade_start_no_new_series(builder):
    for n, spec in enumerate(["none", None, "-", "无", "Wholesale", "N/A"], 1):
        builder.quote("Leek" if n % 2 else "LEEK", f"2024-01-0{n}", n, spec=spec)
    builder.quote("leek", "2024-01-01", 7, spec="Retail").quote(
        "leek", "2024-01-02", 8, spec="零售"
    )
    analyst = builder.quote("leek", "2024-01-01", 9, spec="XX").publish()
    assert analyst.series(product="lEEk").select("spec", "trade", "days").rows() == [
        (None, "wholesale", 6),
        ("XX", "wholesale", 1),
        ("零售", "retail", 2),
    ]
    assert analyst.series(spec="retail")["price"].to_list() == [8]


def test_market_without_a_region_is_the_only_one_of_its_name(builder):
    builder.quote("leek", "2024-01-01", 1).quote("leek", "2024-01-02", 2, region="河北省")
    builder.quote("leek", "2024-01-03", 3, region="河北")
    for price, region in enumerate([None, "NC", "ND"], 4):
        builder.quote("leek", "2024-01-01", price, market="Twin", region=region)
    analyst = builder.publish()
    assert analyst.series().select("market", "region", "days", "price").rows() == [
        ("North", "河北", 3, 3),
        ("Twin", None, 1, 4),
        ("Twin", "NC", 1, 5),
        ("Twin", "ND", 1, 6),
    ]
    assert analyst.series(region=["nd", ""])["price"].to_list() == [4, 6]


def test_precedence_is_decided_for_each_trade_and_commodity(builder):
    day, tomato = "2024-01-01", {"commodity": "tomato"}
    builder.quote("番茄", day, 1, **tomato).quote("leek", day, 9, flags=["low_above_high"])
    builder.quote("Okra", day, 1, commodity="okra").publish("a")
    builder.quote("西红柿", day, 2, **tomato).quote("西红柿", day, 3, spec="retail", **tomato)
    builder.quote("okra", day, 2)  # read before the vocabulary knew it
    analyst, notes = builder.quote("leek", day, 4).quote("plum", day, 5).publish("b"), []
    assert sorted(analyst.history(note=notes.append).select("source", "product", "avg").rows()) == [
        ("a", "Okra", 1),
        ("a", "番茄", 1),
        ("b", "leek", 4),
        ("b", "plum", 5),
        ("b", "西红柿", 3),
    ]
    assert [note[:23] for note in notes] == ["Left out 1 quote of a (", "Left out 2 quotes of b "]


def test_a_correction_in_one_source_brings_back_the_quotes_of_another(builder):
    builder.quote("leek", "2024-01-01", 1).publish("a")
    analyst = builder.quote("leek", "2024-01-01", 2).publish("b")
    assert analyst.history()["avg"].to_list() == [1]
    builder.quote("plum", "2024-01-01", 3).publish("a")
    assert analyst.history()["avg"].to_list() == [2, 3]


def test_name_that_matches_nothing_gets_the_nearest_names(builder):
    analyst, notes = builder.daily("大白菜", [1]).daily("白鳝", [1]).publish(), []
    assert analyst.series(product="白采", note=notes.append).is_empty()
    assert Workspace(builder.store.url).prices(product="白采", note=notes.append).is_empty()
    assert ['Did you mean "大白菜"' in note for note in notes] == [True, True]


def test_changed_vocabulary_is_used_at_once(builder):
    (builder.folder / "marketday.toml").write_text('vocabulary = ["words.toml"]')
    (words := builder.folder / "words.toml").write_text("")
    analyst = builder.daily("Roma VF 7", [1]).publish()
    assert analyst.series(product="leek").is_empty()
    words.write_text('[products]\nleek = ["Roma VF 7"]')
    os.utime(words, (1, 1))
    assert analyst.series(product="leek")["commodity"].to_list() == ["leek"]
