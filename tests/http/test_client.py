"""Politeness and HTTP, as the site sees them."""

import gzip
import zlib
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import brotli
import pytest

from marketday import UsageError
from marketday.config.settings import Settings
from marketday.crawler.options import CrawlOptions
from marketday.errors import PageError
from marketday.extract import compression
from marketday.extract.compression import decompress, zstd
from marketday.http import client
from marketday.http.throttle import retry_after
from marketday.messages import Response as Received
from marketday.practice import Fault, Response
from marketday.sources import catalog
from tests.support import harness as sites


@pytest.fixture
def market(market):
    del market.quotes[81:]
    return market


def robots(text):
    return Response(text.encode(), content_type="text/plain")


def waits(market):
    return [b.at - a.at for a, b in pairwise(market.requests)]


def archived(harness):
    paths = Path(harness.workspace.store).rglob("*.gz")
    return b"".join(gzip.decompress(path.read_bytes()) for path in paths)


@pytest.mark.parametrize(
    ("response", "allowed"),
    [
        (robots("User-agent: *\nDisallow: /prices/"), False),
        (
            robots("\ufeffUser-agent: MarketDay\nDisallow: /*.html$\n\nUser-agent: *\nAllow: /"),
            False,
        ),
        (robots("User-agent: *\nDisallow: /\nAllow: /prices/"), True),
        (robots("User-agent: other\nDisallow: /"), True),
        (Response(status=403), True),
        (Response(status=503), False),
        (Response(delivery="reset"), False),
    ],
)
def test_robots_txt_is_obeyed_as_rfc_9309_says(harness, market, response, allowed):
    market.robots = response
    report = harness.crawl(retries=0)
    assert report.complete == bool(market.requests) == allowed
    assert allowed or "robots.txt" in report.missing[0].reason


@pytest.mark.slow
def test_crawl_delay_holds_even_with_no_rate_limit(harness, market):
    market.robots = robots("User-agent: *\nCrawl-delay: 0.2")
    harness.crawl()
    assert sum(waits(market)) > 0.15 * len(waits(market))


@pytest.mark.slow
def test_rate_slows_while_the_site_struggles(harness, market):
    market.spoil(1, Fault.UNAVAILABLE, times=2)
    harness.crawl(rate=10)
    assert sum(waits(market)[1:4]) > 0.8  # three requests at the rate itself would take 0.3 s


@pytest.mark.slow
def test_retry_after_pauses_the_whole_host(harness, market):
    market.spoil(2, Fault.SLOW_DOWN)
    assert harness.crawl(concurrency=1).complete
    assert waits(market)[1] > 0.95


def test_retry_after_as_a_date_is_read_on_the_sites_own_clock():
    headers = (
        ("Retry-After", "Sun, 06 Nov 1994 08:50:07 GMT"),
        ("Date", "Sun, 06 Nov 1994 08:49:37 GMT"),
    )
    assert retry_after(Received("", 503, headers, b"")) == 30
    assert retry_after(Received("", 503, (("Retry-After", "soon"),), b"")) == 0


def test_retry_after_of_hours_ends_the_crawl_rather_than_being_ignored(harness, market):
    market.spoil(2, lambda *_: Response(status=429, headers={"Retry-After": "7200"}))
    assert "120 minutes" in harness.crawl(concurrency=1).missing[0].reason
    assert harness.asked == [1, 2]


@pytest.mark.slow
def test_retries_is_how_often_a_page_is_asked_for_again(harness, market):
    market.spoil(3, Fault.RESET, times=99)
    harness.crawl(retries=1)
    assert harness.asked.count(3) == 2


def test_user_agent_is_honest(harness, market):
    harness.crawl()
    assert market.requests[0].headers["User-Agent"].startswith("marketday/")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda b: zlib.compress(b)[2:-4]),
        ("br", lambda b: brotli.compress(b, quality=1)),
        ("zstd", lambda b: zstd.compress(b[:99]) + zstd.compress(b[99:])),
    ],
)
def test_compressed_response_is_read_and_a_cut_one_noticed(harness, market, coding, pack):
    for end in (-200, None):
        headers = {"Content-Encoding": coding}
        market.spoil(
            2, lambda _, r, end=end, h=headers: replace(r, body=pack(r.body)[:end], headers=h)
        )
    assert harness.crawl().mended == {"cut body": 1}
    assert harness.days() == harness.truth


@pytest.mark.slow
@pytest.mark.parametrize(("coding", "pack"), [("br", brotli.compress), ("zstd", zstd.compress)])
def test_archived_pages_in_newer_codings_are_parsed_again(harness, market, coding, pack):
    headers = {"Content-Encoding": coding}
    market.spoil(2, lambda _, r: replace(r, body=pack(r.body), headers=headers), times=9)
    harness.crawl()
    assert harness.workspace.reparse(harness.path).complete
    assert harness.days() == harness.truth


@pytest.mark.parametrize(("coding", "pack"), [("br", brotli.compress), ("zstd", zstd.compress)])
def test_newer_codings_are_limited_checked_and_stacked(monkeypatch, coding, pack):
    monkeypatch.setattr(compression, "MAX_BODY_BYTES", 1000)
    assert decompress(pack(gzip.compress(bytes(1000))), f"gzip, {coding}") == bytes(1000)
    with pytest.raises(PageError, match="unpacks to more than"):
        decompress(pack(bytes(100_000)), coding)
    with pytest.raises(PageError, match=f"is not valid {coding}"):
        decompress(b"<html>This is not packed at all.</html>", coding)


@pytest.mark.parametrize(
    ("status", "key", "advice"),
    [
        (401, "", "(the site wants a login)"),
        (403, "", "or refuses this program"),
        (403, 'headers = { X-Api-Key = "abcdefgh" }', "check the source's key"),
    ],
)
def test_refusal_blames_a_key_only_if_there_is_one(harness, market, status, key, advice):
    harness.define(sites.API.replace("[paging]", f"{key}\n[paging]"))
    market.route("/api/prices", lambda _: Response(status=status))
    assert advice in harness.crawl(retries=0).missing[0].reason


@pytest.mark.slow
def test_source_pauses_after_a_503_and_says_so(harness, market, monkeypatch, caplog):
    monkeypatch.setattr(client, "_LONG_PAUSE_SECONDS", 0.5)
    harness.define(f'pause_after_503 = "1s"\nconcurrency = 1\n{sites.HTML}')
    market.spoil(2, Fault.UNAVAILABLE)
    assert harness.crawl(rate=1000).complete
    assert harness.asked[:3] == [1, 2, 2] and waits(market)[1] > 0.95
    assert "answers HTTP 503. Waiting 1 s" in caplog.text


def test_callers_options_override_the_pace_of_a_source(harness):
    harness.define(f'pause_after_503 = "5m"\nconcurrency = 2\n{sites.HTML}')
    source, settings = catalog.load(harness.path), Settings()
    own, given = CrawlOptions(settings), CrawlOptions(settings, rate=0, concurrency=5)
    assert (own.concurrency_of(source), own.pause_of(source).seconds) == (2, 300)
    assert (given.concurrency_of(source), given.pause_of(source).seconds) == (5, 0)


@pytest.mark.slow
def test_proxy_variables_are_honoured(harness, market, serve, monkeypatch):
    behind = serve()
    monkeypatch.setenv("http_proxy", market.url)
    assert harness.crawl(base_url=behind.url).rows == 81
    assert behind.requests == []
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    harness.crawl(base_url=behind.url)
    assert market.requests == [] != behind.requests


def test_redirect_loop_is_given_up(harness, market):
    market.route(
        "/prices/2.html", lambda request: Response(status=302, headers={"Location": request.path})
    )
    assert "redirects" in harness.crawl(retries=0).missing[0].reason


KEYED = sites.API.replace(
    "[paging]",
    'query = { key = "${KEY}" }\nheaders = { X-Key = "${KEY}" }\nuser = "${KEY}"\n[paging]',
)


def test_key_reaches_the_site_and_nothing_else(harness, market, monkeypatch):
    harness.define(KEYED)
    monkeypatch.setenv("KEY", key := "s3cr3t/+key")
    echo = Response(f"bad key {key}".encode(), headers={"Set-Cookie": "session=s3cr3t"})
    market.spoil(2, lambda *_: echo, times=9)
    report = harness.crawl(retries=0)
    sent = market.requests[-1]
    assert (sent.params["key"], sent.headers["X-Key"]) == (key, key)
    assert sent.headers["Authorization"] == "Basic czNjcjN0LytrZXk6"
    assert "bad key" in report.missing[0].reason and "s3cr3t" not in str(report)
    assert b"s3cr3t" not in archived(harness) and b"czNjcjN0" not in archived(harness)


def test_redirect_carries_no_key_to_another_host(harness, market, serve, monkeypatch):
    harness.define(KEYED)
    monkeypatch.setenv("KEY", "s3cr3t-key")
    other = serve()
    away = {"Location": f"{other.url}/api/prices?key=s3cr3t-key"}
    market.route("/api/prices", lambda _: Response(status=307, headers=away))
    harness.crawl(retries=0)
    assert other.requests
    assert not any(
        "s3cr3t" in f"{r.params}{r.headers}" or r.headers["Authorization"] for r in other.requests
    )


def test_missing_key_is_named_before_any_request(harness, market):
    harness.define(KEYED.replace("KEY", "NO_SUCH_KEY"))
    with pytest.raises(UsageError, match="NO_SUCH_KEY"):
        harness.crawl()
    assert market.requests == []


@pytest.mark.parametrize(
    "way",
    [
        '[follow]\ntables = "prices"',
        '[paging]\nby = "link"',
        '[paging]\nby = "postback"\nnext = { css = "input" }',
    ],
    ids=["link", "next page", "form"],
)
def test_page_leads_no_request_and_so_no_key_to_another_host(
    harness, market, serve, monkeypatch, way
):
    monkeypatch.setenv("KEY", "s3cr3t-key")
    request = '[request]\nurl = "http://127.0.0.1/prices"\nheaders = { X-Key = "${KEY}" }'
    harness.define(f"{request}\n{way}\n{sites.HTML_LAYOUT}")
    other = serve(market.quotes)
    away = f"{other.url}/prices/2.html?key=s3cr3t-key"
    exits = (
        f'<a rel=next href="{away}">2</a><form action="{away}"><input type=submit name=n></form>'
    )
    market.route("/prices", lambda _: sites.html_page(market.quotes[:20], exits))
    harness.crawl(retries=0)
    assert market.requests[0].headers["X-Key"] == "s3cr3t-key"
    assert other.requests == []
