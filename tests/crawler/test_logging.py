"""What `-v` and `-vv` show of a crawl."""

import logging

import pytest

from marketday.practice import Response
from tests.support import harness as sites


def test_each_request_retry_and_finding_is_logged(harness, market, caplog):
    del market.quotes[81:]
    market.spoil(2, lambda *_: Response(status=503))
    with caplog.at_level(logging.INFO, "marketday"):
        assert harness.crawl().complete
    answered = [line for line in caplog.messages if ".html: HTTP" in line]
    assert len(answered) == len(market.requests)
    assert f"GET {market.url}/prices/2.html: HTTP 503, 0 bytes" in answered
    assert f"GET {market.url}/prices/2.html: answers HTTP 503; retry 1 of 2" in caplog.text
    assert {"proven", "published"} <= {
        r.msg.split()[0] for r in caplog.records if r.threadName == "mine"
    }


@pytest.mark.slow
def test_day_that_is_not_proven_is_logged_with_the_reason(harness, market, caplog):
    market.spoil(13, lambda *_: Response(status=500), times=9)
    with caplog.at_level(logging.INFO, "marketday"):
        (held,) = harness.crawl(retries=0).missing
    assert "13.html: answers HTTP 500; giving up" in caplog.text
    assert f"not proven: {held}" in caplog.text


def test_nothing_is_logged_by_default(harness, market, caplog):
    market.spoil(2, lambda *_: Response(status=503))
    assert harness.crawl().complete and not caplog.records


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        'query = { q = "${KEY}" }\nuser = "me"\npassword = "${KEY}"',
        'query = { api_key = "s3cr3t/+key" }',
        'headers = { Authorization = "Bearer s3cr3t/+key" }',
        'user = "me"\npassword = "s3cr3t/+key"',
    ],
    ids=["variable", "literal-parameter", "literal-header", "literal-password"],
)
def test_no_secret_is_logged_even_if_the_site_echoes_it(harness, market, monkeypatch, caplog, keys):
    monkeypatch.setenv("KEY", "s3cr3t/+key")
    definition = sites.API.replace("form = {", 'form = { token = "s3cr3t-form",')
    harness.define(definition.replace("[paging]", f"{keys}\n[paging]"))
    echo = Response(b"bad key s3cr3t/+key", headers={"Set-Cookie": "session=s3cr3t"})
    market.spoil(2, lambda *_: echo, times=9)
    with caplog.at_level(logging.DEBUG, "marketday"):
        harness.crawl(retries=1)
    assert "bad key" in caplog.text and "page=2 size=50" in caplog.text
    assert "s3cr3t" not in caplog.text


def test_tokens_and_session_ids_are_masked_but_other_parameters_are_shown(harness, market, caplog):
    market.route("/form", lambda _: Response(b"<html><input id=t value=s3cr3t-token></html>"))
    step = """[[steps]]
url = "http://127.0.0.1/form?sessionid=s3cr3t-id"
take = { t = { css = "#t", attribute = "value" } }
"""
    harness.define(
        sites.API.replace("[paging]", 'query = { t = "{t}", q = "leek" }\n[paging]') + step
    )
    with caplog.at_level(logging.DEBUG, "marketday"):
        assert harness.crawl().complete
    assert "/api/prices?t=***&q=leek" in caplog.text and "s3cr3t" not in caplog.text
