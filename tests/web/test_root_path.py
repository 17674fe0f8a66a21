from urllib.parse import parse_qsl, quote, urljoin, urlsplit

import pytest

from marketday import Workspace
from tests.support.web_client import PAGES, basic
from tests.web.conftest import serving

LINK_ATTRIBUTES = ("href", "src", "data-later")


@pytest.fixture(scope="module")
def under(client):
    with serving(client.workspace, root_path="/prices") as under:
        yield under


@pytest.mark.slow
def test_one_link_of_every_kind_stays_under_the_path_and_leads_somewhere(under):
    waiting, seen = [f"/prices{page}" for page in PAGES], set()
    while waiting:
        response = under.get(page := waiting.pop())
        if "css" in response.headers["Content-Type"]:
            assert b"url(" not in response.body and b"@import" not in response.body
        if "html" not in response.headers["Content-Type"]:
            continue
        html = response.html
        for form in html.css("form[action]"):
            assert form.attributes["action"].startswith("/prices/"), page
        links = {n.attributes[name] for name in LINK_ATTRIBUTES for n in html.css(f"[{name}]")}
        for link in sorted(links):
            url = urlsplit(urljoin(page, link))
            assert not url.netloc and url.path.startswith("/prices/"), (page, link)
            kind = (*url.path.split("/")[:4], *sorted(dict(parse_qsl(url.query))))
            if kind not in seen:
                seen.add(kind)
                waiting.append(f"{url.path}?{url.query}")
    sections = {kind[2] for kind in seen}
    assert {"static", "archive", "forecast", "metrics", "api", "bulletin", "market"} < sections


@pytest.mark.slow
def test_page_is_the_same_whether_or_not_the_proxy_strips_the_path(under):
    home = under.get("/prices/").body
    assert [under.get(path).body for path in ("/prices", "/", "//")] == [home] * 3
    assert under.get("/prices/products").body == under.get("/products").body
    for path in ("/pricesproducts", "/prices/prices", "/other/products"):
        under.get(path, 404)


@pytest.mark.slow
def test_api_gives_its_public_paths(under):
    assert under.get("/api/openapi.json").json["servers"] == [{"url": "/prices"}]
    assert "GET /prices/api/prices" in under.get("/prices/api/docs").text
    assert under.get("/prices/api/prices?limit=1").json["next"].startswith("/prices/api/prices?")
    assert under.get("/api/series?limit=1").json["next"].startswith("/prices/api/series?")
    (hit,) = under.get("/prices/api/search?q=winter&kind=article").json["rows"]
    assert hit["url"] == "/prices/articles/method.html"
    assert "/prices/api/docs" in under.get("/prices/api/missing", 404).json["error"]


@pytest.mark.parametrize(
    ("path", "location"),
    [
        ("/prices/movers/?lang=zh", "/prices/movers?lang=zh"),
        ("/api/sources/", "/prices/api/sources"),
        ("/prices//a.example/", "/prices/a.example"),
    ],
)
def test_redirect_names_no_host(under, path, location):
    assert under.get(path, 307).headers["Location"] == location


def test_redirect_cannot_lead_to_another_site_without_a_root_path(client):
    assert client.get("/%2Fa.example/", 307).headers["Location"] == "/a.example"
    assert client.get("/%5Ca.example/", 307).headers["Location"] == "/%5Ca.example"


@pytest.mark.parametrize(
    ("given", "root"),
    [("prices/", "/prices"), ("/", ""), ("/a/api", "/a/api"), ("/价格", quote("/价格"))],
)
@pytest.mark.slow
def test_odd_path_works(monkeypatch, given, root):
    monkeypatch.setenv("MARKETDAY_PASSWORD", "open")
    with serving(Workspace("store"), root_path=given) as client:
        assert urlsplit(client.url).path == root
        page = client.get(root or "/", Authorization=basic("open"))
        assert f"; Path={root or '/'};" in page.headers["Set-Cookie"]
        assert page.html.css_first(".language").attributes["href"] == f"{root}/?lang=zh"
        client.get(f"{root}/static/base.css", Authorization=basic("open"))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        *((path, "its own route") for path in ("/api", "products", "/static/a", "/metrics/")),
        *((path, "such as /prices") for path in ("https://a.example/b", "/a b", "/a//b", "/a/..")),
        *((path, "such as /prices") for path in ("/a?b", '/a"', "/a;b", "/%ff", "/\udcff")),
    ],
)
def test_ambiguous_or_invalid_path_is_refused(run, given, message):
    error = run("serve", "--port", 0, "--root-path", given, status=2).err
    assert "--root-path" in error and message in error


@pytest.mark.slow
def test_browser_signs_in_and_stays_under_the_path(browser, client, monkeypatch):
    monkeypatch.setenv("MARKETDAY_PASSWORD", "菜价")
    login, responses = {"username": "小王", "password": "菜价"}, []
    with (
        serving(client.workspace, root_path="/价格") as under,
        browser.new_context(http_credentials=login, locale="en-GB") as context,
    ):
        tab = context.new_page()
        tab.on("response", lambda response: responses.append((response.url, response.status)))
        tab.goto(under.url)
        tab.locator("#q").fill("tomato")
        tab.locator("#q").press("Enter")
        tab.locator("tbody a").first.click()
        tab.locator("#forecast .chart").wait_for(timeout=90_000)
        tab.get_by_role("link", name="API").click()
        tab.locator("summary", has_text="/api/sources").click()
        tab.locator("details[open] button").click()
        tab.wait_for_url(f"{under.url}/api/sources")
        assert [cookie["path"] for cookie in context.cookies()] == [quote("/价格")]
    outside = {url for url, status in responses if not url.startswith(under.url) or status >= 400}
    assert {url for url in outside if not url.endswith("/favicon.ico")} == set()
