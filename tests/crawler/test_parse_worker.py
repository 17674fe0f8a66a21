"""The second process of a long crawl changes nothing but its speed."""

import threading

import pytest

from marketday.crawler import fetcher, parse_worker
from marketday.practice import Fault


@pytest.mark.parametrize("dies", [False, True], ids=["lives", "dies"])
@pytest.mark.slow
def test_days_are_the_same_with_a_parse_worker(harness, market, monkeypatch, dies):
    monkeypatch.setattr(fetcher, "MIN_PAGES_FOR_WORKER", 0)
    monkeypatch.setattr(parse_worker.os, "cpu_count", lambda: 2)
    ready, listen, read, answers = (
        threading.Event(),
        parse_worker.ParseWorker._listen,
        parse_worker.ParseWorker.read,
        [],
    )

    async def watched_listen(self, process):
        self.process = process
        await listen(self, process)

    async def watched_read(self, *page):
        ready.set()
        if dies and len(answers) == 8:
            self.process.kill()
        answers.append(await read(self, *page))
        return answers[-1]

    def slow_until_hired(request, response):
        ready.wait(1)
        return response

    monkeypatch.setattr(parse_worker.ParseWorker, "_listen", watched_listen)
    monkeypatch.setattr(parse_worker.ParseWorker, "read", watched_read)
    for page in range(2, 17):
        market.spoil(page, slow_until_hired)
    market.spoil(25, Fault.SHORT)
    report = harness.crawl(concurrency=1)
    assert report.complete and report.mended and harness.days() == harness.truth
    assert any(answers) and None in answers
