import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from typing import Any, Literal

import pytest
from selectolax.lexbor import LexborHTMLParser

from marketday.practice import COLUMNS, PASSING, Fault, PracticeMarket, Quote, Response, generate

ROUTES = pytest.mark.parametrize("route", ["/prices/{}.html", "/api/prices?page={}"])


@pytest.fixture
def market() -> Iterator[PracticeMarket]:
    with PracticeMarket(generate(days=5, products=7)) as market:  # 105 rows, 21 a day
        yield market


def connect(market: PracticeMarket, timeout: float = 10) -> closing[HTTPConnection]:
    return closing(HTTPConnection(market.url.removeprefix("http://"), timeout=timeout))


def fetch(market: PracticeMarket, path: str, body: str | None = None, kind: str = "") -> Response:
    with connect(market) as connection:
        connection.request("POST" if body else "GET", path, body, {"Content-Type": kind})
        received = connection.getresponse()
        return Response(received.read(), received.status, dict(received.headers))


def html(market: PracticeMarket, page: int) -> LexborHTMLParser:
    return LexborHTMLParser(fetch(market, f"/prices/{page}.html").body.decode(market.encoding))


def texts(page: LexborHTMLParser, selector: str) -> list[str]:
    return [node.text() for node in page.css(selector)]


def api(market: PracticeMarket, query: str) -> Any:
    return json.loads(fetch(market, f"/api/prices?{query}").body)


def shown(market: PracticeMarket, route: str, page: int) -> list[Quote]:
    text = fetch(market, route.format(page)).body.decode()
    if "api" in route:
        return [Quote(*(row[name] for name in Quote._fields)) for row in json.loads(text)["rows"]]
    return [
        Quote(**{name: cell.text() for name, cell in zip(COLUMNS, row.css("td"), strict=True)})
        for row in LexborHTMLParser(text).css("#prices tbody tr")
    ]


@ROUTES
def test_pages_hold_every_quote_in_order(market: PracticeMarket, route: str) -> None:
    market.quotes[3] = market.quotes[3]._replace(product="<b>葱 & 蒜</b>")
    assert market.pages == 6
    assert [quote for n in range(1, 7) for quote in shown(market, route, n)] == market.quotes


def test_total_is_declared_unless_switched_off(market: PracticeMarket) -> None:
    market.quotes *= 10
    assert texts(html(market, 1), "span#total") == ["共 1,050 条记录"]
    market.declares_total = False
    assert texts(html(market, 1), "span#total") == []
    assert "total" not in api(market, "")


def test_pager_leads_to_the_last_page_and_no_further(market: PracticeMarket) -> None:
    links = [link.attributes["href"] for link in html(market, 2).css("a.next, a.last")]
    assert links == ["/prices/3.html", "/prices/6.html"]
    assert html(market, 6).css("a.next") == []


@pytest.mark.parametrize(
    ("past_end", "status", "rows"), [("repeat", 200, 5), ("empty", 200, 0), ("404", 404, 0)]
)
def test_page_past_the_end(
    market: PracticeMarket, past_end: Literal["repeat", "empty", "404"], status: int, rows: int
) -> None:
    market.past_end = past_end
    assert fetch(market, "/prices/9.html").status == status
    assert len(html(market, 9).css("#prices tbody tr")) == rows


def test_encoding_is_declared_only_in_the_meta_tag(market: PracticeMarket) -> None:
    market.encoding = "gbk"
    response = fetch(market, "/prices/1.html")
    assert response.headers["Content-Type"] == "text/html"
    assert b'<meta charset="gbk">' in response.body
    assert "大白菜".encode("gbk") in response.body


def test_redesign_changes_the_table_and_its_columns(market: PracticeMarket) -> None:
    market.table_id, market.columns = "grid", {"avg": "均价", "remark": "备注"}
    page = html(market, 1)
    assert texts(page, "#grid th") == ["均价", "备注"]
    assert texts(page, "#grid td")[:2] == [market.quotes[0].avg, ""]


def test_api_takes_a_query_a_form_or_json(market: PracticeMarket) -> None:
    expected = api(market, "page=2&size=3")
    assert [row["id"] for row in expected["rows"]] == [102, 101, 100]
    assert json.loads(fetch(market, "/api/prices", "page=2&size=3&from=").body) == expected
    posted = fetch(market, "/api/prices", '{"page": 2, "size": 3, "to": null}', "application/json")
    assert json.loads(posted.body) == expected


def test_api_filters_by_date_and_keeps_the_ids(market: PracticeMarket) -> None:
    query = "from=2025-06-27&to=2025-06-28"
    page = api(market, query)
    assert (page["total"], page["rows"][0]["id"]) == (42, 63)
    market.filters_by_date = False
    assert api(market, query)["total"] == 105


def test_api_silently_caps_the_page_size(market: PracticeMarket) -> None:
    market.largest_page = 7
    assert [row["id"] for row in api(market, "page=2&size=50")["rows"]] == [*range(98, 91, -1)]


@pytest.mark.parametrize("query", ["page=0", "page=x", "size=-1"])
def test_api_rejects_invalid_paging(market: PracticeMarket, query: str) -> None:
    assert fetch(market, f"/api/prices?{query}").status == 400


def test_requests_are_logged_except_for_robots_txt(market: PracticeMarket) -> None:
    market.route("/echo", lambda request: Response(request.body))
    assert fetch(market, "/robots.txt").status == 404
    assert fetch(market, "/echo", "a=1").body == b"a=1"
    assert fetch(market, "/elsewhere").status == 404
    fetch(market, "/prices/4.html")
    logged = [(request.method, request.page) for request in market.requests]
    assert logged == [("POST", None), ("GET", None), ("GET", 4)]


def test_actions_run_between_requests(market: PracticeMarket) -> None:
    market.after(1, market.quotes.pop)
    market.every(2, lambda: market.quotes.extend(market.quotes[:10]))
    assert [api(market, "")["total"] for _ in range(5)] == [105, 104, 114, 114, 124]


def test_connection_is_kept_alive_until_the_market_closes() -> None:
    with PracticeMarket([]) as market:
        connection = connect(market).__enter__()
        connection.request("GET", "/")
        connection.getresponse().read()
        assert connection.sock is not None
    with closing(connection):
        assert connection.sock.recv(1) == b""


@ROUTES
@pytest.mark.parametrize(
    ("fault", "status", "body"),
    [
        (Fault.UNAVAILABLE, 503, "Service Unavailable"),
        (Fault.SLOW_DOWN, 429, "Too Many Requests"),
        (Fault.ERROR_PAGE, 200, "系统繁忙"),
    ],
)
def test_error_is_served_the_given_number_of_times(
    market: PracticeMarket, route: str, fault: Fault, status: int, body: str
) -> None:
    market.spoil(2, fault, times=2)
    for _ in range(2):
        response = fetch(market, route.format(2))
        assert response.status == status
        assert body in response.body.decode()
        assert response.headers.get("Retry-After") == ("1" if status == 429 else None)
    assert shown(market, route, 2) == market.quotes[20:40]
    assert market.spoiled == {fault: 2}


@ROUTES
def test_reset_and_stall_send_nothing(market: PracticeMarket, route: str) -> None:
    market.spoil(1, Fault.RESET)
    market.spoil(1, Fault.STALL)
    with pytest.raises(ConnectionResetError) as raised:
        fetch(market, route.format(1))
    assert raised.value.errno, "an orderly close has no error number"
    with connect(market, timeout=0.05) as connection, pytest.raises(TimeoutError):
        connection.request("GET", route.format(1))
        connection.getresponse()


@ROUTES
def test_empty_and_truncated_bodies_have_normal_headers(market: PracticeMarket, route: str) -> None:
    market.spoil(6, Fault.EMPTY)
    market.spoil(6, Fault.CUT)
    empty, cut, whole = (fetch(market, route.format(6)) for _ in range(3))
    assert (empty.status, empty.body) == (200, b"")
    assert cut.status == 200 and "Content-Length" not in cut.headers
    assert whole.body.startswith(cut.body)
    assert 0 < cut.body.count(b"2025-06") < 5


@ROUTES
@pytest.mark.parametrize(("size", "left"), [(20, 15), (2, 1), (1, 0)])
def test_short_page_lacks_rows(market: PracticeMarket, route: str, size: int, left: int) -> None:
    market.page_size = size
    market.spoil(1, Fault.SHORT)
    assert shown(market, route, 1) == market.quotes[:left]


@ROUTES
@pytest.mark.parametrize(("asked", "served"), [(4, 1), (1, 2)])
def test_wrong_page_is_another_pages_response(
    market: PracticeMarket, route: str, asked: int, served: int
) -> None:
    market.spoil(asked, Fault.WRONG_PAGE)
    assert fetch(market, route.format(asked)) == fetch(market, route.format(served))


@ROUTES
def test_shuffled_page_repeats_rows_of_the_page_before(market: PracticeMarket, route: str) -> None:
    market.spoil(2, Fault.SHUFFLED)
    assert shown(market, route, 2) == market.quotes[15:20] + market.quotes[25:40]


def test_fault_that_changes_nothing_is_not_counted(market: PracticeMarket) -> None:
    del market.quotes[5:]
    market.spoil(1, Fault.WRONG_PAGE)
    assert shown(market, "/prices/{}.html", 1) == market.quotes
    assert not market.spoiled


def test_fault_can_be_a_function_and_be_healed(market: PracticeMarket) -> None:
    market.spoil(1, lambda _, response: replace(response, status=418), times=9)
    assert fetch(market, "/prices/1.html").status == 418
    market.heal()
    assert fetch(market, "/prices/1.html").status == 200


def test_storm_spoils_its_share_of_the_pages_once(market: PracticeMarket) -> None:
    faults = [fault for fault in PASSING if fault is not Fault.RESET]
    market.page_size = 9
    market.storm(0.5, seed=1, faults=faults)
    for page in [*range(1, market.pages + 1)] * 2:
        fetch(market, f"/prices/{page}.html")
    assert market.spoiled == dict.fromkeys(faults, 1)
