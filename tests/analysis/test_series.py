"""Which quotes are used, and how they are grouped into series."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from marketday import StoreError, UsageError, Workspace
from marketday.analysis import TooLittleHistory
from marketday.analysis.daily import PriceChunk
from marketday.cli.options import as_flag
from marketday.option_names import spelled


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
