"""The site's time zone decides whether a UTC time can be its midnight."""

import pytest

from tests.support.unknown_sites import as_json, infer


@pytest.mark.slow
@pytest.mark.parametrize(("currency", "day"), [("KRW", "2023-03-25"), ("GBP", "2023-03-24")])
def test_a_utc_time_is_a_midnight_only_where_it_is_night(site, currency, day):
    prices = {"Leek": 3.5, "Pear": 4.25, "Plum": 6.1, "Kale": 2.75}
    rows = [{"date": "2023-03-24T15:00:00Z", "product": p, "price": v} for p, v in prices.items()]
    site.route("/api", lambda _: as_json(rows))
    found, _ = infer(f"{site.url}/api", currency=currency)
    assert set(map(str, found.rows["date"])) == {day}
    assert ("local midnight" in " ".join(found.warnings)) == (currency == "KRW")
