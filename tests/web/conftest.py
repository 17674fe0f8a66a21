import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.practice import Fault, PracticeMarket, generate
from marketday.web import Dashboard
from tests.support.articles import write
from tests.support.harness import Harness
from tests.support.skips import unavailable
from tests.support.web_client import HOSTILE, Site

SWITCHES = ("background-networking", "component-update", "sync", "default-apps", "extensions")


@contextmanager
def serving(workspace):
    dashboard = Dashboard(workspace)
    thread = threading.Thread(target=dashboard.run)
    thread.start()
    try:
        yield Site(dashboard.url, workspace)
    finally:
        dashboard.stop()
        thread.join()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Over three generated years, with a page that stays dead, a hostile name and two articles."""
    folder = tmp_path_factory.mktemp("web")
    quotes = generate(days=1200, markets=2, products=3)
    quotes.insert(0, quotes[0]._replace(product=HOSTILE))
    with PracticeMarket(quotes, page_size=100) as market:
        harness = Harness(folder, market)
        harness.define(harness.path.read_text(encoding="utf-8").replace("size = 20", "size = 100"))
        market.spoil(9, Fault.ERROR_PAGE, times=99)
        assert not harness.crawl(retries=0).complete
    body = f"Tomato prices peak in winter. {HOSTILE} [Go](javascript:alert(1))"
    write("method", body, folder / "articles", title="How we read prices")
    write("secret", "Tomato margins.", folder / "articles", visibility="internal")
    workspace = Workspace(harness.workspace.store, folder=folder)
    workspace.docs.index(folder / "articles")
    workspace.build()
    with serving(workspace) as site:
        yield site


@pytest.fixture
def live(harness):
    """The dashboard of a store that does not exist yet."""
    with serving(Workspace(harness.workspace.store, folder=Path.cwd())) as site:
        yield site


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        unavailable("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=[only_loopback, *(f"--disable-{s}" for s in SWITCHES)]
        )


@pytest.fixture
def tab(browser, site):
    """Fails its test if a script errs, a dialog opens, or anything is asked of another host."""
    faults = []
    with browser.new_context(base_url=site.url, locale="en-GB") as context:
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda note: note.type == "error" and faults.append(note.text))
        tab.on("request", lambda r: r.url.startswith(site.url) or faults.append(r.url))
        yield tab
    assert faults == []
