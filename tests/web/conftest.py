import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.option_names import as_flag, spelled
from marketday.practice import Fault, PracticeMarket, generate
from marketday.web import Dashboard
from tests.support.articles import write
from tests.support.harness import Harness
from tests.support.skips import unavailable
from tests.support.web_client import HOSTILE, WebClient
from tests.web import price_bureau

DISABLED_FEATURES = (
    "background-networking",
    "component-update",
    "sync",
    "default-apps",
    "extensions",
)
SETTINGS = f"""
[baskets.veg]
title = '{HOSTILE}'
items = {{ tomato = 2 }}

[reports.weekly]
title = '{HOSTILE}'
"""


def texts(node, selector):
    return [" ".join(found.text(separator=" ").split()) for found in node.css(selector)]


def link(node, selector):
    return node.css_first(selector).attributes["href"]


@contextmanager
def serving(workspace, **options):
    dashboard = Dashboard(workspace, **options)
    # As under `marketday serve`, the server starts with the command line's option spelling.
    thread = threading.Thread(target=spelled(as_flag)(dashboard.run))
    thread.start()
    try:
        yield WebClient(dashboard.url, workspace)
    finally:
        dashboard.stop()
        thread.join()


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """Serves three years of prices, with one failed page, a hostile name and two articles."""
    folder = tmp_path_factory.mktemp("web")
    quotes = generate(days=1200, markets=2, products=3)
    quotes.insert(0, quotes[0]._replace(product=HOSTILE))
    with PracticeMarket(quotes, page_size=100) as market:
        harness = Harness(folder, market)
        harness.define(harness.path.read_text(encoding="utf-8").replace("size = 20", "size = 100"))
        market.spoil(9, Fault.ERROR_PAGE, times=99)
        assert not harness.crawl(retries=0).complete
    body = f"Tomato prices peak in winter. {HOSTILE} [Go](javascript:alert(1))"
    body += " [Movers](/movers) [Again](method.html) [Top](/articles/method.html?a=1#b) ![Up](/)"
    write("method", body, folder / "articles", title="How we read prices")
    write("secret", "Tomato margins.", folder / "articles", visibility="internal")
    workspace = Workspace(harness.workspace.store, folder=folder)
    workspace.docs.index(folder / "articles")
    workspace.build()
    (folder / "marketday.toml").write_text(SETTINGS, encoding="utf-8")
    with serving(Workspace(workspace.store, folder=folder)) as client:
        yield client


@pytest.fixture(scope="session")
def bureau(tmp_path_factory):
    """Serves the store of `price_bureau`. A test must not change it."""
    with serving(price_bureau.build(tmp_path_factory.mktemp("bureau"))) as client:
        yield client


@pytest.fixture
def empty_client(harness):
    """The dashboard of a store that does not exist yet."""
    with serving(Workspace(harness.workspace.store, folder=Path.cwd())) as client:
        yield client


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        unavailable("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=[only_loopback, *(f"--disable-{s}" for s in DISABLED_FEATURES)],
        )


@pytest.fixture
def tab(browser, client):
    """Fails its test on a script error, a dialog, or a request to another host."""
    problems = []
    with browser.new_context(base_url=client.url, locale="en-GB") as context:
        tab = context.new_page()
        tab.on("pageerror", problems.append)
        tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda note: note.type == "error" and problems.append(note.text))
        tab.on("request", lambda r: r.url.startswith(client.url) or problems.append(r.url))
        yield tab
    assert problems == []
