"""The home page of a large store, before the older years are loaded."""

import logging
import random
import threading
from datetime import date, timedelta

import pytest

from marketday import Workspace
from marketday.web import cache, pages, queries
from marketday.web.cache import VersionCache
from tests.web.conftest import link, serving, texts
from tests.web.price_bureau import add_prices

pytestmark = pytest.mark.slow

FIGURES = ".heading, .market-summary > :nth-child(-n + 3)"
PENDING = {"en": "Alerts and notes are still being computed.", "zh": "预警和说明仍在计算中。"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Seven markets and six years. Rice has just doubled in price."""
    folder = tmp_path_factory.mktemp("first-page")
    days = [date(2025, 6, 30) - timedelta(back) for back in (*range(20), *range(20, 2000, 25))]
    lines = [
        f"{day},Market {market},{product},{price},KES"
        for day in days
        for market in range(7)
        for rice in [200 if day == days[0] else 100 + day.day % 3]
        for product, price in {"Rice": rice, "Sugar": 60 - day.day % 2}.items()
    ]
    add_prices(workspace := Workspace(folder / "store", folder=folder), folder, "shops", lines)
    return workspace.store


@pytest.fixture
def client(store, monkeypatch):
    """The cache is not warmed until the test is over."""
    is_over = threading.Event()
    monkeypatch.setattr(cache, "LARGE_STORE_ROWS", 1000)
    monkeypatch.setattr(pages, "warm", lambda *_, **__: is_over.wait())
    with serving(Workspace(store)) as client:
        yield client
        is_over.set()


def test_page_needs_two_years_and_has_the_final_figures(client, caplog):
    with caplog.at_level(logging.DEBUG, "marketday.analysis.loader"):
        first = client.get("/").html
    years = [record.args[0] for record in caplog.records if record.name.endswith(".loader")]
    assert sorted(years) == [2024, 2025]
    waiting = f"Alerts {PENDING['en']} Show them when ready"
    assert texts(first, ".market-summary > :nth-child(n + 4)") == [waiting] * 6
    whole = client.get(link(first, ".unless-busy")).html
    assert [part.html for part in first.css(FIGURES)] == [part.html for part in whole.css(FIGURES)]
    assert all("Rice" in text for text in texts(whole, ".market-summary > :nth-child(4)"))
    assert not whole.css("[data-later], [href*=wait]")


def test_link_keeps_the_page_and_other_answers_wait(client):
    second = client.get(link(client.get("/?page=2&over=week").html, ".unless-busy")).html
    assert texts(second, ".market-summary h2") == ["Market 6"]
    for address in ("/?date=2025-06-29", "/market?market=Market 1"):
        assert not client.get(address).html.css("[data-later]")
    assert client.get("/api/alerts").json["rows"]


def test_small_store_has_its_alerts_at_once(client, monkeypatch):
    monkeypatch.setattr(cache, "LARGE_STORE_ROWS", 2000)
    assert not client.get("/").html.css("[data-later]")


def test_alerts_are_in_the_page_once_the_cache_is_warm(store, monkeypatch):
    monkeypatch.setattr(cache, "LARGE_STORE_ROWS", 1000)
    workspace = Workspace(store)
    warmed = VersionCache(workspace, workspace.version())
    assert queries.without_waiting(warmed, queries.WHOLE_STORE) is not warmed
    pages.warm(warmed, queries.WHOLE_STORE)
    assert queries.without_waiting(warmed, queries.WHOLE_STORE) is warmed


def test_browser_fills_in_the_alerts(tab):
    held = []
    tab.route("**/*wait=1*", lambda route: held.append(route))
    with tab.expect_request("**/*wait=1*"):
        tab.goto("/?lang=zh")
    assert tab.get_by_text(PENDING["zh"]).first.is_visible()
    assert not tab.locator(".unless-busy").first.is_visible()
    tab.unroute_all()  # which lets the request through
    tab.locator(".market-summary details").first.wait_for()
    assert PENDING["zh"] not in tab.locator("main").inner_text()


@pytest.mark.parametrize("seed", range(3))
def test_markets_from_recent_years_are_those_from_all_years(tmp_path, seed):
    """Sources overlap, markets close in any year, and the last prices of some are not usable."""
    rng, workspace = random.Random(seed), Workspace(tmp_path / "store", folder=tmp_path)
    ends = [date(2021, 1, 1) + timedelta(400 * n) for n in range(4)]
    for source in ("one", "two"):
        lines = [
            f"{end - timedelta(back)},Market {market},{product},{price},KES"
            for market in range(8)
            for end in [rng.choice(ends)]
            for back in (0, 1, 400, 800)
            for product in rng.sample(["Rice", "Sugar", "Salt"], 2)
            for price in [0 if back < 400 * (market - 5) else 50]
        ]
        add_prices(workspace, tmp_path, source, lines)
    whole = VersionCache(workspace, workspace.version())
    found, expected = (
        [market._replace(sources=market.sources[:1]) for market in queries.markets(one).values()]
        for one in (whole.recent, whole)
    )
    assert found == expected
    assert len(found) == 8
