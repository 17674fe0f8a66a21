import math
from datetime import date

import pytest

from marketday import UsageError

PRICES = [round(5 + math.sin(month), 2) for month in range(52)]
METHODS = {
    "movers": {"over": "month"},
    "average": {},
    "seasons": {},
    "alerts": {"normal": True},
    "forecast": {},
    "compare": {},
    "history": {},
    "series": {},
    "quotes": {},
}


@pytest.fixture(scope="module")
def analyst(shared_builder):
    for market in ("North", "South"):
        shared_builder.monthly("leek", PRICES, market=market, category="Vegetables")
    shared_builder.monthly("leek", PRICES[:3], market="Closed", category="Vegetables")
    for market in ("North", "Orchard"):
        shared_builder.monthly("pear", [*PRICES[::-1], 9], market=market, category="Fruit")
    return shared_builder.publish()


@pytest.mark.parametrize("method", METHODS)
def test_category_gives_the_rows_and_notes_of_its_products(analyst, method):
    run, notes = getattr(analyst, method), []
    rows = run(**METHODS[method], category="vegetables", note=notes.append)
    assert set(rows["product"]) == {"leek"}
    assert rows.equals(run(**METHODS[method], product="leek"))
    assert "Orchard" not in " ".join(notes)


def test_market_that_stopped_quoting_the_category_is_named(analyst):
    analyst.average(category="Vegetables", note=(notes := []).append)
    assert notes[0].startswith("Skipped Closed: no prices")


def test_latest_answer_is_that_of_the_category(analyst):
    assert analyst.latest("compare", category="Vegetables") == date(2019, 4, 15)
    assert analyst.latest("compare") == date(2019, 5, 15)


@pytest.mark.parametrize("category", ["Vegetable", ["Fruit", "Vegetable"]])
def test_unknown_category_gets_the_nearest_name(analyst, category):
    with pytest.raises(UsageError, match='Did you mean "Vegetables"'):
        analyst.index(category=category)
    analyst.series(category=category, note=(notes := []).append)
    assert len(notes) == 1 and 'Did you mean "Vegetables"' in notes[0]


@pytest.mark.parametrize("category", ["FRUIT", ""])
def test_category_that_a_market_lacks_is_not_called_unknown(analyst, category):
    assert analyst.series(market="South", category=category, note=pytest.fail).is_empty()
