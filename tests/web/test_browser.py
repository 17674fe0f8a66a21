"""The dashboard in real Chromium."""

import csv

import pytest

from tests.support.web_client import HOSTILE, PAGES

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_page_fits_a_phone_and_needs_no_other_host(tab, language):
    tab.set_viewport_size({"width": 360, "height": 740})
    for address in PAGES:
        tab.goto(address + "&?"["?" not in address] + f"lang={language}")
        assert tab.locator("h1").first.is_visible()
        assert tab.evaluate("() => document.documentElement.scrollWidth") <= 360, address


def test_search_and_chart_work_with_the_keyboard_alone(tab):
    tab.goto("/")
    tab.keyboard.press("/")
    tab.keyboard.type("xihongshi")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")  # the link that skips the navigation
    for _ in range(10):  # past the form
        if not tab.locator("tbody a:focus").count():
            tab.keyboard.press("Tab")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert "西红柿" in tab.locator("h1").inner_text()
    chart = tab.locator(".chart").first
    latest = chart.locator("[data-reading]").all_inner_texts()
    chart.locator(".plot").press("Home")
    assert chart.locator("[data-reading]").all_inner_texts() != latest


def test_arrow_keys_move_through_the_calendar(tab):
    tab.goto("/coverage?year=2024")
    tab.locator(".calendar a[tabindex='0']").press("ArrowUp")
    tab.keyboard.press("ArrowLeft")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert "2024-12-30" in tab.locator("h1").inner_text()


def test_forecast_arrives_after_its_page(tab):
    tab.goto("/product?product=tomato")
    tab.locator("#forecast .chart").wait_for(timeout=90_000)
    assert "%" in tab.locator("#forecast").inner_text()


def test_download_contains_what_is_shown(tab, client):
    tab.goto("/product?product=tomato&range=3m")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV").first.click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        heading, table = file.read().split("\n\n")
    rows = list(csv.DictReader(table.splitlines()))
    assert (rows[0]["Date"], rows[-1]["Date"]) == ("2025-03-30", "2025-06-30")
    assert heading.splitlines()[0].endswith(tab.locator(".heading p a").inner_text())


def test_price_leads_to_its_archived_page(tab):
    tab.goto("/day?source=mine&date=2025-06-30")
    tab.locator("tr", has_text=HOSTILE).locator("a[href^='/archive']").first.click()
    assert HOSTILE in tab.locator("mark").all_inner_texts()
    tab.get_by_text("Whole page").click()
    assert HOSTILE in tab.frame_locator("iframe").locator("body").inner_text()
    assert tab.locator("iframe").get_attribute("sandbox") == ""


def test_other_language_keeps_the_view(tab):
    tab.goto("/product?product=tomato&range=5y")
    tab.locator("a.language").click()
    assert "range=5y" in tab.url and "lang=zh" in tab.url
    assert tab.locator("header nav").inner_text().startswith("今日")
