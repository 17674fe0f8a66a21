"""Workers change nothing about a long crawl or `reparse` but its speed."""

import multiprocessing
import random
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from marketday.crawler import parallel_fetchers
from marketday.crawler.parallel_fetchers import PoolFetcher
from marketday.engine import local
from marketday.maintenance import reparse
from marketday.practice import Fault, Response, generate
from tests.monitor.helpers import configure, definition_for
from tests.support.harness import HTML, UNORDERED, Harness

pytestmark = pytest.mark.slow


@pytest.fixture
def market(serve):
    """Sixty days on 81 pages. The first batch has pages 2 to 33."""
    return serve(generate(days=60, products=9))


@pytest.fixture(autouse=True)
def shared_pages(monkeypatch):
    """Even a short crawl waits for a worker. This lists the pages that were given to it."""
    ready, collect, pages = PoolFetcher._ready_workers, PoolFetcher._collect, []

    def once_started(self):
        ready(self)
        for task in self._starting:
            task()
        return ready(self)

    def watched(self, tasks, outcomes):
        pages.extend(job.page.number for task in tasks for job in task.jobs)
        return collect(self, tasks, outcomes)

    monkeypatch.setattr(local, "_usable_cores", lambda: 2)
    monkeypatch.setattr(parallel_fetchers, "MIN_PAGES_FOR_WORKERS", 0)
    monkeypatch.setattr(parallel_fetchers, "MIN_PAGES_FOR_TASK", 4)
    monkeypatch.setattr(PoolFetcher, "_ready_workers", once_started)
    monkeypatch.setattr(PoolFetcher, "_collect", watched)
    return pages


@pytest.mark.parametrize(
    ("seed", "definition"), [(0, HTML), (1, UNORDERED)], ids=["ordered", "unordered"]
)
def test_rows_and_report_equal_those_of_one_process(
    harness, market, tmp_path, shared_pages, seed, definition
):
    def crawl(crawler, concurrency):
        chance = random.Random(seed)
        for page in chance.sample(range(2, 81), 12):
            market.spoil(page, chance.choice([Fault.CUT, Fault.SHORT, Fault.EMPTY]))
        crawler.define(definition)
        report = crawler.crawl(concurrency=concurrency)
        return report.complete, report.pages, report.mended, crawler.workspace.prices().drop("page")

    market.quotes[600] = market.quotes[600]._replace(product="葱\x1f姜")
    *plain, rows = crawl(Harness(tmp_path, market, tmp_path / "plain"), 1)
    assert not shared_pages
    *shared, same_rows = crawl(harness, 4)
    assert shared_pages and shared == plain and plain[0] and same_rows.equals(rows)
    assert harness.workspace.reparse(harness.path).days_written == 0


def test_killed_worker_loses_no_page(harness, market):
    def kill_worker(request, response):
        for worker in multiprocessing.active_children():
            worker.kill()
        return response

    market.spoil(30, kill_worker)
    assert harness.crawl().complete and harness.days() == harness.truth
    assert harness.asked.count(30) == 2
    assert harness.workspace.reparse(harness.path).days_written == 0


@pytest.mark.parametrize("page", [5, 21], ids=["asked of this process", "asked of the worker"])
def test_pause_stops_every_process(harness, market, shared_pages, page):
    def slow_down(request, response):
        refused.append(time.monotonic())
        return Response(status=429, headers={"Retry-After": "2"})

    def slowly(request, response):
        time.sleep(0.15)
        return response

    refused = []
    market.spoil(page, slow_down)
    for other in {*range(2, 34)} - {page}:
        market.spoil(other, slowly)
    assert harness.crawl(concurrency=2).complete and 21 in shared_pages
    assert not [r.page for r in market.requests if 0.7 < r.at - refused[0] < 1.9]


@pytest.mark.parametrize("page", [5, 21], ids=["given to this process", "given to the worker"])
def test_pages_fetched_without_a_new_cookie_are_not_used(harness, market, shared_pages, page):
    def answer(request, response):
        if request.page == page and not sessions:
            sessions.append("sid=1")
            return replace(response, headers={"Set-Cookie": "sid=1"})
        time.sleep(0.02)
        if sessions and request.headers["Cookie"] != "sid=1":
            return replace(response, body=response.body.replace(b"</td><td>1.", b"</td><td>91."))
        return response

    sessions = []
    for number in range(2, 82):
        market.spoil(number, answer, times=9)
    assert harness.crawl(concurrency=2).complete and harness.days() == harness.truth
    assert 21 in shared_pages and max(shared_pages) < 40


@pytest.mark.parametrize("limit", ["rate", "robots", "cookie"])
def test_rate_limit_or_session_keeps_a_crawl_in_one_process(harness, market, shared_pages, limit):
    if limit == "cookie":
        market.spoil(1, lambda _, response: replace(response, headers={"Set-Cookie": "sid=1"}))
    if limit == "robots":
        market.route("/robots.txt", lambda _: Response(b"User-agent: *\nCrawl-delay: 0.001"))
    assert harness.crawl(rate=1000 if limit == "rate" else 0).complete and not shared_pages


def test_deadline_stops_a_worker(market, shared_pages):
    market.spoil(30, Fault.STALL)
    workspace = configure('deadline = "5s"\ntimeout = 300', mine=definition_for(market))
    (report,) = workspace.update().reports
    assert 30 in shared_pages and "deadline, 5s" in str(report)
    assert not [*Path(workspace.store).rglob("*.open")]


def test_reparse_in_workers_applies_a_corrected_definition(harness, market, monkeypatch):
    harness.define(HTML.replace('"CNY"', '"USD"'))
    harness.crawl(concurrency=1)
    harness.define(HTML)
    monkeypatch.setattr(reparse, "MIN_PAGES_FOR_WORKERS", 0)
    monkeypatch.setattr("marketday.ingest.page_cache.parse_page", None)  # only workers can parse
    assert harness.workspace.reparse(harness.path).days_written == 60
    assert set(harness.workspace.prices()["currency"]) == {"CNY"}
    assert harness.days() == harness.truth


def test_worker_imports_no_table_library():
    code = "import sys, marketday.crawler.fetch_task; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "aiohttp" in modules and not {"polars", "deltalake", "numpy"} & {*modules}
