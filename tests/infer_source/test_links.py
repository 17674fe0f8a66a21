import re
from itertools import pairwise

import pytest

from marketday import MarketdayError
from marketday.infer_source.links.url_patterns import pattern_for
from marketday.practice import Response
from tests.support.unknown_sites import QUOTES, crawl, infer, link, on_page, page, table, truth

NAMES = ["fig", "red-onion", "kale", "leek", "yam", "okra", "pea", "lime", "plum"]
PRODUCTS = {
    name: [quote for quote in QUOTES if quote.product == product]
    for name, product in zip(NAMES, sorted({quote.product for quote in QUOTES}), strict=True)
}
HOME = link("/", "Home")


def serve_pages(site, pages):
    for path, content in pages.items():
        site.route(path, lambda _, content=content: page(HOME + content))


def serve_catalogue(site, home=""):
    groups = {"fruit": NAMES[:4], "greens": NAMES[4:]}
    pages = {"/": home + "".join(link(f"/groups/{g}/", g) for g in groups) + link("/about", "Us")}
    for group, names in groups.items():
        pages[f"/groups/{group}/"] = "".join(link(f"/prices/{name}.html", name) for name in names)
    pages |= {f"/prices/{name}.html": table(quotes) for name, quotes in PRODUCTS.items()}
    serve_pages(site, pages | {"/about": "Since 1990"})


def assert_crawls_all_rows(site):
    report, rows = crawl(site)
    assert (report.complete, rows) == (True, truth())


@pytest.mark.slow
def test_slugs_become_patterns_and_other_pages_are_not_crawled(site):
    serve_catalogue(site)
    found, source = infer(site.url, depth=2)
    assert (len(found.rows), source.follow.tables) == (len(QUOTES), r"^/prices/[^/?&]+\.html$")
    site.requests.clear()
    assert_crawls_all_rows(site)
    assert "/about" not in [request.path for request in site.requests]


def test_too_small_a_depth_suggests_a_larger_one(site):
    serve_catalogue(site)
    with pytest.raises(MarketdayError, match="try `depth=2`"):
        infer(site.url, depth=1)


@pytest.mark.slow
def test_highlights_on_the_home_page_do_not_count_twice(site):
    serve_catalogue(site, home=table(QUOTES[:6]))
    infer(site.url, depth=2)
    assert_crawls_all_rows(site)


@pytest.mark.slow
def test_other_sites_are_never_visited_even_by_a_redirect(site, serve):
    other = serve(QUOTES)
    serve_catalogue(site, home=link(f"{other.url}/prices/1.html", "Friend") + link("/out", "Ad"))
    site.route("/out", lambda _: Response(status=302, headers={"Location": other.url}))
    infer(site.url, depth=2)
    assert other.requests == []


@pytest.mark.slow
def test_product_without_prices_today_is_kept_for_tomorrow(site):
    serve_catalogue(site)
    serve_pages(site, {"/prices/kale.html": "No records found."})
    infer(site.url, depth=2)
    assert crawl(site)[0].complete
    serve_catalogue(site)
    assert_crawls_all_rows(site)


@pytest.mark.slow
def test_tables_with_pagers_and_sessions_in_their_links_are_read_completely(site):
    def product(request):
        name, n = request.params["name"], int(request.params.get("page", 1))
        onward = link(f"?name={name}&page={n + 1}", "Next", n * 6 < len(PRODUCTS[name]))
        return page(HOME + table(on_page(n, PRODUCTS[name], 6)) + onward)

    serve_pages(site, {"/": "".join(link(f"/p?name={name}&PHPSESSID=a1", name) for name in NAMES)})
    site.route("/p", product)
    _, source = infer(site.url, depth=1)
    assert (source.paging.by, source.follow.drop) == ("link", ("PHPSESSID",))
    assert_crawls_all_rows(site)


@pytest.mark.slow
def test_next_link_to_another_product_is_not_a_pager(site):
    serve_catalogue(site)
    for name, following in pairwise(NAMES):
        onward = link(f"{following}.html", "Next")
        serve_pages(site, {f"/prices/{name}.html": table(PRODUCTS[name]) + onward})
    _, source = infer(site.url, depth=2)
    assert source.paging.by == "none"
    assert_crawls_all_rows(site)


@pytest.mark.slow
def test_paginated_index_does_not_count_toward_the_depth(site):
    def index(request):
        n = int(request.params.get("page", 1))
        products = "".join(link(f"/prices/{name}.html", name) for name in on_page(n, NAMES, 3))
        return page(products + link(f"/?page={n + 1}", "Next", n < 3))

    serve_catalogue(site)
    site.route("/", index)
    infer(site.url, depth=1)
    assert_crawls_all_rows(site)


@pytest.mark.slow
def test_large_site_is_sampled_and_still_crawled_completely(site, monkeypatch):
    monkeypatch.setattr("marketday.infer_source.probe._MAX_PAGES", 8)
    serve_catalogue(site)
    found, _ = infer(site.url, depth=2)
    assert "based on a sample" in " ".join(found.warnings)
    assert_crawls_all_rows(site)


@pytest.mark.parametrize(
    ("wanted", "unwanted", "similar"),
    [
        (["/p/1.html", "/p/22.html"], ["/g/1.html"], "/p/303.html"),
        (["/2024/fig", "/2024/yam"], [], "/2025/red-onion"),
        (["/l?type=1&id=4", "/l?type=1&id=5"], ["/l?type=2&id=4"], "/l?type=1&id=6"),
        (["/fig.html", "/yam.html"], ["/about.html"], "/pea.html"),
        (["/veg/a", "/veg/b", "/fruit/c", "/fruit/d"], ["/news/e"], "/fruit/f"),
        (["/q?n=%E7%99%BD", "/q?n=%E8%8F%9C"], ["/q"], "/q?n=%E7%93%9C"),
    ],
)
def test_pattern_matches_similar_urls_but_no_unwanted_one(wanted, unwanted, similar):
    pattern = pattern_for(wanted, unwanted)
    assert [a for a in [*wanted, similar, *unwanted] if re.search(pattern, a)] == [*wanted, similar]


@pytest.mark.slow
@pytest.mark.parametrize("pager", ["Page 1 of 4", "<button>Load more</button>"])
def test_index_with_a_pager_that_is_no_link_holds_the_crawl_back(site, pager):
    serve_catalogue(site, home=pager)
    found, _ = infer(site.url, depth=2)
    assert "NOT THE WHOLE LIST. The page of links /" in " ".join(found.warnings)
    report, rows = crawl(site)
    assert (report.complete, rows) == (False, {})
