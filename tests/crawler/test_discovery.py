"""Sites with a list for each product: reached by links, or by values on earlier pages."""

from collections import Counter
from dataclasses import replace

import pytest

from marketday.practice import Response
from tests.support import harness as sites
from tests.support.harness import by_day, html_page

BUSY = Response(b"<html><body>Busy</body></html>")


def index(*links):
    return html_page([], "".join(f'<a href="{link}">link</a>' for link in links))


def visits(market):
    return Counter((r.path, *sorted(r.params.items())) for r in market.requests)


@pytest.fixture
def shop(market, serve):
    """/ leads to three groups, and each to some products; also back, away and into a calendar."""

    class Shop:
        products = sorted({quote.product for quote in market.quotes})
        other = serve()

        def __init__(self):
            self.spoilt = {}

        def product(self, request):
            if responses := self.spoilt.get(request.params["id"]):
                return responses.pop()
            rows = [
                q for q in market.quotes if q.product == self.products[int(request.params["id"])]
            ]
            return html_page(rows, '<a href="/#top">home</a>')

        def group(self, request):
            if responses := self.spoilt.get("group"):
                return responses.pop()
            own = range(int(request.params["n"]), 9, 3)
            spellings = ["/a/../p?v=1&id=0#x", "p?id=%30&v=1", f"{self.other.url}/p?id=0"]
            return index("/", *spellings, *(f"p?id={n}&v=1&sid={request.params['n']}" for n in own))

    shop = Shop()
    market.route(
        "/", lambda _: index("g?n=0", "g?n=1", "g?n=2", "cal?d=0", "/away", "mailto:a@b", "x.pdf")
    )
    market.route("/g", shop.group)
    market.route("/p", shop.product)
    market.route("/cal", lambda request: index(f"cal?d={int(request.params['d']) + 1}"))
    market.route("/away", lambda _: Response(status=302, headers={"Location": shop.other.url}))
    return shop


def following(more=""):
    follow = f"[follow]\ntables = '^/p'\ndrop = ['sid']\ndepth = 4\n{more}"
    return f'[request]\nurl = "http://127.0.0.1/"\n{follow}\n{sites.HTML_LAYOUT}'


@pytest.mark.parametrize("order", ["breadth-first", "depth-first"])
def test_only_pages_without_peers_are_read_twice_and_the_site_is_never_left(
    harness, market, shop, order
):
    harness.define(following(f'order = "{order}"'))
    assert harness.crawl().proof == "exhausted" and harness.days() == harness.truth
    reads = visits(market)
    assert max(reads.values()) == 2
    twice = Counter(path for (path, *_), n in reads.items() if n == 2)
    assert twice == {"/": 1, "/away": 1, "/cal": 3, "/p": 1}  # one table is a sample
    assert sum(path == "/cal" for path, *_ in reads) == 3
    assert shop.other.requests == []


@pytest.mark.slow
def test_bad_pages_on_the_way_and_at_the_end_are_asked_for_again(harness, market, shop):
    harness.define(following("pattern = '^/g'"))
    whole = index(*(f"p?id={n}&v=1" for n in range(9)))
    cut = replace(whole, body=whole.body[:-150], delivery="unframed")
    first_product = html_page([q for q in market.quotes if q.product == shop.products[0]])
    shop.spoilt = {"group": [BUSY, cut, index("/")], "3": [BUSY], "4": [first_product]}
    assert harness.crawl().complete and harness.days() == harness.truth


@pytest.mark.parametrize("page", ["group", "8"])
def test_dead_page_holds_back_every_day(harness, market, shop, page):
    harness.define(following())
    shop.spoilt = {page: [BUSY] * 9}
    (held,) = harness.crawl(retries=0).missing
    assert ("/g?n=" if page == "group" else "/p?id=8") in held.reason
    assert harness.days() == {}


@pytest.mark.slow
def test_next_crawl_fetches_only_the_dead_table_and_the_first_list(harness, market, shop):
    harness.define(following())
    shop.spoilt = {"8": [BUSY]}
    harness.crawl(retries=0)
    assert harness.crawl().complete and harness.days() == harness.truth
    assert {request.params["id"] for request in market.requests if request.path == "/p"} == {
        "0",
        "8",
    }


def test_page_with_two_addresses_counts_once(harness, shop):
    harness.define(following().replace("['sid']", "[]"))
    assert "more than one URL" in harness.crawl().notes[-1]
    assert harness.days() == harness.truth


def test_site_that_outgrows_its_limit_publishes_nothing(harness, shop):
    harness.define(following("most_pages = 8"))
    assert "most_pages" in harness.crawl().missing[0].reason and harness.days() == {}


@pytest.mark.slow
def test_day_that_has_left_some_of_the_lists_is_kept(harness, market, shop):
    harness.define(following())
    harness.crawl()
    before = harness.truth
    market.quotes = [
        q for q in market.quotes if q.product != shop.products[0] or q.date > "2025-06-12"
    ]
    assert harness.crawl().complete and harness.days() == before


STEPS = f"""
[[steps]]
url = "http://127.0.0.1/form"
take.token = {{ css = "input", attribute = "value" }}
each.id = {{ css = "option", attribute = "value" }}

[request]
url = "http://127.0.0.1/p"
form = {{ id = "{{id}}", token = "{{token}}" }}
{sites.HTML_LAYOUT}"""


@pytest.fixture
def form(market):
    options = "".join(f'<option value="{n}">' for n in ["", *range(9), 3])
    market.route(
        "/form", lambda _: html_page([], f'<input value="a&amp;b"><select>{options}</select>')
    )


def test_values_from_one_page_feed_the_next_requests(harness, market, shop, form):
    harness.define(STEPS)
    assert harness.crawl().complete and harness.days() == harness.truth
    assert [request.params["token"] for request in market.requests[2:]] == ["a&b"] * 10


@pytest.mark.slow
def test_site_that_ignores_the_value_yields_nothing(harness, market, form):
    harness.define(STEPS)
    market.route("/p", lambda _: html_page(market.quotes[:9]))
    assert "id 1 shows the rows of the page of id 0" in harness.crawl().missing[0].reason
    assert harness.days() == {}


def test_fixed_values_repeat_the_request_and_fill_a_field(harness, market, shop):
    layout = sites.HTML_LAYOUT.replace('origin = "产地"', "") + 'origin = "no. {id}"'
    harness.define(f'each.id = [0, 1]\n[request]\nurl = "http://127.0.0.1/p?id={{id}}"\n{layout}')
    harness.crawl()
    assert harness.days() == by_day(q for q in market.quotes if q.product in shop.products[:2])
    assert set(harness.workspace.prices()["origin"]) == {"no. 0", "no. 1"}
    assert harness.workspace.reparse("mine").days_written == 0
