"""Where the client goes on to, and what it takes there."""

import pytest

from marketday.errors import Cause, PageError
from marketday.http.redirects import redirected
from marketday.messages import Request
from marketday.practice import Response
from marketday.urls import is_on_hosts, normalise
from tests.support import harness as sites

HEADERS = (("X-Key", "${KEY}"), ("X-Client", "mine"), ("If-None-Match", '"1"'))


@pytest.fixture
def market(market):
    del market.quotes[54:]
    return market


def to(url, status=302):
    return lambda _: Response(status=status, headers={"Location": url})


def refreshing_to(url):
    return lambda *_: Response(f'<meta http-equiv="refresh" content="0;url={url}">'.encode())


def host_of(server):
    return server.url.removeprefix("http://")


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("\\price\\2.htm", "http://a.cn/price/2.htm"),
        ("..\\c\\2.htm?file=x\\y", "http://a.cn/c/2.htm?file=x%5Cy"),
        ("\\\\b.cn\\2.htm", "http://b.cn/2.htm"),
        ("http:\\\\b.cn\\@a.cn/", "http://b.cn/@a.cn/"),
    ],
)
def test_backslash_is_a_slash_except_in_the_query(link, url):
    assert normalise(link, "http://a.cn/b/1.htm") == url


def test_hosts_are_compared_like_sites():
    assert is_on_hosts("https://www.files.cn/a.pdf", ["b.cn", "Files.cn:443"])
    assert not is_on_hosts("https://files.cn:8443/a.pdf", ["files.cn", "["])
    assert not is_on_hosts("https://files.cn.example/a.pdf", ["files.cn"])


@pytest.mark.parametrize(
    ("url", "is_kept"),
    [
        ("https://www.a.cn/api", True),
        ("http://www.a.cn/api", False),
        ("https://b.a.cn/api", False),
        ("https://a.cn:8443/api", False),
    ],
)
def test_form_and_headers_stay_on_the_site_and_on_https(url, is_kept):
    sent = redirected(Request("https://a.cn/api", "POST", HEADERS, b"day=1"), url, 308)
    assert sent == (
        Request(url, "POST", HEADERS, b"day=1") if is_kept else Request(url, headers=HEADERS[2:])
    )


def test_crawl_keeps_its_form_in_a_redirect_to_www(harness, market, monkeypatch):
    monkeypatch.setenv("http_proxy", market.url)  # so that the market answers for both names
    monkeypatch.setenv("KEY", "s3cr3t-key")

    def move(request, response):
        if request.headers["Host"] == "localhost":
            return to(f"http://www.localhost{request.path}", 307)(request)
        return response

    market.spoil(1, move, times=99)
    harness.define(sites.API.replace("[paging]", 'headers = { X-Key = "${KEY}" }\n[paging]'))
    assert harness.crawl(base_url="http://localhost").complete
    assert harness.days() == harness.truth
    assert {r.headers["X-Key"] for r in market.requests if "www" in r.headers["Host"]} == {
        "s3cr3t-key"
    }


@pytest.mark.parametrize("status", [301, 302, 307])
def test_redirect_that_drops_the_form_says_so(harness, market, serve, status):
    harness.define(sites.API)
    new = f"{serve(market.quotes).url}/api/prices"
    market.route("/api/prices", to(new, status))
    report = harness.crawl()
    assert (
        f"redirected to {new}, without its form; if the site has moved" in report.missing[0].reason
    )
    assert report.rows == 0


def test_redirect_to_another_page_of_the_site_also_names_the_form(harness, market):
    harness.define(sites.API.replace('id = "id"', ""))
    market.route("/api/prices", to("/latest"))
    market.route("/latest", lambda _: sites.json_page(market.quotes[:9], total=9))
    assert any("dropped the request's form" in note for note in harness.crawl().notes)


def test_refresh_is_followed_archived_and_parsed_again(harness, market):
    harness.define(sites.ONE_PAGE.replace("/prices/1.html", "/today"))
    market.route("/today", refreshing_to("\\list"))
    market.route("/list", lambda _: sites.html_page(market.quotes))
    assert harness.crawl().complete
    assert harness.workspace.reparse(harness.path).complete
    assert harness.days() == harness.truth


def test_refresh_that_loses_the_page_is_a_failure(harness, market):
    market.spoil(2, refreshing_to("/prices/1.html"), times=99)
    assert not harness.crawl(retries=0).complete


def test_refresh_obeys_the_rules_for_redirects(fetch, market, serve):
    other = serve()
    market.robots = Response(b"User-agent: *\nDisallow: /private")
    market.route("/back", refreshing_to("/start"))
    for url, cause in [
        ("/private", Cause.ROBOTS),
        ("/back", Cause.REDIRECT_LOOP),
        (other.url, Cause.OFF_SITE),
    ]:
        market.route("/start", refreshing_to(url))
        with pytest.raises(PageError) as raised:
            fetch(f"{market.url}/start", stays_on_site=True)
        assert raised.value.cause == cause
    assert other.requests == []


@pytest.mark.parametrize("is_direct", [True, False])
def test_named_host_gets_the_condition_and_nothing_of_the_source(fetch, market, serve, is_direct):
    files, seen = serve(), []
    files.route("/a.pdf", lambda request: seen.append(request.headers) or Response(status=304))
    market.route("/a.pdf", to(f"{files.url}/a.pdf"))
    request = Request(f"{(files if is_direct else market).url}/a.pdf", headers=HEADERS)
    response = fetch(request, site=market.url, stays_on_site=True, other_hosts=[host_of(files)])
    assert response.status == 304
    assert [seen[0][name] for name, _ in HEADERS] == [None, None, '"1"']


def test_named_host_may_lead_back_to_the_site(fetch, market, serve):
    files = serve()
    files.route("/a.pdf", to(f"{market.url}/a.pdf"))
    market.route("/a.pdf", lambda _: Response(b"file"))
    settings = {"site": market.url, "stays_on_site": True, "other_hosts": [host_of(files)]}
    assert fetch(f"{files.url}/a.pdf", **settings).body == b"file"


def test_304_is_a_failure_unless_it_was_asked_for(fetch, market):
    market.route("/a.pdf", lambda _: Response(status=304))
    with pytest.raises(PageError, match="answers HTTP 304"):
        fetch(f"{market.url}/a.pdf")
