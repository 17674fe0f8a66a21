"""Sources that overlap give one series for each market."""

from pathlib import Path

import pytest

from marketday import Workspace

FILES = {
    "api": ["Central,2024-01-02,1", "Central,2024-01-03,1"],
    "portal": ["Central Mkt,2024-01-01,2", "Central Mkt,2024-01-02,2", "O'Hare,2024-01-02,2"],
}


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second_day"), [("api", 1), ("portal", 2)])
def test_each_market_day_counts_once_in_python_and_sql(first, second_day):
    settings = f'precedence = ["{first}"]\n[markets]\n"Central Mkt" = "Central"\n'
    Path("marketday.toml").write_text(settings)
    workspace = Workspace()
    for source, lines in FILES.items():
        Path("prices.csv").write_text("\n".join(["market,date,price", *lines]))
        workspace.import_files(
            "prices.csv", source=source, product="leek", unit="kg", currency="EUR"
        )

    quotes = workspace.quotes().sort("market", "date")
    assert quotes["avg"].to_list() == [2, second_day, 1, 2]
    assert quotes["market"].to_list() == ["Central"] * 3 + ["O'Hare"]
    assert workspace.query("FROM quotes ORDER BY market, date").equals(quotes)
    assert workspace.quotes(source="portal", market="Central Mkt")["avg"].to_list() == [2, 2]
    assert len(workspace.prices()) == 5


def test_row_leads_back_to_its_archived_page(harness):
    harness.crawl()
    harness.workspace.compact()
    product, id = harness.workspace.prices().select("product", "page").row(100)
    page = harness.workspace.page("mine", id)
    assert page.url.startswith(harness.market.url) and product in page.text


@pytest.mark.slow
def test_export_selects_a_market_under_every_name_and_with_no_region():
    Path("marketday.toml").write_text('[markets]\n"Central Mkt" = "Central"\n')
    workspace, options = Workspace(), {"product": "leek", "unit": "kg", "currency": "EUR"}
    for source, line in {
        "a": "Central,,2024-01-01,1",
        "b": "Central Mkt,Kent,2024-01-02,2",
    }.items():
        Path("prices.csv").write_text(f"market,state,date,price\n{line}\nOther,,2024-01-03,3")
        workspace.import_files("prices.csv", source=source, **options)
    for choice in ({"market": "Central"}, {"region": "KENT"}):
        assert workspace.prices(**choice)["market"].to_list() == ["Central", "Central Mkt"]
    assert workspace.prices(market="Central Mkt")["avg"].to_list() == [2]
    assert workspace.prices(region="")["avg"].to_list() == [3, 3]
