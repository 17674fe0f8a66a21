from datetime import date
from decimal import Decimal
from statistics import correlation, mean

import pytest

from marketday.practice import generate


def test_quotes_come_newest_first_for_each_market_and_product() -> None:
    quotes = generate(days=3, last=date(2024, 3, 1), markets=8, products=10)
    days = ("2024-03-01", "2024-02-29", "2024-02-28")
    assert [quote.date for quote in quotes] == [day for day in days for _ in range(80)]
    assert len({(quote.market, quote.product) for quote in quotes}) == 80


def test_a_day_is_the_same_whatever_range_it_is_part_of() -> None:
    grown = generate(days=11, last=date(2024, 5, 2))
    assert grown == generate(days=1, last=date(2024, 5, 2)) + generate(
        days=10, last=date(2024, 5, 1)
    )


def test_another_seed_gives_other_prices() -> None:
    assert generate(days=1, seed=1) != generate(days=1, seed=2)


def test_average_is_inside_a_positive_range() -> None:
    quotes = generate(days=365, markets=1, products=24)
    assert all(0 < Decimal(q.low) < Decimal(q.avg) < Decimal(q.high) for q in quotes)


def test_markets_close_at_new_year() -> None:
    quotes = generate(days=4, last=date(2025, 1, 3))
    assert {quote.date for quote in quotes} == {"2025-01-03", "2024-12-31"}


def test_watermelons_are_sold_only_in_season() -> None:
    months = {int(q.date[5:7]) for q in generate(days=365, markets=1) if q.product == "西瓜"}
    assert months == set(range(4, 10))


def test_cucumbers_cost_more_in_winter_and_change_gradually() -> None:
    quotes = [q for q in generate(days=730, markets=1, products=3) if q.product == "黄瓜"]
    winter, summer = (mean(float(q.avg) for q in quotes if m in q.date) for m in ("-02-", "-08-"))
    prices = [float(quote.avg) for quote in quotes]
    assert winter > 1.5 * summer
    assert correlation(prices[1:], prices[:-1]) > 0.95


def test_asking_for_too_many_products_is_an_error() -> None:
    with pytest.raises(ValueError, match="only 24 products"):
        generate(days=1, products=25)
