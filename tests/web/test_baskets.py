import tomllib

import pytest
from pytest import approx

from marketday import Workspace
from tests.web.conftest import link, serving, texts

pytestmark = pytest.mark.slow


def test_period_that_lacks_an_item_has_no_cost_and_links_to_the_last_that_has(bureau):
    page = bureau.get("/baskets").html
    assert texts(page, "#periods tbody tr") == [
        "2023-04 No price: sugar – – +7.7% –",
        "2023-03 305.00 101.67 +5.2% –",
        "2023-02 290.00 96.67 +5.5% –",
        "2023-01 275.00 91.67 – –",
    ]
    assert texts(page, ".figures dd")[0] == "– KES"
    march = bureau.get(link(page, ".notice a")).html
    assert texts(march, ".figures dd")[0] == "305.00 KES"
    assert texts(march, "#items tbody tr") == [
        "rice 2 kg 130.00 260.00 +8.3% – 1",
        "sugar 1 kg 45.00 45.00 −10.0% – 1",
    ]
    assert "305.00" in bureau.get(link(march, ".heading a[href^='/reports']")).text


def test_filled_item_is_marked_on_the_page_and_in_its_files(bureau):
    page = bureau.get("/baskets?basket=filled&lang=zh").html
    assert texts(page, ".figures dd")[0] == "325.00 KES"
    assert texts(page, ".badge") == ["价格沿用自 2023-03", "沿用前期价格：白糖"]
    items, costs = (
        bureau.get(link(page, f"#{name} a[href*='format=csv']")).body.decode().splitlines()[-1]
        for name in ("items", "periods")
    )
    assert items == "白糖,1.0,kg,45.0,45.0,KES,,,0,2023-03-01"
    assert costs == "2023-04-01,325.0,108.3333,KES,7.7,,白糖"


def test_selection_without_an_answer_keeps_the_form_and_gives_the_reason(bureau):
    for query, status, words in (("basket=fod", 400, '"food"'), ("market=Delhi", 200, "no price")):
        page = bureau.get(f"/baskets?{query}", status).html
        assert words in texts(page, ".empty")[0] and page.css("select[name=basket]")
        bureau.get(f"/baskets?{query}&download=basket", 404)


def test_without_a_basket_the_page_proposes_one(bureau, tmp_path):
    with serving(Workspace(bureau.workspace.store, folder=tmp_path)) as client:
        proposal = client.get("/baskets?market=Delhi").html.css_first("#proposal").text()
        assert client.get("/baskets?date=2020-01-01").html.css(".notice")
        assert client.get("/api/baskets").json["rows"] == []
    (basket,) = tomllib.loads(proposal)["baskets"].values()
    assert (basket["currency"], basket["items"]) == ("INR", {"rice": 1})


def test_api_gives_the_baskets_their_costs_and_their_items(bureau):
    assert [row["title"] for row in bureau.all_rows("/api/baskets")] == ["Food", "filled"]
    costs = [(row["cost"], row["missing"]) for row in bureau.all_rows("/api/basket?name=food")]
    assert costs == [(275, []), (290, []), (305, []), (None, ["sugar"])]
    items = bureau.all_rows("/api/basket_items?name=food&from=2023-03-01&real=2023-01")
    assert [row["cost"] for row in items] == approx([130, 22.5])


def test_week_starts_on_the_chosen_day(bureau):
    rows = bureau.all_rows("/api/basket?name=food&by=week&week_start=fri")
    assert rows[-1]["period"] in bureau.get("/baskets?by=week&week_start=fri").text
    assert rows[-1]["period"] not in bureau.get("/baskets?by=week").text
