"""Opens a page in an installed Chrome, Edge or Chromium, and records the requests that it makes."""

import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path

from playwright import sync_api as playwright

from marketday.errors import Cause, MarketdayError, PageError, UsageError
from marketday.http.network import AGENT
from marketday.infer_source.capture import choose, safety, words
from marketday.infer_source.capture.exchange import (
    Capture,
    Exchange,
    decoded_response,
    http_request,
    shown_url,
)
from marketday.infer_source.capture.replies import Reader
from marketday.limits import MAX_CAPTURE_BYTES
from marketday.messages import Request, Response
from marketday.option_names import option
from marketday.urls import normalise

log = logging.getLogger(__name__)

PROGRAM_VARIABLE = "MARKETDAY_BROWSER"
_COMMANDS = (
    *("google-chrome", "google-chrome-stable", "chrome", "chromium", "chromium-browser"),
    *("microsoft-edge", "microsoft-edge-stable", "msedge"),
)
_MAC_APPS = ("Google Chrome", "Microsoft Edge", "Chromium")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
)
_NOWHERE = "http://127.0.0.1:1/"
"""Chrome refuses this port, without trying to connect."""
_ARGUMENTS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    # These services ignore the switches above. Autofill would describe the page's forms to Google.
    f"--autofill-server-url={_NOWHERE}",
    f"--component-updater=url-source={_NOWHERE}",
    f"--gaia-url={_NOWHERE}",
]
_UNTRUSTED = (
    ". It does not accept the site's certificate or encryption, and marketday's TLS options do not "
    'apply to it. Open the page in your own browser, save a HAR file or a "Copy as cURL", and '
    "inspect that file with the same options."
)
_DATA_TYPES = ("document", "xhr", "fetch")
_LOADED_TYPES = (*_DATA_TYPES, "script", "stylesheet")
_QUIET_SECONDS = 1.0
"""Once there are prices, the page is done after this long without a request."""
_PATIENT_SECONDS = 4.0
"""The same without prices, as a script may start late."""
_MORE_PRICES_SECONDS = 10.0
"""How long a fuller list may take after the first prices."""
_OTHER_SITE_SECONDS = 5.0
_POLL_MILLISECONDS = 100


def record_page(url: str, reader: Reader) -> Capture:
    """Playwright's synchronous API cannot run in a notebook's event loop, so it gets a thread."""
    program = find_program()
    # This obeys robots.txt, also after redirects, and shows whether the site admits marketday.
    reader.fetch(reader.new_client(url), Request(normalise(url, url) or url))
    recorder = _Recorder(url, reader)
    with ThreadPoolExecutor(1, "browser") as thread:
        try:
            return thread.submit(copy_context().run, recorder.run, program).result()
        except playwright.Error as error:
            reason = error.message.partition("\n")[0].partition(" at http")[0]
            advice = _UNTRUSTED if re.search("ERR_(?:CERT|SSL)_", reason) else ""
            raise MarketdayError(f"The browser {program} failed: {reason}{advice}") from None
        finally:
            recorder.is_stopped = True


def find_program() -> str:
    if given := os.environ.get(PROGRAM_VARIABLE):
        if program := shutil.which(given):
            return program
        raise UsageError(f'{PROGRAM_VARIABLE} is "{given}", which is not a program.')
    if program := next(filter(None, map(shutil.which, _usual_programs())), None):
        return program
    raise UsageError(
        f"{option('browser')} needs Chrome, Edge or Chromium, and none was found. Install one, or "
        f"set {PROGRAM_VARIABLE} to its program."
    )


def _usual_programs() -> Iterator[str]:
    yield from _COMMANDS
    for folder in (Path("/Applications"), Path("~/Applications").expanduser()):
        yield from (f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    for root in filter(None, map(os.environ.get, _WINDOWS_FOLDERS)):
        yield from (str(Path(root, program)) for program in _WINDOWS_PROGRAMS)


class _Recorder:
    def __init__(self, url: str, reader: Reader) -> None:
        self._url, self._reader = url, reader
        self._client = reader.new_client(url)
        # The page waits for each check, so an advertiser that does not answer gets little time.
        brief = replace(reader.settings, retries=0, timeout=_OTHER_SITE_SECONDS)
        self._other_sites_client = replace(reader, settings=brief).new_client(url)
        self._exchanges: dict[playwright.Request, Exchange | None] = {}
        self._pending: set[playwright.Request] = set()
        self._finished: list[playwright.Request] = []
        self._obstacles: list[str] = []
        self._bytes = 0
        self._active_at = time.monotonic()
        self.is_stopped = False
        """Set from another thread, after Ctrl+C."""

    def run(self, program: str) -> Capture:
        may_sandbox = sys.platform == "win32" or os.geteuid() != 0  # Chrome refuses it to root
        with (
            playwright.sync_playwright() as driver,
            driver.chromium.launch(
                executable_path=program, args=_ARGUMENTS, chromium_sandbox=may_sandbox
            ) as browser,
        ):
            page = self._new_page(browser)
            page.goto(self._url, wait_until="commit")
            notes = []
            if not self._wait_for_prices(page) and _press_search(page):
                notes.append("The page's search button was pressed.")
                self._wait_for_prices(page)
            rendered = _rendered(page)
        if not (exchanges := [*filter(None, self._exchanges.values())]):
            raise MarketdayError(f"It did not load in {self._reader.settings.timeout:g} s.")
        return Capture(exchanges, notes, [*dict.fromkeys(self._obstacles)], rendered)

    def _new_page(self, browser: playwright.Browser) -> playwright.Page:
        own_name = browser.new_browser_cdp_session().send("Browser.getVersion")["userAgent"]
        context = browser.new_context(
            user_agent=f"{own_name} {AGENT}", service_workers="block", accept_downloads=False
        )
        context.set_default_timeout(self._reader.settings.timeout * 1000)
        context.route("**/*", self._allow_or_block)
        context.on("request", self._on_start)
        context.on("requestfinished", lambda request: self._finished.append(request))
        context.on("requestfailed", lambda request: self._pending.discard(request))
        return context.new_page()

    def _allow_or_block(self, route: playwright.Route) -> None:
        kind, url = route.request.resource_type, route.request.url
        if kind in _LOADED_TYPES and (kind not in _DATA_TYPES or self._robots_allow(url)):
            route.continue_()
        else:
            route.abort()

    def _robots_allow(self, url: str) -> bool:
        is_own = safety.is_same_site(url, self._url)
        client = self._client if is_own else self._other_sites_client
        try:
            self._reader.network.run(client.check_robots(normalise(url, url) or url))
        except PageError as error:
            if error.cause == Cause.ROBOTS or is_own:
                self._obstacles.append(f"{shown_url(url)} {error}.")
            return False
        return True

    def _on_start(self, request: playwright.Request) -> None:
        if request.resource_type in _LOADED_TYPES:
            self._exchanges[request] = None  # keeps its place in the order
            self._pending.add(request)

    def _wait_for_prices(self, page: playwright.Page) -> bool:
        """Wait until the page is quiet. One that polls never is, so there is a deadline too."""
        deadline, found = time.monotonic() + self._reader.settings.timeout, False
        self._active_at = time.monotonic()
        while time.monotonic() < deadline and not self.is_stopped:
            page.wait_for_timeout(_POLL_MILLISECONDS)
            if self._pending:
                self._active_at = time.monotonic()
            saved = self._save_finished()
            if not found and (found := choose.has_prices(saved, self._reader)):
                deadline = time.monotonic() + _MORE_PRICES_SECONDS
            quiet = time.monotonic() - self._active_at
            if not self._pending and quiet > (_QUIET_SECONDS if found else _PATIENT_SECONDS):
                break
        return found

    def _save_finished(self) -> list[Exchange]:
        finished, self._finished = self._finished, []
        for request in finished:
            self._pending.discard(request)
            if request in self._exchanges:
                self._exchanges[request] = self._exchange(request)
        return [*filter(None, map(self._exchanges.get, finished))]

    def _exchange(self, sent: playwright.Request) -> Exchange | None:
        headers = ((h["name"], h["value"]) for h in sent.headers_array())
        request = http_request(sent.url, sent.method, headers, sent.post_data_buffer or b"")
        if not request or not (reply := sent.response()):
            return None
        body = b""
        with suppress(playwright.Error):  # a redirect has none, nor has a page that was left
            body = reply.body()
        self._bytes += len(body)
        if self._bytes > MAX_CAPTURE_BYTES:
            raise MarketdayError(f"Its replies are larger than {MAX_CAPTURE_BYTES >> 20} MB.")
        received = tuple((h["name"], h["value"]) for h in reply.headers_array())
        response = decoded_response(request.url, reply.status, received, body)
        exchange = Exchange(request, response if body or reply.status != 200 else None)
        log.info("The browser sent %s: HTTP %d", exchange, reply.status)
        return exchange


def _rendered(page: playwright.Page) -> Response | None:
    with suppress(playwright.Error):  # it may be loading another page
        headers = (("Content-Type", "text/html; charset=utf-8"),)
        return Response(page.url, 200, headers, page.content().encode(errors="replace"))
    return None


def _press_search(page: playwright.Page) -> bool:
    """Only if there is just one such button, and never beside a login."""
    with suppress(playwright.Error):
        frames = [f for f in page.frames if not f.locator("[type=password]:visible").count()]
        named = (frame.get_by_role("button", name=words.SEARCH_BUTTON) for frame in frames)
        buttons = [button for locator in named for button in locator.all()]
        if len(buttons) == 1:
            buttons[0].click(timeout=_PATIENT_SECONDS * 1000)
            return True
    return False
