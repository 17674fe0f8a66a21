import random
from datetime import date
from statistics import geometric_mean

import pytest

from marketday.analysis import TooLittleHistory


def reference_index(table, window=13):
    """GEKS-Jevons with a mean splice, straight from its definition."""

    def jevons(s, t):
        return geometric_mean(row[t] / row[s] for row in table if row[s] and row[t])

    def geks(s, t, last):
        links = range(last - window + 1, last + 1)
        return geometric_mean(jevons(s, k) * jevons(k, t) for k in links)

    index = [100 * geks(0, t, window - 1) for t in range(window)]
    for t in range(window, len(table[0])):
        points = range(t - window + 1, t)
        index.append(
            index[-1] * geometric_mean(geks(k, t, t) / geks(k, t - 1, t - 1) for k in points)
        )
    return index


@pytest.mark.slow
def test_index_matches_the_definition_on_prices_with_gaps(builder):
    rng = random.Random(1)
    table = [
        [round(rng.uniform(2, 5), 2) if not n or rng.random() < 0.7 else None for _ in range(22)]
        for n in range(6)
    ]
    for n, prices in enumerate(table):
        builder.monthly(f"item {n}", prices)
    analyst = builder.publish()
    assert analyst.index()["index"].to_list() == pytest.approx(reference_index(table))
    assert analyst.index("day")["index"].to_list() == pytest.approx(reference_index(table))
    later = analyst.index(start="2015-03-20", end="2016-08-31")
    assert later["period"][0] == date(2015, 3, 1)
    assert later["index"].to_list() == pytest.approx(reference_index([row[2:20] for row in table]))


def test_constant_inflation_is_exact_although_no_product_lasts_a_window(builder):
    for n in range(0, 20, 2):
        builder.monthly(f"item {n}", [None] * n + [(n + 1) * 100 * 1.1**t for t in range(n, n + 3)])
    expected = [100 * 1.1**t for t in range(21)]
    assert builder.publish().index()["index"].to_list() == pytest.approx(expected, rel=1e-5)


def test_a_long_closure_does_not_break_the_chain(builder):
    rows = builder.monthly("leek", [2, 2, *[None] * 20, 3]).publish().index()
    assert rows["index"].to_list() == [100, 100, 150]


@pytest.mark.parametrize("alone", [0, 5, 15])
def test_a_period_that_shares_no_product_gets_no_number(builder, alone):
    builder.monthly("leek", [None if t == alone else 10 + t for t in range(18)])
    notes = []
    rows = builder.monthly("plum", [None] * alone + [99]).publish().index(note=notes.append)
    prices = [10 + t for t in range(18) if t != alone]
    assert rows["index"].to_list() == pytest.approx([100 * p / prices[0] for p in prices])
    assert f"{2015 + alone // 12}-{alone % 12 + 1:02}:" in notes[0]


def test_typing_error_and_sparse_month_do_not_distort_the_index(builder):
    builder.daily("leek", [2] * 45 + [20] + [2] * 47)
    builder.daily("plum", [4] * 31 + [7] + [None] * 28 + [4] * 33)
    notes = []
    assert builder.publish().index(note=notes.append)["index"].to_list() == [100] * 4
    assert notes == [
        "Left out 1 mean of a series and month that has too few days.",
        "The last month has prices only up to 2024-04-02.",
        "Left out 1 price that looks like a typing error (2024-02-15).",
    ]


def test_a_category_has_its_own_index_and_one_period_has_none(builder):
    builder.daily("leek", [1] * 7 + [2] * 7, category="greens").daily("plum", [1] * 14)
    analyst = builder.publish()
    assert analyst.index("week", category="greens").rows() == [
        (date(2024, 1, 1), 100),
        (date(2024, 1, 8), 200),
    ]
    with pytest.raises(TooLittleHistory, match="two months"):
        analyst.index()


def test_day_with_very_few_products_is_skipped(builder):
    for number in range(30):
        builder.daily(
            f"product {number}", [1, 1, 3 if number < 2 else None, 2 if number < 2 else 1]
        )
    notes = []
    rows = builder.publish().index("day", note=notes.append)
    assert rows["index"].to_list() == pytest.approx([100, 100, 100 * 2 ** (2 / 30)])
    assert "2024-01-03" in notes[0]
