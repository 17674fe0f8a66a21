import socket
from datetime import date, timedelta

import pytest

from marketday.practice import generate
from tests.support.web_client import HOSTILE, PAGES


@pytest.mark.slow
@pytest.mark.parametrize("address", PAGES)
def test_page_renders_in_both_languages_and_escapes_crawled_text(client, address):
    for accepted, tag in (("zh-CN,en;q=0.5", "zh"), ("de,en", "en")):
        joined = address + "&?"["?" not in address] + f"lang={tag}"
        for html in (client.get(joined).html, client.get(address, Accept_Language=accepted).html):
            assert html.css_first("h1").text().strip()
            assert not html.css("[onerror], a[href^=javascript], script:not([src^='/static/'])")
        assert client.get(joined).html.css_first("html").attributes["lang"].startswith(tag)


def test_language_follows_the_browser_unless_the_address_names_one(client):
    def language(address):
        return (
            client.get(address, Accept_Language="zh-CN").html.css_first("html").attributes["lang"]
        )

    assert language("/").startswith("zh") and language("/?lang=en") == "en"


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.slow
def test_every_download_is_a_file_in_each_language(client, language):
    pages = (client.get(a + "&?"["?" not in a] + f"lang={language}") for a in PAGES)
    links = [a.attributes["href"] for page in pages for a in page.html.css("a[href*='format=']")]
    assert len(links) >= 16
    assert all("attachment" in client.get(a).headers["Content-Disposition"] for a in links)


@pytest.mark.parametrize("query", ["西红柿", "番茄", "tomato", "xihongshi", "xhs"])
def test_product_is_found_in_chinese_english_and_pinyin(client, query):
    links = client.get(f"/search?q={query}").html.css("a[href^='/product?']")
    assert any("西红柿" in link.text() for link in links)


def test_internal_document_is_neither_served_nor_found(client):
    assert client.workspace.docs.search("margins", internal=True)
    client.get("/articles/secret.html", 404)
    for address in ("/search?q=margins", "/articles", "/api/search?q=margins"):
        assert b"secret" not in client.get(address).body


def test_calendar_shows_the_state_of_each_day(client):
    shown = {
        link.attributes["href"][-10:]: link.attributes["class"].split()[1]
        for link in client.get("/coverage?year=2025").html.css(".calendar a")
    }
    days = client.workspace.coverage("mine", start="2025-01-01", end="2025-12-31")
    assert shown == {str(day): state for day, state in days.select("date", "state").rows()}
    assert {"proven", "closed", "held_back", "never_crawled"} <= {*shown.values()}


def test_hostile_name_has_a_page_of_its_own(client):
    (link,) = [a for a in client.get("/products").html.css("th a") if a.text() == HOSTILE]
    assert HOSTILE in client.get(link.attributes["href"]).html.css_first("h1").text()


@pytest.mark.slow
def test_empty_store_says_what_to_do_and_new_days_need_no_restart(empty_client, harness, market):
    for address in ("/", "/products", "/movers", "/alerts", "/averages", "/coverage"):
        assert "marketday crawl" in empty_client.get(address).text
    harness.crawl()
    assert market.quotes[0].date in empty_client.get("/").text
    later = date.fromisoformat(market.quotes[0].date) + timedelta(days=1)
    market.quotes[:0] = generate(days=1, last=later, products=9)
    harness.crawl()
    assert str(later) in empty_client.get("/").text

    harness.workspace.accept("mine", "2025-01-01", reason="before the market opened")
    assert "before the market opened" in empty_client.get("/coverage").text


def test_each_request_is_logged_at_info_without_its_query(client, caplog):
    with caplog.at_level("INFO", "marketday.web"):
        client.get("/missing%0Apage?q=private", 404)
    (record,) = [r for r in caplog.records if r.name == "marketday.web.middleware"]
    assert record.levelname == "INFO"
    assert record.message.startswith("GET /missing%0Apage: 404 in ")


def test_port_in_use_is_explained(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in run("serve", "--port", taken.getsockname()[1], status=1).err
