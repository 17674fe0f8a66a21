"""Documents of one day are merged by market and region."""

from datetime import date

import pytest

from marketday.crawler.documents.merge import have_other_prices
from marketday.extract import Cells
from marketday.ingest.pages import ParsedPage

DAY = date(2025, 3, 3)


def page(region, price):
    fields = {"market": ["Alpha"], "region": [region], "product": ["Onion"], "avg": [price]}
    return ParsedPage(Cells(1, fields), [DAY], None)


@pytest.mark.parametrize(
    ("region", "is_same"), [("NORTH Province", True), ("-", True), ("", True), ("South", False)]
)
def test_only_prices_of_the_same_market_conflict(region, is_same):
    assert have_other_prices(page("North", "12"), page(region, "13"), DAY) == is_same
