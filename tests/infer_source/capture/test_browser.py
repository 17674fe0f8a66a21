"""`inspect --browser` in real Chromium."""

import asyncio
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError, Workspace
from marketday.practice import Response
from tests.support.scripted_site import API, cookies, only_if, price_list
from tests.support.skips import unavailable
from tests.support.unknown_sites import crawl, infer, page, truth

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
FETCH = (
    f"fetch('{API}?_=' + Date.now(), {{method: 'POST', body: new URLSearchParams('pageNum=1')}})"
)
LOAD = f"{FETCH}.then(reply => reply.json()).then(() => document.title = 'done')"


def in_own_thread(function, *arguments):
    """The dashboard's tests may have left Playwright's event loop running in this one."""
    with ThreadPoolExecutor() as thread:
        return thread.submit(function, *arguments).result()


@pytest.fixture
def chromium(monkeypatch):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        unavailable("Chromium is not on the PATH")
    launcher = Path("chromium-on-loopback").absolute()
    launcher.write_text(f'#!/bin/sh\nexec "{program}" "{ONLY_LOOPBACK}" "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("MARKETDAY_BROWSER", str(launcher))
    return launcher


@pytest.mark.slow
def test_late_request_of_a_frame_is_found_inside_an_event_loop(site, chromium):
    site.route("/app", lambda _: page("<iframe src=/frame>", headers={"Set-Cookie": "SID=1"}))
    site.route("/frame", lambda _: page(f"<script>setTimeout(() => {LOAD}, 1500)</script>"))
    site.route(API, only_if(lambda request: "SID" in cookies(request)))

    async def notebook_cell():
        return infer(f"{site.url}/app", browser=True)

    _, source = in_own_thread(asyncio.run, notebook_cell())
    assert [step.url for step in source.steps] == [f"{site.url}/app"]
    assert crawl(site)[1] == truth()


@pytest.mark.slow
def test_lone_search_button_is_pressed(site, chromium):
    site.route("/app", lambda _: page(f'<button>重置</button><button onclick="{LOAD}">查 询'))
    site.route(API, price_list)
    assert infer(f"{site.url}/app", browser=True)[1].request.url == site.url + API


@pytest.mark.slow
@pytest.mark.parametrize("forbidden", ["/app", API])
def test_robots_txt_is_obeyed(site, chromium, forbidden):
    requests = []
    site.route("/app", lambda _: page(f"<script>{LOAD}</script>"))
    site.route(API, lambda request: requests.append(request) or price_list(request))
    site.robots = Response(f"User-agent: *\nDisallow: {forbidden}".encode())
    with pytest.raises(MarketdayError, match=rf"{forbidden} is forbidden by .*robots\.txt"):
        infer(f"{site.url}/app", browser=True)
    assert requests == []


@pytest.mark.slow
def test_har_of_a_real_browser(site, chromium):
    from playwright.sync_api import sync_playwright

    site.route("/app", lambda _: page(f"<img src=/logo.png><script>{LOAD}</script>"))
    site.route(API, price_list)

    def save_har():
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=chromium)
            with browser.new_context(record_har_path="saved.har") as context:
                tab = context.new_page()
                tab.goto(f"{site.url}/app")
                tab.wait_for_function("document.title === 'done'")

    in_own_thread(save_har)
    infer("saved.har")
    assert crawl(site)[1] == truth()


@pytest.mark.slow
def test_missing_browser_or_extra_is_named(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(UsageError, match=r"none was found.*MARKETDAY_BROWSER"):
        Workspace().inspect("http://127.0.0.1/", browser=True)
    monkeypatch.delitem(sys.modules, "marketday.infer_source.capture.browser")
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(UsageError, match=r"\[browser\]"):
        Workspace().inspect("http://127.0.0.1/", browser=True)
