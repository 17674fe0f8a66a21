"""The coverage, day and welcome pages."""

import re
import shlex
from pathlib import Path

import pytest

from marketday.practice import Fault
from tests.support.web_client import HOSTILE

pytestmark = pytest.mark.usefixtures("no_backoff")


@pytest.fixture
def imported(empty_client):
    lines = [f"2023-{month:02}-15,Maize,kg,{40 + month}" for month in (1, 2, 3, 5, 6)]
    bad = HOSTILE.replace('"', '""')
    lines.append(f'2023-02-15,"{bad}",kg,-7')
    Path("a.csv").write_text("\n".join(["date,product,unit,price", *lines]), "utf-8")
    empty_client.workspace.import_files("a.csv", source="files", market="Town", currency="KES")
    return empty_client


def texts(response, selector):
    return [node.text(separator=" ").strip() for node in response.html.css(selector)]


@pytest.mark.slow
def test_rejected_rows_are_shown_with_their_reasons_and_cells(imported):
    for address in ("/coverage?", "/day?source=files&date=2023-02-15&"):
        for language, reason in (("en", 'avg "-7" is negative'), ("zh", "平均价“-7”是负数")):
            page = imported.get(f"{address}lang={language}")
            assert texts(page, ".reason") == [reason]
            assert HOSTILE in texts(page, ".rejected-rows dd")
            assert not page.html.css("[onerror]")


@pytest.mark.parametrize("day", ["2023-02-15", "2023-02-16", "2023-04-15"])
def test_imported_source_speaks_of_no_page_or_crawl(imported, day):
    for address in (f"/day?source=files&date={day}", f"/coverage?date={day}"):
        for language in ("en", "zh"):
            page = imported.get(f"{address}&lang={language}").html
            page.strip_tags(["code", "td"])  # the store's path, and the quotes
            assert not re.search("(?i)page|crawl|页|采集|网站", page.css_first("main").text())


@pytest.mark.slow
def test_calendar_ends_at_the_date_and_links_keep_it(imported):
    page = imported.get("/coverage?date=2023-03-10")
    assert page.html.css(".calendar a")[-1].attributes["href"].endswith("2023-03-10")
    assert "2023-01-15 to 2023-03-10" in texts(page, ".legend")[0]
    assert "date=2023-03-10" in page.html.css_first("h2 a").attributes["href"]
    assert not page.html.css(".problem.not_in_files")
    for query in ("date=1000-01-01", "date=9000-01-01", "year=1", "year=9999&date=2023-03-10"):
        imported.get(f"/coverage?{query}")


def test_api_and_metrics_have_no_gap_between_monthly_dates(imported):
    rows = imported.all_rows("/api/coverage?source=files")
    assert list(rows[0]) == ["date", "state", "rows", "note", "detail", "rejected"]
    missing = [row["date"] for row in rows if row["state"] == "never_crawled"]
    assert (missing[0], missing[-1]) == ("2023-03-16", "2023-05-14")
    assert b'marketday_gaps{source="files"} 1\n' in imported.get("/metrics").body


def test_day_is_filtered_by_region(empty_client):
    lines = [f"2023-02-15,Fatehpur,{state},Onion,kg,{n + 9}" for n, state in enumerate("AB")]
    Path("a.csv").write_text("\n".join(["date,market,state,product,unit,price", *lines]))
    options = {"currency": "INR", "columns": {"region": "state"}}
    empty_client.workspace.import_files("a.csv", source="files", **options)
    (row,) = texts(empty_client.get("/day?source=files&region=B"), "tbody tr")
    assert "10.00" in row


@pytest.mark.slow
def test_failed_reread_is_published_and_explained_in_chinese(empty_client, harness, market):
    harness.crawl()
    day = market.quotes[0].date
    market.spoil(1, Fault.ERROR_PAGE, times=99)
    harness.crawl(retries=0, start=day, end=day)
    for address in ("/coverage?", f"/day?source=mine&date={day}&"):
        page = empty_client.get(f"{address}lang=zh")
        assert texts(page, ".reread_failed .message")[0].startswith("已发布，但重新读取失败：页面")
        assert not any(re.search("[a-z]", text) for text in texts(page, ".message"))
        assert "has no" in texts(page, "details [lang=en]")[0]
        assert "暂缓发布" not in page.text
    metrics = empty_client.get("/metrics").body.decode()
    assert 'held_back_ranges{source="mine"} 0\n' in metrics
    assert 'detail="reread_failed"} 1\n' in metrics


@pytest.mark.slow
def test_welcome_page_names_the_store_and_its_commands_work(empty_client, harness, market, run):
    crawl, load, _ = map(shlex.split, texts(empty_client.get("/"), ".command"))
    assert crawl[-2:] == load[-2:] == ["--store", harness.workspace.store]
    for page in range(1, market.pages + 1):
        market.spoil(page, Fault.ERROR_PAGE, times=99)
    harness.crawl(retries=0)
    market.heal()
    run(*shlex.split(texts(empty_client.get("/"), ".command")[0])[1:], "--rate", 0)
    assert harness.days() == harness.truth


@pytest.mark.slow
def test_accepted_published_day_is_no_accepted_gap(empty_client, harness, market, run):
    harness.crawl()
    day = market.quotes[0].date
    market.spoil(1, Fault.ERROR_PAGE, times=99)
    harness.crawl(retries=0, start=day, end=day)
    harness.workspace.accept("mine", day, reason="site is broken")
    page = empty_client.get("/coverage")
    assert texts(page, ".problems .badge.proven") == ["Published, accepted as it is"]
    assert "Accepted gap" not in page.text
    assert texts(empty_client.get(f"/day?source=mine&date={day}"), ".notice") == [
        "A user accepted the published version, with this reason: site is broken"
    ]
    status = run("status", "--store", harness.workspace.store).out
    assert f"published, and accepted as it is: {day}" in status


def test_day_whose_rows_are_all_rejected_has_no_prices(empty_client):
    lines = [f"2023-02-{day},Maize,kg,{price}" for day, price in ((13, 4), (14, 5), (15, -7))]
    Path("a.csv").write_text("\n".join(["date,product,unit,price", *lines]))
    options = {"market": "Town", "currency": "KES", "columns": {"avg": "price"}}
    empty_client.workspace.import_files("a.csv", source="files", **options)
    row = empty_client.all_rows("/api/coverage?source=files")[-1]
    assert (row["state"], row["detail"]) == ("proven", "all_rejected")
    page = empty_client.get("/day?source=files&date=2023-02-15")
    assert texts(page, "h1 .badge") == ["No prices, all rows rejected"]
    assert texts(empty_client.get("/coverage"), ".rejected .message") == [
        "The day’s only row could not be read, so it has no prices."
    ]
