import pytest

from marketday import UsageError
from marketday.web import Dashboard
from tests.web import price_bureau
from tests.web.conftest import link, serving, texts

pytestmark = pytest.mark.slow

RICE = "product=Rice&market=Nairobi"
PAGES = [
    *("/?", "/market?market=Nairobi", "/products?", f"/product?{RICE}", f"/forecast?{RICE}"),
    *("/movers?", "/alerts?", "/averages?", "/compare?", "/baskets?", "/reports?by=month"),
    "/search?q=rice",
]
ROUTES = [
    *("series?", "history?", "index?", "movers?over=month", "average?", "products?q=rice"),
    *("basket?name=food", "basket_items?name=food", "report?by=month", "report_items?by=month"),
]


@pytest.mark.parametrize("address", PAGES)
def test_page_names_its_base_month_and_the_missing_months_and_passes_them_on(bureau, address):
    page = bureau.get(f"{address}&real=2023-01").html
    (banner,) = texts(page, "#real")
    assert "in the money of 2023-01" in banner and "KES of 2023-04" in banner and "INR" in banner
    assert all(
        "real=2023-01" in a.attributes["href"]
        for a in page.css("header nav a, tbody th a, a.sourced")
    )
    for form in page.css("form"):
        (field,) = form.css("input[name=real], select[name=real] [selected]")
        assert field.attributes["value"] == "2023-01"
    assert not bureau.get(link(page, "#real a")).html.css("#real")


@pytest.mark.parametrize("address", PAGES)
def test_page_without_real_prices_gives_the_reason(bureau, address):
    assert "INR of 2023-01 to 2023-04" in bureau.get(f"{address}&real=2023-01&source=mandi").text
    assert (
        "2023-04 is not in the KES price index" in bureau.get(f"{address}&real=2023-04", 400).text
    )
    assert "is not a month" in bureau.get(f"{address}&real=soon", 400).text


def test_each_base_month_has_its_own_prices_and_file_but_quotes_stay_as_quoted(bureau):
    for real, price in (("2023-01", "65.00"), ("2023-02", "81.25"), ("", "140.00")):
        page = bureau.get(f"/product?{RICE}&real={real}").html
        assert (
            texts(page, ".figures dd a") == texts(page, "figcaption [data-reading]")[1:2] == [price]
        )
        assert "130.00" in texts(page, "#quotes td")
        lines = bureau.get(link(page, "a[href*='download=history']")).body.decode().splitlines()
        assert float(lines[-1].split(",")[2]) == float(price)
        assert (f"Real prices, in the money of {real}" in lines[0]) == bool(real)
        assert any("KES of 2023-04" in line for line in lines) == bool(real)


def test_day_and_bulletin_do_not_claim_to_be_real(bureau):
    for path in ("/bulletin", "/day"):
        answer = bureau.get(f"{path}?source=shops&date=2023-03-15&real=2023-01")
        assert "130" in answer.text and "are as quoted" in answer.text
        assert not answer.html.css("#real")
    assert b"Real" not in bureau.get(link(answer.html, "a[href*='download=']")).body


@pytest.mark.parametrize("route", ROUTES)
def test_api_names_the_missing_months(bureau, route):
    assert "KES of 2023-04" in " ".join(bureau.get(f"/api/{route}&real=2023-01").json["notes"])
    file = bureau.get(f"/api/{route}&real=2023-01&format=csv")
    assert "real-2023-01" in file.headers["Content-Disposition"]
    assert "`real`" in bureau.get(f"/api/{route}&real=2023-04", 400).json["error"]


def test_api_says_when_no_price_has_an_index(bureau):
    assert "no price index" in bureau.get("/api/index?source=mandi&real=2023-01", 422).json["error"]


def test_servers_default_applies_until_a_request_turns_it_off(bureau):
    with serving(bureau.workspace, real="2023-01") as client:
        for query, prices in (("", [110, 96, 65]), ("&real=off", [110, 120, 130, 140])):
            assert [row["avg"] for row in client.all_rows(f"/api/history?{RICE}{query}")] == prices
        as_quoted = client.get(link(client.get("/products").html, "#real a")).html
        assert not client.get(link(as_quoted, "tbody th a")).html.css("#real")
    with pytest.raises(UsageError, match="Its months run from 2023-01 to 2023-03"):
        Dashboard(bureau.workspace, real="2023-04")


def test_product_is_compared_within_its_currency_when_another_has_an_index_too(tmp_path):
    workspace = price_bureau.build(tmp_path, "")
    price_bureau.add_index(workspace, tmp_path, "INR")
    price_bureau.add_prices(workspace, tmp_path, "coast", ["2023-03-15,Mombasa,Rice,150,KES"])
    with serving(workspace) as client:
        page = client.get(f"/product?{RICE}&real=2023-01").html
    assert texts(page, "tr:has(.measure) a") == ["Nairobi", "65.00", "Mombasa", "75.00"]


def test_store_without_an_index_has_no_control(client):
    assert not client.get("/products").html.css("[name=real]")
    assert "the store has none" in client.get("/products?real=2023-01", 400).text


def test_source_of_an_index_is_described_as_one(bureau):
    assert "a consumer price index for 3 months" in bureau.get("/coverage?source=cpi").text
    assert "a consumer price index, not prices" in bureau.get("/day?source=cpi").text
