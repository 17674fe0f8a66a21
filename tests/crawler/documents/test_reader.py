"""Where and how often documents are parsed."""

import logging
import threading
from dataclasses import replace

import pytest

from marketday.crawler.documents import parse_pool, spooled_pages
from marketday.engine import local
from marketday.extract.formats.pdf import pages
from marketday.ingest import page_cache
from marketday.practice import Response
from marketday.practice.pdf import table_pdf
from tests.crawler.documents.test_crawl import LIST, PDFS, named, publish
from tests.support.clock import at
from tests.support.document_sites import DAY, DAYS, html, pdf, truth

pytestmark = pytest.mark.slow


@pytest.fixture
def pdfs(portal, monkeypatch, caplog):
    monkeypatch.setattr(local, "_usable_cores", lambda: 2)
    caplog.set_level(logging.INFO, "marketday")
    portal.define(LIST + PDFS)
    portal.pages = {named(day)[0]: pdf(day) for day in DAYS}
    publish(portal, [*map(named, DAYS)])
    return portal


@pytest.fixture
def parsed(monkeypatch):
    """The PDFs that this process has parsed."""
    contents, read = [], pages.read_pages
    monkeypatch.setattr(pages, "read_pages", lambda pdf: contents.append(pdf) or read(pdf))
    return contents


def test_workers_give_the_same_rows_retries_and_messages(pdfs, parsed, monkeypatch, caplog):
    days = [DAYS[0] - n * DAY for n in range(20)]
    paths = [named(day)[0] for day in days]
    pdfs.pages = {path: pdf(day) for path, day in zip(paths, days, strict=True)}
    pdfs.pages[paths[13]] = replace(pdf(days[13]), body=pdf(days[13]).body[:-300])
    pdfs.pages[paths[15]] = html("<h1>Server busy</h1>")
    pdfs.pages[paths[17]] = Response(table_pdf("Fish", [["Cod", "4"]] * 5))
    pdfs.pages["/notice"] = html("<h1>The office has moved</h1>")
    publish(pdfs, [*map(named, days), ("/notice", "The office has moved")])

    def crawl(store):
        parsed.clear()
        pdfs.workspace = type(pdfs.workspace)(store)
        report = pdfs.crawl()
        return report.missing, report.notes, report.pages, sorted(pdfs.requests), pdfs.stored()

    alone = crawl("alone")
    assert "processes" not in caplog.text  # a small crawl starts no workers
    assert (len(alone[0]), alone[-1]) == (3, truth({*days} - {*days[13:18:2]}))
    monkeypatch.setattr(parse_pool, "MIN_SECONDS_FOR_WORKERS", 0)
    assert crawl("shared") == alone
    assert len(parsed) < 10


def test_slow_document_does_not_stop_other_requests(pdfs, monkeypatch):
    read, answer, asked = pages.read_pages, pdfs.server.handler, threading.Event()
    waits = []

    def handler(request):
        if request.path == named(DAYS[2])[0]:
            asked.set()
        return answer(request)

    pdfs.server.handler = handler
    monkeypatch.setattr(pages, "read_pages", lambda pdf: waits.append(asked.wait(10)) or read(pdf))
    (report,) = pdfs.workspace.crawl(pdfs.path, rate=40)
    assert report.complete
    assert all(waits)


def test_no_file_is_parsed_twice(pdfs, parsed, monkeypatch):
    monkeypatch.setattr(page_cache, "_ROWS_IN_MEMORY", 1)
    monkeypatch.setattr(spooled_pages, "BYTES_IN_MEMORY", 1000)
    earlier = PDFS.replace("[table]", "[[earlier]]\nuntil = 2025-01-01\n[table]")
    for section in ("table", "columns", "values"):
        earlier = earlier.replace(f"[{section}]", f"[earlier.{section}]")
    pdfs.define(LIST + PDFS.replace('"Average"', '"Mean"') + earlier)
    pdfs.pages[named(DAYS[4])[0]] = Response(table_pdf("Fish", [["Cod", "4"]] * 5))
    pdfs.crawl()
    assert pdfs.stored() == truth(DAYS[:4] + DAYS[5:])
    assert len({*parsed}) == len(DAYS)
    downloads = [address for address in pdfs.requests if address.startswith("/a/")]
    assert len(parsed) == len(downloads)


def test_later_crawl_parses_an_unchanged_file_only_to_make_its_day_final(pdfs, parsed):
    pdfs.pages |= {named(day)[0]: replace(pdf(day), headers={"ETag": '"1"'}) for day in DAYS}
    with at(DAYS[0], 12):
        pdfs.crawl()
    for expected in ([pdf(DAYS[0]).body], []):
        parsed.clear()
        with at(DAYS[0] + DAY, 12):  # before any recheck is due
            report = pdfs.crawl()
        assert (report.complete, report.days, parsed) == (True, len(DAYS), expected)
        assert report.days_written == len(expected)
