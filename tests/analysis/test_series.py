"""Which quotes count, and which are like with like."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from marketday import StoreError, UsageError, Workspace
from marketday.analysis import TooLittleHistory
from marketday.analysis.cache import Cache
from marketday.analysis.daily import PriceChunk


def test_a_day_has_one_price_from_its_sound_and_final_quotes(stock):
    stock.quote("leek", "2024-01-01", 2, origin="A", low=1, high=3)
    stock.quote("leek", "2024-01-01", 4, origin="B", low=2, high=5, flags=["rounded"])
    stock.quote("leek", "2024-01-01", 9, flags=["avg_outside_range"])
    stock.quote("leek", "2024-01-02", 9, flags=["low_above_high"])
    stock.quote("leek", "2024-01-03", 0, avg=None, low=2, high=3, flags=["unknown_unit"])
    stock.quote("leek", "2024-01-04", 7)
    history = stock.publish(provisional=["2024-01-04"]).history()
    assert history.select("date", "low", "avg", "high").rows() == [
        (date(2024, 1, 1), 1, 3, 5),
        (date(2024, 1, 3), 2, 2.5, 3),
    ]


def test_retail_is_its_own_series_wherever_a_source_says_so(stock):
    day = "2024-01-01"
    stock.quote("a", day, 1).quote("a", day, 2, category="零售")
    stock.quote("b", day, 1, spec="red", extra='{"seller": "Retail Foods Ltd"}')
    stock.quote("b", day, 2, spec="red", extra='{"type": "Retail price"}')
    stock.quote("c", day, 2, spec="Retail", category="retail")
    assert stock.publish().series().select("product", "spec", "price").rows() == [
        ("a", None, 1),
        ("a", "retail", 2),
        ("b", "red", 1),
        ("b", "red, retail", 2),
        ("c", "Retail", 2),
    ]


def test_typing_errors_are_told_from_real_moves(stock):
    cases = {
        "ten times": ([2, 2, 20, 2.2, 2], [20]),
        "a tenth": ([2, 2, 0.2, 2, 2], [0.2]),
        "on the last day": ([2, 2, 2, 2, 20], [20]),
        "on the first day": ([20, 2, 2, 2, 2], [20]),
        "on new year's day": ([2, 20, 2], [20]),
        "a spike": ([2, 2, 7, 2, 2], []),
        "a new level": ([2, 2, 20, 20, 20], []),
        "no witness": ([2, 20], []),
    }
    for name, (prices, _) in cases.items():
        stock.daily(name, prices, "2023-12-31")
    errors = stock.publish().history().filter("typing_error")
    found = {name: errors.filter(product=name)["avg"].to_list() for name in cases}
    assert found == {name: expected for name, (_, expected) in cases.items()}


def test_a_series_runs_on_across_sources_and_no_day_counts_twice(stock):
    (stock.folder / "marketday.toml").write_text(
        'precedence = ["new"]\n[markets]\n"North Market" = "North"\n'
    )
    stock.daily("leek", [1, 1, 1], market="North Market").publish("archive")
    analyst = stock.daily("leek", [2, 2], "2024-01-03").publish("new")
    rows = analyst.history(market="North Market").select("source", "avg").rows()
    assert rows == [("archive", 1), ("archive", 1), ("new", 2), ("new", 2)]
    assert analyst.series().select("source", "days", "price").rows() == [("new", 4, 2)]
    assert analyst.average().select("price", "days").rows() == [(1.5, 4)]
    assert analyst.history(source="archive")["avg"].to_list() == [1, 1, 1]


def test_series_are_chosen_alike_from_the_store_and_from_memory(stock):
    stock.daily("西红柿", [1], commodity="tomato", spec="大").daily("leek", [3])
    analyst = stock.daily("Tomatoes", [2], commodity="tomato").publish()
    for _ in ("by a scan for the product", "among whole years"):
        assert analyst.series(product="番茄")["price"].sort().to_list() == [1, 2]
        assert analyst.series(product="Tomatoes", exact=True)["price"].to_list() == [2]
        assert analyst.series(product="tomato", spec="")["price"].to_list() == [2]
        assert len(analyst.series()) == 3


def test_a_new_day_is_seen_at_once_and_only_its_year_is_read_again(stock, monkeypatch):
    analyst = stock.monthly("leek", [1] * 30).publish()
    assert analyst.index()["index"][-1] == 100
    read, of = [], PriceChunk.of
    monkeypatch.setattr(PriceChunk, "of", lambda *args: read.append(args[1].year) or of(*args))
    stock.quote("leek", "2017-07-15", 2).publish()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda by: analyst.index(by), ["day", "week", "month", "month"]))
    assert [rows["index"][-1] for rows in answers] == [200] * 4
    assert read == [2017]
    stock.quote("leek", "2015-01-15", 0.5).publish()  # a correction
    assert analyst.index()["index"][-1] == 400


def test_a_wrong_name_is_told_from_too_little_history(stock):
    analyst = stock.daily("leek", [1, 2], category="greens").publish()
    stock.quote("plum", "2024-02-01", 1).publish(provisional=["2024-02-01"])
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
def test_no_prices_get_a_message(stock, method):
    with pytest.raises(TooLittleHistory):
        getattr(Workspace(stock.store.url).analyze, method)()
    with pytest.raises(StoreError, match="no store"):
        getattr(Workspace("nowhere").analyze, method)()


def test_the_cache_keeps_within_its_budget_what_was_used_last():
    cache = Cache(5, len)
    for key in ("aa", "bb", "aa", "cc"):
        assert cache.get(key, lambda key=key: key) == key
    assert [key in cache for key in ("aa", "bb", "cc")] == [True, False, True]
    assert cache.get("large", lambda: "too large") == "too large"
    assert "large" not in cache


def test_slow_work_in_the_cache_holds_up_no_other():
    cache, begun, go_on = Cache(5), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(cache.get, "slow", lambda: begun.set() or go_on.wait(10))
        begun.wait(10)
        cache.get("quick", go_on.set)
        assert slow.result() is True
